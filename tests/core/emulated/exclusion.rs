//! Pairs of calls that the runtime cannot take at once. The emulator could, so these tests check
//! that the second never starts.

use std::ffi::c_void;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use aclrt::{BinaryOptions, Capture, Device, Event, EventFlags, Graph, RecordFlag, WaitFlag, sys};

use super::hooks::{BEFORE, hooked};
use crate::common::{Outcome, Rig, assert_refused};

/// Starts `second` when `first` reaches the hooked call, and asserts that it is held back there.
#[track_caller]
fn assert_excluded<T>(
    first: impl FnOnce() -> aclrt::Result<T>,
    second: impl FnOnce() -> aclrt::Result<()> + Send + 'static,
) {
    let (sender, started) = mpsc::channel();
    BEFORE.set(Some(Box::new(move || {
        let second = thread::spawn(second);
        thread::sleep(Duration::from_millis(100));
        _ = sender.send((second.is_finished(), second));
    })));
    first().unwrap();
    let (overtook, second) = started.try_recv().expect("the hooked call was made");
    second.join().unwrap().unwrap();
    assert!(!overtook, "the two calls overlapped");
}

#[test]
fn stream_is_not_destroyed_during_an_event_query() -> Outcome {
    let rig = hooked!(aclrtQueryEventStatus(
        event: sys::aclrtEvent,
        status: *mut sys::aclrtEventRecordedStatus
    ));
    let (stream, event) = (rig.device.stream()?, rig.device.event(EventFlags::SYNC)?);
    stream.record(&event)?;
    rig.emulator.wait_until_idle();
    let destroy = move || {
        drop(stream);
        Ok(())
    };
    assert_excluded(|| event.query(), destroy);
    drop(event);
    rig.finish();
    Ok(())
}

#[test]
fn external_event_is_not_recorded_while_a_replay_takes_it() -> Outcome {
    let rig = hooked!(aclmdlRIExecuteAsync(graph: sys::aclmdlRI, stream: sys::aclrtStream));
    let event = rig.device.event(EventFlags::SYNC)?;
    let wait = |capture: &Capture| capture.stream().wait_with(&event, WaitFlag::External);
    let (graph, stream) = (rig.device.capture(wait)?, rig.device.stream()?);
    // Repeated replays and records have shorter paths.
    for _ in 0..3 {
        let (other, event) = (rig.device.stream()?, event.clone());
        assert_excluded(|| stream.replay(&graph), move || other.record(&event));
    }
    drop((graph, stream, event));
    rig.finish();
    Ok(())
}

/// Captures a graph of one value write, and edits it.
fn edited(device: &Device) -> aclrt::Result<()> {
    let word = device.zeroed(1)?;
    let graph = device.capture(|capture| capture.stream().write_value(&word, 1))?;
    let mut edit = graph.edit();
    edit.write_value(&graph.tasks()?[0], &word, 2)?;
    edit.apply()
}

#[test]
fn nothing_takes_hardware_queues_while_an_edit_frees_some() -> Outcome {
    let rig = hooked!(aclmdlRIUpdate(graph: sys::aclmdlRI));
    let (graph, stream) = (rig.device.capture(|_| Ok(()))?, rig.device.stream()?);
    stream.replay(&graph)?;
    assert_excluded(|| edited(&rig.device), move || stream.replay(&graph));
    let device = rig.device.clone();
    assert_excluded(|| edited(&rig.device), move || device.stream().map(drop));
    rig.finish();
    Ok(())
}

#[test]
fn edit_gives_up_on_a_thread_that_is_blocked_in_a_call() -> Outcome {
    let rig = hooked!(aclmdlRIExecuteAsync(graph: sys::aclmdlRI, stream: sys::aclrtStream));
    let (device, (sender, outcome)) = (rig.device.clone(), mpsc::channel());
    BEFORE.set(Some(Box::new(move || _ = sender.send(edited(&device)))));
    rig.device.stream()?.replay(&rig.device.capture(|_| Ok(()))?)?;
    assert_refused(outcome.recv()?, "nothing was changed");
    edited(&rig.device)?;
    rig.finish();
    Ok(())
}

#[test]
fn aborts_of_one_stream_take_turns() -> Outcome {
    let rig = hooked!(aclrtStreamAbort(stream: sys::aclrtStream));
    let stream = Arc::new(rig.device.stream()?);
    let same = stream.clone();
    assert_excluded(move || stream.abort(), move || same.abort());
    rig.finish();
    Ok(())
}

#[test]
fn lazy_code_is_loaded_by_one_thread_before_any_launch() -> Outcome {
    let rig = hooked!(aclrtGetFunctionAddr(
        function: sys::aclrtFuncHandle,
        cube: *mut *mut c_void,
        vector: *mut *mut c_void
    ));
    aclrt_emu::register_kernel("lazy", &[], |_| Ok(()));
    let lazy = BinaryOptions::new().lazy(true);
    let binary = rig.device.load_binary_with(&aclrt_emu::image(), lazy)?;
    let same = binary.clone();
    assert_excluded(move || binary.kernel("lazy"), move || same.kernel("lazy").map(drop));
    rig.finish();
    Ok(())
}

#[test]
fn event_outlives_the_capture_that_recorded_it() -> Outcome {
    let rig = Rig::new();
    rig.device.capture(|capture| {
        capture.stream().record(&rig.device.event(EventFlags::SYNC)?)?;
        assert_eq!(rig.emulator.calls_to("aclrtDestroyEvent"), 0);
        Ok(())
    })?;
    rig.finish();
    Ok(())
}

/// Makes another thread capture a record of `event` just before the hooked call.
fn capture_meanwhile(event: &Event, flag: RecordFlag) -> mpsc::Receiver<aclrt::Result<Graph>> {
    let (event, (sender, outcome)) = (event.clone(), mpsc::channel());
    BEFORE.set(Some(Box::new(move || {
        let record = |capture: &Capture| capture.stream().record_with(&event, flag);
        _ = sender.send(event.device().capture(record));
    })));
    outcome
}

#[test]
fn event_that_the_host_waits_for_cannot_enter_a_capture() -> Outcome {
    let rig = hooked!(aclrtSynchronizeEvent(event: sys::aclrtEvent));
    for flag in [RecordFlag::Default, RecordFlag::External] {
        let event = rig.device.event(EventFlags::SYNC)?;
        let captured = capture_meanwhile(&event, flag);
        event.synchronize()?;
        assert_refused(captured.recv()?, "another thread");
        rig.device.capture(|capture| capture.stream().record_with(&event, flag))?;
    }
    rig.finish();
    Ok(())
}

#[test]
fn event_that_the_host_is_timing_cannot_enter_a_capture() -> Outcome {
    let rig = hooked!(aclrtEventElapsedTime(
        millis: *mut f32,
        start: sys::aclrtEvent,
        end: sys::aclrtEvent
    ));
    let (stream, flags) = (rig.device.stream()?, EventFlags::SYNC | EventFlags::TIME_LINE);
    let events = [rig.device.event(flags)?, rig.device.event(flags)?];
    events.iter().try_for_each(|event| stream.record(event))?;
    for event in &events {
        let captured = capture_meanwhile(event, RecordFlag::Default);
        events[1].elapsed_since(&events[0])?;
        assert_refused(captured.recv()?, "another thread");
    }
    drop((stream, events));
    rig.finish();
    Ok(())
}
