//! Running, finishing and discarding tasks.

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use super::State;
use super::access::Toucher;
use super::clock::LaneId;
use super::lane::{Doom, QUEUE_DEPTH, Stage};
use super::op::{Args, Callback, Launch, Op, Task, Wait};
use super::shadow::{Access, Mode};
use super::signal::{Recorded, Signal};
use crate::code::{self, Failure, Outcome, refuse};
use crate::{Finding, FindingKind};

/// Identifies a task that runs outside the lock, and may be discarded meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub lane: LaneId,
    generation: u64,
}

/// What came of trying a task.
pub(crate) enum Step {
    Done,
    Blocked,
    /// The program's own code has to run, outside the lock.
    Kernel {
        launch: Arc<Launch>,
        args: Vec<u8>,
        by: Toucher,
    },
    Callback(Callback),
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Failure::new(code::TASK_FAILED, finding.to_string())
    }
}

impl State {
    /// Tries the first task of a lane.
    pub fn step(&mut self, id: LaneId) -> Step {
        let began = if self.settings.trace.is_some() { self.now() } else { 0 };
        let lane = &mut self.lanes[id];
        let Some(first) = lane.queue.front() else {
            return Step::Blocked;
        };
        let task = first.task.clone();
        let mut doomed = None;
        if matches!(lane.stage, Stage::Fresh) {
            if let Some(host) = &first.host {
                lane.clock.join_host(host);
            }
            lane.stage = Stage::Begun;
            lane.began = began;
            lane.tick += 1;
            lane.clock.raise(id, lane.tick);
            if task.op.can_be_doomed() {
                let launcher = first.launcher.and_then(|stream| self.streams.get(stream));
                let target = launcher.map_or(id, |stream| stream.lane);
                doomed = self.lanes[target].doomed.take().or_else(|| self.doomed.take());
            }
        }
        if let Some(Doom { code, with_callback }) = doomed {
            if let Op::Update { graph, node, .. } = task.op {
                self.spoil_update(graph, node);
            }
            self.raise(id, Failure::new(code, "the test made it fail"), with_callback);
            return Step::Done;
        }
        match self.attempt(id, task) {
            Ok(Step::Done) => self.finish(id, Ok(())),
            Err(failure) => self.raise(id, failure, true),
            Ok(Step::Blocked) => {}
            Ok(outside) => {
                self.lanes[id].stage = Stage::Running;
                self.running += 1;
                return outside;
            }
        }
        Step::Done
    }

    fn attempt(&mut self, id: LaneId, task: Task) -> Outcome<Step> {
        let Task { label, op, issued } = task;
        match op {
            Op::Nothing => {}
            Op::Fail(failure) => return Err(failure),
            Op::Copy(transfer) => self.transfer(&self.toucher(id, label, issued), transfer)?,
            Op::Fill { to, len, pattern } => {
                self.fill(&self.toucher(id, label, issued), to, len, pattern)?
            }
            Op::Launch(launch) => {
                return self.start_kernel(launch, self.toucher(id, label, issued));
            }
            Op::Callback(callback) => {
                // The callback is host code, and may tell any thread that the stream has come this far.
                self.host.observe(&self.lanes[id].clock);
                return Ok(Step::Callback(callback));
            }
            Op::Record { signal, latch, .. } => {
                let access = self.lanes.access(id, label);
                if let Some(latch) = latch {
                    self.set(id, &latch, access.clone());
                }
                self.set(id, &signal, access);
            }
            Op::Wait(wait) => return self.wait(id, &wait, self.lanes.access(id, label)),
            Op::Reset(signal) => {
                let merge =
                    signal.lock().clear(self.lanes.access(id, label), &self.lanes[id].clock);
                self.report_merge(merge);
            }
            Op::WriteValue { address, value } => {
                self.touch_word(&self.toucher(id, label, issued), address, Some(value))?;
            }
            Op::WaitValue { address, value, flag } => {
                self.touch_word(&self.toucher(id, label, issued), address, None)?;
                return Ok(self.wait_value(id, address, value, flag));
            }
            Op::Collective(operation) => {
                return self.run_collective(id, self.toucher(id, label, issued), operation);
            }
            Op::Replay { graph, externals } => {
                let access = self.lanes.access(id, label);
                let done = match self.lanes[id].stage.clone() {
                    Stage::Replaying(done) => done,
                    _ => self.start_replay(id, graph, &externals, &access)?,
                };
                return self.wait(id, &Wait::on(done), access);
            }
            Op::EndReplay { graph, done } => {
                let access = self.lanes.access(id, label);
                self.end_replay(graph, &access);
                self.set(id, &done, access);
            }
            Op::Grouped { graph, node } => {
                let task = self.grouped_task(id, graph, node, None)?;
                return self.attempt(id, task);
            }
            Op::Update { graph, node, with } => {
                drop(self.grouped_task(id, graph, node, Some(&with))?)
            }
        }
        Ok(Step::Done)
    }

    fn start_kernel(&mut self, launch: Arc<Launch>, by: Toucher) -> Outcome<Step> {
        if let Some(binary) = launch.binary {
            let Some(binary) = self.binaries.get_mut(binary) else {
                let message = format!("{} runs after its binary was unloaded", by.access);
                return Err(self.fail_with(FindingKind::UseAfterFree, message));
            };
            binary.uses.note(Mode::Read, &by.access, &by.clock);
        }
        let args = match launch.args {
            Args::Copied(ref bytes) => bytes.clone(),
            Args::Device { address, len } => {
                self.probe(&by, address, len, Mode::Read)?;
                let mut bytes = vec![0; len];
                self.read(&by, address, &mut bytes)?;
                bytes
            }
        };
        Ok(Step::Kernel { launch, args, by })
    }

    fn report_merge(&mut self, merge: Option<String>) {
        if let Some(message) = merge {
            self.report(FindingKind::MergedRecords, message);
        }
    }

    /// Notes a task's use of a signal, in case that is a notify.
    fn use_signal(&mut self, id: LaneId, signal: &Signal, access: &Access) {
        let mut state = signal.lock();
        if state.destroyed {
            self.report(
                FindingKind::UseAfterFree,
                format!("{access} runs after its notify was destroyed"),
            );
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

    fn wait(&mut self, id: LaneId, wait: &Wait, access: Access) -> Outcome<Step> {
        self.use_signal(id, &wait.signal, &access);
        let mut signal = wait.signal.lock();
        if signal.is_set {
            let merge = signal.pass(&access, &mut self.lanes[id].clock);
            self.report_merge(merge);
            if let Some(record) = &signal.record {
                self.trace_arrow(record, id);
            }
            if wait.resets {
                let merge = signal.clear(access, &self.lanes[id].clock);
                self.report_merge(merge);
            }
            return Ok(Step::Done);
        }
        if let Some(timeout) = wait.timeout {
            let deadline = *self.lanes[id].deadline.get_or_insert_with(|| Instant::now() + timeout);
            if Instant::now() >= deadline {
                refuse!(code::TASK_TIMEOUT, "nothing released the wait within {timeout:?}");
            }
            self.lanes.timers.insert((deadline, id));
        }
        if !signal.waiters.contains(&id) {
            signal.waiters.push(id);
        }
        Ok(Step::Blocked)
    }

    fn wait_value(&mut self, id: LaneId, address: usize, value: u64, flag: u32) -> Step {
        let Some(word) = self.memory.words.get_mut(&address) else {
            return Step::Blocked;
        };
        let holds = |current: u64| match flag {
            // The device's comparison is a signed one.
            0 => current.cast_signed() >= value.cast_signed(),
            1 => current == value,
            2 => current & value != 0,
            _ => !(current | value) != 0,
        };
        if let Some(writer) = word.satisfied_by(holds) {
            self.lanes[id].clock.join(writer);
            return Step::Done;
        }
        if !word.waiters.contains(&id) {
            word.waiters.push(id);
        }
        Step::Blocked
    }

    pub fn ticket(&self, lane: LaneId) -> Ticket {
        Ticket { lane, generation: self.lanes[lane].generation }
    }

    pub fn is_current(&self, ticket: Ticket) -> bool {
        !self.closed && self.lanes[ticket.lane].generation == ticket.generation
    }

    /// Takes the first task off a lane.
    pub fn finish(&mut self, id: LaneId, outcome: Outcome) {
        self.trace_task(id);
        self.forget_first(id);
        let lane = &mut self.lanes[id];
        let Some(done) = lane.queue.pop_front() else {
            return;
        };
        lane.finished += 1;
        self.progress += 1;
        if lane.finished >= lane.awaited
            || lane.queue.len() == QUEUE_DEPTH - 1
            || self.watch_every_task > 0
        {
            lane.awaited = u64::MAX;
            self.hosts_stale = true;
        }
        let site = lane.site;
        self.lanes.wake(id);
        if let Err(Failure { code, message }) = outcome {
            let message = format!("{} on {site} failed: {message}", done.task.label);
            match done.launcher.map(|stream| self.streams.get(stream)) {
                None => self.fail(id, Failure::new(code, message)),
                Some(Some(stream)) => {
                    self.fail(stream.lane, Failure::new(code::MODEL_EXECUTE, message))
                }
                Some(None) => {}
            }
        }
    }

    fn forget_first(&mut self, id: LaneId) {
        self.lanes[id].stage = Stage::Fresh;
        if let Some(deadline) = self.lanes[id].deadline.take() {
            self.lanes.timers.remove(&(deadline, id));
        }
    }

    fn fail(&mut self, id: LaneId, failure: Failure) {
        let context = self.lanes[id].context;
        if !self.contexts[context].stops_on_failure {
            self.lanes[id].error = Some(failure);
            return;
        }
        self.contexts[context].failure.get_or_insert(failure);
        for stream in self.contexts[context].streams.clone() {
            self.discard(self.streams[stream].lane);
        }
    }

    /// Throws away a lane's work, running or queued, with any replay that it has started.
    pub fn discard(&mut self, id: LaneId) {
        let replaying = matches!(self.lanes[id].stage, Stage::Replaying(_));
        self.forget_first(id);
        let lane = &mut self.lanes[id];
        let queue = mem::take(&mut lane.queue);
        lane.finished += queue.len() as u64;
        lane.generation += 1;
        self.hosts_stale = true;

        for (position, queued) in queue.into_iter().enumerate() {
            match queued.task.op {
                Op::Record { signal, .. } => signal.lock().lost = true,
                Op::Collective(_) => self.collectives.withdraw(id),
                Op::Replay { graph, .. } => {
                    self.cancel_replay(id, graph, replaying && position == 0);
                }
                Op::EndReplay { graph, done } => {
                    let access = self.lanes.access(id, queued.task.label);
                    self.end_replay(graph, &access);
                    self.set(id, &done, access);
                }
                _ => {}
            }
        }
    }

    /// Discards a lane's work, after which the host may take it as over.
    pub fn abort(&mut self, id: LaneId) {
        self.discard(id);
        self.host.observe(&self.lanes[id].clock);
    }
}
