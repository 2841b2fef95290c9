//! What a task group used before it was rewritten.
//!
//! A rewrite is a copy on the device, and if that fails, the old launches run on. So their resources
//! stay here until the update is known to have worked. A failure before that poisons the graph.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::device::{Device, Resource, Retained};
use crate::ledger::{Heap, Holder, Keeper, Ledger, Mark, is_crowd};

pub(super) struct Superseded {
    holder: Arc<Holder>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those for which no proof is in sight yet.
    newest: Vec<Arc<Resource>>,
    /// Oldest first.
    batches: VecDeque<Batch>,
    /// Once the graph is poisoned, its replays count as uses again.
    doubted: Option<Retained>,
}

struct Batch {
    resources: Vec<Arc<Resource>>,
    /// Any of these proves the update.
    proofs: SmallVec<[Mark; 2]>,
    has_replay: bool,
}

impl Superseded {
    pub fn new(holder: &Arc<Holder>) -> Arc<Self> {
        Arc::new(Self { holder: holder.clone(), state: Mutex::default() })
    }

    pub fn add(&self, resources: Vec<Arc<Resource>>) {
        self.state.lock().newest.extend(resources);
    }

    /// Whether much is kept for updates that have no proof in sight.
    pub fn is_crowded(&self) -> bool {
        let newest = &self.state.lock().newest;
        is_crowd(newest.len(), newest.iter().map(|resource| resource.bytes()).sum())
    }

    /// Notes that all the updates so far have ended once `mark` is passed.
    pub fn prove_by(self: &Arc<Self>, device: &Device, mark: Mark, is_replay: bool) {
        let mut state = self.state.lock();
        let resources = mem::take(&mut state.newest);
        if !resources.is_empty() {
            state.batches.push_back(Batch {
                resources,
                proofs: SmallVec::new(),
                has_replay: false,
            });
        }
        let is_due = |batch: &&mut Batch| {
            if is_replay { !batch.has_replay } else { batch.proofs.is_empty() }
        };
        let mut bytes = None;
        for batch in state.batches.iter_mut().rev().take_while(is_due) {
            batch.proofs.push(mark);
            batch.has_replay = is_replay;
            *bytes.get_or_insert(0) += batch.resources.iter().map(|it| it.bytes()).sum::<usize>();
        }
        drop(state);
        if let Some(bytes) = bytes {
            let keeper = Arc::<Self>::downgrade(self);
            device.ledger().remind(keeper, Heap::Device(device.index()), bytes, mark);
        }
    }

    /// Gives all that is left, as resources that every replay so far may have used.
    pub fn take(&self) -> Retained {
        let mut state = self.state.lock();
        self.doubt(&mut state);
        state.doubted.take().expect("was just made")
    }

    fn doubt(&self, state: &mut State) {
        let batches = state.batches.drain(..).flat_map(|batch| batch.resources);
        let resources: Vec<_> = batches.chain(state.newest.drain(..)).collect();
        let doubted = state.doubted.get_or_insert_with(|| Retained::new(&self.holder));
        resources.into_iter().for_each(|resource| doubted.keep(resource));
    }
}

impl Keeper for Superseded {
    fn passed(&self, ledger: &Ledger) {
        let mut state = self.state.lock();
        let is_proven = |batch: &&Batch| batch.proofs.iter().any(|&mark| ledger.passed(mark));
        let proven = state.batches.iter().take_while(is_proven).count();
        // Asked afterwards, since a failure poisons the graph before any such mark is passed.
        if !self.holder.is_poisoned() {
            let proven: Vec<_> = state.batches.drain(..proven).collect();
            drop(state);
            drop(proven);
        } else {
            self.doubt(&mut state);
        }
    }
}
