//! Who may still be using what.
//!
//! Each stream counts epochs on a [`Timeline`]. Under the stream's lock, queueing work stamps each
//! resource with the open epoch's [`Mark`] and then calls the runtime. A synchronize, a query or
//! an event record closes the epoch under the same lock, so all the work that bears its mark has
//! reached the runtime; when the runtime confirms that point, the mark is *passed*. Nothing is
//! freed, and no pinned memory is lent to the host, until its marks are passed. `docs/safety.md`
//! has the whole argument.

mod marks;
#[cfg(test)]
mod model;
mod object;
mod parking;
mod queue;
mod sync;
mod timeline;
mod usage;
mod wait;
mod weak_list;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Release};

pub(crate) use marks::{Mark, Marks, Pending};
pub(crate) use object::{Heap, Object};
pub(crate) use parking::is_crowd;
pub(crate) use queue::{AbortWatcher, Queue, QueueSpec, Unreported};
pub(crate) use timeline::{Epoch, Timeline};
pub(crate) use usage::{Holder, HostUsage, Loan, Usage};
pub(crate) use wait::{Stall, lost_stream};

use self::parking::{Deferred, Item};
use self::sync::Mutex;
use self::weak_list::WeakList;
use crate::error::{Error, Result};

/// The timelines of one runtime, across its devices, and what is parked on them.
#[derive(Default)]
pub(crate) struct Ledger {
    timelines: boxcar::Vec<Arc<Timeline>>,
    /// The timelines on which something is parked, in the order in which to poll them.
    backlog: Mutex<VecDeque<usize>>,
    deferred: Arc<Deferred>,
    graphs: Mutex<WeakList<Holder>>,
}

impl Ledger {
    #[inline]
    pub fn passed(&self, mark: Mark) -> bool {
        self.timeline(mark.timeline()).passed(mark)
    }

    #[inline]
    fn timeline(&self, index: usize) -> &Timeline {
        &self.timelines[index]
    }

    /// The stream that made `mark`, unless the mark is passed.
    pub fn queue_of(&self, mark: Mark) -> Result<Option<Arc<Queue>>> {
        let timeline = self.timeline(mark.timeline());
        // Fetched before the check: until the mark is passed, this is the stream that made it.
        let queue = timeline.queue.lock().clone();
        match queue {
            _ if timeline.passed(mark) => Ok(None),
            Some(queue) if !timeline.is_lost() => Ok(Some(queue)),
            _ => Err(lost_stream()),
        }
    }

    pub fn queues(&self) -> impl Iterator<Item = Arc<Queue>> {
        self.timelines.iter().filter_map(|(_, timeline)| timeline.queue.lock().clone())
    }

    fn take_queue(&self, index: usize) -> Option<Arc<Queue>> {
        self.timeline(index).queue.lock().take()
    }

    fn claim_timeline(&self) -> Result<Arc<Timeline>> {
        let mut timelines = self.timelines.iter().map(|(_, timeline)| timeline);
        if let Some(timeline) = timelines.find(|timeline| timeline.vacant.swap(false, AcqRel)) {
            return Ok(timeline.clone());
        }
        let too_many = || Error::invalid(format!("at most {} streams can exist", marks::TIMELINES));
        if self.timelines.count() >= marks::TIMELINES {
            return Err(too_many());
        }
        // Another thread may have taken the last index since the check.
        match self.timelines.push_with(|index| Arc::new(Timeline::new(index))) {
            index if index < marks::TIMELINES => Ok(self.timelines[index].clone()),
            _ => Err(too_many()),
        }
    }

    /// Gives a stream a timeline.
    pub fn admit(&self, spec: QueueSpec) -> Result<Arc<Queue>> {
        let timeline = self.claim_timeline()?;
        let queue = Arc::new(Queue::new(timeline, Arc::downgrade(&self.deferred), spec));
        *queue.timeline.queue.lock() = Some(queue.clone());
        Ok(queue)
    }

    /// Destroys a stream once it is idle, which is when the runtime would not block on it.
    pub fn retire_queue(&self, queue: &Queue) {
        let mark = queue.timeline.open();
        queue.retired.store(true, Release);
        self.park(Item::Stream(mark.timeline()), Pending::from_slice(&[mark]));
        self.poll(mark.timeline(), false);
    }

    /// Enters a graph that is about to be captured.
    pub fn new_holder(&self) -> Arc<Holder> {
        let holder = Arc::new(Holder::new());
        self.graphs.lock().push(Arc::downgrade(&holder));
        holder
    }

    /// Tells the graphs with a replay pending on `timeline` that its waits did not hold.
    fn disorder(&self, timeline: usize) {
        for graph in self.graphs.lock().live() {
            if graph.replays.pending(self).any(|mark| mark.timeline() == timeline) {
                graph.disorder();
            }
        }
    }

    /// Frees what it can without waiting, and leaks the rest. For when no handle is left.
    pub fn abandon(&self) {
        self.collect_all();
        for queue in self.queues() {
            queue.timeline.lose();
            self.sweep(&queue.timeline);
        }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.abandon();
    }
}
