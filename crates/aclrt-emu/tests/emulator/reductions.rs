//! Copies that combine their source with their destination.

use std::ptr::null_mut;

use aclrt::sys::*;
use aclrt_emu::{Emulator, FindingKind, Product};
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

use crate::acl::{Acl, code, ok};

const SUM: u32 = ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM;
const MAX: u32 = ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX;
const MIN: u32 = ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN;

fn reduced<T: Pod>(how: u32, kind: aclDataType, operands: [&[T]; 2]) -> Vec<T> {
    let (acl, len) = (Acl::new(), size_of_val(operands[0]));
    let [to, from] = operands.map(|values| {
        let buffer = acl.buffer(len);
        ok!(acl, aclrtMemcpy(buffer, len, values.as_ptr().cast(), len, ACL_MEMCPY_DEFAULT));
        buffer
    });
    ok!(acl, aclrtReduceAsync(to, from, len as u64, how, kind, null_mut(), null_mut()));
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!(acl.fetch(from, len), cast_slice::<T, u8>(operands[1]));
    pod_collect_to_vec(&acl.fetch(to, len))
}

#[test]
fn elements_are_combined_as_their_type() {
    assert_eq!(reduced(SUM, ACL_FLOAT, [&[1.5_f32, 2.0], &[0.25, -3.0]]), [1.75, -1.0]);
    assert_eq!(reduced(MAX, ACL_INT8, [&[-1_i8, 5], &[1, -7]]), [1, 5]);
    assert_eq!(reduced(MIN, ACL_INT16, [&[-1_i16, 300], &[1, 7]]), [-1, 7]);
    assert_eq!(reduced(SUM, ACL_FLOAT16, [&[0x3c00_u16], &[0x4000]]), [0x4200]);
    assert_eq!(reduced(SUM, ACL_BF16, [&[0x3f80_u16], &[0x4000]]), [0x4040]);
    let long: Vec<i32> = (0..270_000).collect();
    assert!(reduced(SUM, ACL_INT32, [&long, &long]).into_iter().eq(long.iter().map(|x| 2 * x)));
}

#[test]
fn reduction_is_checked_like_other_work() {
    let acl = Acl::new();
    let (to, from, first, second) = (acl.buffer(8), acl.buffer(8), acl.stream(), acl.stream());
    acl.run_in_order(second, || {
        acl.fill(first, from, 8, 1);
        ok!(acl, aclrtReduceAsync(to, from, 8, SUM, ACL_INT32, second, null_mut()));
    });
    ok!(acl, aclrtReduceAsync(to, acl.buffer(4), 8, SUM, ACL_INT32, second, null_mut()));
    assert_eq!(acl.found(), [FindingKind::Race, FindingKind::OutOfBounds]);
}

#[test]
fn kinds_and_types_follow_the_product() {
    use Product::*;
    for (product, offset, len, how, kind, expected) in [
        (AtlasA2, 0, 0, SUM, ACL_FLOAT, ACL_ERROR_RT_PARAM_INVALID),
        (AtlasA2, 0, (4 << 30) + 4, SUM, ACL_FLOAT, ACL_ERROR_RT_PARAM_INVALID),
        (AtlasA2, 0, 4, 9, ACL_FLOAT, ACL_ERROR_RT_PARAM_INVALID),
        (AtlasA2, 2, 4, SUM, ACL_FLOAT, ACL_ERROR_RT_ADDR_UNALIGNED),
        (AtlasA2, 0, 8, SUM, ACL_DOUBLE, ACL_ERROR_INVALID_PARAM),
        (AtlasA2, 0, 4, SUM, ACL_UINT32, ACL_ERROR_RT_FEATURE_NOT_SUPPORT),
        (Atlas350, 0, 4, SUM, ACL_UINT32, 0),
        (AtlasInference, 2, 4, SUM, ACL_FLOAT16, 0),
        (AtlasInference, 0, 4, MAX, ACL_FLOAT, ACL_ERROR_RT_PARAM_INVALID),
        (AtlasTraining, 0, 4, SUM, ACL_FLOAT16, ACL_ERROR_RT_FEATURE_NOT_SUPPORT),
    ] {
        let acl = Acl::with(Emulator::builder().product(product));
        let (to, from) = (acl.buffer(8).wrapping_byte_add(offset), acl.buffer(8));
        let code = code!(acl, aclrtReduceAsync(to, from, len, how, kind, null_mut(), null_mut()));
        assert_eq!(code, expected, "{product:?}, {len} bytes, reduction {how}, type {kind}");
    }
}
