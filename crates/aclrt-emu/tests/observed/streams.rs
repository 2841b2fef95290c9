//! Streams and their limits.

use crate::harness::*;

/// How many there are is the driver's choice, so the test asks.
#[test]
fn streams_run_out_at_the_announced_number() {
    for acl in setups() {
        let available = read!(acl, aclrtGetStreamAvailableNum()).unwrap();
        let streams: Vec<_> = (0..available).map(|_| acl.stream()).collect();
        expect! { acl:
            aclrtCreateStream(&mut null_mut()) => ACL_ERROR_RT_RESOURCE_ALLOC_FAIL;
            aclrtDestroyStream(streams[0]) => OK;
            aclrtCreateStream(&mut null_mut()) => OK;
        }
    }
}

#[test]
fn busy_stream_times_out_and_does_not_hold_the_null_stream() {
    for acl in setups() {
        let (stream, hold) = acl.held_stream();
        assert_eq!(read!(acl, aclrtStreamQuery(stream)), Ok(ACL_STREAM_STATUS_NOT_READY));
        expect! { acl:
            aclrtSynchronizeStreamWithTimeout(stream, 1) => ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
            aclrtSynchronizeStream(NULL) => OK;
        }
        drop(hold);
        ok!(acl, aclrtSynchronizeStream(stream));
        assert_eq!(read!(acl, aclrtStreamQuery(stream)), Ok(ACL_STREAM_STATUS_COMPLETE));
    }
}

#[test]
fn destroying_a_stream_or_its_device_waits_for_its_work() {
    for acl in setups() {
        let (stream, hold) = acl.held_stream();
        acl.assert_blocks(hold, || code!(acl, aclrtDestroyStream(stream)));
        acl.assert_blocks(acl.held_stream().1, || code!(acl, aclrtResetDevice(0)));
    }
}

#[test]
fn full_queue_blocks_the_caller() {
    for acl in setups() {
        let (stream, to, from) = (acl.stream(), acl.buffer(LEN), acl.buffer(LEN));
        let hold = acl.emulator.pause(stream);
        (0..2047).for_each(|_| acl.copy(stream, to, from, LEN));
        acl.assert_blocks(hold, || acl.memcpy_async(to, from, stream));
        ok!(acl, aclrtSynchronizeStream(stream));
    }
}

#[test]
fn priority_and_flags_are_not_validated() {
    for acl in setups() {
        expect! { acl:
            aclrtCreateStreamWithConfig(&mut null_mut(), 8, 0) => OK;
            aclrtCreateStreamWithConfig(&mut null_mut(), 0, 0x8000) => OK;
        }
    }
}

#[test]
fn null_stream_after_the_default_was_destroyed_is_a_finding() {
    for acl in setups() {
        expect! { acl:
            aclrtDestroyStream(NULL) => INVALID_PARAM;
            aclrtDestroyStream(acl.default_stream()) => OK;
        }
        acl.assert_crash(code!(acl, aclrtSynchronizeStream(NULL)));
    }
}
