//! Records and waits that cross the boundary of a graph.

use super::history::{History, Record};
use super::observation::Shown;
use super::relay::{Direction, Relays};
use super::{Event, EventFlags, RecordFlag, WaitFlag};
use crate::error::{Error, Result};
use crate::product::Feature;
use crate::stream::{Recorder, Stream};
use crate::user_code::Quiet;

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
        let (_quiet, mut history) = (Quiet::new(), event.history()?);
        history.check_external_record(&capture.holder)?;
        event.cross(self, capture, &mut history, Direction::Out)?;
        let latest = history.awaited();
        history.note_record(flag, Record::External(latest));
        Ok(())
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
        let (_quiet, mut history) = (Quiet::new(), event.history()?);
        history.check_external_wait(&capture.holder)?;
        event.cross(self, capture, &mut history, Direction::In)?;
        history.note_wait(flag);
        Ok(())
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

    /// Captures the event's one external record or wait in a graph.
    fn cross(
        &self,
        stream: &Stream,
        capture: &Recorder,
        history: &mut History,
        direction: Direction,
    ) -> Result<()> {
        let relays = capture.hook(|| Relays::new(&capture.holder));
        relays.add(stream, self, direction, || self.0.window.close(Shown::EXTERNAL))?;
        history.note_external(&capture.holder);
        Ok(())
    }
}
