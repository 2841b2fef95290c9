//! How an operator's work reads and writes a tensor's elements.

use super::element::{ElementType, Stored, Value, with_stored, zeros};
use super::require;
use super::tensor::Tensor;
use crate::{KernelCall, KernelResult};

impl Tensor {
    /// The elements in row-major order, whatever the strides, converted from the tensor's type.
    pub fn read<T: Value>(&self, call: &KernelCall) -> KernelResult<Vec<T>> {
        with_stored!(self.kind, S => {
            let stored = self.read_stored::<S>(call)?;
            let mut values = zeros(stored.len())?;
            values.iter_mut().zip(stored).for_each(|(value, stored)| *value = T::load(stored));
            Ok(values)
        })
    }

    /// Sets every element, from `values` in row-major order, converted to the tensor's type.
    pub fn write<T: Value>(&self, call: &KernelCall, values: &[T]) -> KernelResult {
        with_stored!(self.kind, S => {
            let mut stored = zeros::<S>(values.len())?;
            stored.iter_mut().zip(values).for_each(|(stored, value)| *stored = value.store());
            self.write_stored(call, &stored)
        })
    }

    /// Like [`read`](Self::read) with one copy less, for a tensor that the work does not write.
    pub(super) fn read_into(&self, call: &KernelCall, into: &mut [f32]) -> KernelResult {
        with_stored!(self.kind, S => match self.borrow::<S>(call)? {
            Some(stored) => into.iter_mut().zip(stored).for_each(|(to, stored)| *to = stored.to_f32()),
            None => into.copy_from_slice(&self.read(call)?),
        });
        Ok(())
    }

    /// The elements as the type `kind` would hold them.
    pub(super) fn read_as<T: Value>(
        &self,
        call: &KernelCall,
        kind: ElementType,
    ) -> KernelResult<Vec<T>> {
        let mut values = self.read(call)?;
        if kind != self.kind {
            kind.round(&mut values);
        }
        Ok(values)
    }

    /// Copies the elements into a tensor of the same length, and converts them to its type.
    pub(super) fn copy_to(&self, call: &KernelCall, to: &Self) -> KernelResult {
        if self.kind == to.kind {
            with_stored!(self.kind, S => to.write_stored(call, &self.read_stored::<S>(call)?))
        } else if self.kind.is_float() || to.kind.is_float() {
            to.write(call, &self.read::<f64>(call)?)
        } else {
            to.write(call, &self.read::<i64>(call)?)
        }
    }

    /// The device's own elements, with no copy, if they lie in order. `S` is their type.
    pub(super) fn borrow<'a, S: Stored>(
        &self,
        call: &'a KernelCall,
    ) -> KernelResult<Option<&'a [S]>> {
        let is_aligned = self.first().is_multiple_of(align_of::<S>() as u64);
        let in_order = self.is_plain() && self.is_contiguous() && is_aligned;
        in_order.then(|| call.slice(self.first(), self.len())).transpose()
    }

    /// Whether each element has bytes of its own, where the strides say.
    fn is_plain(&self) -> bool {
        self.tiles.is_none() && self.kind != ElementType::I4
    }

    fn first(&self) -> u64 {
        self.address.wrapping_add(self.offset.wrapping_mul(self.kind.size()) as u64)
    }

    fn read_stored<S: Stored>(&self, call: &KernelCall) -> KernelResult<Vec<S>> {
        if self.is_plain() || self.len() == 0 {
            return call.read_strided(self.first(), &self.shape, &self.strides);
        }
        let (start, len) = self.extent();
        let mut stored = zeros::<S>(len)?;
        if self.kind == ElementType::I4 {
            let bytes = call.read::<i8>(self.address + start as u64 / 2, len / 2)?;
            let halves = bytes.into_iter().flat_map(|byte| [byte << 4 >> 4, byte >> 4]);
            stored.iter_mut().zip(halves).for_each(|(to, half)| *to = S::from_i64(half.into()));
        } else {
            stored = call.read(self.address, len)?;
        }
        let mut values = zeros(self.len())?;
        values.iter_mut().zip(self.positions()).for_each(|(to, at)| *to = stored[at - start]);
        Ok(values)
    }

    fn write_stored<S: Stored>(&self, call: &KernelCall, values: &[S]) -> KernelResult {
        let Self { name, shape, .. } = self;
        require!(
            values.len() == self.len(),
            "{} values do not fill `{name}`, of shape {shape:?}",
            values.len()
        );
        if self.is_plain() || values.is_empty() {
            return call.write_strided(self.first(), shape, &self.strides, values);
        }
        let (start, len) = self.extent();
        let is_whole = self.tiles.map_or(len == values.len(), |tiles| tiles.holds(values.len()));
        require!(is_whole, "the emulator writes `{name}` only as whole bytes and whole tiles");
        let mut stored = zeros::<S>(len)?;
        values.iter().zip(self.positions()).for_each(|(&value, at)| stored[at - start] = value);
        if self.kind != ElementType::I4 {
            return call.write(self.address, &stored);
        }
        let byte = |pair: &[S]| (pair[0].to_i64() & 15 | pair[1].to_i64() << 4) as u8;
        call.write(self.address + start as u64 / 2, &stored.chunks(2).map(byte).collect::<Vec<_>>())
    }

    /// For a tensor that is not plain: the first stored element of its bytes, and their elements.
    fn extent(&self) -> (usize, usize) {
        if let Some(tiles) = self.tiles {
            return (0, tiles.len());
        }
        let steps = self.shape.iter().zip(&self.strides).map(|(len, stride)| (len - 1) * stride);
        let (start, end) = (self.offset & !1, self.offset + steps.sum::<usize>() + 1);
        (start, end.next_multiple_of(2) - start)
    }

    /// Where in the storage each element lies, in row-major order.
    fn positions(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|mut index| {
            let mut at = self.offset;
            for (len, stride) in self.shape.iter().zip(&self.strides).rev() {
                at += index % len * stride;
                index /= len;
            }
            self.tiles.map_or(at, |tiles| tiles.position(at))
        })
    }
}
