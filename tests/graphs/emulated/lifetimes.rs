//! What a graph keeps alive, and for how long.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::{mem, thread};

use aclrt::{Error, Graph};
use aclrt_emu::Emulator;

use super::{calls_with, on_a2};
use crate::common::{Outcome, Rig, emulate};
use crate::{Chain, assert_device_works, counter};

#[test]
fn graph_keeps_what_was_dropped_during_its_capture() {
    on_a2(|rig| {
        let (out, stream) = (rig.device.zeroed(1)?, rig.device.stream()?);
        let graph = rig.device.capture(|capture| {
            let (host, x) = (rig.device.pinned_from(&[4.0])?, rig.device.buffer(1)?);
            capture.stream().upload(&host, &x)?;
            rig.kernels().scale(capture.stream(), &x, &out, 2.0)
        })?;
        let held = || {
            let live = rig.emulator.live();
            [live.graphs, live.binaries, live.pinned_allocations, live.device_allocations]
        };
        stream.replay(&graph)?;
        assert_eq!(out.to_vec()?, [8.0]);
        assert_eq!(held(), [1, 1, 1, 2]);
        drop(graph);
        assert_eq!(held(), [0, 1, 0, 1]);
        Ok(())
    });
}

#[test]
fn graph_dropped_while_it_runs_lives_until_the_replay_ends() {
    // The older driver destroys a running graph without complaint.
    for older in [false, true] {
        emulate(Emulator::builder().older_driver(older), |rig| {
            let ((graph, count), stream) =
                (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
            let pause = rig.emulator.pause(stream.as_raw());
            stream.replay(&graph)?;
            drop((graph, stream));
            let live = rig.emulator.live();
            assert_eq!((live.graphs, live.binaries, live.device_allocations), (1, 1, 2));
            drop(pause);
            assert_eq!(count.to_vec()?, [1.0]);
            assert_eq!(rig.emulator.live().graphs, 0);
            Ok(assert_device_works(&rig.device)?)
        });
    }
}

#[test]
fn graph_dropped_with_updates_pending_lives_until_they_end() {
    on_a2(|rig| {
        let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
        let pause = rig.emulator.pause_all();
        stream.replay_with(&chain.graph, |update| chain.set_both(update, 2.0, 3.0))?;
        chain.graph.update(|update| chain.set_both(update, 0.0, 0.0))?;
        let cells = chain.cells.slice(..)?;
        drop(chain);
        assert_eq!(rig.emulator.live().graphs, 1);
        drop(pause);
        assert_eq!(cells.to_vec()?, [1.0, 2.0, 6.0]);
        Ok(())
    });
}

/// Asserts that guards wait for a replay whose graph has been given to `discard`.
fn guards_wait_after(rig: &Rig, discard: fn(Graph)) -> Outcome {
    for writes_input in [false, true] {
        let (input, output) = (rig.device.pinned_from(&[7u8])?, rig.device.pinned_zeroed(1)?);
        let (x, stream) = (rig.device.buffer(1)?, rig.device.stream()?);
        let graph = rig.device.capture(|capture| {
            capture.stream().upload(&input, &x)?;
            capture.stream().download(&x, &output)
        })?;
        let pause = rig.emulator.pause(stream.as_raw());
        stream.replay(&graph)?;
        discard(graph);
        let read = thread::scope(|scope| {
            let host = scope.spawn(|| {
                if writes_input {
                    input.write()?[0] = 0;
                }
                output.read().map(|output| output[0])
            });
            assert_eq!(rig.emulator.wait_until_blocked(), "aclrtSynchronizeStream");
            drop(pause);
            host.join().unwrap()
        });
        assert_eq!(read?, 7);
    }
    Ok(())
}

#[test]
fn guards_wait_for_the_replay_of_a_dropped_graph() {
    on_a2(|rig| guards_wait_after(rig, drop));
}

#[test]
fn guards_wait_for_the_replay_of_a_forgotten_graph() -> Outcome {
    let rig = Rig::new();
    guards_wait_after(&rig, mem::forget)?;
    assert_eq!(rig.emulator.findings(), []);
    assert_eq!(rig.emulator.live().pinned_allocations, 4);
    Ok(())
}

#[test]
fn captured_callback_runs_once_per_replay_and_goes_with_the_graph() {
    on_a2(|rig| {
        let (runs, stream) = (Arc::new(AtomicUsize::new(0)), rig.device.stream()?);
        let counted = runs.clone();
        let graph = rig.device.capture(|capture| {
            capture.stream().callback(move || _ = counted.fetch_add(1, Relaxed))
        })?;
        let pause = rig.emulator.pause(stream.as_raw());
        (0..3).try_for_each(|_| stream.replay(&graph))?;
        drop((graph, pause));
        stream.synchronize()?;
        assert_eq!((runs.load(Relaxed), Arc::strong_count(&runs)), (3, 1));
        Ok(())
    });
}

#[test]
fn buffers_used_before_a_capture_add_nothing_to_it() {
    on_a2(|rig| {
        let (kernels, stream) = (rig.kernels(), rig.device.stream()?);
        let x = rig.device.buffer_from(&[1.0])?;
        let pause = rig.emulator.pause(stream.as_raw());
        kernels.scale(&stream, &x, &x, 2.0)?;
        let graph = rig.device.capture(|capture| kernels.scale(capture.stream(), &x, &x, 3.0))?;
        assert_eq!(graph.tasks()?.len(), 1);
        (0..2).try_for_each(|_| stream.replay(&graph))?;
        assert_eq!(
            calls_with(&rig.emulator, "Event") + calls_with(&rig.emulator, "Synchronize"),
            0
        );
        drop(pause);
        assert_eq!(x.to_vec()?, [18.0]);
        Ok(())
    });
}

#[test]
fn rewritten_group_releases_its_buffers_once_their_replays_end() {
    on_a2(|rig| {
        let (kernels, stream, out) = (rig.kernels(), rig.device.stream()?, rig.device.zeroed(1)?);
        let add =
            |stream: &_, value| kernels.add(stream, &rig.device.buffer_from(&[value])?, &out, &out);
        let (graph, group) = rig.device.capture_with(|capture| {
            capture.task_group(capture.stream(), |stream| add(stream, 1.0))
        })?;
        let pause = rig.emulator.pause(stream.as_raw());
        stream.replay(&graph)?;
        for value in [10.0, 100.0] {
            stream
                .replay_with(&graph, |update| update.group(group, |stream| add(stream, value)))?;
        }
        assert_eq!(rig.emulator.live().device_allocations, 4);
        drop(pause);
        assert_eq!(out.to_vec()?, [111.0]);
        assert_eq!(rig.emulator.live().device_allocations, 2);
        Ok(())
    });
}

#[test]
fn fresh_scratch_on_every_step_stays_bounded_without_a_host_wait() {
    on_a2(|rig| {
        let (kernels, stream, x) = (rig.kernels(), rig.device.stream()?, rig.device.zeroed(1)?);
        let work = |stream: &aclrt::Stream| kernels.scale(stream, &x, &stream.scratch(1)?, 1.0);
        let (graph, group) =
            rig.device.capture_with(|capture| capture.task_group(capture.stream(), work))?;
        for _ in 0..50 {
            let pause = rig.emulator.pause(stream.as_raw());
            (0..10)
                .try_for_each(|_| stream.replay_with(&graph, |update| update.group(group, work)))?;
            drop(pause);
            rig.emulator.wait_until_idle();
        }
        let blocks = rig.emulator.live().device_allocations;
        assert!(blocks <= 64, "{blocks}");
        assert_eq!(calls_with(&rig.emulator, "Synchronize"), 0);
        Ok(())
    });
}

#[test]
fn allocation_gets_the_memory_of_a_dropped_graph() {
    emulate(Emulator::builder().device_memory(64 << 20), |rig| {
        let (kernels, stream) = (rig.kernels(), rig.device.stream()?);
        let large = rig.device.buffer::<f32>(10 << 20)?.slice(..1)?;
        stream.fill(&large, 1.0)?;
        let (graph, _) = rig.device.capture_with(|capture| {
            capture
                .task_group(capture.stream(), |stream| kernels.scale(stream, &large, &large, 1.0))
        })?;
        let pause = rig.emulator.pause_all();
        stream.replay(&graph)?;
        drop((graph, large));
        thread::scope(|scope| {
            let second = scope.spawn(|| rig.device.buffer::<f32>(10 << 20));
            assert_eq!(rig.emulator.wait_until_blocked(), "aclrtSynchronizeStream");
            drop(pause);
            second.join().unwrap()
        })?;
        Ok(())
    });
}

#[test]
fn graph_and_its_buffers_belong_to_one_device() {
    on_a2(|rig| {
        let other = rig.runtime.device(1)?;
        let (foreign, graph) = (other.zeroed::<u8>(1)?, rig.device.capture(|_| Ok(()))?);
        assert!(matches!(other.stream()?.replay(&graph), Err(Error::WrongDevice { .. })));
        let captured = rig.device.capture(|capture| capture.stream().fill(&foreign, 1));
        assert!(matches!(captured, Err(Error::WrongDevice { .. })));
        Ok(())
    });
}

#[test]
fn callback_freed_during_a_replay_is_dropped_outside_the_graphs_lock() {
    struct Meddler(Arc<Graph>, mpsc::Sender<aclrt::Result<String>>);
    impl Drop for Meddler {
        fn drop(&mut self) {
            _ = self.1.send(self.0.name());
        }
    }
    on_a2(|rig| {
        let (device, x) = (&rig.device, rig.device.zeroed::<u8>(1)?);
        let graph = Arc::new(device.capture(|capture| capture.stream().fill(&x, 1))?);
        let (sender, outcome) = mpsc::channel();
        let meddler = Meddler(graph.clone(), sender);
        let owner = device.capture(|capture| capture.stream().callback(move || _ = &meddler))?;
        let (first, second) = (device.stream()?, device.stream()?);
        first.replay(&owner)?;
        first.replay(&graph)?;
        drop(owner);
        rig.emulator.wait_until_idle();
        // Making the event that orders the two replays frees `owner`.
        second.replay(&graph)?;
        assert!(outcome.try_recv().is_err());
        second.synchronize()?;
        outcome.try_recv()??;
        Ok(())
    });
}
