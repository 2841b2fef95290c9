//! One contiguous copy out of the several that a batch or a 2D copy can turn into.

use super::span::Span;
use crate::call::{Handle, call};
use crate::error::Result;
use crate::stream::Stream;
use crate::sys;

#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub from: Handle,
    pub to: Handle,
    pub bytes: usize,
}

impl Transfer {
    /// A copy of `len` elements between the starts of two spans.
    pub fn new<T>(from: &Span<T>, to: &Span<T>, len: usize) -> Self {
        Self { from: from.address, to: to.address, bytes: len * size_of::<T>() }
    }

    /// # Safety
    ///
    /// Both sides must have `bytes` bytes, and be among the uses of the `enqueue` on `stream` that
    /// this is called from.
    pub unsafe fn submit(self, stream: &Stream, kind: sys::aclrtMemcpyKind) -> Result<()> {
        let (from, to, bytes) = (self.from.get(), self.to.get(), self.bytes);
        // SAFETY: the caller vouches for both sides.
        unsafe {
            call!(stream.device(), aclrtMemcpyAsync(to, bytes, from, bytes, kind, stream.as_raw()))
        }
    }
}
