//! Which memory that a capture has let go of each of its streams can use again.
//!
//! Records and waits order the capture's streams, its *branches*. A branch can have memory once all
//! the work that used it lies before that branch's next task.

use std::collections::HashMap;
use std::mem;

use super::cache::{Block, Cache};
use super::ranges::{Shelf, Users};
use crate::call::Handle;

/// A position on each branch. A branch's position starts at 1, and rises with each of its records.
#[derive(Clone, Default)]
pub(super) struct Clock(Vec<u64>);

impl Clock {
    fn at(&self, branch: usize) -> u64 {
        self.0.get(branch).copied().unwrap_or(0)
    }

    fn raise(&mut self, branch: usize, position: u64) {
        self.0.resize(self.0.len().max(branch + 1), 0);
        self.0[branch] = self.0[branch].max(position);
    }

    fn join(&mut self, other: &Self) {
        other.0.iter().enumerate().for_each(|(branch, &position)| self.raise(branch, position));
    }

    fn covers(&self, other: &Self) -> bool {
        other.0.iter().enumerate().all(|(branch, &position)| position <= self.at(branch))
    }
}

/// Free memory, and the work that has used it.
pub(super) struct Stock {
    pub shelf: Shelf,
    used_by: Clock,
}

struct Branch {
    stream: Handle,
    /// The work that its next task follows.
    clock: Clock,
    /// What it has let go of, and could use again at once.
    stock: Option<Stock>,
}

#[derive(Default)]
pub(super) struct Order {
    branches: Vec<Branch>,
    /// The stocks that belong to no one branch.
    stocks: Vec<Stock>,
    /// What each event's latest record follows.
    records: HashMap<Handle, Clock>,
}

impl Order {
    pub fn branch(&mut self, stream: Handle) -> usize {
        self.branches.iter().position(|branch| branch.stream == stream).unwrap_or_else(|| {
            let (index, mut clock) = (self.branches.len(), Clock::default());
            clock.raise(index, 1);
            self.branches.push(Branch { stream, clock, stock: None });
            index
        })
    }

    /// Adds the next task of `stream` to `used_by`.
    pub fn note_use(&mut self, stream: Handle, used_by: &mut Clock) {
        let branch = self.branch(stream);
        used_by.raise(branch, self.branches[branch].clock.at(branch));
    }

    pub fn note_record(&mut self, stream: Handle, event: Handle) {
        let branch = self.branch(stream);
        let clock = &mut self.branches[branch].clock;
        self.records.insert(event, clock.clone());
        clock.raise(branch, clock.at(branch) + 1);
    }

    pub fn note_wait(&mut self, stream: Handle, event: Handle) {
        let branch = self.branch(stream);
        self.records.get(&event).inspect(|record| self.branches[branch].clock.join(record));
    }

    /// Lends the stocks that `branch` can take from, its own and one other, and gives a clock that
    /// covers the work that has used them. Other threads cannot change them until they are back.
    ///
    /// The two stay apart. Otherwise each branch would keep all the free memory from those beside it.
    pub fn lend(&mut self, branch: usize, cache: &Cache) -> ([Option<Stock>; 2], Clock) {
        let clock = self.branches[branch].clock.clone();
        let is_behind = |stock: &mut Stock| clock.covers(&stock.used_by);
        let others = self.branches.iter_mut().enumerate().filter(|&(other, _)| other != branch);
        let others = others.filter_map(|(_, other)| other.stock.take_if(is_behind));
        let merged =
            self.stocks.extract_if(.., is_behind).chain(others).reduce(|mut first, next| {
                cache.close_shelf(next.shelf, first.shelf, &Users::None);
                first.used_by.join(&next.used_by);
                first
            });
        ([self.branches[branch].stock.take(), merged], clock)
    }

    /// Undoes [`lend`](Self::lend).
    pub fn restore(&mut self, branch: usize, [own, other]: [Option<Stock>; 2]) {
        let newer = mem::replace(&mut self.branches[branch].stock, own);
        self.stocks.extend(newer.into_iter().chain(other));
    }

    /// Takes back a block that `branch` took.
    pub fn keep(&mut self, block: Block, branch: usize, used_by: &Clock, cache: &Cache) {
        let new = || Stock { shelf: cache.open_shelf(), used_by: Clock::default() };
        let owner = &mut self.branches[branch];
        let stock = if owner.clock.covers(used_by) {
            owner.stock.get_or_insert_with(new)
        } else {
            // So that many such blocks between two records make one stock.
            if self.stocks.last().is_none_or(|last| last.used_by.0 != used_by.0) {
                self.stocks.push(new());
            }
            self.stocks.last_mut().expect("there is one")
        };
        stock.used_by.join(used_by);
        cache.keep(block, stock.shelf);
    }

    /// Moves all the free memory to `heir`.
    pub fn close(self, heir: Shelf, cache: &Cache) {
        let stocks = self.branches.into_iter().filter_map(|branch| branch.stock).chain(self.stocks);
        stocks.for_each(|stock| cache.close_shelf(stock.shelf, heir, &Users::None));
    }
}
