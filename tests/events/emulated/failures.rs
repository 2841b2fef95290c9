//! Timeouts, failed calls, failed tasks and aborts.

use std::thread;
use std::time::Duration;

use aclrt::{Error, ErrorCode, EventOperation, Result};
use aclrt_emu::{Emulator, Fault};
use pollster::block_on;

use super::on_a2;
use crate::common::{Outcome, Rig, assert_refused};
use crate::support::{SYNC, assert_code, is_pending};

const FAULT: ErrorCode = ErrorCode::AICORE_EXCEPTION;

#[test]
fn default_timeout_ends_an_orphaned_wait_but_not_a_future() {
    on_a2(|rig| {
        let (device, runtime) = (&rig.device, &rig.runtime);
        let [slow, orphaned, patient] = [device.stream()?, device.stream()?, device.stream()?];
        let (event, pause) = (device.event(SYNC)?, rig.emulator.pause(slow.as_raw()));
        slow.record(&event)?;
        runtime.set_wait_timeout(Some(Duration::from_millis(1)))?;
        let mut future = event.completion();
        runtime.set_wait_timeout(None)?;
        patient.wait(&event)?;
        // These two start first, so any deadline of theirs comes before the orphan's.
        rig.emulator.wait_until_idle();
        runtime.set_wait_timeout(Some(Duration::ZERO))?;
        EventOperation::wait(&device.resettable_event(SYNC)?).execute(&orphaned)?;

        assert_refused(orphaned.synchronize(), "check that something records");
        rig.emulator.wait_until_idle();
        assert!(is_pending(&mut future) && !patient.query()?);
        drop(pause);
        block_on(future)?;
        Ok(patient.synchronize()?)
    });
}

#[test]
fn shutdown_after_a_panic_before_the_record_reports_the_timeout() -> Outcome {
    let emulator = Emulator::new();
    let runtime = emulator.runtime()?;
    runtime.set_wait_timeout(Some(Duration::from_secs(1)))?;
    let pause = emulator.pause_all();
    let worker = || -> Result<()> {
        let device = runtime.device(0)?;
        EventOperation::wait(&device.resettable_event(SYNC)?).execute(&device.stream()?)?;
        panic!("before the record");
    };
    assert!(thread::scope(|scope| scope.spawn(worker).join()).is_err());
    drop(pause);
    assert_code(runtime.shutdown(), ErrorCode::TASK_TIMEOUT);
    assert!(emulator.live().is_empty(), "{}", emulator.live());
    Ok(())
}

#[test]
fn event_whose_record_failed_proves_nothing_until_recorded_again() {
    on_a2(|rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
        stream.record(&event)?;
        rig.emulator.inject(Fault::call("aclrtRecordEvent", 507_000));
        assert_code(stream.record(&event), ErrorCode::INTERNAL_ERROR);
        assert_refused(event.synchronize(), "record it again");
        assert_refused(block_on(event.completion()), "record it again");
        stream.record(&event)?;
        Ok(event.synchronize()?)
    });
}

#[test]
fn operation_does_not_reset_after_a_wait_that_failed() {
    on_a2(|rig| {
        let wait = EventOperation::wait(&rig.device.resettable_event(SYNC)?);
        let foreign = wait.execute(&rig.runtime.device(1)?.stream()?);
        assert!(matches!(foreign, Err(Error::WrongDevice { .. })));
        assert_eq!(rig.emulator.calls_to("aclrtStreamWaitEvent"), 0);
        rig.emulator.inject(Fault::call("aclrtStreamWaitEvent", 507_000));
        assert_code(wait.execute(&rig.device.stream()?), ErrorCode::INTERNAL_ERROR);
        assert_eq!(rig.emulator.calls_to("aclrtResetEvent"), 0);
        Ok(())
    });
}

#[test]
fn abort_ends_a_synchronize_on_another_thread() {
    on_a2(|rig| {
        let stream = rig.device.stream()?;
        stream.wait_notify(&rig.device.notify()?)?;
        thread::scope(|scope| {
            let waiting = scope.spawn(|| stream.synchronize());
            rig.emulator.wait_until_blocked();
            stream.abort()?;
            assert_code(waiting.join().unwrap(), ErrorCode::STREAM_ABORT);
            Ok(())
        })
    });
}

#[test]
fn by_default_work_goes_on_after_a_failed_task() {
    on_a2(|rig| {
        let (stream, buffer) = (rig.device.stream()?, rig.device.zeroed::<u8>(1)?);
        rig.emulator.fail_next_task(stream.as_raw(), FAULT.get());
        stream.fill(&buffer, 1)?;
        stream.fill(&buffer, 2)?;
        assert_code(stream.synchronize(), FAULT);
        assert_code(buffer.to_vec(), FAULT);
        // New work vouches for the buffer, and shows what the second fill left.
        let copy = rig.device.zeroed(1)?;
        stream.copy(&buffer, &copy)?;
        assert_eq!(copy.to_vec()?, [2]);
        Ok(())
    });
}

#[test]
fn stop_on_failure_stops_the_device_for_good() -> Outcome {
    let Rig { emulator, device, .. } = &Rig::new();
    let (stream, other, buffer) = (device.stream()?, device.stream()?, device.zeroed::<u8>(1)?);
    stream.stop_on_failure()?;
    block_on(other.completion())?;

    let pause = emulator.pause(stream.as_raw());
    let (sender, ran) = std::sync::mpsc::channel();
    emulator.fail_next_task(stream.as_raw(), FAULT.get());
    stream.fill(&buffer, 1)?;
    stream.callback(move || _ = sender.send(()))?;
    drop(pause);
    assert_code(stream.synchronize(), FAULT);
    assert_code(stream.synchronize(), FAULT);
    assert_code(other.fill(&buffer, 2), FAULT);
    assert!(ran.try_recv().is_err());
    Ok(())
}
