//! Activation functions, for float tensors. Unless stated, `out` has the shape of `x`.

use super::{axis_of, require_contiguous, require_like};
use crate::error::Result;
use crate::ops::layout::Axes;
use crate::ops::{Scalar, Tensor};

/// How GELU is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gelu {
    /// Exactly, with the error function.
    #[default]
    Erf = 0,
    /// With the approximation by `tanh`.
    Tanh = 1,
}

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `out = scale · x` where `x > 0`, and `alpha · scale · (exp(input_scale · x) - 1)`
        /// elsewhere.
        #[doc(alias = "aclnnElu")]
        pub safe fn elu(
            x: &Tensor, alpha: Scalar, scale: Scalar, input_scale: Scalar, #[out] out: &Tensor,
        ) = aclnnElu;

        /// Halves `x` along `axis`, and multiplies one half by the GELU of the other. That is the
        /// first half if `activate_first` is set. `activated` gets the GELU alone.
        #[doc(alias = "aclnnGeGluV3")]
        pub safe fn geglu(
            x: &Tensor, axis: i64, method: Gelu, activate_first: bool, #[out] out: &Tensor,
            #[out] activated: &Tensor,
        ) = aclnnGeGluV3;

        /// GELU, by a method that CANN chooses.
        #[doc(alias = "aclnnGelu")]
        pub safe fn gelu(x: &Tensor, #[out] out: &Tensor) = aclnnGelu;

        /// GELU, by the method given.
        #[doc(alias = "aclnnGeluV2")]
        pub safe fn gelu_with(x: &Tensor, method: Gelu, #[out] out: &Tensor) = aclnnGeluV2;

        /// `out = clamp(x / 6 + 1/2, 0, 1)`.
        #[doc(alias = "aclnnHardsigmoid")]
        pub safe fn hardsigmoid(x: &Tensor, #[out] out: &Tensor) = aclnnHardsigmoid;

        /// `out = x · hardsigmoid(x)`.
        #[doc(alias = "aclnnHardswish")]
        pub safe fn hardswish(x: &Tensor, #[out] out: &Tensor) = aclnnHardswish;

        /// `out = x` where `x > 0`, and `slope · x` elsewhere.
        #[doc(alias = "aclnnLeakyRelu")]
        pub safe fn leaky_relu(x: &Tensor, slope: Scalar, #[out] out: &Tensor) = aclnnLeakyRelu;

        /// `out = max(x, 0)`.
        #[doc(alias = "aclnnRelu")]
        pub safe fn relu(x: &Tensor, #[out] out: &Tensor) = aclnnRelu;

        /// `out = 1 / (1 + exp(-x))`.
        #[doc(alias = "aclnnSigmoid")]
        pub safe fn sigmoid(x: &Tensor, #[out] out: &Tensor) = aclnnSigmoid;

        /// `out = x / (1 + exp(-x))`.
        #[doc(alias = "aclnnSilu")]
        pub safe fn silu(x: &Tensor, #[out] out: &Tensor) = aclnnSilu;

        /// `exp(x)` divided by its sum along `axis`. A negative axis counts from the last.
        #[doc(alias = "aclnnSoftmax")]
        pub safe fn softmax(x: &Tensor, axis: i64, #[out] out: &Tensor) = aclnnSoftmax;

        /// The cross entropy of each row of `labels` with the softmax of that row of `logits`, both
        /// `[B, C]`. `loss` is `[B]`, and `gradient` is that of `logits`.
        #[doc(alias = "aclnnSoftmaxCrossEntropyWithLogits")]
        pub safe fn softmax_cross_entropy(
            logits: &Tensor, labels: &Tensor, #[out] loss: &Tensor, #[out] gradient: &Tensor,
        ) = aclnnSoftmaxCrossEntropyWithLogits;

        /// `out = ln(1 + exp(beta · x)) / beta`, or `x` where `beta · x > threshold`.
        #[doc(alias = "aclnnSoftplus")]
        pub safe fn softplus(x: &Tensor, beta: Scalar, threshold: Scalar, #[out] out: &Tensor)
            = aclnnSoftplus;

        /// Halves `x` along `axis` into `a` and `b`, and gives `silu(a) · b`. Both tensors must be
        /// contiguous.
        #[doc(alias = "aclnnSwiGlu")]
        pub safe fn swiglu(x: &Tensor, axis: i64, #[out] out: &Tensor)
            = aclnnSwiGlu where halves(x, axis, out);

        /// The hyperbolic tangent.
        #[doc(alias = "aclnnTanh")]
        pub safe fn tanh(x: &Tensor, #[out] out: &Tensor) = aclnnTanh;

        /// Sets each element that is at most `threshold` to `value`.
        #[doc(alias = "aclnnInplaceThreshold")]
        pub safe fn threshold_in_place(#[out] x: &Tensor, threshold: Scalar, value: Scalar)
            = aclnnInplaceThreshold;
    }
}

/// CANN does not look at the shape of `swiglu`'s output.
fn halves(x: &Tensor, axis: i64, out: &Tensor) -> Result<()> {
    let (mut shape, axis) = (Axes::from(x.shape()), axis_of(x, axis)?);
    require!(shape[axis] % 2 == 0, "`swiglu` cannot halve axis {axis} of shape {shape:?}");
    shape[axis] /= 2;
    require_like("swiglu", "an `out`", out, x, &shape)?;
    require_contiguous("swiglu", &[x])
}
