//! Ordinary host memory of a size that the user chose.

use bytemuck::Zeroable;

use crate::error::{Error, Result};

/// Like `vec![0; len]`, which would abort the process if the host has no room.
pub(crate) fn zeroed_vec<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfHostMemory { bytes: len.saturating_mul(size_of::<T>()) })
}
