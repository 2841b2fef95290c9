//! Data buffers, the sizes of element types, and half precision. None of them needs a device.

use std::ffi::c_void;
use std::ptr;

use aclrt::f16;
use aclrt::sys::*;

use super::entry::stateless_entry_points;
use crate::code;

struct DataBuffer {
    address: *mut c_void,
    len: usize,
}

/// # Safety
/// `buffer` is null, or is from `aclCreateDataBuffer` and has not been destroyed.
pub(crate) unsafe fn parts(buffer: *const aclDataBuffer) -> (*mut c_void, usize) {
    // SAFETY: as the caller promises.
    let buffer = unsafe { buffer.cast::<DataBuffer>().as_ref() };
    buffer.map_or((ptr::null_mut(), 0), |buffer| (buffer.address, buffer.len))
}

/// Gives a buffer new content, or destroys it.
///
/// # Safety
/// As for [`parts`], and no other thread is using the buffer.
unsafe fn replace(buffer: *const aclDataBuffer, content: Option<DataBuffer>) -> aclError {
    let buffer = buffer.cast::<DataBuffer>().cast_mut();
    match content {
        _ if buffer.is_null() => return code::INVALID_PARAM,
        // SAFETY: as the caller promises.
        Some(content) => unsafe { buffer.write(content) },
        // SAFETY: as the caller promises, so it is a box.
        None => drop(unsafe { Box::from_raw(buffer) }),
    }
    ACL_SUCCESS
}

fn type_size(kind: aclDataType) -> usize {
    match kind {
        ACL_STRING | ACL_DT_UNDEFINED => 0,
        ACL_UINT1 | ACL_INT4 | ACL_BOOL | ACL_INT8 | ACL_UINT8 => 1,
        ACL_HIFLOAT8..=ACL_FLOAT8_E8M0 => 1,
        ACL_FLOAT16 | ACL_INT16 | ACL_UINT16 | ACL_BF16 => 2,
        ACL_FLOAT | ACL_INT32 | ACL_UINT32 | ACL_COMPLEX32 => 4,
        ACL_COMPLEX128 => 16,
        // The vendor gives this for all other types too, those of 4 and 6 bits among them.
        _ => 8,
    }
}

/// The vendor's halves have no infinity and no NaN. What would become one becomes the largest value.
fn to_half(value: f32) -> aclFloat16 {
    let half = f16::from_f32(value);
    if half.is_finite() { half } else { f16::MAX.copysign(half) }.to_bits()
}

/// The vendor reads the highest exponent as an ordinary exponent, so infinity is 65536.
fn from_half(bits: aclFloat16) -> f32 {
    const EXPONENT_STEP: u16 = 1 << 10;
    match f16::from_bits(bits) {
        half if half.is_finite() => half.to_f32(),
        _ => 2.0 * f16::from_bits(bits - EXPONENT_STEP).to_f32(),
    }
}

stateless_entry_points! {
    ENTRIES:
    aclCreateDataBuffer(address: *mut c_void, len: usize) -> *mut aclDataBuffer
        => Box::into_raw(Box::new(DataBuffer { address, len })).cast();
    aclUpdateDataBuffer(buffer: *mut aclDataBuffer, address: *mut c_void, len: usize) -> aclError
        => replace(buffer, Some(DataBuffer { address, len }));
    aclDestroyDataBuffer(buffer: *const aclDataBuffer) -> aclError => replace(buffer, None);
    aclGetDataBufferAddr(buffer: *const aclDataBuffer) -> *mut c_void => parts(buffer).0;
    aclGetDataBufferSizeV2(buffer: *const aclDataBuffer) -> usize => parts(buffer).1;
    aclDataTypeSize(kind: aclDataType) -> usize => type_size(kind);
    aclFloatToFloat16(value: f32) -> aclFloat16 => to_half(value);
    aclFloat16ToFloat(bits: aclFloat16) -> f32 => from_half(bits);
}
