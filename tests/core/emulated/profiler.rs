//! Sessions, ranges and marks.

use std::{fs, mem, thread};

use aclrt::profiler::{Activities, Metrics, Options, Profiler};
use aclrt::{Error, sys};
use aclrt_emu::{Emulator, Fault};
use serde_json::Value;

use crate::common::{Outcome, assert_refused, emulate};

#[test]
fn ranges_of_a_session_and_names_of_streams_are_in_the_trace() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("trace.json");
    emulate(Emulator::builder().trace(&path)?, |rig| {
        let profiler = Profiler::new(&rig.runtime)?;
        rig.device.stream()?.set_name("decode")?;
        let early = profiler.range("warm-up");
        let options = Options::new().activities(Activities::all()).metrics(Metrics::Pipes);
        let session =
            profiler.start_with(folder.path().join("a profile/"), &[&rig.device], options)?;
        let range = Profiler::new(&rig.runtime)?.range("step \"1\"");
        profiler.mark("token\0rest");
        thread::spawn(|| drop(range)).join().unwrap();
        drop((early, profiler.range(&"步".repeat(50))));
        mem::forget(profiler.range("forgotten"));
        let late = profiler.range("late");
        drop(session);
        profiler.mark("after");
        let session = profiler.start(&folder, &[&rig.device])?;
        let next = profiler.range("next");
        drop(late);
        profiler.mark("still open");
        drop(next);
        Ok(session.stop()?)
    });
    let events: Vec<Value> = serde_json::from_slice(&fs::read(path)?)?;
    let ours = events.iter().filter(|event| event["cat"] == "profiler" && event["ph"] != "b");
    let names: Vec<_> = ours.map(|event| event["name"].as_str().unwrap()).collect();
    let cut = "步".repeat(42);
    assert_eq!(names, ["token", "step \"1\"", &cut, "late", "forgotten", "still open", "next"]);
    assert!(events.iter().any(|event| event["args"]["name"] == "decode: stream 1 (device 0)"));
    Ok(())
}

#[test]
fn ranges_make_no_call_without_a_session() {
    emulate(Emulator::builder().without("aclprofInit"), |rig| {
        let (profiler, calls) = (Profiler::new(&rig.runtime)?, rig.emulator.calls());
        drop(profiler.range("step"));
        profiler.mark("token");
        assert_eq!(rig.emulator.calls(), calls);
        assert!(matches!(profiler.start("unused", &[&rig.device]), Err(Error::Load(_))));
        Ok(())
    });
}

#[test]
fn refused_or_failed_session_leaves_the_profiler_free() {
    emulate(Emulator::builder(), |rig| {
        let (profiler, folder) = (Profiler::new(&rig.runtime)?, tempfile::tempdir()?);
        let start = || profiler.start(&folder, &[&rig.device, &rig.device]);
        assert_refused(profiler.start("", &[&rig.device]), "a profile's folder");
        assert_refused(profiler.start("a;b", &[&rig.device]), "cannot hold");
        assert_refused(profiler.start(&folder, &[]), "one or more devices");
        for function in ["aclprofInit", "aclprofCreateConfig", "aclprofStart", "aclprofStop"] {
            rig.emulator.inject(Fault::call(function, sys::ACL_ERROR_PROFILING_FAILURE));
            assert_refused(start().and_then(|session| session.stop()), function);
            assert!(!profiler.is_running());
        }
        let session = start()?;
        assert_refused(start(), "running already");
        drop((0..101).map(|_| profiler.range("one too many")).collect::<Vec<_>>());
        assert_refused(session.stop(), "aclprofCreateStamp");
        Ok(start()?.stop()?)
    });
}
