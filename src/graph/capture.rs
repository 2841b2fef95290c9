//! Recording a graph.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::edit::Edits;
use super::group::{Groups, Slot};
use super::{Graph, Home, State, graph_object};
use crate::call::{Handle, call, require_callable};
use crate::device::{Device, Retained};
use crate::error::{Error, Result};
use crate::event::Link;
use crate::fork;
use crate::ledger::Object;
use crate::memory::Arena;
use crate::product::Feature;
use crate::stream::{Recorder, Stream};
use crate::sys;
use crate::user_code::{Quiet, log};

/// An open capture, inside the closure of [`Device::capture`].
///
/// Its streams are ordinary, so your code runs on them unchanged, but their work goes into the
/// graph. Waiting for them, and host access to memory that they have used, are errors.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::Capture) { return Ok(()) }
/// let x = device.zeroed::<u8>(2)?;
/// let graph = device.capture(|capture| {
///     let (main, side) = (capture.stream(), capture.fork()?);
///     main.fill(&x.slice(..1)?, 1)?;
///     side.fill(&x.slice(1..)?, 2)
/// })?;
/// device.stream()?.replay(&graph)?;
/// assert_eq!(x.to_vec()?, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The streams cannot leave the closure:
///
/// ```compile_fail
/// fn escape(device: &aclrt::Device) {
///     device.capture_with(|capture| Ok::<_, aclrt::Error>(capture.stream()));
/// }
/// ```
pub struct Capture {
    origin: Stream,
    forks: boxcar::Vec<Stream>,
    pub(super) recorder: Arc<Recorder>,
    /// Links forks and joins.
    link: Mutex<Link>,
    pub(super) groups: Mutex<Vec<Slot>>,
}

impl Device {
    /// Records the work that `body` queues on the capture's streams, without running it. Needs
    /// [`Feature::Capture`].
    ///
    /// An error or a panic ends the capture and frees what it made. Other streams and threads are
    /// not affected, and `body` can allocate and set things up as usual.
    #[doc(alias("aclmdlRICaptureBegin", "aclmdlRICaptureEnd"))]
    #[doc(alias("cudaStreamBeginCapture", "cudaStreamEndCapture", "begin_capture", "end_capture"))]
    pub fn capture(&self, body: impl FnOnce(&Capture) -> Result<()>) -> Result<Graph> {
        self.capture_with(body).map(|(graph, ())| graph)
    }

    /// Like [`capture`](Self::capture), for a closure with a result and an error type of its own.
    pub fn capture_with<T, E: From<Error>>(
        &self,
        body: impl FnOnce(&Capture) -> Result<T, E>,
    ) -> Result<(Graph, T), E> {
        let capture = Capture::begin(self, None)?;
        let value = body(&capture)?;
        Ok((capture.finish()?, value))
    }
}

impl Capture {
    /// The stream that the capture began on.
    pub fn stream(&self) -> &Stream {
        &self.origin
    }

    /// A further stream, which starts behind the work queued on [`stream`](Self::stream) so far
    /// and then runs beside it. It is joined when the capture ends, or earlier with an
    /// [`Event`](crate::Event).
    pub fn fork(&self) -> Result<&Stream> {
        let fork = self.origin.device().reserved_stream(Some(&self.recorder))?;
        // Kept before it is linked: a wait that fails may still have pulled it in.
        let fork = &self.forks[self.forks.push(fork)];
        self.link(&self.origin, fork).inspect_err(|_| {
            self.recorder.holder.poison("a fork failed, so the capture is incomplete")
        })?;
        Ok(fork)
    }

    /// Puts `later` behind the work on `earlier`.
    fn link(&self, earlier: &Stream, later: &Stream) -> Result<()> {
        let _quiet = Quiet::new();
        self.link.lock().follow_captured(later, earlier)
    }

    /// Without an `arena`, the graph gets one of its own.
    pub(super) fn begin(device: &Device, arena: Option<&Arc<Arena>>) -> Result<Self> {
        require_callable()?;
        device.require(Feature::Capture)?;
        let arena = arena.cloned().unwrap_or_else(|| Arena::new(device));
        let recorder = Recorder::new(&device.ledger().new_holder(device.index()), arena, false);
        let capture = Self {
            origin: device.reserved_stream(Some(&recorder))?,
            forks: boxcar::Vec::new(),
            recorder,
            link: Mutex::default(),
            groups: Mutex::default(),
        };
        // Relaxed, so that blocking copies go on working here and on other threads.
        let (stream, mode) = (capture.origin.as_raw(), sys::ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
        device.create(|| {
            let _taking = device.taking_queues();
            // SAFETY: the stream is live.
            unsafe { call!(device, aclmdlRICaptureBegin(stream, mode)) }
        })?;
        Ok(capture)
    }

    pub(super) fn finish(mut self) -> Result<Graph> {
        self.recorder.holder.require_unpoisoned()?;
        let (device, holder) = (self.origin.device().clone(), self.recorder.holder.clone());
        let has_groups = !self.groups.get_mut().is_empty();
        let mut groups = has_groups.then(|| Groups::new(&device, &self.recorder)).transpose()?;
        for (_, fork) in self.forks.iter() {
            self.link(fork, &self.origin)?;
        }
        let raw = self.end()?;
        holder.end_capture();
        if let Some(groups) = &mut groups {
            groups.slots = std::mem::take(self.groups.get_mut());
        }
        let body = self.recorder.take_body();
        let state = State {
            body,
            groups,
            edits: Edits::default(),
            last_replay: None,
            order: Link::default(),
            hooks: self.recorder.take_hooks(),
        };
        Ok(Graph { raw, holder, state: state.into(), owner: 0.into(), device: Home(device) })
    }

    fn end(&self) -> Result<Handle> {
        let mut raw = Handle::NULL;
        let _taking = self.origin.device().taking_queues();
        // SAFETY: the stream is live, and `raw` outlives the call.
        unsafe {
            call!(self.origin.device(), aclmdlRICaptureEnd(self.origin.as_raw(), raw.out()))
        }?;
        Ok(raw)
    }

    /// Whether the runtime still has the capture open. If it will not say, assume so.
    fn is_open(&self) -> bool {
        let (device, stream) = (self.origin.device(), self.origin.as_raw());
        let (mut status, mut graph) = (sys::ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE, Handle::NULL);
        // SAFETY: the stream is live, and both outputs outlive the call.
        _ = unsafe { call!(device, aclmdlRICaptureGetInfo(stream, &mut status, graph.out())) };
        status != sys::ACL_MODEL_RI_CAPTURE_STATUS_NONE
    }

    /// Ends the capture and destroys its graph. An error means that it is still open.
    fn discard(&self, parts: &[Arc<Object>]) -> Result<()> {
        match self.end() {
            Ok(raw) => drop(graph_object(self.origin.device().context(), raw, parts.to_vec())),
            Err(error) if self.is_open() => return Err(error),
            // Ending with loose forks fails, and the runtime then destroys the graph itself.
            Err(error) => log!(Debug, "discarded an unfinished capture: {error}"),
        }
        Ok(())
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        let holder = &self.recorder.holder;
        if fork::is_child() {
            return;
        }
        self.recorder.branches.iter().for_each(|branches| branches.close());
        if !holder.is_capturing() {
            return;
        }
        let body = self.recorder.take_body();
        let slots = std::mem::take(&mut *self.groups.lock());
        let retained = slots.iter().map(|slot| &slot.retained).chain([&body.retained]);
        let parts: Vec<_> = retained.flat_map(Retained::objects).collect();
        // An open capture makes the runtime refuse other code's device-wide waits, so try twice.
        if self.is_open()
            && let Err(error) = self.discard(&parts).or_else(|_| self.discard(&parts))
        {
            let device = self.origin.device().index();
            log!(Warn, "leaked a graph of device {device}, whose capture is still open: {error}");
            parts.iter().for_each(|part| part.leak("a capture that is still open points to it"));
        }
        holder.end_capture();
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let forks = self.forks.count();
        f.debug_struct("Capture").field("stream", &self.origin).field("forks", &forks).finish()
    }
}
