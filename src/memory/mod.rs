//! Device and pinned memory, and the copies between them.

mod buffer;
mod copy;
mod fill;
mod guard;
mod pinned;
mod pool;
mod span;

pub use buffer::{AllocationPolicy, DeviceBuffer};
pub use guard::{ReadGuard, WriteGuard};
pub use pinned::PinnedBuffer;
pub use pool::{Pool, PoolUsage};
