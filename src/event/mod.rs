//! Events: ordering between streams, host waits and timing.

mod common;
mod ex;
mod flags;
mod history;
mod resettable;
mod value;

pub use common::AnyEvent;
pub use ex::Event;
pub use flags::{EventFlags, RecordFlag, WaitFlag};
pub use resettable::ResettableEvent;
pub use value::Comparison;
