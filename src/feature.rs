//! What a device can do, given its product, the CANN release and the installation.

use crate::call::call;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::product::Product;
use crate::quirk::Quirk;
use crate::sys::{self, Api};

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident = $function:ident,)*) => {
        /// Something that only some products or CANN releases can do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            /// Every feature.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The newest C function that the feature needs.
            pub(crate) fn function(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($function),)*
                }
            }

            pub(crate) fn is_in(self, api: &Api) -> bool {
                match self {
                    $(Self::$name => api.$function.is_some(),)*
                }
            }
        }
    };
}

features! {
    /// Capturing and replaying graphs.
    Capture = aclmdlRICaptureBegin,
    /// Rewriting groups of a graph's launches between replays.
    TaskGroups = aclmdlRICaptureTaskGrpBegin,
    /// Listing and editing a graph's tasks. Also needs a driver with dynamic queue binding.
    TaskInspection = aclmdlRITaskGetParams,
    /// Records and waits that cross a graph's boundary.
    ExternalEvents = aclrtRecordEventWithFlag,
    /// Events shared between processes. The runtime refuses them on Ascend 950DT.
    IpcEvents = aclrtIpcGetEventHandle,
    /// A stream waiting for an event of another device.
    CrossDeviceWait = aclrtStreamWaitEvent,
    /// A timeout on one queued wait for an event or a notify.
    WaitTimeout = aclrtStreamWaitEventWithTimeout,
    /// A timeout on all queued waits.
    DefaultWaitTimeout = aclrtSetOpWaitTimeout,
    /// Writing and waiting for a word of device memory.
    ValueOperations = aclrtValueWait,
    /// Discarding a stream's work.
    StreamAbort = aclrtStreamAbort,
    /// Many copies in one runtime call. Without it, a batch is copied one by one.
    BatchCopy = aclrtMemcpyBatchAsync,
    /// A 2D copy within a device in one runtime call. Without it, rows are copied one by one.
    DeviceCopy2d = aclrtMemcpy2dAsync,
    /// The runtime's own fill with a 32-bit pattern. Without it, a fill starts with an upload.
    WordFill = aclrtMemsetD32Async,
    /// Launching with an argument array, whose count and sizes are checked.
    CheckedLaunch = aclrtLaunchKernelWithArgsArray,
    /// Compiling Ascend C for this device with [`Device::compile`].
    RuntimeCompilation = aclrtcCompileProg,
    /// [`Device::growable_buffer`].
    GrowableBuffers = aclrtReserveMemAddress,
    /// [`Device::linked_kernel`].
    LinkedKernels = aclrtGetFuncBySymbol,
    /// [`JsonDetail::Arguments`](crate::JsonDetail::Arguments).
    JsonArguments = aclmdlRIDebugJsonPrint,
    /// [`Device::register`]. Also needs a Linux newer than 5.10.
    HostRegistration = aclrtHostRegisterV2,
    /// Device buffers shared between processes.
    IpcBuffers = aclrtIpcMemImportByKey,
}

impl Feature {
    /// Whether a product that lacks the feature may accept its call and then ignore it.
    pub(crate) fn can_fail_silently(self) -> bool {
        matches!(
            self,
            Self::CrossDeviceWait | Self::WaitTimeout | Self::DefaultWaitTimeout | Self::WordFill
        )
    }
}

impl Device {
    /// Whether the product, the loaded CANN release and the installation have `feature`. An old
    /// driver can still refuse it with [`Error::Unsupported`].
    ///
    /// Asking for [`Feature::RuntimeCompilation`] loads the compiler's library.
    #[inline]
    #[doc(alias = "aclrtGetRunMode")]
    pub fn supports(&self, feature: Feature) -> bool {
        self.product().supports(feature)
            && self.obstacle(feature).is_none()
            && match feature {
                Feature::RuntimeCompilation => self.has_compiler(),
                _ => feature.is_in(self.library().api()),
            }
    }

    pub(crate) fn require(&self, feature: Feature) -> Result<()> {
        self.shared().require(self.product(), feature)?;
        self.require_no_obstacle(feature)
    }

    pub(crate) fn require_no_obstacle(&self, feature: Feature) -> Result<()> {
        self.obstacle(feature).map_or(Ok(()), |reason| {
            Err(Error::Unsupported {
                function: feature.function(),
                reason: reason.into(),
                code: None,
            })
        })
    }

    /// Why `feature` does not work here even if the product has it and its function is exported.
    #[inline]
    fn obstacle(&self, feature: Feature) -> Option<&'static str> {
        use Feature::*;
        Some(match feature {
            Capture | TaskGroups | JsonArguments if self.has(Quirk::RefusesCapture) => {
                "graphs on Atlas inference products need CANN 9.0"
            }
            JsonArguments if self.has(Quirk::OmitsJsonArguments) => {
                "it lists kernels' arguments from CANN 9.1: ask for `JsonDetail::Summary`"
            }
            DeviceCopy2d if self.has(Quirk::RefusesDeviceCopy2d) => {
                "a 2D copy within a device needs CANN 9.0"
            }
            CrossDeviceWait if self.has(Quirk::SkipsCrossDeviceWait) => {
                "the runtime would skip the wait, since `Feature::CrossDeviceWait` needs CANN 9.2: \
                 call `synchronize` on the event instead"
            }
            IpcEvents if self.has(Quirk::RefusesIpcEvents) => {
                "events shared between processes need CANN 9.1 on Ascend 950"
            }
            RuntimeCompilation if self.has(Quirk::CompilerLacksProduct) => {
                "the run-time compiler serves Ascend 950 from CANN 9.1: compile ahead of time, \
                 and use `load_binary_file`"
            }
            GrowableBuffers if self.product() == Product::Atlas200I500A2 && self.is_own_host() => {
                "an Atlas 200I/500 A2 that is its own host has no virtual memory: use `buffer`"
            }
            HostRegistration if !crate::memory::linux_can_pin() => {
                "CANN can register ordinary memory only on a Linux newer than 5.10: copy it into \
                 a buffer from `pinned_zeroed`"
            }
            _ => return None,
        })
    }

    fn is_own_host(&self) -> bool {
        let mut mode = sys::ACL_HOST;
        // SAFETY: `mode` outlives the call.
        let known = unsafe { call!(self.library(), aclrtGetRunMode(&mut mode)) };
        // Only a board that says so counts as having a separate host.
        known.is_err() || mode != sys::ACL_HOST
    }
}
