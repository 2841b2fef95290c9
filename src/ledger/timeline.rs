//! One stream's counters.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::parking::Lot;
use super::sync::{AtomicBool, AtomicU64, Mutex, MutexGuard};
use super::{Mark, Queue};

/// A stream's epochs. A timeline outlives its stream and goes on counting for the next one, so a
/// mark never dangles.
// Aligned so that threads with streams of their own share no cache line.
#[repr(align(128))]
pub(crate) struct Timeline {
    /// The stream's lock: held from marking resources until the runtime has the work.
    lock: Mutex<()>,
    /// The mark that work gets now. Changes only under `lock`.
    open: AtomicU64,
    /// The latest mark whose work is known to have ended.
    completed: AtomicU64,
    /// The mark of the latest work. Changes only under `lock`.
    latest: AtomicU64,
    /// The mark of the latest work that an abort cannot safely end. Changes only under `lock`.
    unstoppable: AtomicU64,
    /// The mark of the latest record that the crate made without a handle on the stream, and so
    /// perhaps after the last one was dropped. Changes only under `lock`.
    unowned_record: AtomicU64,
    /// The number of aborts under way, during which the runtime's word proves nothing.
    aborts: AtomicU64,
    /// Set for good once the stream's work can no longer be proved to have ended.
    lost: AtomicBool,
    /// No stream counts on this timeline.
    pub(super) vacant: AtomicBool,
    pub(super) queue: Mutex<Option<Arc<Queue>>>,
    pub(super) parked: Mutex<Lot>,
}

impl Timeline {
    pub(super) fn new(index: usize) -> Self {
        let origin = Mark::origin(index).0;
        Self {
            lock: Mutex::default(),
            open: AtomicU64::new(origin + 1),
            completed: AtomicU64::new(origin),
            latest: AtomicU64::new(origin),
            unstoppable: AtomicU64::new(origin),
            unowned_record: AtomicU64::new(origin),
            aborts: AtomicU64::default(),
            lost: AtomicBool::default(),
            vacant: AtomicBool::default(),
            queue: Mutex::default(),
            parked: Mutex::default(),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> Epoch<'_> {
        Epoch { _lock: self.lock.lock(), timeline: self }
    }

    pub fn try_lock(&self) -> Option<Epoch<'_>> {
        Some(Epoch { _lock: self.lock.try_lock()?, timeline: self })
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
    pub(super) fn passed(&self, mark: Mark) -> bool {
        // Acquire pairs with `raise`, so that what the device wrote is visible.
        self.completed.load(Acquire) >= mark.0
    }

    /// Whether no work has been queued since the epoch of `mark` was closed. Only a hint.
    pub fn ends_at(&self, mark: Mark) -> bool {
        self.latest.load(Relaxed) <= mark.0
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
        // In this order: `end_abort` sets `lost` before it lowers `aborts`.
        if self.aborts.load(Acquire) == 0 && !self.is_lost() {
            self.completed.fetch_max(mark.0, AcqRel);
        }
    }

    #[inline(always)]
    pub fn is_lost(&self) -> bool {
        self.lost.load(Acquire)
    }

    pub(super) fn lose(&self) {
        self.lost.store(true, Release);
    }

    pub(super) fn begin_abort(&self) {
        self.aborts.fetch_add(1, AcqRel);
    }

    /// Graphs and collectives run on private streams that an abort does not reach, so once one may
    /// have been cut off, an idle stream says nothing about it and the timeline is lost.
    pub(super) fn end_abort(&self, took_effect: bool) {
        // No lock: a replay stores its mark before it reaches the runtime, and so before the
        // abort that cut it off returned.
        if took_effect && !self.passed(Mark(self.unstoppable.load(Acquire))) {
            self.lose();
        }
        self.aborts.fetch_sub(1, AcqRel);
    }
}

/// A stream's open epoch, held under its lock.
pub(crate) struct Epoch<'a> {
    _lock: MutexGuard<'a, ()>,
    timeline: &'a Timeline,
}

impl Epoch<'_> {
    #[inline(always)]
    pub fn mark(&self) -> Mark {
        // Relaxed: only the lock's holder writes it.
        Mark(self.timeline.open.load(Relaxed))
    }

    /// Notes that work is being queued, and gives its mark.
    #[inline(always)]
    pub fn note_work(&self) -> Mark {
        let mark = self.mark();
        self.timeline.latest.store(mark.0, Relaxed);
        mark
    }

    /// Starts the next epoch and gives the mark of this one.
    #[inline]
    pub fn close(&self) -> Mark {
        let mark = self.mark();
        self.timeline.open.store(mark.0 + 1, Release);
        mark
    }

    /// Keeps a stream that its owner may have dropped until the record that is being queued has
    /// ended. The caller has checked, under this lock, that the stream is not yet released.
    pub fn note_unowned_record(&self) {
        self.timeline.unowned_record.store(self.mark().0, Relaxed);
    }

    /// Notes work that the stream may not wait for, so that its marks are never passed again.
    #[cfg(feature = "collective")]
    pub fn lose(&self) {
        self.timeline.lose();
    }

    /// Notes a replay, a collective, or a wait that keeps those from overlapping.
    #[inline]
    pub fn note_unstoppable(&self) {
        self.timeline.unstoppable.store(self.mark().0, Release);
    }
}
