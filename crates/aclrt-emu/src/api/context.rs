//! Opening devices, and contexts.

use std::collections::BTreeSet;

use aclrt::sys::*;

use super::event::Orphaned;
use crate::Release;
use crate::api::args::{HandleOut, Ptr};
use crate::api::core_limit::CoreLimits;
use crate::api::entry::entry_points;
use crate::api::run::worker::CallbackQueue;
use crate::api::{Call, Limit, State};
use crate::code::{self, Failure, Outcome, ensure, refuse};
use crate::engine::memory::Kind;
use crate::engine::new_handle;
use crate::engine::signal::IdPool;

pub(crate) struct Device {
    /// The handle of its primary context, which is the same each time that is opened.
    primary: usize,
    pub references: usize,
    pub contexts: usize,
    /// Streams in use, those of graphs included and default streams left out.
    pub streams: usize,
    /// How many stream ids it has given out, and those that came back.
    stream_ids: u32,
    pub free_stream_ids: BTreeSet<u32>,
    /// The ids of its graphs' streams.
    pub graph_streams: BTreeSet<u32>,
    /// The calls that are waiting for its work.
    pub waiters: usize,
    /// The flags of external records that have been used and given back.
    pub free_flags: usize,
    /// Code of a binary that was unloaded has run on it.
    pub has_stale_code: bool,
    /// A kernel has faulted on it since it was opened.
    pub is_abnormal: bool,
    pub event_ids: IdPool,
    pub notify_ids: IdPool,
    pub core_limits: CoreLimits,
    pub sync_address: Option<usize>,
    pub overflow_address: Option<usize>,
}

impl Device {
    pub fn new() -> Self {
        Self {
            primary: new_handle(),
            references: 0,
            contexts: 0,
            streams: 0,
            stream_ids: 0,
            free_stream_ids: BTreeSet::new(),
            graph_streams: BTreeSet::new(),
            waiters: 0,
            free_flags: 0,
            has_stale_code: false,
            is_abnormal: false,
            event_ids: IdPool::default(),
            notify_ids: IdPool::default(),
            core_limits: CoreLimits::default(),
            sync_address: None,
            overflow_address: None,
        }
    }

    /// Takes the lowest id that is free.
    pub fn take_stream_id(&mut self) -> u32 {
        self.free_stream_ids.pop_first().unwrap_or_else(|| {
            self.stream_ids += 1;
            self.stream_ids - 1
        })
    }
}

#[derive(Default)]
pub(crate) struct Context {
    pub device: usize,
    pub is_primary: bool,
    pub default_stream: usize,
    /// Its default stream and those that the program created.
    pub streams: BTreeSet<usize>,
    /// Asked for on one of its streams, and true of them all.
    pub stops_on_failure: bool,
    /// The failure that stopped it for good.
    pub failure: Option<Failure>,
    pub failure_returned: bool,
    /// Its open captures, by mode.
    pub captures: [usize; 3],
    pub callbacks: Option<CallbackQueue>,
}

impl State {
    /// The calling thread's context.
    pub fn context(&mut self) -> Outcome<usize> {
        let context = self.thread().context;
        ensure!(
            self.contexts.get(context).is_some(),
            code::CONTEXT_NULL,
            "this thread has no current context"
        );
        Ok(context)
    }

    pub fn device(&mut self) -> Outcome<usize> {
        self.context().map(|context| self.contexts[context].device)
    }

    pub fn has_stopped(&self, context: usize) -> bool {
        self.contexts.get(context).is_some_and(|context| context.failure.is_some())
    }

    /// Fails if a task has stopped the context.
    pub fn check_running(&mut self, context: usize) -> Outcome {
        let Some(Context { failure: Some(failure), failure_returned, .. }) =
            self.contexts.get_mut(context)
        else {
            return Ok(());
        };
        *failure_returned = true;
        Err(failure.clone())
    }

    pub fn device_index(&self, id: impl Into<i64>) -> Outcome<usize> {
        let (id, count) = (id.into(), self.devices.len());
        ensure!(count > 0, code::NO_DEVICE, "there is no device");
        match usize::try_from(id) {
            Ok(index) if index < count => Ok(index),
            _ => refuse!(code::INVALID_DEVICE, "there is no device {id}, only 0 to {}", count - 1),
        }
    }

    fn open_context(&mut self, handle: usize, device: usize) {
        let is_primary = handle == self.devices[device].primary;
        self.contexts.insert(handle, Context { device, is_primary, ..Context::default() });
        self.contexts[handle].default_stream = self.open_default_stream(handle);
        self.devices[device].contexts += 1;
    }

    /// Destroys a context with its streams and graphs, and closes its device if it was the last.
    fn close_context(&mut self, handle: usize) {
        let Some(context) = self.contexts.get(handle) else {
            return;
        };
        let (device, default_stream) = (context.device, context.default_stream);
        for stream in context.streams.clone() {
            self.process.abandoned.streams += usize::from(stream != default_stream);
            self.close_stream(stream);
        }
        let graphs = self.graphs.iter().filter(|(_, graph)| graph.context == handle);
        for graph in graphs.map(|(graph, _)| graph).collect::<Vec<_>>() {
            self.process.abandoned.graphs += 1;
            self.close_graph(graph);
        }
        self.contexts.remove(handle);
        self.devices[device].contexts -= 1;
        let closes_device = self.devices[device].contexts == 0;
        for event in self.events.values_mut() {
            if closes_device && event.device == device {
                event.orphaned = Orphaned::ByDevice;
            } else if event.context == handle {
                event.orphaned = event.orphaned.max(Orphaned::ByContext);
            }
        }
        if closes_device {
            self.close_device(device);
        }
    }

    fn close_device(&mut self, device: usize) {
        let memory = &mut self.engine.memory;
        let held = memory.regions.values().filter(|region| {
            matches!(region.kind, Kind::Device | Kind::Internal)
                && memory.blocks[region.block].device == Some(device)
        });
        for region in held.copied().collect::<Vec<_>>() {
            if region.kind == Kind::Device {
                self.process.abandoned.device_allocations += 1;
                self.process.abandoned.device_bytes += region.len;
            }
            memory.remove_region(region.start);
        }
        self.peers[device].clear();
        self.devices[device].free_flags = 0;
        self.devices[device].has_stale_code = false;
        self.devices[device].is_abnormal = false;
        self.devices[device].core_limits = CoreLimits::default();
        self.devices[device].sync_address = None;
        self.devices[device].overflow_address = None;
    }
}

impl Call<'_> {
    fn set_device(&mut self, id: i32) -> Outcome {
        let device = self.device_index(id)?;
        let primary = self.devices[device].primary;
        if self.contexts.get(primary).is_none() {
            self.open_context(primary, device);
        }
        self.devices[device].references += 1;
        self.thread().context = primary;
        Ok(())
    }

    fn reset_device(&mut self, id: i32, force: bool) -> Outcome {
        let index = self.device_index(id)?;
        let device = &mut self.devices[index];
        ensure!(device.references > 0, code::CONTEXT_RELEASE, "device {id} has not been set");
        device.references = if force { 0 } else { device.references - 1 };
        let primary = device.primary;
        if device.references > 0 {
            return Ok(());
        }
        let drained = self.drain_context(primary);
        // Another thread may have set the device while this one waited.
        if self.devices[index].references == 0 {
            self.close_context(primary);
        }
        drained
    }

    fn drain_context(&mut self, context: usize) -> Outcome {
        let streams = self.contexts[context].streams.clone();
        streams.into_iter().try_for_each(|stream| self.drain(stream, Limit::Stall))
    }

    fn current_device(&mut self, out: Ptr<i32>) -> Outcome {
        out.set(self.device()? as i32)
    }

    fn create_context(&mut self, out: HandleOut, id: i32) -> Outcome {
        let (handle, device) = (new_handle(), self.device_index(id)?);
        self.open_context(handle, device);
        self.thread().context = handle;
        out.set_handle(handle)
    }

    fn destroy_context(&mut self, handle: usize) -> Outcome {
        ensure!(handle != 0, code::INVALID_PARAM, "the context is null");
        let explicit = self.contexts.get(handle).is_some_and(|context| !context.is_primary);
        ensure!(
            explicit,
            code::CONTEXT_NULL,
            "{handle:#x} is not a live context from aclrtCreateContext"
        );
        let drained = self.drain_context(handle);
        self.close_context(handle);
        let current = &mut self.thread().context;
        if *current == handle {
            *current = 0;
        }
        drained
    }

    fn set_context(&mut self, handle: usize) -> Outcome {
        ensure!(handle != 0, code::INVALID_PARAM, "the context is null");
        ensure!(
            self.contexts.get(handle).is_some(),
            code::PARAM_INVALID,
            "{handle:#x} is not a live context"
        );
        self.thread().context = handle;
        Ok(())
    }

    fn current_context(&mut self, out: HandleOut) -> Outcome {
        let last = self.thread().context;
        let explicit = last != 0 && self.devices.iter().all(|device| device.primary != last);
        // These releases do not notice that another thread has destroyed it.
        if explicit && self.settings.release <= Release::V9_1 {
            return out.set_handle(last);
        }
        match self.context() {
            Err(_) if self.settings.release < Release::V9_0 => out.set_handle(0),
            context => out.set_handle(context?),
        }
    }

    fn default_stream(&mut self, out: HandleOut) -> Outcome {
        let context = self.context()?;
        out.set_handle(self.contexts[context].default_stream)
    }

    /// Despite the C name, this covers the current context only.
    pub fn synchronize_device(&mut self, timeout: i32) -> Outcome {
        let limit = Limit::millis(timeout, code::STREAM_SYNC_TIMEOUT)?;
        let context = self.context()?;
        let capturing = self.contexts[context].captures != [0; 3];
        ensure!(!capturing, code::STREAM_CAPTURED, "a stream of the context is being captured");
        let streams = self.contexts[context].streams.clone();
        for &stream in &streams {
            self.drain(stream, limit)?;
        }
        self.check_running(context)?;
        streams.into_iter().try_for_each(|stream| self.take_task_failure(stream))?;
        self.take_findings()
    }
}

entry_points! {
    aclrtSetDevice(id: i32) => set_device(id);
    aclrtResetDevice(id: i32) => reset_device(id, false);
    aclrtResetDeviceForce(id: i32) => reset_device(id, true);
    aclrtGetDevice(out: *mut i32) => current_device(out);
    aclrtCreateContext(out: *mut aclrtContext, id: i32) => create_context(out, id);
    aclrtDestroyContext(context: aclrtContext) => destroy_context(context);
    aclrtSetCurrentContext(context: aclrtContext) => set_context(context);
    aclrtGetCurrentContext(out: *mut aclrtContext) => current_context(out);
    aclrtCtxGetCurrentDefaultStream(out: *mut aclrtStream) => default_stream(out);
    aclrtSynchronizeDevice() => synchronize_device(-1);
    aclrtSynchronizeDeviceWithTimeout(timeout: i32) => synchronize_device(timeout);
}
