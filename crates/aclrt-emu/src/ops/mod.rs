//! aclnn: descriptors, executors, and nine operators that run as built-in kernels.
//!
//! Each operator is one launch. Sums are exact to `f64`, and HF32 is computed as `f32`.

mod arithmetic;
pub(crate) mod descriptor;
mod executor;
pub(crate) mod loading;
mod number;
pub(crate) mod operator;
mod tensor;
mod validate;

use crate::engine::Table;
use descriptor::Descriptor;
use executor::Executor;

/// The operator library's objects. They belong to no device, so a reset leaves them.
#[derive(Default)]
pub(crate) struct Operators {
    pub descriptors: Table<Descriptor>,
    pub executors: Table<Executor>,
    /// Whether `aclnnInit` or an operator has loaded the operators' tables.
    is_loaded: bool,
}

/// Whether `function` settles who owns an object whatever it returns, and so has to run even when
/// a test makes it fail.
pub(crate) fn runs_despite_fault(function: &str) -> bool {
    let mut entries = descriptor::ENTRIES.iter().chain(operator::ENTRIES);
    entries.any(|&(name, _)| name == function) && !function.starts_with("aclCreate")
}
