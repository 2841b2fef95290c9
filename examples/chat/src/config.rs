//! A model's sizes, from its `config.json`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::files::{Files, read_json};
use crate::rotary::Rotary;

/// The fields have the names and the defaults of `transformers`.
#[derive(Clone, Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: Option<usize>,
    rms_norm_eps: Option<f64>,
    hidden_act: Option<String>,
    #[serde(default)]
    pub attention_bias: bool,
    #[serde(default)]
    pub mlp_bias: bool,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    rope_theta: Option<f64>,
    /// `rope_scaling` is its name before `transformers` 5.
    rope_parameters: Option<Rotary>,
    rope_scaling: Option<Rotary>,
    /// The tokens that end a text.
    #[serde(skip)]
    pub stop_tokens: Vec<u32>,
}

impl Config {
    /// Reads and checks the configuration.
    pub fn load(files: &Files) -> Result<Self> {
        let json: Value = read_json(&files.require(&["config.json"])?)?;
        let kind = &json["model_type"];
        ensure!(
            kind == "llama",
            "{files} has the architecture {kind}, and this program runs only \"llama\""
        );
        ensure!(
            json["quantization_config"].is_null(),
            "{files} is quantised, and this program needs float weights"
        );
        let mut config = Self::deserialize(&json)
            .map_err(Into::into)
            .and_then(Self::checked)
            .with_context(|| format!("cannot use the config.json of {files}"))?;
        let generation = files.any(&["generation_config.json"])?;
        let generation: Value = generation.map_or(Ok(Value::Null), |path| read_json(&path))?;
        let stop = [&generation, &json]
            .map(|json| &json["eos_token_id"])
            .into_iter()
            .find(|ids| !ids.is_null());
        let ids = stop
            .iter()
            .flat_map(|ids| ids.as_array().map_or(std::slice::from_ref(*ids), Vec::as_slice));
        config.stop_tokens = ids.filter_map(|id| id.as_u64()?.try_into().ok()).collect();
        Ok(config)
    }

    fn checked(self) -> Result<Self> {
        let activation = self.hidden_act.as_deref().unwrap_or("silu");
        ensure!(
            ["silu", "swish"].contains(&activation),
            "hidden_act is {activation}, and must be silu"
        );
        let (heads, key_heads) = (self.num_attention_heads, self.key_heads());
        ensure!(
            heads > 0 && key_heads > 0 && heads % key_heads == 0,
            "{heads} attention heads cannot share {key_heads} key heads"
        );
        let sizes = [
            self.vocab_size,
            self.hidden_size,
            self.intermediate_size,
            self.num_hidden_layers,
            heads,
            self.head_size(),
        ];
        ensure!(
            sizes.iter().all(|size| (1..1 << 24).contains(size)),
            "a size is 0 or too large: {sizes:?}"
        );
        ensure!(
            self.head_size().is_multiple_of(2),
            "the head size is {}, and must be even",
            self.head_size()
        );
        self.rotary().frequencies(self.head_size(), self.context())?;
        Ok(self)
    }

    pub fn key_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    /// The most tokens that a text can have.
    pub fn context(&self) -> usize {
        self.max_position_embeddings.unwrap_or(2048)
    }

    pub fn epsilon(&self) -> f64 {
        self.rms_norm_eps.unwrap_or(1e-6)
    }

    pub fn rotary(&self) -> Rotary {
        let mut rotary =
            self.rope_scaling.clone().or(self.rope_parameters.clone()).unwrap_or_default();
        rotary.rope_theta = rotary.rope_theta.or(self.rope_theta);
        rotary
    }
}
