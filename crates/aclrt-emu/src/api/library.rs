//! What the runtime offers a library, without knowing any: a place for its state, and jobs.

use std::any::{Any, TypeId};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::State;
use super::run::op::Launch;
use super::run::step::Step;
use crate::Live;
use crate::code::Outcome;
use crate::engine::access::Toucher;
use crate::engine::clock::LaneId;

/// A library's state in one instance.
pub(crate) trait Library: Any + Send {
    /// Adds the objects that the program holds.
    fn count(&self, live: &mut Live);
}

/// The states of the libraries that have been called.
#[derive(Default)]
pub(crate) struct Libraries(FxHashMap<TypeId, Box<dyn Library>>);

impl Libraries {
    pub fn get<L: Library + Default>(&mut self) -> &mut L {
        let state = self.0.entry(TypeId::of::<L>()).or_insert_with(|| Box::new(L::default()));
        let state: &mut dyn Any = &mut **state;
        state.downcast_mut().expect("each state is kept under its own type")
    }

    pub fn count(&self, live: &mut Live) {
        self.0.values().for_each(|library| library.count(live));
    }
}

/// Work that the runtime queues and captures without knowing what it does. The launch of a
/// stand-in is a job, whether that is the program's or a library's.
pub(crate) trait Job: Send + Sync {
    /// Tries the job, which is at the head of `lane`. One that is blocked is tried again when the
    /// lane is woken.
    fn attempt(self: Arc<Self>, state: &mut State, lane: LaneId, by: Toucher) -> Outcome<Step>;

    /// Called when the job is thrown off `lane`, whether or not it has been tried.
    fn discard(&self, _state: &mut State, _lane: LaneId) {}

    /// The launch, if the program sees this job as a kernel. It sees any other as a wait.
    fn launch(&self) -> Option<&Launch> {
        None
    }
}
