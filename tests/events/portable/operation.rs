//! `EventOperation`, through the scenarios of ATB's own tests and beyond.

use std::thread;

use aclrt::{EventFlags, EventOperation, EventOperationKind, Result, Stream};

use crate::common::{self, Outcome, assert_refused, kernels_or_skip, needs};
use crate::support::{Handover, SYNC};

#[test]
#[serial_test::serial]
fn default_operation_queues_nothing() -> Outcome {
    let (stream, operation) = (common::device().stream()?, EventOperation::default());
    assert_eq!(operation.kind(), EventOperationKind::Undefined);
    assert!(operation.event().is_none());
    operation.execute(&stream)?;
    assert!(stream.query()?);
    Ok(())
}

#[test]
#[serial_test::serial]
fn record_without_an_event_fails_only_when_executed() -> Outcome {
    let mut operation = EventOperation::default();
    operation.set_kind(EventOperationKind::Record);
    let stream = common::device().stream()?;
    assert_refused(operation.execute(&stream), "needs an event");
    Ok(())
}

#[test]
#[serial_test::serial]
fn lone_record_completes_the_event() -> Outcome {
    let device = common::device();
    let (stream, event) = (device.stream()?, device.resettable_event(SYNC)?);
    EventOperation::record(&event).execute(&stream)?;
    event.synchronize()?;
    assert!(event.query()?);
    Ok(())
}

#[test]
#[serial_test::serial]
fn waiter_can_come_first_round_after_round() -> Outcome {
    let device = common::device();
    let (waiter, recorder) = (device.stream()?, device.stream()?);
    let (event, data) = (device.resettable_event(SYNC)?, Handover::new(&waiter)?);
    let (wait, record) = (EventOperation::wait(&event), EventOperation::record(&event));
    // ATB's test adds a reset of its own to each round, which must do no harm.
    for (round, extra_reset) in (1..=10).zip([false, true].into_iter().flat_map(|x| [x; 5])) {
        wait.execute(&waiter)?;
        data.consume(&waiter)?;
        assert!(!waiter.query()?, "round {round} passed on an old record");
        data.produce(&recorder, round)?;
        record.execute(&recorder)?;
        if extra_reset {
            waiter.reset(&event)?;
        }
        assert_eq!(data.received()?, round);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn two_lists_of_additions_meet_in_either_order() -> Outcome {
    let device = common::device();
    let kernels = kernels_or_skip!(device);
    let (first, second) = (device.stream()?, device.stream()?);
    let (event, one) = (device.resettable_event(SYNC)?, device.buffer_from(&[1.0; 8])?);
    for waiter_first in [false, true] {
        let sum = device.zeroed::<f32>(8)?;
        let recorder = || {
            (0..3).try_for_each(|_| kernels.add(&first, &sum, &one, &sum))?;
            EventOperation::record(&event).execute(&first)
        };
        let waiter = || {
            EventOperation::wait(&event).execute(&second)?;
            (0..3).try_for_each(|_| kernels.add(&second, &sum, &sum, &sum))
        };
        if waiter_first {
            waiter().and_then(|()| recorder())?;
        } else {
            recorder().and_then(|()| waiter())?;
        }
        assert_eq!(sum.to_vec()?, [24.0; 8]);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn wait_that_became_undefined_needs_no_record() -> Outcome {
    let device = common::device();
    let (waiter, recorder) = (device.stream()?, device.stream()?);
    let event = device.resettable_event(SYNC)?;
    let mut operation = EventOperation::wait(&event);
    operation.execute(&waiter)?;
    operation.set_kind(EventOperationKind::Undefined);
    operation.execute(&waiter)?;
    assert!(!waiter.query()?, "the queued run still waits");
    recorder.record(&event)?;
    Ok(waiter.synchronize()?)
}

#[test]
#[serial_test::serial]
fn kind_and_event_change_between_runs() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let (event, other) = (device.resettable_event(SYNC)?, device.resettable_event(SYNC)?);
    let mut operation = EventOperation::record(&event);
    operation.execute(&stream)?;
    operation.set_kind(EventOperationKind::Wait);
    operation.execute(&stream)?;
    stream.synchronize()?;

    operation.set_event(None);
    assert_refused(operation.execute(&stream), "needs an event");
    operation.set_kind(EventOperationKind::Undefined);
    operation.execute(&stream)?;

    operation.set_kind(EventOperationKind::Record);
    operation.set_event(Some(&other));
    assert_eq!(operation.event().map(|e| e.as_raw()), Some(other.as_raw()));
    operation.execute(&stream)?;
    Ok(other.synchronize()?)
}

#[test]
#[serial_test::serial]
fn one_list_can_wait_on_one_stream_before_it_records_on_another() -> Outcome {
    let device = common::device();
    let streams = [device.stream()?, device.stream()?];
    let event = device.resettable_event(SYNC)?;
    let list = [EventOperation::wait(&event), EventOperation::record(&event)];
    // The operations and then the queued work keep it alive.
    drop(event);
    for (operation, stream) in list.into_iter().zip(&streams) {
        assert_eq!(streams[0].query()?, operation.kind() == EventOperationKind::Wait);
        operation.execute(stream)?;
    }
    Ok(streams[0].synchronize()?)
}

#[test]
#[serial_test::serial]
fn captured_wait_consumes_one_record_per_replay() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let (replayer, recorder) = (device.stream()?, device.stream()?);
    let plain = EventOperation::wait(&device.resettable_event(SYNC)?);
    assert_refused(device.capture(|c| plain.execute(c.stream())), "EXTERNAL");

    let event = device.resettable_event(EventFlags::EXTERNAL)?;
    let data = Handover::new(&replayer)?;
    let graph = device.capture(|capture| {
        EventOperation::wait(&event).execute(capture.stream())?;
        data.consume(capture.stream())
    })?;
    for round in 1..=3 {
        replayer.replay(&graph)?;
        data.produce(&recorder, round)?;
        EventOperation::record(&event).execute(&recorder)?;
        assert_eq!(data.received()?, round);
    }
    Ok(())
}

/// A token moves one cell on with each turn, so it arrives only if the turns alternate strictly.
#[test]
#[serial_test::serial]
fn two_threads_play_ten_thousand_rounds_of_ping_pong() -> Outcome {
    const TURNS: usize = 2 * 10_000;
    const CELL: usize = 64;
    let device = common::device();
    let cells = device.zeroed::<u8>((TURNS + 1) * CELL)?;
    let cell = |index: usize| cells.slice(index * CELL..(index + 1) * CELL);
    cell(0)?.fill(42)?;
    let streams = [device.stream()?, device.stream()?];
    let turn_of = [device.resettable_event(SYNC)?, device.resettable_event(SYNC)?];
    streams[1].record(&turn_of[0])?;
    let play = |side: usize, stream: &Stream| -> Result<()> {
        let wait = EventOperation::wait(&turn_of[side]);
        let pass = EventOperation::record(&turn_of[1 - side]);
        for turn in (side..TURNS).step_by(2) {
            wait.execute(stream)?;
            stream.copy(&cell(turn)?, &cell(turn + 1)?)?;
            pass.execute(stream)?;
        }
        stream.synchronize()
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| play(1, &streams[1]));
        play(0, &streams[0]).and(other.join().unwrap())
    })?;
    assert_eq!(cell(TURNS)?.to_vec()?, [42; CELL]);
    Ok(())
}
