//! The mutex of the warm paths, which costs one atomic read-modify-write instead of two.
//!
//! An ordinary mutex also needs one to unlock, so that it cannot miss a thread that is just going
//! to sleep. This one unlocks with a plain store, and sleepers look again after a millisecond.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use parking_lot::lock_api::{self, GuardNoSend, RawMutex};
use parking_lot_core::{
    DEFAULT_PARK_TOKEN, DEFAULT_UNPARK_TOKEN, ParkResult, SpinWait, UnparkToken,
};

pub(crate) type Lock<T> = lock_api::Mutex<RawLock, T>;
pub(crate) type LockGuard<'a, T> = lock_api::MutexGuard<'a, RawLock, T>;

/// The longest that a missed wake-up can delay a thread.
const RECHECK: Duration = Duration::from_millis(1);

/// Tells a woken thread that the lock was never released, and is now its own.
const HANDED_OVER: UnparkToken = UnparkToken(1);

pub(crate) struct RawLock {
    held: AtomicBool,
    /// Only a hint: exclusion rests on `held` alone.
    sleepers: AtomicU32,
}

// SAFETY: a thread holds the lock only after it swapped `held` from false to true, or was handed
// the lock by the holder. Acquire and Release order the former, and unparking the latter.
unsafe impl RawMutex for RawLock {
    const INIT: Self = Self { held: AtomicBool::new(false), sleepers: AtomicU32::new(0) };

    type GuardMarker = GuardNoSend;

    #[inline(always)]
    fn lock(&self) {
        if !self.try_lock() {
            self.lock_contended();
        }
    }

    #[inline(always)]
    fn try_lock(&self) -> bool {
        !self.held.swap(true, Acquire)
    }

    #[inline(always)]
    unsafe fn unlock(&self) {
        if self.sleepers.load(Relaxed) == 0 {
            self.held.store(false, Release);
        } else {
            self.unlock_contended();
        }
    }
}

impl RawLock {
    fn key(&self) -> usize {
        (&raw const *self).addr()
    }

    #[cold]
    fn lock_contended(&self) {
        let held = || self.held.load(Relaxed);
        let mut spin = SpinWait::new();
        while held() || !self.try_lock() {
            if spin.spin() {
                continue;
            }
            self.sleepers.fetch_add(1, Relaxed);
            let deadline = Some(Instant::now() + RECHECK);
            // SAFETY: the key is this lock's address, and the closures neither panic nor park.
            let woken = unsafe {
                parking_lot_core::park(
                    self.key(),
                    held,
                    || {},
                    |_, _| {},
                    DEFAULT_PARK_TOKEN,
                    deadline,
                )
            };
            self.sleepers.fetch_sub(1, Relaxed);
            if woken == ParkResult::Unparked(HANDED_OVER) {
                return;
            }
        }
    }

    /// Now and then hands the lock over, so that a loop of launches cannot starve a synchronize.
    #[cold]
    fn unlock_contended(&self) {
        // SAFETY: the key is this lock's address, and the closure neither panics nor parks.
        unsafe {
            parking_lot_core::unpark_one(self.key(), |woken| {
                if woken.unparked_threads > 0 && woken.be_fair {
                    return HANDED_OVER;
                }
                self.held.store(false, Release);
                DEFAULT_UNPARK_TOKEN
            })
        };
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::Lock;

    #[test]
    fn contended_lock_loses_no_update_and_no_thread() {
        let count = Lock::new(0);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for round in 0..5000 {
                        let mut count = count.lock();
                        let seen = *count;
                        if round % 100 == 0 {
                            thread::yield_now();
                        }
                        *count = seen + 1;
                    }
                });
            }
        });
        assert_eq!(count.into_inner(), 20_000);
    }
}
