//! What the futures on one piece of work share with the callback that wakes them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::{mem, thread};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::registry::Closure;
use crate::device::{Awaited, Device};
use crate::error::{Error, Failure, Result};
use crate::ledger::{AbortWatcher, Ledger, Mark, RawStream, StreamState};
use crate::user_code::{Quiet, discard_panic};

thread_local! {
    static WAKING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a callback that exists only to wake futures.
pub(super) fn is_waking() -> bool {
    WAKING.get()
}

#[derive(Clone, Default)]
pub(super) enum Phase {
    #[default]
    Waiting,
    /// The work has ended.
    Reached,
    /// And a thread is asking the runtime whether it succeeded.
    Examining,
    /// And the ledger knows.
    Examined,
    Discarded,
    Failed(Failure),
    /// A call failed without a code, for this reason.
    Refused(String),
}

impl Phase {
    pub fn after(error: &Error) -> Self {
        match error {
            Error::Runtime(failure) => Self::Failed(failure.clone()),
            _ => Self::Refused(error.to_string()),
        }
    }
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// By the future's number.
    wakers: BTreeMap<u64, Waker>,
    /// How many futures there have been, and how many are left.
    futures: (u64, usize),
    is_watched: bool,
}

pub(super) struct Signal {
    /// Wakers are users' code, so none is cloned, woken or dropped under this lock.
    state: Mutex<State>,
    /// What the callback's start proves passed. Not set for a foreign record.
    pub mark: OnceLock<Mark>,
    /// The callback's own mark.
    pub callback: OnceLock<Mark>,
    device: usize,
    /// The count of failures at the start.
    since: u64,
    /// The streams whose abort discards the work, with their counts of aborts.
    carriers: SmallVec<[(Arc<StreamState>, u64); 2]>,
}

impl Signal {
    /// A signal for work on `carriers`, each with its count of aborts before that was queued.
    pub fn new(device: &Device, carriers: &[(&RawStream, u64)]) -> Arc<Self> {
        let signal = Arc::new(Self {
            state: Mutex::default(),
            mark: OnceLock::new(),
            callback: OnceLock::new(),
            device: device.index(),
            since: device.ledger().failures.count(),
            carriers: carriers
                .iter()
                .map(|&(stream, aborts)| (stream.state.clone(), aborts))
                .collect(),
        });
        carriers.iter().for_each(|(stream, _)| stream.watch(Arc::<Self>::downgrade(&signal)));
        if signal.was_aborted() {
            signal.end(Phase::Discarded);
        }
        signal
    }

    fn was_aborted(&self) -> bool {
        self.carriers.iter().any(|(stream, aborts)| stream.was_aborted_since(*aborts))
    }

    /// The callback that ends the wait, by running or by being dropped.
    pub fn trigger(self: &Arc<Self>) -> Closure {
        let trigger = Trigger(self.clone());
        Box::new(move || trigger.fire())
    }

    /// A number for one more future.
    pub fn join(&self) -> u64 {
        let mut state = self.state.lock();
        state.futures = (state.futures.0 + 1, state.futures.1 + 1);
        state.futures.0
    }

    pub fn leave(&self, future: u64) {
        let mut state = self.state.lock();
        state.futures.1 -= 1;
        let waker = state.wakers.remove(&future);
        drop(state);
        drop(waker);
    }

    pub fn has_futures(&self) -> bool {
        self.state.lock().futures.1 > 0
    }

    /// Gives the phase, and has `waker` woken when that changes.
    pub fn phase(&self, future: u64, waker: &Waker) -> Phase {
        let waker = waker.clone();
        let mut state = self.state.lock();
        let (earlier, phase) = (state.wakers.insert(future, waker), state.phase.clone());
        drop(state);
        drop(earlier);
        phase
    }

    /// Says whether this is the first call.
    pub fn claim_watch(&self) -> bool {
        !mem::replace(&mut self.state.lock().is_watched, true)
    }

    /// Says whether the caller is the one to examine the work.
    pub fn claim_examination(&self) -> bool {
        let phase = &mut self.state.lock().phase;
        let is_first = matches!(phase, Phase::Reached);
        if is_first {
            *phase = Phase::Examining;
        }
        is_first
    }

    pub fn conclude_examination(&self, outcome: &Result<()>) {
        self.state.lock().phase = outcome.as_ref().map_or_else(Phase::after, |()| Phase::Examined);
    }

    /// Fails if the work may depend on a failed task.
    pub fn check(&self, ledger: &Ledger) -> Result<()> {
        match self.mark.get() {
            Some(&mark) => ledger.failures.check(mark),
            None => ledger.failures.check_device(self.device, self.since),
        }
    }

    /// Ends the wait, and says whether it had not ended before. Wakes nobody.
    pub fn end(&self, outcome: Phase) -> bool {
        let phase = &mut self.state.lock().phase;
        let is_first = matches!(phase, Phase::Waiting);
        if is_first {
            *phase = outcome;
        }
        is_first
    }

    /// Notes that the stream has come to the end of the work. An abort may have discarded a part.
    fn reach(&self) -> bool {
        self.end(if self.was_aborted() { Phase::Discarded } else { Phase::Reached })
    }

    fn discard(&self) {
        if !self.end(Phase::Discarded) {
            return;
        }
        let wakers = mem::take(&mut self.state.lock().wakers);
        let (wakers, is_locked) = (Arc::new(wakers), Quiet::is_active());
        let copy = wakers.clone();
        // Putting this off until the thread's next wait could leave the futures asleep for ever.
        let hand_over = || thread::Builder::new().spawn(move || wake_all(&copy)).is_ok();
        if !(wakers.is_empty() || is_locked && hand_over()) {
            discard_panic(|| wake_all(&wakers));
        }
    }
}

/// Wakes all of them, and then goes on with the first panic.
fn wake_all(wakers: &BTreeMap<u64, Waker>) {
    let woken = wakers.values().map(|waker| catch_unwind(AssertUnwindSafe(|| waker.wake_by_ref())));
    let first = woken.filter_map(Result::err).reduce(|first, next| {
        discard_panic(|| drop(next));
        first
    });
    if let Some(payload) = first {
        resume_unwind(payload);
    }
}

impl AbortWatcher for Signal {
    fn aborted(&self) {
        self.discard();
    }
}

impl Awaited for Signal {
    fn is_awaited(&self) -> bool {
        let state = self.state.lock();
        matches!(state.phase, Phase::Waiting) && !state.wakers.is_empty()
    }

    fn target(&self) -> Option<Mark> {
        self.mark.get().or(self.callback.get()).copied()
    }

    fn inspect(&self, ledger: &Ledger, nudged: &Result<()>) -> bool {
        let is_blamed = match self.mark.get() {
            // A later failure can keep the callback from running.
            Some(&mark) if ledger.passed(mark) => return self.reach(),
            Some(&mark) => ledger.failures.is_blamed(mark),
            None => ledger.failures.count() > self.since,
        };
        let stopped = nudged.as_ref().err().and_then(Error::task_failure);
        is_blamed || stopped.is_some_and(|failure| self.end(Phase::Failed(failure.clone())))
    }

    fn wake(&self) {
        let wakers = mem::take(&mut self.state.lock().wakers);
        wake_all(&wakers);
    }
}

struct Trigger(Arc<Signal>);

impl Trigger {
    fn fire(&self) {
        self.0.reach();
        WAKING.set(true);
        let woken = catch_unwind(AssertUnwindSafe(|| self.0.wake()));
        WAKING.set(false);
        // It is reported like that of any callback.
        woken.unwrap_or_else(|payload| resume_unwind(payload));
    }
}

impl Drop for Trigger {
    fn drop(&mut self) {
        self.0.discard();
    }
}
