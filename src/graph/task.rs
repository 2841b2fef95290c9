//! Listing a graph's streams and tasks.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::sync::Arc;
use std::{fmt, ptr};

use super::params::{Decoded, TaskParams, UnknownFlag};
use super::{Graph, State, TaskGroup};
use crate::call::{Handle, call};
use crate::error::{Error, ErrorCode, Result};
use crate::kernel::function_name;
use crate::product::Feature;
use crate::sys;

/// A snapshot of one of a graph's tasks. It stays readable whatever happens to the graph, and
/// names its task in an [`Edit`](super::Edit) until an edit has been applied.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::TaskInspection) { return Ok(()) }
/// let word = device.zeroed::<u64>(1)?;
/// let graph = device.capture(|capture| capture.fork()?.write_value(&word, 7))?;
/// for task in graph.tasks()? {
///     if let aclrt::TaskParams::ValueWrite(write) = task.params()? {
///         assert_eq!((task.stream(), write.value), (1, 7));
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias = "aclmdlRITask")]
pub struct Task {
    pub(super) raw: Handle,
    pub(super) graph: u64,
    pub(super) revision: u64,
    pub(super) params: Decoded,
    sequence: u32,
    stream: usize,
    group: Option<TaskGroup>,
}

impl Task {
    /// The task's type and parameters. This fails only if they hold a flag that is newer than this
    /// crate.
    #[doc(alias("aclmdlRITaskGetParams", "aclmdlRITaskGetType"))]
    pub fn params(&self) -> Result<TaskParams> {
        let unsupported = |UnknownFlag(flag)| Error::Unsupported {
            function: "aclmdlRITaskGetParams",
            reason: format!("it reported flag {flag:#x}, which is newer than this crate"),
            code: None,
        };
        self.params.clone().map_err(unsupported)
    }

    /// The task's place in the order of capture, across all streams. Edits do not change it.
    #[doc(alias = "aclmdlRITaskGetSeqId")]
    pub fn sequence(&self) -> u32 {
        self.sequence
    }

    /// The index of the task's stream in [`Graph::streams`].
    pub fn stream(&self) -> usize {
        self.stream
    }

    /// The task group that the task is in, if any.
    pub fn group(&self) -> Option<TaskGroup> {
        self.group
    }

    /// The runtime's handle, valid until the graph is edited or dropped. The task must not be
    /// changed through this.
    pub fn as_raw(&self) -> sys::aclmdlRITask {
        self.raw.get()
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task")
            .field("sequence", &self.sequence)
            .field("stream", &self.stream)
            .field("group", &self.group)
            .field("params", &self.params)
            .finish()
    }
}

impl Graph {
    /// The graph's tasks, in the order of capture. Needs [`Feature::TaskInspection`].
    ///
    /// The list includes the records and waits that the crate adds for forks and task groups, and
    /// some tasks of the runtime's own.
    #[doc(alias = "cudaGraphGetNodes")]
    pub fn tasks(&self) -> Result<Vec<Task>> {
        self.streams().map(in_capture_order)
    }

    /// The tasks of each of the graph's streams, in order. Needs [`Feature::TaskInspection`].
    ///
    /// The stream that the capture began on is the first. A very long stream is split in several.
    #[doc(alias("aclmdlRIGetStreams", "aclmdlRIGetTasksByStream"))]
    pub fn streams(&self) -> Result<Vec<Vec<Task>>> {
        self.device().require(Feature::TaskInspection)?;
        self.read_streams(&*self.lock()?)
    }

    pub(super) fn read_streams(&self, state: &State) -> Result<Vec<Vec<Task>>> {
        let (device, mut reader) = (self.device(), Reader::new(self, state));
        // SAFETY: the graph is live and locked, and `list` passes room for `count` handles.
        let handles = list(|out, count| unsafe {
            call!(device, aclmdlRIGetStreams(self.as_raw(), out, count))
        })?;
        let mut streams: Vec<Vec<Task>> = Vec::new();
        for stream in handles {
            // SAFETY: as above, and the stream is the graph's.
            let tasks = list(|out, count| unsafe {
                call!(device, aclmdlRIGetTasksByStream(stream.get(), out, count))
            })?;
            let tasks = tasks.into_iter().map(|task| reader.read(task));
            streams.push(tasks.collect::<Result<_>>()?);
        }
        // The runtime lists streams in no useful order.
        streams.sort_by_key(|tasks| tasks.first().map_or(u32::MAX, Task::sequence));
        for (index, tasks) in streams.iter_mut().enumerate() {
            tasks.iter_mut().for_each(|task| task.stream = index);
        }
        show_external_events(&mut streams, &state.body.latches);
        Ok(streams)
    }
}

/// Lists the latches that stand in for events as the external records and waits that they were
/// captured as. The runtime does not say whose a task is, so they are matched by their order.
fn show_external_events(streams: &mut [Vec<Task>], stands_in: &[bool]) {
    let tasks = streams.iter_mut().flatten();
    let mut latches: Vec<_> =
        tasks.filter(|task| task.params.as_ref().is_ok_and(TaskParams::is_latch)).collect();
    // Otherwise other code has captured some too.
    if latches.len() == stands_in.len() {
        latches.sort_by_key(|task| task.sequence);
        for (task, _) in latches.into_iter().zip(stands_in).filter(|(_, stands_in)| **stands_in) {
            task.params.iter_mut().for_each(TaskParams::make_external);
        }
    }
}

pub(super) fn in_capture_order(streams: Vec<Vec<Task>>) -> Vec<Task> {
    let mut tasks: Vec<_> = streams.into_iter().flatten().collect();
    tasks.sort_by_key(Task::sequence);
    tasks
}

/// Asks `get` for the count, and then for the handles.
fn list(get: impl Fn(*mut *mut c_void, &mut u32) -> Result<()>) -> Result<Vec<Handle>> {
    let mut count = 0;
    get(ptr::null_mut(), &mut count)?;
    let mut handles = vec![Handle::NULL; count as usize];
    if count > 0 {
        get(handles.as_mut_ptr().cast(), &mut count)?;
    }
    handles.truncate(count as usize);
    Ok(handles)
}

/// Takes snapshots of the tasks of a graph whose lock is held.
struct Reader<'a> {
    graph: &'a Graph,
    state: &'a State,
    groups: HashMap<Handle, TaskGroup>,
    names: HashMap<Handle, Arc<str>>,
}

impl<'a> Reader<'a> {
    fn new(graph: &'a Graph, state: &'a State) -> Self {
        let slots = state.groups.iter().flat_map(|groups| &groups.slots);
        let id = graph.holder.id();
        let groups =
            slots.enumerate().map(|(index, slot)| (slot.raw, TaskGroup { graph: id, index }));
        Self { graph, state, groups: groups.collect(), names: HashMap::new() }
    }

    fn read(&mut self, task: Handle) -> Result<Task> {
        let mut sequence = 0;
        // SAFETY: the task is the graph's, and `sequence` outlives the call.
        unsafe { call!(self.graph.device(), aclmdlRITaskGetSeqId(task.get(), &mut sequence)) }?;
        let raw = self.raw_params(task)?;
        Ok(Task {
            raw: task,
            graph: self.graph.holder.id(),
            revision: self.state.edits.revision,
            params: TaskParams::decode(&raw, |function| self.name_of(function))?,
            sequence,
            stream: 0,
            group: self.groups.get(&Handle::new(raw.taskGrp)).copied(),
        })
    }

    /// The parameters are asked for first, since `aclmdlRITaskGetType` takes an external record or
    /// wait for a task that has none.
    fn raw_params(&self, task: Handle) -> Result<sys::aclmdlRITaskParams> {
        let (device, mut raw) = (self.graph.device(), sys::aclmdlRITaskParams::default());
        // SAFETY: the task is the graph's, and `raw` outlives the call.
        let refusal = match unsafe { call!(device, aclmdlRITaskGetParams(task.get(), &mut raw)) } {
            Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => error,
            read => return read.map(|()| raw),
        };
        // SAFETY: as above.
        unsafe { call!(device, aclmdlRITaskGetType(task.get(), &mut raw.type_)) }?;
        match raw.type_ {
            sys::ACL_MODEL_RI_TASK_KERNEL..=sys::ACL_MODEL_RI_TASK_VALUE_WAIT => Err(refusal),
            _ => Ok(raw),
        }
    }

    fn name_of(&mut self, function: Handle) -> Result<Arc<str>> {
        let entry = match self.names.entry(function) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(entry) => entry,
        };
        // SAFETY: the graph keeps the function's binary.
        let name = match unsafe { function_name(self.graph.device(), function) } {
            // Only a function that was looked up through the C API has a handle that works.
            Err(error) if error.code() == Some(ErrorCode::INVALID_HANDLE) => String::new(),
            name => name?,
        };
        Ok(entry.insert(name.into()).clone())
    }
}
