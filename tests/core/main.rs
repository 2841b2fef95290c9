//! The runtime, devices, streams and the lifetime of everything that queued work uses.

#[path = "../common/mod.rs"]
mod common;
mod emulated;
#[path = "../common/heap.rs"]
mod heap;
#[allow(dead_code, clippy::duplicate_mod, reason = "only its loop is used")]
#[path = "../../examples/pipeline.rs"]
mod pipeline;
mod portable;

const IGNORE_EMULATOR: bool = true;
