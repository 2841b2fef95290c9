//! Events inside captures: forks and joins.

use crate::harness::*;

/// `ACL_ERROR_STREAM_CAPTURE_CONFLICT`.
const CONFLICT: i32 = 107_032;

#[test]
fn host_cannot_observe_a_record_of_an_open_capture() {
    for acl in setups() {
        let (event, stream) = (acl.event(), acl.begin(RELAXED));
        expect! { acl:
            aclrtRecordEvent(event, stream) => OK;
            aclrtQueryEventStatus(event, &mut 0) => ACL_ERROR_RT_EVENT_CAPTURED;
            aclrtSynchronizeEvent(event) => ACL_ERROR_RT_EVENT_CAPTURED;
            aclrtEventElapsedTime(&mut 0.0, event, event) => ACL_ERROR_RT_EVENT_CAPTURED;
            aclrtEventGetTimestamp(event, &mut 0) => ACL_ERROR_RT_EVENT_CAPTURED;
        }
        acl.end(stream);
    }
}

#[test]
fn ordinary_classic_events_cannot_be_captured() {
    for acl in setups() {
        let stream = acl.begin(RELAXED);
        for kind in ORDINARY.map(Classic).into_iter().chain([Plain]) {
            let event = acl.event_of(kind);
            expect! { acl:
                aclrtRecordEvent(event, stream) => UNSUPPORTED;
                aclrtStreamWaitEvent(stream, event) => UNSUPPORTED;
                aclrtResetEvent(event, stream) => UNSUPPORTED;
            }
        }
        acl.end(stream);
    }
}

#[test]
fn classic_external_event_becomes_tasks_and_forks_nothing() {
    for acl in setups() {
        let (event, outside) = (acl.event_of(Classic(ACL_EVENT_EXTERNAL)), acl.stream());
        let stream = acl.begin(RELAXED);
        expect! { acl:
            aclrtRecordEvent(event, stream) => OK;
            aclrtStreamWaitEvent(stream, event) => OK;
            aclrtResetEvent(event, stream) => OK;
            aclrtStreamWaitEvent(outside, event) => OK;
        }
        assert_eq!(acl.capture_status(outside), INACTIVE);
        assert!(acl.is_stuck(outside));
        assert!(acl.tasks(acl.end(stream)).len() >= 3);
    }
}

#[test]
fn record_without_sync_captures_nothing() {
    for acl in setups() {
        let (stream, empty) = (acl.begin(RELAXED), acl.capture(|_| ()));
        for flags in WITHOUT_SYNC {
            let event = acl.event_of(Ex(flags));
            expect! { acl:
                aclrtRecordEvent(event, stream) => OK;
                aclrtEventGetTimestamp(event, &mut 0) => INTERNAL;
                aclrtStreamWaitEvent(stream, event) => UNSUPPORTED;
            }
        }
        assert_eq!(acl.tasks(acl.end(stream)).len(), acl.tasks(empty).len());
    }
}

#[test]
fn graphs_cannot_be_timed_from_inside() {
    for acl in setups() {
        let [start, end] = [(); 2].map(|()| acl.event_of(Ex(SYNC | TIME_LINE)));
        acl.run(acl.capture(|stream| {
            ok!(acl, aclrtRecordEvent(start, stream));
            ok!(acl, aclrtRecordEvent(end, stream));
        }));
        assert_eq!(acl.elapsed(start, end), Err(INTERNAL));
    }
}

#[test]
fn capture_cannot_wait_for_an_outside_record() {
    for acl in setups() {
        let (event, stream) = (acl.finished_event(Ex(SYNC), acl.stream()), acl.begin(RELAXED));
        expect! { acl: aclrtStreamWaitEvent(stream, event) => ACL_ERROR_RT_CAPTURE_DEPENDENCY; }
        acl.end(stream);
    }
}

#[test]
fn captured_wait_for_no_record_is_silently_dropped() {
    for acl in setups() {
        let (fresh, stale) = (acl.event(), acl.event());
        acl.capture(|stream| ok!(acl, aclrtRecordEvent(stale, stream)));
        acl.capture(|stream| ok!(acl, aclrtStreamWaitEvent(stream, stale)));
        let graph = acl.capture(|stream| ok!(acl, aclrtStreamWaitEvent(stream, fresh)));
        assert_eq!(acl.tasks(graph).len(), acl.tasks(acl.capture(|_| ())).len());
    }
}

#[test]
fn null_stream_cannot_join_a_capture() {
    for acl in setups() {
        let (event, stream) = (acl.event(), acl.begin(RELAXED));
        expect! { acl:
            aclrtRecordEvent(event, stream) => OK;
            aclrtStreamWaitEvent(NULL, event) => ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT;
            aclrtRecordEvent(event, acl.stream()) => OK;
        }
        acl.end(stream);
    }
}

#[test]
fn fork_is_captured_from_its_wait_to_the_end() {
    for acl in setups() {
        let (event, origin, fork) = (acl.event(), acl.begin(RELAXED), acl.stream());
        ok!(acl, aclrtRecordEvent(event, origin));
        assert_eq!(acl.capture_status(fork), INACTIVE);
        ok!(acl, aclrtStreamWaitEvent(fork, event));
        let third = acl.fork(fork);
        ok!(acl, aclrtRecordEvent(event, third));
        ok!(acl, aclrtStreamWaitEvent(origin, event));
        assert_eq!(acl.capture_status(fork), ACTIVE);
        acl.run(acl.end(origin));
        assert_eq!(acl.capture_status(fork), INACTIVE);
    }
}

#[test]
fn fork_must_end_with_a_record_that_is_waited_for() {
    let loose_ends: [fn(&Acl, Handle, Handle); 4] = [
        |_, _, _| (),
        |acl, _, fork| acl.work(fork),
        |acl, _, fork| ok!(acl, aclrtRecordEvent(acl.event(), fork)),
        |acl, origin, fork| {
            acl.order(fork, origin);
            acl.work(fork);
        },
    ];
    for acl in setups() {
        for loose_end in loose_ends {
            let origin = acl.begin(RELAXED);
            let fork = acl.fork(origin);
            loose_end(&acl, origin, fork);
            assert_eq!(acl.try_end(origin), (ACL_ERROR_RT_STREAM_UNJOINED, NULL));
            assert_eq!(acl.emulator.live().graphs, 0);
            for stream in [origin, fork] {
                assert_eq!(acl.capture_status(stream), INACTIVE);
                acl.work(stream);
                ok!(acl, aclrtSynchronizeStream(stream));
            }
        }
    }
}

#[test]
fn wait_between_captures_spoils_both_and_only_the_end_tells() {
    for acl in setups() {
        let (event, first, second) = (acl.event(), acl.begin(RELAXED), acl.begin(RELAXED));
        expect! { acl:
            aclrtRecordEvent(event, first) => OK;
            aclrtStreamWaitEvent(second, event) => CONFLICT;
            aclrtStreamWaitEvent(acl.stream(), event) => INTERNAL;
        }
        for stream in [first, second] {
            assert_eq!(acl.capture_status(stream), ACTIVE);
            acl.work(stream);
            assert_eq!(acl.try_end(stream), (ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, NULL));
        }
        ok!(acl, aclmdlRICaptureBegin(first, RELAXED));
        acl.end(first);
    }
}

#[test]
fn two_captures_can_record_one_event() {
    for acl in setups() {
        let (event, first, second) = (acl.event(), acl.begin(RELAXED), acl.begin(RELAXED));
        ok!(acl, aclrtRecordEvent(event, first));
        ok!(acl, aclrtRecordEvent(event, second));
        assert_ne!(acl.end(first), acl.end(second));
    }
}

#[test]
fn event_is_fresh_again_after_its_capture() {
    for acl in setups() {
        let (event, outside) = (acl.event(), acl.stream());
        let capture_record = || acl.capture(|stream| ok!(acl, aclrtRecordEvent(event, stream)));
        capture_record();
        assert_eq!(acl.status(event), Ok(RECORDED));
        ok!(acl, aclrtSynchronizeEvent(event));
        ok!(acl, aclrtStreamWaitEvent(outside, event));
        assert!(!acl.is_stuck(outside));
        capture_record();
        ok!(acl, aclrtRecordEvent(event, outside));
    }
}

#[test]
fn graph_outlives_the_streams_and_events_of_its_capture() {
    for acl in setups() {
        let (join, origin) = (acl.event(), acl.begin(RELAXED));
        let fork = acl.fork(origin);
        acl.work(fork);
        ok!(acl, aclrtRecordEvent(join, fork));
        ok!(acl, aclrtStreamWaitEvent(origin, join));
        let graph = acl.end(origin);
        ok!(acl, aclrtDestroyEvent(join));
        ok!(acl, aclrtDestroyStream(origin));
        ok!(acl, aclrtDestroyStream(fork));
        acl.run(graph);
    }
}
