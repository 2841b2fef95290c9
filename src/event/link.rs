//! The waits that the crate adds between streams. Safety rests on them, so they never expire.

use super::common::{Expiry, Family};
use super::{Event, EventFlags};
use crate::device::Device;
use crate::error::Result;
use crate::ledger::Mark;
use crate::stream::{Stream, Work};

/// Puts one stream behind another. Its event is made only when first needed, so that work that
/// stays on one stream costs none.
#[derive(Default)]
pub(crate) struct Link(Option<Event>);

impl Link {
    /// Orders the later work of `stream` behind all that was captured on `earlier`.
    pub fn follow_captured(&mut self, stream: &Stream, earlier: &Stream) -> Result<()> {
        let event = self.event(stream.device())?;
        earlier.record(event)?;
        event.wait_unchecked(stream)
    }

    /// Orders the later work of `stream` behind the work that bears `mark`.
    #[inline(always)]
    pub fn follow(&mut self, stream: &Stream, mark: Option<Mark>) -> Result<()> {
        match mark {
            Some(mark) if mark.stream() != stream.raw().state.index() => self.cross(stream, mark),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn cross(&mut self, stream: &Stream, mark: Mark) -> Result<()> {
        let (device, ledger) = (stream.device(), stream.device().ledger());
        if ledger.has_doubts() {
            ledger.depend_for_order(stream.raw().state.open(), mark);
        }
        let Some(source) = ledger.stream_of(mark)? else {
            return Ok(());
        };
        let aborts = source.state.abort_count();
        let (earlier, event) = (Stream::view(device, source, None), self.event(device)?);
        let (mut history, mut recorded) = (event.history()?, None);
        earlier.enqueue(Work::Other, [], |epoch| {
            // If the stream has no owner any more, it may be on its way to being destroyed.
            if ledger.passed(mark) {
                return Ok(());
            }
            recorded = Some(epoch.mark());
            epoch.note_unowned_record();
            event.submit_record(&mut history, &earlier, epoch)
        })?;
        let Some(recorded) = recorded else {
            return Ok(());
        };
        ledger.wait_behind(stream.raw(), (&earlier.raw().state, aborts), recorded, || {
            stream.enqueue(Work::Other, [], |epoch| {
                // An abort that discards this wait poisons the stream.
                epoch.note_unstoppable();
                event.core().submit_wait(stream, epoch, Expiry::Never)
            })
        })
    }

    fn event(&mut self, device: &Device) -> Result<&Event> {
        match &mut self.0 {
            Some(event) => Ok(event),
            none => Ok(none.insert(device.event(EventFlags::SYNC)?)),
        }
    }
}
