//! Products with 8-bit and 4-bit operands.
//!
//! The second operand may be [in tiles](Tensor::from_tiles), and the last two axes of either may be
//! transposed. A 4-bit operand is [`I4`](crate::ops::DataType::I4), or `i32` with eight values each.

use super::setters;
use crate::error::Result;
use crate::ops::Tensor;
use crate::stream::Stream;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// Quantizes each row of `x`, of `f16` or `bf16`, so that its largest magnitude fills the
        /// type of `out`. `scale` is `f32`, with one element for each row. `smoothing` multiplies
        /// the rows first.
        #[doc(alias = "aclnnDynamicQuant")]
        pub safe fn dynamic_quant(
            x: &Tensor, smoothing: Option<&Tensor>, #[out] out: &Tensor, #[out] scale: &Tensor,
        ) = aclnnDynamicQuant;

        safe fn quantized(
            a: &Tensor, #[tiled] b: &Tensor, scale: &Tensor, offset: Option<&Tensor>,
            token_scale: Option<&Tensor>, bias: Option<&Tensor>, transpose_a: bool,
            transpose_b: bool, #[out] out: &Tensor,
        ) = aclnnQuantMatmulV4;

        safe fn weight_quantized(
            x: &Tensor, #[tiled] weight: &Tensor, scale: &Tensor, offset: Option<&Tensor>,
            output_scale: Option<&Tensor>, output_offset: Option<&Tensor>, bias: Option<&Tensor>,
            group_size: i32, #[out] out: &Tensor,
        ) = aclnnWeightQuantBatchMatmulV2;
    }
}

/// The options of [`quant_matmul`].
#[derive(Clone, Copy, Debug)]
pub struct QuantMatmul<'a> {
    scale: &'a Tensor,
    offset: Option<&'a Tensor>,
    token_scale: Option<&'a Tensor>,
    bias: Option<&'a Tensor>,
    transpose_a: bool,
    transpose_b: bool,
}

impl<'a> QuantMatmul<'a> {
    /// `scale`, of `[1]` or `[N]`, multiplies the columns of the product.
    pub fn new(scale: &'a Tensor) -> Self {
        let (offset, token_scale, bias) = (None, None, None);
        Self { scale, offset, token_scale, bias, transpose_a: false, transpose_b: false }
    }

    setters! {
        /// Added after the scale: `f32`, shaped like the scale. Only for an `i8` output.
        offset(offset: &'a Tensor);
        /// Multiplies the rows of the product: `f32` of `[M]`, as [`dynamic_quant`] gives it.
        token_scale(token_scale: &'a Tensor);
        /// `[N]`. It is added before the scales if it is `i32`, and after them if it is a float.
        bias(bias: &'a Tensor);
        /// Whether `a` is given as `[.., K, M]`.
        transpose_a(transpose_a: bool);
        /// Whether `b` is given as `[.., N, K]`.
        transpose_b(transpose_b: bool);
    }
}

/// The scaled product of integers, `[.., M, K] × [.., K, N]`. `out` is `f16`, `bf16`, `i8` or `i32`.
#[doc(alias = "aclnnQuantMatmulV4")]
pub fn quant_matmul(
    stream: &Stream,
    a: &Tensor,
    b: &Tensor,
    out: &Tensor,
    options: &QuantMatmul<'_>,
) -> Result<()> {
    let QuantMatmul { scale, offset, token_scale, bias, transpose_a, transpose_b } = *options;
    quantized(stream, a, b, scale, offset, token_scale, bias, transpose_a, transpose_b, out)
}

/// The options of [`weight_quant_matmul`].
#[derive(Clone, Copy, Debug)]
pub struct WeightQuant<'a> {
    scale: &'a Tensor,
    offset: Option<&'a Tensor>,
    output_scale: Option<&'a Tensor>,
    output_offset: Option<&'a Tensor>,
    bias: Option<&'a Tensor>,
    group_size: i32,
}

impl<'a> WeightQuant<'a> {
    /// `scale` multiplies the weight. It has the type of `x`, and is `[1]`, `[N]`, or
    /// `[ceil(K / group size), N]`.
    pub fn new(scale: &'a Tensor) -> Self {
        let (offset, output_scale, output_offset, bias) = (None, None, None, None);
        Self { scale, offset, output_scale, output_offset, bias, group_size: 0 }
    }

    setters! {
        /// Added to the weight before the scale, and shaped like the scale.
        offset(offset: &'a Tensor);
        /// How many rows of the weight share a scale: a multiple of 32 below `K`.
        group_size(group_size: i32);
        /// `[N]`: `f16` for an `x` of `f16`, and `f32` for one of `bf16`.
        bias(bias: &'a Tensor);
        /// Quantizes the result, for an `out` of `i8`.
        output_scale(output_scale: &'a Tensor);
        /// Added after the output's scale.
        output_offset(output_offset: &'a Tensor);
    }
}

/// `x × ((weight + offset) · scale) + bias`, for an `x` of `f16` or `bf16`, `[M, K]`, and an 8-bit or
/// 4-bit `weight`, `[K, N]`.
#[doc(alias = "aclnnWeightQuantBatchMatmulV2")]
pub fn weight_quant_matmul(
    stream: &Stream,
    x: &Tensor,
    weight: &Tensor,
    out: &Tensor,
    options: &WeightQuant<'_>,
) -> Result<()> {
    let WeightQuant { scale, offset, output_scale, output_offset, bias, group_size: group } =
        *options;
    weight_quantized(
        stream,
        x,
        weight,
        scale,
        offset,
        output_scale,
        output_offset,
        bias,
        group,
        out,
    )
}
