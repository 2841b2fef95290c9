//! Collectives between devices and hosts, through CANN's HCCL. Needs the feature `collective`.
//! See also the [guide](crate::guide::operators#collectives).
//!
//! Each device that takes part is a *rank* and holds a [`Communicator`]. The operations are
//! methods of [`Stream`](crate::Stream), and are queued and captured like any other work:
//! [`all_reduce`](crate::Stream::all_reduce), [`all_gather`](crate::Stream::all_gather),
//! [`reduce_scatter`](crate::Stream::reduce_scatter), [`all_to_all`](crate::Stream::all_to_all),
//! [`broadcast`](crate::Stream::broadcast), [`send`](crate::Stream::send) and
//! [`receive`](crate::Stream::receive).
//!
//! Every rank must queue the same operations in the same order, with the same lengths and types.
//! **Give each rank a thread of its own**, since a call may block until the other ranks make theirs.
//!
//! ```
//! use aclrt::collective::{Communicator, Reduction};
//!
//! fn sum_of_ranks(communicator: Communicator) -> aclrt::Result<Vec<i32>> {
//!     let device = communicator.device();
//!     let values = device.buffer_from(&[communicator.rank() as i32, 10])?;
//!     device.stream()?.all_reduce(&communicator, &values, &values, Reduction::Sum)?;
//!     values.to_vec()
//! }
//!
//! let runtime = aclrt_emu::runtime()?;
//! # if runtime.device_count()? < 2 || runtime.device(0)?.product() == aclrt::Product::Atlas200I500A2 { return Ok(()) }
//! let ranks = Communicator::all(&[runtime.device(0)?, runtime.device(1)?])?;
//! let threads: Vec<_> = ranks.into_iter().map(|rank| std::thread::spawn(|| sum_of_ranks(rank))).collect();
//! for thread in threads {
//!     assert_eq!(thread.join().unwrap()?, [1, 20]);
//! }
//! # Ok::<(), aclrt::Error>(())
//! ```

mod communicator;
mod element;
#[cfg(feature = "ops")]
mod fused;
mod library;
mod operations;
mod order;
mod root;

pub use communicator::Communicator;
pub use element::{Element, Reduction};
pub use root::RootInfo;
