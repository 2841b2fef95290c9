// Initialisation, versions, process-wide settings and error reporting.
#pragma once

#include "base.h"

typedef enum {
    ACL_CANN_ATTR_UNDEFINED = -1,
    ACL_CANN_ATTR_INF_NAN = 0,
    ACL_CANN_ATTR_BF16 = 1,
    ACL_CANN_ATTR_JIT_COMPILE = 2,
} aclCannAttr;

typedef enum {
    ACL_PKG_NAME_CANN = 0,
    ACL_PKG_NAME_RUNTIME = 1,
    ACL_PKG_NAME_COMPILER = 2,
    ACL_PKG_NAME_HCCL = 3,
    ACL_PKG_NAME_TOOLKIT = 4,
    ACL_PKG_NAME_OPP = 5,
    ACL_PKG_NAME_OPP_KERNEL = 6,
    ACL_PKG_NAME_DRIVER = 7,
} aclCANNPackageName;

typedef struct {
    char version[128];
    char majorVersion[64];
    char minorVersion[64];
    char releaseVersion[64];
    char patchVersion[64];
    char reserved[128];
} aclCANNPackageVersion;

typedef enum {
    ACL_RT_THREAD_LEVEL = 0,
} aclrtLastErrLevel;

typedef enum {
    ACL_OPT_DETERMINISTIC = 0,
    ACL_OPT_ENABLE_DEBUG_KERNEL = 1,
    ACL_OPT_STRONG_CONSISTENCY = 2,
    ACL_OPT_ENABLE_KERNEL_EARLY_START = 3,
} aclSysParamOpt;

aclError aclFinalize(void);
aclError aclFinalizeReference(uint64_t*);
aclError aclGetCannAttribute(aclCannAttr, int32_t*);
aclError aclGetCannAttributeList(const aclCannAttr**, size_t*);
const char* aclGetRecentErrMsg(void);
aclError aclInit(const char*);
aclError aclrtGetLastError(aclrtLastErrLevel);
aclError aclrtGetSysParamOpt(aclSysParamOpt, int64_t*);
aclError aclrtGetVersion(int32_t*, int32_t*, int32_t*);
aclError aclrtPeekAtLastError(aclrtLastErrLevel);
aclError aclrtSetSysParamOpt(aclSysParamOpt, int64_t);
aclError aclsysGetCANNVersion(aclCANNPackageName, aclCANNPackageVersion*);
aclError aclsysGetVersionNum(char*, int32_t*);
aclError aclsysGetVersionStr(char*, char*);
