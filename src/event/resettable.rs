//! The classic event: a latch that a record sets and a reset clears.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use super::EventFlags;
use super::common::{self, AnyEvent, Core, Expiry, Family};
use super::observation::Observation;
use crate::call::{call, require_callable};
use crate::device::{Device, Use};
use crate::error::{Error, Result};
use crate::ledger::{Epoch, Mark};
use crate::stream::{Stream, Work};
use crate::sys;
use crate::user_code::log;

/// A latch on the device: a record sets it, waits pass while it is set, and a reset clears it.
/// Unlike with an [`Event`](super::Event), a wait can be queued before its record. Clones are the
/// same event.
///
/// Recording again without a reset lets the next wait pass on the old signal, and resetting before
/// every waiter has passed leaves the rest waiting. One with [`EventFlags::SYNC`] or
/// [`EventFlags::EXTERNAL`] holds one of the device's event slots for as long as it lives. Only an
/// `EXTERNAL` event works inside a capture.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let (waiter, recorder) = (device.stream()?, device.stream()?);
/// let go = device.resettable_event(aclrt::EventFlags::SYNC)?;
/// waiter.wait(&go)?;
/// waiter.reset(&go)?;
/// assert!(!waiter.query()?);
/// recorder.record(&go)?;
/// waiter.synchronize()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclrtEvent", "aclrtDestroyEvent"))]
pub struct ResettableEvent(Arc<Inner>);

/// There is no lock: a waiter stuck on a full queue would shut out the recorder.
struct Inner {
    core: Core,
    /// The mark of the latest record, [`NEVER`] or [`UNKNOWN`].
    recorded: AtomicU64,
    /// A reset was queued after that record.
    is_reset: AtomicBool,
}

const NEVER: u64 = 0;
/// Other code, or a graph, may have made the record.
const UNKNOWN: u64 = u64::MAX;

const ALONE: EventFlags = EventFlags::DEVICE_USE_ONLY.union(EventFlags::EXTERNAL);

impl Device {
    /// A new [`ResettableEvent`].
    #[doc(alias("aclrtCreateEventWithFlag", "aclrtCreateEvent"))]
    pub fn resettable_event(&self, flags: EventFlags) -> Result<ResettableEvent> {
        flags.validate("ResettableEvent", ALONE)?;
        // SAFETY: `create` passes a pointer that outlives the call.
        let core = Core::create(self, flags, |out| unsafe {
            call!(self, aclrtCreateEventWithFlag(out, flags.bits()))
        })?;
        Ok(ResettableEvent(Arc::new(Inner {
            core,
            recorded: NEVER.into(),
            is_reset: false.into(),
        })))
    }

    /// Uses an event that other code made, without taking ownership.
    ///
    /// # Safety
    ///
    /// `raw` must come from `aclrtCreateEventWithFlag` with `flags`, on this device. It must stay
    /// alive until the result, its clones and the graphs that use it are dropped, and their work
    /// has ended.
    pub unsafe fn adopt_resettable_event(
        &self,
        raw: sys::aclrtEvent,
        flags: EventFlags,
    ) -> Result<ResettableEvent> {
        flags.validate("ResettableEvent", ALONE)?;
        let core = Core::adopt(self, flags, raw)?;
        Ok(ResettableEvent(Arc::new(Inner {
            core,
            recorded: UNKNOWN.into(),
            is_reset: false.into(),
        })))
    }
}

impl ResettableEvent {
    /// Whether the latest record has completed. `false` if there is none; a reset does not show.
    /// Once it has, this fails as [`synchronize`](Self::synchronize) does.
    #[doc(alias("aclrtQueryEventStatus", "aclrtQueryEvent"))]
    pub fn query(&self) -> Result<bool> {
        let (core, ledger) = (self.observable()?, self.device().ledger());
        let since = ledger.failures.count();
        ledger.waiting(|| match core.query()?.then(|| self.mark()) {
            None => Ok(false),
            Some(Some(mark)) => ledger.try_verdict(mark),
            Some(None) => ledger.failures.check_device(self.device().index(), since).map(|()| true),
        })
    }

    /// Whether every wait that was queued for the event has passed. Needs [`EventFlags::SYNC`].
    #[doc(alias = "aclrtQueryEventWaitStatus")]
    pub fn query_waits(&self) -> Result<bool> {
        self.observable()?.require(EventFlags::SYNC, "the wait status")?;
        let mut status = sys::ACL_EVENT_WAIT_STATUS_NOT_READY;
        // SAFETY: the event is live, and `status` outlives the call.
        unsafe { call!(self.device(), aclrtQueryEventWaitStatus(self.as_raw(), &mut status)) }?;
        Ok(status == sys::ACL_EVENT_WAIT_STATUS_COMPLETE)
    }

    /// Blocks until the latest record has completed. It is an error if there is none, since the
    /// runtime would return at once and not wait for one, and if the work before it may depend on a
    /// failed task.
    #[doc(alias = "aclrtSynchronizeEvent")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait_on_host(None)
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`Error::Timeout`] after
    /// `timeout`, rounded up to milliseconds.
    #[doc(alias = "aclrtSynchronizeEventWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait_on_host(Some(timeout))
    }

    /// As [`Event::elapsed_since`](super::Event::elapsed_since).
    #[doc(alias = "aclrtEventElapsedTime")]
    pub fn elapsed_since(&self, start: &impl AnyEvent) -> Result<Duration> {
        common::elapsed(start, self)
    }

    /// As [`Event::timestamp`](super::Event::timestamp).
    #[doc(alias = "aclrtEventGetTimestamp")]
    pub fn timestamp(&self) -> Result<Duration> {
        common::timestamp(self)
    }

    /// The id of the event's slot. An event that holds none gives an error.
    #[doc(alias = "aclrtGetEventId")]
    pub fn id(&self) -> Result<u32> {
        self.0.core.id()
    }

    /// The flags that the event was made with.
    pub fn flags(&self) -> EventFlags {
        self.0.core.flags
    }

    /// The device that the event belongs to.
    pub fn device(&self) -> &Device {
        self.0.core.device()
    }

    /// The runtime's handle.
    pub fn as_raw(&self) -> sys::aclrtEvent {
        self.0.core.raw.get()
    }

    /// A wait that safety rests on, and that therefore never expires.
    pub(crate) fn hold(&self, stream: &Stream) -> Result<()> {
        self.wait_on(stream, Expiry::Never)
    }

    /// A record without which some stream would wait for ever. After an error it is tried again, and
    /// may then have been made twice.
    pub(crate) fn open(&self, stream: &Stream) -> Result<()> {
        self.record_on(stream).inspect_err(|_| {
            if let Err(error) = self.record_on(stream) {
                log!(Error, "a stream is stuck at a latch that could not be set: {error}");
            }
        })
    }

    /// That of the latest record, if it is known.
    fn mark(&self) -> Option<Mark> {
        Some(self.0.recorded.load(Acquire))
            .filter(|mark| ![NEVER, UNKNOWN].contains(mark))
            .map(Mark)
    }

    fn wait_on_host(&self, timeout: Option<Duration>) -> Result<()> {
        let (core, ledger) = (self.recorded()?, self.device().ledger());
        let since = ledger.failures.count();
        ledger.waiting(|| {
            core.synchronize(None, timeout)?;
            match self.mark() {
                Some(mark) => ledger.verdict(mark, timeout),
                None => ledger.failures.check_device(self.device().index(), since),
            }
        })
    }

    fn observable(&self) -> Result<&Core> {
        require_callable()?;
        if self.flags().intersects(ALONE) {
            return Err(Error::invalid(format!(
                "the host cannot observe an event with {:?}: wait for a stream instead",
                self.flags()
            )));
        }
        Ok(&self.0.core)
    }

    fn recorded(&self) -> Result<&Core> {
        let core = self.observable()?;
        if self.0.recorded.load(Acquire) == NEVER {
            return Err(Error::invalid(
                "the host cannot wait for an event that was never recorded",
            ));
        }
        Ok(core)
    }

    /// Queues a task on the latch. Its slot must not go to another event before that task has run.
    fn enqueue(
        &self,
        stream: &Stream,
        work: Work,
        submit: impl FnOnce(&Epoch<'_>) -> Result<()>,
    ) -> Result<()> {
        if self.flags() == EventFlags::DEVICE_USE_ONLY {
            return Err(Error::invalid(
                "streams cannot use an event with `EventFlags::DEVICE_USE_ONLY`",
            ));
        }
        if stream.is_recording() {
            self.0.core.require(EventFlags::EXTERNAL, "using a `ResettableEvent` in a capture")?;
        }
        stream.enqueue(work, [self.0.core.used()], submit)
    }
}

impl AnyEvent for ResettableEvent {
    fn query(&self) -> Result<bool> {
        Self::query(self)
    }

    fn synchronize(&self) -> Result<()> {
        Self::synchronize(self)
    }
}

impl Family for ResettableEvent {
    fn core(&self) -> &Core {
        &self.0.core
    }

    fn record_on(&self, stream: &Stream) -> Result<()> {
        stream.device().require_same(self.device())?;
        self.enqueue(stream, Work::Latch { stands_in: false }, |epoch| {
            self.0.core.resource.note_set(stream.running(epoch));
            self.0.core.submit_record(stream)?;
            self.0.is_reset.store(false, Release);
            self.0
                .recorded
                .store(if stream.is_recording() { UNKNOWN } else { epoch.mark().0 }, Release);
            Ok(())
        })
    }

    fn wait_on(&self, stream: &Stream, expiry: Expiry) -> Result<()> {
        self.0.core.require_waitable_on(stream)?;
        let note_wait = self.0.core.resource.prepare_wait();
        self.enqueue(stream, Work::Latch { stands_in: false }, |epoch| {
            let submitted = self.0.core.submit_wait(stream, epoch, expiry);
            note_wait(stream.running(epoch));
            // Earlier waits were uses too, but the record that set the latch still counts.
            let ledger = self.device().ledger();
            if ledger.has_doubts() && !stream.is_recording() && !self.0.is_reset.load(Acquire) {
                self.mark().inspect(|&record| ledger.depend(epoch.mark(), record));
            }
            submitted
        })
    }

    fn await_record(&self) -> Result<Option<Observation<'_>>> {
        if self.0.recorded.load(Acquire) != NEVER {
            self.synchronize().map(|()| None)
        } else {
            Err(common::never_recorded())
        }
    }
}

impl Stream {
    /// Queues clearing the event, so that later waits hold until its next record.
    #[doc(alias = "aclrtResetEvent")]
    pub fn reset(&self, event: &ResettableEvent) -> Result<()> {
        self.device().require_same(event.device())?;
        event.0.core.require(EventFlags::WAITABLE, "resetting")?;
        event.0.is_reset.fetch_or(!self.is_recording(), Release);
        // SAFETY: both handles are live, and the event is kept until the reset has run.
        event.enqueue(self, Work::Other, |_| unsafe {
            call!(self.device(), aclrtResetEvent(event.as_raw(), self.as_raw()))
        })
    }
}

impl<'a> From<&'a ResettableEvent> for Use<'a> {
    fn from(event: &'a ResettableEvent) -> Self {
        Self::new(&event.0.core.resource)
    }
}

impl fmt::Debug for ResettableEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.core.describe("ResettableEvent", f)
    }
}
