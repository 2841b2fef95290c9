//! Who uses one resource: streams directly, graphs through their replays, and guards on the host.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::sync::{AtomicBool, AtomicU64, Mutex};
use super::{Epoch, Ledger, Mark, Marks, Pending};
use crate::error::{Error, Result};

/// A graph, as the resources that it holds see it. A replay marks this and not each of them.
#[derive(Default)]
pub(crate) struct Holder {
    id: u64,
    pub replays: Marks,
    /// The live guards that a replay would conflict with.
    guards: Mutex<usize>,
    /// The graph holds pinned memory, so `guards` matters. Set only while capturing.
    pinned: AtomicBool,
    captured: AtomicBool,
    disordered: AtomicBool,
    /// While not zero, a mark of the timeline whose lock stands in for the graph's.
    lease: AtomicU64,
}

impl Holder {
    pub(super) fn new() -> Self {
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Relaxed), ..Self::default() }
    }

    /// Unlike the graph's address, this is never used again.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn is_capturing(&self) -> bool {
        !self.captured.load(Acquire)
    }

    pub fn end_capture(&self) {
        self.captured.store(true, Release);
    }

    /// Whether a wait that timed out, or an abort, may have let replays overlap.
    #[inline]
    pub fn is_disordered(&self) -> bool {
        self.disordered.load(Acquire)
    }

    pub fn disorder(&self) {
        self.disordered.store(true, Release);
    }

    /// Lets the stream that just replayed the graph do so again under its own lock alone. The
    /// caller holds the graph's lock.
    pub fn lease_to(&self, replay: Mark) {
        self.lease.store(replay.0, Release);
    }

    #[inline(always)]
    pub fn is_leased_to(&self, epoch: &Epoch<'_>) -> bool {
        let lease = Mark(self.lease.load(Acquire));
        lease.0 != 0 && lease.timeline() == epoch.mark().timeline() && !self.is_disordered()
    }

    /// Ends the lease, if there is one, and gives the mark of the last replay under it. The caller
    /// has just taken the graph's lock.
    pub fn end_lease(&self, ledger: &Ledger) -> Option<Mark> {
        let first = Some(Mark(self.lease.swap(0, AcqRel))).filter(|lease| lease.0 != 0)?;
        // Waits out a replay that saw the lease; later holders of this lock see that it has ended.
        drop(ledger.timeline(first.timeline()).lock());
        let later = self.replays.pending(ledger);
        later.filter(|mark| mark.timeline() == first.timeline()).chain([first]).max()
    }

    /// Marks a replay, unless a guard is in its way.
    #[inline(always)]
    pub fn mark_replay(&self, epoch: &Epoch<'_>, ledger: &Ledger) -> Result<()> {
        let guards = self.pinned.load(Acquire).then(|| self.guards.lock());
        if guards.as_deref().is_some_and(|guards| *guards > 0) {
            return Err(Error::Borrowed);
        }
        self.replays.add(epoch.mark(), ledger);
        epoch.note_unstoppable();
        Ok(())
    }
}

/// The device's uses of a resource.
#[derive(Default)]
pub(crate) struct Usage {
    pub marks: Marks,
    holders: Mutex<Vec<Arc<Holder>>>,
}

impl Usage {
    pub fn new(marks: Marks) -> Self {
        Self { marks, holders: Mutex::default() }
    }

    pub fn link(&self, holder: &Arc<Holder>) {
        self.holders.lock().push(holder.clone());
    }

    /// Undoes one [`link`](Self::link). The replays queued so far still count.
    pub fn unlink(&self, holder: &Arc<Holder>, ledger: &Ledger) {
        // The marks arrive before the link goes, and `pending` looks in the opposite order.
        holder.replays.pending(ledger).for_each(|mark| self.marks.add(mark, ledger));
        let mut holders = self.holders.lock();
        if let Some(index) = holders.iter().position(|held| Arc::ptr_eq(held, holder)) {
            holders.swap_remove(index);
        }
    }

    /// What the host must wait for before it touches the resource.
    pub fn pending(&self, ledger: &Ledger) -> Result<Pending> {
        let mut pending = Pending::new();
        for holder in self.holders.lock().iter() {
            if holder.is_capturing() {
                return Err(Error::invalid(
                    "the host cannot access memory that an open capture has used, since captured \
                     work has not run: finish the capture and replay it first",
                ));
            }
            pending.extend(holder.replays.pending(ledger));
        }
        pending.extend(self.marks.pending(ledger));
        Ok(pending)
    }
}

#[derive(Default)]
struct Guards {
    readers: usize,
    writer: bool,
}

impl Guards {
    #[inline]
    fn admit(&self, write: bool) -> Result<()> {
        if self.writer || (write && self.readers > 0) { Err(Error::Borrowed) } else { Ok(()) }
    }
}

/// What pinned memory needs beyond a [`Usage`]: a read-write lock between the host and the device.
#[derive(Default)]
pub(crate) struct HostUsage {
    /// Those of the device's uses that write.
    pub writes: Usage,
    guards: Mutex<Guards>,
}

impl HostUsage {
    /// Applies `note` to each [`Usage`] that a use by the device belongs in, unless a guard is in
    /// its way. The check and the note share the lock with [`borrow`](Self::borrow).
    #[inline]
    pub fn admit(&self, all: &Usage, write: bool, note: impl Fn(&Usage)) -> Result<()> {
        let guards = self.guards.lock();
        guards.admit(write)?;
        note(all);
        if write {
            note(&self.writes);
        }
        Ok(())
    }

    /// Links a graph that is being captured, unless a guard is in its way.
    pub fn link(&self, all: &Usage, write: bool, holder: &Arc<Holder>) -> Result<()> {
        holder.pinned.store(true, Release);
        self.admit(all, write, |usage| usage.link(holder))
    }

    /// Shuts out new conflicting work, and gives the marks of that already queued. The memory
    /// may be touched once those are passed.
    pub fn borrow(&self, all: &Usage, write: bool, ledger: &Ledger) -> Result<(Loan<'_>, Pending)> {
        let conflicting = if write { all } else { &self.writes };
        let mut guards = self.guards.lock();
        guards.admit(write)?;
        if write {
            guards.writer = true;
        } else {
            guards.readers += 1;
        }
        let holders = conflicting.holders.lock().clone();
        holders.iter().for_each(|holder| *holder.guards.lock() += 1);
        drop(guards);
        let loan = Loan { host: self, write, holders };
        Ok((loan, conflicting.pending(ledger)?))
    }
}

/// The host's hold on pinned memory. Forgetting it only keeps the device out for ever.
pub(crate) struct Loan<'a> {
    host: &'a HostUsage,
    write: bool,
    holders: Vec<Arc<Holder>>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.holders.iter().for_each(|holder| *holder.guards.lock() -= 1);
        let mut guards = self.host.guards.lock();
        if self.write {
            guards.writer = false;
        } else {
            guards.readers -= 1;
        }
    }
}
