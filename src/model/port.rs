//! A model's inputs and outputs.

use std::fmt;

use super::DataType;
use crate::sys;

/// The length of one axis. It prints as `3`, `1..=8`, `1..` or `?`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extent {
    /// The same in every run.
    Fixed(usize),
    /// Chosen for each run, by a [`Preset`](super::Preset) or by the shapes of the inputs.
    #[non_exhaustive]
    Open {
        /// The least that the model takes.
        min: usize,
        /// The most that the model takes, if it has a limit.
        max: Option<usize>,
    },
}

impl Extent {
    /// The length, if it is the same in every run.
    pub fn fixed(self) -> Option<usize> {
        if let Self::Fixed(len) = self { Some(len) } else { None }
    }

    pub(super) fn from_raw(extent: i64) -> Self {
        usize::try_from(extent).map_or(Self::Open { min: 0, max: None }, Self::Fixed)
    }

    pub(super) fn admits(self, len: usize) -> bool {
        match self {
            Self::Fixed(fixed) => len == fixed,
            Self::Open { min, max } => (min..=max.unwrap_or(isize::MAX as usize)).contains(&len),
        }
    }
}

impl fmt::Debug for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(len) => write!(f, "{len}"),
            Self::Open { min: 0, max: None } => f.write_str("?"),
            Self::Open { min, max: None } => write!(f, "{min}.."),
            Self::Open { min, max: Some(max) } => write!(f, "{min}..={max}"),
        }
    }
}

/// What the axes of an input or output mean, or how it is stored.
///
/// The set is open, since the compiler has more formats than the operators take.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format(pub(super) sys::aclFormat);

macro_rules! formats {
    ($($name:ident = $constant:ident, $doc:literal;)*) => {
        impl Format {
            $(#[doc = $doc] pub const $name: Self = Self(sys::$constant);)*
        }

        impl fmt::Debug for Format {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$name => f.write_str(stringify!($name)),)*
                    Self(other) => write!(f, "format {other}"),
                }
            }
        }
    };
}

formats! {
    ND = ACL_FORMAT_ND, "Any number of axes, with no particular meaning.";
    NCHW = ACL_FORMAT_NCHW, "Batch, channel, height, width.";
    NHWC = ACL_FORMAT_NHWC, "Batch, height, width, channel.";
    NCDHW = ACL_FORMAT_NCDHW, "Batch, channel, depth, height, width.";
    NDHWC = ACL_FORMAT_NDHWC, "Batch, depth, height, width, channel.";
    NC1HWC0 = ACL_FORMAT_NC1HWC0, "Images whose channels are stored in blocks.";
    FRACTAL_NZ = ACL_FORMAT_FRACTAL_NZ, "Matrices that are stored as tiles.";
}

impl Format {
    /// CANN's number for the format.
    pub fn as_raw(self) -> sys::aclFormat {
        self.0
    }
}

/// One input or output of a [`Model`](super::Model).
///
/// It prints as `image: u8 [1, 224, 224, 3], NHWC, 150528 bytes`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    pub(super) is_input: bool,
    pub(super) index: usize,
    pub(super) name: String,
    pub(super) raw_type: sys::aclDataType,
    pub(super) format: Format,
    pub(super) shape: Option<Vec<Extent>>,
    /// The shape that the network sees, if built-in preprocessing makes it differ from `shape`.
    pub(super) preprocessed: Option<Vec<Extent>>,
    pub(super) bytes: Option<usize>,
}

impl Port {
    /// Its position among the inputs, or among the outputs, in a run.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The name that the compiler gave it. That of an output can differ from the ONNX name.
    #[doc(alias("aclmdlGetInputNameByIndex", "aclmdlGetOutputNameByIndex"))]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements, or `None` for one that this crate does not know.
    ///
    /// Pass a type that is no [`Element`](super::Element), such as `Bool`, as `u8`.
    #[doc(alias("aclmdlGetInputDataType", "aclmdlGetOutputDataType"))]
    pub fn data_type(&self) -> Option<DataType> {
        DataType::from_raw(self.raw_type)
    }

    /// What its axes mean.
    #[doc(alias("aclmdlGetInputFormat", "aclmdlGetOutputFormat"))]
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its axes, or `None` if even their number can change. With built-in image preprocessing,
    /// this is the shape of the raw image.
    #[doc(alias("aclmdlGetInputDims", "aclmdlGetInputDimsV2", "aclmdlGetInputDimsRange"))]
    #[doc(alias("aclmdlGetOutputDims", "aclmdlGetCurOutputDims"))]
    pub fn shape(&self) -> Option<&[Extent]> {
        self.shape.as_deref()
    }

    /// The shape, if it is the same in every run.
    pub fn fixed_shape(&self) -> Option<Vec<usize>> {
        self.shape()?.iter().map(|extent| extent.fixed()).collect()
    }

    /// The size of its buffer. Where the shape can change, this is the size for the largest shape,
    /// or `None` if there is no largest.
    #[doc(alias("aclmdlGetInputSizeByIndex", "aclmdlGetOutputSizeByIndex"))]
    pub fn bytes(&self) -> Option<usize> {
        self.bytes
    }

    /// [`bytes`](Self::bytes) as a number of [`Element`](super::Element)s, for
    /// [`Device::buffer`](crate::Device::buffer).
    pub fn elements(&self) -> Option<usize> {
        self.bytes.map(|bytes| bytes.div_ceil(self.element().size()))
    }

    pub(super) fn is_open(&self) -> bool {
        self.shape().is_none_or(|shape| shape.iter().any(|extent| extent.fixed().is_none()))
    }

    /// The Rust type in which its data is passed.
    #[inline]
    pub(super) fn element(&self) -> DataType {
        use DataType::*;
        match self.data_type() {
            Some(own @ (F16 | Bf16 | F32 | F64 | I8 | I16 | I32 | I64 | U16 | U32 | U64)) => own,
            _ => U8,
        }
    }

    /// The size of its data in this shape, if the type is known and the size fits.
    pub(super) fn bytes_in(&self, shape: &[usize]) -> Option<usize> {
        let bits = self.data_type()?.bits();
        Some(shape.iter().try_fold(bits, |bits, &len| bits.checked_mul(len))?.div_ceil(8))
    }

    /// Such as "input 0 (`x`)".
    pub(super) fn title(&self) -> String {
        let side = if self.is_input { "input" } else { "output" };
        format!("{side} {} (`{}`)", self.index, self.name)
    }
}

pub(super) fn type_name(data_type: DataType) -> String {
    format!("{data_type:?}").to_lowercase()
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.data_type().map_or_else(|| format!("type {}", self.raw_type), type_name);
        let shape = self.shape().map_or_else(|| "of any shape".into(), |axes| format!("{axes:?}"));
        write!(f, "{}: {kind} {shape}, {:?}", self.name, self.format)?;
        match self.bytes {
            Some(bytes) if self.is_open() => write!(f, ", up to {bytes} bytes"),
            Some(bytes) => write!(f, ", {bytes} bytes"),
            None => Ok(()),
        }
    }
}
