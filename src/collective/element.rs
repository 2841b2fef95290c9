//! What collectives carry, and how they combine it.

use bytemuck::Pod;
use half::{bf16, f16};

use crate::sys;

mod sealed {
    pub trait Sealed {
        const RAW: crate::sys::HcclDataType;
    }
}

/// A number type that HCCL can carry. Other data can travel as one of these through
/// [`cast`](crate::DeviceBuffer::cast).
///
/// Not every type can be reduced. Atlas A2 and A3 reduce the signed integers, `f16`,
/// `bf16` and `f32`, and cannot multiply `i16` or `bf16`. Anything else is
/// [`Error::Unsupported`](crate::Error::Unsupported).
#[doc(alias = "HcclDataType")]
pub trait Element: Pod + sealed::Sealed {}

macro_rules! elements {
    ($($type:ty = $raw:ident,)*) => {$(
        impl Element for $type {}

        impl sealed::Sealed for $type {
            const RAW: sys::HcclDataType = sys::$raw;
        }
    )*};
}

elements! {
    i8 = HCCL_DATA_TYPE_INT8,
    i16 = HCCL_DATA_TYPE_INT16,
    i32 = HCCL_DATA_TYPE_INT32,
    i64 = HCCL_DATA_TYPE_INT64,
    u8 = HCCL_DATA_TYPE_UINT8,
    u16 = HCCL_DATA_TYPE_UINT16,
    u32 = HCCL_DATA_TYPE_UINT32,
    u64 = HCCL_DATA_TYPE_UINT64,
    f16 = HCCL_DATA_TYPE_FP16,
    bf16 = HCCL_DATA_TYPE_BFP16,
    f32 = HCCL_DATA_TYPE_FP32,
    f64 = HCCL_DATA_TYPE_FP64,
}

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "HcclReduceOp")]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The greatest.
    Max,
    /// The least.
    Min,
}

impl Reduction {
    pub(super) fn to_raw(self) -> sys::HcclReduceOp {
        match self {
            Self::Sum => sys::HCCL_REDUCE_SUM,
            Self::Product => sys::HCCL_REDUCE_PROD,
            Self::Max => sys::HCCL_REDUCE_MAX,
            Self::Min => sys::HCCL_REDUCE_MIN,
        }
    }
}
