//! Device memory.

use std::fmt;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::span::{Span, bytes_of, require_same_len};
use super::zeroed_vec;
use crate::call::{Handle, call};
use crate::device::{Device, Resource, Use};
use crate::error::{Error, Result};
use crate::ledger::{Heap, Object};
use crate::sys;

/// A range of device memory. See also the [guide](crate::guide::memory).
///
/// [`slice`](Self::slice) and [`cast`](Self::cast) give further buffers on the same allocation,
/// which is freed once the last of them is dropped and the work that uses it has ended. Device work
/// takes `&`, so buffers may overlap and be shared; a missing wait between two streams gives wrong
/// numbers, never undefined behaviour.
///
/// The blocking methods first wait for all queued work that uses the allocation. Reading fails if
/// that work may depend on a failed task, until the elements are overwritten or used by new work.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let buffer = device.buffer_from(&[1u32, 2, 3, 4])?;
/// buffer.slice(2..)?.fill(9)?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 9, 9]);
/// assert_eq!(buffer.cast::<u8>()?.len(), 16);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("CUdeviceptr", "CudaSlice", "CudaView", "CudaViewMut"))]
pub struct DeviceBuffer<T>(pub(crate) Span<T>);

/// Which pages back an allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtMemMallocPolicy")]
#[non_exhaustive]
pub enum AllocationPolicy {
    /// 2 MiB pages for allocations over 1 MiB, while there are any; ordinary pages otherwise.
    #[default]
    HugeFirst,
    /// Only 2 MiB pages.
    HugeOnly,
    /// Only ordinary pages.
    NormalOnly,
    /// Only 1 GiB pages.
    Huge1GOnly,
    /// [`HugeFirst`](Self::HugeFirst), for memory that other devices copy to or from.
    HugeFirstPeer,
    /// [`HugeOnly`](Self::HugeOnly), for copies between devices.
    HugeOnlyPeer,
    /// [`NormalOnly`](Self::NormalOnly), for copies between devices.
    NormalOnlyPeer,
    /// [`Huge1GOnly`](Self::Huge1GOnly), for copies between devices.
    Huge1GOnlyPeer,
}

impl AllocationPolicy {
    fn to_raw(self) -> sys::aclrtMemMallocPolicy {
        match self {
            Self::HugeFirst => sys::ACL_MEM_MALLOC_HUGE_FIRST,
            Self::HugeOnly => sys::ACL_MEM_MALLOC_HUGE_ONLY,
            Self::NormalOnly => sys::ACL_MEM_MALLOC_NORMAL_ONLY,
            Self::Huge1GOnly => sys::ACL_MEM_MALLOC_HUGE1G_ONLY,
            Self::HugeFirstPeer => sys::ACL_MEM_MALLOC_HUGE_FIRST_P2P,
            Self::HugeOnlyPeer => sys::ACL_MEM_MALLOC_HUGE_ONLY_P2P,
            Self::NormalOnlyPeer => sys::ACL_MEM_MALLOC_NORMAL_ONLY_P2P,
            Self::Huge1GOnlyPeer => sys::ACL_MEM_MALLOC_HUGE1G_ONLY_P2P,
        }
    }
}

impl Device {
    /// Allocates `len` elements whose values are unspecified.
    ///
    /// Before it fails for lack of memory, it empties the [`Pool`](super::Pool) and waits for the
    /// work that still holds dropped buffers.
    #[doc(alias("aclrtMalloc", "aclrtFree"))]
    #[doc(alias = "cudaMalloc")]
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        self.buffer_with(len, AllocationPolicy::default())
    }

    /// Like [`buffer`](Self::buffer), with a choice of pages.
    pub fn buffer_with<T: Pod>(
        &self,
        len: usize,
        policy: AllocationPolicy,
    ) -> Result<DeviceBuffer<T>> {
        let (address, resource) = match bytes_of::<T>(len)? {
            0 => (Handle::NULL, Resource::new(self, None)),
            bytes => {
                let (address, object) = self.create(|| self.try_malloc(bytes, policy))?;
                (address, Resource::allocated(self, object, address))
            }
        };
        // SAFETY: the resource owns an allocation of that size.
        Ok(DeviceBuffer(unsafe { Span::new(resource, address, len) }))
    }

    /// Allocates `len` zeroed elements.
    #[doc(alias = "alloc_zeros")]
    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let buffer = self.buffer(len)?;
        buffer.fill(T::zeroed())?;
        Ok(buffer)
    }

    /// Allocates a copy of `values`.
    #[doc(alias("cudaMemcpy", "clone_htod"))]
    pub fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<DeviceBuffer<T>> {
        let buffer = self.buffer(values.len())?;
        buffer.copy_from_slice(values)?;
        Ok(buffer)
    }

    /// Uses device memory that other code allocated, without taking ownership.
    ///
    /// # Safety
    ///
    /// `address` must point to `len` elements of this device's memory. They must stay allocated
    /// until the buffer, its slices and the graphs that use them are dropped, and the work queued
    /// on them has ended. Work that other code queues on the memory is not waited for.
    pub unsafe fn adopt_buffer<T: Pod>(
        &self,
        address: *mut T,
        len: usize,
    ) -> Result<DeviceBuffer<T>> {
        if bytes_of::<T>(len)? > 0 && address.is_null() {
            return Err(Error::invalid(format!("cannot adopt {len} elements at a null address")));
        }
        let address = Handle::new(address.cast());
        // SAFETY: the caller keeps the memory valid.
        Ok(DeviceBuffer(unsafe { Span::new(Resource::new(self, None), address, len) }))
    }

    pub(super) fn try_malloc(
        &self,
        bytes: usize,
        policy: AllocationPolicy,
    ) -> Result<(Handle, Object)> {
        let heap = Heap::Device(self.index());
        let mut address = Handle::NULL;
        // SAFETY: `address` outlives the call.
        unsafe { call!(self, aclrtMalloc(address.out(), bytes, policy.to_raw())) }?;
        let object = Object::new(self.context(), "device memory", move |context| {
            // SAFETY: the ledger drops this once no handle and no work uses the memory.
            unsafe { call!(context, aclrtFree(address.get())) }
        });
        Ok((address, object.holding(heap, bytes)))
    }
}

impl<T: Pod> DeviceBuffer<T> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// A second handle on the same memory. Nothing is copied.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let first = device.zeroed::<u8>(4)?.slice(1..3)?;
    /// let second = first.share();
    /// first.fill(7)?;
    /// drop(first);
    /// assert_eq!(second.to_vec()?, [7, 7]);
    /// # Ok::<(), aclrt::Error>(())
    /// ```
    pub fn share(&self) -> Self {
        Self(self.0.share())
    }

    /// A part of this buffer, on the same allocation.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.0.slice(range).map(Self)
    }

    /// The same bytes as another type, whose size and alignment they must suit.
    #[doc(alias = "transmute")]
    pub fn cast<U: Pod>(&self) -> Result<DeviceBuffer<U>> {
        self.0.cast().map(DeviceBuffer)
    }

    /// Reads the buffer. Blocks. A host without room for it gives [`Error::OutOfHostMemory`].
    #[doc(alias("cudaMemcpy", "clone_dtoh"))]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = zeroed_vec(self.len())?;
        self.copy_to_slice(&mut values)?;
        Ok(values)
    }

    /// Reads the buffer into a slice of the same length. Blocks.
    #[doc(alias = "aclrtMemcpy")]
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        require_same_len(self.len(), values.len())?;
        // Releases before 9.1 refuse empty copies.
        let bytes @ 1.. = self.0.bytes() else {
            return Ok(());
        };
        let (to, from) = (values.as_mut_ptr().cast(), self.0.address.get());
        let kind = sys::ACL_MEMCPY_DEVICE_TO_HOST;
        // SAFETY: both sides have `bytes` bytes, any bytes are a valid `T`, and the copy ends before
        // the call returns.
        self.0.resource.read(self.0.addresses(), || unsafe {
            call!(self.device(), aclrtMemcpy(to, bytes, from, bytes, kind))
        })
    }

    /// Overwrites the buffer from a slice of the same length. Blocks.
    #[doc(alias = "aclrtMemcpy")]
    pub fn copy_from_slice(&self, values: &[T]) -> Result<()> {
        require_same_len(values.len(), self.len())?;
        let bytes @ 1.. = self.0.bytes() else {
            return Ok(());
        };
        let (to, from) = (self.0.address.get(), values.as_ptr().cast());
        let kind = sys::ACL_MEMCPY_HOST_TO_DEVICE;
        // SAFETY: both sides have `bytes` bytes, and the copy ends before the call returns.
        self.0.resource.overwrite(self.0.addresses(), || unsafe {
            call!(self.device(), aclrtMemcpy(to, bytes, from, bytes, kind))
        })
    }

    /// The device that the memory is on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.resource.device
    }

    /// The first element's device address, which the host cannot dereference. Null if the
    /// allocation is empty.
    #[inline]
    pub fn as_raw(&self) -> *mut T {
        self.0.address.get().cast()
    }

    /// This buffer as a resource of queued work.
    #[inline(always)]
    pub(crate) fn used(&self) -> Use<'_> {
        Use::new(&self.0.resource)
    }
}

impl<'a, T: Pod> From<&'a DeviceBuffer<T>> for Use<'a> {
    #[inline]
    fn from(buffer: &'a DeviceBuffer<T>) -> Self {
        buffer.used()
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe("DeviceBuffer", f)
    }
}
