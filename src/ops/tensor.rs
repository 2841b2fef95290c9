//! Device memory with a type and a shape.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::Arc;

use super::layout::Layout;
use super::{DataType, Element, Format};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::{DeviceBuffer, resolve};

/// What the operators require of a buffer's address.
const ALIGNMENT: usize = 32;

/// A [`DeviceBuffer`] with a type, a shape, strides and an offset, all of whose elements lie inside
/// that buffer.
///
/// A tensor keeps its memory alive. Clones and views share it, and making one neither copies data
/// nor calls the runtime. There are at most 8 axes; strides and offsets count elements.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::ops::Tensor;
///
/// let buffer = device.buffer_from(&[1, 2, 3, 4, 5, 6])?;
/// let matrix = Tensor::new(&buffer, &[2, 3])?;
/// assert_eq!(matrix.transpose(0, 1)?.to_vec::<i32>()?, [1, 4, 2, 5, 3, 6]);
/// assert_eq!(matrix.narrow(1, 1..3)?.to_vec::<i32>()?, [2, 3, 5, 6]);
/// assert!(Tensor::strided(&buffer, &[2, 3], &[4, 1], 0).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("aclTensor", "aclCreateTensor", "aclDestroyTensor"))]
pub struct Tensor {
    bytes: Arc<DeviceBuffer<u8>>,
    data_type: DataType,
    /// Has been checked against `bytes`.
    layout: Layout,
    format: Format,
}

impl Tensor {
    /// All of `buffer`, in row-major order. The shape `[]` is a single element.
    ///
    /// The buffer must start at a multiple of 32 bytes, as every allocation does. To start
    /// elsewhere, take a [view](Self::narrow) of the tensor instead of a slice of the buffer.
    pub fn new<T: Element>(buffer: &DeviceBuffer<T>, shape: &[usize]) -> Result<Self> {
        Self::strided(buffer, &[buffer.len()], &[1], 0)?.reshape(shape)
    }

    /// The elements of `buffer` at `offset + index · strides`. A stride of 0 repeats elements,
    /// which only an input may do. The buffer must be aligned as for [`new`](Self::new).
    pub fn strided<T: Element>(
        buffer: &DeviceBuffer<T>,
        shape: &[usize],
        strides: &[usize],
        offset: usize,
    ) -> Result<Self> {
        let address = buffer.as_raw();
        if !address.addr().is_multiple_of(ALIGNMENT) {
            return Err(Error::invalid(format!(
                "a tensor's buffer must be aligned to {ALIGNMENT} bytes, and {address:p} is not: \
                 use the whole buffer with an offset instead of a slice"
            )));
        }
        let layout = Layout::new(shape, strides, offset)?;
        Self::checked(Arc::new(buffer.cast()?), T::TYPE, layout)
    }

    fn checked(bytes: Arc<DeviceBuffer<u8>>, data_type: DataType, layout: Layout) -> Result<Self> {
        layout.check(bytes.len() / data_type.size(), data_type.size())?;
        Ok(Self { bytes, data_type, layout, format: Format::Nd })
    }

    fn view(&self, layout: Layout) -> Result<Self> {
        Self::checked(self.bytes.clone(), self.data_type, layout)
    }

    /// The same elements under another shape. The tensor must be
    /// [contiguous](Self::is_contiguous).
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if !self.is_contiguous() {
            return Err(Error::invalid(format!(
                "cannot reshape {:?} with strides {:?}, which is not contiguous: copy it with \
                 `ops::cast` first",
                self.shape(),
                self.strides()
            )));
        }
        let layout = Layout::contiguous(shape, self.offset())?;
        let len = shape.iter().copied().fold(1, usize::saturating_mul);
        if len != self.len() {
            return Err(Error::invalid(format!(
                "shape {shape:?} does not hold exactly {} elements",
                self.len()
            )));
        }
        self.view(layout)
    }

    /// A view with two axes exchanged.
    pub fn transpose(&self, first: usize, second: usize) -> Result<Self> {
        self.layout.require_axis(first.max(second))?;
        let mut layout = self.layout.clone();
        layout.shape.swap(first, second);
        layout.strides.swap(first, second);
        self.view(layout)
    }

    /// A view of the positions `range` along `axis`.
    pub fn narrow(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        self.layout.require_axis(axis)?;
        let range = resolve(range, self.shape()[axis])?;
        let mut layout = self.layout.clone();
        layout.shape[axis] = range.len();
        // An empty view at the end of an axis could otherwise start beyond the buffer.
        if layout.len() > 0 {
            layout.offset += range.start * layout.strides[axis];
        }
        self.view(layout)
    }

    /// The same bits as another type of the same size. This is the way to the types that Rust
    /// lacks, such as [`DataType::Bool`] from a buffer of `u8`.
    pub fn reinterpret(&self, data_type: DataType) -> Result<Self> {
        if data_type.size() != self.data_type.size() {
            return Err(Error::invalid(format!(
                "cannot reinterpret {:?} as {data_type:?}, which has another size: convert it \
                 with `ops::cast`",
                self.data_type
            )));
        }
        Ok(Self { data_type, ..self.clone() })
    }

    /// The same tensor with its axes labelled. Views of the result are [`Format::Nd`] again.
    pub fn with_format(&self, format: Format) -> Result<Self> {
        match format.rank() {
            Some(rank) if rank != self.shape().len() => Err(Error::invalid(format!(
                "format {format:?} needs {rank} axes, and the shape is {:?}",
                self.shape()
            ))),
            _ => Ok(Self { format, ..self.clone() }),
        }
    }

    /// Reads the elements in row-major order. Blocks until the work on the buffer has ended.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let stored = self.buffer::<T>()?.slice(self.layout.extent())?.to_vec()?;
        if self.is_contiguous() {
            return Ok(stored);
        }
        // Strides of 0 let a small buffer stand for more than the host can hold.
        let mut values = Vec::new();
        values.try_reserve_exact(self.len()).map_err(|error| {
            Error::invalid(format!("cannot read shape {:?}: {error}", self.shape()))
        })?;
        values.extend((0..self.len()).map(|index| stored[self.layout.distance(index)]));
        Ok(values)
    }

    /// The whole buffer that the tensor was made from. `T` must be the tensor's type.
    pub fn buffer<T: Element>(&self) -> Result<DeviceBuffer<T>> {
        if T::TYPE != self.data_type {
            return Err(Error::invalid(format!(
                "the tensor holds {:?}, not {:?}",
                self.data_type,
                T::TYPE
            )));
        }
        self.bytes.cast()
    }

    /// The type of the elements.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The distance between neighbours along each axis.
    pub fn strides(&self) -> &[usize] {
        &self.layout.strides
    }

    /// The first element's index in the buffer.
    pub fn offset(&self) -> usize {
        self.layout.offset
    }

    /// What the axes mean.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether an axis has length 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements lie in row-major order with no gaps.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// The device that the memory is on.
    pub fn device(&self) -> &Device {
        self.bytes.device()
    }

    pub(super) fn bytes(&self) -> &DeviceBuffer<u8> {
        &self.bytes
    }

    pub(super) fn may_overlap(&self) -> bool {
        self.layout.may_overlap()
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tensor")
            .field("data_type", &self.data_type)
            .field("shape", &self.shape())
            .field("strides", &self.strides())
            .field("offset", &self.offset())
            .field("format", &self.format)
            .field("buffer", &self.bytes)
            .finish()
    }
}
