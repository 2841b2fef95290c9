//! The functions of `include/aclrt_emu.h`.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use crate::api::args::{FromC, Ptr, as_pointer};
use crate::{KernelCall, KernelResult, code};

type Kernel = unsafe extern "C" fn(*const KernelCall, *mut c_void) -> c_int;

/// Runs an accessor, and prints its error, which a C caller would only get as a number.
fn status(call: Option<&KernelCall>, access: impl FnOnce(&KernelCall) -> KernelResult) -> c_int {
    let Some(call) = call else {
        return code::INVALID_PARAM;
    };
    access(call).map_or_else(
        |error| {
            eprintln!("aclrt-emu: {error}");
            code::PARAM_INVALID
        },
        |()| 0,
    )
}

/// # Safety
/// `name` is null or a string, and `sizes` is null or has `count` entries. `kernel` may be called
/// with `data` from any thread, for as long as the process lasts.
#[unsafe(no_mangle)]
unsafe extern "C" fn aclrtEmuRegisterKernel(
    name: *const c_char,
    sizes: *const usize,
    count: usize,
    kernel: Option<Kernel>,
    data: *mut c_void,
) -> c_int {
    // SAFETY: as the caller promises.
    let (name, sizes) = unsafe { (<&CStr>::from_c(name), Ptr::from_c(sizes)) };
    // SAFETY: as the caller promises.
    let sizes = sizes.as_ref().map_or(&[][..], |sizes| unsafe { sizes.slice(count) });
    // The runtime's arguments take at most 64 KiB.
    let valid = sizes.len() == count && sizes.iter().all(|&size| size <= 1 << 16);
    let (Some(name), Some(kernel), true) = (name, kernel, valid) else {
        return code::INVALID_PARAM;
    };
    let data = data.expose_provenance();
    crate::register_kernel(&name.to_string_lossy(), sizes, move |call| {
        // SAFETY: as the caller promises.
        match unsafe { kernel(call, as_pointer(data)) } {
            0 => Ok(()),
            result => Err(format!("the stand-in returned {result}").into()),
        }
    });
    0
}

#[unsafe(no_mangle)]
extern "C" fn aclrtEmuImage(size: Option<&mut usize>) -> *const c_void {
    static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(crate::image);
    if let Some(size) = size {
        *size = IMAGE.len();
    }
    IMAGE.as_ptr().cast()
}

/// # Safety
/// `value` has room for `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn aclrtEmuArg(
    call: Option<&KernelCall>,
    index: usize,
    value: *mut u8,
    size: usize,
) -> c_int {
    status(call, |call| {
        let bytes = call.arg_bytes(index)?;
        if bytes.len() != size {
            return Err(format!(
                "parameter {index} has {} bytes, and is read as {size}",
                bytes.len()
            )
            .into());
        }
        // SAFETY: as the caller promises.
        unsafe { value.copy_from(bytes.as_ptr(), size) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclrtEmuBlocks(call: Option<&KernelCall>) -> u32 {
    call.map_or(0, KernelCall::blocks)
}

/// # Safety
/// `into` has room for `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn aclrtEmuRead(
    call: Option<&KernelCall>,
    address: usize,
    into: *mut u8,
    size: usize,
) -> c_int {
    status(call, |call| {
        let bytes = call.read::<u8>(address as u64, size)?;
        // SAFETY: as the caller promises.
        unsafe { into.copy_from(bytes.as_ptr(), size) };
        Ok(())
    })
}

/// # Safety
/// `from` has `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn aclrtEmuWrite(
    call: Option<&KernelCall>,
    address: usize,
    from: *const u8,
    size: usize,
) -> c_int {
    // An empty write may come with a null pointer.
    let bytes = if size == 0 {
        &[]
    } else {
        // SAFETY: as the caller promises.
        unsafe { std::slice::from_raw_parts(from, size) }
    };
    status(call, |call| call.write(address as u64, bytes))
}

/// Runs an accessor that gives a slice. Null stands for its error.
fn borrowed(
    call: Option<&KernelCall>,
    borrow: impl FnOnce(&KernelCall) -> KernelResult<*const u8>,
) -> *mut c_void {
    let mut bytes = std::ptr::null();
    status(call, |call| borrow(call).map(|start| bytes = start));
    bytes.cast_mut().cast()
}

#[unsafe(no_mangle)]
extern "C" fn aclrtEmuSlice(call: Option<&KernelCall>, address: u64, size: usize) -> *const c_void {
    borrowed(call, |call| Ok(call.slice(address, size)?.as_ptr()))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtEmuSliceMut(
    call: Option<&KernelCall>,
    address: u64,
    size: usize,
) -> *mut c_void {
    borrowed(call, |call| Ok(call.slice_mut::<u8>(address, size)?.as_mut_ptr()))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtEmuOutput(call: Option<&KernelCall>, address: u64, size: usize) -> *mut c_void {
    borrowed(call, |call| Ok(call.output::<u8>(address, size)?.as_mut_ptr()))
}

#[unsafe(no_mangle)]
extern "C" fn aclrtEmuFindingCount() -> usize {
    crate::api::entry::exported_instance().map_or(0, |shared| shared.lock().findings.kept().len())
}
