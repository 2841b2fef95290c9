//! Safe bindings for Huawei's CANN/AscendCL runtime.

mod call;
mod callback;
#[cfg(feature = "collective")]
pub mod collective;
mod device;
mod error;
mod event;
mod graph;
mod kernel;
mod ledger;
mod lock;
mod memory;
#[cfg(feature = "ops")]
pub mod ops;
mod product;
mod runtime;
mod stream;
pub mod sys;
mod timeout;

pub use bytemuck::{self, Pod};
pub use callback::Completion;
pub use device::{CoreCounts, Device, MemoryInfo};
pub use error::{ArgumentMismatch, Error, ErrorCode, Exhausted, Failure, Result};
pub use event::*;
pub use graph::*;
pub use half::{bf16, f16};
pub use kernel::*;
pub use memory::*;
pub use product::{Feature, Product};
pub use runtime::Runtime;
pub use stream::*;
