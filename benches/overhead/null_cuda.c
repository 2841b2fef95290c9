/* A CUDA driver that only counts calls, for cudarc to run on. */
#include "null.h"

static void *current;

int cuCtxGetCurrent(void **out) { calls++; *out = current; return 0; }
int cuCtxSetCurrent(void *context) { calls++; current = context; return 0; }
int cuDeviceGet(int *out) { *out = 0; return 0; }
/* Among other things, this says that stream-ordered allocation is there. */
int cuDeviceGetAttribute(int *out) { *out = 1; return 0; }
int cuStreamEndCapture(void *stream, void **out) { *out = new_handle(); return 0; }
/* Not `new_handle`, whose atomic addition would be charged to cudarc. */
int cuMemAllocAsync(void **out) { calls++; *out = (void *)(calls << 16); return 0; }

CREATES(cuDevicePrimaryCtxRetain) CREATES(cuStreamCreate) CREATES(cuEventCreate)
CREATES(cuModuleLoadData) CREATES(cuModuleGetFunction) CREATES(cuGraphInstantiateWithFlags)

SUCCEEDS(cuInit) SUCCEEDS(cuCtxSynchronize) SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord) SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy) SUCCEEDS(cuGraphLaunch) SUCCEEDS(cuLaunchKernel) SUCCEEDS(cuMemFreeAsync)
SUCCEEDS(cuMemcpyDtoDAsync_v2) SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamBeginCapture_v2) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuMemcpyHtoDAsync_v2) SUCCEEDS(cuMemcpyDtoHAsync_v2)
