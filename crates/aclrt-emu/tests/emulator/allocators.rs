//! The allocator that a program registers for a stream.

use std::ptr::{null_mut, without_provenance_mut};

use aclrt::sys::*;

use crate::acl::{Acl, Handle, code, ok};

extern "C" fn allocate(object: Handle, len: usize) -> Handle {
    object.wrapping_byte_add(len)
}

extern "C" fn advise(_: Handle, _: usize, address: Handle) -> Handle {
    address
}

extern "C" fn free(_: Handle, _: Handle) {}

extern "C" fn address(block: Handle) -> Handle {
    block.wrapping_byte_add(1)
}

#[test]
fn stream_keeps_a_copy_of_a_complete_descriptor() {
    let acl = Acl::new();
    let (stream, descriptor) = (acl.stream(), code!(acl, aclrtAllocatorCreateDesc()));
    let register = || code!(acl, aclrtAllocatorRegister(stream, descriptor));
    ok!(acl, aclrtAllocatorSetObjToDesc(descriptor, without_provenance_mut(100)));
    ok!(acl, aclrtAllocatorSetAllocFuncToDesc(descriptor, Some(allocate)));
    ok!(acl, aclrtAllocatorSetFreeFuncToDesc(descriptor, Some(free)));
    assert_eq!(register(), ACL_ERROR_INVALID_PARAM);
    ok!(acl, aclrtAllocatorSetGetAddrFromBlockFuncToDesc(descriptor, Some(address)));
    assert_eq!(register(), 0);
    ok!(acl, aclrtAllocatorSetAllocAdviseFuncToDesc(descriptor, Some(advise)));

    let (mut found, mut object, mut allocate, mut free, mut advise, mut address) =
        (null_mut(), null_mut(), None, None, None, None);
    ok!(
        acl,
        aclrtAllocatorGetByStream(
            stream,
            &mut found,
            &mut object,
            &mut allocate,
            &mut free,
            &mut advise,
            &mut address
        )
    );
    assert!(found == descriptor && free.is_some() && advise.is_none());
    // SAFETY: these are the functions above, which have no conditions.
    assert_eq!(unsafe { address.unwrap()(allocate.unwrap()(object, 20)) }.addr(), 121);

    assert_eq!(register(), 0);
    ok!(acl, aclrtAllocatorDestroyDesc(descriptor));
    let mut look_up = || {
        code!(
            acl,
            aclrtAllocatorGetByStream(
                stream,
                &mut found,
                null_mut(),
                null_mut(),
                null_mut(),
                &mut advise,
                null_mut()
            )
        )
    };
    assert_eq!(look_up(), 0);
    ok!(acl, aclrtAllocatorUnregister(stream));
    assert_eq!(look_up(), ACL_ERROR_INVALID_PARAM);
    assert!(advise.is_some());
}

#[test]
fn nothing_can_be_null() {
    let acl = Acl::new();
    let descriptor = code!(acl, aclrtAllocatorCreateDesc());
    let codes = [
        code!(acl, aclrtAllocatorSetObjToDesc(descriptor, null_mut())),
        code!(acl, aclrtAllocatorSetFreeFuncToDesc(descriptor, None)),
        code!(acl, aclrtAllocatorSetFreeFuncToDesc(null_mut(), Some(free))),
        code!(acl, aclrtAllocatorUnregister(null_mut())),
        code!(acl, aclrtAllocatorDestroyDesc(null_mut())),
    ];
    assert_eq!(codes, [ACL_ERROR_INVALID_PARAM; 5]);
}
