//! Events outside graphs.

use crate::harness::*;

fn resettable_kinds() -> impl Iterator<Item = Kind> {
    ORDINARY.map(Classic).into_iter().chain([Plain])
}

#[test]
fn each_creator_accepts_its_own_flags() {
    for acl in setups() {
        for flags in (0..=0x81).chain([0x100, 0x101, 0x8000_0000, 0x8000_0001, u32::MAX]) {
            let refusal = |accepted: bool| (!accepted).then_some(RT_PARAM_INVALID);
            let classic =
                matches!(flags, 0x1..=0xf | ACL_EVENT_DEVICE_USE_ONLY | ACL_EVENT_EXTERNAL);
            let ex = matches!(flags, 0x1..=0xf | ACL_EVENT_IPC);
            assert_eq!(acl.try_event(Classic(flags)).err(), refusal(classic), "{flags:#x}");
            assert_eq!(acl.try_event(Ex(flags)).err(), refusal(ex), "{flags:#x}");
        }
    }
}

#[test]
fn null_events_are_refused() {
    for acl in setups() {
        expect! { acl:
            aclrtCreateEvent(null_mut()) => INVALID_PARAM;
            aclrtDestroyEvent(NULL) => INVALID_PARAM;
            aclrtRecordEvent(NULL, acl.stream()) => INVALID_PARAM;
            aclrtStreamWaitEvent(acl.stream(), NULL) => INVALID_PARAM;
        }
    }
}

#[test]
fn ex_events_have_no_reset_and_only_one_query() {
    for acl in setups() {
        for flags in ORDINARY {
            let (event, (stream, hold)) = (acl.event_of(Ex(flags)), acl.held_stream());
            let assert_refusals = || {
                assert_eq!(read!(acl, aclrtQueryEvent(event)), Err(UNSUPPORTED));
                assert_eq!(read!(acl, aclrtQueryEventWaitStatus(event)), Err(UNSUPPORTED));
                expect! { acl: aclrtResetEvent(event, stream) => UNSUPPORTED; }
            };
            assert_refusals();
            ok!(acl, aclrtRecordEvent(event, stream));
            assert_refusals();
            drop(hold);
            ok!(acl, aclrtSynchronizeEvent(event));
            assert_refusals();
        }
    }
}

#[test]
fn fresh_ex_event_counts_as_complete() {
    for acl in setups() {
        for flags in ORDINARY.into_iter().chain([ACL_EVENT_IPC]) {
            let event = acl.event_of(Ex(flags));
            assert_eq!(acl.status(event), Ok(RECORDED));
            ok!(acl, aclrtSynchronizeEvent(event));
        }
    }
}

#[test]
fn queries_disagree_about_a_fresh_classic_event() {
    for acl in setups() {
        for kind in resettable_kinds().chain([Classic(ACL_EVENT_DEVICE_USE_ONLY)]) {
            let event = acl.event_of(kind);
            assert_eq!(acl.status(event), Ok(UNRECORDED));
            assert_eq!(read!(acl, aclrtQueryEvent(event)), Ok(ACL_EVENT_STATUS_COMPLETE));
            let waits = read!(acl, aclrtQueryEventWaitStatus(event));
            assert_eq!(waits, Ok(ACL_EVENT_WAIT_STATUS_COMPLETE));
            ok!(acl, aclrtSynchronizeEvent(event));
        }
    }
}

#[test]
fn waiting_needs_the_sync_flag() {
    for acl in setups() {
        let stream = acl.stream();
        for kind in WITHOUT_SYNC.into_iter().flat_map(|flags| [Classic(flags), Ex(flags)]) {
            let event = acl.event_of(kind);
            expect! { acl:
                aclrtStreamWaitEvent(stream, event) => UNSUPPORTED;
                aclrtRecordEvent(event, stream) => OK;
                aclrtStreamWaitEvent(stream, event) => UNSUPPORTED;
                aclrtResetEvent(event, stream) => UNSUPPORTED;
            }
        }
    }
}

#[test]
fn wait_for_a_fresh_ex_event_queues_nothing() {
    for acl in setups() {
        let stream = acl.stream();
        let _hold = acl.emulator.pause(stream);
        for flags in WITH_SYNC.into_iter().chain([ACL_EVENT_IPC]) {
            ok!(acl, aclrtStreamWaitEvent(stream, acl.event_of(Ex(flags))));
            assert!(!acl.is_stuck(stream));
        }
    }
}

#[test]
fn wait_for_a_fresh_classic_event_pairs_with_a_later_record() {
    for acl in setups() {
        for flags in WITH_SYNC.into_iter().chain([ACL_EVENT_EXTERNAL]) {
            let (event, waiter) = (acl.event_of(Classic(flags)), acl.stream());
            expect! { acl:
                aclrtStreamWaitEvent(waiter, event) => OK;
                aclrtSynchronizeStreamWithTimeout(waiter, 1) => ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
            }
            if flags != ACL_EVENT_EXTERNAL {
                let waits = read!(acl, aclrtQueryEventWaitStatus(event));
                assert_eq!(waits, Ok(ACL_EVENT_WAIT_STATUS_NOT_READY));
            }
            ok!(acl, aclrtRecordEvent(event, acl.stream()));
            ok!(acl, aclrtSynchronizeStream(waiter));
        }
    }
}

#[test]
fn wait_for_a_fresh_plain_event_is_refused() {
    for acl in setups() {
        expect! { acl:
            aclrtStreamWaitEvent(acl.stream(), acl.event_of(Plain)) => RT_PARAM_INVALID;
            aclrtStreamWaitEvent(acl.stream(), acl.event_of(Classic(0x4))) => RT_PARAM_INVALID;
        }
    }
}

#[test]
fn record_is_pending_until_its_stream_reaches_it() {
    let no_time = ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID;
    for acl in setups() {
        for kind in resettable_kinds().chain(ORDINARY.map(Ex)) {
            let (event, (stream, hold)) = (acl.event_of(kind), acl.held_stream());
            ok!(acl, aclrtRecordEvent(event, stream));
            assert_eq!(acl.status(event), Ok(UNRECORDED));
            if !matches!(kind, Ex(_)) {
                assert_eq!(read!(acl, aclrtQueryEvent(event)), Ok(ACL_EVENT_STATUS_NOT_READY));
            }
            assert_eq!(read!(acl, aclrtEventGetTimestamp(event)), Err(no_time));
            assert_eq!(acl.elapsed(event, event), Err(no_time));
            expect! { acl: aclrtSynchronizeEventWithTimeout(event, 1) => ACL_ERROR_RT_EVENT_SYNC_TIMEOUT; }
            drop(hold);
            ok!(acl, aclrtSynchronizeEvent(event));
            assert_eq!(acl.status(event), Ok(RECORDED));
        }
    }
}

#[test]
fn classic_event_stays_set_through_a_second_record() {
    for acl in setups() {
        for (kind, holds_waiter) in [(Classic(SYNC), false), (Plain, true), (Ex(SYNC), true)] {
            let event = acl.finished_event(kind, acl.stream());
            let (waiter, (stream, _hold)) = (acl.stream(), acl.held_stream());
            ok!(acl, aclrtRecordEvent(event, stream));
            ok!(acl, aclrtStreamWaitEvent(waiter, event));
            assert_eq!(acl.is_stuck(waiter), holds_waiter);
            assert_eq!(acl.status(event), Ok(UNRECORDED));
        }
    }
}

#[test]
fn reset_holds_streams_but_is_invisible_to_the_host() {
    for acl in setups() {
        for kind in [Plain, Classic(SYNC)] {
            let (stream, waiter) = (acl.stream(), acl.stream());
            let event = acl.finished_event(kind, stream);
            expect! { acl:
                aclrtResetEvent(acl.event_of(kind), stream) => OK;
                aclrtResetEvent(event, stream) => OK;
                aclrtSynchronizeStream(stream) => OK;
                aclrtSynchronizeEvent(event) => OK;
                aclrtStreamWaitEvent(waiter, event) => OK;
            }
            assert_eq!(acl.status(event), Ok(RECORDED));
            assert!(acl.is_stuck(waiter));
        }
    }
}

#[test]
fn device_only_event_takes_no_task() {
    for acl in setups() {
        let (event, stream) = (acl.event_of(Classic(ACL_EVENT_DEVICE_USE_ONLY)), acl.stream());
        expect! { acl:
            aclrtRecordEvent(event, stream) => RT_PARAM_INVALID;
            aclrtStreamWaitEvent(stream, event) => RT_PARAM_INVALID;
            aclrtResetEvent(event, stream) => RT_PARAM_INVALID;
            aclrtDestroyEvent(event) => OK;
        }
    }
}

#[test]
fn classic_external_event_is_hidden_from_the_host() {
    for acl in setups() {
        let (event, stream) = (acl.event_of(Classic(ACL_EVENT_EXTERNAL)), acl.stream());
        expect! { acl:
            aclrtRecordEvent(event, stream) => OK;
            aclrtStreamWaitEvent(stream, event) => OK;
            aclrtResetEvent(event, stream) => OK;
            aclrtQueryEvent(event, &mut 0) => UNSUPPORTED;
            aclrtQueryEventStatus(event, &mut 0) => UNSUPPORTED;
            aclrtQueryEventWaitStatus(event, &mut 0) => UNSUPPORTED;
            aclrtSynchronizeEvent(event) => UNSUPPORTED;
            aclrtEventElapsedTime(&mut 0.0, event, event) => UNSUPPORTED;
            aclrtEventGetTimestamp(event, &mut 0) => UNSUPPORTED;
            aclrtDestroyEvent(event) => OK;
        }
    }
}

#[test]
fn ipc_event_has_no_timing_and_cannot_be_captured() {
    for acl in setups() {
        let event = acl.event_of(Ex(ACL_EVENT_IPC));
        let (stream, capturing) = (acl.stream(), acl.begin(RELAXED));
        expect! { acl:
            aclrtRecordEvent(event, stream) => OK;
            aclrtStreamWaitEvent(stream, event) => OK;
            aclrtQueryEventStatus(event, &mut 0) => OK;
            aclrtSynchronizeEvent(event) => OK;
            aclrtEventElapsedTime(&mut 0.0, event, event) => UNSUPPORTED;
            aclrtEventGetTimestamp(event, &mut 0) => UNSUPPORTED;
            aclrtResetEvent(event, stream) => UNSUPPORTED;
            aclrtRecordEvent(event, capturing) => UNSUPPORTED;
            aclrtStreamWaitEvent(capturing, event) => UNSUPPORTED;
            aclrtDestroyEvent(event) => OK;
        }
    }
}

#[test]
fn queued_record_and_wait_outlive_their_event() {
    for acl in setups() {
        for kind in [Plain, Classic(SYNC), Ex(SYNC)] {
            let (event, waiter, (stream, hold)) =
                (acl.event_of(kind), acl.stream(), acl.held_stream());
            ok!(acl, aclrtRecordEvent(event, stream));
            ok!(acl, aclrtStreamWaitEvent(waiter, event));
            ok!(acl, aclrtDestroyEvent(event));
            drop(hold);
            ok!(acl, aclrtSynchronizeStream(waiter));
        }
    }
}

#[test]
fn record_outlives_its_stream() {
    for acl in setups() {
        let (event, stream) = (acl.event(), acl.stream());
        ok!(acl, aclrtRecordEvent(event, stream));
        ok!(acl, aclrtDestroyStream(stream));
        assert_eq!(acl.status(event), Ok(RECORDED));
        ok!(acl, aclrtSynchronizeEvent(event));
        ok!(acl, aclrtStreamWaitEvent(acl.stream(), event));
    }
}

#[test]
fn timeout_of_zero_is_not_a_poll() {
    for acl in newest_releases() {
        let (event, stream) = (acl.event(), acl.stream());
        expect! { acl:
            aclrtSynchronizeEventWithTimeout(event, 0) => RT_PARAM_INVALID;
            aclrtSynchronizeEventWithTimeout(event, -2) => RT_PARAM_INVALID;
            aclrtSynchronizeEventWithTimeout(event, -1) => OK;
            aclrtSynchronizeStreamWithTimeout(stream, 0) => RT_PARAM_INVALID;
            aclrtSynchronizeStreamWithTimeout(stream, -2) => RT_PARAM_INVALID;
            aclrtStreamWaitEventWithTimeout(stream, event, -1) => RT_PARAM_INVALID;
        }
    }
}
