//! How the host learns of a failed task, and the callbacks that it then runs.
//!
//! The failed task halts its stream. The host handles the failure when a call waits for that device,
//! or when its monitor comes by, which here is at once unless a test holds the monitor. It runs the
//! callbacks, and only then lets the stream go on.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread;

use aclrt::sys::*;

use crate::Product;
use crate::api::args::as_pointer;
use crate::api::entry::{entry_points, stateless_entry_points};
use crate::api::run::op::{Args, Op, Wait};
use crate::api::run::worker;
use crate::api::{Call, Limit, Shared, State};
use crate::code::{self, Failure, Outcome, refuse};
use crate::engine::clock::LaneId;
use crate::engine::lane::{Stage, Ticket};

type Callback = unsafe extern "C" fn(*mut aclrtExceptionInfo);

/// The start of the vendor's `rtExceptionInfo`, followed by zeros for the details that it can hold.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Info {
    task: u32,
    stream: u32,
    thread: u32,
    device: u32,
    code: u32,
    details: [u32; 251],
    /// For a kernel, its function's handle, and the address and size of its arguments. Otherwise 0.
    function: usize,
    args: usize,
    args_len: u32,
}

/// A failure that the host has yet to handle.
struct Exception {
    device: usize,
    /// Absent for a failure that raises no callback.
    info: Option<Box<Info>>,
    awaits: Awaits,
    /// Keeps the arguments that `info` points to.
    _args: Option<Args>,
}

enum Awaits {
    /// The failed task is still at the head of its lane.
    Restart(Ticket, Failure),
    /// The work went on, and only a synchronize of this stream is sure to bring the failure up.
    Synchronize(usize),
}

#[derive(Default)]
pub(crate) struct Exceptions {
    callbacks: BTreeMap<CString, Callback>,
    unhandled: Vec<Exception>,
    /// Those that are ready for the thread which runs the callbacks.
    due: Vec<Exception>,
    /// Those that are due, or whose callbacks are running.
    in_progress: usize,
    thread: Option<Sender<Exception>>,
    /// The guards from `hold_monitor`.
    pub monitor_holds: usize,
}

impl State {
    /// Takes over the failure of a lane's first task.
    pub fn raise(&mut self, id: LaneId, failure: Failure, with_callback: bool) {
        let lane = &self.lanes[id];
        let Some(first) = lane.queue.front() else {
            return;
        };
        let in_graph = first.launcher.is_some();
        let is_event_wait = matches!(first.task.op, Op::Wait(Wait { resets: false, .. }));
        let mut info = (with_callback && (in_graph || !is_event_wait)).then(|| {
            Box::new(Info {
                task: (lane.finished as u16).into(),
                stream: self.streams[lane.owner].id,
                thread: first.thread,
                device: lane.device as u32,
                code: if in_graph { code::MODEL_EXECUTE } else { failure.code }.cast_unsigned(),
                details: [0; 251],
                function: 0,
                args: 0,
                args_len: 0,
            })
        });
        let (device, stream) = (lane.device, first.launcher.unwrap_or(lane.owner));
        let halts = self.contexts[self.streams[lane.owner].context].stops_on_failure
            || !matches!(self.settings.product, Product::AtlasInference | Product::AtlasTraining);
        let launch = first.task.op.launch().map(|launch| (launch.function, launch.args.clone()));
        let args = launch.zip(info.as_mut()).and_then(|((function, args), info)| {
            let args = match args {
                Args::Copied(bytes) => self.stage(&bytes, &[], device).ok()?,
                on_device => on_device,
            };
            if let Args::Device { address, len, .. } = args {
                (info.function, info.args, info.args_len) = (function, address, len as u32);
            }
            Some(args)
        });
        // The faults that the device writes a report of.
        self.devices[device].is_abnormal |= matches!(
            failure.code,
            ACL_ERROR_RT_AICORE_TIMEOUT
                | ACL_ERROR_RT_AICORE_EXCEPTION
                | ACL_ERROR_RT_VECTOR_CORE_TIMEOUT
                | ACL_ERROR_RT_VECTOR_CORE_EXCEPTION
        );
        let awaits = if halts {
            self.lanes[id].stage = Stage::Halted;
            Awaits::Restart(self.lanes.ticket(id), failure)
        } else {
            self.finish(id, Err(failure));
            Awaits::Synchronize(stream)
        };
        let exception = Exception { device, info, awaits, _args: args };
        if halts && (self.exceptions.monitor_holds == 0 || self.devices[device].waiters > 0) {
            self.handle(exception);
        } else {
            self.exceptions.unhandled.push(exception);
        }
    }

    fn handle(&mut self, exception: Exception) {
        if exception.info.is_some() && !self.exceptions.callbacks.is_empty() {
            self.running += 1;
            self.exceptions.in_progress += 1;
            self.exceptions.due.push(exception);
        } else {
            self.restart(exception);
        }
    }

    fn restart(&mut self, exception: Exception) {
        if let Awaits::Restart(ticket, failure) = exception.awaits
            && self.is_current(ticket)
        {
            self.finish(ticket.lane, Err(failure));
        }
    }

    fn take_unhandled(&mut self, wanted: impl Fn(&Exception) -> bool) -> Vec<Exception> {
        self.exceptions.unhandled.extract_if(.., |exception| wanted(exception)).collect()
    }

    /// Handles the failures that have halted streams of a device.
    pub fn handle_halts(&mut self, device: usize) {
        let halts = self.take_unhandled(|exception| {
            exception.device == device && matches!(exception.awaits, Awaits::Restart(..))
        });
        halts.into_iter().for_each(|exception| self.handle(exception));
    }

    /// Handles the failures that a stream has gone past, and says whether there were any.
    pub fn handle_passed(&mut self, stream: usize) -> bool {
        let passed = self.take_unhandled(
            |exception| matches!(exception.awaits, Awaits::Synchronize(own) if own == stream),
        );
        let any = !passed.is_empty();
        passed.into_iter().for_each(|exception| self.handle(exception));
        any
    }

    /// Passes the failures that are due to the thread which runs the callbacks.
    pub fn send_exceptions(&mut self, shared: &Arc<Shared>) {
        for exception in std::mem::take(&mut self.exceptions.due) {
            let queue = self.exceptions.thread.get_or_insert_with(|| {
                let (queue, exceptions) = mpsc::channel();
                let shared = Arc::clone(shared);
                // If the thread cannot start, the send below fails.
                _ = thread::Builder::new().name("aclrt-emu exceptions".into()).spawn(move || {
                    worker::mark_callback_thread();
                    exceptions.iter().for_each(|exception| run_callbacks(&shared, exception));
                });
                queue
            });
            if let Err(unsent) = queue.send(exception) {
                self.end_callbacks(unsent.0);
            }
        }
    }

    fn end_callbacks(&mut self, exception: Exception) {
        self.running -= 1;
        self.exceptions.in_progress -= 1;
        self.hosts_stale = true;
        self.restart(exception);
    }
}

fn run_callbacks(shared: &Arc<Shared>, mut exception: Exception) {
    let callbacks: Vec<_> = shared.lock().exceptions.callbacks.values().copied().collect();
    if let Some(info) = &mut exception.info {
        for callback in callbacks {
            // SAFETY: the program registered this function, and `info` outlives the call.
            unsafe { callback((&raw mut **info).cast()) };
        }
    }
    let mut state = shared.lock();
    if !state.closed {
        state.end_callbacks(exception);
        shared.notify(&mut state);
    }
}

impl Call<'_> {
    /// Like [`wait_until`](Self::wait_until), for work on `device`, whose failures the wait handles.
    pub fn wait_for_device(
        &mut self,
        device: usize,
        limit: Limit,
        mut done: impl FnMut(&mut State) -> bool,
    ) -> Outcome {
        if done(self) {
            return Ok(());
        }
        self.handle_halts(device);
        self.devices[device].waiters += 1;
        let waited = self.wait_until(limit, done);
        self.devices[device].waiters -= 1;
        waited
    }

    /// Runs the callbacks for the failures that a stream has gone past. That is a part of the call,
    /// and no wait for the device, so no timeout cuts it short.
    pub fn await_passed(&mut self, stream: usize) -> Outcome {
        if !self.handle_passed(stream) {
            return Ok(());
        }
        self.wait_until(Limit::Stall, |state| state.exceptions.in_progress == 0)
    }

    fn name_callback(&mut self, name: Option<&CStr>, callback: Option<Callback>) -> Outcome {
        let Some(name) = name else { refuse!(code::PARAM_INVALID, "the name is null") };
        match callback {
            Some(callback) => self.exceptions.callbacks.insert(name.to_owned(), callback),
            None => self.exceptions.callbacks.remove(name),
        };
        Ok(())
    }

    /// Registers or removes a callback under a name that is made of its address.
    fn list_callback(&mut self, callback: Option<Callback>, listed: bool) -> Outcome {
        let Some(callback) = callback else { refuse!(code::PARAM_INVALID, "the callback is null") };
        let name = CString::new(format!("ASCENDCL_{callback:p}")).unwrap_or_default();
        self.name_callback(Some(&name), listed.then_some(callback))
    }
}

entry_points! {
    rtRegTaskFailCallbackByModule(name: *const c_char, callback: aclrtExceptionInfoCallback) => name_callback(name, callback);
    aclrtSetExceptionInfoCallback(callback: aclrtExceptionInfoCallback) => name_callback(Some(c"ASCENDCL"), callback);
    aclrtExceptionInfoCallbackRegister(callback: aclrtExceptionInfoCallback) => list_callback(callback, true);
    aclrtExceptionInfoCallbackUnregister(callback: aclrtExceptionInfoCallback) => list_callback(callback, false);
}

/// # Safety
/// `info` is null, or the argument of a callback that is running.
unsafe fn field(info: *const aclrtExceptionInfo, field: fn(&Info) -> u32) -> u32 {
    // SAFETY: as the caller promises.
    unsafe { info.cast::<Info>().as_ref() }.map_or(u32::MAX, field)
}

/// What the vendor returns for an exception that does not have what is asked for.
const INVALID_INFO: aclError = -1;

/// # Safety
/// As for [`field`]. The other pointers are null or can be written.
unsafe fn kernel_args(
    info: *const aclrtExceptionInfo,
    address: *mut *mut c_void,
    len: *mut u32,
) -> aclError {
    // SAFETY: as the caller promises.
    match unsafe { info.cast::<Info>().as_ref() } {
        None => INVALID_INFO,
        Some(_) if address.is_null() || len.is_null() => code::INVALID_PARAM,
        Some(Info { function: 0, .. }) => INVALID_INFO,
        Some(info) => {
            // SAFETY: as the caller promises.
            unsafe { (*address, *len) = (as_pointer(info.args), info.args_len) };
            ACL_SUCCESS
        }
    }
}

/// # Safety
/// As for [`kernel_args`].
unsafe fn kernel_function(info: *const aclrtExceptionInfo, out: *mut aclrtFuncHandle) -> aclError {
    // SAFETY: as the caller promises.
    match unsafe { info.cast::<Info>().as_ref() } {
        None => INVALID_INFO,
        Some(_) if out.is_null() => code::INVALID_PARAM,
        Some(Info { function: 0, .. }) => code::PARAM_INVALID,
        Some(info) => {
            // SAFETY: as the caller promises.
            unsafe { out.write(as_pointer(info.function)) };
            ACL_SUCCESS
        }
    }
}

stateless_entry_points! {
    GETTERS:
    aclrtGetArgsFromExceptionInfo(info: *const aclrtExceptionInfo, address: *mut *mut c_void, len: *mut u32) -> aclError
        => kernel_args(info, address, len);
    aclrtGetFuncHandleFromExceptionInfo(info: *const aclrtExceptionInfo, out: *mut aclrtFuncHandle) -> aclError
        => kernel_function(info, out);
    aclrtGetTaskIdFromExceptionInfo(info: *const aclrtExceptionInfo) -> u32 => field(info, |info| info.task);
    aclrtGetStreamIdFromExceptionInfo(info: *const aclrtExceptionInfo) -> u32 => field(info, |info| info.stream);
    aclrtGetThreadIdFromExceptionInfo(info: *const aclrtExceptionInfo) -> u32 => field(info, |info| info.thread);
    aclrtGetDeviceIdFromExceptionInfo(info: *const aclrtExceptionInfo) -> u32 => field(info, |info| info.device);
    aclrtGetErrorCodeFromExceptionInfo(info: *const aclrtExceptionInfo) -> u32 => field(info, |info| info.code);
}
