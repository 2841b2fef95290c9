//! Loading the model library, and calling it.

use crate::call::{Caller, require_callable};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::stream::RawObject;
use crate::sys::{self, Api, Library, LoadError};

/// A function of `api`, for those that [`call!`](crate::call::call) does not suit.
macro_rules! function {
    ($api:expr, $name:ident) => {
        $api.$name.ok_or_else(|| $crate::error::Error::missing(stringify!($name)))?
    };
}
pub(super) use function;

struct ModelLibrary(Library);

/// The library that loads and runs this device's models, for C calls on [`Model::as_raw`].
///
/// It is loaded on first use: `libacl_mdl.so`, or else the older `libascendcl.so`. A host with only
/// CANN's runtime package has neither, which gives [`Error::Load`].
///
/// [`Model::as_raw`]: super::Model::as_raw
pub fn library(device: &Device) -> Result<&Library> {
    require_callable()?;
    Ok(&device.shared().extension(|runtime| Ok(ModelLibrary(open(runtime)?)))?.0)
}

pub(crate) fn open(runtime: &Library) -> Result<Library, LoadError> {
    let open = |file| runtime.companion(file, c"aclmdlExecuteAsync");
    match open("libacl_mdl.so") {
        Err(absent @ LoadError::NotFound { .. }) => match open("libascendcl.so") {
            // In a release that has the newer library, the older one may lack the models.
            Err(LoadError::NotFound { .. } | LoadError::WrongLibrary { .. }) => Err(absent),
            older => older,
        },
        newer => newer,
    }
}

/// The model library of a device. It leaves the context alone, so it is for use inside
/// [`Device::with_context`] or raw work.
#[derive(Clone, Copy)]
pub(super) struct Calls<'a> {
    pub device: &'a Device,
    pub api: &'a Api,
}

impl<'a> Calls<'a> {
    pub fn of(device: &'a Device) -> Result<Self> {
        Ok(Self { device, api: library(device)?.api() })
    }

    /// Refuses the null with which `function` fails.
    pub fn made<T>(self, function: &'static str, object: *mut T) -> Result<*mut T> {
        let code = if object.is_null() { sys::ACL_ERROR_FAILURE } else { sys::ACL_SUCCESS };
        self.device.check(function, code).map(|()| object)
    }

    /// Owns an object that lives on the host, and that no queued work uses.
    ///
    /// # Safety
    ///
    /// `destroy` must be the function that destroys `object`, which nothing else may do.
    pub unsafe fn own<H: Copy + 'static>(
        self,
        object: H,
        destroy: (&'static str, unsafe extern "C" fn(H) -> sys::aclError),
    ) -> RawObject {
        // SAFETY: the caller vouches for the pair, and any thread may destroy such an object.
        unsafe { self.device.adopt_object("an object of the model library", object, destroy, 0) }
    }
}

impl Caller for Calls<'_> {
    #[inline]
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()> {
        self.device.check(function, invoke(self.api).ok_or_else(|| Error::missing(function))?)
    }
}
