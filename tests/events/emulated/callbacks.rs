//! What callbacks and futures leave behind.

use std::sync::{Arc, mpsc};

use aclrt::{Error, ErrorCode};
use aclrt_emu::Fault;
use pollster::block_on;

use super::on_a2;
use crate::support::{SYNC, assert_code, holding, is_pending};

#[test]
fn failed_launch_drops_the_closure_even_if_the_runtime_still_calls() {
    let refusal = Fault::call("aclrtLaunchHostFunc", 507_000);
    for fault in [refusal.clone(), refusal.after_effect()] {
        on_a2(|rig| {
            let (stream, token) = (rig.device.stream()?, Arc::new(()));
            let pause = rig.emulator.pause(stream.as_raw());
            rig.emulator.inject(fault);
            assert_code(stream.callback(holding(&token)), ErrorCode::INTERNAL_ERROR);
            assert_eq!(Arc::strong_count(&token), 1);
            drop(pause);
            Ok(stream.synchronize()?)
        });
    }
}

#[test]
fn callback_holds_back_the_work_behind_it() {
    on_a2(|rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
        let ((started, has_started), (release, released)) = (mpsc::channel(), mpsc::channel());
        stream.callback(move || {
            started.send(()).unwrap();
            released.recv().unwrap()
        })?;
        stream.record(&event)?;
        has_started.recv()?;
        assert!(!event.query()?);
        release.send(())?;
        Ok(event.synchronize()?)
    });
}

#[test]
fn handles_dropped_inside_a_callback_are_freed_later() {
    on_a2(|rig| {
        let (device, stream) = (&rig.device, rig.device.stream()?);
        let future = device.stream()?.completion();
        rig.emulator.wait_until_idle();
        device.synchronize()?;
        let memory = (device.zeroed::<u8>(64)?, device.pinned_zeroed::<u8>(64)?);
        let mut owned = Some((memory, device.event(SYNC)?, device.notify()?, future));
        stream.callback(move || drop(owned.take()))?;
        stream.synchronize()?;
        drop(stream);
        assert!(rig.emulator.live().is_empty(), "{}", rig.emulator.live());
        Ok(())
    });
}

#[test]
fn callback_can_own_its_stream() {
    on_a2(|rig| {
        let stream = Arc::new(rig.device.stream()?);
        let pause = rig.emulator.pause(stream.as_raw());
        let own = stream.clone();
        stream.callback(move || assert!(!own.is_recording()))?;
        drop((stream, pause));
        Ok(rig.device.synchronize()?)
    });
}

#[test]
fn dropped_notify_and_word_outlive_their_queued_work() {
    on_a2(|rig| {
        let stream = rig.device.stream()?;
        let pause = rig.emulator.pause(stream.as_raw());
        stream.record_notify(&rig.device.notify()?)?;
        stream.write_value(&rig.device.buffer(1)?, 1)?;
        let live = rig.emulator.live();
        assert_eq!((live.notifies, live.device_allocations), (1, 1));
        drop(pause);
        Ok(stream.synchronize()?)
    });
}

#[test]
fn polling_a_pending_future_makes_no_runtime_calls() {
    on_a2(|rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
        let _pause = rig.emulator.pause(stream.as_raw());
        stream.record(&event)?;
        let mut futures = [stream.completion(), event.completion()];
        let calls = rig.emulator.calls();
        assert!((0..10_000).all(|_| futures.iter_mut().all(is_pending)));
        // Only the watchdog makes any, a few each second.
        assert!(rig.emulator.calls() - calls < 10_000);
        // Both are cancelled here, and must leave nothing behind.
        Ok(())
    });
}

#[test]
fn cancelled_future_of_an_aborted_record_leaves_no_stuck_stream() {
    on_a2(|rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
        stream.wait_notify(&rig.device.notify()?)?;
        stream.record(&event)?;
        drop(event.completion());
        assert_eq!(rig.emulator.live().streams, 2);
        stream.abort()?;
        assert_eq!(rig.emulator.live().streams, 1);
        Ok(block_on(event.completion())?)
    });
}

#[test]
fn future_that_fails_to_start_leaves_no_stream_for_an_abort_to_strand() {
    for function in ["aclrtStreamWaitEventWithTimeout", "aclrtLaunchHostFunc"] {
        on_a2(|rig| {
            let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
            stream.wait_notify(&rig.device.notify()?)?;
            stream.record(&event)?;
            rig.emulator.inject(Fault::call(function, 507_000).after_effect());
            assert_code(block_on(event.completion()), ErrorCode::INTERNAL_ERROR);
            stream.abort()?;
            assert_eq!(rig.emulator.live().streams, 1);
            Ok(())
        });
    }
}

#[test]
fn futures_on_one_record_share_a_callback_and_records_share_a_stream() {
    on_a2(|rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
        for round in 1..=5 {
            let (pause, mut futures) = (rig.emulator.pause(stream.as_raw()), Vec::new());
            for _ in 0..10 {
                stream.record(&event)?;
                futures.extend((0..300).map(|_| event.completion()));
            }
            assert!(futures.iter_mut().all(is_pending));
            assert_eq!(rig.emulator.calls_to("aclrtLaunchHostFunc"), round * 10);
            drop(pause);
            futures.into_iter().try_for_each(block_on)?;
        }
        assert_eq!(rig.emulator.calls_to("aclrtCreateStreamWithConfig"), 2);
        Ok(())
    });
}

#[test]
fn future_is_not_held_up_by_one_on_a_later_or_unrelated_record() {
    on_a2(|rig| {
        let device = &rig.device;
        let (stream, other, go) = (device.stream()?, device.stream()?, device.notify()?);
        let [early, late, unrelated] = [(); 3].map(|()| device.event(SYNC).unwrap());
        let pause = rig.emulator.pause(stream.as_raw());
        let _other = rig.emulator.pause(other.as_raw());
        stream.record(&early)?;
        stream.wait_notify(&go)?;
        stream.record(&late)?;
        other.record(&unrelated)?;
        let mut held = [unrelated.completion(), late.completion()];
        let future = early.completion();
        drop(pause);
        block_on(future)?;
        assert!(held.iter_mut().all(is_pending));
        Ok(device.stream()?.record_notify(&go)?)
    });
}

#[test]
fn awaiting_inside_a_graph_update_is_an_error_and_no_deadlock() {
    on_a2(|rig| {
        let (kernels, stream) = (rig.kernels(), rig.device.stream()?);
        let x = rig.device.zeroed::<f32>(8)?;
        let launch = |on: &aclrt::Stream| kernels.add(on, &x, &x, &x);
        let graph =
            rig.device.capture(|capture| capture.task_group(capture.stream(), launch).map(drop))?;
        stream.replay_with(&graph, |_| {
            crate::common::assert_refused(block_on(stream.completion()), "being updated");
            Ok::<_, Error>(())
        })?;
        Ok(stream.synchronize()?)
    });
}

#[test]
fn future_that_fails_to_start_proves_nothing_about_the_record() {
    let faults = [
        Fault::call("aclrtQueryEventStatus", 507_000).nth(2),
        Fault::call("aclrtStreamWaitEventWithTimeout", 507_000),
    ];
    for fault in faults {
        on_a2(|rig| {
            let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
            let pause = rig.emulator.pause(stream.as_raw());
            stream.fill(&rig.device.buffer::<u8>(1)?, 1)?;
            stream.record(&event)?;
            rig.emulator.inject(fault);
            assert_code(block_on(event.completion()), ErrorCode::INTERNAL_ERROR);
            let future = event.completion();
            rig.device.pool().trim();
            rig.device.stream()?.abort()?;
            assert_eq!(rig.emulator.live().device_allocations, 1);
            drop(pause);
            Ok(block_on(future)?)
        });
    }
}
