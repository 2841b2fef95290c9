//! Allocating, slicing, casting and adopting.

use std::ops::Bound;
use std::ptr;

use aclrt::bytemuck::Zeroable;
use aclrt::{AllocationPolicy, Error, Exhausted};
use bytemuck::Pod;

use crate::common::{Outcome, assert_refused, device};
use crate::counting;

#[test]
#[serial_test::serial]
fn new_buffers_hold_what_they_were_made_from() -> Outcome {
    let device = device();
    assert_eq!(device.buffer_from(&counting(999))?.to_vec()?, counting(999));
    assert_eq!(device.zeroed::<u64>(3)?.to_vec()?, [0; 3]);
    assert_eq!(*device.pinned_from(&[1.5f32, 2.5])?.read()?, [1.5, 2.5]);
    assert_eq!(*device.pinned_zeroed::<u64>(3)?.read()?, [0; 3]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn ordinary_and_huge_pages_both_hold_data() -> Outcome {
    let device = device();
    for policy in [AllocationPolicy::HugeFirst, AllocationPolicy::NormalOnly] {
        let buffer = device.buffer_with::<u32>(5, policy)?;
        buffer.copy_from_slice(&counting(5))?;
        assert_eq!(buffer.to_vec()?, counting(5));
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn slices_share_and_outlive_their_buffer() -> Outcome {
    let buffer = device().buffer_from(&counting(6))?;
    let (middle, all) = (buffer.slice(1..5)?.slice(1..=2)?, buffer.slice(..)?);
    drop(buffer);
    middle.copy_from_slice(&[8, 9])?;
    assert_eq!(all.to_vec()?, [1, 2, 8, 9, 5, 6]);
    let tail = all.slice((Bound::Excluded(3), Bound::Unbounded))?;
    assert_eq!(tail.to_vec()?, [5, 6]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_range_outside_the_buffer_gives_its_numbers() -> Outcome {
    let device = device();
    let (buffer, host) = (device.buffer::<u32>(4)?, device.pinned_zeroed::<u32>(4)?);
    assert_refused(buffer.slice(2..5), "2..5 does not fit 4 elements");
    assert_refused(host.slice(5..), "5..4 does not fit 4 elements");
    assert_refused(buffer.slice(1..3)?.slice(..3), "0..3 does not fit 2 elements");
    let backwards = (Bound::Included(3), Bound::Excluded(2));
    assert_refused(buffer.slice(backwards), "3..2");
    assert_refused(host.slice(..=usize::MAX), &format!("0..{}", usize::MAX));
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_size_overflow_gives_both_factors() -> Outcome {
    let device = device();
    // One product wraps, and the other only exceeds `isize::MAX`.
    for len in [usize::MAX / 2, usize::MAX / 8] {
        let words = format!("{len} elements of 8 bytes");
        assert_refused(device.buffer::<u64>(len), &words);
        assert_refused(device.zeroed::<u64>(len), &words);
        assert_refused(device.pinned_zeroed::<u64>(len), &words);
        assert_refused(device.stream()?.scratch::<u64>(len), &words);
        assert_refused(device.growable_buffer::<u64>(len), &words);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn more_than_the_device_has_is_out_of_memory() -> Outcome {
    let device = device();
    let len = device.memory()?.total * 2;
    for outcome in [device.buffer::<u8>(len), device.stream()?.scratch(len)] {
        let Err(Error::OutOfResources { resource, .. }) = outcome else {
            panic!("{outcome:?}");
        };
        assert_eq!(resource, Exhausted::Memory);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_cast_sees_the_same_bytes() -> Outcome {
    let device = device();
    let buffer = device.buffer_from(&[1.0f32, -2.0])?;
    let bits = [1.0f32.to_bits(), (-2.0f32).to_bits()];
    assert_eq!(buffer.cast::<u32>()?.to_vec()?, bits);
    buffer.cast::<u8>()?.slice(4..)?.fill(0)?;
    assert_eq!(buffer.to_vec()?, [1.0, 0.0]);

    let host = device.pinned_zeroed::<u8>(8)?;
    host.cast::<u32>()?.write()?[1] = u32::from_ne_bytes([1, 2, 3, 4]);
    assert_eq!(*host.read()?, [0, 0, 0, 0, 1, 2, 3, 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn a_cast_needs_whole_aligned_elements() -> Outcome {
    let device = device();
    let (buffer, host) = (device.buffer::<u8>(10)?, device.pinned_zeroed::<u8>(10)?);
    assert_refused(buffer.cast::<u32>(), "10 bytes to `u32`, whose size is 4");
    assert_refused(buffer.cast::<()>(), "whose size is 0");
    assert_refused(buffer.slice(2..)?.cast::<u32>(), "alignment of 4");
    assert_refused(host.slice(2..)?.cast::<u64>(), "alignment of 8");
    assert_eq!(host.slice(1..1)?.cast::<u64>()?.read()?.len(), 0);
    Ok(())
}

#[test]
#[serial_test::serial]
fn pinned_memory_suits_a_page_aligned_type() -> Outcome {
    #[derive(Clone, Copy)]
    #[repr(C, align(4096))]
    struct Page([u8; 4096]);
    // SAFETY: a page is only bytes, and has no padding.
    unsafe impl Zeroable for Page {}
    // SAFETY: as above.
    unsafe impl Pod for Page {}

    let device = device();
    let (pages, buffer) = (device.pinned_zeroed::<Page>(2)?, device.buffer(2)?);
    assert!(pages.as_raw().is_aligned());
    pages.write()?[1].0[4095] = 7;
    device.stream()?.upload(&pages, &buffer)?;
    assert_eq!(buffer.cast::<u8>()?.slice(8190..)?.to_vec()?, [0, 7]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn adopted_memory_is_used_in_place_and_not_freed() -> Outcome {
    let device = device();
    let (owner, stream) = (device.buffer_from(&counting(4))?, device.stream()?);
    // SAFETY: `owner` has these elements, and outlives `adopted` and the work on it.
    let adopted = unsafe { device.adopt_buffer(owner.as_raw().wrapping_add(1), 2) }?;
    stream.fill(&adopted, 0)?;
    assert_eq!(adopted.to_vec()?, [0, 0]);
    drop(adopted);
    stream.synchronize()?;
    assert_eq!(owner.to_vec()?, [1, 0, 0, 4]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn only_an_empty_buffer_is_adopted_at_null() -> Outcome {
    let device = device();
    // SAFETY: the memory is never used: one call is refused, and the other has no elements.
    let adopt = |len| unsafe { device.adopt_buffer::<u32>(ptr::null_mut(), len) };
    assert_refused(adopt(3), "3 elements at a null address");
    assert!(adopt(0)?.to_vec()?.is_empty());
    Ok(())
}
