//! Loading HCCL, and calling it.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::Arc;
use std::{panic, thread};

use crate::call::{Context, recent_message, require_callable};
use crate::device::Device;
use crate::error::{Error, ErrorCode, Exhausted, Failure, Result, without_name};
use crate::sys::{self, Api, Library};

/// Like [`call!`](crate::call::call), for a function of HCCL. Needs an `unsafe` block, and may
/// evaluate the arguments on another thread.
macro_rules! hccl {
    ($hccl:expr, $context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $hccl.call($context, stringify!($function), |api| {
            api.$function.map(|function| function($($argument),*))
        })
    };
}
pub(super) use hccl;

thread_local! {
    /// The device that HCCL takes this thread to serve.
    static SERVED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The device that HCCL takes this thread to serve, after a call for `device`.
pub(super) fn serve(device: usize) -> usize {
    let served = SERVED.get().unwrap_or(device);
    SERVED.set(Some(served));
    served
}

/// A call with its raw pointers, on the way to another thread.
struct Lent<F>(F);

// SAFETY: only `Hccl::call` makes one, and its caller vouches for the closure.
unsafe impl<F> Send for Lent<F> {}

impl<F> Lent<F> {
    /// A method, so that a closure captures the wrapper and not its field.
    fn into_inner(self) -> F {
        self.0
    }
}

pub(super) struct Hccl(Library);

impl Hccl {
    /// The HCCL that belongs with the device's runtime, loaded on first use.
    pub fn of(device: &Device) -> Result<Arc<Self>> {
        require_callable()?;
        let load = |runtime: &Library| Ok(Self(runtime.companion("libhccl.so", c"HcclAllReduce")?));
        device.shared().extension(load).cloned()
    }

    /// `invoke` gives the function's result, or `None` if the library lacks it.
    ///
    /// HCCL remembers the first device that it sees on a thread, and its operations go on using that
    /// one whatever the context. So a call for any other device runs on a thread of its own.
    ///
    /// # Safety
    ///
    /// `invoke` must be safe to run on another thread while this one waits.
    pub unsafe fn call(
        &self,
        context: &Context,
        function: &'static str,
        invoke: impl FnOnce(&Api) -> Option<sys::HcclResult>,
    ) -> Result<()> {
        require_callable()?;
        if serve(context.device) == context.device {
            return self.call_here(context, function, invoke);
        }
        let invoke = Lent(invoke);
        let call = || self.call_here(context, function, invoke.into_inner());
        thread::scope(|scope| {
            let helper = thread::Builder::new().name("aclrt-hccl".into()).spawn_scoped(scope, call);
            let helper = helper.map_err(|error| {
                let detail =
                    format!("cannot start a thread for device {}: {error}", context.device);
                self.error(function, sys::HCCL_E_SYSCALL, &detail)
            })?;
            helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
        })
    }

    fn call_here(
        &self,
        context: &Context,
        function: &'static str,
        invoke: impl FnOnce(&Api) -> Option<sys::HcclResult>,
    ) -> Result<()> {
        let _restore = context.enter()?;
        match invoke(self.0.api()) {
            Some(sys::HCCL_SUCCESS) => Ok(()),
            Some(result) => Err(self.error(function, result, &recent_message(&context.library))),
            None => Err(Error::missing(function)),
        }
    }

    /// HCCL numbers its results apart from the runtime's, so they are sorted here.
    #[cold]
    pub fn error(&self, function: &'static str, result: sys::HcclResult, detail: &str) -> Error {
        let summary = self.describe(result);
        let detail = without_name(detail, function);
        let parts = [summary.as_str(), detail].into_iter();
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let failure = Failure::new(function, ErrorCode::new(result as i32), parts.join(": "));
        match result {
            sys::HCCL_E_NOT_SUPPORT => {
                Error::Unsupported { function, reason: failure.answer(), code: Some(failure.code) }
            }
            sys::HCCL_E_OOM => Error::OutOfResources { resource: Exhausted::Memory, failure },
            _ => Error::Runtime(failure),
        }
    }

    fn describe(&self, result: sys::HcclResult) -> String {
        let describe = self.0.api().HcclGetErrorString;
        // SAFETY: the function takes only a number.
        match describe.map(|describe| unsafe { describe(result) }) {
            Some(text) if !text.is_null() => {
                // SAFETY: the text is a C string in the library's constant data.
                let text = unsafe { CStr::from_ptr(text) };
                text.to_string_lossy().into_owned()
            }
            _ => String::new(),
        }
    }
}
