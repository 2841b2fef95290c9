//! Why a library could not be loaded.

use std::path::PathBuf;

/// Why one of CANN's libraries could not be loaded.
///
/// Only [`NotFound`](Self::NotFound) means that the library is absent. Every other variant means
/// that an installation or a setting needs repair.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The library is in none of the places tried.
    #[error(
        "{library} was not found. Tried:{}\nInstall CANN and source its set_env.sh, or name the \
         runtime's library or install folder in ACLRT_LIBRARY or with `Runtime::load_from`",
        bulleted(tried)
    )]
    #[non_exhaustive]
    NotFound {
        /// What was looked for.
        library: String,
        /// Each place, in order, with the reason that it did not serve.
        tried: Vec<String>,
    },

    /// `ACLRT_LIBRARY` is set, and there is no runtime where it points.
    #[error(
        "ACLRT_LIBRARY names no CANN runtime. Tried:{}\nSet it to libacl_rt.so or to CANN's \
         install folder, or unset it to search the usual places",
        bulleted(tried)
    )]
    #[non_exhaustive]
    BadVariable {
        /// Each place, in order, with the reason that it did not serve.
        tried: Vec<String>,
    },

    /// The library exists, but one that it needs is absent or does not fit.
    #[error(
        "{} needs a library that could not be loaded ({message}). Source CANN's set_env.sh before \
         starting the program, and check that the Ascend driver is installed",
        path.display()
    )]
    #[non_exhaustive]
    MissingDependency {
        /// The library that was being loaded.
        path: PathBuf,
        /// The system loader's text, which names the dependency.
        message: String,
    },

    /// The file is one of the stubs that CANN ships for linking on a machine with no device.
    #[error(
        "{} is a link-time stub, which cannot run anything. Use the library in the `lib64` folder \
         of a CANN installation, not the one in `devlib`",
        path.display()
    )]
    #[non_exhaustive]
    Stub {
        /// The stub.
        path: PathBuf,
    },

    /// The file cannot be loaded: it is damaged, unreadable, built for another processor
    /// or no shared library at all.
    #[error(
        "{} is not a shared library that this {} host can load ({message})",
        path.display(),
        std::env::consts::ARCH
    )]
    #[non_exhaustive]
    NotALibrary {
        /// The file.
        path: PathBuf,
        /// The reason, usually in the system loader's words.
        message: String,
    },

    /// The file is a library, but not the one wanted.
    #[error("{} is not {library}: it has no `{symbol}`", path.display())]
    #[non_exhaustive]
    WrongLibrary {
        /// The file.
        path: PathBuf,
        /// What was looked for.
        library: String,
        /// The function by which that is recognised.
        symbol: String,
    },

    /// The runtime is of one installation, and the loader gave it a library of another.
    #[error(
        "{} would run {}, which belongs to another installation of CANN. Source the set_env.sh of \
         the one that you want, in a new shell, before starting the program",
        path.display(),
        dependency.display()
    )]
    #[non_exhaustive]
    Mixed {
        /// The runtime's library.
        path: PathBuf,
        /// The other installation's library.
        dependency: PathBuf,
    },
}

fn bulleted(lines: &[String]) -> String {
    lines.iter().flat_map(|line| ["\n  - ", line]).collect()
}
