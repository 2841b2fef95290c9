//! What a first user meets on a real host: no usable NPU, an old release, a launcher that forks.

#[path = "../common/mod.rs"]
mod common;
mod fork;
mod no_npu;
mod old_release;
