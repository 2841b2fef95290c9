//! Ranking values, and choosing tokens. A negative axis counts from the last.

use crate::ops::Tensor;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// The position of the greatest value along `axis`, as `i32` or `i64`. That axis has length
        /// 1 in `out` if `keep_axis` is set, and is otherwise left out. CANN does not say which of
        /// several equal values wins.
        #[doc(alias = "aclnnArgMax")]
        pub safe fn argmax(x: &Tensor, axis: i64, keep_axis: bool, #[out] out: &Tensor)
            = aclnnArgMax;

        /// The positions, as `i64`, that would sort `x` along `axis`.
        #[doc(alias = "aclnnArgsort")]
        pub safe fn argsort(x: &Tensor, axis: i64, descending: bool, #[out] out: &Tensor)
            = aclnnArgsort;

        /// Draws `count` positions, as `i64`, from each row of `weights`, which is `[C]` or `[B,
        /// C]`. A replayed graph repeats `seed` and `offset`, and so the draw, unless its task
        /// group is updated.
        #[doc(alias = "aclnnMultinomial")]
        pub safe fn multinomial(
            weights: &Tensor, count: i64, replace: bool, seed: i64, offset: i64,
            #[out] out: &Tensor,
        ) = aclnnMultinomial;

        /// The `k` largest or smallest values along `axis`, and their positions as `i64`. CANN
        /// needs `sorted` to be set.
        #[doc(alias = "aclnnTopk")]
        pub safe fn top_k(
            x: &Tensor, k: i64, axis: i64, largest: bool, sorted: bool, #[out] values: &Tensor,
            #[out] positions: &Tensor,
        ) = aclnnTopk;

        /// `logits`, `[B, V]`, with minus infinity for those that top-k and then top-p sampling
        /// rule out. `p` is `[B]` of the same type, and `k` is `[B]` of `i32`. At least one must be
        /// given. On CANN 8.5, a `k` outside 1 to 1,024 gives unspecified values.
        #[doc(alias = "aclnnApplyTopKTopP")]
        pub safe fn top_k_top_p(
            logits: &Tensor, p: Option<&Tensor>, k: Option<&Tensor>, #[out] out: &Tensor,
        ) = aclnnApplyTopKTopP;
    }
}
