//! Rotary position embedding.

use std::ffi::CStr;

use super::{require_contiguous, require_like};
use crate::error::Result;
use crate::ops::Tensor;
use crate::stream::Stream;

/// Which elements of a head are rotated together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RotaryMode {
    /// Element `i` with element `i + D/2`, as in Llama and Qwen.
    #[default]
    Half = 0,
    /// Neighbours.
    Interleave = 1,
    /// As `Half`, within each half of the head. Not every operator and product has it.
    Quarter = 2,
}

crate::operators! {
    // SAFETY: the parameters are those of `sys::Api`, and `families` gives the argument.
    unsafe extern "aclnn" {
        /// `out = x · cos + rotated(x) · sin`. All have 4 axes, of which the last is the head, and
        /// one float type. For `x` of `[B, S, N, D]`, the tables are for example `[1, S, 1, D]`.
        /// `out` must be contiguous.
        #[doc(alias = "aclnnRotaryPositionEmbedding")]
        pub safe fn rotary_embedding(
            x: &Tensor, cos: &Tensor, sin: &Tensor, mode: RotaryMode, #[out] out: &Tensor,
        ) = aclnnRotaryPositionEmbedding
            where require_like("rotary_embedding", "an `out`", out, x, x.shape());

        safe fn rotate(
            #[out] query: &Tensor, #[out] key: &Tensor, cos: &Tensor, sin: &Tensor, layout: i64,
            mode: &CStr,
        ) = aclnnApplyRotaryPosEmbV2
            where require_contiguous("rotary_embedding_in_place", &[query, key]);

        /// Rotates `query` and `key`, `[tokens, heads · head_size]`, by the rows of `table` that
        /// `positions`, of `i64`, name. A row has the cosines and then the sines.
        ///
        /// `pair_halves` chooses [`RotaryMode::Half`] over `Interleave`. With the three `sections`
        /// of multimodal RoPE, `positions` is `[3, tokens]`. A position that is out of range has
        /// the effect that it has in [`embedding`](crate::ops::embedding).
        #[doc(alias = "aclnnRopeWithSinCosCache")]
        pub safe fn rotary_embedding_from_table(
            positions: &Tensor, query: &Tensor, key: &Tensor, table: &Tensor,
            sections: Option<&[i64]>, head_size: i64, pair_halves: bool, #[out] query_out: &Tensor,
            #[out] key_out: &Tensor,
        ) = aclnnRopeWithSinCosCache
            where holds_heads(positions, [query, key], table, sections, head_size);
    }
}

/// [`rotary_embedding`] of a contiguous `query` and `key`, with one kernel.
///
/// `layout` 1 is `[B, S, N, D]`, with tables of `[B, S, 1, D]`. Older releases take no other, and
/// need a `D` of 128.
#[doc(alias = "aclnnApplyRotaryPosEmbV2")]
pub fn rotary_embedding_in_place(
    stream: &Stream,
    query: &Tensor,
    key: &Tensor,
    cos: &Tensor,
    sin: &Tensor,
    layout: i64,
    mode: RotaryMode,
) -> Result<()> {
    let mode = match mode {
        RotaryMode::Half => c"half",
        RotaryMode::Interleave => c"interleave",
        RotaryMode::Quarter => c"quarter",
    };
    rotate(stream, query, key, cos, sin, layout, mode)
}

/// CANN divides by these sizes on the host, and passes them to the kernel unchecked.
fn holds_heads(
    positions: &Tensor,
    inputs: [&Tensor; 2],
    table: &Tensor,
    sections: Option<&[i64]>,
    head_size: i64,
) -> Result<()> {
    const NAME: &str = "rotary_embedding_from_table";
    let (head, tokens) = (usize::try_from(head_size).unwrap_or(0), positions.shape().last());
    for input in inputs {
        let (shape, strides) = (input.shape(), input.strides());
        require!(
            matches!((shape, strides), ([rows @ (1..), width @ (1..)], [_, 1])
                if Some(rows) == tokens && width.is_multiple_of(head)),
            "`{NAME}` needs contiguous rows of whole heads of {head_size}, one for each of the \
             positions {:?}, got shape {shape:?} with strides {strides:?}",
            positions.shape()
        );
    }
    let width = table.shape().last().copied().unwrap_or(0);
    require!(
        (2..=head).contains(&width) && width % 2 == 0,
        "`{NAME}` needs rows of `table` with an even length from 2 to {head}, got {width}"
    );
    let fits = match (sections, positions.shape()) {
        (None, [_]) => true,
        (Some(parts @ [(0..), (0..), (0..)]), [3, _]) => {
            parts.iter().map(|&part| part as u128).sum::<u128>() == width as u128 / 2
        }
        _ => false,
    };
    require!(
        fits,
        "`{NAME}` needs `positions` of [tokens], or of [3, tokens] with three `sections` that add \
         up to {}, got {:?} and {sections:?}",
        width / 2,
        positions.shape()
    );
    require_contiguous(NAME, &[positions])
}
