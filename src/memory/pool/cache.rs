//! Lending the memory that a device's pool holds. Nothing here calls the runtime.

use std::collections::BTreeSet;
use std::ptr;
use std::sync::atomic::AtomicBool;

use parking_lot::{Mutex, MutexGuard};

use super::PoolUsage;
use super::ranges::{Id, Range, Ranges, Shelf, UNIT, Users};
use super::supply::Supply;
use crate::call::Handle;
use crate::ledger::{Ledger, Mark, Marks};
use crate::memory::mapping::padded;

/// How many ranges of a bin, and how many neighbours, a warm request looks at.
const PATIENCE: usize = 8;

/// A lent range.
pub(crate) struct Block {
    id: Id,
    /// What it adds to [`PoolUsage::in_use`].
    pub counted: usize,
}

/// A block, and what its new owner must know.
pub(super) struct Taken {
    pub block: Block,
    pub address: Handle,
    /// Earlier work on the requesting stream uses the memory until this is passed.
    pub mark: Option<Mark>,
    /// Some of it comes from the shelf of a graph.
    pub is_recycled: bool,
}

/// Who asks for memory.
#[derive(Clone, Copy)]
pub(super) enum Taker {
    /// A stream, which can have what only its own work still uses.
    Stream(Shelf),
    /// A capture's stream: what it has let go of itself, the streams before it, and earlier captures.
    Capture([Shelf; 3]),
    /// Anyone else, who needs idle memory.
    Other,
}

impl Taker {
    #[inline]
    fn own(&self) -> &[Shelf] {
        match self {
            Self::Stream(shelf) => std::slice::from_ref(shelf),
            Self::Capture(shelves) => shelves,
            Self::Other => &[],
        }
    }

    #[inline]
    pub fn can_use(&self, range: &Range) -> bool {
        range.shelf == Shelf::IDLE || self.own().contains(&range.shelf)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Request {
    /// With the padding that the runtime's own allocations have.
    pub size: usize,
    pub counted: usize,
    pub taker: Taker,
}

impl Request {
    /// For `1..=isize::MAX` bytes.
    #[inline]
    pub fn new(bytes: usize, taker: Taker) -> Self {
        let least = bytes.max(UNIT);
        let step = UNIT.min(1 << (least.ilog2() - 3));
        let counted = (least + step - 1) & !(step - 1);
        Self { size: padded(bytes).next_multiple_of(UNIT), counted, taker }
    }
}

#[derive(Default)]
pub(super) struct State {
    pub ranges: Ranges,
    pub supply: Supply,
    /// The block that came back last, which is the likeliest to be wanted next, and its one user.
    /// It is on no shelf yet.
    newest: Option<(Id, Mark)>,
    lent: usize,
    pub peak: usize,
    spare_shelves: Vec<Shelf>,
    graph_shelves: usize,
}

impl State {
    #[inline]
    pub fn in_use(&self) -> usize {
        self.lent + self.ranges.in_graphs
    }

    /// Moves what `shelf`, a stream's, no longer holds back to the idle shelf.
    #[inline(always)]
    fn reclaim(&mut self, shelf: Shelf, ledger: &Ledger) {
        if self.ranges.oldest_on(shelf).is_some_and(|oldest| ledger.passed(oldest)) {
            self.forget_passed(shelf, ledger);
        }
    }

    #[inline(never)]
    fn forget_passed(&mut self, shelf: Shelf, ledger: &Ledger) {
        self.ranges.refile(shelf, |users| {
            let users = match *users {
                Users::One(mark) => Users::unless_passed(mark, ledger),
                _ => Users::new(users.marks().iter().copied().filter(|&it| !ledger.passed(it))),
            };
            (users.shelf(), users)
        });
    }

    pub fn reclaim_all(&mut self, ledger: &Ledger) {
        self.forget_passed(Shelf::MIXED, ledger);
        let shelves = self.ranges.shelves().filter(|shelf| shelf.as_stream().is_some());
        let shelves: smallvec::SmallVec<[_; 16]> = shelves.collect();
        shelves.into_iter().for_each(|shelf| self.reclaim(shelf, ledger));
    }

    #[inline]
    fn smaller(&self, first: Option<Id>, second: Option<Id>) -> Option<Id> {
        match (first, second) {
            (Some(a), Some(b)) if self.ranges[b].len < self.ranges[a].len => second,
            _ => first.or(second),
        }
    }

    #[inline(always)]
    fn file_newest(&mut self, ledger: Option<&Ledger>) {
        if let Some((id, mark)) = self.newest.take() {
            let users = ledger.map_or(Users::One(mark), |it| Users::unless_passed(mark, it));
            self.ranges.put(id, users.shelf(), users);
        }
    }

    /// Lends the newest block again, if it suits exactly.
    #[inline(always)]
    fn take_newest(&mut self, request: Request, ledger: &Ledger) -> Option<Taken> {
        let (Some((id, mark)), Taker::Stream(own)) = (self.newest, request.taker) else {
            return None;
        };
        let Range { start, len, .. } = self.ranges[id];
        // What failed in an earlier life must not be held against the next.
        if len != request.size || Shelf::stream(mark.stream()) != own || ledger.has_doubts() {
            return None;
        }
        self.newest = None;
        Some(self.enter(id, start, request.counted, Some(mark)))
    }

    #[inline(always)]
    fn take(&mut self, request: Request, ledger: &Ledger) -> Option<Taken> {
        if let Taker::Stream(own) = request.taker {
            // So no passed mark, which may be blamed, reaches the new owner.
            self.reclaim(own, ledger);
            let fit = |shelf| self.ranges.fit(shelf, request.size, PATIENCE);
            let found = match fit(own) {
                Some(exact) if self.ranges[exact].len == request.size => Some(exact),
                found => self.smaller(found, fit(Shelf::IDLE)),
            };
            if let Some(mut id) = found {
                // A block in the middle of usable memory would split it, as merging is meant to avoid.
                for _ in 0..PATIENCE {
                    let usable = |&id: &Id| [own, Shelf::IDLE].contains(&self.ranges[id].shelf);
                    let Some(below) = self.ranges.below(id).filter(usable) else { break };
                    id = below;
                }
                return Some(self.lend(id, self.ranges[id].start, request));
            }
        }
        self.search(request, ledger)
    }

    #[inline(never)]
    fn search(&mut self, request: Request, ledger: &Ledger) -> Option<Taken> {
        let (id, start) = self.find(request).or_else(|| {
            self.reclaim_all(ledger);
            self.find(request)
        })?;
        Some(self.lend(id, start, request))
    }

    /// The taker's own memory comes first: a graph keeps all the idle memory that it ever takes.
    fn find(&self, request: Request) -> Option<(Id, usize)> {
        let fit = |shelf| self.ranges.fit(shelf, request.size, usize::MAX);
        let own = request.taker.own().iter().fold(None, |best, &it| self.smaller(best, fit(it)));
        let whole = |id| (id, self.ranges[id].start);
        own.map(whole).or_else(|| self.find_run(request)).or_else(|| fit(Shelf::IDLE).map(whole))
    }

    /// Where the request fits across neighbours that are all usable, but were not merged.
    fn find_run(&self, Request { size, taker, .. }: Request) -> Option<(Id, usize)> {
        let ranges = &self.ranges;
        let usable = |id: &Id| taker.can_use(&ranges[*id]) && ranges[*id].serves(size);
        let own = taker.own().iter().flat_map(|&shelf| ranges.on(shelf));
        let runs = own.filter_map(|lowest| {
            // Idle ranges are always merged, so a run has at most one below its lowest own range.
            let idle = ranges.below(lowest).filter(usable);
            let is_first =
                |id| ranges[id].shelf == Shelf::IDLE && ranges.below(id).filter(usable).is_none();
            if !idle.is_none_or(is_first) {
                return None;
            }
            let end = ranges[ranges.upwards(lowest).take_while(usable).last()?].end();
            let len = end - ranges[idle.unwrap_or(lowest)].start;
            (len >= size).then(|| match idle.filter(|_| end - size < ranges[lowest].start) {
                Some(idle) => (len, idle, end - size),
                None => (len, lowest, ranges[lowest].start),
            })
        });
        runs.min().map(|(_, id, start)| (id, start))
    }

    #[inline(always)]
    fn lend(&mut self, id: Id, start: usize, Request { size, counted, .. }: Request) -> Taken {
        let (mut mark, mut is_recycled) = (None, false);
        let id = self.ranges.carve(id, start, size, |part| {
            if let Users::One(user) = part.users {
                mark = mark.max(Some(user));
            }
            is_recycled |= part.shelf.is_graph();
        });
        Taken { is_recycled, ..self.enter(id, start, counted, mark) }
    }

    #[inline(always)]
    fn enter(&mut self, id: Id, start: usize, counted: usize, mark: Option<Mark>) -> Taken {
        self.lent += counted;
        self.peak = self.peak.max(self.in_use());
        let address = Handle::new(ptr::with_exposed_provenance_mut(start));
        Taken { block: Block { id, counted }, address, mark, is_recycled: false }
    }

    fn put(&mut self, block: Block, shelf: Shelf, users: Users) {
        self.lent -= block.counted;
        self.ranges.put(block.id, shelf, users);
    }
}

/// The lock is a leaf: nothing is called, and no object dropped, while it is held.
#[derive(Default)]
pub(crate) struct Cache {
    state: Mutex<State>,
    /// See [`Pool::set_caching`](super::Pool::set_caching).
    pub(super) is_bypassed: AtomicBool,
}

impl Cache {
    /// The state, with all free memory on its shelves.
    #[inline(always)]
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.file_newest(None);
        state
    }

    /// Lets `lend` make something of a free block, once the lock is released.
    // Called at each source of blocks: merging their results first took a fifth of the time.
    #[inline(always)]
    pub(super) fn take<T>(
        &self,
        request: Request,
        ledger: &Ledger,
        lend: impl Fn(Taken) -> T,
    ) -> Option<T> {
        let mut state = self.state.lock();
        if let Some(taken) = state.take_newest(request, ledger) {
            drop(state);
            return Some(lend(taken));
        }
        state.file_newest(Some(ledger));
        let taken = state.take(request, ledger)?;
        drop(state);
        Some(lend(taken))
    }

    /// Takes back a block that only the work with `marks` may still use.
    #[inline]
    pub fn put(&self, block: Block, marks: &Marks, ledger: &Ledger) {
        match marks.only() {
            Some(mark) => self.put_behind(block, mark, ledger),
            None => {
                let users = Users::new(marks.pending(ledger));
                self.lock().put(block, users.shelf(), users);
            }
        }
    }

    /// The same for one mark, which may be passed.
    #[inline]
    pub(super) fn put_behind(&self, block: Block, mark: Mark, ledger: &Ledger) {
        let mut state = self.state.lock();
        state.file_newest(Some(ledger));
        (state.lent, state.newest) = (state.lent - block.counted, Some((block.id, mark)));
    }

    /// The streams that hold back free memory.
    pub(super) fn busy_streams(&self) -> BTreeSet<usize> {
        let ranges = &self.lock().ranges;
        let mixed = ranges.on(Shelf::MIXED).flat_map(|id| ranges[id].users.marks());
        let mixed = mixed.map(|mark| mark.stream());
        ranges.shelves().filter_map(Shelf::as_stream).chain(mixed).collect()
    }

    pub(super) fn open_shelf(&self) -> Shelf {
        let state = &mut *self.lock();
        state.spare_shelves.pop().unwrap_or_else(|| {
            state.graph_shelves += 1;
            Shelf::graph(state.graph_shelves - 1)
        })
    }

    /// Keeps a block for the captures that can use `shelf`.
    pub(super) fn keep(&self, block: Block, shelf: Shelf) {
        let mut state = self.lock();
        state.put(block, shelf, Users::None);
        state.peak = state.peak.max(state.in_use());
    }

    /// Gives up a shelf from [`open_shelf`](Self::open_shelf), and moves its ranges to `heir`.
    pub(super) fn close_shelf(&self, shelf: Shelf, heir: Shelf, users: &Users) {
        let mut state = self.lock();
        state.ranges.refile(shelf, |_| (heir, users.clone()));
        state.spare_shelves.push(shelf);
    }

    pub(super) fn usage(&self) -> PoolUsage {
        let state = self.lock();
        let cached = state.ranges.shelves().filter(|shelf| shelf.is_cached());
        let cached = cached.map(|shelf| state.ranges.bytes_on(shelf)).sum();
        PoolUsage { in_use: state.in_use(), peak: state.peak, cached }
    }
}
