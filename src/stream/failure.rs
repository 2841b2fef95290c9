//! What a device does once a task has failed.

use super::{Stream, Work};
use crate::call::call;
use crate::error::Result;
use crate::sys;

impl Stream {
    /// Makes a failed task stop the work behind it. By default that work runs, on whatever the
    /// failed task left, and the next synchronize reports the failure once.
    ///
    /// **This covers every stream of the device's primary context, other code's too, and cannot be
    /// undone.** After a failure the device refuses new work and every wait fails, so nothing that
    /// was pending can be proved idle, and its memory is leaked. Callbacks behind the failure never
    /// run, which is why [`completion`](Self::completion) is refused from now on: call this before
    /// any future is pending.
    #[doc(alias("aclrtSetStreamFailureMode", "ACL_STOP_ON_FAILURE"))]
    pub fn stop_on_failure(&self) -> Result<()> {
        self.require_eager("set the failure mode of")?;
        let mode = sys::ACL_STOP_ON_FAILURE.into();
        // SAFETY: the stream is live. On some products the call queues a task, which uses nothing.
        self.enqueue(Work::Other, [], |_| unsafe {
            call!(self.device, aclrtSetStreamFailureMode(self.as_raw(), mode))
        })?;
        self.device.note_stop_on_failure();
        Ok(())
    }
}
