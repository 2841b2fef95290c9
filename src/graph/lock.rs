//! A graph's lock. Update closures run under it, so taking it again on the same thread is an error.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::MutexGuard;

use super::{Graph, State};
use crate::call::require_callable;
use crate::error::{Error, Result};
use crate::user_code::Quiet;

pub(super) struct Locked<'a> {
    state: MutexGuard<'a, State>,
    owner: &'a AtomicUsize,
    _quiet: Quiet,
}

impl Graph {
    #[inline(always)]
    pub(super) fn lock(&self) -> Result<Locked<'_>> {
        require_callable()?;
        let quiet = Quiet::new();
        // Relaxed: only this thread can have stored its own number.
        if self.owner.load(Relaxed) == quiet.thread() {
            return Err(Error::invalid("a graph cannot be used inside its own update"));
        }
        let state = self.state.lock();
        self.owner.store(quiet.thread(), Relaxed);
        Ok(Locked { state, owner: &self.owner, _quiet: quiet })
    }
}

impl Drop for Locked<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.owner.store(0, Relaxed);
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}
