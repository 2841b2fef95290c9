//! Where CANN's libraries are looked for, and in what order.

use std::ffi::CStr;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::shared_object::{SharedObject, Wanted, not_a_library};
use super::{LoadError, preflight};

/// The second is the older name, which current releases keep for compatibility.
const RUNTIME_FILES: [&str; 2] = ["libacl_rt.so", "libascendcl.so"];

const RUNTIME: Wanted<'static> = Wanted {
    library: "the ACL runtime (CANN's libacl_rt.so or libascendcl.so)",
    probe: c"aclInit",
    is_runtime: true,
};

/// `set_env.sh` sets each of these to the install folder.
const INSTALL_VARIABLES: [&str; 3] =
    ["ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME", "ASCEND_AICPU_PATH"];

/// Where the libraries are below an `Ascend` folder, newest layout first.
const BELOW_ASCEND: [&str; 4] =
    ["cann/lib64", "ascend-toolkit/latest/lib64", "nnae/latest/lib64", "nnrt/latest/lib64"];

/// Where they are below any other folder that may be called the installation.
const BELOW_INSTALL: [&str; 3] = ["lib64", "", "latest/lib64"];

type Outcome = Result<SharedObject, LoadError>;

pub(super) fn installed_runtime() -> Outcome {
    if let Some(location) = variable("ACLRT_LIBRARY") {
        return runtime_at(&location).map_err(|error| match error {
            LoadError::NotFound { tried, .. } => LoadError::BadVariable { tried },
            other => other,
        });
    }
    Search::run(RUNTIME, &RUNTIME_FILES.map(Path::new), |search| {
        for name in INSTALL_VARIABLES {
            match variable(name) {
                Some(install) => search.location(&install)?,
                None => search.note(format!("{name}: not set")),
            }
        }
        search.loader_path()?;
        let per_user = variable("HOME").map(|home| home.join("Ascend"));
        for ascend in [PathBuf::from("/usr/local/Ascend")].into_iter().chain(per_user) {
            search.below(&ascend, &BELOW_ASCEND)?;
        }
        Continue(())
    })
}

pub(super) fn runtime_at(location: &Path) -> Outcome {
    Search::run(RUNTIME, &RUNTIME_FILES.map(Path::new), |search| search.location(location))
}

pub(super) fn companion(file: &Path, probe: &CStr, neighbours: [&PathBuf; 2]) -> Outcome {
    let library = &file.to_string_lossy();
    Search::run(Wanted { library, probe, is_runtime: false }, &[file], |search| {
        if file.is_absolute() {
            return search.location(file);
        }
        for folder in neighbours.iter().filter_map(|neighbour| neighbour.parent()) {
            search.folder(folder)?;
        }
        search.loader_path()
    })
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A search in progress. Each step breaks with the outcome, or continues to the next place.
struct Search<'a> {
    wanted: Wanted<'a>,
    files: &'a [&'a Path],
    tried: Vec<String>,
    /// The first file that had the right name but was a stub, another library or, on the loader's
    /// path, for another processor.
    passed_over: Option<LoadError>,
}

impl<'a> Search<'a> {
    fn run(
        wanted: Wanted<'a>,
        files: &'a [&'a Path],
        steps: impl FnOnce(&mut Self) -> ControlFlow<Outcome>,
    ) -> Outcome {
        let mut search = Self { wanted, files, tried: Vec::new(), passed_over: None };
        if let Break(outcome) = steps(&mut search) {
            return outcome;
        }
        Err(search.passed_over.unwrap_or(LoadError::NotFound {
            library: search.wanted.library.into(),
            tried: search.tried,
        }))
    }

    /// Tries what a user named: a file, or a folder at any level of an installation.
    fn location(&mut self, location: &Path) -> ControlFlow<Outcome> {
        // Rebuilding the path drops a trailing slash, which would hide a file.
        let location: PathBuf = location.components().collect();
        match fs::metadata(&location) {
            Ok(metadata) if metadata.is_dir() => {
                self.below(&location, &BELOW_INSTALL)?;
                self.below(&location, &BELOW_ASCEND)
            }
            Ok(_) => self.file(&location),
            Err(error) => {
                self.note(format!("{location:?}: {error}"));
                Continue(())
            }
        }
    }

    fn below(&mut self, root: &Path, folders: &[&str]) -> ControlFlow<Outcome> {
        folders.iter().try_for_each(|folder| self.folder(&root.join(folder)))
    }

    fn folder(&mut self, folder: &Path) -> ControlFlow<Outcome> {
        for file in self.files {
            let path = folder.join(file);
            // A dangling link is a damaged installation, not an absent one.
            match fs::symlink_metadata(&path) {
                Ok(_) => self.file(&path)?,
                Err(error) => self.note(format!("{folder:?}: {error}")),
            }
        }
        Continue(())
    }

    fn file(&mut self, path: &Path) -> ControlFlow<Outcome> {
        // The loader would search its own path for a name with no folder.
        match std::path::absolute(path) {
            Ok(path) => self.open(&path)?,
            Err(error) => self.note(format!("{path:?}: {error}")),
        }
        Continue(())
    }

    fn loader_path(&mut self) -> ControlFlow<Outcome> {
        self.files.iter().try_for_each(|name| self.open(name))?;
        // The loader stops at the first file of a name, so a stub can hide the real library.
        let may_be_hidden = self.passed_over.is_some();
        for path in self.files.iter().flat_map(|name| preflight::on_library_path(name)) {
            if let Some(foreign) = preflight::foreign(&path) {
                self.passed_over.get_or_insert(not_a_library(foreign));
            } else if may_be_hidden && path.parent() != Some(Path::new("")) && path.exists() {
                self.file(&path)?;
            }
        }
        Continue(())
    }

    fn open(&mut self, file: &Path) -> ControlFlow<Outcome> {
        match SharedObject::open(file, &self.wanted) {
            Err(LoadError::NotFound { tried, .. }) => self.tried.extend(tried),
            Err(error @ (LoadError::Stub { .. } | LoadError::WrongLibrary { .. })) => {
                self.passed_over.get_or_insert(error);
            }
            outcome => return Break(outcome),
        }
        Continue(())
    }

    fn note(&mut self, place: String) {
        if !self.tried.contains(&place) {
            self.tried.push(place);
        }
    }
}
