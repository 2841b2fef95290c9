#![doc = include_str!("../README.md")]

mod abi;
mod api;
mod ascend_c;
mod code;
mod emulator;
mod engine;
mod fault;
mod libraries;
mod live;
mod product;
mod select;
mod settings;

pub use api::binary::image;
pub use api::entry::in_call;
pub use api::stand_in::{Kernel, KernelCall, KernelResult, KernelType, register_kernel};
pub use ascend_c::host_compiler;
pub use emulator::{Emulator, Pause};
pub use engine::finding::{Finding, FindingKind};
pub use fault::Fault;
pub use libraries::aclnn::{
    Arguments, ElementType, Plain, Plan, Scalar, Tensor, Value, register_operator,
};
pub use libraries::model::{ModelCall, ModelFile, model_name, register_model};
pub use live::Live;
pub use product::{Product, RecordLayout, Release};
pub use select::{runtime, select};
pub use settings::{Builder, SettingError};
