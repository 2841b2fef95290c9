//! One stream's lock and counters.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use super::abort::AbortCounters;
use super::names::Last;
use super::parking::Lot;
use super::sync::{AtomicBool, AtomicU8, AtomicU64, Mutex, MutexGuard};
use super::{Mark, RawStream};

/// Set for good once the stream's work can no longer be proved to have ended.
const POISONED: u8 = 1;
/// Enough is parked on the stream that its next work should follow a progress event.
const WANTS_PROGRESS: u8 = 2;

/// A stream's epochs. This outlives its stream and goes on counting for the next stream with the
/// same index, so a mark never dangles.
// Aligned so that threads with streams of their own share no cache line, and ordered so that
// queueing touches only the first.
#[repr(C, align(128))]
pub(crate) struct StreamState {
    /// The stream's lock: held from marking resources until the runtime has the work.
    lock: Mutex<()>,
    /// [`POISONED`] and [`WANTS_PROGRESS`], in one word so that queueing tests both at once.
    flags: AtomicU8,
    /// The mark that work gets now. Changes only under `lock`.
    open: AtomicU64,
    /// The latest mark whose work is known to have ended.
    completed: AtomicU64,
    /// The latest mark that a synchronize of the stream itself has answered for.
    synchronized: AtomicU64,
    /// The mark of the latest work. Changes only under `lock`.
    latest: AtomicU64,
    pub(super) last: Last,
    /// The mark of the latest record that the crate made without a handle on the stream, and so
    /// perhaps after the last handle was dropped. Changes only under `lock`.
    unowned_record: AtomicU64,
    pub(super) aborts: AbortCounters,
    /// No stream has this index.
    pub(super) vacant: AtomicBool,
    pub(super) raw: Mutex<Option<Arc<RawStream>>>,
    pub(super) parked: Mutex<Lot>,
}

impl StreamState {
    pub(super) fn new(index: usize) -> Self {
        let origin = Mark::origin(index).0;
        Self {
            lock: Mutex::default(),
            flags: AtomicU8::default(),
            open: AtomicU64::new(origin + 1),
            completed: AtomicU64::new(origin),
            synchronized: AtomicU64::new(origin),
            latest: AtomicU64::new(origin),
            last: Last::default(),
            unowned_record: AtomicU64::new(origin),
            aborts: AbortCounters::new(Mark(origin)),
            vacant: AtomicBool::default(),
            raw: Mutex::default(),
            parked: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Epoch<'_> {
        Epoch { _lock: self.lock.lock(), state: self }
    }

    pub fn try_lock(&self) -> Option<Epoch<'_>> {
        Some(Epoch { _lock: self.lock.try_lock()?, state: self })
    }

    /// A thread that is blocked on a full queue can hold the lock for any length of time.
    pub fn try_lock_for(&self, patience: Duration) -> Option<Epoch<'_>> {
        Some(Epoch { _lock: self.lock.try_lock_for(patience)?, state: self })
    }

    /// The stream's place in the ledger.
    #[inline]
    pub fn index(&self) -> usize {
        self.open().stream()
    }

    /// A mark that covers all the work queued so far.
    #[inline]
    pub fn open(&self) -> Mark {
        // Acquire pairs with `Epoch::close`: the work of earlier epochs has reached the runtime.
        Mark(self.open.load(Acquire))
    }

    /// Closes the epoch unless that means waiting for the lock. Either way, gives a mark whose
    /// work has all reached the runtime.
    pub(super) fn close_if_free(&self) -> Mark {
        self.try_lock().map_or_else(|| Mark(self.open().0 - 1), |epoch| epoch.close())
    }

    #[inline]
    pub fn passed(&self, mark: Mark) -> bool {
        // Acquire pairs with `raise`, so that what the device wrote is visible.
        self.completed.load(Acquire) >= mark.0
    }

    /// The earliest mark that is not passed.
    pub(super) fn first_pending(&self) -> Mark {
        Mark(self.completed.load(Acquire) + 1)
    }

    /// How many closed epochs are not passed.
    pub fn pending_epochs(&self) -> u64 {
        self.open().0.saturating_sub(self.first_pending().0)
    }

    /// The earliest mark that no synchronize of the stream itself has answered for.
    pub fn first_unsynchronized(&self) -> Mark {
        Mark(self.synchronized.load(Acquire) + 1)
    }

    pub(super) fn note_synchronized(&self, mark: Mark) {
        self.synchronized.fetch_max(mark.0, AcqRel);
    }

    /// The mark of the latest work. Another thread may be queueing more.
    pub fn latest(&self) -> Mark {
        Mark(self.latest.load(Relaxed))
    }

    /// What a dropped stream must still wait for once its owner's work has ended.
    pub(super) fn trailing_work(&self) -> Option<Mark> {
        let Some(_epoch) = self.try_lock() else {
            return Some(self.open());
        };
        Some(Mark(self.unowned_record.load(Relaxed))).filter(|&mark| !self.passed(mark))
    }

    /// Notes that the work up to a closed epoch has ended.
    pub fn raise(&self, mark: Mark) {
        // In this order: an abort poisons the stream before it counts as over.
        if !self.aborts.is_under_way() && !self.is_poisoned() {
            self.completed.fetch_max(mark.0, AcqRel);
        }
    }

    /// Whether queueing must first call [`RawStream::attend`].
    #[inline(always)]
    pub fn needs_attention(&self) -> bool {
        self.flags.load(Acquire) != 0
    }

    pub fn is_poisoned(&self) -> bool {
        self.flags.load(Acquire) & POISONED != 0
    }

    /// Makes sure that the stream's pending marks are never passed.
    pub fn poison(&self) {
        self.flags.fetch_or(POISONED, AcqRel);
    }

    pub(super) fn ask_for_progress(&self) {
        self.flags.fetch_or(WANTS_PROGRESS, AcqRel);
    }

    pub(super) fn take_progress_request(&self) -> bool {
        self.flags.fetch_and(!WANTS_PROGRESS, AcqRel) & WANTS_PROGRESS != 0
    }
}

/// A stream's open epoch, held under its lock.
pub(crate) struct Epoch<'a> {
    _lock: MutexGuard<'a, ()>,
    pub(super) state: &'a StreamState,
}

impl Epoch<'_> {
    /// See [`StreamState::poison`].
    pub fn poison(&self) {
        self.state.poison();
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        // Relaxed: only the lock's holder writes it.
        Mark(self.state.open.load(Relaxed))
    }

    /// Notes that work is being queued, and gives its mark.
    #[inline(always)]
    pub fn note_work(&self) -> Mark {
        let mark = self.mark();
        self.state.latest.store(mark.0, Relaxed);
        mark
    }

    /// Starts the next epoch and gives the mark of this one.
    #[inline]
    pub fn close(&self) -> Mark {
        let mark = self.mark();
        self.state.open.store(mark.0 + 1, Release);
        mark
    }

    /// Keeps a stream that its owner may have dropped until the record that is being queued has
    /// ended. The caller has checked, under this lock, that the stream is not yet released.
    pub fn note_unowned_record(&self) {
        self.state.unowned_record.store(self.mark().0, Relaxed);
    }
}
