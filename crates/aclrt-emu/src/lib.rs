#![doc = include_str!("../README.md")]

mod abi;
mod api;
mod code;
mod collective;
mod emulator;
mod engine;
mod fault;
mod finding;
mod live;
mod ops;
mod product;
mod select;
mod settings;
mod stand_in;

pub use abi::in_call;
pub use api::binary::image;
pub use emulator::{Emulator, Pause};
pub use fault::Fault;
pub use finding::{Finding, FindingKind};
pub use live::Live;
pub use product::{Product, RecordLayout, Release};
pub use select::{runtime, select};
pub use settings::{Builder, SettingError};
pub use stand_in::{Kernel, KernelCall, KernelResult, KernelType, register_kernel};
