//! Running, finishing and discarding tasks.

use std::sync::Arc;

use super::op::{Args, Callback, Doom, Launch, Op, QUEUE_DEPTH, Task, Wait};
use crate::api::State;
use crate::api::library::Job;
use crate::code::{self, Failure, Outcome, refuse};
use crate::engine::access::Toucher;
use crate::engine::clock::LaneId;
use crate::engine::lane::{Stage, Ticket};
use crate::engine::shadow::{Access, Mode};
use crate::{Finding, FindingKind};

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

impl Job for Launch {
    fn attempt(self: Arc<Self>, state: &mut State, _: LaneId, by: Toucher) -> Outcome<Step> {
        state.start_kernel(self, by)
    }

    fn launch(&self) -> Option<&Launch> {
        Some(self)
    }
}

impl State {
    /// Tries the first task of a lane.
    pub fn step(&mut self, id: LaneId) -> Step {
        let lane = &self.lanes[id];
        let Some(first) = lane.queue.front() else {
            return Step::Blocked;
        };
        let (task, own, launcher) = (first.task.clone(), lane.owner, first.launcher);
        let mut doomed = None;
        if self.begin(id) && task.op.can_be_doomed() {
            let target = launcher.filter(|&stream| self.streams.get(stream).is_some());
            doomed =
                self.streams[target.unwrap_or(own)].doomed.take().or_else(|| self.doomed.take());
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
            Op::Copy(transfer) => {
                let by = self.toucher(id, label, issued);
                self.transfer(&by, transfer)?
            }
            Op::Fill { to, len, pattern } => {
                let by = self.toucher(id, label, issued);
                self.fill(&by, to, len, pattern)?
            }
            Op::Reduce(reduce) => {
                let by = self.toucher(id, label, issued);
                self.run_reduce(&by, reduce)?
            }
            Op::Job(job) => {
                let by = self.toucher(id, label, issued);
                return job.attempt(self, id, by);
            }
            Op::Callback(callback) => {
                // The callback is host code, and may tell any thread that the stream has come this far.
                self.observe(id);
                return Ok(Step::Callback(callback));
            }
            Op::Report { callback, blocks } => return Ok(self.post(id, callback, blocks)),
            Op::Record { signal, latch, .. } => {
                let access = self.lanes.access(id, label);
                if let Some(latch) = latch {
                    self.set(id, &latch, access.clone());
                }
                self.set(id, &signal, access);
            }
            Op::Wait(wait) => return self.wait(id, &wait, self.lanes.access(id, label)),
            Op::Reset(signal) => {
                let access = self.lanes.access(id, label);
                self.reset(id, &signal, access);
            }
            Op::WriteValue { address, value } => {
                let by = self.toucher(id, label, issued);
                self.touch_word(&by, address, Some(value))?;
            }
            Op::WaitValue { address, value, flag } => {
                let by = self.toucher(id, label, issued);
                self.touch_word(&by, address, None)?;
                return Ok(self.wait_value(id, address, value, flag));
            }
            Op::Replay { graph, externals } => {
                let access = self.lanes.access(id, label);
                let done = match self.lanes[id].stage.clone() {
                    Stage::Joining(done) => done,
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
            Args::Device { address, len, .. } => {
                self.probe(&by, address, len, Mode::Read)?;
                let mut bytes = vec![0; len];
                self.read(&by, address, &mut bytes)?;
                bytes
            }
        };
        Ok(Step::Kernel { launch, args, by })
    }

    fn wait(&mut self, id: LaneId, wait: &Wait, access: Access) -> Outcome<Step> {
        if self.pass(id, &wait.signal, &access) {
            if wait.resets {
                self.reset(id, &wait.signal, access);
            }
            return Ok(Step::Done);
        }
        if let Some(timeout) = wait.timeout.filter(|&timeout| self.has_expired(id, timeout)) {
            refuse!(code::TASK_TIMEOUT, "nothing released the wait within {timeout:?}");
        }
        Ok(Step::Blocked)
    }

    fn wait_value(&mut self, id: LaneId, address: usize, value: u64, flag: u32) -> Step {
        let holds = |current: u64| match flag {
            // The device's comparison is a signed one.
            0 => current.cast_signed() >= value.cast_signed(),
            1 => current == value,
            2 => current & value != 0,
            _ => !(current | value) != 0,
        };
        if self.pass_word(id, address, holds) { Step::Done } else { Step::Blocked }
    }

    pub fn is_current(&self, ticket: Ticket) -> bool {
        !self.closed && self.lanes.honours(ticket)
    }

    /// Takes the first task off a lane.
    pub fn finish(&mut self, id: LaneId, outcome: Outcome) {
        let Some(done) = self.end(id) else {
            return;
        };
        self.hosts_stale |=
            self.lanes[id].queue.len() == QUEUE_DEPTH - 1 || self.watch_every_task > 0;
        if let Err(Failure { code, message }) = outcome {
            let lane = &self.lanes[id];
            let message = format!("{} on {} failed: {message}", done.task.label, lane.site);
            match done.launcher {
                None => self.fail(lane.owner, Failure::new(code, message)),
                Some(stream) => self.fail(stream, Failure::new(code::MODEL_EXECUTE, message)),
            }
        }
    }

    fn fail(&mut self, stream: usize, failure: Failure) {
        let Some(stream) = self.streams.get_mut(stream) else {
            return;
        };
        let context = stream.context;
        if !self.contexts[context].stops_on_failure {
            stream.error = Some(failure);
            return;
        }
        self.contexts[context].failure.get_or_insert(failure);
        for stream in self.contexts[context].streams.clone() {
            self.discard(self.streams[stream].lane);
        }
    }

    /// Throws away a lane's work, running or queued, with any replay that it has started.
    pub fn discard(&mut self, id: LaneId) {
        let replaying = matches!(self.lanes[id].stage, Stage::Joining(_));
        let queue = self.lanes.take_all(id);
        self.hosts_stale = true;

        for (position, queued) in queue.into_iter().enumerate() {
            match queued.task.op {
                Op::Record { signal, .. } => signal.lock().lost = true,
                Op::Job(job) => job.discard(self, id),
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
        self.observe(id);
    }
}
