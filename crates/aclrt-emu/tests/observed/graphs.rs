//! Running, listing and destroying graphs.

use std::time::Duration;

use crate::harness::*;

const TOO_SMALL: i32 = ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY;

/// A kernel and a copy, and then a kernel on a fork.
fn forked_graph(acl: &Acl) -> Handle {
    acl.capture(|origin| {
        assert_eq!(acl.try_launch(origin), OK);
        acl.work(origin);
        let fork = acl.fork(origin);
        assert_eq!(acl.try_launch(fork), OK);
        acl.order(fork, origin);
    })
}

#[test]
fn host_neither_orders_nor_refuses_overlapping_replays() {
    for acl in setups() {
        let (graph, other, (held, _hold)) = (acl.capture(|_| ()), acl.stream(), acl.held_stream());
        for stream in [held, held, other] {
            ok!(acl, aclmdlRIExecuteAsync(graph, stream));
        }
        assert!(!acl.is_stuck(other));
    }
}

#[test]
fn replay_on_the_null_stream_is_a_finding() {
    for acl in current_drivers() {
        let graph = acl.capture(|_| ());
        expect! { acl:
            aclmdlRIExecuteAsync(graph, acl.default_stream()) => OK;
            aclmdlRIExecuteAsync(NULL, acl.stream()) => INVALID_PARAM;
        }
        acl.assert_crash(code!(acl, aclmdlRIExecuteAsync(graph, NULL)));
    }
}

#[test]
fn older_driver_replays_on_the_null_stream() {
    let acl = older_driver();
    ok!(acl, aclmdlRIExecuteAsync(acl.capture(|_| ()), NULL));
    ok!(acl, aclrtSynchronizeStream(NULL));
}

#[test]
fn captured_graph_has_no_blocking_run() {
    for acl in setups() {
        expect! { acl: aclmdlRIExecute(acl.capture(|_| ()), -1) => RT_PARAM_INVALID; }
    }
}

/// A graph that has run on one stream, and whose run on a second is held.
fn pending_replay(acl: &Acl) -> (Handle, Pause) {
    let (graph, (stream, hold)) = (acl.capture(|_| ()), acl.held_stream());
    acl.run(graph);
    ok!(acl, aclmdlRIExecuteAsync(graph, stream));
    (graph, hold)
}

#[test]
fn destroy_waits_for_a_pending_replay() {
    for acl in current_drivers() {
        let (graph, hold) = pending_replay(&acl);
        acl.assert_blocks(hold, || code!(acl, aclmdlRIDestroy(graph)));
    }
}

#[test]
fn destroy_gives_up_on_a_replay_that_does_not_end() {
    let acl = Acl::with(Emulator::builder().stall_timeout(Duration::from_millis(20)));
    let (graph, stream, gate) = (acl.capture(|_| ()), acl.stream(), acl.event_of(Classic(SYNC)));
    expect! { acl:
        aclrtStreamWaitEvent(stream, gate) => OK;
        aclmdlRIExecuteAsync(graph, stream) => OK;
        aclmdlRIDestroy(graph) => ACL_ERROR_RT_MODEL_RUNNING;
        aclrtRecordEvent(gate, acl.stream()) => OK;
    }
    acl.emulator.wait_until_idle();
    ok!(acl, aclmdlRIDestroy(graph));
}

#[test]
fn older_driver_destroys_a_graph_under_its_replay() {
    let acl = older_driver();
    let (graph, hold) = pending_replay(&acl);
    ok!(acl, aclmdlRIDestroy(graph));
    drop(hold);
    assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
}

#[test]
fn graph_outlives_a_stream_that_it_ran_on() {
    for acl in setups() {
        let (graph, stream) = (forked_graph(&acl), acl.stream());
        ok!(acl, aclmdlRIExecuteAsync(graph, stream));
        ok!(acl, aclrtDestroyStream(stream));
        acl.run(graph);
        ok!(acl, aclmdlRIDestroy(graph));
    }
}

#[test]
fn listing_streams_writes_nothing_into_a_short_array() {
    for acl in setups() {
        let (graph, mut streams, mut count) = (forked_graph(&acl), [NULL; 4], 1);
        expect! { acl:
            aclmdlRIGetStreams(graph, streams.as_mut_ptr(), null_mut()) => RT_PARAM_INVALID;
            aclmdlRIGetStreams(graph, streams.as_mut_ptr(), &mut count) => TOO_SMALL;
        }
        assert_eq!((count, streams), (1, [NULL; 4]));
        count = 4;
        ok!(acl, aclmdlRIGetStreams(graph, streams.as_mut_ptr(), &mut count));
        assert_eq!((count, &streams[..2]), (2, &acl.graph_streams(graph)[..]));
        expect! { acl: aclrtDestroyStream(streams[0]) => ACL_ERROR_RT_STREAM_MODEL; }
    }
}

#[test]
fn listing_tasks_fills_a_short_array_and_takes_only_private_streams() {
    for acl in setups() {
        let (private, mut first) = (acl.graph_streams(forked_graph(&acl))[0], NULL);
        expect! { acl:
            aclmdlRIGetTasksByStream(private, &mut first, &mut 1) => TOO_SMALL;
            aclmdlRIGetTasksByStream(acl.stream(), null_mut(), &mut 0) => RT_PARAM_INVALID;
            aclmdlRIGetTasksByStream(NULL, null_mut(), &mut 0) => RT_PARAM_INVALID;
        }
        assert_eq!(first, acl.stream_tasks(private)[0]);
    }
}

#[test]
fn runtime_adds_resets_and_a_closing_task() {
    let [default, kernel, record, wait, reset] = [0, 1, 2, 3, 4];
    let fork = [(3, wait), (4, kernel), (5, record)];
    let origin =
        [(0, kernel), (1, default), (2, record), (6, wait), (7, reset), (8, reset), (9, default)];
    for (acl, before_first_run) in setups().zip([6, 6, 7]) {
        let graph = forked_graph(&acl);
        let describe =
            |task| (read!(acl, aclmdlRITaskGetSeqId(task)).unwrap(), acl.task_type(task));
        let listing = || -> Vec<Vec<_>> {
            let streams = acl.graph_streams(graph).into_iter();
            streams
                .map(|stream| acl.stream_tasks(stream).into_iter().map(describe).collect())
                .collect()
        };
        // The origin does not come first.
        assert_eq!(listing(), [&fork[..], &origin[..before_first_run]]);
        acl.run(graph);
        acl.run(graph);
        assert_eq!(listing(), [&fork[..], &origin[..]]);
    }
}
