//! Aborting a stream, and all that follows from it.
//!
//! An abort discards queued work, so for a while the runtime's word on the stream proves nothing.
//! Graphs and collectives run on private streams that an abort does not reach, so a stream that
//! had one pending is poisoned. And the crate's own waits for a discarded record would never end,
//! so the streams that hold them are aborted too.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release, SeqCst};
use std::sync::{Weak, atomic};

use parking_lot::Mutex;

use super::sync::AtomicU64;
use super::weak_list::WeakList;
use super::{Epoch, Ledger, Mark, Marks, RawStream, Role, StreamState};
use crate::call::{call, require_callable};
use crate::error::{Error, Result};
use crate::user_code::log;

/// Something that waits for a stream's work and must learn when that is discarded.
pub(crate) trait AbortWatcher: Send + Sync {
    /// Called with no lock of the ledger's held.
    fn aborted(&self);
}

/// The part that outlives the stream.
pub(super) struct AbortCounters {
    under_way: AtomicU64,
    /// How many have taken effect.
    count: atomic::AtomicU64,
    /// The mark of the latest work that an abort cannot safely end.
    unstoppable: AtomicU64,
}

impl AbortCounters {
    pub fn new(origin: Mark) -> Self {
        let (under_way, count) = Default::default();
        Self { under_way, count, unstoppable: AtomicU64::new(origin.0) }
    }

    pub fn is_under_way(&self) -> bool {
        self.under_way.load(Acquire) > 0
    }
}

#[derive(Default)]
pub(super) struct Aborts {
    /// Held throughout an abort. The runtime's first abort to end would lower the flags that
    /// protect a second.
    turn: Mutex<()>,
    watchers: Mutex<WeakList<dyn AbortWatcher>>,
    /// The records on other streams that the crate has made this stream wait for.
    awaited: Marks,
}

impl Epoch<'_> {
    /// Notes a replay, a collective, or a wait that keeps those from overlapping.
    #[inline]
    pub fn note_unstoppable(&self) {
        self.state.aborts.unstoppable.store(self.mark().0, Release);
    }
}

impl StreamState {
    /// To be read before queueing the work whose fate is asked later.
    pub fn abort_count(&self) -> u64 {
        self.aborts.count.load(SeqCst)
    }

    /// Whether work may have been discarded since the count was `count`.
    pub fn was_aborted_since(&self, count: u64) -> bool {
        self.aborts.is_under_way() || self.abort_count() != count
    }

    pub(super) fn begin_abort(&self) {
        self.aborts.under_way.fetch_add(1, AcqRel);
    }

    pub(super) fn end_abort(&self, took_effect: bool) {
        // No lock: a replay stores its mark before it reaches the runtime, and so before the
        // abort that cut it off returned.
        if took_effect && !self.passed(Mark(self.aborts.unstoppable.load(Acquire))) {
            self.poison();
        }
        self.aborts.under_way.fetch_sub(1, AcqRel);
    }
}

impl RawStream {
    /// Tells `watcher` of the stream's next abort, if it lives until then.
    pub fn watch(&self, watcher: Weak<dyn AbortWatcher>) {
        self.aborts.watchers.lock().push(watcher);
    }

    /// Blocks while an abort is under way.
    pub(super) fn outlast_abort(&self) {
        if self.state.aborts.is_under_way() {
            drop(self.aborts.turn.lock());
        }
    }
}

impl Ledger {
    /// Lets `queue_wait` make `waiter` wait, with no timeout, for the work with `mark` on `source`.
    /// If that work is discarded, `waiter` is aborted. `aborts` is the source's earlier count.
    pub fn wait_behind<T>(
        &self,
        waiter: &RawStream,
        (source, aborts): (&StreamState, u64),
        mark: Mark,
        queue_wait: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        waiter.aborts.awaited.merge(mark, self);
        let queued = queue_wait();
        // An abort that came meanwhile may have found nothing here to discard.
        if source.abort_count() != aborts {
            self.abort_waiter(waiter);
        }
        queued
    }

    /// Discards a stream's work.
    pub fn abort(&self, stream: &RawStream) -> Result<()> {
        require_callable()?;
        // Work that has ended already must not be taken for work that was cut off.
        if let Err(error) = self.catch_up(stream) {
            stream.errors.put(error);
        }
        let (state, index) = (&stream.state, stream.state.index());
        let turn = stream.aborts.turn.lock();
        state.begin_abort();
        // SAFETY: the stream is live, and no other abort of it is under way.
        let aborted = unsafe { call!(stream.context, aclrtStreamAbort(stream.handle.get())) };
        if matches!(aborted, Err(Error::Unsupported { .. })) {
            state.end_abort(false);
            return aborted;
        }
        state.aborts.count.fetch_add(1, SeqCst);
        let discarded = state.first_pending();
        self.poison_replays(discarded);
        let watchers = std::mem::take(&mut *stream.aborts.watchers.lock());
        let is_discarded = |mark: Mark| mark.stream() == index;
        let waiters: Vec<_> = self
            .streams()
            .filter(|other| other.aborts.awaited.pending(self).any(is_discarded))
            .collect();
        state.end_abort(true);
        drop(turn);
        self.poll(index, false);
        // Before the waiters: a wait that is discarded lets the callback behind it run.
        watchers.live().for_each(|watcher| watcher.aborted());
        for waiter in waiters.iter().filter(|waiter| waiter.aborts.awaited.forget(is_discarded)) {
            self.abort_waiter(waiter);
        }
        aborted
    }

    fn abort_waiter(&self, waiter: &RawStream) {
        if waiter.role == Role::User {
            waiter.errors.put(Error::poisoned(
                "a replay or a collective on this stream had to follow one on a stream that was \
                 aborted, so this stream was aborted too: create a new stream, graph and buffers",
            ));
        }
        if let Err(error) = self.abort(waiter) {
            log!(Warn, "could not abort a stream that waits for a discarded record: {error}");
        }
    }

    /// Learns how far a stream has come from the stream and from its records, without waiting.
    fn catch_up(&self, stream: &RawStream) -> Result<()> {
        if stream.query()? {
            return Ok(());
        }
        let mut next = stream.state.first_pending();
        while let Some((record, mark)) = stream.records.first_covering(next)
            && record.poll()?
        {
            next = Mark(mark.0 + 1);
        }
        Ok(())
    }
}
