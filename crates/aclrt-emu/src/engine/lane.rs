//! Lanes: the queues behind streams, both the program's and a graph's private ones.

use std::collections::{BTreeSet, VecDeque};
use std::ops::{Index, IndexMut};
use std::time::Instant;

use super::clock::{Clock, HostView, LaneId, Moment};
use super::op::Task;
use super::shadow::{Access, Label, Site};
use super::signal::Signal;
use crate::code::Failure;

/// The tasks that a stream holds before a call that adds one blocks.
pub(crate) const QUEUE_DEPTH: usize = 2047;

pub(crate) struct Queued {
    pub task: Task,
    /// What the host had seen when it queued the task. Tasks of a graph have none.
    pub host: Option<HostView>,
    /// For a task of a graph, the stream that replays it.
    pub launcher: Option<usize>,
    /// The system's id of the thread that queued it, or its replay.
    pub thread: u32,
}

/// A failure that a test has injected into the next task that moves data or runs a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Doom {
    pub code: i32,
    pub with_callback: bool,
}

/// How far the first task of a lane has come.
#[derive(Clone, Default)]
pub(crate) enum Stage {
    #[default]
    Fresh,
    Begun,
    /// In a stand-in or a callback, outside the instance's lock.
    Running,
    /// Failed, and waiting for the host to handle that.
    Halted,
    /// Waiting for the end of the replay that it started.
    Replaying(Signal),
}

pub(crate) struct Lane {
    /// The handle of its stream.
    pub stream: usize,
    pub context: usize,
    pub device: usize,
    /// Its number among the lanes of its device.
    pub number: u32,
    pub site: Site,
    pub queue: VecDeque<Queued>,
    pub stage: Stage,
    /// When the first task's wait expires.
    pub deadline: Option<Instant>,
    /// When the first task began, if tasks are being traced.
    pub began: u64,
    pub clock: Clock,
    pub tick: u64,
    /// Tasks that have left the queue, and the least such count that a host thread waits for.
    pub finished: u64,
    pub awaited: u64,
    /// Rises when the queue is discarded, which disowns a running task.
    pub generation: u64,
    pub pauses: usize,
    pub error: Option<Failure>,
    pub doomed: Option<Doom>,
    listed: bool,
}

pub(crate) struct Lanes {
    all: Vec<Lane>,
    unused: Vec<LaneId>,
    /// For each device, how many numbers it has given out, and those that came back.
    numbers: Vec<(u32, BTreeSet<u32>)>,
    ready: Vec<LaneId>,
    pub timers: BTreeSet<(Instant, LaneId)>,
    /// Pauses of every lane at once.
    pub pauses: usize,
    random: fastrand::Rng,
}

impl Lanes {
    pub fn new(seed: u64, devices: usize) -> Self {
        Self {
            all: Vec::new(),
            unused: Vec::new(),
            numbers: vec![Default::default(); devices],
            ready: Vec::new(),
            timers: BTreeSet::new(),
            pauses: 0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Opens a lane, which gets the lowest free number of its device.
    pub fn open(
        &mut self,
        stream: usize,
        context: usize,
        device: usize,
        graph: Option<u32>,
    ) -> LaneId {
        let id = self.unused.pop().unwrap_or(self.all.len());
        let (given, free) = &mut self.numbers[device];
        let number = free.pop_first().unwrap_or_else(|| std::mem::replace(given, *given + 1));
        let previous = self.all.get(id);
        let lane = Lane {
            stream,
            context,
            device,
            number,
            site: match graph {
                Some(graph) => Site::Graph { graph, stream: number },
                None => Site::Stream { device: device as u32, stream: number },
            },
            queue: VecDeque::new(),
            stage: Stage::Fresh,
            deadline: None,
            began: 0,
            clock: Clock::default(),
            tick: previous.map_or(0, |lane| lane.tick),
            finished: 0,
            awaited: u64::MAX,
            generation: previous.map_or(0, |lane| lane.generation),
            pauses: 0,
            error: None,

            doomed: None,
            listed: previous.is_some_and(|lane| lane.listed),
        };
        match self.all.get_mut(id) {
            Some(place) => *place = lane,
            None => self.all.push(lane),
        }
        id
    }

    /// Gives back a lane that is empty, and whose work the host has seen.
    pub fn close(&mut self, id: LaneId) {
        self.all[id].queue = VecDeque::new();
        self.unused.push(id);
        self.numbers[self.all[id].device].1.insert(self.all[id].number);
    }

    pub fn push(&mut self, id: LaneId, queued: Queued) {
        self.all[id].queue.push_back(queued);
        if self.all[id].queue.len() == 1 {
            self.wake(id);
        }
    }

    /// Has the lane try its first task again. Doing so without cause is harmless.
    pub fn wake(&mut self, id: LaneId) {
        let lane = &mut self.all[id];
        if !lane.listed && !lane.queue.is_empty() {
            lane.listed = true;
            self.ready.push(id);
        }
    }

    pub fn any_ready(&self) -> bool {
        self.pauses == 0 && !self.ready.is_empty()
    }

    /// Picks one of the lanes that can try a task.
    pub fn pick(&mut self) -> Option<LaneId> {
        while let Some(&(_, id)) = self.timers.first().filter(|timer| timer.0 <= Instant::now()) {
            self.timers.pop_first();
            self.wake(id);
        }
        while self.any_ready() {
            let id = self.ready.swap_remove(self.random.usize(..self.ready.len()));
            let lane = &mut self.all[id];
            lane.listed = false;
            let busy = matches!(lane.stage, Stage::Running | Stage::Halted);
            if lane.pauses == 0 && !lane.queue.is_empty() && !busy {
                return Some(id);
            }
        }
        None
    }

    pub fn access(&self, id: LaneId, label: Label) -> Access {
        let lane = &self.all[id];
        Access { moment: Moment::Lane(id, lane.tick), label, site: lane.site }
    }

    /// Describes where the unfinished lanes stand.
    pub fn describe_stuck(&self) -> String {
        const SHOWN: usize = 8;
        let heads = self.all.iter().filter_map(|lane| {
            let label = &lane.queue.front()?.task.label;
            let paused = lane.pauses + self.pauses > 0;
            Some(format!("{} is {} at {label}", lane.site, if paused { "paused" } else { "held" }))
        });
        heads.take(SHOWN).collect::<Vec<_>>().join("; ")
    }
}

impl Index<LaneId> for Lanes {
    type Output = Lane;

    fn index(&self, id: LaneId) -> &Lane {
        &self.all[id]
    }
}

impl IndexMut<LaneId> for Lanes {
    fn index_mut(&mut self, id: LaneId) -> &mut Lane {
        &mut self.all[id]
    }
}
