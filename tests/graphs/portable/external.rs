use aclrt::{EventFlags, RecordFlag, WaitFlag};

use super::needs_driver;
use crate::common::{Outcome, assert_refused, device, needs};
use crate::params_of;

#[test]
#[serial_test::serial]
fn default_flags_are_a_plain_record_and_wait() -> Outcome {
    let device = device();
    let (producer, consumer) = (device.stream()?, device.stream()?);
    let (x, y) = (device.zeroed::<u8>(1)?, device.zeroed::<u8>(1)?);
    let event = device.event(EventFlags::SYNC)?;
    producer.fill(&x, 3)?;
    producer.record_with(&event, RecordFlag::Default)?;
    consumer.wait_with(&event, WaitFlag::Default)?;
    consumer.copy(&x, &y)?;
    event.synchronize()?;
    assert_eq!(y.to_vec()?, [3]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn external_flags_outside_a_capture_are_refused_and_leave_the_event_usable() -> Outcome {
    let device = device();
    needs!(device, ExternalEvents);
    let (stream, event) = (device.stream()?, device.event(EventFlags::SYNC)?);
    assert_refused(stream.record_with(&event, RecordFlag::External), "only inside a capture");
    assert_refused(stream.wait_with(&event, WaitFlag::External), "only inside a capture");
    stream.record(&event)?;
    stream.wait(&event)?;
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn external_record_orders_a_stream_behind_a_graph() -> Outcome {
    let device = device();
    needs!(device, ExternalEvents);
    let (x, y) = (device.zeroed::<u8>(1)?, device.zeroed::<u8>(1)?);
    let (input, done) = (device.pinned_zeroed(1)?, device.event(EventFlags::SYNC)?);
    let graph = device.capture(|capture| {
        capture.stream().upload(&input, &x)?;
        capture.stream().record_with(&done, RecordFlag::External)
    })?;
    let (producer, consumer) = (device.stream()?, device.stream()?);
    for value in 1..4 {
        input.write()?[0] = value;
        producer.replay(&graph)?;
        consumer.wait(&done)?;
        consumer.copy(&x, &y)?;
        assert_eq!(y.to_vec()?, [value]);
    }
    assert_refused(done.synchronize(), "external use");
    assert_refused(consumer.record(&done), "only external records");
    Ok(())
}

#[test]
#[serial_test::serial]
fn external_wait_orders_a_graph_behind_a_stream() -> Outcome {
    let device = device();
    needs!(device, ExternalEvents);
    let (x, y) = (device.zeroed::<u8>(1)?, device.zeroed::<u8>(1)?);
    let ready = device.event(EventFlags::SYNC)?;
    let graph = device.capture(|capture| {
        capture.stream().wait_with(&ready, WaitFlag::External)?;
        capture.stream().copy(&x, &y)
    })?;
    let (producer, consumer) = (device.stream()?, device.stream()?);
    for value in 1..4 {
        producer.fill(&x, value)?;
        producer.record(&ready)?;
        consumer.replay(&graph)?;
        assert_eq!(y.to_vec()?, [value]);
    }
    assert_refused(consumer.wait(&ready), "only external waits");
    Ok(())
}

#[test]
#[serial_test::serial]
fn external_record_and_wait_order_two_graphs_that_keep_the_event() -> Outcome {
    let device = device();
    needs!(device, ExternalEvents);
    let (x, y) = (device.zeroed::<u8>(1)?, device.zeroed::<u8>(1)?);
    let event = device.event(EventFlags::SYNC)?;
    let first = device.capture(|capture| {
        capture.stream().fill(&x, 4)?;
        capture.stream().record_with(&event, RecordFlag::External)
    })?;
    let second = device.capture(|capture| {
        capture.stream().wait_with(&event, WaitFlag::External)?;
        capture.stream().copy(&x, &y)
    })?;
    drop(event);
    let (producer, consumer) = (device.stream()?, device.stream()?);
    producer.replay(&first)?;
    consumer.replay(&second)?;
    assert_eq!(y.to_vec()?, [4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn classic_external_events_order_a_graph_both_ways() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (x, y, z) = (device.zeroed::<u8>(1)?, device.zeroed(1)?, device.zeroed(1)?);
    let go = device.resettable_event(EventFlags::EXTERNAL)?;
    let done = device.resettable_event(EventFlags::EXTERNAL)?;
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        stream.wait(&go)?;
        stream.reset(&go)?;
        stream.copy(&x, &y)?;
        stream.record(&done)
    })?;
    let (inside, outside) = (device.stream()?, device.stream()?);
    for value in 1..4 {
        inside.replay(&graph)?;
        assert!(!inside.query()?);
        outside.fill(&x, value)?;
        outside.record(&go)?;
        outside.wait(&done)?;
        outside.reset(&done)?;
        outside.copy(&y, &z)?;
        assert_eq!(z.to_vec()?, [value]);
    }
    Ok(inside.synchronize()?)
}

#[test]
#[serial_test::serial]
fn classic_external_event_orders_two_graphs_queued_in_reverse() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let latch = device.resettable_event(EventFlags::EXTERNAL)?;
    let (x, y) = (device.zeroed::<u8>(1)?, device.zeroed(1)?);
    let reads = device.capture(|capture| {
        capture.stream().wait(&latch)?;
        capture.stream().reset(&latch)?;
        capture.stream().copy(&x, &y)
    })?;
    let writes = device.capture(|capture| {
        capture.stream().fill(&x, 2)?;
        capture.stream().record(&latch)
    })?;
    drop(latch);
    device.stream()?.replay(&reads)?;
    device.stream()?.replay(&writes)?;
    assert_eq!(y.to_vec()?, [2]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn events_unfit_for_external_use_are_refused_and_spoil_nothing() -> Outcome {
    let device = device();
    needs_driver!(device, ExternalEvents);
    let (recorded, fresh) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let timed = device.event(EventFlags::SYNC | EventFlags::TIME_LINE)?;
    let latch = device.resettable_event(EventFlags::SYNC)?;
    device.stream()?.record(&recorded)?;
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        assert_refused(stream.record_with(&recorded, RecordFlag::External), "ordinary record");
        assert_refused(stream.wait_with(&recorded, WaitFlag::External), "before its first");
        assert_refused(stream.record_with(&timed, RecordFlag::External), "exactly");
        assert_refused(stream.record(&latch), "EventFlags::EXTERNAL");
        stream.record_with(&fresh, RecordFlag::External)?;
        assert_refused(stream.record_with(&fresh, RecordFlag::External), "only one");
        assert_refused(stream.wait_with(&fresh, WaitFlag::External), "only one");
        Ok(())
    })?;
    assert_eq!(params_of(&graph)?.len(), 1);
    Ok(())
}

/// Holds `stream` back until the result is called.
fn hold(stream: &aclrt::Stream) -> aclrt::Result<impl FnOnce() -> aclrt::Result<()>> {
    let (gate, opener) = (stream.device().notify()?, stream.device().stream()?);
    stream.wait_notify(&gate)?;
    Ok(move || opener.record_notify(&gate))
}

#[test]
#[serial_test::serial]
fn external_records_and_waits_hold_in_every_replay() -> Outcome {
    let device = device();
    needs!(device, ExternalEvents);
    let [a, b, c, d] = [(); 4].map(|()| device.zeroed::<u8>(1).unwrap());
    let (ready, done) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let graph = device.capture(|capture| {
        capture.stream().wait_with(&ready, WaitFlag::External)?;
        capture.stream().copy(&a, &b)?;
        let fork = capture.fork()?;
        fork.copy(&b, &c)?;
        fork.record_with(&done, RecordFlag::External)
    })?;
    let (producer, consumer) = (device.stream()?, device.stream()?);
    let replaying = [device.stream()?, device.stream()?];
    for step in 1..=20 {
        let release = hold(&producer)?;
        producer.fill(&a, step)?;
        producer.record(&ready)?;
        replaying[usize::from(step / 4 % 2)].replay(&graph)?;
        consumer.wait(&done)?;
        consumer.copy(&c, &d)?;
        let was_early = consumer.query()?;
        release()?;
        assert_eq!((was_early, d.to_vec()?), (false, vec![step]));
        device.synchronize()?;
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn replays_with_external_events_can_be_queued_far_ahead() -> Outcome {
    let device = device();
    needs!(device, ExternalEvents);
    let (x, y, seen) = (device.zeroed::<u8>(1)?, device.zeroed(1)?, device.zeroed(50)?);
    let (ready, done) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let graph = device.capture(|capture| {
        capture.stream().wait_with(&ready, WaitFlag::External)?;
        capture.stream().copy(&x, &y)?;
        capture.stream().record_with(&done, RecordFlag::External)
    })?;
    let (outside, inside) = (device.stream()?, device.stream()?);
    let release = hold(&outside)?;
    for step in 0..50 {
        outside.fill(&x, step as u8)?;
        outside.record(&ready)?;
        inside.replay(&graph)?;
        outside.wait(&done)?;
        outside.copy(&y, &seen.slice(step..=step)?)?;
    }
    release()?;
    assert_eq!(seen.to_vec()?, Vec::from_iter(0..50));
    Ok(())
}
