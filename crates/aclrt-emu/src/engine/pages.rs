//! Device bytes, which take RAM only where they vary.

use std::alloc::{self, Layout};
use std::cell::UnsafeCell;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};

use super::tiling::Tiling;

/// A multiple of every host's page size.
pub(crate) const PAGE: usize = 64 << 10;

/// Four bytes that repeat, in step with the start of the allocation.
pub(crate) type Pattern = [u8; 4];

/// What memory holds before it is written.
pub(crate) const POISON: Pattern = [0xcd; 4];
const ZERO: Pattern = [0; 4];

/// Fills `bytes`, which start at `offset` of their allocation.
pub(crate) fn repeat(mut pattern: Pattern, offset: usize, bytes: &mut [u8]) {
    pattern.rotate_left(offset % 4);
    let mut done = bytes.len().min(4);
    bytes[..done].copy_from_slice(&pattern[..done]);
    while done < bytes.len() {
        let more = done.min(bytes.len() - done);
        bytes.copy_within(..more, done);
        done += more;
    }
}

#[repr(align(64))]
pub(crate) struct Line {
    _bytes: UnsafeCell<[u8; 64]>,
}

/// Host memory that starts as zeros. Its users agree among themselves on who may touch which bytes.
pub(crate) enum Backing {
    Heap(Box<[Line]>),
    Mapped(MmapRaw),
}

// SAFETY: the bytes are reached only through the unsafe methods below.
unsafe impl Sync for Backing {}

impl Backing {
    pub fn new(len: usize) -> Self {
        if len <= PAGE {
            let lines = (0..len.div_ceil(64)).map(|_| Line { _bytes: UnsafeCell::new([0; 64]) });
            return Self::Heap(lines.collect());
        }
        match MmapOptions::new().len(len).no_reserve_swap().map_anon() {
            Ok(map) => Self::Mapped(map.into()),
            Err(_) => {
                alloc::handle_alloc_error(Layout::array::<u8>(len).expect("it has addresses"))
            }
        }
    }

    pub fn pointer(&self, range: &Range<usize>) -> *mut u8 {
        let (start, len) = match self {
            Self::Heap(lines) => (lines.as_ptr().cast::<u8>().cast_mut(), size_of_val(&**lines)),
            Self::Mapped(map) => (map.as_mut_ptr(), map.len()),
        };
        assert!(range.start <= range.end && range.end <= len);
        start.wrapping_add(range.start)
    }

    /// # Safety
    /// Nothing writes these bytes while the slice lives.
    pub unsafe fn bytes(&self, range: Range<usize>) -> &[u8] {
        // SAFETY: `pointer` checked the range, and the caller promises the rest.
        unsafe { slice::from_raw_parts(self.pointer(&range), range.len()) }
    }

    /// # Safety
    /// Nothing else touches these bytes while the slice lives.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn bytes_mut(&self, range: Range<usize>) -> &mut [u8] {
        // SAFETY: `pointer` checked the range, and the caller promises the rest.
        unsafe { slice::from_raw_parts_mut(self.pointer(&range), range.len()) }
    }

    /// Zeroes whole pages, and gives their RAM back if it can.
    ///
    /// # Safety
    /// Nothing else touches these bytes meanwhile, and no reference to them is alive.
    unsafe fn clear(&self, range: Range<usize>) {
        // Other systems take the advice without zeroing.
        if let (Self::Mapped(map), true) = (self, cfg!(target_os = "linux")) {
            let advice = UncheckedAdvice::DontNeed;
            // SAFETY: as the caller promises.
            if unsafe { map.unchecked_advise_range(advice, range.start, range.len()) }.is_ok() {
                return;
            }
        }
        // SAFETY: as the caller promises.
        unsafe { self.bytes_mut(range) }.fill(0);
    }
}

/// The content of a device allocation.
pub(crate) struct Pages {
    /// By whole pages. Where there is a pattern, the backing is untouched zeros.
    patterns: Tiling<Option<Pattern>>,
    /// Made when the first page needs it.
    backing: Option<Arc<Backing>>,
    len: usize,
}

impl Pages {
    pub fn new(len: usize) -> Self {
        Self { patterns: Tiling::new(len, Some(POISON)), backing: None, len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The pattern at `offset` if there is one, and the end of the pages that are alike in this.
    pub fn pattern_at(&self, offset: usize) -> (Option<Pattern>, usize) {
        let (pattern, until) = self.patterns.get(offset);
        (*pattern, until)
    }

    /// Makes the backing hold the bytes of `range`. It writes only to pages that had a pattern.
    pub fn expose(&mut self, range: Range<usize>) -> &Arc<Backing> {
        let backing = self.backing.get_or_insert_with(|| Arc::new(Backing::new(self.len)));
        let (mut at, end) =
            (range.start / PAGE * PAGE, self.len.min(range.end.next_multiple_of(PAGE)));
        while at < end {
            let (&pattern, until) = self.patterns.get(at);
            let part = at..until.min(end);
            at = part.end;
            let Some(pattern) = pattern else { continue };
            if pattern != ZERO {
                // SAFETY: no slice is lent from a page with a pattern, as lending exposes it first.
                repeat(pattern, 0, unsafe { backing.bytes_mut(part.clone()) });
            }
            self.patterns.set(part, None);
        }
        backing
    }

    /// # Safety
    /// No mutable slice of these bytes is lent.
    pub unsafe fn read(&self, mut offset: usize, mut into: &mut [u8]) {
        while !into.is_empty() {
            let (pattern, until) = self.pattern_at(offset);
            let (part, rest) = into.split_at_mut(into.len().min(until - offset));
            match (pattern, &self.backing) {
                (None, Some(backing)) => {
                    // SAFETY: as the caller promises.
                    part.copy_from_slice(unsafe { backing.bytes(offset..offset + part.len()) });
                }
                (pattern, _) => repeat(pattern.unwrap_or(POISON), offset, part),
            }
            (offset, into) = (until, rest);
        }
    }

    /// # Safety
    /// No slice of these bytes is lent.
    pub unsafe fn write(&mut self, mut offset: usize, mut from: &[u8]) {
        static ZEROS: [u8; PAGE] = [0; PAGE];
        while !from.is_empty() {
            let (part, rest) = from.split_at(from.len().min(PAGE - offset % PAGE));
            let range = offset..offset + part.len();
            (offset, from) = (range.end, rest);
            // SAFETY: as the caller promises.
            unsafe {
                if *part == ZEROS[..part.len()] {
                    self.fill(range, ZERO);
                } else {
                    self.expose(range.clone()).bytes_mut(range).copy_from_slice(part);
                }
            }
        }
    }

    /// # Safety
    /// No slice of these bytes is lent.
    pub unsafe fn fill(&mut self, range: Range<usize>, pattern: Pattern) {
        let start = range.start.next_multiple_of(PAGE).min(range.end);
        let end = if range.end == self.len { self.len } else { start.max(range.end / PAGE * PAGE) };
        for edge in [range.start..start, end..range.end] {
            if !edge.is_empty() && self.pattern_at(edge.start).0 != Some(pattern) {
                // SAFETY: as the caller promises.
                repeat(pattern, edge.start, unsafe { self.expose(edge.clone()).bytes_mut(edge) });
            }
        }
        let mut at = start;
        while let Some(backing) = self.backing.as_ref().filter(|_| at < end) {
            let (old, until) = self.pattern_at(at);
            if old.is_none() {
                // SAFETY: as the caller promises, since these pages lie wholly in the range.
                unsafe { backing.clear(at..until.min(end)) };
            }
            at = until;
        }
        self.patterns.set(start..end, Some(pattern));
    }
}
