//! Callbacks that a thread of the program runs.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::thread;

use aclrt::sys::*;

use crate::acl::{Acl, Handle, code, ok};

/// The threads on which a callback has run.
type Log = Mutex<Vec<u64>>;

fn this_thread() -> u64 {
    // SAFETY: `pthread_self` has no conditions.
    unsafe { libc::pthread_self() as u64 }
}

/// # Safety
/// `log` points to a live `Log`.
unsafe extern "C" fn note(log: *mut c_void) {
    // SAFETY: each test passes a log that outlives its emulator.
    unsafe { &*log.cast::<Log>() }.lock().unwrap().push(this_thread());
}

impl Acl {
    fn subscribed_stream(&self) -> Handle {
        let stream = self.stream();
        ok!(self, aclrtSubscribeReport(this_thread(), stream));
        stream
    }

    fn call_back(&self, stream: Handle, kind: aclrtCallbackBlockType, log: &Log) -> i32 {
        let log = std::ptr::from_ref(log).cast_mut().cast();
        code!(self, aclrtLaunchCallback(Some(note), log, kind, stream))
    }

    fn is_done(&self, stream: Handle) -> bool {
        let mut status = ACL_STREAM_STATUS_RESERVED;
        self.emulator.wait_until_idle();
        ok!(self, aclrtStreamQuery(stream, &mut status));
        status == ACL_STREAM_STATUS_COMPLETE
    }
}

#[test]
fn callback_waits_for_its_subscriber_and_holds_the_stream_if_it_blocks() {
    for kind in [ACL_CALLBACK_BLOCK, ACL_CALLBACK_NO_BLOCK] {
        let (log, acl) = (Log::default(), Acl::new());
        let stream = acl.subscribed_stream();
        assert_eq!(acl.call_back(stream, kind, &log), 0);
        assert_eq!(acl.is_done(stream), kind == ACL_CALLBACK_NO_BLOCK);
        assert!(log.lock().unwrap().is_empty());

        ok!(acl, aclrtProcessReport(-1));
        assert!(acl.is_done(stream));
        assert_eq!(*log.lock().unwrap(), [this_thread()]);
        assert_eq!(code!(acl, aclrtProcessReport(1)), ACL_ERROR_RT_REPORT_TIMEOUT);
    }
}

#[test]
fn waiting_subscriber_wakes_and_is_ordered_after_the_stream() {
    let (log, acl) = (Log::default(), Acl::new());
    let (stream, buffer) = (acl.subscribed_stream(), acl.buffer(4));
    let held = acl.emulator.pause(stream);
    acl.fill(stream, buffer, 4, 6);
    assert_eq!(acl.call_back(stream, ACL_CALLBACK_NO_BLOCK, &log), 0);
    let emulator = &acl.emulator;
    thread::scope(|scope| {
        scope.spawn(move || {
            assert_eq!(emulator.wait_until_blocked(), "aclrtProcessReport");
            drop(held);
        });
        ok!(acl, aclrtProcessReport(-1));
    });
    assert_eq!((acl.fetch(buffer, 4), acl.found()), (vec![6; 4], vec![]));
}

#[test]
fn graph_keeps_its_subscriber_until_it_is_destroyed() {
    let (log, acl) = (Log::default(), Acl::new());
    let graph = acl.capture(|stream| {
        ok!(acl, aclrtSubscribeReport(this_thread(), stream));
        assert_eq!(acl.call_back(stream, ACL_CALLBACK_BLOCK, &log), 0);
    });
    for replays in 1..3 {
        ok!(acl, aclmdlRIExecuteAsync(graph, acl.stream()));
        ok!(acl, aclrtProcessReport(-1));
        ok!(acl, aclrtSynchronizeDevice());
        assert_eq!(log.lock().unwrap().len(), replays);
    }
    ok!(acl, aclmdlRIDestroy(graph));
    assert_eq!(code!(acl, aclrtProcessReport(-1)), ACL_ERROR_RT_THREAD_SUBSCRIBE);
}

#[test]
fn aborted_callback_does_not_run() {
    let (log, acl) = (Log::default(), Acl::new());
    let stream = acl.subscribed_stream();
    assert_eq!(acl.call_back(stream, ACL_CALLBACK_BLOCK, &log), 0);
    assert!(!acl.is_done(stream));
    ok!(acl, aclrtStreamAbort(stream));
    ok!(acl, aclrtProcessReport(-1));
    assert!(log.lock().unwrap().is_empty() && acl.is_done(stream));
}

#[test]
fn stream_has_one_runner_and_a_thread_has_one_device() {
    const STREAM: i32 = ACL_ERROR_RT_STREAM_SUBSCRIBE;
    const THREAD: i32 = ACL_ERROR_RT_THREAD_SUBSCRIBE;
    let (log, acl, thread) = (Log::default(), Acl::new(), this_thread());
    let host_function = |stream| {
        code!(acl, aclrtLaunchHostFunc(stream, Some(note), (&raw const log).cast_mut().cast()))
    };
    let (plain, subscribed) = (acl.stream(), acl.subscribed_stream());
    assert_eq!(acl.call_back(plain, ACL_CALLBACK_BLOCK, &log), ACL_ERROR_RT_STREAM_NO_CB_REG);
    assert_eq!(acl.call_back(subscribed, 2, &log), ACL_ERROR_INVALID_PARAM);
    assert_eq!(code!(acl, aclrtProcessReport(0)), ACL_ERROR_INVALID_PARAM);
    assert_eq!([host_function(subscribed), host_function(plain)], [STREAM, 0]);
    assert_eq!(acl.call_back(plain, ACL_CALLBACK_BLOCK, &log), STREAM);
    for stream in [plain, subscribed] {
        assert_eq!(code!(acl, aclrtSubscribeReport(thread + 1, stream)), STREAM);
    }
    ok!(acl, aclrtSynchronizeDevice());

    ok!(acl, aclrtSetDevice(1));
    assert_eq!(code!(acl, aclrtSubscribeReport(thread, null_mut())), THREAD);
    assert_eq!(code!(acl, aclrtUnSubscribeReport(thread + 1, subscribed)), THREAD);
    ok!(acl, aclrtUnSubscribeReport(thread, subscribed));
    assert_eq!(code!(acl, aclrtUnSubscribeReport(thread, subscribed)), STREAM);
    ok!(acl, aclrtSubscribeReport(thread, null_mut()));
}
