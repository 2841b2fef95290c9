//! The options of attention.

use std::ffi::CStr;

use crate::ops::Tensor;
use crate::ops::families::setters;

/// The axes of the query, keys, values and output: `B` sequences of `S` tokens, or `T` tokens in
/// all, with `N` heads of size `D`. `H` is `N · D`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "inputLayout")]
#[non_exhaustive]
pub enum AttentionLayout {
    /// `[B, S, H]`.
    Bsh,
    /// `[B, S, N, D]`.
    Bsnd,
    /// `[B, N, S, D]`.
    Bnsd,
    /// `[B, N, S, D]`, with an output of `[B, S, N, D]`. Only for prompts.
    BnsdToBsnd,
    /// `[T, N, D]`: sequences packed one behind the other.
    Tnd,
    /// `[T, N, D]`, with an output of `[N, T, D]`.
    TndToNtd,
    /// `[N, T, D]`, with an output of `[T, N, D]`.
    NtdToTnd,
}

impl AttentionLayout {
    pub(super) fn name(self) -> &'static CStr {
        match self {
            Self::Bsh => c"BSH",
            Self::Bsnd => c"BSND",
            Self::Bnsd => c"BNSD",
            Self::BnsdToBsnd => c"BNSD_BSND",
            Self::Tnd => c"TND",
            Self::TndToNtd => c"TND_NTD",
            Self::NtdToTnd => c"NTD_TND",
        }
    }

    pub(super) fn is_packed(self) -> bool {
        matches!(self, Self::Tnd | Self::TndToNtd | Self::NtdToTnd)
    }
}

/// How a prompt's [mask](Attention::mask) is read. A query of one token ignores this.
///
/// The last three modes need a mask of `[2048, 2048]` with ones above the diagonal, whatever the
/// lengths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "sparseMode")]
#[non_exhaustive]
pub enum Masking {
    /// The mask, if there is one, has an element for each query and key.
    #[default]
    Optional = 0,
    /// Like `Optional`, but the mask is required and the [window](Attention::window) is ignored.
    Full = 1,
    /// Causal, where the first query is the first key.
    CausalFromStart = 2,
    /// Causal, where the last query is the last key, as when a prompt follows a cache.
    CausalFromEnd = 3,
    /// Each query sees its [window](Attention::window), where the last query is the last key.
    Band = 4,
}

/// The options of [`fused_attention_v2`](super::fused_attention_v2) and its relatives. An operator
/// gives an error for an option that it lacks.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::ops::{Attention, AttentionLayout, Tensor};
///
/// let pages = Tensor::new(&device.buffer_from(&[4, 0, 7])?, &[1, 3])?;
/// let decode = Attention::new(AttentionLayout::Bsnd, 9).kv_heads(3).paged(&pages, 128);
/// let step = decode.kv_lengths(&[300]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Attention<'a> {
    pub(super) layout: AttentionLayout,
    pub(super) heads: u32,
    pub(super) kv_heads: u32,
    pub(super) scale: Option<f64>,
    pub(super) bias: Option<&'a Tensor>,
    pub(super) mask: Option<&'a Tensor>,
    pub(super) masking: Masking,
    pub(super) before: i64,
    pub(super) after: i64,
    pub(super) query_lengths: Option<&'a [i64]>,
    pub(super) kv_lengths: Option<&'a [i64]>,
    pub(super) page_table: Option<&'a Tensor>,
    pub(super) page_size: u32,
    pub(super) query_padding: Option<&'a Tensor>,
    pub(super) kv_padding: Option<&'a Tensor>,
    pub(super) prefix_key: Option<&'a Tensor>,
    pub(super) prefix_value: Option<&'a Tensor>,
    pub(super) prefix_lengths: Option<&'a [i64]>,
    pub(super) query_rope: Option<&'a Tensor>,
    pub(super) key_rope: Option<&'a Tensor>,
    pub(super) sinks: Option<&'a Tensor>,
    pub(super) lse: Option<&'a Tensor>,
    pub(super) fast: bool,
    pub(super) repair_hidden_rows: bool,
    pub(super) query_scale: Option<&'a Tensor>,
    pub(super) query_mode: i64,
    pub(super) kv_scale: Option<&'a Tensor>,
    pub(super) kv_offset: Option<&'a Tensor>,
    pub(super) kv_mode: i64,
    pub(super) key_scale: Option<&'a Tensor>,
    pub(super) key_offset: Option<&'a Tensor>,
    pub(super) key_mode: i64,
    pub(super) key_rope_scale: Option<&'a Tensor>,
    pub(super) value_scale: Option<&'a Tensor>,
    pub(super) value_offset: Option<&'a Tensor>,
    pub(super) value_mode: i64,
    pub(super) score_dequant: Option<&'a Tensor>,
    pub(super) score_quant: Option<&'a Tensor>,
    pub(super) output_dequant: Option<&'a Tensor>,
    pub(super) output_scale: Option<&'a Tensor>,
    pub(super) output_offset: Option<&'a Tensor>,
}

/// CANN's value for a window with no limit.
pub(super) const UNLIMITED: i64 = i32::MAX as i64;

impl<'a> Attention<'a> {
    /// Attention of every query to every key, with `heads` heads in the query.
    #[rustfmt::skip]
    pub fn new(layout: AttentionLayout, heads: u32) -> Self {
        Self {
            layout, heads, kv_heads: heads, scale: None, bias: None, mask: None,
            masking: Masking::Optional, before: UNLIMITED, after: UNLIMITED, query_lengths: None,
            kv_lengths: None, page_table: None, page_size: 0, query_padding: None, kv_padding: None,
            prefix_key: None, prefix_value: None, prefix_lengths: None, query_rope: None,
            key_rope: None, sinks: None, lse: None, fast: false, repair_hidden_rows: false,
            query_scale: None, query_mode: 0, kv_scale: None, kv_offset: None, kv_mode: 0,
            key_scale: None, key_offset: None, key_mode: 0, key_rope_scale: None, value_scale: None,
            value_offset: None, value_mode: 0, score_dequant: None, score_quant: None,
            output_dequant: None, output_scale: None, output_offset: None,
        }
    }

    setters! {
        /// The heads of the keys and values, which must divide those of the query.
        kv_heads(kv_heads: u32);
        /// The factor of the scores: `1 / sqrt(head size)` unless set.
        scale(scale: f64);
        /// Added to the scores, as for ALiBi. CANN calls it `pseShift`.
        bias(bias: &'a Tensor);
        /// Hides a key from a query where it is 1. It is `Bool`, `i8` or `u8`.
        mask(mask: &'a Tensor);
        /// How the mask is read.
        masking(masking: Masking);
        /// How many keys before and after its own a query sees.
        window(before: i64, after: i64);
        /// How many queries each sequence has, or one number for all. In a packed layout these are
        /// running totals, and are required.
        query_lengths(query_lengths: &'a [i64]);
        /// How many keys each sequence has. A graph keeps these numbers, so put the operator in a
        /// task group and update that on each step.
        kv_lengths(kv_lengths: &'a [i64]);
        /// Reads the keys and values from caches of `[pages, page_size, kv heads · D]`. `page_table`
        /// is `i32`, with a row of page numbers for each sequence. This needs
        /// [`kv_lengths`](Self::kv_lengths).
        ///
        /// A page number that is out of range has the effect of such an index in
        /// [`embedding`](crate::ops::embedding).
        paged(page_table: &'a Tensor, page_size: u32);
        /// Aligns the keys to the end of their axis, less this padding: a tensor of one `i64`.
        kv_padding(kv_padding: &'a Tensor);
        /// Keys and values that come before those of every sequence.
        shared_prefix(prefix_key: &'a Tensor, prefix_value: &'a Tensor);
        /// How much of the shared prefix counts: one number.
        prefix_lengths(prefix_lengths: &'a [i64]);
        /// The rotated parts of the query and keys, for latent attention (MLA). From version 3.
        rope(query_rope: &'a Tensor, key_rope: &'a Tensor);
        /// A further score for each head, which takes part only in the softmax. From version 4.
        sinks(sinks: &'a Tensor);
        /// A second output: the logarithm of each softmax's sum. It is contiguous `f32`, of
        /// `[B, N, S, 1]` or in a packed layout `[T, N, 1]`.
        log_sum_exp(lse: &'a Tensor);
        /// Whether to prefer speed to precision.
        fast(fast: bool);
        /// Whether a query that sees no key gives zeros. Otherwise its values are unspecified.
        repair_hidden_rows(repair_hidden_rows: bool);
        /// The scale of a quantized query, and CANN's `queryQuantMode`. From version 4.
        query_scale(query_scale: &'a Tensor, query_mode: i64);
        /// The scales of quantized keys and values in one tensor, and CANN's `antiquantMode`.
        kv_scale(kv_scale: &'a Tensor, kv_mode: i64);
        /// The offsets of quantized keys and values in one tensor.
        kv_offset(kv_offset: &'a Tensor);
        /// The scale of quantized keys, and CANN's `keyAntiquantMode`.
        key_scale(key_scale: &'a Tensor, key_mode: i64);
        /// The offset of quantized keys.
        key_offset(key_offset: &'a Tensor);
        /// The scale of the quantized keys' rotated part. From version 3.
        key_rope_scale(key_rope_scale: &'a Tensor);
        /// The scale of quantized values, and CANN's `valueAntiquantMode`.
        value_scale(value_scale: &'a Tensor, value_mode: i64);
        /// The offset of quantized values.
        value_offset(value_offset: &'a Tensor);
        /// For an `i8` query: CANN's `deqScale1`, `quantScale1` and `deqScale2`.
        integer_scales(score_dequant: &'a Tensor, score_quant: &'a Tensor, output_dequant: &'a Tensor);
        /// Quantizes the result, for an `out` of `i8`.
        output_scale(output_scale: &'a Tensor);
        /// Added after the output's scale.
        output_offset(output_offset: &'a Tensor);
    }

    /// Aligns the queries to the end of their axis, less this padding: a tensor of one `i64`.
    ///
    /// # Safety
    ///
    /// It steers where the output is written. When the operator runs, it must be at least 0, and
    /// at most `S` less the longest query.
    #[must_use]
    pub unsafe fn query_padding(self, padding: &'a Tensor) -> Self {
        Self { query_padding: Some(padding), ..self }
    }

    /// CANN's `innerPrecise`.
    pub(super) fn precision(&self) -> i64 {
        i64::from(self.fast) | i64::from(self.repair_hidden_rows) << 1
    }
}
