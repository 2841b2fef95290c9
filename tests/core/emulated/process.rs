//! Sharing a process: with other ACL users, between devices, and with objects that others made.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::{ptr, thread};

use aclrt::{Device, Error, ErrorCode, Runtime, sys};
use aclrt_emu::{Emulator, Fault};

use crate::common::{Outcome, Rig, assert_refused, emulate};

/// Calls C as another library in the process would.
macro_rules! foreign {
    ($library:expr, $function:ident($($argument:expr),*)) => {{
        let function = $library.api().$function.unwrap();
        // SAFETY: the tests pass live handles and valid pointers.
        unsafe { function($($argument),*) }
    }};
}

fn current_context(runtime: &Runtime) -> sys::aclrtContext {
    let mut context = ptr::null_mut();
    assert_eq!(foreign!(runtime.library(), aclrtGetCurrentContext(&mut context)), 0);
    context
}

fn round_trip(device: &Device) -> Outcome {
    let (stream, buffer) = (device.stream()?, device.buffer::<u8>(2)?);
    stream.fill(&buffer, 5)?;
    assert_eq!(buffer.to_vec()?, [5, 5]);
    Ok(())
}

#[test]
fn shared_library_loads_as_cann_would() -> Outcome {
    let name = format!("{DLL_PREFIX}aclrt_emu{DLL_SUFFIX}");
    let path = std::env::current_exe()?.with_file_name(name);
    let runtime = Runtime::load_from(&path)?;
    assert_eq!(runtime.to_string(), path.canonicalize()?.display().to_string());
    round_trip(&runtime.device(0)?)?;
    assert_eq!(Runtime::load_from(&path)?.device(0)?, runtime.device(0)?);
    Ok(runtime.shutdown()?)
}

#[test]
fn host_without_devices_says_so() -> Outcome {
    let runtime = Runtime::new(Emulator::builder().devices(0).build().library())?;
    assert_eq!(runtime.device_count()?, 0);
    assert!(matches!(runtime.device(0), Err(Error::NoDevice)));
    Ok(())
}

#[test]
fn shutdown_leaves_another_library_its_runtime_and_device() -> Outcome {
    for theirs_first in [true, false] {
        let emulator = Emulator::new();
        let library = emulator.library();
        let start_theirs =
            || (foreign!(library, aclInit(ptr::null())), foreign!(library, aclrtSetDevice(0)));
        if theirs_first {
            assert_eq!(start_theirs(), (0, 0));
        }
        let runtime = Runtime::new(emulator.library())?;
        round_trip(&runtime.device(0)?)?;
        if !theirs_first {
            assert_eq!(start_theirs(), (ErrorCode::REPEAT_INITIALIZE.get(), 0));
        }
        runtime.shutdown()?;
        runtime.shutdown()?;
        assert_eq!((emulator.init_references(), emulator.device_references(0)), (1, 1));
        assert_eq!(foreign!(library, aclrtSynchronizeDevice()), 0);
    }
    Ok(())
}

#[test]
fn runtime_starts_again_after_shutdown_and_from_many_threads() -> Outcome {
    let Rig { emulator, runtime, device } = Rig::new();
    assert!(matches!(runtime.shutdown(), Err(Error::HandlesLeft { .. })));
    round_trip(&{ device })?;
    runtime.shutdown()?;
    assert_eq!((emulator.init_references(), emulator.device_references(0)), (0, 0));
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| round_trip(&runtime.device(0).unwrap()).unwrap());
        }
    });
    assert_eq!((emulator.init_references(), emulator.device_references(0)), (1, 1));
    Ok(())
}

#[test]
fn calls_and_drops_leave_another_devices_context_current() {
    emulate(Emulator::builder(), |Rig { emulator, runtime, device }| {
        let second = runtime.device(1)?;
        assert_eq!(current_context(runtime), device.as_raw());
        round_trip(&second)?;
        assert_eq!((emulator.live().streams, current_context(runtime)), (0, device.as_raw()));
        emulator.inject(Fault::call("aclrtMalloc", ErrorCode::INTERNAL_ERROR.get()));
        assert!(second.buffer::<u8>(1).is_err());
        assert_eq!(current_context(runtime), device.as_raw());
        Ok(())
    });
}

#[test]
fn objects_of_two_devices_or_runtimes_do_not_mix() {
    emulate(Emulator::builder(), |Rig { runtime, device, .. }| {
        let stream = device.stream()?;
        assert_refused(
            stream.fill(&runtime.device(1)?.buffer::<u8>(1)?, 0),
            "of device 1 cannot be used with device 0",
        );
        assert_refused(stream.fill(&Rig::new().device.buffer::<u8>(1)?, 0), "another runtime");
        Ok(())
    });
}

#[test]
fn adopted_stream_is_tracked_and_never_destroyed() {
    emulate(Emulator::builder(), |Rig { emulator, runtime, device }| {
        let create = |flags| {
            let mut raw = ptr::null_mut();
            assert_eq!(
                foreign!(runtime.library(), aclrtCreateStreamWithConfig(&mut raw, 0, flags)),
                0
            );
            raw
        };
        let (ordinary, persistent) = (create(0), create(sys::ACL_STREAM_PERSISTENT));
        // SAFETY: both streams live until after the device is synchronized.
        let (stream, refused) =
            unsafe { (device.adopt_stream(ordinary)?, device.adopt_stream(persistent)) };
        assert_refused(refused, "cannot be waited for");
        let pause = emulator.pause(ordinary);
        { stream }.fill(&device.buffer::<u8>(8)?, 0)?;
        assert_eq!(emulator.live().device_allocations, 1);
        drop(pause);
        device.synchronize()?;
        assert_eq!((emulator.live().device_allocations, emulator.live().streams), (0, 2));
        for raw in [ordinary, persistent] {
            assert_eq!(foreign!(runtime.library(), aclrtDestroyStream(raw)), 0);
        }
        Ok(())
    });
}

#[test]
fn missing_function_is_unsupported_and_names_its_release() {
    emulate(Emulator::builder().without("aclrtStreamGetId"), |Rig { device, .. }| {
        let error = device.stream()?.id().unwrap_err();
        assert!(matches!(error, Error::Unsupported { function: "aclrtStreamGetId", .. }));
        assert!(error.to_string().contains("CANN 8.5.0"), "{error}");
        Ok(())
    });
}
