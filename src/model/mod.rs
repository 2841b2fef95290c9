//! Offline models: the `.om` files that CANN's compiler `atc` makes. Needs the feature `model`.
//! See also the [guide](crate::guide::models).
//!
//! Load a [`Model`], look at its [`Port`]s, and run it. [`Model::infer`] goes from host slices to
//! host vectors. [`Model::run`] queues a run on device buffers, like any other work on a stream.
//!
//! ```
//! use aclrt::model::Model;
//!
//! # let file = aclrt_emu::ModelFile::new("negate").input("x", 0, &[1, 3]).output("y", 0, &[1, 3]).to_bytes();
//! # aclrt_emu::register_model("negate", |call| {
//! #     let x = call.input::<f32>(0)?;
//! #     Ok(call.output::<f32>(0)?.iter_mut().zip(x).for_each(|(y, x)| *y = -x))
//! # });
//! # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
//! let (model, stream) = (Model::from_bytes(&device, &file)?, device.stream()?);
//! assert_eq!(model.input("x")?.to_string(), "x: f32 [1, 3], ND, 12 bytes");
//!
//! let outputs = model.infer(&stream, &[(&[1.0f32, 2.0, 3.0]).into()])?;
//! assert_eq!(outputs[0].to_vec::<f32>()?, [-1.0, -2.0, -3.0]);
//!
//! let (x, y) = (device.buffer_from(&[4.0f32, 5.0, 6.0])?, device.buffer::<f32>(3)?);
//! model.run(&stream, &[(&x).into()], &[(&y).into()])?;
//! drop((model, x)); // both live until the run has ended
//! assert_eq!(y.to_vec()?, [-4.0, -5.0, -6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod datasets;
mod description;
mod file;
mod handle;
mod host;
pub(crate) mod library;
mod load;
mod port;
mod preset;
mod run;

pub use handle::Model;
pub use host::{HostInput, HostOutput};
pub use library::library;
pub use port::{Extent, Format, Port};
pub use preset::Preset;
pub use run::{Argument, Shapes};

#[doc(no_inline)]
pub use crate::ops::{DataType, Element};
