//! Each way of ordering two accesses is recognised, and its absence reported in either order.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::mpsc;

use aclrt::sys::*;
use aclrt_emu::FindingKind::Race;
use aclrt_emu::{Emulator, Product};

use crate::acl::{Acl, Handle, code, make, ok};

/// Writes a buffer on one stream and reads it on another, with `between` in between.
fn write_then_read(acl: &Acl, between: impl FnOnce(Handle, Handle)) {
    let (writer, reader, buffer) = (acl.stream(), acl.stream(), acl.buffer(64));
    acl.fill(writer, buffer, 64, 1);
    between(writer, reader);
    acl.launch(reader, "read", buffer, 64, 0);
}

#[test]
fn race_names_both_sides_whichever_runs_first() {
    for reader_first in [false, true] {
        let acl = Acl::new();
        let (writer, reader, buffer) = (acl.stream(), acl.stream(), acl.buffer(64));
        acl.run_in_order(if reader_first { writer } else { reader }, || {
            acl.fill(writer, buffer, 32, 1);
            acl.launch(reader, "read", buffer.wrapping_byte_add(16), 48, 0);
        });
        assert_eq!(code!(acl, aclrtSynchronizeStream(reader)), 507000);
        let message = acl.message();
        let allocation = format!("bytes 16..32 of the 64-byte device allocation at {buffer:p}");
        for part in
            ["aclrtMemsetAsync on stream 1 writes", "kernel `read` on stream 2 reads", &allocation]
        {
            assert!(message.contains(part), "{message}");
        }
        ok!(acl, aclrtSynchronizeStream(reader));
    }
}

#[test]
fn every_kind_of_event_orders_streams() {
    let kinds: [fn(&Acl) -> Handle; 5] = [
        |acl| make!(acl, aclrtCreateEvent()),
        |acl| make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_SYNC)),
        |acl| make!(acl, aclrtCreateEventWithFlag(ACL_EVENT_EXTERNAL)),
        |acl| make!(acl, aclrtCreateEventExWithFlag(ACL_EVENT_IPC)),
        Acl::event,
    ];
    for create in kinds {
        let acl = Acl::new();
        write_then_read(&acl, |writer, reader| {
            let event = create(&acl);
            ok!(acl, aclrtRecordEvent(event, writer));
            ok!(acl, aclrtStreamWaitEvent(reader, event));
        });
        assert_eq!(acl.found(), []);
    }
}

#[test]
fn wait_on_an_unrecorded_ex_event_orders_nothing() {
    let acl = Acl::new();
    write_then_read(&acl, |writer, reader| {
        let event = acl.event();
        ok!(acl, aclrtStreamWaitEvent(reader, event));
        ok!(acl, aclrtRecordEvent(event, writer));
    });
    assert_eq!(acl.found(), [Race]);
}

#[test]
fn finished_work_is_ordered_only_once_the_host_has_asked() {
    for asks in [false, true] {
        let acl = Acl::new();
        write_then_read(&acl, |writer, _| {
            acl.emulator.wait_until_idle();
            asks.then(|| ok!(acl, aclrtStreamQuery(writer, &mut 0)));
        });
        assert_eq!(acl.found().is_empty(), asks);
    }
}

#[test]
fn host_callback_that_signals_a_thread_orders_its_later_work() {
    /// # Safety
    /// `sender` points to a live sender.
    unsafe extern "C" fn tell(sender: *mut c_void) {
        // SAFETY: as the caller promises.
        unsafe { &*sender.cast::<mpsc::Sender<()>>() }.send(()).unwrap();
    }
    let (acl, (mut sender, told)) = (Acl::new(), mpsc::channel::<()>());
    write_then_read(&acl, |writer, _| {
        ok!(acl, aclrtLaunchHostFunc(writer, Some(tell), (&raw mut sender).cast()));
        told.recv().unwrap();
    });
    assert_eq!(acl.found(), []);
}

#[test]
fn external_events_order_graphs_with_streams_and_each_other() {
    for with_wait in [true, false] {
        let acl = Acl::new();
        let (event, buffer) = (acl.event(), acl.buffer(64));
        let producer = acl.capture(|stream| {
            acl.fill(stream, buffer, 64, 1);
            ok!(acl, aclrtRecordEventWithFlag(event, stream, 1));
        });
        let consumer = acl.capture(|stream| {
            with_wait.then(|| ok!(acl, aclrtStreamWaitEventWithFlag(stream, event, 0, 1)));
            acl.launch(stream, "read", buffer, 64, 0);
        });
        let streams = [acl.stream(), acl.stream()];
        ok!(acl, aclmdlRIExecuteAsync(producer, streams[0]));
        ok!(acl, aclmdlRIExecuteAsync(consumer, streams[1]));
        assert_eq!(acl.found().is_empty(), with_wait);
    }
}

#[test]
fn unordered_replays_of_one_graph_race() {
    let acl = Acl::new();
    let (graph, first, second) = (acl.capture(|_| {}), acl.stream(), acl.stream());
    ok!(acl, aclmdlRIExecuteAsync(graph, first));
    acl.order(first, second);
    ok!(acl, aclmdlRIExecuteAsync(graph, second));
    assert_eq!(acl.found(), []);
    ok!(acl, aclmdlRIExecuteAsync(graph, first));
    assert_eq!(acl.found(), [Race]);
}

#[test]
fn value_wait_is_ordered_only_after_the_write_that_first_satisfied_it() {
    let acl = Acl::new();
    let (writer, reader, buffer, counter) =
        (acl.stream(), acl.stream(), acl.buffer(64), acl.buffer(8));
    acl.run_in_order(reader, || {
        ok!(acl, aclrtValueWrite(counter, 1, 0, writer));
        acl.fill(writer, buffer, 64, 1);
        ok!(acl, aclrtValueWrite(counter, 2, 0, writer));
        ok!(acl, aclrtValueWait(counter, 1, ACL_STREAM_WAIT_VALUE_GEQ, reader));
        acl.launch(reader, "read", buffer, 64, 0);
    });
    assert_eq!(acl.found(), [Race]);
}

#[test]
fn older_products_skip_a_wait_for_another_device() {
    for (product, waits) in [(Product::AtlasA2, true), (Product::AtlasInference, false)] {
        let acl = Acl::with(Emulator::builder().product(product));
        let (event, _held) = (acl.event(), acl.emulator.pause(null_mut()));
        ok!(acl, aclrtRecordEvent(event, null_mut()));
        ok!(acl, aclrtSetDevice(1));
        let waiter = acl.stream();
        ok!(acl, aclrtStreamWaitEvent(waiter, event));
        acl.emulator.wait_until_idle();
        let mut status = 0;
        ok!(acl, aclrtStreamQuery(waiter, &mut status));
        assert_eq!(status == ACL_STREAM_STATUS_NOT_READY, waits);
    }
}

#[test]
fn value_wait_compares_as_signed() {
    let acl = Acl::new();
    let (word, mut status) = (acl.buffer(8), 0);
    for (value, expected) in
        [(u64::MAX, ACL_STREAM_STATUS_COMPLETE), (1, ACL_STREAM_STATUS_NOT_READY)]
    {
        ok!(acl, aclrtValueWait(word, value, ACL_STREAM_WAIT_VALUE_GEQ, null_mut()));
        acl.emulator.wait_until_idle();
        ok!(acl, aclrtStreamQuery(null_mut(), &mut status));
        assert_eq!(status, expected);
    }
}

#[test]
fn wait_timeout_fails_the_stream_except_on_an_ipc_event() {
    let acl = Acl::new();
    let (recorder, on_ipc, ordinary) = (acl.stream(), acl.stream(), acl.stream());
    let ipc = make!(acl, aclrtCreateEventExWithFlag(ACL_EVENT_IPC));
    let held = acl.emulator.pause(recorder);
    for (stream, event) in [(on_ipc, ipc), (ordinary, acl.event())] {
        ok!(acl, aclrtRecordEvent(event, recorder));
        ok!(acl, aclrtStreamWaitEventWithTimeout(stream, event, 1));
        acl.emulator.wait_until_idle();
    }
    assert_eq!(code!(acl, aclrtSynchronizeStream(ordinary)), 107020);
    drop(held);
    ok!(acl, aclrtSynchronizeStream(on_ipc));
}
