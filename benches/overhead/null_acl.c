/* An AscendCL runtime that only counts calls, so that the bindings' cost is all there is to time. */
#include <stdlib.h>

#include "null.h"

static _Atomic size_t allocations;
static void *current;

size_t null_allocations(void) { return allocations; }

int aclrtSetDevice(void) { current = new_handle(); return 0; }
int aclrtGetCurrentContext(void **out) { calls++; *out = current; return 0; }
int aclrtSetCurrentContext(void *context) { calls++; current = context; return 0; }
int aclrtGetDeviceCount(uint32_t *out) { *out = 1; return 0; }
const char *aclrtGetSocName(void) { return "Ascend910B3"; }

int aclrtMalloc(void **out) { calls++; allocations++; *out = new_handle(); return 0; }
int aclrtFree(void) { calls++; allocations--; return 0; }

/* Virtual memory. The handle of physical memory is its size. */
static _Atomic size_t mapped;
size_t null_mapped(void) { return mapped; }
int aclrtGetMemInfo(int kind, size_t *free, size_t *total) { *free = *total = 1ull << 36; return 0; }
int aclrtMemGetAllocationGranularity(void *properties, int option, size_t *out) { *out = 2 << 20; return 0; }
int aclrtReserveMemAddress(uintptr_t *out) { *out = (uintptr_t)new_handle() << 21; return 0; }
int aclrtMallocPhysical(size_t *out, size_t size) { calls++; allocations++; mapped += *out = size; return 0; }
int aclrtFreePhysical(size_t size) { calls++; allocations--; mapped -= size; return 0; }
SUCCEEDS(aclrtMapMem) SUCCEEDS(aclrtUnmapMem) SUCCEEDS(aclrtReleaseMemAddress)

/* A stream that is always busy, and events that complete: the worst case for parked memory. */
int aclrtStreamQuery(void *stream, int *status) { calls++; *status = 1; return 0; }
int aclrtQueryEventStatus(void *event, int *status) { calls++; *status = 1; return 0; }

/* Every kernel takes three buffers and a 32-bit scalar. */
int aclrtBinaryLoadFromData(void *image, size_t size, void *options, void **out) { *out = new_handle(); return 0; }
int aclrtBinaryGetFunction(void *binary, const char *name, void **out) { *out = new_handle(); return 0; }
int aclrtFunctionGetParamCount(void *function, size_t *count) { *count = 4; return 0; }
int aclrtFunctionGetParamInfo(void *function, size_t index, size_t *offset, size_t *size) {
    *offset = 8 * index;
    *size = index < 3 ? 8 : 4;
    return 0;
}
int aclrtGetFunctionAttribute(void *function, int attribute, int64_t *value) { *value = 2; return 0; }
int aclmdlRICaptureEnd(void *stream, void **out) { *out = new_handle(); return 0; }

int aclrtMallocHost(void **out, size_t size) { *out = malloc(size); return 0; }
int aclrtFreeHost(void *address) { free(address); return 0; }

/* No task ever fails. */
SUCCEEDS(rtRegTaskFailCallbackByModule) SUCCEEDS(aclrtGetDeviceIdFromExceptionInfo)
SUCCEEDS(aclrtGetStreamIdFromExceptionInfo) SUCCEEDS(aclrtGetErrorCodeFromExceptionInfo)

CREATES(aclrtCreateStreamWithConfig) CREATES(aclrtCreateEventExWithFlag)

SUCCEEDS(aclInit) SUCCEEDS(aclrtBinaryUnLoad) SUCCEEDS(aclrtDestroyEvent) SUCCEEDS(aclrtDestroyStream)
SUCCEEDS(aclrtLaunchKernelWithArgsArray) SUCCEEDS(aclrtMemcpyAsync) SUCCEEDS(aclrtRecordEvent)
SUCCEEDS(aclrtStreamWaitEvent) SUCCEEDS(aclrtSynchronizeStream) SUCCEEDS(aclmdlRICaptureBegin)
SUCCEEDS(aclmdlRIExecuteAsync) SUCCEEDS(aclmdlRIDestroy)

/* Task groups and their gates. */
int aclmdlRICaptureTaskGrpEnd(void *stream, void **out) { *out = new_handle(); return 0; }
CREATES(aclrtCreateEventWithFlag) SUCCEEDS(aclrtResetEvent) SUCCEEDS(aclmdlRICaptureTaskGrpBegin)
SUCCEEDS(aclmdlRICaptureTaskUpdateBegin) SUCCEEDS(aclmdlRICaptureTaskUpdateEnd)

/* One operator, which needs no workspace. A descriptor is any pointer that is not null. */
void *aclCreateTensor(void) { calls++; return &current; }
int aclnnMulGetWorkspaceSize(void *a, void *b, void *out, uint64_t *size, void **executor) {
    calls++;
    *size = 0;
    *executor = &current;
    return 0;
}
SUCCEEDS(aclnnMul) SUCCEEDS(aclDestroyTensor) SUCCEEDS(aclDestroyAclOpExecutor)

/* One static model, with an input and an output of 8 floats. */
struct dims { char name[128]; size_t count; int64_t dims[128]; };
static int eight(struct dims *out) { out->count = 1; out->dims[0] = 8; return 0; }
int aclmdlGetInputDims(void *desc, size_t index, struct dims *out) { return eight(out); }
int aclmdlGetInputDimsV2(void *desc, size_t index, struct dims *out) { return eight(out); }
int aclmdlGetOutputDims(void *desc, size_t index, struct dims *out) { return eight(out); }
#define GIVES(type, name, value) type name(void) { return value; }
GIVES(size_t, aclmdlGetNumInputs, 1) GIVES(size_t, aclmdlGetNumOutputs, 1)
GIVES(size_t, aclmdlGetInputSizeByIndex, 32) GIVES(size_t, aclmdlGetOutputSizeByIndex, 32)
GIVES(const char *, aclmdlGetInputNameByIndex, "x") GIVES(const char *, aclmdlGetOutputNameByIndex, "y")
GIVES(void *, aclmdlCreateDesc, &current) GIVES(void *, aclmdlCreateDataset, &current)
GIVES(void *, aclCreateDataBuffer, &current)
SUCCEEDS(aclmdlGetInputDataType) SUCCEEDS(aclmdlGetOutputDataType) SUCCEEDS(aclmdlGetInputFormat)
SUCCEEDS(aclmdlGetOutputFormat) SUCCEEDS(aclmdlGetDynamicBatch) SUCCEEDS(aclmdlGetDynamicHW)
SUCCEEDS(aclmdlGetInputDynamicGearCount) SUCCEEDS(aclmdlLoadFromMem) SUCCEEDS(aclmdlUnload)
SUCCEEDS(aclmdlGetDesc) SUCCEEDS(aclmdlDestroyDesc) SUCCEEDS(aclmdlAddDatasetBuffer)
SUCCEEDS(aclmdlDestroyDataset) SUCCEEDS(aclUpdateDataBuffer) SUCCEEDS(aclDestroyDataBuffer)
SUCCEEDS(aclmdlExecuteAsync)
