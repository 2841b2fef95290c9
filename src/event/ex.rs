//! The event that most programs want.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::common::{self, AnyEvent, Core, Expiry, Family};
use super::helper::Awaiter;
use super::history::{Capture, History, Record};
use super::observation::{Observation, Shown, Window};
use super::{EventFlags, RecordFlag, WaitFlag};
use crate::call::{call, require_callable};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::ledger::Epoch;
use crate::product::Feature;
use crate::stream::{Stream, Work};
use crate::sys;
use crate::user_code::Quiet;

/// A point in a stream that other streams and the host can wait for. Each record replaces the one
/// before, so it needs no reset. Clones are the same event. See also the
/// [guide](crate::guide::events).
///
/// Any number can exist. One with [`EventFlags::SYNC`] holds one of the device's
/// [event slots](crate::guide::events#event-slots) from a record until that record and its waits
/// have ended.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::EventFlags;
///
/// let (producer, consumer) = (device.stream()?, device.stream()?);
/// let (x, y) = (device.buffer::<u8>(4)?, device.buffer::<u8>(4)?);
/// let filled = device.event(EventFlags::SYNC)?;
/// producer.fill(&x, 7)?;
/// producer.record(&filled)?;
/// consumer.wait(&filled)?;
/// consumer.copy(&x, &y)?;
/// assert_eq!(y.to_vec()?, [7; 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The runtime cannot reset these events, nor tell whether their waits are over. For that, use a
/// [`ResettableEvent`](super::ResettableEvent):
///
/// ```compile_fail,E0308
/// fn reset(stream: &aclrt::Stream, event: &aclrt::Event) {
///     stream.reset(event);
/// }
/// ```
///
/// ```compile_fail,E0599
/// fn status(event: &aclrt::Event) {
///     event.query_waits();
/// }
/// ```
#[derive(Clone)]
#[doc(alias("aclrtEvent", "aclrtDestroyEvent"))]
#[doc(alias("cudaEvent_t", "CudaEvent"))]
pub struct Event(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub core: Core,
    /// Only this handle records the event, so its completion says where its stream is.
    pub exclusive: bool,
    /// Held across records and waits: one that slipped past a captured record on another thread
    /// would pull its stream into that capture.
    pub history: Mutex<History>,
    pub window: Window,
    pub awaiter: Mutex<Awaiter>,
}

impl Device {
    /// A new [`Event`]. [`EventFlags::IPC`] needs [`Feature::IpcEvents`].
    #[doc(alias = "aclrtCreateEventExWithFlag")]
    #[doc(alias("cudaEventCreateWithFlags", "new_event"))]
    pub fn event(&self, flags: EventFlags) -> Result<Event> {
        flags.validate("Event", EventFlags::IPC)?;
        if flags == EventFlags::IPC {
            self.require(Feature::IpcEvents)?;
        }
        // SAFETY: `create` passes a pointer that outlives the call.
        let core = Core::create(self, flags, |out| unsafe {
            call!(self, aclrtCreateEventExWithFlag(out, flags.bits()))
        })?;
        Ok(Event::new(core, flags != EventFlags::IPC))
    }

    /// Uses an event that other code made, without taking ownership.
    ///
    /// # Safety
    ///
    /// `raw` must come from `aclrtCreateEventExWithFlag` with `flags`, on this device. It must stay
    /// alive until the result, its clones and the graphs that use it are dropped, and their work
    /// has ended. Meanwhile other code, and other handles to it, must not record it in a capture.
    pub unsafe fn adopt_event(&self, raw: sys::aclrtEvent, flags: EventFlags) -> Result<Event> {
        flags.validate("Event", EventFlags::IPC)?;
        Ok(Event::new(Core::adopt(self, flags, raw)?, false))
    }
}

impl Event {
    pub(super) fn new(core: Core, exclusive: bool) -> Self {
        let (history, shown) = match exclusive {
            true => (History::default(), Shown::NEVER),
            false => (History::foreign(), Shown::FOREIGN),
        };
        let (history, window) = (Mutex::new(history), Window::new(shown));
        Self(Arc::new(Inner { core, exclusive, history, window, awaiter: Mutex::default() }))
    }

    /// Whether the latest record has completed. `true` if there is none. It is an error if the
    /// record has completed, and the work before it may depend on a failed task.
    #[doc(alias = "aclrtQueryEventStatus")]
    #[doc(alias("cudaEventQuery", "is_complete"))]
    pub fn query(&self) -> Result<bool> {
        self.device().ledger().waiting(|| self.query_on_host())
    }

    /// Blocks until the latest record has completed; returns at once if there is none.
    ///
    /// The work before the record has then ended, so its memory can be borrowed or freed with no
    /// further wait. It is an error if that work may depend on a failed task.
    #[doc(alias = "aclrtSynchronizeEvent")]
    #[doc(alias = "cudaEventSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.device().ledger().waiting(|| self.wait_on_host(None).map(drop))
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`Error::Timeout`] after
    /// `timeout`, rounded up to milliseconds.
    #[doc(alias = "aclrtSynchronizeEventWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.device().ledger().waiting(|| self.wait_on_host(Some(timeout)).map(drop))
    }

    /// Waits for both records and gives the time between them. Both need
    /// [`EventFlags::TIME_LINE`], and `start` must not be the later one.
    #[doc(alias = "aclrtEventElapsedTime")]
    #[doc(alias("cudaEventElapsedTime", "elapsed_ms"))]
    pub fn elapsed_since(&self, start: &impl AnyEvent) -> Result<Duration> {
        common::elapsed(start, self)
    }

    /// Waits for the record and gives its time since the device started. Needs
    /// [`EventFlags::TIME_LINE`].
    #[doc(alias = "aclrtEventGetTimestamp")]
    pub fn timestamp(&self) -> Result<Duration> {
        common::timestamp(self)
    }

    /// The id of the slot that the latest record holds. It changes with each record, and an event
    /// that holds none gives an error.
    #[doc(alias = "aclrtGetEventId")]
    pub fn id(&self) -> Result<u32> {
        self.0.core.require(EventFlags::all().difference(EventFlags::IPC), "an id")?;
        require_callable()?;
        if self.0.window.is_unrecorded() {
            return Err(Error::invalid("an `Event` has no id until it is recorded"));
        }
        self.0.core.id()
    }

    /// The flags that the event was made with.
    pub fn flags(&self) -> EventFlags {
        self.0.core.flags
    }

    /// The device that the event belongs to.
    #[inline]
    pub fn device(&self) -> &Device {
        self.0.core.device()
    }

    /// The runtime's handle. It must not be recorded through this: the crate takes the event's
    /// completion as proof about the stream that it last recorded it on.
    pub fn as_raw(&self) -> sys::aclrtEvent {
        self.0.core.raw.get()
    }

    #[inline(always)]
    pub(super) fn history(&self) -> Result<MutexGuard<'_, History>> {
        require_callable()?;
        Ok(self.0.history.lock())
    }

    /// Queues an ordinary record on a running stream.
    #[inline(always)]
    pub(super) fn submit_record(
        &self,
        history: &mut History,
        stream: &Stream,
        epoch: &Epoch<'_>,
    ) -> Result<()> {
        let (inner, mark) = (&self.0, epoch.close());
        let (shown, failed) = if !inner.exclusive {
            (Shown::FOREIGN, Shown::FAILED)
        } else if history.is_external() {
            (Shown::EXTERNAL, Shown::EXTERNAL)
        } else {
            stream.raw().records.note(inner, mark, epoch);
            (Shown::at(mark), Shown::FAILED)
        };
        inner.window.begin_record();
        if let Err(error) = inner.core.submit_record(stream) {
            inner.window.end_record(failed);
            history.note_record(RecordFlag::Default, Record::Failed);
            return Err(error);
        }
        inner.window.end_record(shown);
        history.note_record(RecordFlag::Default, Record::Queued(inner.exclusive.then_some(mark)));
        Ok(())
    }

    #[cold]
    fn record_captured(&self, stream: &Stream) -> Result<()> {
        let capture = self.capture_of(stream)?.expect("the stream is recording");
        let _quiet = Quiet::new();
        let mut history = self.history()?;
        history.check_record(Some(capture))?;
        // Queued work does not need the event, but the runtime writes to it when a capture ends.
        stream.enqueue(Work::Record(self.0.core.raw), [self.0.core.used()], |_| {
            self.0.window.close(Shown::CAPTURED)?;
            history.note_record(RecordFlag::Default, Record::Captured(Arc::downgrade(capture)));
            self.0.core.submit_record(stream)
        })
    }

    /// The capture that `stream` is in, if the event can take part in one.
    #[inline(always)]
    fn capture_of<'a>(&self, stream: &'a Stream) -> Result<Capture<'a>> {
        let Some(recorder) = stream.recorder() else {
            return Ok(None);
        };
        // Without `SYNC`, a captured record succeeds and records nothing.
        self.0.core.require(EventFlags::SYNC, "a record or wait inside a capture")?;
        Ok(Some(&recorder.holder))
    }
}

impl AnyEvent for Event {
    fn query(&self) -> Result<bool> {
        Self::query(self)
    }

    fn synchronize(&self) -> Result<()> {
        Self::synchronize(self)
    }
}

impl Family for Event {
    fn core(&self) -> &Core {
        &self.0.core
    }

    #[inline(always)]
    fn record_on(&self, stream: &Stream) -> Result<()> {
        stream.device().require_same(self.device())?;
        if stream.is_recording() {
            return self.record_captured(stream);
        }
        let mut history = self.history()?;
        history.check_record(None)?;
        stream.enqueue(
            Work::Other,
            [],
            #[inline(always)]
            |epoch| self.submit_record(&mut history, stream, epoch),
        )?;
        Ok(())
    }

    #[inline(always)]
    fn wait_on(&self, stream: &Stream, expiry: Expiry) -> Result<()> {
        self.0.core.require_waitable_on(stream)?;
        let capture = self.capture_of(stream)?;
        let mut history = self.history()?;
        history.check_wait(capture)?;
        if matches!(expiry, Expiry::Seconds(_)) && (capture.is_some() || history.is_external()) {
            return Err(common::timeout_ignored("in a capture or in external use"));
        }
        history.note_wait(WaitFlag::Default);
        if stream.device() != self.device() && self.flags() != EventFlags::IPC {
            return self.wait_across_devices(stream, &history);
        }
        stream.enqueue(
            Work::Wait(self.0.core.raw),
            [],
            #[inline(always)]
            |epoch| {
                let ledger = stream.device().ledger();
                if let Some(mark) = history.awaited().filter(|_| ledger.has_doubts()) {
                    ledger.depend(epoch.mark(), mark);
                }
                self.0.core.submit_wait(stream, epoch, expiry)
            },
        )?;
        Ok(())
    }

    fn await_record(&self) -> Result<Option<Observation<'_>>> {
        let observation = self.wait_on_host(None)?;
        if observation.has_record { Ok(Some(observation)) } else { Err(common::never_recorded()) }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.core.describe("Event", f)
    }
}
