//! The first operator of a process, and operators that a product lacks.

use aclrt::{ErrorCode, ops};
use aclrt_emu::{Emulator, Product, Release};

use crate::common::{Rig, emulate};
use crate::zeros;

#[test]
fn generated_operator_can_come_first_and_the_library_starts_once() {
    emulate(Emulator::builder().release(Release::V8_5), |Rig { emulator, runtime, .. }| {
        for index in 0..2 {
            let device = runtime.device(index)?;
            let (x, gamma) = (zeros(&device, &[1, 4])?, zeros(&device, &[4])?);
            let (out, rstd) = (zeros(&device, &[1, 4])?, zeros(&device, &[1, 1])?);
            ops::rms_norm(&device.stream()?, &x, &gamma, 0.25, &out, &rstd)?;
            assert_eq!(rstd.to_vec::<f32>()?, [2.0]);
        }
        assert_eq!(emulator.calls_to("aclnnInit"), 1);
        Ok(())
    });
}

#[test]
fn operator_that_the_product_lacks_says_what_to_check() {
    emulate(Emulator::builder().product(Product::Atlas200I500A2), |Rig { device, .. }| {
        let x = zeros(device, &[4])?;
        let error = ops::silu(&device.stream()?, &x, &x).unwrap_err();
        assert_eq!(error.code(), Some(ErrorCode::OPERATOR_NO_KERNEL));
        assert!(error.to_string().contains("supports the product"), "{error}");
        Ok(())
    });
}
