//! One device is reset while the others go on.

use std::thread;

use aclrt::{Device, Error, ErrorCode, EventFlags, Result, Runtime};
use aclrt_emu::{Emulator, Fault, FindingKind, Release};

use crate::common::{Outcome, Rig, assert_refused};

fn serve(device: &Device) -> Result<()> {
    let stream = device.stream()?;
    let x = stream.scratch::<u8>(4)?;
    stream.fill(&x, 7)?;
    assert_eq!(x.to_vec()?, [7; 4]);
    Ok(())
}

/// Leaves the device refusing work, with memory that can never be proved idle.
fn stop(emulator: &Emulator, device: Device) -> Result<()> {
    let (stream, x) = (device.stream()?, device.buffer::<u8>(4)?);
    stream.stop_on_failure()?;
    stream.synchronize()?;
    let pause = emulator.pause(stream.as_raw());
    emulator.fail_next_task(stream.as_raw(), ErrorCode::AICORE_TIMEOUT.get());
    stream.fill(&x, 1)?;
    stream.fill(&stream.scratch::<u8>(4)?, 2)?;
    drop(pause);
    assert_eq!(stream.synchronize().unwrap_err().code(), Some(ErrorCode::AICORE_TIMEOUT));
    assert!(serve(&device).is_err() && !device.is_healthy()?);
    Ok(())
}

#[test]
fn stopped_device_is_recovered_while_another_serves() -> Outcome {
    for release in [Release::default(), Release::V8_5] {
        let Rig { emulator, runtime, mut device } = Rig::with(Emulator::builder().release(release));
        let other = runtime.device(1)?;
        let (stream, x) = (other.stream()?, other.buffer::<u8>(1)?);
        // The reset must neither wait for this work nor lose it.
        let pause = emulator.pause(stream.as_raw());
        stream.fill(&x, 9)?;
        drop(stream);
        for _ in 0..2 {
            stop(&emulator, device)?;
            device = thread::scope(|scope| {
                scope.spawn(|| serve(&runtime.device(1).unwrap()).unwrap());
                runtime.reset_device(0)
            })?;
            serve(&device)?;
            assert!(device.is_healthy()? && other.is_healthy()?);
        }
        drop(pause);
        assert_eq!(x.to_vec()?, [9]);
        assert_eq!(emulator.device_references(0), 1);
        drop((device, other, x));
        runtime.shutdown()?;
        // What the stopped streams used was left for the reset to free.
        let findings = emulator.findings();
        assert!(findings.iter().all(|it| it.kind == FindingKind::Leak), "{findings:#?}");
    }
    Ok(())
}

#[test]
fn only_force_recovers_a_device_that_other_code_has_open() -> Outcome {
    let Rig { emulator, runtime, device } = Rig::new();
    drop(Runtime::new(emulator.library())?.device(0)?);
    stop(&emulator, device)?;
    assert_eq!(runtime.reset_device(0).unwrap_err().code(), Some(ErrorCode::AICORE_TIMEOUT));
    // SAFETY: the other runtime is gone, and has left only its reference.
    serve(&unsafe { runtime.force_reset_device(0) }?)?;
    assert_eq!(emulator.device_references(0), 1);
    Ok(())
}

#[test]
fn refused_or_failed_reset_leaves_the_device_usable() -> Outcome {
    let Rig { emulator, runtime, device } = Rig::new();
    let x = device.buffer_from(&[3u8])?;
    drop(device);
    assert!(matches!(runtime.reset_device(0), Err(Error::HandlesLeft { device: 0, .. })));
    assert!(matches!(runtime.reset_device(2), Err(Error::InvalidDevice { .. })));
    assert_eq!(x.to_vec()?, [3]);
    drop(x);
    emulator
        .inject(Fault::call("aclrtResetDevice", ErrorCode::INTERNAL_ERROR.get()).after_effect());
    assert_refused(runtime.reset_device(0), "aclrtResetDevice");
    let device = runtime.device(0)?;
    serve(&device)?;
    Rig { emulator, runtime, device }.finish();
    Ok(())
}

#[test]
fn memory_that_another_device_is_using_holds_a_reset_back() -> Outcome {
    let Rig { emulator, runtime, device } = Rig::new();
    let other = runtime.device(1)?;
    other.enable_peer_access(&device)?;
    let (stream, to) = (other.stream()?, other.zeroed::<u8>(1)?);
    let pause = emulator.pause(stream.as_raw());
    let ready = device.event(EventFlags::SYNC)?;
    device.stream()?.record(&ready)?;
    stream.wait(&ready)?;
    stream.copy_peer(&device.buffer_from(&[5u8])?, &to)?;
    drop((device.stream()?.scratch::<u8>(1)?, device, ready));
    assert_refused(runtime.reset_device(0), "work on another device");
    serve(&runtime.device(0)?)?;
    drop(pause);
    assert_eq!(to.to_vec()?, [5]);
    stream.synchronize()?;

    let device = runtime.reset_device(0)?;
    other.enable_peer_access(&device)?;
    stream.copy_peer(&device.buffer_from(&[6u8])?, &to)?;
    assert_eq!(to.to_vec()?, [6]);
    drop((stream, to, other));
    Rig { emulator, runtime, device }.finish();
    Ok(())
}
