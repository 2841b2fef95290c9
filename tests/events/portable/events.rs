//! What records, waits and host observations mean in the two families.

use std::time::Duration;

use aclrt::{Error, ErrorCode, EventFlags, Feature, RecordFlag, WaitFlag};

use crate::common::{self, Outcome, assert_refused, needs};
use crate::support::{Gate, Handover, SYNC, assert_code};

#[test]
#[serial_test::serial]
fn wait_holds_a_stream_until_the_record() -> Outcome {
    let device = common::device();
    let (producer, consumer, event) = (device.stream()?, device.stream()?, device.event(SYNC)?);
    let data = Handover::new(&producer)?;
    let gate = Gate::hold(&producer)?;
    data.produce(&producer, 7)?;
    producer.record(&event)?;
    consumer.wait(&event)?;
    data.consume(&consumer)?;
    assert!(!event.query()? && !consumer.query()?);
    drop((event, gate));
    assert_eq!(data.received()?, 7);
    Ok(())
}

#[test]
#[serial_test::serial]
fn wait_binds_to_the_latest_record_at_the_call() -> Outcome {
    let device = common::device();
    let [held, free, waiter] = [device.stream()?, device.stream()?, device.stream()?];
    let event = device.event(SYNC)?;
    let gate = Gate::hold(&held)?;
    held.record(&event)?;
    waiter.wait(&event)?;
    free.record(&event)?;
    event.synchronize()?;
    assert!(!waiter.query()?);
    drop(gate);
    Ok(waiter.synchronize()?)
}

#[test]
#[serial_test::serial]
fn synchronized_event_frees_pinned_memory_without_waiting_for_later_work() -> Outcome {
    let device = common::device();
    let (stream, host) = (device.stream()?, device.pinned_zeroed(4)?);
    let event = device.event(EventFlags::CAPTURE_STREAM_PROGRESS)?;
    stream.download(&device.buffer_from(&[5u8; 4])?, &host)?;
    stream.record(&event)?;
    let _later = Gate::hold(&stream)?;
    event.synchronize()?;
    assert_eq!(*host.read()?, [5; 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn unrecorded_event_is_complete_and_has_no_time_or_id() -> Outcome {
    let device = common::device();
    let (stream, event) = (device.stream()?, device.event(SYNC | EventFlags::TIME_LINE)?);
    stream.wait(&event)?;
    stream.synchronize()?;
    event.synchronize()?;
    assert!(event.query()?);
    assert_refused(event.timestamp(), "never recorded");
    assert_refused(event.elapsed_since(&event), "never recorded");
    assert_refused(event.id(), "until it is recorded");
    Ok(())
}

#[test]
#[serial_test::serial]
fn host_wait_for_an_unrecorded_resettable_event_is_an_error() -> Outcome {
    let event = common::device().resettable_event(SYNC | EventFlags::TIME_LINE)?;
    assert!(!event.query()?);
    assert_refused(event.synchronize(), "never recorded");
    assert_refused(event.synchronize_timeout(Duration::ZERO), "never recorded");
    assert_refused(event.timestamp(), "never recorded");
    Ok(())
}

#[test]
#[serial_test::serial]
fn latch_stays_set_until_it_is_reset() -> Outcome {
    let device = common::device();
    let (recorder, waiter) = (device.stream()?, device.stream()?);
    let latch = device.resettable_event(SYNC)?;
    recorder.record(&latch)?;
    waiter.wait(&latch)?;
    waiter.wait(&latch)?;
    waiter.reset(&latch)?;
    waiter.synchronize()?;
    assert!(latch.query()?, "a reset does not show on the host");

    waiter.wait(&latch)?;
    assert!(!latch.query_waits()? && !waiter.query()?);
    recorder.record(&latch)?;
    waiter.synchronize()?;
    assert!(latch.query_waits()?);
    Ok(())
}

#[test]
#[serial_test::serial]
fn shortest_host_timeout_expires_and_cancels_nothing() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let (event, latch) = (device.event(SYNC)?, device.resettable_event(SYNC)?);
    let gate = Gate::hold(&stream)?;
    stream.record(&event)?;
    stream.record(&latch)?;
    for timeout in [Duration::ZERO, Duration::from_nanos(1)] {
        for waited in [
            event.synchronize_timeout(timeout),
            latch.synchronize_timeout(timeout),
            stream.synchronize_timeout(timeout),
        ] {
            assert!(matches!(waited, Err(Error::Timeout(_))), "{waited:?}");
        }
    }
    assert_refused(event.synchronize_timeout(Duration::MAX), "over the limit");
    drop(gate);
    latch.synchronize()?;
    Ok(event.synchronize()?)
}

#[test]
#[serial_test::serial]
fn shortest_queued_timeouts_expire_and_the_streams_go_on() -> Outcome {
    let device = common::device();
    needs!(device, WaitTimeout);
    let (latch, notify) = (device.resettable_event(SYNC)?, device.notify()?);
    let (first, second) = (device.stream()?, device.stream()?);
    assert_refused(first.wait_timeout(&latch, Duration::MAX), "over the limit");
    first.wait_timeout(&latch, Duration::ZERO)?;
    second.wait_notify_timeout(&notify, Duration::from_nanos(1))?;
    for stream in [first, second] {
        assert_code(stream.synchronize(), ErrorCode::TASK_TIMEOUT);
        stream.synchronize()?;
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn timing_waits_for_both_records_across_streams_and_families() -> Outcome {
    let device = common::device();
    let (first, second) = (device.stream()?, device.stream()?);
    let start = device.event(SYNC | EventFlags::TIME_LINE)?;
    let end = device.resettable_event(EventFlags::TIME_LINE)?;
    let buffer = device.buffer::<u8>(1 << 20)?;
    first.record(&start)?;
    second.wait(&start)?;
    second.fill(&buffer, 1)?;
    second.record(&end)?;
    let elapsed = end.elapsed_since(&start)?;
    let between = end.timestamp()? - start.timestamp()?;
    assert!(elapsed > Duration::ZERO);
    assert!(elapsed.abs_diff(between) <= Duration::from_micros(5) + between / 1000);
    assert_refused(start.elapsed_since(&end), "swap them");
    Ok(())
}

#[test]
#[serial_test::serial]
fn wait_across_devices_really_waits_or_is_refused() -> Outcome {
    let runtime = common::runtime();
    if runtime.device_count()? < 2 {
        println!("skipped: needs two devices");
        return Ok(());
    }
    let (near, far) = (runtime.device(0)?, runtime.device(1)?);
    let (recorder, waiter, event) = (near.stream()?, far.stream()?, near.event(SYNC)?);
    let recorded = waiter.record(&event);
    assert!(matches!(recorded, Err(Error::WrongDevice { .. })));
    let gate = Gate::hold(&recorder)?;
    recorder.record(&event)?;
    if far.supports(Feature::CrossDeviceWait) {
        let timed = waiter.wait_timeout(&event, Duration::from_secs(1));
        assert_refused(timed, "ignores the timeout");
        waiter.wait(&event)?;
        assert!(!waiter.query()?);
    } else {
        assert_refused(waiter.wait(&event), "CrossDeviceWait");
    }
    drop(gate);
    Ok(waiter.synchronize()?)
}

#[test]
#[serial_test::serial]
fn captured_record_is_invisible_outside_until_recorded_again() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let (stream, event) = (device.stream()?, device.event(SYNC)?);
    let buffer = device.buffer::<u8>(64)?;
    device.capture(|capture| {
        capture.stream().fill(&buffer, 1)?;
        capture.stream().record(&event)?;
        assert_refused(stream.wait(&event), "invisible outside");
        assert_refused(stream.record(&event), "still open");
        let timed = capture.stream().wait_timeout(&event, Duration::from_secs(1));
        assert!(timed.is_err(), "the runtime may drop a captured timeout");
        Ok(())
    })?;
    assert_refused(stream.wait(&event), "invisible outside");
    assert_refused(event.query(), "inside a capture");
    assert_refused(event.synchronize(), "inside a capture");
    assert_refused(pollster::block_on(event.completion()), "inside a capture");

    stream.record(&event)?;
    event.synchronize()?;
    let graph = device.capture(|capture| capture.stream().wait(&event));
    assert_refused(graph, "record made outside");
    Ok(())
}

#[test]
#[serial_test::serial]
fn refused_external_use_leaves_the_event_usable() -> Outcome {
    let device = common::device();
    needs!(device, ExternalEvents);
    let (stream, event) = (device.stream()?, device.event(SYNC)?);
    let outside = "only inside a capture";
    assert_refused(stream.record_with(&event, RecordFlag::External), outside);
    assert_refused(stream.wait_with(&event, WaitFlag::External), outside);
    stream.record_with(&event, RecordFlag::Default)?;
    stream.wait_with(&event, WaitFlag::Default)?;
    let graph = device.capture(|c| c.stream().record_with(&event, RecordFlag::External));
    assert_refused(graph, "use a new one");
    Ok(event.synchronize()?)
}

#[test]
#[serial_test::serial]
fn event_in_external_use_orders_streams_only() -> Outcome {
    let device = common::device();
    needs!(device, ExternalEvents);
    let (replayer, consumer, event) = (device.stream()?, device.stream()?, device.event(SYNC)?);
    let data = Handover::new(&consumer)?;
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        data.produce(stream, 9)?;
        stream.record_with(&event, RecordFlag::External)?;
        assert_refused(stream.record_with(&event, RecordFlag::External), "only one");
        Ok(())
    })?;
    replayer.replay(&graph)?;
    let timed = consumer.wait_timeout(&event, Duration::from_secs(1));
    assert_refused(timed, "ignores the timeout");
    assert_refused(event.synchronize(), "external use");
    assert_refused(consumer.record(&event), "only external records");
    consumer.wait(&event)?;
    data.consume(&consumer)?;
    assert_eq!(data.received()?, 9);
    Ok(())
}

#[test]
#[serial_test::serial]
fn wait_holds_across_devices_whatever_the_streams_ids() -> Outcome {
    let runtime = common::runtime();
    let near = runtime.device(0)?;
    if runtime.device_count()? < 2 {
        return Ok(());
    }
    needs!(near, CrossDeviceWait);
    let far = runtime.device(1)?;
    // Each device numbers its streams, so some pairs have the same id.
    let streams =
        |device: &aclrt::Device| (0..3).map(|_| device.stream()).collect::<Result<Vec<_>, _>>();
    let (producers, consumers, event) = (streams(&near)?, streams(&far)?, near.event(SYNC)?);
    for (producer, consumer) in
        producers.iter().flat_map(|it| consumers.iter().map(move |other| (it, other)))
    {
        let gate = Gate::hold(producer)?;
        producer.record(&event)?;
        consumer.wait(&event)?;
        let early = consumer.synchronize_timeout(Duration::from_millis(20));
        drop(gate);
        assert!(
            matches!(early, Err(Error::Timeout(_))),
            "{} waits for {}",
            consumer.id()?,
            producer.id()?
        );
        consumer.synchronize()?;
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn completed_event_can_be_waited_for_once_graphs_have_reused_its_streams_id() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let (stream, event) = (device.stream()?, device.event(SYNC)?);
    stream.record(&event)?;
    stream.synchronize()?;
    drop(stream);
    let _graphs = (0..4)
        .map(|_| device.capture(|capture| capture.fork().map(drop)))
        .collect::<Result<Vec<_>, _>>()?;
    event.synchronize()?;
    assert!(event.query()?);
    Ok(())
}

#[test]
#[serial_test::serial]
fn host_waits_for_a_pending_ipc_record_end() -> Outcome {
    let device = common::device();
    needs!(device, IpcEvents);
    let (stream, event) = (device.stream()?, device.event(EventFlags::IPC)?);
    let gate = Gate::hold(&stream)?;
    stream.record(&event)?;
    for _ in 0..3 {
        assert!(matches!(event.synchronize_timeout(Duration::ZERO), Err(Error::Timeout(_))));
    }
    let future = event.completion();
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| event.synchronize());
        drop(gate);
        waiter.join().unwrap()
    })?;
    Ok(pollster::block_on(future)?)
}

#[test]
#[serial_test::serial]
fn event_can_be_recorded_again_while_another_device_waits_for_it() -> Outcome {
    let runtime = common::runtime();
    let near = runtime.device(0)?;
    if runtime.device_count()? < 2 {
        return Ok(());
    }
    needs!(near, CrossDeviceWait);
    let (far, event) = (runtime.device(1)?, near.event(SYNC)?);
    let (producer, neighbour) = (near.stream()?, near.stream()?);
    // One of these has another id than the producer.
    let consumers = [far.stream()?, far.stream()?];
    let first = Gate::hold(&producer)?;
    producer.record(&event)?;
    consumers.iter().try_for_each(|consumer| consumer.wait(&event))?;
    let second = Gate::hold(&producer)?;
    producer.record(&event)?;
    drop(first);
    consumers.iter().try_for_each(|consumer| consumer.synchronize())?;
    neighbour.wait(&event)?;
    let early = neighbour.synchronize_timeout(Duration::from_millis(20));
    drop(second);
    assert!(matches!(early, Err(Error::Timeout(_))), "{early:?}");
    Ok(neighbour.synchronize()?)
}
