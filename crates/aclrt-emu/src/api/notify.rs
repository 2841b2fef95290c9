//! The other ways to order work: notifies and words of memory.

use std::ffi::c_void;
use std::sync::Arc;

use aclrt::sys::*;

use super::event_order::seconds;
use crate::FindingKind;
use crate::api::Call;
use crate::api::args::{HandleOut, Ptr};
use crate::api::entry::entry_points;
use crate::api::run::op::{Op, Wait};
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::memory::Place;
use crate::engine::shadow::{History, Mode};
use crate::engine::signal::{Signal, Slot};

pub(crate) struct Notify {
    signal: Signal,
    slot: Arc<Slot>,
}

impl Call<'_> {
    fn create_notify(&mut self, out: HandleOut, flags: u64) -> Outcome {
        ensure!(flags <= 1, code::PARAM_INVALID, "the flag is {flags}, but must be 0 or 1");
        let (device, limit) = (self.device()?, self.settings.product.chip().notifies);
        let Some(slot) = self.devices[device].notify_ids.take(limit) else {
            refuse!(code::NO_NOTIFY_RESOURCE, "all {limit} notifies of device {device} are in use")
        };
        let signal = Signal::default();
        signal.lock().uses = Some(History::default());
        out.set_handle(self.notifies.add(Notify { signal, slot }))
    }

    fn destroy_notify(&mut self, handle: usize) -> Outcome {
        let signal = self.notifies.find(handle, "notify")?.signal.clone();
        self.notifies.remove(handle);
        let mut signal = signal.lock();
        signal.destroyed = Some("notify");
        let host = self.host.clone().into();
        if let Some((user, _)) =
            signal.uses.take().and_then(|uses| uses.conflict(Mode::Write, &host))
        {
            self.report(
                FindingKind::UseAfterFree,
                format!("aclrtDestroyNotify releases a notify with no wait for {user}"),
            );
        }
        Ok(())
    }

    fn notify_id(&mut self, handle: usize, out: Ptr<u32>) -> Outcome {
        out.set(self.notifies.find(handle, "notify")?.slot.id)
    }

    fn record_notify(&mut self, handle: usize, stream: usize) -> Outcome {
        let stream = self.admit(stream)?;
        let latch = Some(self.notifies.find(handle, "notify")?.signal.clone());
        self.submit(stream, Op::Record { signal: Signal::default(), latch, _slot: None })
    }

    fn wait_notify(&mut self, handle: usize, stream: usize, timeout: u32) -> Outcome {
        let stream = self.admit(stream)?;
        let signal = self.notifies.find(handle, "notify")?.signal.clone();
        self.submit(
            stream,
            Op::Wait(Wait { timeout: seconds(timeout), resets: true, ..Wait::on(signal) }),
        )
    }

    /// Checks a value task, which waits if it has a condition and writes otherwise.
    pub fn value_op(&mut self, address: usize, value: u64, condition: Option<u32>) -> Outcome<Op> {
        self.require_recent("value writes and waits")?;
        ensure!(
            self.memory.place(address) == Place::Device,
            code::PARAM_INVALID,
            "{address:#x} is not device memory"
        );
        self.watch_word(address);
        match condition {
            None => Ok(Op::WriteValue { address, value }),
            Some(flag @ ..=ACL_STREAM_WAIT_VALUE_NOR) => Ok(Op::WaitValue { address, value, flag }),
            Some(flag) => refuse!(code::PARAM_INVALID, "there is no wait condition {flag}"),
        }
    }

    fn submit_value(
        &mut self,
        address: usize,
        value: u64,
        condition: Option<u32>,
        stream: usize,
    ) -> Outcome {
        ensure!(address != 0, code::INVALID_PARAM, "the address is null");
        let op = self.value_op(address, value, condition)?;
        let stream = self.admit(stream)?;
        self.submit(stream, op)
    }

    fn write_value(&mut self, address: usize, value: u64, flag: u32, stream: usize) -> Outcome {
        ensure!(flag == 0, code::PARAM_INVALID, "the flag is reserved and must be 0");
        self.submit_value(address, value, None, stream)
    }
}

entry_points! {
    aclrtCreateNotify(out: *mut aclrtNotify, flags: u64) => create_notify(out, flags);
    aclrtDestroyNotify(notify: aclrtNotify) => destroy_notify(notify);
    aclrtGetNotifyId(notify: aclrtNotify, out: *mut u32) => notify_id(notify, out);
    aclrtRecordNotify(notify: aclrtNotify, stream: aclrtStream) => record_notify(notify, stream);
    aclrtWaitAndResetNotify(notify: aclrtNotify, stream: aclrtStream, timeout: u32) => wait_notify(notify, stream, timeout);
    aclrtValueWrite(address: *mut c_void, value: u64, flag: u32, stream: aclrtStream)
        => write_value(address, value, flag, stream);
    aclrtValueWait(address: *mut c_void, value: u64, flag: u32, stream: aclrtStream)
        => submit_value(address, value, Some(flag), stream);
}
