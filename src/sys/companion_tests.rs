//! How `Library::companion` finds CANN's other libraries.

#[allow(dead_code, reason = "these tests use a part")]
#[path = "../../tests/loading/mock.rs"]
mod mock;

use super::{Library, LoadError};
use mock::{Folder, RUNTIME, STUB};

/// Not a name of CANN's, so that an installed one is never found.
const FILE: &str = "libmock_hccl.so";
const HCCL: &str = "int HcclCommDestroy(void* comm) { return 0; }";

fn hccl(runtime: &Library, file: impl AsRef<std::path::Path>) -> Result<Library, LoadError> {
    runtime.companion(file, c"HcclCommDestroy")
}

#[test]
fn a_runtime_that_has_the_function_is_its_own_companion() {
    let folder = Folder::new();
    let runtime = Library::open(folder.library("all.so", &format!("{RUNTIME}{HCCL}"))).unwrap();
    folder.library(FILE, HCCL);
    let companion = hccl(&runtime, FILE).unwrap();
    assert_eq!(companion.path(), runtime.path());
    assert!(companion.api().HcclCommDestroy.is_some());
}

#[test]
fn a_companion_is_beside_the_runtimes_link_or_its_file_or_where_named() {
    let folder = Folder::new();
    let file = folder.library("runtime/libacl_rt.so", RUNTIME);
    let runtime = Library::open(folder.link("lib64/libacl_rt.so", &file)).unwrap();
    for place in ["runtime", "lib64"] {
        let expected = folder.library(&format!("{place}/{FILE}"), HCCL);
        assert_eq!(hccl(&runtime, FILE).unwrap().path(), Some(&*expected));
    }
    let named = folder.library("custom/libcust.so", HCCL);
    assert_eq!(hccl(&runtime, &named).unwrap().path(), Some(&*named));
}

#[test]
fn an_absent_companion_differs_from_a_wrong_one() {
    let folder = Folder::new();
    let runtime = Library::open(folder.library("libacl_rt.so", RUNTIME)).unwrap();
    assert!(matches!(hccl(&runtime, FILE), Err(LoadError::NotFound { .. })));
    folder.library(FILE, STUB);
    assert!(matches!(hccl(&runtime, FILE), Err(LoadError::WrongLibrary { .. })));
}

#[test]
fn a_lookup_has_no_other_files() {
    let folder = Folder::new();
    // SAFETY: the lookup gives no address.
    let runtime = unsafe { Library::from_lookup("nothing", |_| None) };
    let outcome = hccl(&runtime, folder.library(FILE, HCCL));
    assert!(matches!(outcome, Err(LoadError::NotFound { .. })));
}

#[cfg(feature = "model")]
#[test]
fn models_come_from_their_own_library_or_else_from_the_older_one() {
    const MODELS: &str = "int aclmdlExecuteAsync(void) { return 0; }";
    let folder = Folder::new();
    let runtime = Library::open(folder.library("libacl_rt.so", RUNTIME)).unwrap();
    let open = || crate::model::library::open(&runtime);
    // Without CANN on the loader's path, the error names the library that is wanted today.
    if let Err(error) = open() {
        assert!(error.to_string().contains("libacl_mdl.so"), "{error}");
        let older = folder.library("libascendcl.so", MODELS);
        assert_eq!(open().unwrap().path(), Some(&*older));
    }
    let newer = folder.library("libacl_mdl.so", MODELS);
    assert_eq!(open().unwrap().path(), Some(&*newer));
}
