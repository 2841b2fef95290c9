//! Binaries, their kernels, and launching them.

mod args;
mod binary;
mod compile;
mod config;
mod function;
mod hidden;
mod launch;
mod list;
mod options;
mod source;

pub use args::{KernelArg, KernelArgs};
pub use binary::Binary;
pub use compile::Compiled;
pub use config::{EngineType, LaunchConfig};
pub use function::{Kernel, KernelType, LaunchPath};
pub use hidden::HiddenArgs;
pub use list::ArgList;
pub use options::{AiCpuMode, BinaryOptions, CoreType};
pub use source::Source;
