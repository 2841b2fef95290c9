//! Finding operators in mock libraries. Each search runs in a child process with its own variables.

#[allow(dead_code, reason = "the runtime here is another")]
#[path = "../loading/mock.rs"]
mod mock;

use std::ffi::{CStr, OsStr};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use aclrt::Runtime;
use aclrt::ops::{DataType, Format, Scalar, Tensor};
use mock::Folder;

aclrt::operators! {
    // SAFETY: these are the parameters in `fixtures/operator.c`, which writes nothing.
    unsafe extern "aclnn" {
        safe fn echo(
            tensors: &[&Tensor], absent: Option<&Tensor>, scalars: &[Scalar], ints: &[i64],
            floats: Option<&[f32]>, bools: &[bool], text: &CStr, small: i8, single: f32, wide: f64,
            flag: bool, data_type: DataType, large: i64,
        ) = aclnnEcho;
    }
}

#[test]
#[ignore = "the child process of the other tests here"]
fn child() -> aclrt::Result<()> {
    let Some(location) = env::var_os("MOCK_CANN") else {
        return Ok(());
    };
    let device = Runtime::load_from(location)?.device(0)?;
    let x = Tensor::strided(&device.buffer::<i64>(32)?, &[1, 2, 3], &[0, 1, 7], 5)?;
    let outcome = echo(
        &device.stream()?,
        &[&x, &x.with_format(Format::Ncl)?],
        None,
        &[1i16.into(), (-300i16).into()],
        &[1, 2, -3],
        Some(&[0.5]),
        &[false, true],
        c"mode",
        -4,
        1.5,
        -2.25,
        true,
        DataType::Bf16,
        1 << 40,
    );
    if let Err(error) = outcome {
        eprint!("{error}");
    }
    Ok(())
}

const IN_PACKAGE: &str = "op_api/lib/libcust_opapi.so";

/// An installation with a runtime and descriptors, and as yet no operators.
struct Cann {
    folder: Folder,
    base: PathBuf,
}

impl Cann {
    fn new() -> Self {
        let folder = Folder::new();
        folder.library("lib64/libacl_rt.so", include_str!("fixtures/runtime.c"));
        let base = folder.library("lib64/libnnopbase.so", include_str!("fixtures/base.c"));
        Self { folder, base }
    }

    fn library(&self, file: &str, source: &str) -> PathBuf {
        self.folder.library_with(file, source, &[self.base.as_ref()])
    }

    /// Adds a library whose operator prints `file`.
    fn operator(&self, file: &str) -> PathBuf {
        let source = include_str!("fixtures/operator.c");
        self.library(file, &format!("#define NAME \"{file}\"\n{source}"))
    }

    /// Calls the operator from within the installation, and gives its output or the error.
    fn call(&self, variables: &[(&str, &OsStr)]) -> String {
        let output = Command::new(env::current_exe().unwrap())
            .args(["loading::child", "--exact", "--ignored", "--nocapture"])
            .current_dir(self.folder.path(""))
            .env_clear()
            .envs(std::env::var_os("ASAN_OPTIONS").map(|options| ("ASAN_OPTIONS", options)))
            .env("MOCK_CANN", self.folder.path("lib64"))
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
fn assert_mentions(output: &str, words: &str) {
    assert!(output.contains(words), "no {words:?} in {output}");
}

#[test]
fn every_kind_of_argument_reaches_c() {
    let cann = Cann::new();
    cann.operator("lib64/libopapi.so");
    let expected = "\
        2 up to tensor(3 axes to 3 by 7, type 9, offset 5, format 47, 1 axis of 32 at 0x1000)\n\
        (nil)\n\
        2 up to scalar(-300, type 6)\n\
        3 ints to -3, 1 floats to 0.5, 2 bools to 1\n\
        mode -4 1.5 -2.25 1 27 1099511627776\n\
        100 bytes at 0x1000, 0x30 on 0x20\n\
        ran in lib64/libopapi.so";
    assert_eq!(cann.call(&[]), expected);
}

#[test]
fn libraries_are_tried_in_the_documented_order() {
    let cann = Cann::new();
    let packages = ["my ops", "relative", "opp/vendors/second", "opp/vendors/first"];
    let mut files = Vec::from(packages.map(|package| format!("{package}/{IN_PACKAGE}")));
    files.extend(
        ["_math", "_nn", "_ras", "_future", "_legacy", ""]
            .map(|part| format!("lib64/libopapi{part}.so")),
    );
    let paths: Vec<_> = files.iter().map(|file| cann.operator(file)).collect();
    cann.operator(&format!("opp/vendors/unlisted/{IN_PACKAGE}"));
    // An empty entry does not stand for the working folder.
    cann.operator(IN_PACKAGE);
    cann.folder.file(
        "opp/vendors/config.ini",
        "# load_priority=unlisted\r\nload_priority=second, first\r\n",
    );
    let listed = format!(":{}:absent:relative:", cann.folder.path("my ops/").display());
    let installed = cann.folder.path("opp/");
    let variables =
        [("ASCEND_CUSTOM_OPP_PATH", listed.as_ref()), ("ASCEND_OPP_PATH", installed.as_ref())];
    for (file, path) in files.iter().zip(paths) {
        assert_mentions(&cann.call(&variables), &format!("ran in {file}"));
        fs::remove_file(path).unwrap();
    }
    let error = cann.call(&variables);
    assert_mentions(&error, "aclnnEchoGetWorkspaceSize is not supported");
    assert_mentions(&error, &format!("my ops/{IN_PACKAGE} (absent)"));
}

#[test]
fn single_library_is_not_mixed_with_split_ones() {
    let cann = Cann::new();
    cann.operator("lib64/libopapi.so");
    cann.library("lib64/libopapi_cv.so", "");
    assert_mentions(&cann.call(&[]), "no operator library has it");
}

#[test]
fn library_without_the_operator_stays_loaded() {
    let cann = Cann::new();
    let source = "#include <stdio.h>\n__attribute__((destructor)) void end() { fputs(\", unloaded\", stderr); }";
    cann.library(&format!("other/{IN_PACKAGE}"), source);
    cann.operator("lib64/libopapi.so");
    let output = cann.call(&[("ASCEND_CUSTOM_OPP_PATH", "other".as_ref())]);
    assert_mentions(&output, "ran in lib64/libopapi.so, unloaded");
}

#[test]
fn damaged_package_is_passed_over_and_named_if_nothing_follows() {
    let cann = Cann::new();
    cann.folder.file(&format!("damaged/{IN_PACKAGE}"), "not a library");
    let variables = [("ASCEND_CUSTOM_OPP_PATH", "damaged".as_ref())];
    assert_mentions(
        &cann.call(&variables),
        &format!("damaged/{IN_PACKAGE} is not a shared library"),
    );
    cann.operator("lib64/libopapi.so");
    assert_mentions(&cann.call(&variables), "ran in lib64/libopapi.so");
}

#[test]
fn damaged_library_of_cann_ends_the_search() {
    let cann = Cann::new();
    cann.folder.file("lib64/libopapi_math.so", "not a library");
    cann.operator("lib64/libopapi_legacy.so");
    assert_mentions(&cann.call(&[]), "libopapi_math.so is not a shared library");
}

#[test]
fn both_phases_must_be_in_one_library() {
    let cann = Cann::new();
    cann.operator("lib64/libopapi.so");
    let source = concat!("#define FIRST_PHASE_ONLY\n", include_str!("fixtures/operator.c"));
    cann.library(&format!("half/{IN_PACKAGE}"), source);
    let output = cann.call(&[("ASCEND_CUSTOM_OPP_PATH", "half".as_ref())]);
    assert_mentions(&output, "only the operator's other phase");
}

#[test]
fn operator_library_is_initialised_before_the_first_operator() {
    let cann = Cann::new();
    cann.operator("lib64/libopapi.so");
    let output_with = |status: i32| {
        let init = format!(
            "int aclnnInit(char* path) {{ fprintf(stderr, \"init %p, \", path); return {status}; }}"
        );
        let base = include_str!("fixtures/base.c");
        cann.folder.library("lib64/libnnopbase.so", &format!("{base}{init}"));
        cann.call(&[])
    };
    assert!(output_with(0).starts_with("init (nil), 2 up to tensor"));
    assert_eq!(output_with(561_000), "init (nil), aclnnInit returned 561000");
}
