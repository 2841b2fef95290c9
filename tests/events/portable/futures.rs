//! Awaiting streams and events.

use std::sync::{Arc, Mutex, mpsc};
use std::task::{Poll, Wake, Waker};

use aclrt::{Completion, Error, Result, Stream};
use pollster::block_on;

use crate::common::{self, Outcome, assert_refused, needs};
use crate::support::{Gate, SYNC, is_pending, poll};

/// A future of each kind for the work queued on `stream` so far.
fn both_futures(stream: &Stream) -> Result<[Completion; 2]> {
    let event = stream.device().event(SYNC)?;
    stream.record(&event)?;
    Ok([event.completion(), stream.completion()])
}

struct Bell(mpsc::Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

#[test]
#[serial_test::serial]
fn future_wakes_its_latest_waker_when_the_work_has_ended() -> Outcome {
    let stream = common::device().stream()?;
    for kind in 0..2 {
        let gate = Gate::hold(&stream)?;
        let mut future = both_futures(&stream)?.into_iter().nth(kind).unwrap();
        let (sender, rung) = mpsc::channel();
        assert!(is_pending(&mut future));
        assert!(poll(&mut future, &Arc::new(Bell(sender)).into()).is_pending());
        assert!(rung.try_recv().is_err());
        drop(gate);
        rung.recv()?;
        block_on(&mut future)?;
        assert_refused(block_on(future), "completed already");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn completion_frees_pinned_memory_without_waiting_for_later_work() -> Outcome {
    let device = common::device();
    let (stream, buffer) = (device.stream()?, device.buffer_from(&[5u8; 4])?);
    let (host, event) = (device.pinned_zeroed(4)?, device.event(SYNC)?);
    for through_event in [false, true] {
        let earlier = Gate::hold(&stream)?;
        stream.download(&buffer, &host)?;
        stream.record(&event)?;
        let future = if through_event { event.completion() } else { stream.completion() };
        let _later = Gate::hold(&stream)?;
        stream.record(&event)?;
        drop(earlier);
        block_on(future)?;
        assert_eq!(*host.read()?, [5; 4]);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn unrecorded_or_finished_event_is_ready_at_once() -> Outcome {
    let device = common::device();
    let event = device.event(SYNC)?;
    assert!(matches!(poll(&mut event.completion(), Waker::noop()), Poll::Ready(Ok(()))));
    device.stream()?.record(&event)?;
    event.synchronize()?;
    assert!(matches!(poll(&mut event.completion(), Waker::noop()), Poll::Ready(Ok(()))));
    Ok(())
}

#[test]
#[serial_test::serial]
fn futures_outlive_their_stream_and_move_between_threads() -> Outcome {
    let stream = common::device().stream()?;
    let gate = Gate::hold(&stream)?;
    let futures = both_futures(&stream)?;
    let task = std::thread::spawn(|| futures.map(block_on));
    drop((stream, gate));
    Ok(task.join().unwrap().into_iter().collect::<Result<()>>()?)
}

#[test]
#[serial_test::serial]
fn forgotten_future_leaves_the_work_and_the_stream_alone() -> Outcome {
    let device = common::device();
    let (stream, buffer) = (device.stream()?, device.zeroed::<u8>(1)?);
    let gate = Gate::hold(&stream)?;
    stream.fill(&buffer, 1)?;
    let mut futures = both_futures(&stream)?;
    assert!(futures.iter_mut().all(is_pending));
    std::mem::forget(futures);
    drop(gate);
    block_on(stream.completion())?;
    assert_eq!(buffer.to_vec()?, [1]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn abort_fails_both_kinds_of_future() -> Outcome {
    let device = common::device();
    needs!(device, StreamAbort);
    let stream = device.stream()?;
    let _gate = Gate::hold(&stream)?;
    let futures = both_futures(&stream)?;
    stream.abort()?;
    for outcome in futures.map(block_on) {
        assert!(matches!(outcome, Err(Error::Aborted)), "{outcome:?}");
    }
    Ok(block_on(stream.completion())?)
}

#[test]
#[serial_test::serial]
fn recording_stream_cannot_be_awaited() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let graph = device.capture(|capture| block_on(capture.stream().completion()));
    assert_refused(graph, "cannot await");
    Ok(())
}

/// An executor that polls inside `wake`. Its task uses the device once the future is ready.
struct Inline {
    future: Mutex<Completion>,
    stream: Stream,
    done: mpsc::Sender<Result<()>>,
}

impl Wake for Inline {
    fn wake(self: Arc<Self>) {
        let polled = poll(&mut self.future.lock().unwrap(), &self.clone().into());
        if let Poll::Ready(outcome) = polled {
            _ = self.done.send(outcome.and(self.stream.synchronize()));
        }
    }
}

#[test]
#[serial_test::serial]
fn task_that_is_polled_inside_wake_can_use_the_device() -> Outcome {
    let stream = common::device().stream()?;
    let gate = Gate::hold(&stream)?;
    let (future, (done, outcome)) = (stream.completion().into(), mpsc::channel());
    Arc::new(Inline { future, stream, done }).wake();
    drop(gate);
    Ok(outcome.recv()??)
}

#[test]
#[serial_test::serial]
fn panicking_waker_is_reported_like_a_panicking_callback() -> Outcome {
    struct Broken;
    impl Wake for Broken {
        fn wake(self: Arc<Self>) {
            panic!("broken waker");
        }
    }
    let stream = common::device().stream()?;
    let gate = Gate::hold(&stream)?;
    let mut future = stream.completion();
    assert!(poll(&mut future, &Arc::new(Broken).into()).is_pending());
    drop(gate);
    assert_refused(stream.synchronize(), "broken waker");
    Ok(block_on(future)?)
}
