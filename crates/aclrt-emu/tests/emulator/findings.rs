//! The findings other than races.

use std::ptr::null_mut;
use std::time::Duration;

use aclrt::sys::*;
use aclrt_emu::FindingKind::*;
use aclrt_emu::{Emulator, FindingKind};

use crate::acl::{Acl, Handle, code, make, ok};

/// Queues work and releases what it uses: before it runs, after it ran unawaited, and after a wait.
fn release_needs_a_wait(
    new: fn() -> Acl,
    queue: impl Fn(&Acl, Handle) -> Handle,
    release: impl Fn(&Acl, Handle),
) {
    for (ran, awaited) in [(false, false), (true, false), (true, true)] {
        let acl = new();
        let stream = acl.stream();
        let held = (!ran).then(|| acl.emulator.pause(stream));
        let object = queue(&acl, stream);
        acl.emulator.wait_until_idle();
        awaited.then(|| ok!(acl, aclrtSynchronizeStream(stream)));
        release(&acl, object);
        drop(held);
        let expected: &[FindingKind] = if awaited { &[] } else { &[UseAfterFree] };
        assert_eq!(acl.found(), expected, "ran: {ran}, awaited: {awaited}");
        assert_eq!(code!(acl, aclrtSynchronizeStream(stream)) == 0, awaited);
    }
}

#[test]
fn device_memory_must_outlive_its_work() {
    let read = |acl: &Acl, stream| {
        let buffer = acl.buffer(64);
        acl.launch(stream, "read", buffer, 64, 0);
        buffer
    };
    release_needs_a_wait(Acl::new, read, |acl, buffer| ok!(acl, aclrtFree(buffer)));
}

#[test]
fn pinned_memory_must_outlive_its_copy() {
    let download = |acl: &Acl, stream| {
        let pinned = make!(acl, aclrtMallocHost(64));
        acl.copy(stream, pinned, acl.buffer(64), 64);
        pinned
    };
    release_needs_a_wait(Acl::new, download, |acl, pinned| ok!(acl, aclrtFreeHost(pinned)));
}

#[test]
fn word_must_outlive_its_value_task() {
    let write = |acl: &Acl, stream| {
        let word = acl.buffer(8);
        ok!(acl, aclrtValueWrite(word, 1, 0, stream));
        word
    };
    release_needs_a_wait(Acl::new, write, |acl, word| ok!(acl, aclrtFree(word)));
}

#[test]
fn binary_must_outlive_its_launches() {
    let launch = |acl: &Acl, stream| {
        acl.launch(stream, "read", acl.buffer(1), 1, 0);
        acl.binary
    };
    release_needs_a_wait(Acl::new, launch, |acl, binary| ok!(acl, aclrtBinaryUnLoad(binary)));
}

#[test]
fn notify_must_outlive_its_record() {
    let record = |acl: &Acl, stream| {
        let notify = make!(acl, aclrtCreateNotify(0));
        ok!(acl, aclrtRecordNotify(notify, stream));
        notify
    };
    release_needs_a_wait(Acl::new, record, |acl, notify| ok!(acl, aclrtDestroyNotify(notify)));
}

#[test]
fn graph_must_outlive_its_replay_on_an_older_driver() {
    let replay = |acl: &Acl, stream| {
        let graph = acl.capture(|_| {});
        ok!(acl, aclmdlRIExecuteAsync(graph, stream));
        graph
    };
    let older = || Acl::with(Emulator::builder().older_driver(true));
    release_needs_a_wait(older, replay, |acl, graph| ok!(acl, aclmdlRIDestroy(graph)));
}

#[test]
fn replay_of_freed_memory_fails_even_after_a_new_allocation() {
    let acl = Acl::new();
    let buffer = acl.buffer(64);
    let graph = acl.capture(|stream| acl.fill(stream, buffer, 64, 1));
    ok!(acl, aclrtFree(buffer));
    let (other, stream) = (acl.buffer(64), acl.stream());
    ok!(acl, aclmdlRIExecuteAsync(graph, stream));
    assert_eq!(code!(acl, aclrtSynchronizeStream(stream)), 507011);
    assert_eq!((acl.found(), acl.fetch(other, 64)), (vec![UseAfterFree], vec![0; 64]));
}

#[test]
fn one_byte_past_the_end_fails_the_kernel_and_writes_nothing() {
    let acl = Acl::new();
    let buffer = acl.buffer(100);
    acl.launch(null_mut(), "write", buffer.wrapping_byte_add(90), 11, 7);
    assert_eq!(code!(acl, aclrtSynchronizeStream(null_mut())), 507035);
    assert!(acl.message().contains("offset 90 of the 100-byte device allocation"));
    assert_eq!((acl.found(), acl.fetch(buffer, 100)), (vec![OutOfBounds], vec![0; 100]));
}

#[test]
fn access_may_span_mappings_but_not_the_gap_after_them() {
    const GRANULE: usize = 2 << 20;
    let acl = Acl::new();
    let base = make!(acl, aclrtReserveMemAddress(4 * GRANULE, 0, null_mut(), 0));
    let location = aclrtMemLocation { id: 0, type_: ACL_MEM_LOCATION_TYPE_DEVICE };
    let properties =
        aclrtPhysicalMemProp { memAttr: ACL_HBM_MEM_HUGE, location, ..Default::default() };
    for offset in [0, GRANULE] {
        let physical = make!(acl, aclrtMallocPhysical(GRANULE, &properties, 0));
        ok!(acl, aclrtMapMem(base.wrapping_byte_add(offset), GRANULE, 0, physical, 0));
    }
    let seam = base.wrapping_byte_add(GRANULE - 3);
    acl.launch(null_mut(), "write", seam, 6, 9);
    ok!(acl, aclrtSynchronizeStream(null_mut()));
    assert_eq!(acl.fetch(seam, 6), [9; 6]);
    acl.fill(null_mut(), seam.wrapping_byte_add(GRANULE), 6, 9);
    assert_eq!(acl.found(), [OutOfBounds]);
}

#[test]
fn read_of_unwritten_bytes_names_them() {
    let acl = Acl::new();
    let buffer = make!(acl, aclrtMalloc(64, 0));
    acl.fill(null_mut(), buffer, 40, 1);
    acl.launch(null_mut(), "read", buffer, 40, 0);
    assert_eq!(acl.found(), []);
    acl.launch(null_mut(), "read", buffer, 64, 0);
    assert_eq!(acl.found(), [Uninitialized]);
    assert!(acl.emulator.findings()[0].message.contains("bytes 40..64"));
}

#[test]
fn another_devices_memory_needs_peer_access() {
    for enabled in [false, true] {
        let acl = Acl::new();
        let remote = acl.buffer(8);
        ok!(acl, aclrtSetDevice(1));
        enabled.then(|| ok!(acl, aclrtDeviceEnablePeerAccess(0, 0)));
        acl.copy(null_mut(), acl.buffer(8), remote, 8);
        assert_eq!(acl.found() == [Misuse], !enabled);
    }
}

#[test]
fn records_that_can_merge_are_reported_even_if_they_did_not() {
    for lucky in [false, true] {
        let acl = Acl::new();
        let (sender, receiver) = (acl.stream(), acl.stream());
        let event = make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_SYNC));
        let held = (!lucky).then(|| acl.emulator.pause(receiver));
        for _ in 0..2 {
            ok!(acl, aclrtRecordEvent(event, sender));
            ok!(acl, aclrtStreamWaitEvent(receiver, event));
            ok!(acl, aclrtResetEvent(event, receiver));
            acl.emulator.wait_until_idle();
        }
        drop(held);
        assert_eq!(acl.found(), [MergedRecords], "lucky: {lucky}");
    }
}

#[test]
fn ping_pong_on_resettable_events_is_not_reported() {
    let acl = Acl::new();
    let sides =
        [(); 2].map(|()| (acl.stream(), make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_SYNC))));
    let buffer = acl.buffer(8);
    for turn in 0..200 {
        let ((sender, event), (receiver, _)) = (sides[turn % 2], sides[1 - turn % 2]);
        ok!(acl, aclrtStreamWaitEvent(receiver, event));
        ok!(acl, aclrtResetEvent(event, receiver));
        acl.fill(sender, buffer, 8, turn as u8);
        ok!(acl, aclrtRecordEvent(event, sender));
    }
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!(acl.fetch(buffer, 1), [199]);
}

#[test]
fn wait_that_nothing_releases_is_a_report_and_can_still_be_released() {
    let acl = Acl::with(Emulator::builder().stall_timeout(Duration::from_millis(20)));
    let (stream, event) = (acl.stream(), make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_SYNC)));
    ok!(acl, aclrtStreamWaitEvent(stream, event));
    assert_eq!(code!(acl, aclrtSynchronizeStream(stream)), 107019);
    assert!(acl.message().contains("stream 1 is held at aclrtStreamWaitEvent"));
    assert_eq!(acl.found(), [Stall]);
    ok!(acl, aclrtRecordEvent(event, null_mut()));
    ok!(acl, aclrtSynchronizeStream(stream));
}

#[test]
fn finalising_reports_what_was_never_released() {
    let acl = Acl::new();
    ok!(acl, aclrtBinaryUnLoad(acl.binary));
    ok!(acl, aclFinalize());
    assert_eq!(acl.found(), []);

    ok!(acl, aclInit(null_mut()));
    _ = (acl.buffer(100), acl.stream());
    ok!(acl, aclrtResetDevice(0));
    ok!(acl, aclFinalize());
    let expected =
        "leak: aclFinalize leaves streams: 1, device allocations: 1 (100 device bytes, 0 pinned)";
    assert_eq!(acl.emulator.findings()[0].to_string(), expected);
}
