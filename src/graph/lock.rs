//! A graph's lock. Users' code runs under it, in update closures and in the `Drop` of callbacks
//! that are freed meanwhile, so taking it again on the same thread is an error.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::{Graph, State};
use crate::call::{Handle, refuse_in_callback};
use crate::error::{Error, Result};
use crate::lock::LockGuard;

thread_local! {
    /// The graphs whose lock this thread holds. Out of reach while the thread is exiting.
    static HELD: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Locked<'a>(LockGuard<'a, State>);

impl Graph {
    pub(super) fn lock(&self) -> Result<Locked<'_>> {
        refuse_in_callback()?;
        let mut state = self.state.try_lock().map_or_else(|| self.lock_contended(), Ok)?;
        if let Some(replay) = self.holder.end_lease(self.device.ledger()) {
            state.last_replay = Some(replay);
        }
        _ = HELD.try_with(|held| held.borrow_mut().push(self.raw));
        Ok(Locked(state))
    }

    #[cold]
    fn lock_contended(&self) -> Result<LockGuard<'_, State>> {
        if HELD.try_with(|held| held.borrow().contains(&self.raw)) == Ok(true) {
            return Err(Error::invalid(
                "a graph cannot be used inside its own update, nor by a callback's `Drop` that \
                 runs during another call on it",
            ));
        }
        Ok(self.state.lock())
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        _ = HELD.try_with(|held| held.borrow_mut().pop());
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.0
    }
}
