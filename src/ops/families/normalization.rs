//! Normalization of float tensors. `out` has the shape and type of the input.

use super::{require_contiguous, require_packed};
use crate::error::Result;
use crate::ops::Tensor;
use crate::ops::layout::Axes;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `sum = a + b`, and `out` and `rstd` as [`rms_norm`] gives them for that sum. All but
        /// `rstd` share a type.
        ///
        /// With `f16` or `bf16` and a `gamma` of `[1, H]`, `rstd` may be left out, and then so may
        /// `sum`.
        #[doc(alias = "aclnnAddRmsNorm")]
        pub safe fn add_rms_norm(
            a: &Tensor, b: &Tensor, gamma: &Tensor, epsilon: f64, #[out] out: &Tensor,
            #[out] rstd: Option<&Tensor>, #[out] sum: Option<&Tensor>,
        ) = aclnnAddRmsNorm where ends_in(a, gamma);

        /// Normalizes each of `groups` groups of the channels of `x`, which is `[batch, channels,
        /// ..]` with `positions` elements in a channel. `gamma` and `beta` are `[channels]`, and
        /// `mean` and `rstd` are `[batch, groups]`.
        #[doc(alias = "aclnnGroupNorm")]
        pub safe fn group_norm(
            x: &Tensor, gamma: Option<&Tensor>, beta: Option<&Tensor>, batch: i64, channels: i64,
            positions: i64, groups: i64, epsilon: f64, #[out] out: &Tensor, #[out] mean: &Tensor,
            #[out] rstd: &Tensor,
        ) = aclnnGroupNorm;

        /// `out = (x - mean) · rstd · gamma + beta` over the last axes, which have `shape`. `mean`
        /// and `rstd` have `x`'s shape with those axes set to 1.
        #[doc(alias = "aclnnLayerNorm")]
        pub safe fn layer_norm(
            x: &Tensor, shape: &[i64], gamma: Option<&Tensor>, beta: Option<&Tensor>, epsilon: f64,
            #[out] out: &Tensor, #[out] mean: Option<&Tensor>, #[out] rstd: Option<&Tensor>,
        ) = aclnnLayerNorm;

        /// `rstd = 1 / sqrt(mean(x²) + epsilon)` over the last axes, which have `gamma`'s shape,
        /// and `out = x · rstd · gamma`.
        ///
        /// `rstd` is `f32`, and has `x`'s shape with those axes set to 1. `gamma` has `x`'s type
        /// or, from Atlas A2 on, `f32`. Both outputs must be contiguous.
        #[doc(alias = "aclnnRmsNorm")]
        pub safe fn rms_norm(
            x: &Tensor, gamma: &Tensor, epsilon: f64, #[out] out: &Tensor, #[out] rstd: &Tensor,
        ) = aclnnRmsNorm where holds_each_row(x, gamma, out, rstd);
    }
}

/// CANN checks `out`, but accepts an `rstd` that is too small.
fn holds_each_row(x: &Tensor, gamma: &Tensor, out: &Tensor, rstd: &Tensor) -> Result<()> {
    let mut shape = Axes::from(x.shape());
    shape[x.shape().len().saturating_sub(gamma.shape().len())..].fill(1);
    require_packed("rms_norm", "an `rstd`", rstd, &shape)?;
    require_contiguous("rms_norm", &[out])
}

/// The kernel takes the length of a row from `gamma`.
fn ends_in(x: &Tensor, gamma: &Tensor) -> Result<()> {
    let (x, gamma) = (x.shape(), gamma.shape());
    require!(
        x.ends_with(gamma) || matches!((x, gamma), ([.., last], [1, row]) if last == row),
        "`add_rms_norm` needs a `gamma` with the last axes of {x:?}, got {gamma:?}"
    );
    Ok(())
}
