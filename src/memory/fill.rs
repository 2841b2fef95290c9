//! Setting every element to one value, which the runtime offers only for bytes and, lately, words.

use bytemuck::Pod;

use super::DeviceBuffer;
use crate::call::call;
use crate::error::Result;
use crate::product::Feature;
use crate::stream::{Stream, Work};

/// How much of a pattern the host builds for a blocking fill.
const HOST_CHUNK_BYTES: usize = 1 << 20;

/// How many elements start a queued fill. Copies within the device then double them, at offsets
/// that are multiples of 64 bytes, which some releases require.
const SEED_ELEMENTS: usize = 64;

/// The `N` bytes that `value` repeats, if it does.
fn period<const N: usize>(value: &impl Pod) -> Option<[u8; N]> {
    let (chunks, []) = bytemuck::bytes_of(value).as_chunks::<N>() else {
        return None;
    };
    chunks
        .first()
        .copied()
        .filter(|first| chunks.iter().all(|chunk| chunk == first))
}

impl<T: Pod> DeviceBuffer<T> {
    /// Sets every element to `value`. Blocks.
    #[doc(alias = "aclrtMemset")]
    pub fn fill(&self, value: T) -> Result<()> {
        let bytes @ 1.. = self.0.bytes() else {
            return Ok(());
        };
        if let Some([byte]) = period(&value) {
            self.0.resource.wait_idle()?;
            let address = self.0.address.get();
            // SAFETY: the buffer has `bytes` bytes, and the fill ends before the call returns.
            return unsafe {
                call!(
                    self.device(),
                    aclrtMemset(address, bytes, byte.into(), bytes)
                )
            };
        }
        let chunk = vec![value; HOST_CHUNK_BYTES.div_ceil(size_of::<T>()).min(self.len())];
        (0..self.len()).step_by(chunk.len()).try_for_each(|start| {
            let len = chunk.len().min(self.len() - start);
            self.slice(start..start + len)?
                .copy_from_slice(&chunk[..len])
        })
    }
}

impl Stream {
    /// Queues setting every element of `buffer` to `value`.
    ///
    /// That is one task if `value` repeats one byte, as zero does, or with [`Feature::WordFill`]
    /// four bytes. Otherwise it is a small upload and a logarithmic number of copies.
    #[doc(alias("aclrtMemsetAsync", "aclrtMemsetD32Async"))]
    pub fn fill<T: Pod>(&self, buffer: &DeviceBuffer<T>, value: T) -> Result<()> {
        let bytes @ 1.. = buffer.0.bytes() else {
            return Ok(());
        };
        let (device, address, stream) = (self.device(), buffer.0.address.get(), self.as_raw());
        if let Some([byte]) = period(&value) {
            // SAFETY: the buffer has `bytes` bytes, and is kept alive.
            return self.enqueue(Work::Other, [buffer.used()], |_| unsafe {
                call!(
                    device,
                    aclrtMemsetAsync(address, bytes, byte.into(), bytes, stream)
                )
            });
        }
        if let Some(word) = period(&value).map(u32::from_ne_bytes)
            && address.cast::<u32>().is_aligned()
            && device.supports(Feature::WordFill)
        {
            // SAFETY: the buffer has `bytes / 4` aligned words, and is kept alive.
            return self.enqueue(Work::Other, [buffer.used()], |_| unsafe {
                call!(
                    device,
                    aclrtMemsetD32Async(address, bytes, word, bytes / 4, stream)
                )
            });
        }
        let mut filled = SEED_ELEMENTS.min(buffer.len());
        self.upload(
            &device.pinned_from(&vec![value; filled])?,
            &buffer.slice(..filled)?,
        )?;
        while filled < buffer.len() {
            let len = filled.min(buffer.len() - filled);
            self.copy(&buffer.slice(..len)?, &buffer.slice(filled..filled + len)?)?;
            filled += len;
        }
        Ok(())
    }
}
