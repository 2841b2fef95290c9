//! Element types, and values of any of them.

use aclrt::sys::*;
use aclrt::{bf16, f16};
use bytemuck::pod_read_unaligned;

use crate::code::{Outcome, refuse};

/// The types that the emulator computes with, in the order of promotion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Type {
    Bool,
    U8,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// A value. Integers are kept apart, since an `f64` cannot hold every `i64`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    pub fn float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Rounds towards zero. NaN gives 0.
    pub fn int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i64,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.wrapping_add(b)),
            (a, b) => Self::Float(a.float() + b.float()),
        }
    }

    pub fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.wrapping_mul(b)),
            (a, b) => Self::Float(a.float() * b.float()),
        }
    }
}

impl Type {
    pub fn from_raw(raw: aclDataType) -> Outcome<Self> {
        Ok(match raw {
            ACL_BOOL => Self::Bool,
            ACL_UINT8 => Self::U8,
            ACL_INT8 => Self::I8,
            ACL_INT16 => Self::I16,
            ACL_INT32 => Self::I32,
            ACL_INT64 => Self::I64,
            ACL_FLOAT16 => Self::F16,
            ACL_BF16 => Self::Bf16,
            ACL_FLOAT => Self::F32,
            ACL_DOUBLE => Self::F64,
            _ => refuse!(
                ACLNN_ERR_PARAM_INVALID,
                "the emulator does not compute with data type {raw}"
            ),
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        self >= Self::F16
    }

    /// The type in which two are combined, by PyTorch's rules, which CANN follows.
    pub fn promote(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::U8, Self::I8) => Self::I16,
            (Self::F16, Self::Bf16) => Self::F32,
            (_, wider) => wider,
        }
    }

    /// Whether an operator converts to `to` unasked: not from float to integer, nor to `Bool`.
    pub fn converts_to(self, to: Self) -> bool {
        (to.is_float() || !self.is_float()) && (to != Self::Bool || self == Self::Bool)
    }

    pub fn decode(self, bytes: &[u8]) -> Number {
        match self {
            Self::Bool => Number::Int((bytes[0] != 0).into()),
            Self::U8 => Number::Int(bytes[0].into()),
            Self::I8 => Number::Int(bytes[0].cast_signed().into()),
            Self::I16 => Number::Int(pod_read_unaligned::<i16>(bytes).into()),
            Self::I32 => Number::Int(pod_read_unaligned::<i32>(bytes).into()),
            Self::I64 => Number::Int(pod_read_unaligned(bytes)),
            Self::F16 => Number::Float(pod_read_unaligned::<f16>(bytes).into()),
            Self::Bf16 => Number::Float(pod_read_unaligned::<bf16>(bytes).into()),
            Self::F32 => Number::Float(pod_read_unaligned::<f32>(bytes).into()),
            Self::F64 => Number::Float(pod_read_unaligned(bytes)),
        }
    }

    pub fn encode(self, value: Number, bytes: &mut [u8]) {
        match self {
            Self::Bool => bytes[0] = (value.float() != 0.0).into(),
            Self::U8 | Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                bytes.copy_from_slice(&value.int().to_le_bytes()[..self.size()]);
            }
            Self::F16 => bytes.copy_from_slice(&f16::from_f64(value.float()).to_le_bytes()),
            Self::Bf16 => bytes.copy_from_slice(&bf16::from_f64(value.float()).to_le_bytes()),
            Self::F32 => bytes.copy_from_slice(&(value.float() as f32).to_le_bytes()),
            Self::F64 => bytes.copy_from_slice(&value.float().to_le_bytes()),
        }
    }

    /// `value` as this type would hold it.
    pub fn convert(self, value: Number) -> Number {
        let bytes = &mut [0; 8][..self.size()];
        self.encode(value, bytes);
        self.decode(bytes)
    }
}
