use aclrt::{Comparison, Error, TaskParams};

use super::needs_driver;
use crate::common::{Outcome, assert_refused, device, kernels_or_skip};
use crate::{counter, params_of};

#[test]
#[serial_test::serial]
fn edit_waits_for_replays_and_then_replaces_the_launch() -> Outcome {
    let device = device();
    needs_driver!(device, Capture);
    let (kernels, stream) = (kernels_or_skip!(device), device.stream()?);
    let (graph, count) = counter(&device, &kernels)?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;

    let (task, mut edit) = (&graph.tasks()?[0], graph.edit());
    for factor in [100.0f32, 10.0] {
        // SAFETY: `scale` takes two `f32` buffers, an `f32` and a length, and stays within it.
        unsafe { edit.launch(task, &kernels.scale, 1, (&count, &count, factor, 1u32)) }?;
    }
    edit.apply()?;
    stream.replay(&graph)?;
    assert_eq!(count.to_vec()?, [30.0]);
    let TaskParams::Kernel(kernel) = &params_of(&graph)?[0] else { panic!() };
    assert_eq!((&*kernel.name, kernel.blocks), ("scale", 1));
    Ok(())
}

#[test]
#[serial_test::serial]
fn value_tasks_take_new_words_and_values() -> Outcome {
    let device = device();
    needs_driver!(device, ValueOperations);
    let (old, new, stream) = (device.zeroed(1)?, device.zeroed(1)?, device.stream()?);
    let graph = device.capture(|capture| {
        capture.stream().write_value(&old, 1)?;
        capture.stream().wait_value(&old, Comparison::Equal, 1)
    })?;
    let (tasks, mut edit) = (graph.tasks()?, graph.edit());
    edit.write_value(&tasks[0], &new, 6)?;
    edit.wait_value(&tasks[1], &new, Comparison::And, 2)?;
    edit.apply()?;
    stream.replay(&graph)?;
    stream.synchronize()?;
    assert_eq!((old.to_vec()?, new.to_vec()?), (vec![0], vec![6]));
    Ok(())
}

#[test]
#[serial_test::serial]
fn disabled_tasks_leave_the_graph() -> Outcome {
    let device = device();
    needs_driver!(device, ValueOperations);
    let (kernels, x, word) =
        (kernels_or_skip!(device), device.buffer_from(&[1.0])?, device.zeroed(1)?);
    let graph = device.capture(|capture| {
        kernels.scale(capture.stream(), &x, &x, 2.0)?;
        capture.stream().write_value(&word, 1)?;
        kernels.scale(capture.stream(), &x, &x, 3.0)
    })?;
    let (tasks, mut edit) = (graph.tasks()?, graph.edit());
    // SAFETY: the other launch is safe whatever `x` holds.
    unsafe { edit.disable_kernel(&tasks[0]) }?;
    edit.disable_value_write(&tasks[1])?;
    edit.apply()?;
    assert!(graph.tasks()?.iter().map(|task| task.sequence()).eq([2]));
    device.stream()?.replay(&graph)?;
    assert_eq!((x.to_vec()?, word.to_vec()?), (vec![3.0], vec![0]));
    Ok(())
}

#[test]
#[serial_test::serial]
fn edit_with_a_stale_snapshot_is_refused_whole() -> Outcome {
    let device = device();
    needs_driver!(device, ValueOperations);
    let words = device.zeroed(2)?;
    let (first, second) = (words.slice(..1)?, words.slice(1..)?);
    let graph = device.capture(|capture| {
        capture.stream().write_value(&first, 1)?;
        capture.stream().write_value(&second, 2)
    })?;
    let (stale, mut edit) = (graph.tasks()?, graph.edit());
    edit.disable_value_write(&stale[1])?;
    edit.apply()?;

    let mut edit = graph.edit();
    edit.write_value(&graph.tasks()?[0], &first, 8)?;
    edit.write_value(&stale[1], &second, 9)?;
    assert_refused(edit.apply(), "stale");
    assert!(matches!(stale[1].params()?, TaskParams::ValueWrite(write) if write.value == 2));
    device.stream()?.replay(&graph)?;
    assert_eq!(words.to_vec()?, [1, 0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn bad_changes_are_refused_and_leave_the_graph_sound() -> Outcome {
    let device = device();
    needs_driver!(device, ValueOperations, CheckedLaunch);
    let (kernels, x, word) =
        (kernels_or_skip!(device), device.buffer_from(&[1.0])?, device.zeroed(1)?);
    let graph = device.capture(|capture| {
        kernels.scale(capture.stream(), &x, &x, 2.0)?;
        capture.stream().write_value(&word, 1)?;
        capture.stream().wait_value(&word, Comparison::Equal, 1)?;
        capture.fork()?.fill(&word, 5)
    })?;
    let tasks = graph.tasks()?;
    let [kernel, write, wait, record, _, fill, ..] = &tasks[..] else { panic!("{tasks:?}") };
    let foreign = &counter(&device, &kernels)?.0.tasks()?[0];
    let (mut edit, args) = (graph.edit(), (&x, &x, 9.0f32, 1u32));
    // SAFETY: each of these is refused, so none can run.
    unsafe {
        assert_refused(edit.launch(foreign, &kernels.scale, 1, args), "another graph");
        assert_refused(edit.launch(write, &kernels.scale, 1, args), "is not a kernel");
        assert_refused(edit.launch(kernel, &kernels.scale, 0, args), "blocks");
        assert_refused(edit.launch(kernel, &kernels.scale, 65_536, args), "blocks");
        assert_refused(edit.disable_kernel(fill), "is not a kernel");
        let too_few = edit.launch(kernel, &kernels.scale, 1, (&x,));
        assert!(matches!(too_few, Err(Error::KernelArguments { .. })), "{too_few:?}");
    }
    for task in [kernel, wait, record, fill] {
        assert_refused(edit.disable_value_write(task), "is not a value write");
        assert_refused(edit.write_value(task, &word, 1), "is not a value write");
    }
    assert_refused(edit.write_value(write, &word.slice(..0)?, 1), "one `u64`");
    assert_refused(edit.wait_value(wait, &word, Comparison::And, 0), "never end");
    edit.apply()?;
    device.stream()?.replay(&graph)?;
    assert_eq!((x.to_vec()?, word.to_vec()?), (vec![2.0], vec![5]));
    Ok(())
}

#[test]
#[serial_test::serial]
fn edits_stay_outside_task_groups_and_leave_them_working() -> Outcome {
    let device = device();
    needs_driver!(device, TaskGroups);
    let (kernels, stream) = (kernels_or_skip!(device), device.stream()?);
    let x = device.buffer_from(&[1.0])?;
    let (graph, group) = device.capture_with(|capture| {
        let group =
            capture.task_group(capture.stream(), |stream| kernels.scale(stream, &x, &x, 2.0))?;
        kernels.scale(capture.stream(), &x, &x, 3.0).map(|()| group)
    })?;
    graph.update(|update| update.group(group, |stream| kernels.scale(stream, &x, &x, 5.0)))?;
    let (tasks, mut edit) = (graph.tasks()?, graph.edit());
    let [.., grouped, plain] = &tasks[..] else { panic!("{tasks:?}") };
    // SAFETY: both launches are safe whatever `x` holds.
    unsafe {
        assert_refused(edit.disable_kernel(grouped), "Graph::update");
        edit.disable_kernel(plain)?;
    }
    edit.apply()?;
    stream.replay(&graph)?;
    assert_eq!(x.to_vec()?, [5.0]);
    Ok(())
}
