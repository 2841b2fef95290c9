//! The tasks that a lane runs.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use crate::api::library::Job;
use crate::api::reduce::Reduce;
use crate::api::staging::Staged;
use crate::api::stand_in::StandIn;
use crate::code::Failure;
use crate::engine::access::Pointer;
use crate::engine::clock::HostView;
use crate::engine::lane::Queueable;
use crate::engine::shadow::Label;
use crate::engine::signal::{Signal, Slot};
use crate::engine::transfer::Transfer;

/// The tasks that a stream holds before a call that adds one blocks.
pub(crate) const QUEUE_DEPTH: usize = 2047;

pub(crate) struct Queued {
    pub task: Task,
    /// What the host had seen when it queued the task. Tasks of a graph have none.
    pub host: Option<HostView>,
    /// For a task of a graph, the stream that replays it.
    pub launcher: Option<usize>,
    /// The system's id of the thread that queued it, or its replay.
    pub thread: u32,
}

impl Queueable for Queued {
    fn label(&self) -> &Label {
        &self.task.label
    }

    fn host(&self) -> Option<&HostView> {
        self.host.as_ref()
    }
}

/// A failure that a test has injected into the next task that moves data or runs a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Doom {
    pub code: i32,
    pub with_callback: bool,
}

#[derive(Clone)]
pub(crate) struct Task {
    pub label: Label,
    pub op: Op,
    /// See [`Toucher::issued`](crate::engine::access::Toucher::issued).
    pub issued: usize,
}

#[derive(Clone)]
pub(crate) enum Op {
    Nothing,
    Fail(Failure),
    Copy(Transfer),
    Fill {
        to: Pointer,
        len: usize,
        pattern: [u8; 4],
    },
    Reduce(Reduce),
    Job(Arc<dyn Job>),
    Callback(Callback),
    /// A callback for the stream's subscriber.
    Report {
        callback: Callback,
        blocks: bool,
    },
    /// Sets `signal`, and also `latch` for a classic event.
    Record {
        signal: Signal,
        latch: Option<Signal>,
        _slot: Option<Arc<Slot>>,
    },
    Wait(Wait),
    Reset(Signal),
    WriteValue {
        address: usize,
        value: u64,
    },
    WaitValue {
        address: usize,
        value: u64,
        flag: u32,
    },
    /// Starts a graph, with the signals that its external events were bound to, and waits for it.
    Replay {
        graph: usize,
        externals: Arc<[Option<Signal>]>,
    },
    /// Ends a replay, on the graph's last lane.
    EndReplay {
        graph: usize,
        done: Signal,
    },
    /// Runs a launch of a task group, as last updated.
    Grouped {
        graph: usize,
        node: usize,
    },
    /// Rewrites a launch of a task group.
    Update {
        graph: usize,
        node: usize,
        with: Arc<Task>,
    },
}

impl Op {
    /// Whether a test's injected failure can hit it. An update is a copy on the device.
    pub fn can_be_doomed(&self) -> bool {
        use Op::{Copy, Fill, Grouped, Update};
        matches!(self, Copy(_) | Fill { .. } | Grouped { .. } | Update { .. })
            || self.launch().is_some()
    }

    pub fn job(job: impl Job + 'static) -> Self {
        Self::Job(Arc::new(job))
    }

    pub fn launch(&self) -> Option<&Launch> {
        match self {
            Self::Job(job) => job.launch(),
            _ => None,
        }
    }

    pub fn record(signal: Signal) -> Self {
        Self::Record { signal, latch: None, _slot: None }
    }
}

#[derive(Clone)]
pub(crate) struct Wait {
    pub signal: Signal,
    pub timeout: Option<Duration>,
    /// Clears the signal on passing, as a notify does.
    pub resets: bool,
    /// Held so that the event's slot stays taken, and so that it can count its pending waits.
    pub _slot: Option<Arc<Slot>>,
    pub _pending: Option<Arc<()>>,
}

impl Wait {
    pub fn on(signal: Signal) -> Self {
        Self { signal, timeout: None, resets: false, _slot: None, _pending: None }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Callback {
    pub function: unsafe extern "C" fn(*mut c_void),
    pub argument: usize,
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub stand_in: Arc<StandIn>,
    /// The function's handle, and that of the binary which must stay loaded.
    pub function: usize,
    pub binary: Option<usize>,
    pub blocks: u16,
    pub args: Args,
    pub attributes: Vec<(u32, [u8; 16])>,
}

#[derive(Clone)]
pub(crate) enum Args {
    Copied(Vec<u8>),
    /// Device memory, read when the kernel runs.
    Device {
        address: usize,
        len: usize,
        /// Present if the memory is the runtime's own.
        _staged: Option<Arc<Staged>>,
    },
}
