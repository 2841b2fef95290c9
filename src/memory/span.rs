//! A typed range of an allocation: what device and pinned buffers have in common.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::call::Handle;
use crate::device::Resource;
use crate::error::{Error, Result};

/// The size of `len` elements, if an allocation can be that large.
#[inline]
pub(crate) fn bytes_of<T>(len: usize) -> Result<usize> {
    match len.checked_mul(size_of::<T>()) {
        Some(bytes) if isize::try_from(bytes).is_ok() => Ok(bytes),
        _ => Err(Error::SizeOverflow { len, element_size: size_of::<T>() }),
    }
}

#[inline]
pub(super) fn require_same_len(from: usize, to: usize) -> Result<()> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { from, to }) }
}

/// The indices that `range` names among `len` elements.
pub(crate) fn resolve(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => Some(start),
        Bound::Excluded(start) => start.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound() {
        Bound::Included(last) => last.checked_add(1),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => Ok(start..end),
        _ => Err(Error::OutOfRange {
            start: start.unwrap_or(usize::MAX),
            end: end.unwrap_or(usize::MAX),
            len,
        }),
    }
}

/// `len` elements at `address`, all inside the allocation that `resource` keeps alive.
pub(crate) struct Span<T> {
    pub resource: Arc<Resource>,
    /// Null for an allocation of no bytes.
    pub address: Handle,
    pub len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl<T> Span<T> {
    /// # Safety
    ///
    /// `len` elements at `address` must lie in memory that stays valid while `resource` is alive
    /// or in use by queued work.
    #[inline]
    pub unsafe fn new(resource: Arc<Resource>, address: Handle, len: usize) -> Self {
        Self { resource, address, len, element: PhantomData }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub fn addresses(&self) -> Range<usize> {
        let start = self.address.get().addr();
        start..start + self.bytes()
    }

    pub fn share(&self) -> Self {
        // SAFETY: it is the same range.
        unsafe { Self::new(self.resource.clone(), self.address, self.len) }
    }

    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = resolve(range, self.len)?;
        let address = self.address.offset(range.start * size_of::<T>());
        // SAFETY: the range lies within this one.
        Ok(unsafe { Self::new(self.resource.clone(), address, range.len()) })
    }

    pub fn cast<U>(&self) -> Result<Span<U>> {
        let (bytes, size, name) = (self.bytes(), size_of::<U>(), type_name::<U>());
        if bytes.checked_rem(size) != Some(0) {
            return Err(Error::invalid(format!(
                "cannot cast {bytes} bytes to `{name}`, whose size is {size}"
            )));
        }
        if bytes > 0 {
            require_aligned::<U>(self.address)?;
        }
        // SAFETY: these are the same bytes.
        Ok(unsafe { Span::new(self.resource.clone(), self.address, bytes / size) })
    }

    /// Whether the two share a byte.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.address.get().addr(), other.address.get().addr());
        ours < theirs + other.bytes() && theirs < ours + self.bytes()
    }

    pub fn describe(&self, kind: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(&format!("{kind}<{}>", type_name::<T>()))
            .field("address", &self.address.get())
            .field("len", &self.len)
            .field("device", &self.resource.device.index())
            .finish()
    }
}

impl<T> Drop for Span<T> {
    #[inline]
    fn drop(&mut self) {
        self.resource.note_dropped_span();
    }
}

pub(super) fn require_aligned<T>(address: Handle) -> Result<()> {
    if address.get().cast::<T>().is_aligned() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{}` needs an alignment of {} bytes, which address {:p} lacks",
        type_name::<T>(),
        align_of::<T>(),
        address.get(),
    )))
}
