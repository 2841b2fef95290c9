//! What each type of task does, decoded from the runtime's union.

use std::sync::Arc;

use crate::call::Handle;
use crate::error::Result;
use crate::event::{Comparison, EventFlags, RecordFlag, WaitFlag};
use crate::stream::Work;
use crate::sys;

/// What a [`Task`](super::Task) does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias("aclmdlRITaskParams", "aclmdlRITaskType"))]
#[non_exhaustive]
pub enum TaskParams {
    /// It launches a kernel.
    Kernel(KernelParams),
    /// It records an event.
    EventRecord(EventRecordParams),
    /// It waits for an event.
    EventWait(EventWaitParams),
    /// It clears an event. The runtime ends a graph with one of these for each plain record.
    EventReset(EventResetParams),
    /// It writes a word of device memory.
    ValueWrite(ValueWriteParams),
    /// It waits for a word of device memory.
    ValueWait(ValueWaitParams),
    /// The runtime does not say: a copy, a fill, a host callback, or a task of its own.
    Opaque,
    /// A type, given by its number, that is newer than this crate.
    Unknown(u32),
}

/// Identifies an event inside one graph: a record, its waits and its reset have the same id.
/// It is not
/// the handle of the event that was captured, and each plain record has its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EventId(usize);

impl std::fmt::Debug for EventId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "EventId({:#x})", self.0)
    }
}

/// The parameters of a kernel task.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIKernelTaskParams")]
#[non_exhaustive]
pub struct KernelParams {
    /// The kernel's name. It is empty if the runtime has none, as it may for an operator's kernel.
    pub name: Arc<str>,
    /// The block count.
    pub blocks: u32,
    /// The size of the packed arguments, in bytes. [`JsonDetail::Arguments`](super::JsonDetail)
    /// shows their values.
    pub args_size: usize,
    function: Handle,
}

/// The parameters of a record task.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::ExternalEvents) { return Ok(()) }
/// use aclrt::{EventFlags, RecordFlag, TaskParams};
///
/// let done = device.event(EventFlags::SYNC)?;
/// let graph = device.capture(|capture| capture.stream().record_with(&done, RecordFlag::External))?;
/// let TaskParams::EventRecord(record) = graph.tasks()?[0].params()? else { panic!() };
/// assert_eq!((record.event_flags, record.record_flag), (EventFlags::SYNC, RecordFlag::External));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIEventRecordTaskParams")]
#[non_exhaustive]
pub struct EventRecordParams {
    /// The event that is recorded.
    pub event: EventId,
    /// The event's flags, without [`EventFlags::TIME_LINE`], which a graph drops.
    pub event_flags: EventFlags,
    /// The flag that the record was captured with.
    pub record_flag: RecordFlag,
}

/// The parameters of a task that waits for an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIEventWaitTaskParams")]
#[non_exhaustive]
pub struct EventWaitParams {
    /// The event that is waited for.
    pub event: EventId,
    /// As in [`EventRecordParams`].
    pub event_flags: EventFlags,
    /// The flag that the wait was captured with.
    pub wait_flag: WaitFlag,
}

/// The parameters of a reset task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIEventResetTaskParams")]
#[non_exhaustive]
pub struct EventResetParams {
    /// The event that is cleared.
    pub event: EventId,
    /// As in [`EventRecordParams`].
    pub event_flags: EventFlags,
}

/// The parameters of a task that writes a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIValueWriteTaskParams")]
#[non_exhaustive]
pub struct ValueWriteParams {
    /// The word's address on the device.
    pub address: usize,
    /// What is written.
    pub value: u64,
}

/// The parameters of a task that waits for a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclmdlRIValueWaitTaskParams")]
#[non_exhaustive]
pub struct ValueWaitParams {
    /// The word's address on the device.
    pub address: usize,
    /// How the word is compared with `value`.
    pub comparison: Comparison,
    /// What the word is compared with.
    pub value: u64,
}

/// The runtime reported a flag that is newer than this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct UnknownFlag(pub u32);

pub(super) type Decoded = Result<TaskParams, UnknownFlag>;

impl TaskParams {
    /// Decodes `raw`, which was zeroed before the runtime filled it.
    pub(super) fn decode(
        raw: &sys::aclmdlRITaskParams,
        name_of: impl FnOnce(Handle) -> Result<Arc<str>>,
    ) -> Result<Decoded> {
        let union = &raw.__bindgen_anon_1;
        Ok(match raw.type_ {
            sys::ACL_MODEL_RI_TASK_DEFAULT => Ok(Self::Opaque),
            sys::ACL_MODEL_RI_TASK_KERNEL => {
                // SAFETY: the union is initialised, and any bytes are valid for this member.
                let kernel = unsafe { union.kernelTaskParams };
                let function = Handle::new(kernel.funcHandle);
                Ok(Self::Kernel(KernelParams {
                    name: name_of(function)?,
                    blocks: kernel.numBlocks,
                    args_size: kernel.argsSize,
                    function,
                }))
            }
            sys::ACL_MODEL_RI_TASK_EVENT_RECORD => EventTask::read(raw).record(),
            sys::ACL_MODEL_RI_TASK_EVENT_WAIT => EventTask::read(raw).wait(),
            sys::ACL_MODEL_RI_TASK_EVENT_RESET => Ok(EventTask::read(raw).reset()),
            sys::ACL_MODEL_RI_TASK_VALUE_WRITE => {
                // SAFETY: as for a kernel.
                let write = unsafe { union.valueWriteTaskParams };
                Ok(Self::ValueWrite(ValueWriteParams {
                    address: write.devAddr.addr(),
                    value: write.value,
                }))
            }
            sys::ACL_MODEL_RI_TASK_VALUE_WAIT => {
                // SAFETY: as for a kernel.
                let wait = unsafe { union.valueWaitTaskParams };
                let comparison = Comparison::from_raw(wait.flag).ok_or(UnknownFlag(wait.flag));
                comparison.map(|comparison| {
                    Self::ValueWait(ValueWaitParams {
                        address: wait.devAddr.addr(),
                        comparison,
                        value: wait.value,
                    })
                })
            }
            other => Ok(Self::Unknown(other)),
        })
    }

    /// Whether this records, or waits for, a latch that reaches outside the graph.
    pub(super) fn is_latch(&self) -> bool {
        matches!(
            self,
            Self::EventRecord(EventRecordParams { event_flags: EventFlags::EXTERNAL, .. })
                | Self::EventWait(EventWaitParams { event_flags: EventFlags::EXTERNAL, .. })
        )
    }

    /// Turns such a task into the external record or wait that it stands in for.
    pub(super) fn make_external(&mut self) {
        match self {
            Self::EventRecord(it) => {
                (it.event_flags, it.record_flag) = (EventFlags::SYNC, RecordFlag::External)
            }
            Self::EventWait(it) => {
                (it.event_flags, it.wait_flag) = (EventFlags::SYNC, WaitFlag::External)
            }
            _ => {}
        }
    }

    /// How a capture filed the task's resources, if it is of a type that can be edited.
    pub(super) fn work(&self) -> Option<Work> {
        match *self {
            Self::Kernel(KernelParams { function, .. }) => Some(Work::Kernel(function)),
            Self::ValueWrite(ValueWriteParams { address, .. })
            | Self::ValueWait(ValueWaitParams { address, .. }) => Some(Work::Value(address)),
            _ => None,
        }
    }
}

/// A record, a wait or a reset, which the runtime lays out alike.
struct EventTask {
    event: EventId,
    event_flags: EventFlags,
    task_flag: u32,
}

impl EventTask {
    /// After the event, CANN 9.1.0 and later have `u32` event flags and a `u32` task flag. The 9.1
    /// betas have `u64` event flags alone, and the vendor's reference has those and then the task
    /// flag. No event flag is above bit 31, and what a layout leaves out stays zero, so the task
    /// flag is whichever of its two places is set.
    fn read(raw: &sys::aclmdlRITaskParams) -> Self {
        let union = &raw.__bindgen_anon_1;
        // SAFETY: all the union's bytes are initialised, and any are valid for these members.
        let (shipped, bytes) = unsafe { (union.eventRecordTaskParams, &union.rsv2) };
        let documented = &bytes[size_of_val(&shipped)..][..size_of::<u32>()];
        Self {
            event: EventId(shipped.event.addr()),
            event_flags: EventFlags::from_bits_retain(shipped.eventFlag),
            task_flag: shipped.recordFlag | bytemuck::pod_read_unaligned::<u32>(documented),
        }
    }

    fn record(self) -> Decoded {
        Ok(TaskParams::EventRecord(EventRecordParams {
            event: self.event,
            event_flags: self.event_flags,
            record_flag: match self.task_flag {
                sys::ACL_EVENT_RECORD_DEFAULT => RecordFlag::Default,
                sys::ACL_EVENT_RECORD_EXTERNAL => RecordFlag::External,
                other => return Err(UnknownFlag(other)),
            },
        }))
    }

    fn wait(self) -> Decoded {
        Ok(TaskParams::EventWait(EventWaitParams {
            event: self.event,
            event_flags: self.event_flags,
            wait_flag: match self.task_flag {
                sys::ACL_EVENT_WAIT_DEFAULT => WaitFlag::Default,
                sys::ACL_EVENT_WAIT_EXTERNAL => WaitFlag::External,
                other => return Err(UnknownFlag(other)),
            },
        }))
    }

    fn reset(self) -> TaskParams {
        TaskParams::EventReset(EventResetParams {
            event: self.event,
            event_flags: self.event_flags,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(type_: u32, task_flag: u32) -> Decoded {
        let mut raw = sys::aclmdlRITaskParams { type_, ..Default::default() };
        raw.__bindgen_anon_1.eventRecordTaskParams.recordFlag = task_flag;
        TaskParams::decode(&raw, |_| Ok("".into())).unwrap()
    }

    #[test]
    fn newer_task_type_is_a_variant() {
        assert_eq!(decode(99, 0), Ok(TaskParams::Unknown(99)));
    }

    #[test]
    fn newer_flag_is_not_taken_for_a_known_one() {
        assert_eq!(decode(sys::ACL_MODEL_RI_TASK_EVENT_RECORD, 2), Err(UnknownFlag(2)));
        assert_eq!(decode(sys::ACL_MODEL_RI_TASK_EVENT_WAIT, 3), Err(UnknownFlag(3)));
    }
}
