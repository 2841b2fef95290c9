//! Matrix products on the host.

use super::super::element::Stored;

/// A matrix in a slice.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a, T> {
    pub values: &'a [T],
    pub shape: [usize; 2],
    pub strides: [usize; 2],
}

impl<'a, T> Matrix<'a, T> {
    pub fn row_major(values: &'a [T], shape: [usize; 2]) -> Self {
        Self { values, shape, strides: [shape[1], 1] }
    }

    pub fn transposed(self) -> Self {
        let Self { values, shape: [rows, columns], strides: [down, across] } = self;
        Self { values, shape: [columns, rows], strides: [across, down] }
    }

    fn is_in_bounds(&self) -> bool {
        let reach = |axis: usize| self.strides[axis].saturating_mul(self.shape[axis] - 1);
        reach(0).saturating_add(reach(1)) < self.values.len()
    }
}

/// `matrixmultiply`'s function for `T`.
type Gemm<T> = unsafe fn(
    usize,
    usize,
    usize,
    T,
    *const T,
    isize,
    isize,
    *const T,
    isize,
    isize,
    T,
    *mut T,
    isize,
    isize,
);

pub(super) trait Float: From<u8> {
    const GEMM: Gemm<Self>;
}

impl Float for f32 {
    const GEMM: Gemm<Self> = matrixmultiply::sgemm;
}

impl Float for f64 {
    const GEMM: Gemm<Self> = matrixmultiply::dgemm;
}

/// Adds `a · b` to `out`, whose rows start `pitch` apart.
pub(super) fn add_product<T: Float>(a: Matrix<T>, b: Matrix<T>, out: &mut [T], pitch: usize) {
    let ([rows, inner], [b_rows, columns]) = (a.shape, b.shape);
    if [rows, inner, columns].contains(&0) {
        return;
    }
    let out_view = Matrix { values: out, shape: [rows, columns], strides: [pitch, 1] };
    assert!(
        inner == b_rows
            && pitch >= columns
            && a.is_in_bounds()
            && b.is_in_bounds()
            && out_view.is_in_bounds()
    );
    let ([a_down, a_across], [b_down, b_across]) =
        (a.strides.map(|s| s as isize), b.strides.map(|s| s as isize));
    // SAFETY: each matrix lies in its slice, as just checked, and the rows of `out` do not overlap.
    unsafe {
        T::GEMM(
            rows,
            inner,
            columns,
            1.into(),
            a.values.as_ptr(),
            a_down,
            a_across,
            b.values.as_ptr(),
            b_down,
            b_across,
            1.into(),
            out.as_mut_ptr(),
            pitch as isize,
            1,
        );
    }
}

/// Up to this many rows on the left, reading the weights once for each beats repacking them.
const FEW_ROWS: usize = 4;

/// The weights that are widened at a time, so that no copy of a whole matrix is made.
const PANEL: usize = 1 << 16;

/// The product of a row-major matrix and weights of any float type.
#[derive(Clone, Copy)]
pub(super) struct Weighting<'a> {
    pub a: &'a [f32],
    /// Whether the weights are stored column by column.
    pub is_transposed: bool,
    /// The rows, the inner length and the columns, none of which is 0.
    pub sizes: [usize; 3],
}

impl Weighting<'_> {
    /// Adds the product to `out`, which is row-major.
    pub fn to<S: Stored>(self, out: &mut [f32], weights: &[S]) {
        let Self { a, is_transposed, sizes: [rows, inner, columns] } = self;
        let (stored_len, mut room) = (if is_transposed { inner } else { columns }, Vec::new());
        if is_transposed && rows <= FEW_ROWS {
            for (column, weights) in weights.chunks_exact(inner).enumerate() {
                for (row, a) in a.chunks_exact(inner).enumerate() {
                    out[row * columns + column] += S::dot(weights, a, &mut room);
                }
            }
            return;
        }
        let panel_rows = (PANEL / stored_len).max(64);
        for (index, panel) in weights.chunks(panel_rows * stored_len).enumerate() {
            let (first, len) = (index * panel_rows, panel.len() / stored_len);
            let panel = Matrix::row_major(S::widen(panel, &mut room), [len, stored_len]);
            if is_transposed {
                add_product(
                    Matrix::row_major(a, [rows, inner]),
                    panel.transposed(),
                    &mut out[first..],
                    columns,
                );
            } else {
                add_product(
                    Matrix { values: &a[first..], shape: [rows, len], strides: [inner, 1] },
                    panel,
                    out,
                    columns,
                );
            }
        }
    }
}
