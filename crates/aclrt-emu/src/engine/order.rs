//! Beginning and ending a task, and the waits that order one lane after another.

use std::mem;
use std::time::{Duration, Instant};

use super::Engine;
use super::clock::LaneId;
use super::finding::FindingKind;
use super::lane::{Queueable, Stage};
use super::shadow::{Access, Mode};
use super::signal::{Recorded, Signal};

impl<T: Queueable> Engine<T> {
    /// Gives a lane's first task its place in time, and says whether this is its first try.
    pub fn begin(&mut self, id: LaneId) -> bool {
        if !matches!(self.lanes[id].stage, Stage::Fresh) {
            return false;
        }
        let began = if self.is_traced() { self.now() } else { 0 };
        let lane = &mut self.lanes[id];
        if let Some(host) = lane.queue.front().and_then(T::host) {
            lane.clock.join_host(host);
        }
        lane.stage = Stage::Begun;
        lane.began = began;
        lane.tick += 1;
        lane.clock.raise(id, lane.tick);
        true
    }

    /// Takes the first task off a lane.
    pub fn end(&mut self, id: LaneId) -> Option<T> {
        self.trace_task(id);
        self.lanes.forget_first(id);
        let lane = &mut self.lanes[id];
        let done = lane.queue.pop_front()?;
        lane.finished += 1;
        self.progress += 1;
        if lane.finished >= lane.awaited {
            lane.awaited = u64::MAX;
            self.hosts_stale = true;
        }
        self.lanes.wake(id);
        Some(done)
    }
}

impl<T> Engine<T> {
    fn report_merge(&mut self, merge: Option<String>) {
        if let Some(message) = merge {
            self.report(FindingKind::MergedRecords, message);
        }
    }

    /// Notes a task's use of a signal, in case that has to outlive the task.
    fn use_signal(&mut self, id: LaneId, signal: &Signal, access: &Access) {
        let mut state = signal.lock();
        if let Some(owner) = state.destroyed {
            let message = format!("{access} runs after its {owner} was destroyed");
            self.report(FindingKind::UseAfterFree, message);
        } else if let Some(uses) = &mut state.uses {
            uses.note(Mode::Read, access, &self.lanes[id].clock);
        }
    }

    pub fn set(&mut self, id: LaneId, signal: &Signal, access: Access) {
        self.use_signal(id, signal, &access);
        let record = Recorded { access, clock: self.lanes[id].clock.clone(), time: self.now() };
        let mut state = signal.lock();
        let merge = state.set(record);
        self.report_merge(merge);
        self.hosts_stale |= state.host_waits;
        for waiter in mem::take(&mut state.waiters) {
            self.lanes.wake(waiter);
        }
    }

    pub fn reset(&mut self, id: LaneId, signal: &Signal, access: Access) {
        let merge = signal.lock().clear(access, &self.lanes[id].clock);
        self.report_merge(merge);
    }

    /// Whether a wait for `signal` passes. If not, the lane is woken when the signal is set.
    pub fn pass(&mut self, id: LaneId, signal: &Signal, access: &Access) -> bool {
        self.use_signal(id, signal, access);
        let mut signal = signal.lock();
        if signal.is_set {
            let merge = signal.pass(access, &mut self.lanes[id].clock);
            self.report_merge(merge);
            if let Some(record) = &signal.record {
                self.trace_arrow(record, id);
            }
        } else if !signal.waiters.contains(&id) {
            signal.waiters.push(id);
        }
        signal.is_set
    }

    /// Whether a lane's first task has waited for `timeout`. If not, the lane is woken by then.
    pub fn has_expired(&mut self, id: LaneId, timeout: Duration) -> bool {
        let deadline = *self.lanes[id].deadline.get_or_insert_with(|| Instant::now() + timeout);
        let expired = Instant::now() >= deadline;
        if !expired {
            self.lanes.timers.insert((deadline, id));
        }
        expired
    }

    /// Whether a wait for a word passes. If not, the lane is woken when the word is written.
    pub fn pass_word(&mut self, id: LaneId, address: usize, holds: impl Fn(u64) -> bool) -> bool {
        let Some(word) = self.memory.words.get_mut(&address) else {
            return false;
        };
        if let Some(writer) = word.satisfied_by(holds) {
            self.lanes[id].clock.join(writer);
            return true;
        }
        if !word.waiters.contains(&id) {
            word.waiters.push(id);
        }
        false
    }
}
