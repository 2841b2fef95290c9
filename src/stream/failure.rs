//! What a device does once a task has failed.

use super::{Stream, Work};
use crate::call::call;
use crate::error::Result;
use crate::sys;

impl Stream {
    /// Makes a failed task stop the work behind it. By default that work runs, on whatever the
    /// failed task left, and whatever waits for it reports the failure.
    ///
    /// **This covers every stream of the device's primary context, other code's too, and lasts until
    /// the device is [reset](crate::Runtime::reset_device).**
    ///
    /// After a failure the device refuses new work and every wait fails, so nothing that
    /// was pending can be proved idle, and its memory is leaked. Callbacks behind the failure never
    /// run, but futures end, with the failure.
    #[doc(alias("aclrtSetStreamFailureMode", "ACL_STOP_ON_FAILURE"))]
    pub fn stop_on_failure(&self) -> Result<()> {
        self.require_eager("set the failure mode of")?;
        let mode = sys::ACL_STOP_ON_FAILURE.into();
        // SAFETY: the stream is live. On some products the call queues a task, which uses nothing.
        self.enqueue(Work::Other, [], |_| unsafe {
            call!(self.device, aclrtSetStreamFailureMode(self.as_raw(), mode))
        })
    }
}
