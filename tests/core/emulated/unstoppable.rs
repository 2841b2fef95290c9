//! Work that runs on streams of its own, and the waits that keep it in order.

use std::time::Duration;

use aclrt::collective::Communicator;
use aclrt::{Device, Error, ErrorCode, EventFlags, Graph, Result, Runtime, Stream};
use aclrt_emu::Emulator;

use crate::common::{Outcome, Rig, emulate};

fn set_wait_timeout(runtime: &Runtime) -> Result<()> {
    runtime.set_wait_timeout(Some(Duration::from_secs(1)))
}

/// Returns once every wait that has begun, and that can time out, has done so.
fn outlast_waits(rig: &Rig) -> Result<()> {
    rig.emulator.wait_until_idle();
    let stream = rig.device.stream()?;
    stream.wait(&rig.device.resettable_event(EventFlags::SYNC)?)?;
    let code = stream.synchronize_timeout(Duration::from_secs(60)).unwrap_err().code();
    assert_eq!(code, Some(ErrorCode::TASK_TIMEOUT));
    rig.emulator.wait_until_idle();
    Ok(())
}

fn graph_with_a_gate(device: &Device) -> Result<Graph> {
    device.capture(|capture| capture.task_group(capture.stream(), |_| Ok(())).map(drop))
}

#[test]
fn wait_timeout_does_not_let_replays_overlap() {
    emulate(Emulator::builder(), |rig| {
        set_wait_timeout(&rig.runtime)?;
        let x = rig.device.zeroed::<u8>(1)?;
        let graph = rig.device.capture(|capture| capture.stream().fill(&x, 1))?;
        let (first, second) = (rig.device.stream()?, rig.device.stream()?);
        let pause = rig.emulator.pause(first.as_raw());
        first.replay(&graph)?;
        second.replay(&graph)?;
        outlast_waits(rig)?;
        assert!(!second.query()?);
        drop(pause);
        Ok(second.synchronize()?)
    });
}

#[test]
fn wait_timeout_does_not_end_a_replay_before_its_fork() {
    emulate(Emulator::builder(), |rig| {
        set_wait_timeout(&rig.runtime)?;
        let (x, host) = (rig.device.zeroed::<u8>(1)?, rig.device.pinned_zeroed(1)?);
        let (go, stream) = (rig.device.notify()?, rig.device.stream()?);
        let graph = rig.device.capture(|capture| {
            let fork = capture.fork()?;
            fork.wait_notify(&go)?;
            fork.download(&x, &host)
        })?;
        stream.replay(&graph)?;
        outlast_waits(rig)?;
        let ended = stream.query()?;
        rig.device.stream()?.record_notify(&go)?;
        assert!(!ended);
        Ok(stream.synchronize()?)
    });
}

#[test]
fn wait_timeout_does_not_open_a_gate() {
    emulate(Emulator::builder(), |rig| {
        set_wait_timeout(&rig.runtime)?;
        let (graph, stream) = (graph_with_a_gate(&rig.device)?, rig.device.stream()?);
        let ended = stream.replay_with(&graph, |_| {
            outlast_waits(rig)?;
            stream.query()
        })?;
        assert!(!ended);
        Ok(stream.synchronize()?)
    });
}

/// Queues two steps, so that the graph's update stream waits for a record on `stream`, and aborts.
fn abort_steps(rig: &Rig, stream: &Stream, graph: &Graph) -> Result<()> {
    let _pause = rig.emulator.pause(stream.as_raw());
    stream.replay(graph)?;
    stream.replay(graph)?;
    stream.abort()
}

#[test]
fn abort_of_updated_replays_blocks_neither_the_device_nor_shutdown() -> Outcome {
    let rig = Rig::new();
    let (graph, stream) = (graph_with_a_gate(&rig.device)?, rig.device.stream()?);
    abort_steps(&rig, &stream, &graph)?;
    drop((graph, stream));
    rig.device.synchronize()?;
    drop(rig.device);
    rig.runtime.shutdown()?;
    let findings = rig.emulator.findings();
    let mut kinds = findings.iter().map(|finding| finding.kind);
    assert!(kinds.all(|kind| kind == aclrt_emu::FindingKind::Leak), "{findings:?}");
    Ok(())
}

#[test]
fn abort_of_the_record_that_an_update_waits_for_poisons_the_graph() -> Outcome {
    let rig = Rig::new();
    let (graph, stream) = (graph_with_a_gate(&rig.device)?, rig.device.stream()?);
    let replayed = rig.device.event(EventFlags::SYNC)?;
    stream.replay(&graph)?;
    stream.record(&replayed)?;
    rig.emulator.wait_until_idle();
    let pause = rig.emulator.pause(stream.as_raw());
    graph.update(|_| Ok::<_, Error>(()))?;
    replayed.synchronize()?;
    stream.abort()?;
    drop(pause);
    assert!(matches!(stream.replay(&graph), Err(Error::Poisoned { .. })));
    Ok(stream.synchronize()?)
}

#[test]
fn abort_during_a_collective_frees_nothing() -> Outcome {
    let rig = Rig::new();
    let ranks = Communicator::all(std::slice::from_ref(&rig.device))?;
    let (stream, x) = (rig.device.stream()?, rig.device.zeroed::<f32>(1)?);
    let pause = rig.emulator.pause(stream.as_raw());
    stream.broadcast(&ranks[0], &x, 0)?;
    stream.abort()?;
    drop((pause, x, stream));
    rig.device.synchronize()?;
    assert_eq!(rig.emulator.calls_to("aclrtFree"), 0);
    Ok(())
}
