//! The forward pass. It only queues work, so the same code runs a prompt and records a graph.

use aclrt::ops::{self, DataType, Precision, RotaryMode, Tensor};
use aclrt::{Device, Stream};
use anyhow::Result;

use crate::cache::Positions;
use crate::weights::Weights;
use crate::{Config, Files};

/// A model's weights on a device.
pub struct Model {
    pub(crate) config: Config,
    embeddings: Tensor,
    layers: Vec<Layer>,
    final_norm: Tensor,
    logits: Linear,
    /// The size of the weights.
    pub bytes: usize,
}

/// Projections that share an input are joined, so that each is one product.
struct Layer {
    attention_norm: Tensor,
    query_key_value: Linear,
    output: Linear,
    mlp_norm: Tensor,
    gate_up: Linear,
    down: Linear,
}

struct Linear {
    /// A transposed view, with a column for each output. The product needs no copy of it.
    weight: Tensor,
    bias: Option<Tensor>,
}

impl Linear {
    /// Joins the projections `parts`, each a name and its number of outputs.
    fn load(
        weights: &mut Weights,
        prefix: &str,
        parts: &[(&str, usize)],
        inputs: usize,
        has_bias: bool,
    ) -> Result<Self> {
        let named = |kind| {
            Vec::from_iter(
                parts.iter().map(|(name, outputs)| (format!("{prefix}{name}.{kind}"), *outputs)),
            )
        };
        Ok(Self {
            weight: weights.join(&named("weight"), &[inputs])?.transpose(0, 1)?,
            bias: has_bias.then(|| weights.join(&named("bias"), &[])).transpose()?,
        })
    }

    fn apply(&self, stream: &Stream, x: &Tensor) -> Result<Tensor> {
        let out = Tensor::scratch(stream, x.data_type(), &[x.shape()[0], self.weight.shape()[1]])?;
        match &self.bias {
            Some(bias) => ops::addmm(
                stream,
                bias,
                x,
                &self.weight,
                1f32.into(),
                1f32.into(),
                &out,
                Precision::Keep,
            ),
            None => ops::matmul(stream, x, &self.weight, &out, Precision::Keep),
        }?;
        Ok(out)
    }
}

impl Layer {
    fn load(weights: &mut Weights, config: &Config, index: usize) -> Result<Self> {
        let &Config {
            hidden_size: hidden, intermediate_size: inner, attention_bias, mlp_bias, ..
        } = config;
        let [queries, keys] = [config.num_attention_heads, config.key_heads()]
            .map(|heads| heads * config.head_size());
        let layer = format!("model.layers.{index}.");
        let (attention, mlp) = (format!("{layer}self_attn."), format!("{layer}mlp."));
        let projections = [("q_proj", queries), ("k_proj", keys), ("v_proj", keys)];
        Ok(Self {
            attention_norm: weights.load(&format!("{layer}input_layernorm.weight"), &[hidden])?,
            query_key_value: Linear::load(
                weights,
                &attention,
                &projections,
                hidden,
                attention_bias,
            )?,
            output: Linear::load(
                weights,
                &attention,
                &[("o_proj", hidden)],
                queries,
                attention_bias,
            )?,
            mlp_norm: weights
                .load(&format!("{layer}post_attention_layernorm.weight"), &[hidden])?,
            gate_up: Linear::load(
                weights,
                &mlp,
                &[("gate_proj", inner), ("up_proj", inner)],
                hidden,
                mlp_bias,
            )?,
            down: Linear::load(weights, &mlp, &[("down_proj", hidden)], inner, mlp_bias)?,
        })
    }

    fn mlp(&self, stream: &Stream, x: &Tensor) -> Result<Tensor> {
        let gate_up = self.gate_up.apply(stream, x)?;
        let gated =
            Tensor::scratch(stream, x.data_type(), &[x.shape()[0], gate_up.shape()[1] / 2])?;
        ops::swiglu(stream, &gate_up, -1, &gated)?;
        self.down.apply(stream, &gated)
    }
}

/// A layer's queries, keys and values, each as token × head × width.
pub(crate) struct Heads {
    pub query: Tensor,
    pub key: Tensor,
    pub value: Tensor,
}

impl Model {
    /// Copies the weights to `device`, with a progress bar if stderr is a terminal.
    pub fn load(files: &Files, config: Config, device: &Device) -> Result<Self> {
        let weights = &mut Weights::open(files, device)?;
        let (vocabulary, hidden) = (config.vocab_size, config.hidden_size);
        let embeddings = weights.load("model.embed_tokens.weight", &[vocabulary, hidden])?;
        let layers =
            (0..config.num_hidden_layers).map(|index| Layer::load(weights, &config, index));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            final_norm: weights.load("model.norm.weight", &[hidden])?,
            logits: match config.tie_word_embeddings {
                true => Linear { weight: embeddings.transpose(0, 1)?, bias: None },
                false => Linear::load(weights, "", &[("lm_head", vocabulary)], hidden, false)?,
            },
            bytes: weights.bytes,
            embeddings,
            config,
        })
    }

    pub(crate) fn device(&self) -> &Device {
        self.embeddings.device()
    }

    pub(crate) fn data_type(&self) -> DataType {
        self.embeddings.data_type()
    }

    /// Runs `tokens` through the layers, and gives the last one's final state.
    ///
    /// `attend` gets a layer's index and heads. It must store the keys and values, and give the
    /// result of attention.
    pub(crate) fn forward(
        &self,
        stream: &Stream,
        tokens: &Tensor,
        positions: &Positions,
        mut attend: impl FnMut(usize, Heads) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let len = tokens.len();
        let mut residual =
            Tensor::scratch(stream, self.data_type(), &[len, self.config.hidden_size])?;
        ops::embedding(stream, &self.embeddings, tokens, &residual)?;
        let mut x = self.norm(stream, &mut residual, None, &self.layers[0].attention_norm)?;
        for (index, layer) in self.layers.iter().enumerate() {
            let heads = self.heads(stream, &layer.query_key_value.apply(stream, &x)?, positions)?;
            let attended = attend(index, heads)?;
            let change =
                layer.output.apply(stream, &attended.reshape(&[len, attended.len() / len])?)?;
            x = self.norm(stream, &mut residual, Some(&change), &layer.mlp_norm)?;
            let next_norm =
                self.layers.get(index + 1).map_or(&self.final_norm, |next| &next.attention_norm);
            x = self.norm(stream, &mut residual, Some(&layer.mlp(stream, &x)?), next_norm)?;
        }
        Ok(x.narrow(0, len - 1..)?)
    }

    /// Stores the most likely token after `state` in `token`.
    pub(crate) fn predict(&self, stream: &Stream, state: &Tensor, token: &Tensor) -> Result<()> {
        Ok(ops::argmax(stream, &self.logits.apply(stream, state)?, -1, false, token)?)
    }

    /// Adds `change` to the residual, and gives the norm of the result, in one kernel.
    fn norm(
        &self,
        stream: &Stream,
        residual: &mut Tensor,
        change: Option<&Tensor>,
        gain: &Tensor,
    ) -> Result<Tensor> {
        let like = |x: &Tensor| Tensor::scratch(stream, x.data_type(), x.shape());
        let (out, epsilon) = (like(residual)?, self.config.epsilon());
        let rstd = Tensor::scratch(stream, DataType::F32, &[residual.shape()[0], 1])?;
        if let Some(change) = change {
            let sum = like(residual)?;
            ops::add_rms_norm(
                stream,
                residual,
                change,
                gain,
                epsilon,
                &out,
                Some(&rstd),
                Some(&sum),
            )?;
            *residual = sum;
        } else {
            ops::rms_norm(stream, residual, gain, epsilon, &out, &rstd)?;
        }
        Ok(out)
    }

    /// Cuts the joined projection into heads, and rotates the queries and keys to their positions.
    fn heads(&self, stream: &Stream, joined: &Tensor, positions: &Positions) -> Result<Heads> {
        let (queries, keys) = (self.config.num_attention_heads, self.config.key_heads());
        let all =
            joined.reshape(&[1, joined.shape()[0], queries + 2 * keys, self.config.head_size()])?;
        let rotated = |x: Tensor| {
            let out = Tensor::scratch(stream, x.data_type(), x.shape())?;
            ops::rotary_embedding(
                stream,
                &x,
                &positions.cos,
                &positions.sin,
                RotaryMode::Half,
                &out,
            )?;
            out.select(0, 0)
        };
        let mut value = all.narrow(2, queries + keys..)?.select(0, 0)?;
        if !value.is_contiguous() {
            let copy = Tensor::scratch(stream, value.data_type(), value.shape())?;
            ops::assign(stream, &copy, &value)?;
            value = copy;
        }
        Ok(Heads {
            query: rotated(all.narrow(2, ..queries)?)?,
            key: rotated(all.narrow(2, queries..queries + keys)?)?,
            value,
        })
    }
}
