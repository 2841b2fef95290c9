//! Knowing that this process is a forked child, in which CANN does not work.
//!
//! A child has copies of the runtime's locks and of ours, but not the threads that would release
//! them. So a call asks here before it takes a lock or answers from a cache, and a drop leaks.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::error::{Error, Result};

/// Set only while the child has one thread, so any ordering serves.
static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Marks the children of all later forks. Goes before the first lock and the first runtime call.
pub(crate) fn watch() -> Result<()> {
    extern "C" fn mark_child() {
        IS_CHILD.store(true, Relaxed);
    }
    // Not a `Once`, which a child could inherit half run. A second handler does no harm.
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.load(Acquire) {
        // SAFETY: the handler only stores to an atomic, which is allowed in a child.
        if unsafe { libc::pthread_atfork(None, None, Some(mark_child)) } != 0 {
            return Err(Error::invalid("the host has no memory left for a fork handler"));
        }
        WATCHING.store(true, Release);
    }
    Ok(())
}

/// Whether this process was forked from one that had made a [`Runtime`](crate::Runtime).
#[inline(always)]
pub(crate) fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

#[inline(always)]
pub(crate) fn check() -> Result<()> {
    if is_child() { Err(Error::Forked) } else { Ok(()) }
}
