//! Beginning and ending captures, and what a capturing stream takes.

use crate::harness::*;

#[test]
fn null_and_default_streams_cannot_be_captured() {
    for acl in setups() {
        let (default, mut graph) = (acl.default_stream(), NULL);
        expect! { acl:
            aclmdlRICaptureBegin(NULL, RELAXED) => INVALID_PARAM;
            aclmdlRICaptureEnd(NULL, &mut graph) => INVALID_PARAM;
            aclmdlRICaptureGetInfo(NULL, &mut 0, &mut graph) => INVALID_PARAM;
            aclmdlRICaptureBegin(default, RELAXED) => UNSUPPORTED;
            aclmdlRICaptureEnd(default, &mut graph) => UNSUPPORTED;
            aclmdlRICaptureGetInfo(default, &mut 0, &mut graph) => OK;
        }
    }
}

#[test]
fn modes_and_outputs_are_checked() {
    for acl in setups() {
        let stream = acl.stream();
        assert_eq!((acl.capture_status(stream), acl.open_graph(stream)), (INACTIVE, NULL));
        expect! { acl:
            aclmdlRICaptureBegin(stream, 3) => RT_PARAM_INVALID;
            aclmdlRICaptureBegin(stream, RELAXED) => OK;
            aclmdlRICaptureEnd(stream, null_mut()) => RT_PARAM_INVALID;
            aclmdlRICaptureGetInfo(stream, null_mut(), null_mut()) => INVALID_PARAM;
        }
        acl.end(stream);
    }
}

#[test]
fn two_stream_flags_rule_out_capture() {
    for acl in setups() {
        for flags in [1, 2, 3, 4, 8, ACL_STREAM_CPU_SCHEDULE, ACL_STREAM_DEVICE_USE_ONLY] {
            let stream = make!(acl, aclrtCreateStreamWithConfig(0, flags));
            expect! { acl: aclmdlRICaptureBegin(stream, RELAXED) => if flags <= 8 { OK } else { INTERNAL }; }
        }
    }
}

#[test]
fn stream_is_in_one_capture_at_a_time() {
    for acl in setups() {
        let (origin, (held, _hold)) = (acl.begin(GLOBAL), acl.held_stream());
        let fork = acl.fork(origin);
        expect! { acl:
            aclmdlRICaptureBegin(origin, GLOBAL) => CAPTURING;
            aclmdlRICaptureBegin(fork, GLOBAL) => CAPTURING;
            aclmdlRICaptureBegin(held, GLOBAL) => OK;
        }
        acl.order(fork, origin);
        assert_ne!(acl.end(origin), acl.end(held));
    }
}

#[test]
fn only_the_origin_ends_a_capture_and_only_once() {
    for acl in setups() {
        let origin = acl.begin(RELAXED);
        let fork = acl.fork(origin);
        acl.order(fork, origin);
        assert_eq!(acl.try_end(acl.stream()), (NOT_CAPTURING, Handle::UNTOUCHED));
        assert_eq!(acl.try_end(fork), (ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, NULL));
        acl.end(origin);
        assert_eq!(acl.try_end(origin), (NOT_CAPTURING, Handle::UNTOUCHED));
    }
}

#[test]
fn objects_come_and_go_during_a_capture() {
    for acl in setups() {
        for mode in [GLOBAL, THREAD_LOCAL, RELAXED] {
            let (stream, image) = (acl.begin(mode), aclrt_emu::image());
            acl.on_both_threads(|| {
                expect! { acl:
                    aclrtFree(acl.zeros()) => OK;
                    aclrtFreeHost(acl.pinned()) => OK;
                    aclrtGetMemInfo(ACL_HBM_MEM, &mut 0, &mut 0) => OK;
                    aclrtBinaryLoadFromData(image.as_ptr().cast(), image.len(), null_mut(), &mut null_mut()) => OK;
                    aclrtDestroyStream(acl.stream()) => OK;
                    aclrtDestroyEvent(acl.event()) => OK;
                    aclmdlRIDestroy(acl.capture(|_| ())) => OK;
                }
            });
            acl.end(stream);
        }
    }
}

#[test]
fn freeing_captured_memory_is_accepted_and_the_replay_is_a_finding() {
    for acl in setups() {
        let buffer = acl.buffer(LEN);
        let graph = acl.capture(|stream| {
            acl.fill(stream, buffer, LEN, 1);
            ok!(acl, aclrtFree(buffer));
        });
        ok!(acl, aclmdlRIExecuteAsync(graph, acl.stream()));
        assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
    }
}

#[test]
fn nothing_waits_for_or_destroys_a_capturing_stream() {
    for acl in setups() {
        let (graph, buffer) = (acl.capture(|_| ()), acl.buffer(LEN));
        for mode in [GLOBAL, THREAD_LOCAL, RELAXED] {
            let origin = acl.begin(mode);
            let joined = acl.fork(origin);
            acl.order(joined, origin);
            acl.on_both_threads(|| {
                expect! { acl:
                    aclrtSynchronizeStream(origin) => CAPTURING;
                    aclrtSynchronizeStreamWithTimeout(origin, 1) => CAPTURING;
                    aclrtStreamQuery(origin, &mut 0) => CAPTURING;
                    aclrtDestroyStream(origin) => CAPTURING;
                    aclrtDestroyStreamForce(origin) => CAPTURING;
                    aclmdlRIExecuteAsync(graph, origin) => CAPTURING;
                    aclrtSynchronizeStream(joined) => CAPTURING;
                    aclrtDestroyStream(joined) => CAPTURING;
                    aclrtSynchronizeDevice() => CAPTURING;
                    aclrtFreeWithDevSync(buffer) => CAPTURING;
                }
            });
            acl.end(origin);
        }
    }
}

#[test]
fn other_streams_go_on_during_a_capture() {
    for acl in setups() {
        let (graph, other) = (acl.capture(|_| ()), acl.stream());
        let earlier = acl.finished_event(Ex(SYNC), other);
        for mode in [GLOBAL, THREAD_LOCAL, RELAXED] {
            let capturing = acl.begin(mode);
            for stream in [other, NULL] {
                acl.work(stream);
                ok!(acl, aclrtSynchronizeStream(stream));
            }
            assert!(!acl.is_stuck(other));
            acl.run(graph);
            ok!(acl, aclrtSynchronizeEvent(earlier));
            acl.end(capturing);
        }
    }
}

#[test]
fn fills_callbacks_and_values_are_captured_and_bad_copies_do_no_harm() {
    extern "C" fn nothing(_: Handle) {}
    for acl in setups() {
        let (buffer, stream) = (acl.buffer(LEN), acl.begin(RELAXED));
        expect! { acl:
            aclrtMemsetAsync(buffer, LEN, 0, LEN, stream) => OK;
            aclrtLaunchHostFunc(stream, Some(nothing), NULL) => OK;
            aclrtValueWrite(buffer, 1, 0, stream) => OK;
            aclrtValueWait(buffer, 1, ACL_STREAM_WAIT_VALUE_EQ, stream) => OK;
            aclrtMemcpyAsync(acl.pinned(), LEN, acl.pinned(), LEN, ACL_MEMCPY_HOST_TO_HOST, stream) => UNSUPPORTED;
            aclrtMemcpyAsync(buffer, 8, acl.pinned(), LEN, ACL_MEMCPY_HOST_TO_DEVICE, stream) => RT_PARAM_INVALID;
        }
        acl.end(stream);
    }
}

#[test]
fn empty_capture_makes_a_graph_of_one_stream() {
    for (acl, tasks) in [(Acl::new(), 0), (release_9_1(), 0), (older_driver(), 1)] {
        let graph = acl.capture(|_| ());
        assert_eq!((acl.graph_streams(graph).len(), acl.tasks(graph).len()), (1, tasks));
        acl.run(graph);
        ok!(acl, aclmdlRIDestroy(graph));
    }
}

#[test]
fn unfinished_graph_can_only_be_listed() {
    let refused = ACL_ERROR_RT_MODEL_UPDATE_FAILED;
    for (acl, update) in setups().zip([refused, refused, UNSUPPORTED]) {
        let stream = acl.begin(RELAXED);
        let graph = acl.open_graph(stream);
        expect! { acl:
            aclmdlRIExecuteAsync(graph, acl.stream()) => ACL_ERROR_RT_MODEL_CAPTURED;
            aclmdlRIDestroy(graph) => ACL_ERROR_RT_MODEL_CAPTURED;
            aclmdlRIUpdate(graph) => update;
            aclmdlRIGetStreams(graph, null_mut(), &mut 0) => OK;
        }
        assert_eq!(acl.end(stream), graph);
    }
}

#[test]
fn open_capture_goes_with_its_context() {
    for acl in setups() {
        let on_primary = acl.begin(RELAXED);
        let context = make!(acl, aclrtCreateContext(0));
        let on_explicit = acl.begin(RELAXED);
        expect! { acl:
            aclrtDestroyContext(context) => OK;
            aclrtResetDevice(0) => OK;
            aclrtSetDevice(0) => OK;
            aclrtSynchronizeStream(on_primary) => BAD_HANDLE;
            aclrtSynchronizeStream(on_explicit) => BAD_HANDLE;
        }
    }
}

/// Captures up to 70,000 copies, and gives the code of the first that fails.
fn capture_many_copies(acl: &Acl, stream: Handle) -> Option<i32> {
    let (to, from) = (acl.buffer(LEN), acl.buffer(LEN));
    let mut codes = (0..70_000).map(|_| acl.memcpy_async(to, from, stream));
    codes.find(|&code| code != OK)
}

#[test]
fn long_capture_spills_into_more_streams() {
    let acl = Acl::new();
    let graph = acl.capture(|stream| assert_eq!(capture_many_copies(&acl, stream), None));
    assert_eq!(acl.graph_streams(graph).len(), 3);
}

#[test]
fn capture_that_runs_out_of_streams_shows_as_invalidated() {
    let acl = Acl::new();
    let stream = acl.begin(RELAXED);
    acl.emulator.set_stream_limit(2);
    assert!(capture_many_copies(&acl, stream).is_some());
    assert_eq!(acl.capture_status(stream), ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED);
}
