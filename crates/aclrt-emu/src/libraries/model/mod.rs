//! Offline models. A file gives the inputs and outputs, and a stand-in does the work of a run.

mod builder;
mod description;
mod file;
mod loading;
mod objects;
mod presets;
mod run;
mod stand_in;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use builder::ModelFile;
pub use file::model_name;
pub use stand_in::{ModelCall, register_model};

use crate::Live;
use crate::api::entry::Entries;
use crate::api::library::{Libraries, Library};
use crate::code::{Failure, Outcome};
use crate::engine::shadow::History;
use file::Layout;

pub(super) const ENTRIES: &[Entries] = &[
    description::ENTRIES,
    description::GETTERS,
    loading::ENTRIES,
    objects::ENTRIES,
    objects::GETTERS,
    presets::ENTRIES,
    run::ENTRIES,
];

/// An instance's loaded models.
#[derive(Default)]
struct Models {
    loaded: BTreeMap<u32, Model>,
    loads: u32,
    /// The descriptions and datasets that the program has made here and not destroyed.
    objects: usize,
}

struct Model {
    layout: Arc<Layout>,
    context: usize,
    /// Whether its runs are queued or blocking, which its first run decides.
    is_queued: Option<bool>,
    /// The preset that was last set, on any dataset.
    preset: Option<usize>,
    /// Each run writes the model's one work area.
    history: History,
}

impl Library for Models {
    fn count(&self, live: &mut Live) {
        live.models += self.loaded.len();
        live.model_objects += self.objects;
    }
}

impl Libraries {
    fn models(&mut self) -> &mut Models {
        self.get()
    }

    fn model(&mut self, id: u32) -> Outcome<&mut Model> {
        let unknown = || Failure::new(UNKNOWN_ID, format!("no model has the id {id}"));
        self.models().loaded.get_mut(&id).ok_or_else(unknown)
    }
}

const BAD_FILE: i32 = aclrt::sys::ACL_ERROR_GE_PARAM_INVALID as i32;
const BAD_PATH: i32 = aclrt::sys::ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID as i32;
const UNKNOWN_ID: i32 = aclrt::sys::ACL_ERROR_GE_EXEC_MODEL_ID_INVALID as i32;
const CUT_SHORT: i32 = aclrt::sys::ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID as i32;
const BAD_LENGTH: i32 = aclrt::sys::ACL_ERROR_GE_DYNAMIC_INPUT_LENGTH_INVALID as i32;
const BAD_PRESET: i32 = aclrt::sys::ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID as i32;
/// What each of the executor's own checks comes out as.
const EXECUTOR: i32 = aclrt::sys::ACL_ERROR_GE_FAILURE;
