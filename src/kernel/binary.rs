//! Compiled device code.

use std::ffi::{CString, OsString};
use std::fs::{self, File};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use super::function::load_code;
use super::image::{self, Signatures};
use super::resident::{Loaded, Origin};
use super::{BinaryOptions, Kernel};
use crate::call::{Handle, call, require_callable};
use crate::device::{Device, Resource};
use crate::error::{Error, ErrorCode, Result};
use crate::ledger::Object;
use crate::memory::zeroed_vec;
use crate::quirk::Quirk;
use crate::sys;

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// Compiled kernels, loaded on one device.
///
/// CANN can run an unloaded binary's code in place of a later binary's, so the code stays loaded
/// until [`Runtime::shutdown`](crate::Runtime::shutdown). Once the binary, its kernels and the work
/// that uses them are gone, the next load of the same image reuses that code, with its global
/// variables as they were left.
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
#[doc(alias("CUmodule", "CudaModule"))]
pub struct Binary {
    resource: Arc<Resource>,
    raw: Handle,
    lazy: bool,
    signatures: Arc<Signatures>,
}

impl Device {
    /// Loads an ELF image. The runtime parses it and the device runs it, so it is trusted, like
    /// any code that a program loads.
    #[doc(alias = "aclrtBinaryLoadFromData")]
    #[doc(alias("cuModuleLoadData", "load_module"))]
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
        if !image.starts_with(ELF_MAGIC) {
            return Err(Error::invalid(
                "the kernel image is not an ELF file: source code needs `Device::compile`",
            ));
        }
        let signatures = image::inspect(image)
            .map_err(|why| Error::invalid(format!("cannot load the kernel image: {why}")))?;
        let handle = |loaded| Binary::new(self, loaded, options, signatures);
        // The runtime keeps our pointer if it cannot make its own copy.
        let mut copy = zeroed_vec(image.len())?;
        copy.copy_from_slice(image);
        let image = Arc::new(copy);
        let origin = Some(Origin::Bytes { image: image.clone(), options });
        if let Some(loaded) = self.unused_binary(&origin)? {
            return Ok(handle(loaded));
        }
        let (bytes, len, mut raw) = (image.as_ptr().cast(), image.len(), Handle::NULL);
        self.create(|| {
            // SAFETY: `raw` and the options outlive the call, and `image` the binary.
            options.with_raw(|options| unsafe {
                call!(self, aclrtBinaryLoadFromData(bytes, len, options, raw.out()))
            })
        })
        .map_err(|error| self.suggest_core_type(error, options))?;
        Ok(handle(self.own_binary(raw, origin, options, image)))
    }

    fn suggest_core_type(&self, mut error: Error, options: BinaryOptions) -> Error {
        if let Error::Runtime(failure) = &mut error
            && failure.code == ErrorCode::PARAM_INVALID
            && options.core_type.is_none()
            && self.has(Quirk::NeedsCoreType)
        {
            let hint = "before CANN 9.1, an image without kernel metadata needs `BinaryOptions::core_type`";
            failure.message = format!("{} ({hint})", failure.message).trim_start().into();
        }
        error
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
        let unreadable = |cause| Error::BinaryFile { path: path.into(), cause };
        let absolute = loadable(path).map_err(unreadable)?;
        let origin = origin_of(path, options).map_err(unreadable)?;
        let signatures = signatures_in(path, &origin).map_err(unreadable)?;
        let handle = |loaded| Binary::new(self, loaded, options, signatures);
        if let Some(loaded) = self.unused_binary(&origin)? {
            return Ok(handle(loaded));
        }
        let mut raw = Handle::NULL;
        self.create(|| {
            // SAFETY: all three pointers outlive the call.
            options.with_raw(|options| unsafe {
                call!(self, aclrtBinaryLoadFromFile(absolute.as_ptr(), options, raw.out()))
            })
        })?;
        // If the file has changed meanwhile, nobody knows which version the runtime read.
        let unchanged = origin_of(path, options).is_ok_and(|after| after == origin);
        Ok(handle(self.own_binary(raw, origin.filter(|_| unchanged), options, Arc::default())))
    }

    fn unused_binary(&self, origin: &Option<Origin>) -> Result<Option<Loaded>> {
        require_callable()?;
        // Launches that have ended let go of their binaries here.
        self.ledger().collect();
        Ok(self.binaries().unused(origin))
    }

    /// `image` is kept until the binary is unloaded, and for good if that never happens.
    fn own_binary(
        &self,
        raw: Handle,
        origin: Option<Origin>,
        options: BinaryOptions,
        image: Arc<Vec<u8>>,
    ) -> Loaded {
        let image = ManuallyDrop::new(image);
        let object = Object::new(self.context(), "a binary", move |context| {
            // SAFETY: the ledger drops this once no kernel, work or graph uses the code.
            unsafe { call!(context, aclrtBinaryUnLoad(raw.get())) }?;
            drop(ManuallyDrop::into_inner(image));
            Ok(())
        });
        let loaded = Loaded { raw, object: Arc::new(object) };
        // AI CPU kernels are shared libraries, which the device finds by name and not by address.
        if self.has(Quirk::RunsUnloadedCode) && options.ai_cpu.is_none() {
            self.binaries().keep(origin, loaded.clone());
        }
        loaded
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

/// What the runtime would read for `path`. `None` for AI CPU kernels, and if the JSON file is there
/// but cannot be read.
fn origin_of(path: &Path, options: BinaryOptions) -> io::Result<Option<Origin>> {
    if options.ai_cpu.is_some() {
        return Ok(None);
    }
    let real = fs::canonicalize(path)?;
    // The runtime cuts at the last dot of the whole path, even if that is in a folder's name.
    let bytes = real.as_os_str().as_bytes();
    let stem = &bytes[..bytes.iter().rposition(|&byte| byte == b'.').unwrap_or(0)];
    let json = PathBuf::from(OsString::from_vec([stem, b".json"].concat()));
    let Ok(json) = json.is_file().then(|| fs::read(json)).transpose() else {
        return Ok(None);
    };
    Ok(Some(Origin::File { image: fs::read(real)?, json, options }))
}

/// What the file says of its kernels. One for AI CPU kernels may be JSON, which says nothing.
fn signatures_in(path: &Path, origin: &Option<Origin>) -> io::Result<Signatures> {
    let bytes = match origin {
        Some(Origin::File { image, .. }) => image,
        _ => &fs::read(path)?,
    };
    if !bytes.starts_with(ELF_MAGIC) {
        return Ok(Signatures::new());
    }
    image::inspect(bytes).map_err(|why| io::Error::new(io::ErrorKind::InvalidData, why))
}

impl Binary {
    fn new(
        device: &Device,
        Loaded { raw, object }: Loaded,
        options: BinaryOptions,
        signatures: Signatures,
    ) -> Self {
        Self {
            resource: Resource::sharing(device, object),
            raw,
            lazy: options.lazy,
            signatures: Arc::new(signatures),
        }
    }

    /// Looks a kernel up by its symbol, which is its name in the source if that is `extern "C"`.
    #[doc(alias("aclrtBinaryGetFunction", "aclrtGetFunctionAddr"))]
    #[doc(alias("cuModuleGetFunction", "load_function"))]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let unknown = |why: &str| {
            let colon = if why.is_empty() { "" } else { ": " };
            Error::invalid(format!("the binary has no kernel named {name:?}{colon}{why}"))
        };
        let symbol = CString::new(name).map_err(|_| unknown(""))?;
        let mut raw = Handle::NULL;
        // SAFETY: the binary is live, and both pointers outlive the call.
        match unsafe {
            call!(self.device(), aclrtBinaryGetFunction(self.raw.get(), symbol.as_ptr(), raw.out()))
        } {
            Err(Error::Runtime(failure)) if failure.code == ErrorCode::PARAM_INVALID => {
                return Err(unknown(&failure.message));
            }
            found => found?,
        }
        if self.lazy {
            load_code(self.device(), raw)?;
        }
        let signature = self.signatures.get(name).cloned().unwrap_or_default();
        Kernel::new(self.resource.clone(), raw, name.into(), signature)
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
