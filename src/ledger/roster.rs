//! What lets a guard and a replay find each other, whatever the number of graphs and buffers.
//!
//! A replay cannot visit all its buffers, nor a guard all its graphs. So each enters itself here,
//! and the other looks through the few that are under way.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::usage::Gate;
use super::{Holder, Ledger, Mark};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Roster {
    /// The graphs that are being captured, or have a replay that is pending or in doubt.
    active: Vec<Arc<Holder>>,
    /// How many of them were left by the last pruning.
    kept: usize,
    /// The keys of the memory that graphs hold, and that the host keeps them away from.
    pub closed: HashMap<u64, Gate>,
}

impl Roster {
    pub fn activate(&mut self, graph: &Arc<Holder>, ledger: &Ledger) {
        if graph.is_active.load(Relaxed) {
            return;
        }
        if self.active.len() > 2 * self.kept + 8 {
            self.prune(ledger);
        }
        graph.is_active.store(true, Relaxed);
        self.active.push(graph.clone());
    }

    /// Gives the graphs that the host may have to wait for, or to blame.
    pub fn prune(&mut self, ledger: &Ledger) -> &[Arc<Holder>] {
        self.active.retain(|graph| {
            let is_over = |mark| ledger.is_beyond_doubt(mark, graph.replays.renewed());
            let is_held = Arc::strong_count(graph) > 1;
            let is_active = is_held && (graph.is_capturing() || !graph.replays.all().all(is_over));
            graph.is_active.store(is_active, Relaxed);
            is_active
        });
        self.kept = self.active.len();
        &self.active
    }

    /// Fails if the host keeps `graph` away from some of its memory.
    pub fn admit(&self, graph: &Holder) -> Result<()> {
        if self.closed.is_empty() {
            return Ok(());
        }
        let held = graph.gated.lock();
        let gate = match self.closed.len() <= held.len() {
            true => self.closed.iter().find(|(key, _)| held.contains_key(key)).map(|it| it.1),
            false => held.keys().find_map(|key| self.closed.get(key)),
        };
        gate.map_or(Ok(()), |gate| Err(gate.refusal()))
    }
}

impl Ledger {
    /// Whether `mark` is passed, and cannot be blamed now or later.
    fn is_beyond_doubt(&self, mark: Mark, renewed: u64) -> bool {
        self.is_settled(mark, renewed)
            && !(self.has_silent_devices() && self.state_of(mark).first_unsynchronized() <= mark)
    }
}
