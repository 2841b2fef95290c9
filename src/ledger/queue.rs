//! The runtime's stream behind a timeline.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::parking::{Deferred, Item};
use super::weak_list::WeakList;
use super::{Ledger, Mark, Marks, Object, Timeline};
use crate::call::{Context, Handle, call, in_callback};
use crate::error::{Error, Result};
use crate::logging::log;
use crate::sys;

/// An error that was met where nobody could be told. The next synchronize returns it.
#[derive(Clone, Default)]
pub(crate) struct Unreported(Arc<Mutex<Option<Error>>>);

impl Unreported {
    /// Keeps the first error, and logs any that follow.
    pub fn put(&self, error: Error) {
        match &mut *self.0.lock() {
            Some(_) => log!(Error, "{error}"),
            empty => *empty = Some(error),
        }
    }

    pub fn take(&self) -> Result<()> {
        self.0.lock().take().map_or(Ok(()), Err)
    }
}

/// Something that waits for a stream's work and must learn when that is discarded.
pub(crate) trait AbortWatcher: Send + Sync {
    /// Called with no lock held.
    fn aborted(&self, ledger: &Ledger);
}

/// How a stream comes into the ledger.
pub(crate) struct QueueSpec {
    pub context: Context,
    pub raw: Handle,
    /// Destroys the stream; `None` for one that was adopted.
    pub object: Option<Object>,
    /// The crate captures or updates graphs on it, so nothing else may touch it until it is retired.
    pub reserved: bool,
    /// Errors that belong to the device and to no one stream.
    pub device_errors: Unreported,
}

/// A stream as the ledger holds it, for as long as any mark may need it.
pub(crate) struct Queue {
    pub timeline: Arc<Timeline>,
    pub context: Context,
    pub raw: Handle,
    pub errors: Unreported,
    pub(super) device_errors: Unreported,
    pub(super) retired: AtomicBool,
    reserved: bool,
    /// For a reserved stream, which no user can abort: the records that it waits for.
    awaited: Marks,
    /// An abort has discarded one of those, so the stream may never be idle.
    stranded: AtomicBool,
    progress: Mutex<Progress>,
    /// The runtime's first abort to end would lower the flags that protect a second.
    pub(super) aborting: Mutex<()>,
    pub(super) watchers: Mutex<WeakList<dyn AbortWatcher>>,
    object: Option<Object>,
    deferred: Weak<Deferred>,
}

/// An event that shows how far a stream has come even if it is never idle.
#[derive(Default)]
struct Progress {
    event: Option<(Handle, Object)>,
    recorded: Option<Mark>,
}

impl Queue {
    pub(super) fn new(timeline: Arc<Timeline>, deferred: Weak<Deferred>, spec: QueueSpec) -> Self {
        Self {
            timeline,
            context: spec.context,
            raw: spec.raw,
            errors: Unreported::default(),
            device_errors: spec.device_errors,
            retired: AtomicBool::new(false),
            reserved: spec.reserved,
            awaited: Marks::default(),
            stranded: AtomicBool::new(false),
            progress: Mutex::default(),
            aborting: Mutex::default(),
            watchers: Mutex::default(),
            object: spec.object,
            deferred,
        }
    }

    /// Whether other code owns the stream, and so queues work that the ledger does not see.
    pub fn is_adopted(&self) -> bool {
        self.object.is_none()
    }

    /// Tells `watcher` of the stream's next abort, if it lives until then.
    pub fn watch(&self, watcher: Weak<dyn AbortWatcher>) {
        self.watchers.lock().push(watcher);
    }

    /// Notes that the stream is about to wait for a record that bears `mark`.
    pub fn note_awaited(&self, mark: Mark, ledger: &Ledger) {
        if self.reserved {
            self.awaited.add(mark, ledger);
        }
    }

    /// Notes that the pending work on `timeline` was discarded.
    pub(super) fn strand_if_behind(&self, timeline: usize, ledger: &Ledger) {
        let discarded = |mark: Mark| mark.timeline() == timeline;
        if self.awaited.find_pending(ledger, discarded).is_some() {
            self.stranded.store(true, Release);
        }
    }

    pub fn is_stranded(&self) -> bool {
        self.stranded.load(Acquire)
    }

    pub(super) fn is_retired(&self) -> bool {
        self.retired.load(Acquire)
    }

    /// Whether the ledger may query, wait for and record on the stream.
    pub(super) fn is_observable(&self) -> bool {
        (!self.reserved || self.is_retired()) && !self.timeline.is_lost()
    }

    pub(super) fn leak(&self, reason: &str) {
        let progress = self.progress.lock();
        let event = progress.event.as_ref().map(|(_, object)| object);
        self.object.iter().chain(event).for_each(|object| object.leak(reason));
    }

    /// Asks whether the stream is idle, and notes it if so. Never waits.
    pub(super) fn query(&self) -> Result<bool> {
        let mark = self.timeline.close_if_free();
        let mut status = sys::ACL_STREAM_STATUS_NOT_READY;
        // SAFETY: the queue keeps the stream alive, and `status` outlives the call.
        unsafe { call!(self.context, aclrtStreamQuery(self.raw.get(), &mut status)) }?;
        let idle = status == sys::ACL_STREAM_STATUS_COMPLETE;
        if idle {
            self.timeline.raise(mark);
        }
        Ok(idle)
    }

    /// Learns what it can without waiting. With `track`, a busy stream gets a progress event.
    pub(super) fn poll(&self, track: bool) -> Result<()> {
        let Some(mut progress) = self.progress.try_lock() else {
            return Ok(());
        };
        if self.query()? {
            progress.recorded = None;
            return Ok(());
        }
        if let (Some((event, _)), Some(mark)) = (&progress.event, progress.recorded) {
            let mut status = sys::ACL_EVENT_RECORDED_STATUS_NOT_READY;
            // SAFETY: `progress` keeps the event alive, and `status` outlives the call.
            unsafe { call!(self.context, aclrtQueryEventStatus(event.get(), &mut status)) }?;
            if status == sys::ACL_EVENT_RECORDED_STATUS_COMPLETE {
                self.timeline.raise(mark);
            }
            progress.recorded.take_if(|mark| self.timeline.passed(*mark));
        }
        if track
            && progress.recorded.is_none()
            && !self.is_retired()
            && let Err(error) = self.record_progress(&mut progress)
        {
            log!(Debug, "could not record a progress event: {error}");
        }
        Ok(())
    }

    fn record_progress(&self, progress: &mut Progress) -> Result<()> {
        let event = match &progress.event {
            Some((event, _)) => *event,
            None => {
                // Without `SYNC`, the event takes none of the device's event slots.
                let flags = sys::ACL_EVENT_CAPTURE_STREAM_PROGRESS;
                let mut event = Handle::NULL;
                // SAFETY: `event` outlives the call.
                unsafe { call!(self.context, aclrtCreateEventExWithFlag(event.out(), flags)) }?;
                progress.event.insert((event, Object::event(&self.context, event))).0
            }
        };
        let Some(epoch) = self.timeline.try_lock().filter(|_| !self.is_retired()) else {
            return Ok(());
        };
        epoch.note_unowned_record();
        // SAFETY: both handles are live.
        unsafe { call!(self.context, aclrtRecordEvent(event.get(), self.raw.get())) }?;
        progress.recorded = Some(epoch.close());
        Ok(())
    }
}

impl Object {
    /// Takes ownership of an event.
    pub fn event(context: &Context, event: Handle) -> Self {
        Self::new(context, "an event", move |context| {
            // SAFETY: nothing else holds the handle, and queued work may outlive its event.
            unsafe { call!(context, aclrtDestroyEvent(event.get())) }
        })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Err(error) = self.errors.take() {
            log!(Error, "a stream was dropped with an error that nobody saw: {error}");
        }
        // Another thread can release a dropped stream while a callback is still looking at it.
        if in_callback()
            && let Some(deferred) = self.deferred.upgrade()
        {
            let event = self.progress.get_mut().event.take().map(|(_, object)| object);
            for object in event.into_iter().chain(self.object.take()) {
                deferred.push(Item::Object(Arc::new(object)));
            }
        }
        // Only now can nobody confirm this timeline's epochs on the word of this stream.
        self.timeline.vacant.store(!self.timeline.is_lost(), Release);
    }
}
