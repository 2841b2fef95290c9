//! The runtime's return codes.

use std::fmt;

use crate::sys;

/// A return code of a C function.
///
/// The set is open: 1xxxxx blames the caller, 2xxxxx resources or support, and 5xxxxx the runtime
/// or the device. [`sys`] has every code that CANN names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "aclError")]
pub struct ErrorCode(i32);

macro_rules! named_codes {
    ($($name:ident = $constant:ident, $doc:literal;)*) => {
        impl ErrorCode {
            $(#[doc = $doc] pub const $name: Self = Self(sys::$constant);)*

            fn name(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some(stringify!($constant)),)*
                    _ => None,
                }
            }
        }
    };
}

named_codes! {
    INVALID_PARAM = ACL_ERROR_INVALID_PARAM, "The outer layer refused an argument.";
    REPEAT_INITIALIZE = ACL_ERROR_REPEAT_INITIALIZE, "The runtime is initialised already.";
    REPEAT_FINALIZE = ACL_ERROR_REPEAT_FINALIZE, "The runtime is finalised already.";
    PARAM_INVALID = ACL_ERROR_RT_PARAM_INVALID, "The inner layer refused an argument.";
    CONTEXT_NULL = ACL_ERROR_RT_CONTEXT_NULL, "The thread has no context.";
    INVALID_HANDLE = ACL_ERROR_RT_INVALID_HANDLE, "A handle is not live.";
    WAIT_TIMEOUT = ACL_ERROR_RT_WAIT_TIMEOUT, "A wait expired. CANN names this code, but reports a queued wait as [`TASK_TIMEOUT`](Self::TASK_TIMEOUT).";
    TASK_TIMEOUT = ACL_ERROR_RT_TASK_TIMEOUT, "A queued wait, or another task, expired.";
    DEVICE_TASK_ABORT = ACL_ERROR_RT_DEVICE_TASK_ABORT, "The device's work was aborted.";
    STREAM_ABORT = ACL_ERROR_RT_STREAM_ABORT, "The stream's work was aborted.";
    STREAM_UNJOINED = ACL_ERROR_RT_STREAM_UNJOINED, "A capture ended with a fork not joined.";
    MODEL_RUNNING = ACL_ERROR_RT_MODEL_RUNNING, "The graph is running.";
    MODEL_UPDATE_FAILED = ACL_ERROR_RT_MODEL_UPDATE_FAILED, "The graph cannot be edited now.";
    MEMORY_ALLOCATION = ACL_ERROR_RT_MEMORY_ALLOCATION, "Out of memory.";
    RESOURCE_ALLOC_FAIL = ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "Out of hardware queues.";
    NO_EVENT_RESOURCE = ACL_ERROR_RT_NO_EVENT_RESOURCE, "Out of event slots.";
    NO_STREAM_RESOURCE = ACL_ERROR_RT_NO_STREAM_RESOURCE, "Out of streams.";
    NO_NOTIFY_RESOURCE = ACL_ERROR_RT_NO_NOTIFY_RESOURCE, "Out of notifies.";
    INTERNAL_ERROR = ACL_ERROR_RT_INTERNAL_ERROR, "The runtime's catch-all.";
    LOST_HEARTBEAT = ACL_ERROR_RT_LOST_HEARTBEAT, "The device stopped answering.";
    MODEL_EXECUTE = ACL_ERROR_RT_MODEL_EXECUTE, "A replay failed.";
    AICORE_TIMEOUT = ACL_ERROR_RT_AICORE_TIMEOUT, "A kernel ran too long.";
    AICORE_EXCEPTION = ACL_ERROR_RT_AICORE_EXCEPTION, "A kernel faulted.";
    VECTOR_CORE_TIMEOUT = ACL_ERROR_RT_VECTOR_CORE_TIMEOUT, "A vector kernel ran too long.";
    VECTOR_CORE_EXCEPTION = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "A vector kernel faulted.";
    STREAM_SYNC_TIMEOUT = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "A host wait on a stream expired.";
    EVENT_SYNC_TIMEOUT = ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "A host wait on an event expired.";
    DRV_INTERNAL_ERROR = ACL_ERROR_RT_DRV_INTERNAL_ERROR, "The driver's catch-all.";
    STREAM_CAPTURE_INVALIDATED = ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "A failure spoiled the capture.";
    OPERATOR_NULL_ARGUMENT = ACLNN_ERR_PARAM_NULLPTR, "An operator needs an argument that was left out.";
    OPERATOR_INVALID_ARGUMENT = ACLNN_ERR_PARAM_INVALID, "An operator refused a shape, type or value.";
    OPERATOR_TILING = ACLNN_ERR_INNER_TILING_ERROR, "An operator's kernel cannot handle the shapes.";
    OPERATOR_NO_KERNEL = ACLNN_ERR_INNER_FIND_KERNEL_ERROR, "An operator has no kernel for the types or the product.";
}

impl ErrorCode {
    /// Wraps a code.
    pub const fn new(code: i32) -> Self {
        Self(code)
    }

    /// The number that the C function returned.
    pub const fn get(self) -> i32 {
        self.0
    }

    pub(super) fn advice(self, function: &str) -> Option<&'static str> {
        Some(match self {
            _ if self.means_no_npu(function) => {
                "CANN is installed, but seems to have no usable NPU. Likely causes: the host has \
                 none or lacks the driver (check `npu-smi info`), the container was started without \
                 /dev/davinci* or another container holds the device, or this user may not open it \
                 (check the group HwHiAiUser). To run without an NPU, use the emulator in the crate \
                 aclrt-emu (set ACLRT_RUNTIME=emulator and call `aclrt_emu::runtime()`)"
            }
            _ if function.starts_with("aclmdlLoad") && !(200_000..300_000).contains(&self.0) => {
                "check that the file is not damaged, and that `atc` made it for this chip \
                 (`--soc_version`) with a release of CANN no newer than this one"
            }
            Self::OPERATOR_NO_KERNEL => {
                "check that CANN's operator package for this product is installed, and that the \
                 operator supports the product and these types"
            }
            Self::WAIT_TIMEOUT | Self::TASK_TIMEOUT => {
                "a queued task timed out; if it is a wait, check that something records the event \
                 or notify"
            }
            Self::STREAM_UNJOINED => "a stream joined the capture and was not joined back",
            Self::AICORE_EXCEPTION | Self::VECTOR_CORE_EXCEPTION => {
                "a queued kernel faulted; check its arguments and bounds"
            }
            Self::LOST_HEARTBEAT => "the device stopped answering; check `npu-smi info`",
            _ => return None,
        })
    }

    /// The first calls ask the driver for the chip, and report its silence with a general code.
    fn means_no_npu(self, function: &str) -> bool {
        matches!(function, "aclInit" | "aclrtGetDeviceCount")
            && matches!(
                self.0,
                sys::ACL_ERROR_INTERNAL_ERROR
                    | sys::ACL_ERROR_RT_SOC_VERSION
                    | sys::ACL_ERROR_RT_DRV_INTERNAL_ERROR
            )
    }

    /// Whether a wait that returns this has met a failed task, and has not merely failed itself.
    pub(super) fn is_of_a_task(self) -> bool {
        match self {
            Self::WAIT_TIMEOUT | Self::TASK_TIMEOUT => true,
            Self::INTERNAL_ERROR | Self::DRV_INTERNAL_ERROR => false,
            // The outer layer's codes, and those that blame the caller.
            _ => !matches!(self.0, 100_000..200_000 | 500_000..501_000),
        }
    }

    /// Whether work behind a queued wait may have started without it, or a replay stopped halfway.
    pub(crate) fn breaks_order(self) -> bool {
        matches!(
            self,
            Self::WAIT_TIMEOUT
                | Self::TASK_TIMEOUT
                | Self::DEVICE_TASK_ABORT
                | Self::STREAM_ABORT
                | Self::MODEL_EXECUTE
        )
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "{} ({name})", self.0),
            None => write!(f, "{}", self.0),
        }
    }
}

impl fmt::Debug for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
