//! What the host learns of a task that fails, and when.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Barrier, LazyLock, Mutex};

use aclrt_emu::Product;

use crate::harness::*;

const FAILED: i32 = 507001;
const GRAPH_FAILED: i32 = 507011;
const EXPIRED: i32 = 107020;

/// The device, stream and code of an exception.
type Seen = (u32, u32, i32);

/// The getters only read their argument, so those of any instance will do.
static GETTERS: LazyLock<Library> = LazyLock::new(|| Emulator::new().library());

fn describe(info: *mut aclrtExceptionInfo) -> Seen {
    let api = GETTERS.api();
    let getters = [
        api.aclrtGetDeviceIdFromExceptionInfo,
        api.aclrtGetStreamIdFromExceptionInfo,
        api.aclrtGetErrorCodeFromExceptionInfo,
    ];
    // SAFETY: `info` is null or the argument of the callback that is running.
    let [device, stream, code] = getters.map(|getter| unsafe { getter.unwrap()(info) });
    (device, stream, code.cast_signed())
}

/// A new callback, and a function that takes what it has seen.
macro_rules! listener {
    () => {{
        static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());
        extern "C" fn callback(info: *mut aclrtExceptionInfo) {
            SEEN.lock().unwrap().push(describe(info));
        }
        let callback: aclrtExceptionInfoCallback = Some(callback);
        (callback, || std::mem::take(&mut *SEEN.lock().unwrap()))
    }};
}

impl Acl {
    fn listen(&self, callback: aclrtExceptionInfoCallback) {
        ok!(self, rtRegTaskFailCallbackByModule(c"test".as_ptr(), callback));
    }

    pub fn stream_id(&self, stream: Handle) -> u32 {
        read!(self, aclrtStreamGetId(stream)).unwrap().cast_unsigned()
    }

    /// Queues a task that fails and a record behind it, and lets the device run what it can.
    fn fail_before(&self, event: Handle, stream: Handle) {
        let (buffer, hold) = (self.buffer(LEN), self.emulator.pause(stream));
        self.emulator.fail_next_task(stream, FAILED);
        self.fill(stream, buffer, LEN, 1);
        ok!(self, aclrtRecordEvent(event, stream));
        drop(hold);
        self.emulator.wait_until_idle();
    }
}

fn releases() -> impl Iterator<Item = (Release, Acl)> {
    Release::ALL.iter().map(|&release| (release, Acl::with(Emulator::builder().release(release))))
}

#[test]
fn in_continue_mode_only_the_callback_and_one_synchronize_tell() {
    let (callback, seen) = listener!();
    for (_, acl) in releases() {
        acl.listen(callback);
        ok!(acl, aclrtSetDevice(1));
        let (stream, waiter, event) = (acl.stream(), acl.stream(), acl.event());
        acl.fail_before(event, stream);
        assert_eq!(seen(), [(1, acl.stream_id(stream), FAILED)]);
        assert_eq!(acl.status(event), Ok(RECORDED));
        assert!(!acl.is_stuck(stream));
        expect! { acl:
            aclrtSynchronizeEvent(event) => OK;
            aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL) => OK;
            aclrtStreamWaitEvent(waiter, event) => OK;
            aclrtSynchronizeStream(waiter) => OK;
        }
        let hold = acl.emulator.pause(stream);
        acl.work(stream);
        expect! { acl: aclrtSynchronizeStreamWithTimeout(stream, 1) => 507046; }
        drop(hold);
        expect! { acl:
            aclrtSynchronizeStream(stream) => FAILED;
            aclrtSynchronizeStream(stream) => OK;
        }
    }
}

#[test]
fn in_stop_mode_an_event_wait_can_succeed_for_a_record_that_never_ran() {
    let (callback, seen) = listener!();
    for flags in [SYNC, SYNC | TIME_LINE] {
        for (release, acl) in releases() {
            acl.listen(callback);
            let (stream, other, event) = (acl.stream(), acl.stream(), acl.event_of(Ex(flags)));
            ok!(acl, aclrtSetStreamFailureMode(other, 1));
            acl.fail_before(event, stream);
            assert_eq!(seen().len(), 1);
            let overlooked = release >= Release::V9_0 && flags == SYNC;
            expect! { acl: aclrtSynchronizeEvent(event) => if overlooked { OK } else { FAILED }; }
            assert_eq!(acl.status(event), Err(FAILED));
            assert_eq!(read!(acl, aclrtStreamQuery(stream)), Err(FAILED));
            assert_eq!(acl.try_launch(other), FAILED);
            expect! { acl:
                aclrtSynchronizeEvent(event) => FAILED;
                aclrtSynchronizeStream(other) => FAILED;
                aclrtSynchronizeStream(stream) => FAILED;
                aclrtSynchronizeStream(stream) => FAILED;
            }
        }
    }
}

#[test]
fn nothing_behind_a_failure_completes_while_its_callback_runs() {
    static MEET: Barrier = Barrier::new(2);
    extern "C" fn slow(_: *mut aclrtExceptionInfo) {
        MEET.wait();
        MEET.wait();
    }
    let acl = Acl::new();
    acl.listen(Some(slow));
    let (stream, other, event) = (acl.stream(), acl.stream(), acl.event());
    acl.emulator.fail_next_task(stream, FAILED);
    acl.work(stream);
    ok!(acl, aclrtRecordEvent(event, stream));
    MEET.wait();
    acl.work(other);
    expect! { acl:
        aclrtSynchronizeStream(other) => OK;
        aclrtSynchronizeEventWithTimeout(event, 1) => 507047;
    }
    MEET.wait();
    expect! { acl: aclrtSynchronizeEvent(event) => OK; }
}

#[test]
fn registrations_share_one_table_of_names() {
    let (first, seen_first) = listener!();
    let (second, seen_second) = listener!();
    let (third, seen_third) = listener!();
    let acl = Acl::new();
    let counts = || {
        acl.fail_before(acl.event(), acl.stream());
        [seen_first(), seen_second(), seen_third()].map(|seen| seen.len())
    };
    expect! { acl:
        aclrtSetExceptionInfoCallback(first) => OK;
        aclrtSetExceptionInfoCallback(second) => OK;
        aclrtExceptionInfoCallbackRegister(third) => OK;
        aclrtExceptionInfoCallbackRegister(third) => OK;
        aclrtExceptionInfoCallbackRegister(None) => RT_PARAM_INVALID;
        rtRegTaskFailCallbackByModule(std::ptr::null(), first) => RT_PARAM_INVALID;
    }
    assert_eq!(counts(), [0, 1, 1]);
    acl.listen(first);
    expect! { acl:
        rtRegTaskFailCallbackByModule(c"ASCENDCL".as_ptr(), None) => OK;
        aclrtExceptionInfoCallbackUnregister(third) => OK;
    }
    assert_eq!(counts(), [1, 0, 0]);
    assert!(release_9_1().library.api().aclrtExceptionInfoCallbackRegister.is_none());
    assert_eq!(describe(null_mut()), (u32::MAX, u32::MAX, -1));
}

#[test]
fn failure_in_a_graph_names_the_graphs_own_stream() {
    let (acl, (callback, seen)) = (Acl::new(), listener!());
    acl.listen(callback);
    let (stream, graph) = (acl.stream(), acl.capture(|stream| acl.work(stream)));
    acl.emulator.fail_next_task(stream, FAILED);
    expect! { acl:
        aclmdlRIExecuteAsync(graph, stream) => OK;
        aclrtSynchronizeStream(stream) => GRAPH_FAILED;
    }
    assert_eq!(seen(), [(0, acl.stream_id(acl.graph_streams(graph)[0]), GRAPH_FAILED)]);
}

#[test]
fn expired_notify_wait_raises_the_callback_and_an_event_wait_does_not() {
    let (acl, (callback, seen)) = (Acl::new(), listener!());
    acl.listen(callback);
    let (on_event, on_notify) = (acl.stream(), acl.stream());
    let (event, notify) = (acl.event_of(Classic(SYNC)), make!(acl, aclrtCreateNotify(0)));
    expect! { acl:
        aclrtStreamWaitEventWithTimeout(on_event, event, 1) => OK;
        aclrtWaitAndResetNotify(notify, on_notify, 1) => OK;
        aclrtSynchronizeStream(on_event) => EXPIRED;
        aclrtSynchronizeStream(on_notify) => EXPIRED;
    }
    assert_eq!(seen(), [(0, acl.stream_id(on_notify), EXPIRED)]);

    acl.emulator.fail_next_task_without_callback(on_event, FAILED);
    acl.work(on_event);
    expect! { acl: aclrtSynchronizeStream(on_event) => FAILED; }
    assert_eq!(seen(), []);
}

#[test]
fn without_the_monitor_only_a_wait_or_more_tasks_get_a_failure_handled() {
    static RAN: AtomicBool = AtomicBool::new(false);
    extern "C" fn host_function(_: *mut c_void) {
        RAN.store(true, SeqCst);
    }
    let (callback, seen) = listener!();
    for remedy in ["monitor", "timed wait", "more tasks"] {
        let acl = Acl::new();
        acl.listen(callback);
        let (stream, event) = (acl.stream(), acl.event());
        let mut monitor = Some(acl.emulator.hold_monitor());
        acl.fail_before(event, stream);
        ok!(acl, aclrtLaunchHostFunc(stream, Some(host_function), NULL));
        assert_eq!(acl.status(event), Ok(UNRECORDED));
        assert!(acl.is_stuck(stream));
        assert_eq!((seen().len(), RAN.load(SeqCst)), (0, false));
        match remedy {
            "monitor" => drop(monitor.take()),
            "timed wait" => _ = code!(acl, aclrtSynchronizeEventWithTimeout(event, 1)),
            _ => (0..64).for_each(|_| assert_eq!(acl.try_launch(stream), OK)),
        }
        assert!(!acl.is_stuck(stream), "{remedy}");
        assert_eq!((seen().len(), RAN.swap(false, SeqCst)), (1, true));
    }
}

#[test]
fn on_the_910_and_310p_an_event_completes_before_the_callback() {
    let (callback, seen) = listener!();
    for product in [Product::AtlasTraining, Product::AtlasInference] {
        let acl = Acl::with(Emulator::builder().product(product));
        acl.listen(callback);
        let (stream, event) = (acl.stream(), acl.event());
        acl.fail_before(event, stream);
        expect! { acl: aclrtSynchronizeEvent(event) => OK; }
        assert!(!acl.is_stuck(stream));
        assert_eq!(seen(), []);
        expect! { acl: aclrtSynchronizeStream(stream) => FAILED; }
        assert_eq!(seen(), [(0, acl.stream_id(stream), FAILED)]);
    }
}

#[test]
fn update_that_fails_on_the_device_leaves_the_old_task() {
    let (callback, seen) = listener!();
    for older in [false, true] {
        let acl = Acl::with(Emulator::builder().older_driver(older));
        acl.listen(callback);
        let (stream, buffer) = (acl.stream(), acl.buffer(1));
        let (graph, group) = acl.writing_group(buffer, 1);
        acl.run(graph);
        acl.emulator.fail_next_task(stream, FAILED);
        acl.rewrite(stream, group, buffer, 2);
        expect! { acl: aclrtSynchronizeStream(stream) => FAILED; }
        assert_eq!(seen(), [(0, acl.stream_id(stream), FAILED)]);
        expect! { acl:
            aclmdlRIExecuteAsync(graph, stream) => OK;
            aclrtSynchronizeStream(stream) => if older { GRAPH_FAILED } else { OK };
        }
        assert_eq!((acl.fetch(buffer, 1), seen().len()), (vec![1], older.into()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn exception_names_the_task_and_the_thread_that_queued_it() {
    static SEEN: Mutex<Option<[u32; 2]>> = Mutex::new(None);
    extern "C" fn callback(info: *mut aclrtExceptionInfo) {
        let api = GETTERS.api();
        let getters = [api.aclrtGetTaskIdFromExceptionInfo, api.aclrtGetThreadIdFromExceptionInfo];
        // SAFETY: `info` is the argument of the callback that is running.
        *SEEN.lock().unwrap() = Some(getters.map(|getter| unsafe { getter.unwrap()(info) }));
    }
    let acl = Acl::new();
    acl.listen(Some(callback));
    let stream = acl.stream();
    (0..2).for_each(|_| acl.work(stream));
    ok!(acl, aclrtSynchronizeStream(stream));
    acl.fail_before(acl.event(), stream);
    // SAFETY: this system call takes no arguments.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) } as u32;
    assert_eq!(*SEEN.lock().unwrap(), Some([2, thread]));
}
