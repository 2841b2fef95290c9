//! `FRACTAL_NZ`: a matrix padded and cut into tiles, which are stored column by column.

use super::element::ElementType;

const TILE_ROWS: usize = 16;

/// How a stack of row-major matrices is tiled.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiles {
    matrices: usize,
    rows: usize,
    columns: usize,
    /// The columns of a tile.
    width: usize,
}

impl Tiles {
    /// The width that makes a tile's row 32 bytes.
    pub fn usual_width(kind: ElementType) -> usize {
        if kind == ElementType::I4 { 64 } else { 32 / kind.size() }
    }

    /// For a `shape` of two axes or more.
    pub fn new(shape: &[usize], width: usize) -> Self {
        let (batch, &[rows, columns]) = shape.split_last_chunk().expect("a matrix has two axes");
        Self { matrices: batch.iter().product(), rows, columns, width }
    }

    /// The four axes of one stored matrix.
    pub fn axes(self) -> [usize; 4] {
        [self.columns.div_ceil(self.width), self.rows.div_ceil(TILE_ROWS), TILE_ROWS, self.width]
    }

    /// The elements that are stored, padding included.
    pub fn len(self) -> usize {
        self.axes().into_iter().fold(self.matrices, usize::saturating_mul)
    }

    /// Whether the matrices have `len` elements, without the padding.
    pub fn holds(self, len: usize) -> bool {
        self.matrices * self.rows * self.columns == len
    }

    /// Where the element with this row-major `index` is stored.
    pub fn position(self, index: usize) -> usize {
        let (row, column) = (index / self.columns, index % self.columns);
        let (matrix, row) = (row / self.rows, row % self.rows);
        let [across, down, ..] = self.axes();
        let strip = matrix * across + column / self.width;
        (strip * down * TILE_ROWS + row) * self.width + column % self.width
    }
}
