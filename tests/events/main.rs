//! Events, notifies, value waits, host callbacks and futures.

#[path = "../common/mod.rs"]
mod common;
mod emulated;
mod portable;
mod support;
