//! How copies and fills reach the runtime, on each product and release.

use aclrt::{Error, Rows, f16};
use aclrt_emu::{Emulator, Fault, Product, Release};
use bytemuck::Pod;

use super::{INTERNAL_ERROR, NOT_SUPPORTED, on_a2};
use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::portable::copies::{check_2d_copies, check_batches, check_empty_copies};
use crate::portable::fills::check_fills;
use crate::{counting, reversal, staged};

const LINEAR: &str = "aclrtMemcpyAsync";
const BATCH: &str = "aclrtMemcpyBatchAsync";
const STRIDED: &str = "aclrtMemcpy2dAsync";

fn calls<const N: usize>(rig: &Rig, functions: [&str; N]) -> [u64; N] {
    functions.map(|function| rig.emulator.calls_to(function))
}

#[test]
fn copies_work_on_every_product_and_release() {
    for &product in Product::ALL {
        for &release in Release::ALL {
            emulate(Emulator::builder().product(product).release(release), |rig| {
                check_empty_copies(&rig.device)?;
                check_2d_copies(&rig.device)?;
                check_batches(&rig.device)
            });
        }
    }
}

#[test]
fn fills_work_on_every_product_and_on_the_oldest_release() {
    let products = Product::ALL.iter().map(|&product| Emulator::builder().product(product));
    for settings in products.chain([Emulator::builder().release(Release::V8_5)]) {
        emulate(settings, |rig| check_fills(&rig.device));
    }
}

#[test]
fn a_fill_takes_as_few_calls_as_its_value_allows() {
    fn check<T: Pod>(value: T, expected: [u64; 3]) {
        on_a2(|rig| {
            let buffer = rig.device.buffer(64 << 10)?;
            rig.device.stream()?.fill(&buffer, value)?;
            let functions = ["aclrtMemsetAsync", "aclrtMemsetD32Async", LINEAR];
            assert_eq!(calls(rig, functions), expected);
            Ok(())
        });
    }
    check(0.0f64, [1, 0, 0]);
    check(1.0f32, [0, 1, 6]);
    check(f16::ONE, [0, 1, 5]);
    check(1.0f64, [0, 0, 11]);
}

#[test]
fn word_fill_that_the_runtime_uploads_covers_at_most_a_page() {
    for (product, len, copies) in
        [(Product::AtlasA2, 1024, 0), (Product::AtlasA2, 5000, 3), (Product::Atlas350, 5000, 0)]
    {
        emulate(Emulator::builder().product(product), |rig| {
            let buffer = rig.device.zeroed::<f32>(len + 2)?;
            rig.device.stream()?.fill(&buffer.slice(1..=len)?, 1.0)?;
            assert_eq!(buffer.to_vec()?, [vec![0.0], vec![1.0; len], vec![0.0]].concat());
            assert_eq!(calls(rig, ["aclrtMemsetD32Async", LINEAR]), [1, copies]);
            Ok(())
        });
    }
}

#[test]
fn fills_and_2d_copies_work_when_the_driver_refuses_their_calls() {
    on_a2(|rig| {
        for function in ["aclrtMemsetD32Async", STRIDED] {
            rig.emulator.inject(Fault::call(function, NOT_SUPPORTED).always());
        }
        check_2d_copies(&rig.device)?;
        assert_eq!(calls(rig, [STRIDED, LINEAR]), [3, 6]);
        check_fills(&rig.device)
    });
}

#[test]
fn only_a_direction_that_the_product_lacks_goes_row_by_row() {
    for (product, expected) in [(Product::AtlasA2, [3, 0]), (Product::AtlasInference, [2, 2])] {
        emulate(Emulator::builder().product(product), |rig| {
            check_2d_copies(&rig.device)?;
            assert_eq!(calls(rig, [STRIDED, LINEAR]), expected);
            Ok(())
        });
    }
}

#[test]
fn shapes_past_the_runtime_limits_are_split() {
    for (count, width, gap, expected) in [
        (5_242_880, 1, 1, [1, 0]),
        (5_242_881, 1, 1, [2, 0]),
        (2, 5_000_000, 1, [1, 0]),
        (2, 5_000_001, 1, [0, 2]),
        (5_242_881, 2, 0, [0, 1]),
    ] {
        on_a2(|rig| {
            let from = rig.device.buffer::<u8>(count * (width + gap))?;
            let to = rig.device.buffer(count * width)?;
            let rows = Rows::new(count, width).source_pitch(width + gap);
            // Captured, so that the runtime checks each call but moves nothing.
            rig.device.capture(|capture| capture.stream().copy_2d(&from, &to, rows))?;
            assert_eq!(calls(rig, [STRIDED, LINEAR]), expected, "{rows:?}");
            Ok(())
        });
    }
}

/// Uploads a batch of `len` entries and checks every one.
fn upload_reversed(rig: &Rig, len: usize) -> Outcome {
    let (host, buffer) = staged(&rig.device, len)?;
    rig.device.stream()?.upload_batch(&reversal(&host, &buffer)?)?;
    assert!(buffer.to_vec()?.into_iter().rev().eq(counting(len)));
    Ok(())
}

#[test]
fn a_batch_past_the_runtime_cap_is_split_and_complete() {
    emulate(Emulator::builder().batch_limit(4096), |rig| {
        upload_reversed(rig, 4097)?;
        assert_eq!(calls(rig, [BATCH, LINEAR]), [2, 0]);
        Ok(())
    });
}

#[test]
fn a_library_or_product_without_batches_loops() {
    let old = Emulator::builder().without(BATCH);
    for settings in [old, Emulator::builder().product(Product::AtlasTraining)] {
        emulate(settings, |rig| {
            assert!(!rig.device.supports(aclrt::Feature::BatchCopy));
            upload_reversed(rig, 5)?;
            assert_eq!(calls(rig, [BATCH, LINEAR]), [0, 5]);
            Ok(())
        });
    }
}

#[test]
fn a_driver_that_refuses_batches_is_asked_once() {
    let refusal = Fault::call(BATCH, NOT_SUPPORTED).always();
    for fault in [refusal.clone(), refusal.after_effect()] {
        on_a2(|rig| {
            rig.emulator.inject(fault);
            upload_reversed(rig, 5)?;
            upload_reversed(rig, 5)?;
            assert_eq!(calls(rig, [BATCH, LINEAR]), [1, 10]);
            Ok(())
        });
    }
}

#[test]
fn a_partly_queued_batch_still_protects_its_memory() {
    let whole = Fault::call(BATCH, INTERNAL_ERROR).after_effect();
    let looped = Fault::call(LINEAR, INTERNAL_ERROR).nth(3);
    for (product, fault) in [(Product::AtlasA2, whole), (Product::AtlasInference, looped)] {
        emulate(Emulator::builder().product(product), |rig| {
            let ((stream, pause), (host, buffer)) = (rig.paused_stream()?, staged(&rig.device, 4)?);
            rig.emulator.inject(fault);
            let outcome = stream.upload_batch(&reversal(&host, &buffer)?);
            assert!(matches!(outcome, Err(Error::Runtime(_))), "{outcome:?}");
            drop(buffer);
            assert_eq!(rig.emulator.live().device_allocations, 1);
            Ok(rig.blocks_until(pause, || host.write().map(drop))?)
        });
    }
}

#[test]
fn blocking_access_waits_for_queued_work_on_any_slice() {
    on_a2(|rig| {
        let (stream, buffer) = (rig.device.stream()?, rig.device.zeroed::<u8>(2)?);
        let queue_fill = |value| {
            let pause = rig.emulator.pause(stream.as_raw());
            stream.fill(&buffer.slice(..)?, value).map(|()| pause)
        };
        assert_eq!(rig.blocks_until(queue_fill(1)?, || buffer.to_vec())?, [1, 1]);
        rig.blocks_until(queue_fill(2)?, || buffer.slice(1..)?.copy_from_slice(&[3]))?;
        assert_eq!(buffer.to_vec()?, [2, 3]);
        rig.blocks_until(queue_fill(4)?, || buffer.slice(..1)?.fill(5))?;
        assert_eq!(buffer.to_vec()?, [5, 4]);
        Ok(())
    });
}

#[test]
fn only_a_peer_copy_between_joined_devices_crosses_them() {
    emulate(Emulator::builder().devices(3), |rig| {
        let (stream, (host, near)) = (rig.device.stream()?, staged(&rig.device, 4)?);
        let (second, third) = (rig.runtime.device(1)?, rig.runtime.device(2)?);
        let (far, farther) = (second.zeroed(4)?, third.zeroed(4)?);
        assert_refused(stream.copy_peer(&near, &far), "0 and 1 needs `Device::enable_peer_access`");
        rig.device.enable_peer_access(&second)?;
        second.enable_peer_access(&rig.device)?;
        assert_eq!(calls(rig, ["aclrtDeviceEnablePeerAccess"]), [2]);
        stream.copy_peer(&near, &far)?;
        assert_refused(stream.copy_peer(&farther, &near), "0 and 2");

        let wrong = "device 1 cannot be used with device 0";
        assert_refused(stream.copy_peer(&far, &farther), wrong);
        assert_refused(stream.copy(&near, &far), wrong);
        assert_refused(stream.copy_2d(&near, &far, Rows::new(1, 4)), wrong);
        assert_refused(stream.upload_batch(&reversal(&host, &far)?), wrong);
        assert_refused(stream.fill(&far, 1), wrong);

        let stranger = Rig::new().runtime.device(1)?;
        assert_refused(rig.device.enable_peer_access(&stranger), "another runtime");
        assert_refused(stream.copy_peer(&near, &stranger.zeroed(4)?), "another runtime");
        Ok(())
    });
}

#[test]
fn half_enabled_peer_access_allows_no_copy_and_can_be_completed() {
    on_a2(|rig| {
        let (stream, peer) = (rig.device.stream()?, rig.runtime.device(1)?);
        let (near, far) = (rig.device.buffer_from(&[1u8])?, peer.zeroed(1)?);
        rig.emulator.inject(Fault::call("aclrtDeviceEnablePeerAccess", INTERNAL_ERROR).nth(2));
        assert_refused(rig.device.enable_peer_access(&peer), "INTERNAL_ERROR");
        assert_refused(stream.copy_peer(&near, &far), "enable_peer_access");
        rig.device.enable_peer_access(&peer)?;
        stream.copy_peer(&near, &far)?;
        assert_eq!(far.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn a_peer_buffer_outlives_the_copy_on_the_other_device() {
    on_a2(|rig| {
        let peer = rig.runtime.device(1)?;
        rig.device.enable_peer_access(&peer)?;
        let ((stream, pause), near) = (rig.paused_stream()?, rig.device.buffer(4)?);
        stream.copy_peer(&peer.buffer_from(&counting(4))?, &near)?;
        peer.synchronize()?;
        assert_eq!(rig.emulator.live().device_allocations, 2);
        assert_eq!(rig.blocks_until(pause, || near.to_vec())?, counting(4));
        assert_eq!(rig.emulator.live().device_allocations, 1);
        Ok(())
    });
}

#[test]
fn copy_2d_within_a_device_takes_a_call_for_each_row_only_before_9_0() {
    for &release in Release::ALL {
        emulate(Emulator::builder().release(release), |rig| {
            let (from, to) = (rig.device.buffer_from(&[1u8, 2, 3])?, rig.device.zeroed(6)?);
            let (stream, rows) = (rig.device.stream()?, Rows::new(3, 1).destination_pitch(2));
            stream.copy_2d(&from, &to, rows)?;
            let odd = to.slice(1..)?;
            stream.replay(
                &rig.device.capture(|capture| capture.stream().copy_2d(&from, &odd, rows))?,
            )?;
            assert_eq!(to.to_vec()?, [1, 1, 2, 2, 3, 3]);
            let at_once = release >= Release::V9_0;
            assert_eq!(rig.device.supports(aclrt::Feature::DeviceCopy2d), at_once);
            assert_eq!(calls(rig, [STRIDED, LINEAR]), if at_once { [2, 0] } else { [0, 6] });
            Ok(())
        });
    }
}
