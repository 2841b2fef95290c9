//! Checked reads and writes. Every byte that a task or a blocking call touches goes through here.

use std::ops::Range;

use super::Engine;
use super::clock::{Clock, LaneId, Moment};
use super::finding::{Finding, FindingKind};
use super::footprint::{Footprint, View};
use super::memory::{Kind, Place, Region};
use super::shadow::{Access, Label, Mode, Site};
use super::signal::Word;
use super::tiling::Mask;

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

/// The part of a footprint that lies in one region.
pub(super) struct Piece {
    pub region: Region,
    /// Counted from the region's start.
    pub range: Range<usize>,
    pub mask: Mask,
}

/// The access could not be made. The finding has been noted.
pub(crate) type Checked<T = ()> = Result<T, Finding>;

impl<T> Engine<T> {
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

    /// The regions that a footprint lies in. Only mappings and registered ranges are ever adjacent.
    pub(super) fn locate(
        &mut self,
        by: &Toucher,
        footprint: &Footprint,
        mode: Mode,
    ) -> Checked<Vec<Piece>> {
        let &Footprint { address, len, ref mask } = footprint;
        let mut pieces = Vec::with_capacity(1);
        let mut done = 0;
        while let Some(gap) = mask.skip(done).first(len - done) {
            done += gap;
            let at = address.saturating_add(done);
            let region = self.memory.region_at(at);
            let Some(region) = region.filter(|r| r.kind != Kind::Pinned || r.block < by.issued)
            else {
                let (kind, why) = self.diagnose(address, at);
                let message = format!("{} {mode} {len} bytes at {address:#x}, {why}", by.access);
                return Err(self.refuse_access(kind, message));
            };
            let (start, here) = (at - region.start, (len - done).min(region.end() - at));
            pieces.push(Piece { region, range: start..start + here, mask: mask.skip(done) });
            done += here;
        }
        // The length was too large to count, so the mask may have hidden where it really ends.
        if len == usize::MAX {
            let message = format!("{} {mode} from {address:#x} past the last address", by.access);
            return Err(self.refuse_access(FindingKind::OutOfBounds, message));
        }
        Ok(pieces)
    }

    fn refuse_access(&mut self, kind: FindingKind, message: String) -> Finding {
        let finding = Finding::new(kind, message);
        self.findings.add(finding.clone());
        finding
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

    /// Enters an access in the shadow, and reports races and the lack of peer access.
    pub(super) fn enter(&mut self, by: &Toucher, pieces: &[Piece], mode: Mode) {
        let this = &by.access;
        for Piece { region, range, mask } in pieces {
            let block = &mut self.memory.blocks[region.block];
            let conflict = block.shadow.access((range.clone(), mask), mode, this, &by.clock);
            if let (Some(from), Some(to)) = (by.device, block.device)
                && from != to
                && !self.peers[from].contains(&to)
                && !self.peers[to].contains(&from)
            {
                let message = format!(
                    "{this} (device {from}) {mode} {region} (device {to}) without peer access"
                );
                self.report(FindingKind::Misuse, message);
            }
            if let Some((bytes, other, its_mode)) = conflict {
                let message = format!(
                    "{this} {mode} bytes {bytes:?} of {region}, and {other} {its_mode} them, with no order between the two"
                );
                self.report(FindingKind::Race, message);
            }
        }
    }

    /// Whether any of these bytes were written, and the finding for a read of those that were not.
    pub(super) fn coverage(&mut self, by: &Toucher, pieces: &[Piece]) -> (bool, Option<Finding>) {
        let (mut any_written, mut finding) = (false, None);
        for Piece { region, range, mask } in pieces {
            let coverage = self.memory.blocks[region.block].shadow.coverage(range.clone(), mask);
            any_written |= coverage.any_written;
            finding = finding.or_else(|| {
                let (this, bytes) = (&by.access, coverage.first_unwritten?);
                let message =
                    format!("{this} reads bytes {bytes:?} of {region}, which nothing has written");
                Some(Finding::new(FindingKind::Uninitialized, message))
            });
        }
        (any_written, finding)
    }

    /// Checks an access and enters it in the shadow. Only a bad address stops it.
    pub(super) fn check(
        &mut self,
        by: &Toucher,
        footprint: &Footprint,
        mode: Mode,
    ) -> Checked<Vec<Piece>> {
        let pieces = self.locate(by, footprint, mode)?;
        self.enter(by, &pieces, mode);
        if mode == Mode::Read
            && let (_, Some(finding)) = self.coverage(by, &pieces)
        {
            self.findings.add(finding);
        }
        Ok(pieces)
    }

    /// Fails if the range is not all allocated, without touching it.
    pub fn probe(&mut self, by: &Toucher, address: usize, len: usize, mode: Mode) -> Checked {
        self.locate(by, &Footprint::range(address, len), mode).map(drop)
    }

    pub fn read(&mut self, by: &Toucher, address: usize, into: &mut [u8]) -> Checked {
        self.check(by, &Footprint::range(address, into.len()), Mode::Read)?;
        self.memory.load(address, into);
        Ok(())
    }

    pub fn write(&mut self, by: &Toucher, address: usize, from: &[u8]) -> Checked {
        self.check(by, &Footprint::range(address, from.len()), Mode::Write)?;
        self.store(by, address, from);
        Ok(())
    }

    /// Checks an access to a view. If any of it has a bad address, none of it is entered.
    pub fn check_view(&mut self, by: &Toucher, view: &View, mode: Mode) -> Checked {
        let mut footprints = view.footprints();
        footprints.clone().try_for_each(|footprint| self.locate(by, &footprint, mode).map(drop))?;
        footprints.try_for_each(|footprint| self.check(by, &footprint, mode).map(drop))
    }

    /// Writes bytes whose access has been checked.
    pub fn store(&mut self, by: &Toucher, address: usize, from: &[u8]) {
        self.memory.store(address, from);
        self.words_changed(address..address + from.len(), &by.clock);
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
        for Piece { region, range, .. } in self.locate(by, &Footprint::range(address, 8), mode)? {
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

    pub(super) fn words_changed(&mut self, range: Range<usize>, clock: &Clock) {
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
