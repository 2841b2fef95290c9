//! Host callbacks.

use std::panic::panic_any;
use std::sync::{Arc, mpsc};

use aclrt::Error;

use crate::common::{self, Outcome, assert_refused, needs};
use crate::support::{Gate, holding};

#[test]
#[serial_test::serial]
fn callbacks_run_once_in_stream_order_and_are_then_dropped() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let (sender, receiver) = mpsc::channel();
    let gate = Gate::hold(&stream)?;
    for step in 0..5 {
        let sender = sender.clone();
        stream.callback(move || sender.send(step).unwrap())?;
    }
    assert!(receiver.try_recv().is_err());
    drop((gate, sender, stream));
    // This ends only when every sender has been dropped.
    assert_eq!(receiver.iter().collect::<Vec<_>>(), [0, 1, 2, 3, 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn callback_borrows_what_earlier_work_wrote_but_not_what_later_work_will() -> Outcome {
    let device = common::device();
    let (stream, buffer) = (device.stream()?, device.buffer_from(&[3u8; 4])?);
    let (done, reused) = (device.pinned_zeroed(4)?, device.pinned_zeroed(4)?);
    let (sender, receiver) = mpsc::channel();
    let gate = Gate::hold(&stream)?;
    for host in [&done, &reused] {
        stream.download(&buffer, host)?;
        let (host, sender) = (host.slice(..)?, sender.clone());
        stream.callback(move || sender.send(host.read().map(|host| host[0])).unwrap())?;
    }
    stream.download(&buffer, &reused)?;
    drop(gate);
    assert_eq!(receiver.recv()??, 3);
    assert!(matches!(receiver.recv()?, Err(Error::InCallback)));
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn runtime_calls_inside_a_callback_are_errors() -> Outcome {
    let device = common::device();
    let stream = Arc::new(device.stream()?);
    let (sender, receiver) = mpsc::channel();
    let own = stream.clone();
    stream.callback(move || {
        let outcomes = [
            own.synchronize(),
            own.callback(|| ()),
            own.device().buffer::<u8>(1).map(drop),
            pollster::block_on(own.completion()),
        ];
        sender.send(outcomes).unwrap();
    })?;
    for outcome in receiver.recv()? {
        assert!(matches!(outcome, Err(Error::InCallback)), "{outcome:?}");
    }
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn panic_is_reported_once_and_later_work_runs() -> Outcome {
    let device = common::device();
    let (stream, buffer) = (device.stream()?, device.zeroed::<u8>(1)?);
    let token = 17;
    stream.callback(move || panic!("bad token {token}"))?;
    stream.fill(&buffer, 1)?;
    let error = stream.synchronize().unwrap_err();
    assert!(matches!(&error, Error::CallbackPanicked { message, .. } if message == "bad token 17"));
    assert_eq!(buffer.to_vec()?, [1]);
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn panics_while_dropping_the_closure_or_the_payload_are_caught() -> Outcome {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in drop");
        }
    }
    let (stream, bomb) = (common::device().stream()?, Bomb);
    stream.callback(move || _ = std::hint::black_box(&bomb))?;
    assert_refused(stream.synchronize(), "in drop");
    stream.callback(|| panic_any(Bomb))?;
    assert_refused(stream.synchronize(), "panicked");
    Ok(())
}

#[test]
#[serial_test::serial]
fn captured_callback_runs_once_per_replay_and_lives_as_long_as_the_graph() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let stream = device.stream()?;
    let ((sender, receiver), mut replays) = (mpsc::channel(), 0);
    let graph = device.capture(|capture| {
        capture.stream().callback(move || {
            replays += 1;
            assert_ne!(replays, 2, "the second replay");
            sender.send(replays).unwrap();
        })
    })?;
    let gate = Gate::hold(&stream)?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;
    drop((graph, gate));
    assert_refused(stream.synchronize(), "the second replay");
    assert_eq!(receiver.iter().collect::<Vec<_>>(), [1, 3]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn abort_drops_a_callback_unrun() -> Outcome {
    let device = common::device();
    needs!(device, StreamAbort);
    let (stream, token) = (device.stream()?, Arc::new(()));
    let _gate = Gate::hold(&stream)?;
    stream.callback(holding(&token))?;
    stream.callback(|| panic!("ran after the abort"))?;
    stream.abort()?;
    stream.synchronize()?;
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}
