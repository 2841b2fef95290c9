//! A tensor that an operator has accepted: its shape, its views, and what is required of it.

use std::ops::{Range, RangeInclusive};

use super::element::ElementType;
use super::require;
use super::tiles::Tiles;
use crate::KernelResult;

/// A tensor that an operator was given. Its [`Plan`](super::Plan) reads and writes the elements.
#[derive(Clone, Debug)]
pub struct Tensor {
    /// The parameter's name, for messages.
    pub(super) name: &'static str,
    /// The handle of its descriptor.
    pub(super) descriptor: usize,
    pub(super) kind: ElementType,
    pub(super) shape: Vec<usize>,
    pub(super) strides: Vec<usize>,
    /// Where the storage starts.
    pub(super) address: u64,
    /// The elements of the storage before the first of this view.
    pub(super) offset: usize,
    /// For `FRACTAL_NZ`. The strides and the offset then count elements as if it were not tiled.
    pub(super) tiles: Option<Tiles>,
}

pub(super) fn row_major(shape: &[usize]) -> Vec<usize> {
    let stride = |axis: usize| shape[axis + 1..].iter().product();
    (0..shape.len()).map(stride).collect()
}

/// The shape that both broadcast to.
pub(super) fn broadcast(a: &[usize], b: &[usize]) -> KernelResult<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        require!(
            *len == 1 || other == 1 || other == *len,
            "shapes {a:?} and {b:?} do not broadcast"
        );
        if *len == 1 {
            *len = other;
        }
    }
    Ok(shape)
}

impl Tensor {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its elements.
    pub fn element_type(&self) -> ElementType {
        self.kind
    }

    /// Fails unless its type is one of these.
    pub fn require_type(&self, allowed: &[ElementType]) -> KernelResult {
        let Self { name, kind, .. } = self;
        require!(allowed.contains(kind), "`{name}` is {kind:?}, and must be one of {allowed:?}");
        Ok(())
    }

    /// Fails unless it has this shape.
    pub fn require_shape(&self, expected: &[usize]) -> KernelResult {
        let Self { name, shape, .. } = self;
        require!(shape == expected, "`{name}` has shape {shape:?}, and must have {expected:?}");
        Ok(())
    }

    /// The view of the positions `range` along `axis`, for an operator that touches only a part.
    pub fn narrow(&self, axis: usize, range: Range<usize>) -> KernelResult<Self> {
        let Self { name, shape, .. } = self;
        require!(
            range.start <= range.end && shape.get(axis).is_some_and(|&len| range.end <= len),
            "`{name}` has shape {shape:?}, and so no positions {range:?} along axis {axis}"
        );
        let mut view = self.clone();
        view.shape[axis] = range.len();
        view.offset = self.offset.wrapping_add(range.start.wrapping_mul(self.strides[axis]));
        Ok(view)
    }

    /// The view of one position along `axis`, without that axis.
    pub(super) fn select(&self, axis: usize, index: usize) -> KernelResult<Self> {
        let mut view = self.narrow(axis, index..index + 1)?;
        view.shape.remove(axis);
        view.strides.remove(axis);
        Ok(view)
    }

    /// The view of each position along its first `axes` axes, in row-major order.
    pub(super) fn slices(&self, axes: usize) -> impl Iterator<Item = KernelResult<Self>> {
        (0..self.shape[..axes].iter().product()).map(move |mut at: usize| {
            (0..axes).rev().try_fold(self.clone(), |view, axis| {
                let index = at % self.shape[axis];
                at /= self.shape[axis];
                view.select(axis, index)
            })
        })
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub(super) fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The length of the last axis, as a size for `chunks`.
    pub(super) fn row_len(&self) -> usize {
        self.shape.last().map_or(1, |&len| len.max(1))
    }

    pub(super) fn is_contiguous(&self) -> bool {
        let mut packed = 1;
        let mut axes = self.shape.iter().zip(&self.strides).rev();
        self.len() == 0
            || axes.all(|(&len, &stride)| {
                let fits = len == 1 || stride == packed;
                packed *= len;
                fits
            })
    }

    /// Whether swapping its last two axes would make it contiguous.
    pub(super) fn is_transposed(&self) -> bool {
        self.rank() >= 2 && !self.is_contiguous() && self.transposed().is_contiguous()
    }

    /// A contiguous tensor of the same type at the same address.
    pub(super) fn packed(&self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), strides: row_major(shape), ..*self }
    }

    /// An output whose length is all that CANN checks, and which it fills in row-major order.
    pub(super) fn filled_as(&self, shape: &[usize]) -> KernelResult<Self> {
        let len = shape.iter().try_fold(1, |len: usize, &axis| len.checked_mul(axis));
        if self.is_contiguous() && len == Some(self.len()) {
            return Ok(self.packed(shape));
        }
        self.require_shape(shape).map(|()| self.clone())
    }

    /// The same elements, repeated to fill `shape`.
    pub(super) fn expand(&self, shape: &[usize]) -> KernelResult<Self> {
        let Self { name, shape: own, .. } = self;
        require!(
            broadcast(own, shape)? == shape,
            "`{name}` has shape {own:?}, which does not broadcast to {shape:?}"
        );
        let mut strides = vec![0; shape.len() - own.len()];
        let axes = own.iter().zip(&self.strides);
        strides.extend(axes.map(|(&len, &stride)| if len == 1 { 0 } else { stride }));
        Ok(Self { shape: shape.to_vec(), strides, ..*self })
    }

    /// A view with a new axis of length 1.
    pub(super) fn with_unit_axis(&self, axis: usize) -> Self {
        let mut view = self.clone();
        view.shape.insert(axis, 1);
        view.strides.insert(axis, 0);
        view
    }

    /// A view in which a single element has one axis.
    pub(super) fn with_an_axis(&self) -> Self {
        if self.rank() == 0 { self.with_unit_axis(0) } else { self.clone() }
    }

    /// A view in which `axis` is cut into `count` equal parts, along a new axis before it.
    pub(super) fn split(&self, axis: usize, count: usize) -> KernelResult<Self> {
        let (name, len) = (self.name, self.shape[axis]);
        require!(
            count > 0 && len % count == 0,
            "axis {axis} of `{name}` has length {len}, which is not a multiple of {count}"
        );
        let mut view = self.with_unit_axis(axis);
        (view.shape[axis], view.shape[axis + 1]) = (count, len / count);
        view.strides[axis] = self.strides[axis].wrapping_mul(len / count);
        Ok(view)
    }

    /// A view with these axes, in this order.
    pub(super) fn permuted(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        let (shape, strides) =
            axes.into_iter().map(|axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, ..*self }
    }

    /// A view in which the last two axes have changed places.
    pub(super) fn transposed(&self) -> Self {
        let rank = self.rank();
        self.permuted((0..rank - 2).chain([rank - 1, rank - 2]))
    }

    /// A view in which `axes` have moved to the end.
    pub(super) fn with_last(&self, axes: &[usize]) -> Self {
        let view = self.with_an_axis();
        let others = (0..view.rank()).filter(|axis| !axes.contains(axis));
        view.permuted(others.chain(axes.iter().copied()))
    }

    /// A view in which `axes` have moved to the front.
    pub(super) fn with_first(&self, axes: Range<usize>) -> Self {
        self.permuted(axes.clone().chain(0..axes.start).chain(axes.end..self.rank()))
    }

    /// Resolves an axis that may count from the end. A single element is taken to have one axis.
    pub(super) fn axis(&self, dim: i64) -> KernelResult<usize> {
        let rank = self.rank().max(1) as i64;
        require!((-rank..rank).contains(&dim), "dim {dim} is not in [-{rank}, {rank})");
        Ok(dim.rem_euclid(rank) as usize)
    }

    /// Its shape, which must have `N` axes.
    pub(super) fn axes<const N: usize>(&self) -> KernelResult<[usize; N]> {
        let Self { name, shape, .. } = self;
        let refusal = |_| format!("`{name}` has shape {shape:?}, and must have {N} axes");
        Ok(shape[..].try_into().map_err(refusal)?)
    }

    pub(super) fn require_rank(&self, allowed: RangeInclusive<usize>) -> KernelResult {
        let (name, rank, (least, most)) = (self.name, self.rank(), allowed.clone().into_inner());
        require!(
            allowed.contains(&rank),
            "`{name}` has {rank} axes, and must have {least} to {most}"
        );
        Ok(())
    }

    /// Fails unless it has the type and the shape of `other`.
    pub(super) fn require_like(&self, other: &Self) -> KernelResult {
        self.require_type(&[other.kind]).and_then(|()| self.require_shape(&other.shape))
    }

    pub(super) fn require_contiguous(&self) -> KernelResult {
        require!(self.is_contiguous(), "`{}` must be contiguous", self.name);
        Ok(())
    }

    /// Fails unless an operator may store a result of type `result` here.
    pub(super) fn require_holds(&self, result: ElementType) -> KernelResult {
        let Self { name, kind, .. } = self;
        require!(
            result.converts_to(*kind),
            "the result is {result:?}, which does not convert to {kind:?}, the type of `{name}`"
        );
        Ok(())
    }
}
