//! What a graph is called in the runtime's logs and profiles.

use std::ffi::{CStr, CString};

use super::Graph;
use crate::call::call;
use crate::error::{Error, Result};
use crate::ledger::Kind;

/// The longest name, in bytes. The runtime cannot say how long one is before it is read.
const MAX_LEN: usize = 4096;

impl Graph {
    /// The runtime's number for this graph, as in its logs and profiles. It came with CANN 9.1.
    #[doc(alias = "aclmdlRIGetId")]
    pub fn id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the graph is live, and `id` outlives the call.
        unsafe { call!(self.device(), aclmdlRIGetId(self.as_raw(), &mut id)) }?;
        Ok(id)
    }

    /// The graph's name, which is empty until one is set.
    #[doc(alias = "aclmdlRIGetName")]
    pub fn name(&self) -> Result<String> {
        let _state = self.lock()?;
        let mut bytes = [0u8; MAX_LEN + 1];
        let (room, out) = (bytes.len() as u32, bytes.as_mut_ptr().cast());
        // SAFETY: the graph is live and locked, and `out` has `room` bytes.
        unsafe { call!(self.device(), aclmdlRIGetName(self.as_raw(), room, out)) }?;
        Ok(CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned())
    }

    /// Names the graph, with 1 to 4,096 bytes and no NUL. Timeouts give the name too.
    #[doc(alias = "aclmdlRISetName")]
    pub fn set_name(&self, name: &str) -> Result<()> {
        if !(1..=MAX_LEN).contains(&name.len()) {
            let len = name.len();
            return Err(Error::invalid(format!(
                "a graph's name takes 1 to {MAX_LEN} bytes, got {len}"
            )));
        }
        let text =
            CString::new(name).map_err(|_| Error::invalid("a graph's name cannot hold a NUL"))?;
        let _state = self.lock()?;
        // SAFETY: the graph is live and locked, and the runtime copies the name during the call.
        unsafe { call!(self.device(), aclmdlRISetName(self.as_raw(), text.as_ptr())) }?;
        let names = &self.device().ledger().names;
        names.name_object(Kind::Graph, self.raw, name.into(), Some(&self.holder));
        Ok(())
    }
}
