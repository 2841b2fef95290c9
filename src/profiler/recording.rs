//! The calls to CANN's profiler, from its start to its stop.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use super::Options;
use crate::call::{Caller, Handle, call, check, recent_message};
use crate::error::{Error, ErrorCode, Result};
use crate::sys::{self, Api, Library};

/// The most bytes of a name that the profiler can copy.
const MAX_NAME: usize = 126;

/// The profiler's library, and the runtime's, which has the text of its errors.
struct Libraries {
    profiler: Library,
    runtime: Arc<Library>,
}

impl Caller for Libraries {
    fn call(&self, function: &'static str, invoke: impl FnOnce(&Api) -> Option<i32>) -> Result<()> {
        check(&self.runtime, function, invoke(self.profiler.api()))
    }
}

impl Libraries {
    /// The outcome of a function that gives a handle, or null if it fails.
    fn made(&self, function: &'static str, handle: Option<Handle>) -> Result<Handle> {
        const FAILURE: ErrorCode = ErrorCode::new(sys::ACL_ERROR_PROFILING_FAILURE);
        match handle.ok_or_else(|| Error::missing(function))? {
            Handle::NULL => Err(Error::from_code(function, FAILURE, recent_message(&self.runtime))),
            handle => Ok(handle),
        }
    }
}

/// The profiler while it runs. Its user has checked that the thread can call the runtime.
pub(super) struct Recording {
    libraries: Libraries,
    config: Handle,
    /// The stamp and the profiler's id of each open range, by a number that is never used again.
    ranges: BTreeMap<u64, (Handle, u32)>,
}

impl Recording {
    /// Leaves the profiler as it was if any step fails.
    pub fn start(
        runtime: &Arc<Library>,
        folder: &CStr,
        devices: &mut [u32],
        options: Options,
    ) -> Result<Self> {
        let profiler = runtime.companion("libmsprofiler.so", c"aclprofInit")?;
        let libraries = Libraries { profiler, runtime: runtime.clone() };
        // SAFETY: the folder is a C string of that length.
        unsafe { call!(libraries, aclprofInit(folder.as_ptr(), folder.count_bytes())) }?;
        let mut recording = Self { libraries, config: Handle::NULL, ranges: BTreeMap::new() };
        match recording.begin(devices, options) {
            Ok(()) => Ok(recording),
            Err(error) => {
                // The first error is the cause.
                _ = recording.finish();
                Err(error)
            }
        }
    }

    fn begin(&mut self, devices: &mut [u32], options: Options) -> Result<()> {
        let ((metrics, bits), count) = (options.to_raw(), devices.len() as u32);
        // SAFETY: the list has `count` entries, which are copied, and the events must be null.
        let config = self.libraries.profiler.api().aclprofCreateConfig.map(|create| unsafe {
            Handle::new(create(devices.as_mut_ptr(), count, metrics, ptr::null(), bits).cast())
        });
        self.config = self.libraries.made("aclprofCreateConfig", config)?;
        // SAFETY: the settings are live.
        unsafe { call!(self.libraries, aclprofStart(self.config.get().cast())) }
    }

    /// Ends the open ranges, since no stamp may outlive the profiler's pool. Goes on after an error.
    pub fn stop(mut self) -> Result<()> {
        let mut outcome = Ok(());
        while let Some(&number) = self.ranges.keys().next_back() {
            outcome = outcome.and(self.end_range(number));
        }
        // SAFETY: these are the settings of the start, and no stamp is left.
        let stopped = unsafe { call!(self.libraries, aclprofStop(self.config.get().cast())) };
        outcome.and(stopped).and(self.finish())
    }

    fn finish(self) -> Result<()> {
        let destroyed = match self.config {
            Handle::NULL => Ok(()),
            // SAFETY: the settings are live, and are not used again.
            config => unsafe { call!(self.libraries, aclprofDestroyConfig(config.get().cast())) },
        };
        // SAFETY: this undoes our own initialisation.
        destroyed.and(unsafe { call!(self.libraries, aclprofFinalize()) })
    }

    pub fn mark(&mut self, name: &str) -> Result<()> {
        let stamp = self.stamp(name)?;
        // SAFETY: the stamp is live.
        let marked = unsafe { call!(self.libraries, aclprofMark(stamp.get())) };
        self.destroy(stamp);
        marked
    }

    pub fn start_range(&mut self, number: u64, name: &str) -> Result<()> {
        let (stamp, mut id) = (self.stamp(name)?, 0);
        // SAFETY: the stamp is live, and `id` outlives the call.
        unsafe { call!(self.libraries, aclprofRangeStart(stamp.get(), &mut id)) }
            .inspect_err(|_| self.destroy(stamp))?;
        self.ranges.insert(number, (stamp, id));
        Ok(())
    }

    /// Does nothing for a range of an earlier session.
    pub fn end_range(&mut self, number: u64) -> Result<()> {
        let Some((stamp, id)) = self.ranges.remove(&number) else {
            return Ok(());
        };
        // SAFETY: the id's stamp is live.
        let stopped = unsafe { call!(self.libraries, aclprofRangeStop(id)) };
        self.destroy(stamp);
        stopped
    }

    fn stamp(&self, name: &str) -> Result<Handle> {
        let name = name.split('\0').next().unwrap_or_default();
        let len = (0..=MAX_NAME).rfind(|&len| name.is_char_boundary(len)).unwrap_or(0);
        let text = CString::new(&name[..len]).unwrap_or_default();
        let create = self.libraries.profiler.api().aclprofCreateStamp;
        // SAFETY: the profiler is running.
        let stamp = create.map(|create| Handle::new(unsafe { create() }));
        let stamp = self.libraries.made("aclprofCreateStamp", stamp)?;
        let (raw, text, len) = (stamp.get(), text.as_ptr(), len as u32);
        // SAFETY: the stamp is live, and the text is a C string of that length, which is copied.
        unsafe { call!(self.libraries, aclprofSetStampTraceMessage(raw, text, len)) }
            .inspect_err(|_| self.destroy(stamp))?;
        Ok(stamp)
    }

    fn destroy(&self, stamp: Handle) {
        if let Some(destroy) = self.libraries.profiler.api().aclprofDestroyStamp {
            // SAFETY: each caller passes a live stamp of this session, and forgets it.
            unsafe { destroy(stamp.get()) };
        }
    }
}
