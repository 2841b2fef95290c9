//! The waits that the crate adds between streams. Safety rests on them, so they never expire.

use super::common::{Family, NEVER_EXPIRES};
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
        hold(stream, event)
    }

    /// Orders the later work of `stream` behind the work that bears `mark`.
    pub fn follow(&mut self, stream: &Stream, mark: Option<Mark>) -> Result<()> {
        let (device, own) = (stream.device(), stream.queue().timeline.open().timeline());
        let Some(mark) = mark.filter(|mark| mark.timeline() != own) else {
            return Ok(());
        };
        let Some(queue) = device.ledger().queue_of(mark)? else {
            return Ok(());
        };
        let (earlier, event) = (Stream::view(device, queue, None), self.event(device)?);
        let mut recorded = false;
        earlier.enqueue(Work::Other, [], |epoch| {
            // If the stream has no owner any more, it may be on its way to being destroyed.
            if device.ledger().passed(mark) {
                return Ok(());
            }
            recorded = true;
            epoch.note_unowned_record();
            stream.queue().note_awaited(epoch.mark(), device.ledger());
            event.core().submit_record(device, &earlier)
        })?;
        if recorded { hold(stream, event) } else { Ok(()) }
    }

    fn event(&mut self, device: &Device) -> Result<&Event> {
        match &mut self.0 {
            Some(event) => Ok(event),
            none => Ok(none.insert(device.event(EventFlags::SYNC)?)),
        }
    }
}

/// An abort that discards this wait loses the stream.
fn hold(stream: &Stream, event: &Event) -> Result<()> {
    stream.enqueue(Work::Other, [], |epoch| {
        epoch.note_unstoppable();
        event.core().submit_wait(stream.device(), stream, NEVER_EXPIRES)
    })
}
