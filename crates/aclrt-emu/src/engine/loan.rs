//! The slices that a stand-in has borrowed, which last until it returns.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::Engine;
use super::access::{Checked, Piece, Toucher};
use super::footprint::{Footprint, View};
use super::pages::Backing;
use super::shadow::Mode;

struct Loan {
    backing: Arc<Backing>,
    /// The block that lent its own backing. Otherwise the backing is a copy.
    lender: Option<usize>,
    /// Where a mutable slice's bytes belong.
    written: Vec<Piece>,
}

#[derive(Default)]
pub(crate) struct Loans {
    loans: Vec<Loan>,
    /// The end of each mutable slice, by its block and start.
    mutable: BTreeMap<(usize, usize), usize>,
}

impl Loans {
    pub fn is_empty(&self) -> bool {
        self.loans.is_empty()
    }

    fn overlaps(&self, Piece { region, range, mask }: &Piece) -> bool {
        let below = self.mutable.range((region.block, 0)..(region.block, range.end)).rev();
        below.take_while(|&(_, &end)| end > range.start).any(|(&(_, start), &end)| {
            let part = start.max(range.start)..end.min(range.end);
            mask.skip(part.start - range.start).first(part.len()).is_some()
        })
    }
}

impl<T> Engine<T> {
    /// Whether a mutable slice holds any byte of `view`.
    pub fn is_lent_mutably(
        &mut self,
        by: &Toucher,
        loans: &Loans,
        view: &View,
        mode: Mode,
    ) -> Checked<bool> {
        for footprint in view.footprints().take_while(|_| !loans.mutable.is_empty()) {
            if self.locate(by, &footprint, mode)?.iter().any(|piece| loans.overlaps(piece)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lends a range that is not empty, and whose access has been checked.
    ///
    /// Until [`end_loans`](Self::end_loans), the result points to the range's bytes, and nothing
    /// else writes them. If `mode` is a write, nothing else reads them either.
    pub fn lend(
        &mut self,
        by: &Toucher,
        loans: &mut Loans,
        (address, len): (usize, usize),
        mode: Mode,
    ) -> Checked<*mut u8> {
        let mut pieces = self.locate(by, &Footprint::range(address, len), mode)?;
        let own = match &pieces[..] {
            [Piece { region, range, .. }] => {
                let backing = self.memory.blocks[region.block].store.lend(range.clone(), mode);
                backing.map(|backing| (backing, range.clone(), Some(region.block)))
            }
            _ => None,
        };
        let (backing, range, lender) = own.unwrap_or_else(|| {
            let copy = Backing::new(len);
            // SAFETY: nothing else has the copy yet.
            self.memory.load(address, unsafe { copy.bytes_mut(0..len) });
            (Arc::new(copy), 0..len, None)
        });
        pieces.retain(|_| mode == Mode::Write);
        for Piece { region, range, .. } in &pieces {
            loans.mutable.insert((region.block, range.start), range.end);
        }
        let pointer = backing.pointer(&range);
        loans.loans.push(Loan { backing, lender, written: pieces });
        Ok(pointer)
    }

    /// Takes the slices back. `by` is none if the kernel was aborted, which drops what it wrote
    /// to copies.
    ///
    /// # Safety
    /// Nothing uses the results of [`lend`](Self::lend) for these loans from here on.
    pub unsafe fn end_loans(&mut self, by: Option<&Toucher>, loans: Loans) {
        for lender in loans.loans.iter().filter_map(|loan| loan.lender) {
            if let Some(block) = self.memory.blocks.get_mut(lender) {
                // SAFETY: this block made the loan, and the caller promises that its slice is gone.
                unsafe { block.store.end_loan() };
            }
        }
        let Some(by) = by else { return };
        for Loan { backing, lender, written } in loans.loans {
            let mut copied: Range<usize> = 0..0;
            for Piece { region, range, .. } in written {
                copied = copied.end..copied.end + range.len();
                let Some(block) = self.memory.blocks.get_mut(region.block) else { continue };
                if lender.is_none() {
                    // SAFETY: the copy belongs to this loan, whose slice is gone.
                    block.store.write(range.start, unsafe { backing.bytes(copied.clone()) });
                }
                self.words_changed(region.start + range.start..region.start + range.end, &by.clock);
            }
        }
    }
}
