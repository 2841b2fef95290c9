//! The free blocks of a device's pool, filed by size and by the stream that last had them.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use crate::call::Handle;
use crate::ledger::{Ledger, Mark, Marks, Object, is_crowd};
use crate::lock::Lock;

const SMALLEST: usize = 512;
/// Each power of two is split into `1 << STEP_BITS` sizes, so a block wastes at most an eighth.
const STEP_BITS: u32 = 3;

/// One allocation from the runtime. Blocks are never split, so each has the runtime's own
/// alignment and padding.
pub(crate) struct Block {
    pub address: Handle,
    size: usize,
    /// The timeline to file the block under.
    lane: usize,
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
type Lane = VecDeque<Box<Block>>;

#[derive(Default)]
struct Bins {
    /// By size, then by timeline.
    lanes: Vec<Vec<Lane>>,
    /// The block that came back last, which is the likeliest to be wanted next.
    newest: Option<Box<Block>>,
    lent: usize,
    peak: usize,
    cached: usize,
}

impl Bins {
    #[inline(always)]
    fn lane(&mut self, size: usize, lane: usize) -> &mut Lane {
        let bin = bin_of(size);
        if self.lanes.get(bin).is_none_or(|lanes| lanes.len() <= lane) {
            self.add_lane(bin, lane);
        }
        &mut self.lanes[bin][lane]
    }

    #[inline]
    fn file_newest(&mut self) {
        if let Some(block) = self.newest.take() {
            self.lane(block.size, block.lane).push_back(block);
        }
    }

    #[cold]
    fn add_lane(&mut self, bin: usize, lane: usize) {
        self.lanes.resize_with(self.lanes.len().max(bin + 1), Vec::new);
        self.lanes[bin].resize_with(lane + 1, Lane::new);
    }

    #[inline]
    fn lend(&mut self, size: usize) {
        self.lent += size;
        self.peak = self.peak.max(self.lent);
    }
}

#[derive(Default)]
pub(crate) struct Cache(Lock<Bins>);

impl Cache {
    /// A free block of `size` that work on timeline `lane` can use at once. With `in_order`, that
    /// includes blocks that earlier work on the same timeline is still using.
    #[inline]
    pub fn take(
        &self,
        size: usize,
        lane: usize,
        in_order: bool,
        ledger: &Ledger,
    ) -> Option<Box<Block>> {
        let obstacle = |marks: &Marks| {
            let in_the_way = |mark: Mark| !(in_order && mark.timeline() == lane);
            marks.find_pending(ledger, in_the_way).map(Mark::timeline)
        };
        let mut bins = self.0.lock();
        let fits = |block: &mut Box<Block>| block.size == size && obstacle(&block.marks).is_none();
        let mut block = match bins.newest.take_if(fits) {
            Some(newest) => newest,
            None => Self::search(&mut bins, size, lane, obstacle)?,
        };
        block.lane = lane;
        bins.cached -= size;
        bins.lend(size);
        Some(block)
    }

    /// Tries the last block of lane `own`. Then looks at the oldest blocks of each lane, and
    /// refiles those that wait for another timeline.
    #[inline(never)]
    fn search(
        bins: &mut Bins,
        size: usize,
        own: usize,
        obstacle: impl Fn(&Marks) -> Option<usize>,
    ) -> Option<Box<Block>> {
        bins.file_newest();
        let own = bins.lane(size, own);
        if own.back().is_some_and(|last| obstacle(&last.marks).is_none()) {
            return own.pop_back();
        }
        for lane in 0..bins.lanes[bin_of(size)].len() {
            while let Some(free) = bins.lane(size, lane).pop_front() {
                match obstacle(&free.marks) {
                    None => return Some(free),
                    Some(user) if user == lane => {
                        bins.lane(size, lane).push_front(free);
                        break;
                    }
                    Some(user) => bins.lane(size, user).push_back(free),
                }
            }
        }
        None
    }

    /// The timelines that hold back free blocks of `size`, and whether each holds back a crowd.
    pub fn held_back(&self, size: usize) -> Vec<(usize, bool)> {
        let bins = self.0.lock();
        let lanes = bins.lanes.get(bin_of(size)).into_iter().flatten().enumerate();
        lanes
            .filter(|(_, blocks)| !blocks.is_empty())
            .map(|(lane, blocks)| (lane, is_crowd(blocks.len(), blocks.len() * size)))
            .collect()
    }

    /// Enters a new allocation as lent.
    pub fn adopt(&self, address: Handle, size: usize, lane: usize, object: Object) -> Box<Block> {
        self.0.lock().lend(size);
        Box::new(Block { address, size, lane, marks: Marks::default(), object: Arc::new(object) })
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
        let (lanes, cached) = {
            let mut bins = self.0.lock();
            bins.file_newest();
            (mem::take(&mut bins.lanes), mem::take(&mut bins.cached))
        };
        for block in lanes.into_iter().flatten().flatten() {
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
