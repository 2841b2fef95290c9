//! CANN's operator library, aclnn. Needs the feature `ops`.
//!
//! An operator is a function that takes a [`Stream`](crate::Stream) and [`Tensor`]s, and queues
//! its work. The caller makes the outputs. Nine are declared here, and
//! [`operators!`](crate::operators) declares any other, custom ones included.
//!
//! ```
//! # let device = aclrt_emu::runtime()?.device(0)?;
//! use aclrt::ops::{self, Tensor};
//!
//! let stream = device.stream()?;
//! let matrix = Tensor::new(&device.buffer_from(&[1.0f32, 2.0, 3.0, 4.0])?, &[2, 2])?;
//! let out = Tensor::new(&device.buffer::<f32>(4)?, &[2, 2])?;
//! ops::mul(&stream, &matrix, &matrix.transpose(0, 1)?, &out)?;
//! assert_eq!(out.to_vec::<f32>()?, [1.0, 6.0, 6.0, 16.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod builtin;
mod declare;
mod invocation;
mod layout;
mod libraries;
mod tensor;
mod types;

pub use argument::{Argument, Output};
pub use builtin::*;
#[doc(hidden)]
pub use invocation::Invocation;
pub use tensor::Tensor;
pub use types::{DataType, Element, Format, Precision, Scalar};
