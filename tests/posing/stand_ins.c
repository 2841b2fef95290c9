/* The portable tests' kernels, for libaclrt_emu.so posing as CANN.
 *
 * That library is a second copy of the emulator, which cannot see what a test registers in its own. */
#include <aclrt_emu.h>
#include <stdlib.h>

#define ARG(index, value) aclrtEmuArg(call, index, &(value), sizeof(value))

/* out = factor * x, plus y unless that is null. */
static int combine(const aclrtEmuKernelCall* call, float factor, void* x, void* y, void* out, size_t len) {
    size_t size = len * sizeof(float);
    float* values = calloc(2 * len + 1, sizeof(float));
    int failed = !values || aclrtEmuRead(call, x, values, size) || (y && aclrtEmuRead(call, y, values + len, size));
    for (size_t i = 0; !failed && i < len; i++) {
        values[i] = factor * values[i] + values[len + i];
    }
    failed = failed || aclrtEmuWrite(call, out, values, size);
    free(values);
    return failed;
}

static int add(const aclrtEmuKernelCall* call, void* unused) {
    void *x, *y, *z;
    uint32_t len;
    return ARG(0, x) || ARG(1, y) || ARG(2, z) || ARG(3, len) || combine(call, 1, x, y, z, len);
}

static int scale(const aclrtEmuKernelCall* call, void* unused) {
    void *x, *y;
    float factor;
    uint32_t len;
    return ARG(0, x) || ARG(1, y) || ARG(2, factor) || ARG(3, len) || combine(call, factor, x, NULL, y, len);
}

static int idle(const aclrtEmuKernelCall* call, void* unused) {
    return 0;
}

__attribute__((constructor)) static void register_stand_ins(void) {
    aclrtEmuRegisterKernel("add", (size_t[]){8, 8, 8, 4}, 4, add, NULL);
    aclrtEmuRegisterKernel("scale", (size_t[]){8, 8, 4, 4}, 4, scale, NULL);
    aclrtEmuRegisterKernel("ns::idle<float>", (size_t[]){4}, 1, idle, NULL);
}
