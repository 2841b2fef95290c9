//! Contexts, devices and the lifetimes of what they hold.

use crate::harness::*;

const NOT_SET: i32 = ACL_ERROR_RT_CONTEXT_RELEASE_ERROR;

#[test]
fn most_calls_need_a_current_context() {
    for acl in setups() {
        let (stream, event, graph) = (acl.stream(), acl.event(), acl.capture(|_| ()));
        let (device, host) = (acl.buffer(LEN), acl.pinned());
        on_new_thread(|| {
            assert_eq!(acl.context(), Err(NO_CONTEXT));
            assert_eq!(read!(acl, aclrtGetDevice()), Err(NO_CONTEXT));
            assert_eq!(
                [acl.memcpy(device, host), acl.memcpy_async(device, host, stream)],
                [NO_CONTEXT; 2]
            );
            expect! { acl:
                aclrtMalloc(&mut null_mut(), LEN, 0) => NO_CONTEXT;
                aclrtMallocHost(&mut null_mut(), LEN) => NO_CONTEXT;
                aclrtGetMemInfo(ACL_HBM_MEM, &mut 0, &mut 0) => NO_CONTEXT;
                aclrtMemset(device, LEN, 0, LEN) => NO_CONTEXT;
                aclrtCreateStream(&mut null_mut()) => NO_CONTEXT;
                aclrtCreateEvent(&mut null_mut()) => NO_CONTEXT;
                aclrtRecordEvent(event, stream) => NO_CONTEXT;
                aclrtStreamWaitEvent(stream, event) => NO_CONTEXT;
                aclrtStreamQuery(stream, &mut 0) => NO_CONTEXT;
                aclrtSynchronizeStream(stream) => NO_CONTEXT;
                aclrtSynchronizeDevice() => NO_CONTEXT;
                aclmdlRICaptureBegin(stream, RELAXED) => NO_CONTEXT;
                aclmdlRIExecuteAsync(graph, stream) => NO_CONTEXT;
                aclmdlRIDestroy(graph) => NO_CONTEXT;
                aclrtDestroyStream(stream) => NO_CONTEXT;
            }
        });
    }
}

/// Gives a closure that makes the calls which work whatever context is current, if any.
fn context_free_calls(acl: &Acl) -> impl FnOnce() {
    let (stream, device, host) = (acl.stream(), acl.buffer(LEN), acl.pinned());
    let event = acl.finished_event(Ex(TIME_LINE), stream);
    move || {
        expect! { acl:
            aclrtGetDeviceCount(&mut 0) => OK;
            aclrtQueryEventStatus(event, &mut 0) => OK;
            aclrtSynchronizeEvent(event) => OK;
            aclrtEventElapsedTime(&mut 0.0, event, event) => OK;
            aclmdlRICaptureGetInfo(stream, &mut 0, null_mut()) => OK;
            aclrtDestroyEvent(event) => OK;
            aclrtFree(device) => OK;
            aclrtFreeHost(host) => OK;
        }
    }
}

#[test]
fn observing_events_and_freeing_need_no_context() {
    for acl in setups() {
        on_new_thread(context_free_calls(&acl));
    }
}

#[test]
fn foreign_streams_and_graphs_take_no_work() {
    let foreign = ACL_ERROR_RT_STREAM_CONTEXT;
    for acl in setups() {
        let (stream, event, graph) = (acl.stream(), acl.event(), acl.capture(|_| ()));
        for device in [0, 1] {
            make!(acl, aclrtCreateContext(device));
            assert_eq!(acl.memcpy_async(acl.zeros(), acl.zeros(), stream), foreign);
            assert_eq!(acl.try_launch(stream), foreign);
            expect! { acl:
                aclrtRecordEvent(event, stream) => foreign;
                aclrtStreamWaitEvent(stream, event) => foreign;
                aclmdlRICaptureBegin(stream, RELAXED) => foreign;
                aclrtDestroyStream(stream) => foreign;
                aclmdlRIExecuteAsync(graph, acl.stream()) => ACL_ERROR_RT_MODEL_CONTEXT;
                aclmdlRIDestroy(graph) => ACL_ERROR_RT_MODEL_CONTEXT;
            }
        }
    }
}

#[test]
fn foreign_objects_can_be_observed_and_freed() {
    for acl in setups() {
        for device in [0, 1] {
            ok!(acl, aclrtSetDevice(0));
            let (calls, stream, buffer) = (context_free_calls(&acl), acl.stream(), acl.buffer(LEN));
            make!(acl, aclrtCreateContext(device));
            ok!(acl, aclrtSynchronizeStream(stream));
            assert!(!acl.is_stuck(stream));
            assert_eq!(acl.fetch(buffer, LEN), [0; LEN]);
            calls();
        }
    }
}

#[test]
fn events_cross_contexts_unchecked() {
    for acl in setups() {
        for (event, device) in [(acl.event(), 0), (acl.event(), 1)] {
            make!(acl, aclrtCreateContext(device));
            ok!(acl, aclrtRecordEvent(event, acl.stream()));
            ok!(acl, aclrtStreamWaitEvent(acl.stream(), event));
        }
    }
}

#[test]
fn device_closes_with_the_last_of_its_references() {
    for acl in setups() {
        let (primary, stream) = (acl.context().unwrap(), acl.stream());
        let set_again = || {
            ok!(acl, aclrtSetDevice(0));
            assert_eq!(acl.context(), Ok(primary));
        };
        set_again();
        on_new_thread(set_again);
        expect! { acl:
            aclrtResetDevice(0) => OK;
            aclrtResetDevice(0) => OK;
            aclrtSynchronizeStream(stream) => OK;
            aclrtResetDevice(0) => OK;
            aclrtResetDevice(0) => NOT_SET;
            aclrtGetCurrentContext(&mut null_mut()) => NO_CONTEXT;
            aclrtSetCurrentContext(primary) => RT_PARAM_INVALID;
        }
        set_again();
    }
}

#[test]
fn forced_reset_drops_every_reference() {
    for acl in setups() {
        expect! { acl:
            aclrtSetDevice(0) => OK;
            aclrtSetDevice(0) => OK;
            aclrtResetDeviceForce(0) => OK;
            aclrtGetCurrentContext(&mut null_mut()) => NO_CONTEXT;
            aclrtResetDeviceForce(0) => NOT_SET;
        }
    }
}

#[test]
fn reset_leaves_explicit_contexts_alone() {
    for acl in setups() {
        expect! { acl: aclrtResetDevice(1) => NOT_SET; }
        for (device, answer) in [(1, NOT_SET), (0, OK)] {
            let (context, stream) = (make!(acl, aclrtCreateContext(device)), acl.stream());
            expect! { acl: aclrtResetDevice(device) => answer; }
            ok!(acl, aclrtSetCurrentContext(context));
            acl.work(stream);
            ok!(acl, aclrtSynchronizeStream(stream));
        }
    }
}

#[test]
fn unknown_device_changes_nothing() {
    for acl in setups() {
        let before = acl.context();
        for id in [-1, 2, 64, 65, 1000] {
            expect! { acl:
                aclrtSetDevice(id) => ACL_ERROR_RT_INVALID_DEVICEID;
                aclrtCreateContext(&mut null_mut(), id) => ACL_ERROR_RT_INVALID_DEVICEID;
                aclrtResetDevice(id) => ACL_ERROR_RT_INVALID_DEVICEID;
            }
        }
        assert_eq!(acl.context(), before);
    }
}

#[test]
fn primary_and_null_contexts_cannot_be_destroyed() {
    for acl in setups() {
        expect! { acl:
            aclrtDestroyContext(acl.context().unwrap()) => NO_CONTEXT;
            aclrtDestroyContext(NULL) => INVALID_PARAM;
            aclrtSetCurrentContext(NULL) => INVALID_PARAM;
        }
    }
}

#[test]
fn destroyed_context_takes_its_streams_and_restores_no_other() {
    for acl in setups() {
        let (context, stream) = (make!(acl, aclrtCreateContext(0)), acl.stream());
        assert_eq!(acl.context(), Ok(context));
        expect! { acl:
            aclrtDestroyContext(context) => OK;
            aclrtGetCurrentContext(&mut null_mut()) => NO_CONTEXT;
            aclrtDestroyContext(context) => NO_CONTEXT;
            aclrtSetCurrentContext(context) => RT_PARAM_INVALID;
            aclrtSetDevice(0) => OK;
            aclrtSynchronizeStream(stream) => BAD_HANDLE;
        }
    }
}

#[test]
fn only_release_9_1_still_shows_a_context_that_another_thread_destroyed() {
    for (acl, stale) in setups().zip([false, true, false]) {
        let context = make!(acl, aclrtCreateContext(0));
        on_new_thread(|| ok!(acl, aclrtDestroyContext(context)));
        assert_eq!(acl.context(), if stale { Ok(context) } else { Err(NO_CONTEXT) });
    }
}

#[test]
fn event_that_outlives_its_device_is_a_finding() {
    let uses: [fn(&Acl, Handle) -> i32; 4] = [
        |acl, event| code!(acl, aclrtDestroyEvent(event)),
        |acl, event| code!(acl, aclrtSynchronizeEvent(event)),
        |acl, event| code!(acl, aclrtQueryEventStatus(event, &mut 0)),
        |acl, event| {
            ok!(acl, aclrtSetDevice(0));
            code!(acl, aclrtDestroyEvent(event))
        },
    ];
    for late_use in uses {
        for acl in setups() {
            let event = acl.event();
            ok!(acl, aclrtResetDevice(0));
            acl.assert_crash(late_use(&acl, event));
        }
    }
}

#[test]
fn event_that_outlives_its_context_is_a_finding() {
    for acl in setups() {
        let (context, event) = (make!(acl, aclrtCreateContext(0)), acl.event());
        ok!(acl, aclrtDestroyContext(context));
        acl.assert_crash(code!(acl, aclrtSynchronizeEvent(event)));
    }
}

#[test]
fn dead_and_mistyped_handles_are_recognised() {
    for acl in setups() {
        let (stream, event, graph) = (acl.stream(), acl.event(), acl.capture(|_| ()));
        expect! { acl: aclrtSynchronizeStream(event) => BAD_HANDLE; }
        for answer in [OK, BAD_HANDLE] {
            expect! { acl:
                aclmdlRIExecuteAsync(graph, acl.default_stream()) => answer;
                aclrtSynchronizeDevice() => OK;
                aclrtSynchronizeStream(stream) => answer;
                aclrtSynchronizeEvent(event) => answer;
                aclrtDestroyStream(stream) => answer;
                aclrtDestroyEvent(event) => answer;
                aclmdlRIDestroy(graph) => answer;
                aclrtBinaryUnLoad(acl.binary) => answer;
            }
        }
    }
}

#[test]
fn device_synchronize_covers_only_the_current_context() {
    for acl in setups() {
        let (primary, (_, hold)) = (acl.context().unwrap(), acl.held_stream());
        expect! { acl:
            aclrtSynchronizeDeviceWithTimeout(1) => ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
            aclrtCreateContext(&mut null_mut(), 0) => OK;
            aclrtSynchronizeDevice() => OK;
            aclrtSetCurrentContext(primary) => OK;
        }
        acl.assert_blocks(hold, || code!(acl, aclrtSynchronizeDevice()));
    }
}
