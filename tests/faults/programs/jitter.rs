//! Delays before the crate's C calls, so that other threads get into the gaps between its steps.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use aclrt::{Result, Runtime, sys};
use aclrt_emu::Emulator;
use fastrand::Rng;

type GetContext = unsafe extern "C" fn(*mut sys::aclrtContext) -> sys::aclError;

/// The emulator's own function and the source of the delays, for the one trial that is running.
static TRIAL: Mutex<Option<(GetContext, Rng)>> = Mutex::new(None);

/// The crate asks for the context before nearly every other call.
///
/// # Safety
///
/// As for `aclrtGetCurrentContext`.
unsafe extern "C" fn delayed(context: *mut sys::aclrtContext) -> sys::aclError {
    let draw = |(real, rng): &mut (GetContext, Rng)| (*real, rng.u8(..32));
    let Some((real, delay)) = TRIAL.lock().unwrap().as_mut().map(draw) else {
        return sys::ACL_ERROR_RT_INTERNAL_ERROR;
    };
    match delay {
        0 => thread::sleep(Duration::from_micros(100)),
        1..4 => thread::yield_now(),
        _ => {}
    }
    // SAFETY: the argument is the caller's.
    unsafe { real(context) }
}

pub fn runtime(emulator: &Emulator, rng: Rng) -> Result<Runtime> {
    let real = emulator.library();
    *TRIAL.lock().unwrap() = real.api().aclrtGetCurrentContext.map(|real| (real, rng));
    // SAFETY: `delayed` has the function's signature, and all else is the emulator's.
    Runtime::new(unsafe {
        sys::Library::from_lookup("jittery", move |name| match name.to_bytes() {
            b"aclrtGetCurrentContext" => NonNull::new(delayed as *mut c_void),
            _ => real.symbol(name),
        })
    })
}
