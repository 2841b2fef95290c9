// Capture, replay and the tasks of a graph.
#pragma once

#include "base.h"
#include "kernel.h"

#define ACL_MDLRI_DEBUG_JSON_PRINT_SUMMARY 0x0
#define ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE 0x1

typedef void* aclmdlRITask;
typedef void* aclrtTaskGrp;
typedef void* aclmdlRI;
typedef void* aclmdlRICondHandle;

typedef enum {
    ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT = 1,
} aclmdlRICondHandleFlag;

typedef enum {
    ACL_MODEL_RI_TASK_DEFAULT = 0,
    ACL_MODEL_RI_TASK_KERNEL = 1,
    ACL_MODEL_RI_TASK_EVENT_RECORD = 2,
    ACL_MODEL_RI_TASK_EVENT_WAIT = 3,
    ACL_MODEL_RI_TASK_EVENT_RESET = 4,
    ACL_MODEL_RI_TASK_VALUE_WRITE = 5,
    ACL_MODEL_RI_TASK_VALUE_WAIT = 6,
} aclmdlRITaskType;

typedef struct {
    aclrtFuncHandle funcHandle;
    aclrtLaunchKernelCfg* cfg;
    void* args;
    uint32_t isHostArgs;
    size_t argsSize;
    uint32_t numBlocks;
    uint32_t rsv[10];
} aclmdlRIKernelTaskParams;

typedef struct {
    aclrtEvent event;
    uint32_t eventFlag;
    uint32_t recordFlag;
} aclmdlRIEventRecordTaskParams;

typedef struct {
    aclrtEvent event;
    uint32_t eventFlag;
    uint32_t waitFlag;
} aclmdlRIEventWaitTaskParams;

typedef struct {
    aclrtEvent event;
    uint32_t eventFlag;
    uint32_t resetFlag;
} aclmdlRIEventResetTaskParams;

typedef struct {
    void* devAddr;
    uint64_t value;
} aclmdlRIValueWriteTaskParams;

typedef struct {
    void* devAddr;
    uint64_t value;
    uint32_t flag;
} aclmdlRIValueWaitTaskParams;

typedef struct {
    aclmdlRITaskType type;
    uint32_t rsv0[3];
    aclrtTaskGrp taskGrp;
    void* opInfoPtr;
    size_t opInfoSize;
    uint8_t rsv1[32];
    union {
        uint8_t rsv2[128];
        aclmdlRIKernelTaskParams kernelTaskParams;
        aclmdlRIEventRecordTaskParams eventRecordTaskParams;
        aclmdlRIEventWaitTaskParams eventWaitTaskParams;
        aclmdlRIEventResetTaskParams eventResetTaskParams;
        aclmdlRIValueWriteTaskParams valueWriteTaskParams;
        aclmdlRIValueWaitTaskParams valueWaitTaskParams;
    };
} aclmdlRITaskParams;

typedef enum {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL = 0,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL = 1,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED = 2,
} aclmdlRICaptureMode;

typedef enum {
    ACL_MODEL_RI_CAPTURE_STATUS_NONE = 0,
    ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE = 1,
    ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED = 2,
} aclmdlRICaptureStatus;

typedef enum {
    ACL_MODEL_RI_COND_TYPE_IF = 0,
    ACL_MODEL_RI_COND_TYPE_WHILE = 1,
    ACL_MODEL_RI_COND_TYPE_SWITCH = 2,
} aclmdlRICondTaskType;

typedef struct {
    aclmdlRICondHandle handle;
    aclmdlRICondTaskType type;
    uint32_t size;
    aclmdlRI* modelRIArray;
} aclmdlRICondTaskParams;

aclError aclmdlRIAbort(aclmdlRI);
aclError aclmdlRIAddCondTask(aclmdlRICondTaskParams, aclrtStream, uint32_t);
aclError aclmdlRICaptureBegin(aclrtStream, aclmdlRICaptureMode);
aclError aclmdlRICaptureEnd(aclrtStream, aclmdlRI*);
aclError aclmdlRICaptureGetInfo(aclrtStream, aclmdlRICaptureStatus*, aclmdlRI*);
aclError aclmdlRICaptureTaskGrpBegin(aclrtStream);
aclError aclmdlRICaptureTaskGrpEnd(aclrtStream, aclrtTaskGrp*);
aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream, aclrtTaskGrp);
aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream);
aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode*);
aclError aclmdlRICaptureToModelRIBegin(aclrtStream, aclmdlRI, aclmdlRICaptureMode);
aclError aclmdlRICondHandleCreate(aclmdlRI, uint32_t, aclmdlRICondHandleFlag, aclmdlRICondHandle*);
aclError aclmdlRICondHandleGetCondPtr(aclmdlRICondHandle, uint64_t**);
aclError aclmdlRIDebugJsonPrint(aclmdlRI, const char*, uint32_t);
aclError aclmdlRIDebugPrint(aclmdlRI);
aclError aclmdlRIDestroy(aclmdlRI);
aclError aclmdlRIExecute(aclmdlRI, int32_t);
aclError aclmdlRIExecuteAsync(aclmdlRI, aclrtStream);
aclError aclmdlRIGetId(aclmdlRI, uint32_t*);
aclError aclmdlRIGetName(aclmdlRI, uint32_t, char*);
aclError aclmdlRIGetStreams(aclmdlRI, aclrtStream*, uint32_t*);
aclError aclmdlRIGetTasksByStream(aclrtStream, aclmdlRITask*, uint32_t*);
aclError aclmdlRIKernelTaskGetAttribute(aclmdlRITask, aclrtLaunchKernelAttrId,
    aclrtLaunchKernelAttrValue*);
aclError aclmdlRISetName(aclmdlRI, const char*);
aclError aclmdlRITaskDisable(aclmdlRITask);
aclError aclmdlRITaskGetParams(aclmdlRITask, aclmdlRITaskParams*);
aclError aclmdlRITaskGetSeqId(aclmdlRITask, uint32_t*);
aclError aclmdlRITaskGetType(aclmdlRITask, aclmdlRITaskType*);
aclError aclmdlRITaskSetParams(aclmdlRITask, aclmdlRITaskParams*);
aclError aclmdlRIUpdate(aclmdlRI);
