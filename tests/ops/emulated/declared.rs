//! A user's operator with lists, on the emulator's descriptors.

use std::ffi::c_void;
use std::ptr::NonNull;

use aclrt::ops::{self, Invocation, Operator, Scalar, Tensor};
use aclrt::sys::{self, Library};
use aclrt::{Runtime, Stream};
use aclrt_emu::{Emulator, Fault};

use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::{tensor, zeros};

type Opaque = *const c_void;
type Plan = unsafe extern "C" fn(Opaque, Opaque, *mut u64, *mut *mut c_void) -> i32;

/// Ignores its lists, and plans the operator at `address` on `x`.
///
/// # Safety
///
/// `address` must be a [`Plan`], and the other arguments valid for it.
unsafe extern "C" fn plan_lists(
    _inputs: Opaque,
    _scalars: Opaque,
    _outputs: Opaque,
    x: Opaque,
    address: u64,
    size: *mut u64,
    executor: *mut *mut c_void,
) -> i32 {
    // SAFETY: `with_lists` passes the address of Silu's first phase, which has this type.
    unsafe { std::mem::transmute::<usize, Plan>(address as usize)(x, x, size, executor) }
}

aclrt::operators! {
    // SAFETY: these are the parameters of `plan_lists`.
    unsafe extern "aclnn" {
        /// # Safety
        /// `address` must be that of Silu's first phase.
        unsafe fn lists(
            inputs: &[&Tensor],
            scalars: &[Scalar],
            #[out] outputs: Option<&[&Tensor]>,
            #[out] x: &Tensor,
            address: u64,
        ) = aclnnLists;
    }
}

fn rig() -> aclrt::Result<Rig> {
    let emulator = Emulator::new();
    let library = emulator.library();
    let lookup = move |name: &std::ffi::CStr| match name.to_bytes() {
        b"aclnnListsGetWorkspaceSize" => NonNull::new(plan_lists as *mut c_void),
        b"aclnnLists" => library.symbol(c"aclnnSilu"),
        _ => library.symbol(name),
    };
    // SAFETY: CANN's names still give the emulator's functions, which `library` keeps.
    let runtime = Runtime::new(unsafe { Library::from_lookup("extended", lookup) })?;
    Ok(Rig { device: runtime.device(0)?, emulator, runtime })
}

fn with_lists(
    rig: &Rig,
    stream: &Stream,
    inputs: &[&Tensor],
    outputs: Option<&[&Tensor]>,
) -> aclrt::Result<()> {
    let silu = rig.runtime.library().symbol(c"aclnnSiluGetWorkspaceSize").unwrap();
    let address = silu.as_ptr().expose_provenance() as u64;
    let x = Tensor::new(&rig.device.buffer::<f32>(0)?, &[0])?;
    // SAFETY: the address is the one that `lists` asks for.
    unsafe { lists(stream, inputs, &[1.into(), true.into()], outputs, &x, address) }
}

#[test]
fn listed_tensors_are_destroyed_once_and_outlive_the_work() -> Outcome {
    let rig = rig()?;
    let stream = rig.device.stream()?;
    let pause = rig.emulator.pause(stream.as_raw());
    let (a, b) = (zeros(&rig.device, &[2])?, zeros(&rig.device, &[2])?);
    with_lists(&rig, &stream, &[&a, &a], Some(&[&b]))?;
    with_lists(&rig, &stream, &[], None)?;
    drop((a, b));
    assert_eq!(rig.emulator.live().device_allocations, 2);
    drop((pause, stream));
    rig.finish();
    Ok(())
}

#[test]
fn list_that_is_not_completed_frees_its_items() -> Outcome {
    let rig = rig()?;
    {
        let stream = rig.device.stream()?;
        let x = zeros(&rig.device, &[2])?;
        let foreign = zeros(&rig.runtime.device(1)?, &[2])?;
        assert_refused(with_lists(&rig, &stream, &[&x, &foreign], None), "device 1");
        let repeating = Tensor::strided(&x.buffer::<f32>()?, &[2], &[0], 0)?;
        assert_refused(
            with_lists(&rig, &stream, &[&x], Some(&[&x, &repeating])),
            "writes `outputs`",
        );
        for function in ["aclCreateTensorList", "aclCreateScalarList"] {
            rig.emulator.inject(Fault::call(function, sys::ACLNN_ERR_INNER));
            assert_refused(with_lists(&rig, &stream, &[&x, &x], None), function);
        }
    }
    rig.finish();
    Ok(())
}

#[test]
fn looking_up_mismatched_phases_does_not_change_a_declared_operator() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (stream, x) = (device.stream()?, tensor(device, &[3.0f32], &[1])?);
        static MISMATCHED: Operator = Operator::new("aclnnSiluGetWorkspaceSize", "aclnnMul");
        Invocation::with(&stream, &MISMATCHED, &mut |_| Ok(()))?;
        ops::mul(&stream, &x, &x, &x)?;
        assert_eq!(x.to_vec::<f32>()?, [9.0]);
        Ok(())
    });
}
