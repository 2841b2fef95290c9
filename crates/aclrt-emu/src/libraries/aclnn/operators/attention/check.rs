//! What attention accepts, and the views that each sequence of the batch then works on.

use super::super::prelude::*;
use super::layout::{Layout, Span};
use super::run::{Attention, Cached, Pages, Sequence, Sight, Source};
use super::{Quantization, Request};

/// The side of the triangular mask that the sparse modes 2 to 4 take.
const TRIANGLE: usize = 2048;

/// The sizes of a call.
#[derive(Clone, Copy)]
struct Sizes {
    batch: usize,
    /// The tokens that the query's tensor has room for in each sequence.
    queries: usize,
    heads: usize,
    key_heads: usize,
    width: usize,
}

impl Request {
    pub(super) fn plan(self, query: Tensor, out: Tensor) -> KernelResult<Plan> {
        let (layout, out_layout) = Layout::parse(&self.layout, self.has_packed_layouts)?;
        query.require_type(HALVES)?;
        out.require_type(&[if self.output.scale.is_some() { I8 } else { query.kind }])?;
        let (heads, key_heads) = self.head_counts()?;
        let (query, out) = (layout.view(&query, heads)?, out_layout.view(&out, heads)?);
        let [stored_batch, queries, _, width] = query.axes()?;
        require!(
            stored_batch <= 65536 && width <= 512,
            "the batch may be 65536, and the head size 512"
        );
        let is_decode = queries == 1 && !layout.is_packed();
        require!(
            is_decode || width % 16 == 0,
            "the head size is {width}, and must be a multiple of 16 for more than one token"
        );
        require!(!is_decode || layout == out_layout, "{} needs more than one token", self.layout);
        require!((0..=3).contains(&self.precision), "there is no innerPrecise {}", self.precision);

        let lengths = self.query_lengths.as_deref().filter(|_| !is_decode);
        let spans = match layout.is_packed() {
            true => Span::packed("actualSeqLengths", lengths, queries)?,
            false => Span::padded("actualSeqLengths", lengths, stored_batch, queries)?,
        };
        let sizes = Sizes { batch: spans.len(), queries, heads, key_heads, width };
        let sources = |tensors| self.sources(tensors, layout, sizes);
        let (keys, values) = (sources(&self.keys)?, sources(&self.values)?);
        let (key, value) = (&self.keys[0], &self.values[0]);
        key.require_type(&[query.kind, I8]).and(value.require_type(&[key.kind]))?;
        let Some(value_width) = values.first().map(Source::width) else {
            return Ok(Plan::new(|_| Ok(())));
        };
        require!(
            keys[0].width() == width,
            "the keys have heads of {}, and the query of {width}",
            keys[0].width()
        );
        if !layout.is_packed() {
            self.keys
                .iter()
                .zip(&self.values)
                .try_for_each(|(key, value)| value.require_shape(&key.shape))?;
        }
        require!(
            keys.iter().map(Source::len).eq(values.iter().map(Source::len)),
            "the keys and the values differ in length"
        );
        out.require_shape(&[stored_batch, queries, heads, value_width])?;
        let rotary = self.rotary_parts(layout, &query, sizes)?;
        require!(
            !layout.is_packed()
                || matches!((width, value_width), (128, 128) | (192, 128 | 192))
                || (width == 512 && rotary.is_some()),
            "a packed layout needs heads of 128 or 192, or of 512 with rotary parts, and these have {width}"
        );

        let longest = keys.iter().map(Source::len).max().unwrap_or_default();
        // With pages, a device reads the mask and the bias up to the end of the last page.
        let reach = if self.table.is_some() {
            longest.next_multiple_of(self.page_len as usize)
        } else {
            longest
        };
        let (mask, triangle) = self.masks(is_decode, sizes, reach)?;
        let bias = self.bias.as_ref().map(|bias| {
            bias.require_type(&[query.kind]).and(bias.axes::<4>())?;
            by_score(bias, sizes, heads, reach)
        });
        let bias = bias.transpose()?;
        let scales = self.cache_scales(key.kind == I8, query.kind, sizes)?;
        let log_sums = self.log_sums.as_ref().map(|sums| {
            let layout = if layout.is_packed() { Layout::Tnd } else { Layout::Bnsd };
            let sums = layout.view(sums, heads)?;
            sums.require_type(&[F32])
                .and(sums.require_shape(&[stored_batch, queries, heads, 1]))
                .map(|()| sums)
        });
        let log_sums = log_sums.transpose()?;
        if let Some(sink) = &self.sink {
            sink.require_type(FLOATS).and(sink.require_shape(&[heads]))?;
        }

        let mut sequences = Vec::new();
        for (index, ((span, keys), values)) in spans.into_iter().zip(keys).zip(values).enumerate() {
            let len = keys.len();
            let part = |tensor: &Tensor| {
                tensor.select(0, index)?.narrow(1, 0..span.len)?.narrow(2, 0..len)
            };
            let cached = |source, Quantization { scale, offset, .. }: &Quantization| {
                let part = |tensor: &Tensor| tensor.select(0, index)?.narrow(0, 0..len);
                let (scale, offset) =
                    (scale.as_ref().map(part).transpose()?, offset.as_ref().map(part).transpose()?);
                KernelResult::Ok(Cached { source, scale, offset })
            };
            // The rows past a sequence's length are written too, as zeros.
            let whole = if layout.is_packed() { span } else { Span { len: queries, ..span } };
            let rotary = rotary
                .as_ref()
                .map(|(query, keys)| span.of(query).map(|query| (query, keys[index].clone())));
            sequences.push(Sequence {
                query: span.of(&query)?,
                keys: cached(keys, &scales[0])?,
                values: cached(values, &scales[1])?,
                rotary: rotary.transpose()?,
                mask: mask.as_ref().map(part).transpose()?,
                bias: bias.as_ref().map(part).transpose()?,
                sight: self.sight(is_decode, len as i64 - span.len as i64),
                out: whole.of(&out)?,
                log_sums: log_sums.as_ref().map(|sums| whole.of(sums)).transpose()?,
            });
        }
        let output = self.output.per_channel(&[F32, query.kind.max(Bf16)], [heads, value_width])?;
        let attention =
            Attention { sequences, scale: self.scale as f32, sink: self.sink, triangle, output };
        Ok(Plan::new(move |call| attention.run(call)).reducing())
    }

    fn head_counts(&self) -> KernelResult<(usize, usize)> {
        let (heads, key_heads) =
            (self.heads, if self.key_heads == 0 { self.heads } else { self.key_heads });
        require!((1..=256).contains(&heads), "numHeads is {heads}, and must be 1 to 256");
        require!(
            key_heads > 0 && heads % key_heads == 0 && heads / key_heads <= 64,
            "numKeyValueHeads is {key_heads}, and must divide {heads} heads into groups of at most 64"
        );
        Ok((heads as usize, key_heads as usize))
    }

    /// Where each sequence's keys, or values, are.
    fn sources(
        &self,
        tensors: &[Tensor],
        layout: Layout,
        sizes: Sizes,
    ) -> KernelResult<Vec<Source>> {
        const NAME: &str = "actualSeqLengthsKv";
        let (Sizes { batch, key_heads, .. }, lengths) = (sizes, self.key_lengths.as_deref());
        let [tensor] = tensors else {
            require!(
                !tensors.is_empty()
                    && tensors.len() == batch
                    && batch <= 256
                    && self.table.is_none()
                    && !layout.is_packed(),
                "the keys and values must be one tensor each or, without pages, one for each of up to 256 sequences"
            );
            let source = |(index, tensor): (usize, &Tensor)| {
                let (view, first) =
                    (layout.view(tensor, key_heads)?, layout.view(&tensors[0], key_heads)?);
                view.require_type(&[first.kind]).and(view.require_shape(&[
                    1,
                    view.shape[1],
                    key_heads,
                    first.shape[3],
                ]))?;
                let own =
                    lengths.map(|lengths| &lengths[index.min(lengths.len().saturating_sub(1))..]);
                Span::padded(NAME, own, 1, view.shape[1])?[0].of(&view).map(Source::Dense)
            };
            return tensors.iter().enumerate().map(source).collect();
        };
        let Some(table) = &self.table else {
            let view = layout.view(tensor, key_heads)?;
            let spans = match layout.is_packed() {
                true => Span::packed(NAME, lengths, view.shape[1])?,
                false => Span::padded(NAME, lengths, view.shape[0], view.shape[1])?,
            };
            require!(
                spans.len() == batch,
                "`{}` has {} sequences, and the query {batch}",
                view.name,
                spans.len()
            );
            return spans.into_iter().map(|span| span.of(&view).map(Source::Dense)).collect();
        };
        let cache = layout.view_pages(tensor, key_heads)?;
        let ([pages, page_len, ..], [_, listed]) = (cache.axes::<4>()?, table.axes()?);
        table.require_type(&[I32]).and(table.require_shape(&[batch, listed]))?;
        let unit =
            if sizes.queries > 1 && !layout.is_packed() { 128 } else { 32 / cache.kind.size() };
        require!(
            self.page_len == page_len as i64
                && (1..=512).contains(&page_len)
                && page_len % unit == 0,
            "blockSize is {}, and must be the cache's {page_len}, at most 512, and here a multiple of {unit}",
            self.page_len
        );
        require!(lengths.is_some_and(|lengths| !lengths.is_empty()), "`blockTable` needs `{NAME}`");
        let spans = Span::padded(NAME, lengths, batch, listed * page_len)?;
        let needed: usize = spans.iter().map(|span| span.len.div_ceil(page_len)).sum();
        require!(needed <= pages, "the sequences take {needed} pages, and the cache has {pages}");
        let source = |Span { batch, len, .. }| {
            let table = table.select(0, batch)?.narrow(0, 0..len.div_ceil(page_len))?;
            Ok(Source::Paged(Pages { cache: cache.clone(), table, len }))
        };
        spans.into_iter().map(source).collect()
    }

    /// The view of the query's rotary part, and where that of each sequence's keys is.
    fn rotary_parts(
        &self,
        layout: Layout,
        query: &Tensor,
        sizes: Sizes,
    ) -> KernelResult<Option<(Tensor, Vec<Source>)>> {
        const WIDTH: usize = 64;
        let (of_query, of_keys) = match &self.rotary {
            [Some(of_query), Some(of_keys)] => (layout.view(of_query, sizes.heads)?, of_keys),
            [None, None] => return Ok(None),
            _ => return Err("`queryRope` and `keyRope` must be given together".into()),
        };
        of_query.require_type(&[query.kind]).and(of_keys.require_type(&[query.kind]))?;
        of_query.require_shape(&[&query.shape[..3], &[WIDTH]].concat())?;
        let (sources, keys) = (
            self.sources(std::slice::from_ref(of_keys), layout, sizes)?,
            self.sources(&self.keys, layout, sizes)?,
        );
        require!(
            sources
                .iter()
                .zip(&keys)
                .all(|(part, keys)| part.width() == WIDTH && part.len() == keys.len()),
            "`keyRope` must be like the keys, with heads of {WIDTH}"
        );
        require!(
            (sizes.width == 512 && sizes.key_heads == 1)
                || (sizes.width == 128 && layout.is_packed()),
            "rotary parts need one key head of 512, or heads of 128 in a packed layout"
        );
        Ok(Some((of_query, sources)))
    }

    /// A mask with a value for each score, or else the fixed triangle of a sparse mode.
    fn masks(
        &self,
        is_decode: bool,
        sizes: Sizes,
        reach: usize,
    ) -> KernelResult<(Option<Tensor>, Option<Tensor>)> {
        let mode = if is_decode { 0 } else { self.sparse_mode };
        require!((0..=4).contains(&mode), "there is no sparseMode {mode}");
        let Some(mask) = &self.mask else {
            require!(mode == 0, "sparseMode {mode} needs `attenMask`");
            return Ok((None, None));
        };
        mask.require_type(&[Bool, U8, I8]).and(mask.require_rank(2..=4))?;
        if mode >= 2 {
            let is_square =
                mask.shape.ends_with(&[TRIANGLE; 2]) && mask.len() == TRIANGLE * TRIANGLE;
            require!(
                is_square && mask.is_contiguous(),
                "sparseMode {mode} needs a contiguous `attenMask` of 2048 × 2048"
            );
            return Ok((None, Some(mask.packed(&[TRIANGLE; 2]))));
        }
        let mask = match mask.rank() {
            2 if is_decode => mask.with_unit_axis(1).with_unit_axis(1),
            2 => mask.with_unit_axis(0).with_unit_axis(0),
            3 => mask.with_unit_axis(1),
            _ => mask.clone(),
        };
        Ok((Some(by_score(&mask, sizes, 1, reach)?), None))
    }

    /// For a sequence with `extra` more keys than queries.
    fn sight(&self, is_decode: bool, extra: i64) -> Sight {
        let [before, after] = self.band;
        match self.sparse_mode {
            _ if is_decode || self.mask.is_none() => Sight::ALL,
            0 => Sight { before, after },
            2 => Sight { after: 0, ..Sight::ALL },
            3 => Sight { after: extra, ..Sight::ALL },
            4 => Sight { before: before.saturating_sub(extra), after: after.saturating_add(extra) },
            _ => Sight::ALL,
        }
    }

    /// The scales and offsets of the keys and of the values, as batch × token × head × width.
    fn cache_scales(
        &self,
        is_quantized: bool,
        kind: ElementType,
        sizes: Sizes,
    ) -> KernelResult<[Quantization; 2]> {
        let Sizes { batch, key_heads, width, .. } = sizes;
        let of = |index: usize| {
            let mut own = self.separate[index].clone();
            if own.scale.is_none() {
                let half = |both: &Tensor| {
                    require!(
                        both.shape.first() == Some(&2),
                        "the first axis of `{}` must have length 2",
                        both.name
                    );
                    both.select(0, index)
                };
                own = self.joint.map(half)?;
            }
            require!(
                own.scale.is_some() == is_quantized,
                "keys and values of I8 need their scales, and others have none"
            );
            let spread =
                |tensor: &Tensor, tokens| tensor.expand(&[batch, tokens, key_heads, width]);
            match own.mode {
                _ if !is_quantized => Ok(own),
                0 => own
                    .per_channel(&[kind], [key_heads, width])?
                    .map(|tensor| spread(tensor, usize::MAX)),
                1 => own.map(|tensor| {
                    let tokens = tensor.row_len();
                    tensor.require_type(&[F32])?;
                    spread(
                        &tensor.filled_as(&[batch, tokens])?.with_unit_axis(2).with_unit_axis(2),
                        tokens,
                    )
                }),
                mode => {
                    Err(format!("the emulator has the antiquant modes 0 and 1, and not {mode}")
                        .into())
                }
            }
        };
        Ok([of(0)?, of(1)?])
    }
}

impl Quantization {
    fn map(&self, change: impl Fn(&Tensor) -> KernelResult<Tensor>) -> KernelResult<Self> {
        let Self { scale, offset, mode } = self;
        if let Some(offset) = offset {
            offset.require_like(
                scale.as_ref().ok_or_else(|| format!("`{}` needs its scale", offset.name))?,
            )?;
        }
        Ok(Self {
            scale: scale.as_ref().map(&change).transpose()?,
            offset: offset.as_ref().map(&change).transpose()?,
            mode: *mode,
        })
    }

    /// One value, or one for each channel, as head × width.
    fn per_channel(&self, types: &[ElementType], shape: [usize; 2]) -> KernelResult<Self> {
        self.map(|tensor| {
            tensor.require_type(types)?;
            tensor.filled_as(if tensor.len() == 1 { &[] } else { &shape })?.expand(&shape)
        })
    }
}

/// A tensor of batch × head × query × key, whose batch may be 1 and whose last axes may be padded.
fn by_score(tensor: &Tensor, sizes: Sizes, heads: usize, keys: usize) -> KernelResult<Tensor> {
    let [_, own_heads, rows, columns] = tensor.axes()?;
    require!(
        own_heads == heads && rows >= sizes.queries && columns >= keys,
        "`{}` has shape {:?}, and must cover {heads} heads, {} queries and {keys} keys",
        tensor.name,
        tensor.shape,
        sizes.queries
    );
    tensor.expand(&[sizes.batch, heads, rows, columns])
}
