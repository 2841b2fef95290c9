//! Which streams have used a resource, and when last.

use std::array;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use smallvec::SmallVec;

use super::Ledger;
use super::sync::AtomicU64;

/// How many streams can exist at once: all those of 32 devices.
pub(super) const STREAMS: usize = 1 << 16;
const EPOCH_BITS: u32 = u64::BITS - STREAMS.ilog2();

/// A stream's index and one of its epochs, in one word. Marks of one stream order by epoch.
///
/// Epochs start at 1, so that zero can stand for "no mark". Closing a million a second would take
/// nine years to use them up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(pub u64);

impl Mark {
    /// The point before a stream's first epoch.
    pub(super) fn origin(stream: usize) -> Self {
        Self((stream as u64) << EPOCH_BITS)
    }

    #[inline]
    pub fn stream(self) -> usize {
        (self.0 >> EPOCH_BITS) as usize
    }
}

/// The marks that have not been passed yet.
pub(crate) type Pending = SmallVec<[Mark; 4]>;

const INLINE: usize = if cfg!(test) { 2 } else { 5 };
/// So many of those slots stay with the first stream that takes them.
const STICKY: usize = if cfg!(test) { 1 } else { 2 };
const CHUNK: usize = 256;

/// A word for each stream, allocated a chunk at a time.
type Spill = [OnceLock<Box<[AtomicU64; CHUNK]>>; STREAMS / CHUNK];

/// The latest mark from each stream. Marking takes no lock, and writes nothing when the mark is
/// there already, so threads that share a buffer do not slow each other down.
#[derive(Default)]
pub(crate) struct Marks {
    inline: [AtomicU64; INLINE],
    /// Takes over once the other slots do not suffice for the streams with unconfirmed uses.
    spill: OnceLock<Box<Spill>>,
    renewed: std::sync::atomic::AtomicU64,
}

impl Marks {
    /// For memory that the work with `mark` has used already.
    #[inline]
    pub fn starting_with(mark: Option<Mark>) -> Self {
        let first = |index| mark.filter(|_| index == 0).map_or(0, |mark| mark.0);
        Self { inline: array::from_fn(|index| AtomicU64::new(first(index))), ..Self::default() }
    }

    /// Notes a new use, with the open mark of a stream whose lock is held.
    #[inline(always)]
    pub fn add(&self, mark: Mark, ledger: &Ledger) {
        if !self.inline[..STICKY].iter().any(|slot| slot.load(Acquire) == mark.0) {
            self.advance(mark, ledger);
        }
    }

    /// Most resources are used by one or two streams, epoch after epoch.
    #[inline(always)]
    fn advance(&self, mark: Mark, ledger: &Ledger) {
        for slot in &self.inline[..STICKY] {
            let old = slot.load(Acquire);
            // No other stream takes this slot, and this one has no later mark, so a store loses nothing.
            if old != 0 && Mark(old).stream() == mark.stream() && ledger.failures.closings() == 0 {
                return slot.store(mark.0, Release);
            }
        }
        self.insert(mark, ledger);
    }

    #[cold]
    #[inline(never)]
    fn insert(&self, mark: Mark, ledger: &Ledger) {
        if let closings @ 1.. = ledger.failures.closings() {
            self.renewed.fetch_max(closings, Relaxed);
        }
        self.merge(mark, ledger);
    }

    /// How many failures streams had got over when the resource was last used. Its marks from
    /// before that are not held against it.
    pub fn renewed(&self) -> u64 {
        self.renewed.load(Relaxed)
    }

    /// Takes over all that `other` still has to say.
    pub(super) fn absorb(&self, other: &Self, ledger: &Ledger) {
        let renewed = self.renewed.fetch_max(other.renewed(), Relaxed).max(other.renewed());
        let unsettled = other.all().filter(|&mark| !ledger.is_settled(mark, renewed));
        unsettled.for_each(|mark| self.merge(mark, ledger));
    }

    /// Notes a mark that is not that of a new use.
    #[inline]
    pub fn merge(&self, mark: Mark, ledger: &Ledger) {
        let spill = match self.spill.get() {
            Some(spill) => spill,
            None if self.insert_inline(mark, ledger) => return,
            None => self.spill.get_or_init(|| Box::new(array::from_fn(|_| OnceLock::new()))),
        };
        let chunk = spill[mark.stream() / CHUNK]
            .get_or_init(|| Box::new(array::from_fn(|_| AtomicU64::default())));
        let slot = &chunk[mark.stream() % CHUNK];
        if slot.load(Acquire) < mark.0 {
            slot.fetch_max(mark.0, AcqRel);
        }
    }

    /// Takes over a slot whose mark is older on the same stream, or failing that, one that says
    /// nothing any more. A lost race may leave two marks of one stream, which is harmless.
    fn insert_inline(&self, mark: Mark, ledger: &Ledger) -> bool {
        let own = |old: Mark| old.0 != 0 && old.stream() == mark.stream();
        let is_settled = |old| ledger.is_settled(old, self.renewed());
        replace(&self.inline, mark, own)
            || replace(&self.inline, mark, |old| old.0 == 0)
            || replace(&self.inline[STICKY..], mark, is_settled)
    }

    /// The mark, in the usual case that the first slot has the only one.
    #[inline]
    pub fn only(&self) -> Option<Mark> {
        let is_empty = |slot: &AtomicU64| slot.load(Acquire) == 0;
        let is_only = self.spill.get().is_none() && self.inline[1..].iter().all(is_empty);
        Some(Mark(self.inline[0].load(Acquire))).filter(|mark| is_only && mark.0 != 0)
    }

    fn slots(&self) -> impl Iterator<Item = &AtomicU64> {
        let spilled = self.spill.get().into_iter().flat_map(|spill| spill.iter());
        self.inline.iter().chain(spilled.filter_map(OnceLock::get).flat_map(|chunk| chunk.iter()))
    }

    /// The marks, passed or not.
    pub fn all(&self) -> impl Iterator<Item = Mark> {
        self.slots().map(|slot| Mark(slot.load(Acquire))).filter(|mark| mark.0 != 0)
    }

    pub fn pending<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = Mark> + 'a {
        self.all().filter(|mark| !ledger.passed(*mark))
    }

    /// Drops the marks that `chosen` accepts, and says whether there was one.
    pub fn forget(&self, chosen: impl Fn(Mark) -> bool) -> bool {
        self.slots().fold(false, |found, slot| {
            let clear = |mark| (mark != 0 && chosen(Mark(mark))).then_some(0);
            found | slot.fetch_update(AcqRel, Acquire, clear).is_ok()
        })
    }
}

/// Says whether one of `slots` covers `mark`, or has taken it in place of a `usable` one.
#[inline(always)]
fn replace(slots: &[AtomicU64], mark: Mark, usable: impl Fn(Mark) -> bool) -> bool {
    slots.iter().any(|slot| {
        let old = Mark(slot.load(Acquire));
        let covers = old.stream() == mark.stream() && old >= mark;
        covers || (usable(old) && slot.compare_exchange(old.0, mark.0, AcqRel, Acquire).is_ok())
    })
}
