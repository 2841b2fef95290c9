pub const NvSciSyncAccessPerm_WaitOnly: u32 = 1;
pub const NvSciSyncAccessPerm_SignalOnly: u32 = 2;
pub const NvSciSyncAccessPerm_WaitSignal: u32 = 3;
pub const NVMEDIA_TENSOR_TIMEOUT_INFINITE: u32 = 4294967295;
pub const NVMEDIA_DLA_DEFAULT_TASKTIMEOUT: u32 = 100000;
pub const NVMEDIA_DLA_NVSCISYNC_VERSION_MAJOR: u32 = 1;
pub const NVMEDIA_DLA_NVSCISYNC_VERSION_MINOR: u32 = 1;
pub const NVMEDIA_DLA_MAX_PRENVSCISYNCFENCES: u32 = 8;
pub const NvSciError_Success: NvSciError = 0;
pub const NvSciError_NotSupported: NvSciError = 17;
pub const NvSciError_InvalidState: NvSciError = 34;
pub const NvSciError_InsufficientMemory: NvSciError = 48;
pub const NvSciError_InsufficientResource: NvSciError = 49;
pub const NvSciError_ResourceError: NvSciError = 50;
pub const NvSciError_BadParameter: NvSciError = 256;
pub const NvSciError_Overflow: NvSciError = 259;
pub const NvSciError_Timeout: NvSciError = 512;
pub const NvSciError_ReconciliationFailed: NvSciError = 65792;
pub const NvSciError_UnsupportedConfig: NvSciError = 33554433;
pub type NvSciError = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciSyncModuleRec {
    _unused: [u8; 0],
}
pub type NvSciSyncModule = *mut NvSciSyncModuleRec;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciSyncAttrListRec {
    _unused: [u8; 0],
}
pub type NvSciSyncAttrList = *mut NvSciSyncAttrListRec;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciSyncObjRec {
    _unused: [u8; 0],
}
pub type NvSciSyncObj = *mut NvSciSyncObjRec;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciSyncCpuWaitContextRec {
    _unused: [u8; 0],
}
pub type NvSciSyncCpuWaitContext = *mut NvSciSyncCpuWaitContextRec;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct NvSciSyncFence {
    pub payload: [u64; 6usize],
}
pub type NvSciSyncAccessPerm = u64;
pub const NvSciSyncAttrKey_NeedCpuAccess: NvSciSyncAttrKey = 1;
pub const NvSciSyncAttrKey_RequiredPerm: NvSciSyncAttrKey = 2;
pub type NvSciSyncAttrKey = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciSyncAttrKeyValuePair {
    pub attrKey: NvSciSyncAttrKey,
    pub value: *const ::std::os::raw::c_void,
    pub len: usize,
}
impl Default for NvSciSyncAttrKeyValuePair {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciBufModuleRec {
    _unused: [u8; 0],
}
pub type NvSciBufModule = *mut NvSciBufModuleRec;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciBufAttrListRec {
    _unused: [u8; 0],
}
pub type NvSciBufAttrList = *mut NvSciBufAttrListRec;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciBufObjRefRec {
    _unused: [u8; 0],
}
pub type NvSciBufObj = *mut NvSciBufObjRefRec;
pub const NvSciBufAccessPerm_ReadWrite: NvSciBufAttrValAccessPerm = 3;
pub type NvSciBufAttrValAccessPerm = ::std::os::raw::c_uint;
pub const NvSciBufGeneralAttrKey_RequiredPerm: NvSciBufAttrKey = 3;
pub type NvSciBufAttrKey = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvSciBufAttrKeyValuePair {
    pub key: NvSciBufAttrKey,
    pub value: *const ::std::os::raw::c_void,
    pub len: usize,
}
impl Default for NvSciBufAttrKeyValuePair {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const NVMEDIA_STATUS_OK: NvMediaStatus = 0;
pub const NVMEDIA_STATUS_BAD_PARAMETER: NvMediaStatus = 1;
pub const NVMEDIA_STATUS_PENDING: NvMediaStatus = 2;
pub const NVMEDIA_STATUS_TIMED_OUT: NvMediaStatus = 3;
pub const NVMEDIA_STATUS_OUT_OF_MEMORY: NvMediaStatus = 4;
pub const NVMEDIA_STATUS_NOT_INITIALIZED: NvMediaStatus = 5;
pub const NVMEDIA_STATUS_NOT_SUPPORTED: NvMediaStatus = 6;
pub const NVMEDIA_STATUS_ERROR: NvMediaStatus = 7;
pub const NVMEDIA_STATUS_NONE_PENDING: NvMediaStatus = 8;
pub const NVMEDIA_STATUS_INSUFFICIENT_BUFFERING: NvMediaStatus = 9;
pub const NVMEDIA_STATUS_INVALID_SIZE: NvMediaStatus = 10;
pub const NVMEDIA_STATUS_INCOMPATIBLE_VERSION: NvMediaStatus = 11;
pub const NVMEDIA_STATUS_UNDEFINED_STATE: NvMediaStatus = 13;
pub const NVMEDIA_STATUS_PFSD_ERROR: NvMediaStatus = 14;
pub const NVMEDIA_STATUS_INVALID_STATE: NvMediaStatus = 15;
pub type NvMediaStatus = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct NvMediaVersion {
    pub major: u8,
    pub minor: u8,
    pub patch: u8,
}
pub type NvMediaDevice = ::std::os::raw::c_void;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaTensor {
    _unused: [u8; 0],
}
pub const NVM_TENSOR_ATTR_DATA_TYPE: NvMediaTensorAttrType = 0;
pub const NVM_TENSOR_ATTR_BITS_PER_ELEMENT: NvMediaTensorAttrType = 1;
pub const NVM_TENSOR_ATTR_DIMENSION_ORDER: NvMediaTensorAttrType = 2;
pub const NVM_TENSOR_ATTR_CPU_ACCESS: NvMediaTensorAttrType = 3;
pub const NVM_TENSOR_ATTR_ALLOC_TYPE: NvMediaTensorAttrType = 4;
pub const NVM_TENSOR_ATTR_4D_N: NvMediaTensorAttrType = 5;
pub const NVM_TENSOR_ATTR_4D_C: NvMediaTensorAttrType = 6;
pub const NVM_TENSOR_ATTR_4D_H: NvMediaTensorAttrType = 7;
pub const NVM_TENSOR_ATTR_4D_W: NvMediaTensorAttrType = 8;
pub const NVM_TENSOR_ATTR_4D_X: NvMediaTensorAttrType = 9;
pub type NvMediaTensorAttrType = ::std::os::raw::c_uint;
pub const NVMEDIA_TENSOR_ACCESS_READ: NvMediaTensorLockAccess = 1;
pub const NVMEDIA_TENSOR_ACCESS_WRITE: NvMediaTensorLockAccess = 2;
pub type NvMediaTensorLockAccess = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaTensorAttr {
    pub type_: NvMediaTensorAttrType,
    pub value: u32,
}
impl Default for NvMediaTensorAttr {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaTensorSurfaceMap {
    pub size: u32,
    pub mapping: *mut ::std::os::raw::c_void,
}
impl Default for NvMediaTensorSurfaceMap {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaTensorTaskStatus {
    pub status: NvMediaStatus,
    pub durationUs: u32,
}
impl Default for NvMediaTensorTaskStatus {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDla {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDlaLoadable {
    _unused: [u8; 0],
}
pub const NVMEDIA_DLA_DATA_TYPE_TENSOR: NvMediaDlaDataType = 0;
pub type NvMediaDlaDataType = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDlaDataPointer {
    pub tensor: *mut NvMediaTensor,
}
impl Default for NvMediaDlaDataPointer {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDlaData {
    pub type_: NvMediaDlaDataType,
    pub pointer: NvMediaDlaDataPointer,
}
impl Default for NvMediaDlaData {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDlaArgs {
    pub dlaData: *mut NvMediaDlaData,
    pub numArgs: u32,
}
impl Default for NvMediaDlaArgs {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDlaBinaryLoadable {
    pub loadable: *const u8,
    pub loadableSize: u64,
}
impl Default for NvMediaDlaBinaryLoadable {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct NvMediaDlaTensorDescriptor {
    pub name: [::std::os::raw::c_char; 81usize],
    pub tensorAttrs: [NvMediaTensorAttr; 10usize],
    pub numAttrs: u32,
}
impl Default for NvMediaDlaTensorDescriptor {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const NVMEDIA_SIGNALER: NvMediaNvSciSyncClientType = 0;
pub const NVMEDIA_WAITER: NvMediaNvSciSyncClientType = 1;
pub const NVMEDIA_SIGNALER_WAITER: NvMediaNvSciSyncClientType = 2;
pub type NvMediaNvSciSyncClientType = ::std::os::raw::c_uint;
pub const NVMEDIA_PRESYNCOBJ: NvMediaNvSciSyncObjType = 0;
pub const NVMEDIA_EOFSYNCOBJ: NvMediaNvSciSyncObjType = 1;
pub const NVMEDIA_SOFSYNCOBJ: NvMediaNvSciSyncObjType = 2;
pub const NVMEDIA_EOF_PRESYNCOBJ: NvMediaNvSciSyncObjType = 3;
pub const NVMEDIA_SOF_PRESYNCOBJ: NvMediaNvSciSyncObjType = 4;
pub type NvMediaNvSciSyncObjType = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
#[non_exhaustive]
pub struct Functions {
    pub NvSciSyncModuleOpen: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvSciSyncModule) -> NvSciError,
    >,
    pub NvSciSyncModuleClose: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncModule),
    >,
    pub NvSciSyncAttrListCreate: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciSyncModule,
            arg2: *mut NvSciSyncAttrList,
        ) -> NvSciError,
    >,
    pub NvSciSyncAttrListFree: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncAttrList),
    >,
    pub NvSciSyncAttrListSetAttrs: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciSyncAttrList,
            arg2: *const NvSciSyncAttrKeyValuePair,
            arg3: usize,
        ) -> NvSciError,
    >,
    pub NvSciSyncAttrListReconcile: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvSciSyncAttrList,
            arg2: usize,
            arg3: *mut NvSciSyncAttrList,
            arg4: *mut NvSciSyncAttrList,
        ) -> NvSciError,
    >,
    pub NvSciSyncObjAlloc: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciSyncAttrList,
            arg2: *mut NvSciSyncObj,
        ) -> NvSciError,
    >,
    pub NvSciSyncObjDup: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncObj, arg2: *mut NvSciSyncObj) -> NvSciError,
    >,
    pub NvSciSyncObjFree: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncObj),
    >,
    pub NvSciSyncObjGenerateFence: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncObj, arg2: *mut NvSciSyncFence) -> NvSciError,
    >,
    pub NvSciSyncObjSignal: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncObj) -> NvSciError,
    >,
    pub NvSciSyncCpuWaitContextAlloc: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciSyncModule,
            arg2: *mut NvSciSyncCpuWaitContext,
        ) -> NvSciError,
    >,
    pub NvSciSyncCpuWaitContextFree: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciSyncCpuWaitContext),
    >,
    pub NvSciSyncFenceWait: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvSciSyncFence,
            arg2: NvSciSyncCpuWaitContext,
            arg3: i64,
        ) -> NvSciError,
    >,
    pub NvSciSyncFenceDup: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvSciSyncFence,
            arg2: *mut NvSciSyncFence,
        ) -> NvSciError,
    >,
    pub NvSciSyncFenceClear: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvSciSyncFence),
    >,
    pub NvSciBufModuleOpen: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvSciBufModule) -> NvSciError,
    >,
    pub NvSciBufModuleClose: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciBufModule),
    >,
    pub NvSciBufAttrListCreate: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciBufModule,
            arg2: *mut NvSciBufAttrList,
        ) -> NvSciError,
    >,
    pub NvSciBufAttrListFree: ::std::option::Option<
        unsafe extern "C" fn(arg1: NvSciBufAttrList),
    >,
    pub NvSciBufAttrListSetAttrs: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciBufAttrList,
            arg2: *mut NvSciBufAttrKeyValuePair,
            arg3: usize,
        ) -> NvSciError,
    >,
    pub NvSciBufAttrListReconcile: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvSciBufAttrList,
            arg2: usize,
            arg3: *mut NvSciBufAttrList,
            arg4: *mut NvSciBufAttrList,
        ) -> NvSciError,
    >,
    pub NvSciBufObjAlloc: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: NvSciBufAttrList,
            arg2: *mut NvSciBufObj,
        ) -> NvSciError,
    >,
    pub NvSciBufObjFree: ::std::option::Option<unsafe extern "C" fn(arg1: NvSciBufObj)>,
    pub NvMediaDeviceCreate: ::std::option::Option<
        unsafe extern "C" fn() -> *mut NvMediaDevice,
    >,
    pub NvMediaDeviceDestroy: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDevice),
    >,
    pub NvMediaTensorNvSciBufInit: ::std::option::Option<
        unsafe extern "C" fn() -> NvMediaStatus,
    >,
    pub NvMediaTensorFillNvSciBufAttrs: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDevice,
            arg2: *const NvMediaTensorAttr,
            arg3: u32,
            arg4: u32,
            arg5: NvSciBufAttrList,
        ) -> NvMediaStatus,
    >,
    pub NvMediaTensorCreateFromNvSciBuf: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDevice,
            arg2: NvSciBufObj,
            arg3: *mut *mut NvMediaTensor,
        ) -> NvMediaStatus,
    >,
    pub NvMediaTensorDestroy: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaTensor),
    >,
    pub NvMediaTensorLock: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaTensor,
            arg2: NvMediaTensorLockAccess,
            arg3: *mut NvMediaTensorSurfaceMap,
        ) -> NvMediaStatus,
    >,
    pub NvMediaTensorUnlock: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaTensor),
    >,
    pub NvMediaTensorGetStatus: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaTensor,
            arg2: u32,
            arg3: *mut NvMediaTensorTaskStatus,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaCreate: ::std::option::Option<
        unsafe extern "C" fn() -> *mut NvMediaDla,
    >,
    pub NvMediaDlaDestroy: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDla) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetNumEngines: ::std::option::Option<
        unsafe extern "C" fn(arg1: *const NvMediaDla, arg2: *mut u16) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetMaxOutstandingTasks: ::std::option::Option<
        unsafe extern "C" fn(arg1: *const NvMediaDla, arg2: *mut u32) -> NvMediaStatus,
    >,
    pub NvMediaDlaInit: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDla,
            arg2: u32,
            arg3: u32,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaLoadableCreate: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDla,
            arg2: *mut *mut NvMediaDlaLoadable,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaLoadableDestroy: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: *mut NvMediaDlaLoadable,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaAppendLoadable: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: NvMediaDlaBinaryLoadable,
            arg3: *mut NvMediaDlaLoadable,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaSetCurrentLoadable: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDla,
            arg2: *const NvMediaDlaLoadable,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaLoadLoadable: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDla) -> NvMediaStatus,
    >,
    pub NvMediaDlaRemoveLoadable: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDla) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetNumOfInputTensors: ::std::option::Option<
        unsafe extern "C" fn(arg1: *const NvMediaDla, arg2: *mut i32) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetNumOfOutputTensors: ::std::option::Option<
        unsafe extern "C" fn(arg1: *const NvMediaDla, arg2: *mut i32) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetInputTensorDescriptor: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: u32,
            arg3: *mut NvMediaDlaTensorDescriptor,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetOutputTensorDescriptor: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: u32,
            arg3: *mut NvMediaDlaTensorDescriptor,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaDataRegister: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: *const NvMediaDlaData,
            arg3: u32,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaDataUnregister: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: *const NvMediaDlaData,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaSubmit: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDla,
            arg2: *const NvMediaDlaArgs,
            arg3: *const NvMediaDlaArgs,
            arg4: *const NvMediaDlaArgs,
            arg5: u32,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaNvSciSyncGetVersion: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaVersion) -> NvMediaStatus,
    >,
    pub NvMediaDlaFillNvSciSyncAttrList: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: NvSciSyncAttrList,
            arg3: NvMediaNvSciSyncClientType,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaRegisterNvSciSyncObj: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDla,
            arg2: NvMediaNvSciSyncObjType,
            arg3: NvSciSyncObj,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaUnregisterNvSciSyncObj: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDla, arg2: NvSciSyncObj) -> NvMediaStatus,
    >,
    pub NvMediaDlaSetNvSciSyncObjforSOF: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDla, arg2: NvSciSyncObj) -> NvMediaStatus,
    >,
    pub NvMediaDlaSetNvSciSyncObjforEOF: ::std::option::Option<
        unsafe extern "C" fn(arg1: *mut NvMediaDla, arg2: NvSciSyncObj) -> NvMediaStatus,
    >,
    pub NvMediaDlaInsertPreNvSciSyncFence: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *mut NvMediaDla,
            arg2: *const NvSciSyncFence,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetSOFNvSciSyncFence: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: NvSciSyncObj,
            arg3: *mut NvSciSyncFence,
        ) -> NvMediaStatus,
    >,
    pub NvMediaDlaGetEOFNvSciSyncFence: ::std::option::Option<
        unsafe extern "C" fn(
            arg1: *const NvMediaDla,
            arg2: NvSciSyncObj,
            arg3: *mut NvSciSyncFence,
        ) -> NvMediaStatus,
    >,
}
