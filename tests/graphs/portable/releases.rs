//! Sequences that some CANN releases get wrong by themselves.

use aclrt::{Error, Stream, TaskParams};

use super::needs_driver;
use crate::common::{Outcome, device, kernels_or_skip, needs};

#[test]
#[serial_test::serial]
fn rewrite_before_the_first_replay_takes_effect() -> Outcome {
    let device = device();
    needs!(device, TaskGroups);
    let kernels = kernels_or_skip!(device);
    let (one, old, new) = (device.buffer_from(&[1.0])?, device.zeroed(1)?, device.zeroed(1)?);
    let (graph, group) = device.capture_with(|capture| {
        capture.task_group(capture.stream(), |stream| kernels.scale(stream, &one, &old, 1.0))
    })?;
    for factor in [2.0, 3.0] {
        graph.update(|update| {
            update.group(group, |stream| kernels.scale(stream, &one, &new, factor))
        })?;
        // Lets the rewrite run, if the crate allows that.
        device.synchronize()?;
    }
    device.stream()?.replay(&graph)?;
    assert_eq!((new.to_vec()?, old.to_vec()?), (vec![3.0], vec![0.0]));
    Ok(())
}

#[test]
#[serial_test::serial]
fn graph_that_was_rewritten_and_never_replayed_can_be_dropped() -> Outcome {
    let device = device();
    needs!(device, TaskGroups);
    let (kernels, x) = (kernels_or_skip!(device), device.buffer_from(&[1.0])?);
    let double = |stream: &Stream| kernels.scale(stream, &x, &x, 2.0);
    let (graph, group) =
        device.capture_with(|capture| capture.task_group(capture.stream(), double))?;
    graph.update(|update| update.group(group, double))?;
    drop(graph);
    device.synchronize()?;
    assert_eq!(x.to_vec()?, [1.0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn edit_keeps_the_rewrites_of_task_groups() -> Outcome {
    let device = device();
    needs_driver!(device, TaskGroups);
    let kernels = kernels_or_skip!(device);
    let (one, old, new) = (device.buffer_from(&[1.0])?, device.zeroed(1)?, device.zeroed(1)?);
    let (stream, word) = (device.stream()?, device.zeroed(1)?);
    let (graph, group) = device.capture_with(|capture| {
        capture.stream().write_value(&word, 0)?;
        capture.task_group(capture.stream(), |stream| kernels.scale(stream, &one, &old, 1.0))
    })?;
    stream.replay_with(&graph, |update| {
        update.group(group, |stream| kernels.scale(stream, &one, &new, 2.0))
    })?;
    for value in 1..4 {
        new.fill(0.0)?;
        let mut edit = graph.edit();
        edit.write_value(&graph.tasks()?[0], &word, value)?;
        edit.apply()?;
        stream.replay(&graph)?;
        assert_eq!(
            (word.to_vec()?, new.to_vec()?, old.to_vec()?),
            (vec![value], vec![2.0], vec![0.0])
        );
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn edit_works_after_replays_on_several_streams() -> Outcome {
    let device = device();
    needs_driver!(device, ValueOperations);
    let (streams, word) =
        ([device.stream()?, device.stream()?, device.stream()?], device.zeroed(1)?);
    let graph = device.capture(|capture| capture.stream().write_value(&word, 0))?;
    for value in 1..=20 {
        streams.iter().try_for_each(|stream| stream.replay(&graph))?;
        let (mut edit, task) = (graph.edit(), &graph.tasks()?[0]);
        assert!(
            matches!(task.params()?, TaskParams::ValueWrite(write) if write.value == value - 1)
        );
        edit.write_value(task, &word, value)?;
        edit.apply()?;
    }
    streams[0].replay_with(&graph, |_| Ok::<_, Error>(()))?;
    assert_eq!(word.to_vec()?, [20]);
    Ok(())
}
