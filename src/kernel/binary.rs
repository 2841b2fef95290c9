//! Compiled device code.

use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::{fmt, ptr};

use super::Kernel;
use crate::call::{Handle, call};
use crate::device::{Device, Resource};
use crate::error::{Error, ErrorCode, Result};
use crate::ledger::Object;
use crate::sys;

/// Compiled kernels, loaded on one device. It is unloaded once its kernels are dropped too, and
/// the launches and graphs that use them are over.
#[derive(Clone)]
pub struct Binary {
    resource: Arc<Resource>,
    raw: Handle,
}

impl Device {
    /// Loads an ELF image. The runtime parses it and the device runs it, so it is trusted, like
    /// any code that a program loads.
    #[doc(alias = "aclrtBinaryLoadFromData")]
    pub fn load_binary(&self, image: &[u8]) -> Result<Binary> {
        if image.is_empty() {
            return Err(Error::invalid("the kernel image is empty"));
        }
        // The runtime keeps our pointer if it cannot make its own copy.
        let image = image.to_vec();
        let mut raw = Handle::NULL;
        // SAFETY: `raw` outlives the call, and `image` the binary.
        self.create(|| unsafe {
            call!(
                self,
                aclrtBinaryLoadFromData(image.as_ptr().cast(), image.len(), ptr::null(), raw.out())
            )
        })?;
        // A binary that is leaked keeps its image.
        let image = ManuallyDrop::new(image);
        let object = Object::new(self.context(), "a binary", move |context| {
            // SAFETY: the ledger drops this once no kernel, work or graph uses the code.
            unsafe { call!(context, aclrtBinaryUnLoad(raw.get())) }?;
            drop(ManuallyDrop::into_inner(image));
            Ok(())
        });
        Ok(Binary {
            resource: Resource::new(self, Some(object)),
            raw,
        })
    }
}

impl Binary {
    /// Looks a kernel up by its symbol name.
    #[doc(alias = "aclrtBinaryGetFunction")]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let unknown = || Error::invalid(format!("the binary has no kernel named {name:?}"));
        let symbol = CString::new(name).map_err(|_| unknown())?;
        let mut raw = Handle::NULL;
        // SAFETY: the binary is live, and both pointers outlive the call.
        match unsafe {
            call!(
                self.device(),
                aclrtBinaryGetFunction(self.raw.get(), symbol.as_ptr(), raw.out())
            )
        } {
            Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => Err(unknown()),
            found => found.and_then(|()| Kernel::new(self.resource.clone(), raw, name.into())),
        }
    }

    /// The device that the binary is loaded on.
    pub fn device(&self) -> &Device {
        &self.resource.device
    }

    /// The runtime's handle.
    pub fn as_raw(&self) -> sys::aclrtBinHandle {
        self.raw.get()
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device().index();
        f.debug_struct("Binary")
            .field("raw", &self.as_raw())
            .field("device", &device)
            .finish()
    }
}
