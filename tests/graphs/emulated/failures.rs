//! Captures, updates and replays that go wrong.

use std::cell::Cell;
use std::time::Duration;

use aclrt::{Error, ErrorCode, EventFlags, Graph, Result, sys};
use aclrt_emu::{Emulator, Fault};

use super::{foreign, on_a2};
use crate::common::{Kernels, Outcome, Rig, emulate};
use crate::{Chain, Mishap, assert_device_works, assert_poisoned, counter, link};

const FAULT: i32 = sys::ACL_ERROR_RT_DRV_INTERNAL_ERROR;

/// A point at which a closure can end early.
type Point<'a> = &'a dyn Fn() -> Result<()>;

/// Runs `test` once for each mishap at each of `count` points.
fn at_each_point(count: usize, test: impl Fn(&Rig, Mishap, Point<'_>) -> Outcome) {
    for mishap in Mishap::ALL {
        for fatal in 0..count {
            let passed = Cell::new(0);
            let point = || {
                if passed.replace(passed.get() + 1) == fatal { mishap.strike() } else { Ok(()) }
            };
            on_a2(|rig| {
                test(rig, mishap, &point)?;
                Ok(assert_device_works(&rig.device)?)
            });
        }
    }
}

/// A capture with a fork and a task group, and six points.
fn capture(
    rig: &Rig,
    kernels: &Kernels,
    x: &aclrt::DeviceBuffer<f32>,
    point: Point<'_>,
) -> Result<Graph> {
    rig.device.capture(|capture| {
        point()?;
        kernels.scale(capture.stream(), x, x, 2.0)?;
        point()?;
        let fork = capture.fork()?;
        point()?;
        capture.task_group(fork, |stream| {
            point()?;
            kernels.scale(stream, x, x, 2.0)?;
            point()
        })?;
        point()
    })
}

#[test]
fn error_or_panic_at_each_point_of_a_capture_leaves_nothing() {
    at_each_point(6, |rig, mishap, point| {
        let (kernels, x) = (rig.kernels(), rig.device.buffer_from(&[1.0])?);
        let before = rig.emulator.live();
        mishap.assert_ends(|| capture(rig, &kernels, &x, point));
        assert_eq!(rig.emulator.live(), before);
        assert_eq!(x.to_vec()?, [1.0]);
        Ok(())
    });
}

#[test]
fn error_or_panic_at_each_point_of_an_update_poisons_until_a_full_one() {
    for with_replay in [true, false] {
        at_each_point(7, |rig, mishap, point| {
            let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
            let body = |update: &mut aclrt::Update<'_>| {
                for (index, group) in chain.groups.into_iter().enumerate() {
                    point()?;
                    update.group(group, |stream| {
                        point()?;
                        link(&chain.kernels, stream, &chain.cells, index, 9.0)?;
                        point()
                    })?;
                }
                point()
            };
            mishap.assert_ends(|| {
                if with_replay {
                    stream.replay_with(&chain.graph, body)
                } else {
                    chain.graph.update(body)
                }
            });
            stream.synchronize()?;
            assert_poisoned(stream.replay(&chain.graph));
            chain.graph.update(|update| chain.set_both(update, 2.0, 3.0))?;
            stream.replay(&chain.graph)?;
            assert_eq!(chain.out()?, 6.0);
            Ok(())
        });
    }
}

/// Fails each of the calls to these functions in turn, until `attempt` meets no fault. It gives
/// whether it succeeded.
fn fail_each_call(functions: &[&str], attempt: impl Fn(&Rig, &dyn Fn()) -> Result<bool>) {
    for function in functions {
        for nth in 1.. {
            let fired = Cell::new(false);
            on_a2(|rig| {
                let succeeded =
                    attempt(rig, &|| rig.emulator.inject(Fault::call(function, FAULT).nth(nth)))?;
                fired.set(rig.emulator.faults_fired() > 0);
                assert_ne!(succeeded, fired.get(), "call {nth} of {function}");
                Ok(assert_device_works(&rig.device)?)
            });
            if !fired.get() {
                assert!(nth > 1, "{function} is not called");
                break;
            }
        }
    }
}

#[test]
fn failure_of_each_call_of_a_capture_is_reported_and_leaves_nothing() {
    let functions = [
        "aclrtCreateStreamWithConfig",
        "aclmdlRICaptureBegin",
        "aclrtLaunchKernelWithArgsArray",
        "aclrtCreateEventExWithFlag",
        "aclrtCreateEventWithFlag",
        "aclrtRecordEvent",
        "aclrtStreamWaitEventWithTimeout",
        "aclrtResetEvent",
        "aclmdlRICaptureTaskGrpBegin",
        "aclmdlRICaptureTaskGrpEnd",
        "aclmdlRICaptureEnd",
    ];
    fail_each_call(&functions, |rig, arm| {
        let (kernels, x) = (rig.kernels(), rig.device.zeroed(1)?);
        arm();
        let outcome = capture(rig, &kernels, &x, &|| Ok(()));
        rig.emulator.clear_faults();
        assert!(
            outcome.as_ref().err().is_none_or(|error| error.code() == Some(ErrorCode::new(FAULT)))
        );
        Ok(outcome.is_ok())
    });
}

#[test]
fn failure_of_each_call_of_a_step_is_reported_and_leaves_no_replay_stuck() {
    let functions = [
        "aclrtCreateEventExWithFlag",
        "aclrtRecordEvent",
        "aclrtStreamWaitEventWithTimeout",
        "aclmdlRIExecuteAsync",
        "aclmdlRICaptureTaskUpdateBegin",
        "aclrtLaunchKernelWithArgsArray",
        "aclmdlRICaptureTaskUpdateEnd",
    ];
    fail_each_call(&functions, |rig, arm| {
        let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
        stream.replay(&chain.graph)?;
        arm();
        let outcome = stream.replay_with(&chain.graph, |update| chain.set_both(update, 2.0, 3.0));
        rig.emulator.clear_faults();
        stream.synchronize()?;
        // Whatever happened, a further step is either right or refused.
        match stream.replay_with(&chain.graph, |update| chain.set_both(update, 4.0, 5.0)) {
            Ok(()) => assert_eq!(chain.out()?, 20.0),
            refused => assert_poisoned(refused),
        }
        Ok(outcome.is_ok())
    });
}

#[test]
fn fork_made_by_other_code_is_reported_as_unjoined() {
    on_a2(|rig| {
        let (other, event) = (rig.device.stream()?, rig.device.event(EventFlags::SYNC)?);
        let outcome = rig.device.capture(|capture| {
            capture.stream().record(&event)?;
            // SAFETY: both handles are live.
            unsafe { foreign!(rig, aclrtStreamWaitEvent(other.as_raw(), event.as_raw())) };
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().code(), Some(ErrorCode::STREAM_UNJOINED));
        assert_eq!(rig.emulator.calls_to("aclmdlRICaptureEnd"), 1);
        assert_eq!(rig.emulator.live().graphs, 0);
        other.synchronize()?;
        Ok(assert_device_works(&rig.device)?)
    });
}

#[test]
fn replay_that_the_runtime_fails_poisons_the_graph_and_keeps_its_memory() {
    on_a2(|rig| {
        let ((graph, count), stream) =
            (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
        let pause = rig.emulator.pause(stream.as_raw());
        rig.emulator.inject(Fault::call("aclmdlRIExecuteAsync", FAULT).after_effect());
        assert!(matches!(stream.replay(&graph), Err(Error::Runtime(_))));
        assert_poisoned(stream.replay(&graph));
        drop((graph, pause));
        assert_eq!(count.to_vec()?, [1.0]);
        Ok(())
    });
}

#[test]
fn replay_that_fails_on_the_device_poisons_the_graph() {
    on_a2(|rig| {
        let ((graph, _), stream) = (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
        rig.emulator.fail_any_task(sys::ACL_ERROR_RT_AICORE_EXCEPTION);
        stream.replay(&graph)?;
        assert_eq!(stream.synchronize().unwrap_err().code(), Some(ErrorCode::MODEL_EXECUTE));
        assert_poisoned(stream.replay(&graph));
        Ok(assert_device_works(&rig.device)?)
    });
}

#[test]
fn timed_out_wait_before_a_replay_poisons_the_graph() {
    emulate(Emulator::builder(), |rig| {
        let ((graph, _), stream) = (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
        let never = rig.device.resettable_event(EventFlags::SYNC)?;
        stream.wait_timeout(&never, Duration::from_secs(1))?;
        stream.replay(&graph)?;
        assert_eq!(stream.synchronize().unwrap_err().code(), Some(ErrorCode::TASK_TIMEOUT));
        assert_poisoned(stream.replay(&graph));
        Ok(assert_device_works(&rig.device)?)
    });
}

#[test]
fn host_timeout_does_not_poison_the_graph() {
    on_a2(|rig| {
        let ((graph, count), stream) =
            (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
        let pause = rig.emulator.pause(stream.as_raw());
        stream.replay(&graph)?;
        assert!(matches!(stream.synchronize_timeout(Duration::ZERO), Err(Error::Timeout(_))));
        stream.replay(&graph)?;
        drop(pause);
        assert_eq!(count.to_vec()?, [2.0]);
        Ok(())
    });
}

#[test]
fn abort_during_a_replay_poisons_the_graph_and_frees_nothing() -> Outcome {
    let rig = Rig::new();
    let ((graph, count), stream) = (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
    let pause = rig.emulator.pause(stream.as_raw());
    stream.replay(&graph)?;
    stream.abort()?;
    drop(pause);
    assert_poisoned(rig.device.stream()?.replay(&graph));
    assert_poisoned(count.to_vec());
    drop((graph, count, stream));
    assert_device_works(&rig.device)?;
    let live = rig.emulator.live();
    assert_eq!((live.graphs, live.device_allocations), (1, 2));
    assert_eq!(rig.emulator.findings(), []);
    Ok(())
}
