//! The operators that come declared.

use super::layout::Axes;
use super::{DataType, Precision, Scalar, Tensor};
use crate::error::{Error, Result};
use crate::stream::Stream;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`'s functions of these names. The library
    // writes only an output of the result's type and length, except where a function is `unsafe`.
    unsafe extern "aclnn" {
        /// `out = a + alpha · b`, with broadcasting and type promotion. `alpha` must be an integer
        /// if both tensors are.
        #[doc(alias = "aclnnAdd")]
        pub safe fn add(a: &Tensor, b: &Tensor, alpha: Scalar, #[out] out: &Tensor) = aclnnAdd;

        /// `out = a · b` element by element, with broadcasting and type promotion.
        #[doc(alias = "aclnnMul")]
        pub safe fn mul(a: &Tensor, b: &Tensor, #[out] out: &Tensor) = aclnnMul;

        /// Converts `x` to the type `to`, which `out` must have. NaN becomes the integer 0.
        ///
        /// With `x`'s own type, this copies between tensors of any strides.
        #[doc(alias = "aclnnCast")]
        pub safe fn cast(x: &Tensor, to: DataType, #[out] out: &Tensor) = aclnnCast;

        /// The matrix product of `f16`, `bf16` or `f32` tensors with 1 to 6 axes. Leading axes
        /// broadcast and vectors are treated as in NumPy. `out` must be contiguous. CANN checks
        /// only its length, and fills an `out` of another shape in row-major order.
        #[doc(alias = "aclnnMatmul")]
        pub safe fn matmul(
            a: &Tensor,
            b: &Tensor,
            #[out] out: &Tensor,
            precision: Precision,
        ) = aclnnMatmul;

        /// `exp(x)` divided by its sum along `axis`. A negative axis counts from the last.
        #[doc(alias = "aclnnSoftmax")]
        pub safe fn softmax(x: &Tensor, axis: i64, #[out] out: &Tensor) = aclnnSoftmax;

        /// `out = x / (1 + exp(-x))`.
        #[doc(alias = "aclnnSilu")]
        pub safe fn silu(x: &Tensor, #[out] out: &Tensor) = aclnnSilu;

        /// The position of the greatest value along `axis`, as `i32` or `i64`. That axis has length
        /// 1 in `out` if `keep_axis` is set, and is otherwise left out. CANN does not say which of
        /// several equal values wins.
        #[doc(alias = "aclnnArgMax")]
        pub safe fn argmax(
            x: &Tensor,
            axis: i64,
            keep_axis: bool,
            #[out] out: &Tensor,
        ) = aclnnArgMax;

        /// # Safety
        ///
        /// `rstd` must have an element for each row of `x`, and both outputs must be contiguous.
        unsafe fn rms_norm_unchecked(
            x: &Tensor,
            gamma: &Tensor,
            epsilon: f64,
            #[out] out: &Tensor,
            #[out] rstd: &Tensor,
        ) = aclnnRmsNorm;

        /// # Safety
        ///
        /// `weight` must be a matrix, and `out` must end in an axis as long as its rows.
        unsafe fn embedding_unchecked(
            weight: &Tensor,
            indices: &Tensor,
            #[out] out: &Tensor,
        ) = aclnnEmbedding;
    }
}

/// `rstd = 1 / sqrt(mean(x²) + epsilon)` over the last axes, which have `gamma`'s shape, and
/// `out = x · rstd · gamma`.
///
/// `rstd` is `f32`, and has `x`'s shape with those axes set to 1. `gamma` has `x`'s type or, from
/// Atlas A2 on, `f32`. Both outputs must be contiguous.
#[doc(alias = "aclnnRmsNorm")]
pub fn rms_norm(
    stream: &Stream,
    x: &Tensor,
    gamma: &Tensor,
    epsilon: f64,
    out: &Tensor,
    rstd: &Tensor,
) -> Result<()> {
    let mut expected = Axes::from(x.shape());
    expected[x.shape().len().saturating_sub(gamma.shape().len())..].fill(1);
    if rstd.shape() != &expected[..] {
        return Err(Error::invalid(format!(
            "`rms_norm` of shape {:?} with `gamma` of {:?} needs an `rstd` of {expected:?}, got {:?}",
            x.shape(),
            gamma.shape(),
            rstd.shape()
        )));
    }
    if !(out.is_contiguous() && rstd.is_contiguous()) {
        return Err(Error::invalid(
            "`rms_norm` needs a contiguous `out` and `rstd`, since CANN ignores their strides: \
             copy the result into a view with `ops::cast`",
        ));
    }
    // SAFETY: the library checks `out`, but accepts an `rstd` that is too small. This one is not.
    unsafe { rms_norm_unchecked(stream, x, gamma, epsilon, out, rstd) }
}

/// The rows of the matrix `weight` that `indices`, of `i32` or `i64`, name. `out` has the shape of
/// `indices`, followed by the length of a row.
///
/// The device does not compare an index with the number of rows. One that is out of range gives
/// unspecified values, possibly those of another buffer, or fails the stream's next
/// [`synchronize`](Stream::synchronize). Nothing but `out` is written either way. Check indices
/// that come from outside the program before uploading them.
#[doc(alias = "aclnnEmbedding")]
pub fn embedding(stream: &Stream, weight: &Tensor, indices: &Tensor, out: &Tensor) -> Result<()> {
    match (weight.shape(), out.shape()) {
        // SAFETY: the library checks the other axes of `out`, and indices steer only reads.
        ([_, row], [.., last]) if row == last => unsafe {
            embedding_unchecked(stream, weight, indices, out)
        },
        (weight, out) => Err(Error::invalid(format!(
            "`embedding` needs a `weight` with 2 axes and an `out` that ends in the second, got \
             {weight:?} and {out:?}"
        ))),
    }
}
