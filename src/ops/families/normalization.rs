//! Normalization of float tensors. `out` has the shape and type of the input.

use super::{require_contiguous, require_like, require_packed};
use crate::error::Result;
use crate::ops::Tensor;
use crate::ops::layout::Axes;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `sum = a + b`, and `out` and `rstd` as [`rms_norm`] gives them for that sum. All but
        /// `rstd` share a type, and the outputs must be contiguous.
        ///
        /// From CANN 9.0, with `f16` or `bf16` and a `gamma` of `[1, H]`, `rstd` may be left out,
        /// and then so may `sum`.
        #[doc(alias = "aclnnAddRmsNorm")]
        pub safe fn add_rms_norm(
            a: &Tensor, b: &Tensor, gamma: &Tensor, epsilon: f64, #[out] out: &Tensor,
            #[out] rstd: Option<&Tensor>, #[out] sum: Option<&Tensor>,
        ) = aclnnAddRmsNorm where holds_sum(a, gamma, [Some(out), sum], rstd);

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
    require_packed("rms_norm", "an `rstd`", rstd, &rows(x, gamma))?;
    require_contiguous("rms_norm", &[out])
}

/// The shape of `x`, with the axes that are normalized set to 1.
fn rows(x: &Tensor, gamma: &Tensor) -> Axes {
    let mut shape = Axes::from(x.shape());
    shape[x.shape().len().saturating_sub(gamma.shape().len())..].fill(1);
    shape
}

/// The kernel takes the length of a row from `gamma`. On CANN 8.5 it writes straight to the outputs.
fn holds_sum(
    x: &Tensor,
    gamma: &Tensor,
    outputs: [Option<&Tensor>; 2],
    rstd: Option<&Tensor>,
) -> Result<()> {
    const NAME: &str = "add_rms_norm";
    let (shape, row) = (x.shape(), gamma.shape());
    let is_one_row = matches!((shape, row), ([.., last], [1, len]) if last == len);
    require!(
        shape.ends_with(row) || is_one_row && rstd.is_none(),
        "`{NAME}` needs a `gamma` with the last axes of {shape:?}, got {row:?}"
    );
    for output in outputs.into_iter().flatten() {
        require_like(NAME, "an `out` and a `sum`", output, x, shape)?;
    }
    rstd.map_or(Ok(()), |rstd| require_packed(NAME, "an `rstd`", rstd, &rows(x, gamma)))
}
