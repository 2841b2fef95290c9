//! A list that keeps none of its members alive.

use std::sync::{Arc, Weak};

/// Sheds dead members as it grows, in constant time per push overall.
pub(super) struct WeakList<T: ?Sized>(Vec<Weak<T>>);

impl<T: ?Sized> Default for WeakList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: ?Sized> WeakList<T> {
    pub fn push(&mut self, member: Weak<T>) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|member| member.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        self.0.push(member);
    }

    pub fn live(&self) -> impl Iterator<Item = Arc<T>> {
        self.0.iter().filter_map(Weak::upgrade)
    }
}
