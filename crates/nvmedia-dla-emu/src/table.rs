//! Each machine's function table.
//!
//! Most calls find their machine from a handle. The five that take none need an entry point for
//! each slot.

use nvmedia_dla::Version;
use nvmedia_dla::sys::*;

use crate::machine::{EXPORTED, SLOTS, State};
use crate::{engine, engine_sync, sci_sync, tensor};
use crate::{engine::*, engine_sync::*, sci_sync::*, tensor::*};

/// # Safety
/// Pointers are null or valid, as for the C function.
unsafe extern "C" fn get_version<const SLOT: usize>(out: *mut NvMediaVersion) -> NvMediaStatus {
    // SAFETY: the caller passes null or a place for the result.
    engine_sync::version(SLOT, unsafe { out.as_mut() })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
unsafe extern "C" fn open_sync_module<const SLOT: usize>(out: *mut NvSciSyncModule) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    sci_sync::open_module(SLOT, unsafe { out.as_mut() })
}

/// # Safety
/// Pointers are null or valid, as for the C function.
unsafe extern "C" fn open_buffer_module<const SLOT: usize>(out: *mut NvSciBufModule) -> NvSciError {
    // SAFETY: the caller passes null or a place for the result.
    tensor::open_module(SLOT, unsafe { out.as_mut() })
}

extern "C" fn create_engine<const SLOT: usize>() -> *mut NvMediaDla {
    engine::create(SLOT)
}

extern "C" fn create_device<const SLOT: usize>() -> *mut NvMediaDevice {
    tensor::create_device(SLOT)
}

macro_rules! export {
    ($name:ident($($out:ident: $type:ty)?) -> $result:ty = $entry:ident) => {
        /// # Safety
        /// Pointers are null or valid, as for the C function.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($out: $type)?) -> $result {
            let entry: unsafe extern "C" fn($($type)?) -> $result = $entry::<EXPORTED>;
            // SAFETY: the two functions have one contract.
            unsafe { entry($($out)?) }
        }
    };
}

export!(NvMediaDlaNvSciSyncGetVersion(out: *mut NvMediaVersion) -> NvMediaStatus = get_version);
export!(NvSciSyncModuleOpen(out: *mut NvSciSyncModule) -> NvSciError = open_sync_module);
export!(NvSciBufModuleOpen(out: *mut NvSciBufModule) -> NvSciError = open_buffer_module);
export!(NvMediaDlaCreate() -> *mut NvMediaDla = create_engine);

fn bind<const SLOT: usize>(table: &mut Functions) {
    table.NvMediaDlaNvSciSyncGetVersion = Some(get_version::<SLOT>);
    table.NvSciSyncModuleOpen = Some(open_sync_module::<SLOT>);
    table.NvSciBufModuleOpen = Some(open_buffer_module::<SLOT>);
    table.NvMediaDlaCreate = Some(create_engine::<SLOT>);
    table.NvMediaDeviceCreate = Some(create_device::<SLOT>);
}

macro_rules! binders {
    ($($row:literal)*) => { [$(binders!($row: 0 1 2 3 4 5 6 7)),*] };
    ($row:literal: $($column:literal)*) => { [$(bind::<{ 8 * $row + $column }>),*] };
}

/// `bind` for every slot, in rows of eight.
const BINDERS: [[fn(&mut Functions); 8]; SLOTS / 8] =
    binders!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

pub fn functions(slot: usize, state: &State) -> Functions {
    let mut table = Functions::default();
    BINDERS.as_flattened()[slot](&mut table);
    macro_rules! provide {
        ($($name:ident)*) => { $(table.$name = Some($name);)* };
    }
    provide! {
        NvSciSyncModuleClose NvSciSyncAttrListCreate NvSciSyncAttrListFree
        NvSciSyncAttrListSetAttrs NvSciSyncAttrListReconcile NvSciSyncObjAlloc NvSciSyncObjDup
        NvSciSyncObjFree NvSciSyncObjGenerateFence NvSciSyncObjSignal NvSciSyncCpuWaitContextAlloc
        NvSciSyncCpuWaitContextFree NvSciSyncFenceWait NvSciSyncFenceDup NvSciSyncFenceClear
        NvSciBufModuleClose NvSciBufAttrListCreate NvSciBufAttrListFree NvSciBufAttrListSetAttrs
        NvSciBufAttrListReconcile NvSciBufObjAlloc NvSciBufObjFree NvMediaTensorNvSciBufInit
        NvMediaTensorFillNvSciBufAttrs NvMediaTensorCreateFromNvSciBuf NvMediaTensorDestroy
        NvMediaTensorLock NvMediaTensorUnlock NvMediaTensorGetStatus NvMediaDlaDestroy
        NvMediaDlaGetNumEngines NvMediaDlaGetMaxOutstandingTasks NvMediaDlaInit
        NvMediaDlaLoadableCreate NvMediaDlaLoadableDestroy NvMediaDlaAppendLoadable
        NvMediaDlaSetCurrentLoadable NvMediaDlaLoadLoadable NvMediaDlaRemoveLoadable
        NvMediaDlaGetNumOfInputTensors NvMediaDlaGetNumOfOutputTensors
        NvMediaDlaGetInputTensorDescriptor NvMediaDlaGetOutputTensorDescriptor
        NvMediaDlaDataRegister NvMediaDlaDataUnregister NvMediaDlaSubmit
        NvMediaDlaFillNvSciSyncAttrList NvMediaDlaRegisterNvSciSyncObj
        NvMediaDlaUnregisterNvSciSyncObj NvMediaDlaSetNvSciSyncObjforEOF
        NvMediaDlaInsertPreNvSciSyncFence NvMediaDlaGetEOFNvSciSyncFence
    }
    if state.version != Version::new(1, 2) {
        provide! { NvMediaDlaSetNvSciSyncObjforSOF NvMediaDlaGetSOFNvSciSyncFence }
    }
    if state.is_drive_os_5() {
        provide! { NvMediaDeviceDestroy }
    } else {
        table.NvMediaDeviceCreate = None;
    }
    table
}
