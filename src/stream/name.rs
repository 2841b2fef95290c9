//! What a stream is called in errors and traces.

use std::ffi::CString;

use super::Stream;
use crate::call::call;
use crate::error::{Error, Result};

/// The longest name, in bytes. With its NUL it fits the 64 bytes of CANN's profiling records.
const MAX_LEN: usize = 63;

impl Stream {
    /// Names the stream, with 1 to 63 bytes and no NUL.
    ///
    /// Timeouts and failed tasks give the name, and so does the emulator's trace. CANN is told the
    /// name too, but its releases from 8.5 on make no use of it.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let stream = device.stream()?;
    /// stream.set_name("decode")?;
    /// assert_eq!(stream.name()?.as_deref(), Some("decode"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "rtNameStream")]
    pub fn set_name(&self, name: &str) -> Result<()> {
        self.require_eager("name")?;
        if !(1..=MAX_LEN).contains(&name.len()) {
            let len = name.len();
            return Err(Error::invalid(format!(
                "a stream's name takes 1 to {MAX_LEN} bytes, got {len}"
            )));
        }
        let text =
            CString::new(name).map_err(|_| Error::invalid("a stream's name cannot hold a NUL"))?;
        let id = self.id()?;
        // SAFETY: the stream is live, and the runtime keeps no pointer to the name.
        match unsafe { call!(self.device, rtNameStream(self.as_raw(), text.as_ptr())) } {
            Ok(()) | Err(Error::Unsupported { .. }) => {}
            Err(error) => return Err(error),
        }
        self.device.ledger().names.name_stream(&self.raw, id, name);
        Ok(())
    }

    /// The name from [`set_name`](Self::set_name), if there is one.
    pub fn name(&self) -> Result<Option<String>> {
        let name = |id| self.device.ledger().names.of_stream(self.device.index(), id);
        Ok(name(self.id()?).map(|name| name.to_string()))
    }
}
