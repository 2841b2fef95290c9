//! The Rust types that operators take, and their C forms.

use std::ffi::{CStr, c_char};
use std::ptr;

use super::invocation::{Invocation, function};
use super::{DataType, DynamicOutput, Format, Gelu, Precision, RotaryMode, Scalar, Tensor};
use crate::error::Result;
use crate::sys;

mod sealed {
    use super::{Invocation, Result, Tensor};

    pub trait ToRaw {
        type Raw: Copy;

        fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw>;
    }

    pub trait Tensors {
        fn each(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()>;
    }
}
use sealed::{Tensors, ToRaw};

/// A type that a parameter of an [operator](crate::operators) can have.
///
/// | C | Rust |
/// |---|---|
/// | `aclTensor*` | [`&Tensor`](Tensor) |
/// | `aclTensor*`, whose shape the operator sets | [`&DynamicOutput`](DynamicOutput) |
/// | `aclTensorList*` | `&[&Tensor]` |
/// | `aclScalar*` | [`Scalar`] |
/// | `aclScalarList*` | `&[Scalar]` |
/// | `aclIntArray*`, `aclFloatArray*`, `aclBoolArray*` | `&[i64]`, `&[f32]`, `&[bool]` |
/// | `char*` | [`&CStr`](CStr) |
/// | `char* group`, a communicator's name | `&Communicator`, with the feature `collective` |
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
    fn each(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()> {
        visit(self)
    }
}

impl Tensors for &DynamicOutput {
    fn each(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()> {
        visit(&self.room)
    }
}

impl Tensors for &[&Tensor] {
    fn each(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()> {
        self.iter().try_for_each(|tensor| visit(tensor))
    }
}

impl<O: Tensors> Tensors for Option<O> {
    fn each(&self, visit: &mut dyn FnMut(&Tensor) -> Result<()>) -> Result<()> {
        self.iter().try_for_each(|present| present.each(visit))
    }
}

impl ToRaw for &Tensor {
    type Raw = *const sys::aclTensor;

    fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
        describe(self, call)
    }
}

impl ToRaw for &DynamicOutput {
    type Raw = *const sys::aclTensor;

    fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
        self.clear();
        let descriptor = describe(&self.room, call)?;
        call.add_dynamic(self, descriptor)?;
        Ok(descriptor)
    }
}

fn describe<'a>(tensor: &'a Tensor, call: &mut Invocation<'a>) -> Result<*const sys::aclTensor> {
    call.add_use(tensor)?;
    let (bytes, data_type) = (tensor.bytes(), tensor.data_type());
    let tiles;
    let stored: &[usize] = match tensor.format() {
        Format::FractalNz => {
            tiles = tensor.tile_shape();
            &tiles
        }
        // One axis, whatever the view.
        _ => &[data_type.capacity(bytes.len())],
    };
    // A tensor's numbers all fit an `i64`, which on the 64-bit hosts of CANN is laid out alike.
    let [shape, strides, stored] =
        [tensor.shape(), tensor.strides(), stored].map(bytemuck::cast_slice::<usize, i64>);
    let create = function!(call.api(), aclCreateTensor);
    let destroy = function!(call.api(), aclDestroyTensor);
    // SAFETY: the arrays have the lengths given, and the library copies them.
    unsafe {
        call.create(create, destroy, |create| {
            create(
                shape.as_ptr(),
                shape.len() as u64,
                data_type.to_raw(),
                strides.as_ptr(),
                tensor.offset() as i64,
                tensor.format().to_raw(),
                stored.as_ptr(),
                stored.len() as u64,
                bytes.as_raw().cast(),
            )
        })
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

#[cfg(feature = "collective")]
impl ToRaw for &crate::collective::Communicator {
    type Raw = *const c_char;

    fn to_raw<'a>(&'a self, call: &mut Invocation<'a>) -> Result<Self::Raw> {
        call.add_communicator(self)?;
        self.name().map(CStr::as_ptr)
    }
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
    Gelu => i64, |method| method as i64;
    RotaryMode => i64, |mode| mode as i64;
}
