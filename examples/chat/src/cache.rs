//! The paged cache of one sequence's keys and values, and attention over it.

use std::ops::Range;

use aclrt::Stream;
use aclrt::ops::{self, Attention, AttentionLayout, CacheWrite, DataType, Masking, Tensor};
use anyhow::Result;

use crate::Model;
use crate::model::Heads;
use crate::weights::to_bits;

/// The tokens in a page. Attention for a prompt needs a multiple of 128.
const PAGE: usize = 128;

/// The side of the causal mask, which is the same for every length.
const MASK: usize = 2048;

/// What the layers need to know of some tokens' positions.
pub struct Positions {
    /// Both are 1 × token × 1 × width.
    pub cos: Tensor,
    pub sin: Tensor,
    /// Where in the cache each token goes. It holds only slots that [`Cache::new`] has made.
    slots: Tensor,
}

pub struct Cache {
    /// The keys and the values of each layer, as page × token × head × width.
    layers: Vec<[Tensor; 2]>,
    /// The sequence's pages, in its order.
    table: Tensor,
    mask: Tensor,
    /// Those of all the tokens that there is room for.
    all: Positions,
    /// Those of the token that a decode step works on. A graph needs them at a fixed address.
    pub current: Positions,
}

impl Cache {
    /// A cache with room for `tokens`.
    pub fn new(model: &Model, tokens: usize) -> Result<Self> {
        let (config, device, data_type) = (&model.config, model.device(), model.data_type());
        let (pages, width) = (tokens.div_ceil(PAGE), config.head_size());
        let shape = [pages, PAGE, config.key_heads(), width];
        let empty = || {
            Tensor::new(&device.buffer::<u16>(shape.iter().product())?, &shape)?
                .reinterpret(data_type)
        };
        let layers = (0..config.num_hidden_layers).map(|_| Ok([empty()?, empty()?]));

        // A server takes each page from a free list that all sequences share, so they are in no order.
        let table: Vec<i32> = (0..pages.try_into()?).rev().collect();
        let slots =
            (0..tokens).map(|at| i32::try_from(table[at / PAGE] as usize * PAGE + at % PAGE));
        let slots: Vec<_> = slots.collect::<Result<_, _>>()?;
        let (frequencies, gain) = config.rotary().frequencies(width, config.context())?;
        let positions = |len: usize| {
            let angles = (0..len).flat_map(|at| {
                frequencies.iter().chain(&frequencies).map(move |turn| at as f64 * turn)
            });
            let of_angles = |function: fn(f64) -> f64| {
                let values = Vec::from_iter(
                    angles.clone().map(|angle| to_bits((gain * function(angle)) as f32, data_type)),
                );
                Tensor::new(&device.buffer_from(&values)?, &[1, len, 1, width])?
                    .reinterpret(data_type)
            };
            let slots = Tensor::new(&device.buffer_from(&slots[..len])?, &[len])?;
            anyhow::Ok(Positions { cos: of_angles(f64::cos)?, sin: of_angles(f64::sin)?, slots })
        };
        let mask = Vec::from_iter((0..MASK * MASK).map(|at| u8::from(at % MASK > at / MASK)));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            table: Tensor::new(&device.buffer_from(&table)?, &[1, pages])?,
            mask: Tensor::new(&device.buffer_from(&mask)?, &[MASK, MASK])?
                .reinterpret(DataType::Bool)?,
            all: positions(tokens)?,
            current: positions(1)?,
        })
    }

    /// The positions of a part of the sequence. One that there is no room for is an error.
    pub fn positions(&self, range: Range<usize>) -> Result<Positions> {
        let Positions { cos, sin, slots } = &self.all;
        Ok(Positions {
            cos: cos.narrow(1, range.clone())?,
            sin: sin.narrow(1, range.clone())?,
            slots: slots.narrow(0, range)?,
        })
    }

    /// Queues the copies that make `position` the [`current`](Self::current) one.
    pub fn move_to(&self, stream: &Stream, position: usize) -> Result<()> {
        let (to, from) = (&self.current, self.positions(position..position + 1)?);
        ops::assign(stream, &to.cos, &from.cos)?;
        ops::assign(stream, &to.sin, &from.sin)?;
        Ok(ops::assign(stream, &to.slots, &from.slots)?)
    }

    /// Stores a layer's new keys and values. `positions` are from this cache.
    pub fn store(
        &self,
        stream: &Stream,
        layer: usize,
        heads: &Heads,
        positions: &Positions,
    ) -> Result<()> {
        let ([keys, values], slots) = (&self.layers[layer], &positions.slots);
        assert!(
            [&self.all, &self.current]
                .iter()
                .any(|own| own.slots.bytes().as_raw() == slots.bytes().as_raw())
        );
        // SAFETY: the device does not check the slots. These are this cache's own, as just checked.
        // `new` made each from a page of the cache and a row below `PAGE`, and `move_to` only
        // copies one of them.
        unsafe {
            ops::scatter_kv_cache(
                stream,
                &heads.key,
                keys,
                slots,
                &heads.value,
                values,
                &CacheWrite::new(),
            )
        }?;
        Ok(())
    }

    /// Attention of `query` to a layer's first `len` tokens, of which the queries are the last.
    pub fn attend(
        &self,
        stream: &Stream,
        layer: usize,
        query: &Tensor,
        len: usize,
        out: &Tensor,
    ) -> Result<()> {
        let [keys, values] = &self.layers[layer];
        let (&[tokens, heads, width], &[pages, _, key_heads, _]) = (query.shape(), keys.shape())
        else {
            unreachable!("queries have three axes, and caches four");
        };
        let lengths = [len as i64];
        let mut options = Attention::new(AttentionLayout::Bsnd, heads as u32)
            .kv_heads(key_heads as u32)
            .paged(&self.table, PAGE as u32)
            .kv_lengths(&lengths);
        if tokens > 1 {
            options = options.mask(&self.mask).masking(Masking::CausalFromEnd);
        }
        let by_token = |cache: &Tensor| cache.reshape(&[pages, PAGE, key_heads * width]);
        let (query, out) = (query.unsqueeze(0)?, out.unsqueeze(0)?);
        Ok(ops::fused_attention_v2(
            stream,
            &query,
            &[&by_token(keys)?],
            &[&by_token(values)?],
            &out,
            &options,
        )?)
    }
}
