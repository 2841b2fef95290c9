//! Learning, without waiting, which parked objects can be freed.

use std::collections::BTreeSet;

use super::Ledger;
use crate::call::is_confined;
use crate::fork;
use crate::user_code::Quiet;

/// How many backlogged streams one allocation looks at.
const POLLS_PER_ALLOCATION: usize = 2;

impl Ledger {
    /// Learns how far one stream has come, and frees what that allows. `crowded` says that enough
    /// depends on it to justify a progress event.
    pub fn poll(&self, index: usize, crowded: bool) {
        if is_confined() {
            return;
        }
        let _quiet = Quiet::new();
        if let Some(stream) = self.stream(index).filter(|stream| !stream.state.is_poisoned())
            && let Err(error) = stream.poll(crowded)
        {
            stream.errors.put(error);
        }
        self.sweep(self.state(index));
    }

    /// The upkeep that goes with each allocation: a constant amount, in turn over the streams.
    pub fn collect(&self) {
        self.poll_backlog(POLLS_PER_ALLOCATION, |_| true);
    }

    /// Frees all that can be freed without waiting.
    pub fn collect_all(&self) {
        // An object that one stream lets go of may bring another into the backlog.
        let mut polled = BTreeSet::new();
        loop {
            let before = polled.len();
            self.poll_backlog(usize::MAX, |index| polled.insert(index));
            if polled.len() == before {
                return;
            }
        }
    }

    fn poll_backlog(&self, most: usize, mut chosen: impl FnMut(usize) -> bool) {
        if is_confined() || fork::is_child() {
            return;
        }
        let _quiet = Quiet::new();
        self.release_deferred();
        let listed = self.backlog.lock().len();
        for _ in 0..listed.min(most) {
            let Some(index) = self.backlog.lock().pop_front() else {
                return;
            };
            let lot = &self.state(index).parked;
            let crowding = lot.lock().crowding();
            if let Some(crowded) = crowding.filter(|_| chosen(index)) {
                self.poll(index, crowded);
            }
            if lot.lock().relist() {
                self.backlog.lock().push_back(index);
            }
        }
    }

    /// Runs the users' code that was put off. Ends each call that waits, and holds no lock by then.
    pub fn run_user_code(&self) {
        if !is_confined() && !fork::is_child() {
            self.leftovers.clear();
        }
    }

    /// Runs `wait`, and then [that code](Self::run_user_code).
    pub fn waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        let outcome = wait();
        self.run_user_code();
        outcome
    }
}
