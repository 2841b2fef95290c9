// Logging, data dumps, failed tasks and hardware fault reports.
#pragma once

#include "base.h"
#include "kernel.h"

#define ACL_OP_DUMP_OP_AICORE_ARGS 0x1

typedef enum {
    ACL_DEBUG = 0,
    ACL_INFO = 1,
    ACL_WARNING = 2,
    ACL_ERROR = 3,
} aclLogLevel;

typedef struct {
    void* addr;
    size_t len;
    size_t reserved[14];
} aclrtMemUceInfo;

typedef enum {
    ACL_RT_NO_ERROR = 0,
    ACL_RT_ERROR_MEMORY = 1,
    ACL_RT_ERROR_L2 = 2,
    ACL_RT_ERROR_AICORE = 3,
    ACL_RT_ERROR_LINK = 4,
    ACL_RT_ERROR_L3_PORT = 5,
    ACL_RT_ERROR_OTHERS = 0xffff,
} aclrtErrorType;

typedef struct {
    size_t arraySize;
    aclrtMemUceInfo memUceInfoArray[20];
} aclrtMemUceInfoArray;

typedef enum {
    ACL_RT_AICORE_ERROR_UNKNOWN = 0,
    ACL_RT_AICORE_ERROR_SW = 1,
    ACL_RT_AICORE_ERROR_HW_LOCAL = 2,
} aclrtAicoreErrorType;

typedef union {
    aclrtMemUceInfoArray uceInfo;
    aclrtAicoreErrorType aicoreErrType;
} aclrtErrorInfoDetail;

typedef struct {
    uint8_t tryRepair;
    uint8_t hasDetail;
    uint8_t reserved[2];
    aclrtErrorType errorType;
    aclrtErrorInfoDetail detail;
} aclrtErrorInfo;

// Describes a failed task, and is valid only inside the callback that receives it.
typedef struct rtExceptionInfo aclrtExceptionInfo;
typedef void (*aclrtExceptionInfoCallback)(aclrtExceptionInfo*);

void aclAppLog(aclLogLevel, const char*, const char*, uint32_t, const char*, ...);
aclError aclmdlFinalizeDump(void);
aclError aclmdlInitDump(void);
aclError aclmdlSetDump(const char*);
aclError aclrtExceptionInfoCallbackRegister(aclrtExceptionInfoCallback);
aclError aclrtExceptionInfoCallbackUnregister(aclrtExceptionInfoCallback);
aclError aclrtGetArgsFromExceptionInfo(const aclrtExceptionInfo*, void**, uint32_t*);
uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo*);
uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo*);
aclError aclrtGetErrorVerbose(int32_t, aclrtErrorInfo*);
aclError aclrtGetFuncHandleFromExceptionInfo(const aclrtExceptionInfo*, aclrtFuncHandle*);
aclError aclrtGetMemUceInfo(int32_t, aclrtMemUceInfo*, size_t, size_t*);
uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo*);
uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo*);
uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo*);
aclError aclrtGetThreadLastTaskId(uint32_t*);
aclError aclrtMemUceRepair(int32_t, aclrtMemUceInfo*, size_t);
aclError aclrtRepairError(int32_t, const aclrtErrorInfo*);
aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback);

// From libruntime.so, the layer below ACL. It keeps one callback for each name, and a null callback
// removes the name.
int32_t rtRegTaskFailCallbackByModule(const char*, aclrtExceptionInfoCallback);
