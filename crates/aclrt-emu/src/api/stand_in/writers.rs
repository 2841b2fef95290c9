//! Which block of a launch wrote which bytes.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Writer {
    pub block: u64,
    pub is_atomic: bool,
}

/// The writers of some bytes that do not conflict: one block, or any number of atomic ones.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Owner {
    writer: Writer,
    /// A second block that wrote them.
    sharer: Option<u64>,
}

/// Ranges that do not overlap, by their start.
#[derive(Default)]
pub(super) struct Writers(BTreeMap<usize, (usize, Owner)>);

impl Writers {
    /// Makes sure that no range has `at` inside it.
    fn split(&mut self, at: usize) {
        if let Some((_, (end, owner))) =
            self.0.range_mut(..at).next_back().filter(|(_, v)| v.0 > at)
        {
            let upper = (std::mem::replace(end, at), *owner);
            self.0.insert(at, upper);
        }
    }

    fn insert(&mut self, range: Range<usize>, owner: Owner) {
        match self.0.range_mut(..range.start).next_back() {
            _ if range.is_empty() => {}
            Some((_, below)) if *below == (range.start, owner) => below.0 = range.end,
            _ => drop(self.0.insert(range.start, (range.end, owner))),
        }
    }

    /// Notes a write. Gives another block that it conflicts with, and bytes that both wrote.
    pub fn note(&mut self, range: Range<usize>, writer: Writer) -> Option<(u64, Range<usize>)> {
        self.split(range.start);
        self.split(range.end);
        let (fresh, mut done, mut conflict) = (Owner { writer, sharer: None }, range.start, None);
        while let Some((&start, &(end, old))) = self.0.range(done..range.end).next() {
            let other =
                Some(old.writer.block).filter(|&block| block != writer.block).or(old.sharer);
            let is_atomic = writer.is_atomic && old.writer.is_atomic;
            conflict = conflict.or(other.filter(|_| !is_atomic).map(|block| (block, start..end)));
            self.0.remove(&start);
            self.insert(done..start, fresh);
            self.insert(
                start..end,
                Owner { writer: Writer { is_atomic, ..writer }, sharer: other },
            );
            done = end;
        }
        self.insert(done..range.end, fresh);
        conflict
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first_conflict_is_that_of_comparing_every_pair_of_writes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut writers, mut earlier) = (Writers::default(), Vec::new());
            loop {
                let start = random.usize(..40);
                let range = start..start + random.usize(1..8);
                let writer = Writer { block: random.u64(..3), is_atomic: random.u8(..8) > 0 };
                let conflicts = |(bytes, other): &(Range<usize>, Writer)| {
                    (bytes.start < range.end && range.start < bytes.end)
                        && other.block != writer.block
                        && !(other.is_atomic && writer.is_atomic)
                };
                let found = writers.note(range.clone(), writer);
                assert_eq!(found.is_some(), earlier.iter().any(conflicts));
                if found.is_some() {
                    break;
                }
                earlier.push((range, writer));
            }
        }
    }
}
