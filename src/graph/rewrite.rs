//! Replacing the launches of one task group, on the graph's update stream.

use std::sync::Arc;
use std::{iter, mem};

use super::group::{Contents, Groups};
use crate::call::call;
use crate::device::Device;
use crate::error::{Error, ErrorCode, Result};
use crate::event::EventFlags;
use crate::ledger::Object;
use crate::quirk::Quirk;
use crate::stream::{Group, Stream, Work};

pub(super) const STALE: &str = "an update failed, so the graph's task groups may belong to \
                                different steps: rewrite every group in one update";

/// Keeps the update stream waiting until this is dropped, for [`Quirk::LosesRewriteBeforeReplay`].
pub(super) struct Hold {
    device: Device,
    /// Destroying it lets the stream go on.
    opener: Option<Object>,
    /// How many calls are waiting.
    calls: usize,
}

impl Hold {
    /// An eighth of what the stream's queue holds. A call can be several tasks.
    const MOST_CALLS: usize = 256;
}

impl Drop for Hold {
    fn drop(&mut self) {
        // Inside a callback, the ledger leaves that to a later call.
        if let Some(opener) = self.opener.take() {
            self.device.ledger().retire(Arc::new(opener), iter::empty());
        }
    }
}

impl Groups {
    /// Sees to it that a rewrite of group `index` that is queued next takes effect. If it
    /// `leads_to_replay`, it may go past the limit, so that there is always a way out.
    pub fn prepare_rewrite(&mut self, index: usize, leads_to_replay: bool) -> Result<()> {
        let device = self.stream.device();
        if self.has_run || !device.has(Quirk::LosesRewriteBeforeReplay) {
            return Ok(());
        }
        let hold = match &mut self.hold {
            Some(hold) => hold,
            none => {
                let (latch, opener) =
                    (device.resettable_event(EventFlags::SYNC)?, device.helper_stream()?);
                let same = latch.clone();
                let opener = Object::new(device.context(), "a hold", move |_| same.open(&opener));
                let hold = Hold { device: device.clone(), opener: Some(opener), calls: 0 };
                latch.hold(&self.stream)?;
                none.insert(hold)
            }
        };
        let most = if leads_to_replay { 3 * Hold::MOST_CALLS } else { Hold::MOST_CALLS };
        if hold.calls > 0 && hold.calls + self.slots[index].calls > most {
            let reason = format!(
                "CANN 8.5 takes rewrites only once a graph has run, and at most {} launches can be \
                 held until then: use `replay_with`",
                Hold::MOST_CALLS
            );
            return Err(Error::Unsupported {
                function: "aclmdlRICaptureTaskUpdateBegin",
                reason,
                code: None,
            });
        }
        hold.calls += self.slots[index].calls;
        Ok(())
    }

    /// Makes the rewrites again that applying an edit has undone, and waits for them.
    pub fn redo(&mut self) -> Result<()> {
        for index in 0..self.slots.len() {
            match mem::replace(&mut self.slots[index].contents, Contents::Undone) {
                Contents::Captured => self.slots[index].contents = Contents::Captured,
                Contents::Rewritten | Contents::Undone => {}
                Contents::Repeatable(mut repeats) => {
                    let mut rewrite = Rewrite::begin(self, index)?;
                    let stream = &rewrite.groups.stream;
                    for repeat in &mut repeats {
                        // The group still holds what the launch uses.
                        stream.enqueue(Work::Other, [], |_| repeat(stream))?;
                    }
                    rewrite.close().0?;
                    drop(rewrite);
                    self.slots[index].contents = Contents::Repeatable(repeats);
                }
            }
        }
        let proof = self.pending_updates();
        self.recorder.holder.note_updates(Some(proof));
        self.wait_for_updates()?;
        self.superseded.prove_by(self.stream.device(), proof, false);
        Ok(())
    }

    /// On a device that reports a failed update only to a synchronize of the update stream, makes one
    /// if the stream is idle, or if much memory is waiting for the answer.
    pub fn ask_about_updates(&self) -> Result<()> {
        let (holder, stream) = (&self.recorder.holder, self.stream.raw());
        if stream.reports_failures || self.hold.is_some() || !holder.has_unproven_updates(|_| true)
        {
            return Ok(());
        }
        if self.superseded.is_crowded() || stream.query()? {
            let proof = self.pending_updates();
            self.wait_for_updates().inspect_err(|error| {
                if error.task_failure().is_some() {
                    holder.doubt_updates(|_| false);
                }
            })?;
            holder.note_updates(Some(proof));
            self.superseded.prove_by(self.stream.device(), proof, false);
        }
        holder.require_unpoisoned()
    }

    pub fn wait_for_updates(&self) -> Result<()> {
        self.stream.device().ledger().drain(self.stream.raw(), None)
    }
}

/// A group that the update stream is rewriting. Until that ends, the stream takes no record.
pub(super) struct Rewrite<'a> {
    groups: &'a mut Groups,
    index: usize,
    ended: bool,
}

impl<'a> Rewrite<'a> {
    pub fn begin(groups: &'a mut Groups, index: usize) -> Result<Self> {
        groups.recorder.holder.note_updates(None);
        let (stream, group) = (&groups.recording, groups.slots[index].raw.get());
        let branch = groups.slots[index].branch;
        // SAFETY: the stream is live, and the group belongs to a graph whose lock is held.
        let begun = groups.recorder.begin_group(stream, branch, || unsafe {
            call!(stream.device(), aclmdlRICaptureTaskUpdateBegin(stream.as_raw(), group))
        })?;
        // Made even after a failure, which may have taken effect, so that dropping it ends that.
        let rewrite = Self { groups, index, ended: false };
        begun.map(|()| rewrite)
    }

    /// Where the new launches go.
    pub fn recording(&self) -> &Stream {
        &self.groups.recording
    }

    fn close(&mut self) -> (Result<()>, Group) {
        self.ended = true;
        let stream = &self.groups.stream;
        // SAFETY: the stream is live.
        let end =
            || unsafe { call!(stream.device(), aclmdlRICaptureTaskUpdateEnd(stream.as_raw())) };
        // A stream that is left in an update could open no gate, so make sure that it is not.
        self.groups.recorder.end_group(|| end().inspect_err(|_| drop(end())))
    }

    pub fn end(&mut self, complete: bool) -> Result<()> {
        let (ended, group) = self.close();
        let slot = &mut self.groups.slots[self.index];
        if complete && ended.is_ok() && !group.failed {
            self.groups.superseded.add(slot.retained.replace(group.retained));
            let is_repeatable = group.repeats.len() == group.calls;
            slot.contents = if is_repeatable {
                Contents::Repeatable(group.repeats)
            } else {
                Contents::Rewritten
            };
            return Ok(());
        }
        // The runtime applies the launches that it got, so old and new tasks may be mixed.
        slot.retained.absorb(group.retained);
        slot.contents = Contents::Undone;
        ended.map_err(explain_count).and(Err(Error::poisoned(STALE)))
    }
}

impl Drop for Rewrite<'_> {
    fn drop(&mut self) {
        if !self.ended {
            drop(self.end(false));
        }
    }
}

/// The runtime answers too few launches with its catch-all code.
fn explain_count(error: Error) -> Error {
    match error.code() {
        Some(ErrorCode::INTERNAL_ERROR) => Error::invalid(format!(
            "an update must make as many launches as the task group holds ({error})"
        )),
        _ => error,
    }
}
