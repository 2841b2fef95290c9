//! Operators on streams and in graphs, and the calls that are refused.

use aclrt::ops::{self, DataType, Precision, Tensor};
use aclrt::{Error, ErrorCode, Stream};

use crate::common::{self, Outcome, assert_refused, needs};
use crate::{tensor, zeros};

#[test]
#[serial_test::serial]
fn bad_shape_or_type_is_the_librarys_error() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let (three, four) = (zeros(&device, &[3])?, zeros(&device, &[4])?);
    let integers = tensor(&device, &[1, 2, 3], &[3])?;
    for (outcome, function) in [
        (ops::mul(&stream, &three, &four, &four), "aclnnMulGetWorkspaceSize"),
        (ops::softmax(&stream, &integers, 0, &integers), "aclnnSoftmaxGetWorkspaceSize"),
        (ops::softmax(&stream, &three, 1, &three), "aclnnSoftmaxGetWorkspaceSize"),
    ] {
        let Err(Error::Runtime(failure)) = outcome else {
            panic!("{outcome:?}");
        };
        assert_eq!(failure.function, function);
        assert_eq!(failure.code, ErrorCode::OPERATOR_INVALID_ARGUMENT);
        assert!(!failure.message.is_empty());
    }
    ops::add(&stream, &integers, &integers, 2.into(), &integers)?;
    assert_eq!(integers.to_vec::<i32>()?, [3, 6, 9]);
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn repeated_elements_can_be_read_but_not_written() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let buffer = device.buffer_from(&[1.0f32, 2.0, 3.0])?;
    let out = zeros(&device, &[2, 2])?;
    for (strides, expected) in [([0, 1], [1.0, 2.0, 1.0, 2.0]), ([1, 1], [1.0, 2.0, 2.0, 3.0])] {
        let repeating = Tensor::strided(&buffer, &[2, 2], &strides, 0)?;
        ops::cast(&stream, &repeating, DataType::F32, &out)?;
        assert_eq!(out.to_vec::<f32>()?, expected);
        let product = ops::matmul(&stream, &out, &out, &repeating, Precision::AllowReduced);
        assert_refused(product, "writes `out`, whose elements may overlap");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn outputs_that_the_library_would_overrun_are_refused() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let (x, gamma) = (zeros(&device, &[64, 8])?, zeros(&device, &[8])?);
    let one = zeros(&device, &[1, 1])?;
    assert_refused(
        ops::rms_norm(&stream, &x, &gamma, 1e-5, &x, &one),
        "needs an `rstd` of [64, 1]",
    );
    let index = tensor(&device, &[0], &[1])?;
    assert_refused(ops::embedding(&stream, &x, &index, &one), "got [64, 8] and [1, 1]");
    assert_refused(ops::embedding(&stream, &gamma, &index, &one), "with 2 axes");
    Ok(())
}

#[test]
#[serial_test::serial]
fn outputs_whose_strides_the_library_would_ignore_are_refused() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let (x, gamma) = (zeros(&device, &[2, 8])?, zeros(&device, &[8])?);
    let (wide, rstd) = (zeros(&device, &[2, 16])?, zeros(&device, &[2, 1])?);
    for (out, rstd) in [(&wide.narrow(1, 0..8)?, &rstd), (&x, &wide.narrow(1, 0..1)?)] {
        let outcome = ops::rms_norm(&stream, &x, &gamma, 1e-5, out, rstd);
        assert_refused(outcome, "ignores their strides");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn operator_that_is_not_installed_is_unsupported() -> Outcome {
    aclrt::operators! {
        // SAFETY: no library has this operator.
        unsafe extern "aclnn" {
            safe fn absent() = aclnnNoSuchOperator;
        }
    }
    let outcome = absent(&common::device().stream()?);
    assert!(matches!(outcome, Err(Error::Unsupported { .. })));
    assert_refused(outcome, "aclnnNoSuchOperatorGetWorkspaceSize");
    Ok(())
}

#[test]
#[serial_test::serial]
fn graph_keeps_the_tensors_and_workspace_of_its_operators() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let stream = device.stream()?;
    let sum = zeros(&device, &[2, 2])?;
    let graph = device.capture(|capture| {
        let step = tensor(&device, &[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?.transpose(0, 1)?;
        ops::add(capture.stream(), &sum, &step, 1.0f32.into(), &sum)
    })?;
    device.pool().trim();
    for _ in 0..3 {
        stream.replay(&graph)?;
    }
    stream.synchronize()?;
    assert_eq!(sum.to_vec::<f32>()?, [3.0, 9.0, 6.0, 12.0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn task_group_is_updated_with_new_shapes() -> Outcome {
    let device = common::device();
    needs!(device, Capture, TaskGroups);
    let stream = device.stream()?;
    let scores = zeros(&device, &[8])?;
    let shares = zeros(&device, &[8])?;
    let attend = |stream: &Stream, len| {
        ops::softmax(stream, &scores.narrow(0, 0..len)?, 0, &shares.narrow(0, 0..len)?)
    };
    let (graph, group) = device
        .capture_with(|capture| capture.task_group(capture.stream(), |stream| attend(stream, 2)))?;
    for len in [2, 4, 8] {
        stream.replay_with(&graph, |update| update.group(group, |stream| attend(stream, len)))?;
        stream.synchronize()?;
        let mut expected = vec![1.0 / len as f32; len];
        expected.resize(8, 0.0);
        assert_eq!(shares.to_vec::<f32>()?, expected);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn threads_share_a_stream() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    let count = zeros(&device, &[2, 2])?.transpose(0, 1)?;
    let one = tensor(&device, &[1.0f32], &[1])?;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..10).for_each(|_| ops::add(&stream, &count, &one, 1.into(), &count).unwrap())
            });
        }
    });
    stream.synchronize()?;
    assert_eq!(count.to_vec::<f32>()?, [40.0; 4]);
    Ok(())
}
