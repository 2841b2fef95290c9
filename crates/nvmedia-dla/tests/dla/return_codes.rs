//! Each return code in NVIDIA's 1.1 reference, from the emulator's C functions.

use std::ptr::{null, null_mut};

use nvmedia_dla::sys::*;
use nvmedia_dla::{Result, Role, SyncObj, SyncObjType};

use crate::support::Rig;

const OK: NvMediaStatus = NVMEDIA_STATUS_OK;
const BAD: NvMediaStatus = NVMEDIA_STATUS_BAD_PARAMETER;
const NOT_SUPPORTED: NvMediaStatus = NVMEDIA_STATUS_NOT_SUPPORTED;
const ERROR: NvMediaStatus = NVMEDIA_STATUS_ERROR;

/// Asserts the status of each call in turn.
macro_rules! returns {
    ($($status:ident: $call:expr;)*) => {$(
        // SAFETY: the emulator checks handles, and every other pointer is null or to a local.
        assert_eq!(unsafe { $call }, $status, stringify!($call));
    )*};
}

fn destroyed_engine(rig: &Rig) -> Result<*mut NvMediaDla> {
    Ok(rig.runtime.engine(1, &nvmedia_dla_emu::loadable(1, 1, 4))?.as_raw())
}

#[test]
fn get_version() -> Result<()> {
    let rig = Rig::with_minor_version(1)?;
    let get = rig.runtime.functions().NvMediaDlaNvSciSyncGetVersion.unwrap();
    let mut version = NvMediaVersion::default();
    returns! {
        OK: get(&mut version);
        BAD: get(null_mut());
    }
    assert_eq!((version.major, version.minor), (1, 1));
    Ok(())
}

#[test]
fn fill_attr_list() -> Result<()> {
    let rig = Rig::new()?;
    let fill = rig.runtime.functions().NvMediaDlaFillNvSciSyncAttrList.unwrap();
    let (empty, with_permission) = (rig.module.empty_attrs()?, rig.module.cpu_attrs(Role::Waiter)?);
    let dla = rig.engine.as_raw();
    returns! {
        OK: fill(dla, empty.as_raw(), NVMEDIA_WAITER);
        BAD: fill(dla, null_mut(), NVMEDIA_WAITER);
        BAD: fill(dla, with_permission.as_raw(), NVMEDIA_WAITER);
    }
    Ok(())
}

#[test]
fn register() -> Result<()> {
    let mut rig = Rig::new()?;
    let register = rig.runtime.functions().NvMediaDlaRegisterNvSciSyncObj.unwrap();
    let cpu_only =
        rig.module.reconcile(&[&rig.module.cpu_attrs(Role::SignalerWaiter)?])?.alloc()?;
    let (dla, object) = (rig.engine.as_raw(), rig.object(Role::SignalerWaiter)?);
    for _ in 0..16 {
        rig.registered(SyncObjType::Pre)?;
    }
    returns! {
        BAD: register(null_mut(), NVMEDIA_EOFSYNCOBJ, object.as_raw());
        BAD: register(dla, 5, object.as_raw());
        NOT_SUPPORTED: register(dla, NVMEDIA_EOFSYNCOBJ, cpu_only.as_raw());
        ERROR: register(dla, NVMEDIA_PRESYNCOBJ, object.as_raw());
        OK: register(dla, NVMEDIA_EOFSYNCOBJ, object.as_raw());
        ERROR: register(dla, NVMEDIA_SOFSYNCOBJ, object.as_raw());
    }
    Ok(())
}

#[test]
fn unregister() -> Result<()> {
    let rig = Rig::new()?;
    let functions = rig.runtime.functions();
    let register = functions.NvMediaDlaRegisterNvSciSyncObj.unwrap();
    let unregister = functions.NvMediaDlaUnregisterNvSciSyncObj.unwrap();
    let (dla, destroyed) = (rig.engine.as_raw(), destroyed_engine(&rig)?);
    let object = rig.object(Role::Waiter)?;
    returns! {
        OK: register(dla, NVMEDIA_PRESYNCOBJ, object.as_raw());
        BAD: unregister(null_mut(), object.as_raw());
        OK: unregister(dla, object.as_raw());
        BAD: unregister(dla, object.as_raw());
        ERROR: unregister(destroyed, object.as_raw());
    }
    Ok(())
}

/// The functions for the start and the end of a frame list the same codes.
fn set_object_and_get_fence(object_type: SyncObjType, other_type: SyncObjType) -> Result<()> {
    let mut rig = Rig::new()?;
    let functions = *rig.runtime.functions();
    let (set, get) = match object_type {
        SyncObjType::Sof | SyncObjType::SofPre => {
            (functions.NvMediaDlaSetNvSciSyncObjforSOF, functions.NvMediaDlaGetSOFNvSciSyncFence)
        }
        _ => (functions.NvMediaDlaSetNvSciSyncObjforEOF, functions.NvMediaDlaGetEOFNvSciSyncFence),
    };
    let (set, get, submit) = (set.unwrap(), get.unwrap(), functions.NvMediaDlaSubmit.unwrap());
    let objects =
        [rig.registered(object_type)?, rig.registered(other_type)?, rig.object(Role::Signaler)?];
    let [object, other, unregistered] = objects.each_ref().map(SyncObj::as_raw);
    let (dla, destroyed) = (rig.engine.as_raw(), destroyed_engine(&rig)?);
    let mut data = NvMediaDlaData::default();
    data.pointer.tensor = rig.output.as_raw();
    let args = NvMediaDlaArgs { dlaData: &mut data, numArgs: 1 };
    let mut fence = NvSciSyncFence::default();
    returns! {
        BAD: set(null_mut(), object);
        BAD: set(dla, other);
        BAD: set(dla, unregistered);
        OK: set(dla, object);
        ERROR: get(dla, object, &mut fence);
        OK: submit(dla, &args, null(), &args, 0);
        BAD: get(null(), object, &mut fence);
        BAD: get(destroyed, object, &mut fence);
        BAD: get(dla, object, null_mut());
        BAD: get(dla, other, &mut fence);
        BAD: get(dla, unregistered, &mut fence);
        OK: get(dla, object, &mut fence);
    }
    assert_ne!(fence.payload, [0; 6]);
    Ok(())
}

#[test]
fn set_eof_object_and_get_eof_fence() -> Result<()> {
    set_object_and_get_fence(SyncObjType::Eof, SyncObjType::Sof)?;
    set_object_and_get_fence(SyncObjType::EofPre, SyncObjType::Pre)
}

#[test]
fn set_sof_object_and_get_sof_fence() -> Result<()> {
    set_object_and_get_fence(SyncObjType::Sof, SyncObjType::Eof)?;
    set_object_and_get_fence(SyncObjType::SofPre, SyncObjType::Pre)
}

#[test]
fn sof_functions_are_unsupported_in_version_1_1() -> Result<()> {
    let rig = Rig::with_minor_version(1)?;
    let (functions, dla) = (rig.runtime.functions(), rig.engine.as_raw());
    let object = rig.object(Role::Signaler)?;
    let mut fence = NvSciSyncFence::default();
    returns! {
        NOT_SUPPORTED: functions.NvMediaDlaSetNvSciSyncObjforSOF.unwrap()(dla, object.as_raw());
        NOT_SUPPORTED: functions.NvMediaDlaGetSOFNvSciSyncFence.unwrap()(dla, object.as_raw(), &mut fence);
    }
    Ok(())
}

#[test]
fn insert_pre_fence() -> Result<()> {
    let mut rig = Rig::new()?;
    let insert = rig.runtime.functions().NvMediaDlaInsertPreNvSciSyncFence.unwrap();
    rig.set_eof()?;
    rig.submit()?;
    let of_eof_object = rig.engine.eof_fence()?;
    let unregistered = rig.object(Role::Waiter)?.cpu_signaler()?.next_fence()?;
    let fence = rig.registered(SyncObjType::Pre)?.cpu_signaler()?.next_fence()?;
    let (dla, destroyed) = (rig.engine.as_raw(), destroyed_engine(&rig)?);
    returns! {
        BAD: insert(null_mut(), fence.as_raw());
        BAD: insert(destroyed, fence.as_raw());
        BAD: insert(dla, null());
        BAD: insert(dla, of_eof_object.as_raw());
        BAD: insert(dla, unregistered.as_raw());
    }
    for _ in 0..8 {
        returns! { OK: insert(dla, fence.as_raw()); }
    }
    returns! { NOT_SUPPORTED: insert(dla, fence.as_raw()); }
    Ok(())
}

#[test]
fn unregistering_and_destroying_out_of_order_are_faults() -> Result<()> {
    let mut rig = Rig::new()?;
    let functions = *rig.runtime.functions();
    let object = rig.set_eof()?;
    rig.submit()?;
    returns! {
        OK: functions.NvMediaDlaUnregisterNvSciSyncObj.unwrap()(rig.engine.as_raw(), object.as_raw());
        OK: functions.NvMediaDlaDestroy.unwrap()(rig.engine.as_raw());
    }
    let expected = [
        "NvMediaDlaUnregisterNvSciSyncObj: a task uses the object",
        "NvMediaDlaDestroy: the engine has work left",
        "NvMediaDlaDestroy: objects or tensors are still registered",
    ];
    assert_eq!(rig.emulator.faults(), expected);
    Ok(())
}
