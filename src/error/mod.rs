//! The crate's one error type.

mod code;

use std::fmt;

pub use code::ErrorCode;

use crate::sys::{self, LoadError};

/// A `Result` whose error defaults to [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::{Error, Exhausted};
///
/// match device.buffer::<u8>(1 << 50) {
///     Err(Error::OutOfResources { resource: Exhausted::Memory, .. }) => println!("too large"),
///     other => panic!("{other:?}"),
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// CANN, or one of its libraries, could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),

    /// A C function failed, or queued work that the result may depend on has failed.
    #[error("{0}")]
    Runtime(Failure),

    /// The device has no memory, events, streams or notifies left.
    #[error("out of {resource}: drop some, or the graphs that hold them, and retry ({failure})")]
    #[non_exhaustive]
    OutOfResources {
        /// What ran out.
        resource: Exhausted,
        /// The runtime's answer.
        failure: Failure,
    },

    /// A wait on the host ran out of time. Nothing was cancelled. [`Failure::work`] says what is pending.
    #[error("timed out, and the work is still queued{} ({} returned {})", place(.0), .0.function, .0.answer())]
    Timeout(Failure),

    /// This CANN release, driver or product lacks a feature.
    #[error("{function} is not supported: {reason}")]
    #[non_exhaustive]
    Unsupported {
        /// The C function that the operation needs.
        function: &'static str,
        /// What is lacking, with the release that has it.
        reason: String,
        /// The runtime's code, if it was asked and refused.
        code: Option<ErrorCode>,
    },

    /// CANN is installed but sees no device.
    #[error("no Ascend device found: check `npu-smi info` and ASCEND_RT_VISIBLE_DEVICES")]
    NoDevice,

    /// There is no device with that index.
    #[error("there is no device {index}: the runtime sees {count}, numbered from 0")]
    #[non_exhaustive]
    InvalidDevice {
        /// The index asked for.
        index: usize,
        /// The number of devices.
        count: usize,
    },

    /// Objects of two devices, or of two runtimes, met in one call.
    #[error("an object of {} cannot be used with device {expected}", owner(.found))]
    #[non_exhaustive]
    WrongDevice {
        /// The device that the call runs on.
        expected: usize,
        /// The object's device, or `None` if it belongs to another runtime.
        found: Option<usize>,
    },

    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements into {to}: slice the longer side")]
    #[non_exhaustive]
    LengthMismatch {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },

    /// A range does not lie within its buffer, or within a tensor's axis.
    #[error("range {start}..{end} does not fit {len} elements")]
    #[non_exhaustive]
    OutOfRange {
        /// The range's first index.
        start: usize,
        /// The index after its last, saturated.
        end: usize,
        /// The number of elements.
        len: usize,
    },

    /// A size in bytes does not fit the address space.
    #[error("{len} elements of {element_size} bytes overflow the address space")]
    #[non_exhaustive]
    SizeOverflow {
        /// The number of elements.
        len: usize,
        /// The size of one.
        element_size: usize,
    },

    /// A launch's arguments do not match the kernel's parameters.
    #[error("kernel `{kernel}` {mismatch}")]
    #[non_exhaustive]
    KernelArguments {
        /// The kernel's name.
        kernel: String,
        /// How they differ.
        mismatch: ArgumentMismatch,
    },

    /// A kernel file cannot be loaded.
    #[error("cannot load kernels from {path:?}: {cause}")]
    #[non_exhaustive]
    BinaryFile {
        /// The path as it was given.
        path: std::path::PathBuf,
        /// What is wrong with it.
        #[source]
        cause: std::io::Error,
    },

    /// The run-time compiler refused a source.
    #[error("cannot compile {name} ({failure})\n{log}")]
    #[non_exhaustive]
    Compile {
        /// The source's name.
        name: Box<str>,
        /// The compiler's messages.
        log: Box<str>,
        /// The compiler's answer.
        failure: Failure,
    },

    /// A request that the runtime would refuse, silently ignore or be corrupted by. The text gives
    /// the rule.
    #[error("{0}")]
    InvalidUse(String),

    /// Pinned memory is borrowed through a guard that conflicts with this use.
    #[error("pinned memory is borrowed by a `read()` or `write()` guard: drop the guard first")]
    Borrowed,

    /// An earlier failure left a graph or stream unfit for use.
    #[error("{reason}")]
    #[non_exhaustive]
    Poisoned {
        /// What happened, and what to do.
        reason: &'static str,
    },

    /// The runtime gives some output only as a file, and a temporary one could not be used.
    #[error("cannot use a temporary file; check TMPDIR: {0}")]
    TemporaryFile(#[source] std::io::Error),

    /// A host callback called into the runtime, which CANN forbids.
    #[error("a host callback cannot call the runtime: hand the work to another thread")]
    InCallback,

    /// A stream was aborted before the awaited work had ended.
    #[error("the stream was aborted before the awaited work had ended")]
    Aborted,

    /// A host callback panicked. The work behind it went on.
    #[error("a host callback panicked: {message}")]
    #[non_exhaustive]
    CallbackPanicked {
        /// The panic's message.
        message: String,
    },

    /// [`Runtime::shutdown`](crate::Runtime::shutdown) or a reset found a device still in use.
    #[error("device {device} is still in use: drop it, and everything made from it, first")]
    #[non_exhaustive]
    HandlesLeft {
        /// The device's index.
        device: usize,
    },

    /// The host could not allocate ordinary memory, such as that of a `to_vec`.
    #[error("the host cannot allocate {bytes} bytes: work on smaller parts")]
    #[non_exhaustive]
    OutOfHostMemory {
        /// The size that was asked for.
        bytes: usize,
    },

    /// This process was forked from one that had loaded the runtime, which CANN forbids.
    #[error(
        "this process is a fork of one that had loaded CANN, which cannot work in a forked child: \
         start workers as new programs, or fork before loading the runtime"
    )]
    Forked,

    /// Work, a graph or a blocking call would use memory that is
    /// [asleep](crate::GrowableBuffer::sleep).
    #[error("a buffer is asleep, and has no memory behind it: call `GrowableBuffer::wake` first")]
    Asleep,

    /// A file, or the bytes of one, cannot be loaded as an offline model.
    #[error("cannot load a model from {}: {cause}", origin(.path))]
    #[non_exhaustive]
    ModelFile {
        /// The path as it was given, or `None` for bytes.
        path: Option<std::path::PathBuf>,
        /// What is wrong with it.
        #[source]
        cause: std::io::Error,
    },
}

fn origin(path: &Option<std::path::PathBuf>) -> String {
    path.as_ref().map_or_else(|| "these bytes".into(), |path| format!("{path:?}"))
}

/// A runtime's message without the name of `function` at its start.
pub(crate) fn without_name<'a>(message: &'a str, function: &str) -> &'a str {
    let rest = message.strip_prefix(function).and_then(|rest| rest.strip_prefix(':'));
    rest.map_or(message, str::trim_start)
}

fn place(failure: &Failure) -> String {
    failure.work().map(|work| format!(" on {work}")).unwrap_or_default()
}

fn owner(device: &Option<usize>) -> String {
    device.map_or_else(|| "another runtime".into(), |index| format!("device {index}"))
}

impl Error {
    /// The runtime's code, if it gave this error.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Runtime(failure) | Self::Timeout(failure) => Some(failure.code),
            Self::OutOfResources { failure, .. } | Self::Compile { failure, .. } => {
                Some(failure.code)
            }
            Self::Unsupported { code, .. } => *code,
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn invalid(rule: impl Into<String>) -> Self {
        Self::InvalidUse(rule.into())
    }

    #[cold]
    pub(crate) fn poisoned(reason: &'static str) -> Self {
        Self::Poisoned { reason }
    }

    /// The loaded library does not export `function`.
    #[cold]
    pub(crate) fn missing(function: &'static str) -> Self {
        let reason = match sys::first_release(function) {
            Some(sys::OLDEST_TESTED) => format!(
                "the loaded library lacks it; CANN {}, the oldest release tested, has it",
                sys::OLDEST_TESTED
            ),
            Some(release) => format!("the loaded library lacks it; it came with CANN {release}"),
            None => "the loaded library lacks it".into(),
        };
        Self::Unsupported { function, reason, code: None }
    }

    /// A wait for a stream ran out of time outside the runtime.
    pub(crate) fn stream_timeout() -> Self {
        let function = "aclrtSynchronizeStreamWithTimeout";
        Self::from_code(function, ErrorCode::STREAM_SYNC_TIMEOUT, String::new())
    }

    /// The failure of queued work, if that is what a wait returned.
    pub(crate) fn task_failure(&self) -> Option<&Failure> {
        match self {
            Self::Runtime(failure) if failure.code.is_of_a_task() => Some(failure),
            _ => None,
        }
    }

    /// For a caller that leaves a task's failure, which is booked, to be reported by others.
    pub(crate) fn unless_task_failure(self) -> Result<()> {
        if self.task_failure().is_some() { Ok(()) } else { Err(self) }
    }

    pub(crate) fn is_out_of(&self, wanted: Exhausted) -> bool {
        matches!(self, Self::OutOfResources { resource, .. } if *resource == wanted)
    }

    /// Sorts a C function's answer into the kinds that users match on.
    pub(crate) fn from_code(function: &'static str, code: ErrorCode, message: String) -> Self {
        let failure = Failure::new(function, code, message);
        let resource = match code.get() {
            sys::ACL_ERROR_RT_MEMORY_ALLOCATION
            | sys::ACL_ERROR_RT_DEVICE_OOM
            | sys::ACL_ERROR_BAD_ALLOC => Exhausted::Memory,
            code if code == sys::ACL_ERROR_GE_MEMORY_ALLOCATION as i32 => Exhausted::Memory,
            sys::ACL_ERROR_RT_NO_EVENT_RESOURCE => Exhausted::Events,
            sys::ACL_ERROR_RT_NO_NOTIFY_RESOURCE => Exhausted::Notifies,
            // The general code is what a device with no hardware queue left answers.
            sys::ACL_ERROR_RT_NO_STREAM_RESOURCE | sys::ACL_ERROR_RT_RESOURCE_ALLOC_FAIL => {
                Exhausted::Streams
            }
            sys::ACL_ERROR_RT_NO_MODEL_RESOURCE => Exhausted::Graphs,
            sys::ACL_ERROR_RT_STREAM_SYNC_TIMEOUT | sys::ACL_ERROR_RT_EVENT_SYNC_TIMEOUT => {
                return Self::Timeout(failure);
            }
            sys::ACL_ERROR_RT_NO_DEVICE => return Self::NoDevice,
            sys::ACL_ERROR_RT_FEATURE_NOT_SUPPORT
            | sys::ACL_ERROR_API_NOT_SUPPORT
            | sys::ACL_ERROR_FEATURE_UNSUPPORTED => {
                let since = sys::first_release(function)
                    .map(|release| format!(", though CANN has had it since {release}"))
                    .unwrap_or_default();
                let reason =
                    format!("this product or driver refuses it{since} ({})", failure.answer());
                return Self::Unsupported { function, reason, code: Some(code) };
            }
            _ => return Self::Runtime(failure),
        };
        Self::OutOfResources { resource, failure }
    }
}

/// A C function's answer when it fails.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias("aclGetRecentErrMsg", "HcclGetErrorString"))]
pub struct Failure {
    /// The function's C name.
    pub function: &'static str,
    /// What it returned.
    pub code: ErrorCode,
    /// The runtime's own account, from `aclGetRecentErrMsg`. May be empty.
    pub message: String,
    pub(crate) work: Option<Box<str>>,
}

impl Failure {
    pub(crate) fn new(function: &'static str, code: ErrorCode, message: String) -> Self {
        Self { function, code, message, work: None }
    }

    /// For a timeout or a failed task: the device, the stream and the work, as far as they are known.
    /// The text is for people, and its form may change.
    pub fn work(&self) -> Option<&str> {
        self.work.as_deref()
    }

    /// The code, any advice and the message, without the function's name.
    pub(crate) fn answer(&self) -> String {
        let message = without_name(&self.message, self.function);
        let code = self.code.to_string();
        let parts = [&code, self.code.advice(self.function).unwrap_or(""), message];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(work) = self.work() {
            write!(f, "{work}: ")?;
        }
        write!(f, "{} returned {}", self.function, self.answer())
    }
}

/// What a device can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Exhausted {
    /// Device or pinned memory.
    Memory,
    /// Event slots.
    Events,
    /// Streams, of which each graph holds at least one.
    Streams,
    /// Notifies.
    Notifies,
    /// Graph ids.
    Graphs,
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Memory => "memory",
            Self::Events => "events",
            Self::Streams => "streams",
            Self::Notifies => "notifies",
            Self::Graphs => "graphs",
        })
    }
}

/// How a launch's arguments differ from the kernel's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgumentMismatch {
    /// There are too many or too few.
    #[error("takes {expected} argument{}, got {given}", if *.expected == 1 { "" } else { "s" })]
    #[non_exhaustive]
    Count {
        /// The number of parameters.
        expected: usize,
        /// The number of arguments.
        given: usize,
    },
    /// One has the wrong size.
    #[error("takes {expected} bytes as argument {position} (counting from 0), got {given}")]
    #[non_exhaustive]
    Size {
        /// The argument's index.
        position: usize,
        /// The parameter's size in bytes.
        expected: usize,
        /// The argument's size in bytes.
        given: usize,
    },
    /// A value was given for a pointer.
    #[error(
        "takes a pointer as argument {position} (counting from 0), got a value: pass a buffer or a \
         `DeviceAddress`"
    )]
    #[non_exhaustive]
    Pointer {
        /// The argument's index.
        position: usize,
    },
    /// Together they have the wrong size.
    #[error(
        "takes {expected} bytes of packed arguments, got {given}: check their types, and declare any \
         hidden parameters with `with_hidden_args`"
    )]
    #[non_exhaustive]
    PackedSize {
        /// The size in bytes that the binary records, with hidden parameters.
        expected: usize,
        /// The size in bytes of the arguments, with the hidden ones that were declared.
        given: usize,
    },
}
