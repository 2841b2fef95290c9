//! Copies and fills.

use std::ops::Range;
use std::ptr;

use super::Engine;
use super::access::{Checked, Piece, Pointer, Toucher};
use super::footprint::Footprint;
use super::memory::Place;
use super::pages::{self, Pattern};
use super::shadow::Mode;
use super::tiling::Mask;

/// The most bytes that move at once. A multiple of the page size.
const CHUNK: usize = 1 << 20;

/// The parts of a row, each with a mask of its written bytes.
type Written = Vec<(Range<usize>, Mask)>;

/// A copy of `rows` rows.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub to: Pointer,
    pub from: Pointer,
    pub width: usize,
    pub rows: usize,
    pub to_pitch: usize,
    pub from_pitch: usize,
}

impl Transfer {
    pub fn linear(to: Pointer, from: Pointer, len: usize) -> Self {
        Self { to, from, width: len, rows: 1, to_pitch: len, from_pitch: len }
    }
}

impl<T> Engine<T> {
    /// Where the rows lie; nowhere for pageable memory, which is not checked.
    fn locate_rows(
        &mut self,
        by: &Toucher,
        (first, pitch): (Pointer, usize),
        (width, rows): (usize, usize),
        mode: Mode,
    ) -> Checked<Vec<Piece>> {
        if first.place == Place::Pageable {
            return Ok(Vec::new());
        }
        self.locate(by, &Footprint::range(first.address, width).repeat(rows, pitch), mode)
    }

    pub fn fill(&mut self, by: &Toucher, to: Pointer, len: usize, pattern: Pattern) -> Checked {
        let pieces = self.locate_rows(by, (to, len), (len, 1), Mode::Write)?;
        self.enter(by, &pieces, Mode::Write);
        self.put_pattern(by, to, len, pattern);
        Ok(())
    }

    pub fn transfer(&mut self, by: &Toucher, mut transfer: Transfer) -> Checked {
        if [transfer.to_pitch, transfer.from_pitch] == [transfer.width; 2] {
            transfer = Transfer::linear(transfer.to, transfer.from, transfer.width * transfer.rows);
        }
        let Transfer { to, from, width, rows, to_pitch, from_pitch } = transfer;
        let source = self.locate_rows(by, (from, from_pitch), (width, rows), Mode::Read)?;
        let target = self.locate_rows(by, (to, to_pitch), (width, rows), Mode::Write)?;
        self.enter(by, &source, Mode::Read);
        // Programs copy padding and spare room, so unwritten bytes matter only once they are used.
        // Host memory cannot keep the mark, since the program's own stores go unseen.
        let mut carried = Vec::new();
        match self.coverage(by, &source) {
            (false, Some(finding)) => self.findings.add(finding),
            (true, Some(_)) if to.place == Place::Device => carried = self.written_rows(&transfer),
            _ => {}
        }
        self.enter(by, &target, Mode::Write);
        if !carried.is_empty() {
            self.set_written(target, false);
        }
        for (rows, written) in carried {
            for (part, mask) in written {
                let address = to.address + rows.start * to_pitch + part.start;
                let footprint = Footprint { address, len: part.len(), mask };
                let pieces =
                    self.locate(by, &footprint.repeat(rows.len(), to_pitch), Mode::Write)?;
                self.set_written(pieces, true);
            }
        }
        let mut buffer = vec![0; width.min(CHUNK)];
        for row in 0..rows {
            let (to, from) =
                (to.plus(row.wrapping_mul(to_pitch)), from.plus(row.wrapping_mul(from_pitch)));
            self.copy_row(by, (to, from), width, &mut buffer);
        }
        Ok(())
    }

    /// The source's rows, in groups that have the same bytes written.
    fn written_rows(&self, transfer: &Transfer) -> Vec<(Range<usize>, Written)> {
        let mut groups = Vec::<(Range<usize>, Written)>::new();
        let mut written = Written::new();
        for row in 0..transfer.rows {
            let address = transfer.from.address + row * transfer.from_pitch;
            let mut done = 0;
            written.clear();
            while done < transfer.width {
                let (block, range) = self.memory.span_at(address + done, transfer.width - done);
                for (part, mask) in self.memory.blocks[block].shadow.written(range) {
                    written.push((done..done + part.len(), mask));
                    done += part.len();
                }
            }
            match groups.last_mut() {
                Some((rows, same)) if *same == written => rows.end += 1,
                _ => groups.push((row..row + 1, written.clone())),
            }
        }
        groups
    }

    fn set_written(&mut self, pieces: Vec<Piece>, written: bool) {
        for Piece { region, range, mask } in pieces {
            self.memory.blocks[region.block].shadow.set_written(range, &mask, written);
        }
    }

    fn copy_row(
        &mut self,
        by: &Toucher,
        (mut to, mut from): (Pointer, Pointer),
        mut left: usize,
        buffer: &mut [u8],
    ) {
        while left > 0 {
            let (mut pattern, mut len) = (None, left);
            // A page's worth or more of a pattern stays a pattern, and takes no RAM.
            if [to.place, from.place] == [Place::Device; 2] && left >= pages::PAGE {
                let (block, range) = self.memory.span_at(from.address, left);
                let (found, until) = self.memory.blocks[block].store.pattern_at(range.start);
                (pattern, len) = (found, until.min(range.end) - range.start);
            }
            if let Some(mut pattern) = pattern {
                pattern.rotate_left(from.address % 4);
                self.put_pattern(by, to, len, pattern);
            } else {
                if len > CHUNK {
                    len = CHUNK - self.page_offset(to);
                }
                let bytes = &mut buffer[..len];
                if from.place == Place::Pageable {
                    let source = ptr::with_exposed_provenance(from.address);
                    // SAFETY: the program passed this range to a copy, and keeps it valid until that ends.
                    unsafe { ptr::copy(source, bytes.as_mut_ptr(), len) };
                } else {
                    self.memory.load(from.address, bytes);
                }
                self.put(by, to, bytes);
            }
            (to, from, left) = (to.plus(len), from.plus(len), left - len);
        }
    }

    /// How far into a page `to` points. Only a whole page of zeros can do without RAM.
    fn page_offset(&self, to: Pointer) -> usize {
        self.memory
            .region_at(to.address)
            .map_or(0, |region| (to.address - region.start) % pages::PAGE)
    }

    fn put(&mut self, by: &Toucher, to: Pointer, bytes: &[u8]) {
        if to.place != Place::Pageable {
            return self.store(by, to.address, bytes);
        }
        let target = ptr::with_exposed_provenance_mut(to.address);
        // SAFETY: the program passed this range as a destination, and keeps it valid meanwhile.
        unsafe { ptr::copy(bytes.as_ptr(), target, bytes.len()) };
    }

    /// Repeats `pattern`, with its first byte at `to`.
    fn put_pattern(&mut self, by: &Toucher, to: Pointer, len: usize, mut pattern: Pattern) {
        if to.place == Place::Pageable {
            let mut bytes = vec![0; len.min(CHUNK)];
            pages::repeat(pattern, 0, &mut bytes);
            for done in (0..len).step_by(CHUNK) {
                self.put(by, to.plus(done), &bytes[..CHUNK.min(len - done)]);
            }
            return;
        }
        pattern.rotate_right(to.address % 4);
        let mut done = 0;
        while done < len {
            let (block, range) = self.memory.span_at(to.address + done, len - done);
            done += range.len();
            self.memory.blocks[block].store.fill(range, pattern);
        }
        self.words_changed(to.address..to.address + len, &by.clock);
    }
}
