//! Loading and unloading.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor};
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use super::file::Layout;
use super::{BAD_PATH, Model};
use crate::FindingKind;
use crate::api::Call;
use crate::api::args::{Ptr, as_pointer};
use crate::api::entry::entry_points;
use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::shadow::Mode;

const SMALLEST_MODEL: usize = 256;
const FIRST_DYNAMIC_ID: u32 = 0x7fff_ffff;

impl Call<'_> {
    fn load_model_file(&mut self, path: &CStr, out: Ptr<u32>) -> Outcome {
        let path = OsStr::from_bytes(path.to_bytes());
        let file = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
            true => File::open(path),
            false => Err(io::Error::other("it is not a regular file")),
        });
        let file = file.map_err(|error| Failure::new(BAD_PATH, format!("{path:?}: {error}")))?;
        self.add_model(Layout::read(&mut BufReader::new(file))?, out)
    }

    fn load_model_bytes(&mut self, start: usize, len: usize, out: Ptr<u32>) -> Outcome {
        ensure!(len >= SMALLEST_MODEL, code::INVALID_PARAM, "{len} bytes are less than a header");
        ensure!(start != 0, code::INVALID_PARAM, "the model is null");
        let start = as_pointer(start).cast::<u8>();
        if !start.cast::<u64>().is_aligned() {
            let message = "aclmdlLoadFromMem reads structs in place, and needs an alignment of 8";
            self.report(FindingKind::Misuse, message.into());
        }
        // SAFETY: the C function's contract makes these the bytes of the model.
        let bytes = unsafe { std::slice::from_raw_parts(start, len) };
        self.add_model(Layout::read(&mut Cursor::new(bytes))?, out)
    }

    fn add_model(&mut self, layout: Layout, out: Ptr<u32>) -> Outcome {
        let context = self.context()?;
        let models = self.libraries.models();
        let id = models.loads + if layout.is_dynamic { FIRST_DYNAMIC_ID } else { 1 };
        models.loads += 1;
        let (layout, history) = (Arc::new(layout), Default::default());
        models.loaded.insert(id, Model { layout, context, is_queued: None, preset: None, history });
        out.set(id)
    }

    /// The vendor's library does not wait for a run, and needs the context of the load.
    fn unload_model(&mut self, id: u32) -> Outcome {
        let (host, context) = (self.host.clone().into(), self.thread().context);
        let model = self.libraries.model(id)?;
        let is_foreign = model.context != context;
        if let Some((run, _)) = model.history.conflict(Mode::Write, &host) {
            let message = format!("aclmdlUnload unloads model {id} with no wait for {run}");
            self.report(FindingKind::UseAfterFree, message);
        }
        if is_foreign {
            let message = format!("aclmdlUnload leaks model {id}: its context is not current");
            self.report(FindingKind::Misuse, message);
        }
        self.libraries.models().loaded.remove(&id);
        Ok(())
    }
}

entry_points! {
    aclmdlLoadFromFile(path: *const c_char, out: *mut u32) => load_model_file(path, out);
    aclmdlLoadFromMem(model: *const c_void, len: usize, out: *mut u32) => load_model_bytes(model, len, out);
    aclmdlUnload(id: u32) => unload_model(id);
}
