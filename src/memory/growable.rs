//! A buffer over reserved addresses, which grows in place and can sleep.

use std::sync::{Arc, Weak};
use std::{fmt, mem};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::DeviceBuffer;
use super::mapping::{Mapping, padded};
use super::span::{Span, bytes_of};
use crate::call::{Context, Handle, require_callable};
use crate::device::{Device, Resource};
use crate::error::{Error, Result};
use crate::fork;
use crate::ledger::{Gate, Heap, Object};
use crate::product::Feature;
use crate::user_code::{Quiet, log};

/// Device memory that grows without moving, so queued work and graphs that use it stay valid.
///
/// Addresses for the whole capacity are reserved at once, and memory is put behind them as the
/// buffer grows, usually in steps of 2 MiB. It never shrinks. All of it is one allocation, freed
/// like that of any [`DeviceBuffer`]. It can also [sleep](Self::sleep), to free its memory for a time.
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
#[doc(alias("cuMemAddressReserve", "cuMemMap"))]
pub struct GrowableBuffer<T> {
    buffer: DeviceBuffer<T>,
    capacity: usize,
    granule: usize,
    /// The bytes at the start of the reservation that have memory behind them while it is awake.
    mapped: usize,
    is_asleep: bool,
    /// The mappings of a sleep that failed, some of which may still be there.
    unsure: Vec<Handle>,
    /// Weak, since only the ledger may be the last to let go of it.
    reservation: Weak<Object>,
    /// Shared with the object that frees the allocation, which may outlive this.
    mappings: Arc<Mutex<Vec<Mapping>>>,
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
        let (base, addresses) = self.create(|| self.reserve(reserved))?;
        let (mappings, reservation) =
            (Arc::new(Mutex::new(Vec::new())), Arc::downgrade(&addresses));
        let owned = mappings.clone();
        let object = Object::new(self.context(), "physical memory", move |context| {
            // SAFETY: the ledger drops this once no handle and no work uses the memory.
            unsafe { release(context, &owned) }
        });
        let object =
            object.pointing_to(vec![addresses]).holding(Heap::Device(self.index()), reserved);
        let resource = Resource::gated(self, Some(object), Gate::Sleep);
        Ok(GrowableBuffer {
            // SAFETY: the span is empty.
            buffer: DeviceBuffer(unsafe { Span::new(resource, base, 0) }),
            capacity,
            granule,
            mapped: 0,
            is_asleep: false,
            unsure: Vec::new(),
            reservation,
            mappings,
        })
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
        if self.is_asleep {
            return Err(Error::Asleep);
        }
        let needed = backing_for(len * size_of::<T>(), self.granule);
        if needed > self.mapped {
            self.map(self.mapped, needed)?;
            self.mapped = needed;
        }
        // The span's promise holds: these elements are mapped whenever the resource admits a use.
        self.buffer.0.len = len;
        Ok(())
    }

    /// Gives the buffer's memory back to the device, and keeps its addresses. The values are lost.
    ///
    /// This blocks until the work queued on the buffer has ended. Until [`wake`](Self::wake), all
    /// that would use it or a slice of it fails with [`Error::Asleep`], the replay of a graph
    /// included. A buffer that is asleep stays so. After an error, see [`is_asleep`](Self::is_asleep).
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// # if !device.supports(aclrt::Feature::GrowableBuffers) { return Ok(()) }
    /// let mut weights = device.growable_buffer::<u8>(2)?;
    /// weights.grow_to(2)?;
    /// weights.buffer().fill(7)?;
    /// let saved = weights.buffer().to_vec()?;
    /// weights.sleep()?;
    /// assert!(matches!(weights.buffer().to_vec(), Err(aclrt::Error::Asleep)));
    /// weights.wake()?;
    /// weights.buffer().copy_from_slice(&saved)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sleep(&mut self) -> Result<()> {
        require_callable()?;
        if self.is_asleep {
            return Ok(());
        }
        self.buffer.0.resource.fall_asleep()?;
        self.is_asleep = true;
        let (device, _quiet) = (self.buffer.device(), Quiet::new());
        let addresses = self.mappings.lock().iter().map(|mapping| mapping.address).collect();
        // SAFETY: the work on the memory has ended, and no more is admitted.
        unsafe { release(device.context(), &self.mappings) }.inspect_err(|error| {
            self.unsure = addresses;
            log!(Warn, "leaked physical memory of device {}: {error}", device.index());
            self.reservation.upgrade().inspect(|it| it.leak("memory may still be mapped there"));
        })
    }

    /// Puts memory behind the same addresses again, so slices and graphs work as before. The values
    /// are unspecified. A buffer that is awake stays so.
    ///
    /// It gets memory as [`Device::buffer`] does, and if that fails the buffer sleeps on.
    pub fn wake(&mut self) -> Result<()> {
        require_callable()?;
        if self.is_asleep {
            for &address in &self.unsure {
                // SAFETY: the buffer is asleep.
                unsafe { self.buffer.device().clear(address) };
            }
            if self.mapped > 0 {
                self.map(0, self.mapped)?;
            }
            (self.is_asleep, self.unsure) = (false, Vec::new());
            self.buffer.0.resource.wake();
        }
        Ok(())
    }

    /// Whether the buffer is between [`sleep`](Self::sleep) and [`wake`](Self::wake).
    pub fn is_asleep(&self) -> bool {
        self.is_asleep
    }

    /// Puts memory behind these offsets in the reservation, which have none.
    fn map(&self, start: usize, end: usize) -> Result<()> {
        let (device, address) = (self.buffer.device(), self.buffer.0.address.offset(start));
        // SAFETY: these are whole granules of the reservation, which no admitted use reaches.
        let mapping = device.create(|| unsafe { device.map(address, end - start) })?;
        self.mappings.lock().push(mapping);
        Ok(())
    }
}

/// How much must be mapped for `bytes`, which is at most `isize::MAX`, to have the usual padding.
fn backing_for(bytes: usize, granule: usize) -> usize {
    padded(bytes).next_multiple_of(granule)
}

/// Gives back as many of `mappings` as possible, and gives the first error.
///
/// # Safety
///
/// Nothing may use them any more.
unsafe fn release(context: &Context, mappings: &Mutex<Vec<Mapping>>) -> Result<()> {
    let mappings = mem::take(&mut *mappings.lock());
    // SAFETY: the caller vouches for them.
    let outcomes = mappings.into_iter().map(|mapping| unsafe { mapping.release(context) });
    outcomes.reduce(Result::and).unwrap_or(Ok(()))
}

impl<T> fmt::Debug for GrowableBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GrowableBuffer")
            .field("buffer", &self.buffer)
            .field("capacity", &self.capacity)
            .field("is_asleep", &self.is_asleep)
            .finish_non_exhaustive()
    }
}
