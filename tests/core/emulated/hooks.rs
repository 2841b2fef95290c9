//! Running another thread just before or after one of the crate's C calls.

use std::cell::Cell;
use std::thread;

pub type Hook = Cell<Option<Box<dyn FnOnce() + Send>>>;

thread_local! {
    pub static BEFORE: Hook = const { Cell::new(None) };
    pub static AFTER: Hook = const { Cell::new(None) };
    pub static SKIPS: Cell<bool> = const { Cell::new(false) };
}

/// Leaves the hooks for the call after the next.
pub fn skip_one_call() {
    SKIPS.set(true);
}

pub fn run_on_another_thread(hook: &Hook) {
    if let Some(hook) = hook.take() {
        thread::spawn(hook).join().unwrap();
    }
}

/// A rig in which this thread's next call of the function runs the hooks that are set.
macro_rules! hooked {
    ($function:ident($($argument:ident: $type:ty),*)) => {{
        use std::{ptr::NonNull, sync::OnceLock};

        use aclrt::Runtime;
        use aclrt_emu::Emulator;

        use crate::common::Rig;
        use crate::emulated::hooks::{AFTER, BEFORE, SKIPS, run_on_another_thread};

        static REAL: OnceLock<aclrt::sys::Library> = OnceLock::new();
        /// # Safety
        ///
        /// As for the C function.
        unsafe extern "C" fn shim($($argument: $type),*) -> aclrt::sys::aclError {
            let run = if SKIPS.take() { |_: &_| () } else { run_on_another_thread };
            BEFORE.with(run);
            // SAFETY: the arguments are the caller's.
            let code = unsafe { REAL.get().unwrap().api().$function.unwrap()($($argument),*) };
            AFTER.with(run);
            code
        }
        let emulator = Emulator::new();
        let real = REAL.get_or_init(|| emulator.library());
        // SAFETY: the shim has the function's signature, and all else is the emulator's.
        let library = unsafe {
            aclrt::sys::Library::from_lookup("hooked", move |name| {
                if name.to_bytes() == stringify!($function).as_bytes() {
                    NonNull::new(shim as *mut std::ffi::c_void)
                } else {
                    real.symbol(name)
                }
            })
        };
        let runtime = Runtime::new(library)?;
        Rig { device: runtime.device(0)?, emulator, runtime }
    }};
}
pub(super) use hooked;
