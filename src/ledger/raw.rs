//! The runtime's stream, as the ledger holds it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use super::abort::Aborts;
use super::parking::{Deferred, Item};
use super::progress::Progress;
use super::records::Records;
use super::{Epoch, Object, StreamState, poisoned_stream};
use crate::call::{Context, Handle, call, is_confined};
use crate::error::{Error, Result};
use crate::user_code::{Quiet, log};
use crate::{fork, sys};

/// An error that was met where nobody could be told. The next synchronize returns it.
#[derive(Clone, Default)]
pub(crate) struct Unreported(Arc<Mutex<Option<Error>>>);

impl Unreported {
    /// Keeps the first error, and logs any that follow.
    pub fn put(&self, error: Error) {
        let mut first = self.0.lock();
        if first.is_none() {
            *first = Some(error);
        } else {
            drop(first);
            log!(Error, "{error}");
        }
    }

    pub fn take(&self) -> Result<()> {
        self.0.lock().take().map_or(Ok(()), Err)
    }
}

/// Whose work a stream carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    /// The crate's waits and records.
    Helper,
    /// A capture's or an update's. Nothing else may touch the stream until it is retired.
    Reserved,
}

/// How a stream comes into the ledger.
pub(crate) struct StreamSpec {
    pub context: Context,
    pub handle: Handle,
    /// Destroys the stream; `None` for a stream that was adopted.
    pub object: Option<Object>,
    pub role: Role,
    /// Errors that belong to the device and to no one stream.
    pub device_errors: Unreported,
    pub reports_failures: bool,
}

/// A stream for as long as any mark may need it.
pub(crate) struct RawStream {
    pub state: Arc<StreamState>,
    pub context: Context,
    pub handle: Handle,
    pub errors: Unreported,
    pub device_errors: Unreported,
    pub records: Records,
    /// The ledger hears of a failed task before any work behind it ends. Otherwise it hears only
    /// by synchronizing this stream.
    pub reports_failures: bool,
    pub(super) role: Role,
    pub(super) progress: Mutex<Progress>,
    pub(super) aborts: Aborts,
    /// Shared by each synchronize until it has booked the failure that it may have consumed.
    pub(super) synchronizing: RwLock<()>,
    retired: AtomicBool,
    object: Option<Object>,
    deferred: Weak<Deferred>,
}

impl RawStream {
    pub(super) fn new(state: Arc<StreamState>, deferred: Weak<Deferred>, spec: StreamSpec) -> Self {
        Self {
            state,
            context: spec.context,
            handle: spec.handle,
            errors: Unreported::default(),
            device_errors: spec.device_errors,
            records: Records::default(),
            reports_failures: spec.reports_failures,
            role: spec.role,
            progress: Mutex::default(),
            aborts: Aborts::default(),
            synchronizing: RwLock::default(),
            retired: AtomicBool::new(false),
            object: spec.object,
            deferred,
        }
    }

    /// Whether other code owns the stream, and so queues work that the ledger does not see.
    pub fn is_adopted(&self) -> bool {
        self.object.is_none()
    }

    /// The runtime's number for the stream.
    pub fn id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the stream is live, and `id` outlives the call.
        unsafe { call!(self.context, aclrtStreamGetId(self.handle.get(), &mut id)) }?;
        Ok(id as u32)
    }

    /// What queueing does first if [`StreamState::needs_attention`].
    #[cold]
    pub fn attend(&self, epoch: &Epoch<'_>) -> Result<()> {
        if self.state.is_poisoned() {
            return Err(poisoned_stream());
        }
        let _quiet = Quiet::new();
        if self.state.take_progress_request()
            && !self.is_retired()
            && let Err(error) = self.record_progress(epoch)
        {
            log!(Debug, "could not record a progress event: {error}");
        }
        Ok(())
    }

    pub(super) fn retire(&self) {
        self.retired.store(true, Release);
    }

    pub(super) fn is_retired(&self) -> bool {
        self.retired.load(Acquire)
    }

    /// Whether the ledger may query and synchronize the stream itself.
    pub(super) fn is_observable(&self) -> bool {
        self.role != Role::Reserved || self.is_retired()
    }

    pub(super) fn leak(&self, reason: &str) {
        let _quiet = Quiet::new();
        let progress = self.progress.lock();
        self.object.iter().chain(progress.object()).for_each(|object| object.leak(reason));
    }

    /// Asks whether the stream is idle, and notes it if so. Never waits.
    pub fn query(&self) -> Result<bool> {
        let mark = self.state.close_if_free();
        let mut status = sys::ACL_STREAM_STATUS_NOT_READY;
        // SAFETY: the stream is live, and `status` outlives the call.
        unsafe { call!(self.context, aclrtStreamQuery(self.handle.get(), &mut status)) }?;
        let idle = status == sys::ACL_STREAM_STATUS_COMPLETE;
        if idle {
            self.state.raise(mark);
        }
        Ok(idle)
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        // The last holder may be a thread that only looked at the stream, under any lock.
        let _quiet = Quiet::new();
        if let Err(error) = self.errors.take() {
            log!(Error, "a stream was dropped with an error that nobody saw: {error}");
        }
        let objects = self.progress.get_mut().take_object().into_iter().chain(self.object.take());
        match self.deferred.upgrade().filter(|_| is_confined()) {
            Some(later) => objects.for_each(|object| later.push(Item::Object(Arc::new(object)))),
            None => objects.for_each(drop),
        }
        // Only now can nobody confirm this index's epochs on the word of this stream.
        self.state.vacant.store(!self.state.is_poisoned(), Release);
    }
}
