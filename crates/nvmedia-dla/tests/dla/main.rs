//! Tests on the emulator: its C functions, and the safe API above them.

mod adoption;
mod fences;
mod loading;
mod return_codes;
mod rules;
mod support;
mod teardown;
mod tensors;

#[allow(dead_code, reason = "the example's `main`")]
#[path = "../../examples/fence_pipeline.rs"]
mod pipeline;
