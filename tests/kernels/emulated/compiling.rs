//! The run-time compiler on each product and release.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use aclrt::{CoreType, Error, ErrorCode, Feature, sys};
use aclrt_emu::{Emulator, Fault, Product, Release};

use crate::common::{Outcome, Rig, assert_refused, emulate, kernels};

#[test]
fn every_product_and_release_has_an_architecture_and_runs_the_example_kernels() {
    for (product, architecture, compiles) in [
        (Product::AtlasInference, "dav-2002", false),
        (Product::AtlasTraining, "dav-1001", false),
        (Product::Atlas200I500A2, "dav-3002", false),
        (Product::AtlasA2, "dav-2201", true),
        (Product::AtlasA3, "dav-2201", true),
        (Product::Atlas350, "dav-3510", true),
    ] {
        for &release in Release::ALL {
            emulate(Emulator::builder().product(product).release(release), |rig| {
                assert_eq!(rig.device.architecture()?, architecture);
                let compiles =
                    compiles && (product != Product::Atlas350 || release >= Release::V9_1);
                assert_eq!(rig.device.supports(Feature::RuntimeCompilation), compiles);
                let x = rig.device.buffer_from(&[1.0; 3])?;
                rig.kernels().add(&rig.device.stream()?, &x, &x, &x)?;
                assert_eq!(x.to_vec()?, [2.0; 3]);
                assert_eq!(rig.emulator.calls_to("aclrtcCompileProg"), u64::from(compiles));
                Ok(())
            });
        }
    }
}

#[test]
fn product_without_the_compiler_can_only_compile_for_another() {
    emulate(Emulator::builder().product(Product::AtlasInference), |rig| {
        assert_refused(rig.device.compile(&kernels::source()), "ahead of time");
        let for_a2 = kernels::source().option("--npu-arch=dav-2201");
        assert!(!rig.device.compile(&for_a2)?.image().is_empty());
        Ok(())
    });
}

#[test]
fn installation_without_the_compiler_names_its_library() {
    emulate(Emulator::builder().without("aclrtcCreateProg"), |rig| {
        assert_refused(rig.device.compile(&kernels::source()), "libacl_rtc.so");
        assert!(!rig.device.supports(Feature::RuntimeCompilation));
        Ok(())
    });
}

#[test]
fn older_compiler_lacks_only_name_expressions() {
    let older = Emulator::builder().without("aclrtcAddNameExpr");
    emulate(older.without("aclrtcGetLoweredName"), |rig| {
        assert_eq!(rig.device.compile(&kernels::source())?.log(), "");
        let named = rig.device.compile(&kernels::source().instantiate("add"));
        assert_refused(named, "aclrtcAddNameExpr is not supported");
        Ok(())
    });
}

#[test]
fn each_failing_step_is_reported_and_leaks_no_program() {
    emulate(Emulator::builder(), |rig| {
        for function in [
            "aclrtGetDeviceInfo",
            "aclrtcCreateProg",
            "aclrtcAddNameExpr",
            "aclrtcCompileProg",
            "aclrtcGetBinDataSize",
            "aclrtcGetBinData",
            "aclrtcGetLoweredName",
        ] {
            let code = sys::ACL_ERROR_RTC_FAILURE;
            rig.emulator.inject(Fault::call(function, code));
            let source = kernels::source().instantiate("add");
            let error = rig.device.compile(&source).unwrap_err();
            assert!(error.to_string().contains(function), "{error}");
            assert_eq!(error.code(), Some(ErrorCode::new(code)));
            assert_eq!(rig.emulator.live().programs, 0);
        }
        Ok(())
    });
}

#[test]
fn unreadable_log_does_not_hide_a_compile_error() {
    emulate(Emulator::builder(), |rig| {
        let fault = Fault::call("aclrtcGetCompileLog", sys::ACL_ERROR_RTC_FAILURE);
        rig.emulator.inject(fault);
        let outcome = rig.device.compile(&aclrt::Source::new("a.asc", "#error"));
        assert!(matches!(outcome, Err(Error::Compile { log, failure, .. })
            if log.contains("could not be read")
                && failure.code.get() == sys::ACL_ERROR_RTC_COMPILATION));
        Ok(())
    });
}

#[test]
fn compiled_kernels_are_loaded_for_the_cores_that_their_source_names() -> Outcome {
    static MAGIC: AtomicU32 = AtomicU32::new(0);
    /// # Safety
    ///
    /// The first of `options` must be the magic.
    unsafe extern "C" fn note_magic(
        _: *const c_void,
        _: usize,
        options: *const sys::aclrtBinaryLoadOptions,
        _: *mut sys::aclrtBinHandle,
    ) -> i32 {
        // SAFETY: the caller vouches for the option.
        MAGIC.store(unsafe { (*(*options).options).value.magic }, Relaxed);
        sys::ACL_ERROR_RT_INTERNAL_ERROR
    }
    // SAFETY: the replacement has the function's signature.
    let rig = unsafe { Rig::replacing(&[(c"aclrtBinaryLoadFromData", note_magic as _)]) };
    for (marks, core_type, magic) in [
        ("__vector__", CoreType::Vector, sys::ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE),
        ("__cube__", CoreType::Cube, sys::ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE),
        ("__mix__(1, 2)", CoreType::AiCore, sys::ACL_RT_BINARY_MAGIC_ELF_AICORE),
    ] {
        let text = format!("__global__ {marks} void idle() {{}}");
        let compiled = rig.device.compile(&aclrt::Source::new("idle.asc", text))?;
        assert_refused(compiled.load(&rig.device), "aclrtBinaryLoadFromData");
        assert_eq!((compiled.core_type(), MAGIC.load(Relaxed)), (core_type, magic));
    }
    assert_eq!(rig.device.compile(&kernels::source())?.core_type(), CoreType::Vector);
    rig.finish();
    Ok(())
}
