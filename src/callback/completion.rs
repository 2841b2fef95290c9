//! Awaiting streams and events.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, mem, thread};

use super::signal::{self, Phase, Signal};
use crate::call::{is_confined, require_callable};
use crate::device::{Awaited, Device, Watchdog};
use crate::error::{Error, Result};
use crate::event::{Awaiting, Behind, Event};
use crate::fork;
use crate::ledger::{Mark, Stall, Unreported};
use crate::stream::Stream;
use crate::user_code::discard_panic;

/// The future of [`Stream::completion`] and [`Event::completion`].
///
/// The runtime's callback thread wakes it, so it works under any executor, and polling never
/// blocks. Dropping or forgetting it cancels nothing on the device, and is always safe.
///
/// `Ok` proves that the work has ended: the pinned memory that it used can be borrowed without
/// blocking. If the work may depend on a failed task, the result is that failure, which can come
/// before the work has ended. If the stream is [aborted](Stream::abort) first, it is
/// [`Error::Aborted`].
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
    /// Among the futures on the signal.
    number: u64,
    /// Where the panics of the stream's earlier callbacks are.
    errors: Option<Unreported>,
    device: Device,
}

impl Stream {
    /// A future for the work queued here so far. Work that is queued later does not delay it.
    ///
    /// It reports what [`synchronize`](Self::synchronize) would, but after a failed task
    /// only `synchronize` makes the stream usable again. It fails on a stream of a capture.
    pub fn completion(&self) -> Completion {
        Completion::new(self.start_waiting().map(Some))
    }

    fn start_waiting(&self) -> Result<Waiting> {
        self.require_eager("await")?;
        require_callable()?;
        let signal = Signal::new(self.device(), &[(self.raw(), self.raw().state.abort_count())]);
        let mark = self.queue_callback(signal.trigger())?;
        mark.inspect(|&mark| _ = signal.mark.set(mark));
        Ok(Waiting::new(self.device(), signal, Some(self.raw().errors.clone())))
    }
}

impl Event {
    /// A future for the latest record at the time of this call; ready at once if there is none.
    /// Needs [`EventFlags::SYNC`](crate::EventFlags::SYNC) or `IPC`.
    ///
    /// A stream of the crate's own, a helper, waits for the record. The futures on one record share
    /// that wait, and the records of one stream share the helper if they are awaited in their
    /// order.
    pub fn completion(&self) -> Completion {
        Completion::new(self.start_waiting())
    }

    fn start_waiting(&self) -> Result<Option<Waiting>> {
        let device = self.device();
        if device.library().api().aclrtLaunchHostFunc.is_none() {
            return Err(Error::missing("aclrtLaunchHostFunc"));
        }
        let start = |behind: &Behind, mark: Option<Mark>| {
            let source = behind.source.as_ref().map(|(stream, source)| (&**stream, source.aborts));
            let carriers: Vec<_> = source.into_iter().chain([behind.helper()]).collect();
            let signal = Signal::new(device, &carriers);
            mark.inspect(|&mark| _ = signal.mark.set(mark));
            let callback = behind.stream.queue_callback(signal.trigger())?;
            callback.inspect(|&mark| _ = signal.callback.set(mark));
            Ok(signal)
        };
        let signal = match self.awaited(start)? {
            Awaiting::Unrecorded => return Ok(None),
            Awaiting::Pending(signal) => signal,
            Awaiting::Completed(mark) => {
                let signal = Signal::new(device, &[]);
                mark.inspect(|&mark| _ = signal.mark.set(mark));
                signal.end(Phase::Reached);
                signal
            }
        };
        Ok(Some(Waiting::new(device, signal, None)))
    }
}

impl Completion {
    fn new(started: Result<Option<Waiting>>) -> Self {
        Self(Some(match started {
            Ok(Some(waiting)) => State::Waiting(waiting),
            finished => State::Ready(finished.map(drop)),
        }))
    }
}

fn no_thread(error: std::io::Error) -> Error {
    Error::invalid(format!("a future needs a thread, which the host cannot start: {error}"))
}

impl Waiting {
    fn new(device: &Device, signal: Arc<Signal>, errors: Option<Unreported>) -> Self {
        Self { number: signal.join(), signal, errors, device: device.clone() }
    }

    fn poll(&self, context: &Context<'_>) -> Poll<Result<()>> {
        if !signal::is_waking() {
            require_callable()?;
        }
        let (ledger, signal) = (self.device.ledger(), &self.signal);
        match signal.phase(self.number, context.waker()) {
            Phase::Waiting if Stall::is_active() => Poll::Ready(Err(Error::invalid(
                "this future may need the replay that is being updated, which cannot end before \
                 the update closure returns: await it afterwards",
            ))),
            Phase::Waiting => {
                if signal.claim_watch() {
                    let awaited = Arc::<Signal>::downgrade(signal);
                    Watchdog::watch(self.device.shared(), awaited).map_err(no_thread)?;
                }
                signal.check(ledger)?;
                Poll::Pending
            }
            Phase::Examining => Poll::Pending,
            _ if is_confined() => {
                // The executor polls inside `wake`, where the task could not use the device.
                let waker = context.waker().clone();
                thread::Builder::new().spawn(|| waker.wake()).map_err(|_| Error::InCallback)?;
                Poll::Pending
            }
            Phase::Discarded => Poll::Ready(Err(Error::Aborted)),
            Phase::Failed(failure) => {
                Poll::Ready(signal.check(ledger).and(Err(Error::Runtime(failure))))
            }
            Phase::Refused(reason) => Poll::Ready(Err(Error::invalid(reason))),
            Phase::Examined => Poll::Ready(self.conclude()),
            Phase::Reached => {
                let mark = signal.mark.get().copied().inspect(|&mark| ledger.confirm(mark));
                let Some(mark) = mark.filter(|&mark| ledger.needs_examining(mark)) else {
                    return Poll::Ready(self.conclude());
                };
                if signal.claim_examination() {
                    self.examine(mark)?;
                }
                Poll::Pending
            }
        }
    }

    /// Lets another thread make the calls that may block.
    fn examine(&self, mark: Mark) -> Result<()> {
        let (shared, signal) = (self.device.shared().clone(), self.signal.clone());
        let examine = move || {
            let held = shared.watchdog.hold_shutdown();
            // With no future left, a shutdown may have begun.
            let is_wanted = signal.has_futures();
            let outcome =
                if is_wanted { shared.ledger.examine_woken(mark) } else { Err(Error::Aborted) };
            drop(held);
            drop(shared);
            signal.conclude_examination(&outcome);
            signal.wake();
        };
        thread::Builder::new().spawn(examine).map(drop).map_err(no_thread).inspect_err(|error| {
            self.signal.conclude_examination(&Err(Error::invalid(error.to_string())));
            discard_panic(|| self.signal.wake());
        })
    }

    fn conclude(&self) -> Result<()> {
        let ledger = self.device.ledger();
        ledger.waiting(|| {
            self.signal.check(ledger)?;
            self.errors
                .as_ref()
                .map_or(Ok(()), |errors| errors.take().and_then(|()| self.device.errors().take()))
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if fork::is_child() {
            return mem::forget(self.signal.clone());
        }
        self.signal.leave(self.number);
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        fork::check()?;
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
