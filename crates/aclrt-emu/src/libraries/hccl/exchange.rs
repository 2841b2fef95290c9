//! Running an operation. Each rank's lane waits for the others, and the last to arrive does the
//! work of all, making each rank's reads and writes in that rank's name.

use std::sync::Arc;
use std::time::Instant;

use super::Collectives;
use super::operation::{Kind, Operation};
use crate::FindingKind;
use crate::api::State;
use crate::api::library::Job;
use crate::api::run::step::Step;
use crate::code::{self, Failure, Outcome};
use crate::engine::access::{Checked, Toucher};
use crate::engine::clock::{Clock, LaneId};
use crate::engine::shadow::Mode;

#[derive(Clone)]
pub(super) struct Arrival {
    lane: LaneId,
    by: Toucher,
    operation: Arc<Operation>,
    /// How many tasks had finished when its lane's deadline was set.
    progress: u64,
}

impl Collectives {
    pub(super) fn is_running(&self, communicator: usize) -> bool {
        let mut running = self.arrivals.iter().map(|arrival| &arrival.operation);
        running.any(|operation| operation.communicator == communicator)
    }

    /// Forgets the operation that a lane has started, if any.
    fn withdraw(&mut self, lane: LaneId) {
        self.arrivals.retain(|arrival| arrival.lane != lane);
        self.released.remove(&lane);
    }

    /// Each rank that `operation` needs, with its arrival if it has come.
    fn parties(&self, operation: &Operation) -> Vec<(u32, Option<&Arrival>)> {
        let arrival = |rank| {
            self.arrivals.iter().find(|arrival| {
                let other = &arrival.operation;
                (other.group, other.channel, other.rank)
                    == (operation.group, operation.channel, rank)
            })
        };
        let ranks = self.groups[operation.group].ranks(operation.channel);
        ranks.into_iter().map(|rank| (rank, arrival(rank))).collect()
    }
}

impl Job for Operation {
    fn attempt(self: Arc<Self>, state: &mut State, lane: LaneId, by: Toucher) -> Outcome<Step> {
        state.run_collective(lane, by, self)
    }

    fn discard(&self, state: &mut State, lane: LaneId) {
        state.libraries.hccl().withdraw(lane);
    }
}

impl State {
    /// Tries the operation at the head of a lane.
    fn run_collective(
        &mut self,
        lane: LaneId,
        by: Toucher,
        operation: Arc<Operation>,
    ) -> Outcome<Step> {
        if !self.libraries.hccl().released.contains(&lane) {
            let mut waiting = self.libraries.hccl().arrivals.iter();
            if !waiting.any(|arrival| arrival.lane == lane) {
                self.arrive(lane, by, &operation)?;
            }
            if let Err(failure) = self.meet_ranks(lane, &operation) {
                self.break_group(operation.group, &failure.message);
                self.libraries.hccl().withdraw(lane);
                return Err(failure);
            }
        }
        let released = self.libraries.hccl().released.remove(&lane);
        Ok(if released { Step::Done } else { Step::Blocked })
    }

    fn arrive(&mut self, lane: LaneId, by: Toucher, operation: &Arc<Operation>) -> Outcome {
        let (this, rank) = (&by.access, operation.rank);
        let communicators = &mut self.libraries.hccl().communicators;
        let Some(communicator) = communicators.get_mut(operation.communicator) else {
            let message = format!("{this} runs after its communicator was destroyed");
            return Err(self.fail_with(FindingKind::UseAfterFree, message));
        };
        let conflict = communicator.history.conflict(Mode::Write, &by.clock);
        communicator.history.note(Mode::Write, this, &by.clock);
        if let Some((other, _)) = conflict {
            let message = format!(
                "{this} and {other} both use the communicator of rank {rank}, with no order between the two"
            );
            self.report(FindingKind::Race, message);
        }
        self.libraries.hccl().arrivals.push(Arrival {
            lane,
            by,
            operation: Arc::clone(operation),
            progress: self.engine.progress,
        });
        Ok(())
    }

    /// Carries the operation out if every rank is there. A failure breaks the group.
    fn meet_ranks(&mut self, lane: LaneId, operation: &Operation) -> Outcome {
        let group = &self.libraries.hccl().groups[operation.group];
        if let Some(reason) = group.obstacle(operation.channel) {
            return Err(Failure::new(code::TASK_FAILED, reason));
        }
        let (mut present, mut absent) = (Vec::new(), Vec::new());
        for (rank, arrival) in self.libraries.hccl().parties(operation) {
            match arrival {
                Some(arrival) => present.push(arrival.clone()),
                None => absent.push(rank),
            }
        }
        if !absent.is_empty() {
            return self.await_ranks(lane, &absent);
        }
        let first = &present[0].operation;
        let mut others = present.iter().map(|arrival| &arrival.operation);
        if let Some(other) = others.find(|other| other.terms != first.terms) {
            let message = format!(
                "the ranks disagree: rank {} runs {}, and rank {} runs {}",
                first.rank, first.terms, other.rank, other.terms
            );
            return Err(self.fail_with(FindingKind::Misuse, message));
        }
        self.exchange(&present)?;
        let mut all = Clock::default();
        present.iter().for_each(|party| all.join(&party.by.clock));
        for party in present {
            self.libraries.hccl().withdraw(party.lane);
            self.libraries.hccl().released.insert(party.lane);
            self.engine.lanes[party.lane].clock.join(&all);
            self.engine.lanes.wake(party.lane);
        }
        Ok(())
    }

    /// Has the lane woken after the stall timeout, and fails if nothing has moved by then.
    fn await_ranks(&mut self, lane: LaneId, absent: &[u32]) -> Outcome {
        let (now, patience) = (Instant::now(), self.settings.stall_timeout);
        let (progress, held) = (self.progress, self.pauses > 0 || !self.is_idle());
        let mut arrivals = self.libraries.hccl().arrivals.iter_mut();
        let deadline = self.engine.lanes[lane].deadline;
        if deadline.is_some_and(|deadline| now < deadline) {
            return Ok(());
        }
        if let Some(arrival) = arrivals.find(|arrival| arrival.lane == lane)
            && std::mem::replace(&mut arrival.progress, progress) == progress
            && deadline.is_some()
            && !held
        {
            let (this, terms) = (&arrival.by.access, arrival.operation.terms);
            let message = format!(
                "{this} waited {patience:?} in {terms}, and ranks {absent:?} never arrived"
            );
            return Err(Failure {
                code: code::TASK_TIMEOUT,
                ..self.fail_with(FindingKind::Stall, message)
            });
        }
        self.engine.lanes[lane].deadline = Some(now + patience);
        self.engine.lanes.timers.insert((now + patience, lane));
        Ok(())
    }

    /// Moves the data. `parties` are in rank order, and agree.
    fn exchange(&mut self, parties: &[Arrival]) -> Checked {
        let Operation { terms, element, .. } = &*parties[0].operation;
        let share = terms.count as usize * element.size;
        let (source, sent) = match terms.kind {
            Kind::Broadcast { root: from } | Kind::Transfer { from, .. } => (Some(from), share),
            Kind::AllReduce(_) | Kind::AllGather => (None, share),
            Kind::ReduceScatter(_) | Kind::AllToAll => (None, share * parties.len()),
        };
        let mut inputs = Vec::new();
        for Arrival { by, operation, .. } in parties {
            if source.is_none_or(|source| source == operation.rank) {
                self.probe(by, operation.buffers.send, sent, Mode::Read)?;
                let mut input = vec![0; sent];
                self.read(by, operation.buffers.send, &mut input)?;
                inputs.push(input);
            }
        }
        if let (Kind::AllReduce(reduction) | Kind::ReduceScatter(reduction), Some(combine)) =
            (terms.kind, element.combine)
        {
            for part in inputs.split_off(1) {
                combine(reduction, &mut inputs[0], &part);
            }
        }
        for (position, Arrival { by, operation, .. }) in parties.iter().enumerate() {
            // An input of several shares has one for each rank.
            let start = if sent == share { 0 } else { position * share };
            let pieces: Vec<_> = inputs.iter().map(|input| &input[start..][..share]).collect();
            if source != Some(operation.rank) {
                self.write(by, operation.buffers.receive, &pieces.concat())?;
            }
        }
        Ok(())
    }

    pub(super) fn break_group(&mut self, group: usize, reason: &str) {
        let broken = &mut self.libraries.hccl().groups[group].broken;
        broken.get_or_insert_with(|| reason.to_owned());
        self.wake_ranks();
    }

    /// Has every call and task that waits for another rank look again.
    pub(super) fn wake_ranks(&mut self) {
        self.hosts_stale = true;
        for arrival in &self.libraries.hccl().arrivals {
            self.engine.lanes.wake(arrival.lane);
        }
    }
}
