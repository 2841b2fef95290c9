//! Graphs, and how the device replays them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::op::{Launch, Op, Queued, Task, Wait};
use crate::FindingKind;
use crate::api::State;
use crate::code::{self, Failure, Outcome};
use crate::engine::clock::{LaneId, Moment};
use crate::engine::lane::Stage;
use crate::engine::shadow::{Access, History, Label, Mode};
use crate::engine::signal::{Signal, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Capturing,
    /// Still capturing, but spoiled.
    Invalid,
    Ready,
    /// Edited, and not yet updated.
    Editing,
    /// Ruined by a refused edit.
    Faulted,
}

pub(crate) struct Graph {
    pub id: u32,
    pub name: Vec<u8>,
    pub context: usize,
    pub status: Status,
    /// Its private streams, in the order they were made.
    pub branches: Vec<Branch>,
    /// Its tasks, in the order they were issued.
    pub nodes: Vec<Node>,
    /// The internal events that stand for captured records.
    pub links: Vec<Link>,
    /// Events that are shared with the outside: the handle, and how the graph uses it.
    pub externals: Vec<(usize, External)>,
    pub groups: Vec<usize>,
    pub open_groups: usize,
    pub group_failure: Option<Failure>,
    /// The streams and events that take part in the capture.
    pub captured_streams: Vec<usize>,
    pub captured_events: Vec<usize>,
    has_closing_task: bool,
    /// Whether the device has its tasks. With dynamic queue binding, it gets them from the host's
    /// copy at the first replay, and again at the first one after an edit.
    pub is_sent: bool,
    /// The streams whose replays the host still takes to be running, whether or not they are.
    pub launchers: BTreeSet<usize>,
    /// Replays that have been submitted and have not ended, and those of them that have started.
    pub pending: usize,
    pub started: usize,
    pub last_start: Option<Access>,
    pub last_end: Option<Moment>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum External {
    Record,
    Wait,
    /// A classic `EXTERNAL` event, whose latch the tasks hold themselves.
    Latch,
}

pub(crate) struct Branch {
    pub stream: usize,
    pub lane: LaneId,
    pub nodes: Vec<usize>,
    pub is_origin: bool,
    /// Set once the branch is full and another continues it.
    pub spilled: bool,
    /// For such a continuation, the link that starts it.
    pub starts_after: Option<usize>,
}

pub(crate) struct Link {
    /// What task parameters show as the event.
    pub identity: usize,
    /// False for the link between a full branch and its continuation.
    pub is_event: bool,
    pub waited: bool,
    pub waited_by_origin: bool,
    pub _slot: Option<Arc<Slot>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Record,
    Wait,
    Reset,
}

#[derive(Clone)]
pub(crate) enum Work {
    Plain(Op),
    /// A task on the link of this index.
    Link(Action, usize, Option<Duration>),
    /// A task on the external event of this index.
    External(Action, usize),
    /// A task on a classic `EXTERNAL` event, with the identity that parameters show for it.
    Latch(Action, Op, usize),
}

impl Work {
    pub fn launch(&self) -> Option<&Launch> {
        match self {
            Self::Plain(op) => op.launch(),
            _ => None,
        }
    }
}

pub(crate) struct Node {
    pub label: Label,
    pub issued: usize,
    pub work: Work,
    pub group: Option<Grouped>,
    pub disabled: bool,
    /// Made when the program first lists the task.
    pub handle: Option<usize>,
    /// A copy of its arguments on the device, made when the program first asks for them.
    pub shown_args: Option<usize>,
}

/// A launch in a task group.
pub(crate) struct Grouped {
    pub group: usize,
    /// The device's copy, which an update reaches in stream order.
    pub task: Task,
    pub host_copy: Task,
    pub history: History,
}

impl Graph {
    pub fn new(id: u32, context: usize) -> Self {
        Self {
            id,
            name: Vec::new(),
            context,
            status: Status::Capturing,
            branches: Vec::new(),
            nodes: Vec::new(),
            links: Vec::new(),
            externals: Vec::new(),
            groups: Vec::new(),
            open_groups: 0,
            group_failure: None,
            captured_streams: Vec::new(),
            captured_events: Vec::new(),
            has_closing_task: false,
            is_sent: false,
            launchers: BTreeSet::new(),
            pending: 0,
            started: 0,
            last_start: None,
            last_end: None,
        }
    }

    pub fn is_capturing(&self) -> bool {
        matches!(self.status, Status::Capturing | Status::Invalid)
    }

    pub fn invalidate(&mut self) {
        if self.status == Status::Capturing {
            self.status = Status::Invalid;
        }
    }

    /// The branch whose end is the end of a replay.
    pub fn last_origin(&self) -> usize {
        self.branches.iter().rposition(|branch| branch.is_origin).unwrap_or(0)
    }

    /// Adds the task with which the runtime ends a graph, unless it is there.
    pub fn add_closing_task(&mut self) {
        if !std::mem::replace(&mut self.has_closing_task, true) {
            self.push(
                self.last_origin(),
                Label::Call("the end of the graph"),
                Work::Plain(Op::Nothing),
            );
        }
    }

    /// Gives the device the host's copy of each task, unless it has the tasks already.
    pub fn send(&mut self) {
        if !std::mem::replace(&mut self.is_sent, true) {
            for grouped in self.nodes.iter_mut().filter_map(|node| node.group.as_mut()) {
                grouped.task = grouped.host_copy.clone();
            }
        }
    }

    pub fn push(&mut self, branch: usize, label: Label, work: Work) -> usize {
        let issued = crate::engine::new_handle();
        let node = Node {
            label,
            issued,
            work,
            group: None,
            disabled: false,
            handle: None,
            shown_args: None,
        };
        self.branches[branch].nodes.push(self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

impl State {
    /// Queues one run of a graph on its lanes, and gives the signal of its end.
    pub(super) fn start_replay(
        &mut self,
        id: LaneId,
        handle: usize,
        externals: &[Option<Signal>],
        this: &Access,
    ) -> Outcome<Signal> {
        let Some(graph) = self.graphs.get_mut(handle) else {
            let message = format!("{this} runs after its graph was destroyed");
            return Err(self.fail_with(FindingKind::UseAfterFree, message));
        };
        let ordered = graph.started == 0
            && graph.last_end.is_none_or(|end| self.engine.lanes[id].clock.knows(end));
        graph.started += 1;
        if let Some(other) = graph.last_start.replace(this.clone()).filter(|_| !ordered) {
            let message = format!(
                "{this} and {other} both replay graph {}, with no order between the two",
                graph.id
            );
            self.report(FindingKind::Race, message);
        }

        let (start, done) = (Signal::default(), Signal::default());
        self.set(id, &start, this.clone());
        self.engine.lanes[id].stage = Stage::Joining(done.clone());
        let launcher = Some(self.engine.lanes[id].owner);
        let thread = self.engine.lanes[id].queue.front().map_or(0, |replay| replay.thread);
        let graph = &self.graphs[handle];
        let links: Vec<_> = graph.links.iter().map(|_| Signal::default()).collect();
        let last = graph.last_origin();
        for (position, branch) in graph.branches.iter().enumerate() {
            let mut push = |label: &Label, op, issued| {
                let task = Task { label: label.clone(), op, issued };
                self.engine.lanes.push(branch.lane, Queued { task, host: None, launcher, thread });
            };
            let first = branch.starts_after.map_or(&start, |link| &links[link]);
            push(&Label::Call("the start of the replay"), Op::Wait(Wait::on(first.clone())), 0);
            for &index in &branch.nodes {
                let node = &graph.nodes[index];
                let op = match &node.work {
                    _ if node.group.is_some() => Op::Grouped { graph: handle, node: index },
                    // Each run has links of its own, so they need no reset.
                    Work::Plain(Op::Nothing) | Work::Link(Action::Reset, ..) => continue,
                    Work::Plain(op) | Work::Latch(_, op, _) => op.clone(),
                    Work::Link(Action::Record, link, _) => Op::record(links[*link].clone()),
                    Work::Link(Action::Wait, link, timeout) => {
                        Op::Wait(Wait { timeout: *timeout, ..Wait::on(links[*link].clone()) })
                    }
                    Work::External(action, external) => {
                        match (action, externals[*external].clone()) {
                            (_, None) => continue,
                            (Action::Record, Some(signal)) => Op::record(signal),
                            (_, Some(signal)) => Op::Wait(Wait::on(signal)),
                        }
                    }
                };
                push(&node.label, op, node.issued);
            }
            if position == last {
                push(
                    &Label::Call("the end of the replay"),
                    Op::EndReplay { graph: handle, done: done.clone() },
                    0,
                );
            }
        }
        Ok(done)
    }

    pub(super) fn end_replay(&mut self, graph: usize, end: &Access) {
        if let Some(graph) = self.graphs.get_mut(graph) {
            graph.pending -= 1;
            graph.started -= 1;
            graph.last_end = Some(end.moment);
        }
    }

    /// Forgets a replay that was discarded from lane `id`, and stops it if it has started.
    pub(super) fn cancel_replay(&mut self, id: LaneId, graph: usize, started: bool) {
        let Some(graph) = self.graphs.get_mut(graph) else {
            return;
        };
        if !started {
            graph.pending -= 1;
            return;
        }
        let lanes: Vec<_> = graph.branches.iter().map(|branch| branch.lane).collect();
        for lane in lanes {
            self.discard(lane);
            let stopped = self.engine.lanes[lane].clock.clone();
            self.engine.lanes[id].clock.join(&stopped);
        }
    }

    /// Notes that an update has failed. An older driver copies the task through a buffer, and
    /// installs that buffer even if nothing reached it.
    pub(super) fn spoil_update(&mut self, graph: usize, node: usize) {
        let grouped = self.graphs.get_mut(graph).and_then(|graph| graph.nodes[node].group.as_mut());
        if let Some(grouped) = grouped.filter(|_| self.settings.older_driver) {
            let message = "a failed update has left the task unwritten";
            grouped.task.op = Op::Fail(Failure::new(code::AICORE_EXCEPTION, message));
        }
    }

    /// Reads a launch of a task group in order to run it, or rewrites it `with` another.
    pub(super) fn grouped_task(
        &mut self,
        id: LaneId,
        graph: usize,
        node: usize,
        with: Option<&Task>,
    ) -> Outcome<Task> {
        let (mode, label) = match with {
            Some(_) => (Mode::Write, "a task-group update"),
            None => (Mode::Read, "a replay"),
        };
        let this = self.lanes.access(id, Label::Call(label));
        let found =
            self.graphs.get_mut(graph).map(|graph| (graph.id, &mut graph.nodes[node].group));
        let Some((graph, Some(grouped))) = found else {
            let message = format!("{this} runs after its graph was destroyed");
            return Err(self.fail_with(FindingKind::UseAfterFree, message));
        };
        let clock = &self.engine.lanes[id].clock;
        let conflict = grouped.history.conflict(mode, clock);
        grouped.history.note(mode, &this, clock);
        if let Some(with) = with {
            grouped.task = with.clone();
        }
        let task = grouped.task.clone();
        if let Some((other, its_mode)) = conflict {
            let message = format!(
                "{this} {mode} task {node} of graph {graph} ({}), and {other} {its_mode} it, with no order between the two",
                task.label
            );
            self.report(FindingKind::Race, message);
        }
        Ok(task)
    }
}
