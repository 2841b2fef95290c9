//! NvSciSync on its own.

use std::thread;
use std::time::Duration;

use nvmedia_dla::{Error, Result, Role, SyncObj};
use nvmedia_dla_emu::{Emulator, Failure};

use crate::support::{NOW, Rig, assert_clean, assert_refused};

fn cpu_object(emulator: &Emulator) -> Result<SyncObj> {
    let module = emulator.runtime()?.sync_module()?;
    module.reconcile(&[&module.cpu_attrs(Role::SignalerWaiter)?])?.alloc()
}

#[test]
fn fences_expire_in_order() -> Result<()> {
    let mut signaler = cpu_object(&Emulator::new())?.cpu_signaler()?;
    assert_refused(signaler.signal(), "no fence to signal");
    let (first, second) = (signaler.next_fence()?, signaler.next_fence()?);
    signaler.signal()?;
    first.wait(NOW)?;
    let brief = Duration::from_nanos(1);
    assert_eq!(second.wait(brief), Err(Error::Timeout(brief)));
    drop(signaler);
    second.wait(NOW)
}

#[test]
fn clone_duplicates_and_drop_clears() -> Result<()> {
    let emulator = Emulator::new();
    let fence = cpu_object(&emulator)?.cpu_signaler()?.next_fence()?;
    let before = emulator.calls().len();
    let copy = fence.clone();
    drop(fence);
    assert_eq!(emulator.calls()[before..], ["NvSciSyncFenceDup", "NvSciSyncFenceClear"]);
    copy.wait(NOW)?;
    drop(copy);
    assert_clean(&emulator);
    Ok(())
}

#[test]
fn clone_survives_a_failed_duplication() -> Result<()> {
    let emulator = Emulator::new();
    let mut signaler = cpu_object(&emulator)?.cpu_signaler()?;
    let fence = signaler.next_fence()?;
    emulator.fail_call(emulator.calls().len(), Failure::BeforeEffect);
    let copy = fence.clone();
    drop(fence);
    assert_eq!(copy.wait(NOW), Err(Error::Timeout(NOW)));
    drop((signaler, copy));
    assert_clean(&emulator);
    Ok(())
}

#[test]
fn concurrent_waits_get_a_context_each() -> Result<()> {
    let emulator = Emulator::new();
    let mut signaler = cpu_object(&emulator)?.cpu_signaler()?;
    let fence = signaler.next_fence()?;
    let count = |name| emulator.calls().into_iter().filter(|&call| call == name).count();
    thread::scope(|scope| {
        let waiters = [(); 3].map(|()| scope.spawn(|| fence.wait(Duration::MAX)));
        emulator.wait_until_blocked(3);
        signaler.signal()?;
        waiters.into_iter().try_for_each(|waiter| waiter.join().unwrap())
    })?;
    fence.wait(NOW)?;
    assert_eq!(count("NvSciSyncCpuWaitContextAlloc"), 3);
    Ok(())
}

#[test]
fn timeline_has_one_cpu_signaler_at_a_time() -> Result<()> {
    let object = cpu_object(&Emulator::new())?;
    let signaler = object.cpu_signaler()?;
    assert_refused(object.duplicate()?.cpu_signaler(), "already has");
    drop(signaler);
    object.cpu_signaler().map(drop)
}

#[test]
fn cpu_needs_the_role_that_it_plays() -> Result<()> {
    let rig = Rig::new()?;
    assert_refused(rig.object(Role::Signaler)?.cpu_signaler()?.next_fence(), "Role::Signaler");
    let fence = rig.object(Role::Waiter)?.cpu_signaler()?.next_fence()?;
    assert_refused(fence.wait(NOW), "Role::Waiter");
    Ok(())
}

#[test]
fn lists_that_cannot_be_reconciled_are_refused_without_a_leak() -> Result<()> {
    let emulator = Emulator::new();
    {
        let runtime = emulator.runtime()?;
        let (module, other) = (runtime.sync_module()?, runtime.sync_module()?);
        let signaler = module.cpu_attrs(Role::Signaler)?;
        assert_refused(module.reconcile(&[&signaler, &signaler]), "ReconciliationFailed");
        assert_refused(module.reconcile(&[]), "one or more");
        assert_refused(other.reconcile(&[&signaler]), "of this module");
    }
    assert_clean(&emulator);
    Ok(())
}
