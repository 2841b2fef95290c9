//! After a task has failed, nothing hands out as good the data that may depend on it.

use std::sync::mpsc;
use std::time::Duration;

use aclrt::{
    Device, DeviceBuffer, Error, ErrorCode, Event, EventFlags, PinnedBuffer, ResettableEvent,
    Result, Stream, sys,
};
use aclrt_emu::{Emulator, Product, Release};
use pollster::block_on;

use crate::common::{Outcome, Rig, emulate};

const FAULT: ErrorCode = ErrorCode::AICORE_EXCEPTION;

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, code: ErrorCode, what: &str) {
    assert!(
        matches!(&outcome, Err(error @ Error::Runtime(_)) if error.code() == Some(code)),
        "{what}: {outcome:?}"
    );
}

/// One step of a server: a copy and a download, with both kinds of event behind them.
struct Step {
    stream: Stream,
    input: DeviceBuffer<u8>,
    output: DeviceBuffer<u8>,
    host: PinnedBuffer<u8>,
    done: Event,
    latch: ResettableEvent,
}

impl Step {
    fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            stream: device.stream()?,
            input: device.buffer_from(&[7])?,
            output: device.zeroed(1)?,
            host: device.pinned_zeroed(1)?,
            done: device.event(EventFlags::SYNC | EventFlags::TIME_LINE)?,
            latch: device.resettable_event(EventFlags::SYNC)?,
        })
    }

    fn queue(&self) -> Result<()> {
        self.stream.reset(&self.latch)?;
        self.stream.copy(&self.input, &self.output)?;
        self.stream.download(&self.output, &self.host)?;
        self.stream.record(&self.done)?;
        self.stream.record(&self.latch)
    }

    /// Queues the step with a fault in it, and lets the device get as far as it can.
    fn queue_failing(&self, rig: &Rig) -> Result<()> {
        let pause = rig.emulator.pause(self.stream.as_raw());
        rig.emulator.fail_next_task(self.stream.as_raw(), FAULT.get());
        self.queue()?;
        drop(pause);
        rig.emulator.wait_until_idle();
        Ok(())
    }
}

fn poll(query: impl Fn() -> Result<bool>) -> Result<()> {
    while !query()? {
        std::thread::yield_now();
    }
    Ok(())
}

type Way = (&'static str, fn(&Step) -> Result<()>);

/// Every way in which a program can learn that the step has ended, or get at its data.
const WAYS: &[Way] = &[
    ("event wait", |step| step.done.synchronize()),
    ("timed event wait", |step| step.done.synchronize_timeout(Duration::from_secs(600))),
    ("event query", |step| poll(|| step.done.query())),
    ("timestamp", |step| step.done.timestamp().map(drop)),
    ("event future", |step| block_on(step.done.completion())),
    ("latch wait", |step| step.latch.synchronize()),
    ("latch query", |step| poll(|| step.latch.query())),
    ("stream query", |step| poll(|| step.stream.query())),
    ("stream future", |step| block_on(step.stream.completion())),
    ("read guard", |step| step.host.read().map(drop)),
    ("write guard", |step| step.host.write().map(drop)),
    ("blocking read", |step| step.output.to_vec().map(drop)),
];

#[test]
fn every_way_reports_it_whichever_meets_it_first() {
    let products = [Product::AtlasA2, Product::AtlasInference, Product::AtlasTraining];
    let releases = Release::ALL.iter().map(|&release| Emulator::builder().release(release));
    for settings in releases.chain(products.map(|product| Emulator::builder().product(product))) {
        emulate(settings, |rig| {
            for first in WAYS {
                let step = Step::new(&rig.device)?;
                step.queue_failing(rig)?;
                for (way, wait) in [first].into_iter().chain(WAYS) {
                    assert_fails(wait(&step), FAULT, &format!("{way} after {}", first.0));
                }
                assert_fails(step.stream.synchronize(), FAULT, first.0);
                assert_fails(step.host.read(), FAULT, "the old data");
                step.queue()?;
                WAYS.iter().try_for_each(|(_, wait)| wait(&step))?;
                assert_eq!(*step.host.read()?, [7]);
                step.stream.synchronize()?;
            }
            Ok(())
        });
    }
}

/// As torch_npu does, unknown to the crate.
fn stop_on_failure(rig: &Rig, stream: &Stream) {
    let set = rig.device.library().api().aclrtSetStreamFailureMode.unwrap();
    // SAFETY: the stream is live.
    let code = rig
        .device
        .with_context(|| unsafe { set(stream.as_raw(), sys::ACL_STOP_ON_FAILURE.into()) });
    assert_eq!(code.unwrap(), 0);
}

#[test]
fn every_way_reports_it_where_other_code_has_set_stop_mode() -> Outcome {
    for (way, wait) in WAYS {
        for with_callback in [true, false] {
            let rig = Rig::new();
            let step = Step::new(&rig.device)?;
            stop_on_failure(&rig, &step.stream);
            let pause = rig.emulator.pause(step.stream.as_raw());
            match with_callback {
                true => rig.emulator.fail_next_task(step.stream.as_raw(), FAULT.get()),
                false => {
                    rig.emulator.fail_next_task_without_callback(step.stream.as_raw(), FAULT.get())
                }
            }
            step.queue()?;
            drop(pause);
            assert_fails(wait(&step), FAULT, way);
        }
    }
    Ok(())
}

#[test]
fn pending_futures_end_although_no_callback_runs_and_nobody_waits() -> Outcome {
    for stops in [false, true] {
        let rig = Rig::new();
        let step = Step::new(&rig.device)?;
        if stops {
            step.stream.stop_on_failure()?;
        }
        let (_monitor, pause) =
            (rig.emulator.hold_monitor(), rig.emulator.pause(step.stream.as_raw()));
        rig.emulator.fail_next_task(step.stream.as_raw(), FAULT.get());
        step.queue()?;
        let futures = [step.stream.completion(), step.done.completion()];
        drop(pause);
        futures.into_iter().for_each(|future| assert_fails(block_on(future), FAULT, "future"));
    }
    Ok(())
}

#[test]
fn second_step_in_flight_fails_with_the_first() {
    emulate(Emulator::builder(), |rig| {
        let (step, later) = (Step::new(&rig.device)?, rig.device.pinned_zeroed(1)?);
        let (pause, (sender, seen)) = (rig.emulator.pause(step.stream.as_raw()), mpsc::channel());
        rig.emulator.fail_next_task(step.stream.as_raw(), FAULT.get());
        step.queue()?;
        let first = step.stream.completion();
        step.stream.download(&step.output, &later)?;
        step.stream.callback(move || _ = sender.send(later.read().map(drop)))?;
        let second = step.stream.completion();
        drop(pause);
        assert_fails(block_on(first), FAULT, "the first");
        assert_fails(block_on(second), FAULT, "the second");
        assert_fails(seen.recv()?, FAULT, "a guard in a callback");
        assert_fails(step.stream.synchronize(), FAULT, "the stream");
        Ok(())
    });
}

#[test]
fn it_reaches_streams_that_wait_for_the_work_even_after_its_report() {
    emulate(Emulator::builder(), |rig| {
        let (device, step) = (&rig.device, Step::new(&rig.device)?);
        step.queue_failing(rig)?;
        assert_fails(step.stream.synchronize(), FAULT, "the producer");
        let far = rig.runtime.device(1)?;
        for (consumer, by_latch) in
            [(device.stream()?, false), (device.stream()?, true), (far.stream()?, false)]
        {
            let result = consumer.device().zeroed::<u8>(1)?;
            if by_latch { consumer.wait(&step.latch) } else { consumer.wait(&step.done) }?;
            consumer.fill(&result, 1)?;
            assert_fails(result.to_vec(), FAULT, "the consumer's data");
            assert_fails(consumer.synchronize(), FAULT, "the consumer");
            consumer.synchronize()?;
        }
        Ok(())
    });
}

#[test]
fn it_reaches_a_waiting_stream_of_another_device() {
    emulate(Emulator::builder(), |rig| {
        let (step, consumer) = (Step::new(&rig.device)?, rig.runtime.device(1)?.stream()?);
        let pause = rig.emulator.pause(step.stream.as_raw());
        rig.emulator.fail_next_task(step.stream.as_raw(), FAULT.get());
        step.queue()?;
        consumer.wait(&step.done)?;
        drop(pause);
        assert_fails(consumer.synchronize(), FAULT, "the consumer");
        assert_fails(step.stream.synchronize(), FAULT, "the producer");
        Ok(())
    });
}

#[test]
fn it_outlives_its_stream() {
    for product in [Product::AtlasA2, Product::AtlasInference] {
        emulate(Emulator::builder().product(product), |rig| {
            let step = Step::new(&rig.device)?;
            step.queue_failing(rig)?;
            let Step { stream, output, host, .. } = step;
            drop(stream);
            // This one takes the dropped stream's place in the ledger.
            let next = Step::new(&rig.device)?;
            assert_fails(output.to_vec(), FAULT, "device memory");
            assert_fails(host.read(), FAULT, "pinned memory");
            next.queue()?;
            assert_eq!(*next.host.read()?, [7]);
            assert_fails(output.to_vec(), FAULT, "device memory, later");
            Ok(next.stream.synchronize()?)
        });
    }
}

#[test]
fn stream_gets_over_it_while_another_stays_blocked() {
    emulate(Emulator::builder(), |rig| {
        let [step, blocked, idle] = [(); 3].map(|()| Step::new(&rig.device).unwrap());
        idle.queue()?;
        idle.stream.synchronize()?;
        let pause = rig.emulator.pause(blocked.stream.as_raw());
        blocked.queue()?;
        step.queue_failing(rig)?;
        assert_eq!(*idle.host.read()?, [7]);
        assert_fails(step.stream.synchronize(), FAULT, "the failed stream");
        for step in [&step, &idle, &Step::new(&rig.device)?] {
            step.queue()?;
            assert_eq!(*step.host.read()?, [7]);
            step.stream.synchronize()?;
        }
        drop(pause);
        assert_fails(blocked.stream.synchronize(), FAULT, "work that was in flight");
        Ok(blocked.stream.synchronize()?)
    });
}

#[test]
fn memory_is_good_again_where_the_host_has_overwritten_it() {
    emulate(Emulator::builder(), |rig| {
        let (stream, x, host) =
            (rig.device.stream()?, rig.device.zeroed::<u8>(4)?, rig.device.pinned_zeroed(4)?);
        rig.emulator.fail_next_task(stream.as_raw(), FAULT.get());
        stream.download(&x, &host)?;
        assert_fails(stream.synchronize(), FAULT, "the stream");
        x.slice(..2)?.fill(1)?;
        assert_eq!(x.slice(..2)?.to_vec()?, [1, 1]);
        assert_fails(x.to_vec(), FAULT, "the rest");
        x.slice(2..)?.copy_from_slice(&[2, 2])?;
        assert_eq!(x.to_vec()?, [1, 1, 2, 2]);
        assert_fails(host.write(), FAULT, "the first write guard");
        host.write()?.fill(3);
        assert_eq!(*host.read()?, [3; 4]);
        Ok(())
    });
}

#[test]
fn expired_wait_is_reported_although_the_runtime_raises_no_callback() {
    emulate(Emulator::builder(), |rig| {
        let (device, never) = (&rig.device, rig.device.resettable_event(EventFlags::SYNC)?);
        let held = |by_default| {
            let step = Step::new(device)?;
            rig.runtime.set_wait_timeout(Some(Duration::ZERO).filter(|_| by_default))?;
            if by_default {
                step.stream.wait(&never)
            } else {
                step.stream.wait_timeout(&never, Duration::ZERO)
            }?;
            rig.runtime.set_wait_timeout(None)?;
            step.queue().map(|()| step)
        };
        // All are queued first, so that their waits expire together.
        let steps =
            (0..WAYS.len()).map(|index| held(index % 2 == 0)).collect::<Result<Vec<_>>>()?;
        let (producer, consumer) = (held(false)?, Step::new(device)?);
        consumer.stream.wait(&producer.done)?;
        consumer.queue()?;
        for (step, (way, wait)) in steps.iter().zip(WAYS).chain([(&consumer, &WAYS[0])]) {
            assert_fails(wait(step), ErrorCode::TASK_TIMEOUT, way);
            assert_fails(step.stream.synchronize(), ErrorCode::TASK_TIMEOUT, way);
        }
        assert_fails(producer.stream.synchronize(), ErrorCode::TASK_TIMEOUT, "the producer");
        Ok(())
    });
}

#[test]
fn wait_that_ends_in_good_time_drains_nothing() {
    emulate(Emulator::builder(), |rig| {
        let (step, open) = (Step::new(&rig.device)?, rig.device.event(EventFlags::SYNC)?);
        rig.device.stream()?.record(&open)?;
        step.stream.wait_timeout(&open, Duration::from_secs(100_000))?;
        step.queue()?;
        assert_eq!(*step.host.read()?, [7]);
        assert_eq!(rig.emulator.calls_to("aclrtSynchronizeStream"), 0);
        Ok(())
    });
}

#[test]
fn other_libraries_keep_their_callbacks() -> Outcome {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    static HEARD: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn hear(_: *mut sys::aclrtExceptionInfo) {
        HEARD.fetch_add(1, SeqCst);
    }
    let rig = Rig::new();
    let register = rig.device.library().api().aclrtSetExceptionInfoCallback.unwrap();
    // SAFETY: the function can be called at any time.
    assert_eq!(unsafe { register(Some(hear)) }, 0);
    let step = Step::new(&rig.device)?;
    step.queue_failing(&rig)?;
    assert_fails(step.done.synchronize(), FAULT, "the event");
    assert_eq!(HEARD.load(SeqCst), 1);
    Ok(())
}

#[test]
fn it_reaches_a_wait_that_was_queued_before_its_record() {
    emulate(Emulator::builder(), |rig| {
        let device = &rig.device;
        let (never, notify) = (device.resettable_event(EventFlags::SYNC)?, device.notify()?);
        let (producer, consumer, next) = (device.stream()?, Step::new(device)?, Step::new(device)?);
        consumer.stream.wait_notify(&notify)?;
        consumer.queue()?;
        next.stream.wait(&consumer.done)?;
        next.queue()?;
        producer.wait_timeout(&never, Duration::ZERO)?;
        producer.record_notify(&notify)?;
        assert_fails(next.host.read(), ErrorCode::TASK_TIMEOUT, "the data");
        for stream in [&consumer.stream, &next.stream, &producer] {
            assert_fails(stream.synchronize(), ErrorCode::TASK_TIMEOUT, "a stream");
        }
        Ok(())
    });
}

#[test]
fn stream_that_has_reported_one_failure_still_inherits_another() {
    emulate(Emulator::builder(), |rig| {
        let (near, far) = (Step::new(&rig.device)?, Step::new(&rig.runtime.device(1)?)?);
        for step in [&near, &far] {
            step.queue_failing(rig)?;
            assert_fails(step.stream.synchronize(), FAULT, "its own");
        }
        far.stream.wait(&near.done)?;
        far.queue()?;
        assert_fails(far.stream.synchronize(), FAULT, "the other device's");
        Ok(())
    });
}
