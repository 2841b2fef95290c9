//! Filling, copying, joining and padding. A negative axis counts from the last.
//!
//! These move data. For a view that moves none, see the methods of [`Tensor`].

use super::axis_of;
use crate::error::{Error, Result};
use crate::ops::{DataType, Scalar, Tensor, products};
use crate::product::Product;
use crate::stream::Stream;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `start`, `start + step` and so on, up to but not including `end`. `out` is a vector of
        /// `ceil((end - start) / step)` elements.
        #[doc(alias = "aclnnArange")]
        pub safe fn arange(start: Scalar, end: Scalar, step: Scalar, #[out] out: &Tensor)
            = aclnnArange where counts([start, end, step], out);

        /// Copies `from` into `to`, with broadcasting and conversion. Both may have any strides.
        #[doc(alias = "aclnnInplaceCopy")]
        pub safe fn assign(#[out] to: &Tensor, from: &Tensor) = aclnnInplaceCopy;

        /// Converts `x` to the type `to`, which `out` must have. NaN becomes the integer 0.
        ///
        /// With `x`'s own type, this copies between tensors of any strides.
        #[doc(alias = "aclnnCast")]
        pub safe fn cast(x: &Tensor, to: DataType, #[out] out: &Tensor) = aclnnCast;

        /// Joins `parts` along `axis`. Their other axes must agree.
        #[doc(alias = "aclnnCat")]
        pub safe fn cat(parts: &[&Tensor], axis: i64, #[out] out: &Tensor) = aclnnCat;

        /// Sets every element to `value`.
        #[doc(alias = "aclnnInplaceFillScalar")]
        pub safe fn fill(#[out] x: &Tensor, value: Scalar) = aclnnInplaceFillScalar;

        /// Surrounds `x` with `value`. `padding` has the counts before and after each axis,
        /// starting from the last axis. A negative count crops.
        #[doc(alias = "aclnnConstantPadNd")]
        pub safe fn pad(x: &Tensor, padding: &[i64], value: Scalar, #[out] out: &Tensor)
            = aclnnConstantPadNd;

        /// Extends the last of 2 or 3 axes with its mirror image, by `padding[0]` before and
        /// `padding[1]` after.
        #[doc(alias = "aclnnReflectionPad1d")]
        pub safe fn pad_reflect(x: &Tensor, padding: &[i64], #[out] out: &Tensor)
            = aclnnReflectionPad1d where extends(padding);

        /// Copies `x` so that axis `i` of `out` is its axis `axes[i]`.
        #[doc(alias = "aclnnPermute")]
        pub safe fn permute(x: &Tensor, axes: &[i64], #[out] out: &Tensor) = aclnnPermute;

        /// Repeats all of `x`, `counts[i]` times along axis `i`.
        #[doc(alias = "aclnnRepeat")]
        pub safe fn repeat(x: &Tensor, counts: &[i64], #[out] out: &Tensor) = aclnnRepeat;

        /// # Safety
        ///
        /// `len` must be `count` times the length of the axis.
        unsafe fn interleave(x: &Tensor, count: i64, axis: i64, len: i64, #[out] out: &Tensor)
            = aclnnRepeatInterleaveIntWithDim;

        /// Rotates `x` by `shifts[i]` along `axes[i]`. With no axes, it rotates the elements in
        /// row-major order.
        #[doc(alias = "aclnnRoll")]
        pub safe fn roll(x: &Tensor, shifts: &[i64], axes: &[i64], #[out] out: &Tensor) = aclnnRoll;

        /// Copies the positions from `start` up to `end` along `axis`, `step` apart.
        #[doc(alias = "aclnnSlice")]
        pub safe fn slice(
            x: &Tensor, axis: i64, start: i64, end: i64, step: i64, #[out] out: &Tensor,
        ) = aclnnSlice;

        /// `x` with zeros above a diagonal of its last two axes. 0 is the main diagonal, and 1 the
        /// next above it.
        #[doc(alias = "aclnnTril")]
        pub safe fn tril(x: &Tensor, diagonal: i64, #[out] out: &Tensor) = aclnnTril;

        /// `x` with zeros below a diagonal, which is numbered as in [`tril`].
        #[doc(alias = "aclnnTriu")]
        pub safe fn triu(x: &Tensor, diagonal: i64, #[out] out: &Tensor) = aclnnTriu;

        /// [`triu`], in place.
        #[doc(alias = "aclnnInplaceTriu")]
        pub safe fn triu_in_place(#[out] x: &Tensor, diagonal: i64) = aclnnInplaceTriu;

        /// Sets every element to zero.
        #[doc(alias = "aclnnInplaceZero")]
        pub safe fn zero(#[out] x: &Tensor) = aclnnInplaceZero;
    }
}

/// Repeats each slice along `axis`, `count` times in a row.
#[doc(alias = "aclnnRepeatInterleaveIntWithDim")]
pub fn repeat_interleave(
    stream: &Stream,
    x: &Tensor,
    count: i64,
    axis: i64,
    out: &Tensor,
) -> Result<()> {
    let len = count.checked_mul(x.shape()[axis_of(x, axis)?] as i64).filter(|_| count >= 0);
    let len = len.ok_or_else(|| Error::invalid(format!("cannot repeat an axis {count} times")))?;
    // SAFETY: that is the product.
    unsafe { interleave(stream, x, count, axis, len, out) }
}

/// CANN takes the length of the result from `out`, and never compares it with the range.
fn counts(range: [Scalar; 3], out: &Tensor) -> Result<()> {
    // These two round the bounds to the type of `out` first, which can change the count.
    if let product @ (Product::Atlas200I500A2 | Product::Ascend310) = out.device().product() {
        return Err(products::unsupported(product, "aclnnArange", "it was not called"));
    }
    let len = if out.data_type() == DataType::I64 {
        let [start, end, step] = range.map(|bound| i128::from(bound.to_i64()));
        (end - start + step - step.signum()).checked_div(step).map_or(f64::NAN, |len| len as f64)
    } else {
        let [start, end, step] = range.map(Scalar::to_f64);
        ((end - start) / step).ceil()
    };
    require!(len.is_finite() && len >= 0.0, "the `step` of `arange` must lead to its `end`");
    require!(
        out.shape() == [len as usize],
        "`arange` needs an `out` of [{len}], got {:?}",
        out.shape()
    );
    Ok(())
}

/// CANN has only an upper limit.
fn extends(padding: &[i64]) -> Result<()> {
    require!(padding.iter().all(|&n| n >= 0), "`pad_reflect` cannot crop, got {padding:?}");
    Ok(())
}
