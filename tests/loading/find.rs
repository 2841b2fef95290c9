//! `Library::find`. The system loader reads its path once, so each search runs in a child process.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use aclrt::sys::Library;

use crate::mock::{Folder, RUNTIME, STUB};
use crate::runtime_without_driver;

#[test]
#[ignore = "the child process of the other tests here"]
fn child() {
    match Library::find() {
        Ok(library) => eprint!("{}", library.path().unwrap().display()),
        Err(error) => eprint!("{error:?}\n{error}"),
    }
}

/// Searches from within `home` with no other variables, and gives the path found or the error.
fn find(home: &Folder, variables: &[(&str, PathBuf)]) -> String {
    let output = Command::new(env::current_exe().unwrap())
        .args(["find::child", "--exact", "--ignored", "--nocapture"])
        .current_dir(home.path(""))
        .env_clear()
        .envs(std::env::var_os("ASAN_OPTIONS").map(|options| ("ASAN_OPTIONS", options)))
        .env("HOME", home.path(""))
        .envs(variables.iter().cloned())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// A CANN in a system folder is found whatever the variables say, and hides what would follow it.
fn system_has_cann() -> bool {
    let installed = !find(&Folder::new(), &[]).starts_with("NotFound");
    if installed {
        eprintln!("skipped: this host has CANN");
    }
    installed
}

#[track_caller]
fn assert_found(outcome: String, file: &Path) {
    assert_eq!(Path::new(&outcome), file);
}

#[track_caller]
fn assert_error(outcome: &str, variant: &str, mentions: &[&str]) {
    assert!(outcome.starts_with(variant), "{outcome}");
    let (_, message) = outcome.split_once('\n').unwrap();
    for text in mentions {
        assert!(message.contains(text), "no {text} in: {message}");
    }
}

#[test]
fn places_are_tried_in_the_documented_order() {
    let home = Folder::new();
    let names = [
        "ACLRT_LIBRARY",
        "ASCEND_HOME_PATH",
        "ASCEND_TOOLKIT_HOME",
        "ASCEND_AICPU_PATH",
        "LD_LIBRARY_PATH",
    ];
    let files = names.map(|name| home.library(&format!("{name}/libacl_rt.so"), RUNTIME));
    home.library("Ascend/cann/lib64/libacl_rt.so", RUNTIME);
    let mut variables = names.map(|name| (name, home.path(name)));
    for (first, file) in files.iter().enumerate() {
        assert_found(find(&home, &variables), file);
        // An empty variable counts as unset.
        variables[first].1.clear();
    }
}

#[test]
fn an_installation_in_the_home_folder_needs_no_variable() {
    if system_has_cann() {
        return;
    }
    let home = Folder::new();
    let older = home.library("Ascend/ascend-toolkit/latest/lib64/libascendcl.so", RUNTIME);
    assert_found(find(&home, &[]), &older);
    let newer = home.library("Ascend/cann/lib64/libacl_rt.so", RUNTIME);
    assert_found(find(&home, &[]), &newer);
}

#[test]
fn a_relative_name_is_in_the_working_folder_not_on_the_loaders_path() {
    let home = Folder::new();
    let file = home.library("libacl_rt.so", RUNTIME);
    home.library("other/libacl_rt.so", RUNTIME);
    let variables =
        [("ACLRT_LIBRARY", "libacl_rt.so".into()), ("LD_LIBRARY_PATH", home.path("other"))];
    assert_found(find(&home, &variables), &file);
}

#[test]
fn the_loaders_find_is_reported_as_the_real_file() {
    let home = Folder::new();
    let file = home.library("store/runtime-9.1.so", RUNTIME);
    home.link("lib/libacl_rt.so", &file);
    assert_found(find(&home, &[("LD_LIBRARY_PATH", "lib/".into())]), &file);
}

#[test]
fn a_wrong_aclrt_library_is_an_error_even_with_cann_elsewhere() {
    let home = Folder::new();
    home.library("cann/lib64/libacl_rt.so", RUNTIME);
    let variables = [("ACLRT_LIBRARY", home.path("typo")), ("ASCEND_HOME_PATH", home.path("cann"))];
    assert_error(&find(&home, &variables), "BadVariable", &["ACLRT_LIBRARY", "typo"]);
}

#[test]
fn a_variable_left_from_a_removed_installation_is_passed_over() {
    let home = Folder::new();
    let file = home.library("cann/lib64/libacl_rt.so", RUNTIME);
    let variables =
        [("ASCEND_HOME_PATH", home.path("gone")), ("ASCEND_TOOLKIT_HOME", home.path("cann/"))];
    assert_found(find(&home, &variables), &file);
}

#[test]
fn no_cann_lists_every_place_and_what_to_do() {
    if system_has_cann() {
        return;
    }
    let home = Folder::new();
    // An empty variable must not stand for the working folder.
    home.library("lib64/libacl_rt.so", RUNTIME);
    let variables = [("ASCEND_HOME_PATH", home.path("gone")), ("ASCEND_TOOLKIT_HOME", "".into())];
    let mentions = [
        "gone",
        "ASCEND_TOOLKIT_HOME: not set",
        "the loader's path: libacl_rt.so: ",
        "the loader's path: libascendcl.so: ",
        "/usr/local/Ascend/cann/lib64",
        "/usr/local/Ascend/ascend-toolkit/latest/lib64",
        &home.path("Ascend/cann/lib64").display().to_string(),
        "set_env.sh",
        "ACLRT_LIBRARY",
    ];
    assert_error(&find(&home, &variables), "NotFound", &mentions);
}

#[test]
fn a_stub_never_hides_a_real_library() {
    let home = Folder::new();
    home.library("stubs/libacl_rt.so", STUB);
    let file = home.library("real/libacl_rt.so", RUNTIME);
    let (stubs, real) = (home.path("stubs"), home.path("real"));
    let both = env::join_paths([&stubs, &real]).unwrap();
    assert_found(find(&home, &[("LD_LIBRARY_PATH", both.into())]), &file);
    assert_found(find(&home, &[("ASCEND_HOME_PATH", stubs), ("LD_LIBRARY_PATH", real)]), &file);
}

#[test]
fn a_stub_with_nothing_after_it_is_the_error() {
    if system_has_cann() {
        return;
    }
    let home = Folder::new();
    home.library("devlib/libascendcl.so", STUB);
    let outcome = find(&home, &[("LD_LIBRARY_PATH", home.path("devlib"))]);
    assert_error(&outcome, "Stub", &["devlib/libascendcl.so"]);
}

#[test]
fn a_broken_installation_is_not_replaced_by_another() {
    let home = Folder::new();
    home.library("Ascend/cann/lib64/libacl_rt.so", RUNTIME);
    runtime_without_driver(&home, "driverless/libacl_rt.so");
    home.file("damaged/libacl_rt.so", "");
    for variable in ["ASCEND_HOME_PATH", "LD_LIBRARY_PATH"] {
        let outcome = find(&home, &[(variable, home.path("driverless"))]);
        assert_error(&outcome, "MissingDependency", &["libmock_ascend_hal.so", "set_env.sh"]);
        let outcome = find(&home, &[(variable, home.path("damaged"))]);
        assert_error(&outcome, "NotALibrary", &["damaged/libacl_rt.so"]);
    }
}

#[test]
fn a_truncated_library_or_a_fifo_on_the_loaders_path_is_named() {
    let home = Folder::new();
    let whole = home.library("whole/libacl_rt.so", RUNTIME);
    home.cut_short("cut/libacl_rt.so", &whole);
    home.fifo("fifo/libacl_rt.so");
    let find_in = |folders: &str| find(&home, &[("LD_LIBRARY_PATH", folders.into())]);
    assert_error(&find_in("absent:cut:whole"), "NotALibrary", &["cut/libacl_rt.so", "cut short"]);
    assert_error(&find_in("fifo"), "NotALibrary", &["fifo/libacl_rt.so", "not a regular file"]);
    // The loader never comes to these.
    assert_found(find_in("whole:cut:fifo"), &whole);
    // An empty entry is the working folder.
    home.cut_short("libacl_rt.so", &whole);
    assert_error(&find_in(":whole"), "NotALibrary", &["cut short"]);
}

/// A library in `place` that needs `dependency` by its name alone, as CANN's do.
fn forwarder(home: &Folder, place: &str, source: &str, dependency: &Path) -> PathBuf {
    let mut name = OsString::from("-l:");
    name.push(dependency.file_name().unwrap());
    home.library_with(place, source, &["-L".as_ref(), dependency.parent().unwrap().as_ref(), &name])
}

#[test]
fn a_truncated_dependency_or_a_fifo_in_its_place_is_named() {
    let home = Folder::new();
    let inner = home.library("lib64/libmock_inner.so", "");
    let middle = forwarder(&home, "lib64/libmock_middle.so", "", &inner);
    forwarder(&home, "lib64/libacl_rt.so", RUNTIME, &middle);
    home.cut_short("cut/libmock_inner.so", &inner);
    home.fifo("fifo/libmock_inner.so");
    for place in ["cut", "fifo"] {
        let outcome = find(&home, &[("LD_LIBRARY_PATH", format!("{place}:lib64").into())]);
        assert_error(&outcome, "MissingDependency", &[&format!("{place}/libmock_inner.so")]);
    }
}

#[test]
fn a_library_for_another_processor_is_passed_over_and_named_if_nothing_follows() {
    let home = Folder::new();
    let native = home.library("native/libascendcl.so", RUNTIME);
    home.foreign("foreign/libacl_rt.so", &native);
    home.library("stubs/libascendcl.so", STUB);
    let find_in = |folders: &str| find(&home, &[("LD_LIBRARY_PATH", folders.into())]);
    assert_found(find_in("foreign:native"), &native);
    assert_found(find_in("stubs:foreign:native"), &native);
    if !system_has_cann() {
        let mentions = ["foreign/libacl_rt.so", "another processor"];
        assert_error(&find_in("foreign"), "NotALibrary", &mentions);
        let later = home.library("Ascend/cann/lib64/libacl_rt.so", RUNTIME);
        assert_found(find_in("foreign"), &later);
    }
}

#[test]
fn a_runtime_that_would_run_another_installations_code_is_refused() {
    const CORE: &str = "int rtSetDevice(int device) { return 0; }";
    // As in CANN, an initialiser calls a function that the other release lacks.
    const START: &str =
        "int only_in_a(void); __attribute__((constructor)) void start(void) { only_in_a(); }";
    let core_a = format!("{CORE} int only_in_a(void) {{ return 0; }}");
    let home = Folder::new();
    let core = home.library("a/lib64/libruntime.so", &core_a);
    let named = forwarder(&home, "a/lib64/libacl_rt.so", &format!("{RUNTIME}{START}"), &core);
    forwarder(&home, "b/lib64/libacl_rt.so", RUNTIME, &home.library("b/lib64/libruntime.so", CORE));
    home.library("simulator/libruntime.so", &core_a);
    home.link("latest", Path::new("a"));
    let find_in = |folders: &str| {
        find(&home, &[("ACLRT_LIBRARY", "a".into()), ("LD_LIBRARY_PATH", folders.into())])
    };
    let mentions = ["a/lib64/libacl_rt.so", "b/lib64/libruntime.so", "set_env.sh"];
    assert_error(&find_in("b/lib64:a/lib64"), "Mixed", &mentions);
    // An older release has only the older name.
    std::fs::rename(home.path("b/lib64/libacl_rt.so"), home.path("b/lib64/libascendcl.so"))
        .unwrap();
    assert_error(&find_in("b/lib64"), "Mixed", &mentions);
    for folders in ["a/lib64:b/lib64", "latest/lib64", "simulator:a/lib64"] {
        assert_found(find_in(folders), &named);
    }
}
