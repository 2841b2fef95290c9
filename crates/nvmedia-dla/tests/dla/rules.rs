//! The rules of NVIDIA's reference, through the safe API.

use nvmedia_dla::SyncObjType::{Eof, EofPre, Pre, Sof, SofPre};
use nvmedia_dla::{Error, MAX_OBJECTS_PER_TYPE, MAX_PRE_FENCES, Result, Role};

use crate::support::{LONG, NOW, Rig, assert_refused};

#[test]
fn object_is_registered_once_as_one_type() -> Result<()> {
    let mut rig = Rig::new()?;
    let object = rig.registered(EofPre)?;
    for again in [EofPre, Eof] {
        assert_eq!(
            rig.engine.register(&object.clone(), again),
            Err(Error::AlreadyRegistered(EofPre))
        );
    }
    Ok(())
}

#[test]
fn duplicate_is_registered_separately() -> Result<()> {
    let mut rig = Rig::new()?;
    let duplicate = rig.registered(Eof)?.duplicate()?;
    assert_refused(rig.engine.set_eof_object(&duplicate), "its type: None");
    rig.engine.register(&duplicate, Eof)?;
    rig.engine.set_eof_object(&duplicate)
}

#[test]
fn seventeenth_object_of_a_type_is_refused() -> Result<()> {
    assert_eq!(MAX_OBJECTS_PER_TYPE, 16);
    let mut rig = Rig::new()?;
    for object_type in [Pre, Eof, Sof, EofPre, SofPre] {
        for _ in 0..16 {
            rig.registered(object_type)?;
        }
        assert_eq!(rig.registered(object_type).unwrap_err(), Error::TooManyObjects(object_type));
    }
    Ok(())
}

#[test]
fn object_reconciled_for_another_role_is_refused() -> Result<()> {
    let mut rig = Rig::new()?;
    let object = rig.object(Role::Waiter)?;
    assert_refused(rig.engine.register(&object, Eof), "cannot serve as Eof");
    rig.engine.register(&object, Pre)
}

#[test]
fn only_pre_types_give_pre_fences() -> Result<()> {
    for (eof_type, sof_type) in [(Eof, Sof), (EofPre, SofPre)] {
        let mut rig = Rig::new()?;
        let (eof, sof) = (rig.registered(eof_type)?, rig.registered(sof_type)?);
        rig.engine.set_eof_object(&eof)?;
        rig.engine.set_sof_object(&sof)?;
        rig.submit()?;
        let unregistered = rig.object(Role::Waiter)?.cpu_signaler()?.next_fence()?;
        for (fence, object_type) in [
            (rig.engine.eof_fence()?, Some(eof_type)),
            (rig.engine.sof_fence()?, Some(sof_type)),
            (unregistered, None),
        ] {
            match rig.engine.insert_pre_fence(&fence) {
                Err(Error::WrongObjectType { found, .. }) if found != Some(EofPre) => {
                    assert_eq!(found, object_type)
                }
                result => assert_eq!((result, object_type), (Ok(()), Some(EofPre))),
            }
        }
    }
    Ok(())
}

#[test]
fn only_eof_types_give_eof_fences() -> Result<()> {
    let mut rig = Rig::new()?;
    for object_type in [Pre, Sof, SofPre] {
        let object = rig.registered(object_type)?;
        assert_refused(rig.engine.set_eof_object(&object), "[Eof, EofPre]");
    }
    assert_refused(rig.engine.eof_fence(), "need `set_eof_object`");
    let eof = rig.set_eof()?;
    assert_refused(rig.engine.set_sof_object(&eof), "[Sof, SofPre]");
    Ok(())
}

#[test]
fn there_is_one_eof_object() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.set_eof()?;
    assert_refused(rig.set_eof(), "set already");
    Ok(())
}

#[test]
fn eof_object_is_set_before_the_first_submit() -> Result<()> {
    let mut late = Rig::new()?;
    late.submit()?;
    assert_refused(late.set_eof(), "before the first submit");

    let mut forgotten = Rig::new()?;
    forgotten.registered(Eof)?;
    assert_refused(forgotten.submit(), "call `set_eof_object`");
    Ok(())
}

#[test]
fn there_is_no_eof_fence_before_a_submit() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.set_eof()?;
    assert_refused(rig.engine.eof_fence(), "only after its submit");
    rig.submit()?;
    rig.engine.eof_fence()?.wait(LONG)
}

#[test]
fn ninth_pre_fence_is_refused_and_a_submit_consumes_them_all() -> Result<()> {
    assert_eq!(MAX_PRE_FENCES, 8);
    let mut rig = Rig::new()?;
    rig.set_eof()?;
    let mut signaler = rig.registered(Pre)?.cpu_signaler()?;
    for _frame in 0..2 {
        for _ in 0..8 {
            rig.engine.insert_pre_fence(&signaler.next_fence()?)?;
        }
        assert_eq!(
            rig.engine.insert_pre_fence(&signaler.next_fence()?),
            Err(Error::TooManyPreFences)
        );
        rig.submit()?;
        let end = rig.engine.eof_fence()?;
        for _ in 0..8 {
            assert_eq!(end.wait(NOW), Err(Error::Timeout(NOW)));
            signaler.signal()?;
        }
        end.wait(LONG)?;
        signaler.signal()?;
    }
    Ok(())
}

#[test]
fn start_of_frame_is_unsupported_on_1_1_and_1_2() -> Result<()> {
    for minor in [1, 2] {
        let mut rig = Rig::with_minor_version(minor)?;
        let object = rig.object(Role::Signaler)?;
        for result in [
            rig.engine.register(&object, Sof),
            rig.engine.set_sof_object(&object),
            rig.engine.sof_fence().map(drop),
        ] {
            assert!(matches!(result, Err(Error::Unsupported(_))), "{result:?}");
        }
    }
    Ok(())
}

#[test]
fn start_of_frame_expires_between_the_pre_fence_and_the_end_on_1_6() -> Result<()> {
    let mut rig = Rig::with_minor_version(6)?;
    let object = rig.registered(Sof)?;
    rig.engine.set_sof_object(&object)?;
    rig.set_eof()?;
    assert_refused(rig.engine.sof_fence(), "only after its submit");
    let mut signaler = rig.submit_gated()?;
    let (start, end) = (rig.engine.sof_fence()?, rig.engine.eof_fence()?);
    assert_eq!(start.wait(NOW), Err(Error::Timeout(NOW)));
    signaler.signal()?;
    start.wait(LONG)?;
    rig.emulator.set_paused(true);
    assert_eq!(end.wait(NOW), Err(Error::Timeout(NOW)));
    rig.emulator.set_paused(false);
    end.wait(LONG)
}

#[test]
fn objects_of_two_runtimes_do_not_mix() -> Result<()> {
    let (mut rig, other) = (Rig::new()?, Rig::new()?);
    let reason = "different runtimes";
    assert_refused(rig.engine.register(&other.object(Role::Waiter)?, Pre), reason);
    assert_refused(rig.engine.sync_attrs(&other.module, Role::Waiter), reason);
    assert_refused(rig.engine.register_input(&other.output), reason);
    assert_refused(rig.engine.submit(&[&other.input], &[&rig.output]), reason);
    assert_refused(rig.module.reconcile(&[&other.module.empty_attrs()?]), reason);
    Ok(())
}
