//! `Library::open`: the ways to name a runtime, and what else may be found there.

use std::fs;
use std::path::{Path, PathBuf};

use aclrt::Runtime;
use aclrt::sys::{Library, LoadError};

use crate::mock::{Folder, RUNTIME, STUB};
use crate::runtime_without_driver;

fn opened(path: impl AsRef<Path>) -> PathBuf {
    Library::open(path).unwrap().path().unwrap().into()
}

#[test]
fn a_loaded_file_has_its_own_functions_and_no_others() {
    let folder = Folder::new();
    let file = folder.library("any name.so", &format!("{RUNTIME} int unlisted = 7;"));
    let library = Library::open(&file).unwrap();
    assert_eq!(library.to_string(), file.display().to_string());
    assert!(library.api().aclrtMalloc.is_none());
    assert!(library.symbol(c"aclrtMalloc").is_none());

    let unlisted = library.symbol(c"unlisted").unwrap().cast::<i32>();
    let get_version = library.api().aclrtGetVersion.unwrap();
    drop(library);
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the mock defines both with these types, and a library is never unloaded.
    let (status, unlisted) =
        unsafe { (get_version(&mut major, &mut minor, &mut patch), unlisted.read()) };
    assert_eq!((status, major, minor, unlisted), (0, 1, 17, 7));
}

#[test]
fn any_level_of_an_installation_names_it() {
    let folder = Folder::new();
    let file = folder.library("Ascend/ascend-toolkit/8.5/lib64/libacl_rt.so", RUNTIME);
    folder.link("Ascend/ascend-toolkit/latest", Path::new("8.5"));
    folder.link("shortcut", &file);
    for name in [
        "Ascend",
        "Ascend/ascend-toolkit",
        "Ascend/ascend-toolkit/latest",
        "Ascend/ascend-toolkit/latest/",
        "Ascend/ascend-toolkit/latest//lib64/",
        "Ascend/ascend-toolkit/latest/lib64/..",
        "Ascend/ascend-toolkit/latest/lib64/libacl_rt.so/",
        "shortcut",
    ] {
        assert_eq!(opened(folder.path(name)), file, "{name}");
    }
}

#[test]
fn the_older_name_serves_only_without_the_newer() {
    let folder = Folder::new();
    let older = folder.library("lib64/libascendcl.so", RUNTIME);
    assert_eq!(opened(folder.path("")), older);
    let newer = folder.library("lib64/libacl_rt.so", RUNTIME);
    assert_eq!(opened(folder.path("")), newer);
}

#[test]
fn nothing_there_is_not_found_and_says_where_it_looked() {
    let folder = Folder::new();
    for (path, mentioned) in [
        (folder.path("absent"), folder.path("absent")),
        (folder.path(""), folder.path("lib64")),
        (PathBuf::new(), "\"\"".into()),
    ] {
        let error = Library::open(path).unwrap_err();
        assert!(matches!(error, LoadError::NotFound { .. }), "{error}");
        assert!(error.to_string().contains(mentioned.to_str().unwrap()), "{error}");
    }
}

#[test]
fn a_missing_dependency_is_named() {
    let folder = Folder::new();
    let error = Library::open(runtime_without_driver(&folder, "libacl_rt.so")).unwrap_err();
    assert!(matches!(error, LoadError::MissingDependency { .. }), "{error}");
    assert!(error.to_string().contains("libmock_ascend_hal.so"), "{error}");
}

#[test]
fn a_stub_is_recognised_by_its_answer_or_its_folder() {
    let folder = Folder::new();
    let in_devlib = folder.library("devlib/libacl_rt.so", RUNTIME);
    for path in [
        folder.library("copied/libacl_rt.so", STUB),
        folder.link("linked/libacl_rt.so", &in_devlib),
        folder.file("devlib/linux/aarch64/libascendcl.so", "for another processor"),
        folder.path("devlib/"),
    ] {
        let error = Library::open(path).unwrap_err();
        assert!(matches!(error, LoadError::Stub { .. }), "{error}");
    }
}

#[test]
fn an_installation_below_some_other_devlib_is_no_stub() {
    let folder = Folder::new();
    let file = folder.library("devlib/cann/lib64/libacl_rt.so", RUNTIME);
    assert_eq!(opened(folder.path("devlib/cann")), file);
}

#[test]
fn a_damaged_or_foreign_file_is_not_a_library() {
    let folder = Folder::new();
    let native = folder.library("native.so", RUNTIME);
    folder.link("dangling/libacl_rt.so", Path::new("removed.so"));
    for path in [
        folder.file("empty.so", ""),
        folder.file("set_env.sh", "export ASCEND_HOME_PATH=/opt\n".repeat(9)),
        folder.foreign("foreign.so", &native),
        folder.fifo("fifo.so"),
        folder.cut_short("interrupted copy.so", &native),
        folder.path("dangling"),
    ] {
        let error = Library::open(path).unwrap_err();
        assert!(matches!(error, LoadError::NotALibrary { .. }), "{error}");
    }
}

#[test]
fn a_library_that_is_cut_anywhere_is_refused() {
    const SECTION_TABLE_OFFSET: std::ops::Range<usize> = 0x28..0x30;
    let folder = Folder::new();
    let whole = fs::read(folder.library("whole.so", RUNTIME)).unwrap();
    let mut without_sections = whole[..whole.len() / 2].to_vec();
    without_sections[SECTION_TABLE_OFFSET].fill(0);
    let cuts = (0..whole.len()).step_by(37).map(|len| &whole[..len]);
    for bytes in cuts.chain([&*without_sections]) {
        let error = Library::open(folder.file("cut.so", bytes)).unwrap_err();
        assert!(matches!(error, LoadError::NotALibrary { .. }), "{}: {error}", bytes.len());
    }
}

#[test]
fn version_is_that_of_the_installation_that_was_loaded() {
    let of_the_environment = "
        int aclsysGetVersionStr(char* package, char* text) { text[0] = '7'; return 0; }";
    let source = format!("{RUNTIME}{of_the_environment}");
    for place in ["lib64", "x86_64-linux/lib64"] {
        let folder = Folder::new();
        let file = folder.library(&format!("cann/{place}/libacl_rt.so"), &source);
        let runtime = Runtime::load_from(folder.link("shortcut", &file)).unwrap();
        assert_eq!(runtime.version().unwrap(), "7");
        folder
            .file("cann/share/info/runtime/version.info", "version_dir=cann\r\nVersion=9.0.1\r\n");
        assert_eq!(runtime.version().unwrap(), "9.0.1");
    }
}

#[test]
fn an_older_release_gives_its_version_in_the_older_way() {
    let older = "int aclsysGetCANNVersion(int package, char* answer) {
        __builtin_strcpy(answer, package == 0 ? \"8.2.RC1\" : \"\"); return 0; }";
    let folder = Folder::new();
    let file = folder.library("libascendcl.so", &format!("{RUNTIME}{older}"));
    assert_eq!(Runtime::load_from(file).unwrap().version().unwrap(), "8.2.RC1");
}

#[test]
fn another_library_is_not_the_runtime() {
    let folder = Folder::new();
    let error = Library::open(folder.library("libz.so", "int deflate;")).unwrap_err();
    assert!(matches!(error, LoadError::WrongLibrary { .. }), "{error}");
    assert!(error.to_string().contains("is not the ACL runtime"), "{error}");
}

#[test]
fn a_refused_stub_does_not_stand_in_for_a_later_dependency() {
    let folder = Folder::new();
    let soname = "-Wl,-soname,libmock_core.so".as_ref();
    let stub = folder.library_with("stubs/libmock_core.so", STUB, &[soname]);
    let core = folder.library_with("lib64/libmock_core.so", RUNTIME, &[soname]);
    let options = [core.as_ref(), "-Wl,-rpath,$ORIGIN".as_ref()];
    let forwarder = folder.library_with("lib64/libascendcl.so", "", &options);

    assert!(matches!(Library::open(stub), Err(LoadError::Stub { .. })));
    assert_eq!(opened(&forwarder), forwarder);
}

#[test]
fn a_second_installation_is_not_run_on_the_libraries_of_the_first() {
    let folder = Folder::new();
    let [first, second] = ["first", "second"].map(|install| {
        let soname = "-Wl,-soname,libmock_runtime.so".as_ref();
        let place = format!("{install}/libmock_runtime.so");
        let core = folder.library_with(&place, "int rtSetDevice(void) { return 0; }", &[soname]);
        let options = [core.as_ref(), "-Wl,-rpath,$ORIGIN".as_ref()];
        folder.library_with(&format!("{install}/libacl_rt.so"), RUNTIME, &options)
    });
    assert_eq!(opened(&first), first);
    let error = Library::open(second).unwrap_err();
    assert!(matches!(error, LoadError::Mixed { .. }), "{error}");
}
