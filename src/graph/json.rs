//! The runtime's own description of a graph.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::{fs, io, process};

use super::Graph;
use crate::call::call;
use crate::error::{Error, Result};
use crate::product::Feature;
use crate::sys;

/// How much [`Graph::to_json`] says about each task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JsonDetail {
    /// Its type, its stream and, for a kernel, its name and block count.
    #[default]
    #[doc(alias = "ACL_MDLRI_DEBUG_JSON_PRINT_SUMMARY")]
    Summary,
    /// A kernel's arguments as well. Needs [`Feature::JsonArguments`].
    #[doc(alias = "ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE")]
    Arguments,
}

impl Graph {
    /// The runtime's description of the tasks: a Chrome trace with nominal times, which Perfetto
    /// opens. It works wherever capture does, and passes through a temporary file.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// # if !device.supports(aclrt::Feature::Capture) { return Ok(()) }
    /// let x = device.zeroed::<u8>(4)?;
    /// let graph = device.capture(|capture| capture.stream().fill(&x, 1))?;
    /// assert!(graph.to_json(aclrt::JsonDetail::Summary)?.contains("Task Type"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "aclmdlRIDebugJsonPrint")]
    pub fn to_json(&self, detail: JsonDetail) -> Result<String> {
        let flags = match detail {
            JsonDetail::Summary => sys::ACL_MDLRI_DEBUG_JSON_PRINT_SUMMARY,
            JsonDetail::Arguments => {
                self.device().require(Feature::JsonArguments)?;
                sys::ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE
            }
        };
        let file = tempfile::NamedTempFile::new().map_err(Error::TemporaryFile)?;
        let path = CString::new(file.path().as_os_str().as_bytes())
            .map_err(|error| Error::TemporaryFile(io::Error::from(error)))?;
        let state = self.lock()?;
        // SAFETY: the graph is live and locked, and `path` outlives the call.
        unsafe {
            call!(self.device(), aclmdlRIDebugJsonPrint(self.as_raw(), path.as_ptr(), flags))
        }?;
        drop(state);
        let json = fs::read(&file).map_err(Error::TemporaryFile)?;
        Ok(escape_names(&String::from_utf8_lossy(&json), process::id()))
    }
}

/// The runtime pastes each task's name, unescaped, between two fixed pieces of text.
fn escape_names(json: &str, pid: u32) -> String {
    const BEFORE: &str = r#"{"name":""#;
    let after = format!(r#"","pid":"{pid} aclGraph","tid":"stream"#);
    let (mut escaped, mut rest) = (String::with_capacity(json.len()), json);
    while let Some((head, tail)) = rest.split_once(BEFORE)
        && let Some((name, tail)) = tail.split_once(&after)
    {
        let quoted = serde_json::Value::from(name).to_string();
        escaped.extend([head, BEFORE, &quoted[1..quoted.len() - 1], &after]);
        rest = tail;
    }
    escaped + rest
}
