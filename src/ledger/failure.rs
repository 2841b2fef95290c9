//! Which work may depend on a task that failed.
//!
//! The runtime says that a task has failed before any work behind it ends, but not what else
//! depends on that task. So all the device's work that is not yet known to have ended is *blamed*,
//! and so is later work, until the failure has been reported. On each stream the blamed marks form
//! a [`Span`], which only that stream's synchronize closes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::weak_list::WeakList;
use super::{Holder, Mark, Pending, RawStream, Role, StreamState};
use crate::error::{Error, ErrorCode, Failure, Result};

/// The failures of one runtime. No call is made under its lock.
#[derive(Default)]
pub(crate) struct Failures {
    /// How many there have been. Each one's number is the count that it made.
    count: AtomicU64,
    /// How many spans have been closed.
    closings: AtomicU64,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    devices: BTreeMap<usize, Latest>,
    /// By the stream's index.
    streams: BTreeMap<usize, Account>,
    graphs: WeakList<Holder>,
}

/// A device's latest failure.
struct Latest {
    number: u64,
    failure: Arc<Failure>,
    /// Some call has returned it.
    told: bool,
    /// Work on streams that had none in flight is trusted again.
    acknowledged: bool,
}

struct Account {
    state: Arc<StreamState>,
    device: usize,
    /// The crate's own streams are never blamed: the users' streams that they serve are.
    is_users: bool,
    is_dropped: bool,
    /// How many of the spans are those of earlier streams.
    inherited: usize,
    /// For each other device, the mark of this stream's latest wait for it.
    follows: BTreeMap<usize, Mark>,
    /// In order. Only the last can be open. Those of earlier streams with this index stay.
    spans: Vec<Span>,
}

struct Span {
    first: Mark,
    /// The last blamed mark, and the count of closings that closing this span made.
    end: Option<(Mark, u64)>,
    /// Those of the latest failures in the span. The stream keeps the code of only one.
    numbers: Numbers,
    /// The span stays even if it has no work.
    is_certain: bool,
    failure: Arc<Failure>,
}

type Numbers = SmallVec<[u64; 2]>;
const MOST_NUMBERS: usize = 8;

/// Why a mark is blamed.
pub(super) struct Blame {
    numbers: Numbers,
    /// Set once the mark's stream has reported the failure, or is gone.
    pub closing: Option<u64>,
    failure: Arc<Failure>,
    device: usize,
}

impl Span {
    fn add_failed_task(&mut self, failure: &Failure) {
        let Some(task) = failure.work().filter(|_| self.numbers.len() < MOST_NUMBERS) else {
            return;
        };
        let tasks = match self.failure.work() {
            Some(known) if known.split("; ").any(|known| known == task) => return,
            Some(known) => format!("{known}; {task}"),
            None => task.to_owned(),
        };
        Arc::make_mut(&mut self.failure).work = Some(tasks.into());
    }
}

impl Account {
    fn open_span(&mut self) -> Option<&mut Span> {
        self.spans.last_mut().filter(|span| span.end.is_none())
    }

    fn has_blamed_work(&self) -> bool {
        let has_work = |span: &Span| span.is_certain || self.state.latest() >= span.first;
        self.spans.last().is_some_and(|span| span.end.is_none() && has_work(span))
    }

    /// Whether this stream's synchronize has reported the failure with `number`.
    fn has_reported(&self, number: u64) -> bool {
        let mut own = self.spans.iter().skip(self.inherited).rev();
        own.any(|span| span.end.is_some() && span.numbers.contains(&number))
    }

    /// Blames the marks from `first` on.
    fn blame(&mut self, first: Mark, number: u64, failure: &Arc<Failure>) -> &mut Span {
        let closed = self.spans.iter().rev().find_map(|span| span.end);
        let first = closed.map_or(first, |(last, _)| first.max(Mark(last.0 + 1)));
        if self.open_span().is_none() {
            let (failure, numbers) = (failure.clone(), Numbers::new());
            self.spans.push(Span { first, end: None, numbers, is_certain: false, failure });
        }
        let span = self.open_span().expect("a span is open");
        span.first = span.first.min(first);
        if !span.numbers.contains(&number) {
            if span.numbers.len() == MOST_NUMBERS {
                span.numbers.remove(0);
            }
            span.numbers.push(number);
            span.add_failed_task(failure);
        }
        span
    }
}

impl Book {
    fn blame_of(&self, mark: Mark) -> Option<Blame> {
        let account = self.streams.get(&mark.stream())?;
        let after = account.spans.partition_point(|span| span.first <= mark);
        let span = &account.spans[after.checked_sub(1)?];
        span.end.is_none_or(|(last, _)| mark <= last).then(|| Blame {
            numbers: span.numbers.clone(),
            closing: span.end.map(|(_, closing)| closing),
            failure: span.failure.clone(),
            device: account.device,
        })
    }

    fn passed(&self, mark: Mark) -> bool {
        self.streams.get(&mark.stream()).is_some_and(|account| account.state.passed(mark))
    }

    fn on(&mut self, device: usize) -> impl Iterator<Item = &mut Account> {
        self.streams.values_mut().filter(move |account| account.device == device)
    }

    fn blame_device(&mut self, device: usize, number: u64, failure: &Arc<Failure>) {
        if self.devices.get(&device).is_some_and(|latest| latest.number == number) {
            return;
        }
        let latest = Latest { number, failure: failure.clone(), told: false, acknowledged: false };
        self.devices.insert(device, latest);
        for account in self.on(device).filter(|account| account.is_users) {
            account.blame(account.state.first_pending(), number, failure);
        }
        for graph in self.graphs.live().filter(|graph| graph.device == device) {
            graph.doubt_updates(|mark| self.passed(mark));
        }
        let follows = |account: &&Account| {
            account.follows.get(&device).is_some_and(|&wait| !account.state.passed(wait))
        };
        let others: Vec<_> = self.streams.values().filter(follows).map(|it| it.device).collect();
        others.into_iter().for_each(|other| self.blame_device(other, number, failure));
    }

    /// Trusts the device's streams that had no work in flight, and new streams.
    fn acknowledge(&mut self, device: usize) {
        if let Some(latest) = self.devices.get_mut(&device) {
            (latest.told, latest.acknowledged) = (true, true);
        }
        for account in self.on(device) {
            if !account.has_blamed_work() {
                account.spans.pop_if(|span| span.end.is_none());
            }
        }
    }

    /// Notes that a call is returning a failure of `device`.
    fn tell(&mut self, device: usize, failure: Arc<Failure>) -> Error {
        self.devices.entry(device).and_modify(|latest| latest.told = true);
        // With no stream left to synchronize, this is all the report that there will be.
        if !self.on(device).any(|account| !account.is_dropped && account.has_blamed_work()) {
            self.acknowledge(device);
        }
        error(failure)
    }
}

fn error(failure: Arc<Failure>) -> Error {
    Error::Runtime(Arc::unwrap_or_clone(failure))
}

impl Failures {
    /// Zero unless something has failed, which is all that the warm paths ask.
    #[inline(always)]
    pub fn count(&self) -> u64 {
        self.count.load(Acquire)
    }

    #[inline(always)]
    pub(super) fn closings(&self) -> u64 {
        self.closings.load(Acquire)
    }

    /// The caller holds the book's lock.
    fn advance(counter: &AtomicU64) -> u64 {
        counter.fetch_add(1, Release) + 1
    }

    /// Notes that some task of `device` has failed.
    pub fn note(&self, device: usize, failure: &Failure) {
        let mut book = self.book.lock();
        book.blame_device(device, Self::advance(&self.count), &Arc::new(failure.clone()));
    }

    /// Notes the failure that a synchronize of `stream` returned. `suspects` are the marks from
    /// which streams may depend on it, whether or not they are passed. If `is_contained`, nothing
    /// else does. Gives the first blamed mark of `stream`, and whether it may have had other codes.
    pub(super) fn note_returned(
        &self,
        stream: &RawStream,
        failure: &Failure,
        suspects: &[Mark],
        is_contained: bool,
    ) -> (Mark, bool) {
        let mut book = self.book.lock();
        let (index, device) = (stream.state.index(), stream.context.device);
        let failure = &Arc::new(failure.clone());
        let known = book.streams.get_mut(&index).and_then(Account::open_span);
        let known = known.and_then(|span| span.numbers.last().copied());
        // The crate's own streams keep their codes long after the failure was reported.
        let is_open = |latest: &&Latest| !latest.acknowledged || stream.role != Role::User;
        let known = known.or(book.devices.get(&device).filter(is_open).map(|latest| latest.number));
        let number = known.unwrap_or_else(|| Self::advance(&self.count));
        if known.is_none() && !is_contained {
            book.blame_device(device, number, failure);
        }
        let own = stream.state.first_pending();
        for &first in suspects.iter().chain([&own]) {
            if let Some(account) = book.streams.get_mut(&first.stream()).filter(|it| it.is_users) {
                account.blame(first, number, failure).is_certain = true;
            }
        }
        let span = book.streams.get_mut(&index).and_then(Account::open_span);
        span.map_or((own, false), |span| {
            // This has the runtime's own account of it.
            let work = span.failure.work.clone();
            span.failure = Arc::new(Failure { work, ..Failure::clone(failure) });
            (span.first, span.numbers.len() > 1)
        })
    }

    pub(super) fn blame(&self, mark: Mark) -> Option<Blame> {
        if self.count() == 0 { None } else { self.book.lock().blame_of(mark) }
    }

    pub fn is_blamed(&self, mark: Mark) -> bool {
        self.blame(mark).is_some()
    }

    pub(super) fn tell(&self, blame: Blame) -> Error {
        self.book.lock().tell(blame.device, blame.failure)
    }

    /// Fails if the work with `mark` may depend on a failed task.
    #[inline]
    pub fn check(&self, mark: Mark) -> Result<()> {
        self.blame(mark).map_or(Ok(()), |blame| Err(self.tell(blame)))
    }

    /// The same for work on `device` whose mark is not known, and for which a wait began when the
    /// count was `since`.
    pub fn check_device(&self, device: usize, since: u64) -> Result<()> {
        if self.count() == 0 {
            return Ok(());
        }
        let mut book = self.book.lock();
        let latest = book.devices.get(&device).filter(|it| !it.acknowledged || it.number > since);
        let failure = latest.map(|latest| latest.failure.clone());
        failure.map_or(Ok(()), |failure| Err(book.tell(device, failure)))
    }

    /// Whether `mark` is blamed and a call has said so, but its stream has not yet said what failed.
    pub fn is_unexplained(&self, mark: Mark) -> bool {
        let book = self.book.lock();
        book.blame_of(mark).is_some_and(|blame| {
            blame.closing.is_none()
                && book.devices.get(&blame.device).is_some_and(|latest| latest.told)
                && book.streams[&mark.stream()].state.first_unsynchronized() <= mark
        })
    }

    /// Blames a stream's work from `waiter` on, which waits for work with that `blame`, unless the
    /// stream has reported those failures already.
    pub(super) fn inherit(&self, waiter: Mark, blame: &Blame) {
        let mut book = self.book.lock();
        if let Some(account) = book.streams.get_mut(&waiter.stream()).filter(|it| it.is_users) {
            for &number in &blame.numbers {
                if !account.has_reported(number) {
                    account.blame(waiter, number, &blame.failure).is_certain = true;
                }
            }
        }
    }

    /// The first pending mark of each user's stream that has work in flight, on the devices that have
    /// a user's stream among `streams`.
    pub(super) fn in_flight_beside(&self, streams: impl Iterator<Item = usize>) -> Pending {
        let book = self.book.lock();
        let accounts = streams.filter_map(|index| book.streams.get(&index));
        let devices: Vec<_> = accounts.filter(|it| it.is_users).map(|it| it.device).collect();
        let beside = book.streams.values().filter(|it| it.is_users && devices.contains(&it.device));
        let busy = beside.filter(|it| !it.state.passed(it.state.latest()));
        busy.map(|it| it.state.first_pending()).collect()
    }

    /// Notes that the work with `mark` waits for work on another device.
    pub fn follow(&self, mark: Mark, device: usize) {
        if let Some(account) = self.book.lock().streams.get_mut(&mark.stream()) {
            account.follows.insert(device, mark);
        }
    }

    /// What the runtime has said of the tasks that the stream's work is blamed for.
    pub(super) fn failed_tasks(&self, stream: &RawStream) -> Option<Box<str>> {
        let book = self.book.lock();
        let account = book.streams.get(&stream.state.index())?;
        account.spans[account.inherited.min(account.spans.len())..].last()?.failure.work.clone()
    }

    /// What the runtime has said of the device's latest failed task, if that had `code`.
    pub(super) fn failed_task_of(&self, device: usize, code: ErrorCode) -> Option<Box<str>> {
        let book = self.book.lock();
        book.devices.get(&device).filter(|it| it.failure.code == code)?.failure.work.clone()
    }

    /// Cuts the streams that are left on a device that is being reset off from later failures.
    pub(super) fn forget_streams(&self, device: usize) {
        for account in self.book.lock().on(device) {
            account.is_users = false;
            account.follows.clear();
        }
    }

    pub(super) fn has_blamed_work(&self, stream: &RawStream) -> bool {
        let has =
            |book: &Book| book.streams.get(&stream.state.index()).map(Account::has_blamed_work);
        self.count() > 0 && has(&self.book.lock()) == Some(true)
    }

    /// Ends a synchronize that began when `closings` spans had been closed. `last` is the stream's
    /// mark that was just closed, or `None` to leave the span open.
    pub(super) fn report(
        &self,
        stream: &RawStream,
        closings: u64,
        last: Option<Mark>,
    ) -> Result<()> {
        let mut book = self.book.lock();
        let Some(account) = book.streams.get_mut(&stream.state.index()) else {
            return Ok(());
        };
        let is_due = account.has_blamed_work();
        // Another thread's synchronize may have closed the span while this one waited.
        let is_due = |span: &&mut Span| span.end.map_or(is_due, |(_, closing)| closing > closings);
        let Some(span) = account.spans.last_mut().filter(is_due) else {
            return Ok(());
        };
        let failure = span.failure.clone();
        if let (None, Some(last)) = (span.end, last) {
            span.end = Some((last, Self::advance(&self.closings)));
        }
        book.acknowledge(stream.context.device);
        Err(error(failure))
    }

    /// Reports the device's failure unless a call has done so. Streams with blamed work still
    /// report it themselves.
    pub(super) fn report_device(&self, device: usize) -> Result<()> {
        let mut book = self.book.lock();
        let untold = book.devices.get(&device).filter(|latest| !latest.told);
        let failure = untold.map(|latest| latest.failure.clone());
        book.acknowledge(device);
        failure.map_or(Ok(()), |failure| Err(error(failure)))
    }

    pub(super) fn was_told(&self, device: usize) -> bool {
        self.book.lock().devices.get(&device).is_some_and(|latest| latest.told)
    }

    pub(super) fn admit(&self, stream: &RawStream) {
        let mut book = self.book.lock();
        let (state, device) = (stream.state.clone(), stream.context.device);
        let earlier = book.streams.remove(&state.index());
        let mut account = Account {
            device,
            is_users: stream.role == Role::User,
            is_dropped: false,
            inherited: earlier.as_ref().map_or(0, |account| account.spans.len()),
            follows: BTreeMap::new(),
            spans: earlier.map(|account| account.spans).unwrap_or_default(),
            state,
        };
        if let Some(latest) = book.devices.get(&device).filter(|latest| !latest.acknowledged)
            && account.is_users
        {
            account.blame(stream.state.open(), latest.number, &latest.failure);
        }
        book.streams.insert(stream.state.index(), account);
    }

    pub(super) fn note_dropped(&self, stream: &RawStream) {
        self.book.lock().streams.entry(stream.state.index()).and_modify(|it| it.is_dropped = true);
    }

    /// Closes the account of a stream whose work has all ended.
    pub(super) fn release(&self, stream: &RawStream) {
        let mut book = self.book.lock();
        let Some(account) = book.streams.get_mut(&stream.state.index()) else {
            return;
        };
        account.is_users = false;
        let last = Mark(stream.state.open().0 - 1);
        if !account.has_blamed_work() {
            account.spans.pop_if(|span| span.end.is_none());
        }
        if let Some(span) = account.open_span() {
            span.end = Some((last, Self::advance(&self.closings)));
        }
    }

    pub(super) fn add_graph(&self, graph: &Arc<Holder>) {
        self.book.lock().graphs.push(Arc::downgrade(graph));
    }

    pub(super) fn graphs(&self) -> Vec<Arc<Holder>> {
        self.book.lock().graphs.live().collect()
    }
}
