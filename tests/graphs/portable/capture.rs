use std::sync::Barrier;
use std::thread;

use aclrt::{Error, EventFlags, Result};

use crate::common::{Outcome, assert_refused, device, kernels_or_skip, needs};
use crate::{assert_device_works, counter};

#[test]
#[serial_test::serial]
fn capture_runs_nothing_and_each_replay_runs_once() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (graph, count) = counter(&device, &kernels_or_skip!(device))?;
    assert_eq!(count.to_vec()?, [0.0]);
    let stream = device.stream()?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;
    assert_eq!(count.to_vec()?, [3.0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn forks_start_behind_the_origin_and_are_joined() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (x, copies) = (device.zeroed::<u8>(1)?, device.zeroed::<u8>(3)?);
    let graph = device.capture(|capture| {
        capture.stream().fill(&x, 5)?;
        capture.fork()?; // stays empty
        (0..3).try_for_each(|index| capture.fork()?.copy(&x, &copies.slice(index..=index)?))
    })?;
    let (stream, host) = (device.stream()?, device.pinned_zeroed::<u8>(3)?);
    stream.replay(&graph)?;
    stream.download(&copies, &host)?;
    assert_eq!(*host.read()?, [5; 3]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn capture_with_returns_the_closures_value_or_error() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (empty, value) = device.capture_with(|_| Ok::<_, Error>(7))?;
    assert_eq!(value, 7);
    device.stream()?.replay(&empty)?;
    let failed = device.capture_with(|_| -> Outcome { Err("mine".into()) });
    assert_eq!(failed.unwrap_err().to_string(), "mine");
    Ok(())
}

#[test]
#[serial_test::serial]
fn lazy_set_up_inside_a_capture_works() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (older, out) = (device.zeroed::<u32>(64)?, device.zeroed::<u32>(2)?);
    let graph = device.capture(|capture| {
        let table = device.buffer_from(&[3u32])?;
        assert_eq!(table.to_vec()?, [3]);
        drop(older);
        capture.stream().copy(&table, &out.slice(..1)?)?;
        capture.stream().upload(&device.pinned_from(&[4u32])?, &out.slice(1..)?)
    })?;
    device.stream()?.replay(&graph)?;
    assert_eq!(out.to_vec()?, [3, 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn waiting_inside_a_capture_is_refused_and_spoils_nothing() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (x, host) = (device.zeroed::<u8>(1)?, device.pinned_zeroed::<u8>(1)?);
    let (event, other) = (device.event(EventFlags::SYNC)?, device.capture(|_| Ok(()))?);
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        stream.fill(&x, 6)?;
        stream.download(&x, &host)?;
        stream.record(&event)?;
        assert_refused(stream.synchronize(), "recording into a graph");
        assert_refused(stream.query(), "recording into a graph");
        assert_refused(stream.replay(&other), "recording into a graph");
        assert_refused(x.to_vec(), "open capture");
        assert_refused(host.read(), "open capture");
        assert_refused(event.synchronize(), "inside a capture");
        device.synchronize()
    })?;
    device.stream()?.replay(&graph)?;
    assert_eq!(*host.read()?, [6]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn first_error_of_a_capture_is_the_one_reported() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let x = device.zeroed::<u8>(1)?;
    let outcome = device.capture(|capture| {
        // The fork is left loose, which the runtime then refuses too.
        capture.fork()?.fill(&x, 1)?;
        capture.stream().synchronize()
    });
    assert_refused(outcome, "cannot wait for a stream that is recording");
    assert_eq!(x.to_vec()?, [0]);
    Ok(assert_device_works(&device)?)
}

#[test]
#[serial_test::serial]
fn captured_record_is_invisible_outside_its_capture() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (inner, outer) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let eager = device.stream()?;
    eager.record(&outer)?;
    device.capture(|capture| {
        assert_refused(capture.stream().wait(&outer), "WaitFlag::External");
        capture.stream().record(&inner)?;
        assert_refused(eager.wait(&inner), "RecordFlag::External");
        assert_refused(
            device.capture(|nested| nested.stream().wait(&inner)),
            "RecordFlag::External",
        );
        Ok(())
    })?;
    assert_refused(eager.wait(&inner), "RecordFlag::External");
    Ok(eager.synchronize()?)
}

#[test]
#[serial_test::serial]
fn nested_captures_give_separate_graphs() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let x = device.zeroed::<u8>(3)?;
    let (outer, inner) = device.capture_with(|outer| {
        outer.stream().fill(&x.slice(..1)?, 1)?;
        device.capture(|inner| {
            inner.stream().fill(&x.slice(1..2)?, 2)?;
            outer.stream().fill(&x.slice(2..)?, 3)
        })
    })?;
    let stream = device.stream()?;
    stream.replay(&outer)?;
    assert_eq!(x.to_vec()?, [1, 0, 3]);
    stream.replay(&inner)?;
    assert_eq!(x.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn two_threads_capture_at_once() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let both_open = Barrier::new(2);
    let work = |value: u8| -> Result<Vec<u8>> {
        let out = device.zeroed(1)?;
        let graph = device.capture(|capture| {
            both_open.wait();
            // A blocking copy, which the runtime's default capture mode would refuse.
            let queued = device.buffer_from(&[value]).and_then(|x| capture.fork()?.copy(&x, &out));
            both_open.wait();
            queued
        })?;
        device.stream()?.replay(&graph)?;
        out.to_vec()
    };
    let (first, second) = thread::scope(|scope| {
        let other = scope.spawn(|| work(2));
        (work(1), other.join().unwrap())
    });
    assert_eq!((first?, second?), (vec![1], vec![2]));
    Ok(())
}

#[test]
#[serial_test::serial]
fn replays_from_two_threads_never_overlap() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (graph, count) = counter(&device, &kernels_or_skip!(device))?;
    let work = || {
        let stream = device.stream()?;
        (0..50).try_for_each(|_| stream.replay(&graph))?;
        stream.synchronize()
    };
    thread::scope(|scope| {
        let other = scope.spawn(work);
        work().and(other.join().unwrap())
    })?;
    assert_eq!(count.to_vec()?, [100.0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn replay_is_refused_while_a_guard_conflicts_with_it() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (input, output) = (device.pinned_from(&[1u8])?, device.pinned_zeroed::<u8>(1)?);
    let (x, stream) = (device.zeroed(1)?, device.stream()?);
    let graph = device.capture(|capture| {
        capture.stream().upload(&input, &x)?;
        capture.stream().download(&x, &output)
    })?;
    let is_refused = || matches!(stream.replay(&graph), Err(Error::Borrowed));

    let mut writing = input.write()?;
    writing[0] = 8;
    assert!(is_refused());
    drop(writing);
    let reading = output.read()?;
    assert!(is_refused());
    drop(reading);

    let _also_reading = input.read()?;
    stream.replay(&graph)?;
    assert_eq!(*output.read()?, [8]);
    std::mem::forget(output.read()?);
    assert!(is_refused());
    Ok(())
}

#[test]
#[serial_test::serial]
fn scratch_of_a_graph_is_not_lent_again_while_it_lives() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (graph, address) = device.capture_with(|capture| {
        let scratch = capture.stream().scratch::<u8>(64)?;
        capture.stream().fill(&scratch, 1).map(|()| scratch.as_raw())
    })?;
    let stream = device.stream()?;
    stream.replay(&graph)?;
    stream.synchronize()?;
    assert_ne!(stream.scratch::<u8>(64)?.as_raw(), address);
    Ok(())
}
