//! Data buffers, conversions, capabilities and core limits, as the vendor's source has them.

use std::ptr::{null, null_mut};

use aclrt::sys::*;
use aclrt_emu::{Emulator, Product, Release};

use crate::acl::{Acl, code, ok};

/// Calls a function whose last parameter is an output.
macro_rules! get {
    ($acl:expr, $function:ident($($argument:expr),*)) => {{
        let mut out = Default::default();
        match code!($acl, $function($($argument,)* &mut out)) {
            0 => Ok(out),
            code => Err(code),
        }
    }};
}

const CUBE: u32 = ACL_RT_DEV_RES_CUBE_CORE;
const VECTOR: u32 = ACL_RT_DEV_RES_VECTOR_CORE;

#[test]
fn data_buffer_holds_an_address_and_a_size() {
    let acl = Acl::new();
    let parts = |buffer: *const aclDataBuffer| {
        (code!(acl, aclGetDataBufferAddr(buffer)), code!(acl, aclGetDataBufferSizeV2(buffer)))
    };
    let (first, second) = (acl.buffer(8), acl.buffer(8));
    let buffer = code!(acl, aclCreateDataBuffer(first, 5 << 32));
    assert_eq!(parts(buffer), (first, 5 << 32));
    ok!(acl, aclUpdateDataBuffer(buffer, second, 8));
    assert_eq!((parts(buffer), parts(null())), ((second, 8), (null_mut(), 0)));
    ok!(acl, aclDestroyDataBuffer(buffer));
    assert_eq!(code!(acl, aclDestroyDataBuffer(null())), ACL_ERROR_INVALID_PARAM);
}

#[test]
fn type_sizes_are_the_vendors() {
    let acl = Acl::new();
    let kinds = [
        ACL_STRING,
        ACL_INT4,
        ACL_FLOAT8_E5M2,
        ACL_BF16,
        ACL_FLOAT,
        ACL_FLOAT4_E2M1,
        ACL_COMPLEX128,
    ];
    assert_eq!(kinds.map(|kind| code!(acl, aclDataTypeSize(kind))), [0, 1, 1, 2, 4, 8, 16]);
}

#[test]
fn halves_round_to_even_and_saturate() {
    let acl = Acl::new();
    for (value, bits) in [
        (1.625, 0x3e80),
        (2049.0, 0x6800),
        (2051.0, 0x6802),
        (6e-8, 1),
        (-0.0, 0x8000),
        (65520.0, 0x7bff),
        (f32::NEG_INFINITY, 0xfbff),
        (f32::NAN, 0x7bff),
    ] {
        assert_eq!(code!(acl, aclFloatToFloat16(value)), bits, "{value}");
    }
    let floats = [0x3e80, 0x7c00, 0xffff].map(|bits| code!(acl, aclFloat16ToFloat(bits)));
    assert_eq!(floats, [1.625, 65536.0, -131_008.0]);
}

#[test]
fn attributes_and_features_follow_the_product() {
    for (product, count, recent) in [(Product::AtlasA2, 3, 1), (Product::AtlasTraining, 1, 0)] {
        let (acl, mut list) = (Acl::with(Emulator::builder().product(product)), null());
        assert_eq!(get!(acl, aclGetCannAttributeList(&mut list)), Ok(count));
        // SAFETY: the list has `count` entries.
        assert_eq!(unsafe { *list.add(count - 1) }, ACL_CANN_ATTR_JIT_COMPILE);
        assert_eq!(get!(acl, aclGetCannAttribute(ACL_CANN_ATTR_BF16)), Ok(recent));
        assert_eq!(get!(acl, aclGetCannAttribute(3)), Err(ACL_ERROR_INVALID_PARAM));
        let update = ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV;
        assert_eq!(get!(acl, aclrtGetDeviceCapability(0, update)), Ok(recent));
        assert_eq!(
            get!(acl, aclrtGetDeviceCapability(2, update)),
            Err(ACL_ERROR_RT_INVALID_DEVICEID)
        );
    }
    let acl = Acl::new();
    assert_eq!(get!(acl, aclGetDeviceCapability(1, ACL_DEVICE_INFO_L2_SIZE)), Ok(192 << 20));
    assert_eq!(get!(acl, aclGetDeviceCapability(2, 0)), Err(ACL_ERROR_INVALID_PARAM));
}

#[test]
fn chips_of_one_architecture_are_compatible() {
    for &product in Product::ALL {
        let acl = Acl::with(Emulator::builder().product(product));
        let own = code!(acl, aclrtGetSocName());
        assert_eq!(get!(acl, aclrtCheckArchCompatibility(own)), Ok(1));
        let expected = matches!(product, Product::AtlasA2 | Product::AtlasA3).into();
        assert_eq!(get!(acl, aclrtCheckArchCompatibility(c"Ascend910B1".as_ptr())), Ok(expected));
        for name in [c"".as_ptr(), c"910B1".as_ptr(), null()] {
            assert_eq!(
                get!(acl, aclrtCheckArchCompatibility(name)),
                Err(ACL_ERROR_RT_PARAM_INVALID)
            );
        }
    }
}

#[test]
fn device_is_healthy_and_its_load_is_unknown() {
    let acl = Acl::new();
    let (mut status, mut load) = (ACL_RT_DEVICE_STATUS_END, aclrtUtilizationInfo::default());
    ok!(acl, aclrtQueryDeviceStatus(1, &mut status));
    ok!(acl, aclrtGetDeviceUtilizationRate(0, &mut load));
    assert_eq!((status, load.cubeUtilization), (ACL_RT_DEVICE_STATUS_NORMAL, -1));
    assert_eq!(get!(acl, aclrtQueryDeviceStatus(2)), Err(ACL_ERROR_RT_INVALID_DEVICEID));
    load.utilizationExtend = std::ptr::dangling_mut();
    assert_eq!(code!(acl, aclrtGetDeviceUtilizationRate(0, &mut load)), ACL_ERROR_INVALID_PARAM);
}

#[test]
fn error_details_depend_on_product_and_release() {
    for (product, release, supported) in [
        (Product::AtlasA2, Release::V9_1, true),
        (Product::AtlasA2, Release::V9_0, false),
        (Product::Atlas350, Release::V9_0, true),
        (Product::AtlasInference, Release::V9_2, false),
    ] {
        let acl = Acl::with(Emulator::builder().product(product).release(release));
        let mut info = aclrtErrorInfo { errorType: ACL_RT_ERROR_L2, ..Default::default() };
        let answer = (code!(acl, aclrtGetErrorVerbose(0, &mut info)), info.errorType);
        let refusal = (ACL_ERROR_RT_FEATURE_NOT_SUPPORT, ACL_RT_ERROR_L2);
        assert_eq!(answer, if supported { (0, ACL_RT_NO_ERROR) } else { refusal });
    }
}

#[test]
fn streams_limit_comes_before_its_devices() {
    let acl = Acl::new();
    let (stream, other) = (acl.stream(), acl.stream());
    let of_thread =
        || [CUBE, VECTOR].map(|kind| get!(acl, aclrtGetResInCurrentThread(kind)).unwrap());
    assert_eq!(of_thread(), [20, 40]);
    ok!(acl, aclrtSetDeviceResLimit(0, VECTOR, 8));
    ok!(acl, aclrtSetStreamResLimit(stream, CUBE, 2));
    assert_eq!(get!(acl, aclrtGetStreamResLimit(stream, VECTOR)), Ok(8));
    assert_eq!(of_thread(), [20, 8]);

    ok!(acl, aclrtUseStreamResInCurrentThread(stream));
    ok!(acl, aclrtUnuseStreamResInCurrentThread(other));
    assert_eq!(of_thread(), [2, 8]);
    ok!(acl, aclrtUnuseStreamResInCurrentThread(stream));
    ok!(acl, aclrtResetDeviceResLimit(0));
    assert_eq!(of_thread(), [20, 40]);
    ok!(acl, aclrtResetStreamResLimit(stream));
    assert_eq!(get!(acl, aclrtGetStreamResLimit(stream, CUBE)), Ok(20));
}

#[test]
fn limit_needs_an_open_device_with_that_many_cores_and_ends_with_it() {
    let acl = Acl::new();
    assert_eq!(code!(acl, aclrtSetDeviceResLimit(0, CUBE, 21)), ACL_ERROR_RT_PARAM_INVALID);
    assert_eq!(code!(acl, aclrtSetDeviceResLimit(0, 2, 1)), ACL_ERROR_RT_PARAM_INVALID);
    assert_eq!(code!(acl, aclrtSetDeviceResLimit(1, CUBE, 1)), ACL_ERROR_RT_DEV_SETUP_ERROR);
    ok!(acl, aclrtSetDeviceResLimit(0, CUBE, 1));
    ok!(acl, aclrtResetDevice(0));
    ok!(acl, aclrtSetDevice(0));
    assert_eq!(get!(acl, aclrtGetDeviceResLimit(0, CUBE)), Ok(20));
}
