//! Waiting on the host, and what the ledger learns from it.

use std::cell::Cell;
use std::ptr;
use std::time::{Duration, Instant};

use super::verdict::INSTANT;
use super::{Heap, Ledger, Mark, RawStream, Role};
use crate::call::{call, require_callable};
use crate::error::{Error, Failure, Result};
use crate::timeout;
use crate::user_code::log;

/// How long a thread that is holding a replay back may wait for work that is not known to depend
/// on that replay. Dependencies through events and device memory are invisible to the ledger.
const STALL_LIMIT: Duration = Duration::from_secs(5);

/// After this long, a wait for a record checks that the event has not been recorded anew.
const RECHECK: Duration = Duration::from_secs(1);
/// How often it checks an event whose host waits can outlast their record.
const RECHECK_STALLING: Duration = Duration::from_millis(50);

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

pub(crate) fn poisoned_stream() -> Error {
    Error::poisoned(
        "a replay or a collective was aborted or only partly queued, and may still be running, so \
         what its stream used stays off limits: create a new stream, graph and buffers",
    )
}

/// Goes through all of `outcomes`, gives the first error, and logs those that differ from it.
fn first_error(outcomes: impl Iterator<Item = Result<()>>) -> Result<()> {
    let first = outcomes.filter_map(Result::err).reduce(|first, next| {
        if next.code().is_none() || next.code() != first.code() {
            log!(Error, "{next}");
        }
        first
    });
    first.map_or(Ok(()), Err)
}

impl RawStream {
    /// Waits for any other thread whose synchronize has taken a failure's code and not yet booked it.
    fn outlast_bookings(&self, timeout: Option<Duration>) -> Result<()> {
        /// On a stream that is still busy, that synchronize may as well be waiting for later work,
        /// which may be waiting for this thread.
        const PATIENCE: Duration = Duration::from_secs(1);
        while self
            .synchronizing
            .try_write_for(timeout.map_or(PATIENCE, |it| it.min(PATIENCE)))
            .is_none()
        {
            if timeout.is_some_and(|timeout| timeout <= PATIENCE) {
                return Err(Error::stream_timeout());
            } else if !self.query()? {
                break;
            }
        }
        Ok(())
    }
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
        require_callable()?;
        let stalled = || {
            Error::invalid(
                "this wait needs the replay that is being updated, which cannot end before the \
                 update closure returns: wait after it",
            )
        };
        let stall = STALL.get();
        if let (Some((ledger, replay)), Some(target)) = (stall, target)
            && ptr::eq(ledger, self)
            && target.stream() == replay.stream()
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
                    self.poison_replays(self.state(target.stream()).first_pending());
                }
                Err(error)
            }
            Ok(()) => Ok(()),
        }
    }

    /// Notes that the work up to a closed epoch has ended, and frees what waited for it.
    pub fn confirm(&self, mark: Mark) {
        let state = self.state(mark.stream());
        state.raise(mark);
        self.sweep(state);
        self.release_deferred();
    }

    /// The runtime's synchronize. That returns a task's failure only once, so it is booked here.
    pub fn drain(&self, stream: &RawStream, timeout: Option<Duration>) -> Result<()> {
        let (state, handle) = (&stream.state, stream.handle.get());
        self.host_wait(Some(state.open()), timeout, |millis| {
            // A thread that is blocked on a full queue can hold the lock beyond any timeout.
            let mark = if millis.is_some() { state.close_if_free() } else { state.lock().close() };
            let is_overdue = !self.overdue(mark).is_empty();
            let unanswered = state.first_unsynchronized();
            let booking = stream.synchronizing.read_recursive();
            // SAFETY: the stream is live.
            let waited = unsafe {
                match millis {
                    Some(millis) => {
                        call!(stream.context, aclrtSynchronizeStreamWithTimeout(handle, millis))
                    }
                    None => call!(stream.context, aclrtSynchronizeStream(handle)),
                }
            };
            match waited.as_ref().map_err(|error| self.failure_in(error, stream)) {
                Ok(()) => {}
                Err(Some(failure)) => self.book(stream, failure, unanswered),
                Err(None) => return waited,
            }
            drop(booking);
            let is_only_word =
                !stream.reports_failures || is_overdue || !self.overdue(mark).is_empty();
            if waited.is_ok() && is_only_word {
                stream.outlast_bookings(timeout)?;
            }
            state.note_synchronized(mark);
            if self.expiries.is_used() {
                self.expiries.settle(mark);
            }
            // A device that stops on failure gives the error without waiting.
            if waited.is_ok() || matches!(stream.query(), Ok(true)) {
                self.confirm(mark);
            }
            waited
        })
    }

    /// The failed task that a synchronize of `stream` returned as `error`, if it is one. A task can
    /// fail with a general code, but then the runtime has reported it before.
    pub(super) fn failure_in<'a>(
        &self,
        error: &'a Error,
        stream: &RawStream,
    ) -> Option<&'a Failure> {
        match error {
            Error::Runtime(failure) if self.failures.has_blamed_work(stream) => Some(failure),
            _ => error.task_failure(),
        }
    }

    /// A user's synchronize: the only call that lets a stream get over a failure.
    pub fn synchronize(&self, stream: &RawStream, timeout: Option<Duration>) -> Result<()> {
        self.settle(stream, timeout).map_err(|error| self.name_work(error, stream))?;
        stream.errors.take()?;
        stream.device_errors.take()
    }

    /// Waits for the stream, and reports any failure that its work is blamed for.
    fn settle(&self, stream: &RawStream, timeout: Option<Duration>) -> Result<()> {
        let (closings, mark) = (self.failures.closings(), stream.state.open());
        let drained = self.drain(stream, timeout);
        if drained.as_ref().is_err_and(|error| self.failure_in(error, stream).is_none()) {
            return drained;
        }
        if self.has_doubts() {
            self.examine(mark, timeout)?;
            let lock = || match timeout {
                Some(timeout) => {
                    stream.state.try_lock_for(timeout).ok_or_else(Error::stream_timeout)
                }
                None => Ok(stream.state.lock()),
            };
            // Other threads' work up to this moment is blamed too.
            let epoch = self.failures.has_blamed_work(stream).then(lock).transpose()?;
            let reported =
                self.failures.report(stream, closings, epoch.as_ref().map(|it| it.close()));
            drop(epoch);
            drained.and(reported)?;
        }
        Ok(())
    }

    /// Whether all the stream's work has ended and succeeded.
    pub fn query(&self, stream: &RawStream) -> Result<bool> {
        require_callable()?;
        let latest = stream.state.latest();
        let idle = stream.query()?;
        self.sweep(&stream.state);
        if !idle || !(self.has_doubts() || self.has_silent_devices()) {
            return Ok(idle);
        }
        // What the stream's synchronize has reported is over.
        match self.failures.blame(latest) {
            Some(blame) if blame.closing.is_some() => Ok(true),
            _ => self.try_verdict(latest),
        }
    }

    /// Blocks until every one of `marks` is passed, whether or not the work succeeded.
    pub fn wait_for(&self, marks: &[Mark]) -> Result<()> {
        for &mark in marks {
            let (mut is_first, mut has_failed) = (true, false);
            // One round is enough unless an abort, a busy lock or a new record kept it from confirming.
            while let Some(stream) = self.stream_of(mark)? {
                require_callable()?;
                stream.outlast_abort();
                let record = stream.reports_failures.then(|| stream.records.first_covering(mark));
                let Some((record, recorded)) = record.flatten() else {
                    match self.drain(&stream, None) {
                        // Without an end to them, the device has stopped.
                        Err(error) if error.task_failure().is_some() && !has_failed => {
                            has_failed = true
                        }
                        drained => drained.map_err(|error| self.name_work(error, &stream))?,
                    }
                    stream.errors.take()?;
                    stream.device_errors.take()?;
                    continue;
                };
                let limit = match record.may_stall() {
                    _ if Stall::is_active() => None,
                    true => Some(RECHECK_STALLING),
                    false => std::mem::take(&mut is_first).then_some(RECHECK),
                };
                match record.wait(recorded, limit) {
                    Err(Error::Timeout(_)) if limit.is_some() => {}
                    // Old releases have no timed wait.
                    Err(Error::Unsupported { .. }) => record.wait(recorded, None)?,
                    waited => waited?,
                }
            }
        }
        Ok(())
    }

    /// Makes the runtime deal with any failure that holds up the work with `mark`. It does that
    /// for a blocking wait, however short, and may not for a query or a pending callback.
    pub fn nudge(&self, mark: Mark) -> Result<()> {
        let Some(stream) = self.stream_of(mark)? else {
            return Ok(());
        };
        let waited = match stream.records.first_covering(mark) {
            Some((record, recorded)) => record.wait(recorded, INSTANT),
            // Its owner's synchronize must still get the error.
            None if stream.is_adopted() => stream.query().map(drop),
            None => self.drain(&stream, INSTANT),
        };
        if matches!(waited, Err(Error::Timeout(_))) { Ok(()) } else { waited }
    }

    /// Whether [`finish`](Self::finish) has a way to wait for the stream.
    fn can_finish(stream: &RawStream) -> bool {
        !stream.state.is_poisoned()
            && (stream.is_observable() || stream.pending_progress().is_some())
    }

    /// Waits for a stream, or for the progress event of a stream that must be left alone.
    fn finish(
        &self,
        stream: &RawStream,
        timeout: Option<Duration>,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if stream.is_observable() {
            return wait();
        }
        let Some((event, mark)) = stream.pending_progress() else {
            return Ok(());
        };
        // SAFETY: the stream keeps the event alive.
        self.host_wait(Some(mark), timeout, |millis| unsafe {
            match millis {
                None => call!(stream.context, aclrtSynchronizeEvent(event.get())),
                Some(millis) => {
                    call!(stream.context, aclrtSynchronizeEventWithTimeout(event.get(), millis))
                }
            }
        })
        .map_err(|error| self.name_record(error, stream.context.device, Some(mark)))?;
        stream.query_progress(event, mark)?;
        self.sweep(&stream.state);
        Ok(())
    }

    /// Synchronizes the chosen streams, all of them even after an error, and gives the first.
    /// `timeout` is for all of them together, and ends the round.
    fn synchronize_all(
        &self,
        timeout: Option<Duration>,
        chosen: impl Fn(&RawStream) -> bool,
    ) -> Result<()> {
        require_callable()?;
        timeout.map(timeout::millis).transpose()?;
        let (deadline, mut is_late) = (timeout.map(|timeout| Instant::now() + timeout), false);
        self.release_deferred();
        let streams = self.streams().filter(|stream| Self::can_finish(stream) && chosen(stream));
        first_error(streams.map_while(|stream| {
            if is_late {
                return None;
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            // Nobody can queue on a dropped stream, so nobody needs to hear of it twice.
            let is_known = stream.is_retired() && self.failures.was_told(stream.context.device);
            let is_known =
                is_known && (stream.role != Role::User || self.failures.has_blamed_work(&stream));
            let finished = self.finish(&stream, left, || match self.synchronize(&stream, left) {
                Err(error) if is_known && stream.state.pending_epochs() <= 1 => {
                    error.unless_task_failure()
                }
                synchronized => synchronized,
            });
            is_late = matches!(finished, Err(Error::Timeout(_)));
            Some(finished)
        }))
    }

    pub fn synchronize_device(&self, device: usize, timeout: Option<Duration>) -> Result<()> {
        match self.synchronize_all(timeout, |stream| stream.context.device == device) {
            // A failure stays on the books for a call that returns it.
            Err(error @ (Error::Timeout(_) | Error::InvalidUse(_) | Error::Forked)) => Err(error),
            synchronized => synchronized.and(self.failures.report_device(device)),
        }
    }

    /// Waits for the streams that were dropped, on one device or on all.
    pub fn drain_retired(&self, device: Option<usize>) -> Result<()> {
        let is_chosen = |stream: &RawStream| device.is_none_or(|it| it == stream.context.device);
        self.synchronize_all(None, |stream| stream.is_retired() && is_chosen(stream))
    }

    /// Like [`abandon`](Self::abandon), for the streams of one device.
    pub fn abandon_device(&self, device: usize) {
        self.collect_all();
        for stream in self.streams().filter(|stream| stream.context.device == device) {
            stream.state.poison();
            self.sweep(&stream.state);
        }
        self.failures.forget_streams(device);
    }

    /// Forgets the failure of a device that is being closed, and logs it if no call has returned it.
    pub fn close_device(&self, device: usize) {
        if let Err(error) = self.failures.report_device(device) {
            log!(Error, "a device was closed with an error that nobody saw: {error}");
        }
    }

    /// Waits for one stream that holds back parked memory of `heap`. `false` if there is none.
    pub fn wait_for_parked(&self, heap: Heap) -> Result<bool> {
        let holds =
            |stream: &RawStream| Self::can_finish(stream) && stream.state.parked.lock().holds(heap);
        let Some(stream) = self.streams().find(|stream| holds(stream)) else {
            return Ok(false);
        };
        // A failure stays on the books for those whose work it was. A second means a stopped device.
        let drain = || self.drain(&stream, None);
        let drain = || drain().or_else(|error| error.unless_task_failure().and_then(|()| drain()));
        self.finish(&stream, None, drain).map(|()| true)
    }
}
