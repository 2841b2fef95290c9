// Devices, contexts and peer access.
#pragma once

#include "base.h"
#include "runtime.h"

typedef struct aclrtUtilizationExtendInfo aclrtUtilizationExtendInfo;

typedef enum {
    ACL_DEVICE_INFO_UNDEFINED = -1,
    ACL_DEVICE_INFO_AI_CORE_NUM = 0,
    ACL_DEVICE_INFO_VECTOR_CORE_NUM = 1,
    ACL_DEVICE_INFO_L2_SIZE = 2,
} aclDeviceInfo;

typedef enum {
    ACL_DEVICE = 0,
    ACL_HOST = 1,
} aclrtRunMode;

typedef struct {
    int32_t cubeUtilization;
    int32_t vectorUtilization;
    int32_t aicpuUtilization;
    int32_t memoryUtilization;
    aclrtUtilizationExtendInfo* utilizationExtend;
} aclrtUtilizationInfo;

typedef enum {
    ACL_RT_OVERFLOW_MODE_SATURATION = 0,
    ACL_RT_OVERFLOW_MODE_INFNAN = 1,
    ACL_RT_OVERFLOW_MODE_UNDEF = 2,
} aclrtFloatOverflowMode;

typedef enum {
    ACL_RT_DEVICE_STATUS_NORMAL = 0,
    ACL_RT_DEVICE_STATUS_ABNORMAL = 1,
    ACL_RT_DEVICE_STATUS_END = 0xffff,
} aclrtDeviceStatus;

typedef enum {
    ACL_DEV_ATTR_AICPU_CORE_NUM = 1,
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
    ACL_DEV_ATTR_WARP_SIZE = 202,
    ACL_DEV_ATTR_MAX_THREAD_PER_VECTOR_CORE = 203,
    ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE = 204,
    ACL_DEV_ATTR_MAX_GRID_DIM_X = 205,
    ACL_DEV_ATTR_MAX_GRID_DIM_Y = 206,
    ACL_DEV_ATTR_MAX_GRID_DIM_Z = 207,
    ACL_DEV_ATTR_MAX_BLOCK_PER_GRID = 208,
    ACL_DEV_ATTR_MAX_THREADS_PER_BLOCK = 209,
    ACL_DEV_ATTR_MAX_BLOCK_DIM_X = 210,
    ACL_DEV_ATTR_MAX_BLOCK_DIM_Y = 211,
    ACL_DEV_ATTR_MAX_BLOCK_DIM_Z = 212,
    ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301,
    ACL_DEV_ATTR_L2_CACHE_SIZE = 302,
    ACL_DEV_ATTR_SMP_ID = 401,
    ACL_DEV_ATTR_PHY_CHIP_ID = 402,
    ACL_DEV_ATTR_SUPER_POD_DEVICE_ID = 403,
    ACL_DEV_ATTR_SUPER_POD_SERVER_ID = 404,
    ACL_DEV_ATTR_SUPER_POD_ID = 405,
    ACL_DEV_ATTR_CUST_OP_PRIVILEGE = 406,
    ACL_DEV_ATTR_MAINBOARD_ID = 407,
    ACL_DEV_ATTR_HD_CONNECT_TYPE = 408,
    ACL_DEV_ATTR_DEVICE_FORM_FACTOR = 409,
    ACL_DEV_ATTR_IS_VIRTUAL = 501,
    ACL_DEV_ATTR_NPU_ARCH = 601,
} aclrtDevAttr;

typedef struct {
    char bytes[16];
} aclrtUuid;

typedef enum {
    ACL_RT_DEV_RES_CUBE_CORE = 0,
    ACL_RT_DEV_RES_VECTOR_CORE = 1,
} aclrtDevResLimitType;

typedef enum {
    ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV = 1,
    ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV = 21,
} aclrtDevFeatureType;

aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo, int64_t*);
aclError aclrtCreateContext(aclrtContext*, int32_t);
aclError aclrtCtxGetCurrentDefaultStream(aclrtStream*);
aclError aclrtCtxGetSysParamOpt(aclSysParamOpt, int64_t*);
aclError aclrtCtxSetSysParamOpt(aclSysParamOpt, int64_t);
aclError aclrtDestroyContext(aclrtContext);
aclError aclrtDeviceCanAccessPeer(int32_t*, int32_t, int32_t);
aclError aclrtDeviceDisablePeerAccess(int32_t);
aclError aclrtDeviceEnablePeerAccess(int32_t, uint32_t);
aclError aclrtDeviceGetUuid(int32_t, aclrtUuid*);
aclError aclrtDevicePeerAccessStatus(int32_t, int32_t, int32_t*);
aclError aclrtDeviceTaskAbort(int32_t, uint32_t);
aclError aclrtGetCurrentContext(aclrtContext*);
aclError aclrtGetDevice(int32_t*);
aclError aclrtGetDeviceCapability(int32_t, aclrtDevFeatureType, int32_t*);
aclError aclrtGetDeviceCount(uint32_t*);
aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr, int64_t*);
aclError aclrtGetDeviceResLimit(int32_t, aclrtDevResLimitType, uint32_t*);
aclError aclrtGetDeviceSatMode(aclrtFloatOverflowMode*);
aclError aclrtGetDeviceUtilizationRate(int32_t, aclrtUtilizationInfo*);
aclError aclrtGetLogicDevIdByPhyDevId(int32_t, int32_t*);
aclError aclrtGetLogicDevIdByUserDevId(int32_t, int32_t*);
aclError aclrtGetPhyDevIdByLogicDevId(int32_t, int32_t*);
aclError aclrtGetPhyDevIdByUserDevId(int32_t, int32_t*);
aclError aclrtGetPrimaryCtxState(int32_t, uint32_t*, int32_t*);
aclError aclrtGetRunMode(aclrtRunMode*);
const char* aclrtGetSocName(void);
aclError aclrtGetUserDevIdByLogicDevId(int32_t, int32_t*);
aclError aclrtGetUserDevIdByPhyDevId(int32_t, int32_t*);
aclError aclrtQueryDeviceStatus(int32_t, aclrtDeviceStatus*);
aclError aclrtResetDevice(int32_t);
aclError aclrtResetDeviceForce(int32_t);
aclError aclrtResetDeviceResLimit(int32_t);
aclError aclrtSetCurrentContext(aclrtContext);
aclError aclrtSetDevice(int32_t);
aclError aclrtSetDeviceResLimit(int32_t, aclrtDevResLimitType, uint32_t);
aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode);
aclError aclrtSynchronizeDevice(void);
aclError aclrtSynchronizeDeviceWithTimeout(int32_t);
