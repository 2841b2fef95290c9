//! Streams, and the one way in which work reaches them.

mod failure;
mod options;
mod recorder;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use options::{StreamFlags, StreamOptions};
#[cfg(feature = "ops")]
pub(crate) use recorder::Workspace;
pub(crate) use recorder::{Body, Group, Recorder, ReplayHook, ReplayLock};

use crate::call::{Current, Handle, call, refuse_in_callback};
use crate::device::{Device, Uses};
use crate::error::{Error, Result};
use crate::ledger::{Epoch, Queue, lost_stream};
use crate::product::Feature;
use crate::sys;

/// A queue of device work that runs in order.
///
/// Queueing returns at once, unless about 2,000 tasks are waiting. Whatever the work uses stays
/// alive until it has ended, even if dropped or forgotten. Streams are not ordered with each
/// other: that takes an [`Event`](crate::Event).
///
/// Dropping a stream does not wait. Its work goes on, and it is destroyed once idle.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let stream = device.stream()?;
/// let (from, to) = (device.buffer_from(&[1u32, 2, 3])?, device.zeroed::<u32>(3)?);
/// stream.copy(&from, &to)?;
/// drop(from); // freed after the copy
/// stream.synchronize()?;
/// assert_eq!(to.to_vec()?, [1, 2, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("aclrtStream", "aclrtDestroyStream"))]
pub struct Stream {
    queue: Arc<Queue>,
    /// Set if work goes into a graph instead of running.
    recorder: Option<Arc<Recorder>>,
    /// `false` for a view of a stream that has another owner.
    retires: bool,
    /// Dropped last, so that no shutdown can begin while the queue is destroying its stream.
    device: Device,
}

/// The distinctions that task groups and edits make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    /// Exactly one launch of this function.
    Kernel(Handle),
    /// Any number of launches, such as an operator's.
    #[cfg_attr(not(feature = "ops"), allow(dead_code))]
    Launch,
    /// Exactly one write of, or wait for, the word at this address.
    Value(usize),
    Other,
}

impl Stream {
    /// Marks `uses`, or hands them to the graph being recorded, and lets `submit` call the runtime
    /// under the stream's lock. The marks stay if it fails, since it may have queued a part.
    ///
    /// `uses` must list everything that the work touches: that is what keeps it alive.
    #[inline(always)]
    pub(crate) fn enqueue<'a>(
        &self,
        work: Work,
        uses: impl Uses<'a>,
        submit: impl FnOnce(&Epoch<'_>) -> Result<()>,
    ) -> Result<()> {
        refuse_in_callback()?;
        if let Some(recorder) = &self.recorder {
            return self.enqueue_recorded(recorder, work, uses, submit);
        }
        let timeline = &self.queue.timeline;
        let epoch = timeline.lock();
        if timeline.is_lost() {
            return Err(lost_stream());
        }
        uses.mark(&self.device, epoch.note_work())?;
        submit(&epoch)
    }

    #[cold]
    fn enqueue_recorded<'a>(
        &self,
        recorder: &Recorder,
        work: Work,
        uses: impl Uses<'a>,
        submit: impl FnOnce(&Epoch<'_>) -> Result<()>,
    ) -> Result<()> {
        recorder.record(self, work, uses.into_uses(), || submit(&self.queue.timeline.lock()))
    }

    /// The start of a shortcut past [`enqueue`](Self::enqueue), for repeating a record, a wait or
    /// a replay that it has allowed before. Those are so cheap that its generality would double
    /// their cost. Gives `None` if anything about the stream or the thread is unusual.
    #[inline(always)]
    pub(crate) fn shortcut(&self, owner: &Device) -> Option<Current<'_>> {
        let plain = self.device == *owner && !self.is_recording() && !self.queue.timeline.is_lost();
        if plain { self.device.context().if_current() } else { None }
    }

    /// Another handle on `queue`, which does not retire it.
    pub(crate) fn view(
        device: &Device,
        queue: Arc<Queue>,
        recorder: Option<Arc<Recorder>>,
    ) -> Self {
        Self { device: device.clone(), queue, recorder, retires: false }
    }

    #[inline(always)]
    pub(crate) fn queue(&self) -> &Arc<Queue> {
        &self.queue
    }

    #[inline(always)]
    pub(crate) fn recorder(&self) -> Option<&Arc<Recorder>> {
        self.recorder.as_ref()
    }

    /// Refuses `action` on a stream whose work goes into a graph.
    #[inline(always)]
    pub(crate) fn require_eager(&self, action: &str) -> Result<()> {
        #[cold]
        fn refusal(action: &str) -> Error {
            Error::invalid(format!(
                "cannot {action} a stream that is recording into a graph, since its work does not \
                 run: do that outside the capture or update"
            ))
        }
        if self.is_recording() { Err(refusal(action)) } else { Ok(()) }
    }

    /// Whether work on this stream goes into a graph instead of running.
    #[doc(alias = "aclmdlRICaptureGetInfo")]
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Blocks until the work queued so far has ended.
    ///
    /// This is the only call that proves that the work *succeeded*. A task's failure is reported
    /// once, by the first wait that meets it.
    #[doc(alias = "aclrtSynchronizeStream")]
    pub fn synchronize(&self) -> Result<()> {
        self.require_eager("wait for")?;
        self.device.ledger().synchronize(&self.queue, None)
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`Error::Timeout`] after
    /// `timeout`, rounded up to milliseconds.
    #[doc(alias = "aclrtSynchronizeStreamWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.require_eager("wait for")?;
        self.device.ledger().synchronize(&self.queue, Some(timeout))
    }

    /// Whether all the work has ended, successfully or not.
    #[doc(alias = "aclrtStreamQuery")]
    pub fn query(&self) -> Result<bool> {
        self.require_eager("query")?;
        self.device.ledger().query(&self.queue)
    }

    /// Stops the running task and discards the queued ones. Needs [`Feature::StreamAbort`].
    ///
    /// Streams that wait for a discarded record stay blocked until they are aborted too. An abort
    /// cannot stop a graph or a collective that has started: if one was pending, it and this stream
    /// are [poisoned](Error::Poisoned), and the memory that their pending work used is leaked.
    #[doc(alias = "aclrtStreamAbort")]
    pub fn abort(&self) -> Result<()> {
        self.require_eager("abort")?;
        self.device.require(Feature::StreamAbort)?;
        self.device.ledger().abort(&self.queue)
    }

    /// The runtime's number for this stream, as in its logs and profiles.
    #[doc(alias = "aclrtStreamGetId")]
    pub fn id(&self) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the stream is live, and `id` outlives the call.
        unsafe { call!(self.device, aclrtStreamGetId(self.as_raw(), &mut id)) }?;
        Ok(id as u32)
    }

    /// The flags that the stream was made with.
    #[doc(alias = "aclrtStreamGetFlags")]
    pub fn flags(&self) -> Result<StreamFlags> {
        let mut flags = 0;
        // SAFETY: the stream is live, and `flags` outlives the call.
        unsafe { call!(self.device, aclrtStreamGetFlags(self.as_raw(), &mut flags)) }?;
        Ok(StreamFlags::from_bits_retain(flags))
    }

    /// The priority, from 0 (highest) to 7.
    #[doc(alias = "aclrtStreamGetPriority")]
    pub fn priority(&self) -> Result<u32> {
        let mut priority = 0;
        // SAFETY: the stream is live, and `priority` outlives the call.
        unsafe { call!(self.device, aclrtStreamGetPriority(self.as_raw(), &mut priority)) }?;
        Ok(priority)
    }

    /// The device that the stream runs on.
    #[inline(always)]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The runtime's handle. Nothing is kept alive for work that is queued through it.
    #[inline(always)]
    pub fn as_raw(&self) -> sys::aclrtStream {
        self.queue.raw.get()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.retires {
            self.device.ledger().retire_queue(&self.queue);
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("raw", &self.as_raw())
            .field("device", &self.device.index())
            .field("recording", &self.is_recording())
            .finish()
    }
}
