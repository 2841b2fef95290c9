//! How a stand-in reaches memory.

use std::ptr::{self, NonNull};
use std::sync::{MutexGuard, PoisonError};

use bytemuck::Pod;

use super::{KernelCall, KernelResult};
use crate::api::State;
use crate::engine::footprint::View;
use crate::engine::lock;
use crate::engine::shadow::Mode;

fn view<T>(address: u64, shape: &[usize], strides: &[usize]) -> KernelResult<View> {
    if shape.len() != strides.len() {
        return Err(format!("shape {shape:?} and strides {strides:?} differ in length").into());
    }
    let size = size_of::<T>();
    let strides = strides.iter().map(|stride| stride.saturating_mul(size));
    Ok(View { address: address as usize, size, axes: shape.iter().copied().zip(strides).collect() })
}

impl KernelCall<'_> {
    /// Checks an access in each of `modes`, and gives the state to make it in.
    fn checked(&self, view: &View, modes: &[Mode]) -> KernelResult<MutexGuard<'_, State>> {
        let mut state = self.state()?;
        for &mode in modes {
            if state.is_lent_mutably(self.by, &lock(&self.loans), view, mode)? {
                let address = view.address;
                return Err(format!(
                    "it {mode} memory at {address:#x} of which it holds a mutable slice; borrow inputs before outputs"
                )
                .into());
            }
            state.check_view(self.by, view, mode)?;
        }
        Ok(state)
    }

    /// Gives values that stay valid while `self` lives. Nothing else writes them, and if `modes`
    /// has a write, nothing else reads them.
    fn borrow<T: Pod>(&self, address: u64, count: usize, modes: &[Mode]) -> KernelResult<*mut [T]> {
        let (len, align) = (count.saturating_mul(size_of::<T>()), align_of::<T>());
        if len == 0 {
            self.state().map(drop)?;
            return Ok(ptr::slice_from_raw_parts_mut(NonNull::dangling().as_ptr(), count));
        }
        if align > 64 || !address.is_multiple_of(align as u64) {
            return Err(
                format!("a slice at {address:#x} cannot be aligned to {align} bytes").into()
            );
        }
        let mut state = self.checked(&view::<T>(address, &[count], &[1])?, modes)?;
        let mode = if modes.contains(&Mode::Write) { Mode::Write } else { Mode::Read };
        let bytes = state.lend(self.by, &mut lock(&self.loans), (address as usize, len), mode)?;
        // Regions and backings both start at a multiple of 64, so `bytes` is aligned too.
        Ok(ptr::slice_from_raw_parts_mut(bytes.cast(), count))
    }

    /// Takes `self`, so that no slice is left.
    pub(super) fn end_loans(self) {
        let loans = self.loans.into_inner().unwrap_or_else(PoisonError::into_inner);
        if !loans.is_empty() {
            let mut state = self.shared.lock();
            let by = state.is_current(self.ticket).then_some(self.by);
            // SAFETY: each slice borrowed `self`, which is gone.
            unsafe { state.end_loans(by, loans) };
        }
    }

    /// Borrows `count` values to read. Fails if they are not all in live memory, or not aligned.
    ///
    /// All slices last until the stand-in returns. They are the device's own bytes, with no copy,
    /// except in pinned memory, across mappings, and where an output overlaps an input.
    ///
    /// ```
    /// aclrt_emu::register_kernel("negate", &[8, 8, 4], |call| {
    ///     let len = call.arg::<u32>(2)? as usize;
    ///     let x = call.slice::<f32>(call.address(0)?, len)?;
    ///     let y = call.output::<f32>(call.address(1)?, len)?;
    ///     y.iter_mut().zip(x).for_each(|(y, x)| *y = -x);
    ///     Ok(())
    /// });
    /// ```
    pub fn slice<T: Pod>(&self, address: u64, count: usize) -> KernelResult<&[T]> {
        // SAFETY: see `borrow`. Any bytes are a valid `T`.
        self.borrow(address, count, &[Mode::Read]).map(|values| unsafe { &*values })
    }

    /// Borrows values to read and write, as [`slice`](Self::slice) does.
    ///
    /// From then on, the stand-in can reach these values only through the returned slice; any other
    /// access fails. So borrow inputs first, in case a launch passes one buffer as both input and
    /// output.
    #[allow(clippy::mut_from_ref)]
    pub fn slice_mut<T: Pod>(&self, address: u64, count: usize) -> KernelResult<&mut [T]> {
        // SAFETY: see `borrow`. Any bytes are a valid `T`, and a `T` has no padding.
        self.borrow(address, count, &[Mode::Read, Mode::Write])
            .map(|values| unsafe { &mut *values })
    }

    /// Like [`slice_mut`](Self::slice_mut), for values that the stand-in only writes. They need
    /// not have been written before, and all of them count as written afterwards.
    #[allow(clippy::mut_from_ref)]
    pub fn output<T: Pod>(&self, address: u64, count: usize) -> KernelResult<&mut [T]> {
        // SAFETY: see `borrow`. Any bytes are a valid `T`, and a `T` has no padding.
        self.borrow(address, count, &[Mode::Write]).map(|values| unsafe { &mut *values })
    }

    /// Reads `count` values. Fails if they are not all in live memory.
    pub fn read<T: Pod>(&self, address: u64, count: usize) -> KernelResult<Vec<T>> {
        self.read_strided(address, &[count], &[1])
    }

    /// Writes values. Fails, and writes nothing, if they are not all in live memory.
    pub fn write<T: Pod>(&self, address: u64, values: &[T]) -> KernelResult {
        self.write_strided(address, &[values.len()], &[1], values)
    }

    /// Reads a view, in row-major order. `strides` count values, not bytes.
    ///
    /// The gaps between the values are not touched, so they race with nothing.
    ///
    /// ```
    /// // Copies the first column of a matrix of 100 rows and 8 columns to its second.
    /// aclrt_emu::register_kernel("copy_column", &[8], |call| {
    ///     let matrix = call.address(0)?;
    ///     let column = call.read_strided::<f32>(matrix, &[100], &[8])?;
    ///     call.write_strided(matrix + 4, &[100], &[8], &column)
    /// });
    /// ```
    pub fn read_strided<T: Pod>(
        &self,
        address: u64,
        shape: &[usize],
        strides: &[usize],
    ) -> KernelResult<Vec<T>> {
        let view = view::<T>(address, shape, strides)?;
        let state = self.checked(&view, &[Mode::Read])?;
        let values = count(shape).and_then(|count| bytemuck::try_zeroed_vec(count).ok());
        let mut values = values.ok_or_else(|| format!("shape {shape:?} is too large to read"))?;
        if size_of_val(&values[..]) > 0 {
            let (rows, width) = view.rows();
            for (row, into) in rows.zip(bytemuck::cast_slice_mut(&mut values).chunks_mut(width)) {
                state.memory.load(row, into);
            }
        }
        Ok(values)
    }

    /// Writes a view, from `values` in row-major order. See [`read_strided`](Self::read_strided).
    pub fn write_strided<T: Pod>(
        &self,
        address: u64,
        shape: &[usize],
        strides: &[usize],
        values: &[T],
    ) -> KernelResult {
        let view = view::<T>(address, shape, strides)?;
        if count(shape) != Some(values.len()) {
            return Err(format!("{} values do not fill shape {shape:?}", values.len()).into());
        }
        let mut state = self.checked(&view, &[Mode::Write])?;
        if size_of_val(values) > 0 {
            let (rows, width) = view.rows();
            for (row, from) in rows.zip(bytemuck::cast_slice(values).chunks(width)) {
                state.store(self.by, row, from);
            }
        }
        Ok(())
    }
}

fn count(shape: &[usize]) -> Option<usize> {
    let product = shape.iter().try_fold(1, |count: usize, &len| count.checked_mul(len));
    product.or(shape.contains(&0).then_some(0))
}
