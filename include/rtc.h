// Run-time compilation of Ascend C (libacl_rtc.so).
#pragma once

#include "base.h"

typedef void* aclrtcProg;

static const aclError ACL_ERROR_RTC_INVALID_PROG = 176000;
static const aclError ACL_ERROR_RTC_INVALID_INPUT = 176001;
static const aclError ACL_ERROR_RTC_INVALID_OPTION = 176002;
static const aclError ACL_ERROR_RTC_COMPILATION = 176003;
static const aclError ACL_ERROR_RTC_LINKING = 176004;
static const aclError ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION = 176005;
static const aclError ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION = 176006;
static const aclError ACL_ERROR_RTC_NAME_EXPR_NOT_VALID = 176007;
static const aclError ACL_ERROR_RTC_PROG_CREATION_FAILURE = 276000;
static const aclError ACL_ERROR_RTC_OUT_OF_MEMORY = 276001;
static const aclError ACL_ERROR_RTC_FAILURE = 576000;

aclError aclrtcAddNameExpr(aclrtcProg, const char*);
aclError aclrtcCompileProg(aclrtcProg, int, const char**);
aclError aclrtcCreateProg(aclrtcProg*, const char*, const char*, int, const char**, const char**);
aclError aclrtcDestroyProg(aclrtcProg*);
aclError aclrtcGetBinData(aclrtcProg, char*);
aclError aclrtcGetBinDataSize(aclrtcProg, size_t*);
aclError aclrtcGetCompileLog(aclrtcProg, char*);
aclError aclrtcGetCompileLogSize(aclrtcProg, size_t*);
aclError aclrtcGetLoweredName(aclrtcProg, const char*, const char**);
