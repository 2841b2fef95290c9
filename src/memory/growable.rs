//! A buffer that grows in place, over reserved addresses.

use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::DeviceBuffer;
use super::span::{Span, bytes_of};
use crate::call::{Context, Handle, call, require_callable};
use crate::device::{Device, Resource};
use crate::error::{Error, Result};
use crate::ledger::{Heap, Object};
use crate::product::Feature;
use crate::user_code::log;
use crate::{fork, sys};

/// The runtime rounds an allocation up to this and adds as much again, and kernels rely on that.
const PADDING: usize = 32;

/// Device memory that grows without moving, so queued work and graphs that use it stay valid.
///
/// Addresses for the whole capacity are reserved at once, and memory is put behind them as the
/// buffer grows, usually in steps of 2 MiB. It never shrinks. All of it is one allocation, freed
/// like that of any [`DeviceBuffer`].
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::GrowableBuffers) { return Ok(()) }
/// let stream = device.stream()?;
/// let mut cache = device.growable_buffer::<u8>(1 << 30)?;
/// cache.grow_to(2)?;
/// stream.fill(cache.buffer(), 7)?;
/// cache.grow_to(3)?; // does not wait for the fill
/// stream.fill(&cache.buffer().slice(2..)?, 8)?;
/// assert_eq!(cache.buffer().to_vec()?, [7, 7, 8]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("aclrtUnmapMem", "aclrtFreePhysical", "aclrtReleaseMemAddress"))]
pub struct GrowableBuffer<T> {
    buffer: DeviceBuffer<T>,
    capacity: usize,
    granule: usize,
    /// The bytes at the start of the reservation that have memory behind them.
    mapped: usize,
    /// Shared with the object that frees the allocation, which may outlive this.
    mappings: Arc<Mutex<Vec<Mapping>>>,
}

/// Physical memory, and where it is mapped.
struct Mapping {
    address: Handle,
    physical: Handle,
}

impl Device {
    /// Reserves addresses for `capacity` elements, and gives an empty buffer that can grow to that.
    ///
    /// Needs [`Feature::GrowableBuffers`].
    #[doc(alias("aclrtReserveMemAddress", "aclrtMemGetAllocationGranularity"))]
    pub fn growable_buffer<T: Pod>(&self, capacity: usize) -> Result<GrowableBuffer<T>> {
        let bytes = bytes_of::<T>(capacity)?;
        require_callable()?;
        self.require(Feature::GrowableBuffers)?;
        let granule = self.granule()?;
        let reserved = backing_for(bytes, granule);
        let mut base = Handle::NULL;
        // SAFETY: `base` outlives the call.
        self.create(|| unsafe {
            call!(self, aclrtReserveMemAddress(base.out(), reserved, 0, ptr::null_mut(), 0))
        })?;
        let mappings = Arc::new(Mutex::new(Vec::new()));
        let owned = mappings.clone();
        let object = Object::new(self.context(), "growable memory", move |context| {
            // SAFETY: the ledger drops this once no handle and no work uses the memory.
            unsafe { release(context, base, &owned.lock()) }
        });
        let object = object.holding(Heap::Device(self.index()), reserved);
        Ok(GrowableBuffer {
            // SAFETY: the span is empty.
            buffer: DeviceBuffer(unsafe { Span::new(Resource::new(self, Some(object)), base, 0) }),
            capacity,
            granule,
            mapped: 0,
            mappings,
        })
    }

    /// This device, as the runtime names a place for memory.
    pub(super) fn location(&self) -> sys::aclrtMemLocation {
        sys::aclrtMemLocation { id: self.index() as u32, type_: sys::ACL_MEM_LOCATION_TYPE_DEVICE }
    }

    fn physical_properties(&self) -> sys::aclrtPhysicalMemProp {
        sys::aclrtPhysicalMemProp {
            handleType: sys::ACL_MEM_HANDLE_TYPE_NONE,
            allocationType: sys::ACL_MEM_ALLOCATION_TYPE_PINNED,
            memAttr: sys::ACL_HBM_MEM_HUGE,
            location: self.location(),
            reserve: 0,
        }
    }

    /// The unit in which physical memory is allocated and mapped.
    fn granule(&self) -> Result<usize> {
        let (mut properties, mut granule) = (self.physical_properties(), 0);
        let option = sys::ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED;
        // SAFETY: both pointers outlive the call.
        unsafe {
            call!(self, aclrtMemGetAllocationGranularity(&mut properties, option, &mut granule))
        }?;
        Ok(granule.max(1))
    }
}

impl<T: Pod> GrowableBuffer<T> {
    /// The elements so far. Slices of this keep their length, and stay valid, as the buffer grows.
    pub fn buffer(&self) -> &DeviceBuffer<T> {
        &self.buffer
    }

    /// The most elements that the buffer can grow to.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Makes the buffer at least `len` elements long. The new ones have unspecified values.
    ///
    /// This does not wait for the work that uses the buffer. It gets memory as
    /// [`Device::buffer`] does, and if it fails the buffer is as it was.
    #[doc(alias("aclrtMallocPhysical", "aclrtMapMem"))]
    pub fn grow_to(&mut self, len: usize) -> Result<()> {
        fork::check()?;
        if len <= self.buffer.len() {
            return Ok(());
        }
        if len > self.capacity {
            return Err(Error::invalid(format!(
                "cannot grow to {len} elements with a capacity of {}: reserve more at the start",
                self.capacity
            )));
        }
        let needed = backing_for(len * size_of::<T>(), self.granule);
        if needed > self.mapped {
            self.map(needed - self.mapped)?;
        }
        // The span's promise holds: these elements are mapped until the resource is freed.
        self.buffer.0.len = len;
        Ok(())
    }

    /// Puts `bytes` more behind the reservation, which has room for them.
    fn map(&mut self, bytes: usize) -> Result<()> {
        let device = self.buffer.device();
        let (properties, mut physical) = (device.physical_properties(), Handle::NULL);
        // SAFETY: both pointers outlive the call.
        device.allocate(Heap::Device(device.index()), || unsafe {
            call!(device, aclrtMallocPhysical(physical.out(), bytes, &properties, 0))
        })?;
        let address = self.buffer.0.address.offset(self.mapped);
        // SAFETY: the range is reserved and unmapped, and has the physical memory's size.
        let mapped =
            unsafe { call!(device, aclrtMapMem(address.get(), bytes, 0, physical.get(), 0)) };
        if mapped.is_err() {
            // SAFETY: nothing has been given an address in this memory.
            if let Err(error) = unsafe { call!(device, aclrtFreePhysical(physical.get())) } {
                log!(Warn, "leaked physical memory of device {}: {error}", device.index());
            }
            return mapped;
        }
        self.mappings.lock().push(Mapping { address, physical });
        self.mapped += bytes;
        Ok(())
    }
}

/// How much must be mapped for `bytes`, which is at most `isize::MAX`, to have the usual padding.
fn backing_for(bytes: usize, granule: usize) -> usize {
    (bytes.next_multiple_of(PADDING) + PADDING).next_multiple_of(granule)
}

/// Gives back a reservation and its memory, as much of it as possible, and gives the first error.
///
/// # Safety
///
/// `mappings` must be those of the reservation at `base`, and nothing may use them any more.
unsafe fn release(context: &Context, base: Handle, mappings: &[Mapping]) -> Result<()> {
    let mut outcome = Ok(());
    for Mapping { address, physical } in mappings {
        // SAFETY: the caller vouches for the mapping, and the memory is freed only once unmapped.
        outcome = outcome.and(unsafe {
            call!(context, aclrtUnmapMem(address.get()))
                .and_then(|()| call!(context, aclrtFreePhysical(physical.get())))
        });
    }
    outcome?;
    // SAFETY: the reservation has no mappings left.
    unsafe { call!(context, aclrtReleaseMemAddress(base.get())) }
}

impl<T> fmt::Debug for GrowableBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrowableBuffer")
            .field("buffer", &self.buffer)
            .field("capacity", &self.capacity)
            .finish_non_exhaustive()
    }
}
