//! Rewriting task groups, before a replay or while it waits at their gates.

use std::{fmt, mem};

use super::group::{Groups, TaskGroup};
use super::rewrite::{Rewrite, STALE};
use super::{Graph, State};
use crate::error::{Error, Result};
use crate::ledger::{Mark, Stall};
use crate::stream::{Stream, Work};
use crate::user_code::log;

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
    /// That replay's mark.
    replay: Option<Mark>,
    /// A replay is queued right after this update.
    leads_to_replay: bool,
    /// Cleared once the closure has returned `Ok`.
    unfinished: bool,
    failed: bool,
}

impl Stream {
    /// Queues a replay of `graph` and lets `body` rewrite its task groups meanwhile. The replay
    /// waits at each group until that is rewritten, or until `body` returns, so early layers run
    /// while later ones are updated.
    ///
    /// The host runs ahead of the device until a queue is full, and then this call blocks. The
    /// [guide](crate::guide::graphs#changing-launches-on-every-step) says how far, and draws a
    /// step.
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
        if state.groups.as_ref().is_some_and(|groups| groups.require_current().is_err()) {
            let mut update = Update::begin(graph, &mut state)?;
            update.leads_to_replay = true;
            let value = update.run(body)?;
            self.replay_gated(graph, &mut state)?;
            return Ok(value);
        }
        self.replay_updating(graph, &mut state, body)
    }

    /// A plain replay of a graph with task groups.
    #[cold]
    pub(super) fn replay_gated(&self, graph: &Graph, state: &mut State) -> Result<()> {
        state.groups.iter().try_for_each(Groups::require_current)?;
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
        let may_run = replay.is_ok() || graph.holder.is_poisoned();
        update.closed.fill(may_run);
        (update.unfinished, update.replay) = (replay.is_ok(), replay.as_ref().ok().copied());
        if let Some(groups) = update.state.groups.as_mut().filter(|_| may_run) {
            (groups.has_run, groups.hold) = (true, None);
        }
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
    #[doc(alias = "cudaGraphExecUpdate")]
    pub fn update<T, E: From<Error>>(
        &self,
        body: impl FnOnce(&mut Update<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut state = self.lock()?;
        self.require_sound(&state)?;
        Update::begin(self, &mut state)?.run(body)
    }
}

impl<'a> Update<'a> {
    /// Puts the update stream behind the last replay.
    fn begin(graph: &'a Graph, state: &'a mut State) -> Result<Self> {
        let mut count = 0;
        if let Some(groups) = &state.groups {
            count = groups.slots.len();
            groups.ask_about_updates()?;
            state.order.follow(&groups.stream, state.last_replay)?;
        }
        let (rewritten, closed) = (vec![false; count], vec![false; count]);
        Ok(Self {
            graph,
            state,
            rewritten,
            closed,
            replay: None,
            leads_to_replay: false,
            unfinished: true,
            failed: false,
        })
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
    /// given. They must be as many as before. Each group can be rewritten once per update.
    ///
    /// The graph keeps what they use, and lets go of what the old ones used once the rewrite is known
    /// to have worked on the device. If any task of the device fails before that, the graph is
    /// [poisoned](Error::Poisoned).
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
        groups.prepare_rewrite(group.index, self.leads_to_replay)?;
        let mut rewrite = Rewrite::begin(groups, group.index)?;
        body(rewrite.recording())?;
        rewrite.end(true)?;
        drop(rewrite);
        self.failed = failed;
        Ok(self.open_gate(group.index)?)
    }

    fn open_gate(&mut self, index: usize) -> Result<()> {
        let (true, Some(groups)) = (mem::take(&mut self.closed[index]), &self.state.groups) else {
            return Ok(());
        };
        groups.slots[index].gate.open(&groups.stream).inspect_err(|_| {
            self.graph.holder.poison("a task group's gate failed: capture the graph again");
        })
    }

    /// Notes what will show that the rewrites have worked: the replay that waits for them, or else a
    /// record on the update stream.
    fn note_proof(&mut self) -> Result<()> {
        let (holder, device) = (&self.graph.holder, self.graph.device());
        let Some(groups) = self.state.groups.as_mut().filter(|_| device.reports_failures()) else {
            return Ok(());
        };
        let has_rewritten = self.rewritten.contains(&true);
        let proof = match self.replay {
            Some(replay) if mem::take(&mut groups.is_ahead) || has_rewritten => replay,
            None if has_rewritten => {
                groups.is_ahead = true;
                // A wait for this record would wait for the first replay.
                if groups.hold.is_some() {
                    return Ok(());
                }
                let (stream, mut mark) = (&groups.stream, groups.pending_updates());
                stream.enqueue(Work::Other, [], |epoch| {
                    mark = epoch.mark();
                    stream.raw().record_progress(epoch)
                })?;
                mark
            }
            _ => return Ok(()),
        };
        if holder.has_unproven_updates(|mark| device.ledger().passed(mark)) {
            holder.note_updates(Some(proof));
        }
        groups.superseded.prove_by(device, proof, self.replay.is_some());
        Ok(())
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
        if let Err(error) = self.open_gates().and(self.note_proof()) {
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
