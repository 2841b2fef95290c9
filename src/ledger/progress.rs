//! An event of the ledger's own, which shows how far a stream has come even if it is never idle.

use super::{Epoch, Mark, Object, RawStream};
use crate::call::{Handle, call};
use crate::error::Result;
use crate::sys;

#[derive(Default)]
pub(super) struct Progress {
    event: Option<(Handle, Object)>,
    /// What the completion of the latest record proves.
    recorded: Option<Mark>,
}

impl Progress {
    pub fn object(&self) -> Option<&Object> {
        self.event.as_ref().map(|(_, object)| object)
    }

    pub fn take_object(&mut self) -> Option<Object> {
        self.event.take().map(|(_, object)| object)
    }
}

impl RawStream {
    /// Records the progress event. Like any work, this blocks while the queue is full.
    pub fn record_progress(&self, epoch: &Epoch<'_>) -> Result<()> {
        // The stream's lock keeps other records out, so `progress` need not be held over a call.
        let known = self.progress.lock().event.as_ref().map(|&(event, _)| event);
        let event = match known {
            Some(event) => event,
            None => {
                // Without `SYNC`, the event takes none of the device's event slots.
                let (mut event, flags) = (Handle::NULL, sys::ACL_EVENT_CAPTURE_STREAM_PROGRESS);
                // SAFETY: `event` outlives the call.
                unsafe { call!(self.context, aclrtCreateEventExWithFlag(event.out(), flags)) }?;
                self.progress.lock().event = Some((event, Object::event(&self.context, event)));
                event
            }
        };
        epoch.note_unowned_record();
        self.progress.lock().recorded = None;
        // SAFETY: both handles are live.
        unsafe { call!(self.context, aclrtRecordEvent(event.get(), self.handle.get())) }?;
        self.progress.lock().recorded = Some(epoch.close());
        Ok(())
    }

    /// The progress event and its mark, unless that is passed. A newer record is further along the
    /// same stream, so the event's completion proves the mark all the same.
    pub(super) fn pending_progress(&self) -> Option<(Handle, Mark)> {
        let progress = self.progress.lock();
        let mark = progress.recorded.filter(|&mark| !self.state.passed(mark))?;
        Some((progress.event.as_ref()?.0, mark))
    }

    pub(super) fn query_progress(&self, event: Handle, mark: Mark) -> Result<()> {
        let mut status = sys::ACL_EVENT_RECORDED_STATUS_NOT_READY;
        // SAFETY: the stream keeps the event alive, and `status` outlives the call.
        unsafe { call!(self.context, aclrtQueryEventStatus(event.get(), &mut status)) }?;
        if status == sys::ACL_EVENT_RECORDED_STATUS_COMPLETE {
            self.state.raise(mark);
        }
        Ok(())
    }

    /// Learns what it can without waiting. With `track`, a busy stream's next work follows a
    /// progress event. Recording it here could block on a full queue.
    pub(super) fn poll(&self, track: bool) -> Result<()> {
        if self.is_observable() && self.query()? {
            return Ok(());
        }
        if let Some((event, mark)) = self.pending_progress() {
            self.query_progress(event, mark)?;
        }
        if track && self.is_observable() && self.pending_progress().is_none() {
            self.state.ask_for_progress();
        }
        Ok(())
    }
}
