//! aclnn: descriptors, executors, and nine operators that run as built-in kernels.
//!
//! Each operator is one launch. Sums are exact to `f64`, and HF32 is computed as `f32`.

mod arithmetic;
mod descriptor;
mod executor;
mod loading;
mod number;
mod operator;
mod tensor;
mod validate;

use crate::Live;
use crate::api::State;
use crate::api::entry::Entries;
use crate::api::library::Library;
use crate::engine::Table;
use descriptor::Descriptor;
use executor::Executor;

pub(super) const ENTRIES: &[Entries] = &[descriptor::ENTRIES, loading::ENTRIES, operator::ENTRIES];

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
