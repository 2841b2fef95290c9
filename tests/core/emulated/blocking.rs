//! A call waits only for what it needs. One that waits for more would never return here.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use aclrt::{Error, EventFlags, Stream};
use aclrt_emu::Emulator;

use crate::common::{Rig, emulate};

/// The tasks that the emulator's streams hold.
const QUEUE_DEPTH: usize = 2047;

/// Queues work on a stream that is held, until one more task would block.
fn fill_queue(rig: &Rig, stream: &Stream, queued: usize) -> aclrt::Result<()> {
    let x = rig.device.zeroed::<u8>(1)?;
    (queued..QUEUE_DEPTH).try_for_each(|_| stream.fill(&x, 1))
}

#[test]
fn host_goes_on_while_a_thread_is_blocked_on_a_full_queue() {
    emulate(Emulator::builder(), |rig| {
        for is_recording in [false, true] {
            let (device, brief) = (&rig.device, Duration::from_millis(1));
            let (producer, full, event) =
                (device.stream()?, device.stream()?, device.event(EventFlags::SYNC)?);
            let (large, host) = (device.buffer::<u8>(32 << 20)?, device.pinned_zeroed(1)?);
            producer.upload(&host, &device.buffer::<u8>(1)?)?;
            producer.record(&event)?;
            let pause = rig.emulator.pause(full.as_raw());
            full.fill(&large, 1)?;
            fill_queue(rig, &full, 1)?;
            // Enough to be worth a progress event.
            drop(large);
            thread::scope(|scope| {
                let blocked = scope
                    .spawn(|| if is_recording { full.record(&event) } else { full.wait(&event) });
                rig.emulator.wait_until_blocked();
                event.query()?;
                assert!(matches!(
                    event.synchronize_timeout(brief),
                    Ok(()) | Err(Error::Timeout(_))
                ));
                assert!(matches!(full.synchronize_timeout(brief), Err(Error::Timeout(_))));
                assert!(!full.query()?);
                host.write()?;
                drop((
                    device.buffer::<u8>(1)?,
                    device.pinned_zeroed::<u8>(1)?,
                    full.scratch::<u8>(1)?,
                ));
                drop((device.stream()?, device.event(EventFlags::SYNC)?));
                assert!(!blocked.is_finished());
                drop(pause);
                blocked.join().unwrap()
            })?;
        }
        Ok(())
    });
}

#[test]
fn allocation_queues_nothing_on_a_full_stream() {
    emulate(Emulator::builder(), |rig| {
        let (stream, large) = (rig.device.stream()?, rig.device.buffer::<u8>(32 << 20)?);
        let _pause = rig.emulator.pause(stream.as_raw());
        stream.fill(&large, 1)?;
        fill_queue(rig, &stream, 1)?;
        drop(large);
        rig.device.buffer::<u8>(1)?;
        assert_eq!(rig.emulator.calls_to("aclrtRecordEvent"), 0);
        Ok(())
    });
}

#[test]
fn guard_waits_for_the_first_record_behind_its_copy() {
    emulate(Emulator::builder(), |rig| {
        let (device, stream) = (&rig.device, rig.device.stream()?);
        let (x, gate) = (device.buffer_from(&[5u8])?, device.notify()?);
        let [before, moved, first, later] =
            [(); 4].map(|()| device.event(EventFlags::SYNC).unwrap());
        let (staged, result) = (device.pinned_from(&[6u8])?, device.pinned_zeroed(1)?);
        stream.record(&before)?;
        stream.download(&x, &result)?;
        stream.upload(&staged, &x)?;
        stream.record(&moved)?;
        stream.record(&first)?;
        stream.wait_notify(&gate)?;
        stream.record(&later)?;
        stream.record(&moved)?;
        assert_eq!(*result.read()?, [5]);
        staged.write()?[0] = 7;
        assert!(!stream.query()?);
        assert_eq!(rig.emulator.calls_to("aclrtSynchronizeStream"), 0);
        Ok(device.stream()?.record_notify(&gate)?)
    });
}

#[test]
fn edit_gets_its_turn_behind_busy_streams() {
    emulate(Emulator::builder(), |rig| {
        let (device, is_done) = (&rig.device, AtomicBool::new(false));
        let word = device.zeroed(1)?;
        let graph = device.capture(|capture| capture.stream().write_value(&word, 0))?;
        // Its thread is blocked on a full queue nearly all the time.
        let keep_busy = || {
            let stream = device.stream()?;
            while !is_done.load(SeqCst) {
                stream.callback(thread::yield_now)?;
            }
            stream.synchronize()
        };
        thread::scope(|scope| {
            let busy = [scope.spawn(keep_busy), scope.spawn(keep_busy)];
            let edited = (1..=15).try_for_each(|value| {
                let mut edit = graph.edit();
                edit.write_value(&graph.tasks()?[0], &word, value)?;
                edit.apply()
            });
            is_done.store(true, SeqCst);
            busy.into_iter().try_for_each(|thread| thread.join().unwrap()).and(edited)
        })?;
        device.stream()?.replay(&graph)?;
        assert_eq!(word.to_vec()?, [15]);
        Ok(())
    });
}

#[test]
fn abort_ends_the_streams_that_the_crate_had_put_behind_it() -> crate::common::Outcome {
    let rig = Rig::new();
    let (device, x) = (&rig.device, rig.device.zeroed::<u8>(1)?);
    let [first, second, third] = [(); 3].map(|()| device.stream().unwrap());
    let graph = device.capture(|capture| capture.stream().fill(&x, 1))?;
    first.wait_notify(&device.notify()?)?;
    [&first, &second, &third].into_iter().try_for_each(|stream| stream.replay(&graph))?;
    first.abort()?;
    for stream in [second, third] {
        crate::common::assert_refused(stream.synchronize(), "aborted too");
    }
    Ok(())
}
