//! Teardown in any order, and after any failure.

use std::any::Any;
use std::{mem, thread};

use nvmedia_dla::{Error, Result, SyncObjType, Version};
use nvmedia_dla_emu::{Emulator, Failure, loadable};

use crate::pipeline;
use crate::support::{NOW, Rig, assert_clean, logged_by};

#[test]
fn teardown_waits_then_unregisters_then_destroys() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.set_eof()?;
    rig.registered(SyncObjType::Pre)?;
    rig.emulator.set_paused(true);
    rig.submit()?;
    let before = rig.emulator.calls().len();
    let dropper = thread::spawn(move || drop(rig.engine));
    rig.emulator.wait_until_blocked(1);
    rig.emulator.set_paused(false);
    dropper.join().unwrap();

    let mut calls = rig.emulator.calls().split_off(before);
    calls.dedup();
    let expected = [
        "NvMediaTensorGetStatus",
        "NvMediaDlaUnregisterNvSciSyncObj",
        "NvMediaDlaDataUnregister",
        "NvMediaDlaRemoveLoadable",
        "NvMediaDlaLoadableDestroy",
        "NvMediaDlaDestroy",
        "NvSciSyncObjFree",
    ];
    assert_eq!(calls, expected);
    assert_eq!(rig.output.read(NOW)?, [1; 4]);
    assert_eq!(rig.emulator.faults(), [""; 0]);
    Ok(())
}

/// Two chained engines behind a fence that has not been signaled.
fn busy_pipeline() -> Result<(Emulator, Vec<Box<dyn Any>>)> {
    let mut rig = Rig::new()?;
    let mut second = rig.runtime.engine(1, &loadable(1, 1, 4))?;
    let handover = rig.registered(SyncObjType::EofPre)?;
    rig.engine.set_eof_object(&handover)?;
    second.register(&handover, SyncObjType::Pre)?;
    second.register_input(&rig.output)?;
    let result = second.alloc_output(0)?;
    let signaler = rig.submit_gated()?;
    let fence = rig.engine.eof_fence()?;
    second.insert_pre_fence(&fence)?;
    second.submit(&[&rig.output], &[&result])?;
    let parts: Vec<Box<dyn Any>> = vec![
        Box::new(rig.engine),
        Box::new(second),
        Box::new(signaler),
        Box::new((handover, fence)),
        Box::new((rig.input, rig.output, result)),
        Box::new((rig.module, rig.runtime)),
    ];
    Ok((rig.emulator, parts))
}

#[test]
fn every_drop_order_releases_everything() -> Result<()> {
    for mut order in 0..(1..=6).product::<usize>() {
        let (emulator, mut parts) = busy_pipeline()?;
        while !parts.is_empty() {
            let choices = parts.len();
            parts.remove(order % choices);
            order /= choices;
        }
        assert_clean(&emulator);
    }
    Ok(())
}

#[test]
fn forgetting_any_part_frees_nothing_in_use() -> Result<()> {
    for forgotten in 0..6 {
        let (emulator, mut parts) = busy_pipeline()?;
        mem::forget(parts.remove(forgotten));
        drop(parts);
        assert_eq!(emulator.faults(), [""; 0]);
    }
    Ok(())
}

#[test]
fn panic_releases_everything() -> Result<()> {
    let (emulator, parts) = busy_pipeline()?;
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || {
        let _parts = parts;
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(unwound.is_err());
    assert_clean(&emulator);
    Ok(())
}

#[test]
fn opening_an_engine_finishes_a_deferred_teardown() -> Result<()> {
    let mut rig = Rig::new()?;
    let mut signaler = rig.submit_gated()?;
    let ((), log) = logged_by(|| drop(rig.engine));
    assert!(log.contains("stays allocated"), "{log}");
    signaler.signal()?;
    assert!(!rig.emulator.calls().contains(&"NvMediaDlaDestroy"));
    let _next = rig.runtime.engine(0, &loadable(1, 1, 4))?;
    assert!(rig.emulator.calls().contains(&"NvMediaDlaDestroy"));
    Ok(())
}

#[test]
fn work_that_cannot_finish_is_leaked_and_logged() -> Result<()> {
    for explicit in [true, false] {
        let mut rig = Rig::new()?;
        rig.set_eof()?;
        rig.emulator.set_paused(true);
        rig.submit()?;
        rig.engine.set_teardown_timeout(NOW);
        let (emulator, live) = (rig.emulator.clone(), rig.emulator.live_objects());
        let ((), log) = logged_by(move || {
            let Rig { engine, .. } = { rig };
            if explicit {
                assert_eq!(engine.close(), Err(Error::Timeout(NOW)));
            }
        });
        assert!(log.contains("leaking a DLA engine"), "{log}");
        assert_eq!((emulator.faults(), emulator.live_objects()), (vec![], live));
    }
    Ok(())
}

#[test]
fn pipeline_runs_on_every_version() -> Result<()> {
    for minor in 1..=6 {
        let emulator = Emulator::with_version(Version::new(1, minor));
        pipeline::run(&emulator.runtime()?, &loadable(1, 1, 8), 1, 20)?;
        assert_clean(&emulator);
    }
    Ok(())
}

#[test]
fn pipeline_survives_each_call_failing() -> Result<()> {
    let run = |emulator: &Emulator| pipeline::run(&emulator.runtime()?, &loadable(1, 1, 8), 1, 2);
    let reference = Emulator::new();
    run(&reference)?;
    for (index, call) in reference.calls().into_iter().enumerate() {
        let ends_with = |suffixes: &[&str]| suffixes.iter().any(|suffix| call.ends_with(suffix));
        for failure in [Failure::BeforeEffect, Failure::AfterEffect] {
            let emulator = Emulator::new();
            emulator.fail_call(index, failure);
            let (result, log) = logged_by(|| run(&emulator));
            let case = format!("{call} (call {index}) failing {failure:?}: {result:?}");

            let infallible = ends_with(&["Free", "Close", "Clear", "Unlock", "TensorDestroy"])
                || (call == "NvMediaDlaCreate" && failure == Failure::AfterEffect);
            assert_eq!(result.is_ok(), infallible, "{case}");
            assert_eq!(emulator.faults(), [""; 0], "{case}");
            // A constructor that reports failure has given no handle that could be freed.
            let orphans = usize::from(
                failure == Failure::AfterEffect
                    && ends_with(&["Open", "Create", "Alloc", "Reconcile", "FromNvSciBuf"]),
            );
            assert!(emulator.live_objects() <= orphans || log.contains("leaking"), "{case}");
        }
    }
    Ok(())
}
