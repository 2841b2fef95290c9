//! Device memory with a type and a shape.

use std::fmt;

use super::layout::Layout;
use super::{DataType, Element, Format};
use crate::call::Handle;
use crate::device::{Device, Use};
use crate::error::{Error, Result};
use crate::memory::DeviceBuffer;
use crate::stream::Stream;

/// What the operators require of a buffer's address.
const ALIGNMENT: usize = 32;

/// A [`DeviceBuffer`] with a type, a shape, strides and an offset, all of whose elements lie inside
/// that buffer.
///
/// A tensor keeps its memory alive. Clones and views share it, and making one neither copies data
/// nor calls the runtime. There are at most 8 axes; strides and offsets count elements.
///
/// As the argument of a [kernel](Stream::launch), `&Tensor` is the address of its first element.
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
#[doc(alias("aclTensor", "aclCreateTensor", "aclDestroyTensor"))]
pub struct Tensor {
    bytes: DeviceBuffer<u8>,
    /// The address of the first element.
    pub(crate) start: Handle,
    data_type: DataType,
    /// Has been checked against `bytes`. That of a tiled tensor is the layout of its matrix before
    /// tiling, or the transpose of that.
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
        Self::checked(aligned(buffer)?, T::TYPE, Layout::new(shape, strides, offset)?)
    }

    /// All of `bytes`, as elements of a type that is known only at run time or that Rust lacks. The
    /// buffer must be aligned as for [`new`](Self::new).
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// use aclrt::ops::{DataType, Tensor};
    ///
    /// let bytes = device.buffer_from(&[0x21, 0x43])?;
    /// assert_eq!(Tensor::from_bytes(&bytes, DataType::I4, &[2, 2])?.len(), 4);
    /// assert!(Tensor::from_bytes(&bytes, DataType::F16, &[2, 2]).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_bytes(
        bytes: &DeviceBuffer<u8>,
        data_type: DataType,
        shape: &[usize],
    ) -> Result<Self> {
        let (needed, len) = (data_type.bytes_of(shape)?, bytes.len());
        require!(needed == len, "{data_type:?} of shape {shape:?} takes {needed} bytes, got {len}");
        Self::at_start(bytes, data_type, shape)
    }

    /// A contiguous tensor with unspecified values, from the device's pool. As with
    /// [`Stream::scratch`], use it on `stream` first.
    #[doc(alias("empty", "temporary"))]
    pub fn scratch(stream: &Stream, data_type: DataType, shape: &[usize]) -> Result<Self> {
        let layout = Layout::contiguous(shape, 0)?;
        Self::checked(stream.scratch(data_type.bytes_of(shape)?)?, data_type, layout)
    }

    /// A contiguous tensor at the start of `bytes`, which may be longer.
    pub(super) fn at_start(
        bytes: &DeviceBuffer<u8>,
        data_type: DataType,
        shape: &[usize],
    ) -> Result<Self> {
        Self::checked(aligned(bytes)?, data_type, Layout::contiguous(shape, 0)?)
    }

    fn checked(bytes: DeviceBuffer<u8>, data_type: DataType, layout: Layout) -> Result<Self> {
        layout.check(data_type.capacity(bytes.len()), data_type.size())?;
        let skipped = match data_type.bits() {
            4 => {
                let offset = layout.offset;
                require!(
                    offset.is_multiple_of(2),
                    "a 4-bit tensor starts at a whole byte, got {offset}"
                );
                offset / 2
            }
            _ => layout.offset * data_type.size(),
        };
        let start = Handle::new(bytes.as_raw().cast()).offset(skipped);
        Ok(Self { bytes, start, data_type, layout, format: Format::Nd })
    }

    pub(super) fn view(&self, layout: Layout) -> Result<Self> {
        if self.format == Format::FractalNz {
            self.require_tiled_view(&layout)?;
            return Ok(Self { layout, ..self.clone() });
        }
        Self::checked(self.bytes.slice(..)?, self.data_type, layout)
    }

    /// The same bits as another type of the same size. This is the way to the types that Rust
    /// lacks, such as [`DataType::Bool`] from a buffer of `u8`.
    pub fn reinterpret(&self, data_type: DataType) -> Result<Self> {
        if data_type.bits() != self.data_type.bits() {
            return Err(Error::invalid(format!(
                "cannot reinterpret {:?} as {data_type:?}, which has another size: convert it \
                 with `ops::cast`",
                self.data_type
            )));
        }
        if self.format == Format::FractalNz {
            Self::tiled_size(data_type, self.shape())?;
        }
        Ok(Self { data_type, ..self.clone() })
    }

    /// The same tensor with its axes labelled. Views of the result are [`Format::Nd`] again.
    ///
    /// No data moves. So [`Format::FractalNz`] says that the buffer holds tiles already, and the
    /// buffer must have their [size](Self::tiled_size).
    pub fn with_format(&self, format: Format) -> Result<Self> {
        if self.format == Format::FractalNz {
            require!(format == self.format, "the tensor is tiled: convert it with `format_cast`");
        } else if format == Format::FractalNz {
            self.require_room_for_tiles()?;
        }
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
        let tiles = (self.format == Format::FractalNz).then(|| self.tile_position());
        let extent = match tiles {
            Some(_) => 0..self.tile_shape().iter().product(),
            None => self.layout.extent(),
        };
        self.require_type::<T>()?;
        let bytes = self.bytes.slice(extent.start * size_of::<T>()..extent.end * size_of::<T>())?;
        let stored = bytes.cast::<T>()?.to_vec()?;
        if self.is_contiguous() {
            return Ok(stored);
        }
        // Strides of 0 let a small buffer stand for more than the host can hold.
        let mut values = Vec::new();
        values.try_reserve_exact(self.len()).map_err(|error| {
            Error::invalid(format!("cannot read shape {:?}: {error}", self.shape()))
        })?;
        let distances = (0..self.len()).map(|index| self.layout.distance(index));
        values.extend(distances.map(|at| stored[tiles.as_ref().map_or(at, |tiled| tiled(at))]));
        Ok(values)
    }

    /// The whole buffer that the tensor was made from. `T` must be the tensor's type.
    pub fn buffer<T: Element>(&self) -> Result<DeviceBuffer<T>> {
        self.require_type::<T>()?;
        self.bytes.cast()
    }

    fn require_type<T: Element>(&self) -> Result<()> {
        let (held, asked) = (self.data_type, T::TYPE);
        require!(held == asked, "the tensor holds {held:?}, not {asked:?}");
        Ok(())
    }

    /// The whole buffer that the tensor was made from, whatever its type.
    pub fn bytes(&self) -> &DeviceBuffer<u8> {
        &self.bytes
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

    /// Whether the elements lie in row-major order with no gaps. Tiles do not.
    pub fn is_contiguous(&self) -> bool {
        self.format != Format::FractalNz && self.layout.is_contiguous()
    }

    /// The device that the memory is on.
    pub fn device(&self) -> &Device {
        self.bytes.device()
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }
}

/// Another handle to `buffer`, if operators can take its address.
fn aligned<T: Element>(buffer: &DeviceBuffer<T>) -> Result<DeviceBuffer<u8>> {
    let address = buffer.as_raw();
    require!(
        address.addr().is_multiple_of(ALIGNMENT),
        "a tensor's buffer must be aligned to {ALIGNMENT} bytes, and {address:p} is not: use the \
         whole buffer with an offset instead of a slice"
    );
    buffer.cast()
}

impl<'a> From<&'a Tensor> for Use<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.bytes().into()
    }
}

impl Clone for Tensor {
    fn clone(&self) -> Self {
        let bytes = self.bytes.slice(..).expect("the whole of a buffer is in range");
        Self { bytes, layout: self.layout.clone(), ..*self }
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
