//! The profiler. It measures nothing and writes no files: its ranges and marks go into the trace.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use aclrt::sys::*;

use crate::Live;
use crate::api::Call;
use crate::api::args::{Ptr, as_pointer};
use crate::api::call::system_thread;
use crate::api::entry::entry_points;
use crate::api::library::Library;
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::{Table, new_handle};

const FAILED: i32 = ACL_ERROR_PROFILING_FAILURE;
/// The size of the vendor's pool of stamps.
const STAMPS: usize = 100;
const MAX_TEXT: usize = 126;
const MAX_PATH: usize = 4095;
const MAX_DEVICES: u32 = 64;
const REFUSED_IN_PATHS: &[u8] = b"\n\x0c\r\x08\t\x0b\x7f\"'\\%><|&$;`";

#[derive(Default)]
struct Profiler {
    /// Set between `aclprofInit` and `aclprofFinalize`.
    folder: Option<PathBuf>,
    configs: Table<Config>,
    running: Option<Config>,
    /// A stamp's place here is the id of its range.
    stamps: Vec<Option<Stamp>>,
}

impl Library for Profiler {
    fn count(&self, live: &mut Live) {
        live.profiler_objects += self.configs.len() + self.stamps.iter().flatten().count();
    }
}

#[derive(Clone, PartialEq)]
struct Config {
    devices: Vec<u32>,
    metrics: aclprofAicoreMetrics,
    bits: u64,
}

struct Stamp {
    handle: usize,
    text: String,
    thread: u32,
    start: u64,
}

impl Profiler {
    fn require_stamps(&self) -> Outcome {
        let bits = self.running.as_ref().map_or(0, |config| config.bits);
        let wanted = bits & u64::from(ACL_PROF_MSPROFTX) != 0;
        ensure!(wanted, FAILED, "the profiler is not running with ACL_PROF_MSPROFTX");
        Ok(())
    }

    /// The stamp, and its place.
    fn stamp(&mut self, handle: usize) -> Outcome<(usize, &mut Stamp)> {
        let stamps = self.stamps.iter_mut().enumerate();
        let mut live = stamps.filter_map(|(place, stamp)| Some((place, stamp.as_mut()?)));
        live.find(|(_, stamp)| stamp.handle == handle)
            .ok_or_else(|| Failure::new(FAILED, format!("{handle:#x} is not a live stamp")))
    }
}

impl Call<'_> {
    fn profiler(&mut self) -> &mut Profiler {
        self.libraries.get()
    }

    fn init_profiler(&mut self, folder: &CStr, len: usize) -> Outcome {
        let folder = folder.to_bytes();
        let fits = len == folder.len() && (1..=MAX_PATH).contains(&len);
        ensure!(fits, code::INVALID_PARAM, "the length must be the path's, from 1 to {MAX_PATH}");
        let is_new = self.profiler().folder.is_none();
        ensure!(is_new, code::REPEAT_INITIALIZE, "the profiler is initialised already");
        if let Some(&byte) = folder.iter().find(|byte| REFUSED_IN_PATHS.contains(byte)) {
            refuse!(code::INVALID_FILE, "the path holds the character {:?}", char::from(byte));
        }
        self.profiler().folder = Some(OsStr::from_bytes(folder).into());
        Ok(())
    }

    fn finalize_profiler(&mut self) -> Outcome {
        let profiler = self.profiler();
        (profiler.folder, profiler.running) = (None, None);
        Ok(())
    }

    fn create_profiler_config(
        &mut self,
        devices: Ptr<u32>,
        count: u32,
        metrics: aclprofAicoreMetrics,
        events: Option<Ptr<aclprofAicoreEvents>>,
        bits: u64,
    ) -> Outcome<*mut aclprofConfig> {
        ensure!(events.is_none(), code::INVALID_PARAM, "the events are reserved and must be null");
        let fits = (1..=MAX_DEVICES).contains(&count);
        ensure!(fits, code::INVALID_PARAM, "there must be 1 to {MAX_DEVICES} devices");
        // SAFETY: the list has `count` entries.
        let devices = unsafe { devices.slice(count as usize) }.to_vec();
        devices.iter().try_for_each(|&id| self.device_index(id).map(drop))?;
        let handle = new_handle();
        self.profiler().configs.insert(handle, Config { devices, metrics, bits });
        Ok(as_pointer(handle).cast())
    }

    fn destroy_profiler_config(&mut self, config: Ptr<aclprofConfig>) -> Outcome {
        self.profiler().configs.find(config.as_ptr().addr(), "profiler config")?;
        self.profiler().configs.remove(config.as_ptr().addr());
        Ok(())
    }

    fn start_profiler(&mut self, config: Ptr<aclprofConfig>) -> Outcome {
        let profiler = self.profiler();
        let config = profiler.configs.find(config.as_ptr().addr(), "profiler config")?.clone();
        let Some(folder) = &profiler.folder else {
            refuse!(ACL_ERROR_PROF_NOT_RUN, "aclprofInit has not been called")
        };
        let agrees = profiler.running.as_ref().is_none_or(|running| *running == config);
        ensure!(agrees, ACL_ERROR_PROF_ALREADY_RUN, "the profiler is running with other settings");
        if let Err(error) = fs::create_dir_all(folder) {
            refuse!(code::INVALID_FILE, "the folder {folder:?} cannot be made: {error}");
        }
        profiler.running = Some(config);
        Ok(())
    }

    fn stop_profiler(&mut self, config: Ptr<aclprofConfig>) -> Outcome {
        let profiler = self.profiler();
        let config = profiler.configs.find(config.as_ptr().addr(), "profiler config")?;
        let agrees = profiler.running.as_ref().is_none_or(|running| running == config);
        ensure!(agrees, ACL_ERROR_INVALID_PROFILING_CONFIG, "the start had other settings");
        profiler.running = None;
        if profiler.stamps.drain(..).flatten().count() > 0 {
            let message = "aclprofStop frees stamps that have not been destroyed".to_owned();
            self.report(crate::FindingKind::Misuse, message);
        }
        self.flush_trace();
        Ok(())
    }

    fn create_stamp(&mut self) -> Outcome<usize> {
        let profiler = self.profiler();
        profiler.require_stamps()?;
        profiler.stamps.resize_with(STAMPS, || None);
        let Some(place) = profiler.stamps.iter_mut().find(|place| place.is_none()) else {
            refuse!(FAILED, "all {STAMPS} stamps are in use")
        };
        let handle = new_handle();
        *place = Some(Stamp { handle, text: String::new(), thread: system_thread(), start: 0 });
        Ok(handle)
    }

    fn destroy_stamp(&mut self, stamp: usize) -> Outcome {
        let (place, _) = self.profiler().stamp(stamp)?;
        self.profiler().stamps[place] = None;
        Ok(())
    }

    fn set_stamp_text(&mut self, stamp: usize, text: Ptr<c_char>, len: u32) -> Outcome {
        ensure!(len as usize <= MAX_TEXT, FAILED, "the text is over {MAX_TEXT} bytes");
        // SAFETY: the text has `len` bytes, or ends in a NUL before that.
        let bytes =
            (0..len as usize).map(|at| unsafe { text.as_ptr().cast::<u8>().add(at).read() });
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        self.profiler().stamp(stamp)?.1.text = String::from_utf8_lossy(&bytes).into_owned();
        Ok(())
    }

    fn mark_stamp(&mut self, stamp: usize) -> Outcome {
        let (_, stamp) = self.profiler().stamp(stamp)?;
        let (text, thread) = (stamp.text.clone(), stamp.thread);
        self.trace_host(&text, thread, None);
        Ok(())
    }

    fn start_range(&mut self, stamp: usize, id: Ptr<u32>) -> Outcome {
        let now = self.now();
        let (place, stamp) = self.profiler().stamp(stamp)?;
        stamp.start = now;
        id.set(place as u32)
    }

    fn stop_range(&mut self, id: u32) -> Outcome {
        let Some(Some(stamp)) = self.profiler().stamps.get(id as usize) else {
            refuse!(FAILED, "there is no range {id}")
        };
        let (text, thread, start) = (stamp.text.clone(), stamp.thread, stamp.start);
        self.trace_host(&text, thread, Some(start));
        Ok(())
    }
}

entry_points! {
    aclprofInit(folder: *const c_char, len: usize) => init_profiler(folder, len);
    aclprofFinalize() => finalize_profiler();
    aclprofCreateConfig(devices: *mut u32, count: u32, metrics: aclprofAicoreMetrics, events: *const aclprofAicoreEvents, bits: u64)
        -> *mut aclprofConfig => create_profiler_config(devices, count, metrics, events, bits);
    aclprofDestroyConfig(config: *const aclprofConfig) => destroy_profiler_config(config);
    aclprofStart(config: *const aclprofConfig) => start_profiler(config);
    aclprofStop(config: *const aclprofConfig) => stop_profiler(config);
    aclprofCreateStamp() -> *mut c_void => create_stamp();
    aclprofDestroyStamp(stamp: *mut c_void) -> () => destroy_stamp(stamp);
    aclprofSetStampTraceMessage(stamp: *mut c_void, text: *const c_char, len: u32) => set_stamp_text(stamp, text, len);
    aclprofMark(stamp: *mut c_void) => mark_stamp(stamp);
    aclprofRangeStart(stamp: *mut c_void, id: *mut u32) => start_range(stamp, id);
    aclprofRangeStop(id: u32) => stop_range(id);
}
