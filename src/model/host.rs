//! A whole run in one call, from host slices to host vectors.

use std::fmt;

use super::check::{Data, Place};
use super::load::Kind;
use super::{Argument, DataType, Element, Model, Port};
use crate::error::{Error, Result};
use crate::memory::{DeviceBuffer, zeroed_vec};
use crate::stream::Stream;

/// For an output whose size the model does not limit.
const DEFAULT_ROOM: usize = 16 << 20;

/// A slice as an input of [`Model::infer`]. Make one with `into()`.
#[derive(Clone, Copy)]
pub struct HostInput<'a> {
    bytes: &'a [u8],
    data: Data<'a>,
}

impl<'a> HostInput<'a> {
    /// Bytes that are elements of `data_type`, for types that are known only at run time.
    pub fn from_bytes(bytes: &'a [u8], data_type: DataType) -> Self {
        Self { bytes, data: Data { data_type, bytes: bytes.len(), shape: None } }
    }

    /// Gives the input its shape, which a dynamic model needs. Other models only check it.
    #[must_use]
    pub fn with_shape(self, shape: &'a [usize]) -> Self {
        Self { data: Data { shape: Some(shape), ..self.data }, ..self }
    }
}

impl<'a, T: Element> From<&'a [T]> for HostInput<'a> {
    fn from(values: &'a [T]) -> Self {
        let data = Data { data_type: T::TYPE, bytes: size_of_val(values), shape: None };
        Self { bytes: bytemuck::cast_slice(values), data }
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for HostInput<'a> {
    fn from(values: &'a [T; N]) -> Self {
        values[..].into()
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for HostInput<'a> {
    fn from(values: &'a Vec<T>) -> Self {
        values[..].into()
    }
}

impl fmt::Debug for HostInput<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HostInput").field(&self.data).finish()
    }
}

/// One output of [`Model::infer`].
#[derive(Clone)]
pub struct HostOutput {
    port: Port,
    shape: Vec<usize>,
    /// Aligned for any element.
    words: Vec<u64>,
    bytes: usize,
}

impl HostOutput {
    /// The shape that it had in this run.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its elements, which must be of type `T`.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        self.port.require_type(T::TYPE)?;
        Ok(&bytemuck::cast_slice(&self.words)[..self.bytes / size_of::<T>()])
    }

    /// A copy of [`as_slice`](Self::as_slice).
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.as_slice().map(<[T]>::to_vec)
    }

    /// Its bytes, whatever the type.
    pub fn as_bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.bytes]
    }
}

impl fmt::Debug for HostOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, shape) = (&self.port.name, &self.shape);
        f.debug_struct("HostOutput").field("name", name).field("shape", shape).finish()
    }
}

impl Model {
    /// Copies `inputs` to the device, runs the model, and gives its outputs. Blocks.
    ///
    /// Each input has just the elements of its shape, also with a preset. The device buffers come
    /// from the [`Pool`](crate::Pool). The call ends with [`Stream::synchronize`], so it also
    /// reports, and ends, a failure of earlier work on `stream`.
    #[doc(alias = "aclmdlExecute")]
    pub fn infer(&self, stream: &Stream, inputs: &[HostInput<'_>]) -> Result<Vec<HostOutput>> {
        self.check_run(stream, inputs.len(), self.outputs().len())?;
        let (kind, ports) = (self.loaded.kind, || self.inputs().iter().zip(inputs));
        ports().try_for_each(|(port, input)| port.check(kind, input.data, Place::Host))?;

        let upload = |(port, input): (&Port, &HostInput<'_>)| {
            let buffer = stream.scratch::<u8>(port.room_for(kind, input.data)?)?;
            buffer.slice(..input.bytes.len())?.copy_from_slice(input.bytes)?;
            Ok(buffer)
        };
        let uploaded = ports().map(upload).collect::<Result<Vec<_>>>()?;
        let results = self.outputs().iter().map(|port| stream.scratch::<u8>(self.room(port)));
        let results = results.collect::<Result<Vec<_>>>()?;
        let from: Vec<_> = (uploaded.iter().zip(inputs))
            .map(|(buffer, input)| Argument::holding(buffer, input.data))
            .collect();
        let to: Vec<_> = (results.iter().zip(self.outputs()))
            .map(|(buffer, port)| Argument::from_bytes(buffer, port.element()))
            .collect();
        let ran = self.run(stream, &from, &to);
        // Also after a failed call, which may have met a failed task. This error comes first, since
        // it is given only once.
        stream.synchronize()?;
        let shapes = ran.map_err(|error| self.explain(error))?;

        let outputs = self.outputs().iter().zip(shapes.iter()).zip(&results);
        let download = |((port, shape), buffer): ((&Port, &Vec<_>), &DeviceBuffer<u8>)| {
            let is_whole = kind != Kind::Preset && !port.is_open();
            let bytes = port.bytes_in(shape).filter(|_| !is_whole).unwrap_or(buffer.len());
            let (filled, mut words) = (buffer.slice(..bytes)?, zeroed_vec(bytes.div_ceil(8))?);
            filled.copy_to_slice(&mut bytemuck::cast_slice_mut(&mut words)[..bytes])?;
            Ok(HostOutput { port: port.clone(), shape: shape.clone(), words, bytes })
        };
        outputs.map(download).collect()
    }

    /// Another handle on this model, whose [`infer`](Self::infer) sets at most `bytes` aside for
    /// each output of a dynamic shape. Without it, that is the largest size which the model states,
    /// or 16 MiB if it states none.
    #[must_use]
    pub fn with_output_room(&self, bytes: usize) -> Self {
        let mut model = self.clone();
        model.output_room = Some(bytes);
        model
    }

    fn room(&self, output: &Port) -> usize {
        match (output.bytes, self.output_room.filter(|_| output.is_open())) {
            (Some(largest), Some(chosen)) => largest.min(chosen),
            (largest, chosen) => largest.or(chosen).unwrap_or(DEFAULT_ROOM),
        }
    }

    /// The library has no code of its own for an output that does not fit.
    fn explain(&self, mut error: Error) -> Error {
        let tight = self.outputs().iter().find(|port| port.bytes != Some(self.room(port)));
        let tight = tight.filter(|_| error.task_failure().is_none());
        if let (Error::Runtime(failure), Some(port)) = (&mut error, tight) {
            let (title, room) = (port.title(), self.room(port));
            failure.message +=
                &format!(" (if {title} needs more than {room} bytes, use `with_output_room`)");
        }
        error
    }
}
