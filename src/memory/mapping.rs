//! Virtual memory: reserved addresses, and physical memory behind them.

use std::ptr;
use std::sync::Arc;

use crate::call::{Context, Handle, call};
use crate::device::Device;
use crate::error::Result;
use crate::ledger::Object;
use crate::sys;
use crate::user_code::log;

/// The runtime rounds an allocation up to this and adds as much again, and kernels rely on that.
pub(super) const PADDING: usize = 32;

/// `bytes`, which is at most `isize::MAX`, with that padding.
#[inline]
pub(super) fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(PADDING) + PADDING
}

/// Physical memory, and where it is mapped.
pub(super) struct Mapping {
    pub address: Handle,
    physical: Handle,
}

impl Mapping {
    /// # Safety
    ///
    /// Nothing may use the memory any more.
    pub unsafe fn release(self, context: &Context) -> Result<()> {
        // SAFETY: the caller vouches for the mapping, and the memory is freed only once unmapped.
        unsafe {
            call!(context, aclrtUnmapMem(self.address.get()))?;
            call!(context, aclrtFreePhysical(self.physical.get()))
        }
    }
}

impl Device {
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
    pub(super) fn granule(&self) -> Result<usize> {
        let (mut properties, mut granule) = (self.physical_properties(), 0);
        let option = sys::ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED;
        // SAFETY: both pointers outlive the call.
        unsafe {
            call!(self, aclrtMemGetAllocationGranularity(&mut properties, option, &mut granule))
        }?;
        Ok(granule.max(1).next_multiple_of(4096))
    }

    /// Reserves whole granules. Whatever owns a mapping in them must point to the object.
    pub(super) fn reserve(&self, bytes: usize) -> Result<(Handle, Arc<Object>)> {
        let mut base = Handle::NULL;
        // SAFETY: `base` outlives the call.
        unsafe { call!(self, aclrtReserveMemAddress(base.out(), bytes, 0, ptr::null_mut(), 0)) }?;
        let object = Object::new(self.context(), "reserved addresses", move |context| {
            // SAFETY: the owners of the mappings have gone before this.
            unsafe { call!(context, aclrtReleaseMemAddress(base.get())) }
        });
        Ok((base, Arc::new(object)))
    }

    /// Unmaps whatever a failed call may have left at `address`. Usually that is nothing.
    ///
    /// # Safety
    ///
    /// Nothing may use the memory there.
    pub(super) unsafe fn clear(&self, address: Handle) {
        // SAFETY: as the caller promises.
        _ = unsafe { call!(self, aclrtUnmapMem(address.get())) };
    }

    /// Puts new memory behind `bytes` at `address`.
    ///
    /// # Safety
    ///
    /// They must be whole granules of a reservation, which nothing uses.
    pub(super) unsafe fn map(&self, address: Handle, bytes: usize) -> Result<Mapping> {
        let (properties, mut physical) = (self.physical_properties(), Handle::NULL);
        // SAFETY: both pointers outlive the call.
        unsafe { call!(self, aclrtMallocPhysical(physical.out(), bytes, &properties, 0)) }?;
        // SAFETY: the caller vouches for the range, which has the physical memory's size.
        let mapped =
            unsafe { call!(self, aclrtMapMem(address.get(), bytes, 0, physical.get(), 0)) };
        if mapped.is_err() {
            // SAFETY: nothing uses the range.
            unsafe { self.clear(address) };
            // SAFETY: nothing has been given an address in this memory.
            if let Err(error) = unsafe { call!(self, aclrtFreePhysical(physical.get())) } {
                log!(Warn, "leaked physical memory of device {}: {error}", self.index());
            }
        }
        mapped.map(|()| Mapping { address, physical })
    }
}
