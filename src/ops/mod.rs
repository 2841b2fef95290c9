//! CANN's operator library, aclnn. Needs the feature `ops`. See also the
//! [guide](crate::guide::operators).
//!
//! An operator is a function that takes a [`Stream`](crate::Stream) and [`Tensor`]s, and queues
//! its work. The caller makes the outputs. The modules below list the operators by family, and each
//! can be named from here too, as `ops::silu`. [`operators!`](crate::operators) declares any other,
//! custom ones included.
//!
//! ```
//! # let device = aclrt_emu::runtime()?.device(0)?;
//! use aclrt::ops::{self, DataType, Tensor};
//!
//! let stream = device.stream()?;
//! let matrix = Tensor::new(&device.buffer_from(&[1.0f32, 2.0, 3.0, 4.0])?, &[2, 2])?;
//! let out = Tensor::scratch(&stream, DataType::F32, &[2, 2])?;
//! ops::mul(&stream, &matrix, &matrix.transpose(0, 1)?, &out)?;
//! assert_eq!(out.to_vec::<f32>()?, [1.0, 6.0, 6.0, 16.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Returns [`Error::InvalidUse`](crate::Error::InvalidUse) with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::invalid(format!($($message)*))),
        }
    };
}

mod argument;
mod declare;
mod dynamic;
mod families;
mod invocation;
mod layout;
mod libraries;
mod products;
mod tensor;
mod tiles;
mod types;
mod views;

pub use argument::{Argument, Output};
pub use dynamic::DynamicOutput;
pub use families::*;
#[doc(no_inline)]
pub use families::{
    activation::*, arithmetic::*, attention::*, convolution::*, indexing::*, linear::*,
    movement::*, normalization::*, position::*, quantization::*, reduction::*, sampling::*,
};
pub use tensor::Tensor;
pub use types::{DataType, Element, Format, Precision, Scalar};
#[doc(hidden)]
pub use {invocation::Invocation, libraries::Operator};
