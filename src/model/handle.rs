//! The user's handle on a loaded model.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::load::{Loaded, Variant};
use super::{Port, Preset, file};
use crate::call::{call, require_callable};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::zeroed_vec;

/// A compiled model on a device. Clones are cheap, and are handles on the same model.
///
/// Its runs never overlap, whatever their streams and threads, since they share one work area. To
/// run side by side, load it twice. Dropping the last handle does not wait: the model is unloaded
/// once its runs have ended.
///
/// A model is a program for the device, and may hold code for the host too. Loading one trusts it as
/// linking to a library would.
#[derive(Clone)]
#[doc(alias("aclmdlUnload", "aclmdlCreateDesc", "aclmdlGetDesc", "aclmdlDestroyDesc"))]
#[doc(alias("aclmdlCreateDataset", "aclmdlAddDatasetBuffer", "aclmdlDestroyDataset"))]
#[doc(alias("aclCreateDataBuffer", "aclUpdateDataBuffer", "aclDestroyDataBuffer"))]
pub struct Model {
    pub(super) loaded: Arc<Loaded>,
    /// An index into the model's variants.
    variant: usize,
    pub(super) output_room: Option<usize>,
}

impl Model {
    /// Loads an `.om` file. CANN looks for external weights in the folder `weight` beside it.
    ///
    /// # Errors
    ///
    /// [`Error::ModelFile`] if the file is missing, cut short or no model, and
    /// [`Error::Unsupported`] for a model with dynamic image preprocessing.
    #[doc(alias = "aclmdlLoadFromFile")]
    pub fn load(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        require_callable()?;
        let path = path.as_ref();
        let refused = |cause| Error::ModelFile { path: Some(path.into()), cause };
        let name = path.to_string_lossy().into();
        let (path, len) = file::check_file(path).map_err(refused)?;
        // SAFETY: both pointers outlive the call.
        let loaded = Loaded::new(device, len as usize, |calls, id| unsafe {
            call!(calls, aclmdlLoadFromFile(path.as_ptr(), id))
        });
        let model = Self::new(loaded?);
        let (key, owner) = (model.loaded.key(), Some(&model.loaded));
        device.ledger().names.name_object(crate::ledger::Kind::Model, key, name, owner);
        Ok(model)
    }

    /// Like [`load`](Self::load), from the contents of a file. They are not needed afterwards.
    #[doc(alias = "aclmdlLoadFromMem")]
    pub fn from_bytes(device: &Device, bytes: &[u8]) -> Result<Self> {
        let len = bytes.len();
        file::check(bytes, len as u64).map_err(|cause| Error::ModelFile { path: None, cause })?;
        // The library reads structs in place.
        let mut aligned: Vec<u64>;
        let mut bytes = bytes;
        if !bytes.as_ptr().cast::<u64>().is_aligned() {
            aligned = zeroed_vec(len.div_ceil(size_of::<u64>()))?;
            let copy = &mut bytemuck::cast_slice_mut(&mut aligned)[..len];
            copy.copy_from_slice(bytes);
            bytes = copy;
        }
        // SAFETY: both pointers outlive the call. Only a bundle, which was refused, keeps the bytes.
        let loaded = Loaded::new(device, len, |calls, id| unsafe {
            call!(calls, aclmdlLoadFromMem(bytes.as_ptr().cast(), len, id))
        });
        loaded.map(Self::new)
    }

    fn new(loaded: Loaded) -> Self {
        Self { loaded: Arc::new(loaded), variant: 0, output_room: None }
    }

    /// The inputs, in the order in which a run takes them. CANN adds an input for the preset,
    /// which is left out here, since the crate fills it.
    #[doc(alias = "aclmdlGetNumInputs")]
    pub fn inputs(&self) -> &[Port] {
        &self.variant().inputs
    }

    /// The outputs, in the order in which a run gives them.
    #[doc(alias = "aclmdlGetNumOutputs")]
    pub fn outputs(&self) -> &[Port] {
        &self.variant().outputs
    }

    /// The input of this name. The error lists the names that there are.
    #[doc(alias = "aclmdlGetInputIndexByName")]
    pub fn input(&self, name: &str) -> Result<&Port> {
        find("input", self.inputs(), name)
    }

    /// The output of this name. The error lists the names that there are.
    #[doc(alias = "aclmdlGetOutputIndexByName")]
    pub fn output(&self, name: &str) -> Result<&Port> {
        find("output", self.outputs(), name)
    }

    /// The shapes that the model was compiled for. If there are any, a run needs one of them.
    #[doc(alias("aclmdlGetDynamicBatch", "aclmdlGetDynamicHW"))]
    #[doc(alias("aclmdlGetInputDynamicGearCount", "aclmdlGetInputDynamicDims"))]
    pub fn presets(&self) -> &[Preset] {
        &self.loaded.presets
    }

    /// Another handle on this model, whose runs and ports have the shapes of `preset`. This makes no
    /// call to CANN, and changes nothing for other handles or for runs that are queued.
    pub fn with_preset(&self, preset: &Preset) -> Result<Self> {
        match self.presets().iter().position(|known| known == preset) {
            Some(position) => Ok(Self { variant: 1 + position, ..self.clone() }),
            None => Err(Error::invalid(format!(
                "the model was not compiled for {preset:?}: its presets are {:?}",
                self.presets()
            ))),
        }
    }

    /// The device that the model is on.
    pub fn device(&self) -> &Device {
        &self.loaded.device
    }

    /// CANN's id of the model, for the functions of [`library`](super::library()). It must not be
    /// unloaded. Runs that are started through the id are not kept apart from others.
    pub fn as_raw(&self) -> u32 {
        self.loaded.id
    }

    #[inline]
    pub(super) fn variant(&self) -> &Variant {
        &self.loaded.variants[self.variant]
    }
}

fn find<'a>(side: &str, ports: &'a [Port], name: &str) -> Result<&'a Port> {
    ports.iter().find(|port| port.name == name).ok_or_else(|| {
        let names: Vec<_> = ports.iter().map(Port::name).collect();
        Error::invalid(format!("the model has no {side} {name:?}: its {side}s are {names:?}"))
    })
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("id", &self.loaded.id)
            .field("device", &self.device().index())
            .field("preset", &self.variant.checked_sub(1).map(|number| &self.presets()[number]))
            .finish()
    }
}
