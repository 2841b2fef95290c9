//! Graphs: work that is captured once and replayed at the cost of one launch.

mod capture;
mod dot;
mod edit;
mod group;
mod json;
mod lock;
mod name;
mod params;
mod replay;
mod task;
mod update;

use std::fmt;
use std::sync::Arc;

pub use capture::Capture;
pub use edit::Edit;
pub use group::TaskGroup;
pub use json::JsonDetail;
pub use params::{
    EventId, EventRecordParams, EventResetParams, EventWaitParams, KernelParams, TaskParams,
    ValueWaitParams, ValueWriteParams,
};
pub use task::Task;
pub use update::Update;

use self::edit::Edits;
use self::group::Groups;
use crate::call::{Context, Handle, call};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::event::Link;
use crate::ledger::{Holder, Mark, Object};
use crate::lock::Lock;
use crate::stream::{Body, ReplayHook, ReplayLock};
use crate::sys;

/// Captured work, from [`Device::capture`], that [`Stream::replay`](crate::Stream::replay) runs.
///
/// A graph owns everything that its work uses. Dropping it does not wait: it is destroyed, and
/// lets go of those, once its replays have ended.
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
pub struct Graph {
    device: Device,
    raw: Handle,
    holder: Arc<Holder>,
    /// Covers replay, update and inspection.
    state: Lock<State>,
}

struct State {
    body: Body,
    groups: Option<Groups>,
    edits: Edits,
    last_replay: Option<Mark>,
    /// Puts a stream behind the last replay.
    order: Link,
    hook: Option<Arc<dyn ReplayHook>>,
    /// Those of the events with an external record or wait, each once.
    locks: Vec<Arc<dyn ReplayLock>>,
    /// Why the graph can never run again.
    poison: Option<&'static str>,
}

impl State {
    #[inline(always)]
    fn require_sound(&self, holder: &Holder) -> Result<()> {
        let is_stranded = |groups: &Groups| groups.stream.queue().is_stranded();
        if holder.is_disordered() || self.groups.as_ref().is_some_and(is_stranded) {
            return Err(Error::poisoned(
                "a replay failed or was aborted, or a wait around it timed out, so replays might \
                 overlap: capture the graph again",
            ));
        }
        self.poison.map_or(Ok(()), |reason| Err(Error::poisoned(reason)))
    }
}

impl Graph {
    /// The device that the graph runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The runtime's handle. It must not be run or changed through this.
    #[inline]
    pub fn as_raw(&self) -> sys::aclmdlRI {
        self.raw.get()
    }
}

/// Takes ownership of a graph, and of the objects that it points to, which go after it.
fn graph_object(context: &Context, raw: Handle, parts: Vec<Arc<Object>>) -> Object {
    Object::new(context, "a graph", move |context| {
        let _parts = parts;
        // SAFETY: the ledger drops this once the graph has no handle and is not running.
        unsafe { call!(context, aclmdlRIDestroy(raw.get())) }
    })
}

impl Drop for Graph {
    fn drop(&mut self) {
        let State { body, groups, .. } = self.state.get_mut();
        let parts =
            body.retained.objects().chain(groups.iter().flat_map(Groups::objects)).collect();
        let object = Arc::new(graph_object(self.device.context(), self.raw, parts));
        let ledger = self.device.ledger();
        // The update stream may still be rewriting tasks. Dropping it, next, polls that mark.
        let updates = groups.as_ref().map(Groups::pending_updates);
        ledger.retire(object, self.holder.replays.pending(ledger).chain(updates));
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device.index();
        f.debug_struct("Graph").field("raw", &self.as_raw()).field("device", &device).finish()
    }
}
