//! Capturing and updating task groups.

use crate::harness::*;

/// `ACL_ERROR_STREAM_TASK_GROUP_STATUS`.
const OUT_OF_STEP: i32 = 107_033;
const WRONG_TASK: i32 = ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT;

struct Grouped {
    graph: Handle,
    group: Handle,
    /// The stream that was captured.
    stream: Handle,
}

fn grouped(acl: &Acl, launches: usize) -> Grouped {
    let stream = acl.begin(RELAXED);
    ok!(acl, aclmdlRICaptureTaskGrpBegin(stream));
    (0..launches).for_each(|_| assert_eq!(acl.try_launch(stream), OK));
    let group = read!(acl, aclmdlRICaptureTaskGrpEnd(stream)).unwrap();
    Grouped { graph: acl.end(stream), group, stream }
}

#[test]
fn misplaced_group_calls_do_not_spoil_the_capture() {
    for acl in setups() {
        let (eager, stream, mut group) = (acl.stream(), acl.begin(RELAXED), NULL);
        expect! { acl:
            aclmdlRICaptureTaskGrpBegin(eager) => NOT_CAPTURING;
            aclmdlRICaptureTaskGrpEnd(eager, &mut group) => NOT_CAPTURING;
            aclmdlRICaptureTaskGrpBegin(NULL) => INVALID_PARAM;
            aclmdlRICaptureTaskGrpEnd(NULL, &mut group) => INVALID_PARAM;
            aclmdlRICaptureTaskGrpEnd(stream, null_mut()) => INVALID_PARAM;
            aclmdlRICaptureTaskGrpEnd(stream, &mut group) => OUT_OF_STEP;
            aclmdlRICaptureTaskGrpBegin(stream) => OK;
            aclmdlRICaptureTaskGrpBegin(stream) => OUT_OF_STEP;
            aclmdlRICaptureTaskGrpEnd(stream, &mut group) => OK;
        }
        assert_ne!(group, NULL);
        acl.end(stream);
    }
}

#[test]
fn padding_precedes_a_grouped_kernel() {
    for acl in current_drivers() {
        let Grouped { graph, group, .. } = grouped(&acl, 1);
        let tasks = acl.tasks(graph);
        let types: Vec<_> = tasks.iter().map(|&task| acl.task_type(task)).collect();
        assert_eq!(types, [0, 0, 0, 0, 0, 0, 0, 0, ACL_MODEL_RI_TASK_KERNEL]);
        assert_eq!(acl.params(tasks[0]), Err(RT_PARAM_INVALID));
        let mut params = acl.params(tasks[8]).unwrap();
        assert_eq!(params.group(), group.addr() as u64);
        // An edit names no group.
        params.0[2] = 0;
        ok!(acl, aclmdlRITaskSetParams(tasks[8], params.as_raw()));
    }
}

fn copy(acl: &Acl, stream: Handle) -> i32 {
    acl.memcpy_async(acl.zeros(), acl.zeros(), stream)
}

fn record(acl: &Acl, stream: Handle) -> i32 {
    code!(acl, aclrtRecordEvent(acl.event(), stream))
}

fn open_group(acl: &Acl) -> Handle {
    let stream = acl.begin(RELAXED);
    ok!(acl, aclmdlRICaptureTaskGrpBegin(stream));
    stream
}

#[test]
fn anything_but_a_launch_in_a_group_spoils_the_capture() {
    for acl in current_drivers() {
        for intrude in [copy, record] {
            let stream = open_group(&acl);
            assert_eq!(intrude(&acl, stream), WRONG_TASK);
            assert_eq!(acl.capture_status(stream), ACTIVE);
            assert_eq!(acl.try_launch(stream), OK);
            assert_eq!(read!(acl, aclmdlRICaptureTaskGrpEnd(stream)), Err(WRONG_TASK));
            assert_eq!(acl.try_end(stream).0, ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED);
        }
    }
}

#[test]
fn older_driver_does_not_survive_other_tasks_in_a_group() {
    let acl = older_driver();
    let stream = open_group(&acl);
    assert_eq!(record(&acl, stream), WRONG_TASK);
    assert_eq!(acl.try_launch(stream), ACL_ERROR_RT_STREAM_TASK_FULL);
    acl.assert_crash(copy(&acl, open_group(&acl)));
}

#[test]
fn group_left_open_ends_the_capture_and_sticks_to_the_stream() {
    for acl in setups() {
        let stream = open_group(&acl);
        assert_eq!(acl.try_end(stream), (OUT_OF_STEP, NULL));
        assert_eq!(acl.capture_status(stream), INACTIVE);
        assert_eq!(acl.try_launch(stream), OK);
        expect! { acl:
            aclmdlRICaptureBegin(stream, RELAXED) => OK;
            aclmdlRICaptureTaskGrpBegin(stream) => OUT_OF_STEP;
        }
    }
}

#[test]
fn update_takes_any_stream_and_kernel_even_during_a_replay() {
    for acl in setups() {
        let (Grouped { graph, group, stream }, buffer) = (grouped(&acl, 1), acl.buffer(1));
        let (replaying, hold) = acl.held_stream();
        ok!(acl, aclmdlRIExecuteAsync(graph, replaying));
        for (stream, value) in [(stream, 1), (acl.stream(), 2)] {
            ok!(acl, aclmdlRICaptureTaskUpdateBegin(stream, group));
            acl.launch(stream, "write", buffer, 1, value);
            ok!(acl, aclmdlRICaptureTaskUpdateEnd(stream));
            ok!(acl, aclrtSynchronizeStream(stream));
            acl.order(stream, replaying);
        }
        drop(hold);
        acl.emulator.wait_until_idle();
        assert_eq!(acl.fetch(buffer, 1), [2]);
    }
}

#[test]
fn misplaced_update_calls_are_refused() {
    for acl in setups() {
        let (Grouped { group, stream, .. }, capturing) = (grouped(&acl, 1), acl.begin(RELAXED));
        expect! { acl:
            aclmdlRICaptureTaskUpdateBegin(capturing, group) => CAPTURING;
            aclmdlRICaptureTaskUpdateEnd(capturing) => CAPTURING;
            aclmdlRICaptureTaskUpdateBegin(NULL, group) => INVALID_PARAM;
            aclmdlRICaptureTaskUpdateBegin(stream, NULL) => INVALID_PARAM;
            aclmdlRICaptureTaskUpdateEnd(NULL) => INVALID_PARAM;
            aclmdlRICaptureTaskUpdateEnd(stream) => OUT_OF_STEP;
            aclmdlRICaptureTaskUpdateBegin(stream, group) => OK;
            aclmdlRICaptureTaskUpdateBegin(stream, group) => OUT_OF_STEP;
            aclmdlRICaptureTaskUpdateBegin(acl.stream(), group) => OUT_OF_STEP;
        }
    }
}

#[test]
fn update_with_too_few_launches_fails_but_applies_them() {
    for acl in setups() {
        let (Grouped { graph, group, stream }, buffer) = (grouped(&acl, 2), acl.buffer(1));
        ok!(acl, aclmdlRICaptureTaskUpdateBegin(stream, group));
        acl.launch(stream, "write", buffer, 1, 9);
        expect! { acl:
            aclmdlRICaptureTaskUpdateEnd(stream) => INTERNAL;
            aclmdlRIExecuteAsync(graph, stream) => OK;
            aclrtSynchronizeStream(stream) => OK;
            aclmdlRICaptureTaskUpdateBegin(stream, group) => OK;
        }
        assert_eq!(acl.fetch(buffer, 1), [9]);
    }
}

#[test]
fn update_refuses_extra_launches_and_other_tasks_and_still_ends() {
    for acl in setups() {
        let Grouped { group, stream, .. } = grouped(&acl, 1);
        ok!(acl, aclmdlRICaptureTaskUpdateBegin(stream, group));
        assert_eq!([copy(&acl, stream), record(&acl, stream)], [WRONG_TASK; 2]);
        assert_eq!([acl.try_launch(stream), acl.try_launch(stream)], [OK, INTERNAL]);
        ok!(acl, aclmdlRICaptureTaskUpdateEnd(stream));
    }
}
