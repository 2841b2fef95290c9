//! The C functions of attention, with all their parameters.

use std::ffi::CStr;

use crate::ops::Tensor;

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// # Safety
        ///
        /// The arguments must have passed `Attention::check`.
        pub(super) unsafe fn v2(
            query: &Tensor, keys: &[&Tensor], values: &[&Tensor], bias: Option<&Tensor>,
            mask: Option<&Tensor>, query_lengths: Option<&[i64]>, kv_lengths: Option<&[i64]>,
            score_dequant: Option<&Tensor>, score_quant: Option<&Tensor>,
            output_dequant: Option<&Tensor>, output_scale: Option<&Tensor>,
            output_offset: Option<&Tensor>, kv_scale: Option<&Tensor>, kv_offset: Option<&Tensor>,
            page_table: Option<&Tensor>, query_padding: Option<&Tensor>,
            kv_padding: Option<&Tensor>, key_scale: Option<&Tensor>, key_offset: Option<&Tensor>,
            value_scale: Option<&Tensor>, value_offset: Option<&Tensor>,
            prefix_key: Option<&Tensor>, prefix_value: Option<&Tensor>,
            prefix_lengths: Option<&[i64]>, heads: i64, scale: f64, before: i64, after: i64,
            layout: &CStr, kv_heads: i64, masking: i64, precision: i64, page_size: i64,
            kv_mode: i64, has_lse: bool, key_mode: i64, value_mode: i64, #[out] out: &Tensor,
            #[out] lse: Option<&Tensor>,
        ) = aclnnFusedInferAttentionScoreV2;

        /// # Safety
        ///
        /// The arguments must have passed `Attention::check`.
        pub(super) unsafe fn v3(
            query: &Tensor, keys: &[&Tensor], values: &[&Tensor], bias: Option<&Tensor>,
            mask: Option<&Tensor>, query_lengths: Option<&[i64]>, kv_lengths: Option<&[i64]>,
            score_dequant: Option<&Tensor>, score_quant: Option<&Tensor>,
            output_dequant: Option<&Tensor>, output_scale: Option<&Tensor>,
            output_offset: Option<&Tensor>, kv_scale: Option<&Tensor>, kv_offset: Option<&Tensor>,
            page_table: Option<&Tensor>, query_padding: Option<&Tensor>,
            kv_padding: Option<&Tensor>, key_scale: Option<&Tensor>, key_offset: Option<&Tensor>,
            value_scale: Option<&Tensor>, value_offset: Option<&Tensor>,
            prefix_key: Option<&Tensor>, prefix_value: Option<&Tensor>,
            prefix_lengths: Option<&[i64]>, query_rope: Option<&Tensor>, key_rope: Option<&Tensor>,
            key_rope_scale: Option<&Tensor>, heads: i64, scale: f64, before: i64, after: i64,
            layout: &CStr, kv_heads: i64, masking: i64, precision: i64, page_size: i64,
            kv_mode: i64, has_lse: bool, key_mode: i64, value_mode: i64, #[out] out: &Tensor,
            #[out] lse: Option<&Tensor>,
        ) = aclnnFusedInferAttentionScoreV3;

        /// # Safety
        ///
        /// The arguments must have passed `Attention::check`.
        pub(super) unsafe fn v4(
            query: &Tensor, keys: &[&Tensor], values: &[&Tensor], bias: Option<&Tensor>,
            mask: Option<&Tensor>, query_lengths: Option<&[i64]>, kv_lengths: Option<&[i64]>,
            score_dequant: Option<&Tensor>, score_quant: Option<&Tensor>,
            output_dequant: Option<&Tensor>, output_scale: Option<&Tensor>,
            output_offset: Option<&Tensor>, kv_scale: Option<&Tensor>, kv_offset: Option<&Tensor>,
            page_table: Option<&Tensor>, query_padding: Option<&Tensor>,
            kv_padding: Option<&Tensor>, key_scale: Option<&Tensor>, key_offset: Option<&Tensor>,
            value_scale: Option<&Tensor>, value_offset: Option<&Tensor>,
            prefix_key: Option<&Tensor>, prefix_value: Option<&Tensor>,
            prefix_lengths: Option<&[i64]>, query_rope: Option<&Tensor>, key_rope: Option<&Tensor>,
            key_rope_scale: Option<&Tensor>, query_scale: Option<&Tensor>, sinks: Option<&Tensor>,
            heads: i64, scale: f64, before: i64, after: i64, layout: &CStr, kv_heads: i64,
            masking: i64, precision: i64, page_size: i64, kv_mode: i64, has_lse: bool,
            key_mode: i64, value_mode: i64, query_mode: i64, #[out] out: &Tensor,
            #[out] lse: Option<&Tensor>,
        ) = aclnnFusedInferAttentionScoreV4;

        /// # Safety
        ///
        /// The arguments must have passed `Attention::check`.
        pub(super) unsafe fn incremental(
            query: &Tensor, keys: &[&Tensor], values: &[&Tensor], bias: Option<&Tensor>,
            mask: Option<&Tensor>, kv_lengths: Option<&[i64]>, score_dequant: Option<&Tensor>,
            score_quant: Option<&Tensor>, output_dequant: Option<&Tensor>,
            output_scale: Option<&Tensor>, output_offset: Option<&Tensor>,
            kv_scale: Option<&Tensor>, kv_offset: Option<&Tensor>, page_table: Option<&Tensor>,
            kv_padding: Option<&Tensor>, heads: i64, scale: f64, layout: &CStr, kv_heads: i64,
            page_size: i64, precision: i64, #[out] out: &Tensor,
        ) = aclnnIncreFlashAttentionV4;
    }
}
