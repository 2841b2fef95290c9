//! Blocking and queued fills.

use std::fmt::Debug;

use aclrt::{Device, Stream, bf16, f16};
use bytemuck::Pod;

use crate::MIB;
use crate::common::{Outcome, device};

/// Fills slices that start and end at awkward places, both ways, and checks their neighbours too.
fn check<T: Pod + PartialEq + Debug>(stream: &Stream, value: T) -> Outcome {
    for (start, len) in
        [(0, 1), (0, 64), (0, 130), (1, 2), (1, 300), (3, 127), (2, 2050), (2, 5000)]
    {
        let mut expected = vec![T::zeroed(); start + len + 2];
        expected[start..start + len].fill(value);
        let blocking = stream.device().zeroed(expected.len())?;
        let queued = stream.device().zeroed(expected.len())?;
        blocking.slice(start..start + len)?.fill(value)?;
        stream.fill(&queued.slice(start..start + len)?, value)?;
        assert_eq!(blocking.to_vec()?, expected);
        assert_eq!(queued.to_vec()?, expected);
    }
    Ok(())
}

pub fn check_fills(device: &Device) -> Outcome {
    let stream = device.stream()?;
    check(&stream, 0xabu8)?;
    check(&stream, -1i64)?;
    check(&stream, f16::ONE)?;
    check(&stream, bf16::NEG_INFINITY)?;
    check(&stream, 1.5f32)?;
    check(&stream, 0.1f64)?;
    check(&stream, [7u32; 2])?;
    check(&stream, [1u8, 2, 3])?;
    check(&stream, [1u8, 2, 3, 4])?;
    check(&stream, [1u8, 2, 3, 4, 1, 2])?;
    check(&stream, [1u16, 2, 3, 4, 5, 6, 7, 8, 9])
}

#[test]
#[serial_test::serial]
fn every_kind_of_value_fills_exactly_its_slice() -> Outcome {
    check_fills(&device())
}

#[test]
#[serial_test::serial]
fn negative_zero_keeps_its_sign() -> Outcome {
    let device = device();
    let buffer = device.zeroed::<f32>(2)?;
    buffer.slice(..1)?.fill(-0.0)?;
    device.stream()?.fill(&buffer.slice(1..)?, -0.0)?;
    assert_eq!(buffer.cast::<u32>()?.to_vec()?, [1 << 31; 2]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_blocking_fill_of_several_mebibytes_reaches_the_end() -> Outcome {
    let (len, value) = (5 * MIB / 24, [1u32, 2, 3]);
    let buffer = device().buffer(len)?;
    buffer.fill(value)?;
    assert!(buffer.to_vec()? == vec![value; len]);
    Ok(())
}
