// Events and notifies.
#pragma once

#include "base.h"

#define ACL_EVENT_SYNC 0x1
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2
#define ACL_EVENT_TIME_LINE 0x8
#define ACL_EVENT_DEVICE_USE_ONLY 0x10
#define ACL_EVENT_EXTERNAL 0x20
#define ACL_EVENT_IPC 0x40

#define ACL_NOTIFY_DEFAULT 0x0
#define ACL_NOTIFY_DEVICE_USE_ONLY 0x1

#define ACL_EVENT_RECORD_DEFAULT 0x0
#define ACL_EVENT_RECORD_EXTERNAL 0x1

#define ACL_EVENT_WAIT_DEFAULT 0x0
#define ACL_EVENT_WAIT_EXTERNAL 0x1

typedef void* aclrtNotify;

typedef enum {
    ACL_EVENT_STATUS_COMPLETE = 0,
    ACL_EVENT_STATUS_NOT_READY = 1,
    ACL_EVENT_STATUS_RESERVED = 2,
} aclrtEventStatus;

typedef enum {
    ACL_EVENT_RECORDED_STATUS_NOT_READY = 0,
    ACL_EVENT_RECORDED_STATUS_COMPLETE = 1,
} aclrtEventRecordedStatus;

typedef enum {
    ACL_EVENT_WAIT_STATUS_COMPLETE = 0,
    ACL_EVENT_WAIT_STATUS_NOT_READY = 1,
    ACL_EVENT_WAIT_STATUS_RESERVED = 0xffff,
} aclrtEventWaitStatus;

aclError aclrtCreateEvent(aclrtEvent*);
aclError aclrtCreateEventExWithFlag(aclrtEvent*, uint32_t);
aclError aclrtCreateEventWithFlag(aclrtEvent*, uint32_t);
aclError aclrtCreateNotify(aclrtNotify*, uint64_t);
aclError aclrtDestroyEvent(aclrtEvent);
aclError aclrtDestroyNotify(aclrtNotify);
aclError aclrtEventElapsedTime(float*, aclrtEvent, aclrtEvent);
aclError aclrtEventGetTimestamp(aclrtEvent, uint64_t*);
aclError aclrtGetEventAvailNum(uint32_t*);
aclError aclrtGetEventId(aclrtEvent, uint32_t*);
aclError aclrtGetNotifyId(aclrtNotify, uint32_t*);
aclError aclrtNotifyBatchReset(aclrtNotify*, size_t);
aclError aclrtQueryEvent(aclrtEvent, aclrtEventStatus*);
aclError aclrtQueryEventStatus(aclrtEvent, aclrtEventRecordedStatus*);
aclError aclrtQueryEventWaitStatus(aclrtEvent, aclrtEventWaitStatus*);
aclError aclrtRecordEvent(aclrtEvent, aclrtStream);
aclError aclrtRecordEventWithFlag(aclrtEvent, aclrtStream, uint32_t);
aclError aclrtRecordNotify(aclrtNotify, aclrtStream);
aclError aclrtResetEvent(aclrtEvent, aclrtStream);
aclError aclrtSetOpWaitTimeout(uint32_t);
aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent);
aclError aclrtStreamWaitEventWithFlag(aclrtStream, aclrtEvent, uint32_t, uint32_t);
aclError aclrtStreamWaitEventWithTimeout(aclrtStream, aclrtEvent, int32_t);
aclError aclrtSynchronizeEvent(aclrtEvent);
aclError aclrtSynchronizeEventWithTimeout(aclrtEvent, int32_t);
aclError aclrtWaitAndResetNotify(aclrtNotify, aclrtStream, uint32_t);
