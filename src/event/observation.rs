//! What the host knows of an [`Event`](super::Event)'s latest record.
//!
//! A thread that is blocked on a full queue holds the event's lock, so the host reads none of this
//! under it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;

use crate::call::require_callable;
use crate::error::{Error, Result};
use crate::fork;
use crate::ledger::Mark;

/// The latest record, in one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shown(u64);

impl Shown {
    pub const NEVER: Self = Self(0);
    /// Other code may have made it.
    pub const FOREIGN: Self = Self(u64::MAX);
    pub const FAILED: Self = Self(u64::MAX - 1);
    pub const CAPTURED: Self = Self(u64::MAX - 2);
    pub const EXTERNAL: Self = Self(u64::MAX - 3);

    /// A record whose completion proves `mark` passed.
    #[inline(always)]
    pub fn at(mark: Mark) -> Self {
        Self(mark.0)
    }

    fn mark(self) -> Result<Option<Mark>> {
        Err(Error::invalid(match self {
            Self::NEVER | Self::FOREIGN => return Ok(None),
            Self::FAILED => super::history::FAILED,
            Self::CAPTURED => {
                "the event's latest record is inside a capture, where it cannot be waited for, \
                 queried or timed: record it around the replay"
            }
            Self::EXTERNAL => {
                "the host cannot observe an event in external use: let a stream wait for it, and \
                 wait for that stream"
            }
            Self(mark) => return Ok(Some(Mark(mark))),
        }))
    }
}

/// Only the holder of the event's lock changes what this shows.
pub(super) struct Window {
    shown: AtomicU64,
    /// Counts the starts and the ends of records, so it is odd during one.
    changes: AtomicU64,
    /// The number of live [`Observation`]s.
    observers: Mutex<usize>,
}

impl Window {
    pub fn new(shown: Shown) -> Self {
        Self {
            shown: AtomicU64::new(shown.0),
            changes: AtomicU64::new(0),
            observers: Mutex::new(0),
        }
    }

    /// Goes before the runtime is asked for a record.
    #[inline(always)]
    pub fn begin_record(&self) {
        // A thread that sees the new record through the runtime's locks sees this store too.
        self.changes.store(self.changes.load(Relaxed) + 1, Release);
    }

    #[inline(always)]
    pub fn end_record(&self, shown: Shown) {
        self.shown.store(shown.0, Release);
        self.changes.store(self.changes.load(Relaxed) + 1, Release);
    }

    /// Shuts the host out before the event enters a capture: the runtime would follow it into one
    /// that another thread may be destroying.
    pub fn close(&self, shown: Shown) -> Result<()> {
        let observers = self.observers.lock();
        if *observers > 0 {
            return Err(Error::invalid(
                "another thread is waiting for the event or asking about it: use another one in \
                 the capture",
            ));
        }
        self.shown.store(shown.0, Release);
        Ok(())
    }

    pub fn is_unrecorded(&self) -> bool {
        self.shown.load(Acquire) == Shown::NEVER.0
    }

    /// The mark of the latest record. For the holder of the event's lock.
    pub fn mark(&self) -> Result<Option<Mark>> {
        Shown(self.shown.load(Acquire)).mark()
    }

    /// The same for any thread, or `None` unless it is certain.
    pub fn certain_mark(&self) -> Option<Mark> {
        let is_settled = self.changes.load(Acquire).is_multiple_of(2);
        let shown = self.shown.load(Acquire);
        (is_settled && (1..Shown::EXTERNAL.0).contains(&shown)).then_some(Mark(shown))
    }

    pub fn observe(&self) -> Result<Observation<'_>> {
        require_callable()?;
        let mut observers = self.observers.lock();
        let changes = self.changes.load(Acquire);
        let shown = Shown(self.shown.load(Acquire));
        let mark = shown.mark()?;
        *observers += 1;
        Ok(Observation { window: self, changes, mark, has_record: shown != Shown::NEVER })
    }
}

/// The host is waiting for the event or asking about it.
pub(crate) struct Observation<'a> {
    window: &'a Window,
    changes: u64,
    /// That of the record which was the latest at the start.
    pub(super) mark: Option<Mark>,
    pub(super) has_record: bool,
}

impl Observation<'_> {
    /// What the completion that the runtime has just reported proves. After another record, or
    /// during one, the answer may be about that one, on another stream.
    pub(super) fn proof(&self) -> Option<Mark> {
        let is_current =
            self.changes.is_multiple_of(2) && self.window.changes.load(Acquire) == self.changes;
        self.mark.filter(|_| is_current)
    }
}

impl Drop for Observation<'_> {
    fn drop(&mut self) {
        if !fork::is_child() {
            *self.window.observers.lock() -= 1;
        }
    }
}
