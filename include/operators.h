// Operators (libopapi*.so). Each has a planning call and a queueing call.
#pragma once

#include "aclnn.h"

aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclScalar*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnAdd(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnArgMaxGetWorkspaceSize(const aclTensor*, int64_t, bool, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnArgMax(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor*, aclDataType, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnCast(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnEmbeddingGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnEmbedding(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, int8_t,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMatmul(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnMul(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor*, const aclTensor*, double,
    const aclTensor*, const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnRmsNorm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSiluGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSilu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnSoftmax(void*, uint64_t, aclOpExecutor*, aclrtStream);
