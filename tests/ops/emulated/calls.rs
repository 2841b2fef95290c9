//! What a call keeps alive and what it frees. `emulate` fails a test that leaves a descriptor or an
//! executor behind.

use aclrt::ops::{self, Precision, Tensor};
use aclrt::{Error, Stream, bf16, sys};
use aclrt_emu::{Emulator, Fault, FindingKind, Product};

use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::{tensor, zeros};

/// Doubles `x` through a transposed view, which takes a scalar and a workspace.
fn double(stream: &Stream, x: &Tensor) -> aclrt::Result<()> {
    let view = x.transpose(0, 1)?;
    ops::add(stream, &view, &view, 1.into(), &view)
}

#[test]
fn dropped_tensors_and_workspace_outlive_queued_operator() {
    emulate(Emulator::builder(), |rig| {
        let (emulator, device) = (&rig.emulator, &rig.device);
        let stream = device.stream()?;
        let out = zeros(device, &[2, 2])?;
        let pause = emulator.pause(stream.as_raw());
        let x = tensor(device, &[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        ops::mul(&stream, &x, &x.transpose(0, 1)?, &out)?;
        drop(x);
        device.pool().trim();
        let live = emulator.live();
        assert_eq!((live.device_allocations, live.mappings), (2, 1));
        assert_eq!((live.descriptors, live.executors), (0, 0));
        drop(pause);
        assert_eq!(out.to_vec::<f32>()?, [1.0, 6.0, 6.0, 16.0]);
        Ok(())
    });
}

#[test]
fn failure_at_any_step_frees_descriptors_and_executor() {
    let steps = [
        ("aclCreateTensor", 1),
        ("aclCreateTensor", 3),
        ("aclCreateScalar", 1),
        ("aclnnAddGetWorkspaceSize", 1),
        ("aclrtMallocPhysical", 1),
        ("aclnnAdd", 1),
    ];
    for (function, nth) in steps {
        emulate(Emulator::builder(), |rig| {
            let (emulator, device) = (&rig.emulator, &rig.device);
            let (stream, x) = (device.stream()?, tensor(device, &[1.0f32; 4], &[2, 2])?);
            emulator.inject(Fault::call(function, sys::ACLNN_ERR_INNER).nth(nth));
            assert_refused(double(&stream, &x), function);
            let live = emulator.live();
            assert_eq!((live.descriptors, live.executors), (0, 0), "{function}");
            double(&stream, &x)?;
            assert_eq!(x.to_vec::<f32>()?, [2.0; 4]);
            Ok(())
        });
    }
}

#[test]
fn memory_outlives_a_launch_that_failed_after_queueing() {
    emulate(Emulator::builder(), |rig| {
        let (emulator, device) = (&rig.emulator, &rig.device);
        let (stream, x) = (device.stream()?, zeros(device, &[2, 2])?);
        let pause = emulator.pause(stream.as_raw());
        emulator.inject(Fault::call("aclnnAdd", sys::ACLNN_ERR_RUNTIME_ERROR).after_effect());
        assert_refused(double(&stream, &x), "aclnnAdd");
        drop(x);
        device.pool().trim();
        assert_eq!((emulator.live().device_allocations, emulator.live().mappings), (1, 1));
        drop(pause);
        Ok(stream.synchronize()?)
    });
}

#[test]
fn executor_is_destroyed_when_the_stream_refuses_the_work() {
    emulate(Emulator::builder(), |rig| {
        let (emulator, device) = (&rig.emulator, &rig.device);
        let x = zeros(device, &[2, 2])?;
        device.capture(|capture| {
            let other = capture.fork()?;
            capture.task_group(capture.stream(), |stream| {
                assert_refused(double(other, &x), "must stay silent");
                double(stream, &x)
            })?;
            Ok(())
        })?;
        assert_eq!(emulator.calls_to("aclDestroyAclOpExecutor"), 1);
        Ok(())
    });
}

#[test]
fn tensor_of_another_device_is_refused_before_planning() {
    emulate(Emulator::builder(), |rig| {
        let (here, there) = (zeros(&rig.device, &[2])?, zeros(&rig.runtime.device(1)?, &[2])?);
        let outcome = ops::mul(&rig.device.stream()?, &here, &there, &here);
        assert!(matches!(outcome, Err(Error::WrongDevice { .. })));
        assert_eq!(rig.emulator.calls_to("aclnnMulGetWorkspaceSize"), 0);
        Ok(())
    });
}

#[test]
fn workspace_is_reused_from_call_to_call() {
    emulate(Emulator::builder(), |rig| {
        let (emulator, device) = (&rig.emulator, &rig.device);
        let (stream, x) = (device.stream()?, zeros(device, &[2, 2])?);
        let _pause = emulator.pause(stream.as_raw());
        (0..20).try_for_each(|_| double(&stream, &x))?;
        assert!(device.pool().usage().peak < 1024);
        assert_eq!(emulator.calls_to("aclrtMallocPhysical"), 1);
        Ok(())
    });
}

#[test]
fn graph_holds_one_workspace_for_each_of_its_streams() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (x, y) = (zeros(device, &[2, 2])?, zeros(device, &[2, 2])?);
        let graph = device.capture(|capture| {
            let fork = capture.fork()?;
            (0..10).try_for_each(|_| double(capture.stream(), &x).and(double(fork, &y)))
        })?;
        // Each takes 1 KiB with its padding.
        assert_eq!(device.pool().usage().in_use, 2 * 1024);
        let stream = device.stream()?;
        stream.replay(&graph)?;
        stream.synchronize()?;
        drop(graph);
        assert_eq!(device.pool().usage().in_use, 0);
        Ok(())
    });
}

#[test]
fn updated_groups_of_two_streams_share_no_workspace() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let x = tensor(device, &[1.0f32; 4], &[2, 2])?;
        let y = tensor(device, &[3.0f32; 4], &[2, 2])?;
        let (graph, groups) = device.capture_with(|capture| {
            let fork = capture.fork()?;
            let first = capture.task_group(capture.stream(), |stream| double(stream, &x))?;
            Ok::<_, Error>((first, capture.task_group(fork, |stream| double(stream, &y))?))
        })?;
        let stream = device.stream()?;
        stream.replay_with(&graph, |update| {
            update.group(groups.0, |stream| double(stream, &x))?;
            update.group(groups.1, |stream| double(stream, &y))
        })?;
        stream.synchronize()?;
        assert_eq!((x.to_vec::<f32>()?[0], y.to_vec::<f32>()?[0]), (2.0, 6.0));
        Ok(())
    });
}

#[test]
fn race_check_sees_exactly_the_elements_of_a_view() -> Outcome {
    let Rig { emulator, device, .. } = Rig::new();
    let (first, second) = (device.stream()?, device.stream()?);
    let matrix = zeros(&device, &[4, 4])?;
    let on_two_streams = |left, right| {
        let (left, right) = (matrix.narrow(1, left)?, matrix.narrow(1, right)?);
        // Or the pool, looking for a workspace, might see the first end, which orders the two.
        let pause = emulator.pause_all();
        ops::silu(&first, &left, &left)?;
        ops::silu(&second, &right, &right)?;
        drop(pause);
        device.synchronize()
    };
    on_two_streams(0..2, 2..4)?;
    assert_refused(on_two_streams(0..3, 2..4), "aclnnSilu");
    assert_eq!(emulator.findings()[0].kind, FindingKind::Race);
    Ok(())
}

#[test]
fn index_outside_an_embedding_fails_the_stream() {
    for index in [-1, 2, i64::MAX] {
        emulate(Emulator::builder(), |Rig { device, .. }| {
            let stream = device.stream()?;
            let (weight, out) = (zeros(device, &[2, 4])?, zeros(device, &[1, 4])?);
            ops::embedding(&stream, &weight, &tensor(device, &[index], &[1])?, &out)?;
            assert_refused(stream.synchronize(), "outside the 2 rows");
            Ok(())
        });
    }
}

#[test]
fn older_product_lacks_bf16_and_multiplies_f32_as_f16() {
    emulate(Emulator::builder().product(Product::AtlasInference), |Rig { device, .. }| {
        let stream = device.stream()?;
        let brain = tensor(device, &[bf16::ONE], &[1])?;
        assert_refused(ops::silu(&stream, &brain, &brain), "this product lacks");
        let (x, one) = (tensor(device, &[2049.0f32], &[1])?, tensor(device, &[1.0f32], &[1])?);
        let out = zeros(device, &[])?;
        assert_refused(
            ops::matmul(&stream, &x, &one, &out, Precision::Keep),
            "cannot multiply in F32",
        );
        ops::matmul(&stream, &x, &one, &out, Precision::AllowReduced)?;
        assert_eq!(out.to_vec::<f32>()?, [2048.0]);
        Ok(())
    });
}

#[test]
fn each_refusal_names_its_cause() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let stream = &device.stream()?;
        let (square, wide) = (&zeros(device, &[2, 2])?, &zeros(device, &[2, 3])?);
        let (ints, empty) = (&tensor(device, &[0; 4], &[2, 2])?, &zeros(device, &[0])?);
        let (row, rstd) = (&zeros(device, &[3])?, &zeros(device, &[2, 1])?);
        let matmul = |a, b, out: &Tensor| ops::matmul(stream, a, b, out, Precision::Keep);
        for (outcome, words) in [
            (ops::mul(stream, square, wide, wide), "do not broadcast"),
            (ops::mul(stream, square, square, wide), "must have [2, 2]"),
            (ops::mul(stream, square, ints, ints), "does not convert to I32"),
            (ops::add(stream, ints, ints, 0.5f32.into(), ints), "`alpha` is F32"),
            (ops::cast(stream, ints, ops::DataType::F16, square), "`out` is F32"),
            (matmul(wide, wide, square), "cannot be multiplied"),
            (matmul(square, square, &square.transpose(0, 1)?), "must be contiguous"),
            (ops::argmax(stream, empty, 0, false, ints), "is empty"),
            (ops::rms_norm(stream, square, row, 0.1, square, rstd), "must fit `gamma` [3]"),
            (ops::rms_norm(stream, wide, row, -0.1, wide, rstd), "below 0"),
            (ops::embedding(stream, square, square, square), "`indices` is F32"),
        ] {
            assert_refused(outcome, words);
        }
        Ok(())
    });
}

#[test]
fn runtime_without_the_operator_library_says_so() {
    emulate(Emulator::builder().without("aclCreateTensor"), |Rig { device, .. }| {
        let x = zeros(device, &[1])?;
        assert_refused(ops::silu(&device.stream()?, &x, &x), "libnnopbase.so was not found");
        Ok(())
    });
}
