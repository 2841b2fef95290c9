//! Opening one file with the system loader, and telling what is wrong with it.

use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

use super::preflight::{self, Unfit};
use super::{ACL_ERROR_COMPILING_STUB_MODE, Api, LoadError, installation};

/// The library that a search is for.
pub(super) struct Wanted<'a> {
    /// What messages call it.
    pub(super) library: &'a str,
    /// A function that it must have.
    pub(super) probe: &'a CStr,
    /// Whether it must not be mixed with another installation.
    pub(super) is_runtime: bool,
}

/// An open file that has the wanted function and is no stub.
pub(super) struct SharedObject {
    handle: libloading::Library,
    /// The path by which the file was reached.
    pub(super) found: PathBuf,
    /// That path with its links resolved.
    pub(super) real: PathBuf,
}

impl SharedObject {
    /// Opens `file`: an absolute path, or a bare name for the system loader to find.
    ///
    /// A file that is refused is unloaded again. A stub left in the process would be bound, by its
    /// name, to every library that later asks for the real one.
    pub(super) fn open(file: &Path, wanted: &Wanted<'_>) -> Result<Self, LoadError> {
        if file.is_absolute() {
            refuse_stub_folder(&resolve(file))?;
        }
        let dependencies = preflight::check(file).map_err(|unfit| {
            if unfit.path.ends_with(file) {
                return not_a_library(unfit);
            }
            LoadError::MissingDependency { path: file.into(), message: unfit.to_string() }
        })?;
        // Before loading, since an initialiser that meets another release ends the process.
        if wanted.is_runtime && file.is_absolute() {
            installation::refuse_mixed(file, dependencies)?;
        }
        // SAFETY: this runs the file's initialisers. Loading is documented as trusting the file.
        let handle = unsafe { libloading::Library::new(file) }
            .map_err(|error| classify(file, wanted, error.to_string()))?;
        let probe = symbol(&handle, wanted.probe).ok_or_else(|| LoadError::WrongLibrary {
            path: file.into(),
            library: wanted.library.into(),
            symbol: wanted.probe.to_string_lossy().into(),
        })?;
        let found = if file.is_absolute() {
            file.into()
        } else {
            file_containing(probe).unwrap_or_else(|| file.into())
        };
        let real = resolve(&found);
        refuse_stub_folder(&real)?;
        // And afterwards, for libraries that the process had already or that `ldconfig` lists.
        if wanted.is_runtime {
            let file_with = |function| file_containing(symbol(&handle, function)?);
            installation::refuse_mixed(
                &found,
                installation::LAYERS.into_iter().filter_map(file_with),
            )?;
        }
        if answers_as_stub(&handle) {
            return Err(LoadError::Stub { path: real });
        }
        Ok(Self { handle, found, real })
    }

    pub(super) fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        symbol(&self.handle, name)
    }
}

pub(super) fn not_a_library(Unfit { path, reason }: Unfit) -> LoadError {
    LoadError::NotALibrary { path, message: reason }
}

fn symbol(handle: &libloading::Library, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the symbol is read only as an address, which is right whatever it refers to.
    let address = unsafe { handle.get::<*mut c_void>(name.to_bytes_with_nul()) };
    NonNull::new(*address.ok()?)
}

fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn file_containing(address: NonNull<c_void>) -> Option<PathBuf> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` only compares the address. On success it fills `info`, whose file name is a
    // C string that lives as long as the library, which the caller holds open.
    let name = unsafe {
        if libc::dladdr(address.as_ptr(), info.as_mut_ptr()) == 0 {
            return None;
        }
        CStr::from_ptr(info.assume_init().dli_fname)
    };
    std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
}

/// CANN keeps its stubs in `devlib` and `devlib/linux/<arch>`. Knowing them by place avoids calling
/// one, which prints a complaint.
fn refuse_stub_folder(file: &Path) -> Result<(), LoadError> {
    let folder = |levels| file.ancestors().nth(levels).unwrap_or(Path::new(""));
    if folder(1).ends_with("devlib") || folder(2).ends_with("devlib/linux") {
        return Err(LoadError::Stub { path: file.into() });
    }
    Ok(())
}

/// Recognises a stub that was copied elsewhere, by a call that needs no initialisation or device.
fn answers_as_stub(handle: &libloading::Library) -> bool {
    // SAFETY: the file is trusted to be CANN's, and the table does not outlive `handle`.
    let api = unsafe { Api::from_lookup(|name| symbol(handle, name)) };
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    api.aclrtGetVersion.is_some_and(|get_version| {
        // SAFETY: the three integers outlive the call.
        unsafe { get_version(&mut major, &mut minor, &mut patch) == ACL_ERROR_COMPILING_STUB_MODE }
    })
}

/// Sorts a loader's message, which has the form `<the file at fault>: <reason>`.
fn classify(file: &Path, wanted: &Wanted<'_>, message: String) -> LoadError {
    let name = file.to_string_lossy();
    let folder = message
        .split_once(&format!("{name}: "))
        .filter(|(_, reason)| !reason.starts_with("undefined symbol"))
        .map(|(folder, _)| folder);
    match folder {
        Some("") if file.is_relative() => LoadError::NotFound {
            library: wanted.library.into(),
            tried: vec![format!("the loader's path: {message}")],
        },
        Some(folder) => LoadError::NotALibrary { path: format!("{folder}{name}").into(), message },
        None => LoadError::MissingDependency { path: file.into(), message },
    }
}
