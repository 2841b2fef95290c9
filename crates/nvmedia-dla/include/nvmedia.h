/* The parts of the NvMedia DLA and tensor ABI that the crate uses.
 * Keep each prototype on one line: `check-abi` reads them. */
#pragma once

#include "nvsci.h"

typedef enum {
    NVMEDIA_STATUS_OK = 0,
    NVMEDIA_STATUS_BAD_PARAMETER = 1,
    NVMEDIA_STATUS_PENDING = 2,
    NVMEDIA_STATUS_TIMED_OUT = 3,
    NVMEDIA_STATUS_OUT_OF_MEMORY = 4,
    NVMEDIA_STATUS_NOT_INITIALIZED = 5,
    NVMEDIA_STATUS_NOT_SUPPORTED = 6,
    NVMEDIA_STATUS_ERROR = 7,
    NVMEDIA_STATUS_NONE_PENDING = 8,
    NVMEDIA_STATUS_INSUFFICIENT_BUFFERING = 9,
    NVMEDIA_STATUS_INVALID_SIZE = 10,
    NVMEDIA_STATUS_INCOMPATIBLE_VERSION = 11,
    NVMEDIA_STATUS_UNDEFINED_STATE = 13,
    NVMEDIA_STATUS_PFSD_ERROR = 14,
    NVMEDIA_STATUS_INVALID_STATE = 15
} NvMediaStatus;

/* Older libraries write the first two bytes only. */
typedef struct { uint8_t major, minor, patch; } NvMediaVersion;

/* DRIVE OS 5 only; later releases take a null device. */
typedef void NvMediaDevice;
NvMediaDevice *NvMediaDeviceCreate(void);
void NvMediaDeviceDestroy(NvMediaDevice *device);

/* Tensors */

#define NVMEDIA_TENSOR_TIMEOUT_INFINITE 0xFFFFFFFFu

typedef struct NvMediaTensor NvMediaTensor;
typedef enum {
    NVM_TENSOR_ATTR_DATA_TYPE = 0,
    NVM_TENSOR_ATTR_BITS_PER_ELEMENT = 1,
    NVM_TENSOR_ATTR_DIMENSION_ORDER = 2,
    NVM_TENSOR_ATTR_CPU_ACCESS = 3,
    NVM_TENSOR_ATTR_ALLOC_TYPE = 4,
    NVM_TENSOR_ATTR_4D_N = 5,
    NVM_TENSOR_ATTR_4D_C = 6,
    NVM_TENSOR_ATTR_4D_H = 7,
    NVM_TENSOR_ATTR_4D_W = 8,
    NVM_TENSOR_ATTR_4D_X = 9
} NvMediaTensorAttrType;
typedef enum { NVMEDIA_TENSOR_ACCESS_READ = 1, NVMEDIA_TENSOR_ACCESS_WRITE = 2 } NvMediaTensorLockAccess;
typedef struct { NvMediaTensorAttrType type; uint32_t value; } NvMediaTensorAttr;
typedef struct { uint32_t size; void *mapping; } NvMediaTensorSurfaceMap;
typedef struct { NvMediaStatus status; uint32_t durationUs; } NvMediaTensorTaskStatus;

NvMediaStatus NvMediaTensorNvSciBufInit(void);
NvMediaStatus NvMediaTensorFillNvSciBufAttrs(const NvMediaDevice *device, const NvMediaTensorAttr *attrs, uint32_t count, uint32_t flags, NvSciBufAttrList list);
NvMediaStatus NvMediaTensorCreateFromNvSciBuf(NvMediaDevice *device, NvSciBufObj buffer, NvMediaTensor **out);
void NvMediaTensorDestroy(NvMediaTensor *tensor);
NvMediaStatus NvMediaTensorLock(NvMediaTensor *tensor, NvMediaTensorLockAccess access, NvMediaTensorSurfaceMap *out);
void NvMediaTensorUnlock(NvMediaTensor *tensor);
NvMediaStatus NvMediaTensorGetStatus(NvMediaTensor *tensor, uint32_t millis, NvMediaTensorTaskStatus *out);

/* Engines */

#define NVMEDIA_DLA_DEFAULT_TASKTIMEOUT 100000u

typedef struct NvMediaDla NvMediaDla;
typedef struct NvMediaDlaLoadable NvMediaDlaLoadable;
typedef enum { NVMEDIA_DLA_DATA_TYPE_TENSOR = 0 } NvMediaDlaDataType;
typedef struct { NvMediaTensor *tensor; } NvMediaDlaDataPointer;
typedef struct { NvMediaDlaDataType type; NvMediaDlaDataPointer pointer; } NvMediaDlaData;
typedef struct { NvMediaDlaData *dlaData; uint32_t numArgs; } NvMediaDlaArgs;
typedef struct { const uint8_t *loadable; uint64_t loadableSize; } NvMediaDlaBinaryLoadable;
typedef struct { char name[81]; NvMediaTensorAttr tensorAttrs[10]; uint32_t numAttrs; } NvMediaDlaTensorDescriptor;

NvMediaDla *NvMediaDlaCreate(void);
NvMediaStatus NvMediaDlaDestroy(NvMediaDla *dla);
NvMediaStatus NvMediaDlaGetNumEngines(const NvMediaDla *dla, uint16_t *out);
NvMediaStatus NvMediaDlaGetMaxOutstandingTasks(const NvMediaDla *dla, uint32_t *out);
NvMediaStatus NvMediaDlaInit(NvMediaDla *dla, uint32_t index, uint32_t tasks);
NvMediaStatus NvMediaDlaLoadableCreate(NvMediaDla *dla, NvMediaDlaLoadable **out);
NvMediaStatus NvMediaDlaLoadableDestroy(const NvMediaDla *dla, NvMediaDlaLoadable *loadable);
NvMediaStatus NvMediaDlaAppendLoadable(const NvMediaDla *dla, NvMediaDlaBinaryLoadable binary, NvMediaDlaLoadable *loadable);
NvMediaStatus NvMediaDlaSetCurrentLoadable(NvMediaDla *dla, const NvMediaDlaLoadable *loadable);
NvMediaStatus NvMediaDlaLoadLoadable(NvMediaDla *dla);
NvMediaStatus NvMediaDlaRemoveLoadable(NvMediaDla *dla);
NvMediaStatus NvMediaDlaGetNumOfInputTensors(const NvMediaDla *dla, int32_t *out);
NvMediaStatus NvMediaDlaGetNumOfOutputTensors(const NvMediaDla *dla, int32_t *out);
NvMediaStatus NvMediaDlaGetInputTensorDescriptor(const NvMediaDla *dla, uint32_t index, NvMediaDlaTensorDescriptor *out);
NvMediaStatus NvMediaDlaGetOutputTensorDescriptor(const NvMediaDla *dla, uint32_t index, NvMediaDlaTensorDescriptor *out);
NvMediaStatus NvMediaDlaDataRegister(const NvMediaDla *dla, const NvMediaDlaData *data, uint32_t flags);
NvMediaStatus NvMediaDlaDataUnregister(const NvMediaDla *dla, const NvMediaDlaData *data);
NvMediaStatus NvMediaDlaSubmit(NvMediaDla *dla, const NvMediaDlaArgs *inputs, const NvMediaDlaArgs *scratch, const NvMediaDlaArgs *outputs, uint32_t millis);

/* Synchronisation */

#define NVMEDIA_DLA_NVSCISYNC_VERSION_MAJOR 1
#define NVMEDIA_DLA_NVSCISYNC_VERSION_MINOR 1
#define NVMEDIA_DLA_MAX_PRENVSCISYNCFENCES 8u

typedef enum { NVMEDIA_SIGNALER = 0, NVMEDIA_WAITER = 1, NVMEDIA_SIGNALER_WAITER = 2 } NvMediaNvSciSyncClientType;
typedef enum {
    NVMEDIA_PRESYNCOBJ = 0,
    NVMEDIA_EOFSYNCOBJ = 1,
    NVMEDIA_SOFSYNCOBJ = 2,
    NVMEDIA_EOF_PRESYNCOBJ = 3,
    NVMEDIA_SOF_PRESYNCOBJ = 4
} NvMediaNvSciSyncObjType;

NvMediaStatus NvMediaDlaNvSciSyncGetVersion(NvMediaVersion *out);
NvMediaStatus NvMediaDlaFillNvSciSyncAttrList(const NvMediaDla *dla, NvSciSyncAttrList list, NvMediaNvSciSyncClientType role);
NvMediaStatus NvMediaDlaRegisterNvSciSyncObj(NvMediaDla *dla, NvMediaNvSciSyncObjType kind, NvSciSyncObj object);
NvMediaStatus NvMediaDlaUnregisterNvSciSyncObj(NvMediaDla *dla, NvSciSyncObj object);
NvMediaStatus NvMediaDlaSetNvSciSyncObjforSOF(NvMediaDla *dla, NvSciSyncObj object);
NvMediaStatus NvMediaDlaSetNvSciSyncObjforEOF(NvMediaDla *dla, NvSciSyncObj object);
NvMediaStatus NvMediaDlaInsertPreNvSciSyncFence(NvMediaDla *dla, const NvSciSyncFence *fence);
NvMediaStatus NvMediaDlaGetSOFNvSciSyncFence(const NvMediaDla *dla, NvSciSyncObj object, NvSciSyncFence *out);
NvMediaStatus NvMediaDlaGetEOFNvSciSyncFence(const NvMediaDla *dla, NvSciSyncObj object, NvSciSyncFence *out);
