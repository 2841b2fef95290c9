//! Who may still be using what, and whether their work succeeded.
//!
//! Each stream counts epochs in its [`StreamState`]. Under the stream's lock, queueing work stamps
//! each resource with the open epoch's [`Mark`] and then calls the runtime. A synchronize, a query
//! or an event record closes the epoch under the same lock, so all the work that bears its mark has
//! reached the runtime; when the runtime confirms that point, the mark is *passed*. Nothing is
//! freed, and no pinned memory is lent to the host, until its marks are passed. `docs/safety.md`
//! has the whole argument.

mod abort;
mod expiry;
mod failure;
mod holder;
mod marks;
#[cfg(test)]
mod model;
mod names;
mod object;
mod parking;
mod progress;
mod raw;
mod records;
mod roster;
mod state;
mod sync;
mod upkeep;
mod usage;
mod verdict;
mod wait;
mod weak_list;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

pub(crate) use abort::AbortWatcher;
pub(crate) use expiry::safe_until;
pub(crate) use failure::Failures;
pub(crate) use holder::Holder;
pub(crate) use marks::{Mark, Marks, Pending};
pub(crate) use names::Kind;
pub(crate) use object::{Heap, Object};
pub(crate) use parking::{Keeper, is_crowd};
pub(crate) use raw::{RawStream, Role, StreamSpec, Unreported};
pub(crate) use records::Proof;
pub(crate) use state::{Epoch, StreamState};
pub(crate) use usage::{Gate, HostUsage, Loan, Usage};
pub(crate) use wait::{Stall, poisoned_stream};

use self::expiry::Expiries;
use self::names::Names;
use self::parking::{Deferred, Item};
use self::roster::Roster;
use self::sync::Mutex;
use crate::error::{Error, Result};
use crate::fork;
use crate::user_code::Leftovers;

/// The streams of one runtime, across its devices, and what is parked on them.
#[derive(Default)]
pub(crate) struct Ledger {
    states: boxcar::Vec<Arc<StreamState>>,
    /// The streams on which something is parked, in the order in which to poll them.
    backlog: Mutex<VecDeque<usize>>,
    deferred: Arc<Deferred>,
    roster: Mutex<Roster>,
    /// Some stream does not [report failures](RawStream::reports_failures).
    has_silent_devices: AtomicBool,
    pub failures: Arc<Failures>,
    pub names: Arc<Names>,
    pub expiries: Expiries,
    pub leftovers: Arc<Leftovers>,
}

impl Ledger {
    #[inline]
    pub fn passed(&self, mark: Mark) -> bool {
        self.state(mark.stream()).passed(mark)
    }

    /// The counters of the stream that made `mark`.
    pub fn state_of(&self, mark: Mark) -> &Arc<StreamState> {
        &self.states[mark.stream()]
    }

    #[inline]
    fn state(&self, index: usize) -> &StreamState {
        &self.states[index]
    }

    fn has_silent_devices(&self) -> bool {
        self.has_silent_devices.load(Relaxed)
    }

    fn stream(&self, index: usize) -> Option<Arc<RawStream>> {
        self.state(index).raw.lock().clone()
    }

    /// The stream that made `mark`, unless the mark is passed.
    pub fn stream_of(&self, mark: Mark) -> Result<Option<Arc<RawStream>>> {
        // Fetched before the check: until the mark is passed, this is the stream that made it.
        match self.stream(mark.stream()) {
            _ if self.passed(mark) => Ok(None),
            Some(stream) if !stream.state.is_poisoned() => Ok(Some(stream)),
            _ => Err(poisoned_stream()),
        }
    }

    pub fn streams(&self) -> impl Iterator<Item = Arc<RawStream>> {
        self.states.iter().filter_map(|(_, state)| state.raw.lock().clone())
    }

    fn take_stream(&self, index: usize) -> Option<Arc<RawStream>> {
        self.state(index).raw.lock().take()
    }

    fn claim_state(&self) -> Result<Arc<StreamState>> {
        let mut states = self.states.iter().map(|(_, state)| state);
        if let Some(state) = states.find(|state| state.vacant.swap(false, AcqRel)) {
            return Ok(state.clone());
        }
        let too_many = || Error::invalid(format!("at most {} streams can exist", marks::STREAMS));
        if self.states.count() >= marks::STREAMS {
            return Err(too_many());
        }
        // Another thread may have taken the last index since the check.
        match self.states.push_with(|index| Arc::new(StreamState::new(index))) {
            index if index < marks::STREAMS => Ok(self.states[index].clone()),
            _ => Err(too_many()),
        }
    }

    /// Gives a stream an index.
    pub fn admit(&self, spec: StreamSpec) -> Result<Arc<RawStream>> {
        let state = self.claim_state()?;
        state.take_progress_request();
        state.last.clear();
        self.has_silent_devices.fetch_or(!spec.reports_failures, Relaxed);
        let stream = Arc::new(RawStream::new(state, Arc::downgrade(&self.deferred), spec));
        self.failures.admit(&stream);
        *stream.state.raw.lock() = Some(stream.clone());
        Ok(stream)
    }

    /// Destroys a stream once it is idle, which is when the runtime would not block on it.
    pub fn retire_stream(&self, stream: &RawStream) {
        if fork::is_child() {
            return;
        }
        let mark = stream.state.open();
        stream.retire();
        self.failures.note_dropped(stream);
        self.park(Item::Stream(mark.stream()), Pending::from_slice(&[mark]));
        self.poll(mark.stream(), false);
    }

    /// Lets go of a dropped stream whose work has all ended.
    fn release_stream(&self, index: usize) {
        let Some(stream) = self.stream(index) else {
            return;
        };
        // This is the last chance to hear what only a synchronize says.
        let (state, latest) = (&stream.state, stream.state.latest());
        let is_silent = !stream.reports_failures && stream.role == Role::User;
        if state.first_unsynchronized() <= latest
            && (is_silent
                || self.failures.has_blamed_work(&stream)
                || self.expiries.bear_on(latest))
            && !stream.is_adopted()
            && let Err(error) = self.ask(&stream, || stream.query())
        {
            stream.errors.put(error);
        }
        if self.expiries.is_used() {
            self.expiries.settle(state.open());
        }
        self.failures.release(&stream);
        state.note_synchronized(Mark(state.open().0 - 1));
        drop(self.take_stream(index));
    }

    /// Enters a graph that is about to be captured on `device`.
    pub fn new_holder(&self, device: usize) -> Arc<Holder> {
        let holder = Arc::new(Holder::new(device));
        self.failures.add_graph(&holder);
        self.roster.lock().activate(&holder, self);
        holder
    }

    /// Frees what it can without waiting, and leaks the rest. For when no handle is left.
    pub fn abandon(&self) {
        self.collect_all();
        for stream in self.streams() {
            stream.state.poison();
            self.sweep(&stream.state);
        }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        if !fork::is_child() {
            self.abandon();
            self.leftovers.clear();
        }
    }
}
