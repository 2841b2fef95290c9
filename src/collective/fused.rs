//! Operators that communicate, such as a matrix product with an all-reduce.

use super::Communicator;
use super::library::serve;
use super::order::Sequence;
use crate::device::Use;
use crate::error::{Error, Result};
use crate::stream::{RawWork, Stream};

impl Stream {
    /// [`enqueue_raw`](Self::enqueue_raw), as one operation of each of `communicators`. Those are
    /// on this stream's device, and there is at least one.
    ///
    /// # Safety
    ///
    /// As for `enqueue_raw`, apart from the work of the communicators.
    pub(crate) unsafe fn enqueue_communicating<'a>(
        &self,
        communicators: &[&'a Communicator],
        uses: impl Iterator<Item = Use<'a>>,
        submit: impl FnOnce(&RawWork<'_>) -> Result<()>,
    ) -> Result<()> {
        let device = self.device().index();
        let served = serve(device);
        // A collective would move to another thread here, but an operator's plan belongs to this one.
        if served != device {
            return Err(Error::invalid(format!(
                "HCCL takes this thread to serve device {served}: call an operator that \
                 communicates from a thread that serves only device {device}"
            )));
        }
        let uses = uses.chain(communicators.iter().map(|each| Use::new(&each.resource)));
        let submit = |work: &RawWork<'_>| {
            work.spans_other_streams();
            // An operator's codes do not tell how far it got.
            submit(work).inspect_err(|_| work.lost_other_streams())
        };
        // SAFETY: the communicators are in `uses`, and their streams are declared.
        let enqueue = || unsafe { self.enqueue_raw(uses, submit) };
        Sequence::append(communicators.iter().map(|each| &each.sequence), self, enqueue)
    }
}
