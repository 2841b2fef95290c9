// Operator descriptors and executors (libnnopbase.so).
#pragma once

#include "base.h"
#include "data.h"

typedef int32_t aclnnStatus;
typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalarList aclScalarList;
typedef struct aclOpExecutor aclOpExecutor;

static const aclnnStatus ACLNN_SUCCESS = 0;
static const aclnnStatus ACLNN_ERR_PARAM_NULLPTR = 161001;
static const aclnnStatus ACLNN_ERR_PARAM_INVALID = 161002;
static const aclnnStatus ACLNN_ERR_RUNTIME_ERROR = 361001;
static const aclnnStatus ACLNN_ERR_INNER = 561000;
static const aclnnStatus ACLNN_ERR_INNER_INFERSHAPE_ERROR = 561001;
static const aclnnStatus ACLNN_ERR_INNER_TILING_ERROR = 561002;
static const aclnnStatus ACLNN_ERR_INNER_FIND_KERNEL_ERROR = 561003;
static const aclnnStatus ACLNN_ERR_INNER_CREATE_EXECUTOR = 561101;
static const aclnnStatus ACLNN_ERR_INNER_NULLPTR = 561103;
static const aclnnStatus ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND = 561107;
static const aclnnStatus ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND = 561112;

aclnnStatus aclnnInit(const char*);
aclnnStatus aclnnFinalize(void);

aclTensor* aclCreateTensor(const int64_t*, uint64_t, aclDataType, const int64_t*, int64_t,
    aclFormat, const int64_t*, uint64_t, void*);
aclScalar* aclCreateScalar(void*, aclDataType);
aclIntArray* aclCreateIntArray(const int64_t*, uint64_t);
aclFloatArray* aclCreateFloatArray(const float*, uint64_t);
aclBoolArray* aclCreateBoolArray(const bool*, uint64_t);
aclTensorList* aclCreateTensorList(const aclTensor* const*, uint64_t);
aclScalarList* aclCreateScalarList(const aclScalar* const*, uint64_t);

aclnnStatus aclDestroyTensor(const aclTensor*);
aclnnStatus aclDestroyScalar(const aclScalar*);
aclnnStatus aclDestroyIntArray(const aclIntArray*);
aclnnStatus aclDestroyFloatArray(const aclFloatArray*);
aclnnStatus aclDestroyBoolArray(const aclBoolArray*);
aclnnStatus aclDestroyTensorList(const aclTensorList*);
aclnnStatus aclDestroyScalarList(const aclScalarList*);

// The shape is an array from C++'s `new[]`, which the caller frees.
aclnnStatus aclGetViewShape(const aclTensor*, int64_t**, uint64_t*);

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor*);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor*);
aclnnStatus aclSetInputTensorAddr(aclOpExecutor*, size_t, aclTensor*, void*);
aclnnStatus aclSetOutputTensorAddr(aclOpExecutor*, size_t, aclTensor*, void*);
aclnnStatus aclSetTensorAddr(aclOpExecutor*, size_t, aclTensor*, void*);
