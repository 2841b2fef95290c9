//! Scratch memory in graphs.

use aclrt::{Capture, DeviceBuffer, Result};
use serial_test::serial;

use crate::MIB;
use crate::common::{Outcome, assert_refused, device, needs};

/// Carries `value` to `output` through a chain of temporaries, of which two are alive at a time.
fn chain(capture: &Capture, bytes: usize, value: u8, output: &DeviceBuffer<u8>) -> Result<()> {
    let stream = capture.stream();
    let mut last = stream.scratch::<u8>(bytes)?;
    stream.fill(&last, value)?;
    for _ in 0..8 {
        let next = stream.scratch(bytes)?;
        stream.copy(&last, &next)?;
        last = next;
    }
    stream.copy(&last.slice(bytes - output.len()..)?, output)
}

#[test]
#[serial]
fn a_graph_needs_the_peak_of_its_scratch() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (output, before) = (device.zeroed(4)?, device.pool().usage().in_use);
    let graph = device.capture(|capture| chain(capture, MIB, 7, &output))?;
    assert_eq!(device.pool().usage().in_use - before, 2 * (MIB + 512));
    device.stream()?.replay(&graph)?;
    assert_eq!(output.to_vec()?, [7; 4]);
    drop(graph);
    assert_eq!(device.pool().usage().in_use, before);
    Ok(())
}

#[test]
#[serial]
fn graphs_of_a_pool_share_memory_and_take_turns() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (pool, outputs) = (device.graph_pool()?, device.zeroed::<u8>(8)?);
    let before = device.pool().usage().in_use;
    let capture = |index: usize| {
        let output = outputs.slice(index..=index)?;
        pool.capture(|capture| chain(capture, MIB - 4096 * index, 1 + index as u8, &output))
    };
    let graphs = (0..8).map(capture).collect::<Result<Vec<_>>>()?;
    assert_eq!(device.pool().usage().in_use - before, 2 * (MIB + 512));
    let streams = [device.stream()?, device.stream()?, device.stream()?];
    for (graph, stream) in graphs.iter().zip(streams.iter().cycle()) {
        stream.replay(graph)?;
    }
    drop((graphs, pool));
    assert_eq!(outputs.to_vec()?, [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(device.pool().usage().in_use, before);
    Ok(())
}

#[test]
#[serial]
fn what_the_host_wrote_in_a_capture_lasts_from_replay_to_replay() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (stream, output) = (device.stream()?, device.zeroed::<u8>(4)?);
    let graph = device.capture(|capture| {
        let stream = capture.stream();
        let table = stream.scratch(4)?;
        table.fill(7)?;
        stream.copy(&table, &output)?;
        drop(table);
        stream.fill(&stream.scratch::<u8>(4)?, 9)?;
        assert_refused(stream.scratch::<u8>(4)?.fill(1), "shares its memory");
        Ok(())
    })?;
    stream.replay(&graph)?;
    stream.replay(&graph)?;
    assert_eq!(output.to_vec()?, [7; 4]);
    Ok(())
}

#[test]
#[serial]
fn an_output_outlives_its_graph_and_keeps_only_its_own_memory() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let before = device.pool().usage().in_use;
    let (graph, output) = device.capture_with(|capture| {
        let stream = capture.stream();
        stream.fill(&stream.scratch::<u8>(MIB)?, 1)?;
        let output = stream.scratch::<u8>(512)?;
        stream.fill(&output, 2).map(|()| output)
    })?;
    let (stream, input) = (device.stream()?, device.pinned_zeroed(512)?);
    // It cannot be an input, since the first fill uses the same memory.
    assert_refused(stream.upload(&input, &output), "shares its memory");
    assert_refused(stream.fill(&output, 0), "shares its memory");
    stream.replay(&graph)?;
    drop(graph);
    assert_eq!(device.pool().usage().in_use - before, 512);
    assert_eq!(output.to_vec()?, [2; 512]);
    Ok(())
}
