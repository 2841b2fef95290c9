//! Queueing a run on device buffers.

use std::sync::Arc;

use super::check::{Data, Place};
use super::library::Calls;
use super::load::Kind;
use super::{DataType, Element, Model};
use crate::call::{Handle, call};
use crate::device::Use;
use crate::error::Result;
use crate::memory::DeviceBuffer;
use crate::stream::Stream;

/// What CANN asks of each part, where one allocation is split into several buffers.
const ALIGNMENT: usize = 64;

/// The shape of each output of a run.
pub type Shapes = Arc<[Vec<usize>]>;

/// A device buffer as an input or output of [`Model::run`]. Make one with `into()`.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    used: Use<'a>,
    address: Handle,
    data: Data<'a>,
}

impl<'a, T: Element> From<&'a DeviceBuffer<T>> for Argument<'a> {
    #[inline]
    fn from(buffer: &'a DeviceBuffer<T>) -> Self {
        let data = Data { data_type: T::TYPE, bytes: buffer.len() * size_of::<T>(), shape: None };
        Self { used: buffer.into(), address: Handle::new(buffer.as_raw().cast()), data }
    }
}

impl<'a> Argument<'a> {
    /// A buffer whose bytes are elements of `data_type`, for types that are known only at run time.
    pub fn from_bytes(buffer: &'a DeviceBuffer<u8>, data_type: DataType) -> Self {
        let plain = Self::from(buffer);
        Self { data: Data { data_type, ..plain.data }, ..plain }
    }

    /// Gives an input its shape, which a dynamic model needs. Other models only check it.
    #[doc(alias("aclmdlSetDatasetTensorDesc", "aclCreateTensorDesc", "aclDestroyTensorDesc"))]
    #[must_use]
    pub fn with_shape(self, shape: &'a [usize]) -> Self {
        Self { data: Data { shape: Some(shape), ..self.data }, ..self }
    }

    /// A buffer that holds a copy of host data.
    pub(super) fn holding(buffer: &'a DeviceBuffer<u8>, data: Data<'a>) -> Self {
        Self { data: Data { bytes: buffer.len(), ..data }, ..buffer.into() }
    }
}

impl Model {
    /// Queues a run, behind the model's earlier runs on any stream, and gives the outputs' shapes.
    /// The buffers and the model stay alive until it has ended. A recording stream is refused.
    ///
    /// Each buffer must have its port's type, and be aligned to 64 bytes. Data begins at its start.
    ///
    /// | Port | Length of its buffer |
    /// |---|---|
    /// | Of a fixed shape | Exactly [`Port::elements`](super::Port::elements) |
    /// | Of a model with presets | At least that, whichever the preset |
    /// | An input of a dynamic shape | Exactly what its [shape](Argument::with_shape) holds |
    /// | An output of a dynamic shape | Any that the result fits. CANN fails the call if it does not. |
    ///
    /// For a dynamic model the call begins with [`Stream::synchronize`]. Where a shape depends on
    /// the data, it also blocks until the device has worked that out.
    #[doc(alias("aclmdlExecuteAsync", "aclmdlGetDatasetTensorDesc"))]
    #[doc(alias("aclGetTensorDescNumDims", "aclGetTensorDescDimV2"))]
    pub fn run(
        &self,
        stream: &Stream,
        inputs: &[Argument<'_>],
        outputs: &[Argument<'_>],
    ) -> Result<Shapes> {
        let (loaded, variant) = (&*self.loaded, self.variant());
        let calls = Calls::of(&loaded.device)?;
        self.check_run(stream, inputs.len(), outputs.len())?;
        let arguments = || inputs.iter().chain(outputs);
        for (port, argument) in variant.inputs.iter().chain(&variant.outputs).zip(arguments()) {
            port.check(loaded.kind, argument.data, Place::Device)?;
            let address = argument.address.get();
            if !address.addr().is_multiple_of(ALIGNMENT) && argument.data.bytes > 0 {
                return Err(port.refusal(format_args!(
                    "must be aligned to {ALIGNMENT} bytes, and {address:p} is not: use a buffer of \
                     its own, or slice at a multiple of {ALIGNMENT} bytes"
                )));
            }
        }
        if loaded.kind == Kind::Dynamic {
            // The executor may synchronize the stream behind the ledger's back. Waiting here first
            // leaves it only its own work to wait for, and only its own failure to take.
            stream.synchronize()?;
        }
        let selector = variant.selector.iter().map(|(_, buffer)| buffer.into());
        let uses = arguments().map(|argument| argument.used).chain(selector);
        let (from, to) = (&variant.input_dataset, &loaded.output_dataset);
        // SAFETY: the run touches the model, the selector and the buffers, which are as large as it
        // needs. This is the model's turn, so no other thread is using its slots and datasets.
        unsafe {
            stream.enqueue_raw_exclusive(&loaded.object, uses, |work| {
                for (slot, argument) in loaded.slots.iter().zip(arguments()) {
                    slot.point_at(calls, argument.address.get(), argument.data.bytes)?;
                }
                if loaded.kind == Kind::Dynamic {
                    for (input, argument) in variant.inputs.iter().zip(inputs) {
                        let network = input.preprocessed.as_deref().or(input.shape());
                        let fixed: Option<Vec<_>> =
                            network.and_then(|axes| axes.iter().map(|axis| axis.fixed()).collect());
                        let shape = fixed.as_deref().or(argument.data.shape);
                        from.set_shape(calls, input, shape.expect("an open input has a shape"))?;
                    }
                }
                // A model's tasks are on streams of its own.
                work.spans_other_streams();
                work.note_object(crate::ledger::Kind::Model, loaded.key());
                let (id, stream) = (loaded.id, work.stream());
                call!(calls, aclmdlExecuteAsync(id, from.as_raw(), to.as_raw(), stream))?;
                match &variant.shapes {
                    Some(fixed) => Ok(Arc::clone(fixed)),
                    None => variant.outputs.iter().map(|output| to.shape(calls, output)).collect(),
                }
            })
        }
    }
}
