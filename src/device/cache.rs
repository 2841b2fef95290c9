//! The free blocks of a device's pool, filed by size and by the stream that last had them.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::call::Handle;
use crate::ledger::{Ledger, Mark, Marks, Object, is_crowd};

const SMALLEST: usize = 512;
/// Each power of two is split into `1 << STEP_BITS` sizes, so a block wastes at most an eighth.
const STEP_BITS: u32 = 3;

/// One allocation from the runtime. Blocks are never split, so each has the runtime's own
/// alignment and padding.
pub(crate) struct Block {
    pub address: Handle,
    pub(super) size: usize,
    /// The stream to file the block under.
    stream: usize,
    /// Those of its earlier lives. While the block is lent, its resource has them.
    pub(super) marks: Marks,
    object: Arc<Object>,
}

impl Block {
    /// The size of the block that serves `bytes`, which is at most `isize::MAX`.
    #[inline]
    pub fn size_for(bytes: usize) -> usize {
        let bytes = bytes.max(SMALLEST);
        bytes.next_multiple_of(1 << (bytes.ilog2() - STEP_BITS))
    }
}

#[inline]
fn bin_of(size: usize) -> usize {
    let power = size.ilog2();
    (((power - SMALLEST.ilog2()) as usize) << STEP_BITS) + (size >> (power - STEP_BITS))
        - (1 << STEP_BITS)
}

/// Free blocks of one size, oldest first. Boxed, because moving them was most of the pool's cost.
type Shelf = VecDeque<Box<Block>>;

#[derive(Default)]
struct Bins {
    /// By size, then by stream.
    shelves: Vec<Vec<Shelf>>,
    /// The block that came back last, which is the likeliest to be wanted next.
    newest: Option<Box<Block>>,
    lent: usize,
    peak: usize,
    cached: usize,
}

impl Bins {
    #[inline(always)]
    fn shelf(&mut self, size: usize, stream: usize) -> &mut Shelf {
        let bin = bin_of(size);
        if self.shelves.get(bin).is_none_or(|shelves| shelves.len() <= stream) {
            self.add_shelf(bin, stream);
        }
        &mut self.shelves[bin][stream]
    }

    #[inline]
    fn file_newest(&mut self) {
        if let Some(block) = self.newest.take() {
            self.shelf(block.size, block.stream).push_back(block);
        }
    }

    #[cold]
    fn add_shelf(&mut self, bin: usize, stream: usize) {
        self.shelves.resize_with(self.shelves.len().max(bin + 1), Vec::new);
        self.shelves[bin].resize_with(stream + 1, Shelf::new);
    }

    #[inline]
    fn lend(&mut self, size: usize) {
        self.lent += size;
        self.peak = self.peak.max(self.lent);
    }
}

#[derive(Default)]
pub(crate) struct Cache(Mutex<Bins>);

impl Cache {
    /// A free block of `size` that work on `stream` can use at once. With `in_order`, that
    /// includes blocks that earlier work on the same stream is still using.
    #[inline]
    pub fn take(
        &self,
        size: usize,
        stream: usize,
        in_order: bool,
        ledger: &Ledger,
    ) -> Option<Box<Block>> {
        let obstacle = |marks: &Marks| {
            let in_the_way = |mark: Mark| !(in_order && mark.stream() == stream);
            marks.find_pending(ledger, in_the_way).map(Mark::stream)
        };
        let mut bins = self.0.lock();
        let fits = |block: &mut Box<Block>| block.size == size && obstacle(&block.marks).is_none();
        let mut block = match bins.newest.take_if(fits) {
            Some(newest) => newest,
            None => Self::search(&mut bins, size, stream, obstacle)?,
        };
        block.stream = stream;
        bins.cached -= size;
        bins.lend(size);
        if ledger.has_doubts() {
            // What failed in an earlier life is not held against this one.
            block.marks.forget(|mark| ledger.passed(mark));
        }
        Some(block)
    }

    /// Tries the last block of stream `own`. Then looks at the oldest blocks of each stream, and
    /// refiles those that wait for another stream.
    #[inline(never)]
    fn search(
        bins: &mut Bins,
        size: usize,
        own: usize,
        obstacle: impl Fn(&Marks) -> Option<usize>,
    ) -> Option<Box<Block>> {
        bins.file_newest();
        let own = bins.shelf(size, own);
        if own.back().is_some_and(|last| obstacle(&last.marks).is_none()) {
            return own.pop_back();
        }
        for stream in 0..bins.shelves[bin_of(size)].len() {
            while let Some(free) = bins.shelf(size, stream).pop_front() {
                match obstacle(&free.marks) {
                    None => return Some(free),
                    Some(user) if user == stream => {
                        bins.shelf(size, stream).push_front(free);
                        break;
                    }
                    Some(user) => bins.shelf(size, user).push_back(free),
                }
            }
        }
        None
    }

    /// The streams that hold back free blocks of `size`, and whether each holds back a crowd.
    pub fn held_back(&self, size: usize) -> Vec<(usize, bool)> {
        let bins = self.0.lock();
        let shelves = bins.shelves.get(bin_of(size)).into_iter().flatten().enumerate();
        shelves
            .filter(|(_, blocks)| !blocks.is_empty())
            .map(|(stream, blocks)| (stream, is_crowd(blocks.len(), blocks.len() * size)))
            .collect()
    }

    /// Enters a new allocation as lent.
    pub fn adopt(&self, address: Handle, size: usize, stream: usize, object: Object) -> Box<Block> {
        self.0.lock().lend(size);
        Box::new(Block { address, size, stream, marks: Marks::default(), object: Arc::new(object) })
    }

    #[inline]
    pub fn put(&self, block: Box<Block>) {
        let mut bins = self.0.lock();
        bins.lent -= block.size;
        bins.cached += block.size;
        bins.file_newest();
        bins.newest = Some(block);
    }

    /// Hands every free block to the ledger, which frees it once idle. Says whether there was one.
    pub fn trim(&self, ledger: &Ledger) -> bool {
        let (shelves, cached) = {
            let mut bins = self.0.lock();
            bins.file_newest();
            (mem::take(&mut bins.shelves), mem::take(&mut bins.cached))
        };
        for block in shelves.into_iter().flatten().flatten() {
            ledger.retire(block.object, block.marks.pending(ledger));
        }
        cached > 0
    }

    /// The bytes lent, the most ever lent, and the bytes cached.
    pub fn usage(&self) -> (usize, usize, usize) {
        let bins = self.0.lock();
        (bins.lent, bins.peak, bins.cached)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_sizes_waste_little_and_have_a_bin_each() {
        let mut previous = (SMALLEST, 0);
        for bytes in SMALLEST..100_000 {
            let size = Block::size_for(bytes);
            assert!(size >= bytes && size - bytes <= bytes / 8, "{bytes} got {size}");
            assert_eq!(bin_of(size), previous.1 + usize::from(size != previous.0));
            previous = (size, bin_of(size));
        }
        assert_eq!(Block::size_for(isize::MAX as usize), 1 << (usize::BITS - 1));
    }
}
