//! Operators that a user supplies to the emulator.

use std::ffi::CStr;
use std::sync::mpsc;

use aclrt::ops::{self, Scalar, Tensor};
use aclrt::{Error, ErrorCode, sys};
use aclrt_emu::{Emulator, Fault, Plan, Product, register_operator};

use crate::common::{Rig, assert_refused, emulate};
use crate::{tensor, zeros};

aclrt::operators! {
    // SAFETY: these are the arguments that the stand-ins below take.
    unsafe extern "aclnn" {
        safe fn shift(x: &Tensor, by: f64, #[out] out: &Tensor) = aclnnShift;
        safe fn everything(
            a: f32, tensors: &[&Tensor], b: f64, c: f64, scalars: &[Scalar], d: f64, e: f64, f: f64,
            floats: &[f32], bools: &[bool], g: f64, h: f64, text: &CStr, absent: Option<&Tensor>,
            small: i8, i: f32, flag: bool, j: f64, wide: u64,
        ) = aclnnEverything;
    }
}

#[test]
fn registered_operator_is_queued_captured_counted_and_made_to_fail() {
    register_operator("aclnnShift", |args| {
        let (x, by, out) = (args.tensor("x")?, args.value::<f64>("by")?, args.tensor("out")?);
        out.require_shape(x.shape())?;
        assert!(by.is_finite(), "no shift by {by}");
        Ok(Plan::new(move |call| {
            out.write(call, &Vec::from_iter(x.read::<f64>(call)?.iter().map(|x| x + by)))
        }))
    });
    emulate(
        Emulator::builder().product(Product::AtlasInference),
        |Rig { emulator, device, .. }| {
            let (stream, x) = (device.stream()?, tensor(device, &[1, 2, 3, 4], &[2, 2])?);
            let out = zeros(device, &[2, 2])?;
            let graph = device.capture(|capture| shift(capture.stream(), &out, 10.0, &out))?;
            shift(&stream, &x.transpose(0, 1)?, 0.5, &out)?;
            (0..2).try_for_each(|_| stream.replay(&graph))?;
            stream.synchronize()?;
            assert_eq!(out.to_vec::<f32>()?, [21.5, 23.5, 22.5, 24.5]);
            assert_eq!(emulator.calls_to("aclnnShift"), 2);

            let error = shift(&stream, &x, 1.0, &zeros(device, &[4])?).unwrap_err();
            assert_eq!(error.code(), Some(ErrorCode::OPERATOR_INVALID_ARGUMENT));
            assert_refused(Err::<(), Error>(error), "`out` has shape [4], and must have [2, 2]");
            assert_refused(shift(&stream, &x, f64::NAN, &out), "panicked: no shift by NaN");
            emulator.inject(Fault::call("aclnnShiftGetWorkspaceSize", sys::ACLNN_ERR_INNER));
            assert_refused(shift(&stream, &x, 1.0, &out), "injected");
            Ok(())
        },
    );
}

#[test]
fn arguments_arrive_from_registers_and_from_the_stack() {
    let (sender, seen) = mpsc::channel();
    register_operator("aclnnEverything", move |args| {
        let mut numbers =
            vec![args.value::<f32>("a")?.into(), args.tensors("tensors")?.len() as f64];
        numbers.extend([
            args.value::<f64>("b")?,
            args.value("c")?,
            args.scalars("scalars")?[1].get(),
        ]);
        numbers.extend([args.value::<f64>("d")?, args.value("e")?, args.value("f")?]);
        let arrays = (args.optional_floats("floats")?, args.optional_bools("bools")?);
        numbers.extend([args.value::<f64>("g")?, args.value("h")?]);
        let (text, absent) = (args.optional_text("text")?, args.optional_tensor("absent")?);
        let (small, i, flag) =
            (args.value::<i8>("small")?, args.value::<f32>("i")?, args.value::<bool>("flag")?);
        numbers.extend([i.into(), args.value::<f64>("j")?]);
        let wide = args.value::<u64>("wide")?;
        sender.send(format!("{numbers:?} {arrays:?} {text:?} {absent:?} {small} {flag} {wide}"))?;
        Ok(Plan::new(|_| Ok(())))
    });
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (stream, x, scalars) =
            (&device.stream()?, &zeros(device, &[1])?, &[0.into(), 5.into()]);
        #[rustfmt::skip]
        everything(
            stream, 1.0, &[x, x], 3.0, 4.0, scalars, 6.0, 7.0, 8.0, &[0.5], &[true, false], 9.0, 10.0,
            c"text", None, -3, 11.0, true, 12.0, u64::MAX,
        )?;
        let numbers = Vec::from_iter((1..=12).map(f64::from));
        let rest =
            r#"(Some([0.5]), Some([true, false])) Some("text") None -3 true 18446744073709551615"#;
        assert_eq!(seen.recv()?, format!("{numbers:?} {rest}"));
        Ok(())
    });
}

#[test]
fn stand_in_cannot_misread_an_operator_that_the_crate_declares() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (stream, x) = (device.stream()?, zeros(device, &[2])?);
        let roll = || ops::roll(&stream, &x, &[1], &[0], &x);
        register_operator("aclnnRoll", |args| {
            args.optional_text("x").map(|_| Plan::new(|_| Ok(())))
        });
        assert_refused(roll(), "takes `x` as text, and it is a descriptor (tensor)");
        register_operator("aclnnRoll", |args| {
            _ = (args.tensor("x")?, args.ints("shifts")?, args.ints("dims")?, args.tensor("out")?);
            args.value::<i64>("more").map(|_| Plan::new(|_| Ok(())))
        });
        assert_refused(roll(), "and it is a pointer for a result");
        // Arguments that it leaves are passed over.
        register_operator("aclnnRoll", |args| {
            let x = args.tensor("x")?;
            Ok(Plan::new(move |call| x.write::<i64>(call, &[7, 8])))
        });
        roll()?;
        assert_eq!(x.to_vec::<f32>()?, [7.0, 8.0]);
        Ok(())
    });
}
