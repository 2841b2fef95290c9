use aclrt::{Comparison, EventFlags, JsonDetail, RecordFlag, Task, TaskParams, WaitFlag};

use super::needs_driver;
use crate::common::{Outcome, assert_refused, device, kernels_or_skip, needs};
use crate::{Chain, counter, params_of};

fn kind(task: &Task) -> String {
    match task.params().unwrap() {
        TaskParams::Kernel(kernel) => kernel.name.to_string(),
        TaskParams::EventRecord(_) => "record".into(),
        TaskParams::EventWait(_) => "wait".into(),
        TaskParams::EventReset(_) => "reset".into(),
        other => format!("{other:?}"),
    }
}

#[test]
#[serial_test::serial]
fn tasks_are_listed_by_stream_and_in_capture_order() -> Outcome {
    let device = device();
    needs_driver!(device, Capture);
    let (kernels, x, y) = (kernels_or_skip!(device), device.zeroed(4)?, device.zeroed(4)?);
    let graph = device.capture(|capture| {
        kernels.add(capture.stream(), &x, &x, &x)?;
        capture.stream().copy(&x, &y)?;
        kernels.scale(capture.fork()?, &y, &y, 2.0)
    })?;
    let kinds = |tasks: &Vec<Task>| tasks.iter().map(kind).collect::<Vec<_>>().join(" ");
    let streams: Vec<_> = graph.streams()?.iter().map(kinds).collect();
    assert_eq!(streams, ["add Opaque record wait reset reset", "wait scale record"]);

    let tasks = graph.tasks()?;
    assert!(tasks.iter().map(Task::sequence).eq(0..9));
    assert!(tasks.iter().map(Task::stream).eq([0, 0, 0, 1, 1, 1, 0, 0, 0]));
    let TaskParams::Kernel(add) = tasks[0].params()? else { panic!("{tasks:?}") };
    assert_eq!((add.blocks, add.args_size), (8, 32));
    Ok(())
}

#[test]
#[serial_test::serial]
fn event_id_matches_a_record_with_its_wait_and_reset() -> Outcome {
    let device = device();
    needs_driver!(device, Capture);
    let graph = device.capture(|capture| capture.fork().map(drop))?;
    use TaskParams::{EventRecord, EventReset, EventWait};
    let params = params_of(&graph)?;
    let [
        EventRecord(fork),
        EventWait(start),
        EventRecord(join),
        EventWait(end),
        EventReset(a),
        EventReset(b),
    ] = params[..]
    else {
        panic!("{params:?}")
    };
    assert_ne!(fork.event, join.event);
    assert_eq!((start.event, end.event), (fork.event, join.event));
    assert!([a.event, b.event].contains(&fork.event) && [a.event, b.event].contains(&join.event));
    assert_eq!((fork.event_flags, fork.record_flag), (EventFlags::SYNC, RecordFlag::Default));
    assert_eq!((start.event_flags, start.wait_flag), (EventFlags::SYNC, WaitFlag::Default));
    Ok(())
}

#[test]
#[serial_test::serial]
fn value_tasks_report_their_word_and_condition() -> Outcome {
    let device = device();
    needs_driver!(device, ValueOperations);
    let word = device.zeroed::<u64>(1)?;
    for comparison in [Comparison::AtLeast, Comparison::Equal, Comparison::And, Comparison::Nor] {
        let graph = device.capture(|capture| {
            capture.stream().write_value(&word, u64::MAX)?;
            capture.stream().wait_value(&word, comparison, 5)
        })?;
        let params = params_of(&graph)?;
        let [TaskParams::ValueWrite(write), TaskParams::ValueWait(wait)] = params[..] else {
            panic!("{params:?}")
        };
        let address = word.as_raw().addr();
        assert_eq!((write.address, write.value), (address, u64::MAX));
        assert_eq!((wait.address, wait.comparison, wait.value), (address, comparison, 5));
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn tasks_name_their_groups() -> Outcome {
    let device = device();
    needs_driver!(device, TaskGroups);
    let chain = Chain::new(&device, kernels_or_skip!(device))?;
    let tasks = chain.graph.tasks()?;
    let grouped: Vec<_> =
        tasks.iter().filter_map(|task| Some((task.group()?, kind(task)))).collect();
    assert_eq!(grouped, chain.groups.map(|group| (group, "scale".into())));
    Ok(())
}

#[test]
#[serial_test::serial]
fn name_is_kept_as_given_within_its_limits() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let graph = device.capture(|_| Ok(()))?;
    assert_eq!(graph.name()?, "");
    for name in ["x".repeat(4096), "解码 \"1\"\n".into()] {
        graph.set_name(&name)?;
        assert_eq!(graph.name()?, name);
    }
    assert_refused(graph.set_name(""), "1 to 4096 bytes");
    assert_refused(graph.set_name(&"x".repeat(4097)), "1 to 4096 bytes");
    assert_refused(graph.set_name("a\0b"), "NUL");
    Ok(())
}

#[test]
#[serial_test::serial]
fn live_graphs_have_different_ids() -> Outcome {
    let device = device();
    needs!(device, TaskInspection);
    let (first, second) = (device.capture(|_| Ok(()))?, device.capture(|_| Ok(()))?);
    assert_ne!(first.id()?, second.id()?);
    Ok(())
}

#[test]
#[serial_test::serial]
fn json_has_arguments_only_when_asked() -> Outcome {
    let device = device();
    needs!(device, Capture);
    let (graph, _) = counter(&device, &kernels_or_skip!(device))?;
    for (detail, has_arguments) in [(JsonDetail::Summary, false), (JsonDetail::Arguments, true)] {
        if has_arguments && !device.supports(aclrt::Feature::JsonArguments) {
            crate::common::assert_refused(graph.to_json(detail), "from CANN 9.1");
            continue;
        }
        let json: serde_json::Value = serde_json::from_str(&graph.to_json(detail)?)?;
        assert_eq!(json[0]["name"], "add");
        assert_eq!(json[0]["args"].get("Kernel Args").is_some(), has_arguments);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn dot_has_a_lane_per_stream_and_an_edge_per_wait() -> Outcome {
    let device = device();
    needs_driver!(device, ExternalEvents);
    let (start, end) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let graph = device.capture(|capture| {
        capture.stream().wait_with(&start, WaitFlag::External)?;
        capture.fork()?.record_with(&end, RecordFlag::External)
    })?;
    let dot = graph.to_dot()?;
    assert_eq!(dot.matches("subgraph cluster_").count(), 2);
    let edges = dot.lines().filter_map(|line| Some(line.trim().split_once(" [color=blue")?.0));
    let expected = ["s0_t0_in -> s0_t0", "s0_t1 -> s1_t2", "s1_t3 -> s1_t3_out", "s1_t4 -> s0_t5"];
    assert_eq!(edges.collect::<Vec<_>>(), expected, "{dot}");
    Ok(())
}
