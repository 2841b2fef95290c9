//! No tensor reaches outside its buffer.

use std::collections::HashSet;

use aclrt::ops::{self, DataType, Format, Tensor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{self, Outcome, assert_refused};
use crate::{tensor, zeros};

const MAX: usize = usize::MAX;

#[test]
#[serial_test::serial]
fn shape_must_hold_exactly_the_buffer() -> Outcome {
    let buffer = common::device().zeroed::<f32>(6)?;
    assert_eq!(Tensor::new(&buffer, &[3, 1, 2])?.strides(), [2, 2, 1]);
    for shape in [&[7][..], &[5], &[], &[0], &[MAX, MAX], &[(1 << 63) + 3, 2]] {
        assert_refused(Tensor::new(&buffer, shape), "exactly 6 elements");
    }
    assert_refused(Tensor::new(&buffer, &[1; 9]), "at most 8 axes");
    assert_refused(Tensor::strided(&buffer, &[2, 3], &[1], 0), "needs 2 strides");
    Ok(())
}

#[test]
#[serial_test::serial]
fn view_past_the_end_of_a_slice_is_refused() -> Outcome {
    let buffer = common::device().zeroed::<f32>(64)?.slice(8..14)?;
    Tensor::strided(&buffer, &[2, 2], &[3, 1], 1)?;
    assert_refused(
        Tensor::strided(&buffer, &[2, 2], &[3, 1], 2),
        "needs 7 elements, and the buffer has 6",
    );
    assert_refused(Tensor::strided(&buffer, &[], &[], 6), "needs 7 elements");
    assert_refused(Tensor::strided(&buffer, &[0], &[1], 7), "needs 7 elements");
    Ok(())
}

#[test]
#[serial_test::serial]
fn numbers_that_would_wrap_are_refused() -> Outcome {
    let buffer = common::device().zeroed::<f32>(8)?;
    let cases: [(&[usize], &[usize], usize); 7] = [
        (&[2], &[MAX], 1),
        (&[5], &[1 << 62], 0),
        (&[2], &[1], MAX),
        (&[1], &[1 << 63], 0),
        (&[1 << 32, 1 << 32], &[0, 0], 0),
        (&[1 << 61], &[0], 0),
        (&[1 << 40, 0, 1 << 40], &[0, 0, 0], 0),
    ];
    for (shape, strides, offset) in cases {
        assert_refused(Tensor::strided(&buffer, shape, strides, offset), "overflows");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn unaligned_slice_is_refused_but_an_offset_is_not() -> Outcome {
    let buffer = common::device().buffer_from(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9])?;
    assert_refused(Tensor::new(&buffer.slice(4..6)?, &[2]), "aligned to 32 bytes");
    assert_eq!(Tensor::new(&buffer.slice(8..)?, &[2])?.to_vec::<i32>()?, [8, 9]);
    assert_eq!(Tensor::strided(&buffer, &[2], &[1], 4)?.to_vec::<i32>()?, [4, 5]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn views_select_the_elements_named() -> Outcome {
    let values: Vec<i32> = (0..12).collect();
    let matrix = tensor(&common::device(), &values, &[3, 4])?;
    let corner = matrix.narrow(0, 1..=2)?.narrow(1, 2..)?;
    assert_eq!(corner.to_vec::<i32>()?, [6, 7, 10, 11]);
    assert_eq!(corner.transpose(1, 0)?.to_vec::<i32>()?, [6, 10, 7, 11]);
    assert_eq!(matrix.narrow(0, 2..3)?.reshape(&[2, 2])?.to_vec::<i32>()?, [8, 9, 10, 11]);
    assert!(corner.narrow(0, 2..2)?.to_vec::<i32>()?.is_empty());
    assert_eq!(corner.buffer::<i32>()?.to_vec()?, values);
    Ok(())
}

#[test]
#[serial_test::serial]
fn impossible_views_are_refused() -> Outcome {
    let matrix = zeros(&common::device(), &[3, 4])?;
    assert_refused(matrix.transpose(0, 2), "no axis 2");
    assert_refused(matrix.narrow(2, 0..1), "no axis 2");
    assert_refused(matrix.narrow(1, 2..5), "2..5 does not fit 4 elements");
    assert_refused(matrix.narrow(1, std::ops::Range { start: 2, end: 1 }), "does not fit");
    assert_refused(matrix.transpose(0, 1)?.reshape(&[12]), "not contiguous");
    assert_refused(matrix.narrow(0, 0..1)?.reshape(&[8]), "exactly 4 elements");
    assert_refused(matrix.reinterpret(DataType::F64), "another size");
    assert_refused(matrix.with_format(Format::Nchw), "needs 4 axes");
    assert_refused(matrix.to_vec::<i32>(), "holds F32, not I32");
    let endless = Tensor::strided(&matrix.buffer::<f32>()?, &[1 << 60], &[0], 0)?;
    assert_refused(endless.to_vec::<f32>(), "cannot read shape");
    Ok(())
}

/// The buffer index of each element, in row-major order.
fn positions(axes: &[(usize, usize)], offset: usize) -> Vec<usize> {
    axes.iter().fold(vec![offset], |starts, &(len, stride)| {
        let along = |start| (0..len).map(move |index| start + index * stride);
        starts.into_iter().flat_map(along).collect()
    })
}

#[test]
#[serial_test::serial]
fn layouts_agree_with_listing_every_element() -> Outcome {
    const LEN: usize = 24;
    let device = common::device();
    let stream = device.stream()?;
    let source = device.buffer_from(&(0..LEN as i32).collect::<Vec<_>>())?;
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(axes in prop::collection::vec((1..4usize, 0..9usize), 0..4), offset in 0..12usize)| {
        let (shape, strides): (Vec<_>, Vec<_>) = axes.iter().copied().unzip();
        let positions = positions(&axes, offset);
        let view = Tensor::strided(&source, &shape, &strides, offset);
        prop_assert_eq!(view.is_ok(), positions.iter().all(|&at| at < LEN));
        let Ok(view) = view else { return Ok(()) };
        prop_assert_eq!(view.to_vec::<i32>()?, positions.iter().map(|&at| at as i32).collect::<Vec<_>>());
        prop_assert_eq!(view.is_contiguous(), positions.windows(2).all(|pair| pair[1] == pair[0] + 1));

        let target = device.buffer_from(&[-1; LEN])?;
        let out = Tensor::strided(&target, &shape, &strides, offset)?;
        if ops::cast(&stream, &view, DataType::I32, &out).is_ok() {
            prop_assert_eq!(positions.iter().collect::<HashSet<_>>().len(), positions.len());
            let expected = (0..LEN).map(|at| if positions.contains(&at) { at as i32 } else { -1 });
            prop_assert_eq!(target.to_vec()?, expected.collect::<Vec<_>>());
        } else {
            prop_assert!(!view.is_contiguous());
        }
    });
    Ok(())
}
