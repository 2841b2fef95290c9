//! Keeping what was dropped until the work that uses it has ended.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::sync::Mutex;
use super::{Heap, Ledger, Mark, Object, Pending, StreamState};
use crate::call::is_confined;
use crate::fork;

/// From this many parked objects, or bytes, a busy stream is worth a progress event.
const CROWD: usize = 32;
const CROWD_BYTES: usize = 32 << 20;

pub(crate) fn is_crowd(objects: usize, bytes: usize) -> bool {
    objects >= CROWD || bytes >= CROWD_BYTES
}

/// Something that keeps memory until a mark is passed, and then lets go of it by itself.
pub(crate) trait Keeper: Send + Sync {
    /// Called with no lock of the ledger's held.
    fn passed(&self, ledger: &Ledger);
}

pub(super) enum Item {
    Object(Arc<Object>),
    /// The stream with this index.
    Stream(usize),
    /// With the bytes that it keeps.
    Keeper(Weak<dyn Keeper>, Heap, usize),
    #[cfg(test)]
    Probe(Box<dyn FnOnce() + Send>),
}

impl Item {
    fn memory(&self) -> Option<(Heap, usize)> {
        match self {
            Self::Object(object) => Some((object.heap?, object.bytes)),
            Self::Keeper(_, heap, bytes) => Some((*heap, *bytes)),
            _ => None,
        }
    }

    fn bytes(&self) -> usize {
        self.memory().map_or(0, |(_, bytes)| bytes)
    }
}

/// What became free inside a host callback, where the runtime cannot be called.
#[derive(Default)]
pub(super) struct Deferred(Mutex<Vec<Item>>);

impl Deferred {
    pub fn push(&self, item: Item) {
        self.0.lock().push(item);
    }
}

/// An item and the marks that it has yet to wait for.
pub(super) struct Parked {
    item: Item,
    marks: Pending,
}

/// What waits on one stream, by the mark that it waits for.
#[derive(Default)]
pub(super) struct Lot {
    waiting: BTreeMap<Mark, Vec<Parked>>,
    objects: usize,
    bytes: usize,
    /// The stream is in the ledger's backlog, or being polled from it.
    listed: bool,
}

impl Lot {
    /// Whether the lot is crowded, or `None` if it is empty.
    pub fn crowding(&self) -> Option<bool> {
        (self.objects > 0).then(|| is_crowd(self.objects, self.bytes))
    }

    pub fn holds(&self, heap: Heap) -> bool {
        let mut items = self.waiting.values().flatten();
        items.any(|parked| parked.item.memory().is_some_and(|(held, _)| held == heap))
    }

    /// Says whether the stream should go back into the backlog.
    pub fn relist(&mut self) -> bool {
        self.listed = self.objects > 0;
        self.listed
    }

    fn take_if(&mut self, due: impl Fn(Mark) -> bool) -> Option<Vec<Parked>> {
        let batch = self.waiting.first_entry().filter(|first| due(*first.key()))?.remove();
        self.objects -= batch.len();
        self.bytes -= batch.iter().map(|parked| parked.item.bytes()).sum::<usize>();
        Some(batch)
    }
}

impl Ledger {
    /// Lets go of `object` once all of `marks` are passed. Never waits.
    pub fn retire(&self, object: Arc<Object>, marks: impl Iterator<Item = Mark>) {
        self.park(Item::Object(object), marks.collect());
    }

    /// Tells `keeper`, which keeps `bytes` of `heap`, once `mark` is passed.
    pub fn remind(&self, keeper: Weak<dyn Keeper>, heap: Heap, bytes: usize, mark: Mark) {
        self.park(Item::Keeper(keeper, heap, bytes), Pending::from_slice(&[mark]));
    }

    pub(super) fn park(&self, item: Item, mut marks: Pending) {
        if fork::is_child() {
            return std::mem::forget(item);
        }
        while let Some(mark) = marks.pop() {
            let state = self.state(mark.stream());
            // Checking under the lot's lock means that a later sweep cannot miss the item.
            let mut lot = state.parked.lock();
            if state.passed(mark) {
                continue;
            }
            if state.is_poisoned() {
                drop(lot);
                return self.leak(item);
            }
            lot.objects += 1;
            lot.bytes += item.bytes();
            lot.waiting.entry(mark).or_default().push(Parked { item, marks });
            if !std::mem::replace(&mut lot.listed, true) {
                self.backlog.lock().push_back(mark.stream());
            }
            return;
        }
        if is_confined() {
            self.deferred.push(item);
        } else {
            self.release(item);
        }
    }

    /// Moves on whatever no longer waits on a stream. The caller holds no stream's lock.
    pub(super) fn sweep(&self, state: &StreamState) {
        loop {
            let poisoned = state.is_poisoned();
            let due = state.parked.lock().take_if(|mark| poisoned || state.passed(mark));
            let Some(batch) = due else { return };
            for Parked { item, marks } in batch {
                if poisoned { self.leak(item) } else { self.park(item, marks) }
            }
        }
    }

    /// Releases what was dropped inside host callbacks.
    pub(super) fn release_deferred(&self) {
        let items = std::mem::take(&mut *self.deferred.0.lock());
        items.into_iter().for_each(|item| self.release(item));
    }

    fn release(&self, item: Item) {
        match item {
            Item::Object(object) => drop(object),
            Item::Stream(index) => match self.state(index).trailing_work() {
                Some(mark) => self.park(item, Pending::from_slice(&[mark])),
                None => self.release_stream(index),
            },
            Item::Keeper(keeper, ..) => keeper.upgrade().iter().for_each(|it| it.passed(self)),
            #[cfg(test)]
            Item::Probe(released) => released(),
        }
    }

    fn leak(&self, item: Item) {
        const REASON: &str = "the work that uses it cannot be proved to have ended";
        match item {
            Item::Object(object) => object.leak(REASON),
            Item::Stream(index) => self.take_stream(index).iter().for_each(|it| it.leak(REASON)),
            Item::Keeper(..) => {}
            #[cfg(test)]
            Item::Probe(_) => {}
        }
    }
}
