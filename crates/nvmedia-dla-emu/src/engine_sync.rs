//! The nine functions of NvMedia DLA's synchronisation interface.

use nvmedia_dla::sys::*;

use crate::engine::Engine;
use crate::machine::{Id, Outcome, State, enter, require, slot_handle};
use crate::sci_sync::{Needs, Point, SIGNAL, SyncObj, WAIT, fence_id};

const BAD: NvMediaStatus = NVMEDIA_STATUS_BAD_PARAMETER;
const ERROR: NvMediaStatus = NVMEDIA_STATUS_ERROR;
const NOT_SUPPORTED: NvMediaStatus = NVMEDIA_STATUS_NOT_SUPPORTED;
const MAX_OBJECTS_PER_TYPE: usize = 16;

/// What an engine signals at the start or the end of a frame.
#[derive(Debug, Default)]
pub struct Edge {
    pub object: Option<Id>,
    pub latest: Option<Point>,
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

impl State {
    /// The engine's edge on that side, if `object` is registered for it.
    fn edge(&mut self, dla: Id, side: Side, object: Id) -> Outcome<&mut Edge> {
        // NVIDIA calls it unsupported there, without naming the status.
        require(matches!(side, Side::End) || !self.is_drive_os_5(), NOT_SUPPORTED)?;
        let engine = self.get::<Engine>(dla)?;
        match (side, engine.objects.get(&object).copied()) {
            (Side::Start, Some(NVMEDIA_SOFSYNCOBJ | NVMEDIA_SOF_PRESYNCOBJ)) => Ok(&mut engine.sof),
            (Side::End, Some(NVMEDIA_EOFSYNCOBJ | NVMEDIA_EOF_PRESYNCOBJ)) => Ok(&mut engine.eof),
            _ => Err(BAD),
        }
    }

    fn set_object(&mut self, dla: Id, side: Side, object: Id) -> Outcome {
        let has_other = self.edge(dla, side, object)?.object.is_some_and(|set| set != object);
        if has_other || self.get::<Engine>(dla)?.has_submitted {
            self.fault("only one object may be set, before the first submit");
            return Err(ERROR);
        }
        self.edge(dla, side, object)?.object = Some(object);
        Ok(())
    }

    fn latest_fence(
        &mut self,
        dla: Id,
        side: Side,
        object: Id,
        out: Option<&mut NvSciSyncFence>,
    ) -> Outcome {
        let latest = self.edge(dla, side, object)?.latest.filter(|point| point.object == object);
        self.fill_fence(out.ok_or(BAD)?, latest.ok_or(ERROR)?)
    }
}

pub fn version(slot: usize, out: Option<&mut NvMediaVersion>) -> NvMediaStatus {
    enter("NvMediaDlaNvSciSyncGetVersion", slot_handle(slot), |state| {
        let out = out.ok_or(BAD)?;
        (out.major, out.minor) = (state.version.major, state.version.minor);
        if !state.is_drive_os_5() {
            out.patch = 0;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaFillNvSciSyncAttrList(
    dla: *const NvMediaDla,
    list: NvSciSyncAttrList,
    role: NvMediaNvSciSyncClientType,
) -> NvMediaStatus {
    enter("NvMediaDlaFillNvSciSyncAttrList", dla.addr(), |state| {
        state.get::<Engine>(dla.addr())?;
        let permission = match role {
            NVMEDIA_SIGNALER => SIGNAL,
            NVMEDIA_WAITER => WAIT,
            NVMEDIA_SIGNALER_WAITER => SIGNAL | WAIT,
            _ => return Err(BAD),
        };
        let needs = state.get::<Needs>(list.addr())?;
        require(needs.permission.is_none(), BAD)?;
        (needs.permission, needs.dla) = (Some(permission), true);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaRegisterNvSciSyncObj(
    dla: *mut NvMediaDla,
    kind: NvMediaNvSciSyncObjType,
    object: NvSciSyncObj,
) -> NvMediaStatus {
    enter("NvMediaDlaRegisterNvSciSyncObj", dla.addr(), |state| {
        let needed = match kind {
            NVMEDIA_PRESYNCOBJ => WAIT,
            NVMEDIA_EOFSYNCOBJ | NVMEDIA_SOFSYNCOBJ => SIGNAL,
            NVMEDIA_EOF_PRESYNCOBJ | NVMEDIA_SOF_PRESYNCOBJ => SIGNAL | WAIT,
            _ => return Err(BAD),
        };
        let timeline = state.get::<SyncObj>(object.addr())?.0;
        let granted = state.timelines[timeline].grants.dla;
        let objects = &mut state.get::<Engine>(dla.addr())?.objects;
        require(!objects.contains_key(&object.addr()), ERROR)?;
        require(granted & needed == needed, NOT_SUPPORTED)?;
        let of_kind = objects.values().filter(|&&other| other == kind).count();
        require(of_kind < MAX_OBJECTS_PER_TYPE, ERROR)?;
        objects.insert(object.addr(), kind);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaUnregisterNvSciSyncObj(
    dla: *mut NvMediaDla,
    object: NvSciSyncObj,
) -> NvMediaStatus {
    let (dla, object) = (dla.addr(), object.addr());
    enter("NvMediaDlaUnregisterNvSciSyncObj", dla, |state| {
        require(!state.destroyed_engines.contains(&dla), ERROR)?;
        let engine = state.get::<Engine>(dla)?;
        engine.objects.remove(&object).ok_or(BAD)?;
        if engine.queue.iter().any(|task| task.uses_object(object)) {
            state.fault("a task uses the object");
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaSetNvSciSyncObjforSOF(
    dla: *mut NvMediaDla,
    object: NvSciSyncObj,
) -> NvMediaStatus {
    enter("NvMediaDlaSetNvSciSyncObjforSOF", dla.addr(), |state| {
        state.set_object(dla.addr(), Side::Start, object.addr())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaDlaSetNvSciSyncObjforEOF(
    dla: *mut NvMediaDla,
    object: NvSciSyncObj,
) -> NvMediaStatus {
    enter("NvMediaDlaSetNvSciSyncObjforEOF", dla.addr(), |state| {
        state.set_object(dla.addr(), Side::End, object.addr())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaInsertPreNvSciSyncFence(
    dla: *mut NvMediaDla,
    fence: *const NvSciSyncFence,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or an initialised fence.
    let fence = unsafe { fence.as_ref() }.map_or(0, fence_id);
    enter("NvMediaDlaInsertPreNvSciSyncFence", dla.addr(), |state| {
        let point = *state.get::<Point>(fence)?;
        let engine = state.get::<Engine>(dla.addr())?;
        let kind = engine.objects.get(&point.object).copied();
        require(matches!(kind, Some(NVMEDIA_PRESYNCOBJ | NVMEDIA_EOF_PRESYNCOBJ)), BAD)?;
        require(
            engine.pre_fences.len() < NVMEDIA_DLA_MAX_PRENVSCISYNCFENCES as usize,
            NOT_SUPPORTED,
        )?;
        engine.pre_fences.push(point);
        Ok(())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaGetSOFNvSciSyncFence(
    dla: *const NvMediaDla,
    object: NvSciSyncObj,
    out: *mut NvSciSyncFence,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or an initialised fence.
    let (dla, out) = (dla.addr(), unsafe { out.as_mut() });
    enter("NvMediaDlaGetSOFNvSciSyncFence", dla, |state| {
        state.latest_fence(dla, Side::Start, object.addr(), out)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaDlaGetEOFNvSciSyncFence(
    dla: *const NvMediaDla,
    object: NvSciSyncObj,
    out: *mut NvSciSyncFence,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or an initialised fence.
    let (dla, out) = (dla.addr(), unsafe { out.as_mut() });
    enter("NvMediaDlaGetEOFNvSciSyncFence", dla, |state| {
        state.latest_fence(dla, Side::End, object.addr(), out)
    })
}
