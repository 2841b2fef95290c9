//! Rewriting task groups, before a replay or while it waits at their gates.

use std::{fmt, mem};

use super::group::{Groups, TaskGroup};
use super::{Graph, State};
use crate::call::call;
use crate::error::{Error, Result};
use crate::ledger::Stall;
use crate::logging::log;
use crate::stream::Stream;

const STALE: &str = "an update failed, so the graph's task groups may belong to different steps: \
                     rewrite every group in one update";

/// One step's changes to a graph's task groups, inside the closure of [`Stream::replay_with`] or
/// [`Graph::update`].
///
/// ```
/// # aclrt_emu::register_kernel("store", &[8, 4], |call| call.write(call.address(0)?, &[call.arg::<u32>(1)?]));
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// # let kernel = device.load_binary(&aclrt_emu::image())?.kernel("store")?;
/// let out = device.zeroed::<u32>(1)?;
/// // SAFETY: the kernel takes a buffer and a `u32`, which it writes to the first element.
/// let store = |stream: &aclrt::Stream, value: u32| unsafe { stream.launch(&kernel, 1, (&out, value)) };
/// let (graph, group) = device.capture_with(|capture| {
///     capture.task_group(capture.stream(), |stream| store(stream, 1))
/// })?;
/// graph.update(|update| update.group(group, |stream| store(stream, 2)))?;
/// device.stream()?.replay(&graph)?;
/// assert_eq!(out.to_vec()?, [2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Update<'a> {
    graph: &'a Graph,
    state: &'a mut State,
    rewritten: Vec<bool>,
    /// For each group, whether a queued replay is still waiting for its gate.
    closed: Vec<bool>,
    /// Cleared once the closure has returned `Ok`.
    unfinished: bool,
    failed: bool,
}

impl Stream {
    /// Queues a replay of `graph` and lets `body` rewrite its task groups meanwhile. The replay
    /// waits at each group until that is rewritten, or until `body` returns, so early layers run
    /// while later ones are updated. The host never waits, and can be any number of steps ahead.
    ///
    /// If `body` fails or panics the replay still ends, with wrong results, and the graph is
    /// [poisoned](Error::Poisoned) until one update rewrites every group. That update runs before
    /// its replay is queued.
    ///
    /// Inside `body`, a host wait that needs this replay is an error. A wait for other work is
    /// given 5 seconds, since it may depend on the replay in ways that cannot be seen.
    ///
    /// ```
    /// # use aclrt::{Device, DeviceBuffer, Kernel, Result};
    /// fn decode(device: &Device, attend: &Kernel, cache: &DeviceBuffer<f32>) -> Result<()> {
    ///     // SAFETY: `attend` takes a buffer and how many of its elements to read.
    ///     let attention = |stream: &aclrt::Stream, len: u32| unsafe { stream.launch(attend, 1, (cache, len)) };
    ///     let (graph, group) = device.capture_with(|capture| {
    ///         capture.task_group(capture.stream(), |stream| attention(stream, 1))
    ///     })?;
    ///     let stream = device.stream()?;
    ///     for len in 1..=cache.len() as u32 {
    ///         stream.replay_with(&graph, |update| update.group(group, |stream| attention(stream, len)))?;
    ///     }
    ///     stream.synchronize()
    /// }
    /// ```
    pub fn replay_with<T, E: From<Error>>(
        &self,
        graph: &Graph,
        body: impl FnOnce(&mut Update<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut state = self.prepare_replay(graph)?;
        if state.groups.as_ref().is_some_and(|groups| groups.stale) {
            let value = Update::begin(graph, &mut state)?.run(body)?;
            self.replay_gated(graph, &mut state)?;
            return Ok(value);
        }
        self.replay_updating(graph, &mut state, body)
    }

    /// A plain replay of a graph with task groups.
    #[cold]
    pub(super) fn replay_gated(&self, graph: &Graph, state: &mut State) -> Result<()> {
        if state.groups.as_ref().is_some_and(|groups| groups.stale) {
            return Err(Error::poisoned(STALE));
        }
        self.replay_updating(graph, state, |_| Ok(()))
    }

    fn replay_updating<T, E: From<Error>>(
        &self,
        graph: &Graph,
        state: &mut State,
        body: impl FnOnce(&mut Update<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut update = Update::begin(graph, state)?;
        let replay = self.execute(graph, update.state);
        // Only a replay that never reached the runtime leaves the graph unpoisoned on failure.
        update.closed.fill(replay.is_ok() || graph.holder.is_disordered());
        update.unfinished = replay.is_ok();
        let _stall = Stall::new(self.device().ledger(), replay?);
        update.run(body)
    }
}

impl Graph {
    /// Lets `body` rewrite task groups for the replays queued from now on. The changes are made on
    /// the device, behind the last replay, so the host does not wait.
    ///
    /// If `body` fails or panics, the graph is [poisoned](Error::Poisoned) until one update
    /// rewrites every group.
    pub fn update<T, E: From<Error>>(
        &self,
        body: impl FnOnce(&mut Update<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut state = self.lock()?;
        state.require_sound(&self.holder)?;
        Update::begin(self, &mut state)?.run(body)
    }
}

impl<'a> Update<'a> {
    /// Puts the update stream behind the last replay.
    fn begin(graph: &'a Graph, state: &'a mut State) -> Result<Self> {
        let mut count = 0;
        if let Some(groups) = &state.groups {
            count = groups.slots.len();
            state.order.follow(&groups.stream, state.last_replay)?;
        }
        let (rewritten, closed) = (vec![false; count], vec![false; count]);
        Ok(Self { graph, state, rewritten, closed, unfinished: true, failed: false })
    }

    fn run<T, E: From<Error>>(
        mut self,
        body: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let value = body(&mut self)?;
        if self.failed {
            return Err(Error::poisoned(STALE).into());
        }
        self.open_gates()?;
        self.unfinished = false;
        if let Some(groups) = &mut self.state.groups {
            groups.stale &= self.rewritten.contains(&false);
        }
        Ok(value)
    }

    /// Replaces the launches of `group` with those that `body` makes on the stream that it is
    /// given. They must be as many as before. The graph keeps what they use, and lets go of what
    /// the old ones used. Each group can be rewritten once per update.
    #[doc(alias("aclmdlRICaptureTaskUpdateBegin", "aclmdlRICaptureTaskUpdateEnd"))]
    pub fn group<E: From<Error>>(
        &mut self,
        group: TaskGroup,
        body: impl FnOnce(&Stream) -> Result<(), E>,
    ) -> Result<(), E> {
        let groups = self.state.groups.as_mut().filter(|_| group.graph == self.graph.holder.id());
        let Some(groups) = groups else {
            return Err(Error::invalid("the task group belongs to another graph").into());
        };
        if mem::replace(&mut self.rewritten[group.index], true) {
            return Err(Error::invalid("a task group can be rewritten only once per update").into());
        }
        // Stays set if `body` fails or panics, even if the caller carries on.
        let failed = mem::replace(&mut self.failed, true);
        let mut rewrite = Rewrite::begin(groups, group.index)?;
        body(&rewrite.groups.recording)?;
        rewrite.end(true)?;
        drop(rewrite);
        self.failed = failed;
        Ok(self.open_gate(group.index)?)
    }

    fn open_gate(&mut self, index: usize) -> Result<()> {
        let (true, Some(groups)) = (mem::take(&mut self.closed[index]), &self.state.groups) else {
            return Ok(());
        };
        let record = || groups.stream.record(&groups.slots[index].gate);
        let opened = record();
        if opened.is_err() {
            // A gate left shut would hang the replay, so try again. It may now be recorded twice.
            if let Err(error) = record() {
                log!(Error, "a replay is stuck at a task group that could not be opened: {error}");
            }
            self.state.poison = Some("a task group's gate failed: capture the graph again");
        }
        opened
    }

    fn open_gates(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        for index in 0..self.closed.len() {
            outcome = outcome.and(self.open_gate(index));
        }
        outcome
    }
}

impl Drop for Update<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.open_gates() {
            log!(Warn, "{error}");
        }
        if let Some(groups) = &mut self.state.groups {
            groups.stale |= self.unfinished;
        }
    }
}

impl fmt::Debug for Update<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Update").field("graph", self.graph).finish_non_exhaustive()
    }
}

/// A group that the update stream is rewriting. Until that ends, the stream takes no record.
struct Rewrite<'a> {
    groups: &'a mut Groups,
    index: usize,
    ended: bool,
}

impl<'a> Rewrite<'a> {
    fn begin(groups: &'a mut Groups, index: usize) -> Result<Self> {
        let (stream, group) = (&groups.recording, groups.slots[index].raw.get());
        // SAFETY: the stream is live, and the group belongs to a graph whose lock is held.
        let begun = groups.recorder.begin_group(stream, || unsafe {
            call!(stream.device(), aclmdlRICaptureTaskUpdateBegin(stream.as_raw(), group))
        })?;
        // Made even after a failure, which may have taken effect, so that dropping it ends that.
        let rewrite = Self { groups, index, ended: false };
        begun.map(|()| rewrite)
    }

    fn end(&mut self, complete: bool) -> Result<()> {
        self.ended = true;
        let stream = &self.groups.stream;
        // SAFETY: the stream is live.
        let end =
            || unsafe { call!(stream.device(), aclmdlRICaptureTaskUpdateEnd(stream.as_raw())) };
        // A stream that is left in an update could open no gate, so make sure that it is not.
        let end_surely = || end().inspect_err(|_| drop(end()));
        let (ended, group) = self.groups.recorder.end_group(end_surely);
        let retained = &mut self.groups.slots[self.index].retained;
        if complete && ended.is_ok() && !group.failed {
            *retained = group.retained;
            return Ok(());
        }
        // The runtime applies the launches that it got, so old and new tasks may be mixed.
        retained.absorb(group.retained);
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
        Some(crate::ErrorCode::INTERNAL_ERROR) => Error::invalid(format!(
            "an update must make as many launches as the task group holds ({error})"
        )),
        _ => error,
    }
}
