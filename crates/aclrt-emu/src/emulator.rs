//! An instance of the emulator, and a test's controls over it.

use std::fmt;
use std::sync::{Arc, MutexGuard, PoisonError};

use aclrt::sys;

use crate::abi::{self, Instance};
use crate::api::call::PATIENCE;
use crate::api::run::op::Doom;
use crate::api::{Shared, State};
use crate::fault::error_code;
use crate::{Builder, Fault, Finding, Live};

/// An emulated host with its devices. It shares nothing with other instances but the stand-ins.
///
/// Clones control the same instance. The instance lasts until every clone, library and runtime of
/// it is dropped. Work that is still queued then is discarded.
///
/// ```
/// let emulator = aclrt_emu::Emulator::new();
/// let library = emulator.library();
/// let mut count = 0;
/// // SAFETY: `count` outlives the call.
/// assert_eq!(unsafe { library.api().aclrtGetDeviceCount.unwrap()(&mut count) }, 0);
/// assert_eq!((count, emulator.calls()), (2, 1));
/// ```
#[derive(Clone)]
pub struct Emulator(Arc<Instance>);

impl fmt::Debug for Emulator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let settings = self.state().settings.clone();
        f.debug_tuple("Emulator").field(&settings).finish()
    }
}

impl Default for Emulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// Starts the emulator.
    ///
    /// # Panics
    /// If 512 instances are alive already.
    pub fn build(self) -> Emulator {
        Emulator(Arc::new(Instance::new(self)))
    }
}

impl Emulator {
    /// Two Atlas A2 devices on the newest release, whatever the environment says.
    pub fn new() -> Self {
        Self::builder().build()
    }

    /// Starts from the settings of [`new`](Self::new).
    pub fn builder() -> Builder {
        Builder::default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.shared.lock()
    }

    /// This instance's C functions. They include those of the run-time compiler, aclnn, HCCL and
    /// offline models.
    pub fn library(&self) -> sys::Library {
        let instance = Arc::clone(&self.0);
        // SAFETY: each entry point is checked against `sys::Api`, and stays this instance's own
        // while the closure holds it.
        unsafe { sys::Library::from_lookup("aclrt-emu", move |name| instance.symbol(name)) }
    }

    /// Keeps a stream from starting any task until the guard is dropped.
    ///
    /// This does not pause a graph replay that has started, which runs on the graph's own streams.
    ///
    /// # Panics
    /// If `stream` is not a live stream of this instance. Null is this thread's default stream.
    pub fn pause(&self, stream: sys::aclrtStream) -> Pause {
        let mut state = self.state();
        let stream = stream_of(&mut state, stream);
        let lane = state.streams[stream].lane;
        state.lanes[lane].pauses += 1;
        state.pauses += 1;
        Pause { shared: Arc::clone(&self.0.shared), held: Held::Stream(stream) }
    }

    /// Pauses every stream, including the streams of graphs and streams that are made later.
    pub fn pause_all(&self) -> Pause {
        let mut state = self.state();
        state.lanes.pauses += 1;
        state.pauses += 1;
        Pause { shared: Arc::clone(&self.0.shared), held: Held::Streams }
    }

    /// Stops the runtime's monitor, which notices failed tasks, until the guard is dropped.
    ///
    /// A failed task halts its stream until the host has handled the failure. The vendor's monitor
    /// does that within a second, and the emulator's at once. Without the monitor, the failure is
    /// handled only when a call blocks on the device, even for a millisecond, or a stream gets 64
    /// more tasks. Until then queries say "not ready", and no host function or exception callback
    /// runs.
    pub fn hold_monitor(&self) -> Pause {
        let mut state = self.state();
        state.exceptions.monitor_holds += 1;
        state.pauses += 1;
        Pause { shared: Arc::clone(&self.0.shared), held: Held::Monitor }
    }

    /// Makes calls fail as `fault` describes.
    ///
    /// # Panics
    /// If `fault` names a function that the emulator does not have.
    pub fn inject(&self, fault: Fault) {
        fault.function.iter().for_each(|function| assert_exported(function));
        self.state().faults.armed.push(fault);
    }

    /// Withdraws every injected fault.
    pub fn clear_faults(&self) {
        self.state().faults.armed.clear();
    }

    /// How many calls have failed by injection.
    pub fn faults_fired(&self) -> u64 {
        self.state().faults.fired
    }

    /// Fails a task on the device with `code`: the next copy, fill, launch or task-group update
    /// that `stream` starts. If that task is part of a replay, the stream reports a failed graph
    /// (507011).
    ///
    /// # Panics
    /// As for [`pause`](Self::pause), or if `code` is 0.
    pub fn fail_next_task(&self, stream: sys::aclrtStream, code: i32) {
        self.doom(stream, Doom { code: error_code(code), with_callback: true });
    }

    /// Like [`fail_next_task`](Self::fail_next_task), but no exception callback runs, as for an
    /// overflow report or a task of a graph that the host cannot look up.
    pub fn fail_next_task_without_callback(&self, stream: sys::aclrtStream, code: i32) {
        self.doom(stream, Doom { code: error_code(code), with_callback: false });
    }

    fn doom(&self, stream: sys::aclrtStream, doom: Doom) {
        let mut state = self.state();
        let stream = stream_of(&mut state, stream);
        state.streams[stream].doomed = Some(doom);
    }

    /// Like [`fail_next_task`](Self::fail_next_task), on whichever stream starts such a task first.
    pub fn fail_any_task(&self, code: i32) {
        self.state().doomed = Some(Doom { code: error_code(code), with_callback: true });
    }

    /// Changes the limit on streams per device. Streams that exist already stay.
    pub fn set_stream_limit(&self, streams: usize) {
        self.state().settings.stream_limit = Some(streams);
    }

    /// The calls made so far, to any function.
    pub fn calls(&self) -> u64 {
        self.state().calls.values().sum()
    }

    /// The calls made so far to the C function of this name.
    ///
    /// # Panics
    /// If the emulator does not have that function.
    pub fn calls_to(&self, function: &str) -> u64 {
        assert_exported(function);
        self.state().calls.get(function).copied().unwrap_or(0)
    }

    /// Each function that has been called, in order of name, with its count.
    pub fn call_counts(&self) -> std::collections::BTreeMap<&'static str, u64> {
        self.state().calls.iter().map(|(&function, &count)| (function, count)).collect()
    }

    /// Counts the objects that the program has made and not yet released.
    pub fn live(&self) -> Live {
        self.state().live()
    }

    /// The runtime's reference count: `aclInit` raises it, and finalising lowers it.
    pub fn init_references(&self) -> u64 {
        self.state().process.references
    }

    /// A device's reference count: `aclrtSetDevice` raises it, and a reset lowers it.
    pub fn device_references(&self, device: usize) -> usize {
        self.state().devices.get(device).map_or(0, |device| device.references)
    }

    /// The bugs found so far, each listed once, up to 256. Only tasks that have run are covered, so
    /// synchronize or call [`wait_until_idle`](Self::wait_until_idle) first.
    pub fn findings(&self) -> Vec<Finding> {
        self.state().findings.kept().to_vec()
    }

    /// Waits until every stream is empty, paused or held by a wait.
    ///
    /// This does not count as a synchronize: freeing what the finished tasks used is still a
    /// finding.
    ///
    /// # Panics
    /// If that takes more than a minute.
    pub fn wait_until_idle(&self) {
        drop(self.wait_for("the device to be idle", State::is_idle));
    }

    /// Waits until a thread is blocked in a call and no queued task is ready, and names that call.
    ///
    /// # Panics
    /// If that takes more than a minute.
    pub fn wait_until_blocked(&self) -> &'static str {
        self.wait_until_threads_blocked(1)[0]
    }

    /// Like [`wait_until_blocked`](Self::wait_until_blocked), for at least this many threads.
    pub fn wait_until_threads_blocked(&self, threads: usize) -> Vec<&'static str> {
        let state = self.wait_for("a call to block", |state| {
            state.blocked.len() >= threads && !state.has_ready_work() && !state.hosts_stale
        });
        state.blocked.iter().map(|&(_, function)| function).collect()
    }

    fn wait_for(&self, what: &str, done: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.state();
        state.waiting_controls += 1;
        let waited =
            self.0.shared.controls.wait_timeout_while(state, PATIENCE, |state| !done(state));
        let (mut state, time) = waited.unwrap_or_else(PoisonError::into_inner);
        state.waiting_controls -= 1;
        assert!(!time.timed_out(), "waited {PATIENCE:?} for {what}");
        state
    }
}

fn assert_exported(function: &str) {
    assert!(abi::is_exported(function), "the emulator has no function `{function}`");
}

fn stream_of(state: &mut State, stream: sys::aclrtStream) -> usize {
    let handle = if stream.is_null() { state.any_stream(0).unwrap_or(0) } else { stream.addr() };
    assert!(
        state.streams.get(handle).is_some(),
        "{stream:?} is not a live stream of this emulator"
    );
    handle
}

/// A guard that pauses one stream, all streams, or the runtime's monitor until it is dropped.
#[must_use = "the stream resumes when this is dropped"]
pub struct Pause {
    shared: Arc<Shared>,
    held: Held,
}

#[derive(Debug)]
enum Held {
    Stream(usize),
    Streams,
    Monitor,
}

impl fmt::Debug for Pause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pause").field("held", &self.held).finish_non_exhaustive()
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        if state.closed {
            return;
        }
        state.pauses -= 1;
        match self.held {
            Held::Stream(stream) => {
                if let Some(lane) = state.streams.get(stream).map(|stream| stream.lane) {
                    state.lanes[lane].pauses -= 1;
                    state.lanes.wake(lane);
                }
            }
            Held::Streams => state.lanes.pauses -= 1,
            Held::Monitor => {
                state.exceptions.monitor_holds -= 1;
                if state.exceptions.monitor_holds == 0 {
                    (0..state.devices.len()).for_each(|device| state.handle_halts(device));
                }
            }
        }
        self.shared.notify(&mut state);
    }
}
