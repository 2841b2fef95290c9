//! NvSciSync modules, attribute lists and objects.

use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use crate::ffi::{Handle, call, create, lock};
use crate::sys::{self, Functions};
use crate::{Error, Result, Runtime};

/// What the CPU or an engine does with a sync object. An object has one signaler.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "NvMediaNvSciSyncClientType", alias = "NvSciSyncAccessPerm")]
#[non_exhaustive]
pub enum Role {
    /// Signals the object's fences, which makes them expire.
    Signaler,
    /// Waits for the object's fences.
    Waiter,
    /// Both.
    SignalerWaiter,
}

type WaitContext = Handle<sys::NvSciSyncCpuWaitContextRec>;

/// An NvSciSync module, to which attribute lists and sync objects belong. It is closed after the
/// last of them is dropped.
///
/// ```
/// # use nvmedia_dla::Role;
/// # let runtime = nvmedia_dla_emu::Emulator::new().runtime()?;
/// # let engine = runtime.engine(0, &nvmedia_dla_emu::loadable(1, 1, 4))?;
/// let module = runtime.sync_module()?;
/// let cpu = module.cpu_attrs(Role::Signaler)?;
/// let dla = engine.sync_attrs(&module, Role::Waiter)?;
/// let object = module.reconcile(&[&cpu, &dla])?.alloc()?;
/// # Ok::<(), nvmedia_dla::Error>(())
/// ```
#[derive(Debug, Clone)]
#[doc(alias = "NvSciSyncModule", alias = "NvSciSyncModuleClose")]
pub struct SyncModule(Arc<Module>);

#[derive(Debug)]
struct Module {
    /// Those that no wait is using: a context serves one at a time.
    wait_contexts: Mutex<Vec<WaitContext>>,
    handle: Handle<sys::NvSciSyncModuleRec>,
    runtime: Runtime,
}

impl Runtime {
    /// Opens an NvSciSync module.
    #[doc(alias = "NvSciSyncModuleOpen")]
    pub fn sync_module(&self) -> Result<SyncModule> {
        // SAFETY: the call has no preconditions.
        let handle =
            unsafe { create!(self.functions(), NvSciSyncModuleOpen(), NvSciSyncModuleClose) }?;
        SyncModule::new(self, handle)
    }
}

impl SyncModule {
    fn new(runtime: &Runtime, handle: Handle<sys::NvSciSyncModuleRec>) -> Result<Self> {
        let module = Self(Arc::new(Module {
            wait_contexts: Mutex::default(),
            handle,
            runtime: runtime.clone(),
        }));
        // DRIVE OS may forbid allocation once initialisation is over, so make the first one now.
        module.with_wait_context(|_| Ok(()))?;
        Ok(module)
    }

    /// Wraps a module that C code opened. The C code must still close it.
    ///
    /// # Safety
    /// `raw` comes from `runtime`'s libraries. It stays open until everything made from the result
    /// is dropped, and every engine with which its objects were registered is closed.
    pub unsafe fn from_raw(runtime: &Runtime, raw: sys::NvSciSyncModule) -> Result<Self> {
        // SAFETY: the caller's promise.
        Self::new(runtime, unsafe { Handle::new(raw, None) }?)
    }

    /// The C handle, still owned by `self`.
    pub fn as_raw(&self) -> sys::NvSciSyncModule {
        self.0.handle.raw()
    }

    /// An empty list, for another library (CUDA, a camera) to fill through [`AttrList::as_raw`].
    #[doc(alias = "NvSciSyncAttrListCreate")]
    pub fn empty_attrs(&self) -> Result<AttrList> {
        // SAFETY: the module is open, and the list keeps it so.
        let handle = unsafe {
            create!(self.functions(), NvSciSyncAttrListCreate(self.as_raw()), NvSciSyncAttrListFree)
        }?;
        let module = self.clone();
        Ok(AttrList { handle, module })
    }

    /// The attributes that the CPU needs in a sync object, to use it in `role`.
    #[doc(alias = "NvSciSyncAttrListSetAttrs")]
    pub fn cpu_attrs(&self, role: Role) -> Result<AttrList> {
        fn pair<T>(key: sys::NvSciSyncAttrKey, value: &T) -> sys::NvSciSyncAttrKeyValuePair {
            sys::NvSciSyncAttrKeyValuePair {
                attrKey: key,
                value: ptr::from_ref(value).cast(),
                len: size_of::<T>(),
            }
        }
        let permission = sys::NvSciSyncAccessPerm::from(match role {
            Role::Signaler => sys::NvSciSyncAccessPerm_SignalOnly,
            Role::Waiter => sys::NvSciSyncAccessPerm_WaitOnly,
            Role::SignalerWaiter => sys::NvSciSyncAccessPerm_WaitSignal,
        });
        let pairs = [
            pair(sys::NvSciSyncAttrKey_NeedCpuAccess, &true),
            pair(sys::NvSciSyncAttrKey_RequiredPerm, &permission),
        ];
        let list = self.empty_attrs()?;
        // SAFETY: the list is live, and each value has its key's type and outlives the call.
        unsafe {
            call!(
                self.functions(),
                NvSciSyncAttrListSetAttrs(list.as_raw(), pairs.as_ptr(), pairs.len())
            )
        }?;
        Ok(list)
    }

    /// Merges the needs of an object's signaler and of all its waiters.
    #[doc(alias = "NvSciSyncAttrListReconcile")]
    pub fn reconcile(&self, lists: &[&AttrList]) -> Result<ReconciledAttrList> {
        for list in lists {
            self.runtime().require_same(list.module.runtime())?;
        }
        if lists.is_empty() || lists.iter().any(|list| list.module.as_raw() != self.as_raw()) {
            return Err(Error::invalid("reconciling takes one or more lists, all of this module"));
        }
        let raw: Vec<_> = lists.iter().map(|list| list.as_raw()).collect();
        let functions = self.functions();
        // SAFETY: the lists are live, and the call gives new lists of this module.
        let handle = unsafe {
            Handle::reconciled(functions.NvSciSyncAttrListFree, |out, conflicts| {
                call!(
                    functions,
                    NvSciSyncAttrListReconcile(raw.as_ptr(), raw.len(), out, conflicts)
                )
            })
        }?;
        let module = self.clone();
        Ok(ReconciledAttrList(AttrList { handle, module }))
    }

    /// Lends a context that no other wait is using.
    pub(crate) fn with_wait_context(
        &self,
        wait: impl FnOnce(sys::NvSciSyncCpuWaitContext) -> Result<()>,
    ) -> Result<()> {
        let idle = lock(&self.0.wait_contexts).pop();
        let context = match idle {
            Some(context) => context,
            // SAFETY: the module is open, and frees its contexts before it closes.
            None => unsafe {
                create!(
                    self.functions(),
                    NvSciSyncCpuWaitContextAlloc(self.as_raw()),
                    NvSciSyncCpuWaitContextFree
                )
            }?,
        };
        let result = wait(context.raw());
        lock(&self.0.wait_contexts).push(context);
        result
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.0.runtime
    }

    fn functions(&self) -> &Functions {
        self.runtime().functions()
    }
}

/// The attributes that one signaler or waiter needs in a sync object. See [`SyncModule`] for an
/// example.
#[derive(Debug)]
#[doc(alias = "NvSciSyncAttrList", alias = "NvSciSyncAttrListFree")]
pub struct AttrList {
    handle: Handle<sys::NvSciSyncAttrListRec>,
    module: SyncModule,
}

impl AttrList {
    /// Wraps a list that C code created. The C code must still free it.
    ///
    /// # Safety
    /// `raw` is an unreconciled list of `module`, and outlives the result.
    pub unsafe fn from_raw(module: &SyncModule, raw: sys::NvSciSyncAttrList) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe { Handle::new(raw, None) }?;
        let module = module.clone();
        Ok(Self { handle, module })
    }

    /// The C handle, still owned by `self`.
    pub fn as_raw(&self) -> sys::NvSciSyncAttrList {
        self.handle.raw()
    }
}

/// The merged attributes of a sync object's signaler and waiters, from [`SyncModule::reconcile`].
#[derive(Debug)]
pub struct ReconciledAttrList(AttrList);

impl ReconciledAttrList {
    /// Allocates a sync object with these attributes.
    #[doc(alias = "NvSciSyncObjAlloc")]
    pub fn alloc(&self) -> Result<SyncObj> {
        let module = &self.0.module;
        // SAFETY: the list is live and reconciled.
        let handle = unsafe {
            create!(module.functions(), NvSciSyncObjAlloc(self.as_raw()), NvSciSyncObjFree)
        }?;
        Ok(SyncObj::new(module, handle, Arc::default()))
    }

    /// The C handle, still owned by `self`.
    pub fn as_raw(&self) -> sys::NvSciSyncAttrList {
        self.0.as_raw()
    }
}

/// A sync object: a timeline whose points are [`Fence`](crate::Fence)s. See [`SyncModule`] for an
/// example.
///
/// Clones are the same object. Its fences, and engines with which it is registered, keep it alive.
#[derive(Debug, Clone)]
#[doc(alias = "NvSciSyncObj", alias = "NvSciSyncObjFree")]
pub struct SyncObj(Arc<Object>);

#[derive(Debug)]
struct Object {
    handle: Handle<sys::NvSciSyncObjRec>,
    module: SyncModule,
    /// Shared with duplicates, as the timeline is.
    has_signaler: Arc<AtomicBool>,
}

impl SyncObj {
    fn new(
        module: &SyncModule,
        handle: Handle<sys::NvSciSyncObjRec>,
        has_signaler: Arc<AtomicBool>,
    ) -> Self {
        let module = module.clone();
        Self(Arc::new(Object { handle, module, has_signaler }))
    }

    /// Wraps an object that C code allocated. The C code must still free it.
    ///
    /// # Safety
    /// `raw` is an object of `module`. It stays live until the result, its clones, fences and
    /// signaler are dropped, and every engine with which it was registered is closed.
    pub unsafe fn from_raw(module: &SyncModule, raw: sys::NvSciSyncObj) -> Result<Self> {
        // SAFETY: the caller's promise.
        let handle = unsafe { Handle::new(raw, None) }?;
        Ok(Self::new(module, handle, Arc::default()))
    }

    /// The C handle, still owned by `self`.
    pub fn as_raw(&self) -> sys::NvSciSyncObj {
        self.0.handle.raw()
    }

    /// Another handle to the same timeline, which an engine treats as a separate object.
    #[doc(alias = "NvSciSyncObjDup")]
    pub fn duplicate(&self) -> Result<Self> {
        // SAFETY: the object is live.
        let handle =
            unsafe { create!(self.functions(), NvSciSyncObjDup(self.as_raw()), NvSciSyncObjFree) }?;
        Ok(Self::new(self.module(), handle, self.0.has_signaler.clone()))
    }

    pub(crate) fn module(&self) -> &SyncModule {
        &self.0.module
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        self.module().runtime()
    }

    pub(crate) fn functions(&self) -> &Functions {
        self.module().functions()
    }

    pub(crate) fn has_signaler(&self) -> &AtomicBool {
        &self.0.has_signaler
    }
}
