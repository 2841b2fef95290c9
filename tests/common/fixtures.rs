//! Reading the tensors that the NumPy scripts store as JSON.

use aclrt::bytemuck::Pod;
use aclrt::{bf16, f16};
use serde_json::Value;

pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// JSON has no NaN, so that is stored as null.
pub fn float(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

pub fn int(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

/// An element type as the fixtures have it.
pub trait Stored: Pod + PartialEq + std::fmt::Debug {
    fn parse(value: &Value) -> Self;
    fn is_close_to(self, expected: Self) -> bool;
}

macro_rules! stored {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn parse(value: &Value) -> Self {
                int(value).try_into().unwrap()
            }

            fn is_close_to(self, expected: Self) -> bool {
                self == expected
            }
        }
    )*};
    ($($type:ty: $from_f64:expr, $tolerance:literal;)*) => {$(
        impl Stored for $type {
            fn parse(value: &Value) -> Self {
                $from_f64(float(value))
            }

            fn is_close_to(self, expected: Self) -> bool {
                let (got, expected) = (f64::from(self), f64::from(expected));
                (got - expected).abs() <= $tolerance * (expected.abs() + 0.01)
            }
        }
    )*};
}

stored!(i8, i16, i32, i64, u8, u16, u32, u64);
stored! {
    f16: f16::from_f64, 2e-3;
    bf16: bf16::from_f64, 1.6e-2;
    f32: |value| value as f32, 1e-5;
    f64: std::convert::identity, 1e-12;
}

/// Calls a generic function with the type that a fixture's tensor names.
macro_rules! with_type {
    ($stored:expr, $function:ident $arguments:tt) => {
        match $stored["type"].as_str().unwrap() {
            "F16" => $function::<aclrt::f16> $arguments,
            "Bf16" => $function::<aclrt::bf16> $arguments,
            "F32" => $function::<f32> $arguments,
            "F64" => $function::<f64> $arguments,
            "I8" => $function::<i8> $arguments,
            "I16" => $function::<i16> $arguments,
            "I32" => $function::<i32> $arguments,
            "I64" => $function::<i64> $arguments,
            "U8" | "Bool" => $function::<u8> $arguments,
            "U16" => $function::<u16> $arguments,
            "U32" => $function::<u32> $arguments,
            "U64" => $function::<u64> $arguments,
            other => panic!("unknown type {other}"),
        }
    };
}
pub(crate) use with_type;
