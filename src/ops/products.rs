//! Which products have which operators.

use crate::error::Error;
use crate::product::Product::{self, *};
use crate::sys;

/// The products that the vendor's documentation leaves out for each operator, without `aclnn`.
///
/// These lists change between releases, and programs are known to run operators that they leave
/// out. So they only explain a failure, and never prevent a call.
#[rustfmt::skip]
const LEFT_OUT: &[(&[Product], &str)] = &[
    (&[Atlas200I500A2],
        "Abs Addmm Arange ArgMax Argsort AvgPool2d BatchMatMul Cast Cat Clamp ClampMin \
         ConstantPadNd DynamicQuant Elu GatherV2 Gelu GeluV2 GroupNorm GtScalar IndexSelect \
         InplaceClampMax InplaceFillScalar InplaceMaskedFillScalar InplaceMul InplaceMuls \
         InplaceSubs InplaceTriu InplaceZero Matmul Mean Mm Mul Muls Multinomial Mv ReduceSum \
         ReflectionPad1d Repeat Roll Sigmoid Silu SoftmaxCrossEntropyWithLogits Topk Triu"),
    (&[Atlas200I500A2, AtlasInference],
        "Add EqTensor Hardsigmoid Hardswish InplaceAdd InplaceAdds InplaceDivs InplaceThreshold \
         LeakyRelu MaxPool Permute Relu Slice Sqrt Tanh TriangularSolve Tril"),
    (&[Atlas200I500A2, AtlasInference, AtlasTraining],
        "ApplyRotaryPosEmbV2 ApplyTopKTopP Exp FusedInferAttentionScoreV2 \
         FusedInferAttentionScoreV3 FusedInferAttentionScoreV4 Im2col IncreFlashAttentionV4 \
         InplaceExp InplaceIndexCopy InplaceIndexFillTensor Log NpuFormatCast \
         RepeatInterleaveIntWithDim RopeWithSinCosCache RotaryPositionEmbedding ScatterNdUpdate \
         ScatterPaKvCache Sign"),
    (&[Atlas200I500A2, AtlasTraining],
        "AddRmsNorm GeGluV3 MatmulWeightNz QuantMatmulV4 RmsNorm SwiGlu TransMatmulWeight \
         WeightQuantBatchMatmulV2"),
    (&[Atlas200I500A2, Atlas350],
        "Softplus"),
    (&[AtlasInference],
        "Div InplaceDiv InplaceSub LayerNorm Neg Sub"),
    (&[AtlasTraining],
        "Convolution"),
    (&[Atlas350],
        "Cos InplaceCos"),
];

/// Programs match the failures of these as [`Error::Runtime`], on any product.
const ALWAYS_RUNTIME_ERRORS: &str = "Add ArgMax Cast Matmul Mul RmsNorm Silu";

fn names(list: &str, operator: &str) -> bool {
    list.split(' ').any(|name| operator.strip_prefix("aclnn") == Some(name))
}

impl Product {
    /// Whether the vendor's documentation says that this product lacks an operator of
    /// [`ops`](super), such as `"aclnnSwiGlu"`. It may work all the same.
    ///
    /// ```
    /// use aclrt::Product;
    ///
    /// assert!(Product::AtlasTraining.lacks_operator("aclnnRmsNorm"));
    /// assert!(!Product::AtlasA2.lacks_operator("aclnnRmsNorm"));
    /// ```
    pub fn lacks_operator(self, operator: &str) -> bool {
        LEFT_OUT.iter().any(|(products, list)| products.contains(&self) && names(list, operator))
    }
}

fn advice(product: Product) -> String {
    format!(
        "by the vendor's documentation, {product} products lack the operator, and Atlas A2 has it"
    )
}

pub(super) fn unsupported(product: Product, function: &'static str, detail: &str) -> Error {
    Error::Unsupported { function, reason: format!("{} ({detail})", advice(product)), code: None }
}

/// Says so if the product is the likely reason why `operator` was not found or not planned.
#[cold]
pub(super) fn explain(mut error: Error, product: Product, operator: &'static str) -> Error {
    if !product.lacks_operator(operator) {
        return error;
    }
    match &mut error {
        // A refused argument is the program's mistake, or a type that the product lacks.
        Error::Runtime(failure)
            if failure.code.get() == sys::ACLNN_ERR_PARAM_INVALID
                || names(ALWAYS_RUNTIME_ERRORS, operator) =>
        {
            failure.message += &format!(" ({})", advice(product));
        }
        Error::Runtime(failure) => {
            let reason = format!("{} ({})", advice(product), failure.answer());
            return Error::Unsupported { function: operator, reason, code: Some(failure.code) };
        }
        Error::Unsupported { reason, .. } => {
            *reason = format!("{}; {reason}", advice(product));
        }
        _ => {}
    }
    error
}
