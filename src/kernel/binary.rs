//! Compiled device code.

use std::ffi::CString;
use std::fs::{self, File};
use std::mem::ManuallyDrop;
use std::path::{self, Path};
use std::sync::Arc;
use std::{fmt, io};

use super::function::load_code;
use super::{BinaryOptions, Kernel};
use crate::call::{Handle, call};
use crate::device::{Device, Resource};
use crate::error::{Error, ErrorCode, Result};
use crate::ledger::Object;
use crate::sys;

/// Compiled kernels, loaded on one device. It is unloaded once its kernels are dropped too, and
/// the launches and graphs that use them are over.
///
/// ```
/// # aclrt_emu::register_kernel("add", &[8, 8, 8, 4], |_| Ok(()));
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// # let image = aclrt_emu::image();
/// let binary = device.load_binary(&image)?;
/// assert_eq!(binary.kernel("add")?.name(), "add");
/// assert!(binary.kernel("subtract").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclrtBinHandle", "aclrtBinaryUnLoad"))]
pub struct Binary {
    resource: Arc<Resource>,
    raw: Handle,
    lazy: bool,
}

impl Device {
    /// Loads an ELF image. The runtime parses it and the device runs it, so it is trusted, like
    /// any code that a program loads.
    #[doc(alias = "aclrtBinaryLoadFromData")]
    pub fn load_binary(&self, image: &[u8]) -> Result<Binary> {
        self.load_binary_with(image, BinaryOptions::new())
    }

    /// Like [`load_binary`](Self::load_binary), with options.
    #[doc(alias = "aclrtBinaryLoadFromData")]
    pub fn load_binary_with(&self, image: &[u8], options: BinaryOptions) -> Result<Binary> {
        options.require_fit_for_bytes()?;
        if image.is_empty() {
            return Err(Error::invalid("the kernel image is empty"));
        }
        if !image.starts_with(b"\x7fELF") {
            return Err(Error::invalid(
                "the kernel image is not an ELF file: source code needs `Device::compile`",
            ));
        }
        // The runtime keeps our pointer if it cannot make its own copy.
        let image = image.to_vec();
        let (bytes, len, mut raw) = (image.as_ptr().cast(), image.len(), Handle::NULL);
        self.create(|| {
            // SAFETY: `raw` and the options outlive the call, and `image` the binary.
            options.with_raw(|options| unsafe {
                call!(self, aclrtBinaryLoadFromData(bytes, len, options, raw.out()))
            })
        })?;
        Ok(Binary::owning(self, raw, options, image))
    }

    /// Loads an object file, which is trusted as [`load_binary`](Self::load_binary)'s image is. The
    /// runtime also reads a JSON file with the same stem, if there is one.
    #[doc(alias = "aclrtBinaryLoadFromFile")]
    pub fn load_binary_file(&self, path: impl AsRef<Path>) -> Result<Binary> {
        self.load_binary_file_with(path, BinaryOptions::new())
    }

    /// Like [`load_binary_file`](Self::load_binary_file), with options.
    #[doc(alias = "aclrtBinaryLoadFromFile")]
    pub fn load_binary_file_with(
        &self,
        path: impl AsRef<Path>,
        options: BinaryOptions,
    ) -> Result<Binary> {
        options.require_fit_for_file()?;
        let path = path.as_ref();
        let absolute =
            loadable(path).map_err(|cause| Error::BinaryFile { path: path.into(), cause })?;
        let mut raw = Handle::NULL;
        self.create(|| {
            // SAFETY: all three pointers outlive the call.
            options.with_raw(|options| unsafe {
                call!(self, aclrtBinaryLoadFromFile(absolute.as_ptr(), options, raw.out()))
            })
        })?;
        Ok(Binary::owning(self, raw, options, Vec::new()))
    }
}

/// The absolute path that the runtime asks for. It has one code for all that is checked here.
fn loadable(path: &Path) -> io::Result<CString> {
    let refuse = |reason| Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return refuse("it is not a regular file");
    }
    if metadata.len() == 0 {
        return refuse("the file is empty");
    }
    File::open(path)?;
    let absolute = path::absolute(path)?.into_os_string();
    Ok(CString::new(absolute.into_encoded_bytes())?)
}

impl Binary {
    /// `image` is kept until the binary is unloaded, and for good if that never happens.
    fn owning(device: &Device, raw: Handle, options: BinaryOptions, image: Vec<u8>) -> Self {
        let image = ManuallyDrop::new(image);
        let object = Object::new(device.context(), "a binary", move |context| {
            // SAFETY: the ledger drops this once no kernel, work or graph uses the code.
            unsafe { call!(context, aclrtBinaryUnLoad(raw.get())) }?;
            drop(ManuallyDrop::into_inner(image));
            Ok(())
        });
        Self { resource: Resource::new(device, Some(object)), raw, lazy: options.lazy }
    }

    /// Looks a kernel up by its symbol, which is its name in the source if that is `extern "C"`.
    #[doc(alias("aclrtBinaryGetFunction", "aclrtGetFunctionAddr"))]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let unknown = || Error::invalid(format!("the binary has no kernel named {name:?}"));
        let symbol = CString::new(name).map_err(|_| unknown())?;
        let mut raw = Handle::NULL;
        // SAFETY: the binary is live, and both pointers outlive the call.
        match unsafe {
            call!(self.device(), aclrtBinaryGetFunction(self.raw.get(), symbol.as_ptr(), raw.out()))
        } {
            Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => return Err(unknown()),
            found => found?,
        }
        if self.lazy {
            load_code(self.device(), raw)?;
        }
        Kernel::new(self.resource.clone(), raw, name.into())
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
        f.debug_struct("Binary").field("raw", &self.as_raw()).field("device", &device).finish()
    }
}
