//! Stream-ordered allocation from a cache.

use bytemuck::Pod;

use super::span::{Span, bytes_of};
use super::{AllocationPolicy, DeviceBuffer};
use crate::device::{Block, Device, Resource};
use crate::error::Result;
use crate::fork;
use crate::stream::Stream;

/// A device's cache of dropped buffers, which [`Stream::scratch`] hands out again. It works on
/// every product, and once warm makes no runtime call.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let stream = device.stream()?;
/// for _ in 0..100 {
///     let scratch = stream.scratch::<f32>(1024)?;
///     stream.fill(&scratch, 0.0)?;
/// }
/// assert_eq!(device.pool().usage().cached, 4096); // one block served every round
/// device.pool().trim();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pool(Device);

/// What a [`Pool`] holds, in bytes. Sizes are rounded up by at most an eighth, to at least 512.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// In buffers that are alive, or that a graph holds.
    pub in_use: usize,
    /// The most that was ever in use.
    pub peak: usize,
    /// Kept for reuse.
    pub cached: usize,
}

impl Device {
    /// This device's pool.
    pub fn pool(&self) -> Pool {
        Pool(self.clone())
    }
}

impl Pool {
    /// How much the pool has lent and cached.
    pub fn usage(&self) -> PoolUsage {
        let usage = (!fork::is_child()).then(|| self.0.cache().usage());
        let (in_use, peak, cached) = usage.unwrap_or_default();
        PoolUsage { in_use, peak, cached }
    }

    /// Gives the cached memory back to the runtime, each block once its work is known to have
    /// ended. This never waits. Any allocation that would fail does the same first.
    pub fn trim(&self) {
        if !fork::is_child() {
            self.0.cache().trim(self.0.ledger());
            self.0.ledger().collect_all();
            self.0.ledger().run_user_code();
        }
    }
}

impl Stream {
    /// Takes `len` elements with unspecified values from the device's [`Pool`], to which they
    /// return when dropped.
    ///
    /// The buffer is ordinary, except that earlier work *on this stream* may still be using its
    /// memory. So use it here first, and order other streams behind this one with an event, as for
    /// any data. A recording stream gets only memory that is idle.
    #[doc(alias("aclrtMemPoolMallocAsync", "alloc"))]
    #[inline]
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        fork::check()?;
        let device = self.device();
        let bytes @ 1.. = bytes_of::<T>(len)? else {
            return device.buffer(len);
        };
        let size = Block::size_for(bytes);
        let block = match self.cached_block(size) {
            Some(free) => free,
            None => self.new_block(size)?,
        };
        let address = block.address;
        // SAFETY: the block has at least `bytes` bytes. It carries its marks from one life to the
        // next, so it is freed only after all the work that ever used it.
        Ok(DeviceBuffer(unsafe { Span::new(Resource::pooled(device, block), address, len) }))
    }

    #[inline(always)]
    fn cached_block(&self, size: usize) -> Option<Box<Block>> {
        let device = self.device();
        device.cache().take(size, self.raw().state.index(), !self.is_recording(), device.ledger())
    }

    #[cold]
    fn new_block(&self, size: usize) -> Result<Box<Block>> {
        let device = self.device();
        // Other streams may have finished with their blocks, unseen by the host.
        for (stream, crowded) in device.cache().held_back(size) {
            device.ledger().poll(stream, crowded);
        }
        // So may graphs, with what their task groups used to hold.
        device.ledger().collect();
        if let Some(free) = self.cached_block(size) {
            return Ok(free);
        }
        let (address, object) = device.malloc(size, AllocationPolicy::default())?;
        Ok(device.cache().adopt(address, size, self.raw().state.index(), object))
    }
}
