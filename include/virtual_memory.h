// Reserved address ranges and the physical memory behind them.
#pragma once

#include "base.h"
#include "memory.h"

typedef void* aclrtDrvMemHandle;

typedef enum {
    ACL_MEM_HANDLE_TYPE_NONE = 0,
    ACL_MEM_HANDLE_TYPE_POSIX = 2,
} aclrtMemHandleType;

typedef enum {
    ACL_MEM_ALLOCATION_TYPE_PINNED = 0,
} aclrtMemAllocationType;

typedef struct {
    aclrtMemHandleType handleType;
    aclrtMemAllocationType allocationType;
    aclrtMemAttr memAttr;
    aclrtMemLocation location;
    uint64_t reserve;
} aclrtPhysicalMemProp;

typedef enum {
    ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM = 0,
    ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED = 1,
    ACL_RT_MEM_ALLOC_GRANULARITY_UNDEF = 0xffff,
} aclrtMemGranularityOptions;

typedef enum {
    ACL_RT_MEM_ACCESS_FLAGS_NONE = 0,
    ACL_RT_MEM_ACCESS_FLAGS_READ = 1,
    ACL_RT_MEM_ACCESS_FLAGS_READWRITE = 3,
} aclrtMemAccessFlags;

typedef struct {
    aclrtMemAccessFlags flags;
    aclrtMemLocation location;
    uint8_t rsv[12];
} aclrtMemAccessDesc;

aclError aclrtFreePhysical(aclrtDrvMemHandle);
aclError aclrtMallocPhysical(aclrtDrvMemHandle*, size_t, const aclrtPhysicalMemProp*, uint64_t);
aclError aclrtMapMem(void*, size_t, size_t, aclrtDrvMemHandle, uint64_t);
aclError aclrtMemGetAccess(void*, aclrtMemLocation*, uint64_t*);
aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp*, aclrtMemGranularityOptions,
    size_t*);
aclError aclrtMemGetAllocationPropertiesFromHandle(aclrtDrvMemHandle, aclrtPhysicalMemProp*);
aclError aclrtMemRetainAllocationHandle(void*, aclrtDrvMemHandle*);
aclError aclrtMemSetAccess(void*, size_t, aclrtMemAccessDesc*, size_t);
aclError aclrtReleaseMemAddress(void*);
aclError aclrtReserveMemAddress(void**, size_t, size_t, void*, uint64_t);
aclError aclrtUnmapMem(void*);
