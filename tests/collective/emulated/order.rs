//! The order of a communicator's operations, and its lifetime.

use std::sync::{Arc, mpsc};
use std::thread;

use aclrt::collective::{Communicator, RootInfo};
use aclrt::{DeviceBuffer, Error, Graph, Result, Stream};
use aclrt_emu::Emulator;

use crate::Rank;
use crate::common::{Outcome, Rig, emulate};

#[derive(Clone, Copy)]
enum Way {
    Eager,
    Replayed,
}

fn capture_sum(rank: &Rank, buffer: &DeviceBuffer<i32>) -> Result<Graph> {
    let device = rank.stream.device();
    device.capture(|capture| rank.sum_on(capture.stream(), buffer))
}

fn queue_sum(rank: &Rank, way: Way, stream: &Stream, value: i32) -> Result<DeviceBuffer<i32>> {
    let buffer = rank.buffer(&[value])?;
    match way {
        Way::Eager => rank.sum_on(stream, &buffer)?,
        Way::Replayed => stream.replay(&capture_sum(rank, &buffer)?)?,
    }
    Ok(buffer)
}

/// One rank's first sum is held up, and its second goes to a stream that is free.
fn second_sum_waits_for_the_first(rig: &Rig, first: Way, second: Way) -> Outcome {
    let [split, steady] = Rank::linked_pair(&rig.runtime)?;
    let (free, hold) = (rig.device.stream()?, rig.emulator.pause(split.stream.as_raw()));
    let sums = [
        queue_sum(&split, first, &split.stream, 1)?,
        queue_sum(&split, second, &free, 10)?,
        queue_sum(&steady, first, &steady.stream, 2)?,
        queue_sum(&steady, second, &steady.stream, 20)?,
    ];
    rig.emulator.wait_until_idle();
    assert!(!free.query()?);
    drop(hold);
    let sums = sums.iter().map(DeviceBuffer::to_vec);
    assert_eq!(sums.collect::<Result<Vec<_>>>()?, [[3], [30], [3], [30]]);
    Ok(())
}

#[test]
fn thread_that_serves_two_devices_reaches_the_right_one() {
    emulate(Emulator::builder(), |rig| {
        let ranks = Rank::linked_pair(&rig.runtime)?;
        let buffers = [ranks[0].buffer(&[1])?, ranks[1].buffer(&[2])?];
        ranks.iter().zip(&buffers).try_for_each(|(rank, buffer)| rank.sum(buffer))?;
        assert_eq!([buffers[0].to_vec()?, buffers[1].to_vec()?], [[3], [3]]);
        assert!(rig.emulator.findings().is_empty(), "{:#?}", rig.emulator.findings());
        Ok(())
    });
}

#[test]
fn operations_and_replays_on_two_streams_never_overlap() {
    for first in [Way::Eager, Way::Replayed] {
        for second in [Way::Eager, Way::Replayed] {
            emulate(Emulator::builder(), |rig| second_sum_waits_for_the_first(rig, first, second));
        }
    }
}

#[test]
fn operations_on_forks_of_a_capture_never_overlap() {
    emulate(Emulator::builder(), |rig| {
        let mut sums = Vec::new();
        for rank in &Rank::linked_pair(&rig.runtime)? {
            let buffers = [rank.buffer(&[1])?, rank.buffer(&[10])?, rank.buffer(&[100])?];
            let graph = rank.stream.device().capture(|capture| {
                let streams = [capture.fork()?, capture.stream(), capture.fork()?];
                let mut work = streams.into_iter().zip(&buffers);
                work.try_for_each(|(stream, buffer)| rank.sum_on(stream, buffer))
            })?;
            rank.stream.replay(&graph)?;
            sums.extend(buffers);
        }
        for (sum, expected) in sums.iter().zip([2, 20, 200, 2, 20, 200]) {
            assert_eq!(sum.to_vec()?, [expected]);
        }
        Ok(())
    });
}

#[test]
fn operation_follows_one_on_a_dropped_stream() {
    emulate(Emulator::builder(), |rig| {
        let [split, steady] = Rank::linked_pair(&rig.runtime)?;
        queue_sum(&split, Way::Eager, &rig.device.stream()?, 1)?;
        let second = queue_sum(&split, Way::Eager, &split.stream, 10)?;
        for value in [2, 20] {
            queue_sum(&steady, Way::Eager, &steady.stream, value)?;
        }
        assert_eq!(second.to_vec()?, [30]);
        Ok(())
    });
}

#[test]
fn staying_on_one_stream_costs_no_event() {
    emulate(Emulator::builder(), |rig| {
        let ranks = Rank::linked_pair(&rig.runtime)?;
        for way in [Way::Eager, Way::Replayed, Way::Eager] {
            for rank in &ranks {
                queue_sum(rank, way, &rank.stream, 1)?;
            }
        }
        assert_eq!(rig.emulator.calls_to("aclrtStreamWaitEvent"), 0);
        Ok(())
    });
}

#[test]
fn two_communicators_run_side_by_side() {
    emulate(Emulator::builder(), |rig| {
        let (held, free) = (Rank::linked_pair(&rig.runtime)?, Rank::linked_pair(&rig.runtime)?);
        let _hold = rig.emulator.pause(held[0].stream.as_raw());
        for rank in held.iter().chain(&free[..1]) {
            queue_sum(rank, Way::Eager, &rank.stream, 1)?;
        }
        assert_eq!(queue_sum(&free[1], Way::Eager, &free[1].stream, 2)?.to_vec()?, [3]);
        Ok(())
    });
}

#[test]
fn device_takes_one_call_at_a_time_across_communicators_and_runtimes() {
    emulate(Emulator::builder(), |rig| {
        let other_runtime = rig.emulator.runtime()?;
        let alone = Rank::group(&other_runtime, 1)?.remove(0);
        let (root, buffer) = (RootInfo::new(&rig.device)?, alone.buffer(&[5])?);
        let (starting, started) = mpsc::channel();
        thread::scope(|scope| -> Outcome {
            let joining = scope.spawn(|| Communicator::new(&rig.device, &root, 0, 2));
            assert_eq!(rig.emulator.wait_until_blocked(), "HcclCommInitRootInfo");
            let summing = scope.spawn(|| starting.send(()).map(|()| alone.sum(&buffer)));
            started.recv()?;
            // If that call got through by now, the emulator has a finding.
            let _second = Communicator::new(&rig.runtime.device(1)?, &root, 1, 2)?;
            joining.join().unwrap()?;
            Ok(summing.join().unwrap()??)
        })?;
        assert_eq!(buffer.to_vec()?, [5]);
        drop((alone, buffer));
        Ok(other_runtime.shutdown()?)
    });
}

#[test]
fn dropped_communicator_outlives_its_queued_operation() {
    emulate(Emulator::builder(), |rig| {
        let [early, late] = Rank::linked_pair(&rig.runtime)?;
        queue_sum(&early, Way::Eager, &early.stream, 1)?;
        rig.emulator.wait_until_idle();
        drop(early.communicator);
        assert_eq!(rig.emulator.calls_to("HcclCommDestroy"), 0);
        assert_eq!(queue_sum(&late, Way::Eager, &late.stream, 2)?.to_vec()?, [3]);
        early.stream.synchronize()?;
        assert_eq!(rig.emulator.live().communicators, 1);
        Ok(())
    });
}

#[test]
fn graph_keeps_its_communicator_alive() {
    emulate(Emulator::builder(), |rig| {
        let mut replays = Vec::new();
        for rank in Rank::linked_pair(&rig.runtime)? {
            let buffer = rank.buffer(&[4])?;
            let graph = capture_sum(&rank, &buffer)?;
            drop(rank.communicator);
            rank.stream.replay(&graph)?;
            replays.push((graph, buffer));
        }
        for (_, buffer) in &replays {
            assert_eq!(buffer.to_vec()?, [8]);
        }
        assert_eq!(rig.emulator.live().communicators, 2);
        drop(replays);
        assert_eq!(rig.emulator.live().communicators, 0);
        Ok(())
    });
}

#[test]
fn host_callback_cannot_start_a_collective() {
    emulate(Emulator::builder(), |rig| {
        let rank = Arc::new(Rank::group(&rig.runtime, 1)?.remove(0));
        let (inner, buffer) = (rank.clone(), rank.buffer(&[1])?);
        let (report, outcome) = mpsc::channel();
        rank.stream.callback(move || report.send(inner.sum(&buffer)).unwrap())?;
        rank.stream.synchronize()?;
        assert!(matches!(outcome.recv()?, Err(Error::InCallback)));
        Ok(())
    });
}
