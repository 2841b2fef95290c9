//! The model on a device, made of operators.
//!
//! The token and the position live on the device, and attention masks the cache instead of
//! narrowing it. Every step so has the same shapes and addresses, and one graph serves them all.

use aclrt::ops::{self, Element, Precision, Tensor};
use aclrt::{Device, DeviceBuffer, Product, Result, Stream};

use super::{CONTEXT, EPSILON, HEAD_WIDTH, HEADS, HIDDEN, VOCABULARY, WIDTH, Weights};

/// Which part of every MLP's hidden width a device computes.
#[derive(Clone, Copy)]
pub struct Shard {
    pub rank: usize,
    pub ranks: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { rank: 0, ranks: 1 };
}

/// The weights, and the state of one sequence.
pub struct Decoder {
    tokens: Tensor,
    positions: Tensor,
    layers: Vec<Layer>,
    final_norm: Tensor,
    logits: Tensor,
    /// For each position, a row that is 1 there and 0 elsewhere.
    slots: Tensor,
    /// For each position, what to add to the scores so that later positions get no attention.
    masks: Tensor,
    one: Tensor,
    /// What a step reads, and then replaces with its prediction.
    token: Tensor,
    position: Tensor,
}

/// The matrices are transposed views, with a column for each output.
struct Layer {
    attention_norm: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    output: Tensor,
    mlp_norm: Tensor,
    gate: Tensor,
    up: Tensor,
    down: Tensor,
    /// The KV cache, as head × position × width.
    keys: Tensor,
    values: Tensor,
}

fn upload<T: Element>(device: &Device, values: &[T], shape: &[usize]) -> Result<Tensor> {
    Tensor::new(&device.buffer_from(values)?, shape)
}

fn upload_matrix(device: &Device, values: &[f32], inputs: usize) -> Result<Tensor> {
    upload(device, values, &[values.len() / inputs, inputs])?.transpose(0, 1)
}

impl Layer {
    fn new(device: &Device, weights: &super::Layer, shard: Shard) -> Result<Self> {
        let matrix = |values| upload_matrix(device, values, WIDTH);
        let part = HIDDEN * shard.rank / shard.ranks..HIDDEN * (shard.rank + 1) / shard.ranks;
        let rows = part.start * WIDTH..part.end * WIDTH;
        let columns = weights.down.chunks(HIDDEN).map(|row| &row[part.clone()]);
        let cache = || upload(device, &[0.0f32; CONTEXT * WIDTH], &[HEADS, CONTEXT, HEAD_WIDTH]);
        Ok(Self {
            attention_norm: upload(device, &weights.attention_norm, &[WIDTH])?,
            query: matrix(&weights.query)?,
            key: matrix(&weights.key)?,
            value: matrix(&weights.value)?,
            output: matrix(&weights.output)?,
            mlp_norm: upload(device, &weights.mlp_norm, &[WIDTH])?,
            gate: matrix(&weights.gate[rows.clone()])?,
            up: matrix(&weights.up[rows])?,
            down: upload_matrix(device, &columns.collect::<Vec<_>>().concat(), part.len())?,
            keys: cache()?,
            values: cache()?,
        })
    }

    fn attention(&self, math: Math, x: &Tensor, slot: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let by_head = |matrix| math.matmul(x, matrix)?.reshape(&[HEADS, 1, HEAD_WIDTH]);
        for (cache, matrix) in [(&self.keys, &self.key), (&self.values, &self.value)] {
            let entry = math.empty(cache.shape())?;
            ops::mul(math.0, slot, &by_head(matrix)?, &entry)?;
            math.accumulate(cache, &entry)?;
        }
        let scores = math.matmul(&by_head(&self.query)?, &self.keys.transpose(1, 2)?)?;
        let (masked, shares) = (math.empty(scores.shape())?, math.empty(scores.shape())?);
        let scale = (HEAD_WIDTH as f32).sqrt().recip();
        ops::add(math.0, mask, &scores, scale.into(), &masked)?;
        ops::softmax(math.0, &masked, -1, &shares)?;
        let attended = math.matmul(&shares, &self.values)?;
        math.matmul(&attended.reshape(&[1, WIDTH])?, &self.output)
    }

    fn mlp(&self, math: Math, x: &Tensor) -> Result<Tensor> {
        let (gate, up) = (math.matmul(x, &self.gate)?, math.matmul(x, &self.up)?);
        let gated = math.empty(gate.shape())?;
        ops::silu(math.0, &gate, &gated)?;
        ops::mul(math.0, &gated, &up, &gated)?;
        math.matmul(&gated, &self.down)
    }
}

impl Decoder {
    pub fn new(device: &Device, weights: &Weights, shard: Shard) -> Result<Self> {
        let table = |entry: fn(usize, usize) -> f32| {
            let entries = (0..CONTEXT * CONTEXT).map(|at| entry(at / CONTEXT, at % CONTEXT));
            upload(device, &entries.collect::<Vec<_>>(), &[CONTEXT, CONTEXT])
        };
        let layers = weights.layers.iter().map(|layer| Layer::new(device, layer, shard));
        Ok(Self {
            tokens: upload(device, &weights.tokens, &[VOCABULARY, WIDTH])?,
            positions: upload(device, &weights.positions, &[CONTEXT, WIDTH])?,
            layers: layers.collect::<Result<_>>()?,
            final_norm: upload(device, &weights.final_norm, &[WIDTH])?,
            logits: upload_matrix(device, &weights.logits, WIDTH)?,
            slots: table(|row, column| if column == row { 1.0 } else { 0.0 })?,
            masks: table(|row, column| if column > row { -1e4 } else { 0.0 })?,
            one: upload(device, &[1], &[1])?,
            token: upload(device, &[0], &[1])?,
            position: upload(device, &[0], &[1])?,
        })
    }

    /// Queues the work for one token. `reduce` must sum a buffer in place over all the shards.
    pub fn step(
        &self,
        stream: &Stream,
        mut reduce: impl FnMut(&DeviceBuffer<f32>) -> Result<()>,
    ) -> Result<()> {
        let math = Math(stream);
        let x = math.row(&self.tokens, &self.token)?;
        math.accumulate(&x, &math.row(&self.positions, &self.position)?)?;
        let slot = math.row(&self.slots, &self.position)?.reshape(&[CONTEXT, 1])?;
        let mask = math.row(&self.masks, &self.position)?;
        for layer in &self.layers {
            let normed = math.norm(&x, &layer.attention_norm)?;
            math.accumulate(&x, &layer.attention(math, &normed, &slot, &mask)?)?;
            let mixed = layer.mlp(math, &math.norm(&x, &layer.mlp_norm)?)?;
            reduce(&mixed.buffer()?)?;
            math.accumulate(&x, &mixed)?;
        }
        let logits = math.matmul(&math.norm(&x, &self.final_norm)?, &self.logits)?;
        ops::argmax(stream, &logits, -1, false, &self.token)?;
        ops::add(stream, &self.position, &self.one, 1.into(), &self.position)
    }

    /// The `count` tokens that greedily follow `prompt`. `step` queues one [step](Self::step) on
    /// `stream`, or a replay of one. The host waits only at the end.
    pub fn generate(
        &self,
        stream: &Stream,
        prompt: &[i32],
        count: usize,
        mut step: impl FnMut() -> Result<()>,
    ) -> Result<Vec<i32>, Box<dyn std::error::Error + Send + Sync>> {
        let steps = super::steps(prompt, count)?;
        let mut sequence = prompt.to_vec();
        sequence.resize(prompt.len() + count, 0);
        let sequence = stream.device().buffer_from(&sequence)?;
        stream.fill(&self.position.buffer()?, 0)?;
        for cache in self.layers.iter().flat_map(|layer| [&layer.keys, &layer.values]) {
            stream.fill(&cache.buffer()?, 0.0f32)?;
        }
        let token = self.token.buffer()?;
        for position in 0..steps {
            if position < prompt.len() {
                stream.copy(&sequence.slice(position..=position)?, &token)?;
            }
            step()?;
            let next = position + 1;
            if next >= prompt.len() {
                stream.copy(&token, &sequence.slice(next..=next)?)?;
            }
        }
        stream.synchronize()?;
        Ok(sequence.slice(prompt.len()..)?.to_vec()?)
    }
}

/// Operators on one stream, with outputs from its pool.
#[derive(Clone, Copy)]
struct Math<'a>(&'a Stream);

impl Math<'_> {
    fn empty(self, shape: &[usize]) -> Result<Tensor> {
        Tensor::new(&self.0.scratch::<f32>(shape.iter().product())?, shape)
    }

    fn accumulate(self, sum: &Tensor, x: &Tensor) -> Result<()> {
        ops::add(self.0, sum, x, 1.0f32.into(), sum)
    }

    fn row(self, table: &Tensor, index: &Tensor) -> Result<Tensor> {
        let out = self.empty(&[1, table.shape()[1]])?;
        ops::embedding(self.0, table, index, &out)?;
        Ok(out)
    }

    fn norm(self, x: &Tensor, gains: &Tensor) -> Result<Tensor> {
        let (out, rstd) = (self.empty(x.shape())?, self.empty(&[1, 1])?);
        ops::rms_norm(self.0, x, gains, EPSILON.into(), &out, &rstd)?;
        Ok(out)
    }

    /// For operands with the same number of axes.
    fn matmul(self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let last = a.shape().len() - 1;
        let out = self.empty(&[&a.shape()[..last], &b.shape()[last..]].concat())?;
        let precision = match self.0.device().product() {
            Product::AtlasTraining | Product::AtlasInference => Precision::AllowReduced,
            _ => Precision::Keep,
        };
        ops::matmul(self.0, a, b, &out, precision)?;
        Ok(out)
    }
}
