//! Events: ordering between streams, host waits and timing.

mod common;
mod ex;
mod external;
mod flags;
mod history;
mod ipc;
mod link;
mod notify;
mod operation;
mod resettable;
mod value;

pub use common::AnyEvent;
pub use ex::Event;
pub use flags::{EventFlags, RecordFlag, WaitFlag};
pub use ipc::IpcEventHandle;
pub(crate) use link::Link;
pub use notify::Notify;
pub use operation::{EventOperation, EventOperationKind};
pub use resettable::ResettableEvent;
pub use value::Comparison;
