//! Timestamps, and the time between events.

use std::time::{Duration, Instant};

use crate::harness::*;

const NO_TIME: i32 = ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID;

#[test]
fn fresh_event_has_no_time() {
    for acl in setups() {
        let recorded = acl.finished_event(Ex(TIME_LINE), acl.stream());
        let flagged = ORDINARY.into_iter().flat_map(|flags| [Classic(flags), Ex(flags)]);
        for kind in flagged.chain([Plain, Classic(ACL_EVENT_DEVICE_USE_ONLY)]) {
            let fresh = acl.event_of(kind);
            assert_eq!(read!(acl, aclrtEventGetTimestamp(fresh)), Err(INTERNAL));
            for (start, end) in [(fresh, fresh), (fresh, recorded), (recorded, fresh)] {
                assert_eq!(acl.elapsed(start, end), Err(INTERNAL));
            }
        }
    }
}

#[test]
fn elapsed_time_is_signed_and_mixes_kinds_and_streams() {
    let timed = [TIME_LINE, TIME_LINE | SYNC].into_iter();
    let kinds: Vec<_> =
        timed.flat_map(|flags| [Ex(flags), Classic(flags)]).chain([Plain]).collect();
    for acl in setups() {
        let events = kinds.iter().map(|&kind| acl.finished_event(kind, acl.stream()));
        for pair in events.collect::<Vec<_>>().windows(2) {
            assert!(acl.elapsed(pair[0], pair[1]).unwrap() > 0.0);
            assert!(acl.elapsed(pair[1], pair[0]).unwrap() < 0.0);
            assert_eq!(acl.elapsed(pair[0], pair[0]), Ok(0.0));
        }
    }
}

#[test]
fn timing_without_the_flag_is_never_a_flag_error() {
    for acl in setups() {
        let stream = acl.stream();
        let [start, end, timed] =
            [Ex(SYNC), Ex(SYNC), Ex(TIME_LINE)].map(|kind| acl.finished_event(kind, stream));
        assert!(matches!(acl.elapsed(start, end), Ok(0.0) | Err(NO_TIME)));
        assert!(matches!(read!(acl, aclrtEventGetTimestamp(end)), Ok(0) | Err(NO_TIME)));
        assert!(matches!(acl.elapsed(start, timed), Ok(_) | Err(NO_TIME)));
    }
}

/// Two timed records that the device has passed, and that the host has not asked about.
fn unseen_records(acl: &Acl, streams: [Handle; 2]) -> [Handle; 2] {
    let events = streams.map(|stream| {
        let event = acl.event_of(Ex(TIME_LINE));
        ok!(acl, aclrtRecordEvent(event, stream));
        event
    });
    acl.emulator.wait_until_idle();
    events
}

#[test]
fn timestamps_arrive_only_once_the_host_has_asked() {
    for acl in setups() {
        let [start, end] = unseen_records(&acl, [acl.stream(); 2]);
        assert_eq!(acl.elapsed(start, end), Err(NO_TIME));
        assert!((0..100).any(|_| acl.status(end) == Ok(RECORDED)));
        assert!(acl.elapsed(start, end).is_ok());
    }
}

#[test]
fn waiting_for_the_end_covers_the_start_only_on_one_stream() {
    for acl in setups() {
        let [start, end] = unseen_records(&acl, [acl.stream(), acl.stream()]);
        ok!(acl, aclrtSynchronizeEvent(end));
        assert!(matches!(acl.elapsed(start, end), Ok(_) | Err(NO_TIME)));
        ok!(acl, aclrtSynchronizeEvent(start));
        assert!(acl.elapsed(start, end).is_ok());

        let stream = acl.stream();
        let [start, end] = unseen_records(&acl, [stream; 2]);
        ok!(acl, aclrtSynchronizeEvent(end));
        assert!(acl.elapsed(start, end).is_ok());
        let [start, end] = unseen_records(&acl, [stream; 2]);
        ok!(acl, aclrtSynchronizeStream(stream));
        assert!(acl.elapsed(start, end).is_ok());
    }
}

#[test]
fn timestamps_are_microseconds_and_elapsed_time_milliseconds() {
    const GAP: Duration = Duration::from_millis(5);
    for acl in setups() {
        let (stream, began) = (acl.stream(), Instant::now());
        let start = acl.finished_event(Ex(TIME_LINE), stream);
        std::thread::sleep(GAP);
        let end = acl.finished_event(Ex(TIME_LINE), stream);
        let [from, to] =
            [start, end].map(|event| read!(acl, aclrtEventGetTimestamp(event)).unwrap());
        let between = Duration::from_micros(to - from);
        assert!((GAP / 2..began.elapsed() * 2).contains(&between), "{between:?}");
        let millis = acl.elapsed(start, end).unwrap();
        assert!((millis / 1e3 / between.as_secs_f32() - 1.0).abs() < 0.01, "{millis}");
    }
}
