//! The threads behind an instance: one that runs every lane, and one per context for callbacks.

use std::cell::Cell;
use std::ptr;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, PoisonError};
use std::thread;
use std::time::Instant;

use super::op::Callback;
use super::step::Step;
use crate::api::stand_in::KernelCall;
use crate::api::{Shared, State};
use crate::code::{self, Failure, Outcome};
use crate::engine::lane::Ticket;

thread_local! {
    static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn in_callback() -> bool {
    IN_CALLBACK.get()
}

pub(crate) fn mark_callback_thread() {
    IN_CALLBACK.set(true);
}

pub(crate) type CallbackQueue = Sender<(Ticket, Callback)>;

fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> bool {
    thread::Builder::new().name(name.to_owned()).spawn(body).is_ok()
}

pub(crate) fn start_device(shared: &Arc<Shared>) -> bool {
    let shared = Arc::clone(shared);
    spawn("aclrt-emu device", move || run_device(&shared))
}

fn run_device(shared: &Arc<Shared>) {
    /// Tasks to run before the host gets a turn at the lock.
    const BURST: usize = 64;
    let mut state = shared.lock();
    let mut burst = 0;
    while !state.closed {
        let Some(lane) = state.lanes.pick() else {
            shared.notify(&mut state);
            state.device_asleep = true;
            state = match state.lanes.timers.first() {
                Some(&(deadline, _)) => {
                    let time = deadline.saturating_duration_since(Instant::now());
                    shared
                        .device
                        .wait_timeout(state, time)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                None => shared.device.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
            state.device_asleep = false;
            continue;
        };
        let ticket = state.lanes.ticket(lane);
        match state.step(lane) {
            Step::Kernel { launch, args, by } => {
                shared.notify(&mut state);
                drop(state);
                let outcome = KernelCall::run(shared, ticket, &launch, &args, &by);
                drop(launch);
                state = shared.lock();
                state.come_back(ticket, outcome);
            }
            Step::Callback(callback) => state.hand_over(shared, ticket, callback),
            Step::Done | Step::Blocked => {}
        }
        burst += 1;
        if burst == BURST {
            burst = 0;
            shared.notify(&mut state);
            drop(state);
            thread::yield_now();
            state = shared.lock();
        }
    }
}

impl State {
    /// Ends a task that ran outside the lock.
    fn come_back(&mut self, ticket: Ticket, outcome: Outcome) {
        self.running = self.running.saturating_sub(1);
        if self.is_current(ticket) {
            match outcome {
                Ok(()) => self.finish(ticket.lane, Ok(())),
                Err(failure) => self.raise(ticket.lane, failure, true),
            }
        }
    }

    /// Ends a callback, and the task that waits for it if there is one.
    pub fn end_callback(&mut self, task: Option<Ticket>) {
        self.running = self.running.saturating_sub(1);
        if let Some(Ticket { lane, .. }) = task.filter(|&ticket| self.is_current(ticket)) {
            // The callback may have waited for any host thread.
            let host = self.host.clone();
            self.lanes[lane].clock.join_host(&host);
            self.finish(lane, Ok(()));
        }
    }

    fn hand_over(&mut self, shared: &Arc<Shared>, ticket: Ticket, callback: Callback) {
        let context = self.streams[self.lanes[ticket.lane].owner].context;
        let context = &mut self.contexts[context];
        let queue = context.callbacks.get_or_insert_with(|| {
            let (queue, callbacks) = mpsc::channel();
            let shared = Arc::clone(shared);
            spawn("aclrt-emu callbacks", move || {
                callbacks
                    .iter()
                    .for_each(|(ticket, callback)| run_callback(&shared, ticket, callback));
            });
            queue
        });
        if queue.send((ticket, callback)).is_err() {
            self.come_back(
                ticket,
                Err(Failure::new(code::INTERNAL, "the callback thread could not start")),
            );
        }
    }
}

pub(crate) fn call_back(Callback { function, argument }: Callback) {
    let was_in_callback = IN_CALLBACK.replace(true);
    // SAFETY: the program gave this function and argument to be called back.
    unsafe { function(ptr::with_exposed_provenance_mut(argument)) };
    IN_CALLBACK.set(was_in_callback);
}

fn run_callback(shared: &Arc<Shared>, ticket: Ticket, callback: Callback) {
    let wanted = shared.lock().is_current(ticket);
    if wanted {
        call_back(callback);
    }
    let mut state = shared.lock();
    state.end_callback(Some(ticket));
    shared.notify(&mut state);
}
