//! What waits for what, shown by holding one side back.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use aclrt::{Error, EventFlags, RecordFlag, WaitFlag, sys};
use aclrt_emu::{Emulator, Fault};

use super::{calls_with, on_a2};
use crate::common::{assert_refused, emulate};
use crate::{Chain, counter};

#[test]
fn replay_on_another_stream_waits_for_the_last_one() {
    on_a2(|rig| {
        let (graph, count) = counter(&rig.device, &rig.kernels())?;
        let (first, second) = (rig.device.stream()?, rig.device.stream()?);
        let pause = rig.emulator.pause(first.as_raw());
        first.replay(&graph)?;
        drop(first);
        second.replay(&graph)?;
        rig.emulator.wait_until_idle();
        assert!(!second.query()?);
        drop(pause);
        assert_eq!(count.to_vec()?, [2.0]);
        Ok(())
    });
}

#[test]
fn external_record_holds_back_streams_and_graphs() {
    on_a2(|rig| {
        let device = &rig.device;
        let (event, for_stream) =
            (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
        let records = device.capture(|capture| {
            capture.stream().record_with(&event, RecordFlag::External)?;
            capture.stream().record_with(&for_stream, RecordFlag::External)
        })?;
        let waits =
            device.capture(|capture| capture.stream().wait_with(&event, WaitFlag::External))?;
        let (producer, plain, replaying) = (device.stream()?, device.stream()?, device.stream()?);
        let pause = rig.emulator.pause(producer.as_raw());
        producer.replay(&records)?;
        plain.wait(&for_stream)?;
        replaying.replay(&waits)?;
        rig.emulator.wait_until_idle();
        assert_eq!((plain.query()?, replaying.query()?), (false, false));
        drop(pause);
        Ok(device.synchronize()?)
    });
}

#[test]
fn host_runs_ahead_of_a_replay_that_has_not_reached_its_gate() {
    for seed in 0..8 {
        emulate(Emulator::builder().seed(seed), |rig| {
            let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
            let outs = rig.device.zeroed::<f32>(3)?;
            let records = rig.emulator.calls_to("aclrtRecordEvent");
            let pause = rig.emulator.pause(stream.as_raw());
            for (step, factor) in [2.0, 3.0, 4.0].into_iter().enumerate() {
                stream
                    .replay_with(&chain.graph, |update| chain.set_both(update, factor, factor))?;
                stream.copy(&chain.cells.slice(2..)?, &outs.slice(step..=step)?)?;
                rig.emulator.wait_until_idle();
            }
            assert_eq!(calls_with(&rig.emulator, "Synchronize"), 0);
            // Two gates a step, and between steps one record that orders the update.
            assert_eq!(rig.emulator.calls_to("aclrtRecordEvent") - records, 3 * 2 + 2);
            drop(pause);
            assert_eq!(outs.to_vec()?, [4.0, 9.0, 16.0]);
            Ok(())
        });
    }
}

#[test]
fn early_groups_run_while_later_ones_are_being_rewritten() {
    on_a2(|rig| {
        let (kernels, x) = (rig.kernels(), rig.device.zeroed(1)?);
        let work = |stream: &_| kernels.scale(stream, &x, &x, 1.0);
        let (sender, passed) = std::sync::mpsc::channel();
        let (graph, groups) = rig.device.capture_with(|capture| {
            let layer = |index| {
                let (group, sender) = (capture.task_group(capture.stream(), work)?, sender.clone());
                capture.stream().callback(move || _ = sender.send(index)).map(|()| group)
            };
            Ok::<_, Error>([layer(0)?, layer(1)?])
        })?;
        rig.device.stream()?.replay_with(&graph, |update| {
            for (index, group) in groups.into_iter().enumerate() {
                rig.emulator.wait_until_idle();
                assert!(passed.try_recv().is_err());
                update.group(group, work)?;
                assert_eq!(passed.recv(), Ok(index));
            }
            Ok::<_, Error>(())
        })?;
        Ok(())
    });
}

#[test]
fn wait_that_needs_the_gated_replay_through_an_event_is_cut_short() {
    on_a2(|rig| {
        let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
        let (other, event) = (rig.device.stream()?, rig.device.event(EventFlags::SYNC)?);
        // Stands in for the seconds that the wait is given.
        rig.emulator.inject(Fault::call(
            "aclrtSynchronizeStreamWithTimeout",
            sys::ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
        ));
        stream.replay_with(&chain.graph, |_| {
            stream.record(&event)?;
            other.wait(&event)?;
            assert_refused(other.synchronize(), "wait after it");
            Ok::<_, Error>(())
        })?;
        Ok(other.synchronize()?)
    });
}

#[test]
fn host_runs_ahead_until_the_update_stream_is_full() {
    on_a2(|rig| {
        let (kernels, x, stream) = (rig.kernels(), rig.device.zeroed(1)?, rig.device.stream()?);
        let work = |stream: &_| kernels.scale(stream, &x, &x, 1.0);
        let (graph, groups) = rig.device.capture_with(|capture| {
            (0..30)
                .map(|_| capture.task_group(capture.stream(), work))
                .collect::<Result<Vec<_>, _>>()
        })?;
        let (pause, steps) = (rig.emulator.pause_all(), AtomicUsize::new(0));
        let step = || {
            stream.replay_with(&graph, |update| {
                groups.iter().try_for_each(|&it| update.group(it, work))
            })
        };
        std::thread::scope(|scope| {
            let host = scope.spawn(|| {
                (0..40).try_for_each(|_| step().map(|()| _ = steps.fetch_add(1, SeqCst)))
            });
            rig.emulator.wait_until_blocked();
            let ahead = steps.load(SeqCst);
            drop(pause);
            assert_eq!(ahead, 33);
            Ok(host.join().unwrap()?)
        })
    });
}
