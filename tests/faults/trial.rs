//! One program on an emulator of its own, and all that it leaves behind.

use std::fmt;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, Once, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use aclrt_emu::{Emulator, Live};

/// The emulator reports a wait that nothing releases long before this. That leaves deadlocks.
const WATCHDOG: Duration = Duration::from_secs(90);

static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        LOG.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// A kind of object, by the words that follow "leaked" in the log.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    live: fn(&Live) -> usize,
    /// The functions that make one.
    pub makers: &'static [&'static str],
}

const fn kind(
    name: &'static str,
    live: fn(&Live) -> usize,
    makers: &'static [&'static str],
) -> Kind {
    Kind { name, live, makers }
}

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    kind("a stream", |live| live.streams, &["aclrtCreateStreamWithConfig"]),
    kind("an event", |live| live.events, &["aclrtCreateEventExWithFlag", "aclrtCreateEventWithFlag"]),
    kind("a notify", |live| live.notifies, &["aclrtCreateNotify"]),
    kind("a graph", |live| live.graphs, &["aclmdlRICaptureEnd"]),
    kind("a binary", |live| live.binaries, &["aclrtBinaryLoadFromData"]),
    kind("a program", |live| live.programs, &["aclrtcCreateProg"]),
    kind("a communicator", |live| live.communicators, &["HcclCommInitAll"]),
    kind("device memory", |live| live.device_allocations, &["aclrtMalloc"]),
    kind("pinned memory", |live| live.pinned_allocations, &["aclrtMallocHost"]),
    kind("reserved addresses", |live| live.reservations, &["aclrtReserveMemAddress"]),
    kind("physical memory", |live| live.physical_allocations, &["aclrtMallocPhysical"]),
    kind("an object of the operator", |live| live.descriptors + live.executors, &["aclCreateTensor", "aclCreateScalar"]),
    kind("registered memory", |live| live.registrations, &[]),
    kind("shared memory", |live| live.shared_buffers, &["aclrtIpcMemGetExportKey", "aclrtIpcMemImportByKey"]),
    kind("a model", |live| live.models, &["aclmdlLoadFromMem"]),
    kind("an object of the model library", |live| live.model_objects, &["aclmdlCreateDesc", "aclmdlCreateDataset"]),
    kind("a context", |live| live.contexts, &[]),
];

/// What a program gave, and what the crate logged meanwhile.
pub struct Trial<T> {
    pub outcome: T,
    pub log: Vec<String>,
    pub emulator: Emulator,
}

/// Gives the outcome of `program` and the log, or says that it panicked or hung. Programs take
/// turns, since a process has only one log.
pub fn watch<T: Send + 'static>(
    program: impl FnOnce() -> T + Send + 'static,
) -> Result<(T, Vec<String>), String> {
    static TURN: Mutex<()> = Mutex::new(());
    static LOGGER: Once = Once::new();
    LOGGER.call_once(|| {
        log::set_logger(&Logger).unwrap();
        log::set_max_level(log::LevelFilter::Debug);
    });
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(program()));
    let outcome = receiver.recv_timeout(WATCHDOG);
    let log = mem::take(&mut *LOG.lock().unwrap());
    match outcome {
        Ok(outcome) => Ok((outcome, log)),
        Err(RecvTimeoutError::Disconnected) => Err(format!("panicked; log: {log:#?}")),
        Err(RecvTimeoutError::Timeout) => Err(format!("hung; log: {log:#?}")),
    }
}

/// Whether the runtime answered a release with an error, which is how a double free shows.
pub fn is_failed_release(line: &str) -> bool {
    line.starts_with("leaked") && line.contains(" returned ")
}

impl<T: Send + 'static> Trial<T> {
    /// Runs `program` under [`watch`].
    pub fn run(
        emulator: Emulator,
        program: impl FnOnce(&Emulator) -> T + Send + 'static,
    ) -> Result<Self, String> {
        let controls = emulator.clone();
        let (outcome, log) = watch(move || program(&controls))?;
        Ok(Self { outcome, log, emulator })
    }
}

impl<T> Trial<T> {
    /// Each kind of which more objects are left than the log admits, with the difference.
    pub fn unlogged_leaks(&self) -> Vec<(Kind, usize)> {
        let live = self.emulator.live();
        let unlogged = |kind: &Kind| {
            let words = format!("leaked {}", kind.name);
            let logged = self.log.iter().filter(|line| line.starts_with(&words));
            (*kind, (kind.live)(&live).saturating_sub(logged.count()))
        };
        KINDS.iter().map(unlogged).filter(|&(_, count)| count > 0).collect()
    }

    pub fn failed_releases(&self) -> impl Iterator<Item = &String> {
        self.log.iter().filter(|line| is_failed_release(line))
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
