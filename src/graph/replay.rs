//! Running a graph, one replay at a time.

use std::sync::Arc;

use super::lock::Locked;
use super::{Graph, State};
use crate::call::call;
use crate::error::Result;
use crate::ledger::{Kind, Mark};
use crate::stream::{ReplayHook, Stream, Work};

impl Stream {
    /// Queues one run of `graph`. The cost does not depend on how much memory the graph holds.
    ///
    /// Replays of one graph never overlap. If the previous replay was on another stream and may
    /// still be running, this replay waits, on the device, for all the work queued on that stream.
    #[doc(alias = "aclmdlRIExecuteAsync")]
    #[inline(always)]
    #[doc(alias = "cudaGraphLaunch")]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let mut state = self.prepare_replay(graph)?;
        if state.groups.is_some() {
            return self.replay_gated(graph, &mut state);
        }
        self.execute(graph, &mut state)?;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn prepare_replay<'a>(&self, graph: &'a Graph) -> Result<Locked<'a>> {
        self.require_eager("replay a graph on")?;
        self.device().require_same(graph.device())?;
        let state = graph.lock()?;
        graph.require_sound(&state)?;
        Ok(state)
    }

    /// Queues the replay and gives its mark.
    #[inline(always)]
    pub(super) fn execute(&self, graph: &Graph, state: &mut State) -> Result<Mark> {
        state.order.follow(self, state.last_replay)?;
        if !state.hooks.is_empty() {
            return self.execute_hooked(graph, state);
        }
        let mark = self.enqueue_replay(graph)?;
        state.last_replay = Some(mark);
        Ok(mark)
    }

    #[cold]
    fn execute_hooked(&self, graph: &Graph, state: &mut State) -> Result<Mark> {
        fn within(hooks: &[Arc<dyn ReplayHook>], stream: &Stream, graph: &Graph) -> Result<Mark> {
            match hooks {
                [] => stream.enqueue_replay(graph),
                [hook, rest @ ..] => hook.around(stream, &mut || within(rest, stream, graph)),
            }
        }
        let mark = within(&state.hooks, self, graph)?;
        // The next replay must also follow what the hooks have queued behind this one.
        state.last_replay = Some(self.raw().state.latest());
        Ok(mark)
    }

    #[inline(always)]
    fn enqueue_replay(&self, graph: &Graph) -> Result<Mark> {
        let (device, mut mark) = (self.device(), self.raw().state.open());
        self.enqueue(
            Work::Other,
            [],
            #[inline(always)]
            |epoch| {
                mark = epoch.mark();
                graph.holder.mark_replay(epoch, device.ledger())?;
                let (raw, stream) = (graph.as_raw(), self.as_raw());
                epoch.note_object(Kind::Graph, graph.raw);
                // SAFETY: both handles are live, and the mark keeps the graph and all that it holds
                // alive. The graph's lock is held, and the stream is behind the last replay.
                if let Err(error) = unsafe { call!(device, aclmdlRIExecuteAsync(raw, stream)) } {
                    // It may be running all the same.
                    graph.holder.poison_order();
                    return Err(error);
                }
                Ok(())
            },
        )?;
        Ok(mark)
    }
}
