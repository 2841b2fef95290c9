//! Listing a model's presets, and setting one.

use aclrt::sys::*;

use super::description::io_dims;
use super::file::{Layout, PresetKind};
use super::objects::Handle;
use super::{BAD_LENGTH, BAD_PRESET};
use crate::api::Call;
use crate::api::args::Ptr;
use crate::api::entry::entry_points;
use crate::code::{self, Failure, Outcome, ensure};

/// The library writes 64-bit numbers to a selector that has room for them.
pub(super) fn width(count: usize, selector_bytes: usize) -> usize {
    if selector_bytes >= count * size_of::<i64>() { size_of::<i64>() } else { size_of::<i32>() }
}

impl Layout {
    fn presets_of(&self, kind: PresetKind) -> &[Vec<i64>] {
        self.presets.as_ref().filter(|presets| presets.kind == kind).map_or(&[], |it| &it.values)
    }

    /// The extents of the inputs, joined in the order that the compiler was given.
    fn joined_dims(&self) -> Vec<i64> {
        let order = self.presets.iter().flat_map(|presets| &presets.order);
        order.flat_map(|&position| &self.inputs[position].dims).copied().collect()
    }
}

fn presets(description: Handle, kind: PresetKind) -> Outcome<Vec<Vec<i64>>> {
    description.description(|(_, layout)| layout.presets_of(kind).to_vec())
}

fn require_all_inputs(index: usize) -> Outcome {
    ensure!(index == usize::MAX, code::INVALID_PARAM, "the index is {index}, and must be -1");
    Ok(())
}

/// The model, its input dataset, and the position of the selector there.
type Target = (u32, Handle, usize);

impl Call<'_> {
    fn list_batches(&mut self, description: Handle, out: Ptr<aclmdlBatch>) -> Outcome {
        let presets = presets(description, PresetKind::Batch)?;
        let mut all = aclmdlBatch { batchCount: presets.len(), ..Default::default() };
        all.batch.iter_mut().zip(presets).for_each(|(to, values)| *to = values[0] as u64);
        out.set(all)
    }

    fn list_image_sizes(&mut self, description: Handle, _: usize, out: Ptr<aclmdlHW>) -> Outcome {
        let presets = presets(description, PresetKind::ImageSize)?;
        let mut all = aclmdlHW { hwCount: presets.len(), ..Default::default() };
        for (to, values) in all.hw.iter_mut().zip(presets) {
            *to = [values[0] as u64, values[1] as u64];
        }
        out.set(all)
    }

    fn count_dims_presets(
        &mut self,
        description: Handle,
        index: usize,
        out: Ptr<usize>,
    ) -> Outcome {
        require_all_inputs(index)?;
        out.set(presets(description, PresetKind::Dims)?.len())
    }

    fn list_dims_presets(
        &mut self,
        description: Handle,
        index: usize,
        out: Ptr<aclmdlIODims>,
        room: usize,
    ) -> Outcome {
        require_all_inputs(index)?;
        let presets = presets(description, PresetKind::Dims)?;
        ensure!(room >= presets.len(), code::INVALID_PARAM, "there are {} presets", presets.len());
        let joined = description.description(|(_, layout)| layout.joined_dims())?;
        let fits = joined.len() <= ACL_MAX_DIM_CNT as usize;
        ensure!(fits, ACL_ERROR_FAILURE, "the inputs have {} extents", joined.len());
        let fill = |values: Vec<i64>| {
            let mut values = values.into_iter();
            let dims = joined.iter().map(|&len| if len < 0 { values.next() } else { Some(len) });
            Some(io_dims(c"", &dims.collect::<Option<Vec<_>>>()?))
        };
        let all: Option<Vec<_>> = presets.into_iter().map(fill).collect();
        let all = all.ok_or_else(|| Failure::new(code::INVALID_PARAM, "a preset is too short"))?;
        // SAFETY: the array has `room` entries.
        unsafe { out.set_all(&all) }
    }

    fn set_dims_preset(&mut self, target: Target, dims: Ptr<aclmdlIODims>) -> Outcome {
        let (dims, joined) = (dims.get(), self.libraries.model(target.0)?.layout.joined_dims());
        let given = dims.dims.get(..dims.dimCount).filter(|given| !given.is_empty());
        let given = given.ok_or_else(|| Failure::new(code::INVALID_PARAM, "the count is wrong"))?;
        let pairs = || joined.iter().zip(given);
        let fits = given.len() == joined.len() && pairs().all(|(own, len)| *own < 0 || own == len);
        ensure!(fits, BAD_LENGTH, "the inputs' extents are {joined:?}, not {given:?}");
        let open = pairs().filter(|(own, _)| **own < 0).map(|(_, &len)| len as u64);
        self.set_preset(target, PresetKind::Dims, &open.collect::<Vec<_>>())
    }

    /// Writes the selector with a blocking copy, which no stream orders.
    fn set_preset(
        &mut self,
        (id, inputs, at): Target,
        kind: PresetKind,
        values: &[u64],
    ) -> Outcome {
        let (address, len) = inputs.entry(at)?.memory();
        ensure!(address != 0, code::INVALID_PARAM, "the buffer for the preset is null");
        let width = width(values.len(), len);
        ensure!(
            values.len() * width <= len,
            BAD_LENGTH,
            "the buffer for the preset has {len} bytes"
        );
        let model = self.libraries.model(id)?;
        let is_wanted = |known: &Vec<i64>| bytemuck::cast_slice::<_, u64>(known) == values;
        let preset = model.layout.presets_of(kind).iter().position(is_wanted);
        ensure!(preset.is_some(), BAD_PRESET, "the model has no preset {values:?} of this kind");
        model.preset = preset;
        inputs.dataset(|dataset| dataset.has_preset = true)?;
        let bytes = values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(width));
        let function = self.function;
        let by = self.host_toucher(function);
        Ok(self.write(&by, address, &bytes.collect::<Vec<_>>())?)
    }
}

entry_points! {
    aclmdlGetDynamicBatch(desc: *const aclmdlDesc, out: *mut aclmdlBatch) => list_batches(desc, out);
    aclmdlGetDynamicHW(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlHW) => list_image_sizes(desc, index, out);
    aclmdlGetInputDynamicGearCount(desc: *const aclmdlDesc, index: usize, out: *mut usize) => count_dims_presets(desc, index, out);
    aclmdlGetInputDynamicDims(desc: *const aclmdlDesc, index: usize, out: *mut aclmdlIODims, room: usize) => list_dims_presets(desc, index, out, room);
    aclmdlSetDynamicBatchSize(id: u32, inputs: *mut aclmdlDataset, index: usize, batch: u64) => set_preset((id, inputs, index), PresetKind::Batch, &[batch]);
    aclmdlSetDynamicHWSize(id: u32, inputs: *mut aclmdlDataset, index: usize, height: u64, width: u64) => set_preset((id, inputs, index), PresetKind::ImageSize, &[height, width]);
    aclmdlSetInputDynamicDims(id: u32, inputs: *mut aclmdlDataset, index: usize, dims: *const aclmdlIODims) => set_dims_preset((id, inputs, index), dims);
}
