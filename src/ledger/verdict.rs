//! Whether work that has ended also succeeded.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Ledger, Mark, Pending, RawStream};
use crate::call::is_confined;
use crate::error::{Error, ErrorCode, Failure, Result};

/// The timeout of a synchronize of a stream that was just seen to be idle.
pub(super) const INSTANT: Option<Duration> = Some(Duration::ZERO);

impl Ledger {
    /// Whether any work may have to be blamed. Most programs never get past this.
    #[inline(always)]
    pub fn has_doubts(&self) -> bool {
        self.failures.count() > 0 || self.expiries.is_used()
    }

    /// Fails if the work with `mark`, which has ended, may depend on a failed task. It may have to
    /// [synchronize streams](Self::overdue) to tell, each for up to `timeout`.
    pub fn verdict(&self, mark: Mark, timeout: Option<Duration>) -> Result<()> {
        if !self.has_doubts() && !self.has_silent_devices() {
            return Ok(());
        }
        self.examine(mark, timeout)?;
        self.failures.check(mark)
    }

    /// The same without waiting: `false` while a stream that must be synchronized is busy.
    pub fn try_verdict(&self, mark: Mark) -> Result<bool> {
        self.failures.check(mark)?;
        for source in self.overdue(mark) {
            if let Some(stream) = self.stream(source.stream())
                && !stream.query()?
            {
                return Ok(false);
            }
        }
        match self.verdict(mark, INSTANT) {
            Err(Error::Timeout(_)) => Ok(false),
            verdict => verdict.map(|()| true),
        }
    }

    /// A mark on each stream whose queued waits may have expired, if `mark` depends on them.
    pub(super) fn overdue(&self, mark: Mark) -> Pending {
        if !self.expiries.is_used() {
            return Pending::new();
        }
        self.expiries.overdue(mark, self.state(mark.stream()).first_pending())
    }

    /// Books the failures behind `mark` that only a synchronize reveals.
    pub(super) fn examine(&self, mark: Mark, timeout: Option<Duration>) -> Result<()> {
        for source in self.overdue(mark) {
            if let Some(stream) = self.stream(source.stream()) {
                let drained = self.drain(&stream, timeout).or_else(Error::unless_task_failure);
                drained.map_err(|error| self.name_work(error, &stream))?;
            }
        }
        // Where records prove nothing, asking is still free if the stream is idle.
        match self.silent_stream(mark) {
            Some(stream) if !is_confined() => self.ask(&stream, || stream.query()),
            _ => Ok(()),
        }
    }

    /// The stream that made `mark`, if only synchronizing it can tell whether that work succeeded.
    fn silent_stream(&self, mark: Mark) -> Option<Arc<RawStream>> {
        self.has_silent_devices().then(|| self.stream(mark.stream()))?.filter(|stream| {
            !(stream.reports_failures || stream.is_adopted())
                && stream.state.first_unsynchronized() <= mark
                && stream.is_observable()
        })
    }

    /// Books the stream's failure, if it has one. Gives up once `is_brief` no longer expects a short
    /// wait, since another thread can queue any work meanwhile.
    pub(super) fn ask(
        &self,
        stream: &RawStream,
        mut is_brief: impl FnMut() -> Result<bool>,
    ) -> Result<()> {
        while is_brief()? {
            match self.drain(stream, INSTANT) {
                Err(Error::Timeout(_)) => {}
                drained => return drained.or_else(Error::unless_task_failure),
            }
        }
        Ok(())
    }

    /// Whether a future for `mark`, which is passed, needs [`examine_woken`](Self::examine_woken).
    pub fn needs_examining(&self, mark: Mark) -> bool {
        let can_tell = |stream: Arc<RawStream>| {
            stream.state.latest() <= mark || !matches!(stream.query(), Ok(false))
        };
        !self.overdue(mark).is_empty() || self.silent_stream(mark).is_some_and(can_tell)
    }

    /// Like [`examine`](Self::examine), for a stream whose last task may be the callback that has
    /// just woken a future.
    pub fn examine_woken(&self, mark: Mark) -> Result<()> {
        /// That callback ends in microseconds, but work that the ledger does not see may follow it.
        const GRACE: Duration = Duration::from_secs(5);
        if let Some(stream) = self.silent_stream(mark) {
            let start = Instant::now();
            self.ask(&stream, || Ok(stream.state.latest() <= mark && start.elapsed() < GRACE))?;
        }
        self.examine(mark, None)
    }

    /// If the work with `mark`, which has ended, is blamed, has its stream say what failed.
    pub fn explain(&self, mark: Mark) -> Result<()> {
        let is_open = self.failures.blame(mark).is_some_and(|blame| blame.closing.is_none());
        match self.stream(mark.stream()) {
            Some(stream) if is_open && stream.state.first_unsynchronized() <= mark => {
                self.drain(&stream, None).or_else(Error::unless_task_failure)
            }
            _ => Ok(()),
        }
    }

    /// Books the failure that a synchronize of `stream` returned, which answers for the work from
    /// `unanswered` on.
    pub(super) fn book(&self, stream: &RawStream, failure: &Failure, unanswered: Mark) {
        let mut suspects = self.expiries.dependents(stream.state.index());
        let is_contained = failure.code == ErrorCode::TASK_TIMEOUT && !suspects.is_empty();
        if !stream.reports_failures {
            suspects.push(unanswered);
        }
        let (first, is_repeated) =
            self.failures.note_returned(stream, failure, &suspects, is_contained);
        if is_repeated || failure.code.breaks_order() {
            self.poison_replays(first);
        }
    }

    /// Poisons the graphs with a replay at or after `first` on its stream.
    pub(super) fn poison_replays(&self, first: Mark) {
        for graph in self.failures.graphs() {
            if graph.replays.all().any(|mark| mark.stream() == first.stream() && mark >= first) {
                graph.poison_order();
            }
        }
    }

    /// Notes that the work of `stream` from `waiter` on waits for the work with `mark`, and so shares
    /// its fate.
    #[cold]
    pub fn depend(&self, waiter: Mark, mark: Mark) {
        self.inherit(waiter, mark, 0);
    }

    /// The same for a wait that only keeps two runs from overlapping. A failure that the earlier
    /// run's stream has reported is over.
    #[cold]
    pub fn depend_for_order(&self, waiter: Mark, mark: Mark) {
        self.inherit(waiter, mark, u64::MAX);
    }

    /// Notes that the work with `mark` sets a latch or a word that `users` may be waiting for already.
    /// It is not known what waits for those in turn, so all the work in flight beside them counts.
    pub(super) fn precede(&self, mark: Mark, users: &[Mark]) {
        if self.failures.is_blamed(mark) || self.expiries.bear_on(mark) {
            let others = users.iter().map(|user| user.stream()).filter(|&it| it != mark.stream());
            for waiter in self.failures.in_flight_beside(others) {
                self.inherit(waiter, mark, 0);
            }
        }
    }

    pub(super) fn inherit(&self, waiter: Mark, mark: Mark, renewed: u64) {
        if self.expiries.is_used() {
            self.expiries.inherit(waiter, mark);
        }
        if let Some(blame) = self.failures.blame(mark).filter(|blame| blame.outlasts(renewed)) {
            self.failures.inherit(waiter, &blame);
        }
    }

    /// Whether a resource that was last [renewed](Marks::renewed) at `renewed` can forget `mark`.
    #[inline]
    pub(super) fn is_settled(&self, mark: Mark, renewed: u64) -> bool {
        let is_blamed = || self.failures.blame(mark).is_some_and(|blame| blame.outlasts(renewed));
        self.passed(mark) && !(self.has_doubts() && (is_blamed() || self.expiries.bear_on(mark)))
    }
}

impl super::failure::Blame {
    /// Whether the blame still holds for a resource that was last renewed at `renewed`.
    pub(super) fn outlasts(&self, renewed: u64) -> bool {
        self.closing.is_none_or(|closing| closing > renewed)
    }
}
