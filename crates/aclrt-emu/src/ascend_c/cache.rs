//! The folder that keeps built programs between runs. Processes share it, so each entry appears
//! whole, under a name that follows from its contents.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{self, Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{env, fs};

use super::Built;

/// Starts the name of each entry. Nothing else in the folder is touched.
pub(super) const PREFIX: &str = "aclrt-emu-";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(super) fn key_of(contents: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    hasher.finish()
}

fn choose_folder() -> Built<PathBuf> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.to_string_lossy().trim().is_empty())
            .map(PathBuf::from)
    };
    let usable = |folder: PathBuf| {
        let checked = fs::create_dir_all(&folder)
            .and_then(|()| tempfile::tempfile_in(&folder))
            .and_then(|_| path::absolute(&folder));
        checked.map_err(|error| {
            format!("cannot keep kernels in {folder:?}: {error}; set ACLRT_EMU_CACHE to a folder")
        })
    };
    if let Some(folder) = variable("ACLRT_EMU_CACHE") {
        return usable(folder);
    }
    let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    caches.and_then(|caches| usable(caches.join("aclrt/kernels")).ok()).map_or_else(
        || usable(env::current_exe().unwrap_or_default().with_file_name("aclrt-kernels")),
        Ok,
    )
}

fn remove_unused(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|at| at.elapsed());
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && matches!(age, Ok(Ok(age)) if age > KEPT_FOR)
        {
            // An entry that stays only takes room.
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

fn folder() -> Built<&'static Path> {
    static FOLDER: LazyLock<Built<PathBuf>> =
        LazyLock::new(|| choose_folder().inspect(|folder| remove_unused(folder)));
    FOLDER.as_deref().map_err(String::clone)
}

/// An entry's folder, which need not exist.
pub(super) fn path_of(kind: &str, key: u64) -> Built<PathBuf> {
    Ok(folder()?.join(format!("{PREFIX}{kind}-{key:016x}")))
}

/// An entry's folder. If it is not there yet, `fill` is given an empty folder to make it in.
pub(super) fn entry(kind: &str, key: u64, fill: impl FnOnce(&Path) -> Built<()>) -> Built<PathBuf> {
    let path = path_of(kind, key)?;
    if let Ok(found) = fs::File::open(&path) {
        // If this fails, the entry is only built again sooner.
        drop(found.set_modified(SystemTime::now()));
        return Ok(path);
    }
    let failed = |error| format!("cannot make {path:?}: {error}");
    fs::create_dir_all(folder()?).map_err(failed)?;
    let draft = tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder()?).map_err(failed)?;
    fill(draft.path())?;
    match fs::rename(draft.path(), &path) {
        Err(error) if !path.exists() => Err(failed(error)),
        // Otherwise another thread or process may have been first, with the same contents.
        _ => Ok(path),
    }
}

/// An entry that holds these files, given by their relative paths and texts.
pub(super) fn files(
    kind: &str,
    files: &[(impl AsRef<str> + Hash, impl AsRef<str> + Hash)],
) -> Built<PathBuf> {
    entry(kind, key_of(files), |folder| {
        files.iter().try_for_each(|(name, text)| {
            let path = folder.join(name.as_ref());
            let parent = path.parent().unwrap_or(folder);
            let written = fs::create_dir_all(parent).and_then(|()| fs::write(&path, text.as_ref()));
            written.map_err(|error| format!("cannot write {path:?}: {error}"))
        })
    })
}
