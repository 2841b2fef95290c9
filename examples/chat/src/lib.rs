//! A Llama-architecture model on an Atlas A2, from its files to its tokens.
//!
//! `model.rs` is the forward pass, `cache.rs` the paged cache and attention, and `engine.rs` the
//! prefill and the captured decode step. The other modules read the model's files.

mod cache;
mod config;
mod engine;
mod files;
mod model;
mod rotary;
mod text;
mod weights;

pub use config::Config;
pub use engine::{Generation, check_prompt};
pub use files::Files;
pub use model::Model;
pub use text::Text;
