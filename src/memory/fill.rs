//! Setting every element to one value, which the runtime offers only for bytes and, lately, words.

use std::array;

use bytemuck::Pod;

use super::DeviceBuffer;
use crate::call::call;
use crate::error::{Error, Result};
use crate::product::Feature;
use crate::quirk::Quirk;
use crate::stream::{Stream, Work};

/// How much of a pattern the host builds for a blocking fill.
const HOST_CHUNK_BYTES: usize = 1 << 20;

/// The alignment that the vendor asks of both sides of a queued copy within a device.
const COPY_ALIGNMENT: usize = 64;

/// The most that one word fill is given under [`Quirk::UploadsWordFill`]: a page.
const MAX_UPLOADED_WORD_FILL: usize = 4096;

/// The `N` bytes that a run of `value` repeats, if it does. `value` is not zero-sized.
fn period<const N: usize>(value: &impl Pod) -> Option<[u8; N]> {
    let bytes = bytemuck::bytes_of(value);
    let byte = |index: usize| bytes[index % bytes.len()];
    let repeats = (0..bytes.len()).all(|index| byte(index) == byte(index + N));
    repeats.then(|| array::from_fn(byte))
}

impl<T: Pod> DeviceBuffer<T> {
    /// Sets every element to `value`. Blocks.
    #[doc(alias = "aclrtMemset")]
    pub fn fill(&self, value: T) -> Result<()> {
        let bytes @ 1.. = self.0.bytes() else {
            return Ok(());
        };
        if let Some([byte]) = period(&value) {
            let address = self.0.address.get();
            // SAFETY: the buffer has `bytes` bytes, and the fill ends before the call returns.
            return self.0.resource.overwrite(self.0.addresses(), || unsafe {
                call!(self.device(), aclrtMemset(address, bytes, byte.into(), bytes))
            });
        }
        let chunk = vec![value; HOST_CHUNK_BYTES.div_ceil(size_of::<T>()).min(self.len())];
        (0..self.len()).step_by(chunk.len()).try_for_each(|start| {
            let len = chunk.len().min(self.len() - start);
            self.slice(start..start + len)?.copy_from_slice(&chunk[..len])
        })
    }
}

impl Stream {
    /// Queues setting every element of `buffer` to `value`.
    ///
    /// That is one runtime call if `value` repeats one byte, as zero does. With
    /// [`Feature::WordFill`], so is a two- or four-byte value in up to 4 KiB of whole, aligned
    /// words. Anything else is a small fill or upload, and a logarithmic number of copies.
    #[doc(alias("aclrtMemsetAsync", "aclrtMemsetD32Async"))]
    #[doc(alias("cudaMemsetAsync", "memset_zeros"))]
    pub fn fill<T: Pod>(&self, buffer: &DeviceBuffer<T>, value: T) -> Result<()> {
        let bytes @ 1.. = buffer.0.bytes() else {
            return Ok(());
        };
        self.admit_write(&buffer.0)?;
        let (device, address, stream) = (self.device(), buffer.0.address.get(), self.as_raw());
        if let Some([byte]) = period(&value) {
            // SAFETY: the buffer has `bytes` bytes, and is kept alive.
            return self.enqueue(Work::Other, [buffer.used()], |_| unsafe {
                call!(device, aclrtMemsetAsync(address, bytes, byte.into(), bytes, stream))
            });
        }
        if let Some(word) = period(&value).map(u32::from_ne_bytes)
            && address.cast::<u32>().is_aligned()
            && bytes.is_multiple_of(4)
            && device.supports(Feature::WordFill)
        {
            let most =
                if device.has(Quirk::UploadsWordFill) { MAX_UPLOADED_WORD_FILL } else { bytes };
            let seeded = bytes.min(most);
            // SAFETY: the buffer has `seeded / 4` aligned words, and is kept alive.
            let outcome = self.enqueue(Work::Other, [buffer.used()], |_| unsafe {
                call!(device, aclrtMemsetD32Async(address, seeded, word, seeded / 4, stream))
            });
            if !matches!(outcome, Err(Error::Unsupported { .. })) {
                outcome?;
                return self.repeat(&buffer.cast()?, seeded, 4);
            }
        }
        let head = unaligned_head(buffer);
        let seed_len = (head.div_ceil(size_of::<T>()) + COPY_ALIGNMENT).min(buffer.len());
        let seed = device.pinned_zeroed(seed_len)?;
        seed.write()?.fill(value);
        self.upload(&seed, &buffer.slice(..seed_len)?)?;
        self.repeat(&buffer.cast()?, seed_len * size_of::<T>(), size_of::<T>())
    }

    /// Spreads a pattern of `period` bytes from the first `seeded` bytes over the whole buffer, by
    /// doubling it with copies between aligned addresses. Unless the seed is the whole buffer, it
    /// must have [`COPY_ALIGNMENT`] periods after the buffer's first aligned address.
    fn repeat(&self, buffer: &DeviceBuffer<u8>, seeded: usize, period: usize) -> Result<()> {
        if seeded == buffer.len() {
            return Ok(());
        }
        let (head, unit) = (unaligned_head(buffer), COPY_ALIGNMENT * period);
        let body = buffer.slice(head..)?;
        // A multiple of both the alignment and the period, as is each double of it.
        let mut filled = (seeded - head) / unit * unit;
        while filled < body.len() {
            let len = filled.min(body.len() - filled);
            self.copy(&body.slice(..len)?, &body.slice(filled..filled + len)?)?;
            filled += len;
        }
        Ok(())
    }
}

/// The number of bytes before the buffer's first address that is aligned for a copy.
fn unaligned_head<T: Pod>(buffer: &DeviceBuffer<T>) -> usize {
    buffer.as_raw().addr().wrapping_neg() % COPY_ALIGNMENT
}
