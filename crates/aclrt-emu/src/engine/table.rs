//! Objects by handle.

use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

const FIRST_HANDLE: usize = 1 << 53;

/// Whether `value` is a handle, live or not, rather than an address.
pub(crate) fn is_handle(value: usize) -> bool {
    value >= FIRST_HANDLE
}

/// A handle is a number that no other object of any instance has had, and greater than them all.
/// It lies outside the host's address space, so it cannot be mistaken for a kernel's symbol.
pub(crate) fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(FIRST_HANDLE);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

pub(crate) struct Table<T>(FxHashMap<usize, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T> Table<T> {
    pub fn add(&mut self, object: T) -> usize {
        let handle = new_handle();
        self.insert(handle, object);
        handle
    }

    pub fn insert(&mut self, handle: usize, object: T) {
        self.0.insert(handle, object);
    }

    pub fn remove(&mut self, handle: usize) -> Option<T> {
        self.0.remove(&handle)
    }

    pub fn get(&self, handle: usize) -> Option<&T> {
        self.0.get(&handle)
    }

    pub fn get_mut(&mut self, handle: usize) -> Option<&mut T> {
        self.0.get_mut(&handle)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().map(|(&handle, object)| (handle, object))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }
}

impl<T> Index<usize> for Table<T> {
    type Output = T;

    fn index(&self, handle: usize) -> &T {
        self.get(handle).expect("the emulator keeps only live handles")
    }
}

impl<T> IndexMut<usize> for Table<T> {
    fn index_mut(&mut self, handle: usize) -> &mut T {
        self.get_mut(handle).expect("the emulator keeps only live handles")
    }
}
