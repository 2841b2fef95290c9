//! What a description says about inputs and outputs.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::Arc;

use aclrt::sys::*;

use super::file::{Layout, Port};
use super::objects::Handle;
use crate::api::Call;
use crate::api::args::Ptr;
use crate::api::entry::{entry_points, stateless_entry_points};
use crate::code::{self, Failure, Outcome, ensure};

type Side = fn(&Layout) -> &[Port];

const INPUTS: Side = |layout| &layout.inputs;
const OUTPUTS: Side = |layout| &layout.outputs;

fn port<T>(handle: Handle, side: Side, index: usize, get: impl FnOnce(&Port) -> T) -> Outcome<T> {
    let found = handle.description(|(_, layout)| side(layout).get(index).map(get))?;
    found.ok_or_else(|| Failure::new(code::INVALID_PARAM, format!("there is no index {index}")))
}

fn count(description: *const aclmdlDesc, side: Side) -> usize {
    Handle::of(description).description(|(_, layout)| side(layout).len()).unwrap_or(0)
}

fn name(description: *const aclmdlDesc, side: Side, index: usize) -> *const c_char {
    port(Handle::of(description), side, index, |port| port.name.as_ptr()).unwrap_or(ptr::null())
}

fn data_type(description: *const aclmdlDesc, side: Side, index: usize) -> aclDataType {
    port(Handle::of(description), side, index, |port| port.data_type).unwrap_or(ACL_DT_UNDEFINED)
}

fn format(description: *const aclmdlDesc, side: Side, index: usize) -> aclFormat {
    port(Handle::of(description), side, index, |port| port.format).unwrap_or(ACL_FORMAT_UNDEFINED)
}

fn size(description: *const aclmdlDesc, side: Side, index: usize) -> usize {
    let size = |port: &Port| match port.is_open() && !port.ranges.is_empty() {
        true => port.bytes_in(&port.ranges.iter().map(|range| range[1]).collect::<Vec<_>>()),
        false => Some(port.size),
    };
    port(Handle::of(description), side, index, size).ok().flatten().unwrap_or(0)
}

/// A name that is too long is cut, where the vendor's library makes one up.
pub(super) fn io_dims(name: &CStr, extents: &[i64]) -> aclmdlIODims {
    let mut dims = aclmdlIODims { dimCount: extents.len(), ..Default::default() };
    dims.dims[..extents.len()].copy_from_slice(extents);
    let room = dims.name.iter_mut().take(ACL_MAX_TENSOR_NAME_LEN as usize - 1);
    room.zip(name.to_bytes()).for_each(|(to, &from)| *to = from as c_char);
    dims
}

impl Call<'_> {
    fn describe_model(&mut self, description: Handle, id: u32) -> Outcome {
        let layout = Arc::clone(&self.libraries.model(id)?.layout);
        description.description(|description| *description = (id, layout))
    }

    fn port_index(
        &mut self,
        (handle, side): (Handle, Side),
        name: &CStr,
        out: Ptr<usize>,
    ) -> Outcome {
        let is_named = |port: &Port| *port.name == *name;
        let index = handle.description(|(_, layout)| side(layout).iter().position(is_named))?;
        let absent = || Failure::new(code::INVALID_PARAM, format!("nothing is named {name:?}"));
        out.set(index.ok_or_else(absent)?)
    }

    fn port_dims(
        &mut self,
        handle: Handle,
        side: Side,
        at: usize,
        out: Ptr<aclmdlIODims>,
    ) -> Outcome {
        out.set(port(handle, side, at, |port| io_dims(&port.name, &port.dims))?)
    }

    fn image_dims(&mut self, handle: Handle, index: usize, out: Ptr<aclmdlIODims>) -> Outcome {
        let dims =
            |port: &Port| io_dims(&port.name, port.image_dims.as_ref().unwrap_or(&port.dims));
        out.set(port(handle, INPUTS, index, dims)?)
    }

    fn input_ranges(&mut self, handle: Handle, at: usize, out: Ptr<aclmdlIODimsRange>) -> Outcome {
        let mut all = aclmdlIODimsRange::default();
        if handle.description(|(_, layout)| layout.presets.is_none())? {
            port(handle, INPUTS, at, |port| {
                all.rangeCount = port.dims.len();
                for (axis, &len) in port.dims.iter().enumerate() {
                    all.range[axis] = port.ranges.get(axis).copied().unwrap_or([len; 2]);
                }
            })?;
        }
        out.set(all)
    }

    fn current_dims(&mut self, handle: Handle, index: usize, out: Ptr<aclmdlIODims>) -> Outcome {
        let (id, layout) = handle.description(|description| description.clone())?;
        ensure!(!layout.is_dynamic, ACL_ERROR_API_NOT_SUPPORT, "the model is dynamic");
        let preset = layout.presets.as_ref().zip(self.libraries.model(id)?.preset);
        out.set(port(handle, OUTPUTS, index, |port| {
            io_dims(&port.name, preset.map_or(&port.dims, |(all, at)| &all.output_dims[at][index]))
        })?)
    }
}

entry_points! {
    aclmdlGetDesc(desc: *mut aclmdlDesc, id: u32) => describe_model(desc, id);
    aclmdlGetInputIndexByName(desc: *const aclmdlDesc, name: *const c_char, out: *mut usize) => port_index((desc, INPUTS), name, out);
    aclmdlGetOutputIndexByName(desc: *const aclmdlDesc, name: *const c_char, out: *mut usize) => port_index((desc, OUTPUTS), name, out);
    aclmdlGetInputDims(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlIODims) => port_dims(desc, INPUTS, index, out);
    aclmdlGetOutputDims(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlIODims) => port_dims(desc, OUTPUTS, index, out);
    aclmdlGetInputDimsV2(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlIODims) => image_dims(desc, index, out);
    aclmdlGetInputDimsRange(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlIODimsRange) => input_ranges(desc, index, out);
    aclmdlGetCurOutputDims(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlIODims) => current_dims(desc, index, out);
}

stateless_entry_points! {
    GETTERS:
    aclmdlGetNumInputs(desc: *mut aclmdlDesc) -> usize => count(desc, INPUTS);
    aclmdlGetNumOutputs(desc: *mut aclmdlDesc) -> usize => count(desc, OUTPUTS);
    aclmdlGetInputNameByIndex(desc: *const aclmdlDesc, index: usize) -> *const c_char => name(desc, INPUTS, index);
    aclmdlGetOutputNameByIndex(desc: *const aclmdlDesc, index: usize) -> *const c_char => name(desc, OUTPUTS, index);
    aclmdlGetInputDataType(desc: *const aclmdlDesc, index: usize) -> aclDataType => data_type(desc, INPUTS, index);
    aclmdlGetOutputDataType(desc: *const aclmdlDesc, index: usize) -> aclDataType => data_type(desc, OUTPUTS, index);
    aclmdlGetInputFormat(desc: *const aclmdlDesc, index: usize) -> aclFormat => format(desc, INPUTS, index);
    aclmdlGetOutputFormat(desc: *const aclmdlDesc, index: usize) -> aclFormat => format(desc, OUTPUTS, index);
    aclmdlGetInputSizeByIndex(desc: *mut aclmdlDesc, index: usize) -> usize => size(desc, INPUTS, index);
    aclmdlGetOutputSizeByIndex(desc: *mut aclmdlDesc, index: usize) -> usize => size(desc, OUTPUTS, index);
}
