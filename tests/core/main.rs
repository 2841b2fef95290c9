//! The runtime, devices, streams and the lifetime of everything that queued work uses.

#[path = "../common/mod.rs"]
mod common;
mod emulated;
#[path = "../common/heap.rs"]
mod heap;
mod portable;

const IGNORE_EMULATOR: bool = true;
