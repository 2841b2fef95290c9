//! Lanes: queues of tasks, each of which runs in order.

use std::collections::{BTreeSet, VecDeque};
use std::ops::{Index, IndexMut};
use std::time::Instant;

use super::clock::{Clock, HostView, LaneId, Moment};
use super::shadow::{Access, Label, Site};
use super::signal::Signal;

/// What the engine has to know of a task.
pub(crate) trait Queueable {
    fn label(&self) -> &Label;

    /// What the host had seen when it queued the task, if the host did.
    fn host(&self) -> Option<&HostView>;
}

/// Identifies a task that has left the lock, and may be discarded meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    pub lane: LaneId,
    generation: u64,
}

/// How far the first task of a lane has come.
#[derive(Clone, Default)]
pub(crate) enum Stage {
    #[default]
    Fresh,
    Begun,
    /// In the program's own code, outside the instance's lock.
    Running,
    /// Failed, and waiting for the host to handle that.
    Halted,
    /// Waiting for the end of the work that it has started on other lanes.
    Joining(Signal),
}

pub(crate) struct Lane<T> {
    /// The handle of the object that it belongs to.
    pub owner: usize,
    pub device: usize,
    pub site: Site,
    pub queue: VecDeque<T>,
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
    generation: u64,
    pub pauses: usize,
    listed: bool,
}

pub(crate) struct Lanes<T> {
    all: Vec<Lane<T>>,
    unused: Vec<LaneId>,
    ready: Vec<LaneId>,
    pub timers: BTreeSet<(Instant, LaneId)>,
    /// Pauses of every lane at once.
    pub pauses: usize,
    random: fastrand::Rng,
}

impl<T> Lanes<T> {
    pub fn new(seed: u64) -> Self {
        Self {
            all: Vec::new(),
            unused: Vec::new(),
            ready: Vec::new(),
            timers: BTreeSet::new(),
            pauses: 0,
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// Opens a lane, which messages call `name`.
    pub fn open(&mut self, owner: usize, device: usize, name: &str) -> LaneId {
        let id = self.unused.pop().unwrap_or(self.all.len());
        let previous = self.all.get(id);
        let lane = Lane {
            owner,
            device,
            site: Site::Lane(name.into()),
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
    }

    pub fn push(&mut self, id: LaneId, queued: T) {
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
        Access { moment: Moment::Lane(id, lane.tick), label, site: lane.site.clone() }
    }

    pub fn ticket(&self, lane: LaneId) -> Ticket {
        Ticket { lane, generation: self.all[lane].generation }
    }

    /// Whether the ticket's task is still at the head of its lane.
    pub fn honours(&self, ticket: Ticket) -> bool {
        self.all.get(ticket.lane).is_some_and(|lane| lane.generation == ticket.generation)
    }

    /// Makes a lane ready for a new first task.
    pub(super) fn forget_first(&mut self, id: LaneId) {
        self.all[id].stage = Stage::Fresh;
        if let Some(deadline) = self.all[id].deadline.take() {
            self.timers.remove(&(deadline, id));
        }
    }

    /// Takes all tasks off a lane, the running one included.
    pub fn take_all(&mut self, id: LaneId) -> VecDeque<T> {
        self.forget_first(id);
        let lane = &mut self.all[id];
        lane.finished += lane.queue.len() as u64;
        lane.generation += 1;
        std::mem::take(&mut lane.queue)
    }

    /// Describes where the unfinished lanes stand.
    pub fn describe_stuck(&self) -> String
    where
        T: Queueable,
    {
        const SHOWN: usize = 8;
        let heads = self.all.iter().filter_map(|lane| {
            let label = lane.queue.front()?.label();
            let paused = lane.pauses + self.pauses > 0;
            Some(format!("{} is {} at {label}", lane.site, if paused { "paused" } else { "held" }))
        });
        heads.take(SHOWN).collect::<Vec<_>>().join("; ")
    }
}

impl<T> Index<LaneId> for Lanes<T> {
    type Output = Lane<T>;

    fn index(&self, id: LaneId) -> &Lane<T> {
        &self.all[id]
    }
}

impl<T> IndexMut<LaneId> for Lanes<T> {
    fn index_mut(&mut self, id: LaneId) -> &mut Lane<T> {
        &mut self.all[id]
    }
}
