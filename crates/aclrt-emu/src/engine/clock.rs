//! Happens-before, as vector clocks.
//!
//! Each lane is an actor whose tasks are numbered by ticks. All host threads together are one more
//! actor, because the emulator cannot see how they synchronise with each other.
//!
//! What the host knows only grows, so two views of it are joined by taking the later one. A clock
//! is such a view plus the few lanes about which it knows more, which keeps a task's cost
//! independent of the number of lanes.

use std::sync::Arc;

/// The index of a lane. A reused index continues its ticks, and the host has seen all earlier ones.
pub(crate) type LaneId = usize;

/// One task, or one access by the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Host(u64),
    Lane(LaneId, u64),
}

const CHUNK: usize = 64;

/// What the host had seen finish at some time. Copies share their unchanged chunks.
#[derive(Clone, Default)]
pub(crate) struct HostView {
    time: u64,
    seen: Arc<Vec<Arc<[u64; CHUNK]>>>,
}

impl HostView {
    fn seen(&self, lane: LaneId) -> u64 {
        match self.seen.get(lane / CHUNK) {
            Some(chunk) => chunk[lane % CHUNK],
            None => 0,
        }
    }

    fn see(&mut self, lane: LaneId, tick: u64) {
        if self.seen(lane) >= tick {
            return;
        }
        self.time += 1;
        let chunks = Arc::make_mut(&mut self.seen);
        if chunks.len() <= lane / CHUNK {
            chunks.resize(lane / CHUNK + 1, Arc::new([0; CHUNK]));
        }
        Arc::make_mut(&mut chunks[lane / CHUNK])[lane % CHUNK] = tick;
    }

    /// Learns everything that `clock` knows. Only the instance's own, current view may do so.
    pub fn observe(&mut self, clock: &Clock) {
        for &(lane, tick) in &clock.lanes {
            self.see(lane, tick);
        }
    }

    /// Starts an access by the host, which no task queued so far is ordered after.
    pub fn advance(&mut self) -> Moment {
        self.time += 1;
        Moment::Host(self.time)
    }

    pub fn knows(&self, moment: Moment) -> bool {
        match moment {
            Moment::Host(time) => time <= self.time,
            Moment::Lane(lane, tick) => tick <= self.seen(lane),
        }
    }
}

/// Everything that is ordered before a task.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    host: HostView,
    /// Sorted by lane.
    lanes: Vec<(LaneId, u64)>,
}

impl From<HostView> for Clock {
    fn from(host: HostView) -> Self {
        Self { host, lanes: Vec::new() }
    }
}

impl Clock {
    pub fn knows(&self, moment: Moment) -> bool {
        self.host.knows(moment)
            || matches!(moment, Moment::Lane(lane, tick)
                if self.position(lane).is_ok_and(|at| tick <= self.lanes[at].1))
    }

    fn position(&self, lane: LaneId) -> Result<usize, usize> {
        self.lanes.binary_search_by_key(&lane, |entry| entry.0)
    }

    pub fn raise(&mut self, lane: LaneId, tick: u64) {
        match self.position(lane) {
            Ok(at) => self.lanes[at].1 = self.lanes[at].1.max(tick),
            Err(at) if tick > self.host.seen(lane) => self.lanes.insert(at, (lane, tick)),
            Err(_) => {}
        }
    }

    pub fn join_host(&mut self, host: &HostView) {
        if host.time > self.host.time {
            self.host = host.clone();
            self.lanes.retain(|&(lane, tick)| tick > host.seen(lane));
        }
    }

    pub fn join(&mut self, other: &Clock) {
        self.join_host(&other.host);
        for &(lane, tick) in &other.lanes {
            self.raise(lane, tick);
        }
    }
}
