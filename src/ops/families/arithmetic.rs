//! Arithmetic, element by element.
//!
//! Two tensors broadcast as in NumPy, and their types are promoted as in PyTorch. An operator whose
//! name ends in `_in_place` writes the result to its first tensor, which keeps its shape and type.

use crate::ops::{Scalar, Tensor};

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `out = |x|`.
        #[doc(alias = "aclnnAbs")]
        pub safe fn abs(x: &Tensor, #[out] out: &Tensor) = aclnnAbs;

        /// `out = a + alpha · b`, with broadcasting and type promotion. `alpha` must be an integer
        /// if both tensors are.
        #[doc(alias = "aclnnAdd")]
        pub safe fn add(a: &Tensor, b: &Tensor, alpha: Scalar, #[out] out: &Tensor) = aclnnAdd;

        /// `a += alpha · b`.
        #[doc(alias = "aclnnInplaceAdd")]
        pub safe fn add_in_place(#[out] a: &Tensor, b: &Tensor, alpha: Scalar) = aclnnInplaceAdd;

        /// `a += alpha · b`, for a number `b`.
        #[doc(alias = "aclnnInplaceAdds")]
        pub safe fn add_scalar_in_place(#[out] a: &Tensor, b: Scalar, alpha: Scalar)
            = aclnnInplaceAdds;

        /// `x`, limited to the bounds. At least one must be given.
        #[doc(alias = "aclnnClamp")]
        pub safe fn clamp(x: &Tensor, min: Option<Scalar>, max: Option<Scalar>, #[out] out: &Tensor)
            = aclnnClamp;

        /// Lowers each element that is above `max` to it.
        #[doc(alias = "aclnnInplaceClampMax")]
        pub safe fn clamp_max_in_place(#[out] x: &Tensor, max: Scalar) = aclnnInplaceClampMax;

        /// The greater of `x` and `min`.
        #[doc(alias = "aclnnClampMin")]
        pub safe fn clamp_min(x: &Tensor, min: Scalar, #[out] out: &Tensor) = aclnnClampMin;

        /// The cosine.
        #[doc(alias = "aclnnCos")]
        pub safe fn cos(x: &Tensor, #[out] out: &Tensor) = aclnnCos;

        /// `x = cos(x)`.
        #[doc(alias = "aclnnInplaceCos")]
        pub safe fn cos_in_place(#[out] x: &Tensor) = aclnnInplaceCos;

        /// `out = a / b`. Integers give a float.
        #[doc(alias = "aclnnDiv")]
        pub safe fn div(a: &Tensor, b: &Tensor, #[out] out: &Tensor) = aclnnDiv;

        /// `a /= b`.
        #[doc(alias = "aclnnInplaceDiv")]
        pub safe fn div_in_place(#[out] a: &Tensor, b: &Tensor) = aclnnInplaceDiv;

        /// `a /= b`, for a number `b`.
        #[doc(alias = "aclnnInplaceDivs")]
        pub safe fn div_scalar_in_place(#[out] a: &Tensor, b: Scalar) = aclnnInplaceDivs;

        /// 1 where `a == b`, and 0 elsewhere.
        #[doc(alias = "aclnnEqTensor")]
        pub safe fn equal(a: &Tensor, b: &Tensor, #[out] out: &Tensor) = aclnnEqTensor;

        /// `out = exp(x)`.
        #[doc(alias = "aclnnExp")]
        pub safe fn exp(x: &Tensor, #[out] out: &Tensor) = aclnnExp;

        /// `x = exp(x)`.
        #[doc(alias = "aclnnInplaceExp")]
        pub safe fn exp_in_place(#[out] x: &Tensor) = aclnnInplaceExp;

        /// 1 where `a > b`, and 0 elsewhere.
        #[doc(alias = "aclnnGtScalar")]
        pub safe fn greater_scalar(a: &Tensor, b: Scalar, #[out] out: &Tensor) = aclnnGtScalar;

        /// The natural logarithm.
        #[doc(alias = "aclnnLog")]
        pub safe fn log(x: &Tensor, #[out] out: &Tensor) = aclnnLog;

        /// `out = a · b` element by element, with broadcasting and type promotion.
        #[doc(alias = "aclnnMul")]
        pub safe fn mul(a: &Tensor, b: &Tensor, #[out] out: &Tensor) = aclnnMul;

        /// `a *= b`.
        #[doc(alias = "aclnnInplaceMul")]
        pub safe fn mul_in_place(#[out] a: &Tensor, b: &Tensor) = aclnnInplaceMul;

        /// `out = a · b`, for a number `b`. `i32` and `i64` may lose precision.
        #[doc(alias = "aclnnMuls")]
        pub safe fn mul_scalar(a: &Tensor, b: Scalar, #[out] out: &Tensor) = aclnnMuls;

        /// `a *= b`, for a number `b`.
        #[doc(alias = "aclnnInplaceMuls")]
        pub safe fn mul_scalar_in_place(#[out] a: &Tensor, b: Scalar) = aclnnInplaceMuls;

        /// `out = -x`.
        #[doc(alias = "aclnnNeg")]
        pub safe fn neg(x: &Tensor, #[out] out: &Tensor) = aclnnNeg;

        /// Raises `base` to the power `exponent`.
        #[doc(alias = "aclnnInplacePowTensorTensor")]
        pub safe fn pow_in_place(#[out] base: &Tensor, exponent: &Tensor)
            = aclnnInplacePowTensorTensor;

        /// The number `base` to the power `exponent`.
        #[doc(alias = "aclnnPowScalarTensor")]
        pub safe fn scalar_pow(base: Scalar, exponent: &Tensor, #[out] out: &Tensor)
            = aclnnPowScalarTensor;

        /// -1, 0 or 1, by the sign of `x`.
        #[doc(alias = "aclnnSign")]
        pub safe fn sign(x: &Tensor, #[out] out: &Tensor) = aclnnSign;

        /// The sine.
        #[doc(alias = "aclnnSin")]
        pub safe fn sin(x: &Tensor, #[out] out: &Tensor) = aclnnSin;

        /// `x = sin(x)`.
        #[doc(alias = "aclnnInplaceSin")]
        pub safe fn sin_in_place(#[out] x: &Tensor) = aclnnInplaceSin;

        /// The square root.
        #[doc(alias = "aclnnSqrt")]
        pub safe fn sqrt(x: &Tensor, #[out] out: &Tensor) = aclnnSqrt;

        /// `out = a - alpha · b`.
        #[doc(alias = "aclnnSub")]
        pub safe fn sub(a: &Tensor, b: &Tensor, alpha: Scalar, #[out] out: &Tensor) = aclnnSub;

        /// `a -= alpha · b`.
        #[doc(alias = "aclnnInplaceSub")]
        pub safe fn sub_in_place(#[out] a: &Tensor, b: &Tensor, alpha: Scalar) = aclnnInplaceSub;

        /// `a -= alpha · b`, for a number `b`.
        #[doc(alias = "aclnnInplaceSubs")]
        pub safe fn sub_scalar_in_place(#[out] a: &Tensor, b: Scalar, alpha: Scalar)
            = aclnnInplaceSubs;
    }
}
