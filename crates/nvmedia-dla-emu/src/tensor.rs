//! NvSciBuf and NvMediaTensor.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nvmedia_dla::sys::*;

use crate::engine::Engine;
use crate::machine::{
    Id, Outcome, State, array, attribute, enter, enter_create, enter_void, enter_when, require,
    slot_handle,
};

const BAD: NvMediaStatus = NVMEDIA_STATUS_BAD_PARAMETER;

static INITIALISED: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
struct Device;

#[derive(Debug)]
struct Module;

#[derive(Debug, Default, Clone, Copy)]
struct List {
    writable: bool,
    len: Option<usize>,
    reconciled: bool,
}

#[derive(Debug)]
pub struct Buffer(pub Vec<u8>);

#[derive(Debug)]
pub struct Tensor {
    pub buffer: Id,
    pub locked: bool,
    /// The engine of the last task that wrote it, and that task's status.
    pub result: Option<(Id, NvMediaStatus)>,
}

impl State {
    pub fn bytes(&mut self, tensor: Id) -> Outcome<&mut Vec<u8>> {
        let buffer = self.get::<Tensor>(tensor)?.buffer;
        Ok(&mut self.get::<Buffer>(buffer)?.0)
    }

    fn require_device(&mut self, device: Id) -> Outcome {
        if self.is_drive_os_5() {
            self.get::<Device>(device).map(drop)
        } else {
            require(device == 0, BAD)
        }
    }
}

pub fn create_device(slot: usize) -> *mut NvMediaDevice {
    enter_create("NvMediaDeviceCreate", slot, |state| Some(state.insert(Device)))
}

pub extern "C" fn NvMediaDeviceDestroy(device: *mut NvMediaDevice) {
    enter_void("NvMediaDeviceDestroy", device.addr(), |state| {
        state.remove::<Device>(device.addr())
    });
}

pub fn open_module(slot: usize, out: Option<&mut NvSciBufModule>) -> NvSciError {
    enter("NvSciBufModuleOpen", slot_handle(slot), |state| state.create(out, Module))
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciBufModuleClose(module: NvSciBufModule) {
    enter_void("NvSciBufModuleClose", module.addr(), |state| state.remove::<Module>(module.addr()));
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciBufAttrListCreate(
    module: NvSciBufModule,
    out: *mut NvSciBufAttrList,
) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    let out = unsafe { out.as_mut() };
    enter("NvSciBufAttrListCreate", module.addr(), |state| {
        state.get::<Module>(module.addr())?;
        state.create(out, List::default())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciBufAttrListFree(list: NvSciBufAttrList) {
    enter_void("NvSciBufAttrListFree", list.addr(), |state| state.remove::<List>(list.addr()));
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciBufAttrListSetAttrs(
    list: NvSciBufAttrList,
    pairs: *mut NvSciBufAttrKeyValuePair,
    count: usize,
) -> NvSciError {
    enter("NvSciBufAttrListSetAttrs", list.addr(), |state| {
        let list = state.get::<List>(list.addr())?;
        // SAFETY: the caller passes `count` pairs.
        for pair in unsafe { array(pairs, count) } {
            require(pair.key == NvSciBufGeneralAttrKey_RequiredPerm, NvSciError_BadParameter)?;
            // SAFETY: the value has the length that the pair states.
            let permission: NvSciBufAttrValAccessPerm = unsafe { attribute(pair.value, pair.len) }?;
            list.writable = permission == NvSciBufAccessPerm_ReadWrite;
        }
        Ok(())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciBufAttrListReconcile(
    lists: *const NvSciBufAttrList,
    count: usize,
    out: *mut NvSciBufAttrList,
    conflicts: *mut NvSciBufAttrList,
) -> NvSciError {
    // SAFETY: the caller passes `count` lists, and null or a place for each result.
    let (lists, out, conflicts) =
        unsafe { (array(lists, count), out.as_mut(), conflicts.as_mut()) };
    let first = lists.first().map_or(0, |list| list.addr());
    enter("NvSciBufAttrListReconcile", first, |state| {
        let (mut writable, mut lens) = (false, Vec::new());
        for list in lists {
            let list = state.get::<List>(list.addr())?;
            writable |= list.writable;
            lens.extend(list.len);
        }
        lens.dedup();
        if let [len] = lens[..] {
            return state.create(out, List { writable, len: Some(len), reconciled: true });
        }
        state.create(conflicts, List::default())?;
        Err(NvSciError_ReconciliationFailed)
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvSciBufObjAlloc(
    list: NvSciBufAttrList,
    out: *mut NvSciBufObj,
) -> NvSciError {
    const GARBAGE: u8 = 0xA5;
    // SAFETY: the caller passes null or a place for the result.
    let out = unsafe { out.as_mut() };
    enter("NvSciBufObjAlloc", list.addr(), |state| match *state.get::<List>(list.addr())? {
        List { writable: true, len: Some(len), reconciled: true } => {
            state.create(out, Buffer(vec![GARBAGE; len]))
        }
        _ => Err(NvSciError_BadParameter),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvSciBufObjFree(buffer: NvSciBufObj) {
    enter_void("NvSciBufObjFree", buffer.addr(), |state| state.remove::<Buffer>(buffer.addr()));
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaTensorNvSciBufInit() -> NvMediaStatus {
    INITIALISED.store(true, Ordering::Relaxed);
    NVMEDIA_STATUS_OK
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaTensorFillNvSciBufAttrs(
    device: *const NvMediaDevice,
    attrs: *const NvMediaTensorAttr,
    count: u32,
    flags: u32,
    list: NvSciBufAttrList,
) -> NvMediaStatus {
    // SAFETY: the caller passes `count` attributes.
    let attrs = unsafe { array(attrs, count as usize) };
    let value = |key| attrs.iter().find(|attr| attr.type_ == key).map_or(0, |attr| attr.value);
    let bits = [
        NVM_TENSOR_ATTR_4D_N,
        NVM_TENSOR_ATTR_4D_C,
        NVM_TENSOR_ATTR_4D_H,
        NVM_TENSOR_ATTR_4D_W,
        NVM_TENSOR_ATTR_BITS_PER_ELEMENT,
    ]
    .into_iter()
    .try_fold(1, |bits: u32, key| bits.checked_mul(value(key)));
    enter("NvMediaTensorFillNvSciBufAttrs", list.addr(), |state| {
        require(INITIALISED.load(Ordering::Relaxed), NVMEDIA_STATUS_NOT_INITIALIZED)?;
        state.require_device(device.addr())?;
        let bits = bits.filter(|&bits| bits > 0 && flags == 0).ok_or(BAD)?;
        state.get::<List>(list.addr())?.len = Some(bits.div_ceil(8) as usize);
        Ok(())
    })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaTensorCreateFromNvSciBuf(
    device: *mut NvMediaDevice,
    buffer: NvSciBufObj,
    out: *mut *mut NvMediaTensor,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or a place for the result.
    let (buffer, out) = (buffer.addr(), unsafe { out.as_mut() });
    enter("NvMediaTensorCreateFromNvSciBuf", buffer, |state| {
        state.require_device(device.addr())?;
        state.get::<Buffer>(buffer)?;
        state.create(out, Tensor { buffer, locked: false, result: None })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaTensorDestroy(tensor: *mut NvMediaTensor) {
    let tensor = tensor.addr();
    enter_void("NvMediaTensorDestroy", tensor, |state| {
        if state.all::<Engine>().any(|(_, engine)| engine.tensors.contains(&tensor)) {
            state.fault("the tensor is still registered");
        }
        state.remove::<Tensor>(tensor)
    });
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaTensorLock(
    tensor: *mut NvMediaTensor,
    _access: NvMediaTensorLockAccess,
    out: *mut NvMediaTensorSurfaceMap,
) -> NvMediaStatus {
    // SAFETY: the caller passes null or a place for the result.
    let (tensor, out) = (tensor.addr(), unsafe { out.as_mut() });
    let idle = |state: &State| !state.tasks().any(|task| task.uses(tensor));
    enter_when("NvMediaTensorLock", tensor, Duration::MAX, idle, |state| {
        let out = out.ok_or(BAD)?;
        if std::mem::replace(&mut state.get::<Tensor>(tensor)?.locked, true) {
            state.fault("the tensor is already locked");
        }
        let bytes = state.bytes(tensor)?;
        (out.size, out.mapping) = (bytes.len() as u32, bytes.as_mut_ptr().cast());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn NvMediaTensorUnlock(tensor: *mut NvMediaTensor) {
    enter_void("NvMediaTensorUnlock", tensor.addr(), |state| {
        state.get::<Tensor>(tensor.addr())?.locked = false;
        Ok(())
    });
}

/// # Safety
/// Pointers are null or valid, as for the C function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn NvMediaTensorGetStatus(
    tensor: *mut NvMediaTensor,
    millis: u32,
    out: *mut NvMediaTensorTaskStatus,
) -> NvMediaStatus {
    let timeout = match millis {
        NVMEDIA_TENSOR_TIMEOUT_INFINITE => Duration::MAX,
        _ => Duration::from_millis(millis.into()),
    };
    // SAFETY: the caller passes null or a place for the result.
    let (tensor, out) = (tensor.addr(), unsafe { out.as_mut() });
    let written = |state: &State| !state.tasks().any(|task| task.outputs.contains(&tensor));
    enter_when("NvMediaTensorGetStatus", tensor, timeout, written, |state| {
        let out = out.ok_or(BAD)?;
        require(written(state), NVMEDIA_STATUS_TIMED_OUT)?;
        let (engine, status) =
            state.get::<Tensor>(tensor)?.result.ok_or(NVMEDIA_STATUS_NONE_PENDING)?;
        state.get::<Engine>(engine)?;
        *out = NvMediaTensorTaskStatus { status, durationUs: 0 };
        require(status == NVMEDIA_STATUS_OK, status)
    })
}
