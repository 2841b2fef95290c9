//! Comparing a run's data with the model's ports. The library checks no type, and few lengths.

use std::ops::RangeInclusive;

use super::load::Kind;
use super::port::type_name;
use super::{DataType, Model, Port};
use crate::call::require_callable;
use crate::error::{Error, Result};
use crate::stream::Stream;

/// The executor copies a shape into an array of fixed size, without a check.
const MOST_AXES: usize = 8;

/// What is passed for one port.
#[derive(Clone, Copy, Debug)]
pub(super) struct Data<'a> {
    pub data_type: DataType,
    pub bytes: usize,
    pub shape: Option<&'a [usize]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Device,
    /// The data is copied into a buffer that has the room which the model needs.
    Host,
}

impl Model {
    /// The checks that concern no one port.
    #[inline]
    pub(super) fn check_run(&self, stream: &Stream, inputs: usize, outputs: usize) -> Result<()> {
        require_callable()?;
        stream.require_eager("run a model on")?;
        stream.device().require_same(self.device())?;
        if self.loaded.kind == Kind::Preset && self.variant().selector.is_none() {
            return Err(Error::invalid(format!(
                "choose one of the model's presets with `with_preset`: {:?}",
                self.presets()
            )));
        }
        require_count("input", self.inputs(), inputs)?;
        require_count("output", self.outputs(), outputs)
    }
}

#[inline]
fn require_count(side: &str, ports: &[Port], given: usize) -> Result<()> {
    if given == ports.len() {
        return Ok(());
    }
    let names: Vec<_> = ports.iter().map(Port::name).collect();
    let (count, plural) = (ports.len(), if ports.len() == 1 { "" } else { "s" });
    Err(Error::invalid(format!("the model has {count} {side}{plural}, {names:?}, got {given}")))
}

impl Port {
    #[cold]
    pub(super) fn refusal(&self, rule: std::fmt::Arguments<'_>) -> Error {
        Error::invalid(format!("{} {rule}", self.title()))
    }

    #[inline]
    pub(super) fn require_type(&self, given: DataType) -> Result<()> {
        if Some(given) == self.data_type() || given == self.element() {
            return Ok(());
        }
        let (expected, given) = (type_name(self.element()), type_name(given));
        Err(self.refusal(format_args!("has elements of `{expected}`, not of `{given}`")))
    }

    #[inline]
    pub(super) fn check(&self, kind: Kind, data: Data<'_>, place: Place) -> Result<()> {
        self.require_type(data.data_type)?;
        if let Some(shape) = data.shape {
            self.check_shape(shape)?;
        }
        let allowed = self.allowed_bytes(kind, data.shape, place)?;
        if allowed.contains(&data.bytes) {
            return Ok(());
        }
        let (least, most) = allowed.into_inner();
        let (bound, bytes) = match () {
            () if least == most => ("", least),
            () if data.bytes < least => ("at least ", least),
            () => ("at most ", most),
        };
        let why = match (kind, place) {
            (Kind::Preset, Place::Device) => ": a buffer needs the room of the largest preset",
            _ => "",
        };
        let (size, unit) = match data.data_type.size() {
            size if data.bytes.is_multiple_of(size) => (size, "elements"),
            _ => (1, "bytes"),
        };
        let (expected, given) = (bytes.div_ceil(size), data.bytes / size);
        Err(self.refusal(format_args!("takes {bound}{expected} {unit}, got {given}{why}")))
    }

    fn check_shape(&self, shape: &[usize]) -> Result<()> {
        match self.shape() {
            Some(axes)
                if axes.len() == shape.len()
                    && axes.iter().zip(shape).all(|(axis, &len)| axis.admits(len)) =>
            {
                Ok(())
            }
            Some(axes) => Err(self.refusal(format_args!("has the shape {axes:?}, got {shape:?}"))),
            None if shape.len() <= MOST_AXES && shape.iter().all(|&len| len as i64 >= 0) => Ok(()),
            None => Err(self.refusal(format_args!(
                "takes at most {MOST_AXES} axes, each shorter than 2^63, got {shape:?}"
            ))),
        }
    }

    #[inline]
    fn allowed_bytes(
        &self,
        kind: Kind,
        shape: Option<&[usize]>,
        place: Place,
    ) -> Result<RangeInclusive<usize>> {
        let room = self.bytes.unwrap_or(0);
        Ok(match (kind, place) {
            (Kind::Static, _) => room..=room,
            // Nothing says that a smaller preset touches only its own part of a buffer.
            (Kind::Preset, Place::Device) => room..=usize::MAX,
            (Kind::Preset, Place::Host) => {
                let shape = self.fixed_shape().or(shape.map(<[_]>::to_vec));
                let bytes = shape.and_then(|shape| self.bytes_in(&shape));
                bytes.filter(|&bytes| bytes <= room).map_or(1..=room, |bytes| bytes..=bytes)
            }
            (Kind::Dynamic, _) if !self.is_open() => room..=room,
            // The executor compares the length once it knows the shape.
            (Kind::Dynamic, _) if !self.is_input => 1..=usize::MAX,
            (Kind::Dynamic, _) => {
                let Some(shape) = shape else {
                    return Err(self.refusal(format_args!(
                        "has a shape that can change: pass the shape too, with `with_shape`"
                    )));
                };
                let Some(bytes) = self.bytes_in(shape) else {
                    return Err(self.refusal(format_args!(
                        "has no size that can be known for shape {shape:?}"
                    )));
                };
                // The shape is the network's, and a raw image can be smaller or larger than that.
                match (&self.preprocessed, place) {
                    (None, _) => bytes..=bytes,
                    (Some(_), Place::Device) => bytes.max(room)..=usize::MAX,
                    (Some(_), Place::Host) => 1..=bytes.max(room),
                }
            }
        })
    }

    /// The size of the device buffer for host data that has passed [`check`](Self::check).
    pub(super) fn room_for(&self, kind: Kind, data: Data<'_>) -> Result<usize> {
        self.allowed_bytes(kind, data.shape, Place::Device).map(|allowed| *allowed.start())
    }
}
