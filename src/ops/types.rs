//! Element types, and the plain values that operators take.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::sys;

macro_rules! data_types {
    ($($name:ident = $constant:ident, $size:literal, $doc:literal;)*) => {
        /// The type of a tensor's elements, or of a scalar.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[doc(alias = "aclDataType")]
        #[non_exhaustive]
        pub enum DataType {
            $(#[doc = $doc] $name,)*
        }

        impl DataType {
            /// The size of one element in bytes.
            #[doc(alias = "aclDataTypeSize")]
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$name => $size,)*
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
    F16 = ACL_FLOAT16, 2, "[`struct@f16`].";
    Bf16 = ACL_BF16, 2, "[`bf16`], which most operators take only on Atlas A2 and later.";
    F32 = ACL_FLOAT, 4, "`f32`.";
    F64 = ACL_DOUBLE, 8, "`f64`.";
    I8 = ACL_INT8, 1, "`i8`.";
    I16 = ACL_INT16, 2, "`i16`.";
    I32 = ACL_INT32, 4, "`i32`.";
    I64 = ACL_INT64, 8, "`i64`.";
    U8 = ACL_UINT8, 1, "`u8`.";
    U16 = ACL_UINT16, 2, "`u16`.";
    U32 = ACL_UINT32, 4, "`u32`.";
    U64 = ACL_UINT64, 8, "`u64`.";
    Bool = ACL_BOOL, 1, "A byte that is 0 or 1.";
    Complex64 = ACL_COMPLEX64, 8, "Two `f32`, the real part first.";
    HiFloat8 = ACL_HIFLOAT8, 1, "Huawei's 8-bit float with tapered precision.";
    F8E5M2 = ACL_FLOAT8_E5M2, 1, "An 8-bit float with 5 exponent bits.";
    F8E4M3 = ACL_FLOAT8_E4M3FN, 1, "An 8-bit float with 4 exponent bits and no infinity.";
    F8E8M0 = ACL_FLOAT8_E8M0, 1, "An 8-bit power of two.";
}

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that is also a [`DataType`]. For the others, see
/// [`Tensor::reinterpret`](super::Tensor::reinterpret).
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

/// What a tensor's axes mean, for operators such as convolution that ask.
///
/// The tiled formats, such as `FRACTAL_NZ`, are absent: their padding reaches beyond the elements
/// that a shape and strides describe.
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
}

impl Format {
    pub(super) fn rank(self) -> Option<usize> {
        match self {
            Self::Nd => None,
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
        }
    }
}

/// The precision in which the cube cores multiply matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "cubeMathType")]
#[non_exhaustive]
pub enum Precision {
    /// That of the inputs. Ascend 910 and 310P refuse this for `f32`.
    #[default]
    Keep = 0,
    /// Lower for `f32`, in whichever way the product has.
    AllowReduced = 1,
    /// `f32` is converted to `f16`.
    F16 = 2,
    /// `f32` is converted to HF32, which keeps its range.
    Hf32 = 3,
    /// That of the inputs, with more precise sums.
    PreciseSums = 4,
}
