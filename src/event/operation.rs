//! The `EventOperation` of the Ascend Transformer Boost (ATB) library.

use super::ResettableEvent;
use crate::error::{Error, Result};
use crate::stream::Stream;

/// What an [`EventOperation`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "OperatorType")]
#[non_exhaustive]
pub enum EventOperationKind {
    /// Nothing.
    #[default]
    Undefined,
    /// Records the event.
    Record,
    /// Waits for the event and then resets it.
    Wait,
}

/// A step in a list of operations that records an event, waits for one, or does nothing. It behaves
/// like the `EventOperation` of Huawei's transformer library, ATB, and does not need ATB.
///
/// A wait consumes one record, and can be queued before it. You can reuse the event if only one
/// stream waits for it, and each wait has passed before the next record. A wait that nobody records
/// holds its stream until [`Runtime::set_wait_timeout`](crate::Runtime::set_wait_timeout) ends it.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::{EventFlags, EventOperation, EventOperationKind};
///
/// let (compute, communicate) = (device.stream()?, device.stream()?);
/// let event = device.resettable_event(EventFlags::SYNC)?;
/// let mut step = EventOperation::wait(&event);
/// step.execute(&communicate)?;
/// EventOperation::record(&event).execute(&compute)?;
///
/// step.set_kind(EventOperationKind::Undefined); // this run needs no partner
/// step.execute(&communicate)?;
/// communicate.synchronize()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias = "EventParam")]
pub struct EventOperation {
    kind: EventOperationKind,
    event: Option<ResettableEvent>,
}

impl EventOperation {
    /// An operation that records `event`, and keeps it alive.
    pub fn record(event: &ResettableEvent) -> Self {
        Self { kind: EventOperationKind::Record, event: Some(event.clone()) }
    }

    /// An operation that waits for `event` and then resets it, and keeps it alive.
    pub fn wait(event: &ResettableEvent) -> Self {
        Self { kind: EventOperationKind::Wait, event: Some(event.clone()) }
    }

    /// What the operation does.
    #[doc(alias = "CloneOperationParam")]
    pub fn kind(&self) -> EventOperationKind {
        self.kind
    }

    /// The event that it works on.
    pub fn event(&self) -> Option<&ResettableEvent> {
        self.event.as_ref()
    }

    /// Changes what later runs do. Queued and captured runs stay as they were.
    #[doc(alias = "UpdateOperationParam")]
    pub fn set_kind(&mut self, kind: EventOperationKind) {
        self.kind = kind;
    }

    /// Changes the event of later runs. Queued and captured runs stay as they were.
    #[doc(alias = "UpdateOperationParam")]
    pub fn set_event(&mut self, event: Option<&ResettableEvent>) {
        self.event = event.cloned();
    }

    /// Queues the operation on `stream`, which must be of the event's device. In a capture, the
    /// event needs [`EventFlags::EXTERNAL`](super::EventFlags::EXTERNAL).
    pub fn execute(&self, stream: &Stream) -> Result<()> {
        match (self.kind, &self.event) {
            (EventOperationKind::Undefined, _) => Ok(()),
            (kind, None) => Err(Error::invalid(format!(
                "an `EventOperation` of kind `{kind:?}` needs an event: call `set_event`"
            ))),
            (EventOperationKind::Record, Some(event)) => stream.record(event),
            (EventOperationKind::Wait, Some(event)) => {
                // Another device could queue the wait, but not the reset.
                stream.device().require_same(event.device())?;
                stream.wait(event)?;
                stream.reset(event)
            }
        }
    }
}
