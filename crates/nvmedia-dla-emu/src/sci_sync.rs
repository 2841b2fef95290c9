//! NvSciSync: modules, attribute lists, objects and fences.

use std::time::Duration;

use nvmedia_dla::sys::*;

use crate::engine::Engine;
use crate::machine::{
    Id, Outcome, State, array, attribute, enter, enter_void, enter_when, require, slot_handle,
};

const BAD: NvSciError = NvSciError_BadParameter;
pub const WAIT: NvSciSyncAccessPerm = NvSciSyncAccessPerm_WaitOnly as u64;
pub const SIGNAL: NvSciSyncAccessPerm = NvSciSyncAccessPerm_SignalOnly as u64;

#[derive(Debug)]
struct Module;

#[derive(Debug)]
struct WaitContext {
    module: Id,
}

/// An unreconciled list.
#[derive(Debug, Default, Clone, Copy)]
pub struct Needs {
    module: Id,
    cpu: Option<bool>,
    pub dla: bool,
    pub permission: Option<NvSciSyncAccessPerm>,
}

/// A reconciled list: what the CPU and the DLAs may do.
#[derive(Debug, Clone, Copy)]
pub struct Grants {
    module: Id,
    cpu: NvSciSyncAccessPerm,
    pub dla: NvSciSyncAccessPerm,
}

#[derive(Debug)]
pub struct Timeline {
    pub grants: Grants,
    pub reached: u64,
    pub reserved: u64,
}

/// An object: the index of a timeline, which duplicates share.
#[derive(Debug)]
pub struct SyncObj(pub usize);

/// A filled fence. The C struct holds a handle to one.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub object: Id,
    pub timeline: usize,
    pub value: u64,
}

pub fn fence_id(fence: &NvSciSyncFence) -> Id {
    fence.payload[0] as Id
}

impl State {
    pub fn has_expired(&self, point: Point) -> bool {
        self.timelines[point.timeline].reached >= point.value
    }

    pub fn reserve(&mut self, object: Id) -> Outcome<Point> {
        let timeline = self.get::<SyncObj>(object)?.0;
        self.timelines[timeline].reserved += 1;
        Ok(Point { object, timeline, value: self.timelines[timeline].reserved })
    }

    pub fn fill_fence(&mut self, fence: &mut NvSciSyncFence, point: Point) -> Outcome {
        self.clear_fence(fence)?;
        fence.payload[0] = self.insert::<Point>(point).addr() as u64;
        Ok(())
    }

    fn clear_fence(&mut self, fence: &mut NvSciSyncFence) -> Outcome {
        match fence_id(&std::mem::take(fence)) {
            0 => Ok(()),
            id => self.remove::<Point>(id),
        }
    }

    fn cpu_signaled(&mut self, object: Id) -> Outcome<&mut Timeline> {
        let index = self.get::<SyncObj>(object)?.0;
        let timeline = &mut self.timelines[index];
        require(timeline.grants.cpu & SIGNAL != 0, BAD)?;
        Ok(timeline)
    }
}

pub fn open_module(slot: usize, out: Option<&mut NvSciSyncModule>) -> NvSciError {
    enter("NvSciSyncModuleOpen", slot_handle(slot), |state| state.create(out, Module))
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciSyncModuleClose(module: NvSciSyncModule) {
    enter_void("NvSciSyncModuleClose", module.addr(), |state| {
        state.remove::<Module>(module.addr())
    });
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncAttrListCreate(
    module: NvSciSyncModule,
    out: *mut NvSciSyncAttrList,
) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    let (module, out) = (module.addr(), unsafe { out.as_mut() });
    enter("NvSciSyncAttrListCreate", module, |state| {
        state.get::<Module>(module)?;
        state.create(out, Needs { module, ..Needs::default() })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciSyncAttrListFree(list: NvSciSyncAttrList) {
    let list = list.addr();
    enter_void("NvSciSyncAttrListFree", list, |state| match state.peek::<Grants>(list) {
        Some(_) => state.remove::<Grants>(list),
        None => state.remove::<Needs>(list),
    });
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncAttrListSetAttrs(
    list: NvSciSyncAttrList,
    pairs: *const NvSciSyncAttrKeyValuePair,
    count: usize,
) -> NvSciError {
    enter("NvSciSyncAttrListSetAttrs", list.addr(), |state| {
        let needs = state.get::<Needs>(list.addr())?;
        // SAFETY: the caller passes `count` pairs, each with a value of the length that it states.
        unsafe {
            array(pairs, count).iter().try_for_each(|pair| {
                match pair.attrKey {
                    NvSciSyncAttrKey_NeedCpuAccess if needs.cpu.is_none() => {
                        needs.cpu = Some(attribute::<u8>(pair.value, pair.len)? != 0);
                    }
                    NvSciSyncAttrKey_RequiredPerm if needs.permission.is_none() => {
                        needs.permission = Some(attribute(pair.value, pair.len)?);
                    }
                    _ => return Err(BAD),
                }
                Ok(())
            })
        }
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncAttrListReconcile(
    lists: *const NvSciSyncAttrList,
    count: usize,
    out: *mut NvSciSyncAttrList,
    conflicts: *mut NvSciSyncAttrList,
) -> NvSciError {
    // SAFETY: the caller passes `count` lists, and null or a place for each result.
    let (lists, out, conflicts) =
        unsafe { (array(lists, count), out.as_mut(), conflicts.as_mut()) };
    let first = lists.first().map_or(0, |list| list.addr());
    enter("NvSciSyncAttrListReconcile", first, |state| {
        let module = state.get::<Needs>(first)?.module;
        let mut grants = Grants { module, cpu: 0, dla: 0 };
        let (mut signalers, mut has_waiter) = (0, false);
        for list in lists {
            let needs = *state.get::<Needs>(list.addr())?;
            require(needs.module == module, BAD)?;
            let permission = needs.permission.unwrap_or(0);
            signalers += usize::from(permission & SIGNAL != 0);
            has_waiter |= permission & WAIT != 0;
            if needs.cpu == Some(true) {
                grants.cpu |= permission;
            }
            if needs.dla {
                grants.dla |= permission;
            }
        }
        if signalers == 1 && has_waiter {
            return state.create(out, grants);
        }
        state.create(conflicts, Needs { module, ..Needs::default() })?;
        Err(NvSciError_ReconciliationFailed)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncObjAlloc(
    list: NvSciSyncAttrList,
    out: *mut NvSciSyncObj,
) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    let out = unsafe { out.as_mut() };
    enter("NvSciSyncObjAlloc", list.addr(), |state| {
        let grants = *state.get::<Grants>(list.addr())?;
        state.timelines.push(Timeline { grants, reached: 0, reserved: 0 });
        state.create(out, SyncObj(state.timelines.len() - 1))
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncObjDup(
    object: NvSciSyncObj,
    out: *mut NvSciSyncObj,
) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    let out = unsafe { out.as_mut() };
    enter("NvSciSyncObjDup", object.addr(), |state| {
        let timeline = state.get::<SyncObj>(object.addr())?.0;
        state.create(out, SyncObj(timeline))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciSyncObjFree(object: NvSciSyncObj) {
    let object = object.addr();
    enter_void("NvSciSyncObjFree", object, |state| {
        if state.all::<Engine>().any(|(_, engine)| engine.objects.contains_key(&object)) {
            state.fault("the object is still registered");
        }
        state.remove::<SyncObj>(object)
    });
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncObjGenerateFence(
    object: NvSciSyncObj,
    out: *mut NvSciSyncFence,
) -> NvSciError {
    // SAFETY: the caller passes null or an initialised fence.
    let (object, out) = (object.addr(), unsafe { out.as_mut() });
    enter("NvSciSyncObjGenerateFence", object, |state| {
        let out = out.ok_or(BAD)?;
        state.cpu_signaled(object)?;
        let point = state.reserve(object)?;
        state.fill_fence(out, point)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciSyncObjSignal(object: NvSciSyncObj) -> NvSciError {
    enter("NvSciSyncObjSignal", object.addr(), |state| {
        state.cpu_signaled(object.addr())?.reached += 1;
        Ok(())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncCpuWaitContextAlloc(
    module: NvSciSyncModule,
    out: *mut NvSciSyncCpuWaitContext,
) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    let (module, out) = (module.addr(), unsafe { out.as_mut() });
    enter("NvSciSyncCpuWaitContextAlloc", module, |state| {
        state.get::<Module>(module)?;
        state.create(out, WaitContext { module })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciSyncCpuWaitContextFree(context: NvSciSyncCpuWaitContext) {
    enter_void("NvSciSyncCpuWaitContextFree", context.addr(), |state| {
        state.remove::<WaitContext>(context.addr())
    });
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncFenceWait(
    fence: *const NvSciSyncFence,
    context: NvSciSyncCpuWaitContext,
    micros: i64,
) -> NvSciError {
    const MAX_MICROS: i64 = i64::MAX / 1000;
    let timeout = match micros {
        -1 => Duration::MAX,
        0..=MAX_MICROS => Duration::from_micros(micros.cast_unsigned()),
        _ => return BAD,
    };
    // SAFETY: the caller passes null or an initialised fence.
    let Some(fence) = unsafe { fence.as_ref() }.map(fence_id) else {
        return BAD;
    };
    let context = context.addr();
    let may_wait = |state: &State, point: Point| {
        let grants = state.timelines[point.timeline].grants;
        let module = state.peek::<WaitContext>(context).map(|context| context.module);
        grants.cpu & WAIT != 0 && module == Some(grants.module)
    };
    let ready = |state: &State| {
        let point = state.peek::<Point>(fence);
        point.is_none_or(|&point| state.has_expired(point) || !may_wait(state, point))
    };
    enter_when("NvSciSyncFenceWait", context, timeout, ready, |state| {
        state.get::<WaitContext>(context)?;
        if fence == 0 {
            return Ok(());
        }
        let point = *state.get::<Point>(fence)?;
        require(may_wait(state, point), BAD)?;
        require(state.has_expired(point), NvSciError_Timeout)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncFenceDup(
    fence: *const NvSciSyncFence,
    out: *mut NvSciSyncFence,
) -> NvSciError {
    if fence.is_null() || out.is_null() || fence == out {
        return BAD;
    }
    // SAFETY: the caller passes initialised fences, and they are distinct.
    let (fence, out) = unsafe { (fence_id(&*fence), &mut *out) };
    if fence == 0 {
        // SAFETY: `out` is an initialised fence.
        unsafe { NvSciSyncFenceClear(out) };
        return NvSciError_Success;
    }
    enter("NvSciSyncFenceDup", fence, |state| {
        let point = *state.get::<Point>(fence)?;
        state.fill_fence(out, point)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciSyncFenceClear(fence: *mut NvSciSyncFence) {
    // SAFETY: the caller passes null or an initialised fence.
    if let Some(fence) = unsafe { fence.as_mut() } {
        enter_void("NvSciSyncFenceClear", fence_id(fence), |state| state.clear_fence(fence));
    }
}
