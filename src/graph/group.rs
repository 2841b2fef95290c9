//! Task groups: launches that can be rewritten between replays.
//!
//! In the graph, each group sits behind a gate: a wait for a classic external event, and its
//! reset. The graph's update stream rewrites groups and records each gate exactly once per replay,
//! always behind the replay before, so that two records never merge.

use std::sync::Arc;

use super::Capture;
use super::rewrite::{Hold, STALE};
use super::superseded::Superseded;
use crate::call::{Handle, call};
use crate::device::{Device, Retained};
use crate::error::{Error, Result};
use crate::event::{EventFlags, ResettableEvent};
use crate::ledger::Mark;
use crate::product::Feature;
use crate::stream::{Recorder, Repeat, Stream};

/// Names a group of launches in one graph. See [`Capture::task_group`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtTaskGrp")]
pub struct TaskGroup {
    pub(super) graph: u64,
    pub(super) index: usize,
}

impl TaskGroup {
    /// The group's place among its graph's groups, in the order in which they were captured.
    pub fn index(self) -> usize {
        self.index
    }
}

/// One group of a graph.
pub(super) struct Slot {
    pub raw: Handle,
    pub gate: ResettableEvent,
    /// All that the group's tasks may use.
    pub retained: Retained,
    /// How many calls were captured.
    pub calls: usize,
    /// Stands for the stream that it was captured on.
    pub branch: usize,
    pub contents: Contents,
}

/// Where a group's launches come from. Applying an edit puts the captured ones back.
pub(super) enum Contents {
    Captured,
    /// A rewrite that these make again.
    Repeatable(Vec<Repeat>),
    /// A rewrite with operators or raw work.
    Rewritten,
    /// Such a rewrite, which an edit has undone. The captured launches may use freed memory.
    Undone,
}

/// The groups of a graph that has any.
pub(super) struct Groups {
    pub slots: Vec<Slot>,
    /// Declared before the stream, which is retired only once this has let it go.
    pub hold: Option<Hold>,
    /// Carries the updates and the gates' records.
    pub stream: Stream,
    /// The same stream as an update closure sees it.
    pub recording: Stream,
    pub recorder: Arc<Recorder>,
    pub superseded: Arc<Superseded>,
    /// An update failed, so the groups may belong to different steps.
    pub stale: bool,
    /// A replay has reached the runtime.
    pub has_run: bool,
    /// There was an update after the latest replay.
    pub is_ahead: bool,
}

impl Groups {
    /// With no slots yet.
    pub fn new(device: &Device, capture: &Recorder) -> Result<Self> {
        let (stream, holder) = (device.reserved_stream(None)?, &capture.holder);
        let recorder = Recorder::new(holder, capture.arena.clone(), true);
        Ok(Self {
            slots: Vec::new(),
            hold: None,
            recording: Stream::view(device, stream.raw().clone(), Some(recorder.clone())),
            stream,
            recorder,
            superseded: Superseded::new(holder),
            stale: false,
            has_run: false,
            is_ahead: false,
        })
    }

    /// Fails if the graph must not run before an update.
    pub fn require_current(&self) -> Result<()> {
        if self.stale {
            return Err(Error::poisoned(STALE));
        }
        if self.slots.iter().any(|slot| matches!(slot.contents, Contents::Undone)) {
            return Err(Error::poisoned(
                "CANN undoes the rewrites of task groups when an edit is applied, and those with \
                 operators or raw work cannot be repeated: rewrite these groups again",
            ));
        }
        Ok(())
    }

    /// A mark that covers all the updates queued so far.
    pub fn pending_updates(&self) -> Mark {
        self.stream.raw().state.open()
    }
}

/// A group that is open in a capture. The runtime cannot end a capture around one.
struct Open<'a> {
    recorder: &'a Recorder,
    stream: &'a Stream,
    ended: bool,
}

impl Open<'_> {
    fn end(&mut self) -> (Result<Handle>, crate::stream::Group) {
        self.ended = true;
        let (stream, mut raw) = (self.stream, Handle::NULL);
        let (ended, group) = self.recorder.end_group(|| {
            // SAFETY: the stream is live, and `raw` outlives the call.
            unsafe { call!(stream.device(), aclmdlRICaptureTaskGrpEnd(stream.as_raw(), raw.out())) }
                .inspect_err(|_| self.recorder.holder.poison(FAILED))
        });
        (ended.map(|()| raw), group)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.ended {
            self.recorder.holder.poison(FAILED);
            drop(self.end());
        }
    }
}

const FAILED: &str = "a task group failed, so the capture is incomplete";

impl Capture {
    /// Captures the launches that `body` makes on `stream` as a group, which
    /// [`Stream::replay_with`] and [`Graph::update`](super::Graph::update) can later rewrite. Needs
    /// [`Feature::TaskGroups`], and one event slot.
    ///
    /// `stream` is one of this capture's. Until `body` returns it takes only launches, and the
    /// others take nothing. If `body` fails, so does the capture, which takes no more work.
    #[doc(alias("aclmdlRICaptureTaskGrpBegin", "aclmdlRICaptureTaskGrpEnd"))]
    pub fn task_group<E: From<Error>>(
        &self,
        stream: &Stream,
        body: impl FnOnce(&Stream) -> Result<(), E>,
    ) -> Result<TaskGroup, E> {
        let (gate, mut open) = self.open_group(stream)?;
        body(stream)?;
        let (raw, group) = open.end();
        let raw = raw?;
        if group.failed {
            self.recorder.holder.poison(FAILED);
            return Err(Error::poisoned(FAILED).into());
        }
        let mut slots = self.groups.lock();
        slots.push(Slot {
            raw,
            gate,
            retained: group.retained,
            calls: group.calls,
            branch: group.branch,
            contents: Contents::Captured,
        });
        Ok(TaskGroup { graph: self.recorder.holder.id(), index: slots.len() - 1 })
    }

    fn open_group<'a>(&'a self, stream: &'a Stream) -> Result<(ResettableEvent, Open<'a>)> {
        if !stream.recorder().is_some_and(|recorder| Arc::ptr_eq(recorder, &self.recorder)) {
            return Err(Error::invalid("a task group goes on a stream of its own capture"));
        }
        let device = stream.device();
        device.require(Feature::TaskGroups)?;
        self.recorder.require_no_group()?;
        let gate = device.resettable_event(EventFlags::EXTERNAL)?;
        // From here on, the graph may hold a gate that nothing would open.
        let gated = gate.hold(stream).and_then(|()| stream.reset(&gate));
        // SAFETY: the stream is live.
        let begin = || unsafe { call!(device, aclmdlRICaptureTaskGrpBegin(stream.as_raw())) };
        let branch = self
            .recorder
            .branches
            .as_ref()
            .map_or(0, |branches| branches.branch(stream.raw().handle));
        let begun = gated
            .and_then(|()| self.recorder.begin_group(stream, branch, begin))
            .inspect_err(|_| self.recorder.holder.poison(FAILED))?;
        let open = Open { recorder: &self.recorder, stream, ended: false };
        begun.map(|()| (gate, open))
    }
}
