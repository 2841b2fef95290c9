//! Records and waits that cross the boundary of a graph.

use super::ex::Inner;
use super::history::{History, Record};
use super::{Event, EventFlags, RecordFlag, WaitFlag};
use crate::call::call;
use crate::error::{Error, Result};
use crate::lock::Lock;
use crate::product::Feature;
use crate::stream::{Recorder, ReplayLock, Stream, Work};
use crate::sys;

impl Stream {
    /// Like [`record`](Self::record), with a choice of whether the record leaves the graph.
    ///
    /// [`RecordFlag::External`] needs [`Feature::ExternalEvents`], a capture, and an event with
    /// exactly [`EventFlags::SYNC`] that has had no ordinary record. The graph keeps the event
    /// alive. From then on the event orders streams only, and the host cannot observe it.
    #[doc(alias = "aclrtRecordEventWithFlag")]
    pub fn record_with(&self, event: &Event, flag: RecordFlag) -> Result<()> {
        if flag == RecordFlag::Default {
            return self.record(event);
        }
        let capture = event.external_capture(self)?;
        let mut history = event.history()?;
        history.check_external_record(&capture.holder)?;
        self.enqueue(Work::Other, [event.0.core.used()], |_| {
            history.note_record(flag, Record::External);
            event.enter(capture, &mut history);
            let (event, flag) = (event.as_raw(), sys::ACL_EVENT_RECORD_EXTERNAL);
            // SAFETY: both handles are live, and the graph, which points to the event, keeps it.
            unsafe { call!(self.device(), aclrtRecordEventWithFlag(event, self.as_raw(), flag)) }
        })
    }

    /// Like [`wait`](Self::wait), with a choice of whether the record lies outside the graph.
    ///
    /// [`WaitFlag::External`] has the needs of [`RecordFlag::External`], except that once the wait
    /// is captured, outside streams can record the event in the ordinary way.
    #[doc(alias = "aclrtStreamWaitEventWithFlag")]
    pub fn wait_with(&self, event: &Event, flag: WaitFlag) -> Result<()> {
        if flag == WaitFlag::Default {
            return self.wait(event);
        }
        let capture = event.external_capture(self)?;
        let mut history = event.history()?;
        history.check_external_wait(&capture.holder)?;
        self.enqueue(Work::Other, [event.0.core.used()], |_| {
            history.note_wait(flag);
            event.enter(capture, &mut history);
            let (event, flag) = (event.as_raw(), sys::ACL_EVENT_WAIT_EXTERNAL);
            // SAFETY: both handles are live, and the graph, which points to the event, keeps it.
            unsafe {
                call!(self.device(), aclrtStreamWaitEventWithFlag(self.as_raw(), event, 0, flag))
            }
        })
    }
}

impl Event {
    /// The capture that an external record or wait on `stream` would go into.
    fn external_capture<'a>(&self, stream: &'a Stream) -> Result<&'a Recorder> {
        stream.device().require_same(self.device())?;
        stream.device().require(Feature::ExternalEvents)?;
        let Some(recorder) = stream.recorder() else {
            return Err(Error::invalid("an external record or wait works only inside a capture"));
        };
        if self.flags() != EventFlags::SYNC || !self.0.exclusive {
            return Err(Error::invalid(
                "an external record or wait needs an event from `Device::event` with exactly \
                 `EventFlags::SYNC`",
            ));
        }
        Ok(recorder)
    }

    /// Notes the event's one external record or wait in a graph.
    fn enter(&self, capture: &Recorder, history: &mut History) {
        history.note_external(&capture.holder);
        capture.locks.lock().push(self.0.clone());
    }
}

/// Queueing a replay records the event or waits for it, and so takes its lock as those do.
impl ReplayLock for Inner {
    fn get(&self) -> &Lock<dyn Send> {
        &self.history
    }
}
