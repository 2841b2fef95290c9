//! The runtime's return codes, and a failure that carries one.

pub(crate) const INVALID_PARAM: i32 = 100_000;
pub(crate) const REPEAT_INITIALIZE: i32 = 100_002;
pub(crate) const INVALID_FILE: i32 = 100_003;
pub(crate) const PARSE_FILE: i32 = 100_006;
pub(crate) const REPEAT_FINALIZE: i32 = 100_037;
pub(crate) const PARAM_INVALID: i32 = 107_000;
pub(crate) const INVALID_DEVICE: i32 = 107_001;
pub(crate) const CONTEXT_NULL: i32 = 107_002;
pub(crate) const STREAM_CONTEXT: i32 = 107_003;
pub(crate) const MODEL_CONTEXT: i32 = 107_004;
pub(crate) const STREAM_MODEL: i32 = 107_005;
pub(crate) const TIMESTAMP_INVALID: i32 = 107_006;
pub(crate) const INVALID_HANDLE: i32 = 107_017;
pub(crate) const WAIT_TIMEOUT: i32 = 107_019;
pub(crate) const TASK_TIMEOUT: i32 = 107_020;
pub(crate) const STREAM_ABORT: i32 = 107_023;
pub(crate) const CAPTURE_DEPENDENCY: i32 = 107_024;
pub(crate) const STREAM_UNJOINED: i32 = 107_025;
pub(crate) const MODEL_CAPTURED: i32 = 107_026;
pub(crate) const STREAM_CAPTURED: i32 = 107_027;
pub(crate) const EVENT_CAPTURED: i32 = 107_028;
pub(crate) const STREAM_NOT_CAPTURED: i32 = 107_029;
pub(crate) const CAPTURE_MODE: i32 = 107_030;
pub(crate) const CAPTURE_IMPLICIT: i32 = 107_031;
pub(crate) const CAPTURE_CONFLICT: i32 = 107_032;
pub(crate) const GROUP_STATUS: i32 = 107_033;
pub(crate) const GROUP_INTERRUPTED: i32 = 107_034;
pub(crate) const CAPTURE_UNMATCHED: i32 = 107_036;
pub(crate) const MODEL_RUNNING: i32 = 107_037;
pub(crate) const CAPTURE_WRONG_THREAD: i32 = 107_038;
pub(crate) const ARRAY_TOO_SMALL: i32 = 107_039;
pub(crate) const MODEL_UPDATE_FAILED: i32 = 107_040;
pub(crate) const CAPTURE_BLOCKS_ASYNC: i32 = 107_041;
pub(crate) const NOT_SUPPORTED: i32 = 207_000;
pub(crate) const OUT_OF_MEMORY: i32 = 207_001;
pub(crate) const NO_DEVICE: i32 = 207_004;
pub(crate) const RESOURCE_ALLOC_FAIL: i32 = 207_005;
pub(crate) const NO_EVENT_RESOURCE: i32 = 207_007;
pub(crate) const NO_NOTIFY_RESOURCE: i32 = 207_009;
pub(crate) const INTERNAL: i32 = 507_000;
pub(crate) const TASK_FAILED: i32 = 507_001;
pub(crate) const CONTEXT_RELEASE: i32 = 507_007;
pub(crate) const TASK_TYPE: i32 = 507_009;
pub(crate) const MODEL_EXECUTE: i32 = 507_011;
pub(crate) const AICORE_EXCEPTION: i32 = 507_015;
pub(crate) const VECTOR_CORE_EXCEPTION: i32 = 507_035;
pub(crate) const STREAM_SYNC_TIMEOUT: i32 = 507_046;
pub(crate) const EVENT_SYNC_TIMEOUT: i32 = 507_047;
pub(crate) const CAPTURE_INVALIDATED: i32 = 507_903;

/// What a call returns, and the text that `aclGetRecentErrMsg` then gives.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Failure {
    pub code: i32,
    pub message: String,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message }
    }
}

/// Returns a [`Failure`] with a formatted message.
macro_rules! refuse {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::code::Failure::new($code, format!($($message)+)))
    };
}

/// Returns a [`Failure`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            $crate::code::refuse!($code, $($message)+);
        }
    };
}

pub(crate) use {ensure, refuse};
