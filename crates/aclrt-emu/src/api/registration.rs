//! Host memory that the program registers, to pin it or to give it a device address.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;

use aclrt::sys::*;

use super::Call;
use super::allocation::out_of_addresses;
use super::args::HandleOut;
use super::entry::entry_points;
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::memory::{Kind, Place, Region, fresh_addresses};
use crate::engine::store::{Pinned, Store};
use crate::{Product, Release};

/// The manual reserves these flags, and the closed driver decides what they do.
const RESERVED: u32 = ACL_HOST_REG_IOMEMORY | ACL_HOST_REG_READONLY;

pub(crate) struct Registration {
    end: usize,
    /// If it is mapped, the start of its region on the device, and its own address in that region.
    mapped: Option<(usize, usize)>,
}

/// By host address.
pub(crate) type Registrations = BTreeMap<usize, Registration>;

impl Call<'_> {
    /// The region that holds a range of host memory. Pageable memory is given a new region.
    fn host_region(&mut self, Range { start, end }: Range<usize>) -> Outcome<Region> {
        match self.memory.region_below(end - 1).filter(|region| region.end() > start) {
            Some(region)
                if region.kind == Kind::Pinned && region.start <= start && end <= region.end() =>
            {
                Ok(region)
            }
            None if [start, end - 1].map(|at| self.memory.place(at)) == [Place::Pageable; 2] => {
                let len = end - start;
                // SAFETY: the program keeps this memory until it unregisters it, which ends the store.
                let store = Store::Pinned(unsafe { Pinned::borrowed(start, len) });
                let block = self.memory.add_block(store, len, None, 0);
                let region = Region { start, len, kind: Kind::Registered, block };
                self.memory.regions.insert(start, region);
                Ok(region)
            }
            _ => refuse!(
                code::PARAM_INVALID,
                "{start:#x}..{end:#x} is neither pageable memory nor inside one pinned allocation"
            ),
        }
    }

    /// Gives the device address, if the flags ask for one.
    fn add_registration(&mut self, start: usize, len: u64, flags: u32) -> Outcome<Option<usize>> {
        let Some(end) = start.checked_add(len as usize) else {
            refuse!(code::PARAM_INVALID, "{len} bytes at {start:#x} pass the last address")
        };
        ensure!(
            self.registrations.range(..end).next_back().is_none_or(|(_, other)| other.end <= start),
            ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
            "part of {start:#x}..{end:#x} is registered already"
        );
        self.context()?;
        ensure!(
            flags & RESERVED == 0,
            code::NOT_SUPPORTED,
            "the emulator has no I/O or read-only mappings"
        );
        let (product, maps) = (self.settings.product, flags & ACL_HOST_REG_MAPPED != 0);
        let can_map = product.is_recent()
            || (product == Product::AtlasTraining && self.settings.release >= Release::V9_0);
        self.require(can_map || !maps, "mapping host memory")?;
        let host = self.host_region(start..end)?;
        let mut mapped = None;
        if maps {
            let Some(alias) = fresh_addresses(host.len, 512) else {
                if host.kind == Kind::Registered {
                    self.memory.remove_region(start);
                }
                return Err(out_of_addresses());
            };
            self.memory.blocks[host.block].owners += 1;
            self.memory.regions.insert(alias, Region { start: alias, kind: Kind::Alias, ..host });
            mapped = Some((alias, alias + (start - host.start)));
        }
        self.registrations.insert(start, Registration { end, mapped });
        Ok(mapped.map(|(_, address)| address))
    }

    fn register_mapped(
        &mut self,
        (start, len): (usize, u64),
        kind: aclrtHostRegisterType,
        out: HandleOut,
    ) -> Outcome {
        ensure!(start != 0 && len > 0, code::INVALID_PARAM, "the memory is null or empty");
        ensure!(kind & !RESERVED == 0, code::NOT_SUPPORTED, "there is no registration type {kind}");
        let address = self.add_registration(start, len, kind | ACL_HOST_REG_MAPPED)?;
        out.set_handle(address.unwrap_or_default())
    }

    fn register(&mut self, start: usize, len: u64, flags: u32) -> Outcome {
        ensure!(start != 0 && len > 0, code::INVALID_PARAM, "the memory is null or empty");
        let reserved = if self.settings.release >= Release::V9_1 { RESERVED } else { 0 };
        ensure!(
            flags != 0 && flags & !(ACL_HOST_REG_MAPPED | ACL_HOST_REG_PINNED | reserved) == 0,
            code::PARAM_INVALID,
            "{flags:#x} is not a mix of registration flags"
        );
        self.add_registration(start, len, flags).map(drop)
    }

    fn device_pointer(&mut self, start: usize, out: HandleOut, flags: u32) -> Outcome {
        ensure!(
            start != 0 && flags == 0,
            code::INVALID_PARAM,
            "the pointer is null, or the flags are not 0"
        );
        let mapped = self.registrations.get(&start).and_then(|found| found.mapped);
        out.set_handle(mapped.map_or(0, |(_, address)| address))?;
        // Earlier releases give null, and succeed.
        if self.settings.release >= Release::V9_1 {
            self.context()?;
            ensure!(
                mapped.is_some(),
                code::PARAM_INVALID,
                "{start:#x} is not the start of mapped memory"
            );
        }
        Ok(())
    }

    fn unregister(&mut self, start: usize) -> Outcome {
        ensure!(start != 0, code::INVALID_PARAM, "the pointer is null");
        self.context()?;
        let Some(Registration { mapped, .. }) = self.registrations.remove(&start) else {
            refuse!(
                ACL_ERROR_HOST_MEMORY_NOT_REGISTERED,
                "{start:#x} is not the start of registered memory"
            )
        };
        let alias = mapped.map(|(alias, _)| alias);
        if self.memory.regions.get(&start).is_some_and(|region| region.kind == Kind::Registered) {
            // Both regions have one block, so this also finds work that uses the device address.
            self.release_region(start, &[Kind::Registered])?;
        } else if let Some(alias) = alias.filter(|alias| self.memory.regions.contains_key(alias)) {
            self.release_region(alias, &[Kind::Alias])?;
        }
        alias.inspect(|&alias| self.memory.remove_region(alias));
        Ok(())
    }

    /// Takes the device addresses from host memory that is freed while it is registered.
    pub(super) fn unmap_registered(&mut self, host: Range<usize>) {
        let state = &mut **self;
        for (alias, _) in state.registrations.range(host).filter_map(|(_, found)| found.mapped) {
            state.engine.memory.remove_region(alias);
        }
    }
}

entry_points! {
    aclrtHostRegister(start: *mut c_void, len: u64, kind: aclrtHostRegisterType, out: *mut *mut c_void)
        => register_mapped((start, len), kind, out);
    aclrtHostRegisterV2(start: *mut c_void, len: u64, flags: u32) => register(start, len, flags);
    aclrtHostGetDevicePointer(start: *mut c_void, out: *mut *mut c_void, flags: u32) => device_pointer(start, out, flags);
    aclrtHostUnregister(start: *mut c_void) => unregister(start);
}
