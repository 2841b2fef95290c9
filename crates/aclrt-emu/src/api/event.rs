//! Events: making them, and what the host can ask of them.

use std::sync::{Arc, Mutex, Weak};

use aclrt::sys::*;

use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::api::{Call, Limit, State};
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::lock;
use crate::engine::signal::{Signal, Slot};
use crate::{Builder, Product, Release};

/// The internal flags of an event from `aclrtCreateEvent`.
const PLAIN: u32 = 0x0e;
/// An unnamed flag, which makes an event waitable as `SYNC` does.
const WAITABLE: u32 = 0x04;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Orphaned {
    No,
    ByContext,
    ByDevice,
}

/// One record of an event.
#[derive(Clone)]
pub(crate) struct Record {
    pub signal: Signal,
    /// The event that made it, which for an IPC event may be another than the one that holds it.
    pub event: usize,
    /// The id of its stream, which a stream of another device may have too. A graph's has none.
    pub stream: Option<u32>,
    pub slot: Weak<Slot>,
    pub id: Option<u32>,
    pub flag: Flag,
    /// It was made while another device was waiting for an earlier one. When that wait ends, the
    /// runtime frees this record's id in place of the earlier one's, and skips the waits for it.
    pub loses_id: bool,
}

/// The byte of device memory that a record of an event in external use sets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flag {
    None,
    Fresh,
    /// The vendor's runtime never clears these bytes, so a wait for this record passes at once.
    Reused,
}

pub(crate) struct Event {
    pub flags: u32,
    pub is_ex: bool,
    pub context: usize,
    pub device: usize,
    pub orphaned: Orphaned,
    /// A classic event's one hardware id.
    pub latch: Option<(Signal, Arc<Slot>)>,
    /// The latest record, shared with the events opened from its IPC handle.
    pub latest: Arc<Mutex<Option<Record>>>,
    /// Each queued wait that [counts](Self::is_awaited) holds a clone.
    pub waits: Arc<()>,
    /// The first flag of each kind that was used on it, which stays.
    pub record_flag: Option<u32>,
    pub wait_flag: Option<u32>,
    /// A graph uses it with the external flag, after which the host cannot observe it.
    pub in_external_use: bool,
    /// The graph and link of its latest record in an open capture.
    pub captured: Option<(usize, usize)>,
}

impl Event {
    /// Whether a wait is pending. For an Ex event, only those of other devices count.
    pub fn is_awaited(&self) -> bool {
        Arc::strong_count(&self.waits) > 1
    }

    pub fn latest(&self) -> Option<Record> {
        lock(&self.latest).clone()
    }

    pub fn is_waitable(&self) -> bool {
        self.flags & (ACL_EVENT_SYNC | WAITABLE | ACL_EVENT_EXTERNAL | ACL_EVENT_IPC) != 0
    }
}

impl State {
    pub fn event_limit(&self) -> usize {
        self.settings.event_limit.unwrap_or(self.settings.product.chip().events)
    }

    pub fn take_event_slot(&self, device: usize) -> Outcome<Arc<Slot>> {
        let limit = self.event_limit();
        let full = || {
            Failure::new(
                code::NO_EVENT_RESOURCE,
                format!("all {limit} events of device {device} are in use"),
            )
        };
        self.devices[device].event_ids.take(limit).ok_or_else(full)
    }

    /// Takes the flag for an event's next record, and then gives back that of its latest.
    pub fn take_flag(&mut self, event: usize) -> Flag {
        let free = &mut self.devices[self.events[event].device].free_flags;
        let flag = if *free > 0 { Flag::Reused } else { Flag::Fresh };
        *free = free.saturating_sub(1);
        self.give_back_flag(event);
        flag
    }

    fn give_back_flag(&mut self, event: usize) {
        let event = &self.events[event];
        let has_one = event.latest().is_some_and(|record| record.flag != Flag::None);
        self.devices[event.device].free_flags += usize::from(has_one);
    }

    /// An event whose records the host may ask about.
    fn observable(&mut self, handle: usize) -> Outcome<&Event> {
        let event = self.events.find(handle, "event")?;
        ensure!(
            event.flags != ACL_EVENT_EXTERNAL,
            code::NOT_SUPPORTED,
            "the host cannot observe an EXTERNAL event"
        );
        ensure!(
            event.captured.is_none(),
            code::EVENT_CAPTURED,
            "the event was recorded in an open capture"
        );
        if event.orphaned != Orphaned::No {
            return Err(self.crash("an event is used after its context was destroyed".to_owned()));
        }
        Ok(&self.events[handle])
    }

    /// An event's latest record, to query or wait for.
    fn awaitable(&mut self, handle: usize) -> Outcome<Option<Record>> {
        let event = self.observable(handle)?;
        let latest = event.latest();
        ensure!(
            latest.is_none() || !event.in_external_use,
            code::INTERNAL,
            "the host cannot observe an event in external use"
        );
        Ok(latest)
    }

    /// The signal of that record. Fails if the event's context has stopped.
    fn queryable(&mut self, handle: usize) -> Outcome<Option<Signal>> {
        let signal = self.awaitable(handle)?.map(|record| record.signal);
        self.check_running(self.events[handle].context)?;
        Ok(signal)
    }

    /// Whether a record has finished. If so, the host has now seen that.
    fn collect(&mut self, signal: &Signal) -> bool {
        let signal = signal.lock();
        if let Some(record) = &signal.record {
            self.host.observe(&record.clock);
        }
        signal.record.is_some() || signal.lost
    }

    /// Nanoseconds, known only once the host has seen the record finish.
    fn time_of(&self, event: usize) -> Outcome<u64> {
        let event = &self.events[event];
        let Some(latest) = event.latest() else {
            refuse!(code::INTERNAL, "the event has not been recorded")
        };
        match &latest.signal.lock().record {
            Some(record) if self.host.knows(record.access.moment) && !event.in_external_use => {
                Ok(if event.flags & ACL_EVENT_TIME_LINE == 0 { 0 } else { record.time })
            }
            _ => {
                refuse!(code::TIMESTAMP_INVALID, "the host has not seen the event's record finish")
            }
        }
    }

    fn check_timed(&mut self, events: &[usize]) -> Outcome {
        for &event in events {
            let is_ipc = self.observable(event)?.flags == ACL_EVENT_IPC;
            ensure!(!is_ipc, code::NOT_SUPPORTED, "an IPC event has no time");
        }
        let recorded = events.iter().all(|&event| self.events[event].latest().is_some());
        ensure!(recorded, code::INTERNAL, "the event has not been recorded");
        Ok(())
    }
}

impl Call<'_> {
    fn new_event(&mut self, flags: u32, is_ex: bool) -> Outcome<Event> {
        let alone: &[u32] =
            if is_ex { &[ACL_EVENT_IPC] } else { &[ACL_EVENT_DEVICE_USE_ONLY, ACL_EVENT_EXTERNAL] };
        let valid = (0x1..=0xf).contains(&flags) || alone.contains(&flags);
        ensure!(
            valid,
            code::PARAM_INVALID,
            "{flags:#x} is not a combination of flags for this kind of event"
        );
        let (context, device) = (self.context()?, self.device()?);
        match flags {
            ACL_EVENT_IPC => {
                let Builder { product, release, .. } = self.settings;
                let too_early = product == Product::Atlas350 && release < Release::V9_1;
                self.require(product.is_recent() && !too_early, "IPC events")?
            }
            ACL_EVENT_DEVICE_USE_ONLY => {
                self.require(self.settings.product.has_capture(), "events for device use only")?
            }
            _ => {}
        }
        let has_latch = !is_ex
            && flags & (ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL | ACL_EVENT_DEVICE_USE_ONLY) != 0;
        Ok(Event {
            flags,
            is_ex,
            context,
            device,
            orphaned: Orphaned::No,
            latch: if has_latch {
                Some((Signal::default(), self.take_event_slot(device)?))
            } else {
                None
            },
            latest: Arc::default(),
            waits: Arc::default(),
            record_flag: None,
            wait_flag: None,
            in_external_use: false,
            captured: None,
        })
    }

    fn create_event(&mut self, out: HandleOut, flags: u32, is_ex: bool) -> Outcome {
        let event = self.new_event(flags, is_ex)?;
        out.set_handle(self.events.add(event))
    }

    fn destroy_event(&mut self, handle: usize) -> Outcome {
        let orphaned = self.events.find(handle, "event")?.orphaned;
        self.give_back_flag(handle);
        self.events.remove(handle);
        self.hosts_stale |= self.watch_every_task > 0;
        if orphaned == Orphaned::ByDevice {
            return Err(self.crash("an event is destroyed after its device was reset".to_owned()));
        }
        Ok(())
    }

    fn synchronize_event(&mut self, handle: usize, timeout: i32) -> Outcome {
        self.events.find(handle, "event")?;
        let limit = Limit::millis(timeout, code::EVENT_SYNC_TIMEOUT)?;
        let record = self.awaitable(handle)?;
        let Event { context, device, flags, .. } = self.events[handle];
        let release = self.settings.release;
        if let Some(Record { signal, event, stream, .. }) = record {
            let reused = stream.is_some_and(|id| self.devices[device].graph_streams.contains(&id));
            ensure!(
                !reused || release < Release::V9_1 || flags == ACL_EVENT_IPC,
                code::PARAM_INVALID,
                "the id of the stream that recorded the event belongs to a graph by now"
            );
            // The host polls a byte, which the end of the record may clear again before it looks.
            let misses = flags == ACL_EVENT_IPC
                && (release < Release::V9_1 || event != handle)
                && !self.collect(&signal);
            let lost_before = signal.lock().lost;
            signal.lock().host_waits = true;
            let waited = self.wait_for_device(device, limit, |state| {
                (!misses && state.collect(&signal)) || state.has_stopped(context)
            });
            self.flush_trace();
            waited?;
            // These releases count a record that a failure dropped as executed, if the wait began
            // before the context stopped. Any wait can be that early until the host has been told.
            let overlooks = release >= Release::V9_0
                && flags & ACL_EVENT_TIME_LINE == 0
                && self.has_stopped(context)
                && !self.contexts[context].failure_returned;
            if overlooks && signal.lock().lost {
                return Ok(());
            }
            self.check_running(context)?;
            ensure!(
                lost_before || !signal.lock().lost,
                code::STREAM_ABORT,
                "the event's stream was aborted"
            );
        }
        self.check_running(context)?;
        self.take_findings()
    }

    fn query_recorded(&mut self, handle: usize, out: Ptr<aclrtEventRecordedStatus>) -> Outcome {
        let done = match self.queryable(handle)? {
            Some(signal) => self.collect(&signal),
            None => self.events[handle].is_ex,
        };
        out.set(if done {
            ACL_EVENT_RECORDED_STATUS_COMPLETE
        } else {
            ACL_EVENT_RECORDED_STATUS_NOT_READY
        })
    }

    fn require_classic(&self, handle: usize) -> Outcome {
        ensure!(
            !self.events.find(handle, "event")?.is_ex,
            code::NOT_SUPPORTED,
            "an Ex event does not have this query"
        );
        Ok(())
    }

    fn query_event(&mut self, handle: usize, out: Ptr<aclrtEventStatus>) -> Outcome {
        self.require_classic(handle)?;
        let done = self.queryable(handle)?.is_none_or(|signal| self.collect(&signal));
        out.set(if done { ACL_EVENT_STATUS_COMPLETE } else { ACL_EVENT_STATUS_NOT_READY })
    }

    fn query_waits(&mut self, handle: usize, out: Ptr<aclrtEventWaitStatus>) -> Outcome {
        self.require_classic(handle)?;
        let done = !self.observable(handle)?.is_awaited();
        out.set(if done { ACL_EVENT_WAIT_STATUS_COMPLETE } else { ACL_EVENT_WAIT_STATUS_NOT_READY })
    }

    fn elapsed(&mut self, out: Ptr<f32>, start: usize, end: usize) -> Outcome {
        self.check_timed(&[start, end])?;
        let nanos = self.time_of(end)? as f64 - self.time_of(start)? as f64;
        out.set((nanos / 1e6) as f32)
    }

    fn timestamp(&mut self, handle: usize, out: Ptr<u64>) -> Outcome {
        self.check_timed(&[handle])?;
        out.set(self.time_of(handle)?.div_ceil(1000))
    }

    fn event_id(&mut self, handle: usize, out: Ptr<u32>) -> Outcome {
        let event = self.events.find(handle, "event")?;
        ensure!(event.flags != ACL_EVENT_IPC, code::NOT_SUPPORTED, "an IPC event has no id");
        let id = event.latch.as_ref().map(|(_, slot)| slot.id).or_else(|| event.latest()?.id);
        out.set(id.ok_or_else(|| Failure::new(code::INTERNAL, "the event holds no id"))?)
    }

    fn available_events(&mut self, out: Ptr<u32>) -> Outcome {
        let device = self.device()?;
        let left = self.event_limit() - self.devices[device].event_ids.in_use();
        out.set(left.try_into().unwrap_or(u32::MAX))
    }

    fn export_event(&mut self, handle: usize, out: Ptr<aclrtIpcEventHandle>) -> Outcome {
        self.require_recent("IPC events")?;
        let is_ipc = self.events.find(handle, "event")?.flags == ACL_EVENT_IPC;
        ensure!(is_ipc, code::PARAM_INVALID, "only an IPC event can be exported");
        let mut words = [0; 8];
        words[..2].copy_from_slice(&[handle, std::process::id() as usize]);
        out.set(aclrtIpcEventHandle { reserved: bytemuck::cast(words) })
    }

    fn open_event(&mut self, exported: aclrtIpcEventHandle, out: HandleOut) -> Outcome {
        let mut event = self.new_event(ACL_EVENT_IPC, true)?;
        let [handle, process, ..]: [usize; 8] = bytemuck::cast(exported.reserved);
        let owner = self.events.get(handle).filter(|_| process == std::process::id() as usize);
        let Some(owner) = owner.filter(|owner| owner.flags == ACL_EVENT_IPC) else {
            refuse!(code::PARAM_INVALID, "the handle names no live IPC event of this emulator")
        };
        event.latest = Arc::clone(&owner.latest);
        out.set_handle(self.events.add(event))
    }
}

entry_points! {
    aclrtCreateEvent(out: *mut aclrtEvent) => create_event(out, PLAIN, false);
    aclrtCreateEventWithFlag(out: *mut aclrtEvent, flags: u32) => create_event(out, flags, false);
    aclrtCreateEventExWithFlag(out: *mut aclrtEvent, flags: u32) => create_event(out, flags, true);
    aclrtDestroyEvent(event: aclrtEvent) => destroy_event(event);
    aclrtSynchronizeEvent(event: aclrtEvent) => synchronize_event(event, -1);
    aclrtSynchronizeEventWithTimeout(event: aclrtEvent, timeout: i32) => synchronize_event(event, timeout);
    aclrtQueryEvent(event: aclrtEvent, out: *mut aclrtEventStatus) => query_event(event, out);
    aclrtQueryEventStatus(event: aclrtEvent, out: *mut aclrtEventRecordedStatus) => query_recorded(event, out);
    aclrtQueryEventWaitStatus(event: aclrtEvent, out: *mut aclrtEventWaitStatus) => query_waits(event, out);
    aclrtEventElapsedTime(out: *mut f32, start: aclrtEvent, end: aclrtEvent) => elapsed(out, start, end);
    aclrtEventGetTimestamp(event: aclrtEvent, out: *mut u64) => timestamp(event, out);
    aclrtGetEventId(event: aclrtEvent, out: *mut u32) => event_id(event, out);
    aclrtGetEventAvailNum(out: *mut u32) => available_events(out);
    aclrtIpcGetEventHandle(event: aclrtEvent, out: *mut aclrtIpcEventHandle) => export_event(event, out);
    aclrtIpcOpenEventHandle(exported: aclrtIpcEventHandle, out: *mut aclrtEvent) => open_event(exported, out);
}
