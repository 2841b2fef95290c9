//! Compares every signature, constant, size and offset in `include/` with the vendor's headers.
//!
//! Those are the ones in `ACLRT_VENDOR_INCLUDE`, a list of folders like `PATH`, or else an installed
//! CANN's. `CXX` names the compiler, and so the processor whose layouts are compared.

mod compare;
mod declarations;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};

use aclrt::sys::Library;

use compare::{Comparison, compare, compiler};
use declarations::{Kind, identifiers, our_headers, parse};

/// Prints past the harness's capture, which would hide the text of a test that passes.
fn say(message: &str) {
    let line = format!("\nABI test: {message}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

fn named_headers() -> Option<Vec<PathBuf>> {
    let folders = env::var_os("ACLRT_VENDOR_INCLUDE").filter(|value| !value.is_empty())?;
    // torch-npu keeps HCCL's headers in a tree of their own.
    let with_hccl = |folder: PathBuf| [folder.join("third_party/hccl/inc"), folder];
    Some(env::split_paths(&folders).flat_map(with_hccl).collect())
}

fn installed_headers() -> Option<Vec<PathBuf>> {
    let library = Library::find().ok()?;
    let mut candidates = library.path()?.ancestors().map(|folder| folder.join("include"));
    let include = candidates.find(|include| include.join("acl/acl.h").exists())?;
    Some(vec![include.join("aclnn"), include])
}

fn has_compiler() -> bool {
    let found = compiler().arg("--version").output().is_ok();
    if !found {
        say("skipped: no C++ compiler (set CXX)");
    }
    found
}

#[test]
fn declarations_match_the_vendors_headers() {
    let Some(include) = named_headers().or_else(|| installed_headers().filter(|_| has_compiler()))
    else {
        return say("skipped: no vendor headers (install CANN or set ACLRT_VENDOR_INCLUDE)");
    };
    let Comparison { assertions, absent, differences } = compare(&parse(&our_headers()), &include);
    assert!(differences.is_empty(), "include/ differs from {include:?}:\n{differences}");
    assert!(!absent.contains(&"aclInit".into()), "{include:?} holds no ACL headers");
    say(&format!(
        "{assertions} assertions hold with {:?}. Not compared, as the vendor's headers lack them: {}",
        compiler().get_program(),
        absent.join(" ")
    ));
}

#[test]
fn every_generated_function_and_constant_is_compared() {
    let declarations = parse(&our_headers());
    let compared: BTreeSet<&str> = declarations
        .iter()
        .flat_map(|declaration| match &declaration.kind {
            Kind::Enum { enumerators } => enumerators.as_slice(),
            Kind::Alias | Kind::Record { .. } => &[],
            _ => std::slice::from_ref(&declaration.name),
        })
        .map(String::as_str)
        .collect();
    let generated: BTreeSet<&str> = include_str!(concat!(env!("OUT_DIR"), "/bindings.rs"))
        .lines()
        .map(str::trim_start)
        .filter_map(|line| line.strip_prefix("pub fn ").or(line.strip_prefix("pub const ")))
        .filter_map(|rest| identifiers(rest).next())
        .collect();
    assert!(generated.contains("aclInit"));
    assert_eq!(compared, generated);
}

const SAMPLE: &str = "
    #define FLAG 0x8
    static const int CODE = 107000;
    typedef void* Handle;
    typedef struct Opaque Opaque;
    typedef void (*Callback)(void*);
    typedef enum { FIRST = 0, SECOND = 1, } Mode;
    typedef struct { int left; int right; union { long wide; char bytes[8]; }; } Params;
    int run(Handle, const Opaque*, Mode, Params*);
";

fn compare_with_sample(ours: &str) -> Comparison {
    let include = tempfile::tempdir().unwrap();
    fs::create_dir(include.path().join("acl")).unwrap();
    fs::write(include.path().join("acl/acl.h"), SAMPLE).unwrap();
    compare(&parse(ours), &[include.path().into()])
}

#[test]
fn each_kind_of_wrong_declaration_is_reported() {
    if !has_compiler() {
        return;
    }
    for (right, wrong, culprit) in [
        ("0x8", "0x4", "FLAG"),
        ("107000", "107001", "CODE"),
        ("void* Handle", "int Handle", "Handle"),
        ("(void*)", "(void*, int)", "Callback"),
        ("SECOND = 1", "SECOND = 2", "SECOND"),
        ("int left; int right;", "int right; int left;", "Params.left"),
        ("long wide", "double wide", "Params.wide"),
        ("}; } Params", "}; long extra; } Params", "Params"),
        ("Mode, Params*", "Params*, Mode", "run"),
        ("int run", "long run", "run"),
    ] {
        let differences = compare_with_sample(&SAMPLE.replace(right, wrong)).differences;
        assert!(differences.contains(&format!("{culprit} differs")), "{wrong}: {differences}");
    }
}

#[test]
fn what_the_vendor_lacks_is_listed_and_is_no_difference() {
    if !has_compiler() {
        return;
    }
    let newer = SAMPLE
        .replace("SECOND = 1,", "SECOND = 1, THIRD = 2,")
        .replace("long wide;", "long wide; int narrow;")
        + "int stop(Handle);";
    let comparison = compare_with_sample(&newer);
    assert_eq!(comparison.differences, "");
    assert_eq!(comparison.absent, ["THIRD", "Params.narrow", "stop"]);
}
