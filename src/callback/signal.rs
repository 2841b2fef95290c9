//! What a future shares with the callback that wakes it.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};
use std::task::Waker;

use parking_lot::Mutex;

use super::registry::Closure;
use crate::ledger::{AbortWatcher, Ledger, Queue};
use crate::logging::log;

thread_local! {
    static WAKING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a callback that exists only to wake a future.
pub(super) fn is_waking() -> bool {
    WAKING.get()
}

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Reached,
    Discarded,
}

enum State {
    Waiting(Option<Waker>),
    Ended(Outcome),
}

pub(super) struct Signal {
    /// Wakers are user code, so none is cloned, woken or dropped under this lock.
    state: Mutex<State>,
    /// The stream that waits for an event on the future's behalf.
    helper: Option<Weak<Queue>>,
    source_aborted: AtomicBool,
}

impl Signal {
    pub fn new(helper: Option<&Arc<Queue>>) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::new(State::Waiting(None)),
            helper: helper.map(Arc::downgrade),
            source_aborted: AtomicBool::new(false),
        })
    }

    /// Ends the wait if `source`, the stream whose work is awaited, is aborted.
    pub fn watch(self: &Arc<Self>, source: &Queue) {
        source.watch(Arc::<Self>::downgrade(self));
    }

    /// The callback that ends the wait, by running or by being dropped.
    pub fn trigger(self: &Arc<Self>) -> Closure {
        let trigger = Trigger(self.clone());
        Box::new(move || trigger.fire())
    }

    pub fn outcome_or_wake(&self, waker: &Waker) -> Option<Outcome> {
        let mut waker = Some(waker.clone());
        let mut state = self.state.lock();
        match &mut *state {
            State::Ended(outcome) => return Some(*outcome),
            State::Waiting(known) => std::mem::swap(known, &mut waker),
        }
        None
    }

    pub fn source_was_aborted(&self) -> bool {
        self.source_aborted.load(SeqCst)
    }

    /// Frees the helper from a wait whose record may have been discarded.
    pub fn abort_helper(&self, ledger: &Ledger) {
        if let Some(helper) = self.helper.as_ref().and_then(Weak::upgrade)
            && let Err(error) = ledger.abort(&helper)
        {
            log!(Warn, "could not abort the stream that awaits an event: {error}");
        }
    }

    /// The first outcome stands.
    fn end(&self, outcome: Outcome) {
        let mut state = self.state.lock();
        let State::Waiting(waker) = &mut *state else {
            return;
        };
        let waker = waker.take();
        *state = State::Ended(outcome);
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }
}

impl AbortWatcher for Signal {
    fn aborted(&self, ledger: &Ledger) {
        self.source_aborted.store(true, SeqCst);
        self.abort_helper(ledger);
        self.end(Outcome::Discarded);
    }
}

struct Trigger(Arc<Signal>);

impl Trigger {
    fn fire(&self) {
        /// Lowers the flag even if the waker panics.
        struct Lower;
        impl Drop for Lower {
            fn drop(&mut self) {
                WAKING.set(false);
            }
        }
        WAKING.set(true);
        let _lower = Lower;
        // Aborting the helper may have discarded its wait, and so let this run early.
        self.0.end(if self.0.source_was_aborted() { Outcome::Discarded } else { Outcome::Reached });
    }
}

impl Drop for Trigger {
    fn drop(&mut self) {
        self.0.end(Outcome::Discarded);
    }
}
