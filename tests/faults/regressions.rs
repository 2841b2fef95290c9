//! The smallest forms of what the sweep and the random programs have found.

use std::sync::Arc;

use aclrt::ops::{self, Tensor};
use aclrt::{Device, Error, EventFlags, Graph, Result, sys};
use aclrt_emu::{Emulator, Fault, FindingKind};

use crate::common::{Kernels, Outcome};
use crate::trial::Trial;

const FAULT: i32 = sys::ACL_ERROR_RT_DRV_INTERNAL_ERROR;

/// Runs `test` and shuts down. Nothing may be found, and nothing leaked that is not logged.
#[track_caller]
fn survive(test: fn(&Emulator, &Device) -> Outcome) -> Trial<Outcome> {
    let trial = Trial::run(Emulator::new(), move |emulator| {
        let runtime = emulator.runtime()?;
        test(emulator, &runtime.device(0)?)?;
        Ok(runtime.shutdown()?)
    });
    let trial: Trial<Outcome> = trial.unwrap();
    trial.outcome.as_ref().unwrap();
    let mut findings = trial.emulator.findings();
    findings.retain(|finding| finding.kind != FindingKind::Leak);
    assert_eq!(findings, []);
    assert!(trial.unlogged_leaks().is_empty(), "{:?}", trial.log);
    trial
}

fn graph_with_group(device: &Device) -> Result<Graph> {
    let (kernels, x) = (Kernels::load(device)?.unwrap(), device.zeroed(1)?);
    device.capture(|capture| {
        // A callback's handle must not hold up a shutdown.
        let owned = device.clone();
        capture.stream().callback(move || _ = &owned)?;
        let launch = |stream: &_| kernels.scale(stream, &x, &x, 2.0);
        capture.task_group(capture.stream(), launch).map(drop)
    })
}

fn fail_capture(device: &Device) {
    let failed = device.capture(|_| Err(Error::InvalidUse("mishap".into())));
    assert!(failed.is_err());
}

#[test]
fn failed_capture_is_ended_at_the_second_attempt() {
    let trial = survive(|emulator, device| {
        emulator.inject(Fault::call("aclmdlRICaptureEnd", FAULT));
        fail_capture(device);
        Ok(())
    });
    assert!(trial.emulator.live().is_empty());
}

#[test]
fn capture_that_cannot_be_ended_is_logged_as_a_leak() {
    let trial = Trial::run(Emulator::new(), |emulator| {
        emulator.inject(Fault::call("aclmdlRICaptureEnd", FAULT).always());
        fail_capture(&emulator.runtime().unwrap().device(0).unwrap());
    });
    let trial = trial.unwrap();
    assert!(trial.log[0].starts_with("leaked a graph"), "{:?}", trial.log);
}

#[test]
fn capture_takes_no_work_after_a_task_group_that_could_not_be_ended() {
    survive(|emulator, device| {
        let (kernels, x) = (Kernels::load(device)?.unwrap(), device.zeroed(1)?);
        let y = device.zeroed(1)?;
        emulator.inject(Fault::call("aclmdlRICaptureTaskGrpEnd", FAULT));
        let captured = device.capture(|capture| {
            let (main, fork) = (capture.stream(), capture.fork()?);
            let group = capture.task_group(main, |main| kernels.scale(main, &x, &x, 2.0));
            assert!(matches!(group, Err(Error::Runtime(_))), "{group:?}");
            for stream in [main, fork] {
                assert!(matches!(stream.copy(&x, &y), Err(Error::Poisoned { .. })));
            }
            Ok(())
        });
        assert!(matches!(captured, Err(Error::Poisoned { .. })));
        Ok(())
    });
}

#[test]
fn descriptor_that_cannot_be_destroyed_is_logged_as_a_leak() {
    let trial = survive(|emulator, device| {
        emulator.inject(Fault::call("aclDestroyTensor", FAULT));
        let x = Tensor::new(&device.zeroed::<f32>(1)?, &[1])?;
        Ok(ops::mul(&device.stream()?, &x, &x, &x)?)
    });
    assert!(trial.log[0].starts_with("leaked"), "{:?}", trial.log);
}

#[test]
fn shutdown_ends_after_an_abort_between_replays_with_task_groups() {
    survive(|emulator, device| {
        let (graph, stream) = (graph_with_group(device)?, device.stream()?);
        let _pause = emulator.pause(stream.as_raw());
        stream.replay(&graph)?;
        stream.replay(&graph)?;
        Ok(stream.abort()?)
    });
}

#[test]
fn abort_that_strands_an_update_poisons_the_graph() {
    survive(|emulator, device| {
        let (graph, stream) = (graph_with_group(device)?, device.stream()?);
        let replayed = device.event(EventFlags::SYNC)?;
        stream.replay(&graph)?;
        stream.record(&replayed)?;
        emulator.wait_until_idle();
        let pause = emulator.pause(stream.as_raw());
        // The update waits for a record behind the replay, which the abort then discards.
        graph.update(|_| Result::<_>::Ok(()))?;
        replayed.synchronize()?;
        stream.abort()?;
        drop(pause);
        assert!(matches!(stream.replay(&graph), Err(Error::Poisoned { .. })));
        Ok(())
    });
}

#[test]
fn shutdown_releases_a_stream_that_only_a_finished_graphs_callback_owns() {
    let trial = survive(|emulator, device| {
        let stream = Arc::new(device.stream()?);
        let owned = stream.clone();
        let graph = device.capture(|capture| capture.stream().callback(move || _ = &owned))?;
        stream.replay(&graph)?;
        emulator.wait_until_idle();
        Ok(())
    });
    assert!(trial.emulator.live().is_empty());
}

#[test]
fn shutdown_releases_a_callback_that_owns_every_stream_that_it_ran_on() {
    let trial = survive(|emulator, device| {
        let streams = Arc::new([device.stream()?, device.stream()?, device.stream()?]);
        let owned = streams.clone();
        let graph = device.capture(|capture| capture.stream().callback(move || _ = &owned))?;
        let pause = emulator.pause_all();
        streams.iter().try_for_each(|stream| stream.replay(&graph))?;
        drop((graph, pause));
        emulator.wait_until_idle();
        Ok(())
    });
    assert!(trial.emulator.live().is_empty());
}

#[test]
fn shutdown_that_releases_nothing_says_so_and_logs_a_dropped_streams_failure() {
    let trial = Trial::run(Emulator::new(), |emulator| {
        let runtime = emulator.runtime()?;
        let device = runtime.device(0)?;
        let stream = device.stream()?;
        let pause = emulator.pause(stream.as_raw());
        stream.fill(&device.zeroed::<u8>(1)?, 1)?;
        drop((stream, pause));
        emulator.inject(Fault::call("aclrtSynchronizeStream", FAULT));
        runtime.shutdown()
    });
    let trial = trial.unwrap();
    assert!(matches!(trial.outcome, Err(Error::HandlesLeft { .. })), "{:?}", trial.outcome);
    assert!(trial.log[0].starts_with("aclrtSynchronizeStream"), "{:?}", trial.log);
}
