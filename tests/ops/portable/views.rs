//! Views, and the ways to make a tensor.

use aclrt::ops::{self, DataType, Tensor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{self, Outcome, assert_refused};
use crate::tensor;

#[test]
#[serial_test::serial]
fn views_arrange_the_elements_as_numpy_does() -> Outcome {
    let block = tensor(&common::device(), &(0..12).collect::<Vec<i32>>(), &[2, 2, 3])?;
    let shown = |view: Tensor| (view.shape().to_vec(), view.to_vec::<i32>().unwrap());
    assert_eq!(
        shown(block.permute(&[2, 0, 1])?),
        (vec![3, 2, 2], vec![0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11])
    );
    let column = block.select(2, 1)?.select(0, 1)?;
    assert_eq!(shown(column.clone()), (vec![2], vec![7, 10]));
    assert_eq!(shown(column.select(0, 1)?), (vec![], vec![10]));
    assert_eq!(block.unsqueeze(1)?.strides(), [6, 6, 3, 1]);
    assert_eq!(
        shown(column.unsqueeze(1)?.expand(&[2, 2, 2])?),
        (vec![2, 2, 2], vec![7, 7, 10, 10, 7, 7, 10, 10])
    );

    for axes in [&[0, 1][..], &[0, 1, 1], &[0, 1, 3], &[0, 1, 2, 3]] {
        assert_refused(block.permute(axes), "each axis of shape [2, 2, 3] once");
    }
    assert_refused(block.select(3, 0), "no axis 3");
    assert_refused(block.select(2, 3), "does not fit 3 elements");
    assert_refused(block.select(2, usize::MAX), "does not fit 3 elements");
    assert_refused(block.unsqueeze(4), "cannot add an axis 4");
    assert_refused(column.expand(&[1, 1, 1, 1, 1, 1, 1, 2])?.unsqueeze(0), "at most 8 axes");
    assert_refused(block.expand(&[2, 3]), "cannot expand");
    assert_refused(block.expand(&[2, 4, 3]), "cannot expand");
    assert_refused(column.expand(&[usize::MAX, 2]), "overflows");
    Ok(())
}

/// Whether any strides give `positions` the shape. Each axis's first step fixes its stride.
fn is_view(positions: &[i32], shape: &[usize]) -> bool {
    (0..positions.len()).all(|index| {
        let (mut at, mut step) = (positions[0], 1);
        for &len in shape.iter().rev().filter(|&&len| len > 1) {
            at += (index / step % len) as i32 * (positions[step] - positions[0]);
            step *= len;
        }
        at == positions[index]
    })
}

#[test]
#[serial_test::serial]
fn reshape_succeeds_exactly_when_no_copy_is_needed() -> Outcome {
    let buffer = common::device().buffer_from(&(0..400).collect::<Vec<i32>>())?;
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    // Two ways to deal the factors of 24 to four axes.
    let shape = || {
        prop::array::uniform4(0..4usize).prop_map(|axes| {
            let mut shape = [1; 4];
            axes.into_iter().zip([2, 2, 2, 3]).for_each(|(axis, factor)| shape[axis] *= factor);
            shape
        })
    };
    let strides = prop::array::uniform4(prop::sample::select(vec![0, 1, 2, 3, 4, 6, 8, 12]));
    proptest!(config, |(from in shape(), strides in strides, to in shape())| {
        let view = Tensor::strided(&buffer, &from, &strides, 5)?;
        let positions = view.to_vec::<i32>()?;
        let reshaped = view.reshape(&to);
        prop_assert_eq!(reshaped.is_ok(), is_view(&positions, &to));
        if let Ok(reshaped) = reshaped {
            prop_assert_eq!(reshaped.to_vec::<i32>()?, positions);
        }
    });
    Ok(())
}

#[test]
#[serial_test::serial]
fn bytes_must_fit_their_type_and_shape() -> Outcome {
    let bytes = common::device().buffer_from(&[1u8, 0, 2, 0, 3, 0])?;
    assert_eq!(Tensor::from_bytes(&bytes, DataType::I16, &[3])?.to_vec::<i16>()?, [1, 2, 3]);
    assert_refused(Tensor::from_bytes(&bytes, DataType::I32, &[1]), "takes 4 bytes, got 6");
    assert_refused(Tensor::from_bytes(&bytes, DataType::I32, &[1 << 62, 4]), "overflow");
    assert_refused(Tensor::from_bytes(&bytes.slice(2..)?, DataType::I32, &[1]), "aligned");

    let nibbles = Tensor::from_bytes(&bytes, DataType::I4, &[3, 4])?;
    assert_eq!((nibbles.len(), nibbles.select(0, 2)?.offset()), (12, 8));
    assert_eq!(nibbles.bytes().len(), 6);
    assert_refused(nibbles.narrow(1, 1..), "starts at a whole byte");
    assert_refused(nibbles.reinterpret(DataType::U8), "another size");
    assert_refused(Tensor::from_bytes(&bytes, DataType::F4E2M1, &[13]), "takes 7 bytes");
    Ok(())
}

#[test]
#[serial_test::serial]
fn temporary_comes_from_the_pool_and_returns_to_it() -> Outcome {
    let device = common::device();
    let (stream, before) = (device.stream()?, device.pool().usage().in_use);
    let x = tensor(&device, &[1.0f32, 2.0], &[2])?;
    let square = Tensor::scratch(&stream, DataType::F32, &[2])?;
    ops::mul(&stream, &x, &x, &square)?;
    assert_eq!(square.to_vec::<f32>()?, [1.0, 4.0]);
    assert!(device.pool().usage().in_use > before);
    drop(square);
    assert_refused(Tensor::scratch(&stream, DataType::F32, &[usize::MAX, 2]), "overflow");
    assert_refused(Tensor::scratch(&stream, DataType::F32, &[1; 9]), "at most 8 axes");
    assert_eq!(device.pool().usage().in_use, before);
    Ok(())
}
