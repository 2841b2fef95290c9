//! Events on streams: record, wait and reset, outside and inside a capture.

use std::sync::{Arc, Weak};
use std::time::Duration;

use aclrt::sys::*;

use super::event::{Flag, Record};
use super::stream::Role;
use crate::api::entry::entry_points;
use crate::api::run::graph::{Action, External, Link, Work};
use crate::api::run::op::{Op, Wait};
use crate::api::{Call, Limit};
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::shadow::Label;
use crate::engine::signal::{Signal, Slot};
use crate::engine::{lock, new_handle};
use crate::{Product, Release};

const DEFAULT_FLAG: u32 = 0;
const EXTERNAL_FLAG: u32 = 1;

/// A timeout in seconds, where zero means none.
pub(super) fn seconds(timeout: u32) -> Option<Duration> {
    (timeout > 0).then(|| Duration::from_secs(timeout.into()))
}

impl Call<'_> {
    /// The checks that come before the context is looked at. The flag sticks even if the call then fails.
    fn screen(&mut self, action: Action, handle: usize, stream: usize, flag: u32) -> Outcome {
        let capturing = stream != 0 && self.streams.find(stream, "stream")?.capture.is_some();
        let event = self.events.find_mut(handle, "event")?;
        ensure!(
            flag <= EXTERNAL_FLAG,
            code::INVALID_PARAM,
            "the flag is {flag}, but must be 0 or 1"
        );
        ensure!(
            event.flags != ACL_EVENT_DEVICE_USE_ONLY,
            code::PARAM_INVALID,
            "the event is for device use only"
        );
        ensure!(
            event.flags != ACL_EVENT_IPC || !capturing,
            code::NOT_SUPPORTED,
            "an IPC event cannot be captured"
        );
        ensure!(
            action == Action::Record || event.is_waitable(),
            code::NOT_SUPPORTED,
            "the event lacks ACL_EVENT_SYNC"
        );
        ensure!(
            flag == DEFAULT_FLAG || (event.is_ex && event.flags == ACL_EVENT_SYNC),
            code::NOT_SUPPORTED,
            "the external flag needs an Ex event with ACL_EVENT_SYNC alone"
        );
        let first = match action {
            Action::Record => event.record_flag.get_or_insert(flag),
            Action::Wait => event.wait_flag.get_or_insert(flag),
            Action::Reset => return Ok(()),
        };
        ensure!(
            *first == flag,
            code::PARAM_INVALID,
            "the event was first used with flag {first}, and cannot take flag {flag}"
        );
        Ok(())
    }

    fn record(&mut self, handle: usize, stream: usize, flag: u32) -> Outcome {
        self.screen(Action::Record, handle, stream, flag)?;
        let stream = self.admit(stream)?;
        let event = self.events.find(handle, "event")?;
        if flag == EXTERNAL_FLAG {
            return self.capture_external(Action::Record, handle, stream);
        }
        if self.streams[stream].capture.is_some() && event.flags != ACL_EVENT_EXTERNAL {
            ensure!(
                event.is_ex,
                code::NOT_SUPPORTED,
                "only Ex and EXTERNAL events can be captured"
            );
            if !event.is_waitable() {
                return Ok(());
            }
            let captured = self.capture_record(handle, stream);
            return captured.inspect_err(|_| self.spoil(handle, stream));
        }
        let (latch, slot) = event.latch.clone().unzip();
        let needs_slot =
            event.is_waitable() && event.flags != ACL_EVENT_IPC && !event.in_external_use;
        let slot = if slot.is_none() && needs_slot {
            Some(self.await_slot(handle, stream)?)
        } else {
            slot
        };
        let mut record = Record {
            signal: Signal::default(),
            event: handle,
            stream: Some(self.streams[stream].id),
            flag: Flag::None,
            loses_id: self.events[handle].is_ex && self.events[handle].is_awaited(),
            slot: slot.as_ref().map_or_else(Weak::new, Arc::downgrade),
            id: slot.as_ref().map(|slot| slot.id),
        };
        let op = Op::Record { signal: record.signal.clone(), latch, _slot: slot };
        self.submit_event_task(Action::Record, handle, stream, op)?;
        if self.events[handle].in_external_use {
            record.flag = self.take_flag(handle);
        }
        *lock(&self.events[handle].latest) = Some(record);
        Ok(())
    }

    /// Takes a slot for a record, waiting as long as finishing tasks may release one.
    fn await_slot(&mut self, event: usize, stream: usize) -> Outcome<Arc<Slot>> {
        let (device, limit) = (self.events[event].device, self.event_limit());
        let patience = self.settings.stall_timeout.min(Duration::from_secs(2));
        _ = self.watch_until(Limit::Quiet(patience, code::NO_EVENT_RESOURCE), |state| {
            state.devices[device].event_ids.in_use() < limit
        });
        self.streams.find(stream, "stream")?;
        self.events.find(event, "event")?;
        self.take_event_slot(device)
    }

    fn wait_event(
        &mut self,
        stream: usize,
        handle: usize,
        timeout: Option<u32>,
        flag: u32,
    ) -> Outcome {
        ensure!(
            flag != EXTERNAL_FLAG || timeout == Some(0),
            code::INVALID_PARAM,
            "an external wait takes no timeout"
        );
        self.screen(Action::Wait, handle, stream, flag)?;
        let stream = self.admit(stream)?;
        let event = self.events.find(handle, "event")?;
        if flag == EXTERNAL_FLAG {
            return self.capture_external(Action::Wait, handle, stream);
        }
        let timeout = match self.settings.product {
            Product::AtlasInference | Product::AtlasTraining => None,
            _ => timeout.map_or(self.process.wait_timeout, seconds),
        };
        if let Some((graph, link)) = event.captured {
            self.check_capturable(stream)?;
            let is_default = self.streams[stream].role == Role::Default;
            ensure!(
                !is_default,
                code::CAPTURE_IMPLICIT,
                "the default stream cannot join a capture"
            );
            let captured = self.capture_wait(stream, graph, link, timeout);
            return captured.inspect_err(|_| self.spoil(handle, stream));
        }
        let latest = event.latest();
        if self.streams[stream].capture.is_some() && event.flags != ACL_EVENT_EXTERNAL {
            ensure!(
                event.is_ex,
                code::NOT_SUPPORTED,
                "only Ex and EXTERNAL events can be captured"
            );
            ensure!(
                latest.is_none(),
                code::CAPTURE_DEPENDENCY,
                "the event was recorded outside the capture"
            );
        }
        // The runtime compares ids alone, and so takes another device's stream for this one.
        let own = (event.is_ex && event.flags != ACL_EVENT_IPC).then(|| self.streams[stream].id);
        let (signal, slot) = match (event.latch.clone(), latest) {
            (Some((latch, slot)), _) => (latch, Some(slot)),
            (None, Some(record)) if own.is_some() && record.stream == own => return Ok(()),
            (None, Some(record)) if record.flag == Flag::Reused => return Ok(()),
            (None, Some(record)) if record.loses_id && !event.is_awaited() => return Ok(()),
            (None, Some(record)) => (record.signal, record.slot.upgrade()),
            (None, None) if event.is_ex => return Ok(()),
            (None, None) => refuse!(code::PARAM_INVALID, "the event has not been recorded"),
        };
        let device = self.lanes[self.streams[stream].lane].device;
        let crosses_devices = self.settings.release >= Release::V9_2
            && matches!(self.settings.product, Product::AtlasA2 | Product::AtlasA3);
        if event.device != device && event.flags != ACL_EVENT_IPC && !crosses_devices {
            // The others accept a wait for another device's event, which waits for nothing.
            return Ok(());
        }
        // These become waits on a word of memory, which have no timeout.
        let on_memory =
            event.device != device || event.flags == ACL_EVENT_IPC || event.in_external_use;
        let wait = Wait {
            timeout: timeout.filter(|_| !on_memory),
            _slot: slot,
            _pending: (!event.is_ex || (event.device != device && event.flags != ACL_EVENT_IPC))
                .then(|| Arc::clone(&event.waits)),
            ..Wait::on(signal)
        };
        self.submit_event_task(Action::Wait, handle, stream, Op::Wait(wait))
    }

    fn wait_event_for(&mut self, stream: usize, event: usize, timeout: i32) -> Outcome {
        let Ok(timeout) = u32::try_from(timeout) else {
            refuse!(code::PARAM_INVALID, "the timeout is negative")
        };
        let valid = timeout > 0 || self.settings.release >= Release::V9_1;
        ensure!(valid, code::PARAM_INVALID, "the timeout is 0");
        self.wait_event(stream, event, Some(timeout), DEFAULT_FLAG)
    }

    fn reset_event(&mut self, handle: usize, stream: usize) -> Outcome {
        self.screen(Action::Reset, handle, stream, DEFAULT_FLAG)?;
        ensure!(!self.events[handle].is_ex, code::NOT_SUPPORTED, "an Ex event cannot be reset");
        let stream = self.admit(stream)?;
        let event = self.events.find(handle, "event")?;
        let allowed = self.streams[stream].capture.is_none() || event.flags == ACL_EVENT_EXTERNAL;
        ensure!(allowed, code::NOT_SUPPORTED, "only an EXTERNAL event can be reset in a capture");
        let latch = event.latch.as_ref().map(|(latch, _)| latch.clone());
        let signal = latch.or_else(|| Some(event.latest()?.signal));
        self.submit_event_task(Action::Reset, handle, stream, signal.map_or(Op::Nothing, Op::Reset))
    }

    fn submit_event_task(
        &mut self,
        action: Action,
        event: usize,
        stream: usize,
        op: Op,
    ) -> Outcome {
        let Some(capture) = self.streams[stream].capture else {
            return self.submit(stream, op);
        };
        // Task parameters never show the program's own handle.
        let work = Work::Latch(action, op, event + 8);
        let label = Label::Call(self.function);
        self.capture_task(stream, label, work)?;
        self.graphs[capture.graph].externals.push((event, External::Latch));
        Ok(())
    }

    fn capture_record(&mut self, event: usize, stream: usize) -> Outcome {
        /// With no more slots than this left, a graph uses words of memory where it can.
        const RESERVED_SLOTS: usize = 8192;
        let (handle, device) = (self.capturing(stream)?.graph, self.events[event].device);
        let left = self.event_limit() - self.devices[device].event_ids.in_use();
        let in_hardware = left > RESERVED_SLOTS || !self.settings.product.is_recent();
        let slot = in_hardware.then(|| self.take_event_slot(device)).transpose()?;
        let graph = &mut self.graphs[handle];
        let link = graph.links.len();
        graph.links.push(Link {
            identity: new_handle(),
            is_event: true,
            waited: false,
            waited_by_origin: false,
            _slot: slot,
        });
        graph.captured_events.push(event);
        self.events[event].captured = Some((handle, link));
        let label = Label::Call(self.function);
        self.capture_task(stream, label, Work::Link(Action::Record, link, None))
    }

    fn capture_wait(
        &mut self,
        stream: usize,
        graph: usize,
        link: usize,
        timeout: Option<Duration>,
    ) -> Outcome {
        if self.streams[stream].capture.is_none() {
            self.join_capture(stream, graph, false)?;
        }
        ensure!(
            self.capturing(stream)?.graph == graph,
            code::CAPTURE_CONFLICT,
            "the event was recorded in another capture"
        );
        let label = Label::Call(self.function);
        self.capture_task(stream, label, Work::Link(Action::Wait, link, timeout))?;
        let branch = self.capturing(stream)?.branch;
        let graph = &mut self.graphs[graph];
        graph.links[link].waited = true;
        graph.links[link].waited_by_origin |= graph.branches[branch].is_origin;
        Ok(())
    }

    /// Invalidates the captures that an event and a stream are in.
    fn spoil(&mut self, event: usize, stream: usize) {
        let of_event = self.events[event].captured.map(|(graph, _)| graph);
        let of_stream = self.streams[stream].capture.map(|capture| capture.graph);
        for graph in [of_event, of_stream].into_iter().flatten() {
            self.graphs[graph].invalidate();
        }
    }

    fn capture_external(&mut self, action: Action, handle: usize, stream: usize) -> Outcome {
        let graph = self.capturing(stream)?.graph;
        self.require_dynamic_binding()?;
        let externals = &self.graphs[graph].externals;
        let (index, used) = (externals.len(), externals.iter().any(|&(event, _)| event == handle));
        ensure!(!used, code::PARAM_INVALID, "a graph can have one external operation on an event");
        let event = &mut self.events[handle];
        ensure!(
            event.in_external_use || event.latest().is_none(),
            code::PARAM_INVALID,
            "the event has an ordinary record"
        );
        event.in_external_use = true;
        let label = Label::Call(self.function);
        self.capture_task(stream, label, Work::External(action, index))?;
        let how = if action == Action::Record { External::Record } else { External::Wait };
        self.graphs[graph].externals.push((handle, how));
        Ok(())
    }

    fn set_wait_timeout(&mut self, timeout: u32) -> Outcome {
        self.require(self.settings.product != Product::AtlasInference, "wait timeouts")?;
        self.process.wait_timeout = seconds(timeout);
        Ok(())
    }
}

entry_points! {
    aclrtRecordEvent(event: aclrtEvent, stream: aclrtStream) => record(event, stream, DEFAULT_FLAG);
    aclrtRecordEventWithFlag(event: aclrtEvent, stream: aclrtStream, flag: u32) => record(event, stream, flag);
    aclrtStreamWaitEvent(stream: aclrtStream, event: aclrtEvent) => wait_event(stream, event, None, DEFAULT_FLAG);
    aclrtStreamWaitEventWithFlag(stream: aclrtStream, event: aclrtEvent, timeout: u32, flag: u32)
        => wait_event(stream, event, Some(timeout), flag);
    aclrtStreamWaitEventWithTimeout(stream: aclrtStream, event: aclrtEvent, timeout: i32)
        => wait_event_for(stream, event, timeout);
    aclrtResetEvent(event: aclrtEvent, stream: aclrtStream) => reset_event(event, stream);
    aclrtSetOpWaitTimeout(timeout: u32) => set_wait_timeout(timeout);
}
