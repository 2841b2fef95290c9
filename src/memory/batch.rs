//! Many copies between host and device, queued together.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::span::{Span, require_same_len};
use super::transfer::Transfer;
use super::{DeviceBuffer, PinnedBuffer};
use crate::call::call;
use crate::device::{Device, Use};
use crate::error::{Error, Result};
use crate::product::Feature;
use crate::stream::{Stream, Work};
use crate::{fork, sys};

/// The most entries that every release takes in one call.
const MAX_ENTRIES: usize = 4096;

/// Set once the driver has refused a batch, so that it is asked, and logs an error, only once.
#[derive(Default)]
struct Refused(AtomicBool);

impl Stream {
    /// Queues a list of uploads, each from a pinned buffer into a device buffer of its length.
    ///
    /// The copies run in no particular order, so their destinations must not overlap. The whole
    /// list is checked before any of it is queued, but an error from the runtime can leave a part
    /// queued. With [`Feature::BatchCopy`] this takes one runtime call for each 4,096 entries, and
    /// otherwise, or in a capture, one for each entry.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let (host, cache) = (device.pinned_from(&[1u8, 2, 3, 4])?, device.zeroed::<u8>(6)?);
    /// device.stream()?.upload_batch(&[
    ///     (host.slice(0..2)?, cache.slice(4..6)?),
    ///     (host.slice(2..4)?, cache.slice(0..2)?),
    /// ])?;
    /// assert_eq!(cache.to_vec()?, [3, 4, 0, 0, 1, 2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("aclrtMemcpyBatchAsync", "aclrtMemcpyBatch"))]
    pub fn upload_batch<T: Pod>(
        &self,
        copies: &[(PinnedBuffer<T>, DeviceBuffer<T>)],
    ) -> Result<()> {
        copies.iter().try_for_each(|(_, to)| self.admit_write(&to.0))?;
        let transfers = plan(copies.iter().map(|(from, to)| (&from.0, &to.0)))?;
        let uses =
            copies.iter().flat_map(|(from, to)| [Use::pinned_read(&from.0.resource), to.used()]);
        // SAFETY: the transfers lie within the buffers in `uses`, in that direction.
        unsafe { self.batch(&transfers, uses, sys::ACL_MEMCPY_HOST_TO_DEVICE) }
    }

    /// Queues a list of downloads, under the rules of [`upload_batch`](Self::upload_batch).
    #[doc(alias("aclrtMemcpyBatchAsync", "aclrtMemcpyBatch"))]
    pub fn download_batch<T: Pod>(
        &self,
        copies: &[(DeviceBuffer<T>, PinnedBuffer<T>)],
    ) -> Result<()> {
        let transfers = plan(copies.iter().map(|(from, to)| (&from.0, &to.0)))?;
        let uses =
            copies.iter().flat_map(|(from, to)| [Use::pinned_write(&to.0.resource), from.used()]);
        // SAFETY: the transfers lie within the buffers in `uses`, in that direction.
        unsafe { self.batch(&transfers, uses, sys::ACL_MEMCPY_DEVICE_TO_HOST) }
    }

    /// # Safety
    ///
    /// Each transfer must lie within `uses`, and go the way that `kind` says.
    unsafe fn batch<'a>(
        &self,
        transfers: &[Transfer],
        uses: impl Iterator<Item = Use<'a>>,
        kind: sys::aclrtMemcpyKind,
    ) -> Result<()> {
        fork::check()?;
        if transfers.is_empty() {
            return Ok(());
        }
        let device = self.device();
        let refused = device.shared().extension(|_| Ok(Refused::default()))?;
        // The vendor does not promise that a batch can be captured, and a refusal may spoil it.
        let possible = device.supports(Feature::BatchCopy) && !self.is_recording();
        self.enqueue(Work::Other, uses, |_| {
            for part in transfers.chunks(MAX_ENTRIES) {
                if possible && !refused.0.load(Relaxed) {
                    // SAFETY: the caller vouches for the transfers.
                    match unsafe { self.submit_batch(part, kind) } {
                        // Whatever it queued first is harmless to repeat: no copy changes a source.
                        Err(Error::Unsupported { .. }) => refused.0.store(true, Relaxed),
                        Err(error) => return Err(error),
                        Ok(()) => continue,
                    }
                }
                for transfer in part {
                    // SAFETY: the caller vouches for the transfers.
                    unsafe { transfer.submit(self, kind) }?;
                }
            }
            Ok(())
        })
    }

    /// # Safety
    ///
    /// As for [`Transfer::submit`], for each of `transfers`.
    unsafe fn submit_batch(
        &self,
        transfers: &[Transfer],
        kind: sys::aclrtMemcpyKind,
    ) -> Result<()> {
        let mut sources: Vec<_> = transfers.iter().map(|copy| copy.from.get()).collect();
        let mut destinations: Vec<_> = transfers.iter().map(|copy| copy.to.get()).collect();
        let mut sizes: Vec<_> = transfers.iter().map(|copy| copy.bytes).collect();
        let mut rooms = sizes.clone();
        let mut direction = direction(self.device(), kind);
        let (mut first, mut failed) = (0, usize::MAX);
        // SAFETY: the four arrays have one element for each transfer, which the caller vouches
        // for, and one attribute covers them all. The runtime reads them before it returns.
        unsafe {
            call!(
                self.device(),
                aclrtMemcpyBatchAsync(
                    destinations.as_mut_ptr(),
                    rooms.as_mut_ptr(),
                    sources.as_mut_ptr(),
                    sizes.as_mut_ptr(),
                    transfers.len(),
                    &mut direction,
                    &mut first,
                    1,
                    &mut failed,
                    self.as_raw(),
                )
            )
        }
    }
}

/// Checks the entries, and gives those that have bytes, in the order of their destinations.
fn plan<'a, T: 'a>(
    copies: impl Iterator<Item = (&'a Span<T>, &'a Span<T>)>,
) -> Result<Vec<Transfer>> {
    let mut entries = Vec::with_capacity(copies.size_hint().0);
    for (index, (from, to)) in copies.enumerate() {
        require_same_len(from.len, to.len)?;
        if from.bytes() > 0 {
            entries.push((index, Transfer::new(from, to, from.len)));
        }
    }
    entries.sort_by_key(|(_, transfer)| transfer.to.get());
    for ((one, lower), (other, upper)) in entries.iter().zip(entries.iter().skip(1)) {
        if lower.to.offset(lower.bytes).get() > upper.to.get() {
            return Err(Error::invalid(format!(
                "the destinations of entries {one} and {other} overlap, and a batch has no order: \
                 queue them separately"
            )));
        }
    }
    Ok(entries.into_iter().map(|(_, transfer)| transfer).collect())
}

fn direction(device: &Device, kind: sys::aclrtMemcpyKind) -> sys::aclrtMemcpyBatchAttr {
    let host = sys::aclrtMemLocation { id: 0, type_: sys::ACL_MEM_LOCATION_TYPE_HOST };
    let (from, to) = match kind {
        sys::ACL_MEMCPY_HOST_TO_DEVICE => (host, device.location()),
        _ => (device.location(), host),
    };
    sys::aclrtMemcpyBatchAttr { dstLoc: to, srcLoc: from, rsv: [0; 16] }
}
