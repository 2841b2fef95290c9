//! Errors name the work and keep their cause, and a device describes itself.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use aclrt::collective::{Communicator, Reduction};
use aclrt::ops::{self, Tensor};
use aclrt::{Error, ErrorCode, EventFlags, Result, Stream, sys};
use aclrt_emu::{Emulator, Fault, Release};

use crate::common::{Outcome, Rig, assert_refused, emulate};

const BRIEF: Duration = Duration::from_millis(1);

#[track_caller]
fn pending(outcome: Result<()>) -> String {
    let error = outcome.expect_err("the stream is paused");
    let Error::Timeout(failure) = &error else { panic!("{error}") };
    let work = failure.work().expect("a timeout names the work");
    assert!(error.to_string().contains(work), "{error}");
    work.to_owned()
}

#[test]
fn timeout_names_what_was_last_queued() {
    emulate(Emulator::builder(), |rig| {
        let (device, kernels) = (&rig.device, rig.kernels());
        let (stream, x) = (device.stream()?, device.zeroed::<f32>(64)?);
        let tensor = Tensor::new(&x, &[64])?;
        let graph =
            device.capture(|capture| capture.stream().copy(&x.slice(..1)?, &x.slice(1..2)?))?;
        let ranks = Communicator::all(std::slice::from_ref(device))?;
        stream.set_name("decode")?;
        let place = format!("device 0, stream {} (\"decode\"); last queued there: ", stream.id()?);
        let expect = |work: &str, queue: &dyn Fn(&Stream) -> Result<()>| -> Outcome {
            let pause = rig.emulator.pause(stream.as_raw());
            queue(&stream)?;
            assert_eq!(pending(stream.synchronize_timeout(BRIEF)), format!("{place}{work}"));
            drop(pause);
            Ok(stream.synchronize()?)
        };
        let fill = |stream: &Stream| stream.fill(&x, 0.0);
        expect("copies, waits or other such tasks", &fill)?;
        expect("kernel `add`", &|stream| kernels.add(stream, &x, &x, &x))?;
        expect("kernel `add`, and then copies, waits or other such tasks", &fill)?;
        expect("operator `aclnnMul`", &|stream| ops::mul(stream, &tensor, &tensor, &tensor))?;
        let reduce = |stream: &Stream| stream.all_reduce(&ranks[0], &x, &x, Reduction::Sum);
        expect("collective `HcclAllReduce`", &reduce)?;
        expect("a graph", &|stream| stream.replay(&graph))?;
        graph.set_name("step")?;
        expect("graph `step`", &|stream| stream.replay(&graph))
    });
}

#[test]
fn event_and_device_timeouts_name_the_busy_stream() {
    emulate(Emulator::builder(), |rig| {
        let (device, kernels) = (&rig.device, rig.kernels());
        let (_idle, stream, x) = (device.stream()?, device.stream()?, device.zeroed::<f32>(64)?);
        let (done, pause) = (device.event(EventFlags::SYNC)?, rig.emulator.pause(stream.as_raw()));
        kernels.add(&stream, &x, &x, &x)?;
        stream.record(&done)?;
        let start = format!("device 0, stream {}; last queued there: kernel `add`", stream.id()?);
        // The name lasts as long as the launch does.
        drop((kernels, stream));
        for work in
            [done.synchronize_timeout(BRIEF), device.synchronize_timeout(BRIEF)].map(pending)
        {
            assert!(work.starts_with(&start), "{work}");
        }
        assert_refused(device.synchronize_timeout(Duration::MAX), "over the limit");
        drop(pause);
        Ok(device.synchronize_timeout(Duration::from_secs(600))?)
    });
}

#[test]
fn failed_task_names_its_kernel_where_the_release_can_tell() {
    for (release, task) in [(Release::default(), "kernel `scale`"), (Release::V8_5, "a task")] {
        emulate(Emulator::builder().release(release), |rig| {
            let (device, kernels) = (&rig.device, rig.kernels());
            let (stream, x) = (device.stream()?, device.zeroed::<f32>(64)?);
            stream.set_name("decode")?;
            rig.emulator.fail_next_task(stream.as_raw(), ErrorCode::AICORE_EXCEPTION.get());
            kernels.scale(&stream, &x, &x, 2.0)?;
            kernels.add(&stream, &x, &x, &x)?;
            let words = format!("{task} failed on device 0, stream {} (\"decode\")", stream.id()?);
            assert_refused(x.to_vec(), &words);
            assert_refused(stream.synchronize(), &words);
            Ok(())
        });
    }
}

#[test]
fn stopped_device_names_the_kernel_to_each_kind_of_wait() -> Outcome {
    let rig = Rig::new();
    let (device, kernels) = (&rig.device, rig.kernels());
    let (stream, done) = (device.stream()?, device.event(EventFlags::SYNC)?);
    let (x, y) = (device.zeroed::<f32>(64)?, device.zeroed::<f32>(64)?);
    stream.stop_on_failure()?;
    stream.synchronize()?;
    let pause = rig.emulator.pause(stream.as_raw());
    rig.emulator.fail_next_task(stream.as_raw(), ErrorCode::AICORE_TIMEOUT.get());
    kernels.scale(&stream, &x, &x, 2.0)?;
    stream.record(&done)?;
    kernels.add(&stream, &x, &x, &y)?;
    drop(pause);
    let reads = [x.to_vec().map(drop), y.to_vec().map(drop)];
    for outcome in reads.into_iter().chain([done.synchronize(), stream.synchronize()]) {
        assert_refused(outcome, "kernel `scale` failed on device 0");
    }
    Ok(())
}

#[test]
fn stream_name_is_checked_and_ends_with_its_stream() {
    emulate(Emulator::builder().without("rtNameStream"), |rig| {
        let stream = rig.device.stream()?;
        stream.set_name("第一")?;
        for bad in ["", "a\0b", &"x".repeat(64)] {
            assert_refused(stream.set_name(bad), "a stream's name");
        }
        assert_eq!(stream.name()?.as_deref(), Some("第一"));
        let id = stream.id()?;
        drop(stream);
        let next = rig.device.stream()?;
        assert_eq!((next.id()?, next.name()?), (id, None));
        Ok(())
    });
}

#[test]
fn errors_keep_their_cause_and_name_the_function_once() {
    emulate(Emulator::builder(), |rig| {
        for code in [sys::ACL_ERROR_RT_FEATURE_NOT_SUPPORT, sys::ACL_ERROR_RT_INTERNAL_ERROR] {
            rig.emulator.inject(Fault::call("aclrtGetMemInfo", code));
            let error = rig.device.memory().unwrap_err();
            assert_eq!(error.code(), Some(ErrorCode::new(code)));
            assert_eq!(error.to_string().matches("aclrtGetMemInfo").count(), 1, "{error}");
        }
        let error = rig.device.load_binary_file("no such kernels.o").unwrap_err();
        let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
        assert!(Error::TemporaryFile(io::ErrorKind::StorageFull.into()).source().is_some());
        Ok(())
    });
}

#[test]
fn device_describes_itself() {
    for release in [Release::default(), Release::V8_5] {
        emulate(Emulator::builder().release(release).physical_ids(&[2, 5]), |rig| {
            let (first, second) = (&rig.device, rig.runtime.device(1)?);
            assert_eq!((first.physical_id()?, second.physical_id()?), (2, 5));
            assert_ne!(first.uuid()?, second.uuid()?);
            assert_eq!(second.uuid()?.to_string(), "61636c72-742d-656d-7500-000000000005");
            assert!(second.is_healthy()?);
            assert_eq!(second.utilization()?.cube, None);
            Ok(())
        });
    }
}
