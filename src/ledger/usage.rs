//! Who uses one resource: streams directly, graphs through their replays, and guards on the host.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use super::failure::Blame;
use super::sync::Mutex;
use super::{Holder, Ledger, Mark, Marks, Pending};
use crate::error::{Error, Result};
use crate::fork;

/// The device's uses of a resource.
#[derive(Default)]
pub(crate) struct Usage {
    pub marks: Marks,
    links: Mutex<Links>,
}

#[derive(Default)]
struct Links {
    holders: Vec<Arc<Holder>>,
    repair: Option<Box<Repair>>,
}

/// What the host has done about memory that blamed work used.
struct Repair {
    /// The blamed marks at the time. Any other undoes the repair.
    blamed: Pending,
    /// The addresses that the host has overwritten.
    clean: Range<usize>,
}

impl Links {
    fn repair_of(&mut self, blamed: &[(Mark, Blame)]) -> Option<&mut Repair> {
        let is_current =
            |repair: &&mut Repair| blamed.iter().all(|it| repair.blamed.contains(&it.0));
        self.repair.as_deref_mut().filter(is_current)
    }

    fn overwrite(&mut self, blamed: &[(Mark, Blame)], mut clean: Range<usize>) {
        if let Some(Repair { clean: known, .. }) = self.repair_of(blamed)
            && (known.start <= clean.end && clean.start <= known.end)
        {
            clean = known.start.min(clean.start)..known.end.max(clean.end);
        }
        let blamed = blamed.iter().map(|&(mark, _)| mark).collect();
        self.repair = Some(Box::new(Repair { blamed, clean }));
    }
}

impl Usage {
    pub fn new(marks: Marks) -> Self {
        Self { marks, links: Mutex::default() }
    }

    pub fn link(&self, holder: &Arc<Holder>) {
        self.links.lock().holders.push(holder.clone());
    }

    /// Undoes one [`link`](Self::link). The replays queued so far still count.
    pub fn unlink(&self, holder: &Arc<Holder>, ledger: &Ledger) {
        // The marks arrive before the link goes, and `pending` looks in the opposite order.
        self.marks.absorb(&holder.replays, ledger);
        let holders = &mut self.links.lock().holders;
        if let Some(index) = holders.iter().position(|held| Arc::ptr_eq(held, holder)) {
            holders.swap_remove(index);
        }
    }

    /// What the host must wait for before it touches the resource.
    pub fn pending(&self, ledger: &Ledger) -> Result<Pending> {
        let mut pending = Pending::new();
        for holder in &self.links.lock().holders {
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

    /// Notes that the work with `mark` waits for the resource, a latch or a word, which any of its users
    /// may have set. `renewed` is from before that wait.
    #[cold]
    pub fn note_wait(&self, mark: Mark, renewed: u64, ledger: &Ledger) {
        let holders = self.links.lock().holders.clone();
        let replays = holders.iter().map(|holder| (&holder.replays, holder.replays.renewed()));
        for (marks, renewed) in replays.chain([(&self.marks, renewed)]) {
            marks.all().for_each(|setter| ledger.inherit(mark, setter, renewed));
        }
    }

    /// Notes that the work with `mark` sets it.
    #[cold]
    pub fn note_set(&self, mark: Mark, ledger: &Ledger) {
        let holders = self.links.lock().holders.clone();
        let uses = holders.iter().map(|holder| &holder.replays).chain([&self.marks]);
        ledger.precede(mark, &uses.flat_map(|marks| marks.pending(ledger)).collect::<Pending>());
    }

    /// The uses, all of which have ended, that may depend on a failed task.
    fn blamed(&self, ledger: &Ledger) -> Result<Vec<(Mark, Blame)>> {
        if !ledger.has_doubts() && !ledger.has_silent_devices() {
            return Ok(Vec::new());
        }
        let (mut marks, mut renewed) = (Pending::new(), 0);
        let links = self.links.lock();
        for uses in links.holders.iter().map(|holder| &holder.replays).chain([&self.marks]) {
            marks.extend(uses.all());
            renewed = renewed.max(uses.renewed());
        }
        drop(links);
        marks.iter().try_for_each(|&mark| ledger.examine(mark, None))?;
        let blamed =
            marks.into_iter().filter_map(|mark| Some((mark, ledger.failures.blame(mark)?)));
        Ok(blamed.filter(|(_, blame)| blame.outlasts(renewed)).collect())
    }

    /// Fails if the memory at `addresses`, whose uses have ended, may hold a failed task's results.
    pub fn check(&self, addresses: Range<usize>, ledger: &Ledger) -> Result<()> {
        let mut blamed = self.blamed(ledger)?;
        let covers = |repair: &mut Repair| {
            repair.clean.start <= addresses.start && addresses.end <= repair.clean.end
        };
        if blamed.is_empty() || self.links.lock().repair_of(&blamed).is_some_and(covers) {
            return Ok(());
        }
        Err(ledger.failures.tell(blamed.swap_remove(0).1))
    }

    /// Notes that the host has overwritten `addresses`.
    pub fn overwritten(&self, addresses: Range<usize>, ledger: &Ledger) -> Result<()> {
        let blamed = self.blamed(ledger)?;
        if !blamed.is_empty() {
            self.links.lock().overwrite(&blamed, addresses);
        }
        Ok(())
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
        let holders = conflicting.links.lock().holders.clone();
        holders.iter().for_each(|holder| *holder.guards.lock() += 1);
        drop(guards);
        let loan = Loan { host: self, write, holders };
        Ok((loan, conflicting.pending(ledger)?))
    }

    /// Like [`Usage::check`], for a guard that can read but is also the way to overwrite. It fails
    /// until the blamed streams have reported the failure, and at least once if they wrote here.
    pub fn check_write(&self, all: &Usage, addresses: Range<usize>, ledger: &Ledger) -> Result<()> {
        let unreported = all.blamed(ledger)?.into_iter().find(|(_, blame)| blame.closing.is_none());
        let mut written = self.writes.blamed(ledger)?;
        let mut refusal = unreported.map(|(_, blame)| blame);
        if !written.is_empty() {
            let mut links = self.writes.links.lock();
            match (links.repair_of(&written).is_some(), &refusal) {
                (true, None) => links.overwrite(&written, addresses),
                (true, Some(_)) => {}
                (false, _) => {
                    links.overwrite(&written, 0..0);
                    refusal = written.pop().map(|(_, blame)| blame);
                }
            }
        }
        refusal.map_or(Ok(()), |blame| Err(ledger.failures.tell(blame)))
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
        if fork::is_child() {
            return;
        }
        self.holders.iter().for_each(|holder| *holder.guards.lock() -= 1);
        let mut guards = self.host.guards.lock();
        if self.write {
            guards.writer = false;
        } else {
            guards.readers -= 1;
        }
    }
}
