//! The operators that come declared.
//!
//! Every declaration here rests on the same argument, read from CANN's source. Most operators
//! compute into a tensor of their own and then copy that to the output. The copy refuses an output
//! of another type or shape, so those operators write nothing else whatever they are given. The
//! rest have a `where` clause with the check that CANN lacks, or are `unsafe fn`.

pub mod activation;
pub mod arithmetic;
pub mod attention;
pub mod convolution;
pub mod indexing;
pub mod linear;
pub mod movement;
pub mod normalization;
pub mod position;
pub mod quantization;
pub mod reduction;
pub mod sampling;

use super::Tensor;
use crate::error::Result;

/// For an operator that writes straight to `tensor`, with no regard for its shape or strides.
fn require_packed(operator: &str, name: &str, tensor: &Tensor, shape: &[usize]) -> Result<()> {
    let found = tensor.shape();
    require!(found == shape, "`{operator}` needs {name} of {shape:?}, got {found:?}");
    require_contiguous(operator, &[tensor])
}

/// Like [`require_packed`], for an output that gets elements of the type of `x`.
fn require_like(
    operator: &str,
    name: &str,
    output: &Tensor,
    x: &Tensor,
    shape: &[usize],
) -> Result<()> {
    let (found, wanted) = (output.data_type(), x.data_type());
    require!(found == wanted, "`{operator}` needs {name} of {wanted:?}, got {found:?}");
    require_packed(operator, name, output, shape)
}

fn require_contiguous(operator: &str, tensors: &[&Tensor]) -> Result<()> {
    for tensor in tensors {
        require!(
            tensor.is_contiguous(),
            "`{operator}` needs contiguous tensors, since CANN ignores their strides, and got \
             shape {:?} with strides {:?}: copy to or from a view with `ops::assign`",
            tensor.shape(),
            tensor.strides()
        );
    }
    Ok(())
}

/// The index of `axis`, which counts from the last if it is negative.
fn axis_of(tensor: &Tensor, axis: i64) -> Result<usize> {
    let rank = tensor.shape().len() as i64;
    require!((-rank..rank).contains(&axis), "shape {:?} has no axis {axis}", tensor.shape());
    Ok(axis.rem_euclid(rank) as usize)
}

/// The methods of a builder. Each sets the fields that its parameters are named after.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($($field:ident: $type:ty),*);)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self, $($field: $type),*) -> Self {
            Self { $($field: $field.into(),)* ..self }
        }
    )*};
}
use setters;
