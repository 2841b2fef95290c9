//! Choosing between source and stand-in, and what reaches the host's compiler.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use aclrt::{Error, Source};
use aclrt_emu::Emulator;

use super::{from_source, has_compiler, kernel};
use crate::common::{Outcome, Rig, assert_refused, emulate};

/// A kernel that writes `VALUE`, after these lines.
fn writer(name: &str, lines: &str) -> String {
    format!(
        "{lines}\nextern \"C\" __global__ __vector__ void {name}(__gm__ int* y) {{ *y = VALUE; }}"
    )
}

fn value_of(rig: &Rig, source: &Source, name: &str) -> aclrt::Result<i32> {
    let y = rig.device.zeroed::<i32>(1)?;
    // SAFETY: the kernel writes one `int`.
    unsafe { rig.device.stream()?.launch(&kernel(rig, source, name)?, 1, (&y,)) }?;
    Ok(y.to_vec()?[0])
}

#[test]
fn stand_in_wins_unless_the_test_asks_for_the_source() {
    aclrt_emu::register_kernel("twofold", &[8], |call| call.write(call.address(0)?, &[1]));
    let text = writer("twofold", "#define VALUE 2") + &writer("only_source", "");
    let source = Source::new("twofold.asc", text);
    emulate(Emulator::builder(), |rig| {
        assert_eq!(value_of(rig, &source, "twofold")?, 1);
        assert!(!has_compiler() || value_of(rig, &source, "only_source")? == 2);
        Ok(())
    });
    from_source(|rig| {
        assert_eq!(value_of(rig, &source, "twofold")?, 2);
        assert_refused(kernel(rig, &source, "third"), "has [\"only_source\", \"twofold\"]");
        Ok(())
    });
}

#[test]
fn unsupported_name_fails_the_look_up_or_the_compilation_with_the_log() {
    let text = "#include \"kernel_operator.h\"\nextern \"C\" __global__ void matrix() { AscendC::Mmad(); }";
    let source = Source::new("matrix.asc", text);
    from_source(|rig| {
        let error = rig.device.compile(&source).unwrap_err();
        assert!(
            matches!(&error, Error::Compile { log, .. } if log.contains("matrix.asc:2") && log.contains("Mmad")),
            "{error}"
        );
        let cube = Source::new("cube.asc", "__global__ __cube__ void cube() {}");
        assert_refused(rig.device.compile(&cube), "only kernels for vector cores");

        let lenient = Rig::new();
        let binary = lenient.device.compile(&source)?.load(&lenient.device)?;
        assert_refused(binary.kernel("matrix"), "Mmad");
        aclrt_emu::register_kernel("matrix", &[], |_| Ok(()));
        assert_eq!(binary.kernel("matrix")?.name(), "matrix");
        Ok(())
    });
}

#[test]
fn names_and_options_stay_text_and_a_changed_file_is_compiled_again() {
    from_source(|rig| {
        let folder = tempfile::tempdir()?;
        let includes = folder.path().join("头 $(exit 1); 'x'");
        fs::create_dir(&includes)?;
        let lines = "\u{feff}#include \"disk.h\"\n#include \"in memory/a.h\"\n#include \"empty.h\"";
        let source = Source::new("-o \"odd\"\n#error `name` \\.asc", writer("odd", lines))
            .header("in memory/a.h", "#define VALUE 0")
            .header("in memory/a.h", "#define VALUE (ON_DISK + sizeof(TEXT) + __NPU_ARCH__)")
            .header("empty.h", "")
            .option("-DTEXT=\"$HOME; *\"")
            .option("--cce-auto-sync")
            .option("-I")
            .option(includes.to_string_lossy());
        for on_disk in [10_000, 20_000] {
            fs::write(includes.join("disk.h"), format!("#define ON_DISK {on_disk}"))?;
            assert_eq!(value_of(rig, &source, "odd")?, on_disk + 9 + 2201);
        }
        assert_refused(rig.device.compile(&source.header("../up.h", "")), "no `..`: \"../up.h\"");
        Ok(())
    });
}

/// Runs one of the ignored tests below in a process of its own, which looks for a compiler anew.
fn run_alone(test: &str, variables: &[(&str, &std::ffi::OsStr)]) -> Outcome {
    let mut command = Command::new(env::current_exe()?);
    command.args(["--ignored", "--exact", &format!("source::building::{test}")]);
    let output = command.envs(variables.iter().copied()).env("ALONE", test).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    Ok(())
}

#[test]
fn without_a_compiler_the_error_says_what_to_install_or_register() -> Outcome {
    run_alone("alone_without_a_compiler", &[("CXX", "/no/such/compiler".as_ref())])
}

#[test]
#[ignore = "another test runs it"]
fn alone_without_a_compiler() -> Outcome {
    if env::var_os("ALONE").is_some() {
        let source = Source::new("lone.asc", writer("lone", ""));
        for words in ["register_kernel", "install g++", "/no/such/compiler"] {
            assert_refused(kernel(&Rig::new(), &source, "lone"), words);
        }
        let outcome = Rig::with(super::settings()).device.compile(&source);
        assert!(matches!(outcome, Err(Error::Compile { log, .. }) if log.contains("install g++")));
    }
    Ok(())
}

#[test]
fn unchanged_source_is_not_compiled_again_by_a_later_process() -> Outcome {
    if !has_compiler() {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let (wrapper, log) = (folder.path().join("my c++"), folder.path().join("log"));
    let script = "#!/bin/sh\necho \"$*\" >>\"$LOG\"\nexec \"$REAL\" \"$@\"\n";
    // Another test's child could still hold a file that this process wrote, and so make it busy.
    fs::write(&log, script)?;
    assert!(Command::new("cp").arg(&log).arg(&wrapper).status()?.success());
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    let (real, cache) = (aclrt_emu::host_compiler()?, folder.path().join("a cache/"));
    let variables = [
        ("CXX", wrapper.as_ref()),
        ("REAL", real.as_ref()),
        ("LOG", log.as_ref()),
        ("ACLRT_EMU_CACHE", cache.as_ref()),
    ];
    // The source and the runtime, and then nothing.
    for compilations in [2, 0] {
        fs::write(&log, "")?;
        run_alone("alone_with_a_cache", &variables)?;
        assert_eq!(fs::read_to_string(&log)?.matches(" -c ").count(), compilations);
    }
    Ok(())
}

#[test]
#[ignore = "another test runs it"]
fn alone_with_a_cache() -> Outcome {
    if env::var_os("ALONE").is_some() {
        let source = Source::new("kept.asc", writer("kept", "#define VALUE 5"));
        assert_eq!(value_of(&Rig::new(), &source, "kept")?, 5);
    }
    Ok(())
}
