//! The built-in operators. Each is a function that [`register_operator`](super::register_operator)
//! would accept, with the limits on types and shapes that the vendor's source or page gives.

mod attention;
mod binary;
mod copy;
mod gemm;
mod index;
mod matmul;
mod norm;
mod prelude;
mod quantize;
mod reduce;
mod rotary;
mod sample;
mod unary;

use std::ffi::c_void;

use aclrt::sys::*;

use super::frame::{Frame, Registers, with_frame};
use super::registry::first_phase;
use super::signature::{Parameter, parameters};
use crate::api::entry::{Entries, entry_points};

/// Exports both phases of each built-in operator, and notes the parameters of those and of the
/// `others` that `aclrt` declares.
macro_rules! operators {
    ($($second:ident, $first:ident => $planner:expr;)* [others: $($other:ident),*]) => {
        $(
            /// # Safety
            /// As for the vendor's function of this name, whose parameters it has.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            #[allow(non_snake_case)]
            unsafe extern "C" fn $first() {
                /// # Safety
                /// The arguments are the frame of a call of this operator.
                unsafe extern "C" fn handler(registers: &Registers, stack: *const u8) -> aclnnStatus {
                    let (frame, declared) = (Frame::new(registers, stack), parameters(|api| api.$first));
                    // SAFETY: the caller keeps the vendor's contract, whose parameters these are.
                    unsafe { first_phase(stringify!($first), frame, Some(declared), Some(&$planner)) }
                }
                with_frame!(handler)
            }
        )*

        pub(super) const FIRST_PHASES: Entries = &[$((stringify!($first), $first as *const ())),*];

        entry_points! {$(
            #[run_despite_fault] $second(workspace: *mut c_void, size: u64, executor: *mut aclOpExecutor, stream: aclrtStream)
                => run_executor((workspace, size), executor, stream);
        )*}

        /// The parameters of a first phase that is not built in, if `aclrt` declares it.
        pub(super) fn declared(function: &str) -> Option<&'static [Parameter]> {
            match function {
                $(stringify!($other) => Some(parameters(|api| api.$other)),)*
                _ => None,
            }
        }
    };
}

operators! {
    aclnnAbs, aclnnAbsGetWorkspaceSize => unary::abs;
    aclnnNeg, aclnnNegGetWorkspaceSize => unary::neg;
    aclnnSign, aclnnSignGetWorkspaceSize => unary::sign;
    aclnnExp, aclnnExpGetWorkspaceSize => unary::exp;
    aclnnInplaceExp, aclnnInplaceExpGetWorkspaceSize => unary::exp;
    aclnnLog, aclnnLogGetWorkspaceSize => unary::log;
    aclnnSqrt, aclnnSqrtGetWorkspaceSize => unary::sqrt;
    aclnnSin, aclnnSinGetWorkspaceSize => unary::sin;
    aclnnInplaceSin, aclnnInplaceSinGetWorkspaceSize => unary::sin;
    aclnnCos, aclnnCosGetWorkspaceSize => unary::cos;
    aclnnInplaceCos, aclnnInplaceCosGetWorkspaceSize => unary::cos;
    aclnnTanh, aclnnTanhGetWorkspaceSize => unary::tanh;
    aclnnSigmoid, aclnnSigmoidGetWorkspaceSize => unary::sigmoid;
    aclnnRelu, aclnnReluGetWorkspaceSize => unary::relu;
    aclnnSilu, aclnnSiluGetWorkspaceSize => unary::silu;
    aclnnGelu, aclnnGeluGetWorkspaceSize => unary::gelu;
    aclnnGeluV2, aclnnGeluV2GetWorkspaceSize => unary::gelu_v2;
    aclnnHardsigmoid, aclnnHardsigmoidGetWorkspaceSize => unary::hard_sigmoid;
    aclnnHardswish, aclnnHardswishGetWorkspaceSize => unary::hard_swish;
    aclnnElu, aclnnEluGetWorkspaceSize => unary::elu;
    aclnnLeakyRelu, aclnnLeakyReluGetWorkspaceSize => unary::leaky_relu;
    aclnnSoftplus, aclnnSoftplusGetWorkspaceSize => unary::softplus;
    aclnnInplaceThreshold, aclnnInplaceThresholdGetWorkspaceSize => unary::threshold;
    aclnnClamp, aclnnClampGetWorkspaceSize => unary::clamp;
    aclnnClampMin, aclnnClampMinGetWorkspaceSize => unary::clamp_min;
    aclnnInplaceClampMax, aclnnInplaceClampMaxGetWorkspaceSize => unary::clamp_max;
    aclnnSwiGlu, aclnnSwiGluGetWorkspaceSize => unary::swiglu;
    aclnnGeGluV3, aclnnGeGluV3GetWorkspaceSize => unary::geglu;

    aclnnAdd, aclnnAddGetWorkspaceSize => binary::add;
    aclnnInplaceAdd, aclnnInplaceAddGetWorkspaceSize => binary::add;
    aclnnInplaceAdds, aclnnInplaceAddsGetWorkspaceSize => binary::add;
    aclnnSub, aclnnSubGetWorkspaceSize => binary::sub;
    aclnnInplaceSub, aclnnInplaceSubGetWorkspaceSize => binary::sub;
    aclnnInplaceSubs, aclnnInplaceSubsGetWorkspaceSize => binary::sub;
    aclnnMul, aclnnMulGetWorkspaceSize => binary::mul;
    aclnnMuls, aclnnMulsGetWorkspaceSize => binary::mul;
    aclnnInplaceMul, aclnnInplaceMulGetWorkspaceSize => binary::mul;
    aclnnInplaceMuls, aclnnInplaceMulsGetWorkspaceSize => binary::mul;
    aclnnDiv, aclnnDivGetWorkspaceSize => binary::div;
    aclnnInplaceDiv, aclnnInplaceDivGetWorkspaceSize => binary::div;
    aclnnInplaceDivs, aclnnInplaceDivsGetWorkspaceSize => binary::div;
    aclnnPowScalarTensor, aclnnPowScalarTensorGetWorkspaceSize => binary::pow;
    aclnnInplacePowTensorTensor, aclnnInplacePowTensorTensorGetWorkspaceSize => binary::pow;
    aclnnEqTensor, aclnnEqTensorGetWorkspaceSize => binary::equal;
    aclnnGtScalar, aclnnGtScalarGetWorkspaceSize => binary::greater;

    aclnnCast, aclnnCastGetWorkspaceSize => copy::cast;
    aclnnInplaceCopy, aclnnInplaceCopyGetWorkspaceSize => copy::copy;
    aclnnCat, aclnnCatGetWorkspaceSize => copy::cat;
    aclnnInplaceZero, aclnnInplaceZeroGetWorkspaceSize => copy::zero;
    aclnnInplaceFillScalar, aclnnInplaceFillScalarGetWorkspaceSize => copy::fill;
    aclnnInplaceMaskedFillScalar, aclnnInplaceMaskedFillScalarGetWorkspaceSize => copy::masked_fill;
    aclnnArange, aclnnArangeGetWorkspaceSize => copy::arange;
    aclnnTril, aclnnTrilGetWorkspaceSize => copy::tril;
    aclnnTriu, aclnnTriuGetWorkspaceSize => copy::triu;
    aclnnInplaceTriu, aclnnInplaceTriuGetWorkspaceSize => copy::triu;
    aclnnTransMatmulWeight, aclnnTransMatmulWeightGetWorkspaceSize => copy::tile_in_place;
    aclnnNpuFormatCast, aclnnNpuFormatCastGetWorkspaceSize => copy::format_cast;

    aclnnEmbedding, aclnnEmbeddingGetWorkspaceSize => index::embedding;
    aclnnIndexSelect, aclnnIndexSelectGetWorkspaceSize => index::index_select;
    aclnnGatherV2, aclnnGatherV2GetWorkspaceSize => index::gather;
    aclnnInplaceIndexCopy, aclnnInplaceIndexCopyGetWorkspaceSize => index::index_copy;
    aclnnScatterNdUpdate, aclnnScatterNdUpdateGetWorkspaceSize => index::scatter_nd;
    aclnnScatterPaKvCache, aclnnScatterPaKvCacheGetWorkspaceSize => index::scatter_cache;

    aclnnReduceSum, aclnnReduceSumGetWorkspaceSize => reduce::sum;
    aclnnMean, aclnnMeanGetWorkspaceSize => reduce::mean;
    aclnnNorm, aclnnNormGetWorkspaceSize => reduce::norm;
    aclnnCumsum, aclnnCumsumGetWorkspaceSize => reduce::cumsum;
    aclnnSoftmax, aclnnSoftmaxGetWorkspaceSize => reduce::softmax;
    aclnnSoftmaxCrossEntropyWithLogits, aclnnSoftmaxCrossEntropyWithLogitsGetWorkspaceSize => reduce::cross_entropy;

    aclnnRmsNorm, aclnnRmsNormGetWorkspaceSize => norm::rms_norm;
    aclnnAddRmsNorm, aclnnAddRmsNormGetWorkspaceSize => norm::add_rms_norm;
    aclnnLayerNorm, aclnnLayerNormGetWorkspaceSize => norm::layer_norm;
    aclnnGroupNorm, aclnnGroupNormGetWorkspaceSize => norm::group_norm;

    aclnnArgMax, aclnnArgMaxGetWorkspaceSize => sample::argmax;
    aclnnArgsort, aclnnArgsortGetWorkspaceSize => sample::argsort;
    aclnnTopk, aclnnTopkGetWorkspaceSize => sample::top_k;
    aclnnApplyTopKTopP, aclnnApplyTopKTopPGetWorkspaceSize => sample::top_k_top_p;
    aclnnMultinomial, aclnnMultinomialGetWorkspaceSize => sample::multinomial;

    aclnnMatmul, aclnnMatmulGetWorkspaceSize => matmul::matmul;
    aclnnMm, aclnnMmGetWorkspaceSize => matmul::mm;
    aclnnMv, aclnnMvGetWorkspaceSize => matmul::mv;
    aclnnBatchMatMul, aclnnBatchMatMulGetWorkspaceSize => matmul::batch_matmul;
    aclnnAddmm, aclnnAddmmGetWorkspaceSize => matmul::addmm;
    aclnnMatmulWeightNz, aclnnMatmulWeightNzGetWorkspaceSize => matmul::matmul_tiled;

    aclnnDynamicQuant, aclnnDynamicQuantGetWorkspaceSize => quantize::dynamic;
    aclnnWeightQuantBatchMatmulV2, aclnnWeightQuantBatchMatmulV2GetWorkspaceSize => quantize::weight_matmul;
    aclnnQuantMatmulV4, aclnnQuantMatmulV4GetWorkspaceSize => quantize::matmul;

    aclnnRotaryPositionEmbedding, aclnnRotaryPositionEmbeddingGetWorkspaceSize => rotary::rotate;
    aclnnApplyRotaryPosEmbV2, aclnnApplyRotaryPosEmbV2GetWorkspaceSize => rotary::rotate_in_place;
    aclnnRopeWithSinCosCache, aclnnRopeWithSinCosCacheGetWorkspaceSize => rotary::rotate_by_position;

    aclnnFusedInferAttentionScoreV2, aclnnFusedInferAttentionScoreV2GetWorkspaceSize => attention::fused::<2>;
    aclnnFusedInferAttentionScoreV3, aclnnFusedInferAttentionScoreV3GetWorkspaceSize => attention::fused::<3>;
    aclnnFusedInferAttentionScoreV4, aclnnFusedInferAttentionScoreV4GetWorkspaceSize => attention::fused::<4>;
    aclnnIncreFlashAttentionV4, aclnnIncreFlashAttentionV4GetWorkspaceSize => attention::incremental;

    [others:
        aclnnAvgPool2dGetWorkspaceSize, aclnnConstantPadNdGetWorkspaceSize, aclnnConvolutionGetWorkspaceSize,
        aclnnIm2colGetWorkspaceSize, aclnnInplaceIndexFillTensorGetWorkspaceSize, aclnnMaxPoolGetWorkspaceSize,
        aclnnPermuteGetWorkspaceSize, aclnnReflectionPad1dGetWorkspaceSize, aclnnRepeatGetWorkspaceSize,
        aclnnRepeatInterleaveIntWithDimGetWorkspaceSize, aclnnRollGetWorkspaceSize, aclnnSliceGetWorkspaceSize,
        aclnnTriangularSolveGetWorkspaceSize
    ]
}
