//! Graphs that share their scratch memory, and so take turns.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Acquire;

use parking_lot::Mutex;

use super::{Capture, Graph};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::event::Link;
use crate::fork;
use crate::ledger::Mark;
use crate::memory::Arena;
use crate::stream::{ReplayHook, Stream};

/// Scratch memory and workspaces for graphs that are replayed one at a time, such as one graph for
/// each batch size. Together they need about as much as the largest. Clones are the same pool.
///
/// Their replays never overlap: a replay on another stream waits for the previous replay.
/// A [scratch buffer](Stream::scratch) of such a graph keeps its values only until the next replay
/// of any of them. The memory goes back when the pool and all its graphs are dropped.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::Capture) { return Ok(()) }
/// let (pool, output) = (device.graph_pool()?, device.zeroed::<u8>(4)?);
/// let graphs = [4, 2].map(|batch| {
///     pool.capture(|capture| {
///         let (stream, between) = (capture.stream(), capture.stream().scratch(batch)?);
///         stream.fill(&between, batch as u8)?;
///         stream.copy(&between, &output.slice(..batch)?)
///     })
/// });
/// for graph in graphs {
///     device.stream()?.replay(&graph?)?;
/// }
/// assert_eq!(output.to_vec()?, [2, 2, 4, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct GraphPool {
    turns: Arc<Turns>,
    arena: Arc<Arena>,
}

#[derive(Default)]
struct Turns {
    /// The mark of the latest replay. Taken after a graph's lock, and before those of other hooks.
    last: Mutex<(Option<Mark>, Link)>,
    /// A part of some replay may run on for any length of time.
    is_broken: Arc<AtomicBool>,
}

impl Device {
    /// Makes an empty pool for graphs to share.
    pub fn graph_pool(&self) -> Result<GraphPool> {
        fork::check()?;
        Ok(GraphPool { turns: Arc::default(), arena: Arena::new(self) })
    }
}

impl GraphPool {
    /// Like [`Device::capture`], with this pool's memory.
    pub fn capture(&self, body: impl FnOnce(&Capture) -> Result<()>) -> Result<Graph> {
        self.capture_with(body).map(|(graph, ())| graph)
    }

    /// Like [`Device::capture_with`], with this pool's memory.
    pub fn capture_with<T, E: From<Error>>(
        &self,
        body: impl FnOnce(&Capture) -> Result<T, E>,
    ) -> Result<(Graph, T), E> {
        let capture = Capture::begin(self.device(), Some(&self.arena))?;
        capture.recorder.holder.share_order(&self.turns.is_broken);
        capture.recorder.add_hook(self.turns.clone());
        let value = body(&capture)?;
        Ok((capture.finish()?, value))
    }

    /// The device whose memory this is.
    pub fn device(&self) -> &Device {
        self.arena.device()
    }
}

impl ReplayHook for Turns {
    fn around(&self, stream: &Stream, replay: &mut dyn FnMut() -> Result<Mark>) -> Result<Mark> {
        let (last, link) = &mut *self.last.lock();
        if self.is_broken.load(Acquire) {
            return Err(Error::poisoned(
                "a replay of a graph in this pool failed or was aborted, and may still use the \
                 shared memory: capture the graphs again, into a new pool",
            ));
        }
        link.follow(stream, *last)?;
        let replayed = replay();
        // Also after an error, since the replay may have been queued.
        *last = Some(stream.raw().state.latest());
        replayed
    }
}

impl fmt::Debug for GraphPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphPool").field("device", &self.device().index()).finish()
    }
}
