//! Stream-ordered allocation from a cache.

mod arena;
mod cache;
mod order;
mod ranges;
mod supply;
#[cfg(feature = "ops")]
mod workspace;

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

pub(crate) use self::arena::{Arena, Branches, Tenancy};
pub(crate) use self::cache::{Block, Cache};
use self::cache::{Request, Taken, Taker};
use self::ranges::Shelf;
use super::DeviceBuffer;
use super::span::{Span, bytes_of};
use crate::device::{Device, Resource};
use crate::error::Result;
use crate::fork;
use crate::stream::Stream;

/// The device memory that [`Stream::scratch`] lends. It splits and merges free blocks, grows in
/// place where the product has virtual memory, and once warm makes no runtime call.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let stream = device.stream()?;
/// for len in 1..=1000 {
///     let scratch = stream.scratch::<f32>(1024 * len)?;
///     stream.fill(&scratch.slice(..1)?, 0.0)?;
/// }
/// assert_eq!(device.pool().usage().peak, 4096 * 1000);
/// device.pool().trim();
/// assert_eq!(device.pool().usage().cached, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pool(Device);

/// What a [`Pool`] holds, in bytes. Sizes are rounded up by at most an eighth, to at least 512.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

    fn take(&self, request: Request) -> Result<Taken> {
        let taken = self.cache().take(request, self.ledger(), std::convert::identity);
        taken.map_or_else(|| self.grow_pool(request), Ok)
    }

    #[inline(always)]
    fn pooled<T: Pod>(&self, len: usize, taker: Taker) -> Result<DeviceBuffer<T>> {
        let request = Request::new(bytes_of::<T>(len)?, taker);
        let lend =
            |Taken { block, address, mark, .. }| (Resource::pooled(self, block, mark), address);
        let (resource, address) = match self.cache().take(request, self.ledger(), lend) {
            Some(lent) => lent,
            None => lend(self.grow_pool(request)?),
        };
        // SAFETY: the block has that many bytes. The marks of its memory go from one owner to the
        // next, so that is freed only after all the work that ever used it.
        Ok(DeviceBuffer(unsafe { Span::new(resource, address, len) }))
    }
}

impl Pool {
    /// How much the pool has lent and cached.
    pub fn usage(&self) -> PoolUsage {
        if fork::is_child() { PoolUsage::default() } else { self.0.cache().usage() }
    }

    /// Gives the cached memory back to the runtime, each part once its work is known to have ended.
    /// Cached memory stays only if it shares a page with a live buffer. This never waits.
    ///
    /// A call that makes an object does the same when it runs out of memory, and tries again. A call
    /// that queues work may have queued a part, so it does the same and then fails.
    pub fn trim(&self) {
        if !fork::is_child() {
            self.0.cache().trim(self.0.ledger());
            self.0.ledger().collect_all();
            self.0.ledger().run_user_code();
        }
    }

    /// Turns the pool off or on. While it is off, each new scratch buffer and workspace is an
    /// allocation of exactly its size, as from [`Device::buffer`].
    ///
    /// That is slow, but lets the emulator or a memory checker see where the buffer ends, and so
    /// catch a kernel that overruns it, or reads what it has not written.
    pub fn set_caching(&self, is_caching: bool) {
        self.0.cache().is_bypassed.store(!is_caching, Relaxed);
    }
}

impl Stream {
    /// Takes `len` elements with unspecified values from the device's [`Pool`], to which they
    /// return when dropped.
    ///
    /// The buffer is ordinary, except that earlier work *on this stream* may still be using its
    /// memory. So use it here first, and order other streams behind this one with an event, as for
    /// any data.
    ///
    /// The same holds in a capture, on every replay. So there the graph's own work must write the
    /// buffer: values from outside the graph belong in a [`Device::buffer`].
    #[doc(alias("aclrtMemPoolMallocAsync", "alloc"))]
    #[inline]
    #[doc(alias = "cudaMallocAsync")]
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        fork::check()?;
        let (device, bytes) = (self.device(), bytes_of::<T>(len)?);
        if bytes == 0 || device.cache().is_bypassed.load(Relaxed) {
            return device.buffer(len);
        }
        match self.recorder() {
            None => device.pooled(len, Taker::Stream(Shelf::stream(self.raw().state.index()))),
            Some(recorder) => self.recorded_scratch(recorder.branches.as_ref(), len),
        }
    }

    #[cold]
    fn recorded_scratch<T: Pod>(
        &self,
        branches: Option<&std::sync::Arc<Branches>>,
        len: usize,
    ) -> Result<DeviceBuffer<T>> {
        // An update cannot tell what else is alive at its group's place in the graph.
        let Some(branches) = branches else {
            return self.device().pooled(len, Taker::Other);
        };
        let (resource, address) = branches.tenancy(self.raw().handle, bytes_of::<T>(len)?)?;
        // SAFETY: the tenancy has that many bytes. They leave the arena only after all the work on
        // all of its tenancies.
        Ok(DeviceBuffer(unsafe { Span::new(resource, address, len) }))
    }
}
