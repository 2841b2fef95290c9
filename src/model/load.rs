//! Loading a model, and preparing all that its runs need.

use super::datasets::{Dataset, Slot};
use super::description::Description;
use super::library::{Calls, function};
use super::{Port, Preset, Shapes};
use crate::call::Handle;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::ledger::Heap;
use crate::memory::DeviceBuffer;
use crate::stream::RawObject;

/// The input in which a model with presets is told which one to use.
const SELECTOR: &str = "ascend_mbatch_shape_data";
/// How the names of the inputs with the parameters of dynamic preprocessing begin.
const PREPROCESSING: &str = "ascend_dynamic_aipp_data";
/// What keeps the selectors of two presets apart, and each aligned as an allocation is.
const SELECTOR_STEP: usize = 512;

/// How a model's shapes are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Static,
    Preset,
    Dynamic,
}

pub(super) struct Loaded {
    pub device: Device,
    pub id: u32,
    /// Runs use the slots and the datasets only in its turn.
    pub object: RawObject,
    pub kind: Kind,
    pub presets: Vec<Preset>,
    /// The model with no preset chosen, and then with each of `presets`.
    pub variants: Vec<Variant>,
    pub output_dataset: Dataset,
    /// One for each input and then for each output.
    pub slots: Vec<Slot>,
}

pub(super) struct Variant {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Those of the outputs, if they are fixed.
    pub shapes: Option<Shapes>,
    pub input_dataset: Dataset,
    /// Holds the preset. It is written once, so no choice of another can disturb a queued run.
    pub selector: Option<(Slot, DeviceBuffer<u8>)>,
}

impl Variant {
    fn new(inputs: Vec<Port>, outputs: Vec<Port>, input_dataset: Dataset) -> Self {
        let shapes = outputs.iter().map(Port::fixed_shape).collect();
        Self { inputs, outputs, shapes, input_dataset, selector: None }
    }
}

impl Loaded {
    /// Lets `load` make a model out of a file of `len` bytes, most of which go to the device.
    pub fn new(
        device: &Device,
        len: usize,
        load: impl Fn(Calls<'_>, &mut u32) -> Result<()>,
    ) -> Result<Self> {
        let calls = Calls::of(device)?;
        let unload = ("aclmdlUnload", function!(calls.api, aclmdlUnload));
        device.with_context(|| {
            let mut id = 0;
            device.allocate(Heap::Device(device.index()), || load(calls, &mut id))?;
            // SAFETY: the model is new, and is unloaded in the context that loaded it.
            Self::describe(calls, id, unsafe { device.adopt_object("a model", id, unload, len) })
        })?
    }

    /// What the ledger knows the model's name by.
    pub fn key(&self) -> Handle {
        Handle::new(std::ptr::without_provenance_mut(self.id as usize))
    }

    fn describe(calls: Calls<'_>, id: u32, object: RawObject) -> Result<Self> {
        let description = Description::of(calls, id)?;
        let (mut inputs, presets) = (description.ports(true)?, description.presets()?);
        let position = inputs.iter().position(|(port, _)| port.name == SELECTOR);
        let selector = position.map(|position| (position, inputs.remove(position).1));
        let numbered = |ports: Vec<(Port, usize)>| -> Vec<_> {
            ports.into_iter().enumerate().map(|(index, (port, _))| Port { index, ..port }).collect()
        };
        let (mut inputs, outputs) = (numbered(inputs), numbered(description.ports(false)?));
        if inputs.iter().any(|input| input.name.starts_with(PREPROCESSING)) {
            return Err(unsupported(
                "the model has dynamic image preprocessing: compile it with `aipp_mode: static`",
            ));
        }
        if selector.is_some() == presets.is_empty() {
            return Err(unsupported("the model has presets of a kind that this crate cannot set"));
        }

        let is_open = |port: &Port| {
            port.is_open() || port.preprocessed.iter().flatten().any(|axis| axis.fixed().is_none())
        };
        let kind = match selector {
            Some(_) => Kind::Preset,
            None if inputs.iter().chain(&outputs).any(is_open) => Kind::Dynamic,
            None => Kind::Static,
        };
        // The dynamic executor is told the shape that the network sees.
        for input in inputs.iter_mut().filter(|input| kind == Kind::Dynamic && is_open(input)) {
            input.shape = input.preprocessed.clone().or(input.shape.take());
        }

        let slots = inputs.iter().chain(&outputs).map(|_| Slot::new(calls));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let (input_slots, output_slots) = slots.split_at(inputs.len());
        let output_dataset = Dataset::new(calls, output_slots)?;
        let variants = vec![Variant::new(inputs, outputs, Dataset::new(calls, input_slots)?)];
        let device = calls.device.clone();
        let mut loaded =
            Self { device, id, object, kind, presets, variants, output_dataset, slots };
        if let Some(selector) = selector {
            loaded.prepare_presets(calls, &description, selector)?;
        }
        Ok(loaded)
    }

    /// Sets each preset now, while no run is queued and no other thread knows the model.
    fn prepare_presets(
        &mut self,
        calls: Calls<'_>,
        description: &Description<'_>,
        (position, bytes): (usize, usize),
    ) -> Result<()> {
        let step = bytes.saturating_add(SELECTOR_STEP).div_ceil(SELECTOR_STEP);
        let step = step.saturating_mul(SELECTOR_STEP);
        let selectors = self.device.buffer::<u8>(step.saturating_mul(self.presets.len()))?;
        for (number, preset) in self.presets.iter().enumerate() {
            // The library chooses the width of its numbers by the length, so it has to be exact.
            let (slot, selector) = (Slot::new(calls)?, selectors.slice(number * step..)?);
            let Variant { inputs, outputs, .. } = &self.variants[0];
            let (before, after) = self.slots[..inputs.len()].split_at(position);
            let dataset = Dataset::new(calls, before.iter().chain([&slot]).chain(after))?;
            // SAFETY: nothing else uses the model or the memory yet, which has at least `bytes`.
            unsafe {
                slot.point_at(calls, selector.as_raw().cast(), bytes)?;
                preset.set(calls, self.id, &dataset, position)?;
            }
            let (mut inputs, mut outputs) = (inputs.clone(), outputs.clone());
            for input in &mut inputs {
                let open = input.preprocessed.clone().or_else(|| input.shape.clone());
                input.shape = preset.shape_of(input, &self.presets).or(open);
            }
            for output in &mut outputs {
                output.shape = description.current_output_shape(output.index)?;
                if output.is_open() || output.bytes.is_none() {
                    let title = output.title();
                    return Err(unsupported(&format!(
                        "{preset:?} leaves the size of {title} open"
                    )));
                }
            }
            if let Some(input) = inputs.iter().find(|input| input.bytes.is_none()) {
                let title = input.title();
                return Err(unsupported(&format!("{preset:?} leaves the size of {title} open")));
            }
            let selector = Some((slot, selector));
            self.variants.push(Variant { selector, ..Variant::new(inputs, outputs, dataset) });
        }
        Ok(())
    }
}

fn unsupported(reason: &str) -> Error {
    Error::Unsupported { function: "aclmdlExecuteAsync", reason: reason.into(), code: None }
}
