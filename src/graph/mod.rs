//! Graphs: work that is captured once and replayed at the cost of one launch.

mod capture;
mod dot;
mod edit;
mod group;
mod json;
mod lock;
mod name;
mod params;
mod pool;
mod replay;
mod rewrite;
mod superseded;
mod task;
mod update;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;

pub use capture::Capture;
pub use edit::Edit;
pub use group::TaskGroup;
pub use json::JsonDetail;
pub use params::{
    EventId, EventRecordParams, EventResetParams, EventWaitParams, KernelParams, TaskParams,
    ValueWaitParams, ValueWriteParams,
};
pub use pool::GraphPool;
pub use task::Task;
pub use update::Update;

use self::edit::Edits;
use self::group::Groups;
use crate::call::{Context, Handle, call};
use crate::device::{Device, Retained};
use crate::error::{Error, Result};
use crate::event::Link;
use crate::ledger::{Holder, Mark, Object};
use crate::stream::{Body, ReplayHook};
use crate::user_code::Quiet;
use crate::{fork, sys};

/// Captured work, from [`Device::capture`], that [`Stream::replay`](crate::Stream::replay) runs.
///
/// A graph owns everything that its work uses. Dropping it does not wait: it is
/// destroyed, and releases what it owns, once its replays have ended. See also the
/// [guide](crate::guide::graphs).
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::Capture) { return Ok(()) }
/// let (x, y) = (device.buffer_from(&[1u32, 2])?, device.zeroed::<u32>(2)?);
/// let graph = device.capture(|capture| capture.stream().copy(&x, &y))?;
/// assert_eq!(y.to_vec()?, [0, 0]); // capturing runs nothing
/// device.stream()?.replay(&graph)?;
/// assert_eq!(y.to_vec()?, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("aclmdlRI", "aclmdlRIDestroy"))]
#[doc(alias("cudaGraphExec_t", "CudaGraph"))]
pub struct Graph {
    raw: Handle,
    holder: Arc<Holder>,
    /// Covers replay, update and inspection.
    state: Mutex<State>,
    /// The thread that holds that lock, or zero.
    owner: AtomicUsize,
    device: Home,
}

/// A graph's device. Dropped last, when the closures of the graph's callbacks can be dropped too.
struct Home(Device);

impl Drop for Home {
    fn drop(&mut self) {
        self.0.ledger().run_user_code();
    }
}

struct State {
    body: Body,
    groups: Option<Groups>,
    edits: Edits,
    last_replay: Option<Mark>,
    /// Puts a stream behind the last replay.
    order: Link,
    hooks: Vec<Arc<dyn ReplayHook>>,
}

impl Graph {
    /// The device that the graph runs on.
    #[inline(always)]
    pub fn device(&self) -> &Device {
        &self.device.0
    }

    /// The runtime's handle. It must not be run or changed through this.
    #[inline]
    pub fn as_raw(&self) -> sys::aclmdlRI {
        self.raw.get()
    }

    /// Fails unless the graph can run and be changed.
    #[inline(always)]
    fn require_sound(&self, state: &State) -> Result<()> {
        if state.groups.is_some() || self.device().ledger().failures.count() > 0 {
            self.require_explained(state)?;
        }
        self.holder.require_unpoisoned()
    }

    #[inline(never)]
    fn require_explained(&self, state: &State) -> Result<()> {
        if state.groups.as_ref().is_some_and(|groups| groups.stream.raw().state.is_poisoned()) {
            self.holder.poison_order();
        }
        self.holder.require_unpoisoned()?;
        // Only the stream's own code tells a failed replay from one that was merely in flight.
        let failures = &self.device().ledger().failures;
        if failures.count() > 0
            && self.holder.replays.all().any(|mark| failures.is_unexplained(mark))
        {
            return Err(Error::poisoned(
                "a task failed while a replay of this graph was pending: synchronize that replay's \
                 stream, which tells whether the graph can run again",
            ));
        }
        Ok(())
    }
}

/// Takes ownership of a graph, and of the objects that it points to, which go after it.
fn graph_object(context: &Context, raw: Handle, parts: Vec<Arc<Object>>) -> Object {
    Object::new(context, "a graph", move |context| {
        // SAFETY: the ledger drops this once the graph has no handle and is not running.
        unsafe { call!(context, aclmdlRIDestroy(raw.get())) }
    })
    .pointing_to(parts)
}

impl Drop for Graph {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        let (device, _quiet) = (&self.device.0, Quiet::new());
        let State { body, groups, .. } = self.state.get_mut();
        let superseded = groups.as_ref().map(|groups| groups.superseded.take());
        let retained = groups.iter().flat_map(|groups| &groups.slots).map(|slot| &slot.retained);
        let retained = retained.chain(&superseded).chain([&body.retained]);
        let parts = retained.flat_map(Retained::objects).collect();
        let object = Arc::new(graph_object(device.context(), self.raw, parts));
        // The update stream may still be rewriting tasks. Dropping it, next, polls that mark.
        let updates = groups.as_ref().map(Groups::pending_updates);
        let ledger = device.ledger();
        ledger.retire(object, self.holder.replays.pending(ledger).chain(updates));
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device().index();
        f.debug_struct("Graph").field("raw", &self.as_raw()).field("device", &device).finish()
    }
}
