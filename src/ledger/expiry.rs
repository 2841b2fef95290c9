//! Queued waits that can expire.
//!
//! An expired event wait is the one failure of which the runtime says nothing until its stream is
//! synchronized. A wait that the host saw end well within its timeout cannot have expired. For any
//! other, the work behind it is trusted only once that stream has been synchronized.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Mark, Pending};

/// From this many entries of one stream, new waits join the last.
const MOST_ENTRIES: usize = 16;

/// Until when a wait with a timeout of `seconds`, about to be queued, is sure not to have expired.
/// Half the timeout leaves room for any difference between the host's clock and the device's.
pub(crate) fn safe_until(seconds: u32) -> Instant {
    Instant::now() + Duration::from_secs(seconds.into()) / 2
}

#[derive(Default)]
pub(crate) struct Expiries {
    is_used: AtomicBool,
    /// By the stream's index.
    streams: Mutex<BTreeMap<usize, Waits>>,
}

#[derive(Default)]
struct Waits {
    own: Vec<Entry>,
    /// For each stream with such waits that this one has waited for: the first mark here that
    /// depends on them, and the last mark there that it depends on.
    inherited: BTreeMap<usize, (Mark, Mark)>,
}

/// Waits between two marks of one stream.
struct Entry {
    first: Mark,
    last: Mark,
    safe_until: Instant,
}

/// The marks on the streams that hold the waits on which `mark` depends, with those waits.
fn sources(streams: &BTreeMap<usize, Waits>, mark: Mark) -> impl Iterator<Item = (Mark, &Entry)> {
    let inherited = streams.get(&mark.stream()).into_iter().flat_map(|it| it.inherited.values());
    let inherited = inherited.filter(move |(here, _)| *here <= mark).map(|&(_, there)| there);
    inherited.chain([mark]).flat_map(|source| {
        let own = streams.get(&source.stream()).into_iter().flat_map(|waits| &waits.own);
        own.filter(move |entry| entry.first <= source).map(move |entry| (source, entry))
    })
}

impl Expiries {
    #[inline(always)]
    pub fn is_used(&self) -> bool {
        self.is_used.load(Acquire)
    }

    /// Notes a wait among the work with `mark`. The caller holds the stream's lock.
    #[cold]
    pub fn note(&self, mark: Mark, safe_until: Instant) {
        self.is_used.store(true, Release);
        let mut streams = self.streams.lock();
        let own = &mut streams.entry(mark.stream()).or_default().own;
        let is_full = own.len() >= MOST_ENTRIES;
        match own.last_mut().filter(|entry| is_full || entry.last == mark) {
            Some(entry) => {
                (entry.last, entry.safe_until) = (mark, entry.safe_until.min(safe_until))
            }
            None => own.push(Entry { first: mark, last: mark, safe_until }),
        }
    }

    /// Notes that the work from `waiter` on waits for the work with `awaited`.
    pub(super) fn inherit(&self, waiter: Mark, awaited: Mark) {
        let mut streams = self.streams.lock();
        let found: Pending = sources(&streams, awaited).map(|(source, _)| source).collect();
        for source in found.into_iter().filter(|source| source.stream() != waiter.stream()) {
            let inherited = &mut streams.entry(waiter.stream()).or_default().inherited;
            let (here, there) = inherited.entry(source.stream()).or_insert((waiter, source));
            (*here, *there) = (waiter.min(*here), source.max(*there));
        }
    }

    /// A mark on each stream that must be synchronized before the work with `mark` is trusted.
    /// `first_pending` is that of the stream with `mark`.
    pub(super) fn overdue(&self, mark: Mark, first_pending: Mark) -> Pending {
        let (mut streams, now) = (self.streams.lock(), Instant::now());
        let before = streams.get(&mark.stream()).map_or(0, |waits| waits.own.len());
        if let Some(waits) = streams.get_mut(&mark.stream()) {
            waits.own.retain(|entry| entry.last >= first_pending || entry.safe_until <= now);
            if before > 0 && waits.own.is_empty() {
                Self::forget(&mut streams, mark.stream());
            }
        }
        let overdue = sources(&streams, mark).filter(|(_, entry)| entry.safe_until <= now);
        let mut overdue: Pending = overdue.map(|(source, _)| source).collect();
        overdue.dedup();
        overdue
    }

    /// Whether the work with `mark` depends on any such wait.
    pub(super) fn bear_on(&self, mark: Mark) -> bool {
        self.is_used() && sources(&self.streams.lock(), mark).next().is_some()
    }

    /// The first mark of each stream that depends on the waits that stream `index` holds.
    pub(super) fn dependents(&self, index: usize) -> Pending {
        let streams = self.streams.lock();
        let Some(own) = streams.get(&index).and_then(|waits| waits.own.first()) else {
            return Pending::new();
        };
        let others = streams.values().filter_map(|waits| waits.inherited.get(&index));
        let others = others.filter(|(_, there)| *there >= own.first).map(|&(here, _)| here);
        others.chain([own.first]).collect()
    }

    /// Notes that a synchronize has answered for the work up to `mark`.
    pub(super) fn settle(&self, mark: Mark) {
        let mut streams = self.streams.lock();
        let Some(waits) = streams.get_mut(&mark.stream()).filter(|it| !it.own.is_empty()) else {
            return;
        };
        waits.own.retain(|entry| entry.last > mark);
        match waits.own.first_mut() {
            Some(entry) => entry.first = entry.first.max(Mark(mark.0 + 1)),
            None => Self::forget(&mut streams, mark.stream()),
        }
    }

    fn forget(streams: &mut BTreeMap<usize, Waits>, index: usize) {
        streams.values_mut().for_each(|waits| _ = waits.inherited.remove(&index));
    }
}
