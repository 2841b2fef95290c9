//! The thread that looks after futures while nothing else would.
//!
//! A future waits for a host callback. After a failed task that callback may never run, and the
//! runtime may not even notice the failure until some thread waits. So while futures are pending,
//! this thread makes a short wait once a second, and ends those whose work has failed.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, RwLock, RwLockReadGuard};

use super::Shared;
use crate::error::Result;
use crate::ledger::{Ledger, Mark};
use crate::user_code::{Quiet, discard_panic, log};

const PERIOD: Duration = Duration::from_secs(1);

/// What futures wait for.
pub(crate) trait Awaited: Send + Sync {
    /// Whether some future is still waiting.
    fn is_awaited(&self) -> bool;
    /// The work to [nudge](Ledger::nudge).
    fn target(&self) -> Option<Mark>;
    /// Says whether to wake the futures: the work may have failed, or `nudged` shows that the device
    /// has stopped.
    fn inspect(&self, ledger: &Ledger, nudged: &Result<()>) -> bool;
    fn wake(&self);
}

#[derive(Default)]
pub(crate) struct Watchdog {
    state: Mutex<State>,
    alerted: Condvar,
    /// Shared by the crate's threads while they use the runtime.
    busy: RwLock<()>,
}

#[derive(Default)]
struct State {
    /// In the order of their first polls.
    awaited: Vec<Weak<dyn Awaited>>,
    is_running: bool,
    is_alerted: bool,
}

impl Watchdog {
    /// Looks after `awaited` for as long as it is awaited. The caller checks for earlier failures.
    pub fn watch(shared: &Arc<Shared>, awaited: Weak<dyn Awaited>) -> std::io::Result<()> {
        let mut state = shared.watchdog.state.lock();
        if !state.is_running {
            let (watchdog, shared) = (shared.watchdog.clone(), Arc::downgrade(shared));
            thread::Builder::new()
                .name("aclrt watchdog".into())
                .spawn(move || watchdog.run(&shared))?;
            state.is_running = true;
        }
        state.awaited.push(awaited);
        Ok(())
    }

    /// Says that a failure was booked.
    pub fn alert(&self) {
        self.state.lock().is_alerted = true;
        self.alerted.notify_one();
    }

    /// Keeps a shutdown waiting while a thread that has no handle uses the runtime.
    pub fn hold_shutdown(&self) -> RwLockReadGuard<'_, ()> {
        self.busy.read_recursive()
    }

    /// Waits until no such thread does.
    pub fn outlast(&self) {
        drop(self.busy.write());
    }

    fn run(&self, shared: &Weak<Shared>) {
        while let Some((awaited, is_alerted)) = self.next_round() {
            let mut nudged = BTreeMap::new();
            let due = self.round(shared, awaited, is_alerted, &mut nudged);
            for error in nudged.into_values().filter_map(Result::err) {
                log!(Debug, "a wait for the work of a future gave: {error}");
            }
            due.into_iter().for_each(|awaited| discard_panic(|| awaited.wake()));
        }
    }

    /// Sleeps, and gives what is still awaited. `None` ends the thread.
    fn next_round(&self) -> Option<(Vec<Weak<dyn Awaited>>, bool)> {
        let mut state = self.state.lock();
        self.alerted.wait_while_for(&mut state, |state| !state.is_alerted, PERIOD);
        state.awaited.retain(|awaited| awaited.strong_count() > 0);
        state.is_running = !state.awaited.is_empty();
        let is_alerted = std::mem::take(&mut state.is_alerted);
        state.is_running.then(|| (state.awaited.clone(), is_alerted))
    }

    /// Gives those to wake. `nudged` gets each stream's answer.
    fn round(
        &self,
        shared: &Weak<Shared>,
        awaited: Vec<Weak<dyn Awaited>>,
        is_alerted: bool,
        nudged: &mut BTreeMap<usize, Result<()>>,
    ) -> Vec<Arc<dyn Awaited>> {
        let mut awaited: Vec<_> = awaited.iter().filter_map(Weak::upgrade).collect();
        let _busy = self.hold_shutdown();
        let _quiet = Quiet::new();
        let Some(shared) = shared.upgrade() else {
            return Vec::new();
        };
        awaited.retain(|awaited| {
            let Some(target) = awaited.target().filter(|_| awaited.is_awaited()) else {
                return false;
            };
            // Once for each stream.
            let nudge = || if is_alerted { Ok(()) } else { shared.ledger.nudge(target) };
            awaited.inspect(&shared.ledger, nudged.entry(target.stream()).or_insert_with(nudge))
        });
        awaited
    }
}
