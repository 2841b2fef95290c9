//! Device and pinned memory, and the copies between them.

mod batch;
mod buffer;
mod copy;
mod fill;
mod growable;
mod guard;
mod host;
mod peer;
mod pinned;
mod pool;
mod span;
mod strided;
mod transfer;

pub use buffer::{AllocationPolicy, DeviceBuffer};
pub use growable::GrowableBuffer;
pub use guard::{ReadGuard, WriteGuard};
pub(crate) use host::zeroed_vec;
pub use pinned::PinnedBuffer;
pub use pool::{Pool, PoolUsage};
#[cfg(feature = "ops")]
pub(crate) use span::resolve;
pub use strided::Rows;
