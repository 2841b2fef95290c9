//! One thread of a random program, and its steps outside graphs.

use std::ffi::c_void;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use aclrt::{DeviceBuffer, Error, ErrorCode, EventFlags, PinnedBuffer, Result, Stream, sys};
use aclrt_emu::{Fault, Pause};
use fastrand::Rng;

use super::world::{LEN, World};

const DELIBERATE: &str = "a deliberate panic";
const INJECTED: i32 = sys::ACL_ERROR_RT_DRV_INTERNAL_ERROR;

/// Functions that make nothing, so that failing after their effect need leak nothing.
const QUEUEING: &[&str] = &[
    "aclrtMemcpyAsync",
    "aclrtLaunchKernelWithArgsArray",
    "aclrtLaunchHostFunc",
    "aclrtRecordEvent",
    "aclrtStreamWaitEvent",
    "aclrtStreamWaitEventWithTimeout",
    "aclrtResetEvent",
    "aclmdlRIExecuteAsync",
    "aclmdlRICaptureBegin",
    "aclmdlRICaptureTaskGrpBegin",
    "aclmdlRICaptureTaskGrpEnd",
    "aclmdlRICaptureTaskUpdateBegin",
    "aclmdlRICaptureTaskUpdateEnd",
];

type Step = fn(&mut Actor) -> Result<()>;

/// Each step with its weight.
const STEPS: &[(usize, Step)] = &[
    (8, Actor::queue_work),
    (3, Actor::record),
    (3, Actor::wait),
    (1, Actor::pass_latch),
    (3, Actor::echo),
    (2, Actor::check_promise),
    (3, Actor::read_guard),
    (3, Actor::write_guard),
    (1, Actor::read_device),
    (3, Actor::wait_on_host),
    (2, Actor::poll),
    (5, Actor::drop_or_forget),
    (4, Actor::pause),
    (5, Actor::replay),
    (1, Actor::update),
    (1, Actor::accumulate),
    (1, Actor::edit),
    (1, Actor::take_turns),
    (2, Actor::nap),
    (1, Actor::share),
    (1, Actor::abort_own_stream),
    (1, Actor::abort_shared_streams),
    (3, Actor::arm_fault),
];

pub struct Actor {
    pub world: Arc<World>,
    pub rng: Rng,
    /// Keeps work pending. It is dropped before any step that waits.
    pause: Option<Pause>,
    /// Memory of this thread's own, and what its queued work must leave there.
    pub promises: Vec<(PinnedBuffer<f32>, f32)>,
}

/// Unwinds without a message on the terminal.
fn unwind() -> ! {
    panic::resume_unwind(Box::new(DELIBERATE))
}

/// Whether a correct crate may answer a random step with `error`.
fn is_expected(error: &Error) -> bool {
    match error {
        Error::Borrowed | Error::Poisoned { .. } | Error::Aborted | Error::Timeout(_) => true,
        Error::InvalidUse(_) | Error::Asleep => true,
        Error::CallbackPanicked { message, .. } => message == DELIBERATE,
        // A guard, or the whole device, was waiting for a stream that another thread aborted.
        _ if error.code() == Some(ErrorCode::STREAM_ABORT) => true,
        // A finding fails the next wait, and is judged at the end.
        Error::Runtime(failure) => {
            failure.code.get() == INJECTED
                || ["race:", "uninitialized read:", "merged records:"]
                    .iter()
                    .any(|finding| failure.message.contains(finding))
        }
        _ => false,
    }
}

impl Actor {
    pub fn new(world: &Arc<World>, rng: Rng) -> Self {
        Self { world: world.clone(), rng, pause: None, promises: Vec::new() }
    }

    pub fn run(mut self, steps: usize) {
        let weighted = |&(weight, step): &(usize, Step)| vec![step; weight];
        let choices: Vec<Step> = STEPS.iter().flat_map(weighted).collect();
        for _ in 0..steps {
            let step = choices[self.rng.usize(..choices.len())];
            self.take(step);
        }
        while !self.promises.is_empty() {
            self.take(Self::check_promise);
        }
    }

    fn take(&mut self, step: Step) {
        match panic::catch_unwind(AssertUnwindSafe(|| step(self))) {
            Ok(Ok(())) => {}
            // An installed release may lack external events or edits.
            Ok(Err(Error::Unsupported { .. })) if self.world.emulator.is_none() => {}
            Ok(Err(error)) => self.world.require(is_expected(&error), &error.to_string()),
            Err(payload) if payload.downcast_ref() == Some(&DELIBERATE) => {}
            Err(payload) => panic::resume_unwind(payload),
        }
    }

    pub fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    /// Now and then fails or panics, as a user's code may.
    pub fn stumble(&mut self) -> Result<()> {
        match self.rng.u8(..24) {
            0 => unwind(),
            1 => Err(Error::InvalidUse("a deliberate error".into())),
            _ => Ok(()),
        }
    }

    pub fn stream(&mut self) -> Result<Arc<Stream>> {
        self.world.stream(self.rng.usize(..))
    }

    pub fn pinned(&mut self) -> Result<Arc<PinnedBuffer<f32>>> {
        self.world.pinned(self.rng.usize(..))
    }

    pub fn buffer(&mut self) -> Result<Arc<DeviceBuffer<f32>>> {
        let (world, choice) = (self.world.clone(), self.rng.usize(..));
        world.buffers.pick(choice, || {
            match self.rng.u8(..8) {
                0 => return self.sleeper()?.lock().unwrap().buffer().slice(..),
                1..4 => return world.device.buffer_from(&[1.0; LEN]),
                _ => {}
            }
            // The blocking fill waits for the block's last user, so any stream may have it next.
            let buffer = self.stream()?.scratch(LEN)?;
            self.resume();
            buffer.fill(1.0)?;
            Ok(buffer)
        })
    }

    pub fn resume(&mut self) {
        self.pause = None;
    }

    fn pause(&mut self) -> Result<()> {
        let Some(emulator) = self.world.emulator.clone() else {
            return self.stream()?.callback(|| std::thread::sleep(Duration::from_millis(2)));
        };
        self.pause = Some(if self.rng.bool() {
            emulator.pause_all()
        } else {
            emulator.pause(self.stream()?.as_raw())
        });
        Ok(())
    }

    fn queue_work(&mut self) -> Result<()> {
        let stream = self.stream()?;
        self.work_on(&stream)
    }

    /// Queues one task that uses shared objects, in no order with other streams.
    pub fn work_on(&mut self, stream: &Stream) -> Result<()> {
        let buffer = self.buffer()?;
        match self.rng.u8(..8) {
            0 | 1 => stream.upload(&*self.pinned()?, &buffer),
            2 | 3 => stream.download(&buffer, &*self.pinned()?),
            4 => stream.copy(&buffer, &*self.buffer()?),
            5 => stream.fill(&buffer, 2.0),
            6 => self.launch_on(stream),
            _ => self.call_back_on(stream),
        }
    }

    pub fn launch_on(&mut self, stream: &Stream) -> Result<()> {
        let (x, y) = (self.buffer()?, self.buffer()?);
        if self.rng.bool() {
            self.world.kernels.add(stream, &x, &y, &y)
        } else {
            self.world.kernels.scale(stream, &x, &y, 0.5)
        }
    }

    /// A callback that borrows pinned memory, holds what may be a last handle, and may panic.
    fn call_back_on(&mut self, stream: &Stream) -> Result<()> {
        let (pinned, complaints) = (self.pinned()?, self.world.complaints.clone());
        let mut handle = self.world.take_any(&mut self.rng);
        let (drops, panics) = (self.rng.bool(), self.one_in(4));
        stream.callback(move || {
            if pinned.read().is_ok_and(|values| values[0].is_nan()) {
                let complaint = "a callback saw a write guard's values".into();
                complaints.lock().unwrap().push(complaint);
            }
            handle.take_if(|_| drops);
            if panics {
                unwind();
            }
        })
    }

    fn record(&mut self) -> Result<()> {
        let event = self.world.event(self.rng.usize(..))?;
        self.stream()?.record(&*event)
    }

    fn wait(&mut self) -> Result<()> {
        let event = self.world.event(self.rng.usize(..))?;
        self.stream()?.wait(&*event)
    }

    /// Orders two streams with a resettable event that is dropped while they still need it.
    fn pass_latch(&mut self) -> Result<()> {
        let (first, second) = (self.stream()?, self.stream()?);
        let latch = self.world.device.resettable_event(EventFlags::SYNC)?;
        first.record(&latch)?;
        second.wait(&latch)?;
        second.reset(&latch)
    }

    /// Sends a number through two streams and two buffers, all dropped with the work pending.
    fn echo(&mut self) -> Result<()> {
        let (first, second) = (self.stream()?, self.stream()?);
        let (device, value) = (&self.world.device, f32::from(self.rng.u16(..)));
        let (input, output) = (device.pinned_from(&[value; LEN])?, device.pinned_zeroed(LEN)?);
        let x = first.scratch(LEN)?;
        let y = match self.rng.bool() {
            true => second.scratch(LEN)?,
            false => device.buffer(LEN)?,
        };
        let uploaded = device.event(EventFlags::SYNC)?;
        first.upload(&input, &x)?;
        first.record(&uploaded)?;
        second.wait(&uploaded)?;
        self.world.kernels.scale(&second, &x, &y, 2.0)?;
        second.download(&y, &output)?;
        self.promises.push((output, 2.0 * value));
        if self.one_in(4) {
            // If the guard did not wait for the upload, this would be echoed instead.
            self.resume();
            input.write()?.fill(-1.0);
        }
        Ok(())
    }

    fn check_promise(&mut self) -> Result<()> {
        let Some((output, expected)) = self.promises.pop() else {
            return Ok(());
        };
        self.resume();
        let got = output.read()?;
        let complaint = format!("got {got:?}, not {expected}");
        self.world.require(*got == [expected; LEN], &complaint);
        Ok(())
    }

    /// Copies through the runtime, which is the only host access that the emulator can see.
    fn visible_copy(&self, to: &mut [f32; LEN], from: &[f32; LEN]) {
        let memcpy = self.world.device.library().api().aclrtMemcpy.unwrap();
        let (to, from): (*mut c_void, _) = (to.as_mut_ptr().cast(), from.as_ptr().cast());
        let bytes = size_of::<[f32; LEN]>();
        // SAFETY: both sides have that size. An injected failure only leaves the access unseen.
        unsafe { memcpy(to, bytes, from, bytes, sys::ACL_MEMCPY_HOST_TO_HOST) };
    }

    /// Tries to make the device touch memory that a guard holds.
    fn meddle(&mut self) {
        for _ in 0..self.rng.u8(..3) {
            let step = [Self::queue_work, Self::replay][self.rng.usize(..2)];
            self.take(step);
        }
        std::thread::yield_now();
    }

    /// Drops `guard`, perhaps by unwinding, or forgets it.
    fn let_go<G>(&mut self, guard: G) -> Result<()> {
        self.stumble()?;
        if self.world.plan.forgets && self.one_in(4) {
            mem::forget(guard);
        }
        Ok(())
    }

    fn read_guard(&mut self) -> Result<()> {
        let pinned = self.pinned()?;
        self.resume();
        let guard = pinned.read()?;
        let values: &[f32; LEN] = guard[..].try_into().unwrap();
        let before = *values;
        self.meddle();
        self.visible_copy(&mut [0.0; LEN], values);
        // This also fails for the NaN that a write guard leaves while it lives.
        let unchanged = *std::hint::black_box(values) == before;
        self.world.require(unchanged, "a read guard's values changed");
        self.let_go(guard)
    }

    fn write_guard(&mut self) -> Result<()> {
        let pinned = self.pinned()?;
        self.resume();
        let mut guard = pinned.write()?;
        guard.fill(f32::NAN);
        self.meddle();
        let untouched = guard.iter().all(|value| value.is_nan());
        self.world.require(untouched, "a write guard's values changed");
        self.visible_copy((&mut guard[..]).try_into().unwrap(), &[3.0; LEN]);
        guard.fill(3.0);
        self.let_go(guard)
    }

    fn read_device(&mut self) -> Result<()> {
        let buffer = self.buffer()?;
        self.resume();
        let clean = !buffer.to_vec()?.iter().any(|value| value.is_nan());
        self.world.require(clean, "a write guard's values reached the device");
        Ok(())
    }

    fn wait_on_host(&mut self) -> Result<()> {
        let (stream, event) = (self.stream()?, self.world.event(self.rng.usize(..))?);
        self.resume();
        match self.rng.u8(..6) {
            0 => stream.synchronize(),
            1 | 2 => event.synchronize(),
            3 => pollster::block_on(stream.completion()),
            4 => pollster::block_on(event.completion()),
            _ => self.world.device.synchronize(),
        }
    }

    /// Looks at progress without waiting for it.
    fn poll(&mut self) -> Result<()> {
        let (stream, event) = (self.stream()?, self.world.event(self.rng.usize(..))?);
        match self.rng.u8(..6) {
            0 => stream.query().map(drop)?,
            1 => event.query().map(drop)?,
            2 => stream.synchronize_timeout(Duration::ZERO)?,
            3 => drop(stream.completion()),
            4 => drop(event.completion()),
            _ => self.world.device.pool().trim(),
        }
        Ok(())
    }

    fn drop_or_forget(&mut self) -> Result<()> {
        let handle = self.world.take_any(&mut self.rng);
        self.stumble()?;
        if self.world.plan.forgets && self.one_in(4) {
            self.world.forget(handle);
        }
        Ok(())
    }

    /// Aborts a stream that no other waits for, while other threads use the same memory.
    fn abort_own_stream(&mut self) -> Result<()> {
        let stream = self.world.device.stream()?;
        (0..3).try_for_each(|_| self.work_on(&stream))?;
        stream.abort()
    }

    fn abort_shared_streams(&mut self) -> Result<()> {
        if !self.world.plan.aborts {
            return Ok(());
        }
        // A stream that is missed could wait for ever, as could one that waits for these events.
        self.world.clear_faults();
        self.world.events.clear();
        self.promises.clear();
        let mut streams = self.world.abortable.lock().unwrap().clone();
        self.rng.shuffle(&mut streams);
        streams.iter().try_for_each(|stream| stream.abort())?;
        if self.rng.bool() {
            self.world.streams.clear();
        }
        Ok(())
    }

    fn arm_fault(&mut self) -> Result<()> {
        if let (true, Some(emulator)) = (self.world.plan.faults, &self.world.emulator) {
            let function = QUEUEING[self.rng.usize(..QUEUEING.len())];
            let fault = match self.rng.u8(..3) {
                0 => Fault::call(function, INJECTED).after_effect(),
                _ => Fault::any_call(INJECTED).nth(self.rng.u64(1..40)),
            };
            // One fault per thread at a time: a gate whose second attempt fails too stays shut.
            emulator.clear_faults();
            emulator.inject(fault.on_this_thread());
        }
        Ok(())
    }
}
