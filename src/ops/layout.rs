//! Which elements of a buffer a tensor is made of.

use std::ops::Range;

use smallvec::SmallVec;

use crate::error::{Error, Result};

/// The most axes that operators take.
const MAX_RANK: usize = 8;

/// One value for each axis.
pub(super) type Axes<T = usize> = SmallVec<[T; MAX_RANK]>;

/// A shape, strides and an offset, in elements.
///
/// Only [`check`](Self::check) may be called on one that has not passed it.
#[derive(Clone, PartialEq)]
pub(super) struct Layout {
    pub shape: Axes,
    pub strides: Axes,
    pub offset: usize,
}

impl Layout {
    pub fn new(shape: &[usize], strides: &[usize], offset: usize) -> Result<Self> {
        require_rank(shape)?;
        if strides.len() != shape.len() {
            return Err(Error::invalid(format!(
                "shape {shape:?} needs {} strides, got {}",
                shape.len(),
                strides.len()
            )));
        }
        Ok(Self { shape: shape.into(), strides: strides.into(), offset })
    }

    /// Row-major order.
    pub fn contiguous(shape: &[usize], offset: usize) -> Result<Self> {
        require_rank(shape)?;
        let mut strides = Axes::from_elem(1_usize, shape.len());
        for axis in (1..shape.len()).rev() {
            // `check` refuses a stride that has saturated.
            strides[axis - 1] = strides[axis].saturating_mul(shape[axis].max(1));
        }
        Self::new(shape, &strides, offset)
    }

    /// Proves that every element lies among the first `capacity`, and that the library, which
    /// multiplies these numbers unchecked in `i64`, cannot overflow.
    pub fn check(&self, capacity: usize, element_size: usize) -> Result<()> {
        let Self { shape, strides, offset } = self;
        // An axis of length 0 must not hide the others: the library forms partial products.
        let (mut volume, mut span) = (1_usize, *offset);
        for (len, stride) in self.axes() {
            volume = volume.saturating_mul(len.max(1));
            span = span.saturating_add(stride.saturating_mul(len.max(1)));
        }
        if i64::try_from(volume.max(span).saturating_mul(element_size)).is_err() {
            return Err(Error::invalid(format!(
                "shape {shape:?} with strides {strides:?} at offset {offset} overflows the \
                 address space"
            )));
        }
        let needed = self.extent().end;
        if needed > capacity {
            return Err(Error::invalid(format!(
                "shape {shape:?} with strides {strides:?} at offset {offset} needs {needed} \
                 elements, and the buffer has {capacity}"
            )));
        }
        Ok(())
    }

    /// Each axis's length and stride.
    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let strides = self.strides.iter().copied();
        self.shape.iter().copied().zip(strides)
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// From the first element to just past the last.
    pub fn extent(&self) -> Range<usize> {
        if self.len() == 0 {
            return self.offset..self.offset;
        }
        let reach: usize = self.axes().map(|(len, stride)| (len - 1) * stride).sum();
        self.offset..self.offset + reach + 1
    }

    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        let follows = |(len, stride)| {
            let adjacent = len == 1 || stride == expected;
            expected *= len;
            adjacent
        };
        self.axes().rev().all(follows) || self.len() == 0
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        self.shape.swap(first, second);
        self.strides.swap(first, second);
    }

    /// The strides under which `shape` lists the same elements in the same order, if there are any.
    /// `shape` holds as many elements as this layout, which is not empty.
    pub fn strides_for(&self, shape: &[usize]) -> Option<Axes> {
        let mut own = self.axes().rev().filter(|&(len, _)| len > 1);
        let mut strides = Axes::from_elem(0, shape.len());
        // A run of evenly spaced elements that no new axis has covered yet.
        let (mut left, mut stride) = own.next()?;
        for (axis, &len) in shape.iter().enumerate().rev() {
            while left % len != 0 {
                let (next_len, next_stride) = own.next()?;
                if left > 1 && next_stride != left * stride {
                    return None;
                }
                (left, stride) = (left * next_len, if left > 1 { stride } else { next_stride });
            }
            strides[axis] = stride;
            (left, stride) = (left / len, stride * len);
        }
        Some(strides)
    }

    /// False only if all the elements are distinct: each axis steps over all those with a smaller
    /// stride. That holds for any view of a contiguous tensor.
    pub fn may_overlap(&self) -> bool {
        if self.is_contiguous() {
            return false;
        }
        let mut axes: Axes<_> = self.axes().filter(|&(len, _)| len > 1).collect();
        axes.sort_unstable_by_key(|&(_, stride)| stride);
        let mut reach = 0;
        axes.into_iter().any(|(len, stride)| {
            let collides = stride <= reach;
            reach += (len - 1) * stride;
            collides
        })
    }

    /// How far the element with this row-major index is from the first.
    pub fn distance(&self, mut index: usize) -> usize {
        let along = |(len, stride)| {
            let position = index % len;
            index /= len;
            position * stride
        };
        self.axes().rev().map(along).sum()
    }

    pub fn require_axis(&self, axis: usize) -> Result<()> {
        if axis < self.shape.len() {
            return Ok(());
        }
        Err(Error::invalid(format!("shape {:?} has no axis {axis}", self.shape)))
    }
}

fn require_rank(shape: &[usize]) -> Result<()> {
    if shape.len() <= MAX_RANK {
        return Ok(());
    }
    Err(Error::invalid(format!("a tensor has at most {MAX_RANK} axes, got {}", shape.len())))
}
