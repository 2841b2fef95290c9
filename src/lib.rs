//! Safe bindings for Huawei's CANN/AscendCL runtime.
//!
//! [`Runtime::load`] finds CANN at run time, and [`Runtime::device`] opens a [`Device`], which makes
//! everything else. Work goes on a [`Stream`], which keeps whatever it uses alive until it has run.
//!
//! New here? Start with the [tutorial](guide::tutorial) ([中文](guide::tutorial_zh_cn)), or with
//! [Coming from CUDA](guide::from_cuda). The module [`guide`] has all the guides.
//!
//! ```
//! use aclrt::{EventFlags, Runtime};
//!
//! # aclrt_emu::register_kernel("add", &[8, 8, 8, 4], |call| {
//! #     let len = call.arg::<u32>(3)? as usize;
//! #     let (x, y) = (call.read::<f32>(call.address(0)?, len)?, call.read::<f32>(call.address(1)?, len)?);
//! #     call.write(call.address(2)?, &x.iter().zip(y).map(|(x, y)| x + y).collect::<Vec<_>>())
//! # });
//! # let (runtime, image) = (aclrt_emu::Emulator::new().runtime()?, aclrt_emu::image());
//! # #[cfg(any())]
//! let runtime = Runtime::load()?;
//! let device = runtime.device(0)?;
//! let (transfer, compute) = (device.stream()?, device.stream()?);
//! let add = device.load_binary(&image)?.kernel("add")?;
//!
//! let input = device.pinned_from(&[1.0f32; 1024])?;
//! let (x, sum) = (device.buffer::<f32>(1024)?, device.zeroed::<f32>(1024)?);
//! let graph = device.capture(|capture| {
//!     // SAFETY: `add` takes three `f32` buffers and a `u32` length, and stays within that length.
//!     unsafe { capture.stream().launch(&add, 8, (&x, &sum, &sum, 1024u32)) }
//! })?;
//!
//! let uploaded = device.event(EventFlags::SYNC)?;
//! transfer.upload(&input, &x)?;
//! transfer.record(&uploaded)?;
//! compute.wait(&uploaded)?;
//! drop(x); // the graph keeps it alive
//! compute.replay(&graph)?;
//! compute.replay(&graph)?;
//! assert_eq!(sum.to_vec()?, [2.0; 1024]); // waits for the replays
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//! | For | See | Guide |
//! |---|---|---|
//! | Memory | [`DeviceBuffer`], [`PinnedBuffer`], [`Pool`], [`GrowableBuffer`], [`ExportedBuffer`] | [Memory](guide::memory) |
//! | Ordering and timing | [`Event`], [`ResettableEvent`], [`EventOperation`], [`Notify`], [`Completion`] | [Events](guide::events) |
//! | Kernels | [`Source`], [`Binary`], [`Kernel`], [`Stream::launch`] | [Kernels](guide::kernels) |
//! | Graphs | [`Device::capture`], [`Graph`], [`GraphPool`], [`Task`], [`Stream::replay_with`] | [Graphs](guide::graphs) |
//! | Errors | [`Error`], [`ErrorCode`] | [Failures](guide::failures), [Troubleshooting](guide::troubleshooting) |
//! | Products and releases | [`Product`], [`Feature`] | [Products](guide::products), [Releases](guide::releases) |
//! | The C interface | [`sys`], and each handle's `as_raw`. Search for a CANN or CUDA name to find its wrapper. | [C API](guide::c_api) |
//!
//! Every handle is `Send + Sync`, and can be dropped in any order on any thread. Dropping never
//! waits and never panics; what cannot be freed safely is leaked, with a warning through the `log`
//! crate.
//!
//! # Features
//!
//! - `ops`: the module `ops`, for aclnn operators.
//! - `model`: the module `model`, for compiled `.om` files. It turns on `ops`.
//! - `collective`: the module `collective`, for HCCL.
//! - `profiler`: the module `profiler`, for CANN's profiler.
//! - `bindgen` (default): generates [`sys`] at build time if libclang is there. The checked-in copy
//!   that is used otherwise is identical.

mod call;
mod callback;
#[cfg(feature = "collective")]
pub mod collective;
mod device;
mod error;
mod event;
mod feature;
mod fork;
mod graph;
#[cfg(any(doc, doctest))]
pub mod guide;
mod kernel;
mod ledger;
mod memory;
#[cfg(feature = "model")]
pub mod model;
#[cfg(feature = "ops")]
pub mod ops;
mod product;
#[cfg(feature = "profiler")]
pub mod profiler;
mod quirk;
mod runtime;
mod stream;
pub mod sys;
mod timeout;
mod user_code;

#[doc(no_inline)]
pub use bytemuck;
pub use callback::Completion;
pub use device::{CoreCounts, Device, MemoryInfo, Use, Utilization, Uuid};
pub use error::{ArgumentMismatch, Error, ErrorCode, Exhausted, Failure, Result};
pub use event::*;
pub use graph::*;
#[doc(no_inline)]
pub use half::{bf16, f16};
pub use kernel::*;
pub use memory::*;
pub use product::{Feature, Product};
pub use runtime::Runtime;
pub use stream::*;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../README.zh-CN.md")]
struct Readme;
