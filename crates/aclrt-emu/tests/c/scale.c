/* Written against the vendor's headers: scales a vector on two streams, first with the wait
 * between them and then without, and expects the emulator to tell the two apart. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl_rt.h"
#include "aclrt_emu.h"

#define EXPECT(condition)                                                    \
    do {                                                                     \
        if (!(condition)) {                                                  \
            const char* reason = aclGetRecentErrMsg();                       \
            fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition,       \
                    reason ? reason : "");                                   \
            exit(1);                                                         \
        }                                                                    \
    } while (0)
#define OK(call) EXPECT((call) == ACL_SUCCESS)

enum { LEN = 256, BYTES = LEN * sizeof(float) };

static int scale(const aclrtEmuKernelCall* call, void* launches) {
    void* x;
    float factor, values[LEN];
    if (aclrtEmuBlocks(call) != 8 || aclrtEmuArg(call, 0, &x, sizeof x) ||
        aclrtEmuArg(call, 1, &factor, sizeof factor) || aclrtEmuRead(call, x, values, BYTES)) {
        return 1;
    }
    for (int i = 0; i < LEN; i++) values[i] *= factor;
    ++*(int*)launches;
    return aclrtEmuWrite(call, x, values, BYTES);
}

int main(void) {
    int launches = 0;
    const size_t sizes[] = {sizeof(void*), sizeof(float)};
    OK(aclrtEmuRegisterKernel("scale", sizes, 2, scale, &launches));

    uint32_t devices;
    OK(aclInit(NULL));
    OK(aclrtGetDeviceCount(&devices));
    OK(aclrtSetDevice(0));
    printf("%u x %s\n", devices, aclrtGetSocName());

    size_t size;
    const void* image = aclrtEmuImage(&size);
    aclrtBinHandle binary;
    aclrtFuncHandle kernel;
    OK(aclrtBinaryLoadFromData(image, size, NULL, &binary));
    OK(aclrtBinaryGetFunction(binary, "scale", &kernel));

    aclrtStream transfer, compute;
    aclrtEvent uploaded;
    void *pinned, *x;
    OK(aclrtCreateStream(&transfer));
    OK(aclrtCreateStream(&compute));
    OK(aclrtCreateEventExWithFlag(&uploaded, ACL_EVENT_SYNC));
    OK(aclrtMallocHost(&pinned, BYTES));
    OK(aclrtMalloc(&x, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    float* host = (float*)pinned;
    for (int i = 0; i < LEN; i++) host[i] = (float)i;
    float factor = 3.0f;
    void* args[] = {&x, &factor};

    OK(aclrtMemcpyAsync(x, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, transfer));
    OK(aclrtRecordEvent(uploaded, transfer));
    OK(aclrtStreamWaitEvent(compute, uploaded));
    OK(aclrtLaunchKernelWithArgsArray(kernel, 8, compute, NULL, args));
    OK(aclrtMemcpyAsync(host, BYTES, x, BYTES, ACL_MEMCPY_DEVICE_TO_HOST, compute));
    OK(aclrtSynchronizeStream(compute));
    for (int i = 0; i < LEN; i++) EXPECT(host[i] == 3.0f * (float)i);
    EXPECT(aclrtEmuFindingCount() == 0);

    OK(aclrtMemcpyAsync(x, BYTES, host, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, transfer));
    OK(aclrtLaunchKernelWithArgsArray(kernel, 8, compute, NULL, args));
    EXPECT(aclrtSynchronizeDevice() != ACL_SUCCESS);
    EXPECT(strstr(aclGetRecentErrMsg(), "race: ") != NULL);
    EXPECT(launches == 2);

    size_t races = aclrtEmuFindingCount();
    OK(aclrtFree(x));
    OK(aclrtFreeHost(pinned));
    OK(aclrtDestroyEvent(uploaded));
    OK(aclrtDestroyStream(transfer));
    OK(aclrtDestroyStream(compute));
    OK(aclrtBinaryUnLoad(binary));
    OK(aclrtResetDevice(0));
    OK(aclFinalize());
    EXPECT(aclrtEmuFindingCount() == races);
    return 0;
}
