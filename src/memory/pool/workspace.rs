//! Memory that an operator uses only while it runs.

use std::sync::atomic::Ordering::Relaxed;

use super::cache::{Request, Taken, Taker};
use super::ranges::Shelf;
use crate::call::Handle;
use crate::device::Use;
use crate::error::Result;
use crate::memory::DeviceBuffer;
use crate::memory::span::bytes_of;
use crate::stream::Stream;

pub(crate) struct Workspace<'a> {
    stream: &'a Stream,
    pub address: Handle,
    /// Only this stream can use such a block, so it needs no resource, and so no heap allocation.
    taken: Option<Taken>,
    /// For a graph to keep, or while the pool is off.
    buffer: Option<DeviceBuffer<u8>>,
}

impl Stream {
    /// At least `bytes`, which is not zero, for work that this thread queues before dropping it.
    pub(crate) fn workspace(&self, bytes: usize) -> Result<Workspace<'_>> {
        let (stream, device) = (self, self.device());
        let buffer = match self.recorder() {
            _ if device.cache().is_bypassed.load(Relaxed) => device.buffer(bytes)?,
            Some(recorder) => match recorder.branch_of_group(self) {
                Some(branch) => recorder.arena.workspace(branch, bytes)?,
                None => self.scratch(bytes)?,
            },
            None => {
                let taker = Taker::Stream(Shelf::stream(self.raw().state.index()));
                let taken = device.take(Request::new(bytes_of::<u8>(bytes)?, taker))?;
                let address = taken.address;
                return Ok(Workspace { stream, address, taken: Some(taken), buffer: None });
            }
        };
        Ok(Workspace { stream, address: buffer.0.address, taken: None, buffer: Some(buffer) })
    }
}

impl Workspace<'_> {
    /// What the work must list among its uses.
    pub fn used(&self) -> Option<Use<'_>> {
        self.buffer.as_ref().map(Use::from)
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        if let Some(Taken { block, mark, .. }) = self.taken.take() {
            let (device, latest) = (self.stream.device(), self.stream.raw().state.latest());
            let mark = mark.map_or(latest, |earlier| earlier.max(latest));
            device.cache().put_behind(block, mark, device.ledger());
        }
    }
}
