//! `FRACTAL_NZ`: a matrix stored as the tiles that the cube cores multiply.
//!
//! A tile has 16 rows of 32 bytes. The tiles of a column of tiles follow each other, and the matrix
//! is padded to whole tiles. So `[.., R, C]` is stored as `[.., ceil(C / w), ceil(R / 16), 16, w]`,
//! where `w` elements fill 32 bytes.

use super::layout::{Axes, Layout};
use super::{DataType, Format, Tensor};
use crate::error::{Error, Result};
use crate::memory::DeviceBuffer;

const ROWS: usize = 16;
const ROW_BITS: usize = 256;

/// The storage of a tensor of `shape`. The shape has passed [`Tensor::tiled_size`].
fn stored_shape(data_type: DataType, shape: &[usize]) -> Axes {
    let (batch, &[rows, columns]) = shape.split_last_chunk().expect("a matrix");
    let width = ROW_BITS / data_type.bits();
    batch
        .iter()
        .copied()
        .chain([columns.div_ceil(width), rows.div_ceil(ROWS), ROWS, width])
        .collect()
}

impl Tensor {
    /// How many bytes a tensor takes in [`Format::FractalNz`], with its padding.
    ///
    /// Such a tensor has 2 to 6 axes, of which the last two are longer than 1. Its elements have 1,
    /// 2 or 4 bytes, or are [`DataType::I4`].
    ///
    /// ```
    /// use aclrt::ops::{DataType, Tensor};
    ///
    /// assert_eq!(Tensor::tiled_size(DataType::F16, &[20, 40])?, 32 * 48 * 2);
    /// # Ok::<(), aclrt::Error>(())
    /// ```
    #[doc(alias = "aclnnCalculateMatmulWeightSizeV2")]
    pub fn tiled_size(data_type: DataType, shape: &[usize]) -> Result<usize> {
        require!(
            matches!(shape, [.., (2..), (2..)]) && shape.len() <= 6,
            "a tiled tensor has 2 to 6 axes, of which the last two are longer than 1, got {shape:?}"
        );
        require!(
            matches!(data_type.bits(), 8 | 16 | 32) || data_type == DataType::I4,
            "there are no tiles of {data_type:?}"
        );
        data_type.bytes_of(&stored_shape(data_type, shape))
    }

    /// A tensor whose tiles are at the start of `bytes`, as in a weight that was saved tiled. For
    /// one in row-major order, see [`to_tiled`](Self::to_tiled).
    pub fn from_tiles(
        bytes: &DeviceBuffer<u8>,
        data_type: DataType,
        shape: &[usize],
    ) -> Result<Self> {
        require_room(bytes, data_type, shape)?;
        Self::at_start(bytes, data_type, shape)?.with_format(Format::FractalNz)
    }

    pub(super) fn require_room_for_tiles(&self) -> Result<()> {
        require!(
            self.offset() == 0 && self.is_contiguous(),
            "a tiled tensor is contiguous and starts its buffer, got strides {:?} at offset {}",
            self.strides(),
            self.offset()
        );
        require_room(self.bytes(), self.data_type(), self.shape())
    }

    /// Whether this tiled tensor is the transpose of the matrix that is stored.
    fn is_transposed(&self) -> bool {
        self.strides().last() != Some(&1)
    }

    /// The shape of a tiled tensor's storage.
    pub(super) fn tile_shape(&self) -> Axes {
        let mut shape = Axes::from(self.shape());
        if self.is_transposed() {
            let rank = shape.len();
            shape.swap(rank - 2, rank - 1);
        }
        stored_shape(self.data_type(), &shape)
    }

    /// Where a tiled tensor's storage has the element that is `distance` into the row-major matrix.
    pub(super) fn tile_position(&self) -> impl Fn(usize) -> usize + use<> {
        let (_, &[mut rows, mut columns]) = self.shape().split_last_chunk().expect("a matrix");
        if self.is_transposed() {
            (rows, columns) = (columns, rows);
        }
        let (width, height) = (ROW_BITS / self.data_type().bits(), rows.next_multiple_of(ROWS));
        move |distance| {
            let (matrix, row) = (distance / columns / rows, distance / columns % rows);
            let column = distance % columns;
            ((matrix * columns.div_ceil(width) + column / width) * height + row) * width
                + column % width
        }
    }

    /// Tiles have no views but the transpose of their matrix.
    pub(super) fn require_tiled_view(&self, view: &Layout) -> Result<()> {
        let (own, rank) = (self.layout(), self.shape().len());
        let mut transposed = own.clone();
        transposed.swap(rank - 2, rank - 1);
        if view == own || *view == transposed {
            return Ok(());
        }
        Err(Error::invalid(
            "the only view of a tiled tensor is the transpose of its last two axes: take the view \
             first, and then call `to_tiled`",
        ))
    }
}

fn require_room(bytes: &DeviceBuffer<u8>, data_type: DataType, shape: &[usize]) -> Result<()> {
    let (needed, len) = (Tensor::tiled_size(data_type, shape)?, bytes.len());
    require!(
        needed <= len,
        "the tiles of {data_type:?} {shape:?} need {needed} bytes with their padding, and the \
         buffer has {len}: see `Tensor::tiled_size` and `Tensor::to_tiled`"
    );
    Ok(())
}
