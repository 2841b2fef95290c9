//! NvMedia DLA and NvSciSync on the CPU, for testing without a DLA.
//!
//! The crate implements the C functions that `nvmedia-dla` calls. As a shared library it exports
//! them under their C names, as version 1.6; in Rust, each [`Emulator`] is a machine of its own.
//!
//! The machine has two DLAs, with queues of 16 tasks. Work runs only when the host waits for it,
//! and the newest work that may run goes first. So a missing wait or fence shows every time. Task
//! timeouts are not emulated. What would be undefined on hardware is recorded in
//! [`Emulator::faults`].
//!
//! ```
//! let emulator = nvmedia_dla_emu::Emulator::new();
//! let engine = emulator.runtime()?.engine(0, &nvmedia_dla_emu::loadable(1, 1, 64))?;
//! drop(engine);
//! assert_eq!(emulator.live_objects(), 0);
//! assert!(emulator.faults().is_empty());
//! # Ok::<(), nvmedia_dla::Error>(())
//! ```

// The C functions and constants keep NVIDIA's names.
#![allow(non_snake_case, non_upper_case_globals)]

mod engine;
mod engine_sync;
mod machine;
mod network;
mod sci_sync;
mod table;
mod tensor;

use std::sync::Arc;

use nvmedia_dla::sys::Functions;
use nvmedia_dla::{Runtime, Version};

use machine::Machine;
pub use network::loadable;

/// Whether an injected failure comes before or after the call's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    /// The call does nothing.
    BeforeEffect,
    /// The call does its work, and then reports failure.
    AfterEffect,
}

/// An emulated machine, and the controls that a test has over it. Clones are the same machine.
#[derive(Debug, Clone)]
pub struct Emulator(Arc<Machine>);

impl Default for Emulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Emulator {
    /// A machine with version 1.6, as in DRIVE OS 6.0.
    pub fn new() -> Self {
        Self::with_version(machine::NEWEST)
    }

    /// A machine with this version of the synchronisation interface. Before 1.3, tensors need a
    /// device and start-of-frame does not work; 1.2 is a safety build, which has no start-of-frame
    /// functions.
    ///
    /// # Panics
    /// If 127 emulators exist already.
    pub fn with_version(version: Version) -> Self {
        Self(Machine::install(version))
    }

    /// The safe API on this machine.
    pub fn runtime(&self) -> nvmedia_dla::Result<Runtime> {
        // SAFETY: the functions follow NVIDIA's reference while the clone keeps the machine alive.
        unsafe { Runtime::from_functions(self.functions(), self.clone()) }
    }

    /// This machine's C functions, valid while it lives.
    pub fn functions(&self) -> Functions {
        table::functions(self.0.slot, &self.0.state())
    }

    /// Stops all tasks where they are, or lets them go on.
    pub fn set_paused(&self, paused: bool) {
        self.0.state().paused = paused;
        self.0.changed.notify_all();
    }

    /// Returns once this many threads are waiting inside C functions.
    pub fn wait_until_blocked(&self, threads: usize) {
        drop(self.0.blocked.wait_while(self.0.state(), |state| state.blocked < threads));
    }

    /// Makes the next task to end fail, with its outputs unwritten.
    pub fn fail_next_task(&self) {
        self.0.state().fail_next_task = true;
    }

    /// Makes the call that will have this index in [`calls`](Self::calls) return its library's
    /// general error. A function that returns no status cannot fail after its effect, and one
    /// that returns nothing cannot fail at all.
    pub fn fail_call(&self, index: usize, failure: Failure) {
        self.0.state().injection = Some((index, failure));
    }

    /// The C functions called so far, in order, except the process-wide `NvMediaTensorNvSciBufInit`.
    pub fn calls(&self) -> Vec<&'static str> {
        self.0.state().calls.clone()
    }

    /// How many handles and filled fences have not been released.
    pub fn live_objects(&self) -> usize {
        self.0.state().live_objects()
    }

    /// Each use of a dead handle, release of something in use, or race between host and task.
    pub fn faults(&self) -> Vec<String> {
        self.0.state().faults.clone()
    }
}
