// Sharing memory, events and notifies between processes.
#pragma once

#include "base.h"
#include "event.h"
#include "virtual_memory.h"

#define ACL_RT_NOTIFY_EXPORT_FLAG_DEFAULT 0x0
#define ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION 0x2
#define ACL_RT_NOTIFY_IMPORT_FLAG_DEFAULT 0x0
#define ACL_RT_NOTIFY_IMPORT_FLAG_ENABLE_PEER_ACCESS 0x2

#define ACL_RT_IPC_MEM_EXPORT_FLAG_DEFAULT 0x0
#define ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION 0x1
#define ACL_RT_IPC_MEM_IMPORT_FLAG_DEFAULT 0x0
#define ACL_RT_IPC_MEM_IMPORT_FLAG_ENABLE_PEER_ACCESS 0x1

#define ACL_RT_VMM_EXPORT_FLAG_DEFAULT 0x0
#define ACL_RT_VMM_EXPORT_FLAG_DISABLE_PID_VALIDATION 0x1

typedef struct {
    char reserved[64U];
} aclrtIpcEventHandle;

aclError aclrtDeviceGetBareTgid(int32_t*);
aclError aclrtIpcGetEventHandle(aclrtEvent, aclrtIpcEventHandle*);
aclError aclrtIpcMemClose(const char*);
aclError aclrtIpcMemGetExportKey(void*, size_t, char*, size_t, uint64_t);
aclError aclrtIpcMemImportByKey(void**, const char*, uint64_t);
aclError aclrtIpcMemSetImportPid(const char*, int32_t*, size_t);
aclError aclrtIpcOpenEventHandle(aclrtIpcEventHandle, aclrtEvent*);
aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle, aclrtMemHandleType, uint64_t,
    uint64_t*);
aclError aclrtMemImportFromShareableHandle(uint64_t, int32_t, aclrtDrvMemHandle*);
aclError aclrtMemSetPidToShareableHandle(uint64_t, int32_t*, size_t);
aclError aclrtNotifyGetExportKey(aclrtNotify, char*, size_t, uint64_t);
aclError aclrtNotifyImportByKey(aclrtNotify*, const char*, uint64_t);
aclError aclrtNotifySetImportPid(aclrtNotify, int32_t*, size_t);
