//! The angles of the rotary position embedding.

use std::f64::consts::TAU;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

/// The settings, by their names in `config.json`.
#[derive(Clone, Default, Deserialize)]
pub struct Rotary {
    pub rope_theta: Option<f64>,
    rope_type: Option<String>,
    r#type: Option<String>,
    factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    beta_fast: Option<f64>,
    beta_slow: Option<f64>,
    attention_factor: Option<f64>,
}

impl Rotary {
    /// How far each pair in a head turns from one position to the next, and a gain for them all.
    pub fn frequencies(&self, head_size: usize, context: usize) -> Result<(Vec<f64>, f64)> {
        let (theta, width) = (self.rope_theta.unwrap_or(1e4), head_size as f64);
        let trained = self.original_max_position_embeddings.unwrap_or(context as f64);
        let plain = (0..head_size / 2).map(|pair| theta.powf(-2.0 * pair as f64 / width));
        let kind =
            self.rope_type.as_ref().or(self.r#type.as_ref()).map_or("default", String::as_str);
        // `dynamic` changes nothing within the model's context.
        if let "default" | "dynamic" = kind {
            return Ok((plain.collect(), 1.0));
        }
        let factor = self.factor.with_context(|| format!("rope scaling {kind:?} has no factor"));
        // The other kinds stretch the context. Each slows a pair down by a share of the factor.
        let slow = |frequency: f64, share: f64, factor: f64| {
            frequency * (1.0 + share.clamp(0.0, 1.0) * (1.0 / factor - 1.0))
        };
        Ok(match kind {
            "linear" => {
                let factor = factor?;
                (plain.map(|frequency| frequency / factor).collect(), 1.0)
            }
            "llama3" => {
                let (factor, low, high) = (
                    factor?,
                    self.low_freq_factor.unwrap_or(1.0),
                    self.high_freq_factor.unwrap_or(4.0),
                );
                let share = |frequency| (high - trained * frequency / TAU) / (high - low);
                (plain.map(|frequency| slow(frequency, share(frequency), factor)).collect(), 1.0)
            }
            "yarn" => {
                let factor = factor?;
                let pair_with =
                    |turns: f64| width * (trained / (turns * TAU)).ln() / (2.0 * theta.ln());
                let first = pair_with(self.beta_fast.unwrap_or(32.0)).floor().max(0.0);
                let last = pair_with(self.beta_slow.unwrap_or(1.0)).ceil().min(width - 1.0);
                let share = |pair| (pair as f64 - first) / (last - first).max(1e-3);
                let slowed =
                    plain.enumerate().map(|(pair, frequency)| slow(frequency, share(pair), factor));
                (
                    slowed.collect(),
                    self.attention_factor.unwrap_or(1.0 + 0.1 * factor.max(1.0).ln()),
                )
            }
            _ => bail!("rope scaling {kind:?} is not one of linear, dynamic, llama3 and yarn"),
        })
    }
}
