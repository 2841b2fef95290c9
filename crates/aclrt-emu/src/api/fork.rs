//! Telling a forked child from its parent, whose threads it lacks.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

static FORKS: AtomicU32 = AtomicU32::new(0);

extern "C" fn count_fork() {
    FORKS.fetch_add(1, Ordering::Relaxed);
}

/// A number that differs in each child that is forked after this call.
pub(crate) fn generation() -> u32 {
    static WATCH: Once = Once::new();
    // SAFETY: the handler only changes an atomic, which is allowed in a forked child.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
    FORKS.load(Ordering::Relaxed)
}
