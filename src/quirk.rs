//! The one table of how CANN releases and products behave differently.
//!
//! What a user can notice of it is in `docs/releases.md`. What a release or product lacks outright
//! is a [`Feature`](crate::Feature).

use crate::product::Product;
use crate::sys::Api;

/// The releases that can be told apart, oldest first.
///
/// The functions that the library exports decide, because `aclsysGetVersionStr` describes whichever
/// installation the environment names. A library that lacks a marker counts as the older release,
/// so a row's workaround must be right on the releases that do not need it too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Release {
    /// 8.5 and everything before it.
    V8_5,
    /// 9.0, from its first beta.
    V9_0,
    /// The betas of 9.1.
    V9_1Beta,
    V9_1,
    /// 9.2, from its first beta, and everything after it.
    V9_2,
}

impl Release {
    fn of(api: &Api) -> Self {
        let markers = [
            (Self::V9_2, api.aclrtRecordEventWithFlag.is_some()),
            (Self::V9_1, api.aclrtGetFuncBySymbol.is_some()),
            (Self::V9_1Beta, api.aclmdlRIUpdate.is_some()),
            (Self::V9_0, api.aclrtMemGetAddressRange.is_some()),
        ];
        markers.into_iter().find(|&(_, found)| found).map_or(Self::V8_5, |(release, _)| release)
    }
}

macro_rules! quirks {
    (|$release:ident, $product:ident| $($(#[$doc:meta])* $name:ident = $applies:expr,)*) => {
        /// A behaviour of some releases or products that the crate works around. Ask
        /// [`Device::has`](crate::Device::has).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Quirk {
            $($(#[$doc])* $name,)*
        }

        impl Quirks {
            fn on($release: Release, $product: Product) -> Self {
                use Release::*;
                Self(0 $(| u64::from($applies) << Quirk::$name as u32)*)
            }
        }
    };
}

quirks! { |release, product|
    /// `aclrtStreamWaitEventWithTimeout` refuses the timeout 0, which elsewhere means "never".
    RefusesEndlessWait = release < V9_1,
    /// A task group's rewrite is lost if it comes before the graph's first replay.
    LosesRewriteBeforeReplay = release < V9_0,
    /// Work behind a failed task can end before the host hears of the failure.
    RunsPastFailures = matches!(
        product,
        Product::AtlasInference | Product::AtlasTraining | Product::Ascend310 | Product::Unknown
    ),
    /// `aclrtMemcpy2dAsync` refuses a copy within a device.
    RefusesDeviceCopy2d = release < V9_0,
    /// `aclmdlRIDebugJsonPrint` ignores the request for kernels' arguments.
    OmitsJsonArguments = release < V9_1Beta,
    /// Capture is refused, although the library exports it and later releases allow it here.
    RefusesCapture = product == Product::AtlasInference && release < V9_0,
    /// The run-time compiler does not serve this product, although later releases' does.
    CompilerLacksProduct = product == Product::Atlas350 && release < V9_1,
    /// `aclrtGetDeviceInfo` may not know `ACL_DEV_ATTR_NPU_ARCH`.
    LacksArchitectureAttribute = release < V9_1,
    /// An unloaded binary's code can run in place of the next binary that gets its address. This
    /// is reported of 9.0.0 and 9.2.0-beta.2, and no release is known to be free of it.
    RunsUnloadedCode = true,
    /// An image without kernel metadata is refused unless the load names a core type.
    NeedsCoreType = release < V9_1Beta,
    /// `aclrtMemsetD32Async` uploads from pinned memory as large as the fill, and reports success
    /// even if the driver took only a part of that.
    UploadsWordFill = product != Product::Atlas350 || release < V9_2,
    /// A wait for another device's event is accepted, and waits for nothing.
    SkipsCrossDeviceWait = release < V9_2,
    /// Events cannot be shared between processes, although later releases allow it here.
    RefusesIpcEvents = product == Product::Atlas350 && release < V9_1Beta,
}

/// The quirks of one device.
#[derive(Clone, Copy)]
pub(crate) struct Quirks(u64);

impl Quirks {
    pub fn of(api: &Api, product: Product) -> Self {
        Self::on(Release::of(api), product)
    }

    #[inline(always)]
    pub fn has(self, quirk: Quirk) -> bool {
        self.0 & 1 << quirk as u32 != 0
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::NonNull;

    use super::*;

    #[test]
    fn newest_exported_function_tells_the_release() {
        let added = [
            (c"aclInit", Release::V8_5),
            (c"aclrtMemGetAddressRange", Release::V9_0),
            (c"aclmdlRIUpdate", Release::V9_1Beta),
            (c"aclrtLaunchKernelWithArgsArray", Release::V9_1Beta),
            (c"aclrtGetFuncBySymbol", Release::V9_1),
            (c"aclrtRecordEventWithFlag", Release::V9_2),
        ];
        for (newest, &(_, release)) in added.iter().enumerate() {
            let exports = |name: &_| added[..=newest].iter().any(|&(known, _)| known == name);
            // SAFETY: nothing in the table is called.
            let api = unsafe { Api::from_lookup(|name| exports(name).then(NonNull::dangling)) };
            assert_eq!(Release::of(&api), release);
            let refuses = Quirks::of(&api, Product::AtlasA2).has(Quirk::RefusesEndlessWait);
            assert_eq!(refuses, newest < 4, "{release:?}");
        }
    }
}
