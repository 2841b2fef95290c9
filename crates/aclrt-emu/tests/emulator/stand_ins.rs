//! What a stand-in sees, and how it fails.

use std::alloc::Layout;
use std::ptr::null_mut;

use aclrt::sys::*;
use aclrt_emu::{Kernel, KernelType, register_kernel};

use crate::acl::{Acl, code, make, ok};

#[test]
fn stand_in_sees_its_arguments_blocks_and_attributes() {
    let layouts = [Layout::new::<u8>(), Layout::new::<[u32; 2]>(), Layout::new::<u64>()];
    Kernel::with_layouts("echo", &layouts).register(|call| {
        let [low, high] = call.arg::<[u32; 2]>(1)?;
        let timeout = call.attribute(ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT).ok_or("no timeout")?;
        call.write(
            call.address(2)?,
            &[call.arg(0)?, low as u8, high as u8, call.blocks() as u8, timeout as u8],
        )
    });
    let acl = Acl::new();
    let (kernel, mut out, mut byte, mut pair) =
        (acl.kernel("echo"), acl.buffer(5), 1_u8, [2_u32, 3]);
    let mut args = [(&raw mut byte).cast(), (&raw mut pair).cast(), (&raw mut out).cast()];
    let value = aclrtLaunchKernelAttrValue { timeout: 5 };
    let mut attribute = aclrtLaunchKernelAttr { id: ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, value };
    let mut config = aclrtLaunchKernelCfg { attrs: &mut attribute, numAttrs: 1 };
    ok!(
        acl,
        aclrtLaunchKernelWithArgsArray(
            kernel,
            65536 + 4,
            null_mut(),
            &mut config,
            args.as_mut_ptr()
        )
    );
    ok!(acl, aclrtSynchronizeStream(null_mut()));
    assert_eq!(acl.fetch(out, 5), [1, 2, 3, 4, 5]);

    let mut offset = 0;
    ok!(acl, aclrtFunctionGetParamInfo(kernel, 1, &mut offset, null_mut()));
    assert_eq!(offset, 4);
}

#[test]
fn error_panic_or_misread_argument_fails_the_kernel() {
    register_kernel("errs", &[8], |_| Err("bad tiling".into()));
    Kernel::new("panics", &[8]).kernel_type(KernelType::Cube).register(|_| panic!("index {}", 9));
    register_kernel("misreads", &[8], |call| call.arg::<u32>(0).map(drop));
    register_kernel("takes_more", &[8; 4], |_| Ok(()));
    let acl = Acl::new();
    let failures = [
        ("errs", 507035, "bad tiling"),
        ("panics", 507015, "panicked: index 9"),
        ("misreads", 507035, "has 8 bytes, and is read as 4"),
        ("takes_more", 507035, "take 32 bytes, and it was given 24"),
    ];
    for (name, expected, reason) in failures {
        acl.launch(null_mut(), name, null_mut(), 0, 0);
        assert_eq!(code!(acl, aclrtSynchronizeStream(null_mut())), expected);
        let message = acl.message();
        assert!(message.contains(name) && message.contains(reason), "{message}");
    }
}

#[test]
fn hidden_first_argument_must_be_the_sync_address() {
    Kernel::new("mixed", &[8]).hidden_sync_address().register(|call| {
        assert_eq!(call.arg::<u64>(0)?, 7);
        Ok(())
    });
    let acl = Acl::new();
    acl.launch(null_mut(), "mixed", make!(acl, aclrtGetHardwareSyncAddr()), 7, 0);
    ok!(acl, aclrtSynchronizeStream(null_mut()));
    acl.launch(null_mut(), "mixed", acl.buffer(8), 7, 0);
    assert_eq!(code!(acl, aclrtSynchronizeStream(null_mut())), 507035);
}

#[test]
fn compiler_reports_an_error_directive_and_lowers_names() {
    register_kernel("twice<float>", &[], |_| Ok(()));
    let acl = Acl::new();
    let compile = |source: &std::ffi::CStr| {
        let program = make!(
            acl,
            aclrtcCreateProg(source.as_ptr(), c"k.asc".as_ptr(), 0, null_mut(), null_mut())
        );
        ok!(acl, aclrtcAddNameExpr(program, c"twice<float>".as_ptr()));
        (
            program,
            code!(
                acl,
                aclrtcCompileProg(program, 1, [c"--npu-arch=dav-2201".as_ptr()].as_mut_ptr())
            ),
        )
    };
    let (broken, code) = compile(c"void twice();\n#error no tiling");
    let mut log = [0_u8; 64];
    ok!(acl, aclrtcGetCompileLog(broken, log.as_mut_ptr().cast()));
    assert_eq!(code, 176003);
    assert!(log.starts_with(b"k.asc:2:2: error: no tiling\0"));

    let ((program, code), mut lowered) = (compile(c"void twice();"), std::ptr::null());
    assert_eq!(code, 0);
    ok!(acl, aclrtcGetLoweredName(program, c"twice<float>".as_ptr(), &mut lowered));
    ok!(acl, aclrtBinaryGetFunction(acl.binary, lowered, &mut null_mut()));
}

#[test]
fn function_has_an_address_for_each_of_its_cores_in_a_context() {
    use KernelType::{AiCpu, Cube, Mix, Vector};

    let acl = Acl::new();
    let addresses = |function: usize| {
        let (mut cube, mut vector) = (null_mut(), null_mut());
        match code!(acl, aclrtGetFunctionAddr(function as _, &mut cube, &mut vector)) {
            0 => Ok([!cube.is_null(), !vector.is_null()]),
            code => Err(code),
        }
    };
    for (kind, expected) in [
        (Cube, Ok([true, false])),
        (Vector, Ok([false, true])),
        (Mix, Ok([true, true])),
        (AiCpu, Err(ACL_ERROR_RT_PARAM_INVALID)),
    ] {
        let name = format!("addressed {kind:?}");
        Kernel::new(&name, &[]).kernel_type(kind).register(|_| Ok(()));
        let function = acl.kernel(&name).addr();
        assert_eq!(addresses(function), expected);
        let elsewhere = std::thread::scope(|scope| scope.spawn(|| addresses(function)).join());
        assert_eq!(elsewhere.unwrap(), expected.and(Err(ACL_ERROR_RT_CONTEXT_NULL)));
    }
}
