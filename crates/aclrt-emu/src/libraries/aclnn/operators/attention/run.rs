//! Attention's arithmetic, in `f32`. A query that sees no key gives zeros.

use std::ops::Range;

use super::super::gemm::{Matrix, add_product};
use super::super::index::position;
use super::super::prelude::*;
use super::super::quantize::saturate;
use super::Quantization;

/// The queries whose scores are held at a time, so that memory grows with the length and not its square.
const QUERIES_AT_ONCE: usize = 64;

/// A sequence's tokens in a paged cache.
#[derive(Clone)]
pub(super) struct Pages {
    /// Page × token × head × width.
    pub cache: Tensor,
    pub table: Tensor,
    pub len: usize,
}

/// Where a sequence's keys or values are.
#[derive(Clone)]
pub(super) enum Source {
    /// Token × head × width.
    Dense(Tensor),
    Paged(Pages),
}

impl Source {
    pub fn len(&self) -> usize {
        match self {
            Self::Dense(tensor) => tensor.shape[0],
            Self::Paged(pages) => pages.len,
        }
    }

    fn token_shape(&self) -> [usize; 2] {
        let (Self::Dense(tensor) | Self::Paged(Pages { cache: tensor, .. })) = self;
        *tensor.shape.last_chunk().expect("a token has heads and a width")
    }

    pub fn width(&self) -> usize {
        self.token_shape()[1]
    }

    /// Only the tokens of the sequence are read, so the rest of a page need not have been written.
    fn read(&self, call: &KernelCall) -> KernelResult<Vec<f32>> {
        let Pages { cache, table, len } = match self {
            Self::Dense(tensor) => return tensor.read(call),
            Self::Paged(pages) => pages,
        };
        let (page_len, token_len) = (cache.shape[1], cache.shape[2] * cache.shape[3]);
        let mut values = zeros(len * token_len)?;
        let parts = values.chunks_mut((page_len * token_len).max(1));
        for (page, into) in table.read(call)?.into_iter().zip(parts) {
            let page = cache.select(0, position(page, cache.shape[0], "pages", cache)?)?;
            page.narrow(0, 0..into.len() / token_len)?.read_into(call, into)?;
        }
        Ok(values)
    }
}

/// Keys or values, with a scale and an offset for each element if they are quantised.
pub(super) struct Cached {
    pub source: Source,
    pub scale: Option<Tensor>,
    pub offset: Option<Tensor>,
}

impl Cached {
    fn read(&self, call: &KernelCall) -> KernelResult<Vec<f32>> {
        let mut values = self.source.read(call)?;
        values
            .iter_mut()
            .zip(read_all(call, &self.offset)?)
            .for_each(|(value, offset)| *value += offset);
        values
            .iter_mut()
            .zip(read_all(call, &self.scale)?)
            .for_each(|(value, scale)| *value *= scale);
        Ok(values)
    }
}

/// The elements of a tensor, or none if it is absent.
fn read_all(call: &KernelCall, tensor: &Option<Tensor>) -> KernelResult<Vec<f32>> {
    tensor.as_ref().map_or(Ok(Vec::new()), |tensor| tensor.read(call))
}

/// Query `i` sees the keys from `i - before` to `i + after`.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    pub before: i64,
    pub after: i64,
}

impl Sight {
    pub const ALL: Self = Self { before: i64::MAX, after: i64::MAX };

    fn of(self, query: usize, keys: usize) -> Range<usize> {
        let limit = |key: i64| key.clamp(0, keys as i64) as usize;
        let end = limit((query as i64 + 1).saturating_add(self.after));
        limit((query as i64).saturating_sub(self.before)).min(end)..end
    }
}

/// One sequence of the batch. Its own tensors are token × head × width.
pub(super) struct Sequence {
    pub query: Tensor,
    pub keys: Cached,
    pub values: Cached,
    /// The rotary parts of the query and the keys.
    pub rotary: Option<(Tensor, Source)>,
    /// Both are head × query × key. The mask has one head.
    pub mask: Option<Tensor>,
    pub bias: Option<Tensor>,
    pub sight: Sight,
    pub out: Tensor,
    pub log_sums: Option<Tensor>,
}

pub(super) struct Attention {
    pub sequences: Vec<Sequence>,
    pub scale: f32,
    /// For each head, a score that takes a share and has no value.
    pub sink: Option<Tensor>,
    pub triangle: Option<Tensor>,
    pub output: Quantization,
}

/// The rows of one head among tokens of `heads` × `width` values.
fn head_of(
    values: &[f32],
    [heads, width]: [usize; 2],
    head: usize,
    tokens: usize,
) -> Matrix<'_, f32> {
    Matrix {
        values: values.get(head * width..).unwrap_or_default(),
        shape: [tokens, width],
        strides: [heads * width, 1],
    }
}

/// Turns scores into shares, and gives the logarithm of the sum of their exponentials.
fn to_shares(scores: &mut [f32], sink: f32) -> f32 {
    let greatest = scores.iter().copied().fold(sink, f32::max);
    if greatest == f32::NEG_INFINITY {
        scores.fill(0.0);
        return f32::INFINITY;
    }
    scores.iter_mut().for_each(|score| *score = (*score - greatest).exp());
    let sum = scores.iter().sum::<f32>() + (sink - greatest).exp();
    scores.iter_mut().for_each(|score| *score /= sum);
    greatest + sum.ln()
}

impl Attention {
    pub fn run(&self, call: &KernelCall) -> KernelResult {
        if let Some(triangle) = &self.triangle {
            // A device applies tiles of this mask, so any other content gives it wrong results.
            const CORNER: usize = 128;
            let corner = triangle.narrow(0, 0..CORNER)?.narrow(1, 0..CORNER)?.read::<f32>(call)?;
            let fits =
                |(at, &hidden): (usize, &f32)| (hidden != 0.0) == (at % CORNER > at / CORNER);
            require!(
                corner.iter().enumerate().all(fits),
                "`attenMask` must be 1 above its diagonal, and 0 elsewhere"
            );
        }
        self.sequences.iter().try_for_each(|sequence| self.attend(call, sequence))
    }

    fn attend(&self, call: &KernelCall, sequence: &Sequence) -> KernelResult {
        let ([queries, heads, _], [.., width]) =
            (sequence.query.axes()?, sequence.out.axes::<3>()?);
        let source = &sequence.keys.source;
        let (keys, key_heads) = (source.len(), source.token_shape()[0]);
        let group = heads / key_heads;
        let mut parts = vec![(&sequence.query, sequence.keys.read(call)?)];
        if let Some((query, keys)) = &sequence.rotary {
            parts.push((query, keys.read(call)?));
        }
        let (values, sinks) = (sequence.values.read(call)?, read_all(call, &self.sink)?);
        let mut out = zeros::<f32>(sequence.out.len())?;
        let mut log_sums = vec![f32::INFINITY; sequence.out.shape[0] * heads];

        for first in (0..queries).step_by(QUERIES_AT_ONCE) {
            let block = first..queries.min(first + QUERIES_AT_ONCE);
            let seen = sequence.sight.of(block.end - 1, keys).end;
            let rows_of = |tensor: &Option<Tensor>| {
                let part = |tensor: &Tensor| tensor.narrow(1, block.clone())?.narrow(2, 0..seen);
                read_all(call, &tensor.as_ref().map(part).transpose()?)
            };
            let (mask, bias) = (rows_of(&sequence.mask)?, rows_of(&sequence.bias)?);
            // With the heads first, those that share a key head make one matrix.
            let by_head = |(query, _): &(&Tensor, _)| {
                query.narrow(0, block.clone())?.permuted([1, 0, 2]).read(call)
            };
            let query_parts: Vec<Vec<f32>> = parts.iter().map(by_head).collect::<Result<_, _>>()?;
            let rows = group * block.len();
            for key_head in 0..key_heads {
                let mut scores = zeros(rows * seen)?;
                for ((tensor, keys), query) in parts.iter().zip(&query_parts) {
                    let width = tensor.shape[2];
                    let query = Matrix::row_major(&query[key_head * rows * width..], [rows, width]);
                    add_product(
                        query,
                        head_of(keys, [key_heads, width], key_head, seen).transposed(),
                        &mut scores,
                        seen,
                    );
                }
                let place = |row: usize| (key_head * group + row / block.len(), row % block.len());
                for (row, scores) in scores.chunks_mut(seen.max(1)).enumerate() {
                    let (head, query) = place(row);
                    let sight = sequence.sight.of(first + query, keys);
                    for (key, score) in scores.iter_mut().enumerate() {
                        let is_masked =
                            mask.get(query * seen + key).is_some_and(|&hidden| hidden != 0.0);
                        let bias =
                            bias.get((head * block.len() + query) * seen + key).unwrap_or(&0.0);
                        *score = if sight.contains(&key) && !is_masked {
                            *score * self.scale + bias
                        } else {
                            f32::NEG_INFINITY
                        };
                    }
                    let sink = sinks.get(head).copied().unwrap_or(f32::NEG_INFINITY);
                    log_sums[(first + query) * heads + head] = to_shares(scores, sink);
                }
                let mut mixed = zeros(rows * width)?;
                let values = head_of(&values, [key_heads, width], key_head, seen);
                add_product(Matrix::row_major(&scores, [rows, seen]), values, &mut mixed, width);
                for (row, mixed) in mixed.chunks(width.max(1)).enumerate() {
                    let (head, query) = place(row);
                    out[((first + query) * heads + head) * width..][..width].copy_from_slice(mixed);
                }
            }
        }

        let (scales, offsets) =
            (read_all(call, &self.output.scale)?, read_all(call, &self.output.offset)?);
        for (value, (channel, scale)) in out.iter_mut().zip(scales.iter().enumerate().cycle()) {
            *value =
                saturate((*value * scale + offsets.get(channel).unwrap_or(&0.0)).into(), 8) as f32;
        }
        sequence.log_sums.iter().try_for_each(|tensor| tensor.write(call, &log_sums))?;
        sequence.out.write(call, &out)
    }
}
