//! Host memory that is pinned or mapped by registering it.

use std::ptr::null_mut;

use aclrt::sys::*;
use aclrt_emu::{Emulator, FindingKind, Product, Release};

use crate::acl::{Acl, Handle, code, make, ok};

fn device_pointer(acl: &Acl, host: Handle) -> Result<Handle, aclError> {
    let mut address = null_mut();
    match code!(acl, aclrtHostGetDevicePointer(host, &mut address, 0)) {
        0 => Ok(address),
        code => Err(code),
    }
}

#[test]
fn kernel_reaches_pageable_memory_at_its_device_address() {
    let (mut bytes, acl) = ([1_u8; 8], Acl::new());
    let (host, mut device) = (bytes.as_mut_ptr().cast(), null_mut());
    ok!(acl, aclrtHostRegister(host, 8, ACL_HOST_REGISTER_MAPPED, &mut device));
    assert_eq!(device_pointer(&acl, host), Ok(device));
    acl.launch(null_mut(), "write", device.wrapping_byte_add(2), 3, 9);
    acl.launch(null_mut(), "read", device, 8, 0);
    ok!(acl, aclrtSynchronizeDevice());
    ok!(acl, aclrtHostUnregister(host));
    assert_eq!(acl.fetch(host, 8), [1, 1, 9, 9, 9, 1, 1, 1]);
    acl.launch(null_mut(), "read", device, 8, 0);
    assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
}

#[test]
fn both_addresses_of_pinned_memory_are_the_same_bytes() {
    let acl = Acl::new();
    let host = make!(acl, aclrtMallocHost(64)).wrapping_byte_add(16);
    ok!(acl, aclrtHostRegisterV2(host, 8, ACL_HOST_REG_MAPPED));
    acl.launch(null_mut(), "write", device_pointer(&acl, host).unwrap(), 8, 9);
    assert_eq!(acl.found(), []);
    assert_eq!(acl.fetch(host, 8), [9; 8]);
    assert_eq!(acl.found(), [FindingKind::Race]);
}

#[test]
fn freeing_pinned_memory_ends_its_device_address() {
    let acl = Acl::new();
    let host = make!(acl, aclrtMallocHost(8));
    ok!(acl, aclrtHostRegisterV2(host, 8, ACL_HOST_REG_MAPPED));
    let device = device_pointer(&acl, host).unwrap();
    ok!(acl, aclrtFreeHost(host));
    acl.launch(null_mut(), "read", device, 8, 0);
    assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
    ok!(acl, aclrtHostUnregister(host));
}

#[test]
fn copy_of_registered_memory_is_queued_and_must_be_waited_for() {
    let (mut bytes, acl) = ([1_u8; 8], Acl::new());
    let (host, stream) = (bytes.as_mut_ptr().cast(), acl.stream());
    ok!(acl, aclrtHostRegisterV2(host, 8, ACL_HOST_REG_PINNED));
    assert_eq!(code!(acl, aclrtFreeHost(host)), ACL_ERROR_RT_PARAM_INVALID);
    acl.run_in_order(stream, || acl.copy(stream, host, acl.buffer(8), 8));
    ok!(acl, aclrtHostUnregister(host));
    assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
    assert_eq!(bytes, [0; 8]);
}

#[test]
fn ranges_cannot_overlap_and_are_known_by_their_start() {
    let (mut bytes, acl) = ([0_u8; 32], Acl::new());
    let host: Handle = bytes.as_mut_ptr().cast();
    let at = |offset| host.wrapping_byte_add(offset);
    let register = |start, len| code!(acl, aclrtHostRegisterV2(start, len, ACL_HOST_REG_MAPPED));
    assert_eq!([register(at(8), 8), register(at(16), 8)], [0, 0]);
    for (offset, len) in [(0, 9), (23, 2), (0, 32)] {
        assert_eq!(register(at(offset), len), ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    }
    assert_eq!(register(at(0), 0), ACL_ERROR_INVALID_PARAM);
    assert_eq!(register(acl.buffer(8), 8), ACL_ERROR_RT_PARAM_INVALID);
    assert_eq!(code!(acl, aclrtHostUnregister(at(9))), ACL_ERROR_HOST_MEMORY_NOT_REGISTERED);
    ok!(acl, aclrtHostUnregister(at(8)));
    assert_eq!(register(at(0), 9), 0);
}

#[test]
fn codes_follow_the_release_and_the_product() {
    const INVALID: aclError = ACL_ERROR_RT_PARAM_INVALID;
    const UNSUPPORTED: aclError = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
    for (release, product, unmapped, read_only, mapped) in [
        (Release::V8_5, Product::AtlasTraining, Ok(null_mut()), INVALID, UNSUPPORTED),
        (Release::V9_0, Product::AtlasTraining, Ok(null_mut()), INVALID, 0),
        (Release::V9_1, Product::AtlasInference, Err(INVALID), UNSUPPORTED, UNSUPPORTED),
    ] {
        let acl = Acl::with(Emulator::builder().release(release).product(product));
        let host = make!(acl, aclrtMallocHost(8));
        let register = |flags| code!(acl, aclrtHostRegisterV2(host, 8, flags));
        assert_eq!(device_pointer(&acl, host), unmapped);
        let codes = [0, ACL_HOST_REG_READONLY, ACL_HOST_REG_MAPPED].map(register);
        assert_eq!(codes, [INVALID, read_only, mapped]);
    }
}
