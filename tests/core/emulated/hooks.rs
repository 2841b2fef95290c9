//! Running another thread just before or after one of the crate's C calls.

use std::cell::Cell;
use std::thread;

type Hook = Cell<Option<Box<dyn FnOnce() + Send>>>;

thread_local! {
    pub static BEFORE: Hook = const { Cell::new(None) };
    pub static AFTER: Hook = const { Cell::new(None) };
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
        use crate::emulated::hooks::{AFTER, BEFORE, run_on_another_thread};

        static REAL: OnceLock<aclrt::sys::Library> = OnceLock::new();
        /// # Safety
        ///
        /// As for the C function.
        unsafe extern "C" fn shim($($argument: $type),*) -> aclrt::sys::aclError {
            BEFORE.with(run_on_another_thread);
            // SAFETY: the arguments are the caller's.
            let code = unsafe { REAL.get().unwrap().api().$function.unwrap()($($argument),*) };
            AFTER.with(run_on_another_thread);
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
