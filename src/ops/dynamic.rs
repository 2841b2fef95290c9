//! Outputs whose shape the operator decides.

use std::{ptr, slice};

use super::Tensor;
use super::invocation::Invocation;
use super::layout::Axes;
use crate::error::{Error, Result};
use crate::sys;

/// An output whose shape depends on the data, as that of `aclnnMaskedSelect` or `aclnnNonzero` does.
///
/// Such an operator waits for its own work, and then leaves the shape in the output's descriptor.
/// So the call blocks, and cannot be captured.
///
/// ```no_run
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::ops::{DataType, DynamicOutput, Tensor};
///
/// aclrt::operators! {
///     // SAFETY: the parameters are those in CANN's header.
///     unsafe extern "aclnn" {
///         /// # Safety
///         /// `out` must have room for all of `x`.
///         unsafe fn masked_select(x: &Tensor, mask: &Tensor, #[out] out: &DynamicOutput)
///             = aclnnMaskedSelect;
///     }
/// }
///
/// let stream = device.stream()?;
/// let x = Tensor::new(&device.buffer_from(&[1, 2, 3])?, &[3])?;
/// let mask = Tensor::from_bytes(&device.buffer_from(&[1, 0, 1])?, DataType::Bool, &[3])?;
/// let out = DynamicOutput::new(&Tensor::scratch(&stream, DataType::I32, &[3])?)?;
/// // SAFETY: `out` is as long as `x`.
/// unsafe { masked_select(&stream, &x, &mask, &out) }?;
/// assert_eq!(out.result().unwrap().to_vec::<i32>()?, [1, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[doc(alias = "aclGetViewShape")]
pub struct DynamicOutput {
    pub(super) room: Tensor,
    result: parking_lot::Mutex<Option<Tensor>>,
}

impl DynamicOutput {
    /// An output in `room`, a contiguous tensor with the largest shape that the result can have.
    pub fn new(room: &Tensor) -> Result<Self> {
        require!(room.is_contiguous(), "a `DynamicOutput` needs a contiguous tensor");
        Ok(Self { room: room.clone(), result: None.into() })
    }

    /// The part of the room that the latest call filled, in its shape. `None` before the first
    /// call. After a call that failed, it is `None` or that of an earlier call.
    pub fn result(&self) -> Option<Tensor> {
        self.result.lock().clone()
    }

    pub(super) fn clear(&self) {
        *self.result.lock() = None;
    }

    /// Takes the shape from the descriptor.
    ///
    /// # Safety
    ///
    /// `descriptor` must be live.
    pub(super) unsafe fn read(
        &self,
        call: &Invocation<'_>,
        descriptor: *const sys::aclTensor,
    ) -> Result<()> {
        const GET: &str = "aclGetViewShape";
        let get = call.api().aclGetViewShape.ok_or_else(|| Error::missing(GET))?;
        let (mut array, mut rank) = (ptr::null_mut(), 0);
        // SAFETY: the descriptor is live, and the other two outlive the call.
        call.check(GET, unsafe { get(descriptor, &mut array, &mut rank) })?;
        let lengths = match array.is_null() {
            true => Axes::new(),
            // SAFETY: the library has made an array of that length.
            false => Axes::from(unsafe { slice::from_raw_parts(array, rank as usize) }),
        };
        // SAFETY: the library made the array, which is ours to free.
        unsafe { (call.libraries().delete_array)(array.cast()) };

        let shape: Axes = lengths.iter().map(|&len: &i64| len as usize).collect();
        let (len, room) = (shape.iter().copied().fold(1, usize::saturating_mul), self.room.len());
        require!(
            len <= room && lengths.iter().all(|&len| len >= 0),
            "the operator gave the shape {lengths:?} to an output with room for {room} elements"
        );
        let result = self.room.reshape(&[room])?.narrow(0, ..len)?.reshape(&shape)?;
        *self.result.lock() = Some(result);
        Ok(())
    }
}
