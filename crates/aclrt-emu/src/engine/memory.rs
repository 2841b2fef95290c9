//! The address space: what is allocated where, and what was freed lately.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Table;
use super::clock::Clock;
use super::finding::{Finding, FindingKind};
use super::shadow::{History, Mode, Shadow};
use super::signal::Word;
use super::store::Store;

/// Device addresses lie where the host has none, so dereferencing one faults as on hardware.
const DEVICE_SPACE: Range<usize> = 1 << 54..1 << 55;
/// The size and alignment of physical memory and its mappings.
pub(crate) const GRANULE: usize = 2 << 20;

/// Hands out device addresses. None is used twice, so a stale one is always recognised.
pub(crate) fn fresh_addresses(len: usize, align: usize) -> Option<usize> {
    const GAP: usize = 4096;
    static NEXT: AtomicUsize = AtomicUsize::new(DEVICE_SPACE.start);
    let after = |next: usize| {
        let end = next.next_multiple_of(align).checked_add(len)?.checked_add(GAP)?;
        DEVICE_SPACE.contains(&end).then_some(end)
    };
    let start = NEXT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, after).ok()?;
    Some(start.next_multiple_of(align))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pinned,
    /// Physical memory mapped into a reservation.
    Mapped,
    /// Device memory of the runtime's own.
    Internal,
    /// Pageable memory that counts as pinned while the program has it registered.
    Registered,
    /// A device address for a pinned or registered region.
    Alias,
}

/// Storage, which a region gives an address.
pub(crate) struct Block {
    pub store: Store,
    pub shadow: Shadow,
    /// Value writes and waits, which the shadow leaves out.
    pub value_tasks: History,
    pub len: usize,
    /// The device that holds it; none for host memory.
    pub device: Option<usize>,
    /// Its size with padding, as taken from the device's capacity.
    pub charged: usize,
    /// Its regions, and its handle if it is physical memory.
    pub owners: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub start: usize,
    pub len: usize,
    pub kind: Kind,
    /// The block's handle. Handles rise, so it also tells when the region was allocated.
    pub block: usize,
}

impl Region {
    pub fn end(&self) -> usize {
        self.start + self.len
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Device | Kind::Internal => "device allocation",
            Kind::Pinned => "pinned allocation",
            Kind::Registered => "registered range",
            Kind::Mapped | Kind::Alias => "mapping",
        };
        write!(f, "the {}-byte {kind} at {:#x}", self.len, self.start)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Device,
    Pinned,
    /// Any address that the runtime does not know.
    Pageable,
}

#[derive(Default)]
pub(crate) struct Memory {
    pub regions: BTreeMap<usize, Region>,
    pub blocks: Table<Block>,
    /// Reserved address ranges, as start and length.
    pub reservations: BTreeMap<usize, usize>,
    /// The handles of physical memory that has not been freed.
    pub physical: Table<()>,
    /// The words that value tasks use, by address.
    pub words: BTreeMap<usize, Word>,
    /// Bytes taken from each device.
    pub used: Vec<usize>,
    /// Freed regions. Pinned ones keep their storage so that the heap cannot reuse the address.
    freed: BTreeMap<usize, (Region, Option<Store>)>,
    freed_order: VecDeque<usize>,
    freed_pinned_bytes: usize,
}

impl Memory {
    pub fn new(devices: usize) -> Self {
        Self { used: vec![0; devices], ..Self::default() }
    }

    /// Adds storage with one owner, and gives its handle.
    pub fn add_block(
        &mut self,
        store: Store,
        len: usize,
        device: Option<usize>,
        charged: usize,
    ) -> usize {
        if let Some(device) = device {
            self.used[device] += charged;
        }
        let shadow = Shadow::new(len, matches!(store, Store::Pinned(_)));
        self.blocks.add(Block {
            store,
            shadow,
            value_tasks: History::default(),
            len,
            device,
            charged,
            owners: 1,
        })
    }

    /// Takes an owner from a block, and gives its storage if that was the last.
    pub fn release_block(&mut self, handle: usize) -> Option<Store> {
        self.blocks[handle].owners -= 1;
        if self.blocks[handle].owners > 0 {
            return None;
        }
        let block = self.blocks.remove(handle)?;
        if let Some(device) = block.device {
            self.used[device] -= block.charged;
        }
        Some(block.store)
    }

    /// Makes a copy of `bytes` addressable on a device, at no cost to the program's capacity.
    pub fn add_internal(&mut self, bytes: &[u8], device: usize) -> Option<usize> {
        let len = bytes.len().max(1);
        let start = fresh_addresses(len, 64)?;
        let mut store = Store::paged(len);
        store.write(0, bytes);
        let block = self.add_block(store, len, Some(device), 0);
        self.blocks[block].shadow.mark_written(0..len);
        self.regions.insert(start, Region { start, len, kind: Kind::Internal, block });
        Some(start)
    }

    /// Work that has touched the region at `start` and is not ordered before `host`.
    pub fn still_in_use(&self, start: usize, call: &str, host: &Clock) -> Option<Finding> {
        let region = self.regions.get(&start)?;
        let block = &self.blocks[region.block];
        let value_task = || block.value_tasks.conflict(Mode::Write, host);
        let (user, _) = block.shadow.outstanding(host).or_else(value_task)?;
        let message = format!("{call} releases {region} with no wait for {user}, which uses it");
        Some(Finding::new(FindingKind::UseAfterFree, message))
    }

    pub fn remove_region(&mut self, start: usize) {
        const REMEMBERED: usize = 1024;
        const HELD_BACK_BYTES: usize = 16 << 20;
        let Some(region) = self.regions.remove(&start) else {
            return;
        };
        while let Some((&word, _)) = self.words.range(start..region.end()).next() {
            self.words.remove(&word);
        }
        let store = self.release_block(region.block).filter(|_| region.kind == Kind::Pinned);
        if region.kind == Kind::Registered {
            // The program still has the memory, which is pageable again.
            return;
        }
        while self.freed_order.len() >= REMEMBERED || self.freed_pinned_bytes > HELD_BACK_BYTES {
            let oldest = self.freed_order.pop_front().and_then(|start| self.freed.remove(&start));
            if let Some((region, Some(_))) = oldest {
                self.freed_pinned_bytes -= region.len;
            }
        }
        self.freed_pinned_bytes += store.as_ref().map_or(0, |_| region.len);
        self.freed.insert(start, (region, store));
        self.freed_order.push_back(start);
    }

    /// The last region that starts at or below `address`.
    pub fn region_below(&self, address: usize) -> Option<Region> {
        self.regions.range(..=address).next_back().map(|(_, region)| *region)
    }

    pub fn region_at(&self, address: usize) -> Option<Region> {
        self.region_below(address).filter(|region| address < region.end())
    }

    /// The block, and the range of it, that hold the first of `len` bytes at `address`.
    pub fn span_at(&self, address: usize, len: usize) -> (usize, Range<usize>) {
        let region = self.region_at(address).expect("the access was checked");
        let start = address - region.start;
        (region.block, start..start + len.min(region.len - start))
    }

    /// Reads bytes whose access has been checked.
    pub fn load(&self, mut address: usize, mut into: &mut [u8]) {
        while !into.is_empty() {
            let (block, range) = self.span_at(address, into.len());
            let (part, rest) = into.split_at_mut(range.len());
            self.blocks[block].store.read(range.start, part);
            (address, into) = (address + range.len(), rest);
        }
    }

    pub(super) fn store(&mut self, mut address: usize, mut from: &[u8]) {
        while !from.is_empty() {
            let (block, range) = self.span_at(address, from.len());
            let (part, rest) = from.split_at(range.len());
            self.blocks[block].store.write(range.start, part);
            (address, from) = (address + range.len(), rest);
        }
    }

    pub fn freed_at(&self, address: usize) -> Option<Region> {
        let (_, (region, _)) = self.freed.range(..=address).next_back()?;
        (address < region.end()).then_some(*region)
    }

    pub fn place(&self, address: usize) -> Place {
        if DEVICE_SPACE.contains(&address) {
            Place::Device
        } else if self.region_at(address).or_else(|| self.freed_at(address)).is_some() {
            Place::Pinned
        } else {
            Place::Pageable
        }
    }
}
