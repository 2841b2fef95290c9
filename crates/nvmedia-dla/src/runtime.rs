//! The loaded libraries.

use std::any::Any;
use std::path::{self, Path};
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use crate::ffi::{Handle, call, create, lock};
use crate::sys::{self, Functions, loader};
use crate::teardown::Deferred;
use crate::{Error, Result};

/// A version of the DLA synchronisation interface.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "NvMediaVersion")]
#[non_exhaustive]
pub struct Version {
    /// Changes when compatibility breaks.
    pub major: u8,
    /// Changes when something is added.
    pub minor: u8,
}

impl Version {
    /// The version that the crate is written to, and the oldest that it loads.
    #[doc(alias = "NVMEDIA_DLA_NVSCISYNC_VERSION_MAJOR")]
    #[doc(alias = "NVMEDIA_DLA_NVSCISYNC_VERSION_MINOR")]
    pub const HEADER: Self = Self::new(
        sys::NVMEDIA_DLA_NVSCISYNC_VERSION_MAJOR as u8,
        sys::NVMEDIA_DLA_NVSCISYNC_VERSION_MINOR as u8,
    );

    /// Version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// NVIDIA's libraries, loaded. Load once and clone, because objects from two runtimes cannot be
/// used together.
///
/// ```
/// use nvmedia_dla::{Runtime, Version};
///
/// match Runtime::load() {
///     Ok(runtime) => assert!(runtime.version() >= Version::HEADER),
///     Err(error) => eprintln!("{error}"), // names every place tried
/// }
/// ```
#[derive(Clone)]
pub struct Runtime(Arc<Shared>);

struct Shared {
    functions: Functions,
    version: Version,
    buffer_module: Handle<sys::NvSciBufModuleRec>,
    device: Option<Handle<sys::NvMediaDevice>>,
    deferred: Mutex<Deferred>,
    _provider: Box<dyn Any + Send + Sync>,
}

impl Runtime {
    /// Loads the libraries from the dynamic linker's path, or else from Jetson's directories.
    /// They are trusted like linked code, and never unloaded.
    pub fn load() -> Result<Self> {
        Self::load_first(&loader::DEFAULT_DIRECTORIES)
    }

    /// Like [`load`](Self::load), from this directory alone.
    pub fn load_from(directory: impl AsRef<Path>) -> Result<Self> {
        let directory = directory.as_ref();
        let absolute = path::absolute(directory)
            .map_err(|error| Error::invalid(format!("cannot load from {directory:?}: {error}")))?;
        Self::load_first(&[absolute])
    }

    fn load_first(directories: &[impl AsRef<Path>]) -> Result<Self> {
        let functions = loader::load(directories)?;
        // SAFETY: these are NVIDIA's functions, from libraries that are never unloaded.
        unsafe { Self::from_functions(functions, ()) }
    }

    /// Uses another implementation of the C functions, such as an emulator. `provider` is dropped
    /// after the last call.
    ///
    /// # Safety
    /// Each function behaves as NVIDIA documents, for as long as `provider` lives.
    pub unsafe fn from_functions(
        functions: Functions,
        provider: impl Any + Send + Sync,
    ) -> Result<Self> {
        if let Some(name) = functions.first_missing() {
            return Err(Error::Unsupported(name));
        }
        let mut raw = sys::NvMediaVersion::default();
        // SAFETY: `raw` has room for the longest form of the version.
        unsafe { call!(functions, NvMediaDlaNvSciSyncGetVersion(&mut raw)) }?;
        let version = Version::new(raw.major, raw.minor);
        if version.major != Version::HEADER.major || version < Version::HEADER {
            return Err(Error::IncompatibleVersion(version));
        }
        init_tensor_library(&functions)?;
        let device = match functions.NvMediaDeviceCreate {
            Some(create) if version < Version::new(1, 6) => {
                // SAFETY: the call has no preconditions, and gives null or a device of our own.
                let device = unsafe { Handle::new(create(), functions.NvMediaDeviceDestroy) };
                Some(device.map_err(|_| Error::no_handle("NvMediaDeviceCreate"))?)
            }
            _ => None,
        };
        // SAFETY: the call has no preconditions.
        let buffer_module =
            unsafe { create!(functions, NvSciBufModuleOpen(), NvSciBufModuleClose) }?;
        Ok(Self(Arc::new(Shared {
            functions,
            version,
            buffer_module,
            device,
            deferred: Mutex::default(),
            _provider: Box::new(provider),
        })))
    }

    /// The libraries' version of the synchronisation interface.
    #[doc(alias = "NvMediaDlaNvSciSyncGetVersion")]
    pub fn version(&self) -> Version {
        self.0.version
    }

    /// The C functions, for use with raw handles.
    pub fn functions(&self) -> &Functions {
        &self.0.functions
    }

    pub(crate) fn buffer_module(&self) -> sys::NvSciBufModule {
        self.0.buffer_module.raw()
    }

    pub(crate) fn device(&self) -> *mut sys::NvMediaDevice {
        self.0.device.as_ref().map_or(ptr::null_mut(), Handle::raw)
    }

    pub(crate) fn deferred(&self) -> &Mutex<Deferred> {
        &self.0.deferred
    }

    /// One implementation's handles mean nothing to another.
    pub(crate) fn require_same(&self, other: &Self) -> Result<()> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ok(());
        }
        Err(Error::invalid(
            "the objects belong to different runtimes; load one `Runtime` and clone it",
        ))
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Runtime").field(&self.0.version).finish()
    }
}

/// Initialises each tensor library once. That is never undone, as C code may share the library.
fn init_tensor_library(functions: &Functions) -> Result<()> {
    static INITIALISED: Mutex<Vec<Option<usize>>> = Mutex::new(Vec::new());
    let library = functions.NvMediaTensorNvSciBufInit.map(|init| init as usize);
    let mut initialised = lock(&INITIALISED);
    if !initialised.contains(&library) {
        // SAFETY: the call has no preconditions.
        unsafe { call!(functions, NvMediaTensorNvSciBufInit()) }?;
        initialised.push(library);
    }
    Ok(())
}
