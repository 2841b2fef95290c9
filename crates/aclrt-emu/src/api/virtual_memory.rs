//! Reserved addresses, and physical memory mapped into them.

use std::ffi::c_void;

use aclrt::sys::*;

use super::allocation::out_of_addresses;
use crate::Product;
use crate::api::Call;
use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::code::{self, Outcome, ensure};
use crate::engine::memory::{GRANULE, Kind, Region, fresh_addresses};
use crate::engine::store::Store;

impl Call<'_> {
    fn require_mapping(&self) -> Outcome {
        self.require(self.settings.product != Product::Atlas200I500A2, "virtual memory")
    }

    /// The device that physical memory with these properties would be on.
    fn located_on(&self, properties: &aclrtPhysicalMemProp) -> Outcome<usize> {
        self.require_mapping()?;
        let valid = properties.handleType == ACL_MEM_HANDLE_TYPE_NONE
            && properties.allocationType == ACL_MEM_ALLOCATION_TYPE_PINNED
            && properties.memAttr <= ACL_MEM_P2P_HUGE1G;
        ensure!(
            valid,
            code::INVALID_PARAM,
            "the handle type, allocation type or memory attribute is not valid"
        );
        let on_device = properties.location.type_ == ACL_MEM_LOCATION_TYPE_DEVICE;
        ensure!(on_device, code::NOT_SUPPORTED, "the emulator has physical memory on devices only");
        let ddr = [
            ACL_DDR_MEM,
            ACL_DDR_MEM_HUGE,
            ACL_DDR_MEM_NORMAL,
            ACL_DDR_MEM_P2P_HUGE,
            ACL_DDR_MEM_P2P_NORMAL,
        ];
        ensure!(
            !ddr.contains(&properties.memAttr),
            code::INVALID_PARAM,
            "device memory cannot have a DDR attribute"
        );
        self.device_index(properties.location.id)
    }

    fn granularity(
        &mut self,
        properties: Ptr<aclrtPhysicalMemProp>,
        option: u32,
        out: Ptr<usize>,
    ) -> Outcome {
        self.located_on(&properties.get())?;
        ensure!(
            option <= ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED,
            code::PARAM_INVALID,
            "there is no option {option}"
        );
        out.set(GRANULE)
    }

    fn reserve(
        &mut self,
        out: HandleOut,
        len: usize,
        _alignment: usize,
        wanted: usize,
        flags: u64,
    ) -> Outcome {
        ensure!(
            len > 0 && flags <= 1,
            code::INVALID_PARAM,
            "the size must be positive, and the flags 0 or 1"
        );
        self.require_mapping()?;
        ensure!(wanted == 0, code::NOT_SUPPORTED, "the emulator cannot reserve at a given address");
        let len = len.checked_next_multiple_of(GRANULE).ok_or_else(out_of_addresses)?;
        let start = fresh_addresses(len, GRANULE).ok_or_else(out_of_addresses)?;
        self.memory.reservations.insert(start, len);
        out.set_handle(start)
    }

    fn is_unmapped(&self, start: usize, len: usize) -> bool {
        self.memory.region_below(start + len - 1).is_none_or(|region| region.end() <= start)
    }

    fn release_addresses(&mut self, start: usize) -> Outcome {
        ensure!(start != 0, code::INVALID_PARAM, "the pointer is null");
        let empty =
            self.memory.reservations.get(&start).is_some_and(|&len| self.is_unmapped(start, len));
        ensure!(
            empty,
            code::PARAM_INVALID,
            "{start:#x} is not the start of a reservation without mappings"
        );
        self.memory.reservations.remove(&start);
        Ok(())
    }

    fn malloc_physical(
        &mut self,
        out: HandleOut,
        len: usize,
        properties: Ptr<aclrtPhysicalMemProp>,
        flags: u64,
    ) -> Outcome {
        ensure!(
            len > 0 && flags == 0,
            code::INVALID_PARAM,
            "the size must be positive, and the flags 0"
        );
        let device = self.located_on(&properties.get())?;
        ensure!(
            len.is_multiple_of(GRANULE),
            code::PARAM_INVALID,
            "{len} is not a multiple of the granularity, {GRANULE}"
        );
        self.check_room(device, len)?;
        let block = self.memory.add_block(Store::paged(len), len, Some(device), len);
        self.memory.physical.insert(block, ());
        out.set_handle(block)
    }

    /// The memory lasts until it is unmapped too.
    fn free_physical(&mut self, handle: usize) -> Outcome {
        self.memory.physical.find(handle, "physical memory handle")?;
        self.memory.physical.remove(handle);
        self.memory.release_block(handle);
        Ok(())
    }

    fn map(
        &mut self,
        start: usize,
        len: usize,
        offset: usize,
        block: usize,
        flags: u64,
    ) -> Outcome {
        ensure!(
            start != 0 && len > 0 && flags == 0,
            code::INVALID_PARAM,
            "a pointer or size is 0, or the flags are not"
        );
        self.memory.physical.find(block, "physical memory handle")?;
        let whole = offset == 0 && len == self.memory.blocks[block].len;
        ensure!(whole, code::PARAM_INVALID, "physical memory is mapped whole");
        let reservation = self.memory.reservations.range(..=start).next_back();
        let reserved =
            reservation.is_some_and(|(base, size)| start.saturating_add(len) <= base + size);
        ensure!(
            reserved && start.is_multiple_of(GRANULE) && self.is_unmapped(start, len),
            code::PARAM_INVALID,
            "{len} bytes at {start:#x} are not an aligned, unmapped part of a reservation"
        );
        self.memory.blocks[block].owners += 1;
        self.memory.regions.insert(start, Region { start, len, kind: Kind::Mapped, block });
        Ok(())
    }
}

entry_points! {
    aclrtMemGetAllocationGranularity(properties: *mut aclrtPhysicalMemProp, option: aclrtMemGranularityOptions, out: *mut usize)
        => granularity(properties, option, out);
    aclrtReserveMemAddress(out: *mut *mut c_void, len: usize, alignment: usize, wanted: *mut c_void, flags: u64)
        => reserve(out, len, alignment, wanted, flags);
    aclrtReleaseMemAddress(start: *mut c_void) => release_addresses(start);
    aclrtMallocPhysical(out: *mut aclrtDrvMemHandle, len: usize, properties: *const aclrtPhysicalMemProp, flags: u64)
        => malloc_physical(out, len, properties, flags);
    aclrtFreePhysical(handle: aclrtDrvMemHandle) => free_physical(handle);
    aclrtMapMem(start: *mut c_void, len: usize, offset: usize, handle: aclrtDrvMemHandle, flags: u64)
        => map(start, len, offset, handle, flags);
    aclrtUnmapMem(start: *mut c_void) => release_region(start, &[Kind::Mapped]);
}
