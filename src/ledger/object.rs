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
    destroy: Mutex<Option<Destroy>>,
}

impl Object {
    pub fn new(
        context: &Context,
        what: &'static str,
        destroy: impl FnOnce(&Context) -> Result<()> + Send + 'static,
    ) -> Self {
        let destroy = Mutex::new(Some(Box::new(destroy) as Destroy));
        Self { context: context.clone(), what, heap: None, bytes: 0, destroy }
    }

    /// Says that destroying the object returns memory, which makes it worth waiting for.
    pub fn holding(mut self, heap: Heap, bytes: usize) -> Self {
        (self.heap, self.bytes) = (Some(heap), bytes);
        self
    }

    pub fn is_memory(&self) -> bool {
        self.heap.is_some()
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
