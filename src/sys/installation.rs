//! The installation of CANN that a loaded runtime belongs to.
//!
//! CANN's libraries do not say where their dependencies are, and `libacl_rt.so` only forwards its
//! calls. So the environment decides which code runs, whichever file was named.

use std::ffi::CStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::LoadError;

/// A function of each library that a runtime call passes through.
pub(super) const LAYERS: [&CStr; 3] = [c"aclInit", c"aclInitImpl", c"rtSetDevice"];

/// Fails if one of `dependencies` is another installation's, in place of one that `runtime` has.
///
/// A replacement from a folder that is no installation, such as a simulator's, is left alone.
pub(super) fn refuse_mixed(
    runtime: &Path,
    dependencies: impl IntoIterator<Item = PathBuf>,
) -> Result<(), LoadError> {
    let real = runtime.canonicalize().unwrap_or_else(|_| runtime.into());
    let beside =
        |file: &Path, namesake: &Path| identity(&file.with_file_name(namesake.file_name()?));
    for dependency in dependencies {
        let own = [beside(runtime, &dependency), beside(&real, &dependency)];
        let is_replaced = own != [None, None] && !own.contains(&identity(&dependency));
        let rival = beside(&dependency, runtime)
            .or_else(|| beside(&dependency, Path::new("libascendcl.so")));
        if is_replaced && rival.is_some() && rival != identity(&real) {
            return Err(LoadError::Mixed { path: real, dependency });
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
