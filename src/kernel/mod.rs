//! Binaries, their kernels, and launching them.

mod args;
mod binary;
mod compile;
mod config;
mod cores;
mod function;
mod hidden;
mod image;
mod launch;
mod list;
mod options;
mod resident;
mod source;

pub use args::{DeviceAddress, KernelArg, KernelArgs};
pub use binary::Binary;
pub use compile::Compiled;
pub use config::{EngineType, LaunchConfig};
pub(crate) use function::function_name;
pub use function::{Kernel, KernelType, LaunchPath};
pub use hidden::HiddenArgs;
pub use list::ArgList;
pub use options::{AiCpuMode, BinaryOptions, CoreType};
pub(crate) use resident::Residents;
pub use source::Source;
