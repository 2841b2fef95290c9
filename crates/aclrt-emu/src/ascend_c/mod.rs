//! Ascend C on the host: building a source with the host's C++ compiler, and running the result.
//!
//! The C++ is in the crate's `ascend_c` folder. This module knows nothing of devices.

mod build;
mod cache;
mod compiler;
mod files;
pub(crate) mod process;
mod recipe;
mod scan;

pub(crate) use build::Program;
pub use compiler::host_compiler;
pub(crate) use recipe::Recipe;

/// An error is a message for the user.
type Built<T> = Result<T, String>;
