//! An emulator of Huawei's AscendCL runtime, for testing Ascend code on any machine.
//!
//! It implements the vendor's C functions with their return codes, runs streams asynchronously, and
//! reports what a device would let pass: races, use after free, accesses out of bounds and waits
//! that nothing releases. It cannot run AI Core code, so each kernel needs a stand-in.
//!
//! - [`runtime`] gives CANN where it is installed and otherwise a fresh emulator, for tests that
//!   should also run on a device. [`select()`] also says which it chose.
//! - [`Emulator`] is one instance with a test's controls: [`pause`](Emulator::pause) a stream,
//!   [`inject`](Emulator::inject) a [`Fault`], [fail a task](Emulator::fail_next_task), count
//!   [`calls`](Emulator::calls) and [`live`](Emulator::live) objects, and read
//!   [`findings`](Emulator::findings). [`Builder`] chooses its [`Product`], [`Release`] and limits.
//! - [`register_kernel`] supplies a stand-in, and [`image`] a binary that offers it.
//!
//! A [`Finding`] fails the next synchronize of any stream or event of that instance, with code
//! 507000 and a message that names both sides.
//!
//! # Environment
//!
//! [`runtime`], [`Builder::from_env`] and the shared library read these. A blank one counts as unset.
//!
//! | Variable | Values | Default |
//! |---|---|---|
//! | `ACLRT_RUNTIME` | `cann`, `emulator` | CANN if installed |
//! | `ACLRT_EMU_PRODUCT` | `310p`, `910`, `310b`, `a2`, `a3`, `350` | `a2` |
//! | `ACLRT_EMU_RELEASE` | `8.5`, `9.0`, `9.1`, `9.2` | `9.2` |
//! | `ACLRT_EMU_DRIVER` | `current`, `older` | `current` |
//! | `ACLRT_EMU_DEVICES` | 0 to 64 | 2 |
//! | `ACLRT_EMU_DEVICE_MEMORY` | bytes per device | the product's |
//! | `ACLRT_EMU_SEED` | a number | 0 |
//! | `ACLRT_EMU_STALL_MS` | milliseconds before a stuck wait is reported | 10000 |
//! | `ACLRT_EMU_TRACE` | a file for a Chrome trace | none |

mod abi;
mod api;
mod code;
mod emulator;
mod engine;
mod fault;
mod finding;
mod live;
mod product;
mod select;
mod settings;
mod stand_in;

pub use abi::in_call;
pub use api::binary::image;
pub use emulator::{Emulator, Pause};
pub use fault::Fault;
pub use finding::{Finding, FindingKind};
pub use live::Live;
pub use product::{Product, RecordLayout, Release};
pub use select::{runtime, select};
pub use settings::{Builder, SettingError};
pub use stand_in::{Kernel, KernelCall, KernelResult, KernelType, register_kernel};
