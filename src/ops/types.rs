//! Element types, and the plain values that operators take.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::error::{Error, Result};
use crate::sys;

macro_rules! data_types {
    ($($name:ident = $constant:ident, $bits:literal, $doc:literal;)*) => {
        /// The type of a tensor's elements, or of a scalar.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[doc(alias = "aclDataType")]
        #[non_exhaustive]
        pub enum DataType {
            $(#[doc = $doc] $name,)*
        }

        impl DataType {
            /// The size of one element in bytes. It is 1 for the 4-bit types.
            #[doc(alias = "aclDataTypeSize")]
            pub const fn size(self) -> usize {
                self.bits().div_ceil(8)
            }

            /// The size of one element in bits.
            pub const fn bits(self) -> usize {
                match self {
                    $(Self::$name => $bits,)*
                }
            }

            #[cfg(feature = "model")]
            #[inline]
            pub(crate) fn from_raw(raw: sys::aclDataType) -> Option<Self> {
                match raw {
                    $(sys::$constant => Some(Self::$name),)*
                    _ => None,
                }
            }

            pub(super) fn to_raw(self) -> sys::aclDataType {
                match self {
                    $(Self::$name => sys::$constant,)*
                }
            }
        }
    };
}

data_types! {
    F16 = ACL_FLOAT16, 16, "[`struct@f16`].";
    Bf16 = ACL_BF16, 16, "[`bf16`], which most operators take only on Atlas A2 and later.";
    F32 = ACL_FLOAT, 32, "`f32`.";
    F64 = ACL_DOUBLE, 64, "`f64`.";
    I8 = ACL_INT8, 8, "`i8`.";
    I16 = ACL_INT16, 16, "`i16`.";
    I32 = ACL_INT32, 32, "`i32`.";
    I64 = ACL_INT64, 64, "`i64`.";
    U8 = ACL_UINT8, 8, "`u8`.";
    U16 = ACL_UINT16, 16, "`u16`.";
    U32 = ACL_UINT32, 32, "`u32`.";
    U64 = ACL_UINT64, 64, "`u64`.";
    Bool = ACL_BOOL, 8, "A byte that is 0 or 1.";
    Complex64 = ACL_COMPLEX64, 64, "Two `f32`, the real part first.";
    HiFloat8 = ACL_HIFLOAT8, 8, "Huawei's 8-bit float with tapered precision.";
    F8E5M2 = ACL_FLOAT8_E5M2, 8, "An 8-bit float with 5 exponent bits.";
    F8E4M3 = ACL_FLOAT8_E4M3FN, 8, "An 8-bit float with 4 exponent bits and no infinity.";
    F8E8M0 = ACL_FLOAT8_E8M0, 8, "An 8-bit power of two.";
    I4 = ACL_INT4, 4, "A signed 4-bit integer. Two share a byte, the first in its low half.";
    F4E2M1 = ACL_FLOAT4_E2M1, 4, "A 4-bit float with 2 exponent bits, packed as `I4` is.";
    F4E1M2 = ACL_FLOAT4_E1M2, 4, "A 4-bit float with 1 exponent bit, packed as `I4` is.";
}

impl DataType {
    /// How many bytes a contiguous tensor of this shape takes.
    pub(super) fn bytes_of(self, shape: &[usize]) -> Result<usize> {
        let len = shape.iter().copied().fold(1, usize::saturating_mul);
        let bits = len.checked_mul(self.bits());
        bits.map(|bits| bits.div_ceil(8))
            .ok_or(Error::SizeOverflow { len, element_size: self.size() })
    }

    /// How many elements fit in `bytes`.
    pub(super) fn capacity(self, bytes: usize) -> usize {
        // Every size is a power of two.
        (((bytes as u128) << 3) >> self.bits().trailing_zeros()) as usize
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that is also a [`DataType`]. For the others, see
/// [`Tensor::from_bytes`](super::Tensor::from_bytes).
pub trait Element: Pod + sealed::Sealed {
    /// Its name to the operators.
    const TYPE: DataType;
}

macro_rules! elements {
    ($($type:ty => $name:ident),*) => {$(
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const TYPE: DataType = DataType::$name;
        }
    )*};
}

elements!(f16 => F16, bf16 => Bf16, f32 => F32, f64 => F64);
elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64);
elements!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);

/// A number whose type is known at run time. Make one with `into()`.
///
/// ```
/// use aclrt::ops::{DataType, Scalar};
///
/// assert_eq!(Scalar::from(0.5f32).data_type(), DataType::F32);
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias("aclScalar", "aclCreateScalar", "aclDestroyScalar"))]
pub struct Scalar {
    data_type: DataType,
    /// The value is in the first bytes. A `u64` has the alignment of any of the types.
    pub(super) storage: u64,
}

impl Scalar {
    fn new(data_type: DataType, value: &[u8]) -> Self {
        let mut storage = 0;
        bytemuck::bytes_of_mut(&mut storage)[..value.len()].copy_from_slice(value);
        Self { data_type, storage }
    }

    /// The type that it was made from.
    pub fn data_type(self) -> DataType {
        self.data_type
    }

    fn get<T: Pod>(self) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.storage)[..size_of::<T>()])
    }

    /// The value, converted as C would.
    pub(super) fn to_i64(self) -> i64 {
        match self.data_type {
            DataType::I64 | DataType::U64 => self.get(),
            _ => self.to_f64() as i64,
        }
    }

    pub(super) fn to_f64(self) -> f64 {
        match self.data_type {
            DataType::F16 => self.get::<f16>().into(),
            DataType::Bf16 => self.get::<bf16>().into(),
            DataType::F32 => self.get::<f32>().into(),
            DataType::F64 => self.get(),
            DataType::I8 => self.get::<i8>().into(),
            DataType::I16 => self.get::<i16>().into(),
            DataType::I32 => self.get::<i32>().into(),
            DataType::I64 => self.get::<i64>() as f64,
            DataType::U16 => self.get::<u16>().into(),
            DataType::U32 => self.get::<u32>().into(),
            DataType::U64 => self.get::<u64>() as f64,
            _ => self.get::<u8>().into(),
        }
    }
}

impl<T: Element> From<T> for Scalar {
    fn from(value: T) -> Self {
        Self::new(T::TYPE, bytemuck::bytes_of(&value))
    }
}

impl From<bool> for Scalar {
    fn from(value: bool) -> Self {
        Self::new(DataType::Bool, &[value.into()])
    }
}

/// What a tensor's axes mean, for operators such as convolution that ask, or how it is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "aclFormat")]
#[non_exhaustive]
pub enum Format {
    /// Any number of axes, with no particular meaning.
    #[default]
    Nd,
    /// Batch, channel, length.
    Ncl,
    /// Batch, channel, height, width.
    Nchw,
    /// Batch, height, width, channel.
    Nhwc,
    /// Batch, channel, depth, height, width.
    Ncdhw,
    /// Batch, depth, height, width, channel.
    Ndhwc,
    /// Matrices stored as tiles of 16 rows by 32 bytes, and padded to whole tiles. This is for the
    /// weights of matrix products: see [`Tensor::to_tiled`](super::Tensor::to_tiled).
    #[doc(alias = "FRACTAL_NZ")]
    FractalNz,
}

impl Format {
    pub(super) fn rank(self) -> Option<usize> {
        match self {
            Self::Nd | Self::FractalNz => None,
            Self::Ncl => Some(3),
            Self::Nchw | Self::Nhwc => Some(4),
            Self::Ncdhw | Self::Ndhwc => Some(5),
        }
    }

    pub(super) fn to_raw(self) -> sys::aclFormat {
        match self {
            Self::Nd => sys::ACL_FORMAT_ND,
            Self::Ncl => sys::ACL_FORMAT_NCL,
            Self::Nchw => sys::ACL_FORMAT_NCHW,
            Self::Nhwc => sys::ACL_FORMAT_NHWC,
            Self::Ncdhw => sys::ACL_FORMAT_NCDHW,
            Self::Ndhwc => sys::ACL_FORMAT_NDHWC,
            Self::FractalNz => sys::ACL_FORMAT_FRACTAL_NZ,
        }
    }
}

/// The precision in which the cube cores multiply matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "cubeMathType")]
#[non_exhaustive]
pub enum Precision {
    /// The inputs' own precision. Ascend 910 and 310P refuse this for `f32`.
    #[default]
    Keep = 0,
    /// Lower for `f32`, in whichever way the product has.
    AllowReduced = 1,
    /// `f32` is converted to `f16`.
    F16 = 2,
    /// `f32` is converted to HF32, which keeps its range.
    Hf32 = 3,
    /// The inputs' own precision, with more precise sums.
    PreciseSums = 4,
}
