//! Who uses one resource: streams directly, graphs through their replays, and guards on the host.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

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
    /// Boxed, since most resources are in no graph, and are cheaper to make without it.
    holders: Option<Box<Holders>>,
    repair: Option<Box<Repair>>,
}

/// The graphs that hold a resource, by their ids, each with the number of its links.
#[derive(Default)]
struct Holders(HashMap<u64, (Arc<Holder>, usize)>);

/// Up to this many graphs are looked at one by one. With more, the roster says which matter.
const FEW: usize = 4;

/// What the host has done about memory that blamed work used.
struct Repair {
    /// The blamed marks at the time. Any other undoes the repair.
    blamed: Pending,
    /// The addresses that the host has overwritten.
    clean: Range<usize>,
}

impl Links {
    fn holders(&self) -> impl Iterator<Item = &Arc<Holder>> {
        self.holders.iter().flat_map(|holders| holders.0.values()).map(|(holder, _)| holder)
    }

    /// Visits at least the graphs that are being captured, or have a replay pending or in doubt.
    fn each_active(&self, ledger: &Ledger, mut visit: impl FnMut(&Arc<Holder>)) {
        if let Some(Holders(holders)) = self.holders.as_deref().filter(|it| it.0.len() > FEW) {
            let mut roster = ledger.roster.lock();
            let active = roster.prune(ledger);
            return active.iter().filter(|it| holders.contains_key(&it.id())).for_each(visit);
        }
        self.holders().for_each(&mut visit);
    }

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
        let mut links = self.links.lock();
        let holders = &mut links.holders.get_or_insert_default().0;
        holders.entry(holder.id()).or_insert_with(|| (holder.clone(), 0)).1 += 1;
    }

    /// Gives `judge` the number of links, none of which comes or goes meanwhile.
    pub fn with_link_count(&self, judge: impl FnOnce(usize) -> bool) -> bool {
        let links = self.links.lock();
        judge(links.holders.iter().flat_map(|it| it.0.values()).map(|(_, count)| count).sum())
    }

    /// Undoes one [`link`](Self::link). The replays queued so far still count.
    pub fn unlink(&self, holder: &Arc<Holder>, ledger: &Ledger) {
        // The marks arrive before the link goes, and `pending` looks in the opposite order.
        self.marks.absorb(&holder.replays, ledger);
        let mut links = self.links.lock();
        let Some(Holders(holders)) = links.holders.as_deref_mut() else { return };
        if let Entry::Occupied(mut entry) = holders.entry(holder.id()) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
        // Going through a map takes as long as it has room.
        if holders.capacity() > 8 * (holders.len() + FEW) {
            holders.shrink_to_fit();
        }
    }

    /// What the host must wait for before it touches the resource.
    pub fn pending(&self, ledger: &Ledger) -> Result<Pending> {
        let (mut pending, mut is_captured) = (Pending::new(), false);
        self.links.lock().each_active(ledger, |holder| {
            is_captured |= holder.is_capturing();
            pending.extend(holder.replays.pending(ledger));
        });
        if is_captured {
            return Err(Error::invalid(
                "the host cannot access memory that an open capture has used, since captured work \
                 has not run: finish the capture and replay it first",
            ));
        }
        pending.extend(self.marks.pending(ledger));
        Ok(pending)
    }

    fn active_holders(&self, ledger: &Ledger) -> Vec<Arc<Holder>> {
        let mut holders = Vec::new();
        self.links.lock().each_active(ledger, |holder| holders.push(holder.clone()));
        holders
    }

    /// Notes that the work with `mark` waits for the resource, a latch or a word, which any of its users
    /// may have set. `renewed` is from before that wait.
    #[cold]
    pub fn note_wait(&self, mark: Mark, renewed: u64, ledger: &Ledger) {
        let holders = self.active_holders(ledger);
        let replays = holders.iter().map(|holder| (&holder.replays, holder.replays.renewed()));
        for (marks, renewed) in replays.chain([(&self.marks, renewed)]) {
            marks.all().for_each(|setter| ledger.inherit(mark, setter, renewed));
        }
    }

    /// Notes that the work with `mark` sets it.
    #[cold]
    pub fn note_set(&self, mark: Mark, ledger: &Ledger) {
        let holders = self.active_holders(ledger);
        let uses = holders.iter().map(|holder| &holder.replays).chain([&self.marks]);
        ledger.precede(mark, &uses.flat_map(|marks| marks.pending(ledger)).collect::<Pending>());
    }

    /// The uses, all of which have ended, that may depend on a failed task.
    fn blamed(&self, ledger: &Ledger) -> Result<Vec<(Mark, Blame)>> {
        if !ledger.has_doubts() && !ledger.has_silent_devices() {
            return Ok(Vec::new());
        }
        let (mut marks, links) = (Pending::new(), self.links.lock());
        links.each_active(ledger, |holder| marks.extend(holder.replays.all()));
        marks.extend(self.marks.all());
        drop(links);
        marks.iter().try_for_each(|&mark| ledger.examine(mark, None))?;
        let blamed =
            marks.into_iter().filter_map(|mark| Some((mark, ledger.failures.blame(mark)?)));
        let mut blamed: Vec<_> = blamed.collect();
        if !blamed.is_empty() {
            let links = self.links.lock();
            let uses = links.holders().map(|holder| &holder.replays).chain([&self.marks]);
            let renewed = uses.map(Marks::renewed).max().unwrap_or(0);
            blamed.retain(|(_, blame)| blame.outlasts(renewed));
        }
        Ok(blamed)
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

/// Why the host may keep the device away from some memory.
#[derive(Clone, Copy)]
pub(crate) enum Gate {
    /// It is pinned memory, which guards lend.
    Guard,
    /// It is device memory that can sleep. Sleep is a write loan, and a blocking copy a read loan.
    Sleep,
}

impl Gate {
    pub(super) fn refusal(self) -> Error {
        match self {
            Self::Guard => Error::Borrowed,
            Self::Sleep => Error::Asleep,
        }
    }
}

#[derive(Default)]
struct Guards {
    readers: usize,
    writer: bool,
    /// The key under which the roster keeps graphs out while these live.
    listed: Option<u64>,
}

impl Guards {
    #[inline]
    fn admit(&self, write: bool, gate: Gate) -> Result<()> {
        match gate {
            _ if self.writer => Err(gate.refusal()),
            _ if !write || self.readers == 0 => Ok(()),
            Gate::Guard => Err(Error::Borrowed),
            Gate::Sleep => Err(Error::invalid(
                "memory cannot sleep during another thread's blocking copy: let that end first",
            )),
        }
    }
}

/// What gated memory needs beyond a [`Usage`]: a read-write lock between the host and the device.
pub(crate) struct HostUsage {
    /// Those of the device's uses that write.
    pub writes: Usage,
    guards: Mutex<Guards>,
    gate: Gate,
    id: u64,
}

impl HostUsage {
    pub fn new(gate: Gate) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Relaxed);
        Self { writes: Usage::default(), guards: Mutex::default(), gate, id }
    }

    /// Stands for the uses that a loan conflicts with: all for a write loan, or else the writes.
    fn key(&self, is_write_loan: bool) -> u64 {
        2 * self.id + u64::from(is_write_loan)
    }

    fn keys_of_use(&self, write: bool) -> impl Iterator<Item = u64> {
        write.then(|| self.key(false)).into_iter().chain([self.key(true)])
    }

    /// Applies `note` to each [`Usage`] that a use by the device belongs in, unless a guard is in
    /// its way. The check and the note share the lock with [`borrow`](Self::borrow).
    #[inline]
    pub fn admit(&self, all: &Usage, write: bool, note: impl Fn(&Usage)) -> Result<()> {
        let guards = self.guards.lock();
        guards.admit(write, self.gate)?;
        note(all);
        if write {
            note(&self.writes);
        }
        Ok(())
    }

    /// Links a graph that is being captured or changed, unless a guard is in its way.
    pub fn link(&self, all: &Usage, write: bool, holder: &Arc<Holder>) -> Result<()> {
        holder.is_gated.store(true, Release);
        self.admit(all, write, |usage| usage.link(holder))?;
        let mut gated = holder.gated.lock();
        self.keys_of_use(write).for_each(|key| *gated.entry(key).or_default() += 1);
        Ok(())
    }

    /// Undoes what [`link`](Self::link) does beyond linking `all`.
    pub fn unlink(&self, write: bool, holder: &Arc<Holder>, ledger: &Ledger) {
        if write {
            self.writes.unlink(holder, ledger);
        }
        let mut gated = holder.gated.lock();
        for key in self.keys_of_use(write) {
            if let Some(count @ 2..) = gated.remove(&key) {
                gated.insert(key, count - 1);
            }
        }
    }

    /// Shuts out new conflicting work, and gives the marks of that already queued. The memory
    /// may be touched once those are passed.
    pub fn borrow<'a>(
        &'a self,
        all: &Usage,
        write: bool,
        ledger: &'a Ledger,
    ) -> Result<(Loan<'a>, Pending)> {
        let conflicting = if write { all } else { &self.writes };
        let mut guards = self.guards.lock();
        guards.admit(write, self.gate)?;
        if write {
            guards.writer = true;
        } else {
            guards.readers += 1;
        }
        // No conflicting graph can be linked from here on.
        if guards.listed.is_none() && conflicting.links.lock().holders.is_some() {
            ledger.roster.lock().closed.insert(*guards.listed.insert(self.key(write)), self.gate);
        }
        drop(guards);
        let loan = Loan { host: self, write, ledger };
        Ok((loan, conflicting.pending(ledger)?))
    }

    /// Ends a loan that is being dropped, or was forgotten.
    pub fn end_loan(&self, write: bool, ledger: &Ledger) {
        let mut guards = self.guards.lock();
        if write {
            guards.writer = false;
        } else {
            guards.readers -= 1;
        }
        if guards.readers == 0 {
            Self::unlist(&mut guards, ledger);
        }
    }

    /// For when the memory is gone, perhaps with a loan that never ended.
    pub fn close(&self, ledger: &Ledger) {
        Self::unlist(&mut self.guards.lock(), ledger);
    }

    fn unlist(guards: &mut Guards, ledger: &Ledger) {
        if let Some(key) = guards.listed.take() {
            ledger.roster.lock().closed.remove(&key);
        }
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

/// The host's hold on gated memory. Forgetting it only keeps the device out for ever.
pub(crate) struct Loan<'a> {
    host: &'a HostUsage,
    write: bool,
    ledger: &'a Ledger,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        if !fork::is_child() {
            self.host.end_loan(self.write, self.ledger);
        }
    }
}
