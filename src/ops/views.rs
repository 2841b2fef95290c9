//! Other arrangements of a tensor's elements, which copy nothing.

use std::ops::RangeBounds;

use super::Tensor;
use super::layout::{Axes, Layout};
use crate::error::{Error, Result};
use crate::memory::resolve;

impl Tensor {
    /// The same elements, in the same row-major order, under another shape.
    ///
    /// This never copies. So it can split any axis, but joins only axes with no gap between them.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        let packed = Layout::contiguous(shape, self.offset())?;
        let len = shape.iter().copied().fold(1, usize::saturating_mul);
        require!(
            len == self.len(),
            "shape {shape:?} does not hold exactly {} elements",
            self.len()
        );
        if self.layout().is_contiguous() {
            return self.view(packed);
        }
        let strides = self.layout().strides_for(shape).ok_or_else(|| {
            Error::invalid(format!(
                "cannot reshape {:?} with strides {:?} to {shape:?}, which joins axes that are not \
                 contiguous: copy it with `ops::assign` first",
                self.shape(),
                self.strides()
            ))
        })?;
        self.view(Layout { strides, ..packed })
    }

    /// A view with two axes exchanged.
    pub fn transpose(&self, first: usize, second: usize) -> Result<Self> {
        self.layout().require_axis(first.max(second))?;
        let mut layout = self.layout().clone();
        layout.swap(first, second);
        self.view(layout)
    }

    /// A view whose axis `i` is this tensor's axis `axes[i]`.
    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        require!(
            axes.len() == self.shape().len() && (0..axes.len()).all(|axis| axes.contains(&axis)),
            "{axes:?} does not name each axis of shape {:?} once",
            self.shape()
        );
        let pick = |values: &[usize]| axes.iter().map(|&axis| values[axis]).collect::<Axes>();
        self.view(Layout::new(&pick(self.shape()), &pick(self.strides()), self.offset())?)
    }

    /// A view of the positions `range` along `axis`.
    pub fn narrow(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        self.view(self.narrowed(axis, range)?)
    }

    /// A view of the one position `index` along `axis`, without that axis.
    pub fn select(&self, axis: usize, index: usize) -> Result<Self> {
        let mut layout = self.narrowed(axis, index..=index)?;
        layout.shape.remove(axis);
        layout.strides.remove(axis);
        self.view(layout)
    }

    fn narrowed(&self, axis: usize, range: impl RangeBounds<usize>) -> Result<Layout> {
        self.layout().require_axis(axis)?;
        let range = resolve(range, self.shape()[axis])?;
        let mut layout = self.layout().clone();
        layout.shape[axis] = range.len();
        // An empty view at the end of an axis could otherwise start beyond the buffer.
        if layout.len() > 0 {
            layout.offset += range.start * layout.strides[axis];
        }
        Ok(layout)
    }

    /// A view with a new axis of length 1, which becomes its axis `axis`.
    pub fn unsqueeze(&self, axis: usize) -> Result<Self> {
        let (shape, strides) = (self.shape(), self.strides());
        require!(axis <= shape.len(), "cannot add an axis {axis} to shape {shape:?}");
        // The stride that the axis would have in a contiguous tensor.
        let stride = strides.get(axis).map_or(1, |stride| stride * shape[axis].max(1));
        let (mut shape, mut strides) = (Axes::from(shape), Axes::from(strides));
        shape.insert(axis, 1);
        strides.insert(axis, stride);
        self.view(Layout::new(&shape, &strides, self.offset())?)
    }

    /// A view of `shape` that repeats the axes of length 1, and the whole along new leading axes, as
    /// NumPy's broadcasting does. A view that repeats elements can only be an input.
    #[doc(alias = "broadcast")]
    pub fn expand(&self, shape: &[usize]) -> Result<Self> {
        let mut layout = Layout::contiguous(shape, self.offset())?;
        let own = self.shape().iter().zip(self.strides()).rev();
        require!(
            own.len() <= shape.len()
                && own
                    .clone()
                    .zip(shape.iter().rev())
                    .all(|((&len, _), &to)| len == to || len == 1),
            "cannot expand shape {:?} to {shape:?}",
            self.shape()
        );
        layout.strides.fill(0);
        for ((len, stride), axis) in own.zip((0..shape.len()).rev()) {
            if *len == shape[axis] {
                layout.strides[axis] = *stride;
            }
        }
        self.view(layout)
    }
}
