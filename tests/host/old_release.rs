//! CANN 8.0 to 8.3, and a runtime with only the functions that 8.0 is known to have.

use std::ptr;
use std::time::Duration;

use aclrt::sys::Library;
use aclrt::{Error, EventFlags, Feature, Result, Runtime};
use aclrt_emu::{Emulator, Release};

use crate::common::Outcome;

#[allow(dead_code, clippy::duplicate_mod, reason = "only its `run` is used")]
#[path = "../../examples/doctor.rs"]
mod doctor;

/// Of those that the crate calls, the ones in the headers of torch_npu's branch for 8.0.RC1.
const IN_8_0: &str = "
    aclFinalize aclGetRecentErrMsg aclInit aclrtCreateEventExWithFlag aclrtCreateEventWithFlag
    aclrtCreateStreamWithConfig aclrtDestroyEvent aclrtDestroyStream aclrtDeviceCanAccessPeer
    aclrtDeviceEnablePeerAccess aclrtEventElapsedTime aclrtFree aclrtFreeHost aclrtFreePhysical
    aclrtGetCurrentContext aclrtGetDevice aclrtGetDeviceCount aclrtGetDeviceIdFromExceptionInfo
    aclrtGetErrorCodeFromExceptionInfo aclrtGetMemInfo aclrtGetSocName
    aclrtGetStreamIdFromExceptionInfo aclrtGetTaskIdFromExceptionInfo aclrtGetVersion aclrtMalloc
    aclrtMallocHost aclrtMallocPhysical aclrtMapMem aclrtMemcpy aclrtMemcpy2d aclrtMemcpy2dAsync
    aclrtMemcpyAsync aclrtMemset aclrtMemsetAsync aclrtQueryEventStatus aclrtQueryEventWaitStatus
    aclrtRecordEvent aclrtReleaseMemAddress aclrtReserveMemAddress aclrtResetDevice aclrtResetEvent
    aclrtSetCurrentContext aclrtSetDevice aclrtSetExceptionInfoCallback aclrtSetOpWaitTimeout
    aclrtSetStreamFailureMode aclrtStreamQuery aclrtStreamWaitEvent aclrtSynchronizeDevice
    aclrtSynchronizeEvent aclrtSynchronizeStream aclrtSynchronizeStreamWithTimeout aclrtUnmapMem";

fn emulator() -> Emulator {
    Emulator::builder().release(Release::V8_0).build()
}

fn runtime_8_0(emulator: &Emulator) -> Result<Runtime> {
    let full = emulator.library();
    // SAFETY: the functions are the emulator's, which `full` keeps alive.
    let library = unsafe {
        Library::from_lookup("CANN 8.0", move |name| {
            let exported = IN_8_0.split_whitespace().any(|known| name.to_str() == Ok(known));
            full.symbol(name).filter(|_| exported)
        })
    };
    Runtime::new(library)
}

/// Runs `test`, and asserts that a shutdown then leaves nothing.
fn on_8_0(test: impl FnOnce(&Runtime) -> Outcome) -> Outcome {
    let emulator = emulator();
    let runtime = runtime_8_0(&emulator)?;
    test(&runtime)?;
    runtime.shutdown()?;
    assert_eq!((emulator.init_references(), emulator.device_references(0)), (0, 0));
    assert!(emulator.findings().is_empty(), "{:#?}", emulator.findings());
    assert!(emulator.live().is_empty(), "{:?}", emulator.live());
    Ok(())
}

#[test]
fn streams_events_memory_and_shutdown_work() -> Outcome {
    on_8_0(|runtime| {
        let device = runtime.device(0)?;
        let (first, second) = (device.stream()?, device.stream()?);
        let flags = EventFlags::SYNC | EventFlags::TIME_LINE;
        let (start, done) = (device.event(flags)?, device.event(flags)?);
        let (input, output) = (device.pinned_from(&[1u32, 2, 3])?, device.pinned_zeroed(3)?);
        let (x, y) = (device.buffer(3)?, second.scratch(3)?);

        first.record(&start)?;
        first.upload(&input, &x)?;
        first.fill(&x.slice(2..)?, 0x0102_0304)?;
        first.record(&done)?;
        second.wait(&done)?;
        second.copy(&x, &y)?;
        second.download(&y, &output)?;
        assert_eq!(*output.read()?, [1, 2, 0x0102_0304]);
        assert_eq!(y.to_vec()?, [1, 2, 0x0102_0304]);
        input.write()?.fill(0);
        done.elapsed_since(&start)?;

        let latch = device.resettable_event(EventFlags::SYNC)?;
        first.record(&latch)?;
        second.wait(&latch)?;
        second.reset(&latch)?;
        second.synchronize_timeout(Duration::from_secs(600))?;
        assert!(second.query()? && done.query()?);
        Ok(device.synchronize()?)
    })
}

#[test]
fn the_rest_is_unsupported_and_spoils_nothing() -> Outcome {
    on_8_0(|runtime| {
        let device = runtime.device(0)?;
        let (stream, event) = (device.stream()?, device.event(EventFlags::SYNC)?);
        stream.record(&event)?;
        assert!(!device.supports(Feature::Capture) && !device.supports(Feature::StreamAbort));
        let outcomes = [
            runtime.version().map(drop),
            device.cores().map(drop),
            device.capture(|_| Ok(())).map(drop),
            device.load_binary(&aclrt_emu::image()).map(drop),
            device.notify().map(drop),
            stream.callback(|| ()),
            pollster::block_on(stream.completion()),
            pollster::block_on(event.completion()),
            stream.abort(),
            stream.id().map(drop),
        ];
        for (position, outcome) in outcomes.into_iter().enumerate() {
            assert!(matches!(outcome, Err(Error::Unsupported { .. })), "{position}: {outcome:?}");
        }
        Ok(stream.synchronize()?)
    })
}

#[test]
fn doctor_finds_no_fault() -> Outcome {
    for &release in Release::OLDER {
        let runtime = Emulator::builder().release(release).build().runtime()?;
        assert!(doctor::is_older_than_tested(&runtime));
        doctor::run(&runtime, 1)?;
        runtime.shutdown()?;
    }
    let oldest_tested = Emulator::builder().release(Release::V8_5).build();
    assert!(!doctor::is_older_than_tested(&oldest_tested.runtime()?));
    on_8_0(|runtime| doctor::run(runtime, 1))
}

#[test]
fn shutdown_does_not_finalise_what_another_library_started() -> Outcome {
    let emulator = emulator();
    let theirs = emulator.library();
    // SAFETY: a null path selects the default configuration.
    assert_eq!(unsafe { theirs.api().aclInit.unwrap()(ptr::null()) }, 0);
    let runtime = runtime_8_0(&emulator)?;
    runtime.device(0)?;
    runtime.shutdown()?;
    assert_eq!((emulator.calls_to("aclFinalize"), emulator.device_references(0)), (0, 0));
    Ok(())
}
