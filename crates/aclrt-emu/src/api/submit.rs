//! The one way by which work reaches a stream: queued, captured, or as an update of a task group.

use std::sync::Arc;

use super::group::GroupState;
use crate::api::call::system_thread;
use crate::api::run::graph::Work;
use crate::api::run::op::{Args, Launch, Op, QUEUE_DEPTH, Queued, Task};
use crate::api::stand_in::StandIn;
use crate::api::{Call, Limit, State};
use crate::code::{self, Outcome, refuse};
use crate::engine::new_handle;
use crate::engine::shadow::Label;

/// The runtime looks for finished and failed tasks each time a stream has been given this many.
const RECLAIM_INTERVAL: u64 = 64;

impl Call<'_> {
    /// Resolves a stream of the current context that is to be given a task, and waits until its
    /// queue has room. Look other objects up afterwards, since this can give up the lock.
    pub fn admit(&mut self, handle: usize) -> Outcome<usize> {
        let stream = self.own_stream(handle)?;
        let (lane, context) = (self.streams[stream].lane, self.streams[stream].context);
        if self.lanes[lane].queue.len() >= QUEUE_DEPTH && self.streams[stream].capture.is_none() {
            let has_room = |state: &mut State| state.lanes[lane].queue.len() < QUEUE_DEPTH;
            self.wait_for_device(self.lanes[lane].device, Limit::Stall, has_room)?;
            self.streams.find(stream, "stream")?;
        }
        self.check_running(context)?;
        Ok(stream)
    }

    /// Gives an admitted stream a task, named after this call unless it is a launch.
    pub fn submit(&mut self, stream: usize, op: Op) -> Outcome {
        let label = match op.launch() {
            Some(launch) => Label::Kernel(Arc::clone(&launch.stand_in.name)),
            None => Label::Call(self.function),
        };
        let target = &self.streams[stream];
        if target.capture.is_some() {
            return self.capture_task(stream, label, Work::Plain(op));
        }
        let (lane, group) = (target.lane, target.group);
        let mut task = Task { label, op, issued: new_handle() };
        if let GroupState::Updating(group) = group {
            if task.op.launch().is_none() {
                refuse!(code::TASK_TYPE, "only launches can update a task group");
            }
            task = self.update_next(group, task)?;
        }
        let host = Some(self.host.clone());
        self.lanes.push(lane, Queued { task, host, launcher: None, thread: system_thread() });
        let lane = &self.lanes[lane];
        let (device, slots) = (lane.device, lane.finished + lane.queue.len() as u64);
        self.thread().last_task = (slots - 1) as u16;
        if slots.is_multiple_of(RECLAIM_INTERVAL) {
            self.handle_halts(device);
        }
        Ok(())
    }

    /// Launches work that is built into a library, as an operator is. To the program it is a kernel.
    pub fn launch_builtin(&mut self, stream: usize, stand_in: StandIn) -> Outcome {
        let stream = self.admit(stream)?;
        let launch = self.builtin_launch(stand_in);
        self.submit(stream, Op::job(launch))
    }

    /// The same launch, for a library that wraps it in a job of its own.
    pub fn builtin_launch(&mut self, stand_in: StandIn) -> Launch {
        let stand_in = Arc::new(stand_in);
        let function = self.builtin_function(&stand_in);
        let args = Args::Copied(vec![0; 8]);
        Launch { stand_in, function, binary: None, blocks: 1, args, attributes: Vec::new() }
    }
}
