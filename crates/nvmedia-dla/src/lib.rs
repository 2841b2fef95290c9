#![doc = include_str!("../README.md")]

mod engine;
mod error;
mod fence;
mod ffi;
mod progress;
mod registry;
mod runtime;
mod sync;
pub mod sys;
mod teardown;
mod tensor;

pub use engine::Engine;
pub use error::{Error, MediaStatus, Result, SciError};
pub use fence::{CpuSignaler, Fence};
pub use registry::{MAX_OBJECTS_PER_TYPE, MAX_PRE_FENCES, SyncObjType};
pub use runtime::{Runtime, Version};
pub use sync::{AttrList, ReconciledAttrList, Role, SyncModule, SyncObj};
pub use tensor::{Tensor, TensorDescriptor};

// Every handle can move to, and be shared with, another thread.
const _: () = {
    const fn send_and_sync<T: Send + Sync>() {}
    send_and_sync::<(Runtime, Engine, Tensor, Error)>();
    send_and_sync::<(ReconciledAttrList, Fence, CpuSignaler)>();
};
