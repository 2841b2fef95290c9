//! aclnn: descriptors, executors, and operators, each of which runs as one launch of a stand-in.

mod access;
mod arguments;
mod descriptor;
mod element;
mod executor;
mod frame;
mod loading;
mod operators;
mod query;
mod registry;
mod signature;
mod tensor;
mod tiles;

pub use arguments::Arguments;
pub use element::{ElementType, Scalar, Value};
pub use executor::Plan;
pub use registry::register_operator;
pub(crate) use registry::{MAX_REGISTERED, enter_registered, find_registered};
pub use signature::Plain;
pub use tensor::Tensor;

use crate::Live;
use crate::api::State;
use crate::api::entry::Entries;
use crate::api::library::Library;
use crate::engine::Table;
use descriptor::Descriptor;
use executor::Executor;

pub(super) const ENTRIES: &[Entries] = &[
    descriptor::ENTRIES,
    executor::ENTRIES,
    loading::ENTRIES,
    operators::ENTRIES,
    operators::FIRST_PHASES,
    query::ENTRIES,
];

/// Fails with a formatted message, unless the condition holds. In a first phase the status is
/// `ACLNN_ERR_PARAM_INVALID`, or the one that is given after `=>`.
macro_rules! require {
    ($condition:expr => $status:ident, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::code::Failure::new(aclrt::sys::$status, format!($($message)+)).into()),
        }
    };
    ($condition:expr, $($message:tt)+) => {
        require!($condition => ACLNN_ERR_PARAM_INVALID, $($message)+)
    };
}
use require;

/// The operator library's objects. They belong to no device, so a reset leaves them.
#[derive(Default)]
struct Operators {
    descriptors: Table<Descriptor>,
    executors: Table<Executor>,
    /// Whether `aclnnInit` or an operator has loaded the operators' tables.
    is_loaded: bool,
}

impl Library for Operators {
    fn count(&self, live: &mut Live) {
        live.descriptors += self.descriptors.len();
        live.executors += self.executors.len();
    }
}

impl State {
    fn aclnn(&mut self) -> &mut Operators {
        self.libraries.get()
    }
}
