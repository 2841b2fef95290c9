//! Task groups, and updating their launches.

use std::sync::Arc;

use aclrt::sys::*;

use crate::Release;
use crate::api::args::HandleOut;
use crate::api::entry::entry_points;
use crate::api::run::graph::{Grouped, Status, Work};
use crate::api::run::op::{Op, Task};
use crate::api::{Call, State};
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::shadow::{History, Label};

/// The empty tasks before a group, which keep the device from fetching it ahead of an update.
const PADDING: usize = 8;

/// What a stream is doing with the group of this handle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GroupState {
    None,
    Sampling(usize),
    Updating(usize),
}

pub(crate) struct Group {
    pub graph: usize,
    nodes: Vec<usize>,
    /// During an update, how many launches have been rewritten.
    updated: Option<usize>,
}

impl State {
    pub fn add_to_group(&mut self, group: usize, index: usize) {
        self.groups[group].nodes.push(index);
        let node = &mut self.graphs[self.groups[group].graph].nodes[index];
        if let Work::Plain(op) = &node.work {
            let task = Task { label: node.label.clone(), op: op.clone(), issued: node.issued };
            let host_copy = task.clone();
            node.group = Some(Grouped { group, task, host_copy, history: History::default() });
        }
    }

    /// Turns a launch into the task that writes it over the next one of a group.
    pub fn update_next(&mut self, group: usize, launch: Task) -> Outcome<Task> {
        let Group { graph, nodes, updated } = self.groups.find_mut(group, "task group")?;
        let done = updated.get_or_insert(0);
        let Some(&node) = nodes.get(*done) else {
            refuse!(code::INTERNAL, "the group has only {done} launches")
        };
        *done += 1;
        let graph = *graph;
        let on_host_too = !self.graphs[graph].is_sent && self.settings.release >= Release::V9_0;
        let shown = &mut self.graphs[graph].nodes[node];
        if let Some(grouped) = shown.group.as_mut().filter(|_| on_host_too) {
            grouped.host_copy = launch.clone();
        }
        (shown.label, shown.work) = (launch.label.clone(), Work::Plain(launch.op.clone()));
        self.forget_shown_args(graph, node);
        let op = Op::Update { graph, node, with: Arc::new(launch) };
        Ok(Task { label: Label::Call("a task-group update"), op, issued: 0 })
    }

    /// Ends a stream's update, if it has one, and gives the launches rewritten and expected.
    pub fn leave_update(&mut self, state: GroupState) -> Option<(usize, usize)> {
        let GroupState::Updating(group) = state else {
            return None;
        };
        let group = self.groups.get_mut(group)?;
        Some((group.updated.take()?, group.nodes.len()))
    }
}

impl Call<'_> {
    fn begin_group(&mut self, stream: usize) -> Outcome {
        let graph = self.capturing(stream)?.graph;
        self.own_stream(stream)?;
        ensure!(
            self.streams[stream].group == GroupState::None,
            code::GROUP_STATUS,
            "the stream has a task group open"
        );
        for _ in 0..PADDING {
            self.capture_task(stream, Label::Call("padding"), Work::Plain(Op::Nothing))?;
        }
        let group = self.groups.add(Group { graph, nodes: Vec::new(), updated: None });
        self.graphs[graph].groups.push(group);
        self.graphs[graph].open_groups += 1;
        self.streams[stream].group = GroupState::Sampling(group);
        Ok(())
    }

    fn end_group(&mut self, stream: usize, out: HandleOut) -> Outcome {
        let graph = self.capturing(stream)?.graph;
        self.own_stream(stream)?;
        let GroupState::Sampling(group) = self.streams[stream].group else {
            refuse!(code::GROUP_STATUS, "the stream has no task group open")
        };
        let current = self.groups.get(group).is_some_and(|group| group.graph == graph);
        ensure!(
            current,
            code::INTERNAL,
            "the stream's task group was left open by an earlier capture"
        );
        self.streams[stream].group = GroupState::None;
        let graph = &mut self.graphs[graph];
        graph.open_groups -= 1;
        graph.group_failure.clone().map_or(Ok(()), Err)?;
        ensure!(
            graph.status == Status::Capturing,
            code::CAPTURE_INVALIDATED,
            "an earlier error invalidated the capture"
        );
        out.set_handle(group)
    }

    fn check_updater(&mut self, stream: usize) -> Outcome {
        self.streams.find(stream, "stream")?;
        self.refuse_if_capturing(stream)?;
        self.own_stream(stream).map(drop)
    }

    fn begin_update(&mut self, stream: usize, group: usize) -> Outcome {
        let idle = self.groups.find(group, "task group")?.updated.is_none();
        self.check_updater(stream)?;
        ensure!(
            self.streams[stream].group == GroupState::None,
            code::GROUP_STATUS,
            "the stream has a task group open"
        );
        ensure!(idle, code::GROUP_STATUS, "another stream is updating the group");
        self.groups[group].updated = Some(0);
        self.streams[stream].group = GroupState::Updating(group);
        Ok(())
    }

    fn end_update(&mut self, stream: usize) -> Outcome {
        self.check_updater(stream)?;
        let state = self.streams[stream].group;
        ensure!(
            matches!(state, GroupState::Updating(_)),
            code::GROUP_STATUS,
            "the stream is not updating a group"
        );
        self.streams[stream].group = GroupState::None;
        let Some((done, expected)) = self.leave_update(state) else {
            return Err(self.crash(
                "a graph is destroyed while one of its groups is being updated".to_owned(),
            ));
        };
        ensure!(
            done == expected,
            code::INTERNAL,
            "the update has {done} launches, and the group {expected}"
        );
        Ok(())
    }
}

entry_points! {
    aclmdlRICaptureTaskGrpBegin(stream: aclrtStream) => begin_group(stream);
    aclmdlRICaptureTaskGrpEnd(stream: aclrtStream, out: *mut aclrtTaskGrp) => end_group(stream, out);
    aclmdlRICaptureTaskUpdateBegin(stream: aclrtStream, group: aclrtTaskGrp) => begin_update(stream, group);
    aclmdlRICaptureTaskUpdateEnd(stream: aclrtStream) => end_update(stream);
}
