//! Device and pinned memory, and the copies between them.

mod batch;
mod buffer;
mod copy;
mod fill;
mod growable;
mod guard;
mod host;
mod ipc;
mod mapping;
mod peer;
mod pinned;
mod pool;
mod registered;
mod span;
mod strided;
mod transfer;

pub use buffer::{AllocationPolicy, DeviceBuffer};
pub use growable::GrowableBuffer;
pub use guard::{ReadGuard, WriteGuard};
pub(crate) use host::zeroed_vec;
pub use ipc::{ExportedBuffer, IpcBufferHandle};
pub use pinned::PinnedBuffer;
pub(crate) use pool::{Arena, Block, Branches, Cache, Tenancy};
pub use pool::{Pool, PoolUsage};
pub use registered::RegisterError;
pub(crate) use registered::linux_can_pin;
#[cfg(feature = "ops")]
pub(crate) use span::resolve;
pub use strided::Rows;
