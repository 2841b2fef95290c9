//! Which streams have used a resource, and when last.

use std::array;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use smallvec::SmallVec;

use super::Ledger;
use super::sync::AtomicU64;

/// How many timelines can exist at once: every stream of 32 devices.
pub(super) const TIMELINES: usize = 1 << 16;
const EPOCH_BITS: u32 = u64::BITS - TIMELINES.ilog2();

/// A timeline and one of its epochs, in one word. Marks of one timeline order by epoch.
///
/// Epochs start at 1, so that zero can stand for "no mark". Closing a million a second would take
/// nine years to use them up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(pub(super) u64);

impl Mark {
    /// The point before a timeline's first epoch.
    pub(super) fn origin(timeline: usize) -> Self {
        Self((timeline as u64) << EPOCH_BITS)
    }

    #[inline]
    pub fn timeline(self) -> usize {
        (self.0 >> EPOCH_BITS) as usize
    }
}

/// The marks that have not been passed yet.
pub(crate) type Pending = SmallVec<[Mark; 4]>;

const INLINE: usize = if cfg!(test) { 2 } else { 4 };
const CHUNK: usize = 256;

/// A word for each timeline, allocated a chunk at a time.
type Spill = [OnceLock<Box<[AtomicU64; CHUNK]>>; TIMELINES / CHUNK];

/// The latest mark from each timeline. Marking takes no lock, and writes nothing when the mark is
/// there already, so threads that share a buffer do not slow each other down.
#[derive(Default)]
pub(crate) struct Marks {
    inline: [AtomicU64; INLINE],
    /// Takes over once more streams than `INLINE` have unconfirmed uses at the same time.
    spill: OnceLock<Box<Spill>>,
}

impl Marks {
    #[inline(always)]
    pub fn add(&self, mark: Mark, ledger: &Ledger) {
        if !self.inline.iter().any(|slot| slot.load(Acquire) == mark.0) {
            self.insert(mark, ledger);
        }
    }

    fn insert(&self, mark: Mark, ledger: &Ledger) {
        let spill = match self.spill.get() {
            Some(spill) => spill,
            None if self.insert_inline(mark, ledger) => return,
            None => self.spill.get_or_init(|| Box::new(array::from_fn(|_| OnceLock::new()))),
        };
        let chunk = spill[mark.timeline() / CHUNK]
            .get_or_init(|| Box::new(array::from_fn(|_| AtomicU64::default())));
        let slot = &chunk[mark.timeline() % CHUNK];
        if slot.load(Acquire) < mark.0 {
            slot.fetch_max(mark.0, AcqRel);
        }
    }

    /// Takes over a slot whose mark is older on the same timeline, or failing that, one that says
    /// nothing any more. A lost race may leave two marks of one timeline, which is harmless.
    fn insert_inline(&self, mark: Mark, ledger: &Ledger) -> bool {
        let own = |old: Mark| old.0 != 0 && old.timeline() == mark.timeline();
        self.replace(mark, own)
            || self.replace(mark, |old| old.0 == 0)
            || self.replace(mark, |old| ledger.passed(old))
    }

    #[inline(always)]
    fn replace(&self, mark: Mark, usable: impl Fn(Mark) -> bool) -> bool {
        self.inline.iter().any(|slot| {
            let old = Mark(slot.load(Acquire));
            let covers = old.timeline() == mark.timeline() && old >= mark;
            covers || (usable(old) && slot.compare_exchange(old.0, mark.0, AcqRel, Acquire).is_ok())
        })
    }

    /// The first pending mark that `relevant` accepts.
    #[inline]
    pub fn find_pending(&self, ledger: &Ledger, relevant: impl Fn(Mark) -> bool) -> Option<Mark> {
        if self.spill.get().is_some() {
            return self.pending(ledger).find(|mark| relevant(*mark));
        }
        let mut marks = self.inline.iter().map(|slot| Mark(slot.load(Acquire)));
        marks.find(|&mark| mark.0 != 0 && relevant(mark) && !ledger.passed(mark))
    }

    pub fn pending<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = Mark> + 'a {
        let spilled = self.spill.get().into_iter().flat_map(|spill| spill.iter());
        let slots = spilled.filter_map(OnceLock::get).flat_map(|chunk| chunk.iter());
        self.inline
            .iter()
            .chain(slots)
            .map(|slot| Mark(slot.load(Acquire)))
            .filter(|mark| mark.0 != 0 && !ledger.passed(*mark))
    }
}
