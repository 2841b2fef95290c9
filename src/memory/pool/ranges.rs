//! The pool's addresses, as ranges that split and merge in constant time.
//!
//! This is a two-level segregated fit (TLSF) with one addition: a free range lies on a [`Shelf`],
//! which says who may use it. Neighbours merge only if they wait for the very same work. Otherwise a
//! busy stream would keep renewing its hold on memory that it no longer uses.

use std::iter;

use crate::ledger::{Ledger, Mark, Pending};

/// Every range starts and ends at a multiple of this from the start of its segment.
pub(super) const UNIT: usize = 512;
/// Each power of two is split into `1 << STEP_BITS` bins.
const STEP_BITS: u32 = 3;
const WORDS: usize = 7;

/// Names a range until it is merged into another.
pub(super) type Id = u32;
const NONE: Id = Id::MAX;

/// Who may use a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shelf(u32);

impl Shelf {
    /// Nobody else: it belongs to a buffer, or is being mapped or unmapped.
    const LENT: Self = Self(u32::MAX);
    /// Reserved addresses with no memory behind them.
    pub const VACANT: Self = Self(0);
    pub const IDLE: Self = Self(1);
    /// Nobody yet: work on several streams uses it.
    pub const MIXED: Self = Self(2);

    /// The one stream whose work still uses the range.
    #[inline]
    pub fn stream(index: usize) -> Self {
        Self(3 + 2 * index as u32)
    }

    /// Captures into one arena.
    pub fn graph(index: usize) -> Self {
        Self(4 + 2 * index as u32)
    }

    pub fn as_stream(self) -> Option<usize> {
        (self != Self::LENT && self.0 >= 3 && self.0 % 2 == 1).then(|| (self.0 as usize - 3) / 2)
    }

    #[inline]
    pub fn is_graph(self) -> bool {
        self.0 >= 4 && self.0.is_multiple_of(2)
    }

    /// Whether the range is memory that neither a buffer nor a graph holds.
    pub fn is_cached(self) -> bool {
        !(self == Self::LENT || self == Self::VACANT || self.is_graph())
    }
}

/// The work that may still use a free range.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Users {
    None,
    One(Mark),
    Several(Box<[Mark]>),
}

impl Users {
    pub fn new(marks: impl Iterator<Item = Mark>) -> Self {
        let mut marks: Pending = marks.collect();
        marks.sort_unstable_by(|a, b| b.cmp(a));
        marks.dedup_by_key(|mark| mark.stream());
        match marks[..] {
            [] => Self::None,
            [mark] => Self::One(mark),
            _ => Self::Several(marks[..].into()),
        }
    }

    #[inline]
    pub fn unless_passed(mark: Mark, ledger: &Ledger) -> Self {
        if ledger.passed(mark) { Self::None } else { Self::One(mark) }
    }

    pub fn marks(&self) -> &[Mark] {
        match self {
            Self::None => &[],
            Self::One(mark) => std::slice::from_ref(mark),
            Self::Several(marks) => marks,
        }
    }

    #[inline]
    pub fn shelf(&self) -> Shelf {
        match self {
            Self::None => Shelf::IDLE,
            Self::One(mark) => Shelf::stream(mark.stream()),
            Self::Several(_) => Shelf::MIXED,
        }
    }
}

#[derive(Clone)]
pub(super) struct Range {
    pub start: usize,
    pub len: usize,
    pub shelf: Shelf,
    pub users: Users,
    /// The smallest request that its segment serves.
    least: usize,
    /// Its neighbours in its segment.
    below: Id,
    above: Id,
    /// Its neighbours in its bin.
    previous: Id,
    next: Id,
}

impl Range {
    pub fn end(&self) -> usize {
        self.start + self.len
    }

    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.start..self.end()
    }

    #[inline]
    pub fn serves(&self, size: usize) -> bool {
        self.least <= size
    }
}

/// The ranges of one shelf, by size.
#[derive(Default)]
struct Bins {
    heads: Vec<Id>,
    /// A bit for each bin that has a range.
    occupied: [u64; WORDS],
    bytes: usize,
    /// On a stream's shelf, no range has an older mark.
    oldest: u64,
}

impl Bins {
    #[inline(always)]
    fn first_from(&self, bin: usize) -> Option<usize> {
        let mut word = bin / 64;
        let mut bits = self.occupied.get(word)? & (u64::MAX << (bin % 64));
        while bits == 0 {
            word += 1;
            bits = *self.occupied.get(word)?;
        }
        Some(word * 64 + bits.trailing_zeros() as usize)
    }
}

#[inline]
fn bin_of(len: usize) -> usize {
    let units = len / UNIT;
    let shift = (units | 1 << STEP_BITS).ilog2() - STEP_BITS;
    ((shift as usize) << STEP_BITS) + (units >> shift)
}

#[derive(Default)]
pub(super) struct Ranges {
    ranges: Vec<Range>,
    spare: Vec<Id>,
    shelves: Vec<Bins>,
    /// The bytes on the shelves of graphs.
    pub in_graphs: usize,
}

impl std::ops::Index<Id> for Ranges {
    type Output = Range;

    #[inline]
    fn index(&self, id: Id) -> &Range {
        &self.ranges[id as usize]
    }
}

impl Ranges {
    #[inline(always)]
    fn at(&mut self, id: Id) -> &mut Range {
        &mut self.ranges[id as usize]
    }

    #[inline]
    pub fn below(&self, id: Id) -> Option<Id> {
        Some(self[id].below).filter(|&id| id != NONE)
    }

    #[inline]
    pub fn above(&self, id: Id) -> Option<Id> {
        Some(self[id].above).filter(|&id| id != NONE)
    }

    /// `id`, and the ranges above it in its segment.
    pub fn upwards(&self, id: Id) -> impl Iterator<Item = Id> {
        iter::successors(Some(id), |&id| self.above(id))
    }

    /// The shelves that have a range.
    pub fn shelves(&self) -> impl Iterator<Item = Shelf> {
        let shelves = self.shelves.iter().enumerate();
        shelves.filter(|(_, bins)| bins.bytes > 0).map(|(index, _)| Shelf(index as u32))
    }

    pub fn bytes_on(&self, shelf: Shelf) -> usize {
        self.shelves.get(shelf.0 as usize).map_or(0, |bins| bins.bytes)
    }

    /// A mark that is passed before any other on a stream's shelf, if that has a range.
    #[inline]
    pub fn oldest_on(&self, shelf: Shelf) -> Option<Mark> {
        let bins = self.shelves.get(shelf.0 as usize).filter(|bins| bins.bytes > 0)?;
        Some(Mark(bins.oldest))
    }

    pub fn on(&self, shelf: Shelf) -> impl Iterator<Item = Id> {
        self.shelves.get(shelf.0 as usize).into_iter().flat_map(move |bins| {
            iter::successors(bins.first_from(0), |bin| bins.first_from(bin + 1))
                .flat_map(move |bin| self.in_bin(bins.heads[bin]))
        })
    }

    #[inline]
    fn in_bin(&self, head: Id) -> impl Iterator<Item = Id> {
        iter::successors(Some(head), |&id| Some(self[id].next).filter(|&id| id != NONE))
    }

    /// One of the smallest ranges on `shelf` that have `size` bytes. It tries `patience` in a bin.
    #[inline(always)]
    pub fn fit(&self, shelf: Shelf, size: usize, patience: usize) -> Option<Id> {
        let bins = self.shelves.get(shelf.0 as usize).filter(|bins| bins.bytes >= size)?;
        let mut bin = bins.first_from(bin_of(size))?;
        loop {
            let (mut id, mut left) = (bins.heads[bin], patience);
            while id != NONE && left > 0 {
                if self[id].len >= size && self[id].serves(size) {
                    return Some(id);
                }
                (id, left) = (self[id].next, left - 1);
            }
            bin = bins.first_from(bin + 1)?;
        }
    }

    /// Enters a segment as one lent range. It serves no request smaller than `least`.
    pub fn add_segment(&mut self, start: usize, len: usize, least: usize) -> Id {
        let (shelf, users, [below, above, previous, next]) = (Shelf::LENT, Users::None, [NONE; 4]);
        self.insert(Range { start, len, shelf, users, least, below, above, previous, next })
    }

    /// Forgets a lent range that is a whole segment.
    pub fn remove_segment(&mut self, id: Id) {
        self.spare.push(id);
    }

    /// Lends `len` bytes from `start`, which lies in `id`. They must all be on shelves. `note` sees
    /// each range that gives a part.
    #[inline(always)]
    pub fn carve(
        &mut self,
        mut id: Id,
        start: usize,
        len: usize,
        mut note: impl FnMut(&Range),
    ) -> Id {
        self.unlink(id);
        if start > self[id].start {
            let upper = self.split(id, start - self[id].start);
            self.link(id);
            id = upper;
        }
        let (mut last, end) = (id, start + len);
        loop {
            note(&self[last]);
            if self[last].end() > end {
                let rest = self.split(last, end - self[last].start);
                self.link(rest);
            }
            if last != id {
                self.join(id, last);
            }
            if self[id].len == len {
                break;
            }
            last = self[id].above;
            self.unlink(last);
        }
        let range = self.at(id);
        (range.shelf, range.users) = (Shelf::LENT, Users::None);
        id
    }

    /// Puts a lent range on `shelf`.
    #[inline(always)]
    pub fn put(&mut self, mut id: Id, shelf: Shelf, users: Users) {
        let is_alike = |range: &Range| range.shelf == shelf && range.users == users;
        if let Some(above) = self.above(id).filter(|&above| is_alike(&self[above])) {
            self.unlink(above);
            self.join(id, above);
        }
        if let Some(below) = self.below(id).filter(|&below| is_alike(&self[below])) {
            self.unlink(below);
            self.join(below, id);
            id = below;
        }
        let range = self.at(id);
        (range.shelf, range.users) = (shelf, users);
        self.link(id);
    }

    /// Moves each range on `shelf` to where `place` says.
    pub fn refile(&mut self, shelf: Shelf, place: impl Fn(&Users) -> (Shelf, Users)) {
        // They all leave first, chained by `next`, since some may come back to the same shelf.
        let mut chain = NONE;
        while let Some(bins) = self.shelves.get(shelf.0 as usize).filter(|bins| bins.bytes > 0) {
            let id = bins.heads[bins.first_from(0).expect("the shelf has a range")];
            self.unlink(id);
            let range = self.at(id);
            (range.shelf, range.next) = (Shelf::LENT, std::mem::replace(&mut chain, id));
        }
        while chain != NONE {
            let id = chain;
            let (shelf, users) = place(&self[id].users);
            chain = self[id].next;
            self.put(id, shelf, users);
        }
    }

    #[inline(always)]
    fn insert(&mut self, range: Range) -> Id {
        let Some(id) = self.spare.pop() else {
            self.ranges.push(range);
            return Id::try_from(self.ranges.len() - 1).expect("no device has that many ranges");
        };
        *self.at(id) = range;
        id
    }

    /// Cuts a range that is in no bin after `len` bytes, and gives the upper part.
    #[inline(always)]
    fn split(&mut self, id: Id, len: usize) -> Id {
        let whole = &self[id];
        let upper =
            Range { start: whole.start + len, len: whole.len - len, below: id, ..whole.clone() };
        let upper = self.insert(upper);
        if let Some(above) = self.above(upper) {
            self.at(above).below = upper;
        }
        let lower = self.at(id);
        (lower.len, lower.above) = (len, upper);
        upper
    }

    /// Adds `upper` to `lower`. Neither is in a bin.
    #[inline(always)]
    fn join(&mut self, lower: Id, upper: Id) {
        let Range { len, above, .. } = self[upper];
        if above != NONE {
            self.at(above).below = lower;
        }
        let lower = self.at(lower);
        (lower.len, lower.above) = (lower.len + len, above);
        self.spare.push(upper);
    }

    #[inline(always)]
    fn link(&mut self, id: Id) {
        let Range { shelf, len, .. } = self[id];
        let (index, bin) = (shelf.0 as usize, bin_of(len));
        if self.shelves.get(index).is_none_or(|bins| bins.heads.len() <= bin) {
            self.add_bin(index, bin);
        }
        let (bins, range) = (&mut self.shelves[index], &mut self.ranges[id as usize]);
        if let Users::One(mark) = range.users {
            bins.oldest = if bins.bytes == 0 { mark.0 } else { bins.oldest.min(mark.0) };
        }
        let next = std::mem::replace(&mut bins.heads[bin], id);
        (range.previous, range.next) = (NONE, next);
        bins.occupied[bin / 64] |= 1 << (bin % 64);
        bins.bytes += len;
        if next != NONE {
            self.at(next).previous = id;
        }
        if shelf.is_graph() {
            self.in_graphs += len;
        }
    }

    #[cold]
    fn add_bin(&mut self, shelf: usize, bin: usize) {
        self.shelves.resize_with(self.shelves.len().max(shelf + 1), Bins::default);
        self.shelves[shelf].heads.resize(bin + 1, NONE);
    }

    #[inline(always)]
    fn unlink(&mut self, id: Id) {
        let Range { shelf, len, previous, next, .. } = self[id];
        let bins = &mut self.shelves[shelf.0 as usize];
        bins.bytes -= len;
        if previous == NONE {
            let bin = bin_of(len);
            bins.heads[bin] = next;
            if next == NONE {
                bins.occupied[bin / 64] &= !(1 << (bin % 64));
            }
        } else {
            self.at(previous).next = next;
        }
        if next != NONE {
            self.at(next).previous = previous;
        }
        if shelf.is_graph() {
            self.in_graphs -= len;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_rise_with_the_length_and_cover_every_length() {
        for len in (UNIT..1 << 22).step_by(UNIT) {
            assert!((0..=1).contains(&(bin_of(len + UNIT) - bin_of(len))), "{len}");
        }
        assert!(bin_of(usize::MAX) < 64 * WORDS);
    }

    #[test]
    fn lent_ranges_never_overlap_and_all_merge_again() {
        const LEN: usize = 1 << 20;
        let (mut ranges, mut random) = (Ranges::default(), fastrand::Rng::with_seed(1));
        let whole = ranges.add_segment(0, LEN, 0);
        ranges.put(whole, Shelf::IDLE, Users::None);
        let mut lent: Vec<(Id, std::ops::Range<usize>)> = Vec::new();
        for _ in 0..5000 {
            let (size, shelf) = (UNIT * random.usize(1..64), Shelf::graph(random.usize(..2)));
            let found = [shelf, Shelf::IDLE].into_iter().find_map(|it| ranges.fit(it, size, 4));
            match found.filter(|_| random.bool()) {
                Some(id) => {
                    let start = [ranges[id].start, ranges[id].end() - size][random.usize(..2)];
                    assert!(lent.iter().all(|(_, it)| it.end <= start || start + size <= it.start));
                    lent.push((ranges.carve(id, start, size, |_| {}), start..start + size));
                }
                None if lent.is_empty() => ranges.refile(shelf, |_| (Shelf::IDLE, Users::None)),
                None => {
                    ranges.put(lent.swap_remove(random.usize(..lent.len())).0, shelf, Users::None)
                }
            }
            let in_use: usize = lent.iter().map(|(_, range)| range.len()).sum();
            assert_eq!(in_use + ranges.in_graphs + ranges.bytes_on(Shelf::IDLE), LEN);
        }
        lent.into_iter().for_each(|(id, _)| ranges.put(id, Shelf::IDLE, Users::None));
        (0..2).for_each(|it| ranges.refile(Shelf::graph(it), |_| (Shelf::IDLE, Users::None)));
        assert!(ranges.fit(Shelf::IDLE, LEN, 1).is_some());
    }
}
