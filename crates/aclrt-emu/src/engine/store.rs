//! The bytes of an allocation.
//!
//! A stand-in runs outside the instance's lock, so the host can read, write or free device memory
//! while a slice of it is lent. That is a race, or follows an abort, but it must not be undefined
//! behaviour. Such a write is therefore kept aside until the loans end, a read of a mutable slice's
//! bytes gives poison, and each loan keeps the backing alive.

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::pages::{Backing, PAGE, POISON, Pages, Pattern, repeat};
use super::shadow::Mode;
use super::tiling::Tiling;

pub(crate) enum Store {
    /// Device memory, which the program cannot address.
    Paged(Paged),
    Pinned(Pinned),
}

pub(crate) struct Paged {
    pages: Pages,
    lent: Option<Box<Lent>>,
}

struct Lent {
    loans: usize,
    claims: Tiling<Claim>,
    aside: Pages,
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Free,
    Shared,
    Mutable,
    /// Lent, and written since.
    Aside,
}

impl Store {
    pub fn paged(len: usize) -> Self {
        Self::Paged(Paged { pages: Pages::new(len), lent: None })
    }

    /// The pattern at `offset` if it is known to have one, and the end of the bytes that are alike.
    pub fn pattern_at(&self, offset: usize) -> (Option<Pattern>, usize) {
        match self {
            Self::Paged(Paged { pages, lent: None }) => pages.pattern_at(offset),
            _ => (None, usize::MAX),
        }
    }

    pub fn read(&self, mut offset: usize, mut into: &mut [u8]) {
        let Paged { pages, lent } = match self {
            Self::Pinned(pinned) => return pinned.read(offset, into),
            Self::Paged(paged) => paged,
        };
        while !into.is_empty() {
            let (source, until) = match lent.as_ref().map(|lent| (lent, lent.claims.get(offset))) {
                None => (pages, pages.len()),
                Some((_, (Claim::Free | Claim::Shared, until))) => (pages, until),
                Some((lent, (_, until))) => (&lent.aside, until),
            };
            let (part, rest) = into.split_at_mut(into.len().min(until - offset));
            // SAFETY: these bytes have no mutable claim, or are those aside, which are never lent.
            unsafe { source.read(offset, part) };
            (offset, into) = (until, rest);
        }
    }

    pub fn write(&mut self, offset: usize, from: &[u8]) {
        match self {
            Self::Pinned(pinned) => pinned.write(offset, from),
            Self::Paged(paged) => paged.change(offset..offset + from.len(), |pages, part| {
                // SAFETY: `change` gives bytes that are not lent.
                unsafe { pages.write(part.start, &from[part.start - offset..part.end - offset]) }
            }),
        }
    }

    pub fn fill(&mut self, range: Range<usize>, pattern: Pattern) {
        match self {
            Self::Pinned(pinned) => pinned.fill(range, pattern),
            Self::Paged(paged) => {
                // SAFETY: `change` gives bytes that are not lent.
                paged.change(range, |pages, part| unsafe { pages.fill(part, pattern) })
            }
        }
    }

    /// Sets `range` of the backing apart for a slice, until [`end_loan`](Self::end_loan).
    ///
    /// Gives none if another slice is in the way, or if the program itself can touch the bytes.
    pub fn lend(&mut self, range: Range<usize>, mode: Mode) -> Option<Arc<Backing>> {
        let Self::Paged(Paged { pages, lent }) = self else {
            return None;
        };
        let claim = if mode == Mode::Read { Claim::Shared } else { Claim::Mutable };
        let lent = lent.get_or_insert_with(|| {
            let claims = Tiling::new(pages.len(), Claim::Free);
            Box::new(Lent { loans: 0, claims, aside: Pages::new(pages.len()) })
        });
        let mut at = range.start;
        while at < range.end {
            at = match (lent.claims.get(at), claim) {
                ((Claim::Free, until), _) | ((Claim::Shared, until), Claim::Shared) => until,
                _ => return None,
            };
        }
        lent.claims.set(range.clone(), claim);
        lent.loans += 1;
        Some(Arc::clone(pages.expose(range)))
    }

    /// # Safety
    /// Call it once for a [`lend`](Self::lend) that succeeded, when that loan's slice is gone.
    pub unsafe fn end_loan(&mut self) {
        let Self::Paged(paged) = self else { return };
        let last = paged.lent.take_if(|lent| {
            lent.loans -= 1;
            lent.loans == 0
        });
        let Some(lent) = last else { return };
        let mut at = 0;
        while at < lent.aside.len() {
            let (&claim, mut until) = lent.claims.get(at);
            if claim == Claim::Aside {
                until = until.min((at + 1).next_multiple_of(PAGE));
                let mut bytes = vec![0; until - at];
                // SAFETY: the bytes aside are never lent.
                unsafe { lent.aside.read(at, &mut bytes) };
                self.write(at, &bytes);
            }
            at = until;
        }
    }
}

impl Paged {
    /// Calls `write` for each part of `range`, with pages of which that part is not lent.
    fn change(&mut self, range: Range<usize>, mut write: impl FnMut(&mut Pages, Range<usize>)) {
        let Some(lent) = &mut self.lent else {
            return write(&mut self.pages, range);
        };
        let mut at = range.start;
        while at < range.end {
            let (&claim, until) = lent.claims.get(at);
            let part = at..until.min(range.end);
            at = part.end;
            if claim == Claim::Free {
                write(&mut self.pages, part);
            } else {
                write(&mut lent.aside, part.clone());
                lent.claims.set(part, Claim::Aside);
            }
        }
    }
}

/// Host memory that the program addresses directly.
pub(crate) struct Pinned {
    start: usize,
    len: usize,
    /// The allocation around the bytes, unless they are the program's own.
    block: Option<NonNull<libc::c_void>>,
}

// SAFETY: the bytes are plain memory, which this value owns or has been lent.
unsafe impl Send for Pinned {}

impl Pinned {
    const ALIGN: usize = 64;

    pub fn new(len: usize) -> Option<Self> {
        // SAFETY: `calloc` has no conditions. Unlike an aligned allocation it touches no page.
        let block = NonNull::new(unsafe { libc::calloc(len.checked_add(2 * Self::ALIGN)?, 1) })?;
        let start = block.as_ptr().expose_provenance().next_multiple_of(Self::ALIGN);
        let mut pinned = Self { start, len, block: Some(block) };
        // The runtime does not clear this memory, so a program must not come to rely on zeros.
        pinned.write(0, &[POISON[0]; 4096][..len.min(4096)]);
        Some(pinned)
    }

    /// # Safety
    /// The bytes are valid whenever this value reads or writes them.
    pub unsafe fn borrowed(start: usize, len: usize) -> Self {
        Self { start, len, block: None }
    }

    pub fn address(&self) -> usize {
        self.start
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset + len <= self.len);
        ptr::with_exposed_provenance_mut(self.start + offset)
    }

    fn read(&self, offset: usize, into: &mut [u8]) {
        // SAFETY: `at` checked the range. The program must not write it while a task reads it.
        unsafe { ptr::copy(self.at(offset, into.len()), into.as_mut_ptr(), into.len()) }
    }

    fn write(&mut self, offset: usize, from: &[u8]) {
        // SAFETY: `at` checked the range. The program must not touch it while a task writes it.
        unsafe { ptr::copy(from.as_ptr(), self.at(offset, from.len()), from.len()) }
    }

    fn fill(&mut self, range: Range<usize>, pattern: Pattern) {
        let mut bytes = vec![0; range.len().min(PAGE)];
        repeat(pattern, range.start, &mut bytes);
        for start in range.clone().step_by(PAGE) {
            self.write(start, &bytes[..PAGE.min(range.end - start)]);
        }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if let Some(block) = self.block {
            // SAFETY: the block came from `calloc` and is freed once.
            unsafe { libc::free(block.as_ptr()) }
        }
    }
}
