//! Reading and editing the tasks of a graph.

use crate::harness::*;

const CANNOT_RUN: i32 = ACL_ERROR_RT_MODEL_EXECUTE;
const CANNOT_EDIT: i32 = ACL_ERROR_RT_MODEL_UPDATE_FAILED;

struct Sample {
    graph: Handle,
    kernel: Handle,
    copy: Handle,
    record: Handle,
}

fn sample(acl: &Acl) -> Sample {
    let graph = acl.capture(|stream| {
        assert_eq!(acl.try_launch(stream), OK);
        acl.work(stream);
        ok!(acl, aclrtRecordEvent(acl.event(), stream));
    });
    let tasks = acl.tasks(graph);
    Sample { graph, kernel: tasks[0], copy: tasks[1], record: tasks[2] }
}

impl Acl {
    /// Gives `task` the parameters of `like`, after `change`.
    fn edit(&self, task: Handle, like: Handle, change: impl FnOnce(&mut Params)) -> i32 {
        let mut params = self.params(like).unwrap();
        change(&mut params);
        code!(self, aclmdlRITaskSetParams(task, params.as_raw()))
    }

    fn set_blocks(&self, kernel: Handle, blocks: u32) -> i32 {
        self.edit(kernel, kernel, |params| params.kernel().numBlocks = blocks)
    }

    /// An event task's type and its two flags as one word. Checks that the rest is zeroed, and
    /// that the event in it is not the program's.
    fn event_params(&self, task: Handle, event: Handle) -> (u32, u64) {
        let mut params = self.params(task).unwrap();
        let body = params.body();
        assert_eq!(body[2..], [0; 14]);
        let (inner, flags) = (NULL.with_addr(body[0] as usize), body[1]);
        assert_ne!(inner, event);
        expect! { self: aclrtStreamWaitEvent(self.stream(), inner) => BAD_HANDLE; }
        (params.task_type(), flags)
    }
}

#[test]
fn older_driver_lists_tasks_but_has_no_parameters() {
    let acl = older_driver();
    let (Sample { graph, kernel, .. }, mut params) = (sample(&acl), Params([0; 25]));
    assert_eq!(acl.task_type(kernel), ACL_MODEL_RI_TASK_KERNEL);
    expect! { acl:
        aclmdlRITaskGetParams(kernel, params.as_raw()) => UNSUPPORTED;
        aclmdlRITaskSetParams(kernel, params.as_raw()) => UNSUPPORTED;
        aclmdlRITaskDisable(kernel) => UNSUPPORTED;
        aclmdlRIUpdate(graph) => UNSUPPORTED;
    }
}

#[test]
fn default_tasks_have_no_parameters() {
    for acl in current_drivers() {
        let graph = acl.capture(|stream| {
            acl.work(stream);
            acl.fill(stream, acl.buffer(LEN), LEN, 0);
        });
        acl.run(graph);
        let answers: Vec<_> = acl.tasks(graph).into_iter().map(|task| acl.params(task)).collect();
        assert_eq!(answers, [Err(RT_PARAM_INVALID); 3]);
    }
}

#[test]
fn ex_event_tasks_report_sync_alone_and_share_one_inner_event() {
    for acl in current_drivers() {
        for flags in [SYNC, SYNC | TIME_LINE] {
            let event = acl.event_of(Ex(flags));
            let tasks = acl.tasks(acl.capture(|origin| {
                let fork = acl.fork(origin);
                ok!(acl, aclrtRecordEvent(event, fork));
                ok!(acl, aclrtStreamWaitEvent(origin, event));
            }));
            let join = [tasks[2], tasks[3], tasks[5]];
            assert_eq!(join.map(|task| acl.event_params(task, event)), [(2, 1), (3, 1), (4, 1)]);
            let inner = |task| acl.params(task).unwrap().body()[0];
            assert_eq!(join.map(inner), [inner(tasks[2]); 3]);
            assert_ne!(inner(tasks[0]), inner(tasks[2]));
        }
    }
}

#[test]
fn classic_external_tasks_report_that_flag() {
    let acl = Acl::new();
    let event = acl.event_of(Classic(ACL_EVENT_EXTERNAL));
    let graph = acl.capture(|stream| {
        ok!(acl, aclrtRecordEvent(event, stream));
        ok!(acl, aclrtStreamWaitEvent(stream, event));
        ok!(acl, aclrtResetEvent(event, stream));
    });
    let tasks = acl.tasks(graph).into_iter();
    let params: Vec<_> = tasks.map(|task| acl.event_params(task, event)).collect();
    assert_eq!(params, [(2, 0x20), (3, 0x20), (4, 0x20)]);
}

#[test]
fn external_record_and_wait_show_their_type_only_in_their_parameters() {
    let acl = Acl::new();
    let (recorded, awaited) = (acl.event(), acl.event());
    let tasks = acl.tasks(acl.capture(|stream| {
        assert_eq!(acl.record_external(recorded, stream), OK);
        assert_eq!(acl.wait_external(awaited, stream), OK);
    }));
    for (task, event, task_type) in [(tasks[0], recorded, 2), (tasks[1], awaited, 3)] {
        assert_eq!(acl.task_type(task), ACL_MODEL_RI_TASK_DEFAULT);
        assert_eq!(acl.event_params(task, event), (task_type, 0x1_0000_0001));
    }
    expect! { acl: aclmdlRITaskDisable(tasks[0]) => RT_PARAM_INVALID; }
}

#[test]
fn kernel_and_value_tasks_report_what_was_captured() {
    for acl in current_drivers() {
        let (function, word) = (acl.kernel("read"), acl.buffer(8));
        let tasks = acl.tasks(acl.capture(|stream| {
            assert_eq!(acl.launch_packed(function, 3, stream, 24), OK);
            ok!(acl, aclrtValueWrite(word, 7, 0, stream));
            ok!(acl, aclrtValueWait(word, 7, ACL_STREAM_WAIT_VALUE_EQ, stream));
        }));
        let kernel = *acl.params(tasks[0]).unwrap().kernel();
        assert_eq!((kernel.funcHandle, kernel.cfg, kernel.isHostArgs), (function, null_mut(), 0));
        assert_eq!((kernel.numBlocks, acl.fetch(kernel.args, kernel.argsSize)), (3, vec![0; 24]));
        for (task, task_type) in [(tasks[1], 5), (tasks[2], 6)] {
            let mut params = acl.params(task).unwrap();
            assert_eq!(params.task_type(), task_type);
            assert_eq!(params.body()[..2], [word.addr() as u64, 7]);
        }
        assert_eq!(acl.edit(tasks[0], tasks[0], |_| ()), OK);
    }
}

#[test]
fn null_arguments_give_the_inner_layers_code() {
    for acl in current_drivers() {
        let (task, mut params) = (sample(&acl).kernel, Params([0; 25]));
        expect! { acl:
            aclmdlRITaskGetType(NULL, &mut 0) => RT_PARAM_INVALID;
            aclmdlRITaskGetType(task, null_mut()) => RT_PARAM_INVALID;
            aclmdlRITaskGetParams(NULL, params.as_raw()) => RT_PARAM_INVALID;
            aclmdlRITaskGetParams(task, null_mut()) => RT_PARAM_INVALID;
            aclmdlRITaskSetParams(NULL, params.as_raw()) => RT_PARAM_INVALID;
            aclmdlRITaskSetParams(task, null_mut()) => RT_PARAM_INVALID;
            aclmdlRITaskDisable(NULL) => RT_PARAM_INVALID;
            aclmdlRIUpdate(NULL) => RT_PARAM_INVALID;
        }
    }
}

#[test]
fn edited_graph_runs_only_after_an_update() {
    for acl in current_drivers() {
        let Sample { graph, kernel, .. } = sample(&acl);
        ok!(acl, aclmdlRIUpdate(graph));
        assert_eq!(acl.set_blocks(kernel, 5), OK);
        expect! { acl:
            aclmdlRIExecuteAsync(graph, acl.stream()) => CANNOT_RUN;
            aclmdlRIUpdate(graph) => OK;
        }
        acl.run(graph);
        assert_eq!(acl.params(kernel).unwrap().kernel().numBlocks, 5);
    }
}

#[test]
fn one_refused_edit_ruins_the_graph() {
    let bad_edits: [fn(&Acl, &Sample) -> i32; 5] = [
        |acl, tasks| acl.edit(tasks.record, tasks.record, |_| ()),
        |acl, tasks| acl.edit(tasks.record, tasks.kernel, |_| ()),
        |acl, tasks| acl.edit(tasks.copy, tasks.kernel, |_| ()),
        |acl, tasks| {
            acl.edit(tasks.kernel, tasks.kernel, |params| params.kernel().funcHandle = NULL)
        },
        |acl, tasks| code!(acl, aclmdlRITaskDisable(tasks.copy)),
    ];
    for acl in current_drivers() {
        for bad_edit in bad_edits {
            let sample = sample(&acl);
            let mut valid = acl.params(sample.kernel).unwrap();
            assert_eq!(bad_edit(&acl, &sample), RT_PARAM_INVALID);
            expect! { acl:
                aclmdlRIExecuteAsync(sample.graph, acl.stream()) => CANNOT_RUN;
                aclmdlRITaskSetParams(sample.kernel, valid.as_raw()) => CANNOT_EDIT;
                aclmdlRIUpdate(sample.graph) => CANNOT_EDIT;
                aclmdlRIDestroy(sample.graph) => OK;
            }
        }
    }
}

#[test]
fn edits_check_neither_block_counts_nor_a_change_to_a_value_write() {
    for acl in current_drivers() {
        for blocks in [0, 65_536] {
            let Sample { graph, kernel, record, .. } = sample(&acl);
            let to_value_write = |params: &mut Params| {
                params.0[0] = ACL_MODEL_RI_TASK_VALUE_WRITE.into();
                params.body()[..2].copy_from_slice(&[acl.buffer(8).addr() as u64, 1]);
            };
            assert_eq!(acl.set_blocks(kernel, blocks), OK);
            assert_eq!(acl.edit(record, record, to_value_write), OK);
            ok!(acl, aclmdlRIUpdate(graph));
            ok!(acl, aclmdlRIExecuteAsync(graph, acl.stream()));
        }
    }
}

#[test]
fn disabling_removes_a_task_at_the_next_update() {
    let choices: [fn(&Sample) -> Handle; 2] = [|tasks| tasks.kernel, |tasks| tasks.record];
    for acl in current_drivers() {
        for choose in choices {
            let sample = sample(&acl);
            acl.run(sample.graph);
            let (graph, task, before) =
                (sample.graph, choose(&sample), acl.tasks(sample.graph).len());
            expect! { acl:
                aclmdlRITaskDisable(task) => OK;
                aclmdlRITaskDisable(task) => OK;
                aclmdlRIExecuteAsync(graph, acl.stream()) => CANNOT_RUN;
                aclmdlRIUpdate(graph) => OK;
            }
            assert_eq!(acl.tasks(graph).len(), before - 1);
            acl.run(graph);
        }
    }
}

#[test]
fn edit_of_a_running_or_unfinished_graph_is_refused_harmlessly() {
    for acl in current_drivers() {
        let (Sample { graph, kernel, .. }, (stream, hold)) = (sample(&acl), acl.held_stream());
        ok!(acl, aclmdlRIExecuteAsync(graph, stream));
        assert_eq!(acl.set_blocks(kernel, 2), CANNOT_EDIT);
        drop(hold);
        ok!(acl, aclrtSynchronizeStream(stream));
        assert_eq!(acl.set_blocks(kernel, 2), OK);

        let capturing = acl.begin(RELAXED);
        assert_eq!(acl.try_launch(capturing), OK);
        let unfinished = acl.tasks(acl.open_graph(capturing))[0];
        assert_eq!(acl.edit(unfinished, kernel, |_| ()), CANNOT_EDIT);
        expect! { acl: aclmdlRITaskDisable(unfinished) => CANNOT_EDIT; }
        acl.end(capturing);
    }
}
