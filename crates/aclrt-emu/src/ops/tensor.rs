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

    /// Each element's distance from the first and its row-major index, sorted by distance.
    fn places(&self) -> Vec<(usize, usize)> {
        let mut distances = vec![0; self.len().min(1)];
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            let along = |start: usize| (0..len).map(move |position| start + position * stride);
            distances = distances.into_iter().flat_map(along).collect();
        }
        let mut places: Vec<_> = distances.into_iter().zip(0..).collect();
        places.sort();
        places
    }

    /// Visits each stretch of memory with no gap: its address, its size, and for each element its
    /// byte offset there and its row-major index. The race check so sees exactly what is touched.
    fn for_each_run(
        &self,
        mut visit: impl FnMut(u64, usize, &mut dyn Iterator<Item = (usize, usize)>) -> KernelResult,
    ) -> KernelResult {
        let size = self.kind.size();
        for run in self.places().chunk_by(|a, b| b.0 - a.0 <= 1) {
            let (first, last) = (run[0].0, run[run.len() - 1].0);
            let address = self.address.wrapping_add((first * size) as u64);
            let mut elements = run.iter().map(|&(at, index)| ((at - first) * size, index));
            visit(address, (last - first + 1) * size, &mut elements)?;
        }
        Ok(())
    }

    /// The elements in row-major order.
    pub fn read(&self, call: &KernelCall) -> KernelResult<Vec<Number>> {
        let mut values = vec![Number::Int(0); self.len()];
        self.for_each_run(|address, len, elements| {
            let bytes = call.read::<u8>(address, len)?;
            for (at, index) in elements {
                values[index] = self.kind.decode(&bytes[at..at + self.kind.size()]);
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// The elements, converted to the float type `kind`.
    pub fn read_floats(&self, call: &KernelCall, kind: Type) -> KernelResult<Vec<f64>> {
        let values = self.read(call)?.into_iter();
        Ok(values.map(|value| kind.convert(value).float()).collect())
    }

    pub fn write(&self, call: &KernelCall, values: &[Number]) -> KernelResult {
        self.for_each_run(|address, len, elements| {
            let mut bytes = vec![0; len];
            for (at, index) in elements {
                let element = &mut bytes[at..at + self.kind.size()];
                self.kind.encode(values[index], element);
            }
            call.write(address, &bytes)
        })
    }

    pub fn write_floats(&self, call: &KernelCall, values: Vec<f64>) -> KernelResult {
        self.write(call, &values.into_iter().map(Number::Float).collect::<Vec<_>>())
    }
}
