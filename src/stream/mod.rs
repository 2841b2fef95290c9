//! Streams, and the one way in which work reaches them.

mod failure;
mod name;
mod options;
mod raw_object;
mod raw_work;
mod recorder;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use options::{StreamFlags, StreamOptions};
pub use raw_object::RawObject;
pub use raw_work::RawWork;
pub(crate) use recorder::{Body, Group, Recorder, Repeat, ReplayHook};

use crate::call::{Handle, call, require_callable};
use crate::device::{Device, Uses};
use crate::error::{Error, Result};
use crate::ledger::{Epoch, Kind, RawStream};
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
#[doc(alias("cudaStream_t", "CudaStream"))]
pub struct Stream {
    raw: Arc<RawStream>,
    /// Set if work goes into a graph instead of running.
    recorder: Option<Arc<Recorder>>,
    /// `false` for a view of a stream that has another owner.
    retires: bool,
    /// Dropped last, so that no shutdown can begin while the stream is being destroyed.
    device: Device,
}

/// The distinctions that task groups and edits make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    /// Exactly one launch of this function.
    Kernel(Handle),
    /// Any number of launches, such as an operator's.
    Launch,
    /// Exactly one write of, or wait for, the word at this address.
    Value(usize),
    /// A record of this [`Event`](crate::Event).
    Record(Handle),
    /// A wait for it.
    Wait(Handle),
    /// Exactly one record of, or wait for, a latch that a graph can use. It may stand in for an
    /// [`Event`](crate::Event) in external use.
    Latch {
        stands_in: bool,
    },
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
        require_callable()?;
        if let Some(recorder) = &self.recorder {
            return self.enqueue_recorded(recorder, work, uses, submit);
        }
        let state = &*self.raw.state;
        let epoch = state.lock();
        if state.needs_attention() {
            self.raw.attend(&epoch)?;
        }
        uses.mark(&self.device, epoch.note_work())?;
        match work {
            Work::Kernel(function) => epoch.note_object(Kind::Kernel, function),
            Work::Launch => epoch.note_object(Kind::Raw, Handle::NULL),
            _ => epoch.note_unnamed(),
        }
        submit(&epoch).map_err(|error| self.device.relieve(error))?;
        Ok(())
    }

    #[cold]
    fn enqueue_recorded<'a>(
        &self,
        recorder: &Recorder,
        work: Work,
        uses: impl Uses<'a>,
        submit: impl FnOnce(&Epoch<'_>) -> Result<()>,
    ) -> Result<()> {
        recorder.record(self, work, uses.into_uses(), submit).map_err(|it| self.device.relieve(it))
    }

    /// `epoch`, unless the work goes into a graph.
    #[inline(always)]
    pub(crate) fn running<'a>(&self, epoch: &'a Epoch<'a>) -> Option<&'a Epoch<'a>> {
        self.recorder.is_none().then_some(epoch)
    }

    /// Another handle on `raw`, which does not retire it.
    pub(crate) fn view(
        device: &Device,
        raw: Arc<RawStream>,
        recorder: Option<Arc<Recorder>>,
    ) -> Self {
        Self { device: device.clone(), raw, recorder, retires: false }
    }

    /// Leaves retiring the stream to the caller.
    pub(crate) fn into_raw(mut self) -> Arc<RawStream> {
        self.retires = false;
        self.raw.clone()
    }

    #[inline(always)]
    pub(crate) fn raw(&self) -> &Arc<RawStream> {
        &self.raw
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
    /// It fails if any of that work may depend on a failed task. Other waits and reads report such a
    /// failure too, but only this call ends it: work that is queued here afterwards is trusted again.
    #[doc(alias = "aclrtSynchronizeStream")]
    #[doc(alias = "cudaStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        self.wait_on_host(None)
    }

    /// Like [`synchronize`](Self::synchronize), but gives up with [`Error::Timeout`] after
    /// `timeout`, rounded up to milliseconds. The error says what was last queued here.
    #[doc(alias = "aclrtSynchronizeStreamWithTimeout")]
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<()> {
        self.wait_on_host(Some(timeout))
    }

    fn wait_on_host(&self, timeout: Option<Duration>) -> Result<()> {
        self.require_eager("wait for")?;
        let ledger = self.device.ledger();
        ledger.waiting(|| ledger.synchronize(&self.raw, timeout))
    }

    /// Whether all the work has ended. Once it has, this fails if [`synchronize`](Self::synchronize)
    /// has a failed task to report.
    #[doc(alias = "aclrtStreamQuery")]
    pub fn query(&self) -> Result<bool> {
        self.require_eager("query")?;
        let ledger = self.device.ledger();
        ledger.waiting(|| ledger.query(&self.raw))
    }

    /// Stops the running task and discards the queued ones. Needs [`Feature::StreamAbort`].
    ///
    /// Streams that wait for a discarded record stay blocked until they are aborted too. An abort
    /// cannot stop a graph, a model or a collective: if one was pending, it and this stream
    /// are [poisoned](Error::Poisoned), and the memory that their pending work used is leaked.
    /// Another stream is poisoned too if the crate had made
    /// it wait for that work, to order a later replay or collective.
    #[doc(alias = "aclrtStreamAbort")]
    pub fn abort(&self) -> Result<()> {
        self.require_eager("abort")?;
        self.device.require(Feature::StreamAbort)?;
        let ledger = self.device.ledger();
        ledger.waiting(|| ledger.abort(&self.raw).inspect(|()| self.device.helpers().prune(ledger)))
    }

    /// The runtime's number for this stream, as in its logs and profiles.
    #[doc(alias = "aclrtStreamGetId")]
    pub fn id(&self) -> Result<u32> {
        self.raw.id()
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

    /// The runtime's handle. Nothing is kept alive for work that is queued through it: use
    /// [`enqueue_raw`](Self::enqueue_raw) for that.
    #[inline(always)]
    pub fn as_raw(&self) -> sys::aclrtStream {
        self.raw.handle.get()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.retires {
            let ledger = self.device.ledger();
            ledger.waiting(|| ledger.retire_stream(&self.raw));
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
