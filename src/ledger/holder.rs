//! A graph, as the ledger and the resources that the graph holds see it.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{self, AtomicU64};
use std::sync::{Arc, OnceLock};

use super::sync::{AtomicBool, Mutex};
use super::{Epoch, Ledger, Mark, Marks};
use crate::error::{Error, Result};

/// Stands for the mark of an update that is still being queued.
const UNDER_WAY: u64 = u64::MAX;

/// A replay marks this, and not each of the graph's resources.
#[derive(Default)]
pub(crate) struct Holder {
    id: u64,
    pub(super) device: usize,
    pub replays: Marks,
    /// The mark of the latest replay. Changes only under the graph's lock.
    latest: AtomicU64,
    /// The keys of the gated memory that the graph holds, each with the number of its links.
    pub(super) gated: Mutex<HashMap<u64, usize>>,
    /// It has held some. Set only while capturing, or under the graph's lock.
    pub(super) is_gated: AtomicBool,
    /// The roster lists it. Changes only under the roster's lock.
    pub(super) is_active: atomic::AtomicBool,
    /// Tells the graphs that share its memory that a replay may run on.
    shared_order: OnceLock<Arc<atomic::AtomicBool>>,
    captured: AtomicBool,
    /// Why the graph can never run, or its capture never end well.
    poison: OnceLock<&'static str>,
    /// Once this mark is passed, all updates so far are known to have worked. Zero without any.
    updates: AtomicU64,
}

impl Holder {
    pub(super) fn new(device: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Relaxed), device, ..Self::default() }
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

    /// The first reason stands.
    pub fn poison(&self, reason: &'static str) {
        _ = self.poison.set(reason);
    }

    /// Has [`poison_order`](Self::poison_order) set `is_broken` too.
    pub fn share_order(&self, is_broken: &Arc<atomic::AtomicBool>) {
        _ = self.shared_order.set(is_broken.clone());
    }

    pub fn poison_order(&self) {
        self.shared_order.get().inspect(|is_broken| is_broken.store(true, Release));
        self.poison(
            "a replay failed or was aborted, or a wait around it timed out, so replays might \
             overlap: capture the graph again",
        );
    }

    pub fn is_poisoned(&self) -> bool {
        self.poison.get().is_some()
    }

    #[inline(always)]
    pub fn require_unpoisoned(&self) -> Result<()> {
        self.poison.get().map_or(Ok(()), |&reason| Err(Error::poisoned(reason)))
    }

    /// Notes what will prove the updates so far: a mark, or `None` while one is being queued.
    pub fn note_updates(&self, proof: Option<Mark>) {
        self.updates.store(proof.map_or(UNDER_WAY, |mark| mark.0), Release);
    }

    pub fn has_unproven_updates(&self, passed: impl FnOnce(Mark) -> bool) -> bool {
        let proof = self.updates.load(Acquire);
        proof == UNDER_WAY || (proof != 0 && !passed(Mark(proof)))
    }

    /// Called when a task of the device has failed, which may have been part of an update.
    pub fn doubt_updates(&self, passed: impl FnOnce(Mark) -> bool) {
        if self.has_unproven_updates(passed) {
            self.poison(
                "a task failed on the device while an update of this graph was pending, so its \
                 task groups may hold old launches: capture the graph again",
            );
        }
    }

    /// Marks a replay, unless a guard or sleeping memory is in its way.
    #[inline(always)]
    pub fn mark_replay(self: &Arc<Self>, epoch: &Epoch<'_>, ledger: &Ledger) -> Result<()> {
        // A graph that has the open epoch's mark is in the roster, and stays there.
        if self.is_gated.load(Acquire) || self.latest.load(Relaxed) != epoch.mark().0 {
            self.enrol(epoch.mark(), ledger)?;
        }
        epoch.note_unstoppable();
        Ok(())
    }

    /// A guard enters the roster and then looks for replays, so under its lock one sees the other.
    #[inline(never)]
    fn enrol(self: &Arc<Self>, mark: Mark, ledger: &Ledger) -> Result<()> {
        let mut roster = ledger.roster.lock();
        roster.admit(self)?;
        self.replays.add(mark, ledger);
        self.latest.store(mark.0, Relaxed);
        roster.activate(self, ledger);
        Ok(())
    }
}
