//! Records and waits that cross a graph's boundary.

use crate::harness::*;

impl Acl {
    pub fn record_external(&self, event: Handle, stream: Handle) -> i32 {
        code!(self, aclrtRecordEventWithFlag(event, stream, ACL_EVENT_RECORD_EXTERNAL))
    }

    pub fn wait_external(&self, event: Handle, stream: Handle) -> i32 {
        code!(self, aclrtStreamWaitEventWithFlag(stream, event, 0, ACL_EVENT_WAIT_EXTERNAL))
    }
}

type Use = fn(&Acl, Handle, Handle) -> i32;
const USES: [Use; 2] = [Acl::record_external, Acl::wait_external];

/// A fresh event, and a graph that makes one external use of it.
fn captured(acl: &Acl, external: Use) -> (Handle, Handle) {
    let event = acl.event();
    (event, acl.capture(|stream| assert_eq!(external(acl, event, stream), OK)))
}

#[test]
fn release_9_1_lacks_the_functions() {
    let acl = release_9_1();
    assert!(acl.library.api().aclrtRecordEventWithFlag.is_none());
    assert!(acl.library.api().aclrtStreamWaitEventWithFlag.is_none());
}

#[test]
fn older_driver_refuses_them_in_a_capture() {
    let acl = older_driver();
    for external in USES {
        assert_eq!(external(&acl, acl.event(), acl.begin(RELAXED)), UNSUPPORTED);
    }
}

#[test]
fn flags_and_timeouts_are_checked() {
    for acl in newest_releases() {
        let (event, stream) = (acl.event(), acl.stream());
        expect! { acl:
            aclrtRecordEventWithFlag(event, stream, 2) => INVALID_PARAM;
            aclrtStreamWaitEventWithFlag(stream, event, 0, 2) => INVALID_PARAM;
            aclrtStreamWaitEventWithFlag(stream, event, 5, ACL_EVENT_WAIT_EXTERNAL) => INVALID_PARAM;
            aclrtRecordEventWithFlag(event, NULL, ACL_EVENT_RECORD_DEFAULT) => OK;
            aclrtStreamWaitEventWithFlag(NULL, event, 0, ACL_EVENT_WAIT_DEFAULT) => OK;
            aclrtStreamWaitEventWithFlag(stream, event, 5, ACL_EVENT_WAIT_DEFAULT) => OK;
        }
    }
}

#[test]
fn only_an_ex_event_with_sync_alone_qualifies() {
    let unsupported =
        [Plain, Classic(SYNC), Classic(ACL_EVENT_EXTERNAL), Ex(SYNC | TIME_LINE), Ex(PROGRESS)];
    let cases = unsupported.map(|kind| (kind, UNSUPPORTED)).into_iter();
    let cases = cases.chain([(Classic(ACL_EVENT_DEVICE_USE_ONLY), RT_PARAM_INVALID)]);
    for acl in newest_releases() {
        let (eager, capturing) = (acl.stream(), acl.begin(RELAXED));
        for (kind, refusal) in cases.clone() {
            for external in USES {
                assert_eq!(external(&acl, acl.event_of(kind), eager), refusal);
                assert_eq!(external(&acl, acl.event_of(kind), capturing), refusal);
            }
        }
        acl.end(capturing);
    }
}

#[test]
fn refused_use_outside_a_capture_still_binds_the_event() {
    for acl in newest_releases() {
        let (event, stream) = (acl.event(), acl.stream());
        assert_eq!(acl.record_external(event, stream), NOT_CAPTURING);
        assert_eq!(acl.wait_external(event, stream), NOT_CAPTURING);
        expect! { acl:
            aclrtRecordEvent(event, stream) => RT_PARAM_INVALID;
            aclrtStreamWaitEvent(stream, event) => RT_PARAM_INVALID;
        }
    }
}

#[test]
fn event_with_an_ordinary_record_is_refused() {
    let acl = Acl::new();
    for external in USES {
        let event = acl.finished_event(Ex(SYNC), acl.stream());
        let stream = acl.begin(RELAXED);
        assert_eq!(external(&acl, event, stream), RT_PARAM_INVALID);
        acl.end(stream);
    }
}

#[test]
fn capture_takes_one_external_use_of_an_event() {
    let (acl, [record, wait]) = (Acl::new(), USES);
    for (first, second) in [(record, record), (wait, wait), (record, wait)] {
        let (event, stream) = (acl.event(), acl.begin(RELAXED));
        assert_eq!(first(&acl, event, stream), OK);
        assert_eq!(second(&acl, event, stream), RT_PARAM_INVALID);
        acl.end(stream);
    }
}

#[test]
fn replayed_record_orders_streams_and_hides_from_the_host() {
    let acl = Acl::new();
    let (event, graph) = captured(&acl, Acl::record_external);
    let (stream, hold) = acl.held_stream();
    assert_eq!(acl.status(event), Ok(RECORDED));
    expect! { acl:
        aclrtSynchronizeEvent(event) => OK;
        aclrtRecordEvent(event, stream) => RT_PARAM_INVALID;
        aclmdlRIExecuteAsync(graph, stream) => OK;
    }
    let assert_hidden = || {
        expect! { acl:
            aclrtQueryEventStatus(event, &mut 0) => INTERNAL;
            aclrtSynchronizeEvent(event) => INTERNAL;
            aclrtStreamWaitEvent(acl.stream(), event) => OK;
        }
    };
    assert_hidden();
    drop(hold);
    ok!(acl, aclrtSynchronizeStream(stream));
    assert_hidden();
}

#[test]
fn event_that_a_graph_waits_for_takes_only_records() {
    let acl = Acl::new();
    let (event, graph) = captured(&acl, Acl::wait_external);
    expect! { acl:
        aclmdlRIExecuteAsync(graph, acl.stream()) => OK;
        aclrtRecordEvent(event, acl.stream()) => OK;
        aclrtQueryEventStatus(event, &mut 0) => INTERNAL;
        aclrtSynchronizeEventWithTimeout(event, 1000) => INTERNAL;
        aclrtStreamWaitEvent(acl.stream(), event) => RT_PARAM_INVALID;
    }
}

#[test]
fn replay_after_its_event_was_destroyed_is_a_finding() {
    // The vendor's runtime reads the freed event in both cases, and survives it for a wait.
    for (external, survives) in USES.into_iter().zip([false, true]) {
        let acl = Acl::new();
        let (event, graph) = captured(&acl, external);
        ok!(acl, aclrtDestroyEvent(event));
        let code = code!(acl, aclmdlRIExecuteAsync(graph, acl.stream()));
        assert_eq!(code == OK, survives);
        assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
    }
}
