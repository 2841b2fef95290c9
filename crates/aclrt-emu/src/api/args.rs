//! C arguments and results, as the types that the emulator works with.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};

use crate::code::{self, Outcome, ensure};

/// A form that the C argument `C` can take. `None` refuses a null pointer.
pub(crate) trait FromC<C>: Sized {
    /// # Safety
    /// A pointer is null or valid for what the C function does with it, until that returns.
    unsafe fn from_c(argument: C) -> Option<Self>;
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl FromC<$type> for $type {
            unsafe fn from_c(argument: $type) -> Option<Self> {
                Some(argument)
            }
        }
    )*};
}

unchanged!(i8, i32, u32, i64, u64, usize, f64, bool, aclrt::sys::aclrtIpcEventHandle);
unchanged!(aclrt::sys::aclrtExceptionInfoCallback, aclrt::sys::aclrtCallback);
unchanged!(aclrt::sys::aclrtAllocatorAllocFunc, aclrt::sys::aclrtAllocatorAllocAdviseFunc);
unchanged!(aclrt::sys::aclrtAllocatorFreeFunc, aclrt::sys::aclrtAllocatorGetAddrFromBlockFunc);

/// A pointer argument in either constness.
pub(crate) trait CPointer: Copy {
    type Target;

    fn get(self) -> *mut Self::Target;
}

impl<T> CPointer for *const T {
    type Target = T;

    fn get(self) -> *mut T {
        self.cast_mut()
    }
}

impl<T> CPointer for *mut T {
    type Target = T;

    fn get(self) -> *mut T {
        self
    }
}

/// A handle or an address, which may be null.
impl<P: CPointer<Target = c_void>> FromC<P> for usize {
    unsafe fn from_c(pointer: P) -> Option<Self> {
        Some(pointer.get().expose_provenance())
    }
}

/// An argument that may be null.
impl<P: CPointer, T: FromC<P>> FromC<P> for Option<T> {
    unsafe fn from_c(pointer: P) -> Option<Self> {
        // SAFETY: the caller's promise is the same.
        Some(unsafe { T::from_c(pointer) })
    }
}

impl FromC<aclrt::sys::aclrtHostFunc> for unsafe extern "C" fn(*mut c_void) {
    unsafe fn from_c(function: aclrt::sys::aclrtHostFunc) -> Option<Self> {
        function
    }
}

impl<P: CPointer<Target = c_char>> FromC<P> for &CStr {
    unsafe fn from_c(pointer: P) -> Option<Self> {
        // SAFETY: the caller promises a string that outlives the call.
        NonNull::new(pointer.get()).map(|text| unsafe { CStr::from_ptr(text.as_ptr()) })
    }
}

/// A pointer to one or more of the program's values, for the length of a call.
pub(crate) struct Ptr<T>(NonNull<T>);

impl<P: CPointer> FromC<P> for Ptr<P::Target> {
    unsafe fn from_c(pointer: P) -> Option<Self> {
        NonNull::new(pointer.get()).map(Self)
    }
}

impl<T: Copy> Ptr<T> {
    pub fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }

    pub fn get(&self) -> T {
        // SAFETY: `from_c` was promised a valid pointer.
        unsafe { self.0.read() }
    }

    /// Stores a call's result.
    pub fn set(&self, value: T) -> Outcome {
        // SAFETY: `from_c` was promised a valid pointer.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// # Safety
    /// The C function's contract makes this an array of `len` values.
    pub unsafe fn slice(&self, len: usize) -> &[T] {
        // SAFETY: as the caller promises.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr(), len) }
    }

    /// # Safety
    /// The C function's contract gives this array room for `values`.
    pub unsafe fn set_all(&self, values: &[T]) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe { ptr::copy(values.as_ptr(), self.0.as_ptr(), values.len()) };
        Ok(())
    }
}

/// Where a call stores a handle or an address.
pub(crate) type HandleOut = Ptr<*mut c_void>;

pub(crate) fn as_pointer(handle: usize) -> *mut c_void {
    ptr::with_exposed_provenance_mut(handle)
}

impl HandleOut {
    pub fn set_handle(&self, handle: usize) -> Outcome {
        self.set(as_pointer(handle))
    }
}

impl Ptr<c_char> {
    /// Stores `text` and a terminator.
    ///
    /// # Safety
    /// The buffer has `capacity` bytes.
    pub unsafe fn set_text(&self, text: &[u8], capacity: usize) -> Outcome {
        let needed = text.len() + 1;
        ensure!(
            needed <= capacity,
            code::PARAM_INVALID,
            "the text needs {needed} bytes, and the buffer has {capacity}"
        );
        // SAFETY: it fits, as just checked.
        unsafe { self.set_all(bytemuck::cast_slice(&[text, b"\0"].concat())) }
    }
}

/// The program's bytes at `address`.
///
/// # Safety
/// The C function's contract makes them readable, and `address` is not null.
pub(crate) unsafe fn host_bytes(address: usize, len: usize) -> Vec<u8> {
    // SAFETY: as the caller promises.
    unsafe { std::slice::from_raw_parts(ptr::with_exposed_provenance(address), len) }.to_vec()
}

/// What a handler gives, as the C result `C`.
pub(crate) trait Answer<C> {
    /// Whether the result says if the call failed.
    const IS_CODE: bool = false;

    fn success(self) -> C;

    fn failure(code: i32) -> C;
}

impl Answer<i32> for () {
    const IS_CODE: bool = true;

    fn success(self) -> i32 {
        0
    }

    fn failure(code: i32) -> i32 {
        code
    }
}

impl Answer<i32> for i32 {
    fn success(self) -> i32 {
        self
    }

    fn failure(code: i32) -> i32 {
        code
    }
}

/// A handle.
impl Answer<*mut c_void> for usize {
    fn success(self) -> *mut c_void {
        as_pointer(self)
    }

    fn failure(_: i32) -> *mut c_void {
        ptr::null_mut()
    }
}

impl<T> Answer<*const T> for *const T {
    fn success(self) -> Self {
        self
    }

    fn failure(_: i32) -> Self {
        ptr::null()
    }
}

/// For a function that returns nothing.
impl Answer<()> for () {
    fn success(self) {}

    fn failure(_: i32) {}
}

impl<T> Answer<*mut T> for *mut T {
    fn success(self) -> Self {
        self
    }

    fn failure(_: i32) -> Self {
        ptr::null_mut()
    }
}
