//! Failing calls and random programs, neither of which may crash, hang or leak in silence.
//!
//! The default run is a seeded sample. `ACLRT_TEST_SWEEP=full` fails every call of every example,
//! and `ACLRT_TEST_SEEDS=0..10000` chooses the random programs.

#[path = "../common/mod.rs"]
mod common;
mod examples;
mod memory;
mod models;
mod programs;
mod regressions;
mod sweep;
mod trial;
