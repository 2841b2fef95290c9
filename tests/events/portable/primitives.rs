//! Notifies, words of memory and aborts.

use std::thread;

use aclrt::{Comparison, Error};

use crate::common::{self, Outcome, assert_refused, needs};
use crate::support::{Gate, Handover, SYNC};

#[test]
#[serial_test::serial]
fn each_notify_wait_consumes_one_record() -> Outcome {
    let device = common::device();
    let (producer, consumer, notify) = (device.stream()?, device.stream()?, device.notify()?);
    assert_ne!(notify.id()?, device.notify()?.id()?);
    let data = Handover::new(&producer)?;
    for round in 1..=3 {
        consumer.wait_notify(&notify)?;
        data.consume(&consumer)?;
        assert!(!consumer.query()?);
        data.produce(&producer, round)?;
        producer.record_notify(&notify)?;
        assert_eq!(data.received()?, round);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn each_comparison_waits_for_a_word_that_satisfies_it() -> Outcome {
    let device = common::device();
    needs!(device, ValueOperations);
    let (writer, waiter) = (device.stream()?, device.stream()?);
    let word = device.zeroed::<u64>(4)?.slice(1..2)?;
    for (comparison, value, holds, releases) in [
        (Comparison::AtLeast, 1 << 40, (1 << 40) - 1, (1 << 40) + 1),
        (Comparison::Equal, 5, 6, 5),
        (Comparison::And, 0b110, 0b001, 0b010),
        (Comparison::Nor, !0b11, 0b11, 0b01),
    ] {
        word.copy_from_slice(&[holds])?;
        waiter.wait_value(&word, comparison, value)?;
        let waited = waiter.synchronize_timeout(std::time::Duration::from_millis(5));
        assert!(matches!(waited, Err(Error::Timeout(_))), "{comparison:?}");
        writer.write_value(&word, releases)?;
        assert_eq!(word.to_vec()?, [releases]);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn value_tasks_take_one_aligned_word_and_a_condition_that_can_hold() -> Outcome {
    let device = common::device();
    needs!(device, ValueOperations);
    let (stream, words) = (device.stream()?, device.zeroed::<u64>(2)?);
    assert_refused(stream.write_value(&words, 1), "one `u64`, got 2");
    let (none, word) = (words.slice(..0)?, words.slice(..1)?);
    assert_refused(stream.wait_value(&none, Comparison::Equal, 0), "got 0");
    assert_refused(stream.wait_value(&word, Comparison::And, 0), "never end");
    assert_refused(stream.wait_value(&word, Comparison::Nor, !0), "never end");
    // SAFETY: the word lies within `words`, which outlives it.
    let askew = unsafe { device.adopt_buffer(words.as_raw().wrapping_byte_add(4), 1) };
    assert_refused(askew.and_then(|word| stream.write_value(&word, 1)), "alignment");
    Ok(())
}

#[test]
#[serial_test::serial]
fn graph_waits_for_and_writes_words_on_each_replay() -> Outcome {
    let device = common::device();
    needs!(device, Capture, ValueOperations);
    let (replayer, opener) = (device.stream()?, device.stream()?);
    let (word, data) = (device.zeroed::<u64>(1)?, Handover::new(&opener)?);
    let graph = device.capture(|capture| {
        capture.stream().wait_value(&word, Comparison::Equal, 1)?;
        data.consume(capture.stream())?;
        capture.stream().write_value(&word, 0)
    })?;
    for round in 1..=3 {
        replayer.replay(&graph)?;
        data.produce(&opener, round)?;
        opener.write_value(&word, 1)?;
        assert_eq!((data.received()?, word.to_vec()?), (round, vec![0]));
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn abort_discards_a_stuck_wait_and_the_stream_works_again() -> Outcome {
    let device = common::device();
    needs!(device, StreamAbort);
    let (stream, buffer) = (device.stream()?, device.zeroed::<u8>(4)?);
    stream.wait(&device.resettable_event(SYNC)?)?;
    stream.fill(&buffer, 1)?;
    stream.abort()?;
    assert_eq!(buffer.to_vec()?, [0; 4]);
    stream.fill(&buffer, 2)?;
    assert_eq!(buffer.to_vec()?, [2; 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn panic_between_a_wait_and_its_record_unwinds_without_blocking() -> Outcome {
    let device = common::device();
    let (sender, receiver) = std::sync::mpsc::channel();
    let unwound = thread::scope(|scope| {
        let body = || -> aclrt::Result<()> {
            let (stream, buffer) = (device.stream()?, device.pinned_zeroed::<u8>(64)?);
            // Opened only once the thread has ended, and dropped all that it owned.
            _ = sender.send(Gate::hold(&stream)?);
            stream.upload(&buffer, &device.buffer(64)?)?;
            panic!("before the record");
        };
        scope.spawn(body).join()
    });
    assert!(unwound.is_err());
    drop(receiver.recv()?);
    Ok(())
}
