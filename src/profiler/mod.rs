//! CANN's profiler around chosen steps, with named ranges and marks.
//! See also the [guide](crate::guide::troubleshooting#profiling).
//!
//! ```
//! # let runtime = aclrt_emu::Emulator::new().runtime()?;
//! # let (device, folder) = (runtime.device(0)?, tempfile::tempdir()?);
//! # let (stream, x) = (device.stream()?, device.buffer::<u8>(4)?);
//! use aclrt::profiler::Profiler;
//!
//! let profiler = Profiler::new(&runtime)?;
//! let step = || {
//!     let _range = profiler.range("step");
//!     stream.fill(&x, 1)?;
//!     stream.synchronize()
//! };
//! step()?; // a warm-up, which is not recorded
//! let session = profiler.start(&folder, &[&device])?;
//! step()?;
//! session.stop()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The result is a folder for the vendor's `msprof --export=on --output=FOLDER`. The emulator writes
//! nothing there, and puts the ranges and marks into its own trace.

mod options;
mod recording;

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};
use std::{fmt, mem};

pub use options::{Activities, Metrics, Options};
use parking_lot::Mutex;

use self::recording::Recording;
use crate::call::require_callable;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::user_code::{Quiet, log};

/// The longest path of a folder that the profiler takes, in bytes.
const MAX_PATH: usize = 4095;
/// The profiler refuses these, and names them only in its log.
const REFUSED_IN_PATHS: &[u8] = b"\n\x0c\r\x08\t\x0b\x7f\"'\\%><|&$;`";

/// A runtime's profiler. All `Profiler`s of one runtime share their state, and clones are cheap.
#[derive(Clone)]
pub struct Profiler {
    runtime: Runtime,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// All that a range reads while no session runs.
    is_running: AtomicBool,
    /// Set from before a start until after its stop.
    is_taken: AtomicBool,
    /// Held only for the calls on stamps, which never wait for a device.
    current: Mutex<Current>,
}

#[derive(Default)]
struct Current {
    recording: Option<Recording>,
    /// How many ranges there have been.
    ranges: u64,
    /// The first range or mark of the session that the profiler refused.
    lost: Option<Error>,
}

impl State {
    /// Gives `None` if there is no session, if the thread cannot call the runtime, or on an error.
    #[cold]
    fn record<T>(&self, body: impl FnOnce(&mut Recording, &mut u64) -> Result<T>) -> Option<T> {
        require_callable().ok()?;
        let _quiet = Quiet::new();
        let Current { recording, ranges, lost } = &mut *self.current.lock();
        body(recording.as_mut()?, ranges).map_err(|error| lost.get_or_insert(error)).ok()
    }
}

impl Profiler {
    /// The profiler of `runtime`. Its library is not loaded until a session starts.
    pub fn new(runtime: &Runtime) -> Result<Self> {
        require_callable()?;
        let state = runtime.shared.extension(|_| Ok(State::default()))?.clone();
        Ok(Self { runtime: runtime.clone(), state })
    }

    /// Starts to record `devices` into `folder`, with the default [`Options`].
    pub fn start(&self, folder: impl AsRef<Path>, devices: &[&Device]) -> Result<Session> {
        self.start_with(folder, devices, Options::new())
    }

    /// Starts to record `devices` into `folder`.
    ///
    /// A process has one session at a time, and none while it runs under `msprof`. The vendor asks
    /// that two processes of a host do not profile at once.
    #[doc(alias("aclprofInit", "aclprofCreateConfig", "aclprofStart"))]
    pub fn start_with(
        &self,
        folder: impl AsRef<Path>,
        devices: &[&Device],
        options: Options,
    ) -> Result<Session> {
        require_callable()?;
        let folder = folder.as_ref().as_os_str().as_bytes();
        if let Some(&byte) = folder.iter().find(|byte| REFUSED_IN_PATHS.contains(byte)) {
            return Err(Error::invalid(format!(
                "the path of a profile's folder cannot hold {:?}, which CANN's profiler refuses",
                char::from(byte)
            )));
        }
        let folder = CString::new(folder).ok().filter(|_| (1..=MAX_PATH).contains(&folder.len()));
        let folder = folder.ok_or_else(|| {
            Error::invalid(format!("a profile's folder takes 1 to {MAX_PATH} bytes, with no NUL"))
        })?;
        let shared = &self.runtime.shared;
        if devices.is_empty() || devices.iter().any(|it| !Arc::ptr_eq(it.shared(), shared)) {
            return Err(Error::invalid(
                "a profiling session needs one or more devices, all of the profiler's runtime",
            ));
        }
        let mut indices: Vec<_> = devices.iter().map(|device| device.index() as u32).collect();
        indices.sort_unstable();
        indices.dedup();
        if self.state.is_taken.swap(true, AcqRel) {
            return Err(Error::invalid("a profiling session is running already: stop it first"));
        }
        let recording = Recording::start(&shared.library, &folder, &mut indices, options)
            .inspect_err(|_| self.state.is_taken.store(false, Release))?;
        self.state.current.lock().recording = Some(recording);
        self.state.is_running.store(true, Relaxed);
        let devices = devices.iter().map(|&device| device.clone()).collect();
        Ok(Session { state: Some(self.state.clone()), devices })
    }

    /// Whether a session is running. Ask this before you format a name.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.state.is_running.load(Relaxed)
    }

    /// Starts a range of the host's time, which ends when the result is dropped.
    ///
    /// With no session this only reads a flag. Inside a host callback or `enqueue_raw` it records
    /// nothing. The name is cut at 126 bytes, or at a NUL. CANN has room for 100 open ranges;
    /// [`Session::stop`] reports a range or a mark that was lost.
    #[doc(alias("aclprofCreateStamp", "aclprofSetStampTraceMessage", "aclprofRangeStart"))]
    #[inline]
    pub fn range(&self, name: &str) -> Range {
        if !self.is_running() {
            return Range(None);
        }
        let number = self.state.record(|recording, ranges| {
            *ranges += 1;
            recording.start_range(*ranges, name).map(|()| *ranges)
        });
        Range(number.map(|number| (self.state.clone(), number)))
    }

    /// Records this moment, under the same rules as [`range`](Self::range).
    #[doc(alias = "aclprofMark")]
    #[inline]
    pub fn mark(&self, name: &str) {
        if self.is_running() {
            self.state.record(|recording, _| recording.mark(name));
        }
    }
}

/// A run of the profiler. It keeps its devices open.
///
/// Dropping it stops the profiler, and logs any error. Inside a host callback, where the runtime
/// cannot be called, the profiler is left running.
#[must_use = "dropping a session stops it"]
pub struct Session {
    /// `None` once it has stopped.
    state: Option<Arc<State>>,
    devices: Vec<Device>,
}

impl Session {
    /// Ends the ranges that are still open, and has the profiler finish its files.
    ///
    /// It does not wait for queued work, so synchronize first.
    #[doc(alias("aclprofStop", "aclprofDestroyConfig", "aclprofFinalize"))]
    pub fn stop(mut self) -> Result<()> {
        self.end()
    }

    fn end(&mut self) -> Result<()> {
        let Some(state) = self.state.take() else {
            return Ok(());
        };
        // The devices must stay open under a profiler that is left running.
        require_callable().inspect_err(|_| mem::forget(mem::take(&mut self.devices)))?;
        state.is_running.store(false, Relaxed);
        let mut current = state.current.lock();
        let (recording, lost) = (current.recording.take(), current.lost.take());
        drop(current);
        let stopped = recording.map_or(Ok(()), Recording::stop);
        state.is_taken.store(false, Release);
        stopped.and(lost.map_or(Ok(()), Err))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Err(error) = self.end() {
            log!(Warn, "a profiling session did not end well: {error}");
        }
    }
}

/// A named span of time, from [`Profiler::range`]. Dropping it, on any thread, ends it.
///
/// A range that is forgotten, or dropped inside a host callback, ends with its session.
#[doc(alias("aclprofRangeStop", "aclprofDestroyStamp"))]
#[must_use = "dropping a range ends it"]
pub struct Range(Option<(Arc<State>, u64)>);

impl Drop for Range {
    #[inline]
    fn drop(&mut self) {
        if let Some((state, number)) = &self.0 {
            state.record(|recording, _| recording.end_range(*number));
        }
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiler").field("running", &self.is_running()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("devices", &self.devices).finish_non_exhaustive()
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Range").field("recorded", &self.0.is_some()).finish()
    }
}
