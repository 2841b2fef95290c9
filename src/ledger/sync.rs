//! The ledger's primitives, which loom replaces when it checks the interleavings.

#[cfg(not(aclrt_loom))]
pub(super) use {
    parking_lot::{Mutex, MutexGuard},
    std::sync::atomic::{AtomicBool, AtomicU64},
};

#[cfg(aclrt_loom)]
pub(super) use loom::sync::{
    MutexGuard,
    atomic::{AtomicBool, AtomicU64},
};

/// Loom's mutex with the interface of `parking_lot`'s.
#[cfg(aclrt_loom)]
#[derive(Default)]
pub(super) struct Mutex<T>(loom::sync::Mutex<T>);

#[cfg(aclrt_loom)]
impl<T> Mutex<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock().ok()
    }
}
