//! Making and adopting streams.

use std::sync::Arc;

use super::{Recorder, Stream};
use crate::call::{Handle, call};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::ledger::{Object, Role, StreamSpec};
use crate::sys;
use crate::user_code::Quiet;

bitflags::bitflags! {
    /// How a stream trades resources for speed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct StreamFlags: u32 {
        /// Sets resources aside at creation, which makes launches faster.
        const FAST_LAUNCH = sys::ACL_STREAM_FAST_LAUNCH;
        /// Polls while synchronizing, which ends the wait sooner and keeps a core busy.
        const FAST_SYNC = sys::ACL_STREAM_FAST_SYNC;
        /// Asks for a longer queue. Current releases ignore it.
        const HUGE = sys::ACL_STREAM_HUGE;
    }
}

impl StreamFlags {
    /// On streams with these, synchronize reports success without waiting.
    const UNWAITABLE: u32 =
        sys::ACL_STREAM_PERSISTENT | sys::ACL_STREAM_CPU_SCHEDULE | sys::ACL_STREAM_DEVICE_USE_ONLY;

    fn require_waitable(self) -> Result<()> {
        if self.bits() & Self::UNWAITABLE == 0 {
            return Ok(());
        }
        Err(Error::invalid(
            "a PERSISTENT, CPU_SCHEDULE or DEVICE_USE_ONLY stream cannot be waited for, so its \
             memory could never be freed: use an ordinary stream",
        ))
    }
}

/// The settings of a new stream, for [`Device::stream_with`].
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// use aclrt::{StreamFlags, StreamOptions};
///
/// let stream = device.stream_with(StreamOptions::new().flags(StreamFlags::FAST_SYNC).priority(3))?;
/// assert_eq!(stream.flags()?, StreamFlags::FAST_SYNC);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct StreamOptions {
    flags: StreamFlags,
    priority: u32,
}

impl StreamOptions {
    const LOWEST_PRIORITY: u32 = 7;

    /// No flags and the highest priority.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the flags.
    pub fn flags(self, flags: StreamFlags) -> Self {
        Self { flags, ..self }
    }

    /// Sets the priority, from 0 (highest) to 7. It never preempts running work.
    pub fn priority(self, priority: u32) -> Self {
        Self { priority, ..self }
    }
}

impl Device {
    /// Makes a new stream with the default options.
    ///
    /// **Each call makes another stream**; there is no default stream. So
    /// `device.stream()?.synchronize()` waits for nothing. Keep the stream that has your work, or
    /// call [`Device::synchronize`] to wait for all streams.
    #[doc(alias = "aclrtCreateStream")]
    #[doc(alias("cudaStreamCreate", "new_stream"))]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with(StreamOptions::new())
    }

    /// A new stream.
    #[doc(alias = "aclrtCreateStreamWithConfig")]
    pub fn stream_with(&self, options: StreamOptions) -> Result<Stream> {
        self.create_stream(options, Role::User)
    }

    /// How many more streams the device can make.
    #[doc(alias = "aclrtGetStreamAvailableNum")]
    pub fn available_streams(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: `count` outlives the call.
        unsafe { call!(self, aclrtGetStreamAvailableNum(&mut count)) }?;
        Ok(count as usize)
    }

    /// Uses a stream that other code made, without taking ownership.
    ///
    /// # Safety
    ///
    /// `raw` must be a stream of this device's primary context. It must stay alive, and other code
    /// must not capture on it or abort it, until the result has been dropped and
    /// [`synchronize`](Self::synchronize) has then returned `Ok`.
    #[doc(alias = "aclrtStreamGetFlags")]
    pub unsafe fn adopt_stream(&self, raw: sys::aclrtStream) -> Result<Stream> {
        if raw.is_null() {
            return Err(Error::invalid(
                "a null stream cannot be adopted: pass the handle from aclrtCtxGetCurrentDefaultStream",
            ));
        }
        let mut flags = 0;
        // SAFETY: the caller promises a live stream, and `flags` outlives the call.
        unsafe { call!(self, aclrtStreamGetFlags(raw, &mut flags)) }?;
        StreamFlags::from_bits_retain(flags).require_waitable()?;
        self.admit_stream(Handle::new(raw), None, Role::User)
    }

    /// A stream for capturing or updating graphs, which the ledger leaves alone until it is dropped.
    pub(crate) fn reserved_stream(&self, recorder: Option<&Arc<Recorder>>) -> Result<Stream> {
        let mut stream = self.create_stream(StreamOptions::new(), Role::Reserved)?;
        stream.recorder = recorder.cloned();
        Ok(stream)
    }

    /// A stream for the crate's own waits and records.
    pub(crate) fn helper_stream(&self) -> Result<Stream> {
        self.create_stream(StreamOptions::new(), Role::Helper)
    }

    fn create_stream(&self, options: StreamOptions, role: Role) -> Result<Stream> {
        let StreamOptions { flags, priority } = options;
        flags.require_waitable()?;
        if priority > StreamOptions::LOWEST_PRIORITY {
            let lowest = StreamOptions::LOWEST_PRIORITY;
            return Err(Error::invalid(format!(
                "a priority runs from 0 to {lowest}, got {priority}"
            )));
        }
        let mut raw = Handle::NULL;
        self.create(|| {
            let _taking = self.taking_queues();
            // SAFETY: `raw` outlives the call.
            unsafe { call!(self, aclrtCreateStreamWithConfig(raw.out(), priority, flags.bits())) }
        })?;
        let table = self.stream_table().clone();
        let object = Object::new(self.context(), "a stream", move |context| {
            let _no_queries = table.write();
            // SAFETY: the ledger drops this once the stream is idle and nobody else holds it.
            unsafe { call!(context, aclrtDestroyStream(raw.get())) }
        });
        self.admit_stream(raw, Some(object), role)
    }

    fn admit_stream(&self, handle: Handle, object: Option<Object>, role: Role) -> Result<Stream> {
        let (context, device_errors) = (self.context().clone(), self.errors().clone());
        let reports_failures = self.reports_failures();
        // So that `exclusively` misses no stream.
        let _locks = (Quiet::new(), self.taking_queues());
        let spec = StreamSpec { context, handle, object, role, device_errors, reports_failures };
        Ok(Stream {
            device: self.clone(),
            raw: self.ledger().admit(spec)?,
            recorder: None,
            retires: true,
        })
    }
}
