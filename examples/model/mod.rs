//! A small decoder-only transformer with seeded weights, on the [`host`] and on a device.

#![allow(dead_code, reason = "each example uses a part")]

mod decoder;
pub mod host;

pub use decoder::{Decoder, Shard};

pub const VOCABULARY: usize = 48;
/// The length of a token's vector.
pub const WIDTH: usize = 16;
pub const HEADS: usize = 2;
pub const HEAD_WIDTH: usize = WIDTH / HEADS;
/// The width inside the MLP.
pub const HIDDEN: usize = 32;
pub const LAYERS: usize = 2;
/// The positions that the KV cache has room for.
pub const CONTEXT: usize = 24;
pub const EPSILON: f32 = 1e-5;

/// Every matrix is row-major, with a row for each of its outputs.
pub struct Weights {
    /// A row for each token.
    pub tokens: Vec<f32>,
    /// A row for each position.
    pub positions: Vec<f32>,
    pub layers: Vec<Layer>,
    pub final_norm: Vec<f32>,
    pub logits: Vec<f32>,
}

pub struct Layer {
    pub attention_norm: Vec<f32>,
    pub query: Vec<f32>,
    pub key: Vec<f32>,
    pub value: Vec<f32>,
    pub output: Vec<f32>,
    pub mlp_norm: Vec<f32>,
    pub gate: Vec<f32>,
    pub up: Vec<f32>,
    pub down: Vec<f32>,
}

impl Weights {
    pub fn seeded(seed: u64) -> Self {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        Self {
            tokens: random.matrix(VOCABULARY, WIDTH),
            positions: random.matrix(CONTEXT, WIDTH),
            layers: (0..LAYERS).map(|_| random.layer()).collect(),
            final_norm: random.gains(),
            logits: random.matrix(VOCABULARY, WIDTH),
        }
    }
}

struct Random(fastrand::Rng);

impl Random {
    /// Values that keep a vector's size about the same.
    fn matrix(&mut self, outputs: usize, inputs: usize) -> Vec<f32> {
        let bound = (3.0 / inputs as f32).sqrt();
        let value = |_| (2.0 * self.0.f32() - 1.0) * bound;
        (0..outputs * inputs).map(value).collect()
    }

    fn gains(&mut self) -> Vec<f32> {
        (0..WIDTH).map(|_| 0.5 + self.0.f32()).collect()
    }

    fn layer(&mut self) -> Layer {
        Layer {
            attention_norm: self.gains(),
            query: self.matrix(WIDTH, WIDTH),
            key: self.matrix(WIDTH, WIDTH),
            value: self.matrix(WIDTH, WIDTH),
            output: self.matrix(WIDTH, WIDTH),
            mlp_norm: self.gains(),
            gate: self.matrix(HIDDEN, WIDTH),
            up: self.matrix(HIDDEN, WIDTH),
            down: self.matrix(WIDTH, HIDDEN),
        }
    }
}

/// The steps that `count` tokens after `prompt` take, if they fit the model.
fn steps(prompt: &[i32], count: usize) -> Result<usize, String> {
    let known = |&token: &i32| (0..VOCABULARY as i32).contains(&token);
    if prompt.is_empty() || !prompt.iter().all(known) {
        return Err(format!("a prompt needs tokens, each below {VOCABULARY}"));
    }
    match count.saturating_add(prompt.len() - 1) {
        steps @ ..=CONTEXT => Ok(steps),
        steps => Err(format!("{steps} positions exceed the context of {CONTEXT}")),
    }
}
