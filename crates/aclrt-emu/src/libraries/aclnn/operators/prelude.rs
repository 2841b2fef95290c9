//! What every family of operators uses.

pub(super) use super::super::arguments::lengths;
pub(super) use super::super::element::ElementType::{self, *};
pub(super) use super::super::element::{Scalar, zeros};
pub(super) use super::super::tensor::{Tensor, broadcast};
pub(super) use super::super::{Arguments, Plan, Value, require};
pub(super) use crate::{KernelCall, KernelResult, Product};

pub(super) const HALVES: &[ElementType] = &[F16, Bf16];
pub(super) const FLOATS: &[ElementType] = &[F16, Bf16, F32];
pub(super) const REALS: &[ElementType] = &[F16, Bf16, F32, F64];
pub(super) const INDICES: &[ElementType] = &[I32, I64];
/// All but the unsigned integers of 16 bits and more, which few operators take.
pub(super) const NUMBERS: &[ElementType] = &[U8, I8, I16, I32, I64, F16, Bf16, F32, F64];
pub(super) const COMMON: &[ElementType] = &[Bool, U8, I8, I16, I32, I64, F16, Bf16, F32, F64];
pub(super) const ALL: &[ElementType] =
    &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, Bf16, F32, F64];
