//! Work that other C libraries queue.

use std::fmt;

use smallvec::SmallVec;

use super::{Stream, Work};
use crate::call::Confinement;
use crate::device::Use;
use crate::error::Error;
use crate::ledger::{Epoch, Mark};
use crate::sys;
use crate::user_code::Quiet;

/// What the closure of [`Stream::enqueue_raw`] queues its work on.
pub struct RawWork<'a> {
    stream: &'a Stream,
    epoch: &'a Epoch<'a>,
}

impl RawWork<'_> {
    /// The handle to pass to the library.
    pub fn stream(&self) -> sys::aclrtStream {
        self.stream.as_raw()
    }

    pub(super) fn mark(&self) -> Mark {
        self.epoch.mark()
    }

    /// Says what errors should call the work.
    #[cfg(feature = "ops")]
    pub(crate) fn note_operator(&self, function: &'static str) {
        self.epoch.note_call(crate::ledger::Kind::Operator, function);
    }

    /// The same for work that goes by the name of an object.
    #[cfg(feature = "model")]
    pub(crate) fn note_object(&self, kind: crate::ledger::Kind, handle: crate::call::Handle) {
        self.epoch.note_object(kind, handle);
    }

    /// Says that the library runs a part of the work on streams of its own, which this one waits
    /// for. Call it before the library. [`Stream::abort`] cannot stop such work, and then leaks what
    /// it uses instead of freeing it.
    pub fn spans_other_streams(&self) {
        self.epoch.note_unstoppable();
    }

    /// Says that the library failed, and may have started such work without making this stream wait
    /// for it. Nothing can then show when it ends, so the stream is [poisoned](Error::Poisoned) and
    /// what it used is leaked. In a capture, where nothing runs, this does nothing.
    pub fn lost_other_streams(&self) {
        if !self.stream.is_recording() {
            self.epoch.poison();
        }
    }
}

impl Stream {
    /// Lets `submit` queue work through a C library, such as ATB, as if this crate had queued it.
    ///
    /// Everything in `uses` stays alive until the work has ended, and reads and guards wait for it.
    /// On a recording stream the work goes into the graph, which keeps `uses`. This holds even if
    /// `submit` fails or panics, since it may have queued a part.
    ///
    /// `submit` runs with the device's context current and the stream locked, so no other thread's
    /// work comes in between. Calls of this crate that use a device fail there, apart from
    /// [`Device::check`](crate::Device::check). A library that synchronizes the stream itself keeps
    /// other threads' work out until then, and may get the code of an earlier task's failure.
    ///
    /// ```
    /// # let device = aclrt_emu::runtime()?.device(0)?;
    /// let (stream, x) = (device.stream()?, device.buffer::<u8>(4)?);
    /// let memset = device.library().api().aclrtMemsetAsync.unwrap();
    /// // SAFETY: the call writes the four bytes of `x`, in the order of the stream.
    /// unsafe {
    ///     stream.enqueue_raw([(&x).into()], |work| {
    ///         device.check("aclrtMemsetAsync", memset(x.as_raw().cast(), 4, 7, 4, work.stream()))
    ///     })?;
    /// }
    /// assert_eq!(x.to_vec()?, [7; 4]); // waits for it
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    ///
    /// - The work must have ended when the stream gets past it. If it
    ///   [spans other streams](RawWork::spans_other_streams), `submit` must say so.
    /// - All memory, code and events that it touches must be in `uses`, or be kept valid by the
    ///   caller until it has ended: in a capture, until the graph is dropped and its replays have
    ///   ended. It must not write pinned memory that is listed only as [read](Use::reading).
    /// - `submit` must not abort or destroy the stream, nor begin or end a capture or a
    ///   task group. In a capture it must queue only what CANN can capture, and in a task group only
    ///   kernel launches.
    pub unsafe fn enqueue_raw<'a, T, E: From<Error>>(
        &self,
        uses: impl IntoIterator<Item = Use<'a>>,
        submit: impl FnOnce(&RawWork<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        // The iterator is users' code too.
        let uses: SmallVec<[_; 16]> = uses.into_iter().collect();
        let (_quiet, _restore) = (Quiet::new(), self.device.context().enter()?);
        // Both stay out here until the locks are released.
        let (mut submit, mut outcome) = (Some(submit), None);
        let queued = self.enqueue(Work::Launch, uses, |epoch| {
            let (work, submit) =
                (RawWork { stream: self, epoch }, submit.take().expect("runs once"));
            match outcome.insert(Confinement::RawWork.run(|| submit(&work))) {
                Ok(_) => Ok(()),
                // Only for a task group to note. The caller gets the closure's own error.
                Err(_) => Err(Error::Aborted),
            }
        });
        match outcome {
            Some(outcome) => outcome,
            None => Err(queued.expect_err("the closure runs unless the work is refused").into()),
        }
    }
}

impl fmt::Debug for RawWork<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawWork").field("stream", self.stream).finish_non_exhaustive()
    }
}
