//! Binaries, run-time compilation and launches.

#[path = "../common/mod.rs"]
mod common;
mod emulated;
mod portable;
mod source;
