// The profiler. These functions are in libmsprofiler.so.
#pragma once

#include "base.h"

#define ACL_PROF_ACL_API 0x1
#define ACL_PROF_TASK_TIME 0x2
#define ACL_PROF_AICORE_METRICS 0x4
#define ACL_PROF_AICPU 0x8
#define ACL_PROF_L2CACHE 0x10
#define ACL_PROF_HCCL_TRACE 0x20
#define ACL_PROF_MSPROFTX 0x80
#define ACL_PROF_RUNTIME_API 0x100
#define ACL_PROF_TASK_MEMORY 0x1000

typedef enum {
    ACL_AICORE_ARITHMETIC_UTILIZATION = 0,
    ACL_AICORE_PIPE_UTILIZATION = 1,
    ACL_AICORE_MEMORY_BANDWIDTH = 2,
    ACL_AICORE_L0B_AND_WIDTH = 3,
    ACL_AICORE_RESOURCE_CONFLICT_RATIO = 4,
    ACL_AICORE_MEMORY_UB = 5,
    ACL_AICORE_L2_CACHE = 6,
    ACL_AICORE_NONE = 0xff,
} aclprofAicoreMetrics;

typedef struct aclprofConfig aclprofConfig;
typedef struct aclprofAicoreEvents aclprofAicoreEvents;

aclprofConfig* aclprofCreateConfig(uint32_t*, uint32_t, aclprofAicoreMetrics, const aclprofAicoreEvents*, uint64_t);
void* aclprofCreateStamp(void);
aclError aclprofDestroyConfig(const aclprofConfig*);
void aclprofDestroyStamp(void*);
aclError aclprofFinalize(void);
aclError aclprofInit(const char*, size_t);
aclError aclprofMark(void*);
aclError aclprofRangeStart(void*, uint32_t*);
aclError aclprofRangeStop(uint32_t);
aclError aclprofSetStampTraceMessage(void*, const char*, uint32_t);
aclError aclprofStart(const aclprofConfig*);
aclError aclprofStop(const aclprofConfig*);
