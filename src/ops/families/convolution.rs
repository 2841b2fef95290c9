//! Convolution and pooling.
//!
//! A list of sizes has one for each spatial axis. Label the tensors with
//! [`with_format`](Tensor::with_format): `Ncl` for 3 axes, `Nchw` for 4 and `Ncdhw` for 5.

use crate::ops::{Precision, Tensor};

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// The mean of each window of the last two axes. `round_up` keeps a last window that is
        /// incomplete. A `divisor` other than 0 replaces the size of the window.
        #[doc(alias = "aclnnAvgPool2d")]
        pub safe fn avg_pool2d(
            x: &Tensor, window: &[i64], stride: &[i64], padding: &[i64], round_up: bool,
            count_padding: bool, divisor: i64, precision: Precision, #[out] out: &Tensor,
        ) = aclnnAvgPool2d;

        /// A convolution over 1 to 3 axes, or a transposed one, as in PyTorch. Only a transposed
        /// one uses `output_padding`.
        #[doc(alias = "aclnnConvolution")]
        pub safe fn convolution(
            x: &Tensor, weight: &Tensor, bias: Option<&Tensor>, stride: &[i64], padding: &[i64],
            dilation: &[i64], transposed: bool, output_padding: &[i64], groups: i64,
            #[out] out: &Tensor, precision: Precision,
        ) = aclnnConvolution;

        /// Makes each window of `[N, C, H, W]` a column of `[N, C · window size, windows]`.
        #[doc(alias = "aclnnIm2col")]
        pub safe fn im2col(
            x: &Tensor, window: &[i64], dilation: &[i64], padding: &[i64], stride: &[i64],
            #[out] out: &Tensor,
        ) = aclnnIm2col;

        /// The greatest value of each window of the last two axes. CANN takes only 0 for `auto_pad`
        /// and 1 for a dilation. A `round_up` of 1 keeps a last window that is incomplete.
        #[doc(alias = "aclnnMaxPool")]
        pub safe fn max_pool(
            x: &Tensor, window: &[i64], stride: &[i64], auto_pad: i64, padding: &[i64],
            dilation: &[i64], round_up: i64, #[out] out: &Tensor,
        ) = aclnnMaxPool;
    }
}
