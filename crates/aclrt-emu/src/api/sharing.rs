//! Device memory that is exported under a key, and imported by it. Keys work within one instance.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Call;
use super::allocation::out_of_addresses;
use super::args::{HandleOut, Ptr};
use super::entry::entry_points;
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::memory::{Kind, Region, fresh_addresses};
use crate::{FindingKind, Product};

/// Shared memory must start at a page. Smaller allocations are cut from larger blocks.
pub(super) const PAGE: usize = 4096;
const KEY_LEN: usize = 65;

pub(crate) struct Export {
    /// The start of the allocation, and how far into it the shared memory starts.
    allocation: usize,
    offset: usize,
    /// Whether this process may import it.
    is_allowed: bool,
    /// The starts of the regions that import it, oldest first.
    imports: VecDeque<usize>,
}

impl Export {
    /// How many times the program must close the key.
    pub fn count(&self) -> usize {
        1 + self.imports.len()
    }
}

pub(crate) type Exports = BTreeMap<CString, Export>;

impl Call<'_> {
    fn require_sharing(&mut self) -> Outcome {
        self.context()?;
        self.require(self.settings.product != Product::Atlas200I500A2, "shared memory")
    }

    fn find_export(&mut self, key: &CStr) -> Outcome<&mut Export> {
        self.require_sharing()?;
        let Some(export) = self.exports.get_mut(key) else {
            refuse!(code::PARAM_INVALID, "the key names no live export of this emulator")
        };
        Ok(export)
    }

    fn export_memory(
        &mut self,
        (start, len): (usize, usize),
        (out, capacity): (Ptr<c_char>, usize),
        flags: u64,
    ) -> Outcome {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        ensure!(start != 0, code::INVALID_PARAM, "the pointer is null");
        ensure!(
            len > 0 && capacity >= KEY_LEN && flags <= 1,
            code::PARAM_INVALID,
            "the size must be positive, the key's length {KEY_LEN}, and the flags 0 or 1"
        );
        self.require_sharing()?;
        let holds = |region: &Region| region.kind == Kind::Device && len <= region.end() - start;
        let Some(region) = self.memory.region_at(start).filter(holds) else {
            refuse!(code::PARAM_INVALID, "{len} bytes at {start:#x} are not in one allocation")
        };
        ensure!(
            region.len >= PAGE && start.is_multiple_of(PAGE),
            code::PARAM_INVALID,
            "{start:#x} is not the start of a page of its own"
        );
        let key = format!("emulated-{}-{}", std::process::id(), NEXT.fetch_add(1, Relaxed));
        // SAFETY: the program says that the key has this capacity.
        unsafe { out.set_text(key.as_bytes(), capacity) }?;
        let export = Export {
            allocation: region.start,
            offset: start - region.start,
            is_allowed: flags == 1,
            imports: VecDeque::new(),
        };
        self.exports.insert(CString::new(key).expect("has no NUL"), export);
        Ok(())
    }

    fn allow_processes(&mut self, key: &CStr, ids: Ptr<i32>, count: usize) -> Outcome {
        ensure!(count > 0, code::PARAM_INVALID, "the list of processes is empty");
        // SAFETY: the program says that there are this many.
        let is_listed = unsafe { ids.slice(count) }.contains(&(std::process::id() as i32));
        self.find_export(key)?.is_allowed |= is_listed;
        Ok(())
    }

    fn import_memory(&mut self, out: HandleOut, key: &CStr, flags: u64) -> Outcome {
        ensure!(flags <= 1, code::PARAM_INVALID, "the flags must be 0 or 1");
        let &mut Export { allocation, offset, is_allowed, .. } = self.find_export(key)?;
        ensure!(is_allowed, code::PARAM_INVALID, "the exporter has not allowed this process");
        let Some(region) = self.memory.region_at(allocation) else {
            refuse!(code::PARAM_INVALID, "the exported memory was freed")
        };
        let start = fresh_addresses(region.len, PAGE).ok_or_else(out_of_addresses)?;
        let (device, home) = (self.device()?, self.memory.blocks[region.block].device);
        if let Some(home) = home.filter(|&home| flags == 1 && home != device) {
            self.peers[device].insert(home);
        }
        self.memory.blocks[region.block].owners += 1;
        self.memory.regions.insert(start, Region { start, kind: Kind::Alias, ..region });
        self.find_export(key)?.imports.push_back(start);
        out.set_handle(start + offset)
    }

    /// The runtime closes the process's oldest import of the key, and with none left, its export.
    fn close_shared(&mut self, key: &CStr) -> Outcome {
        let Some(start) = self.find_export(key)?.imports.pop_front() else {
            self.exports.remove(key);
            return Ok(());
        };
        // The history of accesses is the allocation's, so the exporter's own work would look like
        // work on the import. A task that comes later finds the address gone.
        self.memory.remove_region(start);
        Ok(())
    }

    pub(super) fn note_freed_export(&mut self, start: usize) {
        if self.exports.values().any(|export| export.allocation == start) {
            let message = format!("{} frees {start:#x}, which is still exported", self.function);
            self.report(FindingKind::Misuse, message);
        }
    }

    fn process_id(&mut self, out: Ptr<i32>) -> Outcome {
        out.set(std::process::id() as i32)
    }
}

entry_points! {
    aclrtIpcMemGetExportKey(start: *mut c_void, len: usize, key: *mut c_char, capacity: usize, flags: u64)
        => export_memory((start, len), (key, capacity), flags);
    aclrtIpcMemSetImportPid(key: *const c_char, ids: *mut i32, count: usize) => allow_processes(key, ids, count);
    aclrtIpcMemImportByKey(out: *mut *mut c_void, key: *const c_char, flags: u64) => import_memory(out, key, flags);
    aclrtIpcMemClose(key: *const c_char) => close_shared(key);
    aclrtDeviceGetBareTgid(out: *mut i32) => process_id(out);
}
