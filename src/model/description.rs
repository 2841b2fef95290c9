//! Asking the library what a loaded model takes and gives.

use std::ffi::CStr;

use super::library::{Calls, function};
use super::{Extent, Format, Port, Preset};
use crate::call::call;
use crate::error::Result;
use crate::stream::RawObject;
use crate::sys::{self, aclmdlIODims};

/// The one extent of a shape whose rank is open.
const ANY_RANK: i64 = -2;
/// The most that the compiler adds to a size. The runtime takes a buffer that is this much shorter.
const PADDING: usize = 64;
/// The index that stands for all inputs.
const ALL: usize = usize::MAX;

pub(super) struct Description<'a> {
    calls: Calls<'a>,
    raw: *mut sys::aclmdlDesc,
    _owner: RawObject,
}

fn extents(dims: &aclmdlIODims) -> &[i64] {
    &dims.dims[..dims.dimCount.min(dims.dims.len())]
}

fn shape(dims: &aclmdlIODims) -> Option<Vec<Extent>> {
    let extents = extents(dims);
    (extents != [ANY_RANK]).then(|| extents.iter().copied().map(Extent::from_raw).collect())
}

impl<'a> Description<'a> {
    pub fn of(calls: Calls<'a>, model: u32) -> Result<Self> {
        let destroy = ("aclmdlDestroyDesc", function!(calls.api, aclmdlDestroyDesc));
        // SAFETY: the description is new, and has no other owner.
        unsafe {
            let raw = calls.made("aclmdlCreateDesc", function!(calls.api, aclmdlCreateDesc)())?;
            let description = Self { calls, raw, _owner: calls.own(raw, destroy) };
            call!(calls, aclmdlGetDesc(raw, model))?;
            Ok(description)
        }
    }

    /// Every input or output, each with the size that the library gives.
    pub fn ports(&self, is_input: bool) -> Result<Vec<(Port, usize)>> {
        macro_rules! either {
            ($input:ident, $output:ident) => {
                match is_input {
                    true => function!(self.calls.api, $input),
                    false => function!(self.calls.api, $output),
                }
            };
        }
        let count = either!(aclmdlGetNumInputs, aclmdlGetNumOutputs);
        let name = either!(aclmdlGetInputNameByIndex, aclmdlGetOutputNameByIndex);
        let data_type = either!(aclmdlGetInputDataType, aclmdlGetOutputDataType);
        let format = either!(aclmdlGetInputFormat, aclmdlGetOutputFormat);
        let size = either!(aclmdlGetInputSizeByIndex, aclmdlGetOutputSizeByIndex);
        let raw = self.raw;
        // SAFETY: the description is live, the index is below its count, and a name is a C string
        // that the description keeps.
        let describe = |index| unsafe {
            let name = self.calls.made("aclmdlGetInputNameByIndex", name(raw, index).cast_mut())?;
            let (shape, preprocessed) = match is_input {
                true => self.input_shapes(index)?,
                false => (self.output_shape(index)?, None),
            };
            let mut port = Port {
                is_input,
                index,
                name: CStr::from_ptr(name).to_string_lossy().into_owned(),
                raw_type: data_type(raw, index),
                format: Format(format(raw, index)),
                shape,
                preprocessed,
                bytes: None,
            };
            let size = size(raw, index);
            port.bytes = match port.fixed_shape().and_then(|shape| port.bytes_in(&shape)) {
                Some(data) if size <= data.saturating_add(PADDING) => Some(data),
                _ => (size > 0 || !port.is_open()).then_some(size),
            };
            Ok((port, size))
        };
        // SAFETY: the description is live.
        (0..unsafe { count(raw) }).map(describe).collect()
    }

    /// The shape that a run is given, and the one that preprocessing makes of it, if that differs.
    #[expect(clippy::type_complexity, reason = "the two fields of a port")]
    fn input_shapes(&self, index: usize) -> Result<(Option<Vec<Extent>>, Option<Vec<Extent>>)> {
        let [mut inner, mut outer] = [aclmdlIODims::default(); 2];
        let mut ranges = sys::aclmdlIODimsRange::default();
        // SAFETY: the description is live, and the outputs outlive the calls.
        unsafe {
            call!(self.calls, aclmdlGetInputDims(self.raw, index, &mut inner))?;
            call!(self.calls, aclmdlGetInputDimsV2(self.raw, index, &mut outer))?;
            // Older releases lack the function, and then check the range only in the run.
            if extents(&inner).contains(&-1) && self.calls.api.aclmdlGetInputDimsRange.is_some() {
                call!(self.calls, aclmdlGetInputDimsRange(self.raw, index, &mut ranges))?;
            }
        }
        let mut network = shape(&inner);
        let ranges = ranges.range.iter().take(ranges.rangeCount);
        for (extent, &[low, high]) in network.iter_mut().flatten().zip(ranges) {
            if let Extent::Open { min, max } = extent {
                *max = usize::try_from(high).ok();
                // The executor takes "from 1 upwards" to include 0.
                *min = if low == 1 && high < 0 { 0 } else { low.try_into().unwrap_or(0) };
            }
        }
        let is_preprocessed = outer.dimCount > 0 && extents(&outer) != extents(&inner);
        Ok(if is_preprocessed { (shape(&outer), network) } else { (network, None) })
    }

    fn output_shape(&self, index: usize) -> Result<Option<Vec<Extent>>> {
        let mut dims = aclmdlIODims::default();
        // SAFETY: the description is live, and `dims` outlives the call.
        unsafe { call!(self.calls, aclmdlGetOutputDims(self.raw, index, &mut dims)) }?;
        Ok(shape(&dims))
    }

    /// The shape of an output with the preset that was last set on the model.
    pub fn current_output_shape(&self, index: usize) -> Result<Option<Vec<Extent>>> {
        let mut dims = aclmdlIODims::default();
        // SAFETY: the description is live, and `dims` outlives the call.
        unsafe { call!(self.calls, aclmdlGetCurOutputDims(self.raw, index, &mut dims)) }?;
        Ok(shape(&dims))
    }

    /// A model has presets of one kind at most.
    pub fn presets(&self) -> Result<Vec<Preset>> {
        let (mut batches, mut sizes) = (sys::aclmdlBatch::default(), sys::aclmdlHW::default());
        let (mut count, mut joined) = (0, Vec::new());
        // SAFETY: the description is live, the outputs outlive the calls, and `joined` has `count`
        // entries.
        unsafe {
            call!(self.calls, aclmdlGetDynamicBatch(self.raw, &mut batches))?;
            call!(self.calls, aclmdlGetDynamicHW(self.raw, ALL, &mut sizes))?;
            call!(self.calls, aclmdlGetInputDynamicGearCount(self.raw, ALL, &mut count))?;
            if count > 0 {
                joined.resize(count, aclmdlIODims::default());
                let joined = joined.as_mut_ptr();
                call!(self.calls, aclmdlGetInputDynamicDims(self.raw, ALL, joined, count))?;
            }
        }
        let batches = batches.batch.iter().take(batches.batchCount);
        let sizes = sizes.hw.iter().take(sizes.hwCount);
        let batches = batches.map(|&batch| Preset::Batch(batch as usize));
        let sizes = sizes
            .map(|size| Preset::ImageSize { height: size[0] as usize, width: size[1] as usize });
        let joined = joined
            .iter()
            .map(|dims| Preset::Extents(extents(dims).iter().map(|&len| len as usize).collect()));
        Ok(batches.chain(sizes).chain(joined).collect())
    }
}
