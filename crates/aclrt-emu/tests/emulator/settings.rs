//! The environment, the shared library and the trace.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use aclrt::Runtime;
use aclrt_emu::{Emulator, register_kernel};
use serde_json::Value;

use crate::acl::{Acl, ok};

const CHILD: &str = "ACLRT_EMU_TEST_CHILD";

fn shared_library() -> PathBuf {
    env::current_exe().unwrap().with_file_name(format!("libaclrt_emu{}", env::consts::DLL_SUFFIX))
}

/// Describes the runtime that a process with these variables gets. The calling test runs again as
/// that process, where this opens the runtime and exits.
fn described(open: fn() -> aclrt::Result<Runtime>, variables: &[(&str, &str)]) -> String {
    if env::var_os(CHILD).is_some() {
        let describe = |runtime: Runtime| {
            Ok(format!(
                "{} x {} on {}",
                runtime.device_count()?,
                runtime.device(0)?.name(),
                runtime.version()?
            ))
        };
        eprintln!("{}", open().and_then(describe).unwrap_or_else(|error| error.to_string()));
        std::process::exit(0);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("ACLRT_"))
    {
        child.env_remove(name);
    }
    let output = child
        .env(CHILD, "1")
        .env("ACLRT_RUNTIME", "emulator")
        .envs(variables.iter().copied())
        .output();
    String::from_utf8(output.unwrap().stderr).unwrap().trim().to_owned()
}

const CHOSEN: &[(&str, &str)] = &[
    ("ACLRT_EMU_PRODUCT", " 310P "),
    ("ACLRT_EMU_RELEASE", "9.0"),
    ("ACLRT_EMU_DEVICES", "3"),
    ("ACLRT_EMU_SEED", ""),
];

#[test]
fn environment_chooses_the_product_release_and_devices() {
    assert_eq!(described(aclrt_emu::runtime, &[]), "2 x Ascend910B3 on 9.2.0");
    assert_eq!(described(aclrt_emu::runtime, CHOSEN), "3 x Ascend310P3 on 9.0.0");
}

#[test]
fn bad_setting_lists_the_valid_ones() {
    let cases = [
        ("ACLRT_EMU_PRODUCT", "one of 310p, 910, 310b, a2, a3, 350"),
        ("ACLRT_EMU_RELEASE", "one of 8.0, 8.1, 8.2, 8.3, 8.5, 9.0, 9.1, 9.2"),
        ("ACLRT_EMU_DEVICES", "a whole number from 0 to 64"),
        ("ACLRT_RUNTIME", "one of cann, emulator"),
    ];
    for (name, valid) in cases {
        assert_eq!(
            described(aclrt_emu::runtime, &[(name, "65")]),
            format!("{name} is \"65\", but must be {valid}")
        );
    }
}

#[test]
fn broken_cann_is_an_error_and_not_a_reason_to_emulate() {
    let broken = [
        ("ACLRT_RUNTIME", ""),
        ("ACLRT_LIBRARY", concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")),
    ];
    let answer = described(aclrt_emu::runtime, &broken);
    assert!(answer.contains("Cargo.toml"), "{answer}");
}

#[test]
fn shared_library_loads_under_the_vendors_name_with_settings_from_the_environment() {
    let open = || {
        let install = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(shared_library(), install.path().join("libascendcl.so"))
            .unwrap();
        Runtime::load_from(install.path())
    };
    assert_eq!(described(open, CHOSEN), "3 x Ascend310P3 on 9.0.0");
    assert!(described(open, &[("ACLRT_EMU_PRODUCT", "h100")]).contains("must be one of 310p"));
}

#[test]
fn trace_has_a_lane_per_stream_and_an_arrow_per_wait() {
    const NAME: &str = "\"quoted\"\n}] kernel";
    register_kernel(NAME, &[], |_| Ok(()));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a trace.json");
    let acl = Acl::with(Emulator::builder().trace(&path).unwrap());
    let (streams, event) = ([(); 3].map(|()| acl.stream()), acl.event());
    acl.launch(streams[0], NAME, std::ptr::null_mut(), 0, 0);
    ok!(acl, aclrtRecordEvent(event, streams[0]));
    ok!(acl, aclrtStreamWaitEvent(streams[1], event));
    ok!(acl, aclrtStreamWaitEvent(streams[2], event));
    ok!(acl, aclrtSynchronizeDevice());
    // Streams that come later must not take over these lanes and their names.
    for stream in streams {
        ok!(acl, aclrtDestroyStream(stream));
    }
    acl.capture(|_| ());
    ok!(acl, aclrtSynchronizeStream(std::ptr::null_mut()));

    let events: Vec<Value> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let of_phase = |phase: &'static str| events.iter().filter(move |event| event["ph"] == phase);
    let lane_names: BTreeMap<_, _> =
        of_phase("M").map(|lane| (lane["tid"].as_u64(), &lane["args"]["name"])).collect();
    // A viewer ties each end of an arrow to the slice that encloses it.
    let slice_at = |end: &Value| {
        let number = |value: &Value| value.as_f64().unwrap();
        let encloses = |slice: &&Value| {
            slice["tid"] == end["tid"]
                && (0.0..=number(&slice["dur"]))
                    .contains(&(number(&end["ts"]) - number(&slice["ts"])))
        };
        format!(
            "{} on {}",
            of_phase("X").find(encloses).unwrap()["name"],
            lane_names[&end["tid"].as_u64()]
        )
    };
    let mut arrows: Vec<_> = of_phase("s")
        .map(|start| {
            (slice_at(start), slice_at(of_phase("f").find(|end| end["id"] == start["id"]).unwrap()))
        })
        .collect();
    arrows.sort();
    let record = r#""aclrtRecordEvent" on "stream 1 (device 0)""#.to_owned();
    assert_eq!(
        arrows,
        [2, 3].map(|id| (
            record.clone(),
            format!(r#""aclrtStreamWaitEvent" on "stream {id} (device 0)""#)
        ))
    );
    assert!(of_phase("X").any(|slice| slice["name"] == NAME));
}

#[test]
fn trace_file_that_cannot_be_made_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let error = Emulator::builder().trace(folder.path().join("missing/trace.json")).unwrap_err();
    assert!(error.to_string().contains("missing/trace.json"), "{error}");
}

#[test]
fn environment_sets_the_memory_the_stall_timeout_and_the_trace() {
    let open = || {
        let runtime = aclrt_emu::runtime()?;
        let device = runtime.device(0)?;
        let (stream, stuck) = (device.stream()?, device.stream()?);
        stream.fill(&device.buffer::<u8>(1)?, 1)?;
        stream.synchronize()?;
        stuck.wait(&device.resettable_event(aclrt::EventFlags::SYNC)?)?;
        eprintln!("{} bytes, {}", device.memory()?.total, stuck.synchronize().unwrap_err());
        Ok(runtime)
    };
    // Not a `TempDir`, since the child would exit without removing its own.
    let trace = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("a trace.json");
    _ = fs::remove_file(&trace);
    let variables = [
        ("ACLRT_EMU_DEVICE_MEMORY", "1048576"),
        ("ACLRT_EMU_STALL_MS", "7"),
        ("ACLRT_EMU_TRACE", trace.to_str().unwrap()),
    ];
    let answer = described(open, &variables);
    assert!(answer.starts_with("1048576 bytes") && answer.contains("waited 7ms"), "{answer}");
    let events: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    assert!(events.to_string().contains("aclrtMemset"), "{events}");
}
