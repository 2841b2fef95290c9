//! A Chrome trace of the tasks that ran: a process per instance, a row per lane.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use serde_json::{Value, json};

use super::clock::{LaneId, Moment};
use super::lane::Queueable;
use super::shadow::Label;
use super::signal::Recorded;
use super::{Engine, lock};

/// A trace file. It is a complete JSON array after each [`flush`](Self::flush).
#[derive(Clone, Debug)]
pub(crate) struct Trace(Arc<Mutex<BufWriter<File>>>);

impl Trace {
    /// Starts a file, or joins the one that this process has started there.
    pub fn open(path: &Path) -> io::Result<Self> {
        static OPEN: Mutex<Vec<(PathBuf, Trace)>> = Mutex::new(Vec::new());
        let path = std::path::absolute(path)?;
        let mut open = lock(&OPEN);
        if let Some((_, trace)) = open.iter().find(|(known, _)| *known == path) {
            return Ok(trace.clone());
        }
        let mut file = BufWriter::new(File::create(&path)?);
        let name = "aclrt-emu (times are the emulator's, not a device's)";
        write!(
            file,
            "[{}",
            json!({"ph": "M", "name": "process_name", "pid": 0, "args": {"name": name}})
        )?;
        let trace = Self(Arc::new(Mutex::new(file)));
        trace.flush()?;
        open.push((path, trace.clone()));
        Ok(trace)
    }

    fn add(&self, event: &Value) {
        // A failed write shows when the trace is flushed.
        _ = write!(lock(&self.0), ",\n{event}");
    }

    pub fn flush(&self) -> io::Result<()> {
        let mut file = lock(&self.0);
        file.write_all(b"]\n")?;
        file.seek(SeekFrom::Current(-2)).map(drop)
    }
}

/// An instance's time, and its part in a trace.
pub(super) struct Tracer {
    trace: Option<Trace>,
    /// Tells instances apart.
    number: u32,
    tracks: Tracks,
    last_time: u64,
}

impl Tracer {
    pub fn new(trace: Option<Trace>) -> Self {
        static INSTANCES: AtomicU32 = AtomicU32::new(0);
        let number = INSTANCES.fetch_add(1, Ordering::Relaxed);
        Self { trace, number, tracks: Tracks::default(), last_time: 0 }
    }
}

/// The trace's row for each lane. A lane's index is reused, so it cannot be the row.
#[derive(Default)]
struct Tracks {
    count: usize,
    /// By lane, and by the time from which the row applies.
    rows: BTreeMap<(LaneId, u64), usize>,
}

impl Tracks {
    fn open(&mut self, lane: LaneId, time: u64) -> usize {
        self.count += 1;
        self.rows.insert((lane, time), self.count);
        self.count
    }

    fn at(&self, lane: LaneId, time: u64) -> usize {
        let mut earlier = self.rows.range((lane, 0)..=(lane, time));
        earlier.next_back().map_or(0, |(_, &row)| row)
    }
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1000.0
}

impl<T> Engine<T> {
    /// Nanoseconds since the first task of the process, and different at each call.
    pub fn now(&mut self) -> u64 {
        static START: OnceLock<Instant> = OnceLock::new();
        let elapsed = START.get_or_init(Instant::now).elapsed().as_nanos() as u64;
        self.tracer.last_time = elapsed.max(self.tracer.last_time + 1);
        self.tracer.last_time
    }

    pub(super) fn is_traced(&self) -> bool {
        self.tracer.trace.is_some()
    }

    pub fn trace_lane(&mut self, id: LaneId, name: &str) {
        if let Some(trace) = self.tracer.trace.clone() {
            let now = self.now();
            let row = self.tracer.tracks.open(id, now);
            trace.add(&json!({"ph": "M", "name": "thread_name", "pid": self.tracer.number, "tid": row, "args": {"name": name}}));
        }
    }

    pub fn rename_lane(&mut self, id: LaneId, name: &str) {
        if let Some(trace) = self.tracer.trace.clone() {
            let row = self.tracer.tracks.at(id, u64::MAX);
            trace.add(&json!({"ph": "M", "name": "thread_name", "pid": self.tracer.number, "tid": row, "args": {"name": name}}));
        }
    }

    /// Adds a range of the host's time from `start` until now, or else a mark. These are async
    /// events, since ranges need not nest.
    pub fn trace_host(&mut self, name: &str, thread: u32, start: Option<u64>) {
        static RANGES: AtomicU64 = AtomicU64::new(1);
        let Some(trace) = self.tracer.trace.clone() else {
            return;
        };
        let (id, now) = (RANGES.fetch_add(1, Ordering::Relaxed), self.now());
        let phases = start.map_or(vec![("n", now)], |start| vec![("b", start), ("e", now)]);
        for (phase, time) in phases {
            trace.add(&json!({
                "ph": phase, "name": name, "cat": "profiler", "id2": {"local": format!("{id:#x}")},
                "pid": self.tracer.number, "tid": 0, "ts": micros(time), "args": {"thread": thread},
            }));
        }
    }

    /// Adds the task that a lane is finishing.
    pub(super) fn trace_task(&mut self, id: LaneId)
    where
        T: Queueable,
    {
        let Some(trace) = self.tracer.trace.clone() else {
            return;
        };
        let end = self.now();
        let lane = &self.lanes[id];
        let name = match lane.queue.front().map(T::label) {
            Some(Label::Call(name)) => *name,
            Some(Label::Kernel(name)) => name,
            None => return,
        };
        let (start, length) = (micros(lane.began), micros(end - lane.began));
        let row = self.tracer.tracks.at(id, end);
        trace.add(&json!({"ph": "X", "name": name, "pid": self.tracer.number, "tid": row, "ts": start, "dur": length}));
    }

    /// Adds an arrow from a record to the wait that it is releasing.
    pub(super) fn trace_arrow(&mut self, record: &Recorded, waiter: LaneId) {
        static ARROWS: AtomicU64 = AtomicU64::new(1);
        let (Some(trace), Moment::Lane(recorder, _)) =
            (self.tracer.trace.clone(), record.access.moment)
        else {
            return;
        };
        let arrow = ARROWS.fetch_add(1, Ordering::Relaxed);
        for (phase, lane, time) in [("s", recorder, record.time), ("f", waiter, self.now())] {
            trace.add(&json!({
                "ph": phase, "bp": "e", "name": "wait", "cat": "order", "id": arrow,
                "pid": self.tracer.number, "tid": self.tracer.tracks.at(lane, time), "ts": micros(time),
            }));
        }
    }

    pub fn flush_trace(&mut self) {
        if let Some(Err(error)) = self.tracer.trace.as_ref().map(Trace::flush) {
            eprintln!("aclrt-emu: the trace cannot be written, and stops here: {error}");
            self.tracer.trace = None;
        }
    }
}
