//! Pausing, injecting errors, limits, and the lives of instances.

use std::ptr::{null_mut, without_provenance_mut};
use std::thread;
use std::time::Duration;

use aclrt::sys::*;
use aclrt_emu::{Emulator, Fault, Product, RecordLayout, Release};

use crate::acl::{Acl, code, make, ok};

#[test]
fn synchronize_blocks_until_a_paused_stream_resumes() {
    let acl = Acl::new();
    let (stream, buffer) = (acl.stream(), acl.buffer(4));
    let held = acl.emulator.pause(stream);
    acl.fill(stream, buffer, 4, 5);
    let emulator = acl.emulator.clone();
    let resumer = thread::spawn(move || (emulator.wait_until_blocked(), drop(held)).0);
    ok!(acl, aclrtSynchronizeStream(stream));
    assert_eq!(resumer.join().unwrap(), "aclrtSynchronizeStream");
    assert_eq!(acl.fetch(buffer, 4), [5; 4]);
}

#[test]
fn seed_decides_the_interleaving() {
    let winner = |seed| {
        let acl = Acl::with(Emulator::builder().seed(seed));
        let (buffer, held) = (acl.buffer(1), acl.emulator.pause_all());
        (0..4).for_each(|value| acl.fill(acl.stream(), buffer, 1, value));
        drop(held);
        acl.emulator.wait_until_idle();
        acl.fetch(buffer, 1)[0]
    };
    let winners: Vec<_> = (0..32).map(winner).collect();
    assert!((0..4).all(|value| winners.contains(&value)), "{winners:?}");
    assert_eq!(winners, (0..32).map(winner).collect::<Vec<_>>());
}

#[test]
fn fault_strikes_the_chosen_call_before_or_after_its_effect() {
    let acl = Acl::new();
    let create = || code!(acl, aclrtCreateStream(&mut null_mut()));
    acl.emulator.inject(Fault::call("aclrtCreateStream", 507899).nth(2));
    assert_eq!([create(), create(), create()], [0, 507899, 0]);
    assert_eq!(acl.emulator.live().streams, 2);

    acl.emulator.inject(Fault::any_call(507010).after_effect().always());
    assert_eq!([create(), create()], [507010; 2]);
    assert!(acl.message().contains("injected"));
    acl.emulator.clear_faults();
    assert_eq!(create(), 0);
    let emulator = &acl.emulator;
    assert_eq!(
        (emulator.live().streams, emulator.faults_fired(), emulator.calls_to("aclrtCreateStream")),
        (5, 3, 6)
    );
}

#[test]
fn fault_for_one_thread_neither_strikes_nor_counts_another() {
    let acl = Acl::new();
    let count = || code!(acl, aclrtGetDeviceCount(&mut 0));
    acl.emulator.inject(Fault::any_call(507899).nth(2).on_this_thread());
    let elsewhere = thread::scope(|scope| scope.spawn(|| [count(), count()]).join().unwrap());
    assert_eq!((elsewhere, [count(), count()]), ([0, 0], [0, 507899]));
}

#[test]
fn failed_task_is_reported_once_and_later_tasks_run() {
    let acl = Acl::new();
    let (stream, buffer) = (acl.stream(), acl.buffer(2));
    acl.emulator.fail_next_task(stream, 507015);
    acl.fill(stream, buffer, 2, 1);
    acl.fill(stream, buffer, 1, 2);
    assert_eq!(code!(acl, aclrtSynchronizeStream(stream)), 507015);
    ok!(acl, aclrtSynchronizeStream(stream));
    assert_eq!(acl.fetch(buffer, 2), [2, 0]);
}

#[test]
fn stop_on_failure_stops_the_whole_context_for_good() {
    let acl = Acl::new();
    let (stream, other, buffer) = (acl.stream(), acl.stream(), acl.buffer(1));
    ok!(acl, aclrtSetStreamFailureMode(other, 1));
    acl.emulator.fail_any_task(507015);
    acl.fill(stream, buffer, 1, 1);
    for stream in [stream, stream, other] {
        assert_eq!(code!(acl, aclrtSynchronizeStream(stream)), 507015);
    }
    assert_eq!(code!(acl, aclrtMemsetAsync(buffer, 1, 0, 1, other)), 507015);
    ok!(acl, aclrtDestroyStream(stream));
}

#[test]
fn abort_discards_a_stalled_replay_and_frees_its_graph() {
    let acl = Acl::new();
    let (stream, buffer) = (acl.stream(), acl.buffer(8));
    let graph =
        acl.capture(|stream| ok!(acl, aclrtValueWait(buffer, 1, ACL_STREAM_WAIT_VALUE_EQ, stream)));
    ok!(acl, aclmdlRIExecuteAsync(graph, stream));
    ok!(acl, aclmdlRIExecuteAsync(graph, stream));
    acl.emulator.wait_until_idle();
    ok!(acl, aclrtStreamAbort(stream));
    ok!(acl, aclmdlRIDestroy(graph));
    ok!(acl, aclrtFree(buffer));
    ok!(acl, aclrtSynchronizeStream(stream));
}

#[test]
fn record_at_the_slot_limit_waits_for_a_release_and_fails_without_one() {
    let acl = Acl::with(
        Emulator::builder()
            .product(Product::AtlasInference)
            .stall_timeout(Duration::from_millis(50)),
    );
    let (stream, event) = (acl.stream(), acl.event());
    let held = acl.emulator.pause(stream);
    (0..1023).for_each(|_| ok!(acl, aclrtRecordEvent(event, stream)));
    assert_eq!(code!(acl, aclrtRecordEvent(event, stream)), 207007);
    drop(held);
    (0..5000).for_each(|_| ok!(acl, aclrtRecordEvent(event, stream)));
}

#[test]
fn graphs_count_against_the_stream_limit() {
    let acl = Acl::new();
    let (graph, stream) = (acl.capture(|_| {}), acl.stream());
    acl.emulator.set_stream_limit(2);
    assert_eq!(code!(acl, aclmdlRICaptureBegin(stream, 0)), 207005);
    ok!(acl, aclmdlRIDestroy(graph));
    ok!(acl, aclmdlRICaptureBegin(stream, 0));
}

#[test]
fn whole_device_can_be_allocated_and_filled() {
    const LEN: usize = (64 << 30) - 32;
    let acl = Acl::new();
    let all = acl.buffer(LEN);
    assert_eq!(code!(acl, aclrtMalloc(&mut null_mut(), 1, 0)), 207001);
    let end = all.wrapping_byte_add(LEN - 8);
    ok!(acl, aclrtMemsetD32(end, 4, 0x0403_0201, 1));
    assert_eq!(acl.fetch(end.wrapping_byte_add(1), 4), [2, 3, 4, 0]);
}

#[test]
fn each_release_lacks_the_functions_of_later_ones() {
    let offered = Release::ALL.iter().map(|&release| {
        let library = Emulator::builder().release(release).build().library();
        [c"aclInit", c"aclrtLaunchKernelWithArgsArray", c"aclrtRecordEventWithFlag"]
            .map(|name| library.symbol(name).is_some())
    });
    let expected =
        [[true, false, false], [true, false, false], [true, true, false], [true, true, true]];
    assert_eq!(offered.collect::<Vec<_>>(), expected);
    assert!(Emulator::builder().without("aclInit").build().library().api().aclInit.is_none());
}

#[test]
fn record_parameters_come_in_the_chosen_layout() {
    let layouts = [
        (RecordLayout::Shipped, [1, 1, 0]),
        (RecordLayout::Beta, [1, 0, 0]),
        (RecordLayout::Documented, [1, 0, 1]),
    ];
    for (layout, words) in layouts {
        let acl = Acl::with(Emulator::builder().record_layout(layout));
        let event = acl.event();
        let graph = acl.capture(|stream| ok!(acl, aclrtRecordEventWithFlag(event, stream, 1)));
        let (mut stream, mut task, mut params) =
            (null_mut(), null_mut(), aclmdlRITaskParams::default());
        ok!(acl, aclmdlRIGetStreams(graph, &mut stream, &mut 1));
        ok!(acl, aclmdlRIGetTasksByStream(stream, &mut task, &mut 1));
        ok!(acl, aclmdlRITaskGetParams(task, &mut params));
        // SAFETY: the call filled the whole union.
        let union: [u32; 32] = bytemuck::cast(unsafe { params.__bindgen_anon_1.rsv2 });
        assert_eq!(union[2..5], words);
    }
}

#[test]
fn instances_share_neither_objects_nor_findings() {
    let (first, second) = (Acl::new(), Acl::new());
    assert_eq!(code!(second, aclrtDestroyStream(first.stream())), 107017);
    first.launch(null_mut(), "read", without_provenance_mut(8), 1, 0);
    assert_eq!((first.found().len(), second.found().len()), (1, 0));
    ok!(second, aclrtSynchronizeDevice());
}

#[test]
fn instances_with_stuck_work_go_away_and_give_back_their_entry_points() {
    for _ in 0..1200 {
        let acl = Acl::new();
        let notify = make!(acl, aclrtCreateNotify(0));
        ok!(acl, aclrtWaitAndResetNotify(notify, null_mut(), 0));
        assert_eq!(acl.emulator.calls(), 4);
    }
}

#[test]
fn library_keeps_its_instance_alive() {
    let library = Emulator::builder().devices(5).build().library();
    let mut count = 0;
    // SAFETY: `count` outlives the call.
    let code = unsafe { library.api().aclrtGetDeviceCount.unwrap()(&mut count) };
    assert_eq!((code, count), (0, 5));
}

#[test]
fn order_holds_along_a_chain_of_every_stream_the_product_has() {
    let acl = Acl::new();
    let (streams, buffer): (Vec<_>, _) = ((0..1984).map(|_| acl.stream()).collect(), acl.buffer(1));
    assert_eq!(code!(acl, aclrtCreateStream(&mut null_mut())), 207005);
    for (index, pair) in streams.windows(2).enumerate() {
        acl.order(pair[0], pair[1]);
        acl.fill(pair[1], buffer, 1, index as u8);
    }
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!(acl.fetch(buffer, 1), [(1982 % 256) as u8]);
}

#[test]
#[should_panic(expected = "0 means success")]
fn success_cannot_be_injected_into_a_call() {
    Emulator::new().inject(Fault::call("aclrtMallocHost", 0));
}

#[test]
#[should_panic(expected = "0 means success")]
fn success_cannot_be_injected_into_a_task() {
    Emulator::new().fail_any_task(0);
}
