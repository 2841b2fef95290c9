//! Where kernels come from, and what they report.

use std::ffi::c_void;
use std::ptr;

use aclrt::{AiCpuMode, BinaryOptions, CoreType, Feature, KernelType, LaunchPath};
use aclrt_emu::{Emulator, Fault, Kernel as StandIn, KernelType as Emulated, Release};

use super::{load, spy};
use crate::common::{assert_refused, emulate};

#[test]
fn each_type_is_reported_and_ai_cpu_kernels_take_packed_arguments() {
    emulate(Emulator::builder(), |rig| {
        for (emulated, kind, path) in [
            (Emulated::AiCore, KernelType::AiCore, LaunchPath::ArgsArray),
            (Emulated::Cube, KernelType::Cube, LaunchPath::ArgsArray),
            (Emulated::Vector, KernelType::Vector, LaunchPath::ArgsArray),
            (Emulated::Mix, KernelType::Mix, LaunchPath::ArgsArray),
            (Emulated::AiCpu, KernelType::AiCpu, LaunchPath::HostArgs),
        ] {
            let stand_in = StandIn::new("typed", &[8]).kernel_type(emulated);
            stand_in.register(|_| Ok(()));
            let lazy = BinaryOptions::new().lazy(true);
            let kernel = rig.device.load_binary_with(&aclrt_emu::image(), lazy)?.kernel("typed")?;
            assert_eq!((kernel.kernel_type()?, kernel.launch_path()), (kind, path));
        }
        Ok(())
    });
}

#[test]
fn failure_to_read_metadata_does_not_turn_the_checks_off() {
    aclrt_emu::register_kernel("unreadable", &[8], |_| Ok(()));
    emulate(Emulator::builder(), |rig| {
        for function in ["aclrtFunctionGetParamCount", "aclrtFunctionGetParamInfo"] {
            rig.emulator.inject(Fault::call(function, 507_000));
            assert_refused(load(&rig.device, "unreadable"), function);
        }
        Ok(())
    });
}

#[test]
fn linked_function_is_named_checked_and_launched() {
    static FUNCTION: u8 = 0;
    let address: *const c_void = (&raw const FUNCTION).cast();
    let stand_in = StandIn::new("linked", &[4]).symbol(address);
    let seen = spy(stand_in, |call| call.arg::<u32>(0));
    emulate(Emulator::builder(), |rig| {
        assert!(rig.device.supports(Feature::LinkedKernels));
        let stream = rig.device.stream()?;
        // SAFETY: the address is static. The stand-in takes one `u32`.
        unsafe {
            let kernel = rig.device.linked_kernel(address)?;
            assert_refused(stream.launch(&kernel, 1, ()), "`linked` takes 1 argument,");
            stream.launch(&kernel, 1, (7_u32,))?;
            for other in [ptr::null(), address.wrapping_byte_add(1)] {
                assert_refused(rig.device.linked_kernel(other), "not the address of");
            }
        }
        stream.synchronize()?;
        assert_eq!(seen.try_recv()?, 7);
        Ok(())
    });
    emulate(Emulator::builder().release(Release::V9_0), |rig| {
        // SAFETY: the address is static.
        assert_refused(unsafe { rig.device.linked_kernel(address) }, "CANN 9.1.0");
        assert!(!rig.device.supports(Feature::LinkedKernels));
        Ok(())
    });
}

#[test]
fn load_options_apply_only_where_the_runtime_takes_them() {
    emulate(Emulator::builder(), |rig| {
        let (device, image) = (&rig.device, aclrt_emu::image());
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, &image)?;
        for core_type in [CoreType::AiCore, CoreType::Cube, CoreType::Vector] {
            let options = BinaryOptions::new().core_type(core_type);
            device.load_binary_with(&image, options)?;
            assert_refused(device.load_binary_file_with(&file, options), "`core_type`");
        }
        for mode in [AiCpuMode::BuiltIn, AiCpuMode::Custom] {
            let options = BinaryOptions::new().ai_cpu(mode);
            device.load_binary_file_with(&file, options)?;
            assert_refused(device.load_binary_with(&image, options), "`ai_cpu`");
        }
        assert_eq!(rig.emulator.calls_to("aclrtBinaryLoadFromData"), 3);
        assert_eq!(rig.emulator.calls_to("aclrtBinaryLoadFromFile"), 2);
        Ok(())
    });
}

#[test]
fn kernel_and_buffers_must_be_on_the_streams_device() {
    emulate(Emulator::builder(), |rig| {
        let (kernels, other) = (rig.kernels(), rig.runtime.device(1)?);
        let (here, there) = (rig.device.zeroed(8)?, other.zeroed(8)?);
        let foreign_buffer = kernels.scale(&rig.device.stream()?, &here, &there, 1.0);
        assert_refused(foreign_buffer, "device 1 cannot be used with device 0");
        let foreign_kernel = kernels.scale(&other.stream()?, &there, &there, 1.0);
        assert_refused(foreign_kernel, "device 0 cannot be used with device 1");
        Ok(())
    });
}

#[test]
fn refused_image_suggests_a_core_type_where_one_may_be_needed() {
    for (release, suggests) in [(Release::V9_0, true), (Release::V9_1, false)] {
        emulate(Emulator::builder().release(release), |rig| {
            let code = aclrt::sys::ACL_ERROR_RT_PARAM_INVALID;
            rig.emulator.inject(Fault::call("aclrtBinaryLoadFromData", code));
            let error = rig.device.load_binary(&aclrt_emu::image()).unwrap_err();
            assert_eq!(error.to_string().contains("`BinaryOptions::core_type`"), suggests);
            Ok(())
        });
    }
}
