//! Nothing is freed while queued work uses it, and everything is freed afterwards.

use std::any::Any;
use std::time::Duration;
use std::{mem, thread};

use aclrt::{Error, ErrorCode, EventFlags, Exhausted, PinnedBuffer, RecordFlag};
use aclrt_emu::{Emulator, Fault, Pause};

use crate::common::{Outcome, Rig, emulate};

type Handle = Box<dyn Any + Send>;

/// Queues work with every kind of handle on paused streams. It leaves 7 in the pinned buffer.
fn paused_work(rig: &Rig) -> aclrt::Result<(Pause, Vec<Handle>, PinnedBuffer<f32>)> {
    let (device, kernels) = (&rig.device, rig.kernels());
    let (first, second) = (device.stream()?, device.stream()?);
    let (input, output) = (device.pinned_from(&[1.0f32; 8])?, device.pinned_zeroed(8)?);
    let (x, y, z) = (device.buffer(8)?, device.buffer_from(&[3.0f32; 8])?, first.scratch(8)?);
    let (event, external) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let latch = device.resettable_event(EventFlags::SYNC)?;
    let graph = device.capture(|capture| {
        kernels.add(capture.stream(), &z, &y, &z)?;
        capture.stream().record_with(&external, RecordFlag::External)
    })?;

    let pause = rig.emulator.pause_all();
    first.upload(&input, &x)?;
    kernels.add(&first, &x, &y, &z)?;
    first.record(&event)?;
    second.wait(&event)?;
    second.replay(&graph)?;
    second.record(&latch)?;
    first.wait(&latch)?;
    first.download(&z, &output)?;

    let mut handles: Vec<Handle> = vec![Box::new(kernels), Box::new(graph), Box::new(input)];
    handles.extend([first, second].map(|stream| Box::new(stream) as Handle));
    handles.extend([x, y, z].map(|buffer| Box::new(buffer) as Handle));
    handles.extend([Box::new(event) as Handle, Box::new(external), Box::new(latch)]);
    Ok((pause, handles, output))
}

/// Gives `dispose` the handles of paused work, starting from each in turn, forwards and backwards.
fn for_each_order(dispose: impl Fn(Vec<Handle>), finish: impl Fn(Rig)) -> Outcome {
    for (start, backwards) in (0..11).flat_map(|start| [(start, false), (start, true)]) {
        let rig = Rig::with(Emulator::builder().seed(start as u64));
        let (pause, mut handles, output) = paused_work(&rig)?;
        handles.rotate_left(start);
        if backwards {
            handles.reverse();
        }
        let before = rig.emulator.live();
        dispose(handles);
        let mut after = rig.emulator.live();
        // The runtime lets plain events go while their records are queued: two are the program's,
        // and two serve the external record.
        assert!(before.events - after.events <= 4);
        after.events = before.events;
        assert_eq!(before, after);
        drop(pause);
        assert_eq!(*output.read()?, [7.0; 8]);
        drop(output);
        finish(rig);
    }
    Ok(())
}

#[test]
fn dropping_in_any_order_frees_nothing_in_use_and_leaks_nothing() -> Outcome {
    for_each_order(drop, Rig::finish)
}

#[test]
fn dropping_on_other_threads_frees_nothing_in_use_and_leaks_nothing() -> Outcome {
    let scatter = |handles: Vec<Handle>| {
        thread::scope(|scope| {
            handles.into_iter().for_each(|handle| drop(scope.spawn(|| drop(handle))))
        });
    };
    for_each_order(scatter, Rig::finish)
}

#[test]
fn forgetting_any_handle_frees_nothing_in_use_and_blocks_shutdown() -> Outcome {
    for_each_order(
        |mut handles| mem::forget(handles.remove(0)),
        |Rig { emulator, runtime, device }| {
            drop(device);
            assert!(matches!(runtime.shutdown(), Err(Error::HandlesLeft { device: 0, .. })));
            assert_eq!(emulator.device_references(0), 1);
            assert!(emulator.findings().is_empty(), "{:#?}", emulator.findings());
        },
    )
}

#[test]
fn unwinding_frees_nothing_in_use() -> Outcome {
    let unwind = |handles| {
        let holder = thread::spawn(move || std::panic::resume_unwind(Box::new(handles)));
        assert!(holder.join().is_err());
    };
    for_each_order(unwind, Rig::finish)
}

#[test]
fn dropping_the_runtime_and_device_first_is_harmless() -> Outcome {
    let rig = Rig::new();
    let (pause, handles, output) = paused_work(&rig)?;
    let Rig { emulator, .. } = { rig };
    drop((handles, pause));
    assert_eq!(*output.read()?, [7.0; 8]);
    drop(output);
    assert_eq!((emulator.init_references(), emulator.device_references(0)), (1, 1));
    assert!(emulator.findings().is_empty(), "{:#?}", emulator.findings());
    Ok(())
}

#[test]
fn buffer_on_many_streams_waits_for_the_last_of_them() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        let streams = (0..300).map(|_| device.stream()).collect::<Result<Vec<_>, _>>()?;
        let buffer = device.buffer::<u8>(streams.len())?;
        for (index, stream) in streams.iter().enumerate() {
            stream.fill(&buffer.slice(index..=index)?, 1)?;
        }
        drop(buffer);
        for stream in &streams {
            assert_eq!(emulator.live().device_allocations, 1);
            stream.synchronize()?;
        }
        assert_eq!(emulator.live().device_allocations, 0);
        Ok(())
    });
}

#[test]
fn failed_and_expired_waits_confirm_nothing() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        let stream = device.stream()?;
        let pause = emulator.pause(stream.as_raw());
        stream.fill(&device.buffer::<u8>(8)?, 0)?;
        emulator.inject(Fault::call("aclrtSynchronizeStream", ErrorCode::INTERNAL_ERROR.get()));
        assert_eq!(stream.synchronize().unwrap_err().code(), Some(ErrorCode::INTERNAL_ERROR));
        assert!(matches!(stream.synchronize_timeout(Duration::ZERO), Err(Error::Timeout(_))));
        assert!(!stream.query()?);
        assert_eq!(emulator.live().device_allocations, 1);
        drop(pause);
        stream.synchronize()?;
        assert_eq!(emulator.live().device_allocations, 0);
        Ok(())
    });
}

#[test]
fn call_that_fails_after_queueing_still_keeps_its_buffers() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        let stream = device.stream()?;
        let _pause = emulator.pause(stream.as_raw());
        emulator.inject(
            Fault::call("aclrtMemsetAsync", ErrorCode::INTERNAL_ERROR.get()).after_effect(),
        );
        assert!(stream.fill(&device.buffer::<u8>(8)?, 0).is_err());
        assert_eq!(emulator.live().device_allocations, 1);
        Ok(())
    });
}

#[test]
fn event_confirms_only_the_work_before_its_latest_record() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        let (stream, other, event) =
            (device.stream()?, device.stream()?, device.event(EventFlags::SYNC)?);
        stream.fill(&device.buffer::<u8>(8)?, 0)?;
        stream.record(&event)?;
        emulator.wait_until_idle();
        let _pause = emulator.pause(stream.as_raw());
        stream.fill(&device.buffer::<u8>(8)?, 0)?;
        event.synchronize()?;
        assert_eq!(emulator.live().device_allocations, 1);

        stream.record(&event)?;
        other.record(&event)?;
        event.synchronize()?;
        assert_eq!(emulator.live().device_allocations, 1);
        Ok(())
    });
}

#[test]
fn drop_does_not_wait_for_a_thread_stuck_on_a_full_queue() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        let (stream, buffer, other) =
            (device.stream()?, device.buffer::<u8>(8)?, device.buffer::<u8>(8)?);
        let pause = emulator.pause(stream.as_raw());
        stream.fill(&other, 0)?;
        thread::scope(|scope| {
            let filler = scope.spawn(|| (0..3000).try_for_each(|_| stream.fill(&buffer, 0)));
            assert_eq!(emulator.wait_until_blocked(), "aclrtMemsetAsync");
            drop(other);
            assert!(!stream.query()?);
            assert!(matches!(stream.synchronize_timeout(Duration::ZERO), Err(Error::Timeout(_))));
            assert_eq!(emulator.live().device_allocations, 2);
            drop(pause);
            Ok(filler.join().unwrap()?)
        })
    });
}

#[test]
fn dropped_busy_streams_are_reclaimed_before_streams_run_out() {
    emulate(Emulator::builder().stream_limit(8), |Rig { emulator, device, .. }| {
        let buffer = device.buffer::<u8>(64)?;
        let pause = emulator.pause_all();
        let mut parts = (0..).map(|index| buffer.slice(index..=index));
        let error = loop {
            match device.stream() {
                Ok(stream) => stream.fill(&parts.next().unwrap()?, 0)?,
                Err(error) => break error,
            }
        };
        assert!(
            matches!(error, Error::OutOfResources { resource: Exhausted::Streams, .. }),
            "{error}"
        );
        drop(pause);
        emulator.wait_until_idle();
        let streams = (0..4).map(|_| device.stream()).collect::<Result<Vec<_>, _>>()?;
        assert_eq!(emulator.live().streams, streams.len());
        Ok(())
    });
}
