//! Pairs of calls that the runtime cannot take at once. The emulator could, so these tests check
//! that the second never starts.

use std::ffi::c_void;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::{fs, thread};

use aclrt::{BinaryOptions, Capture, Device, Event, EventFlags, Graph, RecordFlag, WaitFlag, sys};

use super::hooks::{BEFORE, hooked, skip_one_call};
use crate::common::{Outcome, Rig, assert_refused};

/// Whether the thread with this folder in `/proc` is asleep.
fn is_asleep(thread: &Path) -> bool {
    let status = fs::read_to_string(Path::new("/proc").join(thread).join("status"));
    status.is_ok_and(|status| status.contains("State:\tS"))
}

/// Starts `second` when `first` reaches the hooked call, and asserts that it goes to sleep there
/// before it has called `function`. No time is involved: a thread that nothing holds back runs until
/// it has made that call.
#[track_caller]
fn assert_excluded<T>(
    (rig, function): (&Rig, &'static str),
    first: impl FnOnce() -> aclrt::Result<T>,
    second: impl FnOnce() -> aclrt::Result<()> + Send + 'static,
) {
    let ((sender, started), emulator) = (mpsc::channel(), rig.emulator.clone());
    BEFORE.set(Some(Box::new(move || {
        // So that `second` cannot sleep on the emulator's own lock.
        emulator.wait_until_idle();
        let (calls, (introduce, folder)) = (emulator.calls_to(function), mpsc::channel());
        let second = thread::spawn(move || {
            introduce.send(fs::read_link("/proc/thread-self").unwrap()).unwrap();
            second()
        });
        let folder = folder.recv().unwrap();
        while !second.is_finished() && !is_asleep(&folder) {
            thread::yield_now();
        }
        _ = sender.send((emulator.calls_to(function) > calls, calls, second));
    })));
    first().unwrap();
    let (overtook, calls, second) = started.try_recv().expect("the hooked call was made");
    second.join().unwrap().unwrap();
    assert!(!overtook, "the two calls overlapped");
    assert!(rig.emulator.calls_to(function) > calls, "nothing called {function}");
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
    assert_excluded((&rig, "aclrtDestroyStream"), || event.query(), destroy);
    drop(event);
    rig.finish();
    Ok(())
}

#[test]
fn event_is_not_recorded_while_a_replay_takes_it() -> Outcome {
    let rig = hooked!(aclrtStreamWaitEventWithTimeout(stream: sys::aclrtStream, event: sys::aclrtEvent, timeout: i32));
    let event = rig.device.event(EventFlags::SYNC)?;
    let wait = |capture: &Capture| capture.stream().wait_with(&event, WaitFlag::External);
    let (graph, stream, other) =
        (rig.device.capture(wait)?, rig.device.stream()?, rig.device.stream()?);
    // The replay's first wait is for an event of the crate's, and the second for this one.
    let replay = || {
        skip_one_call();
        stream.replay(&graph)
    };
    assert_excluded((&rig, "aclrtRecordEvent"), replay, move || other.record(&event));
    drop((graph, stream));
    rig.finish();
    Ok(())
}

#[test]
fn event_is_not_recorded_while_a_stream_is_made_to_wait_for_it() -> Outcome {
    let rig = hooked!(aclrtStreamWaitEvent(stream: sys::aclrtStream, event: sys::aclrtEvent));
    let (event, stream, other) =
        (rig.device.event(EventFlags::SYNC)?, rig.device.stream()?, rig.device.stream()?);
    let same = event.clone();
    assert_excluded(
        (&rig, "aclrtRecordEvent"),
        move || stream.wait(&event),
        move || other.record(&same),
    );
    rig.finish();
    Ok(())
}

#[test]
fn replays_of_one_graph_are_queued_in_turn() -> Outcome {
    let rig = hooked!(aclmdlRIExecuteAsync(graph: sys::aclmdlRI, stream: sys::aclrtStream));
    let (graph, stream, other) =
        (Arc::new(rig.device.capture(|_| Ok(()))?), rig.device.stream()?, rig.device.stream()?);
    let same = graph.clone();
    assert_excluded(
        (&rig, "aclmdlRIExecuteAsync"),
        move || stream.replay(&graph),
        move || other.replay(&same),
    );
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
    assert_excluded(
        (&rig, "aclmdlRIExecuteAsync"),
        || edited(&rig.device),
        move || stream.replay(&graph),
    );
    let device = rig.device.clone();
    assert_excluded(
        (&rig, "aclrtCreateStreamWithConfig"),
        || edited(&rig.device),
        move || device.stream().map(drop),
    );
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
    assert_excluded((&rig, "aclrtStreamAbort"), move || stream.abort(), move || same.abort());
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
    assert_excluded(
        (&rig, "aclrtGetFunctionAddr"),
        move || binary.kernel("lazy"),
        move || same.kernel("lazy").map(drop),
    );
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
