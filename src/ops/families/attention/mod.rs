//! Fused attention, for `f16` and `bf16`.
//!
//! `keys` and `values` each hold one contiguous tensor, or one for each sequence of the batch. `out`
//! is contiguous, and has the shape of `query` with the head size of the values.

mod check;
mod declared;
mod options;

pub use options::{Attention, AttentionLayout, Masking};

use self::check::Version;
use crate::error::Result;
use crate::ops::Tensor;
use crate::stream::Stream;

/// `softmax(scale · query × keysᵀ) × values`, for a prompt or for one new token.
#[doc(alias = "aclnnFusedInferAttentionScoreV2")]
#[rustfmt::skip]
pub fn fused_attention_v2(
    stream: &Stream,
    query: &Tensor,
    keys: &[&Tensor],
    values: &[&Tensor],
    out: &Tensor,
    options: &Attention<'_>,
) -> Result<()> {
    let (o, scale) = (options, options.check(Version::V2, query, keys, values, out)?);
    // SAFETY: the arguments have passed the check.
    unsafe {
        declared::v2(
            stream, query, keys, values, o.bias, o.mask, o.query_lengths, o.kv_lengths,
            o.score_dequant, o.score_quant, o.output_dequant, o.output_scale, o.output_offset,
            o.kv_scale, o.kv_offset, o.page_table, o.query_padding, o.kv_padding, o.key_scale,
            o.key_offset, o.value_scale, o.value_offset, o.prefix_key, o.prefix_value,
            o.prefix_lengths, o.heads.into(), scale, o.before, o.after, o.layout.name(),
            o.kv_heads.into(), o.masking as i64, o.precision(), o.page_size.into(), o.kv_mode,
            o.lse.is_some(), o.key_mode, o.value_mode, out, o.lse,
        )
    }
}

/// [`fused_attention_v2`], with the packed layouts and [latent attention](Attention::rope) too.
#[doc(alias = "aclnnFusedInferAttentionScoreV3")]
#[rustfmt::skip]
pub fn fused_attention_v3(
    stream: &Stream,
    query: &Tensor,
    keys: &[&Tensor],
    values: &[&Tensor],
    out: &Tensor,
    options: &Attention<'_>,
) -> Result<()> {
    let (o, scale) = (options, options.check(Version::V3, query, keys, values, out)?);
    // SAFETY: the arguments have passed the check.
    unsafe {
        declared::v3(
            stream, query, keys, values, o.bias, o.mask, o.query_lengths, o.kv_lengths,
            o.score_dequant, o.score_quant, o.output_dequant, o.output_scale, o.output_offset,
            o.kv_scale, o.kv_offset, o.page_table, o.query_padding, o.kv_padding, o.key_scale,
            o.key_offset, o.value_scale, o.value_offset, o.prefix_key, o.prefix_value,
            o.prefix_lengths, o.query_rope, o.key_rope, o.key_rope_scale, o.heads.into(), scale,
            o.before, o.after, o.layout.name(), o.kv_heads.into(), o.masking as i64, o.precision(),
            o.page_size.into(), o.kv_mode, o.lse.is_some(), o.key_mode, o.value_mode, out, o.lse,
        )
    }
}

/// [`fused_attention_v3`], with [sinks](Attention::sinks) and a quantized query too.
#[doc(alias = "aclnnFusedInferAttentionScoreV4")]
#[rustfmt::skip]
pub fn fused_attention_v4(
    stream: &Stream,
    query: &Tensor,
    keys: &[&Tensor],
    values: &[&Tensor],
    out: &Tensor,
    options: &Attention<'_>,
) -> Result<()> {
    let (o, scale) = (options, options.check(Version::V4, query, keys, values, out)?);
    // SAFETY: the arguments have passed the check.
    unsafe {
        declared::v4(
            stream, query, keys, values, o.bias, o.mask, o.query_lengths, o.kv_lengths,
            o.score_dequant, o.score_quant, o.output_dequant, o.output_scale, o.output_offset,
            o.kv_scale, o.kv_offset, o.page_table, o.query_padding, o.kv_padding, o.key_scale,
            o.key_offset, o.value_scale, o.value_offset, o.prefix_key, o.prefix_value,
            o.prefix_lengths, o.query_rope, o.key_rope, o.key_rope_scale, o.query_scale, o.sinks,
            o.heads.into(), scale, o.before, o.after, o.layout.name(), o.kv_heads.into(),
            o.masking as i64, o.precision(), o.page_size.into(), o.kv_mode, o.lse.is_some(),
            o.key_mode, o.value_mode, o.query_mode, out, o.lse,
        )
    }
}

/// Attention for one new token of each sequence. It lacks many of the options.
#[doc(alias = "aclnnIncreFlashAttentionV4")]
#[rustfmt::skip]
pub fn incremental_attention(
    stream: &Stream,
    query: &Tensor,
    keys: &[&Tensor],
    values: &[&Tensor],
    out: &Tensor,
    options: &Attention<'_>,
) -> Result<()> {
    let (o, scale) = (options, options.check(Version::Incremental, query, keys, values, out)?);
    // SAFETY: the arguments have passed the check.
    unsafe {
        declared::incremental(
            stream, query, keys, values, o.bias, o.mask, o.kv_lengths, o.score_dequant,
            o.score_quant, o.output_dequant, o.output_scale, o.output_offset, o.kv_scale,
            o.kv_offset, o.page_table, o.kv_padding, o.heads.into(), scale, o.layout.name(),
            o.kv_heads.into(), o.page_size.into(), o.precision(), out,
        )
    }
}
