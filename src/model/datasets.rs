//! The lists in which the library takes a run's buffers.
//!
//! They live on the host, and a run copies what it needs before its call returns. So a model makes
//! them once, and each run points them at its own memory.

use std::ffi::c_void;
use std::ptr;

use super::Port;
use super::library::{Calls, function};
use crate::call::{Handle, call};
use crate::error::{Error, Result};
use crate::stream::RawObject;
use crate::sys;

/// An address with a length.
pub(super) struct Slot {
    raw: Handle,
    _owner: RawObject,
}

impl Slot {
    pub fn new(calls: Calls<'_>) -> Result<Self> {
        let runtime = calls.device.library().api();
        let create = function!(runtime, aclCreateDataBuffer);
        let destroy = ("aclDestroyDataBuffer", function!(runtime, aclDestroyDataBuffer));
        // SAFETY: a data buffer may be empty. This one is new, and has no other owner.
        unsafe {
            let raw = calls.made("aclCreateDataBuffer", create(ptr::null_mut(), 0))?;
            Ok(Self { raw: Handle::new(raw.cast()), _owner: calls.own(raw.cast_const(), destroy) })
        }
    }

    /// # Safety
    ///
    /// No other thread may be using the slot.
    #[inline]
    pub unsafe fn point_at(&self, calls: Calls<'_>, data: *mut c_void, bytes: usize) -> Result<()> {
        let runtime = Calls { api: calls.device.library().api(), ..calls };
        // SAFETY: the data buffer is live and ours alone, and only stores the address.
        unsafe { call!(runtime, aclUpdateDataBuffer(self.raw.get().cast(), data, bytes)) }
    }
}

/// A list of slots, which it borrows: it must not be used once they are dropped.
pub(super) struct Dataset {
    raw: Handle,
    _owner: RawObject,
}

impl Dataset {
    pub fn new<'a>(calls: Calls<'_>, slots: impl IntoIterator<Item = &'a Slot>) -> Result<Self> {
        let create = function!(calls.api, aclmdlCreateDataset);
        let destroy = ("aclmdlDestroyDataset", function!(calls.api, aclmdlDestroyDataset));
        // SAFETY: the dataset is new, and has no other owner. Destroying it leaves its slots alone.
        unsafe {
            let raw = calls.made("aclmdlCreateDataset", create())?;
            let _owner = calls.own(raw.cast_const(), destroy);
            for slot in slots {
                call!(calls, aclmdlAddDatasetBuffer(raw, slot.raw.get().cast()))?;
            }
            Ok(Self { raw: Handle::new(raw.cast()), _owner })
        }
    }

    #[inline]
    pub fn as_raw(&self) -> *mut sys::aclmdlDataset {
        self.raw.get().cast()
    }

    /// # Safety
    ///
    /// No other thread may be using the dataset.
    pub unsafe fn set_shape(&self, calls: Calls<'_>, input: &Port, shape: &[usize]) -> Result<()> {
        let create = function!(calls.api, aclCreateTensorDesc);
        let destroy = function!(calls.api, aclDestroyTensorDesc);
        let dims: Vec<_> = shape.iter().map(|&len| len as i64).collect();
        // SAFETY: `dims` has that many extents, and the dataset takes a copy of the descriptor.
        unsafe {
            let tensor = create(input.raw_type, dims.len() as i32, dims.as_ptr(), input.format.0);
            let tensor = calls.made("aclCreateTensorDesc", tensor)?;
            let set = call!(calls, aclmdlSetDatasetTensorDesc(self.as_raw(), tensor, input.index));
            destroy(tensor);
            set
        }
    }

    /// The shape that the latest run of a dynamic model gave `output`.
    ///
    /// # Safety
    ///
    /// No other thread may be using the dataset.
    pub unsafe fn shape(&self, calls: Calls<'_>, output: &Port) -> Result<Vec<usize>> {
        let get = function!(calls.api, aclmdlGetDatasetTensorDesc);
        let rank = function!(calls.api, aclGetTensorDescNumDims);
        let unknown = || Error::invalid(format!("the run gave no shape for {}", output.title()));
        // SAFETY: the dataset lends the descriptor until its next run, and `len` outlives its call.
        unsafe {
            let tensor = get(self.as_raw(), output.index);
            // A descriptor that the run did not fill has no axes, and an unknown rank is huge.
            let rank = (!tensor.is_null()).then(|| rank(tensor)).filter(|&rank| {
                output.shape().map_or(rank <= sys::ACL_MAX_DIM_CNT as usize, |it| it.len() == rank)
            });
            let extent = |axis| {
                let mut len = 0;
                call!(calls, aclGetTensorDescDimV2(tensor, axis, &mut len))?;
                usize::try_from(len).map_err(|_| unknown())
            };
            (0..rank.ok_or_else(unknown)?).map(extent).collect()
        }
    }
}
