//! The events that were recorded on a stream, so that a wait for some of its work need not be a
//! wait for all of it.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Epoch, Mark};
use crate::error::Result;
use crate::user_code::Quiet;

/// Twice what a stream's queue holds, so the records that are forgotten have long completed.
const MOST: usize = 4096;

/// An event whose completion proves that a mark is passed.
pub(crate) trait Proof: Send + Sync {
    /// The mark of the latest record, if that is certain.
    fn mark(&self) -> Option<Mark>;
    /// Whether a host wait for the event can outlast its record.
    fn may_stall(&self) -> bool;
    /// Waits for the record with `mark`, if that is still the latest, and tells the ledger.
    fn wait(&self, mark: Mark, timeout: Option<Duration>) -> Result<()>;
    /// Says whether the latest record has completed, and tells the ledger if so.
    fn poll(&self) -> Result<bool>;
}

#[derive(Default)]
pub(crate) struct Records {
    /// The address of the list's last event. Changes only under the stream's lock.
    last: AtomicUsize,
    /// In order. An entry stands for its event's records from its mark up to the next entry's, so
    /// recording one event again and again changes nothing here.
    list: Mutex<VecDeque<(Mark, Weak<dyn Proof>)>>,
}

impl Records {
    /// Notes that `event` is being recorded with `mark`.
    #[inline(always)]
    pub fn note<E: Proof + 'static>(&self, event: &Arc<E>, mark: Mark, epoch: &Epoch<'_>) {
        // The entry's `Weak` keeps any other event from getting this address.
        let address = Arc::as_ptr(event).addr();
        if self.last.load(Relaxed) != address {
            self.last.store(address, Relaxed);
            self.push(Arc::<E>::downgrade(event), mark, epoch);
        }
    }

    fn push(&self, event: Weak<dyn Proof>, mark: Mark, epoch: &Epoch<'_>) {
        let mut list = self.list.lock();
        list.push_back((mark, event));
        while list.len() > MOST || list.get(1).is_some_and(|next| epoch.state.passed(next.0)) {
            list.pop_front();
        }
    }

    /// The first live record that covers the work with `mark`, and the record's own mark.
    pub(super) fn first_covering(&self, mark: Mark) -> Option<(Arc<dyn Proof>, Mark)> {
        // An event that is passed over may lose its last handle here.
        let _quiet = Quiet::new();
        let list = self.list.lock();
        let start = list.partition_point(|entry| entry.0 <= mark).saturating_sub(1);
        (start..list.len()).find_map(|index| {
            let (event, next) = (list[index].1.upgrade()?, list.get(index + 1));
            let recorded = event.mark()?;
            let is_here =
                recorded.stream() == mark.stream() && next.is_none_or(|next| recorded < next.0);
            (is_here && recorded >= mark).then_some((event, recorded))
        })
    }
}
