//! Executors: made by an operator's first phase, and used up by its second.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use aclrt::sys::*;

use super::arguments::Arguments;
use super::descriptor::Opaque;
use super::element::zeros;
use super::registry::Planner;
use super::tensor::Tensor;
use crate::api::Call;
use crate::api::entry::entry_points;
use crate::api::stand_in::panic_message;
use crate::code::{Failure, Outcome, ensure};
use crate::engine::lock;
use crate::{Kernel, KernelCall, KernelResult};

/// What workspace sizes are rounded to.
const BLOCK: usize = 512;

type Found = Arc<Mutex<Option<Vec<usize>>>>;

type Body = dyn Fn(&KernelCall) -> KernelResult + Send + Sync;

/// The work that an operator queues. See [`register_operator`](super::register_operator).
#[derive(Clone)]
pub struct Plan {
    body: Arc<Body>,
    /// The workspace that it needs besides that for copies.
    workspace: usize,
    /// The descriptor whose shape the work decides, and where the work leaves that shape.
    reshaped: Option<(usize, Found)>,
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("workspace", &self.workspace).finish_non_exhaustive()
    }
}

impl Plan {
    /// Work that runs as a kernel's stand-in does: in stream order, and again in each replay. Its
    /// error fails the stream's next synchronize.
    pub fn new(body: impl Fn(&KernelCall) -> KernelResult + Send + Sync + 'static) -> Self {
        Self { body: Arc::new(body), workspace: 0, reshaped: None }
    }

    /// Work that gives the shape of its output `out`, as `aclnnMaskedSelect` does. The call that
    /// runs the operator waits for the stream, and leaves that shape in the descriptor for
    /// `aclGetViewShape`.
    pub fn with_result_shape(
        out: &Tensor,
        body: impl Fn(&KernelCall) -> KernelResult<Vec<usize>> + Send + Sync + 'static,
    ) -> Self {
        let found = Found::default();
        let reshaped = Some((out.descriptor, Arc::clone(&found)));
        Self {
            reshaped,
            ..Self::new(move |call| body(call).map(|shape| *lock(&found) = Some(shape)))
        }
    }

    /// Asks the caller for a workspace, all of which the work overwrites. Room for a copy of each
    /// tensor that is not contiguous is added to this, as CANN does.
    #[must_use]
    pub fn with_workspace(self, bytes: usize) -> Self {
        Self { workspace: bytes, ..self }
    }

    /// For an operator that combines partial results across cores.
    pub(super) fn reducing(self) -> Self {
        self.with_workspace(BLOCK)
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

/// What a first phase returns for a stand-in's error.
pub(super) fn refusal(error: Box<dyn std::error::Error + Send + Sync>) -> Failure {
    match error.downcast() {
        Ok(failure) => *failure,
        Err(error) => Failure::new(ACLNN_ERR_PARAM_INVALID, error.to_string()),
    }
}

impl Arguments<'_, '_> {
    /// The first phase.
    pub(super) fn plan(mut self, planner: &Planner) -> Outcome {
        // A first phase that fails leaves no executor.
        if self.call.fault.is_some() {
            return Ok(());
        }
        let planned = panic::catch_unwind(AssertUnwindSafe(|| planner(&mut self)));
        let planned =
            planned.map_err(|panic| Failure::new(ACLNN_ERR_INNER, panic_message(&*panic)))?;
        let plan = planned.map_err(refusal)?;
        let [size, out] = self.results().map_err(refusal)?;
        ensure!(size != 0 && out != 0, ACLNN_ERR_PARAM_NULLPTR, "a pointer for a result is null");
        let copies = self.copied_bytes.checked_next_multiple_of(BLOCK);
        let workspace = copies.map_or(usize::MAX, |copies| copies.saturating_add(plan.workspace));
        let executor = self.call.aclnn().executors.add(Executor {
            plan,
            workspace,
            descriptors: self.descriptors,
            has_copies: self.copied_bytes > 0,
            repeatable: false,
        });
        // SAFETY: these are the caller's two last arguments, as `Arguments::new` was promised.
        unsafe {
            ptr::with_exposed_provenance_mut::<u64>(size).write(workspace as u64);
            ptr::with_exposed_provenance_mut::<usize>(out).write(executor);
        }
        Ok(())
    }
}

impl Call<'_> {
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
        let reshaped = executor.plan.reshaped.clone();
        let kernel = Kernel::new(self.function, &[]).with_body(move |call| {
            // The size that was planned counts, whatever the program passed.
            if executor.workspace > 0 {
                let mut junk = zeros::<u8>(executor.workspace)?;
                junk.fill(0xa5);
                call.write(workspace as u64, &junk)?;
            }
            (executor.plan.body)(call)
        });
        self.launch_builtin(stream, kernel).map_err(from_runtime)?;
        let Some((descriptor, found)) = reshaped else { return Ok(()) };
        self.synchronize_stream(stream, -1).map_err(from_runtime)?;
        if let Some(shape) = lock(&found).take() {
            let shape = shape.into_iter().map(|len| len as i64).collect();
            self.redescribe(descriptor, |view| (view.shape, view.strides) = (shape, None));
        }
        Ok(())
    }

    fn make_repeatable(&mut self, Opaque(handle): Opaque) -> Outcome {
        if self.fault.is_some() {
            return Ok(());
        }
        let executor = self.executor(handle, ACLNN_ERR_INNER_NULLPTR)?;
        ensure!(!executor.has_copies, ACLNN_ERR_INNER, "a plan with copies cannot be repeated");
        executor.repeatable = true;
        Ok(())
    }

    fn destroy_executor(&mut self, Opaque(handle): Opaque) -> Outcome {
        self.executor(handle, ACLNN_ERR_INNER_NULLPTR)?;
        self.aclnn().executors.remove(handle);
        Ok(())
    }
}

/// The library has one status for whatever the runtime refuses.
pub(super) fn from_runtime(Failure { code, message }: Failure) -> Failure {
    let message = format!("the runtime returned {code}: {message}");
    Failure::new(ACLNN_ERR_RUNTIME_ERROR, message)
}

entry_points! {
    #[run_despite_fault] aclSetAclOpExecutorRepeatable(executor: *mut aclOpExecutor) => make_repeatable(executor);
    #[run_despite_fault] aclDestroyAclOpExecutor(executor: *mut aclOpExecutor) => destroy_executor(executor);
}
