//! Allocating, copying and freeing.

use crate::harness::*;

const UPLOAD: aclrtMemcpyKind = ACL_MEMCPY_HOST_TO_DEVICE;

#[test]
fn sizes_and_pointers_are_checked_but_not_the_policy() {
    for acl in setups() {
        let mut out = NULL;
        expect! { acl:
            aclrtMalloc(&mut out, 0, 0) => INVALID_PARAM;
            aclrtMallocAlign32(&mut out, 0, 0) => INVALID_PARAM;
            aclrtMallocHost(&mut out, 0) => INVALID_PARAM;
            aclrtMalloc(null_mut(), LEN, 0) => INVALID_PARAM;
            aclrtMalloc(&mut out, usize::MAX, 0) => INVALID_PARAM;
            aclrtMalloc(&mut out, 1 << 40, 0) => ACL_ERROR_RT_MEMORY_ALLOCATION;
            aclrtMalloc(&mut out, LEN, 99) => OK;
            aclrtFree(NULL) => INVALID_PARAM;
            aclrtFreeHost(NULL) => INVALID_PARAM;
        }
    }
}

#[test]
fn empty_copies_and_fills_succeed() {
    for acl in setups() {
        let (device, host, stream) = (acl.buffer(LEN), acl.pinned(), acl.stream());
        for (to, room, from) in [(device, LEN, host), (NULL, 0, NULL)] {
            expect! { acl:
                aclrtMemcpy(to, room, from, 0, UPLOAD) => OK;
                aclrtMemcpyAsync(to, room, from, 0, UPLOAD, stream) => OK;
                aclrtMemset(to, room, 1, 0) => OK;
            }
        }
        ok!(acl, aclrtMemsetAsync(device, LEN, 1, 0, stream));
    }
}

#[test]
fn count_must_fit_the_stated_room() {
    for acl in setups() {
        let (device, host, stream) = (acl.buffer(LEN), acl.pinned(), acl.stream());
        expect! { acl:
            aclrtMemcpy(device, 8, host, 9, UPLOAD) => RT_PARAM_INVALID;
            aclrtMemcpyAsync(device, 8, host, 9, UPLOAD, stream) => RT_PARAM_INVALID;
            aclrtMemset(device, 8, 0, 9) => RT_PARAM_INVALID;
            aclrtMemsetAsync(device, 8, 0, 9, stream) => RT_PARAM_INVALID;
        }
    }
}

#[test]
fn copy_needs_pointers_and_a_known_kind_but_not_the_right_one() {
    for acl in setups() {
        let (device, host, stream) = (acl.buffer(LEN), acl.pinned(), acl.stream());
        expect! { acl:
            aclrtMemcpy(NULL, LEN, host, LEN, UPLOAD) => INVALID_PARAM;
            aclrtMemcpy(device, LEN, NULL, LEN, UPLOAD) => INVALID_PARAM;
            aclrtMemcpy(device, LEN, host, LEN, 99) => INVALID_PARAM;
            aclrtMemcpyAsync(acl.pinned(), LEN, host, LEN, ACL_MEMCPY_HOST_TO_HOST, stream) => UNSUPPORTED;
        }
        for kind in [ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_DEFAULT] {
            expect! { acl:
                aclrtMemcpy(acl.buffer(LEN), LEN, host, LEN, kind) => OK;
                aclrtMemcpyAsync(device, LEN, host, LEN, kind, stream) => OK;
            }
        }
    }
}

#[test]
fn free_takes_the_start_of_any_live_allocation() {
    for acl in setups() {
        let device = acl.buffer(LEN);
        expect! { acl:
            aclrtFreeHost(device) => RT_PARAM_INVALID;
            aclrtFree(acl.pinned()) => OK;
            aclrtFree(device.wrapping_byte_add(8)) => RT_PARAM_INVALID;
            aclrtFree(device) => OK;
            aclrtFree(device) => RT_PARAM_INVALID;
        }
    }
}

#[test]
fn free_and_blocking_copies_do_not_wait_for_streams() {
    for acl in setups() {
        let (device, host, (stream, hold)) = (acl.buffer(LEN), acl.pinned(), acl.held_stream());
        acl.copy(stream, device, host, LEN);
        assert_eq!(acl.memcpy(host, device), OK);
        ok!(acl, aclrtFree(device));
        ok!(acl, aclrtFreeHost(host));
        drop(hold);
        assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
    }
}

#[test]
fn free_with_device_sync_waits() {
    for acl in setups() {
        let (device, (stream, hold)) = (acl.buffer(LEN), acl.held_stream());
        acl.fill(stream, device, LEN, 1);
        acl.assert_blocks(hold, || code!(acl, aclrtFreeWithDevSync(device)));
    }
}

#[test]
fn queued_copy_of_pageable_memory_waits_for_its_stream() {
    let mut pageable = [0u8; LEN];
    let pageable = pageable.as_mut_ptr().cast();
    for acl in setups() {
        let device = acl.buffer(LEN);
        for (to, from) in [(device, pageable), (pageable, device)] {
            let (stream, hold) = acl.held_stream();
            assert_eq!(acl.memcpy_async(device, acl.pinned(), stream), OK);
            acl.assert_blocks(hold, || acl.memcpy_async(to, from, stream));
        }
    }

    let acl = Acl::with(Emulator::builder().queues_pageable_copies(true));
    let (stream, hold) = acl.held_stream();
    assert_eq!(acl.memcpy_async(acl.buffer(LEN), pageable, stream), OK);
    acl.assert_blocks(hold, || code!(acl, aclrtSynchronizeStream(stream)));
}
