//! The bytes of an allocation.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::{self, NonNull};

/// What memory holds before it is written.
const POISON: [u8; 4] = [0xcd; 4];
pub(crate) const PAGE: usize = 1 << 20;

pub(crate) enum Store {
    /// Device memory, which the program cannot address. Only pages with varied content take room.
    Paged {
        len: usize,
        pages: BTreeMap<usize, Page>,
    },
    Pinned(Pinned),
}

pub(crate) enum Page {
    Repeated([u8; 4]),
    Bytes(Box<[u8]>),
}

/// Fills `bytes`, which start at `offset` of their allocation, with a word-aligned pattern.
pub(crate) fn repeat(mut pattern: [u8; 4], offset: usize, bytes: &mut [u8]) {
    pattern.rotate_left(offset % 4);
    let mut done = bytes.len().min(4);
    bytes[..done].copy_from_slice(&pattern[..done]);
    while done < bytes.len() {
        let more = done.min(bytes.len() - done);
        bytes.copy_within(..more, done);
        done += more;
    }
}

/// Cuts a range at page boundaries, into the page's start and the part inside it.
fn pages_of(range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    let starts = (range.start / PAGE * PAGE..range.end).step_by(PAGE);
    starts.map(move |page| (page, range.start.max(page) - page..range.end.min(page + PAGE) - page))
}

impl Store {
    pub fn paged(len: usize) -> Self {
        Self::Paged { len, pages: BTreeMap::new() }
    }

    pub fn read(&self, offset: usize, into: &mut [u8]) {
        let pages = match self {
            Self::Pinned(pinned) => return pinned.read(offset, into),
            Self::Paged { pages, .. } => pages,
        };
        for (page, part) in pages_of(offset..offset + into.len()) {
            let into = &mut into[page + part.start - offset..][..part.len()];
            match pages.get(&page) {
                Some(Page::Bytes(bytes)) => into.copy_from_slice(&bytes[part]),
                Some(Page::Repeated(pattern)) => repeat(*pattern, part.start, into),
                None => repeat(POISON, 0, into),
            }
        }
    }

    pub fn write(&mut self, offset: usize, from: &[u8]) {
        let (len, pages) = match self {
            Self::Pinned(pinned) => return pinned.write(offset, from),
            Self::Paged { len, pages } => (*len, pages),
        };
        for (page, part) in pages_of(offset..offset + from.len()) {
            let content = pages.entry(page).or_insert(Page::Repeated(POISON));
            if let Page::Repeated(pattern) = *content {
                let mut bytes = vec![0; PAGE.min(len - page)];
                repeat(pattern, 0, &mut bytes);
                *content = Page::Bytes(bytes.into());
            }
            if let Page::Bytes(bytes) = content {
                let from = &from[page + part.start - offset..][..part.len()];
                bytes[part].copy_from_slice(from);
            }
        }
    }

    pub fn fill(&mut self, range: Range<usize>, pattern: [u8; 4]) {
        for (page, part) in pages_of(range) {
            match self {
                Self::Paged { len, pages } if part.len() == PAGE.min(*len - page) => {
                    pages.insert(page, Page::Repeated(pattern));
                }
                _ => {
                    let mut bytes = vec![0; part.len()];
                    repeat(pattern, part.start, &mut bytes);
                    self.write(page + part.start, &bytes);
                }
            }
        }
    }
}

/// Host memory that the program addresses directly.
pub(crate) struct Pinned {
    block: NonNull<libc::c_void>,
    len: usize,
}

// SAFETY: the block is plain heap memory that this value owns.
unsafe impl Send for Pinned {}

impl Pinned {
    const ALIGN: usize = 64;

    pub fn new(len: usize) -> Option<Self> {
        // SAFETY: `calloc` has no conditions. Unlike an aligned allocation it touches no page.
        let block = NonNull::new(unsafe { libc::calloc(len.checked_add(2 * Self::ALIGN)?, 1) })?;
        let mut pinned = Self { block, len };
        // The runtime does not clear this memory, so a program must not come to rely on zeros.
        pinned.write(0, &[POISON[0]; 4096][..len.min(4096)]);
        Some(pinned)
    }

    pub fn address(&self) -> usize {
        self.block.as_ptr().expose_provenance().next_multiple_of(Self::ALIGN)
    }

    fn at(&self, offset: usize, len: usize) -> *mut u8 {
        assert!(offset + len <= self.len);
        self.block.as_ptr().with_addr(self.address() + offset).cast()
    }

    fn read(&self, offset: usize, into: &mut [u8]) {
        // SAFETY: `at` checked the range. The program must not write it while a task reads it.
        unsafe { ptr::copy(self.at(offset, into.len()), into.as_mut_ptr(), into.len()) }
    }

    fn write(&mut self, offset: usize, from: &[u8]) {
        // SAFETY: `at` checked the range. The program must not touch it while a task writes it.
        unsafe { ptr::copy(from.as_ptr(), self.at(offset, from.len()), from.len()) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the block came from `calloc` and is freed once.
        unsafe { libc::free(self.block.as_ptr()) }
    }
}
