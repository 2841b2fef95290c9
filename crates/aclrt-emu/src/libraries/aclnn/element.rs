//! Element types, and the conversions between them.

use aclrt::sys::*;
use aclrt::{bf16, f16};
use bytemuck::{Pod, Zeroable};

use crate::KernelResult;

/// The type of a [`Tensor`](super::Tensor)'s elements, or of a [`Scalar`].
///
/// The emulator does not compute with complex numbers, nor with floats of 8 bits or fewer.
// In the order of promotion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ElementType {
    Bool,
    /// Two to a byte, the first in the low half.
    I4,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Evaluates `$body` with `$stored` naming the Rust type in which `$kind` is stored.
macro_rules! with_stored {
    ($kind:expr, $stored:ident => $body:expr) => {
        with_stored!(@arms $kind, $stored, $body, Bool => super::element::Flag, I4 => i8, U8 => u8, I8 => i8,
            U16 => u16, I16 => i16, U32 => u32, I32 => i32, U64 => u64, I64 => i64,
            F16 => aclrt::f16, Bf16 => aclrt::bf16, F32 => f32, F64 => f64)
    };
    (@arms $kind:expr, $stored:ident, $body:expr, $($name:ident => $type:ty),*) => {
        match $kind {$(
            ElementType::$name => {
                type $stored = $type;
                $body
            }
        )*}
    };
}
pub(super) use with_stored;

impl ElementType {
    pub(super) fn from_raw(raw: aclDataType) -> Result<Self, String> {
        Ok(match raw {
            ACL_BOOL => Self::Bool,
            ACL_INT4 => Self::I4,
            ACL_UINT8 => Self::U8,
            ACL_INT8 => Self::I8,
            ACL_UINT16 => Self::U16,
            ACL_INT16 => Self::I16,
            ACL_UINT32 => Self::U32,
            ACL_INT32 => Self::I32,
            ACL_UINT64 => Self::U64,
            ACL_INT64 => Self::I64,
            ACL_FLOAT16 => Self::F16,
            ACL_BF16 => Self::Bf16,
            ACL_FLOAT => Self::F32,
            ACL_DOUBLE => Self::F64,
            _ => return Err(format!("the emulator does not compute with data type {raw}")),
        })
    }

    /// The bytes of one element. A 4-bit one takes a whole byte once it is unpacked.
    pub(super) fn size(self) -> usize {
        with_stored!(self, S => size_of::<S>())
    }

    pub(super) fn is_float(self) -> bool {
        self >= Self::F16
    }

    /// The type in which two are combined, by PyTorch's rules, which CANN follows.
    pub(super) fn promote(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::U8, Self::I8) => Self::I16,
            (Self::F16, Self::Bf16) => Self::F32,
            (_, wider) => wider,
        }
    }

    /// Whether an operator converts to `to` unasked: not from float to integer, nor to `Bool`.
    pub(super) fn converts_to(self, to: Self) -> bool {
        (to.is_float() || !self.is_float()) && (to != Self::Bool || self == Self::Bool)
    }

    /// Gives each value what this type would hold of it.
    pub(super) fn round<T: Value>(self, values: &mut [T]) {
        with_stored!(self, S => values.iter_mut().for_each(|value| *value = T::load(value.store::<S>())));
    }
}

/// A number that an operator was given as an `aclScalar`, in host memory.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    pub(super) kind: ElementType,
    int: i64,
    float: f64,
}

impl Scalar {
    pub(super) fn decode(kind: ElementType, bytes: &[u8]) -> Self {
        with_stored!(kind, S => {
            let value: S = bytemuck::pod_read_unaligned(bytes);
            Self { kind, int: value.to_i64(), float: value.to_f64() }
        })
    }

    /// The type that the program gave it.
    pub fn element_type(self) -> ElementType {
        self.kind
    }

    /// Its value, converted to `T`.
    pub fn get<T: Value>(self) -> T {
        if self.kind.is_float() { T::load(self.float) } else { T::load(self.int) }
    }
}

/// A type in which a stand-in sees elements of any [`ElementType`]: `f32`, `f64` or `i64`.
///
/// A float becomes an integer by rounding towards zero, and NaN becomes 0. An integer that does not
/// fit a narrower integer type wraps around.
pub trait Value: Convert {}

impl<T: Convert> Value for T {}

/// Public only in name, which seals [`Value`].
pub trait Convert: Pod + PartialOrd + Send + Sync {
    fn load<S: Stored>(stored: S) -> Self;
    fn store<S: Stored>(self) -> S;
}

macro_rules! values {
    ($($type:ty: $to:ident, $from:ident;)*) => {$(
        impl Convert for $type {
            #[inline]
            fn load<S: Stored>(stored: S) -> Self {
                stored.$to()
            }

            #[inline]
            fn store<S: Stored>(self) -> S {
                S::$from(self)
            }
        }
    )*};
}

values! {
    f32: to_f32, from_f32;
    f64: to_f64, from_f64;
    i64: to_i64, from_i64;
}

/// An element as it lies in memory.
pub trait Stored: Pod {
    fn to_f64(self) -> f64;
    fn from_f64(value: f64) -> Self;

    #[inline]
    fn to_f32(self) -> f32 {
        self.to_f64() as f32
    }

    #[inline]
    fn from_f32(value: f32) -> Self {
        Self::from_f64(value.into())
    }

    fn to_i64(self) -> i64 {
        self.to_f64() as i64
    }

    fn from_i64(value: i64) -> Self {
        Self::from_f64(value as f64)
    }

    /// `values` as `f32`, in `room` unless they are that already.
    fn widen<'a>(values: &'a [Self], room: &'a mut Vec<f32>) -> &'a [f32] {
        room.clear();
        room.extend(values.iter().map(|value| value.to_f32()));
        room
    }

    /// The sum of the products of `values` and `others`. This is most of the time of a decode step.
    #[inline]
    fn dot(values: &[Self], others: &[f32], _room: &mut Vec<f32>) -> f32 {
        // Sums that do not wait for each other, which the compiler keeps in vector registers.
        const LANES: usize = 32;
        let ((blocks, rest), (other_blocks, other_rest)) =
            (values.as_chunks::<LANES>(), others.as_chunks::<LANES>());
        let mut sums = [0.0; LANES];
        for (block, others) in blocks.iter().zip(other_blocks) {
            for lane in 0..LANES {
                sums[lane] += block[lane].to_f32() * others[lane];
            }
        }
        let rest = rest.iter().zip(other_rest).map(|(value, other)| value.to_f32() * other);
        sums.into_iter().chain(rest).sum()
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn to_f64(self) -> f64 {
                self as f64
            }

            fn from_f64(value: f64) -> Self {
                value as i128 as Self
            }

            fn to_i64(self) -> i64 {
                self as i64
            }

            fn from_i64(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32, i32, u64, i64);

impl Stored for f64 {
    fn to_f64(self) -> f64 {
        self
    }

    fn from_f64(value: f64) -> Self {
        value
    }
}

impl Stored for f32 {
    #[inline]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline]
    fn from_f64(value: f64) -> Self {
        value as f32
    }

    fn widen<'a>(values: &'a [Self], _: &'a mut Vec<f32>) -> &'a [f32] {
        values
    }
}

impl Stored for f16 {
    fn to_f64(self) -> f64 {
        self.into()
    }

    fn from_f64(value: f64) -> Self {
        Self::from_f64(value)
    }

    fn widen<'a>(values: &'a [Self], room: &'a mut Vec<f32>) -> &'a [f32] {
        room.resize(values.len(), 0.0);
        half::slice::HalfFloatSliceExt::convert_to_f32_slice(values, room);
        room
    }

    /// Only the conversion of a whole slice uses the processor's instructions for it.
    fn dot(values: &[Self], others: &[f32], room: &mut Vec<f32>) -> f32 {
        f32::dot(Self::widen(values, room), others, &mut Vec::new())
    }
}

impl Stored for bf16 {
    fn to_f64(self) -> f64 {
        self.into()
    }

    fn from_f64(value: f64) -> Self {
        Self::from_f64(value)
    }

    /// Without the crate's test for NaN, this is one vector instruction.
    #[inline]
    fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline]
    fn from_f32(value: f32) -> Self {
        Self::from_f32(value)
    }
}

/// A `Bool`, which is true unless its byte is 0.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Flag(u8);

// SAFETY: it is a `u8`.
unsafe impl Zeroable for Flag {}
// SAFETY: it is a `u8`.
unsafe impl Pod for Flag {}

impl Stored for Flag {
    fn to_f64(self) -> f64 {
        u8::from(self.0 != 0).into()
    }

    fn from_f64(value: f64) -> Self {
        Self((value != 0.0).into())
    }
}

/// `len` zeros, or an error if the host has no room for them.
pub(super) fn zeros<T: Zeroable>(len: usize) -> KernelResult<Vec<T>> {
    Ok(bytemuck::try_zeroed_vec(len)
        .map_err(|()| format!("the host has no room for {len} values"))?)
}
