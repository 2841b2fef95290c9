//! The checks that the first phases have in common.

use aclrt::sys::*;

use super::descriptor::{Content, Opaque, View};
use super::number::{Number, Type};
use super::tensor::{Tensor, row_major};
use crate::FindingKind;
use crate::api::Call;
use crate::code::{Failure, Outcome, ensure};

const MAX_RANK: usize = 8;
const ALIGNMENT: usize = 32;

/// The emulator holds a tensor's values on the host, at about 40 bytes each.
const MAX_ELEMENTS: usize = 1 << 26;

/// Refuses a parameter, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        $crate::code::ensure!($condition, aclrt::sys::ACLNN_ERR_PARAM_INVALID, $($message)+)
    };
}
pub(super) use require;

pub(super) fn invalid(message: String) -> Failure {
    Failure::new(ACLNN_ERR_PARAM_INVALID, message)
}

/// Refuses a shape that the emulator has no room for, even with its empty axes left out.
pub(super) fn require_computable(shape: &[usize]) -> Outcome {
    let lengths = shape.iter().map(|&len| len.max(1));
    ensure!(
        lengths.fold(1, usize::saturating_mul) <= MAX_ELEMENTS,
        ACLNN_ERR_INNER,
        "the emulator computes with at most {MAX_ELEMENTS} elements, and {shape:?} has more"
    );
    Ok(())
}

impl View {
    fn accept(&self, name: &'static str) -> Outcome<Tensor> {
        let unsigned = |values: &[i64]| -> Outcome<Vec<usize>> {
            let negative = |_| invalid(format!("`{name}` has a negative number in {values:?}"));
            let values = values.iter().map(|&value| usize::try_from(value));
            values.map(|value| value.map_err(negative)).collect()
        };
        let kind = Type::from_raw(self.data_type)?;
        let (shape, offset) = (unsigned(&self.shape)?, unsigned(&[self.offset])?[0]);
        require!(shape.len() <= MAX_RANK, "`{name}` has more than {MAX_RANK} axes");
        require_computable(&shape)?;
        let strides = self.strides.as_deref().map_or_else(|| Ok(row_major(&shape)), unsigned)?;
        if !shape.contains(&0) {
            let stored = unsigned(&self.storage)?.into_iter().fold(1, usize::saturating_mul);
            let steps =
                shape.iter().zip(&strides).map(|(len, &stride)| stride.saturating_mul(len - 1));
            let last = steps.fold(offset, usize::saturating_add);
            require!(last < stored, "`{name}` reaches element {last} of a storage of {stored}");
        }
        Ok(Tensor {
            name,
            kind,
            shape,
            strides,
            address: self.address.wrapping_add(offset.wrapping_mul(kind.size())) as u64,
        })
    }
}

impl Tensor {
    pub fn require_type(&self, allowed: &[Type]) -> Outcome {
        let Self { name, kind, .. } = self;
        require!(allowed.contains(kind), "`{name}` is {kind:?}, and must be one of {allowed:?}");
        Ok(())
    }

    pub fn require_shape(&self, expected: &[usize]) -> Outcome {
        let Self { name, shape, .. } = self;
        require!(shape == expected, "`{name}` has shape {shape:?}, and must have {expected:?}");
        Ok(())
    }

    /// Resolves an axis that may count from the end. A single element is taken to have one axis.
    pub fn axis(&self, dim: i64) -> Outcome<usize> {
        let rank = self.shape.len().max(1) as i64;
        require!((-rank..rank).contains(&dim), "dim {dim} is not in [-{rank}, {rank})");
        Ok(dim.rem_euclid(rank) as usize)
    }
}

/// A first phase's view of its arguments.
pub(super) struct Planner<'a, 'b> {
    pub call: &'a mut Call<'b>,
    /// The descriptors that the executor will point at.
    pub descriptors: Vec<(usize, &'static str)>,
    /// Room for a contiguous copy of each tensor that is not.
    pub copied_bytes: usize,
}

impl Planner<'_, '_> {
    fn content(
        &mut self,
        name: &str,
        Opaque(handle): Opaque,
        kind: &'static str,
    ) -> Outcome<Content> {
        ensure!(handle != 0, ACLNN_ERR_PARAM_NULLPTR, "`{name}` is null");
        self.descriptors.push((handle, kind));
        self.call.descriptor(handle, kind)
    }

    pub fn tensor(&mut self, name: &'static str, handle: Opaque) -> Outcome<Tensor> {
        let Content::Tensor(view) = self.content(name, handle, "tensor")? else {
            unreachable!("a descriptor's content matches its kind");
        };
        let tensor = view.accept(name)?;
        require!(
            tensor.kind != Type::Bf16 || self.is_recent(),
            "`{name}` is Bf16, which this product lacks"
        );
        if !view.address.is_multiple_of(ALIGNMENT) {
            let message = format!(
                "{}: the memory of `{name}`, at {:#x}, is not aligned to {ALIGNMENT} bytes",
                self.call.function, view.address
            );
            self.call.report(FindingKind::Misuse, message);
        }
        if !tensor.is_contiguous() {
            self.copied_bytes += tensor.bytes();
        }
        Ok(tensor)
    }

    pub fn scalar(&mut self, name: &str, handle: Opaque) -> Outcome<(Type, Number)> {
        let Content::Scalar(scalar) = self.content(name, handle, "scalar")? else {
            unreachable!("a descriptor's content matches its kind");
        };
        scalar
    }

    /// Whether this is Atlas A2 or later.
    pub fn is_recent(&self) -> bool {
        self.call.settings.product.is_recent()
    }
}
