// Operators (libopapi*.so). Each has a planning call and a queueing call.
#pragma once

#include "aclnn.h"

aclnnStatus aclnnAbsGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnAbs(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclScalar*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnAdd(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnAddRmsNormGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    double, aclTensor*, aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnAddRmsNorm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnAddmmGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    const aclScalar*, const aclScalar*, aclTensor*, int8_t, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnAddmm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnApplyRotaryPosEmbV2GetWorkspaceSize(aclTensor*, aclTensor*, const aclTensor*,
    const aclTensor*, int64_t, char*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnApplyRotaryPosEmbV2(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnApplyTopKTopPGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnApplyTopKTopP(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnArangeGetWorkspaceSize(const aclScalar*, const aclScalar*, const aclScalar*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnArange(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnArgMaxGetWorkspaceSize(const aclTensor*, int64_t, bool, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnArgMax(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnArgsortGetWorkspaceSize(const aclTensor*, int64_t, bool, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnArgsort(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnAvgPool2dGetWorkspaceSize(const aclTensor*, const aclIntArray*, const aclIntArray*,
    const aclIntArray*, bool, bool, int64_t, int8_t, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnAvgPool2d(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnBatchMatMulGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, int8_t,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnBatchMatMul(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor*, aclDataType, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnCast(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnCatGetWorkspaceSize(const aclTensorList*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnCat(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnClampGetWorkspaceSize(const aclTensor*, const aclScalar*, const aclScalar*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnClamp(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnClampMinGetWorkspaceSize(const aclTensor*, const aclScalar*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnClampMin(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnConstantPadNdGetWorkspaceSize(const aclTensor*, const aclIntArray*,
    const aclScalar*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnConstantPadNd(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnConvolutionGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    const aclIntArray*, const aclIntArray*, const aclIntArray*, bool, const aclIntArray*, int64_t,
    aclTensor*, int8_t, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnConvolution(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnCosGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnCos(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnCumsumGetWorkspaceSize(const aclTensor*, int64_t, aclDataType, aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnCumsum(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnDivGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnDiv(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnDynamicQuantGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnDynamicQuant(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnEluGetWorkspaceSize(const aclTensor*, const aclScalar*, const aclScalar*,
    const aclScalar*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnElu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnEmbeddingGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnEmbedding(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnEqTensorGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnEqTensor(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnExpGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnExp(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnFusedInferAttentionScoreV2GetWorkspaceSize(const aclTensor*, const aclTensorList*,
    const aclTensorList*, const aclTensor*, const aclTensor*, const aclIntArray*,
    const aclIntArray*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclIntArray*, int64_t, double, int64_t, int64_t,
    char*, int64_t, int64_t, int64_t, int64_t, int64_t, bool, int64_t, int64_t, const aclTensor*,
    const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnFusedInferAttentionScoreV2(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnFusedInferAttentionScoreV3GetWorkspaceSize(const aclTensor*, const aclTensorList*,
    const aclTensorList*, const aclTensor*, const aclTensor*, const aclIntArray*,
    const aclIntArray*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclIntArray*, const aclTensor*, const aclTensor*,
    const aclTensor*, int64_t, double, int64_t, int64_t, char*, int64_t, int64_t, int64_t, int64_t,
    int64_t, bool, int64_t, int64_t, const aclTensor*, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnFusedInferAttentionScoreV3(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnFusedInferAttentionScoreV4GetWorkspaceSize(const aclTensor*, const aclTensorList*,
    const aclTensorList*, const aclTensor*, const aclTensor*, const aclIntArray*,
    const aclIntArray*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclIntArray*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, int64_t, double, int64_t, int64_t, char*,
    int64_t, int64_t, int64_t, int64_t, int64_t, bool, int64_t, int64_t, int64_t, const aclTensor*,
    const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnFusedInferAttentionScoreV4(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnGatherV2GetWorkspaceSize(const aclTensor*, int64_t, const aclTensor*, aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnGatherV2(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnGeGluV3GetWorkspaceSize(const aclTensor*, int64_t, int64_t, bool, aclTensor*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnGeGluV3(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnGeluGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnGelu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnGeluV2(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnGroupNormGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    int64_t, int64_t, int64_t, int64_t, double, aclTensor*, aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnGroupNorm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnGtScalarGetWorkspaceSize(const aclTensor*, const aclScalar*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnGtScalar(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnHardsigmoidGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnHardsigmoid(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnHardswishGetWorkspaceSize(const aclTensor*, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnHardswish(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnIm2colGetWorkspaceSize(const aclTensor*, const aclIntArray*, const aclIntArray*,
    const aclIntArray*, const aclIntArray*, const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnIm2col(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnIncreFlashAttentionV4GetWorkspaceSize(const aclTensor*, const aclTensorList*,
    const aclTensorList*, const aclTensor*, const aclTensor*, const aclIntArray*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, int64_t, double, char*, int64_t, int64_t,
    int64_t, const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnIncreFlashAttentionV4(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnIndexSelectGetWorkspaceSize(const aclTensor*, int64_t, const aclTensor*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnIndexSelect(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceAddGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclScalar*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceAdd(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceAddsGetWorkspaceSize(const aclTensor*, const aclScalar*, const aclScalar*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceAdds(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceClampMaxGetWorkspaceSize(const aclTensor*, const aclScalar*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceClampMax(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor*, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceCopy(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceCosGetWorkspaceSize(aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceCos(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceDivGetWorkspaceSize(aclTensor*, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceDiv(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceDivsGetWorkspaceSize(aclTensor*, const aclScalar*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceDivs(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceExpGetWorkspaceSize(aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceExp(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceFillScalarGetWorkspaceSize(aclTensor*, const aclScalar*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceFillScalar(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceIndexCopyGetWorkspaceSize(aclTensor*, int64_t, const aclTensor*,
    const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceIndexCopy(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceIndexFillTensorGetWorkspaceSize(aclTensor*, int64_t, const aclIntArray*,
    const aclScalar*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceIndexFillTensor(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceMaskedFillScalarGetWorkspaceSize(aclTensor*, const aclTensor*,
    const aclScalar*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceMaskedFillScalar(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceMulGetWorkspaceSize(aclTensor*, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceMul(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceMulsGetWorkspaceSize(aclTensor*, const aclScalar*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnInplaceMuls(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplacePowTensorTensorGetWorkspaceSize(const aclTensor*, const aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplacePowTensorTensor(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceSinGetWorkspaceSize(aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceSin(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceSubGetWorkspaceSize(aclTensor*, const aclTensor*, const aclScalar*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceSub(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceSubsGetWorkspaceSize(aclTensor*, const aclScalar*, const aclScalar*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceSubs(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceThresholdGetWorkspaceSize(aclTensor*, const aclScalar*, const aclScalar*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceThreshold(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceTriuGetWorkspaceSize(aclTensor*, int64_t, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceTriu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnInplaceZeroGetWorkspaceSize(aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnInplaceZero(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnLayerNormGetWorkspaceSize(const aclTensor*, const aclIntArray*, const aclTensor*,
    const aclTensor*, double, aclTensor*, aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnLayerNorm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnLeakyReluGetWorkspaceSize(const aclTensor*, const aclScalar*, aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnLeakyRelu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnLogGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnLog(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, int8_t,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMatmul(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMatmulWeightNzGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*,
    int8_t, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMatmulWeightNz(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMaxPoolGetWorkspaceSize(const aclTensor*, const aclIntArray*, const aclIntArray*,
    int64_t, const aclIntArray*, const aclIntArray*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnMaxPool(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMeanGetWorkspaceSize(const aclTensor*, const aclIntArray*, bool, aclDataType,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMean(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMmGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, int8_t,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnMul(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMulsGetWorkspaceSize(const aclTensor*, const aclScalar*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnMuls(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMultinomialGetWorkspaceSize(const aclTensor*, int64_t, bool, int64_t, int64_t,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMultinomial(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnMvGetWorkspaceSize(const aclTensor*, const aclTensor*, aclTensor*, int8_t,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnMv(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnNegGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnNeg(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnNormGetWorkspaceSize(const aclTensor*, const aclScalar*, const aclIntArray*, bool,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnNorm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnNpuFormatCast(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnPermuteGetWorkspaceSize(const aclTensor*, const aclIntArray*, aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnPermute(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnPowScalarTensorGetWorkspaceSize(const aclScalar*, const aclTensor*,
    const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnPowScalarTensor(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnQuantMatmulV4GetWorkspaceSize(const aclTensor*, const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, bool, bool, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnQuantMatmulV4(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnReduceSumGetWorkspaceSize(const aclTensor*, const aclIntArray*, bool, aclDataType,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnReduceSum(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnReflectionPad1dGetWorkspaceSize(const aclTensor*, const aclIntArray*, aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnReflectionPad1d(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnReluGetWorkspaceSize(const aclTensor*, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnRelu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRepeatGetWorkspaceSize(const aclTensor*, const aclIntArray*, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnRepeat(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRepeatInterleaveIntWithDimGetWorkspaceSize(const aclTensor*, int64_t, int64_t,
    int64_t, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnRepeatInterleaveIntWithDim(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor*, const aclTensor*, double,
    const aclTensor*, const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnRmsNorm(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRollGetWorkspaceSize(const aclTensor*, const aclIntArray*, const aclIntArray*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnRoll(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRopeWithSinCosCacheGetWorkspaceSize(const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclIntArray*, int64_t, bool, aclTensor*, aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnRopeWithSinCosCache(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnRotaryPositionEmbeddingGetWorkspaceSize(const aclTensor*, const aclTensor*,
    const aclTensor*, int64_t, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnRotaryPositionEmbedding(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnScatterNdUpdateGetWorkspaceSize(aclTensor*, const aclTensor*, const aclTensor*,
    uint64_t*, aclOpExecutor**);
aclnnStatus aclnnScatterNdUpdate(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnScatterPaKvCacheGetWorkspaceSize(const aclTensor*, aclTensor*, const aclTensor*,
    const aclTensor*, aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, char*,
    char*, const aclIntArray*, const aclIntArray*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnScatterPaKvCache(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSigmoidGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSigmoid(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSignGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSign(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSiluGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSilu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSinGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSin(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSliceGetWorkspaceSize(const aclTensor*, int64_t, int64_t, int64_t, int64_t,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSlice(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnSoftmax(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSoftmaxCrossEntropyWithLogitsGetWorkspaceSize(const aclTensor*, aclTensor*,
    aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSoftmaxCrossEntropyWithLogits(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSoftplusGetWorkspaceSize(const aclTensor*, const aclScalar*, const aclScalar*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSoftplus(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSqrtGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSqrt(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSubGetWorkspaceSize(const aclTensor*, const aclTensor*, const aclScalar*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnSub(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor*, int64_t, const aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnSwiGlu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnTanhGetWorkspaceSize(const aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnTanh(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnTopkGetWorkspaceSize(const aclTensor*, int64_t, int64_t, bool, bool, aclTensor*,
    aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnTopk(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnTransMatmulWeightGetWorkspaceSize(aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnTransMatmulWeight(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnTriangularSolveGetWorkspaceSize(const aclTensor*, const aclTensor*, bool, bool,
    bool, aclTensor*, aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnTriangularSolve(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnTrilGetWorkspaceSize(const aclTensor*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnTril(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnTriuGetWorkspaceSize(const aclTensor*, int64_t, aclTensor*, uint64_t*,
    aclOpExecutor**);
aclnnStatus aclnnTriu(void*, uint64_t, aclOpExecutor*, aclrtStream);

aclnnStatus aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(const aclTensor*, const aclTensor*,
    const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, const aclTensor*, int,
    const aclTensor*, uint64_t*, aclOpExecutor**);
aclnnStatus aclnnWeightQuantBatchMatmulV2(void*, uint64_t, aclOpExecutor*, aclrtStream);
