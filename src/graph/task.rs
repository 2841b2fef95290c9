//! Looking inside a graph.

use std::ptr;

use super::Graph;
use crate::call::{Handle, call};
use crate::error::{ErrorCode, Result};
use crate::event::{EventFlags, RecordFlag};
use crate::product::Feature;
use crate::sys;

/// A snapshot of one of a graph's tasks.
#[derive(Clone, Debug)]
#[doc(alias = "aclmdlRITask")]
pub struct Task {
    params: TaskParams,
}

/// What a task does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRITaskParams")]
#[non_exhaustive]
pub enum TaskParams {
    /// It records an event.
    EventRecord(EventRecordParams),
    /// Something else.
    Other,
}

/// Identifies an event inside one graph: a record, its waits and its reset have the same. It is not
/// the handle of the event that was captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId(usize);

/// The parameters of a record task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIEventRecordTaskParams")]
#[non_exhaustive]
pub struct EventRecordParams {
    /// The event that is recorded.
    pub event: EventId,
    /// The event's flags, without [`EventFlags::TIME_LINE`], which a graph drops.
    pub event_flags: EventFlags,
    /// Whether the record is visible outside the graph.
    pub record_flag: RecordFlag,
}

impl Task {
    /// The task's type and parameters.
    #[doc(alias = "aclmdlRITaskGetParams")]
    pub fn params(&self) -> Result<TaskParams> {
        Ok(self.params.clone())
    }
}

impl Graph {
    /// The graph's tasks. Needs [`Feature::TaskInspection`].
    #[doc(alias("aclmdlRIGetStreams", "aclmdlRIGetTasksByStream"))]
    pub fn tasks(&self) -> Result<Vec<Task>> {
        let device = &self.device;
        device.require(Feature::TaskInspection)?;
        let _state = self.lock()?;
        let mut tasks = Vec::new();
        // SAFETY: the graph is live and locked, and `list` passes room for `count` handles.
        for stream in list(|out, count| unsafe {
            call!(device, aclmdlRIGetStreams(self.as_raw(), out, count))
        })? {
            // SAFETY: as above, and the stream is the graph's.
            for task in list(|out, count| unsafe {
                call!(device, aclmdlRIGetTasksByStream(stream.get(), out, count))
            })? {
                let mut raw = sys::aclmdlRITaskParams::default();
                // SAFETY: the task is the graph's, and `raw` outlives the call.
                let params =
                    match unsafe { call!(device, aclmdlRITaskGetParams(task.get(), &mut raw)) } {
                        Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => {
                            TaskParams::Other
                        }
                        read => read.map(|()| decode(&raw))?,
                    };
                tasks.push(Task { params });
            }
        }
        Ok(tasks)
    }
}

fn decode(raw: &sys::aclmdlRITaskParams) -> TaskParams {
    if raw.type_ != sys::ACL_MODEL_RI_TASK_EVENT_RECORD {
        return TaskParams::Other;
    }
    // SAFETY: the union was zeroed, and any bytes are valid for these fields.
    let record = unsafe { raw.__bindgen_anon_1.eventRecordTaskParams };
    let external = record.recordFlag == sys::ACL_EVENT_RECORD_EXTERNAL;
    TaskParams::EventRecord(EventRecordParams {
        event: EventId(record.event.addr()),
        event_flags: EventFlags::from_bits_retain(record.eventFlag),
        record_flag: if external {
            RecordFlag::External
        } else {
            RecordFlag::Default
        },
    })
}

/// Asks `get` for the count, and then for the handles.
fn list(get: impl Fn(*mut *mut std::ffi::c_void, &mut u32) -> Result<()>) -> Result<Vec<Handle>> {
    let mut count = 0;
    get(ptr::null_mut(), &mut count)?;
    let mut handles = vec![Handle::NULL; count as usize];
    if count > 0 {
        get(handles.as_mut_ptr().cast(), &mut count)?;
    }
    handles.truncate(count as usize);
    Ok(handles)
}
