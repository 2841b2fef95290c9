//! Something that the runtime made for us and that we must give back.

use parking_lot::Mutex;

use crate::call::Context;
use crate::error::Result;
use crate::logging::log;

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
    pub(super) bytes: usize,
    outlives_graphs: bool,
    destroy: Mutex<Option<Destroy>>,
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
        }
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
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // No second attempt: the failed one may have taken effect.
        if let Some(destroy) = self.destroy.get_mut().take()
            && let Err(error) = destroy(&self.context)
        {
            log!(Warn, "leaked {} of device {}: {error}", self.what, self.context.device);
        }
    }
}
