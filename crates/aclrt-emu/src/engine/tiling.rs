//! A value for each byte of a range, kept by the stretch.
//!
//! A strided access leaves the same marks in each row. A stretch can therefore hold a pattern that
//! repeats, so that a million rows cost as much as two. Patterns nest, one for each axis.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// What a stretch of bytes holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fill<T> {
    Same(T),
    /// `pattern` over and over, with the stretch's first byte at offset `phase` of it.
    Cycle {
        pattern: Arc<Tiling<T>>,
        phase: usize,
    },
}

/// Selects some of the bytes of a range.
pub(crate) type Mask = Fill<bool>;

impl<T: Clone + PartialEq> Fill<T> {
    fn period(&self) -> usize {
        match self {
            Self::Same(_) => 1,
            Self::Cycle { pattern, .. } => pattern.len(),
        }
    }

    /// What is left after the first `bytes`.
    pub fn skip(&self, bytes: usize) -> Self {
        let mut rest = self.clone();
        if let Self::Cycle { pattern, phase } = &mut rest {
            *phase = ((*phase as u128 + bytes as u128) % pattern.len() as u128) as usize;
        }
        rest
    }
}

impl Mask {
    /// The offset of the first selected byte among the first `len`.
    pub fn first(&self, len: usize) -> Option<usize> {
        match self {
            Self::Same(selected) => (*selected && len > 0).then_some(0),
            Self::Cycle { pattern, phase } => pattern
                .unroll(*phase, len.min(pattern.len()))
                .find_map(|(part, mask)| Some(part.start + mask.first(part.len())?)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Stretch<T> {
    end: usize,
    fill: Fill<T>,
}

/// Stretches by their start, with no gap from 0 on. Equal neighbours are merged, and no stretch is
/// shorter than its pattern.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tiling<T>(BTreeMap<usize, Stretch<T>>);

type Change<'a, T> = &'a mut dyn FnMut(Range<usize>, &mut T);

impl<T: Clone + PartialEq> Tiling<T> {
    pub fn new(len: usize, value: T) -> Self {
        Self::of([(0..len, Fill::Same(value))])
    }

    /// The parts must follow each other from 0 on.
    pub fn of(parts: impl IntoIterator<Item = (Range<usize>, Fill<T>)>) -> Self {
        let mut tiling = Self(BTreeMap::new());
        parts.into_iter().for_each(|(part, fill)| tiling.put(part, fill));
        tiling.merge(0..tiling.len());
        tiling
    }

    pub fn len(&self) -> usize {
        self.0.last_key_value().map_or(0, |(_, last)| last.end)
    }

    /// These bytes, repeated without end.
    pub fn repeated(self) -> Fill<T> {
        match self.0.first_key_value() {
            Some((_, Stretch { fill: same @ Fill::Same(_), .. })) if self.0.len() == 1 => {
                same.clone()
            }
            _ => Fill::Cycle { pattern: Arc::new(self), phase: 0 },
        }
    }

    fn stretch_at(&self, offset: usize) -> (usize, &Stretch<T>) {
        let (&start, stretch) = self.0.range(..=offset).next_back().expect("one starts at 0");
        (start, stretch)
    }

    /// The value at `offset`, and an offset up to which the bytes after it have that value too.
    pub fn get(&self, offset: usize) -> (&T, usize) {
        let (start, stretch) = self.stretch_at(offset);
        match &stretch.fill {
            Fill::Same(value) => (value, stretch.end),
            Fill::Cycle { pattern, phase } => {
                let inner = (offset - start + phase) % pattern.len();
                let (value, until) = pattern.get(inner);
                (value, stretch.end.min(offset + (until - inner)))
            }
        }
    }

    pub fn find_map<R>(&self, test: &impl Fn(&T) -> Option<R>) -> Option<R> {
        self.0.values().find_map(|stretch| match &stretch.fill {
            Fill::Same(value) => test(value),
            Fill::Cycle { pattern, .. } => pattern.find_map(test),
        })
    }

    /// The stretches in `range`, cut to fit it.
    pub fn parts(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Fill<T>)> {
        let (first, _) = self.stretch_at(range.start);
        self.0.range(first..range.end).map(move |(&start, stretch)| {
            let part = start.max(range.start)..stretch.end.min(range.end);
            (part.clone(), stretch.fill.skip(part.start - start))
        })
    }

    /// The stretches in `len` bytes of this pattern's repeats, counted from its offset `phase`.
    fn unroll(&self, phase: usize, len: usize) -> impl Iterator<Item = (Range<usize>, Fill<T>)> {
        let (period, end) = (self.len(), phase + len);
        (0..end).step_by(period).flat_map(move |base| {
            let parts = self.parts(phase.saturating_sub(base)..period.min(end - base));
            parts
                .map(move |(part, fill)| (base + part.start - phase..base + part.end - phase, fill))
        })
    }

    pub fn set(&mut self, range: Range<usize>, value: T) {
        self.edit(range, &Fill::Same(true), &mut |_, old| *old = value.clone());
    }

    /// Changes the bytes of `range` that `mask` selects. For bytes that repeat, `change` is called
    /// once, with the place of the first of them.
    pub fn edit(&mut self, range: Range<usize>, mask: &Mask, change: Change<T>) {
        if mask.first(range.len()).is_none() {
            return;
        }
        self.split(range.start);
        self.split(range.end);
        let mut at = range.start;
        while at < range.end {
            at = self.edit_stretch(at, &mask.skip(at - range.start), change);
        }
        self.merge(range);
    }

    /// Edits all of the stretch at `start`, and gives its end.
    fn edit_stretch(&mut self, start: usize, mask: &Mask, change: Change<T>) -> usize {
        let stretch = self.0.get_mut(&start).expect("stretches leave no gap");
        let (end, whole) = (stretch.end, stretch.end - start);
        if mask.first(whole).is_none() {
            return end;
        }
        // Both repeat after this many bytes, so a window of that size stands for the stretch.
        let (own, masks) = (stretch.fill.period(), mask.period());
        let period = (own / gcd(own, masks)).saturating_mul(masks);
        let len = if period <= whole / 2 { period } else { whole };
        let mut shifted =
            |part: Range<usize>, value: &mut T| change(start + part.start..start + part.end, value);
        // Only the longer pattern is written out, since the shorter may repeat very often.
        let window = match (&mut stretch.fill, mask) {
            (Fill::Cycle { pattern, phase }, _) if own >= masks => {
                let mut window = Self::of(pattern.unroll(*phase, len));
                window.edit(0..len, mask, &mut shifted);
                window
            }
            (fill, Fill::Cycle { pattern, phase }) => {
                let mut window = Self::of([(0..len, fill.clone())]);
                for (part, mask) in pattern.unroll(*phase, len) {
                    window.edit(part, &mask, &mut shifted);
                }
                window
            }
            (Fill::Same(value), Fill::Same(_)) => {
                shifted(0..whole, value);
                return end;
            }
            (Fill::Cycle { .. }, Fill::Same(_)) => unreachable!("no period is below 1"),
        };
        if len < whole {
            stretch.fill = window.repeated();
        } else {
            for (offset, Stretch { end, fill }) in window.0 {
                self.put(start + offset..start + end, fill);
            }
        }
        end
    }

    fn put(&mut self, range: Range<usize>, fill: Fill<T>) {
        match fill {
            _ if range.is_empty() => {}
            Fill::Cycle { pattern, phase } if range.len() < pattern.len() => {
                for (part, fill) in pattern.unroll(phase, range.len()) {
                    self.put(range.start + part.start..range.start + part.end, fill);
                }
            }
            fill => drop(self.0.insert(range.start, Stretch { end: range.end, fill })),
        }
    }

    fn split(&mut self, at: usize) {
        let (start, stretch) = self.stretch_at(at);
        if start < at && at < stretch.end {
            let Stretch { end, fill } = stretch.clone();
            self.put(at..end, fill.skip(at - start));
            self.put(start..at, fill);
        }
    }

    /// Joins equal neighbours that meet in `range` or at its ends.
    fn merge(&mut self, range: Range<usize>) {
        if self.0.len() < 2 {
            return;
        }
        let (mut start, _) = self.stretch_at(range.start.saturating_sub(1));
        while let Some(left) = self.0.get(&start).filter(|left| left.end <= range.end) {
            let next = left.end;
            let continues = |right: &&Stretch<T>| match &left.fill {
                Fill::Same(_) => left.fill == right.fill,
                cycle => cycle.skip(next - start) == right.fill,
            };
            match self.0.get(&next).filter(continues) {
                Some(&Stretch { end, .. }) => {
                    self.0.remove(&next);
                    self.0.entry(start).and_modify(|left| left.end = end);
                }
                None => start = next,
            }
        }
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
