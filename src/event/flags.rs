//! What an event is for, and how a record or a wait treats a graph's boundary.

use crate::error::{Error, Result};
use crate::sys;

bitflags::bitflags! {
    /// What an event can do. The first three combine freely; the others each stand alone.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct EventFlags: u32 {
        /// Streams can wait for the event. It uses one of the device's event slots.
        #[doc(alias = "ACL_EVENT_SYNC")]
        const SYNC = sys::ACL_EVENT_SYNC;
        /// The host can follow a stream's progress, and no slot is used.
        #[doc(alias = "ACL_EVENT_CAPTURE_STREAM_PROGRESS")]
        const CAPTURE_STREAM_PROGRESS = sys::ACL_EVENT_CAPTURE_STREAM_PROGRESS;
        /// Each record takes a timestamp.
        #[doc(alias = "ACL_EVENT_TIME_LINE")]
        const TIME_LINE = sys::ACL_EVENT_TIME_LINE;
        /// Only code on the device uses the event, by its id. For resettable events.
        #[doc(alias = "ACL_EVENT_DEVICE_USE_ONLY")]
        const DEVICE_USE_ONLY = sys::ACL_EVENT_DEVICE_USE_ONLY;
        /// Orders graphs with outside streams, unseen by the host. For resettable events.
        #[doc(alias = "ACL_EVENT_EXTERNAL")]
        const EXTERNAL = sys::ACL_EVENT_EXTERNAL;
        /// Other processes can open the event. Not for resettable events.
        #[doc(alias = "ACL_EVENT_IPC")]
        const IPC = sys::ACL_EVENT_IPC;
    }
}

impl EventFlags {
    const COMBINABLE: Self = Self::SYNC.union(Self::CAPTURE_STREAM_PROGRESS).union(Self::TIME_LINE);

    /// The flags with which a stream can wait for an event, or reset it.
    pub(super) const WAITABLE: Self = Self::SYNC.union(Self::EXTERNAL).union(Self::IPC);

    /// Checks the flags for a family that takes each of `alone` on its own.
    pub(super) fn validate(self, family: &str, alone: Self) -> Result<()> {
        let combined = !self.is_empty() && Self::COMBINABLE.contains(self);
        if combined || alone.iter().any(|flag| flag == self) {
            return Ok(());
        }
        let names: Vec<_> = alone.iter_names().map(|(name, _)| name).collect();
        Err(Error::invalid(format!(
            "`{family}` takes one or more of SYNC, CAPTURE_STREAM_PROGRESS and TIME_LINE, or else \
             {} alone; got {self:?}",
            names.join(" or "),
        )))
    }
}

/// Whether a record inside a capture is visible outside the graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordFlag {
    /// A plain record. Inside a capture, only that capture's streams can wait for it.
    #[default]
    #[doc(alias = "ACL_EVENT_RECORD_DEFAULT")]
    Default,
    /// Each replay records the event for outside streams and other graphs. Only inside a capture.
    #[doc(alias = "ACL_EVENT_RECORD_EXTERNAL")]
    External,
}

/// Whether a wait inside a capture is for a record outside the graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaitFlag {
    /// A plain wait. Inside a capture, it is for a record of that capture.
    #[default]
    #[doc(alias = "ACL_EVENT_WAIT_DEFAULT")]
    Default,
    /// Each replay waits for the latest record made before it was queued, by an outside stream or
    /// another graph. Only inside a capture.
    #[doc(alias = "ACL_EVENT_WAIT_EXTERNAL")]
    External,
}
