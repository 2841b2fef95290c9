//! Model stand-ins: Rust closures that run in place of a model's kernels.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::file::{Layout, Port};
use super::presets;
use crate::code::{self, Failure, Outcome};
use crate::engine::lock;
use crate::{KernelCall, KernelResult};

type Body = dyn Fn(&ModelCall) -> KernelResult + Send + Sync;

static REGISTERED: Mutex<BTreeMap<String, Arc<Body>>> = Mutex::new(BTreeMap::new());

/// Makes `body` the work of each model of this [name](super::model_name), in every emulator of the
/// process. Registering a name again replaces the stand-in for later runs.
///
/// The body runs as a kernel's stand-in does, and its error fails the stream's next synchronize. A
/// model with no stand-in can be loaded and described, but not run.
///
/// ```
/// aclrt_emu::register_model("positive values", |call| {
///     let kept: Vec<f32> = call.input(0)?.iter().copied().filter(|&x: &f32| x > 0.0).collect();
///     call.output_with_shape(0, &[kept.len()])?.copy_from_slice(&kept);
///     Ok(())
/// });
/// ```
pub fn register_model(
    name: &str,
    body: impl Fn(&ModelCall) -> KernelResult + Send + Sync + 'static,
) {
    let replaced = lock(&REGISTERED).insert(name.into(), Arc::new(body));
    drop(replaced);
}

pub(super) fn find(name: &str) -> Outcome<Arc<Body>> {
    lock(&REGISTERED).get(name).cloned().ok_or_else(|| {
        let message = format!(
            "the emulator cannot run a model's kernels: give it a stand-in with \
             `aclrt_emu::register_model({name:?}, ...)`"
        );
        Failure::new(code::NOT_SUPPORTED, message)
    })
}

#[derive(Clone)]
pub(super) struct Buffer {
    pub address: u64,
    pub len: usize,
    pub dims: Vec<i64>,
}

/// What a run leaves for the call that queued it.
#[derive(Clone)]
pub(super) struct Results {
    pub dims: Vec<Vec<i64>>,
    /// Why an output of a dynamic model did not fit.
    pub overflow: Option<String>,
}

pub(super) struct Run {
    pub layout: Arc<Layout>,
    pub inputs: Vec<Buffer>,
    pub outputs: Vec<Buffer>,
    pub results: Arc<Mutex<Results>>,
}

impl Run {
    pub fn run(&self, kernel: &KernelCall, body: &Body) -> KernelResult {
        let mut inputs = self.inputs.clone();
        if let Some((presets, at)) = self.layout.presets.as_ref().zip(self.layout.selector()) {
            // As on a device, the preset is what the selector holds when the run starts.
            let count = presets.values[0].len();
            let width = presets::width(count, self.layout.inputs[at].size);
            let bytes = kernel.read::<u8>(inputs[at].address, count * width)?;
            let number = |bytes: &[u8]| bytes.iter().rfold(0, |n, &byte| n << 8 | i64::from(byte));
            let values: Vec<_> = bytes.chunks(width).map(number).collect();
            let preset = presets.values.iter().position(|known| *known == values);
            let preset = preset.ok_or_else(|| format!("{values:?} is none of its presets"))?;
            let filled = self.layout.input_dims(&values);
            inputs.iter_mut().zip(filled).for_each(|(input, dims)| input.dims = dims);
            lock(&self.results).dims.clone_from(&presets.output_dims[preset]);
        }
        let outcome = body(&ModelCall { kernel, run: self, inputs });
        // The executor finds this on the host, so no task fails.
        if lock(&self.results).overflow.is_some() { Ok(()) } else { outcome }
    }
}

/// One run of a model's stand-in. Borrow its inputs before its outputs, as for a [`KernelCall`].
///
/// The type `T` of a slice must have the size of the elements, or be a byte.
pub struct ModelCall<'a> {
    kernel: &'a KernelCall<'a>,
    run: &'a Run,
    inputs: Vec<Buffer>,
}

fn shape(dims: &[i64]) -> KernelResult<Vec<usize>> {
    let shape = dims.iter().map(|&len| len.try_into()).collect::<Result<_, _>>();
    Ok(shape.map_err(|_| format!("the shape {dims:?} is open"))?)
}

/// How many `T` the data of a port has.
fn count<T>(port: &Port, dims: &[i64]) -> KernelResult<usize> {
    let (name, size) = (&port.name, size_of::<T>());
    if size != 1 && port.bits() != Some(8 * size) {
        return Err(format!("the elements of {name:?} do not have {size} bytes").into());
    }
    Ok(port.bytes_in(dims).ok_or_else(|| format!("{name:?} has no size as {dims:?}"))? / size)
}

impl ModelCall<'_> {
    fn input_buffer(&self, index: usize) -> KernelResult<&Buffer> {
        Ok(self.inputs.get(index).ok_or_else(|| format!("it has no input {index}"))?)
    }

    fn output_dims(&self, index: usize) -> KernelResult<Vec<i64>> {
        let dims = lock(&self.run.results).dims.get(index).cloned();
        Ok(dims.ok_or_else(|| format!("it has no output {index}"))?)
    }

    /// The shape of an input in this run.
    pub fn input_shape(&self, index: usize) -> KernelResult<Vec<usize>> {
        shape(&self.input_buffer(index)?.dims)
    }

    /// The shape of an output in this run. Fails if neither the model nor a preset fixes the shape.
    pub fn output_shape(&self, index: usize) -> KernelResult<Vec<usize>> {
        shape(&self.output_dims(index)?)
    }

    /// The elements of an input. As on a device, their number comes from the shape, not from the
    /// buffer's length.
    pub fn input<T: Pod>(&self, index: usize) -> KernelResult<&[T]> {
        let Buffer { address, dims, .. } = self.input_buffer(index)?;
        self.kernel.slice(*address, count::<T>(&self.run.layout.inputs[index], dims)?)
    }

    /// The elements of an output whose shape is fixed, or is set by the preset.
    #[allow(clippy::mut_from_ref)]
    pub fn output<T: Pod>(&self, index: usize) -> KernelResult<&mut [T]> {
        let dims = self.output_dims(index)?;
        let count = count::<T>(&self.run.layout.outputs[index], &dims)?;
        self.kernel.output(self.run.outputs[index].address, count)
    }

    /// Gives an output of a dynamic model its shape, and borrows its elements. If they do not fit
    /// the program's buffer, this fails, and so does the call that started the run.
    #[allow(clippy::mut_from_ref)]
    pub fn output_with_shape<T: Pod>(
        &self,
        index: usize,
        shape: &[usize],
    ) -> KernelResult<&mut [T]> {
        let (own, dims) = (self.output_dims(index)?, shape.iter().map(|&len| len as i64));
        let (port, dims) = (&self.run.layout.outputs[index], dims.collect::<Vec<_>>());
        let agrees =
            own.len() == dims.len() && own.iter().zip(&dims).all(|(a, b)| *a < 0 || a == b);
        if !agrees && own != [-2] {
            return Err(format!("output {index} has the shape {own:?}, not {shape:?}").into());
        }
        let (needed, len) = (count::<u8>(port, &dims)?, self.run.outputs[index].len);
        if needed > len && self.run.layout.is_dynamic {
            let message = format!("output {index} has {len} bytes, and needs {needed}");
            lock(&self.run.results).overflow = Some(message.clone());
            return Err(message.into());
        }
        lock(&self.run.results).dims[index] = dims;
        self.output(index)
    }
}

impl fmt::Debug for ModelCall<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ModelCall").field(&self.run.layout.name).finish()
    }
}
