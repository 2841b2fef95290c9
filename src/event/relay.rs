//! Passing an [`Event`]'s records into and out of a graph.
//!
//! The runtime's own external records stop holding their waits from the third replay. So a graph
//! holds a latch in place of each, and in every replay a helper stream connects that latch with the
//! event, through ordinary records and waits:
//!
//! | Replaying stream | Helper, for an external record | Helper, for an external wait |
//! |---|---|---|
//! | Records *start* | Waits for *start* | Waits for *start* |
//! | Runs the graph | Waits for the latch, and records the event | Waits for the event, and sets the latch |
//! | Sets the latches of records, which a graph that failed has not | Records *done* | Records *done* |
//! | Waits for *done*, and clears the latches | | |

use std::sync::Arc;

use parking_lot::Mutex;

use super::common::{Expiry, Family};
use super::history::Record;
use super::{Event, EventFlags, ResettableEvent};
use crate::call::Handle;
use crate::error::Result;
use crate::ledger::{Holder, Mark};
use crate::stream::{ReplayHook, Stream, Work};
use crate::user_code::log;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// An external wait.
    In,
    /// An external record.
    Out,
}

struct Crossing {
    event: Event,
    latch: ResettableEvent,
    direction: Direction,
}

/// Serves one captured stream, whose tasks run in the order of `crossings`.
struct Relay {
    captured: Handle,
    helper: Stream,
    start: Event,
    done: Event,
    crossings: Vec<Crossing>,
}

/// Those of one graph.
pub(super) struct Relays {
    holder: Arc<Holder>,
    relays: Mutex<Vec<Relay>>,
}

impl Relays {
    pub fn new(holder: &Arc<Holder>) -> Self {
        Self { holder: holder.clone(), relays: Mutex::default() }
    }

    /// Captures a latch on `stream` in place of `event`. `admit` can still refuse that.
    pub fn add(
        &self,
        stream: &Stream,
        event: &Event,
        direction: Direction,
        admit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (device, captured) = (stream.device(), stream.raw().handle);
        let latch = device.resettable_event(EventFlags::EXTERNAL)?;
        let mut relays = self.relays.lock();
        let known = relays.iter().position(|relay| relay.captured == captured);
        let new = known.is_none().then(|| {
            let (start, done) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
            device.helper_stream().map(|helper| Relay {
                captured,
                helper,
                start,
                done,
                crossings: Vec::new(),
            })
        });
        let new = new.transpose()?;
        let core = latch.core();
        stream.enqueue(Work::Latch { stands_in: true }, [core.used()], |epoch| {
            admit()?;
            let submitted = match direction {
                Direction::In => core.submit_wait(stream, epoch, Expiry::Never),
                Direction::Out => core.submit_record(stream),
            };
            // The graph may hold a latch that nothing would serve.
            submitted.inspect_err(|_| {
                self.holder
                    .poison("an external record or wait failed, so the capture is incomplete");
            })
        })?;
        let index = known.unwrap_or(relays.len());
        relays.extend(new);
        relays[index].crossings.push(Crossing { event: event.clone(), latch, direction });
        Ok(())
    }
}

impl ReplayHook for Relays {
    fn around(&self, stream: &Stream, replay: &mut dyn FnMut() -> Result<Mark>) -> Result<Mark> {
        let (relays, aborts) = (self.relays.lock(), stream.raw().state.abort_count());
        for relay in relays.iter() {
            stream.record(&relay.start)?;
        }
        let replayed = replay();
        // Only a replay that never reached the runtime leaves the graph unpoisoned on failure.
        if replayed.is_err() && !self.holder.is_poisoned() {
            return replayed;
        }
        let (ledger, source) = (stream.device().ledger(), (&*stream.raw().state, aborts));
        let mark = stream.raw().state.latest();
        let served = relays.iter().map(|relay| {
            ledger.wait_behind(relay.helper.raw(), source, mark, || relay.serve(stream, mark))
        });
        let served = all(served.collect::<Vec<_>>());
        let relayed = served.and(all(relays.iter().map(|relay| relay.finish(stream))));
        if relayed.is_err() {
            self.holder.poison("an external record or wait failed: capture the graph again");
        }
        replayed.and_then(|mark| relayed.map(|()| mark))
    }
}

/// Every step is taken even after an error, since some stream may be waiting for it.
fn all(outcomes: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    outcomes.into_iter().fold(Ok(()), Result::and)
}

impl Relay {
    /// Queues the helper's part of the replay that has `mark` on `stream`.
    fn serve(&self, stream: &Stream, mark: Mark) -> Result<()> {
        let helper = &self.helper;
        let started = self.start.wait_unchecked(helper);
        let crossed = all(self.crossings.iter().map(|Crossing { event, latch, direction }| {
            let mut history = event.history()?;
            match direction {
                Direction::In => {
                    let ledger = stream.device().ledger();
                    if let Some(awaited) = history.awaited().filter(|_| ledger.has_doubts()) {
                        ledger.depend(mark, awaited);
                    }
                    event.wait_unchecked(helper).and(latch.open(helper))
                }
                Direction::Out => {
                    history.latest = Record::External(Some(mark));
                    let record =
                        || helper.enqueue(Work::Other, [], |_| event.0.core.submit_record(helper));
                    latch.hold(helper).and(record())
                }
            }
        }));
        started
            .and(crossed)
            .and(helper.record(&self.done).inspect_err(|_| self.record_done_again()))
    }

    /// Without this record, the latches would be cleared before the helper has passed them.
    fn record_done_again(&self) {
        if let Err(error) = self.helper.record(&self.done) {
            log!(Error, "a graph's helper stream may be stuck: {error}");
        }
    }

    /// Queues what follows the replay on its own stream.
    fn finish(&self, stream: &Stream) -> Result<()> {
        let records = self.crossings.iter().filter(|crossing| crossing.direction == Direction::Out);
        let set = all(records.map(|it| stream.reset(&it.latch).and(it.latch.open(stream))));
        self.done.wait_unchecked(stream)?;
        set.and(all(self.crossings.iter().map(|crossing| stream.reset(&crossing.latch))))
    }
}
