//! What makes attention safe to call.
//!
//! Its kernels write straight to the outputs, at places that follow from the query's shape, the
//! number of heads, the values' head size and the queries' lengths. CANN compares those with the
//! outputs only in some layouts, so this does it in all.

use super::options::UNLIMITED;
use super::{Attention, AttentionLayout, Masking};
use crate::error::{Error, Result};
use crate::ops::families::require_packed;
use crate::ops::{DataType, Tensor};

/// The operators, each of which has all the options of the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Version {
    Incremental,
    V2,
    V3,
    V4,
}

impl Attention<'_> {
    /// Gives the factor of the scores.
    pub(super) fn check(
        &self,
        version: Version,
        query: &Tensor,
        keys: &[&Tensor],
        values: &[&Tensor],
        out: &Tensor,
    ) -> Result<f64> {
        use AttentionLayout::*;
        self.require_options(version)?;
        let (heads, kv_heads) = (self.heads as usize, self.kv_heads as usize);
        require!(
            heads > 0 && heads.is_multiple_of(kv_heads),
            "attention needs `kv_heads` to divide the heads, got {kv_heads} and {heads}"
        );
        let (batch, tokens, head_size) = match (self.layout, query.shape()) {
            (Bsh, &[b, s, h]) if h % heads == 0 => (b, s, h / heads),
            (Bsnd, &[b, s, n, d]) | (Bnsd | BnsdToBsnd, &[b, n, s, d]) if n == heads => (b, s, d),
            (Tnd | TndToNtd, &[t, n, d]) | (NtdToTnd, &[n, t, d]) if n == heads => {
                (self.query_lengths.map_or(0, <[_]>::len), t, d)
            }
            (layout, shape) => {
                return Err(Error::invalid(format!(
                    "a query of shape {shape:?} is not {layout:?} with {heads} heads"
                )));
            }
        };
        require!(
            version != Version::Incremental || tokens == 1,
            "`incremental_attention` takes one token of each sequence, got {tokens}"
        );
        self.require_lengths(batch, tokens)?;
        let value_size = self.value_size(batch, keys, values)?;
        let shape: &[usize] = match self.layout {
            Bsh => &[batch, tokens, heads.saturating_mul(value_size)],
            Bsnd | BnsdToBsnd => &[batch, tokens, heads, value_size],
            Bnsd => &[batch, heads, tokens, value_size],
            Tnd | NtdToTnd => &[tokens, heads, value_size],
            TndToNtd => &[heads, tokens, value_size],
        };
        require_packed("attention", "an `out`", out, shape)?;
        if let Some(lse) = self.lse {
            let packed = self.layout.is_packed();
            let shape: &[_] = if packed { &[tokens, heads, 1] } else { &[batch, heads, tokens, 1] };
            require!(lse.data_type() == DataType::F32, "`log_sum_exp` must be F32");
            require_packed("attention", "a `log_sum_exp`", lse, shape)?;
        }
        Ok(self.scale.unwrap_or(1.0 / (head_size as f64).sqrt()))
    }

    /// An option that is not passed on would change the result unnoticed.
    fn require_options(&self, version: Version) -> Result<()> {
        use Version::*;
        let options = [
            (V2, "masking", self.masking != Masking::Optional),
            (V2, "window", (self.before, self.after) != (UNLIMITED, UNLIMITED)),
            (V2, "query_lengths", self.query_lengths.is_some()),
            (V2, "query_padding", self.query_padding.is_some()),
            (V2, "shared_prefix", self.prefix_key.is_some() || self.prefix_lengths.is_some()),
            (V2, "log_sum_exp", self.lse.is_some()),
            (V2, "kv_scale` with a `kv_mode", self.kv_mode != 0),
            (V2, "key_scale", self.key_scale.or(self.key_offset).is_some()),
            (V2, "value_scale", self.value_scale.or(self.value_offset).is_some()),
            (V2, "BnsdToBsnd", self.layout == AttentionLayout::BnsdToBsnd),
            (V3, "Tnd` or `Ntd", self.layout.is_packed()),
            (V3, "rope", self.query_rope.or(self.key_rope_scale).is_some()),
            (V4, "sinks", self.sinks.is_some()),
            (V4, "query_scale", self.query_scale.is_some()),
        ];
        for (since, name, is_set) in options {
            let number = since as u8 + 1;
            require!(!is_set || since <= version, "`{name}` needs `fused_attention_v{number}`");
        }
        Ok(())
    }

    fn require_lengths(&self, batch: usize, tokens: usize) -> Result<()> {
        let packed = self.layout.is_packed();
        for (name, lengths) in [("query", self.query_lengths), ("kv", self.kv_lengths)] {
            let Some(lengths) = lengths else { continue };
            require!(
                (lengths.len() == batch || lengths.len() == 1 && !packed)
                    && lengths.iter().all(|&len| len >= 0),
                "attention needs {batch} `{name}_lengths` that are not negative, got {lengths:?}"
            );
        }
        let (lengths, tokens) = (self.query_lengths.unwrap_or_default(), tokens as i64);
        require!(
            !packed || lengths.is_sorted() && lengths.last() == Some(&tokens),
            "a packed layout needs `query_lengths` that are running totals up to {tokens}, got \
             {lengths:?}"
        );
        require!(
            lengths.iter().all(|&len| len <= tokens),
            "`query_lengths` {lengths:?} exceed the query's {tokens} tokens"
        );
        Ok(())
    }

    /// The head size of the values, once they are known to serve `batch` sequences.
    fn value_size(&self, batch: usize, keys: &[&Tensor], values: &[&Tensor]) -> Result<usize> {
        require!(
            keys.len() == values.len() && (keys.len() == 1 || keys.len() == batch && batch > 0),
            "attention needs one tensor of keys and one of values, or {batch} of each, got {} and {}",
            keys.len(),
            values.len()
        );
        let (paged, packed) = (self.page_table.is_some(), self.layout.is_packed());
        // Some kernels take the size of the batch from these.
        let per_sequence = keys.iter().chain(values).filter(|_| !paged && !packed);
        for tensor in per_sequence.chain(&self.page_table) {
            let (shape, rows) = (tensor.shape(), batch / keys.len());
            require!(
                shape.first() == Some(&rows),
                "attention needs keys, values or a page table for {rows} sequences, got {shape:?}"
            );
        }
        let size = |value: &Tensor| {
            let size = match *value.shape() {
                [_, _, d] if packed && !paged => d,
                [_, _, h] if h % self.kv_heads as usize == 0 => h / self.kv_heads as usize,
                [_, _, _, d] => d,
                // A cache whose heads are stored in tiles.
                [_, _, tiles, _, width] if paged => tiles * width,
                _ => return None,
            };
            // An `i32` holds eight 4-bit values.
            size.checked_mul(if value.data_type() == DataType::I32 { 8 } else { 1 })
        };
        let first = size(values[0]).filter(|&n| values.iter().all(|value| size(value) == Some(n)));
        first.ok_or_else(|| {
            let (shape, heads) = (values[0].shape(), self.kv_heads);
            Error::invalid(format!("values of shape {shape:?} do not hold {heads} equal heads"))
        })
    }
}
