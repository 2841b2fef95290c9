//! What a lane can wait for: a signal, or a word of device memory.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use super::clock::{Clock, LaneId};
use super::lock;
use super::shadow::{Access, History};

/// A flag that a record sets and a reset clears. It is only ever locked under the instance's lock.
#[derive(Clone, Default)]
pub(crate) struct Signal(Arc<Mutex<SignalState>>);

impl Signal {
    pub fn lock(&self) -> MutexGuard<'_, SignalState> {
        lock(&self.0)
    }
}

/// A record that has run.
#[derive(Clone)]
pub(crate) struct Recorded {
    pub access: Access,
    pub clock: Clock,
    /// Nanoseconds since the instance started.
    pub time: u64,
}

#[derive(Default)]
pub(crate) struct SignalState {
    /// The record that set it. A reset leaves this, since the host cannot see resets.
    pub record: Option<Recorded>,
    pub is_set: bool,
    /// Its record was discarded by an abort, so the host finds it finished and waits never do.
    pub lost: bool,
    pub waiters: Vec<LaneId>,
    pub host_waits: bool,
    /// If it has to outlive the tasks that use it, those tasks.
    pub uses: Option<History>,
    /// What it belonged to, once that has been destroyed.
    pub destroyed: Option<&'static str>,
    /// The latest record that found it set already.
    repeat: Option<Access>,
    waited: bool,
    /// The latest reset that ended a record which had been waited for.
    reset: Option<Access>,
}

impl SignalState {
    /// Each of these three gives the reason if two records can merge, in this order or another.
    pub fn set(&mut self, record: Recorded) -> Option<String> {
        let this = &record.access;
        let early = self.reset.take().filter(|reset| !record.clock.knows(reset.moment));
        let merge = early.map(|reset| {
            format!("{this} is not ordered after {reset}, which ends the previous record, so the reset can erase both")
        });
        if self.is_set {
            self.repeat = Some(record.access);
        } else {
            self.is_set = true;
            self.record = Some(record);
        }
        merge
    }

    pub fn pass(&mut self, wait: &Access, clock: &mut Clock) -> Option<String> {
        let first = self.record.as_ref()?;
        clock.join(&first.clock);
        self.waited = true;
        let second = self.repeat.take_if(|second| !clock.knows(second.moment))?;
        let first = &first.access;
        Some(format!(
            "{first} and {second} have no reset between them, so {wait} passes on the first alone"
        ))
    }

    pub fn clear(&mut self, reset: Access, clock: &Clock) -> Option<String> {
        self.is_set = false;
        let erased = self.repeat.take().filter(|second| !clock.knows(second.moment));
        if !mem::take(&mut self.waited) {
            return None;
        }
        let merge = erased.map(|second| {
            format!("{second} is not ordered after {reset}, which ends the previous record, so the reset can erase both")
        });
        self.reset = Some(reset);
        merge
    }
}

/// A word that value tasks use, with its latest values and the clocks of their writers.
pub(crate) struct Word {
    values: VecDeque<(u64, Clock)>,
    pub waiters: Vec<LaneId>,
}

impl Word {
    const REMEMBERED: usize = 32;

    pub fn new(value: u64, clock: Clock) -> Self {
        Self { values: VecDeque::from([(value, clock)]), waiters: Vec::new() }
    }

    /// Notes a write, and gives the lanes to wake.
    pub fn written(&mut self, value: u64, clock: Clock) -> Vec<LaneId> {
        if self.values.len() == Self::REMEMBERED {
            self.values.pop_front();
        }
        self.values.push_back((value, clock));
        mem::take(&mut self.waiters)
    }

    /// The write since which the condition has held. A wait might have passed before later ones.
    pub fn satisfied_by(&self, condition: impl Fn(u64) -> bool) -> Option<&Clock> {
        let holding = self.values.iter().rev().take_while(|(value, _)| condition(*value));
        holding.last().map(|(_, clock)| clock)
    }
}

/// A limited supply of ids.
#[derive(Clone, Default)]
pub(crate) struct IdPool(Arc<Mutex<Ids>>);

#[derive(Default)]
struct Ids {
    made: u32,
    free: VecDeque<u32>,
}

/// An id, which returns to its pool when the last task or object that holds it goes.
pub(crate) struct Slot {
    pub id: u32,
    pool: IdPool,
}

impl IdPool {
    pub fn in_use(&self) -> usize {
        let ids = lock(&self.0);
        ids.made as usize - ids.free.len()
    }

    pub fn take(&self, limit: usize) -> Option<Arc<Slot>> {
        let mut ids = lock(&self.0);
        // Keeping some ids free makes an id differ from the one that was just given back.
        let id = if ids.free.len() < 16 && (ids.made as usize) < limit {
            ids.made += 1;
            ids.made - 1
        } else {
            ids.free.pop_front()?
        };
        Some(Arc::new(Slot { id, pool: self.clone() }))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.pool.0).free.push_back(self.id);
    }
}
