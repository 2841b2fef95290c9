//! Page-locked host memory.

use std::fmt;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::guard::{ReadGuard, WriteGuard};
use super::span::{Span, bytes_of, require_aligned};
use crate::call::{Handle, call};
use crate::device::{Device, Resource, Use};
use crate::error::Result;
use crate::ledger::{Gate, Heap, Object};

/// The alignment that any host allocator gives. A type that needs more gets room to move.
const HOST_ALIGNMENT: usize = 16;

/// A range of page-locked host memory, which streams can copy to and from without blocking.
///
/// The host reaches it through [`read`](Self::read) and [`write`](Self::write) guards. The guards
/// follow the rules of `RefCell` for the whole allocation, slices included, with queued work as a
/// further borrower: a guard waits for conflicting work, and queueing work that conflicts with a
/// live guard is [`Error::Borrowed`](crate::Error::Borrowed).
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let stream = device.stream()?;
/// let (host, buffer) = (device.pinned_from(&[1u8, 2])?, device.buffer::<u8>(2)?);
/// stream.upload(&host, &buffer)?;
/// host.write()?.fill(0); // waits for the upload
/// stream.download(&buffer, &host)?;
/// assert_eq!(*host.read()?, [1, 2]); // waits for the download
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "PinnedHostSlice")]
pub struct PinnedBuffer<T>(pub(crate) Span<T>);

impl Device {
    /// Allocates `len` zeroed elements of pinned memory, for use with this device.
    #[doc(alias("aclrtMallocHost", "aclrtFreeHost"))]
    #[doc(alias("cudaMallocHost", "alloc_pinned"))]
    pub fn pinned_zeroed<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        let bytes = bytes_of::<T>(len)?;
        let mut address = Handle::NULL;
        let mut object = None;
        if bytes > 0 {
            let align = align_of::<T>();
            let size = bytes + if align > HOST_ALIGNMENT { align } else { 0 };
            let mut base = Handle::NULL;
            // SAFETY: `base` outlives the call.
            self.allocate(Heap::Pinned, || unsafe {
                call!(self, aclrtMallocHost(base.out(), size))
            })?;
            let free = Object::new(self.context(), "pinned memory", move |context| {
                // SAFETY: the ledger drops this once no handle and no work uses the memory.
                unsafe { call!(context, aclrtFreeHost(base.get())) }
            });
            object = Some(free.holding(Heap::Pinned, size));
            address = base.offset((base.get().addr().wrapping_neg() % align).min(size - bytes));
            require_aligned::<T>(address)?;
            // SAFETY: these bytes lie in the allocation, host memory that nothing else knows yet.
            unsafe { address.get().cast::<u8>().write_bytes(0, bytes) };
        }
        // SAFETY: the resource owns an allocation of that size.
        Ok(PinnedBuffer(unsafe {
            Span::new(Resource::gated(self, object, Gate::Guard), address, len)
        }))
    }

    /// Allocates a pinned copy of `values`.
    pub fn pinned_from<T: Pod>(&self, values: &[T]) -> Result<PinnedBuffer<T>> {
        let pinned = self.pinned_zeroed(values.len())?;
        pinned.write()?.copy_from_slice(values);
        Ok(pinned)
    }
}

impl<T: Pod> PinnedBuffer<T> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// A second handle on the same memory, and so on its guards. Nothing is copied.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let first = device.pinned_zeroed::<u8>(2)?;
    /// let second = first.share();
    /// first.write()?[1] = 7;
    /// assert_eq!(*second.read()?, [0, 7]);
    /// # Ok::<(), aclrt::Error>(())
    /// ```
    pub fn share(&self) -> Self {
        Self(self.0.share())
    }

    /// A part of this buffer. It shares the allocation, and so its guards.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }

    /// The same bytes as another type, whose size and alignment they must suit.
    pub fn cast<U: Pod>(&self) -> Result<PinnedBuffer<U>> {
        self.0.cast().map(PinnedBuffer)
    }

    /// Borrows the elements, once the downloads into the allocation have ended.
    ///
    /// For each download it waits for the first [`Event`](crate::Event) that was recorded behind
    /// it. If there is no such event, it waits for the whole stream. It fails if a download may
    /// depend on a failed task.
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        ReadGuard::new(self)
    }

    /// Borrows the elements exclusively, once all copies to and from the allocation have ended.
    /// It waits as [`read`](Self::read) does.
    ///
    /// After a failed task it fails until the stream's `synchronize` has reported that, and at
    /// least once if a download is affected. Then it lends the memory, to be overwritten.
    pub fn write(&self) -> Result<WriteGuard<'_, T>> {
        WriteGuard::new(self)
    }

    /// The device whose streams can use the memory.
    pub fn device(&self) -> &Device {
        &self.0.resource.device
    }

    /// The first element's host address. Null if the allocation is empty.
    pub fn as_raw(&self) -> *mut T {
        self.0.address.get().cast()
    }
}

impl<'a> Use<'a> {
    /// For work that only reads `buffer`. Read guards can live meanwhile.
    pub fn reading<T: Pod>(buffer: &'a PinnedBuffer<T>) -> Self {
        Self::pinned_read(&buffer.0.resource)
    }

    /// For work that writes `buffer`, and may read it too.
    pub fn writing<T: Pod>(buffer: &'a PinnedBuffer<T>) -> Self {
        Self::pinned_write(&buffer.0.resource)
    }
}

impl<T> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("PinnedBuffer", f)
    }
}
