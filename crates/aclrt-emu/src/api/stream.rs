//! Streams: making, destroying and waiting for them.

use std::ffi::{CStr, c_char};

use aclrt::sys::*;

use super::callback::Runner;
use super::capture::Capturing;
use super::core_limit::CoreLimits;
use super::group::GroupState;
use crate::FindingKind;
use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::api::run::op::Doom;
use crate::api::{Call, Limit, State};
use crate::code::{self, Failure, Outcome, ensure};
use crate::engine::clock::LaneId;
use crate::engine::new_handle;

const KNOWN_FLAGS: u32 = 0x3f;
const LOWEST_PRIORITY: u32 = 7;
/// With these flags a stream is not run from the host, and its synchronize and query do not wait.
const UNWAITED: u32 = ACL_STREAM_PERSISTENT | ACL_STREAM_CPU_SCHEDULE | ACL_STREAM_DEVICE_USE_ONLY;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Created,
    Default,
    /// A private stream of the graph with this handle.
    Private(usize),
}

pub(crate) struct Stream {
    pub lane: LaneId,
    /// What `aclrtStreamGetId` gives. Each device numbers its own streams.
    pub id: u32,
    pub context: usize,
    pub role: Role,
    pub flags: u32,
    priority: u32,
    pub capture: Option<Capturing>,
    pub group: GroupState,
    /// The failure of one of its tasks, until a synchronize returns it.
    pub error: Option<Failure>,
    pub doomed: Option<Doom>,
    pub core_limits: CoreLimits,
    /// Settled by its first host function, or by a subscription.
    pub(super) runner: Option<Runner>,
    aborts: u64,
    asked_to_stop: bool,
}

impl State {
    fn add_stream(&mut self, context: usize, role: Role) -> usize {
        let (handle, device) = (new_handle(), self.contexts[context].device);
        let graph = match role {
            Role::Private(graph) => Some(self.graphs[graph].id),
            _ => None,
        };
        let id = self.devices[device].take_stream_id();
        let place = match graph {
            Some(graph) => format!("stream {id} of graph {graph}"),
            None => format!("stream {id}"),
        };
        let name = if graph.is_none() && device != 0 {
            &format!("{place} of device {device}")
        } else {
            &place
        };
        let lane = self.lanes.open(handle, device, name);
        self.trace_lane(lane, &format!("{place} (device {device})"));
        let group = GroupState::None;
        let stream = Stream {
            lane,
            id,
            error: None,
            doomed: None,
            context,
            role,
            flags: 0,
            priority: 0,
            capture: None,
            group,
            core_limits: CoreLimits::default(),
            runner: None,
            aborts: 0,
            asked_to_stop: false,
        };
        self.streams.insert(handle, stream);
        if graph.is_none() {
            self.contexts[context].streams.insert(handle);
        } else {
            self.devices[device].graph_streams.insert(id);
        }
        handle
    }

    pub fn open_default_stream(&mut self, context: usize) -> usize {
        self.add_stream(context, Role::Default)
    }

    fn streams_left(&self, device: usize) -> usize {
        let limit = self.settings.stream_limit.unwrap_or(self.settings.product.chip().streams);
        limit.saturating_sub(self.devices[device].streams)
    }

    pub fn open_stream(&mut self, context: usize, role: Role) -> Outcome<usize> {
        let device = self.contexts[context].device;
        let used = self.devices[device].streams;
        ensure!(
            self.streams_left(device) > 0,
            code::RESOURCE_ALLOC_FAIL,
            "all {used} streams of device {device} are in use"
        );
        self.devices[device].streams += 1;
        Ok(self.add_stream(context, role))
    }

    /// Removes a stream, and whatever work it still has.
    pub fn close_stream(&mut self, handle: usize) {
        let Some(&Stream { lane, id, context, role, group, .. }) = self.streams.get(handle) else {
            return;
        };
        self.abort(lane);
        self.handle_passed(handle);
        self.leave_update(group);
        self.end_subscription(handle);
        self.streams.remove(handle);
        self.contexts[context].streams.remove(&handle);
        let device = &mut self.devices[self.engine.lanes[lane].device];
        device.streams -= usize::from(role != Role::Default);
        device.graph_streams.remove(&id);
        device.free_stream_ids.insert(id);
        self.lanes.close(lane);
    }

    /// The stream that the program means by `handle`, which is the default stream if it is null.
    pub fn any_stream(&mut self, handle: usize) -> Outcome<usize> {
        if handle != 0 {
            self.streams.find(handle, "stream")?;
        }
        let context = self.context()?;
        let default = self.contexts[context].default_stream;
        if handle == 0 && self.streams.get(default).is_none() {
            let message =
                "the null stream is used after the default stream was destroyed".to_owned();
            return Err(self.crash(message));
        }
        Ok(if handle == 0 { default } else { handle })
    }

    /// Like [`any_stream`](Self::any_stream), but only the default stream needs a context.
    pub fn stream_or_default(&mut self, handle: usize) -> Outcome<usize> {
        if handle == 0 {
            self.any_stream(0)
        } else {
            self.streams.find(handle, "stream").map(|_| handle)
        }
    }

    /// Like [`any_stream`](Self::any_stream), but it has to belong to the current context.
    pub fn own_stream(&mut self, handle: usize) -> Outcome<usize> {
        let stream = self.any_stream(handle)?;
        let owned = self.streams[stream].context == self.thread().context;
        ensure!(
            owned,
            code::STREAM_CONTEXT,
            "the stream belongs to another context than the current one"
        );
        Ok(stream)
    }

    pub fn refuse_if_capturing(&self, stream: usize) -> Outcome {
        ensure!(
            self.streams[stream].capture.is_none(),
            code::STREAM_CAPTURED,
            "the stream is being captured"
        );
        Ok(())
    }

    /// Reports a call on which the vendor's runtime crashes.
    pub fn crash(&mut self, what: String) -> Failure {
        let message = format!("{what}, which crashes the vendor's runtime");
        Failure { code: code::INTERNAL, ..self.fail_with(FindingKind::Misuse, message) }
    }

    /// Returns, once, the failure of a stream's task.
    pub fn take_task_failure(&mut self, stream: usize) -> Outcome {
        let failure = self.streams.get_mut(stream).and_then(|stream| stream.error.take());
        let Some(mut failure) = failure else {
            return Ok(());
        };
        let findings = self.findings.take_unreported().unwrap_or_default();
        for finding in findings.lines() {
            if !failure.message.contains(finding) {
                failure.message = format!("{}\n{finding}", failure.message);
            }
        }
        Err(failure)
    }

    /// Fails, once, for what has been found since the last synchronize.
    pub fn take_findings(&mut self) -> Outcome {
        self.findings
            .take_unreported()
            .map_or(Ok(()), |found| Err(Failure::new(code::INTERNAL, found)))
    }
}

impl Call<'_> {
    /// Waits for the work that a stream has now, if it still exists.
    pub fn drain(&mut self, handle: usize, limit: Limit) -> Outcome {
        let Some(&Stream { lane, aborts, .. }) = self.streams.get(handle) else {
            return Ok(());
        };
        let target = self.lanes[lane].finished + self.lanes[lane].queue.len() as u64;
        let device = self.lanes[lane].device;
        let waited = self.wait_for_device(device, limit, |state| {
            if state.streams.get(handle).is_none() || state.lanes[lane].finished >= target {
                return true;
            }
            state.lanes[lane].awaited = state.lanes[lane].awaited.min(target);
            false
        });
        self.flush_trace();
        waited?;
        self.await_passed(handle)?;
        let state = &mut **self;
        if let Some(stream) = state.streams.get(handle) {
            ensure!(stream.aborts == aborts, code::STREAM_ABORT, "the stream was aborted");
            state.observe(lane);
        }
        Ok(())
    }

    /// Waits for a stream, and returns the failure of any of its tasks.
    pub fn finish_stream(&mut self, stream: usize, limit: Limit) -> Outcome {
        let context = self.streams[stream].context;
        self.drain(stream, limit)?;
        self.check_running(context)?;
        self.take_task_failure(stream)?;
        self.take_findings()
    }

    pub fn synchronize_stream(&mut self, handle: usize, timeout: i32) -> Outcome {
        let limit = Limit::millis(timeout, code::STREAM_SYNC_TIMEOUT)?;
        let stream = self.any_stream(handle)?;
        self.refuse_if_capturing(stream)?;
        if self.streams[stream].flags & UNWAITED != 0 {
            return Ok(());
        }
        self.finish_stream(stream, limit)
    }

    fn query_stream(&mut self, handle: usize, out: Ptr<aclrtStreamStatus>) -> Outcome {
        let stream = self.any_stream(handle)?;
        self.refuse_if_capturing(stream)?;
        let Stream { lane, context, flags, .. } = self.streams[stream];
        if flags & UNWAITED == 0 {
            self.check_running(context)?;
            if !self.lanes[lane].queue.is_empty() {
                return out.set(ACL_STREAM_STATUS_NOT_READY);
            }
            self.flush_trace();
            self.observe(lane);
        }
        out.set(ACL_STREAM_STATUS_COMPLETE)
    }

    fn create_stream(&mut self, out: HandleOut, priority: u32, flags: u32) -> Outcome {
        let context = self.context()?;
        let supported =
            flags & ACL_STREAM_DEVICE_USE_ONLY == 0 || self.settings.product.has_capture();
        self.require(supported, "streams for device use only")?;
        let handle = self.open_stream(context, Role::Created)?;
        self.streams[handle].priority = priority.min(LOWEST_PRIORITY);
        self.streams[handle].flags = flags & KNOWN_FLAGS;
        out.set_handle(handle)
    }

    fn destroy_stream(&mut self, handle: usize, force: bool) -> Outcome {
        self.streams.find(handle, "stream")?;
        self.refuse_if_capturing(handle)?;
        self.own_stream(handle)?;
        let private = matches!(self.streams[handle].role, Role::Private(_));
        ensure!(!private, code::STREAM_MODEL, "the stream belongs to a graph");
        if !force {
            // A stall is a finding, and the vendor's runtime reclaims an aborted stream by force.
            _ = self.drain(handle, Limit::Stall);
        }
        self.close_stream(handle);
        Ok(())
    }

    fn abort_stream(&mut self, handle: usize) -> Outcome {
        self.require_recent("aborting a stream")?;
        let stream = self.own_stream(handle)?;
        self.streams[stream].aborts += 1;
        let lane = self.streams[stream].lane;
        self.abort(lane);
        Ok(())
    }

    fn set_failure_mode(&mut self, handle: usize, mode: u64) -> Outcome {
        let stream = self.own_stream(handle)?;
        let Stream { context, flags, asked_to_stop, .. } = self.streams[stream];
        self.require(
            flags & ACL_STREAM_DEVICE_USE_ONLY == 0,
            "a failure mode on this kind of stream",
        )?;
        let stops = mode & 1 == 1;
        ensure!(
            stops || !asked_to_stop,
            code::NOT_SUPPORTED,
            "stopping on failure cannot be undone"
        );
        self.streams[stream].asked_to_stop = stops;
        self.contexts[context].stops_on_failure |= stops;
        Ok(())
    }

    fn describe_stream<T: Copy>(
        &mut self,
        handle: usize,
        out: Ptr<T>,
        property: fn(&Stream) -> T,
    ) -> Outcome {
        let stream = self.stream_or_default(handle)?;
        out.set(property(self.streams.find(stream, "stream")?))
    }

    fn priority_range(&mut self, least: Option<Ptr<i32>>, greatest: Option<Ptr<i32>>) -> Outcome {
        least.map_or(Ok(()), |least| least.set(LOWEST_PRIORITY as i32))?;
        greatest.map_or(Ok(()), |greatest| greatest.set(0))
    }

    /// The vendor's function checks its arguments and keeps nothing. Here the trace shows the name.
    fn name_stream(&mut self, handle: usize, name: Option<&CStr>) -> Outcome {
        let name = name.ok_or_else(|| Failure::new(code::PARAM_INVALID, "the name is null"))?;
        let handle = self.any_stream(handle)?;
        let Stream { lane, id, .. } = self.streams[handle];
        let (name, device) = (name.to_string_lossy(), self.lanes[lane].device);
        self.rename_lane(lane, &format!("{name}: stream {id} (device {device})"));
        Ok(())
    }

    fn available_streams(&mut self, out: Ptr<u32>) -> Outcome {
        let device = self.device()?;
        out.set(self.streams_left(device).try_into().unwrap_or(u32::MAX))
    }
}

entry_points! {
    aclrtCreateStream(out: *mut aclrtStream) => create_stream(out, 0, 0);
    aclrtCreateStreamWithConfig(out: *mut aclrtStream, priority: u32, flags: u32) => create_stream(out, priority, flags);
    aclrtDestroyStream(stream: aclrtStream) => destroy_stream(stream, false);
    aclrtDestroyStreamForce(stream: aclrtStream) => destroy_stream(stream, true);
    aclrtSynchronizeStream(stream: aclrtStream) => synchronize_stream(stream, -1);
    aclrtSynchronizeStreamWithTimeout(stream: aclrtStream, timeout: i32) => synchronize_stream(stream, timeout);
    aclrtStreamQuery(stream: aclrtStream, out: *mut aclrtStreamStatus) => query_stream(stream, out);
    aclrtStreamAbort(stream: aclrtStream) => abort_stream(stream);
    aclrtSetStreamFailureMode(stream: aclrtStream, mode: u64) => set_failure_mode(stream, mode);
    aclrtStreamGetId(stream: aclrtStream, out: *mut i32) => describe_stream(stream, out, |found| found.id as i32);
    rtNameStream(stream: aclrtStream, name: *const c_char) => name_stream(stream, name);
    aclrtStreamGetFlags(stream: aclrtStream, out: *mut u32) => describe_stream(stream, out, |found| found.flags);
    aclrtStreamGetPriority(stream: aclrtStream, out: *mut u32) => describe_stream(stream, out, |found| found.priority);
    aclrtDeviceGetStreamPriorityRange(least: *mut i32, greatest: *mut i32) => priority_range(least, greatest);
    aclrtGetStreamAvailableNum(out: *mut u32) => available_streams(out);
}
