//! Executors: made by an operator's first phase, and used up by its second.

use std::ptr;
use std::sync::Arc;

use aclrt::sys::*;

use super::descriptor::Opaque;
use super::validate::Planner;
use crate::api::Call;
use crate::api::args::Ptr;
use crate::code::{Failure, Outcome, ensure, refuse};
use crate::{Kernel, KernelCall, KernelResult};

/// What workspace sizes are rounded to.
const BLOCK: usize = 512;

type Body = dyn Fn(&KernelCall) -> KernelResult + Send + Sync;

/// What an operator will do.
#[derive(Clone)]
pub(super) struct Plan {
    body: Arc<Body>,
    /// The workspace that it needs besides that for copies.
    workspace: usize,
}

impl Plan {
    pub fn new(body: impl Fn(&KernelCall) -> KernelResult + Send + Sync + 'static) -> Self {
        Self { body: Arc::new(body), workspace: 0 }
    }

    /// For an operator that combines partial results across cores.
    pub fn reducing(self) -> Self {
        Self { workspace: BLOCK, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Executor {
    plan: Plan,
    workspace: usize,
    descriptors: Vec<(usize, &'static str)>,
    has_copies: bool,
    repeatable: bool,
}

/// Where a first phase stores the workspace's size and the executor.
pub(super) type Results = (Option<Ptr<u64>>, Option<Ptr<*mut aclOpExecutor>>);

impl Call<'_> {
    /// The first phase.
    pub(super) fn plan(
        &mut self,
        results: Results,
        operator: impl FnOnce(&mut Planner) -> Outcome<Plan>,
    ) -> Outcome {
        // A first phase that fails leaves no executor.
        if self.fault.is_some() {
            return Ok(());
        }
        let (Some(size), Some(out)) = results else {
            refuse!(ACLNN_ERR_PARAM_NULLPTR, "a pointer for a result is null");
        };
        self.context().map_err(from_runtime)?;
        self.find_operator()?;
        let mut planner = Planner { call: self, descriptors: Vec::new(), copied_bytes: 0 };
        let plan = operator(&mut planner)?;
        let executor = Executor {
            workspace: plan.workspace + planner.copied_bytes.next_multiple_of(BLOCK),
            plan,
            descriptors: planner.descriptors,
            has_copies: planner.copied_bytes > 0,
            repeatable: false,
        };
        size.set(executor.workspace as u64)?;
        out.set(ptr::without_provenance_mut(self.aclnn().executors.add(executor)))
    }

    fn executor(&mut self, handle: usize, if_null: aclnnStatus) -> Outcome<&mut Executor> {
        ensure!(handle != 0, if_null, "the executor is null");
        if self.aclnn().executors.get(handle).is_none() {
            return self.stale(handle, "executor");
        }
        Ok(&mut self.aclnn().executors[handle])
    }

    /// The second phase.
    pub(super) fn run_executor(
        &mut self,
        (workspace, size): (usize, u64),
        Opaque(handle): Opaque,
        stream: usize,
    ) -> Outcome {
        let executor = self.executor(handle, ACLNN_ERR_PARAM_NULLPTR)?.clone();
        let lacks_workspace = workspace == 0 && size > 0;
        if lacks_workspace || !executor.repeatable {
            self.aclnn().executors.remove(handle);
        }
        ensure!(!lacks_workspace, ACLNN_ERR_PARAM_NULLPTR, "the workspace is null");
        for &(descriptor, kind) in &executor.descriptors {
            self.descriptor(descriptor, kind)?;
        }
        if self.fault.as_ref().is_some_and(|fault| !fault.after_effect) {
            return Ok(());
        }
        let kernel = Kernel::new(self.function, &[]).with_body(move |call| {
            // The size that was planned counts, whatever the program passed.
            call.write(workspace as u64, &vec![0xa5_u8; executor.workspace])?;
            (executor.plan.body)(call)
        });
        self.launch_builtin(stream, kernel).map_err(from_runtime)
    }

    pub(super) fn make_repeatable(&mut self, Opaque(handle): Opaque) -> Outcome {
        if self.fault.is_some() {
            return Ok(());
        }
        let executor = self.executor(handle, ACLNN_ERR_INNER_NULLPTR)?;
        ensure!(!executor.has_copies, ACLNN_ERR_INNER, "a plan with copies cannot be repeated");
        executor.repeatable = true;
        Ok(())
    }

    pub(super) fn destroy_executor(&mut self, Opaque(handle): Opaque) -> Outcome {
        self.executor(handle, ACLNN_ERR_INNER_NULLPTR)?;
        self.aclnn().executors.remove(handle);
        Ok(())
    }
}

/// The library has one status for whatever the runtime refuses.
fn from_runtime(Failure { code, message }: Failure) -> Failure {
    let message = format!("the runtime returned {code}: {message}");
    Failure::new(ACLNN_ERR_RUNTIME_ERROR, message)
}
