//! Buffers, copies, fills, guards and the pool.

#[path = "../common/mod.rs"]
mod common;
mod emulated;
mod portable;

use aclrt::{Device, DeviceBuffer, PinnedBuffer, Result};

const MIB: usize = 1 << 20;

/// The values `1..=len`, so that a misplaced or untouched element shows.
fn counting(len: usize) -> Vec<u32> {
    (1..=len as u32).collect()
}

/// A pinned buffer of [`counting`] values, and a zeroed device buffer of the same length.
fn staged(device: &Device, len: usize) -> Result<(PinnedBuffer<u32>, DeviceBuffer<u32>)> {
    Ok((device.pinned_from(&counting(len))?, device.zeroed(len)?))
}

/// A batch that uploads `host` into `buffer` backwards, an element at a time.
fn reversal(
    host: &PinnedBuffer<u32>,
    buffer: &DeviceBuffer<u32>,
) -> Result<Vec<(PinnedBuffer<u32>, DeviceBuffer<u32>)>> {
    (0..host.len())
        .zip((0..buffer.len()).rev())
        .map(|(from, to)| Ok((host.slice(from..=from)?, buffer.slice(to..=to)?)))
        .collect()
}
