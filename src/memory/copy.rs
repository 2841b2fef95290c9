//! Queued copies.

use bytemuck::Pod;

use super::span::{Span, require_same_len};
use super::{DeviceBuffer, PinnedBuffer};
use crate::call::call;
use crate::device::Use;
use crate::error::{Error, Result};
use crate::stream::{Stream, Work};
use crate::sys;

impl Stream {
    /// Queues a copy from pinned memory into a device buffer of the same length.
    #[doc(alias = "aclrtMemcpyAsync")]
    #[inline]
    #[doc(alias("cudaMemcpyAsync", "memcpy_htod"))]
    pub fn upload<T: Pod>(&self, from: &PinnedBuffer<T>, to: &DeviceBuffer<T>) -> Result<()> {
        let uses = [Use::pinned_read(&from.0.resource), to.used()];
        self.memcpy(&from.0, &to.0, uses, sys::ACL_MEMCPY_HOST_TO_DEVICE)
    }

    /// Queues a copy from a device buffer into pinned memory of the same length.
    #[doc(alias = "aclrtMemcpyAsync")]
    #[inline]
    #[doc(alias("cudaMemcpyAsync", "memcpy_dtoh"))]
    pub fn download<T: Pod>(&self, from: &DeviceBuffer<T>, to: &PinnedBuffer<T>) -> Result<()> {
        let uses = [Use::pinned_write(&to.0.resource), from.used()];
        self.memcpy(&from.0, &to.0, uses, sys::ACL_MEMCPY_DEVICE_TO_HOST)
    }

    /// Queues a copy between two device buffers of the same length, which must not partly overlap.
    #[doc(alias = "aclrtMemcpyAsync")]
    #[inline]
    #[doc(alias("cudaMemcpyAsync", "memcpy_dtod"))]
    pub fn copy<T: Pod>(&self, from: &DeviceBuffer<T>, to: &DeviceBuffer<T>) -> Result<()> {
        if from.0.overlaps(&to.0) && from.0.address != to.0.address && from.len() == to.len() {
            return Err(Error::invalid(
                "the two sides of a copy overlap: go through a third buffer",
            ));
        }
        self.memcpy(&from.0, &to.0, [from.used(), to.used()], sys::ACL_MEMCPY_DEVICE_TO_DEVICE)
    }

    /// Refuses to feed a graph through scratch memory that its replay would overwrite first.
    #[inline(always)]
    pub(super) fn admit_write<T>(&self, to: &Span<T>) -> Result<()> {
        if !self.is_recording() {
            to.resource.admit_outside_write()?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn memcpy<T>(
        &self,
        from: &Span<T>,
        to: &Span<T>,
        uses: [Use<'_>; 2],
        kind: sys::aclrtMemcpyKind,
    ) -> Result<()> {
        require_same_len(from.len, to.len)?;
        // Releases before 9.1 refuse empty copies.
        let bytes @ 1.. = from.bytes() else {
            return Ok(());
        };
        self.admit_write(to)?;
        let (from, to) = (from.address.get(), to.address.get());
        // SAFETY: both sides have `bytes` bytes, and `uses` keeps them alive and the host away.
        self.enqueue(
            Work::Other,
            uses,
            #[inline(always)]
            |_| unsafe {
                call!(self.device(), aclrtMemcpyAsync(to, bytes, from, bytes, kind, self.as_raw()))
            },
        )
    }
}
