//! Sums and norms along axes.
//!
//! A negative axis counts from the last. A reduced axis has length 1 in `out` if `keep_axes` is
//! set, and is otherwise left out. `data_type` is the type to compute in, which `out` has.

use crate::ops::{DataType, Scalar, Tensor};

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// The running sum along `axis`.
        #[doc(alias = "aclnnCumsum")]
        pub safe fn cumsum(x: &Tensor, axis: i64, data_type: DataType, #[out] out: &Tensor)
            = aclnnCumsum;

        /// The mean along `axes`.
        #[doc(alias = "aclnnMean")]
        pub safe fn mean(
            x: &Tensor, axes: &[i64], keep_axes: bool, data_type: DataType, #[out] out: &Tensor,
        ) = aclnnMean;

        /// The `p`-norm along `axes`.
        #[doc(alias = "aclnnNorm")]
        pub safe fn norm(x: &Tensor, p: Scalar, axes: &[i64], keep_axes: bool, #[out] out: &Tensor)
            = aclnnNorm;

        /// The sum along `axes`, or of everything if there are none.
        #[doc(alias = "aclnnReduceSum")]
        pub safe fn sum(
            x: &Tensor, axes: &[i64], keep_axes: bool, data_type: DataType, #[out] out: &Tensor,
        ) = aclnnReduceSum;
    }
}
