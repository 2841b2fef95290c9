//! Host callbacks. A stream's callbacks run on the runtime's thread, or on a thread of the program
//! that has subscribed to it.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::time::Duration;

use aclrt::sys::*;
use rustc_hash::FxHashMap;

use super::entry::entry_points;
use super::run::op::{Callback, Op};
use super::run::step::Step;
use super::run::worker;
use super::{Call, Limit, State};
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::clock::{Clock, LaneId};
use crate::engine::lane::{Stage, Ticket};

type Function = unsafe extern "C" fn(*mut c_void);

/// Who runs a stream's callbacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Runner {
    Runtime,
    /// The thread with this `pthread_t`.
    Subscriber(u64),
}

/// A callback that its stream has reached.
struct Report {
    callback: Callback,
    clock: Clock,
    /// The task, if the stream waits for the callback.
    held: Option<Ticket>,
}

pub(crate) struct Subscriber {
    device: usize,
    streams: usize,
    reports: VecDeque<Report>,
}

pub(crate) type Subscribers = FxHashMap<u64, Subscriber>;

impl State {
    fn add_subscription(&mut self, stream: usize, thread: u64) -> Outcome {
        let device = self.contexts[self.streams[stream].context].device;
        let new = || Subscriber { device, streams: 0, reports: VecDeque::new() };
        let subscriber = self.subscribers.entry(thread).or_insert_with(new);
        ensure!(
            subscriber.device == device,
            ACL_ERROR_RT_THREAD_SUBSCRIBE,
            "the thread serves device {}, and cannot also serve device {device}",
            subscriber.device
        );
        subscriber.streams += 1;
        self.streams[stream].runner = Some(Runner::Subscriber(thread));
        Ok(())
    }

    pub fn end_subscription(&mut self, stream: usize) {
        if let Some(Runner::Subscriber(thread)) = self.streams[stream].runner.take()
            && let Some(subscriber) = self.subscribers.get_mut(&thread)
        {
            subscriber.streams -= 1;
            if subscriber.streams == 0 {
                self.subscribers.remove(&thread);
                self.hosts_stale = true;
            }
        }
    }

    /// Passes the callback at the head of a lane to its stream's subscriber, if it still has one.
    pub fn post(&mut self, id: LaneId, callback: Callback, blocks: bool) -> Step {
        let Some(Runner::Subscriber(thread)) = self.streams[self.lanes[id].owner].runner else {
            return Step::Done;
        };
        let held = blocks.then(|| self.lanes.ticket(id));
        let report = Report { callback, clock: self.lanes[id].clock.clone(), held };
        self.subscribers
            .entry(thread)
            .and_modify(|subscriber| subscriber.reports.push_back(report));
        self.hosts_stale = true;
        if !blocks {
            return Step::Done;
        }
        self.lanes[id].stage = Stage::Halted;
        Step::Blocked
    }
}

impl Call<'_> {
    fn launch_host(&mut self, stream: usize, function: Function, argument: usize) -> Outcome {
        let stream = self.admit(stream)?;
        let target = &mut self.streams[stream];
        ensure!(
            !matches!(target.runner, Some(Runner::Subscriber(_))),
            ACL_ERROR_RT_STREAM_SUBSCRIBE,
            "a thread has subscribed to the stream, so use aclrtLaunchCallback"
        );
        if target.capture.is_none() {
            target.runner = Some(Runner::Runtime);
        }
        self.submit(stream, Op::Callback(Callback { function, argument }))
    }

    fn launch_report(
        &mut self,
        (function, argument): (Option<Function>, usize),
        kind: aclrtCallbackBlockType,
        stream: usize,
    ) -> Outcome {
        ensure!(kind <= ACL_CALLBACK_BLOCK, code::INVALID_PARAM, "there is no block type {kind}");
        let Some(function) = function else { refuse!(code::PARAM_INVALID, "the callback is null") };
        let stream = self.admit(stream)?;
        let thread = match self.streams[stream].runner {
            Some(Runner::Subscriber(thread)) => thread,
            Some(Runner::Runtime) => {
                refuse!(ACL_ERROR_RT_STREAM_SUBSCRIBE, "the stream has had aclrtLaunchHostFunc")
            }
            None => {
                refuse!(ACL_ERROR_RT_STREAM_NO_CB_REG, "no thread has subscribed to the stream")
            }
        };
        let (callback, blocks) = (Callback { function, argument }, kind == ACL_CALLBACK_BLOCK);
        self.submit(stream, Op::Report { callback, blocks })?;
        // A graph's stream gets the same thread, for as long as the graph lasts.
        let capture = self.streams[stream].capture;
        match capture.map(|capture| self.graphs[capture.graph].branches[capture.branch].stream) {
            Some(private) if self.streams[private].runner.is_none() => {
                self.add_subscription(private, thread)
            }
            _ => Ok(()),
        }
    }

    fn subscribe(&mut self, thread: u64, stream: usize) -> Outcome {
        let stream = self.any_stream(stream)?;
        ensure!(
            self.streams[stream].runner.is_none(),
            ACL_ERROR_RT_STREAM_SUBSCRIBE,
            "the stream has a subscriber already, or has had aclrtLaunchHostFunc"
        );
        self.add_subscription(stream, thread)
    }

    fn unsubscribe(&mut self, thread: u64, stream: usize) -> Outcome {
        let stream = self.stream_or_default(stream)?;
        let Some(Runner::Subscriber(subscriber)) = self.streams[stream].runner else {
            refuse!(ACL_ERROR_RT_STREAM_SUBSCRIBE, "no thread has subscribed to the stream")
        };
        ensure!(
            subscriber == thread,
            ACL_ERROR_RT_THREAD_SUBSCRIBE,
            "the stream's subscriber is another thread"
        );
        // The runtime waits for the event behind the blocking callbacks, before it destroys that.
        let lane = self.streams[stream].lane;
        self.watch_until(Limit::Stall, |state| {
            let mut tasks = state.lanes[lane].queue.iter().map(|queued| &queued.task.op);
            state.streams.get(stream).is_none()
                || !tasks.any(|op| matches!(op, Op::Report { blocks: true, .. }))
        })?;
        self.streams.find(stream, "stream")?;
        self.end_subscription(stream);
        Ok(())
    }

    /// Waits for a callback, and runs those that are then ready.
    fn process_reports(&mut self, timeout: i32) -> Outcome {
        let patience = match timeout {
            -1 => Duration::MAX,
            1.. => Duration::from_millis(timeout.unsigned_abs().into()),
            _ => {
                refuse!(code::INVALID_PARAM, "the timeout is {timeout}, but must be -1 or positive")
            }
        };
        // SAFETY: `pthread_self` has no conditions.
        let thread = unsafe { libc::pthread_self() } as u64;
        self.wait_until(Limit::Time(patience, ACL_ERROR_RT_REPORT_TIMEOUT), |state| {
            state.subscribers.get(&thread).is_none_or(|subscriber| !subscriber.reports.is_empty())
        })?;
        let Some(subscriber) = self.subscribers.get_mut(&thread) else {
            refuse!(ACL_ERROR_RT_THREAD_SUBSCRIBE, "this thread has subscribed to no stream")
        };
        for Report { callback, clock, held } in std::mem::take(&mut subscriber.reports) {
            if self.closed || held.is_some_and(|ticket| !self.is_current(ticket)) {
                continue;
            }
            // The callback is host code, and may tell any thread that the stream has come this far.
            self.host.observe(&clock);
            self.running += 1;
            self.unlocked(|| worker::call_back(callback));
            self.end_callback(held);
        }
        Ok(())
    }
}

entry_points! {
    aclrtLaunchHostFunc(stream: aclrtStream, function: aclrtHostFunc, argument: *mut c_void)
        => launch_host(stream, function, argument);
    aclrtLaunchCallback(function: aclrtCallback, argument: *mut c_void, kind: aclrtCallbackBlockType, stream: aclrtStream)
        => launch_report((function, argument), kind, stream);
    aclrtSubscribeReport(thread: u64, stream: aclrtStream) => subscribe(thread, stream);
    aclrtUnSubscribeReport(thread: u64, stream: aclrtStream) => unsubscribe(thread, stream);
    aclrtProcessReport(timeout: i32) => process_reports(timeout);
}
