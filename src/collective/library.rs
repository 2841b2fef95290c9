//! Loading HCCL, and calling it.

use std::ffi::CStr;
use std::sync::Arc;

use crate::call::{Context, recent_message, refuse_in_callback};
use crate::device::Device;
use crate::error::{Error, ErrorCode, Exhausted, Failure, Result};
use crate::sys::{self, Api, Library};

/// Like [`call!`](crate::call::call), for a function of HCCL. Needs an `unsafe` block.
macro_rules! hccl {
    ($hccl:expr, $context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $hccl.call($context, stringify!($function), |api| {
            api.$function.map(|function| function($($argument),*))
        })
    };
}
pub(super) use hccl;

pub(super) struct Hccl(Library);

impl Hccl {
    /// The HCCL that belongs with the device's runtime, loaded on first use.
    pub fn of(device: &Device) -> Result<Arc<Self>> {
        refuse_in_callback()?;
        let load = |runtime: &Library| Ok(Self(runtime.companion("libhccl.so", c"HcclAllReduce")?));
        device.shared().extension(load)
    }

    /// `invoke` gives the function's result, or `None` if the library lacks it.
    pub fn call(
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
        let parts = [summary.as_str(), detail].into_iter();
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let failure =
            Failure { function, code: ErrorCode::new(result as i32), message: parts.join(": ") };
        match result {
            sys::HCCL_E_NOT_SUPPORT => Error::Unsupported { function, reason: failure.message },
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
