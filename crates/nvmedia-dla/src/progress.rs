//! Proof that a task has ended.
//!
//! An end-of-frame fence is optional, and the CPU may lack the right to wait for it. The status
//! of an output is always there. It tells of the latest task to write that tensor; only one engine
//! may write a tensor, and its tasks end in order, so it vouches for the earlier ones too.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use crate::ffi::{Handle, call, lock};
use crate::{Error, MediaStatus, Result, Runtime, sys};

/// A timeout shared by several waits.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    start: Instant,
    timeout: Duration,
}

impl Deadline {
    pub(crate) fn after(timeout: Duration) -> Self {
        let start = Instant::now();
        Self { start, timeout }
    }

    pub(crate) fn remaining(self) -> Duration {
        self.timeout.saturating_sub(self.start.elapsed())
    }

    pub(crate) fn missed(self) -> Error {
        Error::Timeout(self.timeout)
    }
}

/// A C tensor, and how far the tasks that write it have come.
#[derive(Debug)]
pub(crate) struct Storage {
    pub(crate) tensor: Handle<sys::NvMediaTensor>,
    _buffer: Option<Handle<sys::NvSciBufObjRefRec>>,
    pub(crate) runtime: Runtime,
    writes: Mutex<Writes>,
    /// Read-locked around `NvMediaTensorGetStatus`, which may consult the engine.
    querying: RwLock<()>,
}

#[derive(Debug, Default, Clone, Copy)]
struct Writes {
    submitted: u64,
    ended: u64,
    /// The status of task number `ended`.
    outcome: sys::NvMediaTensorTaskStatus,
}

impl Storage {
    pub(crate) fn new(
        runtime: &Runtime,
        tensor: Handle<sys::NvMediaTensor>,
        buffer: Option<Handle<sys::NvSciBufObjRefRec>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            tensor,
            _buffer: buffer,
            runtime: runtime.clone(),
            writes: Mutex::default(),
            querying: RwLock::default(),
        })
    }

    /// Counts a task that writes this tensor. `NvMediaDlaSubmit` must have returned, or a status
    /// of the task before could be taken for this one's.
    pub(crate) fn count_write(self: &Arc<Self>) -> Task {
        let mut writes = lock(&self.writes);
        writes.submitted += 1;
        Task { output: self.clone(), number: writes.submitted }
    }

    /// Waits for every task that writes this tensor, and gives the last one's status.
    pub(crate) fn wait(&self, deadline: Deadline) -> Result<sys::NvMediaTensorTaskStatus> {
        let _querying = self.querying.read().unwrap_or_else(PoisonError::into_inner);
        let before = *lock(&self.writes);
        if before.ended == before.submitted {
            return Ok(before.outcome);
        }
        let outcome = self.query(deadline)?;
        let mut writes = lock(&self.writes);
        if writes.ended < before.submitted {
            (writes.ended, writes.outcome) = (before.submitted, outcome);
        }
        Ok(outcome)
    }

    /// Like `wait`, and also sees other threads out of their queries. Unless the writing engine
    /// submits again there will be no more, so it can be destroyed.
    pub(crate) fn settle(&self, deadline: Deadline) -> Result<()> {
        self.wait(deadline)?;
        drop(self.querying.write());
        Ok(())
    }

    fn query(&self, deadline: Deadline) -> Result<sys::NvMediaTensorTaskStatus> {
        let millis = u32::try_from(deadline.remaining().as_nanos().div_ceil(1_000_000))
            .unwrap_or(sys::NVMEDIA_TENSOR_TIMEOUT_INFINITE);
        let mut task =
            sys::NvMediaTensorTaskStatus { status: sys::NVMEDIA_STATUS_PENDING, durationUs: 0 };
        // SAFETY: the tensor is live and was submitted as an output. Its engine is live too, since
        // teardown calls `settle`.
        let returned = unsafe {
            call!(
                self.runtime.functions(),
                NvMediaTensorGetStatus(self.tensor.raw(), millis, &mut task)
            )
        };
        // A failure may be the call's or the task's. It is the task's only if the status says so.
        match (returned, task.status) {
            (Err(error), _) if error.is_media(MediaStatus::TIMED_OUT) => Err(deadline.missed()),
            // A submit that failed had queued nothing after all.
            (Err(error), _) if error.is_media(MediaStatus::NONE_PENDING) => {
                task.status = sys::NVMEDIA_STATUS_NONE_PENDING;
                Ok(task)
            }
            (Err(error), sys::NVMEDIA_STATUS_PENDING | sys::NVMEDIA_STATUS_OK) => Err(error),
            (_, sys::NVMEDIA_STATUS_PENDING | sys::NVMEDIA_STATUS_TIMED_OUT) => {
                Err(deadline.missed())
            }
            _ => Ok(task),
        }
    }
}

/// A submitted task, known by one of its outputs.
#[derive(Debug, Clone)]
pub(crate) struct Task {
    pub(crate) output: Arc<Storage>,
    number: u64,
}

impl Task {
    pub(crate) fn is_known_to_have_ended(&self) -> bool {
        lock(&self.output.writes).ended >= self.number
    }
}
