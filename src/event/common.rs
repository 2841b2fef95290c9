//! What the two event families share.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use super::EventFlags;
use super::observation::Observation;
use crate::call::{Handle, call};
use crate::device::{Device, Resource, Use};
use crate::error::{Error, ErrorCode, Result};
use crate::ledger::{Epoch, Mark, Object, safe_until};
use crate::product::Feature;
use crate::quirk::Quirk;
use crate::stream::Stream;
use crate::{sys, timeout};

/// An [`Event`](super::Event) or a [`ResettableEvent`](super::ResettableEvent).
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::{AnyEvent, EventFlags, Result, Stream};
///
/// fn finish(stream: &Stream, event: &impl AnyEvent) -> Result<bool> {
///     stream.record(event)?;
///     event.synchronize()?;
///     event.query()
/// }
///
/// let stream = device.stream()?;
/// assert!(finish(&stream, &device.event(EventFlags::SYNC)?)?);
/// assert!(finish(&stream, &device.resettable_event(EventFlags::SYNC)?)?);
/// # Ok::<(), aclrt::Error>(())
/// ```
#[allow(private_bounds)]
pub trait AnyEvent: Family {
    /// Whether the latest record has completed. Before any record, an `Event` gives `true` and a
    /// `ResettableEvent` gives `false`.
    fn query(&self) -> Result<bool>;

    /// Blocks until the latest record has completed. Before any record, an `Event` returns at once
    /// and a `ResettableEvent` gives an error.
    fn synchronize(&self) -> Result<()>;
}

/// When a queued wait gives up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expiry {
    /// As the process-wide setting says.
    Default,
    Never,
    Seconds(i32),
}

/// What differs between the families.
pub(crate) trait Family {
    fn core(&self) -> &Core;
    fn record_on(&self, stream: &Stream) -> Result<()>;
    fn wait_on(&self, stream: &Stream, expiry: Expiry) -> Result<()>;
    /// Blocks until the latest record, which must exist, has completed. The host can go on asking
    /// about the event while the result lives.
    fn await_record(&self) -> Result<Option<Observation<'_>>>;
}

pub(crate) struct Core {
    pub resource: Arc<Resource>,
    pub raw: Handle,
    pub flags: EventFlags,
}

impl Core {
    /// Owns the event that `create` writes to its argument.
    pub fn create(
        device: &Device,
        flags: EventFlags,
        create: impl Fn(*mut sys::aclrtEvent) -> Result<()>,
    ) -> Result<Self> {
        let mut raw = Handle::NULL;
        device.create(|| create(raw.out()))?;
        let object = Object::event(device.context(), raw);
        Ok(Self { resource: Resource::new(device, Some(object)), raw, flags })
    }

    pub fn adopt(device: &Device, flags: EventFlags, raw: sys::aclrtEvent) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::invalid("a null event cannot be adopted"));
        }
        Ok(Self { resource: Resource::new(device, None), raw: Handle::new(raw), flags })
    }

    #[inline(always)]
    pub fn device(&self) -> &Device {
        &self.resource.device
    }

    /// The event as a resource of work on a stream that it was checked against.
    pub fn used(&self) -> Use<'_> {
        Use::peer(&self.resource)
    }

    /// Refuses `action` unless the event has one of `flags`, of which the message names the first.
    #[inline(always)]
    pub fn require(&self, flags: EventFlags, action: &str) -> Result<()> {
        if self.flags.intersects(flags) { Ok(()) } else { Err(self.lacks(flags, action)) }
    }

    #[cold]
    fn lacks(&self, flags: EventFlags, action: &str) -> Error {
        let (name, _) = flags.iter_names().next().unwrap_or(("", flags));
        Error::invalid(format!(
            "{action} needs an event created with `EventFlags::{name}`, and this has {:?}",
            self.flags
        ))
    }

    /// Checks that a wait on `stream` would really wait.
    #[inline(always)]
    pub fn require_waitable_on(&self, stream: &Stream) -> Result<()> {
        self.require(EventFlags::WAITABLE, "waiting")?;
        if stream.device() == self.device() { Ok(()) } else { self.require_peer_wait(stream) }
    }

    #[cold]
    fn require_peer_wait(&self, stream: &Stream) -> Result<()> {
        if stream.is_recording() {
            return stream.device().require_same(self.device());
        }
        stream.device().require_peer(self.device())?;
        // The other products accept the wait and skip it.
        stream.device().require(Feature::CrossDeviceWait)
    }

    #[inline(always)]
    pub fn submit_record(&self, stream: &Stream) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe { call!(stream.device(), aclrtRecordEvent(self.raw.get(), stream.as_raw())) }
    }

    /// Queues a wait, and tells the ledger what the work behind it then depends on.
    #[inline(always)]
    pub fn submit_wait(&self, stream: &Stream, epoch: &Epoch<'_>, expiry: Expiry) -> Result<()> {
        let device = stream.device();
        if expiry != Expiry::Default
            || device.shared().wait_timeout.load(Acquire) != 0
            || device != self.device()
        {
            return self.submit_unusual_wait(stream, epoch, expiry);
        }
        // SAFETY: both handles are live.
        unsafe { call!(device, aclrtStreamWaitEvent(stream.as_raw(), self.raw.get())) }
    }

    #[inline(never)]
    fn submit_unusual_wait(
        &self,
        stream: &Stream,
        epoch: &Epoch<'_>,
        expiry: Expiry,
    ) -> Result<()> {
        let (device, event) = (stream.device(), self.raw.get());
        let (limit, argument) = match expiry {
            Expiry::Default => (device.shared().wait_timeout.load(Acquire), None),
            Expiry::Seconds(seconds) => (seconds.unsigned_abs(), Some(seconds)),
            // A release that lacks the call cannot tell one wait from another.
            Expiry::Never if device.library().api().aclrtStreamWaitEventWithTimeout.is_none() => {
                (device.shared().wait_timeout.load(Acquire), None)
            }
            Expiry::Never if device.has(Quirk::RefusesEndlessWait) => (0, Some(i32::MAX)),
            Expiry::Never => (0, Some(0)),
        };
        // The runtime does report a wait that expires inside a graph.
        if limit > 0 && !stream.is_recording() {
            device.ledger().expiries.note(epoch.mark(), safe_until(limit));
        }
        if device != self.device() {
            device.ledger().failures.follow(epoch.mark(), self.device().index());
        }
        // SAFETY: both handles are live.
        unsafe {
            match argument {
                None => call!(device, aclrtStreamWaitEvent(stream.as_raw(), event)),
                Some(seconds) => {
                    call!(device, aclrtStreamWaitEventWithTimeout(stream.as_raw(), event, seconds))
                }
            }
        }
    }

    pub fn query(&self) -> Result<bool> {
        let mut status = sys::ACL_EVENT_RECORDED_STATUS_NOT_READY;
        let _streams_stay = self.device().stream_table().read();
        // SAFETY: the event is live, and `status` outlives the call.
        unsafe { call!(self.device(), aclrtQueryEventStatus(self.raw.get(), &mut status)) }?;
        Ok(status == sys::ACL_EVENT_RECORDED_STATUS_COMPLETE)
    }

    /// `record` is where the latest record stands, if that is known.
    pub fn synchronize(&self, record: Option<Mark>, timeout: Option<Duration>) -> Result<()> {
        let (device, event) = (self.device(), self.raw.get());
        // SAFETY: the event is live.
        let waited = device.ledger().host_wait(record, timeout, |millis| unsafe {
            match millis {
                None => call!(device, aclrtSynchronizeEvent(event)),
                Some(millis) => call!(device, aclrtSynchronizeEventWithTimeout(event, millis)),
            }
        });
        match waited {
            // On a device that stops on failure, the wait can succeed for a record that never ran.
            // The query cannot.
            Ok(()) => self.query().map(drop),
            // The runtime refuses the wait once a graph has the id of the record's stream.
            Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) && self.query()? => Ok(()),
            Err(error) => Err(device.ledger().name_record(error, device.index(), record)),
        }
    }

    pub fn id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the event is live, and `id` outlives the call.
        unsafe { call!(self.device(), aclrtGetEventId(self.raw.get(), &mut id)) }?;
        Ok(id)
    }

    pub fn describe(&self, family: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(family)
            .field("raw", &self.raw.get())
            .field("flags", &self.flags)
            .field("device", &self.device().index())
            .finish()
    }
}

/// The runtime turns some waits into waits on memory, which cannot expire.
#[cold]
pub(super) fn timeout_ignored(event: &str) -> Error {
    Error::invalid(format!(
        "the runtime ignores the timeout of a wait for an event {event}: use `wait`, and \
         `synchronize_timeout` on the stream"
    ))
}

pub(super) fn never_recorded() -> Error {
    Error::invalid("the event has no time, since it was never recorded")
}

/// The runtime has a timestamp only once the host has seen the record complete.
fn await_time(event: &dyn Family) -> Result<Option<Observation<'_>>> {
    event.core().require(EventFlags::TIME_LINE, "timing")?;
    event.await_record()
}

pub(super) fn elapsed(start: &dyn Family, end: &dyn Family) -> Result<Duration> {
    let device = end.core().device();
    device.require_same(start.core().device())?;
    end.core().require(EventFlags::TIME_LINE, "timing")?;
    let _observed = (await_time(start)?, await_time(end)?);
    let (start, end, mut millis) = (start.core().raw.get(), end.core().raw.get(), 0.0);
    // SAFETY: both handles are live, and `millis` outlives the call.
    unsafe { call!(device, aclrtEventElapsedTime(&mut millis, start, end)) }?;
    Duration::try_from_secs_f64(f64::from(millis) / 1e3).map_err(|_| {
        Error::invalid(format!("the start event came {} ms after this one: swap them", -millis))
    })
}

pub(super) fn timestamp(event: &dyn Family) -> Result<Duration> {
    let _observed = await_time(event)?;
    let (core, mut micros) = (event.core(), 0);
    // SAFETY: the event is live, and `micros` outlives the call.
    unsafe { call!(core.device(), aclrtEventGetTimestamp(core.raw.get(), &mut micros)) }?;
    Ok(Duration::from_micros(micros))
}

impl Device {
    /// How many of the device's event slots are free.
    #[doc(alias = "aclrtGetEventAvailNum")]
    pub fn available_events(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: `count` outlives the call.
        unsafe { call!(self, aclrtGetEventAvailNum(&mut count)) }?;
        Ok(count as usize)
    }
}

impl Stream {
    /// Queues a record: the event completes when the work queued here so far has ended.
    #[doc(alias = "aclrtRecordEvent")]
    #[inline]
    #[doc(alias("cudaEventRecord", "record_event"))]
    pub fn record(&self, event: &impl AnyEvent) -> Result<()> {
        event.record_on(self)
    }

    /// Holds back the work queued here from now on until the event completes. The host goes on.
    ///
    /// An [`Event`](super::Event) stands for its latest record at the time of this call, and if it
    /// has none, nothing is waited for. A [`ResettableEvent`](super::ResettableEvent) can be
    /// recorded later. An event of another device needs [`Feature::CrossDeviceWait`].
    #[doc(alias = "aclrtStreamWaitEvent")]
    #[inline]
    #[doc(alias = "cudaStreamWaitEvent")]
    pub fn wait(&self, event: &impl AnyEvent) -> Result<()> {
        event.wait_on(self, Expiry::Default)
    }

    /// Like [`wait`](Self::wait), but after `timeout`, rounded up to seconds, the stream goes on
    /// and the work behind the wait counts as failed, with [`ErrorCode::TASK_TIMEOUT`]. Needs
    /// [`Feature::WaitTimeout`].
    ///
    /// It is an error where the runtime would drop the timeout: for an event of another device, an
    /// IPC event, and an [`Event`](super::Event) in a capture or in external use.
    #[doc(alias = "aclrtStreamWaitEventWithTimeout")]
    pub fn wait_timeout(&self, event: &impl AnyEvent, timeout: Duration) -> Result<()> {
        // The other products accept the timeout and drop it.
        self.device().require(Feature::WaitTimeout)?;
        let core = event.core();
        self.device().require_peer(core.device())?;
        if core.flags == EventFlags::IPC || core.device() != self.device() {
            return Err(timeout_ignored("that crosses devices or processes"));
        }
        event.wait_on(self, Expiry::Seconds(timeout::seconds(timeout)?))
    }
}
