// Generated from wrapper.h by `.ci/bindings --update`. Do not edit.

pub const ACL_STREAM_FAST_LAUNCH: u32 = 1;
pub const ACL_STREAM_FAST_SYNC: u32 = 2;
pub const ACL_STREAM_PERSISTENT: u32 = 4;
pub const ACL_STREAM_HUGE: u32 = 8;
pub const ACL_STREAM_CPU_SCHEDULE: u32 = 16;
pub const ACL_STREAM_DEVICE_USE_ONLY: u32 = 32;
pub const ACL_STREAM_WAIT_VALUE_GEQ: u32 = 0;
pub const ACL_STREAM_WAIT_VALUE_EQ: u32 = 1;
pub const ACL_STREAM_WAIT_VALUE_AND: u32 = 2;
pub const ACL_STREAM_WAIT_VALUE_NOR: u32 = 3;
pub const ACL_CONTINUE_ON_FAILURE: u32 = 0;
pub const ACL_STOP_ON_FAILURE: u32 = 1;
pub const ACL_EVENT_SYNC: u32 = 1;
pub const ACL_EVENT_CAPTURE_STREAM_PROGRESS: u32 = 2;
pub const ACL_EVENT_TIME_LINE: u32 = 8;
pub const ACL_EVENT_DEVICE_USE_ONLY: u32 = 16;
pub const ACL_EVENT_EXTERNAL: u32 = 32;
pub const ACL_EVENT_IPC: u32 = 64;
pub const ACL_NOTIFY_DEFAULT: u32 = 0;
pub const ACL_NOTIFY_DEVICE_USE_ONLY: u32 = 1;
pub const ACL_EVENT_RECORD_DEFAULT: u32 = 0;
pub const ACL_EVENT_RECORD_EXTERNAL: u32 = 1;
pub const ACL_EVENT_WAIT_DEFAULT: u32 = 0;
pub const ACL_EVENT_WAIT_EXTERNAL: u32 = 1;
pub const ACL_HOST_REG_MAPPED: u32 = 2;
pub const ACL_HOST_REG_IOMEMORY: u32 = 4;
pub const ACL_HOST_REG_READONLY: u32 = 8;
pub const ACL_HOST_REG_PINNED: u32 = 268435456;
pub const ACL_RT_NOTIFY_EXPORT_FLAG_DEFAULT: u32 = 0;
pub const ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION: u32 = 2;
pub const ACL_RT_NOTIFY_IMPORT_FLAG_DEFAULT: u32 = 0;
pub const ACL_RT_NOTIFY_IMPORT_FLAG_ENABLE_PEER_ACCESS: u32 = 2;
pub const ACL_RT_IPC_MEM_EXPORT_FLAG_DEFAULT: u32 = 0;
pub const ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION: u32 = 1;
pub const ACL_RT_IPC_MEM_IMPORT_FLAG_DEFAULT: u32 = 0;
pub const ACL_RT_IPC_MEM_IMPORT_FLAG_ENABLE_PEER_ACCESS: u32 = 1;
pub const ACL_RT_VMM_EXPORT_FLAG_DEFAULT: u32 = 0;
pub const ACL_RT_VMM_EXPORT_FLAG_DISABLE_PID_VALIDATION: u32 = 1;
pub const ACL_RT_BINARY_MAGIC_ELF_AICORE: u32 = 1129660997;
pub const ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE: u32 = 1094799942;
pub const ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE: u32 = 1095320387;
pub const ACL_MDLRI_DEBUG_JSON_PRINT_SUMMARY: u32 = 0;
pub const ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE: u32 = 1;
pub const ACL_OP_DUMP_OP_AICORE_ARGS: u32 = 1;
pub const HCCL_ROOT_INFO_BYTES: u32 = 4108;
pub const ACL_MAX_DIM_CNT: u32 = 128;
pub const ACL_MAX_TENSOR_NAME_LEN: u32 = 128;
pub const ACL_MAX_BATCH_NUM: u32 = 128;
pub const ACL_MAX_HW_NUM: u32 = 128;
pub const ACL_PROF_ACL_API: u32 = 1;
pub const ACL_PROF_TASK_TIME: u32 = 2;
pub const ACL_PROF_AICORE_METRICS: u32 = 4;
pub const ACL_PROF_AICPU: u32 = 8;
pub const ACL_PROF_L2CACHE: u32 = 16;
pub const ACL_PROF_HCCL_TRACE: u32 = 32;
pub const ACL_PROF_MSPROFTX: u32 = 128;
pub const ACL_PROF_RUNTIME_API: u32 = 256;
pub const ACL_PROF_TASK_MEMORY: u32 = 4096;
pub type aclError = ::core::ffi::c_int;
pub type aclrtContext = *mut ::core::ffi::c_void;
pub type aclrtStream = *mut ::core::ffi::c_void;
pub type aclrtEvent = *mut ::core::ffi::c_void;
pub const ACL_ERROR_NONE: aclError = 0;
pub const ACL_SUCCESS: aclError = 0;
pub const ACL_RT_SUCCESS: aclError = 0;
pub const ACL_ERROR_INVALID_PARAM: aclError = 100000;
pub const ACL_ERROR_UNINITIALIZE: aclError = 100001;
pub const ACL_ERROR_REPEAT_INITIALIZE: aclError = 100002;
pub const ACL_ERROR_INVALID_FILE: aclError = 100003;
pub const ACL_ERROR_WRITE_FILE: aclError = 100004;
pub const ACL_ERROR_INVALID_FILE_SIZE: aclError = 100005;
pub const ACL_ERROR_PARSE_FILE: aclError = 100006;
pub const ACL_ERROR_FILE_MISSING_ATTR: aclError = 100007;
pub const ACL_ERROR_FILE_ATTR_INVALID: aclError = 100008;
pub const ACL_ERROR_INVALID_DUMP_CONFIG: aclError = 100009;
pub const ACL_ERROR_INVALID_PROFILING_CONFIG: aclError = 100010;
pub const ACL_ERROR_INVALID_MODEL_ID: aclError = 100011;
pub const ACL_ERROR_DESERIALIZE_MODEL: aclError = 100012;
pub const ACL_ERROR_PARSE_MODEL: aclError = 100013;
pub const ACL_ERROR_READ_MODEL_FAILURE: aclError = 100014;
pub const ACL_ERROR_MODEL_SIZE_INVALID: aclError = 100015;
pub const ACL_ERROR_MODEL_MISSING_ATTR: aclError = 100016;
pub const ACL_ERROR_MODEL_INPUT_NOT_MATCH: aclError = 100017;
pub const ACL_ERROR_MODEL_OUTPUT_NOT_MATCH: aclError = 100018;
pub const ACL_ERROR_MODEL_NOT_DYNAMIC: aclError = 100019;
pub const ACL_ERROR_OP_TYPE_NOT_MATCH: aclError = 100020;
pub const ACL_ERROR_OP_INPUT_NOT_MATCH: aclError = 100021;
pub const ACL_ERROR_OP_OUTPUT_NOT_MATCH: aclError = 100022;
pub const ACL_ERROR_OP_ATTR_NOT_MATCH: aclError = 100023;
pub const ACL_ERROR_OP_NOT_FOUND: aclError = 100024;
pub const ACL_ERROR_OP_LOAD_FAILED: aclError = 100025;
pub const ACL_ERROR_UNSUPPORTED_DATA_TYPE: aclError = 100026;
pub const ACL_ERROR_FORMAT_NOT_MATCH: aclError = 100027;
pub const ACL_ERROR_BIN_SELECTOR_NOT_REGISTERED: aclError = 100028;
pub const ACL_ERROR_KERNEL_NOT_FOUND: aclError = 100029;
pub const ACL_ERROR_BIN_SELECTOR_ALREADY_REGISTERED: aclError = 100030;
pub const ACL_ERROR_KERNEL_ALREADY_REGISTERED: aclError = 100031;
pub const ACL_ERROR_INVALID_QUEUE_ID: aclError = 100032;
pub const ACL_ERROR_REPEAT_SUBSCRIBE: aclError = 100033;
pub const ACL_ERROR_STREAM_NOT_SUBSCRIBE: aclError = 100034;
pub const ACL_ERROR_THREAD_NOT_SUBSCRIBE: aclError = 100035;
pub const ACL_ERROR_WAIT_CALLBACK_TIMEOUT: aclError = 100036;
pub const ACL_ERROR_REPEAT_FINALIZE: aclError = 100037;
pub const ACL_ERROR_NOT_STATIC_AIPP: aclError = 100038;
pub const ACL_ERROR_COMPILING_STUB_MODE: aclError = 100039;
pub const ACL_ERROR_GROUP_NOT_SET: aclError = 100040;
pub const ACL_ERROR_GROUP_NOT_CREATE: aclError = 100041;
pub const ACL_ERROR_PROF_ALREADY_RUN: aclError = 100042;
pub const ACL_ERROR_PROF_NOT_RUN: aclError = 100043;
pub const ACL_ERROR_DUMP_ALREADY_RUN: aclError = 100044;
pub const ACL_ERROR_DUMP_NOT_RUN: aclError = 100045;
pub const ACL_ERROR_RT_PARAM_INVALID: aclError = 107000;
pub const ACL_ERROR_RT_INVALID_DEVICEID: aclError = 107001;
pub const ACL_ERROR_RT_CONTEXT_NULL: aclError = 107002;
pub const ACL_ERROR_RT_STREAM_CONTEXT: aclError = 107003;
pub const ACL_ERROR_RT_MODEL_CONTEXT: aclError = 107004;
pub const ACL_ERROR_RT_STREAM_MODEL: aclError = 107005;
pub const ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID: aclError = 107006;
pub const ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL: aclError = 107007;
pub const ACL_ERROR_RT_ADDR_UNALIGNED: aclError = 107008;
pub const ACL_ERROR_RT_FILE_OPEN: aclError = 107009;
pub const ACL_ERROR_RT_FILE_WRITE: aclError = 107010;
pub const ACL_ERROR_RT_STREAM_SUBSCRIBE: aclError = 107011;
pub const ACL_ERROR_RT_THREAD_SUBSCRIBE: aclError = 107012;
pub const ACL_ERROR_RT_GROUP_NOT_SET: aclError = 107013;
pub const ACL_ERROR_RT_GROUP_NOT_CREATE: aclError = 107014;
pub const ACL_ERROR_RT_STREAM_NO_CB_REG: aclError = 107015;
pub const ACL_ERROR_RT_INVALID_MEMORY_TYPE: aclError = 107016;
pub const ACL_ERROR_RT_INVALID_HANDLE: aclError = 107017;
pub const ACL_ERROR_RT_INVALID_MALLOC_TYPE: aclError = 107018;
pub const ACL_ERROR_RT_WAIT_TIMEOUT: aclError = 107019;
pub const ACL_ERROR_RT_TASK_TIMEOUT: aclError = 107020;
pub const ACL_ERROR_RT_SYSPARAMOPT_NOT_SET: aclError = 107021;
pub const ACL_ERROR_RT_DEVICE_TASK_ABORT: aclError = 107022;
pub const ACL_ERROR_RT_STREAM_ABORT: aclError = 107023;
pub const ACL_ERROR_RT_CAPTURE_DEPENDENCY: aclError = 107024;
pub const ACL_ERROR_RT_STREAM_UNJOINED: aclError = 107025;
pub const ACL_ERROR_RT_MODEL_CAPTURED: aclError = 107026;
pub const ACL_ERROR_RT_STREAM_CAPTURED: aclError = 107027;
pub const ACL_ERROR_RT_EVENT_CAPTURED: aclError = 107028;
pub const ACL_ERROR_RT_STREAM_NOT_CAPTURED: aclError = 107029;
pub const ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT: aclError = 107030;
pub const ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT: aclError = 107031;
pub const ACL_ERROR_RT_TASK_ABORT_STOP: aclError = 107035;
pub const ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED: aclError = 107036;
pub const ACL_ERROR_RT_MODEL_RUNNING: aclError = 107037;
pub const ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD: aclError = 107038;
pub const ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY: aclError = 107039;
pub const ACL_ERROR_RT_MODEL_UPDATE_FAILED: aclError = 107040;
pub const ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC: aclError = 107041;
pub const ACL_ERROR_RT_SYMBOL_NOT_FOUND: aclError = 107042;
pub const ACL_ERROR_RT_INVALID_SYMBOL: aclError = 107043;
pub const ACL_ERROR_RT_INVALID_DEVICE_FUNCTION: aclError = 107044;
pub const ACL_ERROR_PROF_REPEAT_SUBSCRIBE: aclError = 148046;
pub const ACL_ERROR_PROF_API_CONFLICT: aclError = 148047;
pub const ACL_ERROR_INVALID_MAX_OPQUEUE_NUM_CONFIG: aclError = 148048;
pub const ACL_ERROR_INVALID_OPP_PATH: aclError = 148049;
pub const ACL_ERROR_OP_UNSUPPORTED_DYNAMIC: aclError = 148050;
pub const ACL_ERROR_RELATIVE_RESOURCE_NOT_CLEARED: aclError = 148051;
pub const ACL_ERROR_UNSUPPORTED_JPEG: aclError = 148052;
pub const ACL_ERROR_INVALID_BUNDLE_MODEL_ID: aclError = 148053;
pub const ACL_ERROR_BAD_ALLOC: aclError = 200000;
pub const ACL_ERROR_API_NOT_SUPPORT: aclError = 200001;
pub const ACL_ERROR_INVALID_DEVICE: aclError = 200002;
pub const ACL_ERROR_MEMORY_ADDRESS_UNALIGNED: aclError = 200003;
pub const ACL_ERROR_RESOURCE_NOT_MATCH: aclError = 200004;
pub const ACL_ERROR_INVALID_RESOURCE_HANDLE: aclError = 200005;
pub const ACL_ERROR_FEATURE_UNSUPPORTED: aclError = 200006;
pub const ACL_ERROR_PROF_MODULES_UNSUPPORTED: aclError = 200007;
pub const ACL_ERROR_RT_FEATURE_NOT_SUPPORT: aclError = 207000;
pub const ACL_ERROR_RT_MEMORY_ALLOCATION: aclError = 207001;
pub const ACL_ERROR_RT_MEMORY_FREE: aclError = 207002;
pub const ACL_ERROR_RT_AICORE_OVER_FLOW: aclError = 207003;
pub const ACL_ERROR_RT_NO_DEVICE: aclError = 207004;
pub const ACL_ERROR_RT_RESOURCE_ALLOC_FAIL: aclError = 207005;
pub const ACL_ERROR_RT_NO_PERMISSION: aclError = 207006;
pub const ACL_ERROR_RT_NO_EVENT_RESOURCE: aclError = 207007;
pub const ACL_ERROR_RT_NO_STREAM_RESOURCE: aclError = 207008;
pub const ACL_ERROR_RT_NO_NOTIFY_RESOURCE: aclError = 207009;
pub const ACL_ERROR_RT_NO_MODEL_RESOURCE: aclError = 207010;
pub const ACL_ERROR_RT_NO_CDQ_RESOURCE: aclError = 207011;
pub const ACL_ERROR_RT_OVER_LIMIT: aclError = 207012;
pub const ACL_ERROR_RT_QUEUE_EMPTY: aclError = 207013;
pub const ACL_ERROR_RT_QUEUE_FULL: aclError = 207014;
pub const ACL_ERROR_RT_REPEATED_INIT: aclError = 207015;
pub const ACL_ERROR_RT_AIVEC_OVER_FLOW: aclError = 207016;
pub const ACL_ERROR_RT_OVER_FLOW: aclError = 207017;
pub const ACL_ERROR_RT_DEVICE_OOM: aclError = 207018;
pub const ACL_ERROR_RT_FEATURE_NOT_SUPPORT_UPDATE_OP: aclError = 207019;
pub const ACL_ERROR_RT_TIMEOUT: aclError = 207020;
pub const ACL_ERROR_RT_LINK_TYPE_NOT_SUPPORTED: aclError = 207021;
pub const ACL_ERROR_STORAGE_OVER_LIMIT: aclError = 300000;
pub const ACL_ERROR_INTERNAL_ERROR: aclError = 500000;
pub const ACL_ERROR_FAILURE: aclError = 500001;
pub const ACL_ERROR_GE_FAILURE: aclError = 500002;
pub const ACL_ERROR_RT_FAILURE: aclError = 500003;
pub const ACL_ERROR_DRV_FAILURE: aclError = 500004;
pub const ACL_ERROR_PROFILING_FAILURE: aclError = 500005;
pub const ACL_ERROR_RT_INTERNAL_ERROR: aclError = 507000;
pub const ACL_ERROR_RT_TS_ERROR: aclError = 507001;
pub const ACL_ERROR_RT_STREAM_TASK_FULL: aclError = 507002;
pub const ACL_ERROR_RT_STREAM_TASK_EMPTY: aclError = 507003;
pub const ACL_ERROR_RT_STREAM_NOT_COMPLETE: aclError = 507004;
pub const ACL_ERROR_RT_END_OF_SEQUENCE: aclError = 507005;
pub const ACL_ERROR_RT_EVENT_NOT_COMPLETE: aclError = 507006;
pub const ACL_ERROR_RT_CONTEXT_RELEASE_ERROR: aclError = 507007;
pub const ACL_ERROR_RT_SOC_VERSION: aclError = 507008;
pub const ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT: aclError = 507009;
pub const ACL_ERROR_RT_LOST_HEARTBEAT: aclError = 507010;
pub const ACL_ERROR_RT_MODEL_EXECUTE: aclError = 507011;
pub const ACL_ERROR_RT_REPORT_TIMEOUT: aclError = 507012;
pub const ACL_ERROR_RT_SYS_DMA: aclError = 507013;
pub const ACL_ERROR_RT_AICORE_TIMEOUT: aclError = 507014;
pub const ACL_ERROR_RT_AICORE_EXCEPTION: aclError = 507015;
pub const ACL_ERROR_RT_AICORE_TRAP_EXCEPTION: aclError = 507016;
pub const ACL_ERROR_RT_AICPU_TIMEOUT: aclError = 507017;
pub const ACL_ERROR_RT_AICPU_EXCEPTION: aclError = 507018;
pub const ACL_ERROR_RT_AICPU_DATADUMP_RSP_ERR: aclError = 507019;
pub const ACL_ERROR_RT_AICPU_MODEL_RSP_ERR: aclError = 507020;
pub const ACL_ERROR_RT_PROFILING_ERROR: aclError = 507021;
pub const ACL_ERROR_RT_IPC_ERROR: aclError = 507022;
pub const ACL_ERROR_RT_MODEL_ABORT_NORMAL: aclError = 507023;
pub const ACL_ERROR_RT_KERNEL_UNREGISTERING: aclError = 507024;
pub const ACL_ERROR_RT_RINGBUFFER_NOT_INIT: aclError = 507025;
pub const ACL_ERROR_RT_RINGBUFFER_NO_DATA: aclError = 507026;
pub const ACL_ERROR_RT_KERNEL_LOOKUP: aclError = 507027;
pub const ACL_ERROR_RT_KERNEL_DUPLICATE: aclError = 507028;
pub const ACL_ERROR_RT_DEBUG_REGISTER_FAIL: aclError = 507029;
pub const ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL: aclError = 507030;
pub const ACL_ERROR_RT_LABEL_CONTEXT: aclError = 507031;
pub const ACL_ERROR_RT_PROGRAM_USE_OUT: aclError = 507032;
pub const ACL_ERROR_RT_DEV_SETUP_ERROR: aclError = 507033;
pub const ACL_ERROR_RT_VECTOR_CORE_TIMEOUT: aclError = 507034;
pub const ACL_ERROR_RT_VECTOR_CORE_EXCEPTION: aclError = 507035;
pub const ACL_ERROR_RT_VECTOR_CORE_TRAP_EXCEPTION: aclError = 507036;
pub const ACL_ERROR_RT_CDQ_BATCH_ABNORMAL: aclError = 507037;
pub const ACL_ERROR_RT_DIE_MODE_CHANGE_ERROR: aclError = 507038;
pub const ACL_ERROR_RT_DIE_SET_ERROR: aclError = 507039;
pub const ACL_ERROR_RT_INVALID_DIEID: aclError = 507040;
pub const ACL_ERROR_RT_DIE_MODE_NOT_SET: aclError = 507041;
pub const ACL_ERROR_RT_AICORE_TRAP_READ_OVERFLOW: aclError = 507042;
pub const ACL_ERROR_RT_AICORE_TRAP_WRITE_OVERFLOW: aclError = 507043;
pub const ACL_ERROR_RT_VECTOR_CORE_TRAP_READ_OVERFLOW: aclError = 507044;
pub const ACL_ERROR_RT_VECTOR_CORE_TRAP_WRITE_OVERFLOW: aclError = 507045;
pub const ACL_ERROR_RT_STREAM_SYNC_TIMEOUT: aclError = 507046;
pub const ACL_ERROR_RT_EVENT_SYNC_TIMEOUT: aclError = 507047;
pub const ACL_ERROR_RT_FFTS_PLUS_TIMEOUT: aclError = 507048;
pub const ACL_ERROR_RT_FFTS_PLUS_EXCEPTION: aclError = 507049;
pub const ACL_ERROR_RT_FFTS_PLUS_TRAP_EXCEPTION: aclError = 507050;
pub const ACL_ERROR_RT_SEND_MSG: aclError = 507051;
pub const ACL_ERROR_RT_COPY_DATA: aclError = 507052;
pub const ACL_ERROR_RT_DEVICE_MEM_ERROR: aclError = 507053;
pub const ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR: aclError = 507054;
pub const ACL_ERROR_RT_SUSPECT_DEVICE_MEM_ERROR: aclError = 507055;
pub const ACL_ERROR_RT_LINK_ERROR: aclError = 507056;
pub const ACL_ERROR_RT_SUSPECT_REMOTE_ERROR: aclError = 507057;
pub const ACL_ERROR_RT_DRV_INTERNAL_ERROR: aclError = 507899;
pub const ACL_ERROR_RT_AICPU_INTERNAL_ERROR: aclError = 507900;
pub const ACL_ERROR_RT_SOCKET_CLOSE: aclError = 507901;
pub const ACL_ERROR_RT_AICPU_INFO_LOAD_RSP_ERR: aclError = 507902;
pub const ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED: aclError = 507903;
pub const ACL_ERROR_RT_COMM_OP_RETRY_FAIL: aclError = 507904;
pub const ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED: aclError = 507910;
pub const ACL_ERROR_HOST_MEMORY_NOT_REGISTERED: aclError = 507911;
pub const ACL_ERROR_RT_L3_PORT_ERROR: aclError = 507914;
pub const ACL_ERROR_RT_CCU_TIMEOUT: aclError = 507915;
pub const ACL_ERROR_RT_CCU_EXCEPTION: aclError = 507916;
pub type aclFloat16 = u16;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclDataBuffer {
    _unused: [u8; 0],
}
pub const ACL_FORMAT_UNDEFINED: aclFormat = -1;
pub const ACL_FORMAT_NCHW: aclFormat = 0;
pub const ACL_FORMAT_NHWC: aclFormat = 1;
pub const ACL_FORMAT_ND: aclFormat = 2;
pub const ACL_FORMAT_NC1HWC0: aclFormat = 3;
pub const ACL_FORMAT_FRACTAL_Z: aclFormat = 4;
pub const ACL_FORMAT_NC1HWC0_C04: aclFormat = 12;
pub const ACL_FORMAT_HWCN: aclFormat = 16;
pub const ACL_FORMAT_NDHWC: aclFormat = 27;
pub const ACL_FORMAT_FRACTAL_NZ: aclFormat = 29;
pub const ACL_FORMAT_NCDHW: aclFormat = 30;
pub const ACL_FORMAT_NDC1HWC0: aclFormat = 32;
pub const ACL_FRACTAL_Z_3D: aclFormat = 33;
pub const ACL_FORMAT_NC: aclFormat = 35;
pub const ACL_FORMAT_NCL: aclFormat = 47;
pub const ACL_FORMAT_FRACTAL_NZ_C0_16: aclFormat = 50;
pub const ACL_FORMAT_FRACTAL_NZ_C0_32: aclFormat = 51;
pub const ACL_FORMAT_FRACTAL_NZ_C0_2: aclFormat = 52;
pub const ACL_FORMAT_FRACTAL_NZ_C0_4: aclFormat = 53;
pub const ACL_FORMAT_FRACTAL_NZ_C0_8: aclFormat = 54;
pub type aclFormat = ::core::ffi::c_int;
pub const ACL_DT_UNDEFINED: aclDataType = -1;
pub const ACL_FLOAT: aclDataType = 0;
pub const ACL_FLOAT16: aclDataType = 1;
pub const ACL_INT8: aclDataType = 2;
pub const ACL_INT32: aclDataType = 3;
pub const ACL_UINT8: aclDataType = 4;
pub const ACL_INT16: aclDataType = 6;
pub const ACL_UINT16: aclDataType = 7;
pub const ACL_UINT32: aclDataType = 8;
pub const ACL_INT64: aclDataType = 9;
pub const ACL_UINT64: aclDataType = 10;
pub const ACL_DOUBLE: aclDataType = 11;
pub const ACL_BOOL: aclDataType = 12;
pub const ACL_STRING: aclDataType = 13;
pub const ACL_COMPLEX64: aclDataType = 16;
pub const ACL_COMPLEX128: aclDataType = 17;
pub const ACL_BF16: aclDataType = 27;
pub const ACL_INT4: aclDataType = 29;
pub const ACL_UINT1: aclDataType = 30;
pub const ACL_COMPLEX32: aclDataType = 33;
pub const ACL_HIFLOAT8: aclDataType = 34;
pub const ACL_FLOAT8_E5M2: aclDataType = 35;
pub const ACL_FLOAT8_E4M3FN: aclDataType = 36;
pub const ACL_FLOAT8_E8M0: aclDataType = 37;
pub const ACL_FLOAT6_E3M2: aclDataType = 38;
pub const ACL_FLOAT6_E2M3: aclDataType = 39;
pub const ACL_FLOAT4_E2M1: aclDataType = 40;
pub const ACL_FLOAT4_E1M2: aclDataType = 41;
pub type aclDataType = ::core::ffi::c_int;
pub const ACL_CANN_ATTR_UNDEFINED: aclCannAttr = -1;
pub const ACL_CANN_ATTR_INF_NAN: aclCannAttr = 0;
pub const ACL_CANN_ATTR_BF16: aclCannAttr = 1;
pub const ACL_CANN_ATTR_JIT_COMPILE: aclCannAttr = 2;
pub type aclCannAttr = ::core::ffi::c_int;
pub const ACL_PKG_NAME_CANN: aclCANNPackageName = 0;
pub const ACL_PKG_NAME_RUNTIME: aclCANNPackageName = 1;
pub const ACL_PKG_NAME_COMPILER: aclCANNPackageName = 2;
pub const ACL_PKG_NAME_HCCL: aclCANNPackageName = 3;
pub const ACL_PKG_NAME_TOOLKIT: aclCANNPackageName = 4;
pub const ACL_PKG_NAME_OPP: aclCANNPackageName = 5;
pub const ACL_PKG_NAME_OPP_KERNEL: aclCANNPackageName = 6;
pub const ACL_PKG_NAME_DRIVER: aclCANNPackageName = 7;
pub type aclCANNPackageName = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclCANNPackageVersion {
    pub version: [::core::ffi::c_char; 128usize],
    pub majorVersion: [::core::ffi::c_char; 64usize],
    pub minorVersion: [::core::ffi::c_char; 64usize],
    pub releaseVersion: [::core::ffi::c_char; 64usize],
    pub patchVersion: [::core::ffi::c_char; 64usize],
    pub reserved: [::core::ffi::c_char; 128usize],
}
impl Default for aclCANNPackageVersion {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_THREAD_LEVEL: aclrtLastErrLevel = 0;
pub type aclrtLastErrLevel = ::core::ffi::c_uint;
pub const ACL_OPT_DETERMINISTIC: aclSysParamOpt = 0;
pub const ACL_OPT_ENABLE_DEBUG_KERNEL: aclSysParamOpt = 1;
pub const ACL_OPT_STRONG_CONSISTENCY: aclSysParamOpt = 2;
pub const ACL_OPT_ENABLE_KERNEL_EARLY_START: aclSysParamOpt = 3;
pub type aclSysParamOpt = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtUtilizationExtendInfo {
    _unused: [u8; 0],
}
pub const ACL_DEVICE_INFO_UNDEFINED: aclDeviceInfo = -1;
pub const ACL_DEVICE_INFO_AI_CORE_NUM: aclDeviceInfo = 0;
pub const ACL_DEVICE_INFO_VECTOR_CORE_NUM: aclDeviceInfo = 1;
pub const ACL_DEVICE_INFO_L2_SIZE: aclDeviceInfo = 2;
pub type aclDeviceInfo = ::core::ffi::c_int;
pub const ACL_DEVICE: aclrtRunMode = 0;
pub const ACL_HOST: aclrtRunMode = 1;
pub type aclrtRunMode = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtUtilizationInfo {
    pub cubeUtilization: i32,
    pub vectorUtilization: i32,
    pub aicpuUtilization: i32,
    pub memoryUtilization: i32,
    pub utilizationExtend: *mut aclrtUtilizationExtendInfo,
}
impl Default for aclrtUtilizationInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_OVERFLOW_MODE_SATURATION: aclrtFloatOverflowMode = 0;
pub const ACL_RT_OVERFLOW_MODE_INFNAN: aclrtFloatOverflowMode = 1;
pub const ACL_RT_OVERFLOW_MODE_UNDEF: aclrtFloatOverflowMode = 2;
pub type aclrtFloatOverflowMode = ::core::ffi::c_uint;
pub const ACL_RT_DEVICE_STATUS_NORMAL: aclrtDeviceStatus = 0;
pub const ACL_RT_DEVICE_STATUS_ABNORMAL: aclrtDeviceStatus = 1;
pub const ACL_RT_DEVICE_STATUS_END: aclrtDeviceStatus = 65535;
pub type aclrtDeviceStatus = ::core::ffi::c_uint;
pub const ACL_DEV_ATTR_AICPU_CORE_NUM: aclrtDevAttr = 1;
pub const ACL_DEV_ATTR_AICORE_CORE_NUM: aclrtDevAttr = 101;
pub const ACL_DEV_ATTR_CUBE_CORE_NUM: aclrtDevAttr = 102;
pub const ACL_DEV_ATTR_VECTOR_CORE_NUM: aclrtDevAttr = 201;
pub const ACL_DEV_ATTR_WARP_SIZE: aclrtDevAttr = 202;
pub const ACL_DEV_ATTR_MAX_THREAD_PER_VECTOR_CORE: aclrtDevAttr = 203;
pub const ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE: aclrtDevAttr = 204;
pub const ACL_DEV_ATTR_MAX_GRID_DIM_X: aclrtDevAttr = 205;
pub const ACL_DEV_ATTR_MAX_GRID_DIM_Y: aclrtDevAttr = 206;
pub const ACL_DEV_ATTR_MAX_GRID_DIM_Z: aclrtDevAttr = 207;
pub const ACL_DEV_ATTR_MAX_BLOCK_PER_GRID: aclrtDevAttr = 208;
pub const ACL_DEV_ATTR_MAX_THREADS_PER_BLOCK: aclrtDevAttr = 209;
pub const ACL_DEV_ATTR_MAX_BLOCK_DIM_X: aclrtDevAttr = 210;
pub const ACL_DEV_ATTR_MAX_BLOCK_DIM_Y: aclrtDevAttr = 211;
pub const ACL_DEV_ATTR_MAX_BLOCK_DIM_Z: aclrtDevAttr = 212;
pub const ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE: aclrtDevAttr = 301;
pub const ACL_DEV_ATTR_L2_CACHE_SIZE: aclrtDevAttr = 302;
pub const ACL_DEV_ATTR_SMP_ID: aclrtDevAttr = 401;
pub const ACL_DEV_ATTR_PHY_CHIP_ID: aclrtDevAttr = 402;
pub const ACL_DEV_ATTR_SUPER_POD_DEVICE_ID: aclrtDevAttr = 403;
pub const ACL_DEV_ATTR_SUPER_POD_SERVER_ID: aclrtDevAttr = 404;
pub const ACL_DEV_ATTR_SUPER_POD_ID: aclrtDevAttr = 405;
pub const ACL_DEV_ATTR_CUST_OP_PRIVILEGE: aclrtDevAttr = 406;
pub const ACL_DEV_ATTR_MAINBOARD_ID: aclrtDevAttr = 407;
pub const ACL_DEV_ATTR_HD_CONNECT_TYPE: aclrtDevAttr = 408;
pub const ACL_DEV_ATTR_DEVICE_FORM_FACTOR: aclrtDevAttr = 409;
pub const ACL_DEV_ATTR_IS_VIRTUAL: aclrtDevAttr = 501;
pub const ACL_DEV_ATTR_NPU_ARCH: aclrtDevAttr = 601;
pub type aclrtDevAttr = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct aclrtUuid {
    pub bytes: [::core::ffi::c_char; 16usize],
}
pub const ACL_RT_DEV_RES_CUBE_CORE: aclrtDevResLimitType = 0;
pub const ACL_RT_DEV_RES_VECTOR_CORE: aclrtDevResLimitType = 1;
pub type aclrtDevResLimitType = ::core::ffi::c_uint;
pub const ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV: aclrtDevFeatureType = 1;
pub const ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV: aclrtDevFeatureType = 21;
pub type aclrtDevFeatureType = ::core::ffi::c_uint;
pub type aclrtCallback = ::core::option::Option<
    unsafe extern "C" fn(arg1: *mut ::core::ffi::c_void),
>;
pub const ACL_CALLBACK_NO_BLOCK: aclrtCallbackBlockType = 0;
pub const ACL_CALLBACK_BLOCK: aclrtCallbackBlockType = 1;
pub type aclrtCallbackBlockType = ::core::ffi::c_uint;
pub const ACL_STREAM_STATUS_COMPLETE: aclrtStreamStatus = 0;
pub const ACL_STREAM_STATUS_NOT_READY: aclrtStreamStatus = 1;
pub const ACL_STREAM_STATUS_RESERVED: aclrtStreamStatus = 65535;
pub type aclrtStreamStatus = ::core::ffi::c_uint;
pub const ACL_STREAM_ATTR_FAILURE_MODE: aclrtStreamAttr = 1;
pub const ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK: aclrtStreamAttr = 2;
pub const ACL_STREAM_ATTR_USER_CUSTOM_TAG: aclrtStreamAttr = 3;
pub const ACL_STREAM_ATTR_CACHE_OP_INFO: aclrtStreamAttr = 4;
pub const ACL_STREAM_ATTR_PRIORITY: aclrtStreamAttr = 5;
pub type aclrtStreamAttr = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub union aclrtStreamAttrValue {
    pub failureMode: u64,
    pub overflowSwitch: u32,
    pub userCustomTag: u32,
    pub cacheOpInfoSwitch: u32,
    pub streamPriority: u32,
    pub reserve: [u32; 4usize],
}
impl Default for aclrtStreamAttrValue {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type aclrtHostFunc = ::core::option::Option<
    unsafe extern "C" fn(arg1: *mut ::core::ffi::c_void),
>;
pub type aclrtNotify = *mut ::core::ffi::c_void;
pub const ACL_EVENT_STATUS_COMPLETE: aclrtEventStatus = 0;
pub const ACL_EVENT_STATUS_NOT_READY: aclrtEventStatus = 1;
pub const ACL_EVENT_STATUS_RESERVED: aclrtEventStatus = 2;
pub type aclrtEventStatus = ::core::ffi::c_uint;
pub const ACL_EVENT_RECORDED_STATUS_NOT_READY: aclrtEventRecordedStatus = 0;
pub const ACL_EVENT_RECORDED_STATUS_COMPLETE: aclrtEventRecordedStatus = 1;
pub type aclrtEventRecordedStatus = ::core::ffi::c_uint;
pub const ACL_EVENT_WAIT_STATUS_COMPLETE: aclrtEventWaitStatus = 0;
pub const ACL_EVENT_WAIT_STATUS_NOT_READY: aclrtEventWaitStatus = 1;
pub const ACL_EVENT_WAIT_STATUS_RESERVED: aclrtEventWaitStatus = 65535;
pub type aclrtEventWaitStatus = ::core::ffi::c_uint;
pub const ACL_MEM_MALLOC_HUGE_FIRST: aclrtMemMallocPolicy = 0;
pub const ACL_MEM_MALLOC_HUGE_ONLY: aclrtMemMallocPolicy = 1;
pub const ACL_MEM_MALLOC_NORMAL_ONLY: aclrtMemMallocPolicy = 2;
pub const ACL_MEM_MALLOC_HUGE_FIRST_P2P: aclrtMemMallocPolicy = 3;
pub const ACL_MEM_MALLOC_HUGE_ONLY_P2P: aclrtMemMallocPolicy = 4;
pub const ACL_MEM_MALLOC_NORMAL_ONLY_P2P: aclrtMemMallocPolicy = 5;
pub const ACL_MEM_MALLOC_HUGE1G_ONLY: aclrtMemMallocPolicy = 6;
pub const ACL_MEM_MALLOC_HUGE1G_ONLY_P2P: aclrtMemMallocPolicy = 7;
pub const ACL_MEM_TYPE_LOW_BAND_WIDTH: aclrtMemMallocPolicy = 256;
pub const ACL_MEM_TYPE_HIGH_BAND_WIDTH: aclrtMemMallocPolicy = 4096;
pub const ACL_MEM_ACCESS_USER_SPACE_READONLY: aclrtMemMallocPolicy = 1048576;
pub type aclrtMemMallocPolicy = ::core::ffi::c_uint;
pub const ACL_RT_MEM_ATTR_RSV: aclrtMallocAttrType = 0;
pub const ACL_RT_MEM_ATTR_MODULE_ID: aclrtMallocAttrType = 1;
pub const ACL_RT_MEM_ATTR_DEVICE_ID: aclrtMallocAttrType = 2;
pub const ACL_RT_MEM_ATTR_VA_FLAG: aclrtMallocAttrType = 3;
pub type aclrtMallocAttrType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub union aclrtMallocAttrValue {
    pub moduleId: u16,
    pub deviceId: u32,
    pub vaFlag: u32,
    pub rsv: [u8; 8usize],
}
impl Default for aclrtMallocAttrValue {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct aclrtMallocAttribute {
    pub attr: aclrtMallocAttrType,
    pub value: aclrtMallocAttrValue,
}
impl Default for aclrtMallocAttribute {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtMallocConfig {
    pub attrs: *mut aclrtMallocAttribute,
    pub numAttrs: usize,
}
impl Default for aclrtMallocConfig {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_MEM_LOCATION_TYPE_HOST: aclrtMemLocationType = 0;
pub const ACL_MEM_LOCATION_TYPE_DEVICE: aclrtMemLocationType = 1;
pub const ACL_MEM_LOCATION_TYPE_UNREGISTERED: aclrtMemLocationType = 2;
pub const ACL_MEM_LOCATION_TYPE_MANAGED: aclrtMemLocationType = 3;
pub const ACL_MEM_LOCATION_TYPE_HOST_NUMA: aclrtMemLocationType = 4;
pub type aclrtMemLocationType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtMemLocation {
    pub id: u32,
    pub type_: aclrtMemLocationType,
}
impl Default for aclrtMemLocation {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtPtrAttributes {
    pub location: aclrtMemLocation,
    pub pageSize: u32,
    pub rsv: [u32; 4usize],
}
impl Default for aclrtPtrAttributes {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_HOST_REGISTER_MAPPED: aclrtHostRegisterType = 0;
pub const ACL_HOST_REGISTER_IOMEMORY: aclrtHostRegisterType = 4;
pub const ACL_HOST_REGISTER_READONLY: aclrtHostRegisterType = 8;
pub type aclrtHostRegisterType = ::core::ffi::c_uint;
pub const ACL_MEMCPY_HOST_TO_HOST: aclrtMemcpyKind = 0;
pub const ACL_MEMCPY_HOST_TO_DEVICE: aclrtMemcpyKind = 1;
pub const ACL_MEMCPY_DEVICE_TO_HOST: aclrtMemcpyKind = 2;
pub const ACL_MEMCPY_DEVICE_TO_DEVICE: aclrtMemcpyKind = 3;
pub const ACL_MEMCPY_DEFAULT: aclrtMemcpyKind = 4;
pub const ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE: aclrtMemcpyKind = 5;
pub const ACL_MEMCPY_INNER_DEVICE_TO_DEVICE: aclrtMemcpyKind = 6;
pub const ACL_MEMCPY_INTER_DEVICE_TO_DEVICE: aclrtMemcpyKind = 7;
pub type aclrtMemcpyKind = ::core::ffi::c_uint;
pub const ACL_DDR_MEM: aclrtMemAttr = 0;
pub const ACL_HBM_MEM: aclrtMemAttr = 1;
pub const ACL_DDR_MEM_HUGE: aclrtMemAttr = 2;
pub const ACL_DDR_MEM_NORMAL: aclrtMemAttr = 3;
pub const ACL_HBM_MEM_HUGE: aclrtMemAttr = 4;
pub const ACL_HBM_MEM_NORMAL: aclrtMemAttr = 5;
pub const ACL_DDR_MEM_P2P_HUGE: aclrtMemAttr = 6;
pub const ACL_DDR_MEM_P2P_NORMAL: aclrtMemAttr = 7;
pub const ACL_HBM_MEM_P2P_HUGE: aclrtMemAttr = 8;
pub const ACL_HBM_MEM_P2P_NORMAL: aclrtMemAttr = 9;
pub const ACL_HBM_MEM_HUGE1G: aclrtMemAttr = 10;
pub const ACL_HBM_MEM_P2P_HUGE1G: aclrtMemAttr = 11;
pub const ACL_MEM_NORMAL: aclrtMemAttr = 12;
pub const ACL_MEM_HUGE: aclrtMemAttr = 13;
pub const ACL_MEM_HUGE1G: aclrtMemAttr = 14;
pub const ACL_MEM_P2P_NORMAL: aclrtMemAttr = 15;
pub const ACL_MEM_P2P_HUGE: aclrtMemAttr = 16;
pub const ACL_MEM_P2P_HUGE1G: aclrtMemAttr = 17;
pub type aclrtMemAttr = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct aclrtMemUsageInfo {
    pub name: [::core::ffi::c_char; 32usize],
    pub curMemSize: u64,
    pub memPeakSize: u64,
    pub reserved: [usize; 8usize],
}
pub const ACL_RT_CMO_TYPE_PREFETCH: aclrtCmoType = 0;
pub const ACL_RT_CMO_TYPE_WRITEBACK: aclrtCmoType = 1;
pub const ACL_RT_CMO_TYPE_INVALID: aclrtCmoType = 2;
pub const ACL_RT_CMO_TYPE_FLUSH: aclrtCmoType = 3;
pub type aclrtCmoType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtMemcpyBatchAttr {
    pub dstLoc: aclrtMemLocation,
    pub srcLoc: aclrtMemLocation,
    pub rsv: [u8; 16usize],
}
impl Default for aclrtMemcpyBatchAttr {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM: aclrtReduceKind = 10;
pub const ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX: aclrtReduceKind = 11;
pub const ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN: aclrtReduceKind = 12;
pub const ACL_RT_MEMCPY_SDMA_AUTOMATIC_EQUAL: aclrtReduceKind = 13;
pub type aclrtReduceKind = ::core::ffi::c_uint;
pub type aclrtAllocator = *mut ::core::ffi::c_void;
pub type aclrtAllocatorAddr = *mut ::core::ffi::c_void;
pub type aclrtAllocatorBlock = *mut ::core::ffi::c_void;
pub type aclrtAllocatorDesc = *mut ::core::ffi::c_void;
pub type aclrtAllocatorAllocFunc = ::core::option::Option<
    unsafe extern "C" fn(arg1: aclrtAllocator, arg2: usize) -> *mut ::core::ffi::c_void,
>;
pub type aclrtAllocatorAllocAdviseFunc = ::core::option::Option<
    unsafe extern "C" fn(
        arg1: aclrtAllocator,
        arg2: usize,
        arg3: aclrtAllocatorAddr,
    ) -> *mut ::core::ffi::c_void,
>;
pub type aclrtAllocatorFreeFunc = ::core::option::Option<
    unsafe extern "C" fn(arg1: aclrtAllocator, arg2: aclrtAllocatorBlock),
>;
pub type aclrtAllocatorGetAddrFromBlockFunc = ::core::option::Option<
    unsafe extern "C" fn(arg1: aclrtAllocatorBlock) -> *mut ::core::ffi::c_void,
>;
pub type aclrtDrvMemHandle = *mut ::core::ffi::c_void;
pub const ACL_MEM_HANDLE_TYPE_NONE: aclrtMemHandleType = 0;
pub const ACL_MEM_HANDLE_TYPE_POSIX: aclrtMemHandleType = 2;
pub type aclrtMemHandleType = ::core::ffi::c_uint;
pub const ACL_MEM_ALLOCATION_TYPE_PINNED: aclrtMemAllocationType = 0;
pub type aclrtMemAllocationType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtPhysicalMemProp {
    pub handleType: aclrtMemHandleType,
    pub allocationType: aclrtMemAllocationType,
    pub memAttr: aclrtMemAttr,
    pub location: aclrtMemLocation,
    pub reserve: u64,
}
impl Default for aclrtPhysicalMemProp {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM: aclrtMemGranularityOptions = 0;
pub const ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED: aclrtMemGranularityOptions = 1;
pub const ACL_RT_MEM_ALLOC_GRANULARITY_UNDEF: aclrtMemGranularityOptions = 65535;
pub type aclrtMemGranularityOptions = ::core::ffi::c_uint;
pub const ACL_RT_MEM_ACCESS_FLAGS_NONE: aclrtMemAccessFlags = 0;
pub const ACL_RT_MEM_ACCESS_FLAGS_READ: aclrtMemAccessFlags = 1;
pub const ACL_RT_MEM_ACCESS_FLAGS_READWRITE: aclrtMemAccessFlags = 3;
pub type aclrtMemAccessFlags = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtMemAccessDesc {
    pub flags: aclrtMemAccessFlags,
    pub location: aclrtMemLocation,
    pub rsv: [u8; 12usize],
}
impl Default for aclrtMemAccessDesc {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtIpcEventHandle {
    pub reserved: [::core::ffi::c_char; 64usize],
}
impl Default for aclrtIpcEventHandle {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type aclrtBinHandle = *mut ::core::ffi::c_void;
pub type aclrtFuncHandle = *mut ::core::ffi::c_void;
pub type aclrtArgsHandle = *mut ::core::ffi::c_void;
pub type aclrtParamHandle = *mut ::core::ffi::c_void;
pub const ACL_KERNEL_TYPE_AICORE: aclrtKernelType = 0;
pub const ACL_KERNEL_TYPE_CUBE: aclrtKernelType = 1;
pub const ACL_KERNEL_TYPE_VECTOR: aclrtKernelType = 2;
pub const ACL_KERNEL_TYPE_MIX: aclrtKernelType = 3;
pub const ACL_KERNEL_TYPE_AICPU: aclrtKernelType = 100;
pub type aclrtKernelType = ::core::ffi::c_uint;
pub const ACL_RT_ENGINE_TYPE_AIC: aclrtEngineType = 0;
pub const ACL_RT_ENGINE_TYPE_AIV: aclrtEngineType = 1;
pub type aclrtEngineType = ::core::ffi::c_uint;
pub const ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD: aclrtBinaryLoadOptionType = 1;
pub const ACL_RT_BINARY_LOAD_OPT_MAGIC: aclrtBinaryLoadOptionType = 2;
pub const ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE: aclrtBinaryLoadOptionType = 3;
pub type aclrtBinaryLoadOptionType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub union aclrtBinaryLoadOptionValue {
    pub isLazyLoad: u32,
    pub magic: u32,
    pub cpuKernelMode: i32,
    pub rsv: [u32; 4usize],
}
impl Default for aclrtBinaryLoadOptionValue {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct aclrtBinaryLoadOption {
    pub type_: aclrtBinaryLoadOptionType,
    pub value: aclrtBinaryLoadOptionValue,
}
impl Default for aclrtBinaryLoadOption {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtBinaryLoadOptions {
    pub options: *mut aclrtBinaryLoadOption,
    pub numOpt: usize,
}
impl Default for aclrtBinaryLoadOptions {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE: aclrtLaunchKernelAttrId = 1;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_DYN_UBUF_SIZE: aclrtLaunchKernelAttrId = 2;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE: aclrtLaunchKernelAttrId = 3;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_BLOCKDIM_OFFSET: aclrtLaunchKernelAttrId = 4;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH: aclrtLaunchKernelAttrId = 5;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP: aclrtLaunchKernelAttrId = 6;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT: aclrtLaunchKernelAttrId = 7;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US: aclrtLaunchKernelAttrId = 8;
pub const ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING: aclrtLaunchKernelAttrId = 9;
pub type aclrtLaunchKernelAttrId = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct aclrtTimeoutUs {
    pub timeoutLow: u32,
    pub timeoutHigh: u32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub union aclrtLaunchKernelAttrValue {
    pub schemMode: u8,
    pub localMemorySize: u32,
    pub dynUBufSize: u32,
    pub engineType: aclrtEngineType,
    pub blockDimOffset: u32,
    pub isBlockTaskPrefetch: u8,
    pub isDataDump: u8,
    pub timeout: u16,
    pub timeoutUs: aclrtTimeoutUs,
    pub enableProfiling: u8,
    pub rsv: [u32; 4usize],
}
impl Default for aclrtLaunchKernelAttrValue {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct aclrtLaunchKernelAttr {
    pub id: aclrtLaunchKernelAttrId,
    pub value: aclrtLaunchKernelAttrValue,
}
impl Default for aclrtLaunchKernelAttr {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtLaunchKernelCfg {
    pub attrs: *mut aclrtLaunchKernelAttr,
    pub numAttrs: usize,
}
impl Default for aclrtLaunchKernelCfg {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct aclrtPlaceHolderInfo {
    pub addrOffset: u32,
    pub dataOffset: u32,
}
pub const ACL_FUNC_ATTR_KERNEL_TYPE: aclrtFuncAttribute = 1;
pub const ACL_FUNC_ATTR_KERNEL_RATIO: aclrtFuncAttribute = 2;
pub const ACL_FUNC_ATTR_KERNEL_SCHED_MODE: aclrtFuncAttribute = 3;
pub type aclrtFuncAttribute = ::core::ffi::c_uint;
pub type aclmdlRITask = *mut ::core::ffi::c_void;
pub type aclrtTaskGrp = *mut ::core::ffi::c_void;
pub type aclmdlRI = *mut ::core::ffi::c_void;
pub type aclmdlRICondHandle = *mut ::core::ffi::c_void;
pub const ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT: aclmdlRICondHandleFlag = 1;
pub type aclmdlRICondHandleFlag = ::core::ffi::c_uint;
pub const ACL_MODEL_RI_TASK_DEFAULT: aclmdlRITaskType = 0;
pub const ACL_MODEL_RI_TASK_KERNEL: aclmdlRITaskType = 1;
pub const ACL_MODEL_RI_TASK_EVENT_RECORD: aclmdlRITaskType = 2;
pub const ACL_MODEL_RI_TASK_EVENT_WAIT: aclmdlRITaskType = 3;
pub const ACL_MODEL_RI_TASK_EVENT_RESET: aclmdlRITaskType = 4;
pub const ACL_MODEL_RI_TASK_VALUE_WRITE: aclmdlRITaskType = 5;
pub const ACL_MODEL_RI_TASK_VALUE_WAIT: aclmdlRITaskType = 6;
pub type aclmdlRITaskType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRIKernelTaskParams {
    pub funcHandle: aclrtFuncHandle,
    pub cfg: *mut aclrtLaunchKernelCfg,
    pub args: *mut ::core::ffi::c_void,
    pub isHostArgs: u32,
    pub argsSize: usize,
    pub numBlocks: u32,
    pub rsv: [u32; 10usize],
}
impl Default for aclmdlRIKernelTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRIEventRecordTaskParams {
    pub event: aclrtEvent,
    pub eventFlag: u32,
    pub recordFlag: u32,
}
impl Default for aclmdlRIEventRecordTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRIEventWaitTaskParams {
    pub event: aclrtEvent,
    pub eventFlag: u32,
    pub waitFlag: u32,
}
impl Default for aclmdlRIEventWaitTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRIEventResetTaskParams {
    pub event: aclrtEvent,
    pub eventFlag: u32,
    pub resetFlag: u32,
}
impl Default for aclmdlRIEventResetTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRIValueWriteTaskParams {
    pub devAddr: *mut ::core::ffi::c_void,
    pub value: u64,
}
impl Default for aclmdlRIValueWriteTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRIValueWaitTaskParams {
    pub devAddr: *mut ::core::ffi::c_void,
    pub value: u64,
    pub flag: u32,
}
impl Default for aclmdlRIValueWaitTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct aclmdlRITaskParams {
    pub type_: aclmdlRITaskType,
    pub rsv0: [u32; 3usize],
    pub taskGrp: aclrtTaskGrp,
    pub opInfoPtr: *mut ::core::ffi::c_void,
    pub opInfoSize: usize,
    pub rsv1: [u8; 32usize],
    pub __bindgen_anon_1: aclmdlRITaskParams__bindgen_ty_1,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub union aclmdlRITaskParams__bindgen_ty_1 {
    pub rsv2: [u8; 128usize],
    pub kernelTaskParams: aclmdlRIKernelTaskParams,
    pub eventRecordTaskParams: aclmdlRIEventRecordTaskParams,
    pub eventWaitTaskParams: aclmdlRIEventWaitTaskParams,
    pub eventResetTaskParams: aclmdlRIEventResetTaskParams,
    pub valueWriteTaskParams: aclmdlRIValueWriteTaskParams,
    pub valueWaitTaskParams: aclmdlRIValueWaitTaskParams,
}
impl Default for aclmdlRITaskParams__bindgen_ty_1 {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
impl Default for aclmdlRITaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_MODEL_RI_CAPTURE_MODE_GLOBAL: aclmdlRICaptureMode = 0;
pub const ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL: aclmdlRICaptureMode = 1;
pub const ACL_MODEL_RI_CAPTURE_MODE_RELAXED: aclmdlRICaptureMode = 2;
pub type aclmdlRICaptureMode = ::core::ffi::c_uint;
pub const ACL_MODEL_RI_CAPTURE_STATUS_NONE: aclmdlRICaptureStatus = 0;
pub const ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE: aclmdlRICaptureStatus = 1;
pub const ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED: aclmdlRICaptureStatus = 2;
pub type aclmdlRICaptureStatus = ::core::ffi::c_uint;
pub const ACL_MODEL_RI_COND_TYPE_IF: aclmdlRICondTaskType = 0;
pub const ACL_MODEL_RI_COND_TYPE_WHILE: aclmdlRICondTaskType = 1;
pub const ACL_MODEL_RI_COND_TYPE_SWITCH: aclmdlRICondTaskType = 2;
pub type aclmdlRICondTaskType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlRICondTaskParams {
    pub handle: aclmdlRICondHandle,
    pub type_: aclmdlRICondTaskType,
    pub size: u32,
    pub modelRIArray: *mut aclmdlRI,
}
impl Default for aclmdlRICondTaskParams {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_DEBUG: aclLogLevel = 0;
pub const ACL_INFO: aclLogLevel = 1;
pub const ACL_WARNING: aclLogLevel = 2;
pub const ACL_ERROR: aclLogLevel = 3;
pub type aclLogLevel = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtMemUceInfo {
    pub addr: *mut ::core::ffi::c_void,
    pub len: usize,
    pub reserved: [usize; 14usize],
}
impl Default for aclrtMemUceInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_NO_ERROR: aclrtErrorType = 0;
pub const ACL_RT_ERROR_MEMORY: aclrtErrorType = 1;
pub const ACL_RT_ERROR_L2: aclrtErrorType = 2;
pub const ACL_RT_ERROR_AICORE: aclrtErrorType = 3;
pub const ACL_RT_ERROR_LINK: aclrtErrorType = 4;
pub const ACL_RT_ERROR_L3_PORT: aclrtErrorType = 5;
pub const ACL_RT_ERROR_OTHERS: aclrtErrorType = 65535;
pub type aclrtErrorType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclrtMemUceInfoArray {
    pub arraySize: usize,
    pub memUceInfoArray: [aclrtMemUceInfo; 20usize],
}
impl Default for aclrtMemUceInfoArray {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_RT_AICORE_ERROR_UNKNOWN: aclrtAicoreErrorType = 0;
pub const ACL_RT_AICORE_ERROR_SW: aclrtAicoreErrorType = 1;
pub const ACL_RT_AICORE_ERROR_HW_LOCAL: aclrtAicoreErrorType = 2;
pub type aclrtAicoreErrorType = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Copy, Clone)]
pub union aclrtErrorInfoDetail {
    pub uceInfo: aclrtMemUceInfoArray,
    pub aicoreErrType: aclrtAicoreErrorType,
}
impl Default for aclrtErrorInfoDetail {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct aclrtErrorInfo {
    pub tryRepair: u8,
    pub hasDetail: u8,
    pub reserved: [u8; 2usize],
    pub errorType: aclrtErrorType,
    pub detail: aclrtErrorInfoDetail,
}
impl Default for aclrtErrorInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct rtExceptionInfo {
    _unused: [u8; 0],
}
pub type aclrtExceptionInfo = rtExceptionInfo;
pub type aclrtExceptionInfoCallback = ::core::option::Option<
    unsafe extern "C" fn(arg1: *mut aclrtExceptionInfo),
>;
pub type aclrtcProg = *mut ::core::ffi::c_void;
pub const ACL_ERROR_RTC_INVALID_PROG: aclError = 176000;
pub const ACL_ERROR_RTC_INVALID_INPUT: aclError = 176001;
pub const ACL_ERROR_RTC_INVALID_OPTION: aclError = 176002;
pub const ACL_ERROR_RTC_COMPILATION: aclError = 176003;
pub const ACL_ERROR_RTC_LINKING: aclError = 176004;
pub const ACL_ERROR_RTC_NO_NAME_EXPR_AFTER_COMPILATION: aclError = 176005;
pub const ACL_ERROR_RTC_NO_LOWERED_NAMES_BEFORE_COMPILATION: aclError = 176006;
pub const ACL_ERROR_RTC_NAME_EXPR_NOT_VALID: aclError = 176007;
pub const ACL_ERROR_RTC_PROG_CREATION_FAILURE: aclError = 276000;
pub const ACL_ERROR_RTC_OUT_OF_MEMORY: aclError = 276001;
pub const ACL_ERROR_RTC_FAILURE: aclError = 576000;
pub type aclnnStatus = i32;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclTensor {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclScalar {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclIntArray {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclFloatArray {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclBoolArray {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclTensorList {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclScalarList {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclOpExecutor {
    _unused: [u8; 0],
}
pub const ACLNN_SUCCESS: aclnnStatus = 0;
pub const ACLNN_ERR_PARAM_NULLPTR: aclnnStatus = 161001;
pub const ACLNN_ERR_PARAM_INVALID: aclnnStatus = 161002;
pub const ACLNN_ERR_RUNTIME_ERROR: aclnnStatus = 361001;
pub const ACLNN_ERR_INNER: aclnnStatus = 561000;
pub const ACLNN_ERR_INNER_INFERSHAPE_ERROR: aclnnStatus = 561001;
pub const ACLNN_ERR_INNER_TILING_ERROR: aclnnStatus = 561002;
pub const ACLNN_ERR_INNER_FIND_KERNEL_ERROR: aclnnStatus = 561003;
pub const ACLNN_ERR_INNER_CREATE_EXECUTOR: aclnnStatus = 561101;
pub const ACLNN_ERR_INNER_NULLPTR: aclnnStatus = 561103;
pub const ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND: aclnnStatus = 561107;
pub const ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND: aclnnStatus = 561112;
pub type HcclComm = *mut ::core::ffi::c_void;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct HcclRootInfo {
    pub internal: [::core::ffi::c_char; 4108usize],
}
impl Default for HcclRootInfo {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const HCCL_SUCCESS: HcclResult = 0;
pub const HCCL_E_PARA: HcclResult = 1;
pub const HCCL_E_PTR: HcclResult = 2;
pub const HCCL_E_MEMORY: HcclResult = 3;
pub const HCCL_E_INTERNAL: HcclResult = 4;
pub const HCCL_E_NOT_SUPPORT: HcclResult = 5;
pub const HCCL_E_NOT_FOUND: HcclResult = 6;
pub const HCCL_E_UNAVAIL: HcclResult = 7;
pub const HCCL_E_SYSCALL: HcclResult = 8;
pub const HCCL_E_TIMEOUT: HcclResult = 9;
pub const HCCL_E_OPEN_FILE_FAILURE: HcclResult = 10;
pub const HCCL_E_TCP_CONNECT: HcclResult = 11;
pub const HCCL_E_ROCE_CONNECT: HcclResult = 12;
pub const HCCL_E_TCP_TRANSFER: HcclResult = 13;
pub const HCCL_E_ROCE_TRANSFER: HcclResult = 14;
pub const HCCL_E_RUNTIME: HcclResult = 15;
pub const HCCL_E_DRV: HcclResult = 16;
pub const HCCL_E_PROFILING: HcclResult = 17;
pub const HCCL_E_CCE: HcclResult = 18;
pub const HCCL_E_NETWORK: HcclResult = 19;
pub const HCCL_E_AGAIN: HcclResult = 20;
pub const HCCL_E_REMOTE: HcclResult = 21;
pub const HCCL_E_SUSPENDING: HcclResult = 22;
pub const HCCL_E_OPRETRY_FAIL: HcclResult = 23;
pub const HCCL_E_OOM: HcclResult = 24;
pub type HcclResult = ::core::ffi::c_uint;
pub const HCCL_REDUCE_SUM: HcclReduceOp = 0;
pub const HCCL_REDUCE_PROD: HcclReduceOp = 1;
pub const HCCL_REDUCE_MAX: HcclReduceOp = 2;
pub const HCCL_REDUCE_MIN: HcclReduceOp = 3;
pub type HcclReduceOp = ::core::ffi::c_uint;
pub const HCCL_DATA_TYPE_INT8: HcclDataType = 0;
pub const HCCL_DATA_TYPE_INT16: HcclDataType = 1;
pub const HCCL_DATA_TYPE_INT32: HcclDataType = 2;
pub const HCCL_DATA_TYPE_FP16: HcclDataType = 3;
pub const HCCL_DATA_TYPE_FP32: HcclDataType = 4;
pub const HCCL_DATA_TYPE_INT64: HcclDataType = 5;
pub const HCCL_DATA_TYPE_UINT64: HcclDataType = 6;
pub const HCCL_DATA_TYPE_UINT8: HcclDataType = 7;
pub const HCCL_DATA_TYPE_UINT16: HcclDataType = 8;
pub const HCCL_DATA_TYPE_UINT32: HcclDataType = 9;
pub const HCCL_DATA_TYPE_FP64: HcclDataType = 10;
pub const HCCL_DATA_TYPE_BFP16: HcclDataType = 11;
pub const HCCL_DATA_TYPE_INT128: HcclDataType = 12;
pub const HCCL_DATA_TYPE_HIF8: HcclDataType = 14;
pub const HCCL_DATA_TYPE_FP8E4M3: HcclDataType = 15;
pub const HCCL_DATA_TYPE_FP8E5M2: HcclDataType = 16;
pub const HCCL_DATA_TYPE_FP8E8M0: HcclDataType = 17;
pub type HcclDataType = ::core::ffi::c_uint;
pub const ACL_ERROR_GE_PARAM_INVALID: u32 = 145000;
pub const ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID: u32 = 145002;
pub const ACL_ERROR_GE_EXEC_MODEL_ID_INVALID: u32 = 145003;
pub const ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID: u32 = 145006;
pub const ACL_ERROR_GE_DYNAMIC_INPUT_LENGTH_INVALID: u32 = 145012;
pub const ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID: u32 = 145013;
pub const ACL_ERROR_GE_MEMORY_ALLOCATION: u32 = 245000;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlDataset {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlDesc {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclTensorDesc {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlIODims {
    pub name: [::core::ffi::c_char; 128usize],
    pub dimCount: usize,
    pub dims: [i64; 128usize],
}
impl Default for aclmdlIODims {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlIODimsRange {
    pub rangeCount: usize,
    pub range: [[i64; 2usize]; 128usize],
}
impl Default for aclmdlIODimsRange {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlBatch {
    pub batchCount: usize,
    pub batch: [u64; 128usize],
}
impl Default for aclmdlBatch {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclmdlHW {
    pub hwCount: usize,
    pub hw: [[u64; 2usize]; 128usize],
}
impl Default for aclmdlHW {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const ACL_AICORE_ARITHMETIC_UTILIZATION: aclprofAicoreMetrics = 0;
pub const ACL_AICORE_PIPE_UTILIZATION: aclprofAicoreMetrics = 1;
pub const ACL_AICORE_MEMORY_BANDWIDTH: aclprofAicoreMetrics = 2;
pub const ACL_AICORE_L0B_AND_WIDTH: aclprofAicoreMetrics = 3;
pub const ACL_AICORE_RESOURCE_CONFLICT_RATIO: aclprofAicoreMetrics = 4;
pub const ACL_AICORE_MEMORY_UB: aclprofAicoreMetrics = 5;
pub const ACL_AICORE_L2_CACHE: aclprofAicoreMetrics = 6;
pub const ACL_AICORE_NONE: aclprofAicoreMetrics = 255;
pub type aclprofAicoreMetrics = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclprofConfig {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct aclprofAicoreEvents {
    _unused: [u8; 0],
}
function_table! {
    pub fn aclCreateDataBuffer(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
    ) -> *mut aclDataBuffer;
    pub fn aclDataTypeSize(arg1: aclDataType) -> usize;
    pub fn aclDestroyDataBuffer(arg1: *const aclDataBuffer) -> aclError;
    pub fn aclFloat16ToFloat(arg1: aclFloat16) -> f32;
    pub fn aclFloatToFloat16(arg1: f32) -> aclFloat16;
    pub fn aclGetDataBufferAddr(arg1: *const aclDataBuffer) -> *mut ::core::ffi::c_void;
    pub fn aclGetDataBufferSizeV2(arg1: *const aclDataBuffer) -> usize;
    pub fn aclUpdateDataBuffer(
        arg1: *mut aclDataBuffer,
        arg2: *mut ::core::ffi::c_void,
        arg3: usize,
    ) -> aclError;
    pub fn aclFinalize() -> aclError;
    pub fn aclFinalizeReference(arg1: *mut u64) -> aclError;
    pub fn aclGetCannAttribute(arg1: aclCannAttr, arg2: *mut i32) -> aclError;
    pub fn aclGetCannAttributeList(
        arg1: *mut *const aclCannAttr,
        arg2: *mut usize,
    ) -> aclError;
    pub fn aclGetRecentErrMsg() -> *const ::core::ffi::c_char;
    pub fn aclInit(arg1: *const ::core::ffi::c_char) -> aclError;
    pub fn aclrtGetLastError(arg1: aclrtLastErrLevel) -> aclError;
    pub fn aclrtGetSysParamOpt(arg1: aclSysParamOpt, arg2: *mut i64) -> aclError;
    pub fn aclrtGetVersion(arg1: *mut i32, arg2: *mut i32, arg3: *mut i32) -> aclError;
    pub fn aclrtPeekAtLastError(arg1: aclrtLastErrLevel) -> aclError;
    pub fn aclrtSetSysParamOpt(arg1: aclSysParamOpt, arg2: i64) -> aclError;
    pub fn aclsysGetCANNVersion(
        arg1: aclCANNPackageName,
        arg2: *mut aclCANNPackageVersion,
    ) -> aclError;
    pub fn aclsysGetVersionNum(
        arg1: *mut ::core::ffi::c_char,
        arg2: *mut i32,
    ) -> aclError;
    pub fn aclsysGetVersionStr(
        arg1: *mut ::core::ffi::c_char,
        arg2: *mut ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclGetDeviceCapability(
        arg1: u32,
        arg2: aclDeviceInfo,
        arg3: *mut i64,
    ) -> aclError;
    pub fn aclrtCreateContext(arg1: *mut aclrtContext, arg2: i32) -> aclError;
    pub fn aclrtCtxGetCurrentDefaultStream(arg1: *mut aclrtStream) -> aclError;
    pub fn aclrtCtxGetSysParamOpt(arg1: aclSysParamOpt, arg2: *mut i64) -> aclError;
    pub fn aclrtCtxSetSysParamOpt(arg1: aclSysParamOpt, arg2: i64) -> aclError;
    pub fn aclrtDestroyContext(arg1: aclrtContext) -> aclError;
    pub fn aclrtDeviceCanAccessPeer(arg1: *mut i32, arg2: i32, arg3: i32) -> aclError;
    pub fn aclrtDeviceDisablePeerAccess(arg1: i32) -> aclError;
    pub fn aclrtDeviceEnablePeerAccess(arg1: i32, arg2: u32) -> aclError;
    pub fn aclrtDeviceGetUuid(arg1: i32, arg2: *mut aclrtUuid) -> aclError;
    pub fn aclrtDevicePeerAccessStatus(arg1: i32, arg2: i32, arg3: *mut i32) -> aclError;
    pub fn aclrtDeviceTaskAbort(arg1: i32, arg2: u32) -> aclError;
    pub fn aclrtGetCurrentContext(arg1: *mut aclrtContext) -> aclError;
    pub fn aclrtGetDevice(arg1: *mut i32) -> aclError;
    pub fn aclrtGetDeviceCapability(
        arg1: i32,
        arg2: aclrtDevFeatureType,
        arg3: *mut i32,
    ) -> aclError;
    pub fn aclrtGetDeviceCount(arg1: *mut u32) -> aclError;
    pub fn aclrtGetDeviceInfo(arg1: u32, arg2: aclrtDevAttr, arg3: *mut i64) -> aclError;
    pub fn aclrtGetDeviceResLimit(
        arg1: i32,
        arg2: aclrtDevResLimitType,
        arg3: *mut u32,
    ) -> aclError;
    pub fn aclrtGetDeviceSatMode(arg1: *mut aclrtFloatOverflowMode) -> aclError;
    pub fn aclrtGetDeviceUtilizationRate(
        arg1: i32,
        arg2: *mut aclrtUtilizationInfo,
    ) -> aclError;
    pub fn aclrtGetLogicDevIdByPhyDevId(arg1: i32, arg2: *mut i32) -> aclError;
    pub fn aclrtGetLogicDevIdByUserDevId(arg1: i32, arg2: *mut i32) -> aclError;
    pub fn aclrtGetPhyDevIdByLogicDevId(arg1: i32, arg2: *mut i32) -> aclError;
    pub fn aclrtGetPhyDevIdByUserDevId(arg1: i32, arg2: *mut i32) -> aclError;
    pub fn aclrtGetPrimaryCtxState(
        arg1: i32,
        arg2: *mut u32,
        arg3: *mut i32,
    ) -> aclError;
    pub fn aclrtGetRunMode(arg1: *mut aclrtRunMode) -> aclError;
    pub fn aclrtGetSocName() -> *const ::core::ffi::c_char;
    pub fn aclrtGetUserDevIdByLogicDevId(arg1: i32, arg2: *mut i32) -> aclError;
    pub fn aclrtGetUserDevIdByPhyDevId(arg1: i32, arg2: *mut i32) -> aclError;
    pub fn aclrtQueryDeviceStatus(arg1: i32, arg2: *mut aclrtDeviceStatus) -> aclError;
    pub fn aclrtResetDevice(arg1: i32) -> aclError;
    pub fn aclrtResetDeviceForce(arg1: i32) -> aclError;
    pub fn aclrtResetDeviceResLimit(arg1: i32) -> aclError;
    pub fn aclrtSetCurrentContext(arg1: aclrtContext) -> aclError;
    pub fn aclrtSetDevice(arg1: i32) -> aclError;
    pub fn aclrtSetDeviceResLimit(
        arg1: i32,
        arg2: aclrtDevResLimitType,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtSetDeviceSatMode(arg1: aclrtFloatOverflowMode) -> aclError;
    pub fn aclrtSynchronizeDevice() -> aclError;
    pub fn aclrtSynchronizeDeviceWithTimeout(arg1: i32) -> aclError;
    pub fn aclrtCreateStream(arg1: *mut aclrtStream) -> aclError;
    pub fn aclrtCreateStreamWithConfig(
        arg1: *mut aclrtStream,
        arg2: u32,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtDestroyStream(arg1: aclrtStream) -> aclError;
    pub fn aclrtDestroyStreamForce(arg1: aclrtStream) -> aclError;
    pub fn aclrtDeviceGetStreamPriorityRange(arg1: *mut i32, arg2: *mut i32) -> aclError;
    pub fn aclrtGetResInCurrentThread(
        arg1: aclrtDevResLimitType,
        arg2: *mut u32,
    ) -> aclError;
    pub fn aclrtGetStreamAttribute(
        arg1: aclrtStream,
        arg2: aclrtStreamAttr,
        arg3: *mut aclrtStreamAttrValue,
    ) -> aclError;
    pub fn aclrtGetStreamAvailableNum(arg1: *mut u32) -> aclError;
    pub fn aclrtGetStreamOverflowSwitch(arg1: aclrtStream, arg2: *mut u32) -> aclError;
    pub fn aclrtGetStreamResLimit(
        arg1: aclrtStream,
        arg2: aclrtDevResLimitType,
        arg3: *mut u32,
    ) -> aclError;
    pub fn aclrtLaunchCallback(
        arg1: aclrtCallback,
        arg2: *mut ::core::ffi::c_void,
        arg3: aclrtCallbackBlockType,
        arg4: aclrtStream,
    ) -> aclError;
    pub fn aclrtLaunchHostFunc(
        arg1: aclrtStream,
        arg2: aclrtHostFunc,
        arg3: *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtProcessHostFunc(arg1: i32) -> aclError;
    pub fn aclrtProcessReport(arg1: i32) -> aclError;
    pub fn aclrtResetStreamResLimit(arg1: aclrtStream) -> aclError;
    pub fn aclrtSetStreamAttribute(
        arg1: aclrtStream,
        arg2: aclrtStreamAttr,
        arg3: *mut aclrtStreamAttrValue,
    ) -> aclError;
    pub fn aclrtSetStreamFailureMode(arg1: aclrtStream, arg2: u64) -> aclError;
    pub fn aclrtSetStreamOverflowSwitch(arg1: aclrtStream, arg2: u32) -> aclError;
    pub fn aclrtSetStreamResLimit(
        arg1: aclrtStream,
        arg2: aclrtDevResLimitType,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtStreamAbort(arg1: aclrtStream) -> aclError;
    pub fn aclrtStreamGetFlags(arg1: aclrtStream, arg2: *mut u32) -> aclError;
    pub fn aclrtStreamGetId(arg1: aclrtStream, arg2: *mut i32) -> aclError;
    pub fn aclrtStreamGetPriority(arg1: aclrtStream, arg2: *mut u32) -> aclError;
    pub fn aclrtStreamQuery(arg1: aclrtStream, arg2: *mut aclrtStreamStatus) -> aclError;
    pub fn aclrtSubscribeHostFunc(arg1: u64, arg2: aclrtStream) -> aclError;
    pub fn aclrtSubscribeReport(arg1: u64, arg2: aclrtStream) -> aclError;
    pub fn aclrtSynchronizeStream(arg1: aclrtStream) -> aclError;
    pub fn aclrtSynchronizeStreamWithTimeout(arg1: aclrtStream, arg2: i32) -> aclError;
    pub fn aclrtUnSubscribeHostFunc(arg1: u64, arg2: aclrtStream) -> aclError;
    pub fn aclrtUnSubscribeReport(arg1: u64, arg2: aclrtStream) -> aclError;
    pub fn aclrtUnuseStreamResInCurrentThread(arg1: aclrtStream) -> aclError;
    pub fn aclrtUseStreamResInCurrentThread(arg1: aclrtStream) -> aclError;
    pub fn aclrtValueWait(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: u32,
        arg4: aclrtStream,
    ) -> aclError;
    pub fn aclrtValueWrite(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: u32,
        arg4: aclrtStream,
    ) -> aclError;
    pub fn rtNameStream(arg1: aclrtStream, arg2: *const ::core::ffi::c_char) -> i32;
    pub fn aclrtCreateEvent(arg1: *mut aclrtEvent) -> aclError;
    pub fn aclrtCreateEventExWithFlag(arg1: *mut aclrtEvent, arg2: u32) -> aclError;
    pub fn aclrtCreateEventWithFlag(arg1: *mut aclrtEvent, arg2: u32) -> aclError;
    pub fn aclrtCreateNotify(arg1: *mut aclrtNotify, arg2: u64) -> aclError;
    pub fn aclrtDestroyEvent(arg1: aclrtEvent) -> aclError;
    pub fn aclrtDestroyNotify(arg1: aclrtNotify) -> aclError;
    pub fn aclrtEventElapsedTime(
        arg1: *mut f32,
        arg2: aclrtEvent,
        arg3: aclrtEvent,
    ) -> aclError;
    pub fn aclrtEventGetTimestamp(arg1: aclrtEvent, arg2: *mut u64) -> aclError;
    pub fn aclrtGetEventAvailNum(arg1: *mut u32) -> aclError;
    pub fn aclrtGetEventId(arg1: aclrtEvent, arg2: *mut u32) -> aclError;
    pub fn aclrtGetNotifyId(arg1: aclrtNotify, arg2: *mut u32) -> aclError;
    pub fn aclrtNotifyBatchReset(arg1: *mut aclrtNotify, arg2: usize) -> aclError;
    pub fn aclrtQueryEvent(arg1: aclrtEvent, arg2: *mut aclrtEventStatus) -> aclError;
    pub fn aclrtQueryEventStatus(
        arg1: aclrtEvent,
        arg2: *mut aclrtEventRecordedStatus,
    ) -> aclError;
    pub fn aclrtQueryEventWaitStatus(
        arg1: aclrtEvent,
        arg2: *mut aclrtEventWaitStatus,
    ) -> aclError;
    pub fn aclrtRecordEvent(arg1: aclrtEvent, arg2: aclrtStream) -> aclError;
    pub fn aclrtRecordEventWithFlag(
        arg1: aclrtEvent,
        arg2: aclrtStream,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtRecordNotify(arg1: aclrtNotify, arg2: aclrtStream) -> aclError;
    pub fn aclrtResetEvent(arg1: aclrtEvent, arg2: aclrtStream) -> aclError;
    pub fn aclrtSetOpWaitTimeout(arg1: u32) -> aclError;
    pub fn aclrtStreamWaitEvent(arg1: aclrtStream, arg2: aclrtEvent) -> aclError;
    pub fn aclrtStreamWaitEventWithFlag(
        arg1: aclrtStream,
        arg2: aclrtEvent,
        arg3: u32,
        arg4: u32,
    ) -> aclError;
    pub fn aclrtStreamWaitEventWithTimeout(
        arg1: aclrtStream,
        arg2: aclrtEvent,
        arg3: i32,
    ) -> aclError;
    pub fn aclrtSynchronizeEvent(arg1: aclrtEvent) -> aclError;
    pub fn aclrtSynchronizeEventWithTimeout(arg1: aclrtEvent, arg2: i32) -> aclError;
    pub fn aclrtWaitAndResetNotify(
        arg1: aclrtNotify,
        arg2: aclrtStream,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtAllocatorCreateDesc() -> aclrtAllocatorDesc;
    pub fn aclrtAllocatorDestroyDesc(arg1: aclrtAllocatorDesc) -> aclError;
    pub fn aclrtAllocatorGetByStream(
        arg1: aclrtStream,
        arg2: *mut aclrtAllocatorDesc,
        arg3: *mut aclrtAllocator,
        arg4: *mut aclrtAllocatorAllocFunc,
        arg5: *mut aclrtAllocatorFreeFunc,
        arg6: *mut aclrtAllocatorAllocAdviseFunc,
        arg7: *mut aclrtAllocatorGetAddrFromBlockFunc,
    ) -> aclError;
    pub fn aclrtAllocatorRegister(
        arg1: aclrtStream,
        arg2: aclrtAllocatorDesc,
    ) -> aclError;
    pub fn aclrtAllocatorSetAllocAdviseFuncToDesc(
        arg1: aclrtAllocatorDesc,
        arg2: aclrtAllocatorAllocAdviseFunc,
    ) -> aclError;
    pub fn aclrtAllocatorSetAllocFuncToDesc(
        arg1: aclrtAllocatorDesc,
        arg2: aclrtAllocatorAllocFunc,
    ) -> aclError;
    pub fn aclrtAllocatorSetFreeFuncToDesc(
        arg1: aclrtAllocatorDesc,
        arg2: aclrtAllocatorFreeFunc,
    ) -> aclError;
    pub fn aclrtAllocatorSetGetAddrFromBlockFuncToDesc(
        arg1: aclrtAllocatorDesc,
        arg2: aclrtAllocatorGetAddrFromBlockFunc,
    ) -> aclError;
    pub fn aclrtAllocatorSetObjToDesc(
        arg1: aclrtAllocatorDesc,
        arg2: aclrtAllocator,
    ) -> aclError;
    pub fn aclrtAllocatorUnregister(arg1: aclrtStream) -> aclError;
    pub fn aclrtCmoAsync(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: aclrtCmoType,
        arg4: aclrtStream,
    ) -> aclError;
    pub fn aclrtFree(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtFreeHost(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtFreeHostWithDevSync(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtFreeWithDevSync(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtGetMemInfo(
        arg1: aclrtMemAttr,
        arg2: *mut usize,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtGetMemUsageInfo(
        arg1: i32,
        arg2: *mut aclrtMemUsageInfo,
        arg3: usize,
        arg4: *mut usize,
    ) -> aclError;
    pub fn aclrtHostGetDevicePointer(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut *mut ::core::ffi::c_void,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtHostRegister(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: aclrtHostRegisterType,
        arg4: *mut *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtHostRegisterV2(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: u32,
    ) -> aclError;
    pub fn aclrtHostUnregister(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtMalloc(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: aclrtMemMallocPolicy,
    ) -> aclError;
    pub fn aclrtMallocAlign32(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: aclrtMemMallocPolicy,
    ) -> aclError;
    pub fn aclrtMallocCached(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: aclrtMemMallocPolicy,
    ) -> aclError;
    pub fn aclrtMallocHost(arg1: *mut *mut ::core::ffi::c_void, arg2: usize) -> aclError;
    pub fn aclrtMallocHostWithCfg(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclrtMallocConfig,
    ) -> aclError;
    pub fn aclrtMallocWithCfg(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: aclrtMemMallocPolicy,
        arg4: *mut aclrtMallocConfig,
    ) -> aclError;
    pub fn aclrtMemFlush(arg1: *mut ::core::ffi::c_void, arg2: usize) -> aclError;
    pub fn aclrtMemGetAddressRange(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut *mut ::core::ffi::c_void,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtMemInvalidate(arg1: *mut ::core::ffi::c_void, arg2: usize) -> aclError;
    pub fn aclrtMemcpy(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: aclrtMemcpyKind,
    ) -> aclError;
    pub fn aclrtMemcpy2d(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: usize,
        arg6: usize,
        arg7: aclrtMemcpyKind,
    ) -> aclError;
    pub fn aclrtMemcpy2dAsync(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: usize,
        arg6: usize,
        arg7: aclrtMemcpyKind,
        arg8: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemcpyAsync(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: aclrtMemcpyKind,
        arg6: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemcpyAsyncWithCondition(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: aclrtMemcpyKind,
        arg6: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemcpyBatch(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: *mut usize,
        arg3: *mut *mut ::core::ffi::c_void,
        arg4: *mut usize,
        arg5: usize,
        arg6: *mut aclrtMemcpyBatchAttr,
        arg7: *mut usize,
        arg8: usize,
        arg9: *mut usize,
    ) -> aclError;
    pub fn aclrtMemcpyBatchAsync(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: *mut usize,
        arg3: *mut *mut ::core::ffi::c_void,
        arg4: *mut usize,
        arg5: usize,
        arg6: *mut aclrtMemcpyBatchAttr,
        arg7: *mut usize,
        arg8: usize,
        arg9: *mut usize,
        arg10: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemcpyBatchAsyncV2(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: *mut usize,
        arg3: *mut *mut ::core::ffi::c_void,
        arg4: *mut usize,
        arg5: usize,
        arg6: *mut aclrtMemcpyBatchAttr,
        arg7: *mut usize,
        arg8: usize,
        arg9: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemcpyBatchV2(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: *mut usize,
        arg3: *mut *mut ::core::ffi::c_void,
        arg4: *mut usize,
        arg5: usize,
        arg6: *mut aclrtMemcpyBatchAttr,
        arg7: *mut usize,
        arg8: usize,
    ) -> aclError;
    pub fn aclrtMemset(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: i32,
        arg4: usize,
    ) -> aclError;
    pub fn aclrtMemsetAsync(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: i32,
        arg4: usize,
        arg5: aclrtStream,
    ) -> aclError;
    pub fn aclrtMemsetD32(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: u32,
        arg4: usize,
    ) -> aclError;
    pub fn aclrtMemsetD32Async(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: u32,
        arg4: usize,
        arg5: aclrtStream,
    ) -> aclError;
    pub fn aclrtPointerGetAttributes(
        arg1: *const ::core::ffi::c_void,
        arg2: *mut aclrtPtrAttributes,
    ) -> aclError;
    pub fn aclrtReduceAsync(
        arg1: *mut ::core::ffi::c_void,
        arg2: *const ::core::ffi::c_void,
        arg3: u64,
        arg4: aclrtReduceKind,
        arg5: aclDataType,
        arg6: aclrtStream,
        arg7: *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtFreePhysical(arg1: aclrtDrvMemHandle) -> aclError;
    pub fn aclrtMallocPhysical(
        arg1: *mut aclrtDrvMemHandle,
        arg2: usize,
        arg3: *const aclrtPhysicalMemProp,
        arg4: u64,
    ) -> aclError;
    pub fn aclrtMapMem(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: usize,
        arg4: aclrtDrvMemHandle,
        arg5: u64,
    ) -> aclError;
    pub fn aclrtMemGetAccess(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut aclrtMemLocation,
        arg3: *mut u64,
    ) -> aclError;
    pub fn aclrtMemGetAllocationGranularity(
        arg1: *mut aclrtPhysicalMemProp,
        arg2: aclrtMemGranularityOptions,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtMemGetAllocationPropertiesFromHandle(
        arg1: aclrtDrvMemHandle,
        arg2: *mut aclrtPhysicalMemProp,
    ) -> aclError;
    pub fn aclrtMemRetainAllocationHandle(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut aclrtDrvMemHandle,
    ) -> aclError;
    pub fn aclrtMemSetAccess(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *mut aclrtMemAccessDesc,
        arg4: usize,
    ) -> aclError;
    pub fn aclrtReleaseMemAddress(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtReserveMemAddress(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: usize,
        arg4: *mut ::core::ffi::c_void,
        arg5: u64,
    ) -> aclError;
    pub fn aclrtUnmapMem(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtDeviceGetBareTgid(arg1: *mut i32) -> aclError;
    pub fn aclrtIpcGetEventHandle(
        arg1: aclrtEvent,
        arg2: *mut aclrtIpcEventHandle,
    ) -> aclError;
    pub fn aclrtIpcMemClose(arg1: *const ::core::ffi::c_char) -> aclError;
    pub fn aclrtIpcMemGetExportKey(
        arg1: *mut ::core::ffi::c_void,
        arg2: usize,
        arg3: *mut ::core::ffi::c_char,
        arg4: usize,
        arg5: u64,
    ) -> aclError;
    pub fn aclrtIpcMemImportByKey(
        arg1: *mut *mut ::core::ffi::c_void,
        arg2: *const ::core::ffi::c_char,
        arg3: u64,
    ) -> aclError;
    pub fn aclrtIpcMemSetImportPid(
        arg1: *const ::core::ffi::c_char,
        arg2: *mut i32,
        arg3: usize,
    ) -> aclError;
    pub fn aclrtIpcOpenEventHandle(
        arg1: aclrtIpcEventHandle,
        arg2: *mut aclrtEvent,
    ) -> aclError;
    pub fn aclrtMemExportToShareableHandle(
        arg1: aclrtDrvMemHandle,
        arg2: aclrtMemHandleType,
        arg3: u64,
        arg4: *mut u64,
    ) -> aclError;
    pub fn aclrtMemImportFromShareableHandle(
        arg1: u64,
        arg2: i32,
        arg3: *mut aclrtDrvMemHandle,
    ) -> aclError;
    pub fn aclrtMemSetPidToShareableHandle(
        arg1: u64,
        arg2: *mut i32,
        arg3: usize,
    ) -> aclError;
    pub fn aclrtNotifyGetExportKey(
        arg1: aclrtNotify,
        arg2: *mut ::core::ffi::c_char,
        arg3: usize,
        arg4: u64,
    ) -> aclError;
    pub fn aclrtNotifyImportByKey(
        arg1: *mut aclrtNotify,
        arg2: *const ::core::ffi::c_char,
        arg3: u64,
    ) -> aclError;
    pub fn aclrtNotifySetImportPid(
        arg1: aclrtNotify,
        arg2: *mut i32,
        arg3: usize,
    ) -> aclError;
    pub fn aclrtBinaryGetDevAddress(
        arg1: aclrtBinHandle,
        arg2: *mut *mut ::core::ffi::c_void,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtBinaryGetFunction(
        arg1: aclrtBinHandle,
        arg2: *const ::core::ffi::c_char,
        arg3: *mut aclrtFuncHandle,
    ) -> aclError;
    pub fn aclrtBinaryGetFunctionByEntry(
        arg1: aclrtBinHandle,
        arg2: u64,
        arg3: *mut aclrtFuncHandle,
    ) -> aclError;
    pub fn aclrtBinaryGetGlobal(
        arg1: aclrtBinHandle,
        arg2: *const ::core::ffi::c_char,
        arg3: *mut *mut ::core::ffi::c_void,
        arg4: *mut usize,
    ) -> aclError;
    pub fn aclrtBinaryLoadFromData(
        arg1: *const ::core::ffi::c_void,
        arg2: usize,
        arg3: *const aclrtBinaryLoadOptions,
        arg4: *mut aclrtBinHandle,
    ) -> aclError;
    pub fn aclrtBinaryLoadFromFile(
        arg1: *const ::core::ffi::c_char,
        arg2: *mut aclrtBinaryLoadOptions,
        arg3: *mut aclrtBinHandle,
    ) -> aclError;
    pub fn aclrtBinaryUnLoad(arg1: aclrtBinHandle) -> aclError;
    pub fn aclrtCheckArchCompatibility(
        arg1: *const ::core::ffi::c_char,
        arg2: *mut i32,
    ) -> aclError;
    pub fn aclrtCtxGetFloatOverflowAddr(arg1: *mut *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtFunctionGetAvailDynUbufPerBlock(
        arg1: *mut ::core::ffi::c_void,
        arg2: u32,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtFunctionGetBinary(
        arg1: aclrtFuncHandle,
        arg2: *mut aclrtBinHandle,
    ) -> aclError;
    pub fn aclrtFunctionGetParamCount(
        arg1: *const ::core::ffi::c_void,
        arg2: *mut usize,
    ) -> aclError;
    pub fn aclrtFunctionGetParamInfo(
        arg1: *const ::core::ffi::c_void,
        arg2: usize,
        arg3: *mut usize,
        arg4: *mut usize,
    ) -> aclError;
    pub fn aclrtGetFuncBySymbol(
        arg1: *const ::core::ffi::c_void,
        arg2: *mut aclrtFuncHandle,
    ) -> aclError;
    pub fn aclrtGetFunctionAddr(
        arg1: aclrtFuncHandle,
        arg2: *mut *mut ::core::ffi::c_void,
        arg3: *mut *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtGetFunctionAttribute(
        arg1: aclrtFuncHandle,
        arg2: aclrtFuncAttribute,
        arg3: *mut i64,
    ) -> aclError;
    pub fn aclrtGetFunctionName(
        arg1: aclrtFuncHandle,
        arg2: u32,
        arg3: *mut ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclrtGetFunctionSize(
        arg1: aclrtFuncHandle,
        arg2: *mut usize,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtGetHardwareSyncAddr(arg1: *mut *mut ::core::ffi::c_void) -> aclError;
    pub fn aclrtGetOpExecuteTimeout(arg1: *mut u32) -> aclError;
    pub fn aclrtGetOpTimeOutInterval(arg1: *mut u64) -> aclError;
    pub fn aclrtKernelArgsAppend(
        arg1: aclrtArgsHandle,
        arg2: *mut ::core::ffi::c_void,
        arg3: usize,
        arg4: *mut aclrtParamHandle,
    ) -> aclError;
    pub fn aclrtKernelArgsAppendPlaceHolder(
        arg1: aclrtArgsHandle,
        arg2: *mut aclrtParamHandle,
    ) -> aclError;
    pub fn aclrtKernelArgsFinalize(arg1: aclrtArgsHandle) -> aclError;
    pub fn aclrtKernelArgsGetHandleMemSize(
        arg1: aclrtFuncHandle,
        arg2: *mut usize,
    ) -> aclError;
    pub fn aclrtKernelArgsGetMemSize(
        arg1: aclrtFuncHandle,
        arg2: usize,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclrtKernelArgsGetPlaceHolderBuffer(
        arg1: aclrtArgsHandle,
        arg2: aclrtParamHandle,
        arg3: usize,
        arg4: *mut *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtKernelArgsInit(
        arg1: aclrtFuncHandle,
        arg2: *mut aclrtArgsHandle,
    ) -> aclError;
    pub fn aclrtKernelArgsInitByUserMem(
        arg1: aclrtFuncHandle,
        arg2: aclrtArgsHandle,
        arg3: *mut ::core::ffi::c_void,
        arg4: usize,
    ) -> aclError;
    pub fn aclrtKernelArgsParaUpdate(
        arg1: aclrtArgsHandle,
        arg2: aclrtParamHandle,
        arg3: *mut ::core::ffi::c_void,
        arg4: usize,
    ) -> aclError;
    pub fn aclrtLaunchKernel(
        arg1: aclrtFuncHandle,
        arg2: u32,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: aclrtStream,
    ) -> aclError;
    pub fn aclrtLaunchKernelV2(
        arg1: aclrtFuncHandle,
        arg2: u32,
        arg3: *const ::core::ffi::c_void,
        arg4: usize,
        arg5: *mut aclrtLaunchKernelCfg,
        arg6: aclrtStream,
    ) -> aclError;
    pub fn aclrtLaunchKernelWithArgsArray(
        arg1: *mut ::core::ffi::c_void,
        arg2: u32,
        arg3: aclrtStream,
        arg4: *mut aclrtLaunchKernelCfg,
        arg5: *mut *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtLaunchKernelWithConfig(
        arg1: aclrtFuncHandle,
        arg2: u32,
        arg3: aclrtStream,
        arg4: *mut aclrtLaunchKernelCfg,
        arg5: aclrtArgsHandle,
        arg6: *mut ::core::ffi::c_void,
    ) -> aclError;
    pub fn aclrtLaunchKernelWithHostArgs(
        arg1: aclrtFuncHandle,
        arg2: u32,
        arg3: aclrtStream,
        arg4: *mut aclrtLaunchKernelCfg,
        arg5: *mut ::core::ffi::c_void,
        arg6: usize,
        arg7: *mut aclrtPlaceHolderInfo,
        arg8: usize,
    ) -> aclError;
    pub fn aclrtSetOpExecuteTimeOut(arg1: u32) -> aclError;
    pub fn aclrtSetOpExecuteTimeOutV2(arg1: u64, arg2: *mut u64) -> aclError;
    pub fn aclrtSetOpExecuteTimeOutWithMs(arg1: u32) -> aclError;
    pub fn aclmdlRIAbort(arg1: aclmdlRI) -> aclError;
    pub fn aclmdlRIAddCondTask(
        arg1: aclmdlRICondTaskParams,
        arg2: aclrtStream,
        arg3: u32,
    ) -> aclError;
    pub fn aclmdlRICaptureBegin(
        arg1: aclrtStream,
        arg2: aclmdlRICaptureMode,
    ) -> aclError;
    pub fn aclmdlRICaptureEnd(arg1: aclrtStream, arg2: *mut aclmdlRI) -> aclError;
    pub fn aclmdlRICaptureGetInfo(
        arg1: aclrtStream,
        arg2: *mut aclmdlRICaptureStatus,
        arg3: *mut aclmdlRI,
    ) -> aclError;
    pub fn aclmdlRICaptureTaskGrpBegin(arg1: aclrtStream) -> aclError;
    pub fn aclmdlRICaptureTaskGrpEnd(
        arg1: aclrtStream,
        arg2: *mut aclrtTaskGrp,
    ) -> aclError;
    pub fn aclmdlRICaptureTaskUpdateBegin(
        arg1: aclrtStream,
        arg2: aclrtTaskGrp,
    ) -> aclError;
    pub fn aclmdlRICaptureTaskUpdateEnd(arg1: aclrtStream) -> aclError;
    pub fn aclmdlRICaptureThreadExchangeMode(arg1: *mut aclmdlRICaptureMode) -> aclError;
    pub fn aclmdlRICaptureToModelRIBegin(
        arg1: aclrtStream,
        arg2: aclmdlRI,
        arg3: aclmdlRICaptureMode,
    ) -> aclError;
    pub fn aclmdlRICondHandleCreate(
        arg1: aclmdlRI,
        arg2: u32,
        arg3: aclmdlRICondHandleFlag,
        arg4: *mut aclmdlRICondHandle,
    ) -> aclError;
    pub fn aclmdlRICondHandleGetCondPtr(
        arg1: aclmdlRICondHandle,
        arg2: *mut *mut u64,
    ) -> aclError;
    pub fn aclmdlRIDebugJsonPrint(
        arg1: aclmdlRI,
        arg2: *const ::core::ffi::c_char,
        arg3: u32,
    ) -> aclError;
    pub fn aclmdlRIDebugPrint(arg1: aclmdlRI) -> aclError;
    pub fn aclmdlRIDestroy(arg1: aclmdlRI) -> aclError;
    pub fn aclmdlRIExecute(arg1: aclmdlRI, arg2: i32) -> aclError;
    pub fn aclmdlRIExecuteAsync(arg1: aclmdlRI, arg2: aclrtStream) -> aclError;
    pub fn aclmdlRIGetId(arg1: aclmdlRI, arg2: *mut u32) -> aclError;
    pub fn aclmdlRIGetName(
        arg1: aclmdlRI,
        arg2: u32,
        arg3: *mut ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclmdlRIGetStreams(
        arg1: aclmdlRI,
        arg2: *mut aclrtStream,
        arg3: *mut u32,
    ) -> aclError;
    pub fn aclmdlRIGetTasksByStream(
        arg1: aclrtStream,
        arg2: *mut aclmdlRITask,
        arg3: *mut u32,
    ) -> aclError;
    pub fn aclmdlRIKernelTaskGetAttribute(
        arg1: aclmdlRITask,
        arg2: aclrtLaunchKernelAttrId,
        arg3: *mut aclrtLaunchKernelAttrValue,
    ) -> aclError;
    pub fn aclmdlRISetName(arg1: aclmdlRI, arg2: *const ::core::ffi::c_char) -> aclError;
    pub fn aclmdlRITaskDisable(arg1: aclmdlRITask) -> aclError;
    pub fn aclmdlRITaskGetParams(
        arg1: aclmdlRITask,
        arg2: *mut aclmdlRITaskParams,
    ) -> aclError;
    pub fn aclmdlRITaskGetSeqId(arg1: aclmdlRITask, arg2: *mut u32) -> aclError;
    pub fn aclmdlRITaskGetType(
        arg1: aclmdlRITask,
        arg2: *mut aclmdlRITaskType,
    ) -> aclError;
    pub fn aclmdlRITaskSetParams(
        arg1: aclmdlRITask,
        arg2: *mut aclmdlRITaskParams,
    ) -> aclError;
    pub fn aclmdlRIUpdate(arg1: aclmdlRI) -> aclError;
    pub fn aclAppLog(
        arg1: aclLogLevel,
        arg2: *const ::core::ffi::c_char,
        arg3: *const ::core::ffi::c_char,
        arg4: u32,
        arg5: *const ::core::ffi::c_char,
        ...
    );
    pub fn aclmdlFinalizeDump() -> aclError;
    pub fn aclmdlInitDump() -> aclError;
    pub fn aclmdlSetDump(arg1: *const ::core::ffi::c_char) -> aclError;
    pub fn aclrtExceptionInfoCallbackRegister(
        arg1: aclrtExceptionInfoCallback,
    ) -> aclError;
    pub fn aclrtExceptionInfoCallbackUnregister(
        arg1: aclrtExceptionInfoCallback,
    ) -> aclError;
    pub fn aclrtGetArgsFromExceptionInfo(
        arg1: *const aclrtExceptionInfo,
        arg2: *mut *mut ::core::ffi::c_void,
        arg3: *mut u32,
    ) -> aclError;
    pub fn aclrtGetDeviceIdFromExceptionInfo(arg1: *const aclrtExceptionInfo) -> u32;
    pub fn aclrtGetErrorCodeFromExceptionInfo(arg1: *const aclrtExceptionInfo) -> u32;
    pub fn aclrtGetErrorVerbose(arg1: i32, arg2: *mut aclrtErrorInfo) -> aclError;
    pub fn aclrtGetFuncHandleFromExceptionInfo(
        arg1: *const aclrtExceptionInfo,
        arg2: *mut aclrtFuncHandle,
    ) -> aclError;
    pub fn aclrtGetMemUceInfo(
        arg1: i32,
        arg2: *mut aclrtMemUceInfo,
        arg3: usize,
        arg4: *mut usize,
    ) -> aclError;
    pub fn aclrtGetStreamIdFromExceptionInfo(arg1: *const aclrtExceptionInfo) -> u32;
    pub fn aclrtGetTaskIdFromExceptionInfo(arg1: *const aclrtExceptionInfo) -> u32;
    pub fn aclrtGetThreadIdFromExceptionInfo(arg1: *const aclrtExceptionInfo) -> u32;
    pub fn aclrtGetThreadLastTaskId(arg1: *mut u32) -> aclError;
    pub fn aclrtMemUceRepair(
        arg1: i32,
        arg2: *mut aclrtMemUceInfo,
        arg3: usize,
    ) -> aclError;
    pub fn aclrtRepairError(arg1: i32, arg2: *const aclrtErrorInfo) -> aclError;
    pub fn aclrtSetExceptionInfoCallback(arg1: aclrtExceptionInfoCallback) -> aclError;
    pub fn rtRegTaskFailCallbackByModule(
        arg1: *const ::core::ffi::c_char,
        arg2: aclrtExceptionInfoCallback,
    ) -> i32;
    pub fn aclrtcAddNameExpr(
        arg1: aclrtcProg,
        arg2: *const ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclrtcCompileProg(
        arg1: aclrtcProg,
        arg2: ::core::ffi::c_int,
        arg3: *mut *const ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclrtcCreateProg(
        arg1: *mut aclrtcProg,
        arg2: *const ::core::ffi::c_char,
        arg3: *const ::core::ffi::c_char,
        arg4: ::core::ffi::c_int,
        arg5: *mut *const ::core::ffi::c_char,
        arg6: *mut *const ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclrtcDestroyProg(arg1: *mut aclrtcProg) -> aclError;
    pub fn aclrtcGetBinData(
        arg1: aclrtcProg,
        arg2: *mut ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclrtcGetBinDataSize(arg1: aclrtcProg, arg2: *mut usize) -> aclError;
    pub fn aclrtcGetCompileLog(
        arg1: aclrtcProg,
        arg2: *mut ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclrtcGetCompileLogSize(arg1: aclrtcProg, arg2: *mut usize) -> aclError;
    pub fn aclrtcGetLoweredName(
        arg1: aclrtcProg,
        arg2: *const ::core::ffi::c_char,
        arg3: *mut *const ::core::ffi::c_char,
    ) -> aclError;
    pub fn aclnnInit(arg1: *const ::core::ffi::c_char) -> aclnnStatus;
    pub fn aclnnFinalize() -> aclnnStatus;
    pub fn aclCreateTensor(
        arg1: *const i64,
        arg2: u64,
        arg3: aclDataType,
        arg4: *const i64,
        arg5: i64,
        arg6: aclFormat,
        arg7: *const i64,
        arg8: u64,
        arg9: *mut ::core::ffi::c_void,
    ) -> *mut aclTensor;
    pub fn aclCreateScalar(
        arg1: *mut ::core::ffi::c_void,
        arg2: aclDataType,
    ) -> *mut aclScalar;
    pub fn aclCreateIntArray(arg1: *const i64, arg2: u64) -> *mut aclIntArray;
    pub fn aclCreateFloatArray(arg1: *const f32, arg2: u64) -> *mut aclFloatArray;
    pub fn aclCreateBoolArray(arg1: *const bool, arg2: u64) -> *mut aclBoolArray;
    pub fn aclCreateTensorList(
        arg1: *const *const aclTensor,
        arg2: u64,
    ) -> *mut aclTensorList;
    pub fn aclCreateScalarList(
        arg1: *const *const aclScalar,
        arg2: u64,
    ) -> *mut aclScalarList;
    pub fn aclDestroyTensor(arg1: *const aclTensor) -> aclnnStatus;
    pub fn aclDestroyScalar(arg1: *const aclScalar) -> aclnnStatus;
    pub fn aclDestroyIntArray(arg1: *const aclIntArray) -> aclnnStatus;
    pub fn aclDestroyFloatArray(arg1: *const aclFloatArray) -> aclnnStatus;
    pub fn aclDestroyBoolArray(arg1: *const aclBoolArray) -> aclnnStatus;
    pub fn aclDestroyTensorList(arg1: *const aclTensorList) -> aclnnStatus;
    pub fn aclDestroyScalarList(arg1: *const aclScalarList) -> aclnnStatus;
    pub fn aclGetViewShape(
        arg1: *const aclTensor,
        arg2: *mut *mut i64,
        arg3: *mut u64,
    ) -> aclnnStatus;
    pub fn aclSetAclOpExecutorRepeatable(arg1: *mut aclOpExecutor) -> aclnnStatus;
    pub fn aclDestroyAclOpExecutor(arg1: *mut aclOpExecutor) -> aclnnStatus;
    pub fn aclSetInputTensorAddr(
        arg1: *mut aclOpExecutor,
        arg2: usize,
        arg3: *mut aclTensor,
        arg4: *mut ::core::ffi::c_void,
    ) -> aclnnStatus;
    pub fn aclSetOutputTensorAddr(
        arg1: *mut aclOpExecutor,
        arg2: usize,
        arg3: *mut aclTensor,
        arg4: *mut ::core::ffi::c_void,
    ) -> aclnnStatus;
    pub fn aclSetTensorAddr(
        arg1: *mut aclOpExecutor,
        arg2: usize,
        arg3: *mut aclTensor,
        arg4: *mut ::core::ffi::c_void,
    ) -> aclnnStatus;
    pub fn aclnnAbsGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnAbs(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnAddGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclScalar,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnAdd(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnAddRmsNormGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: f64,
        arg5: *mut aclTensor,
        arg6: *mut aclTensor,
        arg7: *mut aclTensor,
        arg8: *mut u64,
        arg9: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnAddRmsNorm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnAddmmGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclScalar,
        arg5: *const aclScalar,
        arg6: *mut aclTensor,
        arg7: i8,
        arg8: *mut u64,
        arg9: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnAddmm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnApplyRotaryPosEmbV2GetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *mut aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: i64,
        arg6: *mut ::core::ffi::c_char,
        arg7: *mut u64,
        arg8: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnApplyRotaryPosEmbV2(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnApplyTopKTopPGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnApplyTopKTopP(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnArangeGetWorkspaceSize(
        arg1: *const aclScalar,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnArange(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnArgMaxGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: bool,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnArgMax(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnArgsortGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: bool,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnArgsort(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnAvgPool2dGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *const aclIntArray,
        arg4: *const aclIntArray,
        arg5: bool,
        arg6: bool,
        arg7: i64,
        arg8: i8,
        arg9: *mut aclTensor,
        arg10: *mut u64,
        arg11: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnAvgPool2d(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnBatchMatMulGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: i8,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnBatchMatMul(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnCastGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: aclDataType,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnCast(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnCatGetWorkspaceSize(
        arg1: *const aclTensorList,
        arg2: i64,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnCat(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnClampGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnClamp(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnClampMinGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnClampMin(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnConstantPadNdGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *const aclScalar,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnConstantPadNd(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnConvolutionGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclIntArray,
        arg5: *const aclIntArray,
        arg6: *const aclIntArray,
        arg7: bool,
        arg8: *const aclIntArray,
        arg9: i64,
        arg10: *mut aclTensor,
        arg11: i8,
        arg12: *mut u64,
        arg13: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnConvolution(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnCosGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnCos(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnCumsumGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: aclDataType,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnCumsum(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnDivGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnDiv(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnDynamicQuantGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnDynamicQuant(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnEluGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *const aclScalar,
        arg5: *mut aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnElu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnEmbeddingGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnEmbedding(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnEqTensorGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnEqTensor(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnExpGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnExp(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnFusedInferAttentionScoreV2GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensorList,
        arg3: *const aclTensorList,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *const aclIntArray,
        arg7: *const aclIntArray,
        arg8: *const aclTensor,
        arg9: *const aclTensor,
        arg10: *const aclTensor,
        arg11: *const aclTensor,
        arg12: *const aclTensor,
        arg13: *const aclTensor,
        arg14: *const aclTensor,
        arg15: *const aclTensor,
        arg16: *const aclTensor,
        arg17: *const aclTensor,
        arg18: *const aclTensor,
        arg19: *const aclTensor,
        arg20: *const aclTensor,
        arg21: *const aclTensor,
        arg22: *const aclTensor,
        arg23: *const aclTensor,
        arg24: *const aclIntArray,
        arg25: i64,
        arg26: f64,
        arg27: i64,
        arg28: i64,
        arg29: *mut ::core::ffi::c_char,
        arg30: i64,
        arg31: i64,
        arg32: i64,
        arg33: i64,
        arg34: i64,
        arg35: bool,
        arg36: i64,
        arg37: i64,
        arg38: *const aclTensor,
        arg39: *const aclTensor,
        arg40: *mut u64,
        arg41: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnFusedInferAttentionScoreV2(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnFusedInferAttentionScoreV3GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensorList,
        arg3: *const aclTensorList,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *const aclIntArray,
        arg7: *const aclIntArray,
        arg8: *const aclTensor,
        arg9: *const aclTensor,
        arg10: *const aclTensor,
        arg11: *const aclTensor,
        arg12: *const aclTensor,
        arg13: *const aclTensor,
        arg14: *const aclTensor,
        arg15: *const aclTensor,
        arg16: *const aclTensor,
        arg17: *const aclTensor,
        arg18: *const aclTensor,
        arg19: *const aclTensor,
        arg20: *const aclTensor,
        arg21: *const aclTensor,
        arg22: *const aclTensor,
        arg23: *const aclTensor,
        arg24: *const aclIntArray,
        arg25: *const aclTensor,
        arg26: *const aclTensor,
        arg27: *const aclTensor,
        arg28: i64,
        arg29: f64,
        arg30: i64,
        arg31: i64,
        arg32: *mut ::core::ffi::c_char,
        arg33: i64,
        arg34: i64,
        arg35: i64,
        arg36: i64,
        arg37: i64,
        arg38: bool,
        arg39: i64,
        arg40: i64,
        arg41: *const aclTensor,
        arg42: *const aclTensor,
        arg43: *mut u64,
        arg44: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnFusedInferAttentionScoreV3(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnFusedInferAttentionScoreV4GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensorList,
        arg3: *const aclTensorList,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *const aclIntArray,
        arg7: *const aclIntArray,
        arg8: *const aclTensor,
        arg9: *const aclTensor,
        arg10: *const aclTensor,
        arg11: *const aclTensor,
        arg12: *const aclTensor,
        arg13: *const aclTensor,
        arg14: *const aclTensor,
        arg15: *const aclTensor,
        arg16: *const aclTensor,
        arg17: *const aclTensor,
        arg18: *const aclTensor,
        arg19: *const aclTensor,
        arg20: *const aclTensor,
        arg21: *const aclTensor,
        arg22: *const aclTensor,
        arg23: *const aclTensor,
        arg24: *const aclIntArray,
        arg25: *const aclTensor,
        arg26: *const aclTensor,
        arg27: *const aclTensor,
        arg28: *const aclTensor,
        arg29: *const aclTensor,
        arg30: i64,
        arg31: f64,
        arg32: i64,
        arg33: i64,
        arg34: *mut ::core::ffi::c_char,
        arg35: i64,
        arg36: i64,
        arg37: i64,
        arg38: i64,
        arg39: i64,
        arg40: bool,
        arg41: i64,
        arg42: i64,
        arg43: i64,
        arg44: *const aclTensor,
        arg45: *const aclTensor,
        arg46: *mut u64,
        arg47: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnFusedInferAttentionScoreV4(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnGatherV2GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *const aclTensor,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnGatherV2(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnGeGluV3GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: i64,
        arg4: bool,
        arg5: *mut aclTensor,
        arg6: *mut aclTensor,
        arg7: *mut u64,
        arg8: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnGeGluV3(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnGeluGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnGelu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnGeluV2GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnGeluV2(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnGroupNormGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: i64,
        arg5: i64,
        arg6: i64,
        arg7: i64,
        arg8: f64,
        arg9: *mut aclTensor,
        arg10: *mut aclTensor,
        arg11: *mut aclTensor,
        arg12: *mut u64,
        arg13: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnGroupNorm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnGtScalarGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnGtScalar(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnHardsigmoidGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnHardsigmoid(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnHardswishGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnHardswish(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnIm2colGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *const aclIntArray,
        arg4: *const aclIntArray,
        arg5: *const aclIntArray,
        arg6: *const aclTensor,
        arg7: *mut u64,
        arg8: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnIm2col(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnIncreFlashAttentionV4GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensorList,
        arg3: *const aclTensorList,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *const aclIntArray,
        arg7: *const aclTensor,
        arg8: *const aclTensor,
        arg9: *const aclTensor,
        arg10: *const aclTensor,
        arg11: *const aclTensor,
        arg12: *const aclTensor,
        arg13: *const aclTensor,
        arg14: *const aclTensor,
        arg15: *const aclTensor,
        arg16: i64,
        arg17: f64,
        arg18: *mut ::core::ffi::c_char,
        arg19: i64,
        arg20: i64,
        arg21: i64,
        arg22: *const aclTensor,
        arg23: *mut u64,
        arg24: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnIncreFlashAttentionV4(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnIndexSelectGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *const aclTensor,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnIndexSelect(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceAddGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclScalar,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceAdd(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceAddsGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceAdds(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceClampMaxGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceClampMax(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceCopyGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceCopy(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceCosGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *mut u64,
        arg3: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceCos(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceDivGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceDiv(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceDivsGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclScalar,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceDivs(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceExpGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *mut u64,
        arg3: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceExp(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceFillScalarGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclScalar,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceFillScalar(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceIndexCopyGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: i64,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceIndexCopy(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceIndexFillTensorGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: i64,
        arg3: *const aclIntArray,
        arg4: *const aclScalar,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceIndexFillTensor(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceMaskedFillScalarGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclScalar,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceMaskedFillScalar(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceMulGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceMul(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceMulsGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclScalar,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceMuls(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplacePowTensorTensorGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplacePowTensorTensor(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceSinGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *mut u64,
        arg3: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceSin(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceSubGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclScalar,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceSub(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceSubsGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceSubs(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceThresholdGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceThreshold(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceTriuGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: i64,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceTriu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnInplaceZeroGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *mut u64,
        arg3: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnInplaceZero(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnLayerNormGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: f64,
        arg6: *mut aclTensor,
        arg7: *mut aclTensor,
        arg8: *mut aclTensor,
        arg9: *mut u64,
        arg10: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnLayerNorm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnLeakyReluGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnLeakyRelu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnLogGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnLog(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMatmulGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: i8,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMatmul(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMatmulWeightNzGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: i8,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMatmulWeightNz(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMaxPoolGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *const aclIntArray,
        arg4: i64,
        arg5: *const aclIntArray,
        arg6: *const aclIntArray,
        arg7: i64,
        arg8: *mut aclTensor,
        arg9: *mut u64,
        arg10: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMaxPool(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMeanGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: bool,
        arg4: aclDataType,
        arg5: *mut aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMean(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMmGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: i8,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMulGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMul(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMulsGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMuls(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMultinomialGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: bool,
        arg4: i64,
        arg5: i64,
        arg6: *mut aclTensor,
        arg7: *mut u64,
        arg8: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMultinomial(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnMvGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut aclTensor,
        arg4: i8,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnMv(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnNegGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnNeg(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnNormGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclIntArray,
        arg4: bool,
        arg5: *mut aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnNorm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnNpuFormatCastGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnNpuFormatCast(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnPermuteGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnPermute(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnPowScalarTensorGetWorkspaceSize(
        arg1: *const aclScalar,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnPowScalarTensor(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnQuantMatmulV4GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *const aclTensor,
        arg7: bool,
        arg8: bool,
        arg9: *const aclTensor,
        arg10: *mut u64,
        arg11: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnQuantMatmulV4(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnReduceSumGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: bool,
        arg4: aclDataType,
        arg5: *mut aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnReduceSum(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnReflectionPad1dGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnReflectionPad1d(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnReluGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRelu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnRepeatGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRepeat(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnRepeatInterleaveIntWithDimGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: i64,
        arg4: i64,
        arg5: *mut aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRepeatInterleaveIntWithDim(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnRmsNormGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: f64,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRmsNorm(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnRollGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclIntArray,
        arg3: *const aclIntArray,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRoll(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnRopeWithSinCosCacheGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: *const aclIntArray,
        arg6: i64,
        arg7: bool,
        arg8: *mut aclTensor,
        arg9: *mut aclTensor,
        arg10: *mut u64,
        arg11: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRopeWithSinCosCache(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnRotaryPositionEmbeddingGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: i64,
        arg5: *mut aclTensor,
        arg6: *mut u64,
        arg7: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnRotaryPositionEmbedding(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnScatterNdUpdateGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnScatterNdUpdate(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnScatterPaKvCacheGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: *mut aclTensor,
        arg6: *const aclTensor,
        arg7: *const aclTensor,
        arg8: *const aclTensor,
        arg9: *mut ::core::ffi::c_char,
        arg10: *mut ::core::ffi::c_char,
        arg11: *const aclIntArray,
        arg12: *const aclIntArray,
        arg13: *mut u64,
        arg14: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnScatterPaKvCache(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSigmoidGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSigmoid(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSignGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSign(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSiluGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSilu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSinGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSin(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSliceGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: i64,
        arg4: i64,
        arg5: i64,
        arg6: *mut aclTensor,
        arg7: *mut u64,
        arg8: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSlice(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSoftmaxGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSoftmax(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSoftmaxCrossEntropyWithLogitsGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut aclTensor,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSoftmaxCrossEntropyWithLogits(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSoftplusGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclScalar,
        arg3: *const aclScalar,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSoftplus(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSqrtGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSqrt(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSubGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclScalar,
        arg4: *mut aclTensor,
        arg5: *mut u64,
        arg6: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSub(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnSwiGluGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *const aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnSwiGlu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnTanhGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *mut aclTensor,
        arg3: *mut u64,
        arg4: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnTanh(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnTopkGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: i64,
        arg4: bool,
        arg5: bool,
        arg6: *mut aclTensor,
        arg7: *mut aclTensor,
        arg8: *mut u64,
        arg9: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnTopk(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnTransMatmulWeightGetWorkspaceSize(
        arg1: *mut aclTensor,
        arg2: *mut u64,
        arg3: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnTransMatmulWeight(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnTriangularSolveGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: bool,
        arg4: bool,
        arg5: bool,
        arg6: *mut aclTensor,
        arg7: *mut aclTensor,
        arg8: *mut u64,
        arg9: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnTriangularSolve(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnTrilGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnTril(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnTriuGetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: i64,
        arg3: *mut aclTensor,
        arg4: *mut u64,
        arg5: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnTriu(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
        arg1: *const aclTensor,
        arg2: *const aclTensor,
        arg3: *const aclTensor,
        arg4: *const aclTensor,
        arg5: *const aclTensor,
        arg6: *const aclTensor,
        arg7: *const aclTensor,
        arg8: ::core::ffi::c_int,
        arg9: *const aclTensor,
        arg10: *mut u64,
        arg11: *mut *mut aclOpExecutor,
    ) -> aclnnStatus;
    pub fn aclnnWeightQuantBatchMatmulV2(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: *mut aclOpExecutor,
        arg4: aclrtStream,
    ) -> aclnnStatus;
    pub fn HcclCommDestroy(arg1: HcclComm) -> HcclResult;
    pub fn HcclCommInitAll(arg1: u32, arg2: *mut i32, arg3: *mut HcclComm) -> HcclResult;
    pub fn HcclCommInitRootInfo(
        arg1: u32,
        arg2: *const HcclRootInfo,
        arg3: u32,
        arg4: *mut HcclComm,
    ) -> HcclResult;
    pub fn HcclGetCommAsyncError(arg1: HcclComm, arg2: *mut HcclResult) -> HcclResult;
    pub fn HcclGetCommName(arg1: HcclComm, arg2: *mut ::core::ffi::c_char) -> HcclResult;
    pub fn HcclGetErrorString(arg1: HcclResult) -> *const ::core::ffi::c_char;
    pub fn HcclGetRankId(arg1: HcclComm, arg2: *mut u32) -> HcclResult;
    pub fn HcclGetRankSize(arg1: HcclComm, arg2: *mut u32) -> HcclResult;
    pub fn HcclGetRootInfo(arg1: *mut HcclRootInfo) -> HcclResult;
    pub fn HcclAllGather(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut ::core::ffi::c_void,
        arg3: u64,
        arg4: HcclDataType,
        arg5: HcclComm,
        arg6: aclrtStream,
    ) -> HcclResult;
    pub fn HcclAllReduce(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut ::core::ffi::c_void,
        arg3: u64,
        arg4: HcclDataType,
        arg5: HcclReduceOp,
        arg6: HcclComm,
        arg7: aclrtStream,
    ) -> HcclResult;
    pub fn HcclAlltoAll(
        arg1: *const ::core::ffi::c_void,
        arg2: u64,
        arg3: HcclDataType,
        arg4: *const ::core::ffi::c_void,
        arg5: u64,
        arg6: HcclDataType,
        arg7: HcclComm,
        arg8: aclrtStream,
    ) -> HcclResult;
    pub fn HcclBroadcast(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: HcclDataType,
        arg4: u32,
        arg5: HcclComm,
        arg6: aclrtStream,
    ) -> HcclResult;
    pub fn HcclRecv(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: HcclDataType,
        arg4: u32,
        arg5: HcclComm,
        arg6: aclrtStream,
    ) -> HcclResult;
    pub fn HcclReduceScatter(
        arg1: *mut ::core::ffi::c_void,
        arg2: *mut ::core::ffi::c_void,
        arg3: u64,
        arg4: HcclDataType,
        arg5: HcclReduceOp,
        arg6: HcclComm,
        arg7: aclrtStream,
    ) -> HcclResult;
    pub fn HcclSend(
        arg1: *mut ::core::ffi::c_void,
        arg2: u64,
        arg3: HcclDataType,
        arg4: u32,
        arg5: HcclComm,
        arg6: aclrtStream,
    ) -> HcclResult;
    pub fn aclCreateTensorDesc(
        arg1: aclDataType,
        arg2: ::core::ffi::c_int,
        arg3: *const i64,
        arg4: aclFormat,
    ) -> *mut aclTensorDesc;
    pub fn aclDestroyTensorDesc(arg1: *const aclTensorDesc);
    pub fn aclGetTensorDescDimV2(
        arg1: *const aclTensorDesc,
        arg2: usize,
        arg3: *mut i64,
    ) -> aclError;
    pub fn aclGetTensorDescNumDims(arg1: *const aclTensorDesc) -> usize;
    pub fn aclmdlAddDatasetBuffer(
        arg1: *mut aclmdlDataset,
        arg2: *mut aclDataBuffer,
    ) -> aclError;
    pub fn aclmdlCreateDataset() -> *mut aclmdlDataset;
    pub fn aclmdlCreateDesc() -> *mut aclmdlDesc;
    pub fn aclmdlDestroyDataset(arg1: *const aclmdlDataset) -> aclError;
    pub fn aclmdlDestroyDesc(arg1: *mut aclmdlDesc) -> aclError;
    pub fn aclmdlExecute(
        arg1: u32,
        arg2: *const aclmdlDataset,
        arg3: *mut aclmdlDataset,
    ) -> aclError;
    pub fn aclmdlExecuteAsync(
        arg1: u32,
        arg2: *const aclmdlDataset,
        arg3: *mut aclmdlDataset,
        arg4: aclrtStream,
    ) -> aclError;
    pub fn aclmdlGetCurOutputDims(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlIODims,
    ) -> aclError;
    pub fn aclmdlGetDatasetBuffer(
        arg1: *const aclmdlDataset,
        arg2: usize,
    ) -> *mut aclDataBuffer;
    pub fn aclmdlGetDatasetNumBuffers(arg1: *const aclmdlDataset) -> usize;
    pub fn aclmdlGetDatasetTensorDesc(
        arg1: *const aclmdlDataset,
        arg2: usize,
    ) -> *mut aclTensorDesc;
    pub fn aclmdlGetDesc(arg1: *mut aclmdlDesc, arg2: u32) -> aclError;
    pub fn aclmdlGetDynamicBatch(
        arg1: *const aclmdlDesc,
        arg2: *mut aclmdlBatch,
    ) -> aclError;
    pub fn aclmdlGetDynamicHW(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlHW,
    ) -> aclError;
    pub fn aclmdlGetInputDataType(arg1: *const aclmdlDesc, arg2: usize) -> aclDataType;
    pub fn aclmdlGetInputDims(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlIODims,
    ) -> aclError;
    pub fn aclmdlGetInputDimsRange(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlIODimsRange,
    ) -> aclError;
    pub fn aclmdlGetInputDimsV2(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlIODims,
    ) -> aclError;
    pub fn aclmdlGetInputDynamicDims(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlIODims,
        arg4: usize,
    ) -> aclError;
    pub fn aclmdlGetInputDynamicGearCount(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclmdlGetInputFormat(arg1: *const aclmdlDesc, arg2: usize) -> aclFormat;
    pub fn aclmdlGetInputIndexByName(
        arg1: *const aclmdlDesc,
        arg2: *const ::core::ffi::c_char,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclmdlGetInputNameByIndex(
        arg1: *const aclmdlDesc,
        arg2: usize,
    ) -> *const ::core::ffi::c_char;
    pub fn aclmdlGetInputSizeByIndex(arg1: *mut aclmdlDesc, arg2: usize) -> usize;
    pub fn aclmdlGetNumInputs(arg1: *mut aclmdlDesc) -> usize;
    pub fn aclmdlGetNumOutputs(arg1: *mut aclmdlDesc) -> usize;
    pub fn aclmdlGetOutputDataType(arg1: *const aclmdlDesc, arg2: usize) -> aclDataType;
    pub fn aclmdlGetOutputDims(
        arg1: *const aclmdlDesc,
        arg2: usize,
        arg3: *mut aclmdlIODims,
    ) -> aclError;
    pub fn aclmdlGetOutputFormat(arg1: *const aclmdlDesc, arg2: usize) -> aclFormat;
    pub fn aclmdlGetOutputIndexByName(
        arg1: *const aclmdlDesc,
        arg2: *const ::core::ffi::c_char,
        arg3: *mut usize,
    ) -> aclError;
    pub fn aclmdlGetOutputNameByIndex(
        arg1: *const aclmdlDesc,
        arg2: usize,
    ) -> *const ::core::ffi::c_char;
    pub fn aclmdlGetOutputSizeByIndex(arg1: *mut aclmdlDesc, arg2: usize) -> usize;
    pub fn aclmdlLoadFromFile(
        arg1: *const ::core::ffi::c_char,
        arg2: *mut u32,
    ) -> aclError;
    pub fn aclmdlLoadFromMem(
        arg1: *const ::core::ffi::c_void,
        arg2: usize,
        arg3: *mut u32,
    ) -> aclError;
    pub fn aclmdlSetDatasetTensorDesc(
        arg1: *mut aclmdlDataset,
        arg2: *mut aclTensorDesc,
        arg3: usize,
    ) -> aclError;
    pub fn aclmdlSetDynamicBatchSize(
        arg1: u32,
        arg2: *mut aclmdlDataset,
        arg3: usize,
        arg4: u64,
    ) -> aclError;
    pub fn aclmdlSetDynamicHWSize(
        arg1: u32,
        arg2: *mut aclmdlDataset,
        arg3: usize,
        arg4: u64,
        arg5: u64,
    ) -> aclError;
    pub fn aclmdlSetInputDynamicDims(
        arg1: u32,
        arg2: *mut aclmdlDataset,
        arg3: usize,
        arg4: *const aclmdlIODims,
    ) -> aclError;
    pub fn aclmdlUnload(arg1: u32) -> aclError;
    pub fn aclprofCreateConfig(
        arg1: *mut u32,
        arg2: u32,
        arg3: aclprofAicoreMetrics,
        arg4: *const aclprofAicoreEvents,
        arg5: u64,
    ) -> *mut aclprofConfig;
    pub fn aclprofCreateStamp() -> *mut ::core::ffi::c_void;
    pub fn aclprofDestroyConfig(arg1: *const aclprofConfig) -> aclError;
    pub fn aclprofDestroyStamp(arg1: *mut ::core::ffi::c_void);
    pub fn aclprofFinalize() -> aclError;
    pub fn aclprofInit(arg1: *const ::core::ffi::c_char, arg2: usize) -> aclError;
    pub fn aclprofMark(arg1: *mut ::core::ffi::c_void) -> aclError;
    pub fn aclprofRangeStart(arg1: *mut ::core::ffi::c_void, arg2: *mut u32) -> aclError;
    pub fn aclprofRangeStop(arg1: u32) -> aclError;
    pub fn aclprofSetStampTraceMessage(
        arg1: *mut ::core::ffi::c_void,
        arg2: *const ::core::ffi::c_char,
        arg3: u32,
    ) -> aclError;
    pub fn aclprofStart(arg1: *const aclprofConfig) -> aclError;
    pub fn aclprofStop(arg1: *const aclprofConfig) -> aclError;
}
