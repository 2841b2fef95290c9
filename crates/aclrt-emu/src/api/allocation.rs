//! Allocating and freeing device and pinned memory.

use std::ffi::c_void;

use aclrt::sys::*;

use super::sharing::PAGE;
use crate::Product;
use crate::api::Call;
use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::memory::{Kind, Region, fresh_addresses};
use crate::engine::store::{Pinned, Store};

pub(super) fn out_of_addresses() -> Failure {
    Failure::new(code::OUT_OF_MEMORY, "the device address space is used up")
}

impl Call<'_> {
    pub fn check_room(&self, device: usize, bytes: usize) -> Outcome {
        let free = self.capacity() - self.memory.used[device];
        ensure!(
            bytes <= free,
            code::OUT_OF_MEMORY,
            "{bytes} bytes are wanted, and device {device} has {free} free"
        );
        Ok(())
    }

    fn malloc(
        &mut self,
        out: HandleOut,
        len: usize,
        _policy: aclrtMemMallocPolicy,
        padded: bool,
    ) -> Outcome {
        let padding = if padded && self.settings.product != Product::Atlas350 { 32 } else { 0 };
        let charged = len.checked_next_multiple_of(32).and_then(|len| len.checked_add(padding));
        let Some(charged) = charged.filter(|_| len > 0) else {
            refuse!(code::INVALID_PARAM, "the size is {len}")
        };
        let device = self.device()?;
        self.check_room(device, charged)?;
        let start = fresh_addresses(charged, if len >= PAGE { PAGE } else { 512 })
            .ok_or_else(out_of_addresses)?;
        let block = self.memory.add_block(Store::paged(len), len, Some(device), charged);
        self.memory.regions.insert(start, Region { start, len, kind: Kind::Device, block });
        out.set_handle(start)
    }

    fn malloc_host(&mut self, out: HandleOut, len: usize) -> Outcome {
        ensure!(len > 0, code::INVALID_PARAM, "the size is 0");
        self.context()?;
        let Some(pinned) = Pinned::new(len) else {
            refuse!(code::OUT_OF_MEMORY, "the host cannot pin {len} bytes")
        };
        let start = pinned.address();
        let block = self.memory.add_block(Store::Pinned(pinned), len, None, 0);
        self.memory.regions.insert(start, Region { start, len, kind: Kind::Pinned, block });
        out.set_handle(start)
    }

    /// Removes the region at `start`, which has to be of one of these kinds.
    pub fn release_region(&mut self, start: usize, kinds: &[Kind]) -> Outcome {
        ensure!(start != 0, code::INVALID_PARAM, "the pointer is null");
        let known =
            self.memory.regions.get(&start).is_some_and(|region| kinds.contains(&region.kind));
        ensure!(
            known,
            code::PARAM_INVALID,
            "{start:#x} is not the start of a live allocation of this kind"
        );
        if let Some(finding) =
            self.memory.still_in_use(start, self.function, &self.host.clone().into())
        {
            self.findings.add(finding);
        }
        self.note_freed_export(start);
        self.unmap_registered(start..self.memory.regions[&start].end());
        self.memory.remove_region(start);
        Ok(())
    }

    fn address_range(
        &mut self,
        address: usize,
        start: Option<HandleOut>,
        len: Option<Ptr<usize>>,
    ) -> Outcome {
        ensure!(address != 0, code::INVALID_PARAM, "the pointer is null");
        ensure!(start.is_some() || len.is_some(), code::PARAM_INVALID, "both outputs are null");
        let Some(region) = self.memory.region_at(address) else {
            refuse!(code::PARAM_INVALID, "{address:#x} is in no live allocation")
        };
        start.map_or(Ok(()), |start| start.set_handle(region.start))?;
        len.map_or(Ok(()), |len| len.set(region.len))
    }

    fn free_after_work(&mut self, start: usize, kinds: &[Kind]) -> Outcome {
        ensure!(start != 0, code::INVALID_PARAM, "the pointer is null");
        self.synchronize_device(-1)?;
        self.release_region(start, kinds)
    }
}

entry_points! {
    aclrtMalloc(out: *mut *mut c_void, len: usize, policy: aclrtMemMallocPolicy) => malloc(out, len, policy, true);
    aclrtMallocAlign32(out: *mut *mut c_void, len: usize, policy: aclrtMemMallocPolicy) => malloc(out, len, policy, false);
    aclrtMallocHost(out: *mut *mut c_void, len: usize) => malloc_host(out, len);
    aclrtMemGetAddressRange(address: *mut c_void, start: *mut *mut c_void, len: *mut usize) => address_range(address, start, len);
    aclrtFree(start: *mut c_void) => release_region(start, &[Kind::Device, Kind::Pinned]);
    aclrtFreeHost(start: *mut c_void) => release_region(start, &[Kind::Pinned]);
    aclrtFreeWithDevSync(start: *mut c_void) => free_after_work(start, &[Kind::Device, Kind::Pinned]);
    aclrtFreeHostWithDevSync(start: *mut c_void) => free_after_work(start, &[Kind::Pinned]);
}
