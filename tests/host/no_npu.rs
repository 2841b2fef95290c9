//! CANN is installed, and the driver does not answer.

use aclrt::{Error, ErrorCode, Runtime, sys};
use aclrt_emu::{Emulator, Fault, Release};

use crate::common::{Outcome, Rig, emulate};

#[test]
fn failure_to_start_names_the_likely_causes_and_the_emulator() -> Outcome {
    for (release, code) in
        [(Release::V8_2, 507_008), (Release::V8_5, 500_000), (Release::V9_2, 500_000)]
    {
        let emulator = Emulator::builder().release(release).unusable_driver(true).build();
        let error = Runtime::new(emulator.library()).unwrap_err();
        assert!(matches!(error, Error::Runtime(_)), "{error:?}");
        assert_eq!(error.code(), Some(ErrorCode::new(code)));
        for words in ["no usable NPU", "npu-smi", "container", "ACLRT_RUNTIME=emulator"] {
            assert!(error.to_string().contains(words), "no {words:?} in {error}");
        }
    }
    Ok(())
}

#[test]
fn same_code_from_a_later_call_does_not_blame_the_npu() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        emulator.inject(Fault::call("aclrtMalloc", sys::ACL_ERROR_INTERNAL_ERROR));
        let error = device.buffer::<u8>(1).unwrap_err();
        assert!(!error.to_string().contains("NPU"), "{error}");
        Ok(())
    });
}
