//! Initialisation, versions and error reporting.

use std::collections::VecDeque;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;
use std::{fs, ptr};

use aclrt::sys::*;

use super::stream::Role;
use crate::api::args::Ptr;
use crate::api::argument_list::ThreadList;
use crate::api::call::this_thread;
use crate::api::entry::entry_points;
use crate::api::{Call, State};
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::memory::Kind;
use crate::{Builder, FindingKind, Live, Release};

#[derive(Default)]
pub(crate) struct Process {
    pub references: u64,
    finalized: bool,
    /// The configuration of the first initialisation.
    config: Option<Vec<u8>>,
    pub wait_timeout: Option<Duration>,
    pub graphs_made: u32,
    /// Objects that went with their context or device, and that the program never released.
    pub abandoned: Live,
}

/// What the runtime keeps per thread.
#[derive(Default)]
pub(crate) struct Thread {
    pub context: usize,
    last_error: i32,
    messages: VecDeque<String>,
    /// The text that `aclGetRecentErrMsg` last pointed to.
    shown: CString,
    pub capture_mode: aclmdlRICaptureMode,
    /// The captures that it has begun and not ended, by mode.
    pub captures: [usize; 3],
    /// The id of the task that it last queued or captured.
    pub last_task: u16,
    /// The stream whose core limits it uses.
    pub limiting_stream: Option<usize>,
    pub(super) argument_list: Option<ThreadList>,
}

impl State {
    pub fn thread(&mut self) -> &mut Thread {
        self.threads.entry(this_thread()).or_default()
    }

    /// Keeps a failure for the thread to ask about, and gives its code.
    pub fn note_failure(&mut self, function: &str, failure: Failure) -> i32 {
        const KEPT: usize = 8;
        let thread = self.thread();
        // The outer layer's own refusals leave a message only.
        if !(code::INVALID_PARAM..code::PARAM_INVALID).contains(&failure.code) {
            thread.last_error = failure.code;
        }
        if thread.messages.len() == KEPT {
            thread.messages.pop_front();
        }
        thread.messages.push_back(format!("{function}: {}", failure.message));
        failure.code
    }

    /// What the program holds.
    pub fn live(&self) -> Live {
        let mut live = self.process.abandoned.clone();
        live.contexts += self.contexts.iter().filter(|(_, context)| !context.is_primary).count();
        live.streams +=
            self.streams.iter().filter(|(_, stream)| stream.role == Role::Created).count();
        live.events += self.events.len();
        live.notifies += self.notifies.len();
        live.graphs += self.graphs.len();
        live.binaries += self.binaries.len();
        self.libraries.count(&mut live);
        live.registrations += self.registrations.len();
        live.shared_buffers += self.exports.values().map(|export| export.count()).sum::<usize>();
        live.reservations += self.memory.reservations.len();
        for (block, ()) in self.memory.physical.iter() {
            live.physical_allocations += 1;
            live.device_bytes += self.memory.blocks[block].len;
        }
        for region in self.memory.regions.values() {
            match region.kind {
                Kind::Device => {
                    live.device_allocations += 1;
                    live.device_bytes += region.len;
                }
                Kind::Pinned => {
                    live.pinned_allocations += 1;
                    live.pinned_bytes += region.len;
                }
                Kind::Mapped => live.mappings += 1,
                Kind::Internal | Kind::Registered | Kind::Alias => {}
            }
        }
        live
    }
}

fn read_config(path: Option<&CStr>) -> Outcome<Vec<u8>> {
    let Some(path) = path.filter(|path| !path.is_empty()) else {
        return Ok(Vec::new());
    };
    let config = fs::read(OsStr::from_bytes(path.to_bytes()))
        .map_err(|error| Failure::new(code::INVALID_FILE, format!("{path:?}: {error}")))?;
    if let (false, Err(error)) =
        (config.is_empty(), serde_json::from_slice::<serde_json::Value>(&config))
    {
        refuse!(code::PARSE_FILE, "{path:?}: {error}");
    }
    Ok(config)
}

impl Call<'_> {
    fn init(&mut self, path: Option<&CStr>) -> Outcome {
        let Builder { unusable_driver, release, .. } = self.settings;
        let code = if release < Release::V8_5 {
            ACL_ERROR_RT_SOC_VERSION
        } else {
            ACL_ERROR_INTERNAL_ERROR
        };
        ensure!(!unusable_driver, code, "the driver names no chip");
        let process = &mut self.process;
        if process.references > 0 {
            process.references += 1;
            refuse!(code::REPEAT_INITIALIZE, "the runtime is initialised already");
        }
        let config = read_config(path)?;
        let first = process.config.get_or_insert_with(|| config.clone());
        ensure!(
            *first == config,
            code::INVALID_PARAM,
            "the configuration differs from the first one"
        );
        process.references = 1;
        process.finalized = false;
        Ok(())
    }

    fn finalize(&mut self) -> Outcome {
        ensure!(!self.process.finalized, code::REPEAT_FINALIZE, "the runtime is finalised already");
        self.process.references = 0;
        self.process.finalized = true;
        let live = self.live();
        if !live.is_empty() {
            let message = format!("{} leaves {live}", self.function);
            self.report(FindingKind::Leak, message);
        }
        self.flush_trace();
        Ok(())
    }

    fn finalize_reference(&mut self, left: Option<Ptr<u64>>) -> Outcome {
        let references = self.process.references;
        left.map_or(Ok(()), |left| left.set(references.saturating_sub(1)))?;
        match references {
            0 => refuse!(code::REPEAT_FINALIZE, "the runtime has no reference left"),
            1 => return self.finalize(),
            _ => self.process.references -= 1,
        }
        Ok(())
    }

    fn recent_message(&mut self) -> Outcome<*const c_char> {
        let no_context = self.context().err();
        let thread = self.thread();
        let mut lines = Vec::from(std::mem::take(&mut thread.messages));
        // The vendor's call also asks the device, which fails without a context.
        lines.extend(no_context.map(|failure| format!("aclGetRecentErrMsg: {}", failure.message)));
        thread.shown = CString::new(lines.join("\n").replace('\0', "\\0")).unwrap_or_default();
        Ok(if lines.is_empty() { ptr::null() } else { thread.shown.as_ptr() })
    }

    fn last_error(&mut self, level: u32, clear: bool) -> Outcome<i32> {
        ensure!(level == 0, code::INVALID_PARAM, "the level is {level}, but must be 0");
        let last = &mut self.thread().last_error;
        Ok(if clear { std::mem::take(last) } else { *last })
    }

    fn last_task(&mut self, out: Ptr<u32>) -> Outcome {
        out.set(self.thread().last_task.into())
    }

    fn package(&self, name: &CStr) -> Outcome<Release> {
        ensure!(name == c"runtime", code::INVALID_FILE, "the package {name:?} is not installed");
        Ok(self.settings.release)
    }

    fn version_text(&mut self, package: &CStr, out: Ptr<c_char>) -> Outcome {
        let text = self.package(package)?.parts().join(".");
        // SAFETY: the function's contract asks for 128 bytes.
        unsafe { out.set_text(text.as_bytes(), 128) }
    }

    fn version_number(&mut self, package: &CStr, out: Ptr<i32>) -> Outcome {
        let [major, minor, _] =
            self.package(package)?.parts().map(|part| part.parse().unwrap_or(0));
        out.set(major * 10_000_000 + minor * 100_000)
    }

    fn package_version(&mut self, package: u32, out: Ptr<aclCANNPackageVersion>) -> Outcome {
        fn field<const N: usize>(text: &str) -> [c_char; N] {
            std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0) as c_char)
        }
        ensure!(
            package <= ACL_PKG_NAME_DRIVER,
            code::INVALID_PARAM,
            "there is no package {package}"
        );
        ensure!(package != ACL_PKG_NAME_DRIVER, code::INVALID_FILE, "no driver is installed");
        let parts = self.settings.release.parts();
        out.set(aclCANNPackageVersion {
            version: field(&parts.join(".")),
            majorVersion: field(parts[0]),
            minorVersion: field(parts[1]),
            releaseVersion: field(parts[2]),
            ..Default::default()
        })
    }

    fn interface_version(&mut self, major: Ptr<i32>, minor: Ptr<i32>, patch: Ptr<i32>) -> Outcome {
        major.set(1)?;
        minor.set(if self.settings.release <= Release::V8_5 { 16 } else { 17 })?;
        patch.set(0)
    }
}

entry_points! {
    aclInit(path: *const c_char) => init(path);
    aclFinalize() => finalize();
    aclFinalizeReference(left: *mut u64) => finalize_reference(left);
    aclGetRecentErrMsg() -> *const c_char => recent_message();
    aclrtGetLastError(level: aclrtLastErrLevel) => last_error(level, true);
    aclrtPeekAtLastError(level: aclrtLastErrLevel) => last_error(level, false);
    aclrtGetThreadLastTaskId(out: *mut u32) => last_task(out);
    aclsysGetVersionStr(package: *mut c_char, out: *mut c_char) => version_text(package, out);
    aclsysGetVersionNum(package: *mut c_char, out: *mut i32) => version_number(package, out);
    aclsysGetCANNVersion(package: aclCANNPackageName, out: *mut aclCANNPackageVersion) => package_version(package, out);
    aclrtGetVersion(major: *mut i32, minor: *mut i32, patch: *mut i32) => interface_version(major, minor, patch);
}
