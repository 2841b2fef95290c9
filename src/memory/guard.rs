//! The host's borrows of pinned memory.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::slice;

use bytemuck::Pod;

use super::PinnedBuffer;
use crate::error::Result;
use crate::ledger::Loan;

/// The elements' address, made fit for a slice even if they have no bytes.
fn first<T: Pod>(buffer: &PinnedBuffer<T>) -> *mut T {
    if buffer.0.bytes() == 0 { NonNull::dangling().as_ptr() } else { buffer.as_raw() }
}

/// Shared access to a [`PinnedBuffer`]. Until it is dropped, nothing can write to the allocation.
pub struct ReadGuard<'a, T> {
    buffer: &'a PinnedBuffer<T>,
    _loan: Loan<'a>,
}

/// Exclusive access to a [`PinnedBuffer`]. Until it is dropped, nothing else can use the allocation.
pub struct WriteGuard<'a, T>(ReadGuard<'a, T>);

impl<'a, T: Pod> ReadGuard<'a, T> {
    pub(super) fn new(buffer: &'a PinnedBuffer<T>) -> Result<Self> {
        Ok(Self { buffer, _loan: buffer.0.resource.borrow(false, buffer.0.addresses())? })
    }
}

impl<'a, T: Pod> WriteGuard<'a, T> {
    pub(super) fn new(buffer: &'a PinnedBuffer<T>) -> Result<Self> {
        Ok(Self(ReadGuard { buffer, _loan: buffer.0.resource.borrow(true, buffer.0.addresses())? }))
    }
}

impl<T: Pod> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned, is initialised, and holds `Pod` values. The
        // writes queued before the loan have ended, and the loan shuts out new ones.
        unsafe { slice::from_raw_parts(first(self.buffer), self.buffer.len()) }
    }
}

impl<T: Pod> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading, and this loan shuts out readers too.
        unsafe { slice::from_raw_parts_mut(first(self.0.buffer), self.0.buffer.len()) }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
