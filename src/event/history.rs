//! How an [`Event`](super::Event) has been used, and what that still allows.
//!
//! The runtime fixes an event's record flag and wait flag at their first use, even a failed one,
//! and answers many mistakes with success. So each rule is checked here before any call.

use std::sync::{Arc, Weak};

use super::{RecordFlag, WaitFlag};
use crate::error::{Error, Result};
use crate::ledger::{Holder, Mark};

/// The capture that a call is part of.
pub(super) type Capture<'a> = Option<&'a Arc<Holder>>;

/// The latest record.
#[derive(Default)]
pub(super) enum Record {
    #[default]
    Never,
    /// On a running stream. Has the mark of the work before it, if that is known.
    Queued(Option<Mark>),
    /// The runtime may or may not have it.
    Failed,
    /// Inside this capture, where it only links streams.
    Captured(Weak<Holder>),
    /// Replays make it. Has the mark of the latest.
    External(Option<Mark>),
}

#[derive(Default)]
pub(super) struct History {
    pub latest: Record,
    record_flag: Option<RecordFlag>,
    wait_flag: Option<WaitFlag>,
    /// The open captures in which the event has an external record or wait.
    external_in: Vec<Weak<Holder>>,
}

fn is(known: &Weak<Holder>, capture: Capture<'_>) -> bool {
    capture.is_some_and(|capture| known.as_ptr() == Arc::as_ptr(capture))
}

fn is_open(capture: &Weak<Holder>) -> bool {
    capture.upgrade().is_some_and(|capture| capture.is_capturing())
}

#[cold]
fn refuse<T>(rule: &str) -> Result<T> {
    Err(Error::invalid(rule))
}

pub(super) const FAILED: &str = "the event's latest record failed: record it again";

impl History {
    /// The history of an event that other code may have recorded.
    pub fn foreign() -> Self {
        Self { latest: Record::Queued(None), ..Self::default() }
    }

    #[inline(always)]
    pub fn is_external(&self) -> bool {
        self.record_flag == Some(RecordFlag::External) || self.wait_flag == Some(WaitFlag::External)
    }

    pub fn has_record(&self) -> bool {
        !matches!(self.latest, Record::Never | Record::External(None))
    }

    /// The work that a wait would be for.
    #[inline(always)]
    pub fn awaited(&self) -> Option<Mark> {
        match self.latest {
            Record::Queued(mark) | Record::External(mark) => mark,
            _ => None,
        }
    }

    #[inline(always)]
    pub fn check_record(&self, capture: Capture<'_>) -> Result<()> {
        match &self.latest {
            _ if self.record_flag == Some(RecordFlag::External) => {
                refuse("an event with an external record takes only external records")
            }
            Record::Captured(known) if !is(known, capture) && is_open(known) => {
                refuse("the event was recorded in a capture that is still open: use another event")
            }
            _ if capture.is_some() && self.is_external() => refuse(
                "a graph waits for this event from outside, and would never see a plain record \
                 inside a capture: use `RecordFlag::External`",
            ),
            _ => Ok(()),
        }
    }

    pub fn check_external_record(&self, capture: &Arc<Holder>) -> Result<()> {
        if self.record_flag == Some(RecordFlag::Default) {
            return refuse(
                "an event with an ordinary record cannot be recorded externally: use a new one",
            );
        }
        self.check_external(capture)
    }

    #[inline(always)]
    pub fn check_wait(&self, capture: Capture<'_>) -> Result<()> {
        match (&self.latest, capture) {
            _ if self.wait_flag == Some(WaitFlag::External) => {
                refuse("an event with an external wait takes only external waits")
            }
            (Record::Never, _) | (Record::Queued(_) | Record::External(_), None) => Ok(()),
            (Record::Captured(known), _) if is(known, capture) => Ok(()),
            (Record::Captured(_), _) => refuse(
                "a record inside a capture is invisible outside it: record with \
                 `RecordFlag::External`",
            ),
            (Record::Queued(_) | Record::External(_), Some(_)) => refuse(
                "a capture cannot wait for a record made outside it: use a new event and \
                 `WaitFlag::External`",
            ),
            (Record::Failed, _) => refuse(FAILED),
        }
    }

    pub fn check_external_wait(&self, capture: &Arc<Holder>) -> Result<()> {
        if self.wait_flag == Some(WaitFlag::Default) {
            return refuse(
                "an event with an ordinary wait cannot be waited for externally: use a new one",
            );
        }
        self.check_external(capture)
    }

    fn check_external(&self, capture: &Arc<Holder>) -> Result<()> {
        if !self.is_external() && !matches!(self.latest, Record::Never) {
            return refuse(
                "an event must not be recorded before its first external use: use a new one",
            );
        }
        if self.external_in.iter().any(|known| is(known, Some(capture))) {
            return refuse("a graph can have only one external record or wait per event");
        }
        Ok(())
    }

    #[inline(always)]
    pub fn note_record(&mut self, flag: RecordFlag, record: Record) {
        self.record_flag = Some(flag);
        self.latest = record;
    }

    #[inline(always)]
    pub fn note_wait(&mut self, flag: WaitFlag) {
        self.wait_flag = Some(flag);
    }

    pub fn note_external(&mut self, capture: &Arc<Holder>) {
        self.external_in.retain(is_open);
        self.external_in.push(Arc::downgrade(capture));
    }
}
