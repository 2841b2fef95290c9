//! CANN's C interface, under its C names, and the loader that finds it.
//! See also the [guide](crate::guide::loading).
//!
//! Nothing links to CANN. Types and constants are ordinary items of this module; functions are
//! the fields of [`Api`], which a [`Library`] fills at run time. A C enum is an integer alias with
//! one constant for each enumerator, since a newer release may return values that are not listed.
//!
//! ```
//! use aclrt::sys::{self, Library};
//!
//! match Library::find() {
//!     Ok(library) if library.api().aclmdlRIUpdate.is_some() => println!("{library} edits graphs"),
//!     Ok(_) => println!("editing graphs needs CANN {:?}", sys::first_release("aclmdlRIUpdate")),
//!     Err(error) => println!("{error}"),
//! }
//! ```

#[macro_use]
mod table;

#[cfg(all(test, target_os = "linux"))]
mod companion_tests;
mod installation;
mod library;
mod load_error;
mod preflight;
mod release;
mod search;
mod shared_object;

#[allow(missing_docs, missing_debug_implementations, nonstandard_style)]
#[allow(clippy::undocumented_unsafe_blocks)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

pub use bindings::*;
pub use library::Library;
pub use load_error::LoadError;
pub(crate) use release::OLDEST_TESTED;
pub use release::first_release;
