//! Running a graph, one replay at a time.

use smallvec::SmallVec;

use super::lock::Locked;
use super::{Graph, State};
use crate::call::{Caller, call};
use crate::error::Result;
use crate::ledger::{Epoch, Mark};
use crate::stream::{Stream, Work};

impl Stream {
    /// Queues one run of `graph`. The cost does not depend on how much memory the graph holds.
    ///
    /// Replays of one graph never overlap. If the last one was on another stream and is not known
    /// to have ended, this one waits, on the device, for all that is queued there.
    #[doc(alias = "aclmdlRIExecuteAsync")]
    #[inline(always)]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        if let Some(current) = self.shortcut(&graph.device)
            && let epoch = self.queue().timeline.lock()
            && graph.holder.is_leased_to(&epoch)
        {
            epoch.note_work();
            return self.submit_replay(current, graph, &epoch);
        }
        self.replay_checked(graph)
    }

    #[inline(never)]
    fn replay_checked(&self, graph: &Graph) -> Result<()> {
        let mut state = self.prepare_replay(graph)?;
        if state.groups.is_some() {
            return self.replay_gated(graph, &mut state);
        }
        let replay = self.execute(graph, &mut state)?;
        if state.hook.is_none() && state.locks.is_empty() {
            graph.holder.lease_to(replay);
        }
        Ok(())
    }

    /// If the runtime fails the replay it may be running all the same, so the graph is poisoned.
    #[inline(always)]
    fn submit_replay(&self, caller: impl Caller, graph: &Graph, epoch: &Epoch<'_>) -> Result<()> {
        graph.holder.mark_replay(epoch, self.device().ledger())?;
        let raw = graph.as_raw();
        // SAFETY: both handles are live, and the mark keeps the graph and all that it holds alive.
        // The graph's lock or its lease is held, and the stream is behind the last replay.
        if let Err(error) = unsafe { call!(caller, aclmdlRIExecuteAsync(raw, self.as_raw())) } {
            graph.holder.disorder();
            return Err(error);
        }
        Ok(())
    }

    pub(super) fn prepare_replay<'a>(&self, graph: &'a Graph) -> Result<Locked<'a>> {
        self.require_eager("replay a graph on")?;
        self.device().require_same(&graph.device)?;
        let state = graph.lock()?;
        state.require_sound(&graph.holder)?;
        Ok(state)
    }

    /// Queues the replay and gives its mark.
    pub(super) fn execute(&self, graph: &Graph, state: &mut State) -> Result<Mark> {
        match state.hook.clone() {
            Some(hook) => hook.around(self, &mut || self.enqueue_replay(graph, state)),
            None => self.enqueue_replay(graph, state),
        }
    }

    fn enqueue_replay(&self, graph: &Graph, state: &mut State) -> Result<Mark> {
        state.order.follow(self, state.last_replay)?;
        let _events: SmallVec<[_; 8]> = state.locks.iter().map(|lock| lock.get().lock()).collect();
        let mut mark = self.queue().timeline.open();
        self.enqueue(Work::Other, [], |epoch| {
            mark = epoch.mark();
            self.submit_replay(self.device(), graph, epoch)
        })?;
        state.last_replay = Some(mark);
        Ok(mark)
    }
}
