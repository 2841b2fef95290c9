//! Checked reads and writes. Every byte that a task or a blocking call touches goes through here.

use std::ops::Range;
use std::ptr;

use super::State;
use super::clock::{Clock, LaneId, Moment};
use super::memory::{Kind, Place, Region};
use super::shadow::{Access, Label, Mode, Site};
use super::signal::Word;
use super::store::{self, PAGE};
use crate::{Finding, FindingKind};

/// An operation that is touching memory.
#[derive(Clone)]
pub(crate) struct Toucher {
    pub access: Access,
    pub clock: Clock,
    /// The device that it runs on; none for the host.
    pub device: Option<usize>,
    /// A handle taken when it was issued. Pinned memory with a later one has reused an address.
    pub issued: usize,
}

/// An address, with what it pointed into when the program passed it.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub address: usize,
    pub place: Place,
}

impl Pointer {
    pub fn plus(self, bytes: usize) -> Self {
        Self { address: self.address.wrapping_add(bytes), ..self }
    }
}

/// A block's handle and a range of it.
type Piece = (usize, Range<usize>);

/// The access could not be made. The finding has been noted.
pub(crate) type Checked<T = ()> = Result<T, Finding>;

impl State {
    pub fn pointer(&self, address: usize) -> Pointer {
        Pointer { address, place: self.memory.place(address) }
    }

    pub fn host_toucher(&mut self, function: &'static str) -> Toucher {
        let moment = self.host.advance();
        Toucher {
            access: Access { moment, label: Label::Call(function), site: Site::Host },
            clock: self.host.clone().into(),
            device: None,
            issued: usize::MAX,
        }
    }

    /// The task that `lane` is running.
    pub fn toucher(&self, lane: LaneId, label: Label, issued: usize) -> Toucher {
        let runner = &self.lanes[lane];
        Toucher {
            access: self.lanes.access(lane, label),
            clock: runner.clock.clone(),
            device: Some(runner.device),
            issued,
        }
    }

    /// The regions that a range lies in. Only mappings are ever adjacent.
    fn locate(
        &self,
        by: &Toucher,
        address: usize,
        len: usize,
        mode: Mode,
    ) -> Checked<Vec<(Region, Range<usize>)>> {
        let mut found = Vec::with_capacity(1);
        let (mut at, end) = (address, address.saturating_add(len));
        while at < end {
            let region = self.memory.region_at(at);
            let Some(region) = region.filter(|r| r.kind != Kind::Pinned || r.block < by.issued)
            else {
                let (kind, why) = self.diagnose(address, at);
                let message = format!("{} {mode} {len} bytes at {address:#x}, {why}", by.access);
                return Err(Finding::new(kind, message));
            };
            let until = end.min(region.end());
            found.push((region, at - region.start..until - region.start));
            at = until;
        }
        Ok(found)
    }

    /// Why an access that starts at `address` cannot touch the byte at `bad`.
    fn diagnose(&self, address: usize, bad: usize) -> (FindingKind, String) {
        const NEAR: usize = 4096;
        if let Some(freed) = self.memory.freed_at(bad) {
            return (FindingKind::UseAfterFree, format!("in {freed}, which was freed"));
        }
        match self.memory.region_below(bad) {
            Some(region) if bad < region.end() => {
                (FindingKind::UseAfterFree, "which was freed and allocated again".to_owned())
            }
            Some(region) if bad - region.end() < NEAR => {
                let offset = address.saturating_sub(region.start);
                (FindingKind::OutOfBounds, format!("offset {offset} of {region}, past its end"))
            }
            _ => (FindingKind::OutOfBounds, "which is in no live allocation".to_owned()),
        }
    }

    fn located(
        &mut self,
        by: &Toucher,
        address: usize,
        len: usize,
        mode: Mode,
    ) -> Checked<Vec<(Region, Range<usize>)>> {
        let found = self.locate(by, address, len, mode);
        found.inspect_err(|finding| self.findings.add(finding.clone()))
    }

    /// Checks an access and enters it in the shadow. Only a bad address stops it.
    fn check(
        &mut self,
        by: &Toucher,
        address: usize,
        len: usize,
        mode: Mode,
    ) -> Checked<Vec<Piece>> {
        let mut pieces = Vec::with_capacity(1);
        let this = &by.access;
        for (region, range) in self.located(by, address, len, mode)? {
            let block = &mut self.memory.blocks[region.block];
            let verdict = block.shadow.access(range.clone(), mode, this, &by.clock);
            if let (Some(from), Some(to)) = (by.device, block.device)
                && from != to
                && !self.devices[from].peers.contains(&to)
                && !self.devices[to].peers.contains(&from)
            {
                let message = format!(
                    "{this} (device {from}) {mode} {region} (device {to}) without peer access"
                );
                self.report(FindingKind::Misuse, message);
            }
            if let Some((bytes, other, its_mode)) = verdict.conflict {
                let message = format!(
                    "{this} {mode} bytes {bytes:?} of {region}, and {other} {its_mode} them, with no order between the two"
                );
                self.report(FindingKind::Race, message);
            }
            if let Some(bytes) = verdict.unwritten {
                let message =
                    format!("{this} reads bytes {bytes:?} of {region}, which nothing has written");
                self.report(FindingKind::Uninitialized, message);
            }
            pieces.push((region.block, range));
        }
        Ok(pieces)
    }

    /// Fails if the range is not all allocated, without touching it.
    pub fn probe(&mut self, by: &Toucher, address: usize, len: usize, mode: Mode) -> Checked {
        self.located(by, address, len, mode).map(drop)
    }

    pub fn read(&mut self, by: &Toucher, address: usize, mut into: &mut [u8]) -> Checked {
        for (block, range) in self.check(by, address, into.len(), Mode::Read)? {
            let (part, rest) = into.split_at_mut(range.len());
            self.memory.blocks[block].store.read(range.start, part);
            into = rest;
        }
        Ok(())
    }

    pub fn write(&mut self, by: &Toucher, address: usize, from: &[u8]) -> Checked {
        let mut rest = from;
        for (block, range) in self.check(by, address, from.len(), Mode::Write)? {
            self.memory.blocks[block].store.write(range.start, &rest[..range.len()]);
            rest = &rest[range.len()..];
        }
        self.words_changed(address..address + from.len(), &by.clock);
        Ok(())
    }

    pub fn fill(&mut self, by: &Toucher, to: Pointer, len: usize, pattern: [u8; 4]) -> Checked {
        if to.place == Place::Pageable {
            for done in (0..len).step_by(PAGE) {
                let mut bytes = vec![0; PAGE.min(len - done)];
                store::repeat(pattern, 0, &mut bytes);
                self.put(by, to.plus(done), &bytes)?;
            }
            return Ok(());
        }
        for (block, range) in self.check(by, to.address, len, Mode::Write)? {
            self.memory.blocks[block].store.fill(range, pattern);
        }
        self.words_changed(to.address..to.address + len, &by.clock);
        Ok(())
    }

    pub fn copy(&mut self, by: &Toucher, to: Pointer, from: Pointer, len: usize) -> Checked {
        for (side, mode) in [(from, Mode::Read), (to, Mode::Write)] {
            if len > PAGE && side.place != Place::Pageable {
                self.probe(by, side.address, len, mode)?;
            }
        }
        let mut buffer = vec![0; len.min(PAGE)];
        for done in (0..len).step_by(PAGE) {
            let bytes = &mut buffer[..PAGE.min(len - done)];
            if from.place == Place::Pageable {
                let source = ptr::with_exposed_provenance(from.address + done);
                // SAFETY: the program passed this range to a copy, and keeps it valid until that ends.
                unsafe { ptr::copy(source, bytes.as_mut_ptr(), bytes.len()) };
            } else {
                self.read(by, from.address + done, bytes)?;
            }
            self.put(by, to.plus(done), bytes)?;
        }
        Ok(())
    }

    fn put(&mut self, by: &Toucher, to: Pointer, bytes: &[u8]) -> Checked {
        if to.place != Place::Pageable {
            return self.write(by, to.address, bytes);
        }
        // SAFETY: the program passed this range as a destination, and keeps it valid meanwhile.
        unsafe {
            ptr::copy(bytes.as_ptr(), ptr::with_exposed_provenance_mut(to.address), bytes.len())
        };
        Ok(())
    }

    /// The word at `address`, unchecked and unnoted.
    pub fn peek_word(&self, address: usize) -> Option<u64> {
        let region = self.memory.region_at(address).filter(|r| address + 8 <= r.end())?;
        let mut bytes = [0; 8];
        self.memory.blocks[region.block].store.read(address - region.start, &mut bytes);
        Some(u64::from_ne_bytes(bytes))
    }

    /// Starts to keep the clocks of writes to a word that value tasks use.
    pub fn watch_word(&mut self, address: usize) {
        if self.memory.words.contains_key(&address) {
            return;
        }
        let (Some(region), Some(value)) = (self.memory.region_at(address), self.peek_word(address))
        else {
            return;
        };
        // The clock of an earlier write was not kept. Its lane's present clock covers it.
        let clock =
            match self.memory.blocks[region.block].shadow.last_writer(address - region.start) {
                Some(Moment::Lane(lane, _)) => self.lanes[lane].clock.clone(),
                _ => self.host.clone().into(),
            };
        self.memory.words.insert(address, Word::new(value, clock));
    }

    /// A value task's access. These synchronise, so they race with nothing but a free.
    pub fn touch_word(&mut self, by: &Toucher, address: usize, write: Option<u64>) -> Checked {
        let mode = if write.is_some() { Mode::Write } else { Mode::Read };
        let bytes = write.map(u64::to_ne_bytes);
        for (region, range) in self.located(by, address, 8, mode)? {
            let block = &mut self.memory.blocks[region.block];
            block.value_tasks.note(Mode::Read, &by.access, &by.clock);
            if let Some(bytes) = bytes {
                let part = &bytes[region.start + range.start - address..][..range.len()];
                block.store.write(range.start, part);
                block.shadow.mark_written(range);
            }
        }
        self.watch_word(address);
        if write.is_some() {
            self.words_changed(address..address + 8, &by.clock);
        }
        Ok(())
    }

    fn words_changed(&mut self, range: Range<usize>, clock: &Clock) {
        if self.memory.words.is_empty() || range.is_empty() {
            return;
        }
        let touched = self.memory.words.range(range.start.saturating_sub(7)..range.end);
        for address in touched.map(|(&address, _)| address).collect::<Vec<_>>() {
            if let (Some(value), Some(word)) =
                (self.peek_word(address), self.memory.words.get_mut(&address))
            {
                for lane in word.written(value, clock.clone()) {
                    self.lanes.wake(lane);
                }
            }
        }
    }
}
