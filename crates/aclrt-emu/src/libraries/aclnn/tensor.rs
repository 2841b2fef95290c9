//! A tensor as a kernel reads and writes it.

use super::number::{Number, Type};
use crate::{KernelCall, KernelResult};

/// A descriptor that an operator has accepted.
#[derive(Clone)]
pub(super) struct Tensor {
    /// The parameter's name, for messages.
    pub name: &'static str,
    pub kind: Type,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    /// That of the first element.
    pub address: u64,
}

pub(super) fn row_major(shape: &[usize]) -> Vec<usize> {
    let stride = |axis: usize| shape[axis + 1..].iter().product();
    (0..shape.len()).map(stride).collect()
}

/// The shape that both broadcast to, if there is one.
pub(super) fn broadcast(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = long.to_vec();
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        match (*len, other) {
            (1, _) => *len = other,
            (same, _) if other == same || other == 1 => {}
            _ => return None,
        }
    }
    Some(shape)
}

impl Tensor {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.len() * self.kind.size()
    }

    pub fn is_contiguous(&self) -> bool {
        let mut axes = self.shape.iter().zip(&self.strides).zip(row_major(&self.shape));
        self.len() == 0 || axes.all(|((&len, &stride), packed)| len == 1 || stride == packed)
    }

    /// A contiguous tensor of the same type at the same address.
    pub fn packed(&self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), strides: row_major(shape), ..*self }
    }

    /// The same elements, repeated to fill a `shape` that they broadcast to.
    pub fn expand(&self, shape: &[usize]) -> Self {
        let mut strides = vec![0; shape.len() - self.shape.len()];
        let own = self.shape.iter().zip(&self.strides);
        strides.extend(own.map(|(&len, &stride)| if len == 1 { 0 } else { stride }));
        Self { shape: shape.to_vec(), strides, ..*self }
    }

    /// A view with a new axis of length 1.
    pub fn with_unit_axis(&self, axis: usize) -> Self {
        let mut view = self.clone();
        view.shape.insert(axis, 1);
        view.strides.insert(axis, 0);
        view
    }

    /// A view in which `axis` has moved to the end.
    pub fn with_last(&self, axis: usize) -> Self {
        let mut view = self.clone();
        if axis < view.shape.len() {
            view.shape[axis..].rotate_left(1);
            view.strides[axis..].rotate_left(1);
        }
        view
    }

    /// The shape and strides of the elements' bytes.
    fn byte_axes(&self) -> (Vec<usize>, Vec<usize>) {
        let size = self.kind.size();
        let strides = self.strides.iter().map(|stride| stride.saturating_mul(size));
        ([&self.shape[..], &[size]].concat(), strides.chain([1]).collect())
    }

    /// The elements in row-major order.
    pub fn read(&self, call: &KernelCall) -> KernelResult<Vec<Number>> {
        let (shape, strides) = self.byte_axes();
        let bytes = call.read_strided::<u8>(self.address, &shape, &strides)?;
        Ok(bytes.chunks(self.kind.size()).map(|element| self.kind.decode(element)).collect())
    }

    /// The elements, converted to the float type `kind`.
    pub fn read_floats(&self, call: &KernelCall, kind: Type) -> KernelResult<Vec<f64>> {
        let values = self.read(call)?.into_iter();
        Ok(values.map(|value| kind.convert(value).float()).collect())
    }

    pub fn write(&self, call: &KernelCall, values: &[Number]) -> KernelResult {
        let mut bytes = vec![0; self.bytes()];
        for (element, &value) in bytes.chunks_mut(self.kind.size()).zip(values) {
            self.kind.encode(value, element);
        }
        let (shape, strides) = self.byte_axes();
        call.write_strided(self.address, &shape, &strides, &bytes)
    }

    pub fn write_floats(&self, call: &KernelCall, values: Vec<f64>) -> KernelResult {
        self.write(call, &values.into_iter().map(Number::Float).collect::<Vec<_>>())
    }
}
