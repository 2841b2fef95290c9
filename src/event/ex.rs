//! The event that most programs want.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::common::{self, AnyEvent, Core, Family, NEVER_EXPIRES};
use super::history::{Capture, History, Observation, Record};
use super::{EventFlags, RecordFlag, WaitFlag};
use crate::call::{call, refuse_in_callback};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::ledger::{Mark, Queue};
use crate::lock::{Lock, LockGuard};
use crate::product::Feature;
use crate::stream::{Stream, Work};
use crate::sys;

/// A point in a stream that other streams and the host can wait for. Each record replaces the one
/// before, so it needs no reset. Clones are the same event.
///
/// Any number can exist. One with [`EventFlags::SYNC`] holds one of the device's event slots from
/// a record until that record and its waits have ended.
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
pub struct Event(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub core: Core,
    /// Only this handle records the event, so its completion says where its stream is.
    pub exclusive: bool,
    /// Held across records and waits: one that slipped past a captured record on another thread
    /// would pull its stream into that capture.
    pub history: Lock<History>,
}

impl Device {
    /// A new [`Event`]. [`EventFlags::IPC`] needs [`Feature::IpcEvents`].
    #[doc(alias = "aclrtCreateEventExWithFlag")]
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
        let history = Lock::new(if exclusive { History::default() } else { History::foreign() });
        Self(Arc::new(Inner { core, exclusive, history }))
    }

    /// Whether the latest record has completed. `true` if there is none.
    #[doc(alias = "aclrtQueryEventStatus")]
    pub fn query(&self) -> Result<bool> {
        let observation = Observation::new(&self.0.history)?;
        let completed = self.0.core.query()?;
        if completed {
            self.confirm(&observation);
        }
        Ok(completed)
    }

    /// Blocks until the latest record has completed; returns at once if there is none.
    ///
    /// The work before the record has then ended, so its memory can be borrowed or freed with no
    /// further wait. Whether it succeeded is for [`Stream::synchronize`] to say.
    #[doc(alias = "aclrtSynchronizeEvent")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait_on_host(None).map(drop)
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`Error::Timeout`] after
    /// `timeout`, rounded up to milliseconds.
    #[doc(alias = "aclrtSynchronizeEventWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait_on_host(Some(timeout)).map(drop)
    }

    /// Waits for both records and gives the time between them. Both need
    /// [`EventFlags::TIME_LINE`], and `start` must not be the later one.
    #[doc(alias = "aclrtEventElapsedTime")]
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
        if matches!(self.history()?.latest, Record::Never) {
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
    pub(super) fn history(&self) -> Result<LockGuard<'_, History>> {
        refuse_in_callback()?;
        Ok(self.0.history.lock())
    }

    fn wait_on_host(&self, timeout: Option<Duration>) -> Result<Observation<'_>> {
        let observation = Observation::new(&self.0.history)?;
        self.0.core.synchronize(observation.mark, timeout)?;
        self.confirm(&observation);
        Ok(observation)
    }

    /// Tells the ledger that the observed record has completed.
    fn confirm(&self, observation: &Observation<'_>) {
        if let Some(mark) = observation.mark.filter(|_| observation.is_current()) {
            self.device().ledger().confirm(mark);
        }
    }

    pub(crate) fn require_awaitable(&self) -> Result<()> {
        self.0.core.require(EventFlags::WAITABLE, "awaiting")
    }

    /// Makes `helper` wait, with no timeout, for the latest record unless that has ended, and gives
    /// the record's mark. `watch` gets the record's stream before the runtime is asked, so that an
    /// abort shows in one or the other.
    pub(crate) fn hold_back(
        &self,
        helper: &Stream,
        watch: impl FnOnce(&Queue),
    ) -> Result<Option<Mark>> {
        let ledger = self.device().ledger();
        // Declared before the lock, since dropping it may destroy a stream.
        let source;
        let history = self.history()?;
        let mark = history.check_host()?;
        source = mark.map_or(Ok(None), |mark| ledger.queue_of(mark))?;
        source.as_deref().map(watch);
        let ended = mark.is_some_and(|mark| ledger.passed(mark)) || self.0.core.query()?;
        if !ended {
            // An expiry would pass for completion.
            helper.enqueue(Work::Other, [], |_| {
                self.0.core.submit_wait(helper.device(), helper, NEVER_EXPIRES)
            })?;
        }
        Ok(mark)
    }

    #[inline(never)]
    fn record_checked(&self, stream: &Stream) -> Result<()> {
        stream.device().require_same(self.device())?;
        let capture = self.capture_of(stream)?;
        let mut history = self.history()?;
        history.check_record(capture)?;
        // Queued work does not need the event, but the runtime writes to it when a capture ends.
        stream.enqueue(Work::Other, capture.map(|_| self.0.core.used()), |epoch| {
            let mark = epoch.close();
            let submitted = self.0.core.submit_record(stream.device(), stream);
            let record = match (capture, &submitted) {
                (Some(capture), _) => Record::Captured(Arc::downgrade(capture)),
                (None, Ok(())) => Record::Queued(self.0.exclusive.then_some(mark)),
                (None, Err(_)) => Record::Failed,
            };
            history.note_record(RecordFlag::Default, record);
            submitted
        })
    }

    #[inline(never)]
    fn wait_checked(&self, stream: &Stream, seconds: Option<i32>) -> Result<()> {
        self.0.core.require_waitable_on(stream)?;
        let capture = self.capture_of(stream)?;
        let mut history = self.history()?;
        history.check_wait(capture)?;
        if seconds.is_some() && (capture.is_some() || history.is_external()) {
            return Err(common::timeout_ignored("in a capture or in external use"));
        }
        stream.enqueue(Work::Other, [], |_| {
            history.note_wait(WaitFlag::Default);
            self.0.core.submit_wait(stream.device(), stream, seconds)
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

impl AnyEvent for Event {}

impl Family for Event {
    fn core(&self) -> &Core {
        &self.0.core
    }

    #[inline(always)]
    fn record_on(&self, stream: &Stream) -> Result<()> {
        if let Some(current) = stream.shortcut(self.device())
            && let mut history = self.0.history.lock()
            && history.is_queued()
        {
            let epoch = stream.queue().timeline.lock();
            epoch.note_work();
            let mark = epoch.close();
            history.note_record(RecordFlag::Default, Record::Failed);
            self.0.core.submit_record(current, stream)?;
            history.latest = Record::Queued(Some(mark));
            return Ok(());
        }
        self.record_checked(stream)
    }

    #[inline(always)]
    fn wait_on(&self, stream: &Stream, seconds: Option<i32>) -> Result<()> {
        if seconds.is_none()
            && let Some(current) = stream.shortcut(self.device())
            && let history = self.0.history.lock()
            && history.is_queued_and_awaited()
        {
            let epoch = stream.queue().timeline.lock();
            epoch.note_work();
            return self.0.core.submit_wait(current, stream, None);
        }
        self.wait_checked(stream, seconds)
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
