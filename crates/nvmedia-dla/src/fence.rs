//! Fences, and the CPU's two ends of them: signaling and waiting.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::ffi::{call, lock};
use crate::{Error, Result, SciError, SyncObj, sys, teardown};

/// A point on a sync object's timeline. The fence *expires* when it is signaled, which ends the
/// waits for it. `Clone` duplicates it and `Drop` clears it.
///
/// See [`CpuSignaler`] for an example.
#[derive(Debug)]
#[doc(alias = "NvSciSyncFence", alias = "NvSciSyncFenceDup", alias = "NvSciSyncFenceClear")]
pub struct Fence(Arc<Filled>);

#[derive(Debug)]
struct Filled {
    raw: sys::NvSciSyncFence,
    object: SyncObj,
}

impl Fence {
    /// # Safety
    /// `fill` leaves its argument cleared, or a fence of `object` that nothing else will clear.
    pub(crate) unsafe fn filled_by(
        object: &SyncObj,
        fill: impl FnOnce(&mut sys::NvSciSyncFence) -> Result<()>,
    ) -> Result<Self> {
        let mut fence = Filled { raw: sys::NvSciSyncFence::default(), object: object.clone() };
        fill(&mut fence.raw)?;
        Ok(Self(Arc::new(fence)))
    }

    /// Duplicates a fence that C code filled. The C code must still clear the original.
    ///
    /// # Safety
    /// `raw` is cleared, or a valid fence of `object`.
    pub unsafe fn from_raw(object: &SyncObj, raw: &sys::NvSciSyncFence) -> Result<Self> {
        // SAFETY: the caller vouches for `raw`, and the duplicate is ours alone.
        unsafe {
            Self::filled_by(object, |out| call!(object.functions(), NvSciSyncFenceDup(raw, out)))
        }
    }

    /// The C fence, still owned by `self`. Copy it only with `NvSciSyncFenceDup`.
    pub fn as_raw(&self) -> &sys::NvSciSyncFence {
        &self.0.raw
    }

    /// The object on whose timeline the fence lies.
    pub fn object(&self) -> &SyncObj {
        &self.0.object
    }

    /// Blocks until the fence expires, or gives [`Error::Timeout`]. A zero timeout checks without
    /// waiting, and [`Duration::MAX`] waits for ever.
    ///
    /// A task's fence expires even if the task fails. [`Tensor::status`](crate::Tensor::status)
    /// tells whether it succeeded.
    #[doc(alias = "NvSciSyncFenceWait", alias = "NvSciSyncCpuWaitContextAlloc")]
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        const FOR_EVER: i64 = -1;
        const MAX_MICROS: i64 = i64::MAX / 1000;
        let micros = match i64::try_from(timeout.as_nanos().div_ceil(1000)) {
            Ok(micros @ ..=MAX_MICROS) => micros,
            _ => FOR_EVER,
        };
        let object = self.object();
        object.module().with_wait_context(|context| {
            // SAFETY: the fence keeps its object alive, and the context is lent to this wait alone.
            unsafe { call!(object.functions(), NvSciSyncFenceWait(self.as_raw(), context, micros)) }
                .map_err(|error| match error {
                    Error::Sci { code: SciError::TIMEOUT, .. } => Error::Timeout(timeout),
                    error => explain_cpu_access(error, "Waiter"),
                })
        })
    }
}

impl Clone for Fence {
    fn clone(&self) -> Self {
        // SAFETY: `self` is a valid fence of its object.
        unsafe { Self::from_raw(self.object(), self.as_raw()) }.unwrap_or_else(|error| {
            // Nothing changes a filled fence, so the original serves as well.
            log::warn!("sharing a fence instead of duplicating it: {error}");
            Self(self.0.clone())
        })
    }
}

impl Drop for Filled {
    fn drop(&mut self) {
        if let Some(clear) = self.object.functions().NvSciSyncFenceClear {
            // SAFETY: the fence is cleared or ours to clear, and its object is live.
            unsafe { clear(&mut self.raw) };
        }
    }
}

/// With valid handles, a missing permission is the one cause of `BadParameter`.
fn explain_cpu_access(error: Error, role: &str) -> Error {
    match error {
        Error::Sci { code: SciError::BAD_PARAMETER, function } => Error::invalid(format!(
            "{function} needs an object that was reconciled with `cpu_attrs(Role::{role})`"
        )),
        error => error,
    }
}

/// Makes fences on an object, and expires them in the same order.
///
/// `Drop` signals the fences that have not expired, so that no engine waits for ever, and then
/// finishes the teardown of engines that were waiting for them.
///
/// ```
/// # use std::time::Duration;
/// # use nvmedia_dla::Role;
/// # let module = nvmedia_dla_emu::Emulator::new().runtime()?.sync_module()?;
/// let object = module.reconcile(&[&module.cpu_attrs(Role::SignalerWaiter)?])?.alloc()?;
/// let mut signaler = object.cpu_signaler()?;
/// let fence = signaler.next_fence()?;
/// assert!(fence.wait(Duration::ZERO).is_err());
/// signaler.signal()?;
/// fence.wait(Duration::ZERO)?;
/// # Ok::<(), nvmedia_dla::Error>(())
/// ```
#[derive(Debug)]
pub struct CpuSignaler {
    object: SyncObj,
    unsignaled: u64,
}

impl SyncObj {
    /// The object's one signaler. The lists that were reconciled for the object must give the CPU a
    /// signaler's [`Role`](crate::Role).
    pub fn cpu_signaler(&self) -> Result<CpuSignaler> {
        // Acquire: the previous signaler's last signals come before our first fence.
        if self.has_signaler().swap(true, Ordering::Acquire) {
            return Err(Error::OutOfOrder(
                "the object already has a `CpuSignaler`; drop that first",
            ));
        }
        Ok(CpuSignaler { object: self.clone(), unsignaled: 0 })
    }
}

impl CpuSignaler {
    /// A fence that expires after all earlier ones, at a call of [`signal`](Self::signal).
    #[doc(alias = "NvSciSyncObjGenerateFence")]
    pub fn next_fence(&mut self) -> Result<Fence> {
        let object = &self.object;
        // SAFETY: the object is live, and the call fills in a new fence of it.
        let fence = unsafe {
            Fence::filled_by(object, |out| {
                call!(object.functions(), NvSciSyncObjGenerateFence(object.as_raw(), out))
            })
        }
        .map_err(|error| explain_cpu_access(error, "Signaler"))?;
        self.unsignaled += 1;
        lock(object.runtime().deferred()).unsignaled += 1;
        Ok(fence)
    }

    /// Expires the oldest fence that has not expired yet.
    #[doc(alias = "NvSciSyncObjSignal")]
    pub fn signal(&mut self) -> Result<()> {
        if self.unsignaled == 0 {
            return Err(Error::OutOfOrder("there is no fence to signal; call `next_fence` first"));
        }
        // SAFETY: the object is live.
        unsafe { call!(self.object.functions(), NvSciSyncObjSignal(self.object.as_raw())) }?;
        self.unsignaled -= 1;
        lock(self.object.runtime().deferred()).unsignaled -= 1;
        Ok(())
    }
}

impl Drop for CpuSignaler {
    fn drop(&mut self) {
        while self.unsignaled > 0 {
            if let Err(error) = self.signal() {
                log::error!("{} fences will never expire: {error}", self.unsignaled);
                break;
            }
        }
        self.object.has_signaler().store(false, Ordering::Release);
        lock(self.object.runtime().deferred()).unsignaled -= self.unsignaled;
        teardown::resume_deferred(self.object.runtime());
    }
}
