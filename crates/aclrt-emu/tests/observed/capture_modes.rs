//! What each capture mode forbids, and to which threads.

use crate::harness::*;

const FORBIDDEN: i32 = ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT;

/// Each mode, and whether it forbids blocking calls to the capturing thread and to others.
const MODES: [(u32, bool, bool); 3] =
    [(GLOBAL, true, true), (THREAD_LOCAL, true, false), (RELAXED, false, false)];

impl Acl {
    fn blocking_copy(&self) -> i32 {
        self.memcpy(self.zeros(), self.pinned())
    }

    fn exchange_mode(&self, mut mode: u32) -> u32 {
        ok!(self, aclmdlRICaptureThreadExchangeMode(&mut mode));
        mode
    }
}

#[test]
fn only_a_relaxed_capture_ends_on_another_thread() {
    for acl in setups() {
        for mode in [GLOBAL, THREAD_LOCAL] {
            let stream = acl.begin(mode);
            let half_built = acl.open_graph(stream);
            let ended = acl.on_other_thread(|| acl.try_end(stream));
            assert_eq!(ended, (ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, NULL));
            assert_eq!(acl.capture_status(stream), INACTIVE);
            assert_eq!(acl.try_end(stream).0, NOT_CAPTURING);
            ok!(acl, aclmdlRIDestroy(half_built));
        }
        let stream = acl.begin(RELAXED);
        acl.run(acl.on_other_thread(|| acl.end(stream)));
    }
}

#[test]
fn thread_stays_marked_when_another_ends_its_capture() {
    for acl in setups() {
        let stream = acl.begin(THREAD_LOCAL);
        acl.on_other_thread(|| acl.try_end(stream));
        assert_eq!(acl.blocking_copy(), OK);
        acl.begin(RELAXED);
        assert_eq!(acl.blocking_copy(), FORBIDDEN);
    }
}

#[test]
fn mode_decides_which_threads_may_block_on_memory() {
    for acl in setups() {
        let (device, host, other_host) = (acl.buffer(LEN), acl.pinned(), acl.pinned());
        let mut pageable = [0u8; LEN];
        let (pageable, eager): (Handle, _) = (pageable.as_mut_ptr().cast(), acl.stream());
        let assert_calls = |forbidden: bool| {
            let blocking = if forbidden { FORBIDDEN } else { OK };
            let queued = if forbidden { ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC } else { OK };
            expect! { acl:
                aclrtMemcpy(device, LEN, host, LEN, ACL_MEMCPY_HOST_TO_DEVICE) => blocking;
                aclrtMemcpy(host, LEN, device, LEN, ACL_MEMCPY_DEVICE_TO_HOST) => blocking;
                aclrtMemcpy(host, LEN, other_host, LEN, ACL_MEMCPY_HOST_TO_HOST) => blocking;
                aclrtMemset(device, LEN, 0, LEN) => blocking;
                aclrtMemcpy2d(device, 8, host, 8, 8, 2, ACL_MEMCPY_HOST_TO_DEVICE) => blocking;
                aclrtMemcpy(device, LEN, host, 0, ACL_MEMCPY_HOST_TO_DEVICE) => OK;
                aclrtMemcpyAsync(device, LEN, pageable, LEN, ACL_MEMCPY_HOST_TO_DEVICE, eager) => queued;
            }
        };
        for (mode, here, elsewhere) in MODES {
            let stream = acl.begin(mode);
            assert_calls(here);
            acl.on_other_thread(|| assert_calls(elsewhere));
            acl.end(stream);
        }
    }
}

#[test]
fn thread_can_loosen_its_own_mode() {
    for acl in setups() {
        for (mode, own, _) in MODES {
            let stream = acl.begin(mode);
            for (thread_mode, forbidden) in [(RELAXED, false), (THREAD_LOCAL, own)] {
                acl.exchange_mode(thread_mode);
                assert_eq!(acl.blocking_copy(), if forbidden { FORBIDDEN } else { OK });
                acl.on_other_thread(|| {
                    acl.exchange_mode(thread_mode);
                    assert_eq!(acl.blocking_copy(), OK);
                });
            }
            acl.exchange_mode(GLOBAL);
            assert_eq!(acl.blocking_copy(), if own { FORBIDDEN } else { OK });
            acl.end(stream);
        }
    }
}

#[test]
fn global_mode_covers_one_context() {
    for acl in setups() {
        acl.begin(GLOBAL);
        make!(acl, aclrtCreateContext(0));
        acl.on_both_threads(|| {
            assert_eq!(acl.blocking_copy(), OK);
            ok!(acl, aclrtSynchronizeDevice());
        });
    }
}

#[test]
fn exchanging_modes_starts_from_global_and_needs_a_context() {
    for acl in setups() {
        assert_eq!(acl.exchange_mode(RELAXED), GLOBAL);
        expect! { acl:
            aclmdlRICaptureThreadExchangeMode(&mut 3) => RT_PARAM_INVALID;
            aclmdlRICaptureThreadExchangeMode(null_mut()) => INVALID_PARAM;
        }
        on_new_thread(|| expect! { acl: aclmdlRICaptureThreadExchangeMode(&mut 0) => NO_CONTEXT; });
    }
}

#[test]
fn pageable_copy_cannot_be_captured() {
    let mut pageable = [0u8; LEN];
    let pageable = pageable.as_mut_ptr().cast();
    for acl in setups() {
        let device = acl.buffer(LEN);
        for (mode, ..) in MODES {
            let stream = acl.begin(mode);
            assert_eq!(acl.memcpy_async(device, pageable, stream), RT_PARAM_INVALID);
            assert_eq!(acl.memcpy_async(pageable, device, stream), RT_PARAM_INVALID);
            assert_eq!(acl.memcpy_async(device, acl.pinned(), stream), OK);
            acl.end(stream);
        }
    }
}

#[test]
fn driver_that_cannot_tell_pageable_memory_refuses_no_copy() {
    let mut pageable = [0u8; LEN];
    let acl = Acl::with(Emulator::builder().queues_pageable_copies(true));
    let (device, eager) = (acl.buffer(LEN), acl.stream());
    for stream in [acl.begin(GLOBAL), eager] {
        assert_eq!(acl.memcpy_async(device, pageable.as_mut_ptr().cast(), stream), OK);
    }
    ok!(acl, aclrtSynchronizeStream(eager));
}
