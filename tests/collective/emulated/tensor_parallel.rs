//! The example `tensor_parallel`, which compares its own tokens.

#[allow(dead_code, clippy::duplicate_mod, reason = "it brings its `main` and `common`")]
#[path = "../../../examples/tensor_parallel.rs"]
mod example;

use aclrt::sys;
use aclrt_emu::{Emulator, Fault};

use crate::common::emulate;

#[test]
fn two_ranks_give_the_hosts_tokens() {
    emulate(Emulator::builder(), |rig| {
        example::run(&rig.runtime, 8)?;
        // Two ranks of two layers each, for nine eager steps and one captured.
        assert_eq!(rig.emulator.calls_to("HcclAllReduce"), 2 * 2 * 10);
        Ok(())
    });
}

#[test]
fn failure_of_one_rank_ends_the_other_without_a_stall() {
    // Each rank makes four eager calls and two captured ones.
    for nth in 1..=12 {
        emulate(Emulator::builder(), |rig| {
            let fault = Fault::call("HcclAllReduce", sys::HCCL_E_PARA as i32);
            rig.emulator.inject(fault.nth(nth));
            assert!(example::run(&rig.runtime, 1).is_err());
            Ok(())
        });
    }
}
