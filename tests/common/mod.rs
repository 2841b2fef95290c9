//! What the test suites have in common.
//!
//! In each suite, `portable` holds the tests that use only the public API and so run on a device
//! too, and `emulated` those that need the emulator's controls.
//!
//! Every portable test is `#[serial]`. With CANN they share one context, where a device-wide wait
//! would meet another test's held stream, and a callback's panic would fail another's synchronize.

#![allow(dead_code, unused_imports, unused_macros, reason = "each suite uses a part")]

pub mod fixtures;
#[path = "../../examples/common/kernels.rs"]
pub mod kernels;

use std::collections::HashMap;
use std::ffi::CStr;
use std::fmt::Debug;
use std::ptr::NonNull;

use aclrt::{Device, Runtime};
use aclrt_emu::Emulator;
pub use kernels::Kernels;

pub type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// CANN where it is installed, and otherwise the emulator that the environment describes.
pub fn runtime() -> Runtime {
    let runtime = aclrt_emu::runtime().unwrap_or_else(|error| panic!("{error}"));
    println!("runtime: {runtime}");
    runtime
}

/// Device 0 of [`runtime`].
pub fn device() -> Device {
    runtime().device(0).unwrap_or_else(|error| panic!("{error}"))
}

/// Ends a portable test early, with a note, on a device that lacks one of the features.
macro_rules! needs {
    ($device:expr, $($feature:ident),+) => {
        $(if !$device.supports(aclrt::Feature::$feature) {
            println!("skipped: needs {}", stringify!($feature));
            return Ok(());
        })+
    };
}
pub(crate) use needs;

/// Whether the driver refuses the newer graph features, whatever the product and the release have.
pub fn has_old_driver(device: &Device) -> aclrt::Result<bool> {
    let probe = device.capture(|capture| capture.fork().map(drop))?;
    Ok(matches!(probe.tasks(), Err(aclrt::Error::Unsupported { .. })))
}

/// Like `needs!`, for features that an old driver can refuse as well.
macro_rules! needs_driver {
    ($device:expr, $($feature:ident),+) => {
        $crate::common::needs!($device, TaskInspection, $($feature),+);
        if $crate::common::has_old_driver(&$device)? {
            println!("skipped: needs a newer driver");
            return Ok(());
        }
    };
}
pub(crate) use needs_driver;

/// The example kernels, or the end of a portable test on a device that cannot compile them.
macro_rules! kernels_or_skip {
    ($device:expr) => {
        match $crate::common::Kernels::load(&$device)? {
            Some(kernels) => kernels,
            None => return Ok(()),
        }
    };
}
pub(crate) use kernels_or_skip;

/// Asserts that `outcome` is an error whose message contains `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(outcome: aclrt::Result<T>, words: &str) {
    let message = outcome.expect_err(words).to_string();
    assert!(message.contains(words), "expected {words:?} in {message:?}");
}

/// An emulator of a test's own, with its first device open.
pub struct Rig {
    pub emulator: Emulator,
    pub runtime: Runtime,
    pub device: Device,
}

impl Rig {
    /// Two Atlas A2 devices on the newest release.
    pub fn new() -> Self {
        Self::with(Emulator::builder())
    }

    pub fn with(settings: aclrt_emu::Builder) -> Self {
        let emulator = settings.build();
        let runtime = Runtime::new(emulator.library()).unwrap();
        let device = runtime.device(0).unwrap();
        Self { emulator, runtime, device }
    }

    /// Like [`new`](Self::new), with some of the emulator's C functions replaced.
    ///
    /// # Safety
    ///
    /// Each replacement must have the signature of the function that it replaces.
    pub unsafe fn replacing(functions: &[(&'static CStr, *const ())]) -> Self {
        let emulator = Emulator::new();
        let inner = emulator.library();
        let replaced: HashMap<_, _> =
            functions.iter().map(|&(name, function)| (name, function as usize)).collect();
        let lookup = move |name: &CStr| match replaced.get(name) {
            Some(&function) => NonNull::new(function as _),
            None => inner.symbol(name),
        };
        // SAFETY: the caller vouches for the replacements, and `lookup` owns the other functions.
        let library = unsafe { aclrt::sys::Library::from_lookup("a changed emulator", lookup) };
        let runtime = Runtime::new(library).unwrap();
        let device = runtime.device(0).unwrap();
        Self { emulator, runtime, device }
    }

    pub fn kernels(&self) -> Kernels {
        Kernels::load(&self.device).unwrap().expect("this product compiles kernels")
    }

    /// Shuts down, and asserts that the emulator found nothing wrong and holds nothing. All other
    /// handles must have been dropped.
    #[track_caller]
    pub fn finish(self) {
        let Self { emulator, runtime, device } = self;
        drop(device);
        runtime.shutdown().unwrap();
        assert!(emulator.findings().is_empty(), "{:#?}", emulator.findings());
        assert!(emulator.live().is_empty(), "{:?}", emulator.live());
    }
}

/// Runs `test` on an emulator with these settings, and then [`Rig::finish`].
#[track_caller]
pub fn emulate(settings: aclrt_emu::Builder, test: impl FnOnce(&Rig) -> Outcome) {
    let rig = Rig::with(settings);
    test(&rig).unwrap_or_else(|error| panic!("{error}"));
    rig.finish();
}
