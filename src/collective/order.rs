//! HCCL's two rules of order.
//!
//! On the host, a device takes one HCCL call at a time, whatever the communicator: that is the
//! [`DeviceTurn`]. On the device, a communicator's operations must not overlap: its [`Sequence`]
//! puts each behind the one before. In a capture that order goes into the graph, and a replay then
//! counts as one operation of each communicator in it.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use crate::call::require_callable;
use crate::device::Device;
use crate::error::Result;
use crate::event::Link;
use crate::ledger::{Mark, RawStream};
use crate::stream::{Recorder, ReplayHook, Stream};
use crate::user_code::Quiet;

/// Held during each HCCL call on a device, which may mean until other ranks have made theirs.
/// It is taken after a graph's lock and before an event's or a stream's.
#[derive(Default)]
pub(super) struct DeviceTurn(Mutex<()>);

impl DeviceTurn {
    pub fn of(device: &Device) -> Arc<Self> {
        /// By primary context, which every `Runtime` on the same library shares.
        static TURNS: Mutex<BTreeMap<usize, Weak<DeviceTurn>>> = Mutex::new(BTreeMap::new());
        let mut turns = TURNS.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let known = turns.entry(device.as_raw().addr()).or_default();
        known.upgrade().unwrap_or_else(|| {
            let turn = Arc::default();
            *known = Arc::downgrade(&turn);
            turn
        })
    }

    pub fn take(&self) -> Result<(MutexGuard<'_, ()>, Quiet)> {
        require_callable()?;
        Ok((self.0.lock(), Quiet::new()))
    }
}

/// The operations of one communicator.
pub(super) struct Sequence {
    turn: Arc<DeviceTurn>,
    /// Changes only during the device's turn.
    last: Mutex<Last>,
}

#[derive(Default)]
struct Last {
    /// Covers the latest operation or replay.
    mark: Option<Mark>,
    link: Link,
}

impl Sequence {
    pub fn new(turn: Arc<DeviceTurn>) -> Arc<Self> {
        let last = Mutex::default();
        Arc::new(Self { turn, last })
    }

    /// Lets `submit` queue the next operation of all of `sequences`, which are those of one device.
    pub fn append<'a>(
        mut sequences: impl Iterator<Item = &'a Arc<Self>> + Clone,
        stream: &Stream,
        submit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let turn = &sequences.clone().next().expect("an operation has a communicator").turn;
        let _turn = turn.take()?;
        if let Some(recorder) = stream.recorder() {
            let captured = Captured::of(recorder, turn);
            sequences.try_for_each(|sequence| captured.lead_to(sequence, stream))?;
            return submit();
        }
        sequences.clone().try_for_each(|sequence| sequence.lead_to(stream))?;
        let submitted = submit();
        sequences.for_each(|sequence| sequence.continue_on(stream));
        submitted
    }

    /// Puts `stream` behind the latest operation.
    fn lead_to(&self, stream: &Stream) -> Result<()> {
        let Last { mark, link } = &mut *self.last.lock();
        link.follow(stream, *mark)
    }

    /// Also for a call that failed, since it may have queued a part.
    fn continue_on(&self, stream: &Stream) {
        self.last.lock().mark = Some(stream.raw().state.open());
    }
}

/// The communicators that one graph uses.
struct Captured {
    turn: Arc<DeviceTurn>,
    members: Mutex<Vec<Member>>,
}

struct Member {
    sequence: Arc<Sequence>,
    /// The capture's stream with the latest operation. It goes when the capture ends.
    last: Weak<RawStream>,
}

impl Captured {
    fn of(recorder: &Recorder, turn: &Arc<DeviceTurn>) -> Arc<Self> {
        recorder.hook(|| Self { turn: turn.clone(), members: Mutex::default() })
    }

    /// Puts `stream` behind the latest captured operation of `sequence`.
    fn lead_to(&self, sequence: &Arc<Sequence>, stream: &Stream) -> Result<()> {
        let mut members = self.members.lock();
        let here = Arc::downgrade(stream.raw());
        let mut known = members.iter_mut();
        let Some(member) = known.find(|member| Arc::ptr_eq(&member.sequence, sequence)) else {
            members.push(Member { sequence: sequence.clone(), last: here });
            return Ok(());
        };
        if let Some(last) = member.last.upgrade().filter(|_| !member.last.ptr_eq(&here)) {
            let earlier = Stream::view(stream.device(), last, stream.recorder().cloned());
            Link::default().follow_captured(stream, &earlier)?;
        }
        member.last = here;
        Ok(())
    }
}

impl ReplayHook for Captured {
    fn around(&self, stream: &Stream, replay: &mut dyn FnMut() -> Result<Mark>) -> Result<Mark> {
        let _turn = self.turn.take()?;
        let members = self.members.lock();
        let sequences = || members.iter().map(|member| &member.sequence);
        sequences().try_for_each(|sequence| sequence.lead_to(stream))?;
        let replayed = replay();
        sequences().for_each(|sequence| sequence.continue_on(stream));
        replayed
    }
}
