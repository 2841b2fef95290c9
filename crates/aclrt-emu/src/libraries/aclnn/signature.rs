//! The parameters of the first phases that `aclrt` declares, taken from their types.

use std::ffi::c_char;
use std::fmt;

use aclrt::sys::*;

/// A C parameter, as far as passing it is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A pointer to the descriptor of this name.
    Descriptor(&'static str),
    Text,
    /// Of this many bytes. A `bool` and an `aclDataType` are integers too.
    Integer(usize),
    Float(usize),
    /// One of the two last parameters.
    Result,
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor(kind) => write!(f, "a descriptor ({kind})"),
            Self::Text => write!(f, "text"),
            Self::Integer(size) => write!(f, "an integer of {} bits", 8 * size),
            Self::Float(size) => write!(f, "a float of {} bits", 8 * size),
            Self::Result => write!(f, "a pointer for a result"),
        }
    }
}

/// Public only in name, which seals [`Plain`].
pub trait Passed {
    const AS: Parameter;
}

/// A type that an operator takes by value: `bool`, an integer, `f32` or `f64`.
pub trait Plain: Passed {
    #[doc(hidden)]
    fn from_register(bytes: [u8; 8]) -> Self;
}

macro_rules! plain {
    ($class:ident: $($type:ty),*) => {$(
        impl Passed for $type {
            const AS: Parameter = Parameter::$class(size_of::<$type>());
        }

        impl Plain for $type {
            fn from_register(bytes: [u8; 8]) -> Self {
                bytemuck::pod_read_unaligned(&bytes[..size_of::<Self>()])
            }
        }
    )*};
}

plain!(Integer: i8, i16, i32, i64, u8, u16, u32, u64);
plain!(Float: f32, f64);

impl Passed for bool {
    const AS: Parameter = Parameter::Integer(1);
}

impl Plain for bool {
    fn from_register(bytes: [u8; 8]) -> Self {
        bytes[0] != 0
    }
}

macro_rules! pointers {
    ($($target:ty => $parameter:expr;)*) => {$(
        impl Passed for *const $target {
            const AS: Parameter = $parameter;
        }

        impl Passed for *mut $target {
            const AS: Parameter = $parameter;
        }
    )*};
}

pointers! {
    aclTensor => Parameter::Descriptor("tensor");
    aclTensorList => Parameter::Descriptor("tensor list");
    aclScalar => Parameter::Descriptor("scalar");
    aclIntArray => Parameter::Descriptor("int array");
    c_char => Parameter::Text;
    u64 => Parameter::Result;
    *mut aclOpExecutor => Parameter::Result;
}

pub(super) trait Function {
    const PARAMETERS: &[Parameter];
}

/// Implements [`Function`] for each number of parameters up to that of the names.
macro_rules! functions {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Passed, $($rest: Passed),*> Function for unsafe extern "C" fn($first, $($rest),*) -> aclnnStatus {
            const PARAMETERS: &[Parameter] = &[$first::AS, $($rest::AS),*];
        }
        functions!($($rest)*);
    };
}

functions!(
    A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9
    D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 E0 E1 E2 E3 E4 E5 E6
);

/// The parameters of the function that `field` picks.
pub(super) const fn parameters<F: Function>(_field: fn(&Api) -> Option<F>) -> &'static [Parameter] {
    F::PARAMETERS
}
