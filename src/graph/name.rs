//! What a graph is called in the runtime's logs and profiles.

use std::ffi::{CString, c_char};

use super::Graph;
use crate::call::call;
use crate::error::{Error, Result};

/// The longest name, in bytes. The runtime cannot say how long one is before it is read.
const MAX_LEN: usize = 4096;

/// Reads a name through `get`, which takes a size and a buffer of that size.
pub(super) fn read(get: impl FnOnce(u32, *mut c_char) -> Result<()>) -> Result<String> {
    let mut bytes = [0u8; MAX_LEN + 1];
    get(bytes.len() as u32, bytes.as_mut_ptr().cast())?;
    let name = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(name).into_owned())
}

impl Graph {
    /// The runtime's number for this graph, as in its logs and profiles. It came with CANN 9.1.
    #[doc(alias = "aclmdlRIGetId")]
    pub fn id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the graph is live, and `id` outlives the call.
        unsafe { call!(self.device, aclmdlRIGetId(self.as_raw(), &mut id)) }?;
        Ok(id)
    }

    /// The graph's name, which is empty until one is set.
    #[doc(alias = "aclmdlRIGetName")]
    pub fn name(&self) -> Result<String> {
        let _state = self.lock()?;
        // SAFETY: the graph is live and locked, and `read` passes `room` bytes.
        read(|room, out| unsafe { call!(self.device, aclmdlRIGetName(self.as_raw(), room, out)) })
    }

    /// Names the graph, with 1 to 4,096 bytes and no NUL.
    #[doc(alias = "aclmdlRISetName")]
    pub fn set_name(&self, name: &str) -> Result<()> {
        if !(1..=MAX_LEN).contains(&name.len()) {
            let len = name.len();
            return Err(Error::invalid(format!(
                "a graph's name takes 1 to {MAX_LEN} bytes, got {len}"
            )));
        }
        let name =
            CString::new(name).map_err(|_| Error::invalid("a graph's name cannot hold a NUL"))?;
        let _state = self.lock()?;
        // SAFETY: the graph is live and locked, and the runtime copies the name during the call.
        unsafe { call!(self.device, aclmdlRISetName(self.as_raw(), name.as_ptr())) }
    }
}
