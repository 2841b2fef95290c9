use std::thread;
use std::time::Duration;

use aclrt::{Error, EventFlags, RecordFlag, StreamFlags, StreamOptions, TaskParams, sys};

use crate::common::{
    Outcome, assert_refused, device, kernels_or_skip, needs, needs_driver, runtime,
};

#[test]
#[serial_test::serial]
fn events_launches_and_a_graph_give_the_right_numbers() -> Outcome {
    let device = device();
    let (transfer, compute) = (device.stream()?, device.stream()?);
    let add = kernels_or_skip!(device).add;

    let input = device.pinned_from(&[1.0f32; 1024])?;
    let x = device.zeroed::<f32>(1024)?;
    let y = device.buffer_from(&[2.0f32; 1024])?;
    let z = device.zeroed::<f32>(1024)?;

    let uploaded = device.event(EventFlags::SYNC | EventFlags::TIME_LINE)?;
    transfer.upload(&input, &x)?;
    transfer.record(&uploaded)?;
    compute.wait(&uploaded)?;
    // SAFETY: `add` takes three `f32` buffers and a `u32` length, and stays within that length.
    unsafe { compute.launch(&add, 8, (&x, &y, &z, 1024u32))? };
    assert_eq!(z.to_vec()?, [3.0; 1024]);

    needs_driver!(device, ExternalEvents);
    let done = device.event(EventFlags::SYNC)?;
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        // SAFETY: as above.
        unsafe { stream.launch(&add, 8, (&z, &y, &z, 1024u32))? };
        stream.record_with(&done, RecordFlag::External)
    })?;
    drop(y);
    compute.replay(&graph)?;
    transfer.wait(&done)?;
    transfer.download(&z, &input)?;
    assert_eq!(input.read()?[0], 5.0);

    let mut records = Vec::new();
    for task in graph.tasks()? {
        if let TaskParams::EventRecord(record) = task.params()? {
            records.push((record.event_flags, record.record_flag));
        }
    }
    assert_eq!(records, [(EventFlags::SYNC, RecordFlag::External)]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn device_describes_itself() -> Outcome {
    let runtime = runtime();
    let device = runtime.device(0)?;
    assert_eq!(device, runtime.device(0)?);
    assert!(device.name().starts_with("Ascend"), "{}", device.name());
    assert!(runtime.version()?.starts_with(|first: char| first.is_ascii_digit()));
    let memory = device.memory()?;
    assert!(0 < memory.free && memory.free <= memory.total, "{memory:?}");
    assert!(device.cores()?.ai_cores > 0);
    Ok(())
}

#[test]
#[serial_test::serial]
fn bad_device_index_gives_the_count() -> Outcome {
    let runtime = runtime();
    let count = runtime.device_count()?;
    for index in [count, usize::MAX] {
        let error = runtime.device(index).unwrap_err();
        assert!(matches!(error, Error::InvalidDevice { count: seen, .. } if seen == count));
        assert!(error.to_string().contains(&index.to_string()), "{error}");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn stream_keeps_its_options() -> Outcome {
    let device = device();
    let flags = StreamFlags::FAST_LAUNCH | StreamFlags::FAST_SYNC;
    let stream = device.stream_with(StreamOptions::new().flags(flags).priority(2))?;
    assert_eq!((stream.flags()?, stream.priority()?), (flags, 2));
    assert_ne!(stream.id()?, device.stream()?.id()?);
    assert_refused(device.stream_with(StreamOptions::new().priority(8)), "0 to 7, got 8");
    Ok(())
}

#[test]
#[serial_test::serial]
fn stream_that_cannot_be_waited_for_is_refused() {
    let device = device();
    for bits in
        [sys::ACL_STREAM_PERSISTENT, sys::ACL_STREAM_CPU_SCHEDULE, sys::ACL_STREAM_DEVICE_USE_ONLY]
    {
        let options = StreamOptions::new().flags(StreamFlags::from_bits_retain(bits));
        assert_refused(device.stream_with(options), "cannot be waited for");
    }
}

#[test]
#[serial_test::serial]
fn synchronize_times_out_and_the_stream_goes_on() -> Outcome {
    let device = device();
    let (stream, other) = (device.stream()?, device.stream()?);
    let go = device.resettable_event(EventFlags::SYNC)?;
    stream.wait(&go)?;
    assert!(!stream.query()?);
    assert!(matches!(stream.synchronize_timeout(Duration::ZERO), Err(Error::Timeout(_))));
    other.record(&go)?;
    stream.synchronize_timeout(Duration::from_secs(60))?;
    assert!(stream.query()?);
    Ok(())
}

#[test]
#[serial_test::serial]
fn threads_without_a_context_share_a_stream() -> Outcome {
    let device = device();
    let (stream, buffer) = (device.stream()?, device.zeroed::<u8>(4)?);
    thread::scope(|scope| {
        for index in 0..4 {
            let (stream, part) = (&stream, buffer.slice(index..=index).unwrap());
            scope.spawn(move || stream.fill(&part, index as u8 + 1).unwrap());
        }
    });
    assert_eq!(buffer.to_vec()?, [1, 2, 3, 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn every_handle_is_send_and_sync() {
    fn shareable<T: Send + Sync + std::fmt::Debug>() -> &'static str {
        std::any::type_name::<T>()
    }
    let handles = [
        shareable::<aclrt::Runtime>(),
        shareable::<aclrt::Device>(),
        shareable::<aclrt::Stream>(),
        shareable::<aclrt::DeviceBuffer<f32>>(),
        shareable::<aclrt::PinnedBuffer<f32>>(),
        shareable::<aclrt::Event>(),
        shareable::<aclrt::ResettableEvent>(),
        shareable::<aclrt::Binary>(),
        shareable::<aclrt::Kernel>(),
        shareable::<aclrt::ArgList>(),
        shareable::<aclrt::Graph>(),
        shareable::<aclrt::Error>(),
    ];
    assert!(handles.iter().all(|name| name.starts_with("aclrt::")));
}

#[test]
#[serial_test::serial]
fn raw_work_is_waited_for_and_captured() -> Outcome {
    let device = device();
    let memset = device.library().api().aclrtMemsetAsync.ok_or("no aclrtMemsetAsync")?;
    let fill = |stream: &aclrt::Stream, x: &aclrt::DeviceBuffer<u8>, value| {
        // SAFETY: the call writes the bytes of `x`, in the order of the stream.
        unsafe {
            stream.enqueue_raw([x.into()], |work| {
                let code = memset(x.as_raw().cast(), x.len(), value, x.len(), work.stream());
                device.check("aclrtMemsetAsync", code)
            })
        }
    };
    let (stream, y) = (device.stream()?, device.zeroed(2)?);
    fill(&stream, &y, 1)?;
    assert_eq!(y.to_vec()?, [1, 1]);
    needs!(device, Capture);
    let graph = device.capture(|capture| {
        let x = device.buffer(2)?;
        fill(capture.stream(), &x, 2)?;
        capture.stream().copy(&x, &y)
    })?;
    stream.replay(&graph)?;
    assert_eq!(y.to_vec()?, [2, 2]);
    Ok(())
}
