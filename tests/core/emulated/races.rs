//! Another thread's call at the worst moment: just before or after one of the crate's C calls.

use std::ffi::c_void;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use aclrt::{Error, sys};

use super::hooks::{AFTER, BEFORE, hooked};
use crate::common::{Outcome, assert_refused};

#[test]
fn query_while_a_callback_is_being_queued_does_not_cancel_it() -> Outcome {
    let rig = hooked!(aclrtLaunchHostFunc(
        stream: sys::aclrtStream,
        function: sys::aclrtHostFunc,
        data: *mut c_void
    ));
    let stream = Arc::new(rig.device.stream()?);
    let pause = rig.emulator.pause(stream.as_raw());
    let polled = stream.clone();
    BEFORE.set(Some(Box::new(move || assert!(polled.query().unwrap()))));
    let (sender, ran) = mpsc::channel();
    stream.callback(move || _ = sender.send(()))?;
    drop(pause);
    stream.synchronize()?;
    assert_eq!(ran.try_recv(), Ok(()));
    drop(stream);
    rig.finish();
    Ok(())
}

#[test]
fn abort_of_the_wait_that_orders_a_replay_refuses_the_replay() -> Outcome {
    let rig = hooked!(aclrtStreamWaitEventWithTimeout(
        stream: sys::aclrtStream,
        event: sys::aclrtEvent,
        seconds: i32
    ));
    let x = rig.device.zeroed::<u8>(1)?;
    let graph = rig.device.capture(|capture| capture.stream().fill(&x, 1))?;
    let (first, second) = (rig.device.stream()?, Arc::new(rig.device.stream()?));
    let pause = rig.emulator.pause(first.as_raw());
    first.replay(&graph)?;
    let aborted = second.clone();
    AFTER.set(Some(Box::new(move || aborted.abort().unwrap())));
    assert!(matches!(second.replay(&graph), Err(Error::Poisoned { .. })));
    drop(pause);
    assert_eq!(x.to_vec()?, [1]);
    assert_eq!(rig.emulator.findings(), []);
    Ok(())
}

#[test]
fn launch_while_a_task_group_is_ending_keeps_its_memory_through_updates() -> Outcome {
    let rig = hooked!(aclmdlRICaptureTaskGrpEnd(
        stream: sys::aclrtStream,
        group: *mut sys::aclrtTaskGrp
    ));
    let (kernels, grouped) = (rig.kernels(), rig.device.zeroed(1)?);
    let work = |stream: &_| kernels.scale(stream, &grouped, &grouped, 1.0);
    let (graph, group) = rig.device.capture_with(|capture| {
        let (stream, kernels, outside) = (capture.stream(), &kernels, rig.device.zeroed(1)?);
        let ((start, started), (finish, finished)) = (mpsc::channel(), mpsc::channel::<()>());
        AFTER.set(Some(Box::new(move || {
            start.send(()).unwrap();
            // This expires if the launch is held back, as it should be.
            _ = finished.recv_timeout(Duration::from_millis(100));
        })));
        thread::scope(|scope| {
            scope.spawn(move || {
                let _finish = finish;
                started.recv().unwrap();
                kernels.scale(stream, &outside, &outside, 1.0).unwrap();
            });
            capture.task_group(stream, work)
        })
    })?;
    graph.update(|update| update.group(group, work))?;
    let stream = rig.device.stream()?;
    stream.replay(&graph)?;
    stream.synchronize()?;
    drop((graph, stream, kernels, grouped));
    rig.finish();
    Ok(())
}

#[test]
fn shutdown_is_refused_while_the_last_handle_is_destroying_its_stream() -> Outcome {
    let rig = hooked!(aclrtDestroyStream(stream: sys::aclrtStream));
    let stream = rig.device.stream()?;
    drop(rig.device);
    let (runtime, (sender, outcome)) = (rig.runtime.clone(), mpsc::channel());
    BEFORE.set(Some(Box::new(move || _ = sender.send(runtime.shutdown()))));
    drop(stream);
    assert!(matches!(outcome.recv()?, Err(Error::HandlesLeft { .. })));
    Ok(rig.runtime.shutdown()?)
}

#[test]
fn shutdown_is_refused_while_another_is_freeing() -> Outcome {
    let rig = hooked!(aclrtFree(address: *mut c_void));
    let (stream, x) = (rig.device.stream()?, rig.device.buffer::<u8>(1)?);
    let pause = rig.emulator.pause(stream.as_raw());
    stream.fill(&x, 1)?;
    drop((stream, x, pause));
    let (runtime, (sender, outcome)) = (rig.runtime.clone(), mpsc::channel());
    BEFORE.set(Some(Box::new(move || _ = sender.send(runtime.shutdown()))));
    drop(rig.device);
    rig.runtime.shutdown()?;
    assert_refused(outcome.recv()?, "under way");
    assert!(rig.emulator.live().is_empty());
    Ok(())
}

#[test]
fn stream_dropped_while_a_replay_is_put_behind_it_is_destroyed_only_once_idle() -> Outcome {
    let rig = hooked!(aclrtRecordEvent(event: sys::aclrtEvent, stream: sys::aclrtStream));
    let x = rig.device.zeroed::<u8>(1)?;
    let graph = rig.device.capture(|capture| capture.stream().fill(&x, 1))?;
    let (first, second) = (rig.device.stream()?, rig.device.stream()?);
    let (raw, pause) = (first.as_raw(), rig.emulator.pause_all());
    second.replay(&graph)?;
    first.replay(&graph)?;
    drop((first, pause));
    rig.emulator.wait_until_idle();
    // The other thread learns that the stream is idle, and the record is then held up on it.
    let (pause, device) = (rig.emulator.pause(raw), rig.device.clone());
    let destroyed = rig.emulator.calls_to("aclrtDestroyStream");
    BEFORE.set(Some(Box::new(move || drop(device.buffer::<u8>(1).unwrap()))));
    second.replay(&graph)?;
    assert_eq!(rig.emulator.calls_to("aclrtDestroyStream"), destroyed);
    drop((pause, second, graph, x));
    rig.finish();
    Ok(())
}

#[test]
fn replay_records_nothing_on_a_stream_that_has_just_been_released() -> Outcome {
    let rig = hooked!(aclrtCreateEventExWithFlag(event: *mut sys::aclrtEvent, flags: u32));
    let x = rig.device.zeroed::<u8>(1)?;
    let graph = rig.device.capture(|capture| capture.stream().fill(&x, 1))?;
    let (first, second) = (rig.device.stream()?, rig.device.stream()?);
    first.replay(&graph)?;
    rig.emulator.wait_until_idle();
    let pause = rig.emulator.pause(first.as_raw());
    BEFORE.set(Some(Box::new(move || drop(first))));
    second.replay(&graph)?;
    second.synchronize()?;
    assert_eq!(rig.emulator.calls_to("aclrtRecordEvent"), 0);
    drop((pause, second, graph, x));
    rig.finish();
    Ok(())
}
