//! Ascend C source on the emulator. Each test skips with a note where there is no C++ compiler,
//! unless `ACLRT_REQUIRE_CXX` is set.

mod building;
mod findings;
mod instructions;
mod memory;

use aclrt::{Kernel, Source};
use aclrt_emu::{Builder, Emulator};

use crate::common::Rig;

fn has_compiler() -> bool {
    let Err(reason) = aclrt_emu::host_compiler() else {
        return true;
    };
    assert!(std::env::var_os("ACLRT_REQUIRE_CXX").is_none_or(|value| value.is_empty()), "{reason}");
    println!("skipped: {reason}");
    false
}

/// Like [`crate::common::emulate`], with kernels that always run from source.
#[track_caller]
fn from_source(test: impl FnOnce(&Rig) -> crate::common::Outcome) {
    if has_compiler() {
        crate::common::emulate(settings(), test);
    }
}

fn settings() -> Builder {
    Emulator::builder().run_source(true)
}

/// A source that can include `case.h`.
fn source(name: &str, text: &str) -> Source {
    Source::new(name, text).header("case.h", include_str!("case.h"))
}

fn kernel(rig: &Rig, source: &Source, name: &str) -> aclrt::Result<Kernel> {
    rig.device.compile(source)?.load(&rig.device)?.kernel(name)
}

/// The argument for a `Case` parameter.
fn case(name: &str) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes[..name.len()].copy_from_slice(name.as_bytes());
    bytes
}
