//! Runs: the checks that the vendor's executors make, and the task that they queue.

use std::sync::{Arc, Mutex};

use aclrt::sys::*;

use super::EXECUTOR;
use super::file::{Layout, Port};
use super::objects::{Dataset, Handle};
use super::stand_in::{self, Buffer, Results, Run};
use crate::api::entry::entry_points;
use crate::api::library::Job;
use crate::api::run::op::{Launch, Op};
use crate::api::run::step::Step;
use crate::api::{Call, State};
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::access::Toucher;
use crate::engine::clock::LaneId;
use crate::engine::lock;
use crate::engine::shadow::Mode;
use crate::{FindingKind, Kernel, KernelType};

/// How much shorter than its port a static model's buffer may be.
const TOLERANCE: usize = 64;
/// The dynamic executor copies a shape into an array of this length, with no check.
const MOST_AXES: usize = 25;

/// The launch of a stand-in, which has the model to itself.
struct Execution {
    model: u32,
    launch: Arc<Launch>,
}

impl Job for Execution {
    fn attempt(self: Arc<Self>, state: &mut State, lane: LaneId, by: Toucher) -> Outcome<Step> {
        let (id, this) = (self.model, &by.access);
        let Ok(model) = state.libraries.model(id) else {
            let message = format!("{this} runs after model {id} was unloaded");
            return Err(state.fail_with(FindingKind::UseAfterFree, message));
        };
        let conflict = model.history.conflict(Mode::Write, &by.clock);
        model.history.note(Mode::Write, this, &by.clock);
        if let Some((other, _)) = conflict {
            let message =
                format!("{this} and {other} both run model {id}, with no order between the two");
            state.report(FindingKind::Race, message);
        }
        Arc::clone(&self.launch).attempt(state, lane, by)
    }

    fn launch(&self) -> Option<&Launch> {
        Some(&self.launch)
    }
}

fn is_in_range(port: &Port, dims: &[i64]) -> bool {
    let admits = |(&[min, max], &len): (&[i64; 2], &i64)| match max {
        -1 => min == 1 || min <= len,
        _ => (min..=max).contains(&len),
    };
    port.ranges.is_empty()
        || dims.is_empty()
        || dims.len() == port.ranges.len() && port.ranges.iter().zip(dims).all(admits)
}

/// The buffers of one side, after the executor's checks.
fn buffers(
    layout: &Layout,
    is_input: bool,
    dataset: &Dataset,
    any_len: bool,
) -> Outcome<Vec<Buffer>> {
    let (side, ports) =
        if is_input { ("input", &layout.inputs) } else { ("output", &layout.outputs) };
    let (count, given) = (ports.len(), dataset.entries.len());
    let is_dynamic_input = is_input && layout.is_dynamic;
    let code = if is_dynamic_input { code::INVALID_PARAM } else { EXECUTOR };
    let is_enough = given == count || given > count && is_dynamic_input;
    ensure!(is_enough, code, "the model has {count} {side}s, and the dataset {given}");
    let buffer = |(index, port): (usize, &Port)| {
        let entry = dataset.entries[index];
        let (address, len) = entry.memory();
        let least = match layout.is_dynamic {
            _ if any_len || is_dynamic_input => 0,
            true => port.size,
            false => port.size.saturating_sub(TOLERANCE),
        };
        ensure!(len >= least, EXECUTOR, "{side} {index} has {len} bytes, and needs {}", port.size);
        let mut dims = port.image_dims.as_ref().unwrap_or(&port.dims).clone();
        if let Some(given) = entry.dims().filter(|_| is_dynamic_input) {
            let fits = is_in_range(port, &given);
            ensure!(
                fits,
                code::INVALID_PARAM,
                "the shape {given:?} of input {index} is out of range"
            );
            if port.is_open() {
                dims = given;
            }
        }
        Ok(Buffer { address: address as u64, len, dims })
    };
    ports.iter().enumerate().map(buffer).collect()
}

impl Call<'_> {
    fn run_model_queued(&mut self, id: u32, from: Handle, to: Handle, stream: usize) -> Outcome {
        self.execute_model(id, (from, to), stream, true)
    }

    /// The vendor's library has a stream of its own for this. Here it is the default stream.
    fn run_model_blocking(&mut self, id: u32, from: Handle, to: Handle) -> Outcome {
        self.execute_model(id, (from, to), 0, false)
    }

    fn execute_model(
        &mut self,
        id: u32,
        (from, to): (Handle, Handle),
        handle: usize,
        is_queued: bool,
    ) -> Outcome {
        let (context, stream) = (self.context()?, self.admit(handle)?);
        let model = self.libraries.model(id)?;
        let layout = Arc::clone(&model.layout);
        ensure!(model.context == context, code::MODEL_CONTEXT, "another context loaded the model");
        let keeps_mode =
            layout.is_dynamic || *model.is_queued.get_or_insert(is_queued) == is_queued;
        ensure!(keeps_mode, EXECUTOR, "a static model cannot mix blocking and queued runs");
        if layout.is_dynamic && self.streams[stream].capture.is_some() {
            let message = "a dynamic model is captured, and its replays would use freed memory";
            return Err(self.fail_with(FindingKind::Misuse, message.into()));
        }
        self.refuse_if_capturing(stream)?;

        let (inputs, outputs) = (from.dataset(|it| it.clone())?, to.dataset(|it| it.clone())?);
        let any_len = inputs.has_preset;
        // The static executor describes its outputs too, once an input has a descriptor.
        let gives_shapes = layout.is_dynamic || inputs.entries.iter().any(|it| it.dims().is_some());
        let inputs = buffers(&layout, true, &inputs, any_len)?;
        let outputs = buffers(&layout, false, &outputs, any_len)?;
        if layout.is_dynamic && inputs.iter().any(|input| input.dims.len() > MOST_AXES) {
            let message = format!("a shape of over {MOST_AXES} axes overruns the executor's array");
            return Err(self.fail_with(FindingKind::Misuse, message));
        }
        if !is_queued && outputs.iter().any(|output| output.address == 0) {
            refuse!(code::NOT_SUPPORTED, "the emulator does not allocate outputs: pass buffers");
        }
        let body = stand_in::find(&layout.name)?;
        let dims = outputs.iter().map(|output| output.dims.clone()).collect();
        let results = Arc::new(Mutex::new(Results { dims, overflow: None }));
        let run =
            Run { layout: Arc::clone(&layout), inputs, outputs, results: Arc::clone(&results) };
        let kernel = Kernel::new(&format!("model {}", layout.name), &[]);
        let kernel =
            kernel.kernel_type(KernelType::AiCore).with_body(move |call| run.run(call, &*body));
        let launch = Arc::new(self.builtin_launch(kernel));
        self.submit(stream, Op::job(Execution { model: id, launch }))?;

        // Only the stand-in knows an open shape, so each counts as one that depends on the data.
        if !is_queued || gives_shapes && layout.outputs.iter().any(Port::is_open) {
            self.synchronize_stream(handle, -1)?;
        }
        if gives_shapes {
            let Results { dims, overflow } = lock(&results).clone();
            if let Some(message) = overflow {
                refuse!(EXECUTOR, "{message}");
            }
            dims.into_iter().enumerate().try_for_each(|(index, dims)| to.set_dims(index, dims))?;
        }
        Ok(())
    }
}

entry_points! {
    aclmdlExecute(id: u32, inputs: *const aclmdlDataset, outputs: *mut aclmdlDataset) => run_model_blocking(id, inputs, outputs);
    aclmdlExecuteAsync(id: u32, inputs: *const aclmdlDataset, outputs: *mut aclmdlDataset, stream: aclrtStream) => run_model_queued(id, inputs, outputs, stream);
}
