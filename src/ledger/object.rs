//! Something that the runtime made for us and that we must give back.

use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::call::{Context, Handle, call};
use crate::error::Result;
use crate::fork;
use crate::user_code::log;

/// Where memory comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heap {
    Device(usize),
    Pinned,
}

type Destroy = Box<dyn FnOnce(&Context) -> Result<()> + Send>;

/// Destroys a runtime object when dropped. Whatever work may have used it goes through
/// [`Ledger::retire`](super::Ledger::retire) instead of being dropped directly.
pub(crate) struct Object {
    context: Context,
    /// For the log: "an event".
    what: &'static str,
    pub(super) heap: Option<Heap>,
    pub bytes: usize,
    outlives_graphs: bool,
    destroy: Mutex<Option<Destroy>>,
    /// What the object points to: destroyed after it, and leaked with it.
    parts: Vec<Arc<Object>>,
}

impl Object {
    pub fn new(
        context: &Context,
        what: &'static str,
        destroy: impl FnOnce(&Context) -> Result<()> + Send + 'static,
    ) -> Self {
        let destroy = Mutex::new(Some(Box::new(destroy) as Destroy));
        Self {
            context: context.clone(),
            what,
            heap: None,
            bytes: 0,
            outlives_graphs: true,
            destroy,
            parts: Vec::new(),
        }
    }

    /// Takes ownership of an event.
    pub fn event(context: &Context, event: Handle) -> Self {
        Self::new(context, "an event", move |context| {
            // SAFETY: nothing else holds the handle, and queued work may outlive its event.
            unsafe { call!(context, aclrtDestroyEvent(event.get())) }
        })
    }

    pub fn pointing_to(mut self, parts: Vec<Arc<Object>>) -> Self {
        self.parts = parts;
        self
    }

    /// Says that destroying the object returns memory, which makes it worth waiting for.
    pub fn holding(mut self, heap: Heap, bytes: usize) -> Self {
        (self.heap, self.bytes) = (Some(heap), bytes);
        // So that an allocation that needs the memory has only the replays to wait for.
        self.needed_only_by_replays()
    }

    /// Says that a graph that does not run can do without the object.
    pub fn needed_only_by_replays(mut self) -> Self {
        self.outlives_graphs = false;
        self
    }

    /// Whether a graph that points to the object must be destroyed first.
    pub fn outlives_graphs(&self) -> bool {
        self.outlives_graphs
    }

    /// Gives up the object for good.
    pub fn leak(&self, reason: &str) {
        let destroy = self.destroy.lock().take();
        if destroy.is_some() {
            log!(Warn, "leaked {} of device {}: {reason}", self.what, self.context.device);
            self.leak_parts();
        }
    }

    fn leak_parts(&self) {
        self.parts.iter().for_each(|part| part.leak("something that was leaked points to it"));
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if fork::is_child() {
            return mem::forget(self.destroy.get_mut().take());
        }
        // No second attempt: the failed one may have taken effect.
        if let Some(destroy) = self.destroy.get_mut().take()
            && let Err(error) = destroy(&self.context)
        {
            log!(Warn, "leaked {} of device {}: {error}", self.what, self.context.device);
            self.leak_parts();
        }
    }
}
