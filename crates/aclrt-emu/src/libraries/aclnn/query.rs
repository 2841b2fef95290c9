//! Results that come back in a descriptor.

use std::sync::Arc;

use aclrt::sys::*;

use super::descriptor::{Content, Opaque, View};
use crate::api::Call;
use crate::api::args::Ptr;
use crate::api::entry::entry_points;
use crate::code::{Outcome, ensure, refuse};

impl Call<'_> {
    /// Changes a tensor's descriptor, unless the program has destroyed it.
    pub(super) fn redescribe(&mut self, tensor: usize, change: impl FnOnce(&mut View)) {
        let descriptor = self.aclnn().descriptors.get_mut(tensor);
        if let Some(Content::Tensor(view)) = descriptor.map(|descriptor| &mut descriptor.content) {
            change(Arc::make_mut(view));
        }
    }

    fn view_shape(
        &mut self,
        Opaque(tensor): Opaque,
        shape: Option<Ptr<*mut i64>>,
        rank: Option<Ptr<u64>>,
    ) -> Outcome {
        let (true, Some(shape), Some(rank)) = (tensor != 0, shape, rank) else {
            refuse!(ACLNN_ERR_PARAM_NULLPTR, "an argument is null");
        };
        let lengths = &self.descriptor(tensor, "tensor")?.into_view().shape;
        // The program frees this with C++'s `delete[]`, which ends in `free`.
        // SAFETY: `calloc` has no conditions.
        let array = unsafe { libc::calloc(lengths.len().max(1), size_of::<i64>()) }.cast::<i64>();
        ensure!(!array.is_null(), ACLNN_ERR_INNER, "the host is out of memory");
        // SAFETY: the array is new, and has room for the lengths.
        unsafe { array.copy_from_nonoverlapping(lengths.as_ptr(), lengths.len()) };
        shape.set(array).and(rank.set(lengths.len() as u64))
    }
}

entry_points! {
    aclGetViewShape(tensor: *const aclTensor, shape: *mut *mut i64, rank: *mut u64) => view_shape(tensor, shape, rank);
}
