//! Running a graph, one replay at a time.

use super::{Graph, State};
use crate::call::call;
use crate::error::Result;
use crate::event::EventFlags;
use crate::ledger::Mark;
use crate::lock::LockGuard;
use crate::stream::{Stream, Work};

impl Stream {
    /// Queues one run of `graph`. The cost does not depend on how much the graph holds.
    ///
    /// Replays of one graph never overlap. If the last one was on another stream and is not known
    /// to have ended, this one waits, on the device, for all that is queued there.
    #[doc(alias = "aclmdlRIExecuteAsync")]
    #[inline]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let mut state = self.prepare_replay(graph)?;
        if state.groups.is_some() {
            return self.replay_gated(graph, &mut state);
        }
        self.execute(graph, &mut state).map(drop)
    }

    #[inline(always)]
    pub(super) fn prepare_replay<'a>(&self, graph: &'a Graph) -> Result<LockGuard<'a, State>> {
        self.require_eager("replay a graph on")?;
        self.device().require_same(&graph.device)?;
        let state = graph.lock()?;
        state.require_sound(&graph.holder)?;
        Ok(state)
    }

    /// Queues the replay and gives its mark. If the runtime fails it, the graph is poisoned.
    #[inline(always)]
    pub(super) fn execute(&self, graph: &Graph, state: &mut State) -> Result<Mark> {
        self.follow_last_replay(state)?;
        let mut mark = self.queue().timeline.open();
        self.enqueue(Work::Other, [], |epoch| {
            graph.holder.mark_replay(epoch, self.device().ledger())?;
            mark = epoch.mark();
            state.last_replay = Some(mark);
            // SAFETY: both handles are live, and the mark keeps the graph and all that it holds
            // alive. The graph's lock is held, and the stream is behind the last replay.
            unsafe {
                call!(
                    self.device(),
                    aclmdlRIExecuteAsync(graph.as_raw(), self.as_raw())
                )
            }
            .inspect_err(|_| {
                state.poison = Some("a replay failed and may be running: capture the graph again");
            })
        })?;
        Ok(mark)
    }

    /// Orders this stream's later work behind the graph's last replay.
    #[inline(always)]
    pub(super) fn follow_last_replay(&self, state: &mut State) -> Result<()> {
        match state.last_replay {
            Some(last) if last.timeline() != self.queue().timeline.open().timeline() => {
                self.follow(last, state)
            }
            _ => Ok(()),
        }
    }

    /// The record is made only now, so that a graph that stays on one stream costs no event.
    #[cold]
    fn follow(&self, last: Mark, state: &mut State) -> Result<()> {
        let Some(queue) = self.device().ledger().queue_of(last)? else {
            return Ok(());
        };
        let order = match &state.order {
            Some(order) => order,
            None => state.order.insert(self.device().event(EventFlags::SYNC)?),
        };
        Stream::view(self.device(), queue, None).record(order)?;
        self.wait(order)
    }
}
