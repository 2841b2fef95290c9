//! An instance: one [`State`] under one lock.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use rustc_hash::FxHashMap;

use super::allocator::Allocators;
use super::argument_list::ArgumentList;
use super::binary::{Binary, Function};
use super::callback::Subscribers;
use super::context::{Context, Device};
use super::event::Event;
use super::exception::Exceptions;
use super::fork;
use super::group::Group;
use super::library::Libraries;
use super::notify::Notify;
use super::process::{Process, Thread};
use super::registration::Registrations;
use super::run::graph::Graph;
use super::run::op::{Doom, Queued};
use super::run::worker;
use super::sharing::Exports;
use super::staging::Released;
use super::stream::Stream;
use crate::code::{self, Failure, Outcome};
use crate::engine::{Engine, Table, lock};
use crate::fault::Faults;
use crate::{Builder, Finding, FindingKind, Release};

pub(crate) struct Shared {
    state: Mutex<State>,
    /// What the device thread, blocked calls and a test's controls sleep on.
    pub device: Condvar,
    pub hosts: Condvar,
    pub controls: Condvar,
}

/// The runtime's objects. It dereferences to the engine below them.
pub(crate) struct State {
    pub engine: Engine<Queued>,
    pub libraries: Libraries,
    pub settings: Builder,
    /// The process that it belongs to; see [`fork::generation`].
    pub generation: u32,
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
    pub(super) argument_lists: Table<ArgumentList>,
    pub(super) released: Released,
    pub(super) subscribers: Subscribers,
    pub(super) allocators: Allocators,
    pub(super) registrations: Registrations,
    pub(super) exports: Exports,
    pub graphs: Table<Graph>,
    pub groups: Table<Group>,
    /// The tasks that the program has listed, as graph and node.
    pub tasks: Table<(usize, usize)>,
    pub exceptions: Exceptions,

    /// Stand-ins and callbacks that are running outside the lock.
    pub running: usize,
    device_started: bool,
    pub device_asleep: bool,
    pub closed: bool,

    /// The blocked calls that any finished task may release.
    pub watch_every_task: usize,
    /// The threads that are asleep in a call, and have not been woken.
    pub blocked: Vec<(u64, &'static str)>,
    pub waiting_controls: usize,
    pub pauses: usize,
    /// For whichever lane comes first.
    pub doomed: Option<Doom>,
    pub faults: Faults,
    pub calls: FxHashMap<&'static str, u64>,
    /// The first release with each function that has been called.
    pub first_releases: FxHashMap<&'static str, Release>,
}

impl State {
    fn new(mut settings: Builder) -> Self {
        if settings.unusable_driver {
            settings.devices = 0;
        }
        Self {
            engine: Engine::new(settings.devices, settings.seed, settings.trace.clone()),
            libraries: Libraries::default(),
            generation: fork::generation(),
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
            argument_lists: Table::default(),
            released: Released::default(),
            subscribers: Subscribers::default(),
            allocators: Allocators::default(),
            registrations: Registrations::new(),
            exports: Exports::default(),
            graphs: Table::default(),
            groups: Table::default(),
            tasks: Table::default(),
            exceptions: Exceptions::default(),
            running: 0,
            device_started: false,
            device_asleep: false,
            closed: false,
            watch_every_task: 0,
            blocked: Vec::new(),
            waiting_controls: 0,
            pauses: 0,
            doomed: None,
            faults: Faults::default(),
            calls: FxHashMap::default(),
            first_releases: FxHashMap::default(),
            settings,
        }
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
    pub fn is_held(&self) -> bool {
        self.pauses > 0 || self.running > 0 || !self.lanes.timers.is_empty()
    }
}

impl Deref for State {
    type Target = Engine<Queued>;

    fn deref(&self) -> &Self::Target {
        &self.engine
    }
}

impl DerefMut for State {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.engine
    }
}

fn unknown(handle: usize, kind: &str) -> Failure {
    match handle {
        0 => Failure::new(code::INVALID_PARAM, format!("the {kind} is null")),
        _ => Failure::new(code::INVALID_HANDLE, format!("{handle:#x} is not a live {kind}")),
    }
}

impl<T> Table<T> {
    /// Looks up a handle that the program passed as a `kind`.
    pub fn find(&self, handle: usize, kind: &str) -> Outcome<&T> {
        self.get(handle).ok_or_else(|| unknown(handle, kind))
    }

    pub fn find_mut(&mut self, handle: usize, kind: &str) -> Outcome<&mut T> {
        self.get_mut(handle).ok_or_else(|| unknown(handle, kind))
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
