//! Streams that wait for events on behalf of the host or of another device, and are used again and again.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::ledger::{Ledger, Mark, RawStream};

/// A quarter of what a stream's queue holds, with two tasks for each.
const MOST_PENDING: usize = 256;
const MOST_IDLE: usize = 4;

/// A stream that carries only waits, each followed by a callback or a record.
pub(crate) struct Helper {
    pub stream: Arc<RawStream>,
    /// Its own count of aborts when it was new.
    pub aborts: u64,
    /// In order: the mark of each wait here, and what it is for.
    pending: VecDeque<(Mark, Option<Source>)>,
}

/// A record, with its stream's count of aborts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Source {
    pub mark: Mark,
    pub aborts: u64,
}

impl Helper {
    pub fn new(stream: Arc<RawStream>) -> Self {
        Self { aborts: stream.state.abort_count(), stream, pending: VecDeque::new() }
    }

    /// Notes a wait for `source` that has ended once `mark` is passed.
    pub fn note(&mut self, mark: Mark, source: Option<Source>) {
        self.pending.push_back((mark, source));
    }

    fn forget_ended(&mut self, ledger: &Ledger) {
        while let Some(&(mark, source)) = self.pending.front()
            && ledger.passed(mark)
            && !self.stream.state.was_aborted_since(self.aborts)
        {
            if let Some(Source { mark, .. }) = source {
                ledger.state_of(mark).raise(mark);
                // Until then, aborting the source's stream aborts this one too.
                if !ledger.passed(mark) {
                    return;
                }
            }
            self.pending.pop_front();
        }
    }

    /// Whether a wait for `wanted` would end no later here than on an idle stream.
    fn leads_to(&self, wanted: Source) -> bool {
        self.pending.len() < MOST_PENDING
            && self.pending.back().and_then(|&(_, last)| last).is_some_and(|last| {
                last.mark.stream() == wanted.mark.stream()
                    && last.mark <= wanted.mark
                    && last.aborts == wanted.aborts
            })
    }
}

/// Those of one device.
#[derive(Default)]
pub(crate) struct Helpers(Mutex<Vec<Helper>>);

impl Helpers {
    /// Lends a stream that can wait for `source` at once, if there is one.
    pub fn take(&self, source: Option<Source>, ledger: &Ledger) -> Option<Helper> {
        self.take_known(source, ledger).or_else(|| {
            let busy: Vec<_> = self.0.lock().iter().map(|it| it.stream.state.index()).collect();
            busy.into_iter().for_each(|stream| ledger.poll(stream, false));
            self.take_known(source, ledger)
        })
    }

    fn take_known(&self, source: Option<Source>, ledger: &Ledger) -> Option<Helper> {
        self.prune(ledger);
        let mut helpers = self.0.lock();
        let busy = source.and_then(|it| helpers.iter().position(|helper| helper.leads_to(it)));
        let chosen = busy.or_else(|| helpers.iter().position(|helper| helper.pending.is_empty()));
        chosen.map(|index| helpers.swap_remove(index))
    }

    /// Lets go of the streams that were aborted, and of idle ones beyond a few.
    pub fn prune(&self, ledger: &Ledger) {
        let mut idle = 0;
        let is_needless = |helper: &mut Helper| {
            helper.forget_ended(ledger);
            idle += usize::from(helper.pending.is_empty());
            helper.stream.state.was_aborted_since(helper.aborts)
                || (helper.pending.is_empty() && idle > MOST_IDLE)
        };
        let needless: Vec<_> = self.0.lock().extract_if(.., is_needless).collect();
        needless.iter().for_each(|helper| ledger.retire_stream(&helper.stream));
    }

    pub fn give_back(&self, helper: Helper) {
        self.0.lock().push(helper);
    }

    /// Has each stream destroyed once it is idle.
    pub fn release(&self, ledger: &Ledger) {
        let helpers = std::mem::take(&mut *self.0.lock());
        helpers.iter().for_each(|helper| ledger.retire_stream(&helper.stream));
    }
}
