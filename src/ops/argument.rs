//! The Rust types that operators take, and their C forms.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use super::invocation::{Invocation, function};
use super::layout::Axes;
use super::{DataType, Precision, Scalar, Tensor};
use crate::error::Result;
use crate::sys;

mod sealed {
    use super::{Invocation, Result, Tensor};

    pub trait ToRaw {
        type Raw: Copy;

        fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw>;
    }

    pub trait Tensors {
        fn tensors(&self) -> &[&Tensor];
    }
}
use sealed::{Tensors, ToRaw};

/// A type that a parameter of an [operator](crate::operators) can have.
///
/// | C | Rust |
/// |---|---|
/// | `aclTensor*` | [`&Tensor`](Tensor) |
/// | `aclTensorList*` | `&[&Tensor]` |
/// | `aclScalar*` | [`Scalar`] |
/// | `aclScalarList*` | `&[Scalar]` |
/// | `aclIntArray*`, `aclFloatArray*`, `aclBoolArray*` | `&[i64]`, `&[f32]`, `&[bool]` |
/// | `char*` | [`&CStr`](CStr) |
/// | any of those that may be null | `Option<_>` |
/// | `aclDataType` | [`DataType`] |
/// | `int8_t cubeMathType` | [`Precision`] |
/// | `bool`, integers, `float`, `double` | `bool`, `i8` to `u64`, `f32`, `f64` |
#[doc(alias(
    "aclCreateBoolArray",
    "aclDestroyBoolArray",
    "aclCreateFloatArray",
    "aclDestroyFloatArray",
    "aclCreateIntArray",
    "aclDestroyIntArray",
    "aclCreateScalarList",
    "aclDestroyScalarList",
    "aclCreateTensorList",
    "aclDestroyTensorList"
))]
pub trait Argument: ToRaw {}

impl<A: ToRaw> Argument for A {}

/// An [`Argument`] that can be marked `#[out]`: a tensor or a list of them, optional or not.
pub trait Output: Tensors {}

impl<O: Tensors> Output for O {}

impl Tensors for &Tensor {
    fn tensors(&self) -> &[&Tensor] {
        slice::from_ref(self)
    }
}

impl Tensors for &[&Tensor] {
    fn tensors(&self) -> &[&Tensor] {
        self
    }
}

impl<O: Tensors> Tensors for Option<O> {
    fn tensors(&self) -> &[&Tensor] {
        self.as_ref().map_or(&[], O::tensors)
    }
}

impl ToRaw for &Tensor {
    type Raw = *const sys::aclTensor;

    fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
        call.add_use(self)?;
        // A tensor's numbers all fit an `i64`.
        let signed = |values: &[usize]| values.iter().map(|&n| n as i64).collect::<Axes<_>>();
        let (shape, strides) = (signed(self.shape()), signed(self.strides()));
        // The storage is described as one axis, whatever the view.
        let stored = (self.bytes().len() / self.data_type().size()) as i64;
        let create = function!(call.api(), aclCreateTensor);
        let destroy = function!(call.api(), aclDestroyTensor);
        // SAFETY: the arrays have the lengths given, and the library copies them.
        unsafe {
            call.create(create, destroy, |create| {
                create(
                    shape.as_ptr(),
                    shape.len() as u64,
                    self.data_type().to_raw(),
                    strides.as_ptr(),
                    self.offset() as i64,
                    self.format().to_raw(),
                    &stored,
                    1,
                    self.bytes().as_raw().cast(),
                )
            })
        }
    }
}

impl ToRaw for Scalar {
    type Raw = *const sys::aclScalar;

    fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
        let mut storage = self.storage;
        let create = function!(call.api(), aclCreateScalar);
        let destroy = function!(call.api(), aclDestroyScalar);
        // SAFETY: `storage` starts with a value of that type, which the library copies.
        unsafe {
            call.create(create, destroy, |create| {
                create((&raw mut storage).cast(), self.data_type().to_raw())
            })
        }
    }
}

macro_rules! arrays {
    ($($item:ty => $raw:ident, $create:ident, $destroy:ident;)*) => {$(
        impl ToRaw for &[$item] {
            type Raw = *const sys::$raw;

            fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
                let (create, destroy) = (function!(call.api(), $create), function!(call.api(), $destroy));
                // SAFETY: the slice has that many values, which the library copies.
                unsafe { call.create(create, destroy, |create| create(self.as_ptr(), self.len() as u64)) }
            }
        }
    )*};
}

arrays! {
    i64 => aclIntArray, aclCreateIntArray, aclDestroyIntArray;
    f32 => aclFloatArray, aclCreateFloatArray, aclDestroyFloatArray;
    bool => aclBoolArray, aclCreateBoolArray, aclDestroyBoolArray;
}

macro_rules! lists {
    ($($item:ty => $raw:ident, $create:ident, $destroy:ident;)*) => {$(
        impl ToRaw for &[$item] {
            type Raw = *const sys::$raw;

            fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
                let (create, destroy) = (function!(call.api(), $create), function!(call.api(), $destroy));
                // SAFETY: these are the functions for this item. Each item gets a descriptor of its
                // own, so one that is listed twice is not destroyed twice.
                unsafe { call.create_list(create, destroy, self) }
            }
        }
    )*};
}

lists! {
    &Tensor => aclTensorList, aclCreateTensorList, aclDestroyTensorList;
    Scalar => aclScalarList, aclCreateScalarList, aclDestroyScalarList;
}

impl<T, A: ToRaw<Raw = *const T>> ToRaw for Option<A> {
    type Raw = *const T;

    fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
        self.as_ref().map_or(Ok(ptr::null()), |present| present.to_raw(call))
    }
}

/// Arguments that need no descriptor.
macro_rules! values {
    ($($type:ty => $raw:ty, $convert:expr;)*) => {$(
        impl ToRaw for $type {
            type Raw = $raw;

            fn to_raw<'a>(&'a self, _: &mut Invocation<'a>) -> Result<$raw> {
                Ok($convert(*self))
            }
        }
    )*};
    ($($type:ty),*) => {
        values!($($type => $type, std::convert::identity;)*);
    };
}

values!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

values! {
    &CStr => *const c_char, CStr::as_ptr;
    DataType => sys::aclDataType, DataType::to_raw;
    Precision => i8, |precision| precision as i8;
}
