/* The parts of the NvSciSync and NvSciBuf ABI that the crate uses.
 * Keep each prototype on one line: `check-abi` reads them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    NvSciError_Success = 0,
    NvSciError_NotSupported = 0x11,
    NvSciError_InvalidState = 0x22,
    NvSciError_InsufficientMemory = 0x30,
    NvSciError_InsufficientResource = 0x31,
    NvSciError_ResourceError = 0x32,
    NvSciError_BadParameter = 0x100,
    NvSciError_Overflow = 0x103,
    NvSciError_Timeout = 0x200,
    NvSciError_ReconciliationFailed = 0x10100,
    NvSciError_UnsupportedConfig = 0x2000001
} NvSciError;

typedef struct NvSciSyncModuleRec *NvSciSyncModule;
typedef struct NvSciSyncAttrListRec *NvSciSyncAttrList;
typedef struct NvSciSyncObjRec *NvSciSyncObj;
typedef struct NvSciSyncCpuWaitContextRec *NvSciSyncCpuWaitContext;

/* All zeros is a cleared fence. */
typedef struct NvSciSyncFence { uint64_t payload[6]; } NvSciSyncFence;

/* Eight bytes, unlike NvSciBuf's permission. */
typedef uint64_t NvSciSyncAccessPerm;
#define NvSciSyncAccessPerm_WaitOnly 1u
#define NvSciSyncAccessPerm_SignalOnly 2u
#define NvSciSyncAccessPerm_WaitSignal 3u

typedef enum { NvSciSyncAttrKey_NeedCpuAccess = 1, NvSciSyncAttrKey_RequiredPerm = 2 } NvSciSyncAttrKey;
typedef struct { NvSciSyncAttrKey attrKey; const void *value; size_t len; } NvSciSyncAttrKeyValuePair;

NvSciError NvSciSyncModuleOpen(NvSciSyncModule *out);
void NvSciSyncModuleClose(NvSciSyncModule module);
NvSciError NvSciSyncAttrListCreate(NvSciSyncModule module, NvSciSyncAttrList *out);
void NvSciSyncAttrListFree(NvSciSyncAttrList list);
NvSciError NvSciSyncAttrListSetAttrs(NvSciSyncAttrList list, const NvSciSyncAttrKeyValuePair *pairs, size_t count);
NvSciError NvSciSyncAttrListReconcile(const NvSciSyncAttrList *lists, size_t count, NvSciSyncAttrList *out, NvSciSyncAttrList *conflicts);
NvSciError NvSciSyncObjAlloc(NvSciSyncAttrList reconciled, NvSciSyncObj *out);
NvSciError NvSciSyncObjDup(NvSciSyncObj object, NvSciSyncObj *out);
void NvSciSyncObjFree(NvSciSyncObj object);
NvSciError NvSciSyncObjGenerateFence(NvSciSyncObj object, NvSciSyncFence *out);
NvSciError NvSciSyncObjSignal(NvSciSyncObj object);
NvSciError NvSciSyncCpuWaitContextAlloc(NvSciSyncModule module, NvSciSyncCpuWaitContext *out);
void NvSciSyncCpuWaitContextFree(NvSciSyncCpuWaitContext context);
NvSciError NvSciSyncFenceWait(const NvSciSyncFence *fence, NvSciSyncCpuWaitContext context, int64_t micros);
NvSciError NvSciSyncFenceDup(const NvSciSyncFence *fence, NvSciSyncFence *out);
void NvSciSyncFenceClear(NvSciSyncFence *fence);

typedef struct NvSciBufModuleRec *NvSciBufModule;
typedef struct NvSciBufAttrListRec *NvSciBufAttrList;
typedef struct NvSciBufObjRefRec *NvSciBufObj;

typedef enum { NvSciBufAccessPerm_ReadWrite = 3 } NvSciBufAttrValAccessPerm;
typedef enum { NvSciBufGeneralAttrKey_RequiredPerm = 3 } NvSciBufAttrKey;
typedef struct { NvSciBufAttrKey key; const void *value; size_t len; } NvSciBufAttrKeyValuePair;

NvSciError NvSciBufModuleOpen(NvSciBufModule *out);
void NvSciBufModuleClose(NvSciBufModule module);
NvSciError NvSciBufAttrListCreate(NvSciBufModule module, NvSciBufAttrList *out);
void NvSciBufAttrListFree(NvSciBufAttrList list);
NvSciError NvSciBufAttrListSetAttrs(NvSciBufAttrList list, NvSciBufAttrKeyValuePair *pairs, size_t count);
NvSciError NvSciBufAttrListReconcile(const NvSciBufAttrList *lists, size_t count, NvSciBufAttrList *out, NvSciBufAttrList *conflicts);
NvSciError NvSciBufObjAlloc(NvSciBufAttrList reconciled, NvSciBufObj *out);
void NvSciBufObjFree(NvSciBufObj buffer);
