//! Lanes, clocks, memory and races.
//!
//! The engine keeps tasks in lanes and picks among those at random, but does not know what a task
//! is: the layer above runs it, through the engine's accesses and signals. Each task has a vector
//! clock, which its accesses are checked against.

pub(crate) mod access;
pub(crate) mod clock;
pub(crate) mod finding;
pub(crate) mod footprint;
pub(crate) mod lane;
pub(crate) mod loan;
pub(crate) mod memory;
mod order;
mod pages;
pub(crate) mod shadow;
pub(crate) mod signal;
pub(crate) mod store;
mod table;
mod tiling;
pub(crate) mod trace;
pub(crate) mod transfer;

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use clock::{HostView, LaneId};
use finding::{Finding, FindingKind, Findings};
use lane::Lanes;
use memory::Memory;
pub(crate) use table::{Table, is_handle, new_handle};
use trace::{Trace, Tracer};

/// Locks a mutex. A panic is caught at the C boundary and must not take the instance with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The devices of one host, whose lanes hold tasks of type `T`.
pub(crate) struct Engine<T> {
    pub lanes: Lanes<T>,
    pub memory: Memory,
    /// For each device, the others whose memory it may reach.
    pub peers: Vec<BTreeSet<usize>>,
    /// What the host has seen finish.
    pub host: HostView,
    /// Counts finished tasks.
    pub progress: u64,
    /// Something has happened that a blocked host thread may be waiting for.
    pub hosts_stale: bool,
    pub findings: Findings,
    tracer: Tracer,
}

impl<T> Engine<T> {
    pub fn new(devices: usize, seed: u64, trace: Option<Trace>) -> Self {
        Self {
            lanes: Lanes::new(seed),
            memory: Memory::new(devices),
            peers: vec![BTreeSet::new(); devices],
            host: HostView::default(),
            progress: 0,
            hosts_stale: false,
            findings: Findings::default(),
            tracer: Tracer::new(trace),
        }
    }

    pub fn report(&mut self, kind: FindingKind, message: String) {
        self.findings.add(Finding::new(kind, message));
    }

    /// Lets the host see all that a lane has run.
    pub fn observe(&mut self, lane: LaneId) {
        self.host.observe(&self.lanes[lane].clock);
    }
}
