//! What `Device::supports` promises, on the products where that is hard to know.

use std::ffi::{c_char, c_void};
use std::time::Duration;

use aclrt::{Error, EventFlags, Feature, Product};
use aclrt_emu::{Emulator, Product as Emulated, Release};

use crate::common::{Outcome, Rig, assert_refused, emulate};

/// Whether `outcome` is a success. Its only other choice is `Unsupported`.
#[track_caller]
fn works<T>(outcome: aclrt::Result<T>) -> bool {
    match outcome {
        Err(Error::Unsupported { .. }) => false,
        outcome => outcome.map(|_| true).unwrap(),
    }
}

#[test]
fn supports_says_whether_growing_sharing_and_capture_work() {
    for &product in Emulated::ALL {
        for &release in Release::ALL {
            emulate(Emulator::builder().product(product).release(release), |rig| {
                let device = &rig.device;
                let grows = product != Emulated::Atlas200I500A2;
                assert_eq!(device.supports(Feature::GrowableBuffers), grows);
                assert_eq!(works(device.growable_buffer::<u8>(1)), grows);
                assert_eq!(works(device.capture(|_| Ok(()))), device.supports(Feature::Capture));
                if product == Emulated::Atlas350 {
                    assert_eq!(device.supports(Feature::IpcEvents), release >= Release::V9_1);
                }
                assert_eq!(
                    works(device.event(EventFlags::IPC)),
                    device.supports(Feature::IpcEvents)
                );
                if product == Emulated::AtlasInference {
                    for feature in [Feature::Capture, Feature::TaskGroups] {
                        assert_eq!(device.supports(feature), release >= Release::V9_0);
                    }
                }
                Ok(())
            });
        }
    }
}

#[test]
fn wait_for_another_device_is_refused_where_the_runtime_would_skip_it() {
    for product in [Emulated::AtlasA2, Emulated::Atlas350] {
        for &release in Release::ALL {
            emulate(Emulator::builder().product(product).release(release), |rig| {
                let waits = product == Emulated::AtlasA2 && release >= Release::V9_2;
                let event = rig.runtime.device(1)?.event(EventFlags::SYNC)?;
                assert_eq!(rig.device.supports(Feature::CrossDeviceWait), waits);
                assert_eq!(works(rig.device.stream()?.wait(&event)), waits);
                Ok(())
            });
        }
    }
}

#[test]
fn board_with_a_separate_host_may_have_growable_buffers() {
    extern "C" fn name() -> *const c_char {
        c"Ascend310B1".as_ptr()
    }
    // SAFETY: the replacement has the function's signature.
    let rig = unsafe { Rig::replacing(&[(c"aclrtGetSocName", name as _)]) };
    assert!(rig.device.supports(Feature::GrowableBuffers));
    assert!(works(rig.device.growable_buffer::<u8>(1)));
    rig.finish();
}

#[test]
fn chip_that_may_ignore_a_call_is_never_given_it() -> Outcome {
    extern "C" fn plain() -> *const c_char {
        c"Ascend310".as_ptr()
    }
    extern "C" fn unknown() -> *const c_char {
        c"Ascend123".as_ptr()
    }
    extern "C" fn ignore(_: *mut c_void, _: usize, _: u32, _: usize, _: *mut c_void) -> i32 {
        0
    }
    for (name, product) in [(plain as _, Product::Ascend310), (unknown as _, Product::Unknown)] {
        // SAFETY: the replacements have the functions' signatures.
        let rig = unsafe {
            Rig::replacing(&[(c"aclrtGetSocName", name), (c"aclrtMemsetD32Async", ignore as _)])
        };
        {
            let (device, stream) = (&rig.device, rig.device.stream()?);
            assert_eq!(device.product(), product);
            assert_eq!(device.supports(Feature::Capture), product == Product::Unknown);
            let buffer = device.zeroed::<f32>(100)?;
            stream.fill(&buffer, 1.0)?;
            assert_eq!(buffer.to_vec()?, [1.0; 100]);

            let (second, far) = (Duration::from_secs(1), rig.runtime.device(1)?);
            let (here, there) = (device.event(EventFlags::SYNC)?, far.event(EventFlags::SYNC)?);
            stream.record(&here)?;
            far.stream()?.record(&there)?;
            assert_refused(stream.wait(&there), "CrossDeviceWait");
            assert_refused(device.stream()?.wait_timeout(&here, second), "WaitTimeout");
            assert_refused(rig.runtime.set_wait_timeout(Some(second)), "DefaultWaitTimeout");
        }
        rig.finish();
    }
    Ok(())
}
