//! Tests that run unchanged on a device. The `check_*` functions are also run by
//! [`emulated`](crate::emulated) on every product and release.

mod buffers;
pub mod copies;
pub mod fills;
mod graphs;
mod growth;
mod guards;
mod serving;
