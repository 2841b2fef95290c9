//! The emulated device.
//!
//! An instance is one [`State`] under one lock. A call takes the lock, checks its arguments as the
//! vendor's host code does, and queues tasks on lanes. A device thread runs those tasks, picking
//! among the lanes at random. Each task has a vector clock, which its accesses are checked against.

pub(crate) mod access;
pub(crate) mod call;
pub(crate) mod clock;
pub(crate) mod footprint;
pub(crate) mod graph;
pub(crate) mod lane;
pub(crate) mod loan;
pub(crate) mod memory;
pub(crate) mod op;
mod pages;
pub(crate) mod shadow;
pub(crate) mod signal;
pub(crate) mod step;
pub(crate) mod store;
mod table;
mod tiling;
pub(crate) mod trace;
mod transfer;
pub(crate) mod worker;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::api::binary::{Binary, Function};
use crate::api::context::{Context, Device};
use crate::api::event::Event;
use crate::api::exception::Exceptions;
use crate::api::group::Group;
use crate::api::notify::Notify;
use crate::api::process::{Process, Thread};
use crate::api::rtc::Program;
use crate::api::stream::Stream;
use crate::code::Failure;
use crate::collective::Collectives;
use crate::fault::Faults;
use crate::finding::Findings;
use crate::ops::Operators;
use crate::{Builder, Finding, FindingKind};
pub(crate) use call::{Call, Limit};
use clock::HostView;
use graph::Graph;
use lane::{Doom, Lanes};
use memory::Memory;
pub(crate) use table::{Table, is_handle, new_handle};

/// Locks a mutex. A panic is caught at the C boundary and must not take the instance with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Shared {
    state: Mutex<State>,
    /// What the device thread, blocked calls and a test's controls sleep on.
    device: Condvar,
    hosts: Condvar,
    pub controls: Condvar,
}

pub(crate) struct State {
    pub settings: Builder,
    /// Tells instances apart in a trace.
    number: u32,
    pub generation: u32,
    tracks: trace::Tracks,
    pub process: Process,
    pub threads: FxHashMap<u64, Thread>,
    pub devices: Vec<Device>,
    pub contexts: Table<Context>,
    pub streams: Table<Stream>,
    pub events: Table<Event>,
    pub notifies: Table<Notify>,
    pub binaries: Table<Binary>,
    pub functions: Table<Function>,
    /// The functions that belong to no binary, by name.
    pub builtins: FxHashMap<Arc<str>, usize>,
    pub programs: Table<Program>,
    pub graphs: Table<Graph>,
    pub groups: Table<Group>,
    /// The tasks that the program has listed, as graph and node.
    pub tasks: Table<(usize, usize)>,
    pub exceptions: Exceptions,
    pub memory: Memory,
    pub collectives: Collectives,
    pub ops: Operators,

    pub lanes: Lanes,
    /// What the host has seen finish.
    pub host: HostView,
    last_time: u64,
    /// Counts finished tasks.
    pub progress: u64,
    /// Stand-ins and callbacks that are running outside the lock.
    pub running: usize,
    device_started: bool,
    device_asleep: bool,
    pub closed: bool,

    /// Something has happened that a blocked call may be waiting for.
    pub hosts_stale: bool,
    /// The blocked calls that any finished task may release.
    pub watch_every_task: usize,
    /// The threads that are asleep in a call, and have not been woken.
    pub blocked: Vec<(u64, &'static str)>,
    pub waiting_controls: usize,
    pub pauses: usize,
    /// For whichever lane comes first.
    pub doomed: Option<Doom>,
    pub faults: Faults,
    pub findings: Findings,
    pub calls: FxHashMap<&'static str, u64>,
}

impl State {
    fn new(mut settings: Builder) -> Self {
        if settings.unusable_driver {
            settings.devices = 0;
        }
        static INSTANCES: AtomicU32 = AtomicU32::new(0);
        Self {
            tracks: trace::Tracks::default(),
            number: INSTANCES.fetch_add(1, Ordering::Relaxed),
            generation: crate::abi::fork::generation(),
            process: Process::default(),
            threads: FxHashMap::default(),
            devices: (0..settings.devices).map(|_| Device::new()).collect(),
            contexts: Table::default(),
            streams: Table::default(),
            events: Table::default(),
            notifies: Table::default(),
            binaries: Table::default(),
            functions: Table::default(),
            builtins: FxHashMap::default(),
            programs: Table::default(),
            graphs: Table::default(),
            groups: Table::default(),
            tasks: Table::default(),
            exceptions: Exceptions::default(),
            memory: Memory::new(settings.devices),
            ops: Operators::default(),
            lanes: Lanes::new(settings.seed, settings.devices),
            host: HostView::default(),
            collectives: Collectives::default(),
            last_time: 0,
            progress: 0,
            running: 0,
            device_started: false,
            device_asleep: false,
            closed: false,
            hosts_stale: false,
            watch_every_task: 0,
            blocked: Vec::new(),
            waiting_controls: 0,
            pauses: 0,
            doomed: None,
            faults: Faults::default(),
            findings: Findings::default(),
            calls: FxHashMap::default(),
            settings,
        }
    }

    pub fn report(&mut self, kind: FindingKind, message: String) {
        self.findings.add(Finding::new(kind, message));
    }

    /// Reports a finding that also fails its task.
    pub fn fail_with(&mut self, kind: FindingKind, message: String) -> Failure {
        let finding = Finding::new(kind, message);
        self.findings.add(finding.clone());
        finding.into()
    }

    /// Whether no task can run until the host does something.
    pub fn is_idle(&self) -> bool {
        !self.lanes.any_ready() && self.running == 0
    }

    pub fn has_ready_work(&self) -> bool {
        self.lanes.any_ready()
    }

    /// Whether a pause, a timed wait or the program's own code may be why nothing finishes.
    fn is_held(&self) -> bool {
        self.pauses > 0 || self.running > 0 || !self.lanes.timers.is_empty()
    }
}

impl Shared {
    pub fn new(settings: Builder) -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::new(State::new(settings)),
            device: Condvar::new(),
            hosts: Condvar::new(),
            controls: Condvar::new(),
        })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Wakes whoever has something to do. Called before the lock is given up.
    pub fn notify(self: &Arc<Self>, state: &mut State) {
        state.send_exceptions(self);
        if state.lanes.any_ready() {
            if !state.device_started {
                state.device_started = worker::start_device(self);
            } else if std::mem::take(&mut state.device_asleep) {
                self.device.notify_one();
            }
        }
        if std::mem::take(&mut state.hosts_stale) && !state.blocked.is_empty() {
            state.blocked.clear();
            self.hosts.notify_all();
        }
        if state.waiting_controls > 0 {
            self.controls.notify_all();
        }
    }

    /// Drops all work and objects, and lets the threads end.
    pub fn close(&self) {
        let mut state = self.lock();
        state.flush_trace();
        let mut empty = State::new(Builder::default());
        empty.closed = true;
        let old = std::mem::replace(&mut *state, empty);
        drop(state);
        self.device.notify_one();
        drop(old);
    }
}
