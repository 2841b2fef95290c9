//! Device and pinned memory, and the copies between them.

mod batch;
mod buffer;
mod copy;
mod fill;
mod growable;
mod guard;
mod peer;
mod pinned;
mod pool;
mod span;
mod strided;
mod transfer;

pub use buffer::{AllocationPolicy, DeviceBuffer};
pub use growable::GrowableBuffer;
pub use guard::{ReadGuard, WriteGuard};
pub use pinned::PinnedBuffer;
pub use pool::{Pool, PoolUsage};
#[cfg(feature = "ops")]
pub(crate) use span::resolve;
pub use strided::Rows;
