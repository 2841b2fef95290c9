//! A device, and the bookkeeping for what is made on it.

mod exclusion;
mod helpers;
mod identity;
mod monitor;
mod resource;
mod retained;
mod shared;
mod watchdog;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

pub(crate) use helpers::{Helper, Source};
pub use identity::{Utilization, Uuid};
pub use resource::Use;
pub(crate) use resource::{Resource, Uses};
pub(crate) use retained::{Claims, Retained};
pub(crate) use shared::Shared;
pub(crate) use watchdog::{Awaited, Watchdog};

use self::exclusion::Locks;
use self::helpers::Helpers;
use crate::call::{
    Caller, Context, Handle, Restore, call, check, current_context, require_callable,
};
use crate::error::{Error, Exhausted, Result};
use crate::fork;
use crate::kernel::Residents;
use crate::ledger::{Heap, Ledger, Unreported};
use crate::memory::Cache;
use crate::product::Product;
use crate::quirk::{Quirk, Quirks};
use crate::sys::{self, Api};
use crate::user_code::{Quiet, log};

/// One Ascend device, through its primary context. Clones are cheap and equal.
///
/// Streams, memory, events, binaries and graphs are made here. Each keeps the device open, can be
/// used and dropped on any thread, and leaves a different current context as it found it.
///
/// ```
/// let device = aclrt_emu::runtime()?.device(0)?;
/// let memory = device.memory()?;
/// println!("{} ({}): {} of {} bytes free", device.name(), device.product(), memory.free, memory.total);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclrtContext", "aclrtGetCurrentContext", "aclrtSetCurrentContext"))]
#[doc(alias("aclrtExceptionInfoCallbackRegister", "aclrtExceptionInfoCallbackUnregister"))]
#[doc(alias("aclrtGetDeviceIdFromExceptionInfo", "aclrtGetErrorCodeFromExceptionInfo"))]
#[doc(alias("aclrtGetStreamIdFromExceptionInfo", "rtRegTaskFailCallbackByModule"))]
#[doc(alias = "aclrtGetFuncHandleFromExceptionInfo")]
#[doc(alias("CUcontext", "CudaContext"))]
pub struct Device(Arc<State>);

struct State {
    context: Context,
    shared: Arc<Shared>,
    name: String,
    product: Product,
    quirks: Quirks,
    cache: Cache,
    binaries: Residents,
    errors: Unreported,
    /// The ledger hears of a failed task before any work behind it ends.
    reports_failures: bool,
    helpers: Helpers,
    peers: Mutex<BTreeSet<usize>>,
    locks: Locks,
}

/// A device's memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// What can still be allocated.
    pub free: usize,
    /// All that applications can use.
    pub total: usize,
}

/// How many cores of each kind a device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CoreCounts {
    /// AI Cores.
    pub ai_cores: u32,
    /// Cube (matrix) cores.
    pub cube_cores: u32,
    /// Vector cores: the natural block count for an element-wise kernel.
    pub vector_cores: u32,
}

impl Device {
    /// Takes a reference on the device, which only a shutdown gives back.
    pub(crate) fn open(shared: &Arc<Shared>, index: usize) -> Result<Self> {
        let (library, is_monitored) = (&*shared.library, shared.start_monitor()?);
        let _restore = Restore { library, context: current_context(library)? };
        // SAFETY: the call takes only a number.
        unsafe { call!(library, aclrtSetDevice(index as i32)) }?;
        let mut raw = Handle::NULL;
        // SAFETY: `raw` outlives the call.
        if let Err(error) = unsafe { call!(library, aclrtGetCurrentContext(raw.out())) } {
            // SAFETY: this gives back the reference just taken, on which nothing was made.
            if let Err(error) = unsafe { call!(library, aclrtResetDevice(index as i32)) } {
                log!(Warn, "leaked a reference on device {index}: {error}");
            }
            return Err(error);
        }
        let (library, users) = (shared.library.clone(), Arc::default());
        Ok(Self::new(shared, Context { library, raw, device: index, users }, is_monitored))
    }

    /// Lets go of the streams, memory and binaries that the device keeps for later use. This must be
    /// its last handle.
    pub(crate) fn renew(self) -> Self {
        let renewed = Self::new(self.shared(), self.context().clone(), self.reports_failures());
        renewed.peers().lock().clone_from(&self.peers().lock());
        renewed
    }

    fn new(shared: &Arc<Shared>, context: Context, is_monitored: bool) -> Self {
        let (name, product) = shared.soc_name();
        let quirks = Quirks::of(shared.library.api(), product);
        Self(Arc::new(State {
            context,
            shared: shared.clone(),
            name,
            product,
            quirks,
            cache: Cache::default(),
            binaries: Residents::default(),
            errors: Unreported::default(),
            reports_failures: is_monitored && !quirks.has(Quirk::RunsPastFailures),
            helpers: Helpers::default(),
            peers: Mutex::default(),
            locks: Locks::default(),
        }))
    }

    /// The index that opened this device.
    #[doc(alias = "aclrtGetDevice")]
    pub fn index(&self) -> usize {
        self.0.context.device
    }

    /// The chip's name, such as `Ascend910B3`. CANN has one for all devices; it may be empty.
    #[doc(alias = "aclrtGetSocName")]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The product family, which sets the limits and features.
    pub fn product(&self) -> Product {
        self.0.product
    }

    /// Free and total device memory. What the [`Pool`](crate::Pool) caches counts as used.
    #[doc(alias = "aclrtGetMemInfo")]
    #[doc(alias("cudaMemGetInfo", "mem_get_info"))]
    pub fn memory(&self) -> Result<MemoryInfo> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: both outputs outlive the call. Products without HBM answer for their DDR.
        unsafe { call!(self, aclrtGetMemInfo(sys::ACL_HBM_MEM, &mut free, &mut total)) }?;
        Ok(MemoryInfo { free, total })
    }

    /// The number of cores of each kind.
    #[doc(alias = "aclrtGetDeviceInfo")]
    pub fn cores(&self) -> Result<CoreCounts> {
        let count = |attribute| self.attribute(attribute).map(|count| count as u32);
        Ok(CoreCounts {
            ai_cores: count(sys::ACL_DEV_ATTR_AICORE_CORE_NUM)?,
            cube_cores: count(sys::ACL_DEV_ATTR_CUBE_CORE_NUM)?,
            vector_cores: count(sys::ACL_DEV_ATTR_VECTOR_CORE_NUM)?,
        })
    }

    /// Waits for every stream that this crate made or adopted on the device, dropped ones too, and
    /// gives the first error. Unlike the C call, this works while a capture is open.
    #[doc(alias = "aclrtSynchronizeDevice")]
    #[doc(alias = "cudaDeviceSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.ledger().waiting(|| self.ledger().synchronize_device(self.index(), None))
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`Error::Timeout`] once `timeout`
    /// has passed for all the streams together. The error names a stream that is still busy.
    #[doc(alias = "aclrtSynchronizeDeviceWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.ledger().waiting(|| self.ledger().synchronize_device(self.index(), Some(timeout)))
    }

    /// Runs `body` with this device's primary context current, as the calls of other C libraries
    /// need. A different context that was current before is put back, also after a panic.
    ///
    /// To queue work with such a library, use [`Stream::enqueue_raw`](crate::Stream::enqueue_raw).
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let (get, mut index) = (device.library().api().aclrtGetDevice.unwrap(), -1);
    /// // SAFETY: `index` outlives the call.
    /// device.with_context(|| device.check("aclrtGetDevice", unsafe { get(&mut index) }))??;
    /// assert_eq!(index, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_context<T>(&self, body: impl FnOnce() -> T) -> Result<T> {
        let _restore = self.context().enter()?;
        Ok(body())
    }

    /// Turns the code that a C function has just returned on this thread into a result, with the
    /// runtime's message.
    pub fn check(&self, function: &'static str, code: i32) -> Result<()> {
        fork::check()?;
        check(self.library(), function, Some(code)).map_err(|error| self.relieve(error))
    }

    /// The primary context. It must not be destroyed, nor the device reset by force.
    pub fn as_raw(&self) -> sys::aclrtContext {
        self.0.context.raw.get()
    }

    /// The library that the device is reached through, for C calls on raw handles.
    pub fn library(&self) -> &sys::Library {
        &self.0.context.library
    }

    pub(crate) fn attribute(&self, attribute: sys::aclrtDevAttr) -> Result<i64> {
        let mut value = 0;
        // SAFETY: `value` outlives the call.
        unsafe { call!(self, aclrtGetDeviceInfo(self.index() as u32, attribute, &mut value)) }?;
        Ok(value)
    }

    #[inline(always)]
    pub(crate) fn context(&self) -> &Context {
        &self.0.context
    }

    #[inline(always)]
    pub(crate) fn ledger(&self) -> &Ledger {
        &self.0.shared.ledger
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }

    #[inline]
    pub(crate) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    pub(crate) fn binaries(&self) -> &Residents {
        &self.0.binaries
    }

    /// Where errors go that belong to no one stream. Any stream's synchronize returns them.
    pub(crate) fn errors(&self) -> &Unreported {
        &self.0.errors
    }

    pub(crate) fn reports_failures(&self) -> bool {
        self.0.reports_failures
    }

    pub(crate) fn helpers(&self) -> &Helpers {
        &self.0.helpers
    }

    /// The devices whose memory this one has been given access to.
    pub(crate) fn peers(&self) -> &Mutex<BTreeSet<usize>> {
        &self.0.peers
    }

    /// How many handles other than this one exist.
    pub(crate) fn other_handles(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    /// Whether the loaded release has `quirk` on this product.
    #[inline(always)]
    pub(crate) fn has(&self, quirk: Quirk) -> bool {
        self.0.quirks.has(quirk)
    }

    /// Checks that an object of `owner` can be used here.
    #[inline(always)]
    pub(crate) fn require_same(&self, owner: &Device) -> Result<()> {
        if self == owner { Ok(()) } else { Err(self.wrong_device(owner)) }
    }

    /// Checks that `owner` is at least a device of the same runtime.
    pub(crate) fn require_peer(&self, owner: &Device) -> Result<()> {
        if self.is_peer(owner) { Ok(()) } else { Err(self.wrong_device(owner)) }
    }

    fn is_peer(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0.shared, &other.0.shared)
    }

    #[cold]
    fn wrong_device(&self, owner: &Device) -> Error {
        let found = self.is_peer(owner).then(|| owner.index());
        Error::WrongDevice { expected: self.index(), found }
    }

    /// Makes a runtime object, which may need device memory.
    pub(crate) fn create<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.allocate(Heap::Device(self.index()), attempt)
    }

    /// Makes something that may need memory of `heap`. Doing so is when dropped objects are
    /// collected, and if the device has run out, all that have become idle are freed for a second
    /// attempt. If memory is still short, the pool is emptied, and dropped memory that queued work
    /// holds is waited for.
    pub(crate) fn allocate<T>(
        &self,
        heap: Heap,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        require_callable()?;
        let _quiet = Quiet::new();
        self.ledger().collect();
        let mut outcome = attempt();
        if let Err(Error::OutOfResources { resource, .. }) = outcome {
            if resource == Exhausted::Streams {
                self.helpers().release(self.ledger());
            }
            self.ledger().collect_all();
            outcome = attempt();
        }
        while outcome.as_ref().is_err_and(|error| error.is_out_of(Exhausted::Memory)) {
            let trimmed = heap != Heap::Pinned && self.cache().trim(self.ledger());
            if !trimmed && !self.ledger().wait_for_parked(heap)? {
                break;
            }
            outcome = attempt();
        }
        outcome
    }

    /// Empties the pool if a call that cannot be repeated, since it may have queued a part of its
    /// work, has run out of memory.
    #[cold]
    pub(crate) fn relieve(&self, error: Error) -> Error {
        if error.is_out_of(Exhausted::Memory) {
            let _quiet = Quiet::new();
            self.cache().trim(self.ledger());
        }
        error
    }
}

impl Caller for Device {
    #[inline(always)]
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()> {
        self.context().call(function, invoke)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        self.helpers.release(&self.shared.ledger);
        self.cache.close(&self.shared.ledger);
        self.binaries.release(&self.shared.ledger);
        if let Err(error) = self.errors.take() {
            log!(Error, "a device was closed with an error that nobody saw: {error}");
        }
    }
}

impl PartialEq for Device {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("index", &self.index()).field("name", &self.name()).finish()
    }
}
