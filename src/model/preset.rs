//! The shapes that a model was compiled for, and what each makes of its inputs.

use super::datasets::Dataset;
use super::library::Calls;
use super::{Extent, Port};
use crate::call::call;
use crate::error::Result;
use crate::sys;

/// One of the shapes that `atc` was told to prepare. CANN calls it a gear.
///
/// ```
/// use aclrt::model::{Model, Preset};
///
/// # let file = aclrt_emu::ModelFile::new("m").input("x", 0, &[-1, 3]).output("y", 0, &[-1]).batches(&[1, 8]).to_bytes();
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// let model = Model::from_bytes(&device, &file)?;
/// assert_eq!(model.presets(), [Preset::Batch(1), Preset::Batch(8)]);
/// let eight = model.with_preset(&Preset::Batch(8))?;
/// assert_eq!(eight.inputs()[0].fixed_shape(), Some(vec![8, 3]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias("aclmdlSetDynamicBatchSize", "aclmdlSetDynamicHWSize", "aclmdlSetInputDynamicDims"))]
#[non_exhaustive]
pub enum Preset {
    /// From `--dynamic_batch_size`.
    Batch(usize),
    /// From `--dynamic_image_size`.
    ImageSize {
        /// In pixels.
        height: usize,
        /// In pixels.
        width: usize,
    },
    /// From `--dynamic_dims`: every extent of every input, the fixed ones too, joined in the order
    /// of `--input_shape`.
    Extents(Vec<usize>),
}

impl Preset {
    /// Notes the preset in `inputs`, and writes it to the buffer at position `selector` there.
    ///
    /// # Safety
    ///
    /// That buffer must be device memory that no work uses, since no stream orders the write. No
    /// other thread may be using the model or the dataset.
    pub(super) unsafe fn set(
        &self,
        calls: Calls<'_>,
        model: u32,
        inputs: &Dataset,
        selector: usize,
    ) -> Result<()> {
        let inputs = inputs.as_raw();
        // SAFETY: the caller vouches for the model and the dataset. `dims` outlives its call, and
        // its count is within its array.
        unsafe {
            match *self {
                Self::Batch(batch) => {
                    call!(calls, aclmdlSetDynamicBatchSize(model, inputs, selector, batch as u64))
                }
                Self::ImageSize { height, width } => {
                    let (height, width) = (height as u64, width as u64);
                    call!(calls, aclmdlSetDynamicHWSize(model, inputs, selector, height, width))
                }
                Self::Extents(ref extents) => {
                    let mut dims = sys::aclmdlIODims::default();
                    dims.dimCount = extents.len().min(dims.dims.len());
                    dims.dims.iter_mut().zip(extents).for_each(|(dim, &len)| *dim = len as i64);
                    call!(calls, aclmdlSetInputDynamicDims(model, inputs, selector, &dims))
                }
            }
        }
    }

    /// The shape that `input` has with this one of `all`, if the library tells enough to know it.
    pub(super) fn shape_of(&self, input: &Port, all: &[Self]) -> Option<Vec<Extent>> {
        let mut shape = input.shape.clone()?;
        let network = input.preprocessed.as_ref().unwrap_or(&shape);
        let open: Vec<_> = (0..network.len()).filter(|&at| network[at].fixed().is_none()).collect();
        match (self, &open[..]) {
            (_, []) => {}
            (&Self::Batch(batch), &[axis]) => *shape.get_mut(axis)? = Extent::Fixed(batch),
            // The size of a raw image depends on its pixel format.
            _ if input.preprocessed.is_some() => return None,
            (&Self::ImageSize { height, width }, &[first, second]) => {
                (shape[first], shape[second]) = (Extent::Fixed(height), Extent::Fixed(width));
            }
            (Self::Extents(joined), _) => {
                // The library does not say in which order the inputs are joined. So look at each
                // place where this one fits every preset, and see whether they agree.
                let rank = shape.len();
                let fits = |start: &usize| {
                    all.iter().all(|preset| {
                        let Self::Extents(joined) = preset else { return false };
                        joined.get(*start..start + rank).is_some_and(|part| {
                            shape.iter().zip(part).all(|(extent, &len)| extent.admits(len))
                                && input.bytes_in(part) <= input.bytes
                        })
                    })
                };
                let mut parts =
                    (0..joined.len()).filter(fits).map(|start| &joined[start..][..rank]);
                let first = parts.next().filter(|first| parts.all(|part| part == *first))?;
                return Some(first.iter().copied().map(Extent::Fixed).collect());
            }
            _ => return None,
        }
        Some(shape)
    }
}
