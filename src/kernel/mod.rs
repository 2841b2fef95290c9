//! Binaries, their kernels, and launching them.

mod args;
mod binary;
mod config;
mod function;
mod launch;
mod list;

pub use args::{KernelArg, KernelArgs};
pub use binary::Binary;
pub use config::LaunchConfig;
pub use function::Kernel;
pub use list::ArgList;
