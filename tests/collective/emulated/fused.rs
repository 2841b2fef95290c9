//! Operators that take a communicator's name.

use std::slice;

use aclrt::collective::Communicator;
use aclrt::ops::Tensor;
use aclrt::{Device, Error, Result, sys};
use aclrt_emu::{Emulator, Fault, Plan};

use crate::common::{Outcome, Rig, assert_refused, emulate};

aclrt::operators! {
    // SAFETY: these are the parameters of the stand-in below, which checks its writes.
    unsafe extern "aclnn" {
        safe fn spell(group: &Communicator, other: Option<&Communicator>, #[out] out: &Tensor)
            = aclnnSpell;
    }
}

/// A group of one, and room for the operator to write the name that it is given.
fn alone(device: &Device) -> Result<(Communicator, Tensor)> {
    aclrt_emu::register_operator("aclnnSpell", |args| {
        let name = args.optional_text("group")?.unwrap_or_default();
        let (_, out) = (args.optional_text("other")?, args.tensor("out")?);
        let letters: Vec<f32> = name.bytes().map(f32::from).collect();
        Ok(Plan::new(move |call| out.write(call, &letters)))
    });
    let communicator = Communicator::all(slice::from_ref(device))?.remove(0);
    let len = communicator.name()?.count_bytes();
    Ok((communicator, Tensor::new(&device.zeroed::<u8>(len)?, &[len])?))
}

#[test]
fn operator_gets_the_name_and_is_an_operation_of_each_communicator() {
    emulate(Emulator::builder(), |Rig { device, emulator, .. }| {
        let ((first, one), (second, other)) = (alone(device)?, alone(device)?);
        let (held, free) = (device.stream()?, device.stream()?);
        let names = [first.name()?.to_owned(), second.name()?.to_owned()];
        assert_ne!(names[0], names[1]);
        let pause = emulator.pause(held.as_raw());
        spell(&held, &first, Some(&second), &one)?;
        spell(&free, &second, None, &other)?;
        drop((first, second));
        device.pool().trim();
        emulator.wait_until_idle();
        assert!(!free.query()?);
        assert_eq!(emulator.live().communicators, 2);
        drop(pause);
        assert_eq!([one.to_vec::<u8>()?, other.to_vec()?], names.map(|name| name.into_bytes()));
        Ok(())
    });
}

#[test]
fn graph_keeps_the_communicator_of_its_operator() {
    emulate(Emulator::builder(), |Rig { device, emulator, .. }| {
        let (communicator, out) = alone(device)?;
        let graph = device.capture(|capture| spell(capture.stream(), &communicator, None, &out))?;
        let name = communicator.name()?.to_bytes().to_vec();
        drop(communicator);
        device.stream()?.replay(&graph)?;
        assert_eq!((out.to_vec::<u8>()?, emulator.live().communicators), (name, 1));
        Ok(())
    });
}

#[test]
fn wrong_device_or_thread_is_refused_and_a_failed_launch_poisons() -> Outcome {
    let Rig { device, emulator, runtime } = Rig::new();
    let ((here, out), (there, far)) = (alone(&device)?, alone(&runtime.device(1)?)?);
    let stream = device.stream()?;
    assert!(matches!(spell(&stream, &there, None, &out), Err(Error::WrongDevice { .. })));
    assert_refused(spell(&far.device().stream()?, &there, None, &far), "serve device 0");
    emulator.inject(Fault::call("aclnnSpell", sys::ACLNN_ERR_RUNTIME_ERROR).after_effect());
    assert_refused(spell(&stream, &here, None, &out), "aclnnSpell");
    assert!(matches!(out.to_vec::<u8>(), Err(Error::Poisoned { .. })));
    Ok(())
}
