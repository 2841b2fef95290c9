//! What an engine holds, and its release: wait for the work, unregister, destroy.

use std::collections::BTreeMap;
use std::mem::{self, ManuallyDrop};
use std::time::Duration;

use crate::ffi::{Handle, call, lock};
use crate::progress::Deadline;
use crate::{Result, Runtime, SyncObj, SyncObjType, Tensor, sys};

/// A C engine and everything that its tasks may touch. Only [`close`] may drop this.
#[derive(Debug)]
pub(crate) struct Resources {
    pub(crate) dla: Handle<sys::NvMediaDla>,
    pub(crate) adopted: bool,
    pub(crate) loadable: Option<Handle<sys::NvMediaDlaLoadable>>,
    /// NVIDIA does not say that the library copies the loadable's bytes.
    pub(crate) binary: Vec<u8>,
    pub(crate) loaded: bool,
    pub(crate) objects: Vec<(SyncObj, SyncObjType)>,
    /// Their registration failed, but may have taken effect.
    pub(crate) doubtful_objects: Vec<SyncObj>,
    /// By the address of the C handle.
    pub(crate) tensors: BTreeMap<usize, RegisteredTensor>,
    pub(crate) teardown_timeout: Duration,
    pub(crate) runtime: Runtime,
}

#[derive(Debug)]
pub(crate) struct RegisteredTensor {
    pub(crate) tensor: Tensor,
    /// True on one engine only.
    pub(crate) writable: bool,
}

impl Resources {
    pub(crate) fn new(runtime: &Runtime, dla: Handle<sys::NvMediaDla>, adopted: bool) -> Self {
        Self {
            dla,
            adopted,
            loadable: None,
            binary: Vec::new(),
            loaded: false,
            objects: Vec::new(),
            doubtful_objects: Vec::new(),
            tensors: BTreeMap::new(),
            teardown_timeout: Duration::from_secs(10),
            runtime: runtime.clone(),
        }
    }

    /// Every task writes at least one of the writable tensors.
    fn wait(&self, timeout: Duration) -> Result<()> {
        let deadline = Deadline::after(timeout);
        let mut outputs = self.tensors.values().filter(|entry| entry.writable);
        outputs.try_for_each(|entry| entry.tensor.storage.settle(deadline))
    }

    /// # Safety
    /// The engine's tasks have ended, and it is not used again.
    unsafe fn destroy(&self) -> Result<()> {
        let (functions, dla) = (self.runtime.functions(), self.dla.raw());
        // SAFETY: the engine is idle, each handle is live, and the order is NVIDIA's.
        unsafe {
            for (object, _) in &self.objects {
                call!(functions, NvMediaDlaUnregisterNvSciSyncObj(dla, object.as_raw()))?;
            }
            for object in &self.doubtful_objects {
                // Refused, harmlessly, if it is not registered.
                let _ = call!(functions, NvMediaDlaUnregisterNvSciSyncObj(dla, object.as_raw()));
            }
            for entry in self.tensors.values() {
                call!(functions, NvMediaDlaDataUnregister(dla, &entry.tensor.as_data()))?;
            }
            if self.loaded {
                call!(functions, NvMediaDlaRemoveLoadable(dla))?;
            }
            if let Some(loadable) = &self.loadable {
                call!(functions, NvMediaDlaLoadableDestroy(dla, loadable.raw()))?;
            }
            if !self.adopted {
                call!(functions, NvMediaDlaDestroy(dla))?;
            }
        }
        Ok(())
    }
}

/// Tears the engine down. If any step fails, all that it holds is leaked.
pub(crate) fn close(resources: Resources) -> Result<()> {
    let resources = ManuallyDrop::new(resources);
    resources
        .wait(resources.teardown_timeout)
        // SAFETY: the wait succeeded, and we own the engine.
        .and_then(|()| unsafe { resources.destroy() })
        .inspect_err(|error| {
            log::error!("leaking a DLA engine, its objects and its tensors: {error}")
        })?;
    drop(ManuallyDrop::into_inner(resources));
    Ok(())
}

/// Engines that were dropped while their work might have been waiting for the CPU.
#[derive(Debug, Default)]
pub(crate) struct Deferred {
    /// Fences that the runtime's live signalers have yet to signal.
    pub(crate) unsignaled: u64,
    engines: Vec<ManuallyDrop<Resources>>,
}

/// Closes the engine, unless that might wait for a signaler that this very thread drops next.
pub(crate) fn close_or_defer(resources: Resources) {
    let resources = ManuallyDrop::new(resources);
    if resources.wait(Duration::ZERO).is_err() {
        let runtime = resources.runtime.clone();
        let mut deferred = lock(runtime.deferred());
        // The count and the list share a lock, so a signaler counted here will find the engine.
        if deferred.unsignaled > 0 {
            deferred.engines.push(resources);
            drop(deferred);
            log::warn!("a busy DLA engine stays allocated until a `CpuSignaler` is dropped");
            return;
        }
    }
    // `close` has logged any failure, and a drop has nobody to return it to.
    let _ = close(ManuallyDrop::into_inner(resources));
}

pub(crate) fn resume_deferred(runtime: &Runtime) {
    let engines = mem::take(&mut lock(runtime.deferred()).engines);
    for resources in engines {
        close_or_defer(ManuallyDrop::into_inner(resources));
    }
}
