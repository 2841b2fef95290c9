//! Reading and writing at the positions that a tensor of `i32` or `i64` names.
//!
//! The device compares no index with its axis. An operator that reads at the indices is safe, and
//! one that writes there is `unsafe`.

use std::ffi::CStr;

use super::{require_contiguous, setters};
use crate::error::Result;
use crate::ops::{Scalar, Tensor};
use crate::stream::Stream;

/// CANN copies the indices of `index_fill` to the stack.
const MAX_FILL_INDICES: usize = 16_384;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// The rows of the matrix `weight` that `indices`, of `i32` or `i64`, name. `out` has the
        /// shape of `indices`, followed by the length of a row.
        ///
        /// The device does not compare an index with the number of rows. An index out of range
        /// gives unspecified values, possibly those of another buffer, or fails the stream's next
        /// [`synchronize`](Stream::synchronize). Nothing but `out` is written either way. Check
        /// indices that come from outside the program before uploading them.
        #[doc(alias = "aclnnEmbedding")]
        pub safe fn embedding(weight: &Tensor, indices: &Tensor, #[out] out: &Tensor)
            = aclnnEmbedding where holds_rows(weight, out);

        /// Like [`index_select`], for `indices` of any shape. Their axes replace `axis` in `out`.
        #[doc(alias = "aclnnGatherV2")]
        pub safe fn gather(x: &Tensor, axis: i64, indices: &Tensor, #[out] out: &Tensor)
            = aclnnGatherV2;

        /// Stores the slices of `from` along `axis` at the positions `indices` of `to`. If an index
        /// is repeated, any of its slices may win.
        ///
        /// # Safety
        ///
        /// When the operator runs, each index must be at least 0 and below the length of that axis
        /// of `to`.
        #[doc(alias = "aclnnInplaceIndexCopy")]
        pub unsafe fn index_copy(#[out] to: &Tensor, axis: i64, indices: &Tensor, from: &Tensor)
            = aclnnInplaceIndexCopy;

        /// Sets the slices at the positions `indices` along `axis` to `value`. It takes 1 to 16,384
        /// indices, which are checked.
        #[doc(alias = "aclnnInplaceIndexFillTensor")]
        pub safe fn index_fill(#[out] x: &Tensor, axis: i64, indices: &[i64], value: Scalar)
            = aclnnInplaceIndexFillTensor where fills(x, indices);

        /// The slices of `x` at the positions `indices`, a vector, along `axis`. An index that is
        /// out of range has the effect that it has in [`embedding`].
        #[doc(alias = "aclnnIndexSelect")]
        pub safe fn index_select(x: &Tensor, axis: i64, indices: &Tensor, #[out] out: &Tensor)
            = aclnnIndexSelect;

        /// Sets the elements to `value` where `mask`, of `Bool`, is 1. The mask broadcasts to `x`.
        #[doc(alias = "aclnnInplaceMaskedFillScalar")]
        pub safe fn masked_fill(#[out] x: &Tensor, mask: &Tensor, value: Scalar)
            = aclnnInplaceMaskedFillScalar;

        /// Stores the slices of `from` in `to`. The last axis of `indices` holds each slice's
        /// coordinates on the first axes of `to`.
        ///
        /// # Safety
        ///
        /// When the operator runs, each coordinate must be at least 0 and below the length of its
        /// axis. `from` must have the other axes of `indices`, followed by the remaining axes of
        /// `to`.
        #[doc(alias = "aclnnScatterNdUpdate")]
        pub unsafe fn scatter_nd(#[out] to: &Tensor, indices: &Tensor, from: &Tensor)
            = aclnnScatterNdUpdate;

        /// # Safety
        ///
        /// As for [`scatter_kv_cache`].
        unsafe fn scatter_in_pages(
            key: &Tensor, #[out] key_cache: &Tensor, slots: &Tensor, value: &Tensor,
            #[out] value_cache: &Tensor, compressed_lengths: Option<&Tensor>,
            compressed_offsets: Option<&Tensor>, lengths: Option<&Tensor>,
            cache_mode: Option<&CStr>, scatter_mode: Option<&CStr>, strides: Option<&[i64]>,
            offsets: Option<&[i64]>,
        ) = aclnnScatterPaKvCache;
    }
}

fn holds_rows(weight: &Tensor, out: &Tensor) -> Result<()> {
    let (weight, out) = (weight.shape(), out.shape());
    require!(
        matches!((weight, out), ([_, row], [.., last]) if row == last),
        "`embedding` needs a `weight` with 2 axes and an `out` that ends in the second, got \
         {weight:?} and {out:?}"
    );
    Ok(())
}

fn fills(x: &Tensor, indices: &[i64]) -> Result<()> {
    require!(!x.shape().is_empty(), "`index_fill` needs a tensor with an axis");
    require!(
        (1..=MAX_FILL_INDICES).contains(&indices.len()),
        "`index_fill` takes 1 to {MAX_FILL_INDICES} indices, got {}",
        indices.len()
    );
    Ok(())
}

/// The options of [`scatter_kv_cache`]. An ordinary paged cache needs none.
#[derive(Clone, Copy, Debug, Default)]
pub struct CacheWrite<'a> {
    cache_mode: Option<&'a CStr>,
    scatter_mode: Option<&'a CStr>,
    compressed_lengths: Option<&'a Tensor>,
    compressed_offsets: Option<&'a Tensor>,
    lengths: Option<&'a Tensor>,
    strides: Option<&'a [i64]>,
    offsets: Option<&'a [i64]>,
}

impl<'a> CacheWrite<'a> {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// The layout of the caches, by CANN's name: `Norm` unless set, or `PA_NZ`.
        cache_mode(cache_mode: &'a CStr);
        /// How rows are chosen, by CANN's name: `None` unless set, or for example `Rope` or `NHSD`.
        scatter_mode(scatter_mode: &'a CStr);
        /// For the modes that compress: how many tokens each head compresses.
        compressed_lengths(compressed_lengths: &'a Tensor);
        /// For the modes that compress: where each head starts to compress.
        compressed_offsets(compressed_offsets: &'a Tensor);
        /// For the modes that compress: the length of each sequence.
        lengths(lengths: &'a Tensor);
        /// For the mode `Nct`: the strides and offsets of the keys and values.
        strided(strides: &'a [i64], offsets: &'a [i64]);
    }
}

/// Stores new keys and values, `[tokens, heads, head size]`, in paged caches. The caches are
/// contiguous, and `[pages, page size, heads, head size]`. `slots` has `page · page size + row` for
/// each token.
///
/// # Safety
///
/// When the operator runs, each slot must be at least 0 and below `pages · page size`.
///
/// With a mode set in `options` the shapes are not checked. All the arguments must then be as CANN
/// documents them for that mode.
#[doc(alias = "aclnnScatterPaKvCache")]
#[rustfmt::skip]
pub unsafe fn scatter_kv_cache(
    stream: &Stream,
    key: &Tensor,
    key_cache: &Tensor,
    slots: &Tensor,
    value: &Tensor,
    value_cache: &Tensor,
    options: &CacheWrite<'_>,
) -> Result<()> {
    require_contiguous("scatter_kv_cache", &[key_cache, value_cache])?;
    if options.cache_mode.is_none() && options.scatter_mode.is_none() {
        for (rows, cache) in [(key.shape(), key_cache.shape()), (value.shape(), value_cache.shape())]
        {
            require!(
                matches!((rows, cache), ([tokens, row @ ..], [_, _, stored @ ..])
                    if row == stored && [*tokens] == slots.shape())
                    && key_cache.shape().starts_with(&cache[..2]),
                "`scatter_kv_cache` needs rows [tokens, heads, size], slots [tokens] and two caches \
                 [pages, page size, heads, size] with the same pages, got {rows:?}, {:?} and {cache:?}",
                slots.shape()
            );
        }
    }
    let CacheWrite { cache_mode, scatter_mode, lengths, strides, offsets, .. } = *options;
    // SAFETY: the contract is the caller's.
    unsafe {
        scatter_in_pages(
            stream, key, key_cache, slots, value, value_cache, options.compressed_lengths,
            options.compressed_offsets, lengths, cache_mode, scatter_mode, strides, offsets,
        )
    }
}
