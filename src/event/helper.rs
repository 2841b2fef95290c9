//! Waiting for an [`Event`] on a helper stream, where the runtime has no direct way that works.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::common::{Expiry, Family};
use super::history::History;
use super::{Event, EventFlags};
use crate::device::{Helper, Source};
use crate::error::{Error, Result};
use crate::ledger::{Mark, RawStream};
use crate::stream::{Stream, Work};
use crate::user_code::{Quiet, log};

/// What the futures on the record with this mark share.
pub(super) type Awaiter = Option<(Mark, Weak<dyn Any + Send + Sync>)>;

/// A helper stream that waits for a record. It goes back to its device when this is dropped.
pub(crate) struct Behind {
    pub stream: Stream,
    /// The record's stream, unless the record is known to have completed or is foreign.
    pub source: Option<(Arc<RawStream>, Source)>,
    helper: Option<Helper>,
    /// The wait is queued, or needless. Otherwise the helper proves nothing, and is given up.
    is_set_up: bool,
    _quiet: Quiet,
}

impl Behind {
    /// The helper, with its count of aborts before the wait.
    pub fn helper(&self) -> (&RawStream, u64) {
        (self.stream.raw(), self.helper.as_ref().map_or(0, |helper| helper.aborts))
    }
}

impl Drop for Behind {
    fn drop(&mut self) {
        if !self.is_set_up {
            self.stream.device().ledger().retire_stream(self.stream.raw());
        } else if let Some(mut helper) = self.helper.take() {
            let source = self.source.as_ref().map(|&(_, source)| source);
            helper.note(self.stream.raw().state.latest(), source);
            self.stream.device().helpers().give_back(helper);
        }
    }
}

/// How [`Event::awaited`] found the latest record.
pub(crate) enum Awaiting<T> {
    Unrecorded,
    /// With the mark that this proves.
    Completed(Option<Mark>),
    Pending(Arc<T>),
}

impl Event {
    /// Makes a helper stream wait for the latest record, which has `mark`. The caller holds the
    /// event's lock, unless the event is one that no capture can take.
    fn behind(&self, mark: Option<Mark>) -> Result<Behind> {
        let device = self.device();
        let (ledger, quiet, core) = (device.ledger(), Quiet::new(), &self.0.core);
        let source = mark.map_or(Ok(None), |mark| {
            let aborts = ledger.state_of(mark).abort_count();
            Ok::<_, Error>(ledger.stream_of(mark)?.map(|stream| (stream, Source { mark, aborts })))
        })?;
        let helper = match device.helpers().take(source.as_ref().map(|it| it.1), ledger) {
            Some(helper) => helper,
            None => Helper::new(device.helper_stream()?.into_raw()),
        };
        let stream = Stream::view(device, helper.stream.clone(), None);
        let mut behind =
            Behind { stream, source, helper: Some(helper), is_set_up: false, _quiet: quiet };
        let stream = &behind.stream;
        // An expiry would pass for completion.
        let wait = || {
            stream.enqueue(Work::Other, [], |epoch| core.submit_wait(stream, epoch, Expiry::Never))
        };
        match &behind.source {
            None if mark.is_some() => {}
            None => wait()?,
            // A record that an earlier abort discarded counts as complete, but would hold a wait.
            Some(_) if core.query()? => {}
            Some((source, Source { mark, aborts })) => {
                ledger.wait_behind(stream.raw(), (&source.state, *aborts), *mark, wait)?;
            }
        }
        behind.is_set_up = true;
        Ok(behind)
    }

    /// Lets `start` queue a callback behind the latest record, unless that has completed or has one
    /// already. `start` is given the record's mark.
    pub(crate) fn awaited<T: Any + Send + Sync>(
        &self,
        start: impl FnOnce(&Behind, Option<Mark>) -> Result<Arc<T>>,
    ) -> Result<Awaiting<T>> {
        let inner = &self.0;
        inner.core.require(EventFlags::WAITABLE, "awaiting")?;
        let (_quiet, observation) = (Quiet::new(), inner.window.observe()?);
        if inner.window.is_unrecorded() {
            return Ok(Awaiting::Unrecorded);
        }
        // The query of an IPC event can answer too early.
        if self.flags() != EventFlags::IPC && inner.core.query()? {
            match inner.confirm(&observation) {
                None if inner.exclusive => {}
                proof => return Ok(Awaiting::Completed(proof)),
            }
        }
        let shared = |mark: Option<Mark>| {
            let (known, awaiter) = inner.awaiter.lock().clone()?;
            awaiter.upgrade().filter(|_| Some(known) == mark)?.downcast().ok()
        };
        if let Some(awaiter) = shared(observation.proof()) {
            return Ok(Awaiting::Pending(awaiter));
        }
        let _history = self.history()?;
        let mark = inner.window.mark()?;
        let awaiter = shared(mark).map_or_else(|| start(&self.behind(mark)?, mark), Ok)?;
        *inner.awaiter.lock() = mark.map(|mark| (mark, Arc::<T>::downgrade(&awaiter) as _));
        Ok(Awaiting::Pending(awaiter))
    }

    /// The runtime's host wait for an IPC event can miss the record and never end.
    pub(super) fn wait_through_helper(&self, timeout: Option<Duration>) -> Result<()> {
        let (behind, ledger) = (self.behind(None)?, self.device().ledger());
        ledger.drain(behind.stream.raw(), timeout).inspect_err(|_| {
            // Otherwise each wait that timed out would hold a stream.
            if let Err(error) = ledger.abort(behind.stream.raw()) {
                log!(Warn, "could not abort the stream that waits for an IPC event: {error}");
            }
        })
    }

    /// Makes `stream` wait, through a new latch, for this event of another device.
    ///
    /// The runtime gets a direct wait wrong in two ways. It skips it if the two streams have the same
    /// id. And when the wait ends, it frees the slot of whichever record is the latest by then, after
    /// which all waits for that record are skipped.
    #[cold]
    pub(super) fn wait_across_devices(&self, stream: &Stream, history: &History) -> Result<()> {
        let (device, _quiet) = (self.device(), Quiet::new());
        let (ledger, mark) = (device.ledger(), self.0.window.certain_mark());
        let first = stream.raw().state.open();
        if history.has_record() && mark.is_none_or(|mark| !ledger.passed(mark)) {
            let (latch, behind) = (device.resettable_event(EventFlags::SYNC)?, self.behind(mark)?);
            behind.stream.record(&latch)?;
            stream.wait(&latch)?;
        }
        // Last, since only the queued wait makes later failures reach the other device.
        if let Some(awaited) = history.awaited().filter(|_| ledger.has_doubts()) {
            ledger.depend(first, awaited);
        }
        Ok(())
    }

    /// A wait that never expires, for an event of the crate's own.
    pub(super) fn wait_unchecked(&self, stream: &Stream) -> Result<()> {
        stream.enqueue(Work::Wait(self.core().raw), [], |epoch| {
            self.core().submit_wait(stream, epoch, Expiry::Never)
        })
    }
}
