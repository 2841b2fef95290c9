//! Results in a descriptor, tensors in kernels, products that lack an operator, and a call's cost.

use aclrt::ops::{self, Attention, AttentionLayout, DataType, DynamicOutput, Tensor};
use aclrt::{Error, f16, sys};
use aclrt_emu::{Emulator, Fault, Plan, Product};

use crate::common::{Rig, assert_refused, emulate};
use crate::{heap, portable, tensor, zeros};

aclrt::operators! {
    // SAFETY: these are the parameters of the stand-in below, which checks its writes.
    unsafe extern "aclnn" {
        safe fn positive(x: &Tensor, #[out] out: &DynamicOutput) = aclnnPositive;
    }
}

#[test]
fn shape_of_a_result_comes_back_from_its_descriptor() {
    aclrt_emu::register_operator("aclnnPositive", |args| {
        let (x, out) = (args.tensor("x")?, args.tensor("out")?);
        Ok(Plan::with_result_shape(&out.clone(), move |call| {
            let kept: Vec<f32> =
                x.read::<f32>(call)?.iter().copied().filter(|&x| x > 0.0).collect();
            out.narrow(0, 0..kept.len())?.write(call, &kept)?;
            Ok(vec![kept.len(), 1])
        }))
    });
    emulate(Emulator::builder(), |Rig { device, emulator, .. }| {
        let (stream, room) = (device.stream()?, zeros(device, &[3])?);
        let out = DynamicOutput::new(&room)?;
        for (values, kept) in [([1.0f32, -2.0, 3.0], &[1.0f32, 3.0][..]), ([0.0; 3], &[])] {
            positive(&stream, &tensor(device, &values, &[3])?, &out)?;
            let result = out.result().unwrap();
            assert_eq!(
                (result.shape(), &result.to_vec::<f32>()?[..]),
                (&[kept.len(), 1][..], kept)
            );
        }
        emulator.inject(Fault::call("aclGetViewShape", sys::ACLNN_ERR_INNER));
        assert_refused(positive(&stream, &room, &out), "aclGetViewShape");
        assert!(out.result().is_none());
        let captured = device.capture(|capture| positive(capture.stream(), &room, &out));
        assert_refused(captured, "cannot be captured");
        assert_refused(DynamicOutput::new(&room.expand(&[2, 3])?), "contiguous");
        Ok(())
    });
}

#[test]
fn kernel_gets_the_first_element_of_a_tensor_and_keeps_it_alive() {
    aclrt_emu::register_kernel("double_or_copy", &[8, 8, 8], |call| {
        let factor = if call.address(2)? == 0 { 2 } else { 1 };
        let values: Vec<_> =
            call.read::<i32>(call.address(0)?, 2)?.iter().map(|x| x * factor).collect();
        call.write(call.address(1)?, &values)
    });
    emulate(Emulator::builder(), |Rig { device, emulator, .. }| {
        let kernel = device.load_binary(&aclrt_emu::image())?.kernel("double_or_copy")?;
        let (stream, out) = (device.stream()?, tensor(device, &[0; 6], &[3, 2])?);
        let pause = emulator.pause(stream.as_raw());
        let row = tensor(device, &[1, 2, 3, 4], &[2, 2])?.select(0, 1)?;
        // SAFETY: the kernel reads and writes two `i32`, and only compares its third argument.
        unsafe {
            stream.launch(&kernel, 1, (&row, &out.select(0, 0)?, None::<&Tensor>))?;
            stream.launch(&kernel, 1, (&row, &out.select(0, 2)?, Some(&out)))?;
        }
        drop(row);
        device.pool().trim();
        assert_eq!(emulator.live().device_allocations, 2);
        drop(pause);
        assert_eq!(out.to_vec::<i32>()?, [6, 8, 0, 0, 3, 4]);
        Ok(())
    });
}

#[test]
fn weight_is_tiled_in_the_way_that_each_product_has() {
    for (product, converter) in [
        (Product::AtlasInference, "aclnnTransMatmulWeight"),
        (Product::Atlas350, "aclnnNpuFormatCast"),
    ] {
        emulate(Emulator::builder().product(product), |rig| {
            portable::tiles::multiply_by_tiles(&rig.device)?;
            assert_eq!(rig.emulator.calls_to(converter), 1);
            Ok(())
        });
    }
}

#[test]
fn product_that_lacks_an_operator_says_so() {
    const NO_KERNEL: i32 = sys::ACLNN_ERR_INNER_FIND_KERNEL_ERROR;
    for (product, lacks) in [(Product::AtlasTraining, true), (Product::AtlasA2, false)] {
        let settings = Emulator::builder().product(product).without("aclnnSignGetWorkspaceSize");
        emulate(settings, |Rig { device, emulator, .. }| {
            let (s, x, half) =
                (&device.stream()?, &zeros(device, &[1, 2])?, &zeros(device, &[1, 1])?);
            emulator.inject(Fault::call("aclnnSwiGluGetWorkspaceSize", NO_KERNEL));
            emulator.inject(Fault::call("aclnnRmsNormGetWorkspaceSize", NO_KERNEL));
            let errors = [
                ops::swiglu(s, x, 1, half).unwrap_err(),
                ops::rms_norm(s, x, &x.select(0, 0)?, 0.1, x, half).unwrap_err(),
                ops::sign(s, x, x).unwrap_err(),
            ];
            assert_eq!(matches!(errors[0], Error::Unsupported { .. }), lacks);
            assert!(matches!(errors[1], Error::Runtime(_)));
            for message in errors.map(|error| error.to_string()) {
                assert_eq!(message.contains("Atlas training products lack"), lacks, "{message}");
                assert!(!message.contains("ASCEND_CUSTOM_OPP_PATH"), "{message}");
            }
            Ok(())
        });
    }
}

#[test]
fn warm_call_allocates_nothing_but_its_workspace() {
    emulate(Emulator::builder(), |Rig { device, emulator, .. }| {
        let s = &device.stream()?;
        let (x, joined) = (&zeros(device, &[2, 4])?, &zeros(device, &[4, 4])?);
        let heads = &Tensor::new(&device.zeroed::<f16>(32)?, &[1, 1, 2, 16])?;
        let attended = &Tensor::scratch(s, DataType::F16, heads.shape())?;
        let options = Attention::new(AttentionLayout::Bsnd, 2).kv_lengths(&[1]);
        let cost = |call: &dyn Fn() -> aclrt::Result<()>| {
            call().unwrap();
            let before = heap::allocations();
            (0..10).for_each(|_| call().unwrap());
            (heap::allocations() - before).div_ceil(10)
        };
        let _pause = emulator.pause(s.as_raw());
        assert_eq!(
            cost(&|| ops::add(s, x, &x.reshape(&[1, 8])?.reshape(&[2, 4])?, 1.into(), x)),
            0
        );
        assert_eq!(cost(&|| ops::cat(s, &[x, x], 0, joined)), 0);
        // This one has a workspace.
        assert_eq!(
            cost(&|| ops::fused_attention_v2(s, heads, &[heads], &[heads], attended, &options)),
            0
        );
        Ok(())
    });
}
