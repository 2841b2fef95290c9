//! What can go wrong.

use std::fmt;
use std::time::Duration;

use crate::{MAX_OBJECTS_PER_TYPE, MAX_PRE_FENCES, SyncObjType, Version, sys};

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A rule that a call would have broken, or a failure in NVIDIA's libraries.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The libraries were not found, or lack a function.
    #[error(
        "cannot load NvMedia DLA; add its directory to LD_LIBRARY_PATH or use `Runtime::load_from`:\n  {}",
        tried.join("\n  ")
    )]
    #[non_exhaustive]
    Load {
        /// What went wrong in each place.
        tried: Vec<String>,
    },
    /// The libraries have another major version than [`Version::HEADER`], or are older.
    #[error("DLA synchronisation is version {0}; this crate needs 1.1 or a later 1.x")]
    IncompatibleVersion(Version),
    /// The installed release lacks this function or feature.
    #[error("{0} is not supported by the installed release")]
    Unsupported(&'static str),
    /// An NvMedia function failed.
    #[error("{function} failed with {status}")]
    #[non_exhaustive]
    Media {
        /// The C function.
        function: &'static str,
        /// What it returned.
        status: MediaStatus,
    },
    /// An NvSciSync or NvSciBuf function failed.
    #[error("{function} failed with {code}")]
    #[non_exhaustive]
    Sci {
        /// The C function.
        function: &'static str,
        /// What it returned.
        code: SciError,
    },
    /// An argument cannot be used, for the reason given.
    #[error("{0}")]
    InvalidArgument(String),
    /// A call came too early or too late, for the reason given.
    #[error("{0}")]
    OutOfOrder(&'static str),
    /// The object is registered with this engine already, as this type.
    #[error("the object is already registered with this engine, as {0:?}")]
    AlreadyRegistered(SyncObjType),
    /// The engine already has [`MAX_OBJECTS_PER_TYPE`] objects of this type.
    #[error("an engine takes at most {MAX_OBJECTS_PER_TYPE} objects of type {0:?}")]
    TooManyObjects(SyncObjType),
    /// The object is not registered with this engine as a type that allows the call.
    #[error("register the object with this engine as one of {expected:?} (its type: {found:?})")]
    #[non_exhaustive]
    WrongObjectType {
        /// The types that allow the call.
        expected: &'static [SyncObjType],
        /// The object's type, if it is registered.
        found: Option<SyncObjType>,
    },
    /// The next task has [`MAX_PRE_FENCES`] pre-fences already.
    #[error("a task takes at most {MAX_PRE_FENCES} pre-fences")]
    TooManyPreFences,
    /// A wait ran out of time, or the task did: NvMedia has one status for both.
    #[error("not finished after {0:?}; check that every pre-fence is signaled")]
    Timeout(Duration),
    /// The task ended without producing its outputs.
    #[error("the task failed with {0}")]
    TaskFailed(MediaStatus),
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::InvalidArgument(reason.into())
    }

    /// For the functions that report failure as a null handle.
    pub(crate) fn no_handle(function: &'static str) -> Self {
        let status = MediaStatus::ERROR;
        Self::Media { function, status }
    }

    /// Whether this is an NvMedia function's return of `expected`.
    pub(crate) fn is_media(&self, expected: MediaStatus) -> bool {
        matches!(self, Self::Media { status, .. } if *status == expected)
    }
}

macro_rules! codes {
    ($(#[$meta:meta])* $type:ident { $($name:ident = $raw:ident,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $type(pub(crate) u32);

        impl $type {
            $(
                #[doc = concat!("`", stringify!($raw), "`.")]
                pub const $name: Self = Self(sys::$raw);
            )*

            /// The number that C code sees.
            pub fn as_raw(self) -> u32 {
                self.0
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$name => f.write_str(stringify!($raw)),)*
                    Self(code) => write!(f, "code {code:#x}"),
                }
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

codes! {
    /// A failure code of NvMedia.
    #[doc(alias = "NvMediaStatus")]
    MediaStatus {
        BAD_PARAMETER = NVMEDIA_STATUS_BAD_PARAMETER,
        PENDING = NVMEDIA_STATUS_PENDING,
        TIMED_OUT = NVMEDIA_STATUS_TIMED_OUT,
        OUT_OF_MEMORY = NVMEDIA_STATUS_OUT_OF_MEMORY,
        NOT_INITIALIZED = NVMEDIA_STATUS_NOT_INITIALIZED,
        NOT_SUPPORTED = NVMEDIA_STATUS_NOT_SUPPORTED,
        ERROR = NVMEDIA_STATUS_ERROR,
        NONE_PENDING = NVMEDIA_STATUS_NONE_PENDING,
        INSUFFICIENT_BUFFERING = NVMEDIA_STATUS_INSUFFICIENT_BUFFERING,
        INVALID_SIZE = NVMEDIA_STATUS_INVALID_SIZE,
        INCOMPATIBLE_VERSION = NVMEDIA_STATUS_INCOMPATIBLE_VERSION,
        UNDEFINED_STATE = NVMEDIA_STATUS_UNDEFINED_STATE,
        PFSD_ERROR = NVMEDIA_STATUS_PFSD_ERROR,
        INVALID_STATE = NVMEDIA_STATUS_INVALID_STATE,
    }
}

codes! {
    /// A failure code of NvSciSync or NvSciBuf.
    #[doc(alias = "NvSciError")]
    SciError {
        NOT_SUPPORTED = NvSciError_NotSupported,
        INVALID_STATE = NvSciError_InvalidState,
        INSUFFICIENT_MEMORY = NvSciError_InsufficientMemory,
        INSUFFICIENT_RESOURCE = NvSciError_InsufficientResource,
        RESOURCE_ERROR = NvSciError_ResourceError,
        BAD_PARAMETER = NvSciError_BadParameter,
        OVERFLOW = NvSciError_Overflow,
        TIMEOUT = NvSciError_Timeout,
        RECONCILIATION_FAILED = NvSciError_ReconciliationFailed,
        UNSUPPORTED_CONFIG = NvSciError_UnsupportedConfig,
    }
}
