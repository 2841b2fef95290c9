//! The `.om` file: what it says about a model's inputs and outputs, and how that is stored.

mod container;
mod messages;
mod read;
#[cfg(test)]
mod tests;
mod write;

use std::ffi::CString;
use std::io::{self, Cursor, Read, Seek};

use aclrt::sys::*;

use crate::code::Outcome;

/// The input from which a run reads its preset.
pub(super) const SELECTOR: &str = "ascend_mbatch_shape_data";

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Layout {
    pub name: String,
    /// Whether the dynamic executor runs it.
    pub is_dynamic: bool,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub presets: Option<Presets>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Port {
    pub name: CString,
    pub data_type: aclDataType,
    pub format: aclFormat,
    /// -1 is an open extent, and a lone -2 an open rank.
    pub dims: Vec<i64>,
    /// Those of the raw image, if the input is preprocessed.
    pub image_dims: Option<Vec<i64>>,
    /// The least and the most of each extent, or nothing. -1 is no limit.
    pub ranges: Vec<[i64; 2]>,
    /// In bytes. That of a static model's input can include padding.
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PresetKind {
    Batch = 1,
    ImageSize = 2,
    Dims = 3,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Presets {
    pub kind: PresetKind,
    /// What each preset puts in place of the open extents.
    pub values: Vec<Vec<i64>>,
    /// The inputs whose extents are joined, by position.
    pub order: Vec<usize>,
    /// The extents of each output, for each preset.
    pub output_dims: Vec<Vec<Vec<i64>>>,
}

/// Each type's number in a file, its number in the C interface, and its size in bits.
const TYPES: &[(i32, aclDataType, usize)] = &[
    (1, ACL_FLOAT, 32),
    (2, ACL_FLOAT16, 16),
    (3, ACL_INT8, 8),
    (4, ACL_UINT8, 8),
    (5, ACL_INT16, 16),
    (6, ACL_UINT16, 16),
    (7, ACL_INT32, 32),
    (8, ACL_INT64, 64),
    (9, ACL_UINT32, 32),
    (10, ACL_UINT64, 64),
    (11, ACL_BOOL, 8),
    (12, ACL_DOUBLE, 64),
    (16, ACL_COMPLEX64, 64),
    (17, ACL_COMPLEX128, 128),
    (27, ACL_BF16, 16),
    (28, ACL_INT4, 4),
    (33, ACL_HIFLOAT8, 8),
    (34, ACL_FLOAT8_E5M2, 8),
    (35, ACL_FLOAT8_E4M3FN, 8),
    (36, ACL_FLOAT8_E8M0, 8),
];

const FORMATS: &[(&str, aclFormat)] = &[
    ("NCHW", ACL_FORMAT_NCHW),
    ("NHWC", ACL_FORMAT_NHWC),
    ("ND", ACL_FORMAT_ND),
    ("NC1HWC0", ACL_FORMAT_NC1HWC0),
    ("FRACTAL_Z", ACL_FORMAT_FRACTAL_Z),
    ("NC1HWC0_C04", ACL_FORMAT_NC1HWC0_C04),
    ("HWCN", ACL_FORMAT_HWCN),
    ("NDHWC", ACL_FORMAT_NDHWC),
    ("FRACTAL_NZ", ACL_FORMAT_FRACTAL_NZ),
    ("NCDHW", ACL_FORMAT_NCDHW),
    ("NDC1HWC0", ACL_FORMAT_NDC1HWC0),
    ("NC", ACL_FORMAT_NC),
    ("NCL", ACL_FORMAT_NCL),
];

impl Port {
    pub fn bits(&self) -> Option<usize> {
        TYPES.iter().find(|known| known.1 == self.data_type).map(|known| known.2)
    }

    /// The size of its data, unless an extent is open or the type unknown.
    pub fn bytes_in(&self, dims: &[i64]) -> Option<usize> {
        let times = |bits: usize, &len: &i64| bits.checked_mul(len.try_into().ok()?);
        Some(dims.iter().try_fold(self.bits()?, times)?.div_ceil(8))
    }

    pub fn is_open(&self) -> bool {
        self.dims.iter().any(|&len| len < 0)
    }
}

impl Layout {
    pub fn read(file: &mut (impl Read + Seek)) -> Outcome<Self> {
        read::layout(container::read(file)?)
    }

    pub fn to_bytes(&self, has_old_header: bool) -> Vec<u8> {
        container::write(&self.name, self.is_dynamic, has_old_header, &write::graph(self))
    }

    pub fn selector(&self) -> Option<usize> {
        self.inputs.iter().position(|input| input.name.to_bytes() == SELECTOR.as_bytes())
    }

    /// The extents of the data of each input, with a preset that has these values.
    pub fn input_dims(&self, values: &[i64]) -> Vec<Vec<i64>> {
        let joined = self.presets.as_ref().filter(|presets| presets.kind == PresetKind::Dims);
        let order = joined.map_or_else(|| (0..self.inputs.len()).collect(), |it| it.order.clone());
        let data = |input: &Port| input.image_dims.as_ref().unwrap_or(&input.dims).clone();
        let (mut all, mut rest) = (self.inputs.iter().map(data).collect::<Vec<_>>(), values.iter());
        for position in order {
            if joined.is_none() {
                rest = values.iter();
            }
            let axes = all[position].iter_mut().zip(&self.inputs[position].dims);
            for ((len, _), &value) in axes.filter(|(_, declared)| **declared < 0).zip(&mut rest) {
                *len = value;
            }
        }
        all
    }
}

/// The name inside an `.om` file, under which [`register_model`](super::register_model) takes its
/// stand-in. It is the name of the graph that was compiled, and can differ from the file name.
///
/// ```
/// let file = aclrt_emu::ModelFile::new("detector").output("boxes", aclrt::sys::ACL_FLOAT, &[4]).to_bytes();
/// assert_eq!(aclrt_emu::model_name(&file)?, "detector");
/// assert!(aclrt_emu::model_name(&file[..300]).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn model_name(file: &[u8]) -> io::Result<String> {
    let layout = Layout::read(&mut Cursor::new(file));
    Ok(layout.map_err(|failure| io::Error::new(io::ErrorKind::InvalidData, failure.message))?.name)
}
