//! A loaded library and its function table.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::Arc;

use super::shared_object::SharedObject;
use super::{Api, LoadError, installation, search};

type Lookup = dyn Fn(&CStr) -> Option<NonNull<c_void>> + Send + Sync;

/// CANN's runtime library, or anything else that provides its functions.
///
/// Loading a file runs its initialisers, so it trusts that file as linking to it would. A file
/// that was loaded is never unloaded: the runtime starts threads that outlive any handle to it.
///
/// ```
/// use aclrt::sys::{Library, LoadError};
///
/// let error = Library::open("/no/such/cann").unwrap_err();
/// assert!(matches!(error, LoadError::NotFound { .. }));
/// ```
pub struct Library {
    api: Api,
    lookup: Arc<Lookup>,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    File { found: PathBuf, real: PathBuf },
    Lookup { name: String },
}

impl Library {
    /// Finds and loads the installed runtime.
    ///
    /// If `ACLRT_LIBRARY` is set, that is [opened](Self::open) and nothing else is tried. Otherwise
    /// the order is the folders that `set_env.sh` exports, the system loader's path, and the usual
    /// install folders. An empty variable counts as unset.
    ///
    /// # Errors
    ///
    /// [`LoadError::NotFound`] if there is no CANN. A link-time stub is passed over, and so is a
    /// library for another processor on the loader's path; either is the error only if nothing
    /// follows it. A damaged installation ends the search, so that another version never takes its
    /// place unnoticed.
    pub fn find() -> Result<Self, LoadError> {
        search::installed_runtime().map(Self::from_object)
    }

    /// Loads the runtime from `path`: the library itself, its folder, or CANN's install folder.
    ///
    /// # Errors
    ///
    /// A [`LoadError`] that says what is at `path` instead.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        search::runtime_at(path.as_ref()).map(Self::from_object)
    }

    /// Makes a library out of functions that are already in the process, such as an emulator's.
    ///
    /// `name` stands for it in messages. `lookup` is kept until the library is dropped.
    ///
    /// # Safety
    ///
    /// Each address that `lookup` gives must be that of a function with the signature and behaviour
    /// that CANN gives to that name, and must stay callable until `lookup` is dropped.
    pub unsafe fn from_lookup(
        name: &str,
        lookup: impl Fn(&CStr) -> Option<NonNull<c_void>> + Send + Sync + 'static,
    ) -> Self {
        // SAFETY: the caller's promise is the one that `new` needs.
        unsafe { Self::new(Origin::Lookup { name: name.into() }, Arc::new(lookup)) }
    }

    /// The table of the library's functions.
    #[inline]
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// The address of any symbol, including those that [`Api`] has no field for.
    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        (self.lookup)(name)
    }

    /// The file that was loaded, with symbolic links resolved. `None` after
    /// [`from_lookup`](Self::from_lookup).
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File { real, .. } => Some(real),
            Origin::Lookup { .. } => None,
        }
    }

    /// The version that the installation around this library states.
    pub(crate) fn installed_version(&self) -> Option<String> {
        installation::version(self.path()?)
    }

    /// The folders in which [`companion`](Self::companion) looks first.
    #[cfg(feature = "ops")]
    pub(crate) fn folders(&self) -> Vec<&Path> {
        match &self.origin {
            Origin::File { found, real } => {
                found.parent().into_iter().chain(real.parent()).collect()
            }
            Origin::Lookup { .. } => Vec::new(),
        }
    }

    /// Another of CANN's libraries, recognised by its function `probe`.
    ///
    /// If this library has `probe` already, the result is a view of the same symbols. Otherwise
    /// `file` is opened: as it is if absolute, else beside this library or on the loader's path.
    pub(crate) fn companion(
        &self,
        file: impl AsRef<Path>,
        probe: &CStr,
    ) -> Result<Self, LoadError> {
        let file = file.as_ref();
        if self.symbol(probe).is_some() {
            return Ok(Self {
                api: self.api.clone(),
                lookup: Arc::clone(&self.lookup),
                origin: self.origin.clone(),
            });
        }
        match &self.origin {
            // Some installations gather links to several packages' libraries in one folder, so
            // the link's neighbours count as well as the file's.
            Origin::File { found, real } => {
                search::companion(file, probe, [found, real]).map(Self::from_object)
            }
            Origin::Lookup { name } => Err(LoadError::NotFound {
                library: file.display().to_string(),
                tried: vec![format!("{name}: it has no `{}`", probe.to_string_lossy())],
            }),
        }
    }

    fn from_object(object: SharedObject) -> Self {
        let origin = Origin::File { found: object.found.clone(), real: object.real.clone() };
        let object = std::mem::ManuallyDrop::new(object);
        // SAFETY: the file is trusted to be the CANN library that it appears to be, and
        // `ManuallyDrop` keeps it loaded for good.
        unsafe { Self::new(origin, Arc::new(move |name| object.symbol(name))) }
    }

    /// # Safety
    ///
    /// As for [`Self::from_lookup`].
    unsafe fn new(origin: Origin, lookup: Arc<Lookup>) -> Self {
        Self {
            // SAFETY: the caller vouches for the functions while `lookup` lives, and it is kept
            // beside the table.
            api: unsafe { Api::from_lookup(&*lookup) },
            lookup,
            origin,
        }
    }
}

/// The library's path, or the name given to [`Library::from_lookup`].
impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::File { real, .. } => real.display().fmt(f),
            Origin::Lookup { name } => name.fmt(f),
        }
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.to_string()).finish()
    }
}
