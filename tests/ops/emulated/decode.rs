//! The example `decode`, which compares its own tokens.

#[allow(dead_code, clippy::duplicate_mod, reason = "it brings its `main` and `common`")]
#[path = "../../../examples/decode.rs"]
mod example;

use aclrt_emu::{Emulator, Product};

use crate::common::emulate;

#[test]
fn host_eager_and_replayed_tokens_agree() {
    for product in [Product::AtlasA2, Product::AtlasInference] {
        emulate(Emulator::builder().product(product), |rig| {
            example::run(&rig.runtime, 12)?;
            // One step for each token and one for the prompt. The graph plans just once.
            assert_eq!(rig.emulator.calls_to("aclmdlRIExecuteAsync"), 13);
            assert_eq!(rig.emulator.calls_to("aclnnArgMax"), 13 + 1);
            Ok(())
        });
    }
}

#[test]
fn more_tokens_than_the_cache_holds_are_refused() {
    emulate(Emulator::builder(), |rig| {
        let error = example::run(&rig.runtime, 24).unwrap_err();
        assert_eq!(error.to_string(), "25 positions exceed the context of 24");
        Ok(())
    });
}
