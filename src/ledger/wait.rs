//! Waiting on the host, and what the ledger learns from it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ptr;
use std::time::Duration;

use super::weak_list::WeakList;
use super::{Heap, Ledger, Mark, Queue};
use crate::call::{call, in_callback, refuse_in_callback};
use crate::error::{Error, Result};
use crate::logging::log;
use crate::timeout;

/// How long a thread that is holding a replay back may wait for work that is not known to depend
/// on that replay. Dependencies through events and device memory are invisible to the ledger.
const STALL_LIMIT: Duration = Duration::from_secs(5);

/// How many backlogged streams one allocation looks at.
const POLLS_PER_ALLOCATION: usize = 2;

thread_local! {
    static STALL: Cell<Option<(*const Ledger, Mark)>> = const { Cell::new(None) };
}

/// While this lives, a replay cannot end until the current thread opens its gates.
pub(crate) struct Stall(Option<(*const Ledger, Mark)>);

impl Stall {
    pub fn new(ledger: &Ledger, replay: Mark) -> Self {
        Self(STALL.replace(Some((ledger, replay))))
    }

    /// Whether the current thread is holding a replay back.
    pub fn is_active() -> bool {
        STALL.get().is_some()
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        STALL.set(self.0);
    }
}

pub(crate) fn lost_stream() -> Error {
    Error::poisoned(
        "a replay or a collective was aborted or only partly queued, and may still be running, so \
         what its stream used stays off limits: create a new stream, graph and buffers",
    )
}

impl Ledger {
    /// Runs `wait`, which takes a timeout in milliseconds and blocks until the work up to `target`
    /// (if known) has ended. Every host wait goes through here.
    pub fn host_wait(
        &self,
        target: Option<Mark>,
        timeout: Option<Duration>,
        wait: impl FnOnce(Option<i32>) -> Result<()>,
    ) -> Result<()> {
        refuse_in_callback()?;
        let stalled = || {
            Error::invalid(
                "this wait needs the replay that is being updated, which cannot end before the \
                 update closure returns: wait after it",
            )
        };
        let stall = STALL.get();
        if let (Some((ledger, replay)), Some(target)) = (stall, target)
            && ptr::eq(ledger, self)
            && target.timeline() == replay.timeline()
            && target >= replay
        {
            return Err(stalled());
        }
        let limit = timeout.or(stall.map(|_| STALL_LIMIT));
        match wait(limit.map(timeout::millis).transpose()?) {
            Err(Error::Timeout(_)) if limit != timeout => Err(stalled()),
            Err(error) => {
                if let Some(target) = target
                    && error.code().is_some_and(|code| code.breaks_order())
                {
                    self.disorder(target.timeline());
                }
                Err(error)
            }
            Ok(()) => Ok(()),
        }
    }

    /// Notes that the work up to a closed epoch has ended, and frees what waited for it.
    pub fn confirm(&self, mark: Mark) {
        let timeline = self.timeline(mark.timeline());
        timeline.raise(mark);
        self.sweep(timeline);
        self.release_deferred();
    }

    pub fn synchronize(&self, queue: &Queue, timeout: Option<Duration>) -> Result<()> {
        let raw = queue.raw.get();
        self.host_wait(Some(queue.timeline.open()), timeout, |millis| {
            let mark;
            if let Some(millis) = millis {
                // A thread stuck on a full queue can hold the lock for longer than the timeout.
                mark = queue.timeline.close_if_free();
                // SAFETY: the queue keeps the stream alive.
                unsafe { call!(queue.context, aclrtSynchronizeStreamWithTimeout(raw, millis)) }?;
            } else {
                mark = queue.timeline.lock().close();
                // SAFETY: the queue keeps the stream alive.
                unsafe { call!(queue.context, aclrtSynchronizeStream(raw)) }?;
            }
            self.confirm(mark);
            Ok(())
        })?;
        queue.errors.take()?;
        queue.device_errors.take()
    }

    pub fn query(&self, queue: &Queue) -> Result<bool> {
        let idle = queue.query()?;
        self.sweep(&queue.timeline);
        Ok(idle)
    }

    /// Blocks until every one of `marks` is passed.
    pub fn wait_for(&self, marks: &[Mark]) -> Result<()> {
        for &mark in marks {
            // One round is enough unless an abort or a busy lock kept it from confirming.
            while let Some(queue) = self.queue_of(mark)? {
                self.synchronize(&queue, None)?;
            }
        }
        Ok(())
    }

    /// Synchronizes the chosen streams, all of them even after an error, and gives the first.
    pub fn synchronize_all(&self, chosen: impl Fn(&Queue) -> bool) -> Result<()> {
        let queues = self
            .queues()
            .filter(|queue| queue.is_observable() && !queue.is_stranded() && chosen(queue));
        let errors = queues.filter_map(|queue| self.synchronize(&queue, None).err());
        errors
            .reduce(|first, next| {
                log!(Error, "{next}");
                first
            })
            .map_or(Ok(()), Err)
    }

    /// Waits for the streams that were dropped.
    pub fn drain_retired(&self) -> Result<()> {
        refuse_in_callback()?;
        self.release_deferred();
        self.synchronize_all(Queue::is_retired)
    }

    /// Waits for one stream that holds back parked memory of `heap`. `false` if there is none.
    pub fn wait_for_parked(&self, heap: Heap) -> Result<bool> {
        let holds =
            |queue: &Queue| queue.is_observable() && queue.timeline.parked.lock().holds(heap);
        let Some(queue) = self.queues().find(|queue| holds(queue)) else {
            return Ok(false);
        };
        self.synchronize(&queue, None).map(|()| true)
    }

    /// Learns how far one timeline has come, without waiting, and frees what that allows.
    /// `crowded` says that enough depends on it to justify a progress event.
    pub fn poll(&self, index: usize, crowded: bool) {
        if in_callback() {
            return;
        }
        let timeline = self.timeline(index);
        let queue = timeline.queue.lock().clone();
        if let Some(queue) = queue.filter(|queue| queue.is_observable())
            && let Err(error) = queue.poll(crowded)
        {
            queue.errors.put(error);
        }
        self.sweep(timeline);
    }

    /// The upkeep that goes with each allocation: a constant amount, in turn over the streams.
    pub fn collect(&self) {
        self.poll_backlog(POLLS_PER_ALLOCATION, |_| true);
    }

    /// Frees all that can be freed without waiting.
    pub fn collect_all(&self) {
        // An object that one stream lets go of may bring another into the backlog.
        let mut polled = BTreeSet::new();
        loop {
            let before = polled.len();
            self.poll_backlog(usize::MAX, |index| polled.insert(index));
            if polled.len() == before {
                return;
            }
        }
    }

    fn poll_backlog(&self, most: usize, mut chosen: impl FnMut(usize) -> bool) {
        if in_callback() {
            return;
        }
        self.release_deferred();
        let listed = self.backlog.lock().len();
        for _ in 0..listed.min(most) {
            let Some(index) = self.backlog.lock().pop_front() else {
                return;
            };
            let lot = &self.timeline(index).parked;
            let crowding = lot.lock().crowding();
            if let Some(crowded) = crowding.filter(|_| chosen(index)) {
                self.poll(index, crowded);
            }
            if lot.lock().relist() {
                self.backlog.lock().push_back(index);
            }
        }
    }

    /// Discards the work that would hold up a device's reset for ever. For when no handle is left.
    pub fn abort_stranded(&self) -> Result<()> {
        let stranded = self.queues().filter(|queue| queue.is_stranded());
        stranded.map(|queue| self.abort(&queue)).fold(Ok(()), Result::and)
    }

    /// Discards a stream's work.
    pub fn abort(&self, queue: &Queue) -> Result<()> {
        refuse_in_callback()?;
        // Work that has ended already must not be taken for work that was cut off.
        if let Err(error) = queue.query() {
            queue.errors.put(error);
        }
        queue.timeline.begin_abort();
        let turn = queue.aborting.lock();
        // SAFETY: the queue keeps the stream alive, and no other abort of it is under way.
        let aborted = unsafe { call!(queue.context, aclrtStreamAbort(queue.raw.get())) };
        drop(turn);
        let took_effect = !matches!(aborted, Err(Error::Unsupported { .. }));
        let index = queue.timeline.open().timeline();
        let mut watchers = WeakList::default();
        if took_effect {
            self.disorder(index);
            self.queues().for_each(|other| other.strand_if_behind(index, self));
            watchers = std::mem::take(&mut *queue.watchers.lock());
        }
        queue.timeline.end_abort(took_effect);
        self.poll(index, false);
        for watcher in watchers.live() {
            watcher.aborted(self);
        }
        aborted
    }
}
