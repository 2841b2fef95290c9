//! The installation of CANN that a loaded runtime belongs to.
//!
//! CANN's libraries do not say where their dependencies are, and `libacl_rt.so` only forwards its
//! calls. So the environment decides which code runs, whichever file was named.

use std::ffi::CStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::LoadError;
use super::shared_object::SharedObject;

/// A function of each library that a runtime call passes through.
const LAYERS: [&CStr; 3] = [c"aclInit", c"aclInitImpl", c"rtSetDevice"];

/// Fails if the loader gave `runtime` a library of another installation in place of its own.
///
/// A replacement from a folder that is no installation, such as a simulator's, is left alone.
pub(super) fn refuse_mixed(runtime: &SharedObject) -> Result<(), LoadError> {
    let own = [&runtime.found, &runtime.real];
    for used in LAYERS.into_iter().filter_map(|function| runtime.file_with(function)) {
        let name = used.file_name().unwrap_or_default();
        let copies: Vec<_> =
            own.iter().filter_map(|own| identity(&own.with_file_name(name))).collect();
        let replaced =
            !copies.is_empty() && identity(&used).is_some_and(|id| !copies.contains(&id));
        let rival = identity(&used.with_file_name(runtime.found.file_name().unwrap_or_default()));
        if replaced && rival.is_some() && rival != identity(&runtime.real) {
            return Err(LoadError::Mixed { path: runtime.real.clone(), dependency: used });
        }
    }
    Ok(())
}

fn identity(file: &Path) -> Option<(u64, u64)> {
    fs::metadata(file).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// The version that the installation around `library` states, from CANN 8.5 on.
pub(super) fn version(library: &Path) -> Option<String> {
    // The library is in `lib64` or in `<arch>-linux/lib64`.
    let roots = library.ancestors().skip(2).take(2);
    let mut files = roots.map(|root| root.join("share/info/runtime/version.info"));
    let text = fs::read_to_string(files.find(|file| file.is_file())?).ok()?;
    let version = text.lines().find_map(|line| line.trim().strip_prefix("Version="))?.trim();
    (!version.is_empty()).then(|| version.into())
}
