//! The tasks that a lane runs.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use super::access::Pointer;
use super::shadow::Label;
use super::signal::{Signal, Slot};
use crate::code::Failure;
use crate::collective::operation::Operation;
use crate::stand_in::StandIn;

#[derive(Clone)]
pub(crate) struct Task {
    pub label: Label,
    pub op: Op,
    /// See [`Toucher::issued`](super::access::Toucher::issued).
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
    Launch(Arc<Launch>),
    Callback(Callback),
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
    /// One rank's part in a collective, which holds the lane until the other ranks arrive.
    Collective(Arc<Operation>),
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
        use Op::{Copy, Fill, Grouped, Launch, Update};
        matches!(self, Copy(_) | Fill { .. } | Launch(_) | Grouped { .. } | Update { .. })
    }

    pub fn record(signal: Signal) -> Self {
        Self::Record { signal, latch: None, _slot: None }
    }
}

/// A copy of `rows` rows.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub to: Pointer,
    pub from: Pointer,
    pub width: usize,
    pub rows: usize,
    pub to_pitch: usize,
    pub from_pitch: usize,
}

impl Transfer {
    pub fn linear(to: Pointer, from: Pointer, len: usize) -> Self {
        Self { to, from, width: len, rows: 1, to_pitch: len, from_pitch: len }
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
    },
}
