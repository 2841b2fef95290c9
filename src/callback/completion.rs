//! Awaiting streams and events.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fmt, thread};

use super::signal::{self, Outcome, Signal};
use crate::call::{in_callback, refuse_in_callback};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::ledger::{Mark, Queue, Stall};
use crate::product::Feature;
use crate::stream::Stream;

/// How long to wait for a stream whose last task is the callback that has just woken us. That
/// takes microseconds, unless another thread or other code queues work meanwhile.
const GRACE: Duration = Duration::from_millis(250);

/// The future of [`Stream::completion`] and [`Event::completion`].
///
/// The runtime's callback thread wakes it, so it works under any executor and nothing polls the
/// device. Dropping or forgetting it cancels nothing on the device, and is always safe.
///
/// `Ok` proves that the work has *ended*: the pinned memory that it used can be borrowed without
/// blocking. If the stream is [aborted](Stream::abort) first, the result is [`Error::Aborted`].
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// let stream = device.stream()?;
/// let (logits, host) = (device.buffer_from(&[0.5f32; 4])?, device.pinned_from(&[0.0f32; 4])?);
/// pollster::block_on(async {
///     stream.download(&logits, &host)?;
///     stream.completion().await?;
///     assert_eq!(*host.read()?, [0.5; 4]);
///     Ok::<_, aclrt::Error>(())
/// })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a future reports nothing unless it is awaited"]
pub struct Completion(Option<State>);

enum State {
    Ready(Result<()>),
    Waiting(Waiting),
}

struct Waiting {
    signal: Arc<Signal>,
    /// What the callback's start proves passed.
    mark: Option<Mark>,
    /// The stream to ask whether its work succeeded.
    queue: Option<Arc<Queue>>,
    /// Dropped last, so that no shutdown can begin while the queue is destroying its stream.
    device: Device,
}

impl Stream {
    /// A future for the work queued here so far. Work that is queued later does not delay it.
    ///
    /// If nothing more has been queued by the time that it completes, it also reports a failed
    /// task, as [`synchronize`](Self::synchronize) does. Otherwise, on an adopted stream, and if
    /// the runtime has not answered within 250 ms, the failure is left for a later completion or
    /// synchronize.
    ///
    /// It fails on a recording stream and after [`stop_on_failure`](Self::stop_on_failure).
    pub fn completion(&self) -> Completion {
        Completion::new(self.start_waiting().map(Some))
    }

    fn start_waiting(&self) -> Result<Waiting> {
        self.require_eager("await")?;
        require_reliable_callbacks(self.device())?;
        let signal = Signal::new(None);
        signal.watch(self.queue());
        Ok(Waiting {
            mark: self.queue_callback(signal.trigger())?,
            device: self.device().clone(),
            signal,
            queue: Some(self.queue().clone()).filter(|queue| !queue.is_adopted()),
        })
    }
}

impl Event {
    /// A future for the latest record at the time of this call; ready at once if there is none.
    /// Needs [`EventFlags::SYNC`](crate::EventFlags::SYNC) or `IPC`.
    ///
    /// Like [`synchronize`](Self::synchronize), it does not say whether the work succeeded. Until
    /// the record completes, it takes up one of the device's streams, even if it is dropped;
    /// [`Stream::completion`] is cheaper. It fails after [`Stream::stop_on_failure`].
    pub fn completion(&self) -> Completion {
        Completion::new(self.start_waiting())
    }

    fn start_waiting(&self) -> Result<Option<Waiting>> {
        let device = self.device();
        self.require_awaitable()?;
        require_reliable_callbacks(device)?;
        if self.query()? {
            return Ok(None);
        }
        let helper = device.stream()?;
        let signal = Signal::new(Some(helper.queue()));
        let mark = self
            .hold_back(&helper, |source| signal.watch(source))
            .and_then(|mark| helper.queue_callback(signal.trigger()).map(|_| mark));
        // An abort that came before the helper had its work found nothing there to discard. After
        // a failure, nothing is left to watch for one that comes later.
        if signal.source_was_aborted() || (mark.is_err() && device.supports(Feature::StreamAbort)) {
            signal.abort_helper(device.ledger());
        }
        Ok(Some(Waiting { device: device.clone(), signal, mark: mark?, queue: None }))
    }
}

fn require_reliable_callbacks(device: &Device) -> Result<()> {
    refuse_in_callback()?;
    if device.stops_on_failure() {
        return Err(Error::invalid(
            "a device that stops on failure runs no callback after one, so a future could wait \
             for ever: use `synchronize`",
        ));
    }
    Ok(())
}

impl Completion {
    fn new(started: Result<Option<Waiting>>) -> Self {
        Self(Some(match started {
            Ok(Some(waiting)) => State::Waiting(waiting),
            finished => State::Ready(finished.map(drop)),
        }))
    }
}

impl Waiting {
    fn poll(&self, context: &Context<'_>) -> Poll<Result<()>> {
        if in_callback() && !signal::is_waking() {
            return Poll::Ready(Err(Error::InCallback));
        }
        match self.signal.outcome_or_wake(context.waker()) {
            None if Stall::is_active() => Poll::Ready(Err(Error::invalid(
                "this future may need the replay that is being updated, which cannot end before \
                 the update closure returns: await it afterwards",
            ))),
            None => Poll::Pending,
            Some(_) if in_callback() => {
                // The executor polls inside `wake`, where the task could not use the device.
                let waker = context.waker().clone();
                match thread::Builder::new().spawn(|| waker.wake()) {
                    Ok(_) => Poll::Pending,
                    Err(_) => Poll::Ready(Err(Error::InCallback)),
                }
            }
            Some(Outcome::Discarded) => Poll::Ready(Err(Error::Aborted)),
            Some(Outcome::Reached) => Poll::Ready(self.conclude()),
        }
    }

    fn conclude(&self) -> Result<()> {
        let (ledger, Some(mark)) = (self.device.ledger(), self.mark) else {
            return Ok(());
        };
        ledger.confirm(mark);
        match &self.queue {
            Some(queue) if queue.timeline.ends_at(mark) => {
                match ledger.synchronize(queue, Some(GRACE)) {
                    Err(Error::Timeout(_)) => Ok(()),
                    verdict => verdict,
                }
            }
            _ => Ok(()),
        }
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        match self.0.take() {
            None => Poll::Ready(Err(Error::invalid("this future has completed already"))),
            Some(State::Ready(result)) => Poll::Ready(result),
            Some(State::Waiting(waiting)) => {
                let polled = waiting.poll(context);
                if polled.is_pending() {
                    self.0 = Some(State::Waiting(waiting));
                }
                polled
            }
        }
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Completion").finish_non_exhaustive()
    }
}
