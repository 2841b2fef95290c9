//! Errors that a test injects into calls.

use std::thread::{self, ThreadId};

/// An error to inject with [`Emulator::inject`](crate::Emulator::inject).
///
/// By default the next matching call fails, once, without taking effect.
///
/// ```
/// use aclrt_emu::{Emulator, Fault};
///
/// let emulator = Emulator::new();
/// emulator.inject(Fault::call("aclrtMalloc", 207001).nth(3));
/// emulator.inject(Fault::call("aclrtSynchronizeStream", 507010).always());
/// assert_eq!(emulator.faults_fired(), 0);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Fault {
    pub(crate) function: Option<String>,
    pub(crate) code: i32,
    pub(crate) after_effect: bool,
    remaining: u64,
    always: bool,
    thread: Option<ThreadId>,
}

impl Fault {
    /// Makes the C function of this name return `code`, or null if it returns a pointer.
    ///
    /// # Panics
    /// If `code` is 0, which means success.
    pub fn call(function: &str, code: i32) -> Self {
        Self { function: Some(function.to_owned()), ..Self::any_call(code) }
    }

    /// Makes any function that returns a code return `code`.
    ///
    /// # Panics
    /// As for [`call`](Self::call).
    pub fn any_call(code: i32) -> Self {
        Self {
            function: None,
            code: error_code(code),
            after_effect: false,
            remaining: 1,
            always: false,
            thread: None,
        }
    }

    /// Fails the `n`th matching call after the injection, counting from 1.
    pub fn nth(mut self, n: u64) -> Self {
        self.remaining = n;
        self
    }

    /// Fails every matching call from then on, until [`clear_faults`](crate::Emulator::clear_faults).
    pub fn always(mut self) -> Self {
        self.always = true;
        self
    }

    /// Counts and fails only the calls of the current thread.
    pub fn on_this_thread(mut self) -> Self {
        self.thread = Some(thread::current().id());
        self
    }

    /// Lets the call do its work, outputs included, and fails it afterwards.
    pub fn after_effect(mut self) -> Self {
        self.after_effect = true;
        self
    }
}

/// A call that skipped its work and reported success would mislead safe code into undefined
/// behaviour.
pub(crate) fn error_code(code: i32) -> i32 {
    assert!(code != 0, "0 means success, so it cannot be injected");
    code
}

#[derive(Default)]
pub(crate) struct Faults {
    pub armed: Vec<Fault>,
    pub fired: u64,
}

impl Faults {
    /// Counts a call against every fault, and gives the one that it sets off.
    pub fn on_call(&mut self, function: &str, returns_code: bool) -> Option<Fault> {
        let mut due = None;
        self.armed.retain_mut(|fault| {
            if fault.function.as_ref().map_or(!returns_code, |name| name != function)
                || fault.thread.is_some_and(|thread| thread != thread::current().id())
            {
                return true;
            }
            fault.remaining = fault.remaining.saturating_sub(1);
            if fault.remaining > 0 || due.is_some() {
                return true;
            }
            due = Some(fault.clone());
            fault.always
        });
        self.fired += u64::from(due.is_some());
        due
    }
}
