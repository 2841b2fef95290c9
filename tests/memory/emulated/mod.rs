//! Tests that need the emulator's controls.

mod copies;
#[cfg(feature = "ops")]
mod graphs;
mod growth;
mod guards;
mod patterns;
mod pool;
mod pool_model;
mod pressure;
mod products;
mod serving;

use std::thread;

use aclrt::{Stream, sys};
use aclrt_emu::{Emulator, Pause};

use crate::common::{Outcome, Rig, emulate};

const INTERNAL_ERROR: i32 = sys::ACL_ERROR_RT_INTERNAL_ERROR;
const NOT_SUPPORTED: i32 = sys::ACL_ERROR_RT_FEATURE_NOT_SUPPORT;

/// Runs `test` on the default emulator.
#[track_caller]
fn on_a2(test: impl FnOnce(&Rig) -> Outcome) {
    emulate(Emulator::builder(), test);
}

impl Rig {
    fn paused_stream(&self) -> aclrt::Result<(Stream, Pause)> {
        let stream = self.device.stream()?;
        let pause = self.emulator.pause(stream.as_raw());
        Ok((stream, pause))
    }

    /// Runs `call` on another thread, asserts that it waits for a stream, and then ends `pause`.
    fn blocks_until<T: Send>(&self, pause: Pause, call: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| {
            let caller = scope.spawn(call);
            let blocked_in = self.emulator.wait_until_blocked();
            drop(pause);
            assert_eq!(blocked_in, "aclrtSynchronizeStream");
            caller.join().unwrap()
        })
    }
}
