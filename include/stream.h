// Streams, value waits and host callbacks.
#pragma once

#include "base.h"
#include "device.h"

#define ACL_STREAM_FAST_LAUNCH 0x1
#define ACL_STREAM_FAST_SYNC 0x2
#define ACL_STREAM_PERSISTENT 0x4
#define ACL_STREAM_HUGE 0x8
#define ACL_STREAM_CPU_SCHEDULE 0x10
#define ACL_STREAM_DEVICE_USE_ONLY 0x20

#define ACL_STREAM_WAIT_VALUE_GEQ 0x0
#define ACL_STREAM_WAIT_VALUE_EQ 0x1
#define ACL_STREAM_WAIT_VALUE_AND 0x2
#define ACL_STREAM_WAIT_VALUE_NOR 0x3

#define ACL_CONTINUE_ON_FAILURE 0x0
#define ACL_STOP_ON_FAILURE 0x1

typedef void (*aclrtCallback)(void*);

typedef enum {
    ACL_CALLBACK_NO_BLOCK = 0,
    ACL_CALLBACK_BLOCK = 1,
} aclrtCallbackBlockType;

typedef enum {
    ACL_STREAM_STATUS_COMPLETE = 0,
    ACL_STREAM_STATUS_NOT_READY = 1,
    ACL_STREAM_STATUS_RESERVED = 0xffff,
} aclrtStreamStatus;

typedef enum {
    ACL_STREAM_ATTR_FAILURE_MODE = 1,
    ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK = 2,
    ACL_STREAM_ATTR_USER_CUSTOM_TAG = 3,
    ACL_STREAM_ATTR_CACHE_OP_INFO = 4,
    ACL_STREAM_ATTR_PRIORITY = 5,
} aclrtStreamAttr;

typedef union {
    uint64_t failureMode;
    uint32_t overflowSwitch;
    uint32_t userCustomTag;
    uint32_t cacheOpInfoSwitch;
    uint32_t streamPriority;
    uint32_t reserve[4];
} aclrtStreamAttrValue;

typedef void (*aclrtHostFunc)(void*);

aclError aclrtCreateStream(aclrtStream*);
aclError aclrtCreateStreamWithConfig(aclrtStream*, uint32_t, uint32_t);
aclError aclrtDestroyStream(aclrtStream);
aclError aclrtDestroyStreamForce(aclrtStream);
aclError aclrtDeviceGetStreamPriorityRange(int32_t*, int32_t*);
aclError aclrtGetResInCurrentThread(aclrtDevResLimitType, uint32_t*);
aclError aclrtGetStreamAttribute(aclrtStream, aclrtStreamAttr, aclrtStreamAttrValue*);
aclError aclrtGetStreamAvailableNum(uint32_t*);
aclError aclrtGetStreamOverflowSwitch(aclrtStream, uint32_t*);
aclError aclrtGetStreamResLimit(aclrtStream, aclrtDevResLimitType, uint32_t*);
aclError aclrtLaunchCallback(aclrtCallback, void*, aclrtCallbackBlockType, aclrtStream);
aclError aclrtLaunchHostFunc(aclrtStream, aclrtHostFunc, void*);
aclError aclrtProcessHostFunc(int32_t);
aclError aclrtProcessReport(int32_t);
aclError aclrtResetStreamResLimit(aclrtStream);
aclError aclrtSetStreamAttribute(aclrtStream, aclrtStreamAttr, aclrtStreamAttrValue*);
aclError aclrtSetStreamFailureMode(aclrtStream, uint64_t);
aclError aclrtSetStreamOverflowSwitch(aclrtStream, uint32_t);
aclError aclrtSetStreamResLimit(aclrtStream, aclrtDevResLimitType, uint32_t);
aclError aclrtStreamAbort(aclrtStream);
aclError aclrtStreamGetFlags(aclrtStream, uint32_t*);
aclError aclrtStreamGetId(aclrtStream, int32_t*);
aclError aclrtStreamGetPriority(aclrtStream, uint32_t*);
aclError aclrtStreamQuery(aclrtStream, aclrtStreamStatus*);
aclError aclrtSubscribeHostFunc(uint64_t, aclrtStream);
aclError aclrtSubscribeReport(uint64_t, aclrtStream);
aclError aclrtSynchronizeStream(aclrtStream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t);
aclError aclrtUnSubscribeHostFunc(uint64_t, aclrtStream);
aclError aclrtUnSubscribeReport(uint64_t, aclrtStream);
aclError aclrtUnuseStreamResInCurrentThread(aclrtStream);
aclError aclrtUseStreamResInCurrentThread(aclrtStream);
aclError aclrtValueWait(void*, uint64_t, uint32_t, aclrtStream);
aclError aclrtValueWrite(void*, uint64_t, uint32_t, aclrtStream);

// From libruntime.so, the layer below ACL.
int32_t rtNameStream(aclrtStream, const char*);
