//! Events: ordering between streams, host waits and timing.

mod common;
mod ex;
mod external;
mod flags;
mod helper;
mod history;
mod host;
mod ipc;
mod link;
mod notify;
mod observation;
mod operation;
mod relay;
mod resettable;
mod value;

pub use common::AnyEvent;
pub use ex::Event;
pub use flags::{EventFlags, RecordFlag, WaitFlag};
pub(crate) use helper::{Awaiting, Behind};
pub use ipc::IpcEventHandle;
pub(crate) use link::Link;
pub use notify::Notify;
pub use operation::{EventOperation, EventOperationKind};
pub use resettable::ResettableEvent;
pub use value::Comparison;
