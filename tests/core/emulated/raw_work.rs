//! Work that another C library queues is tracked like the crate's own.

use std::panic::{self, AssertUnwindSafe};

use aclrt::{DeviceBuffer, Error, PinnedBuffer, Result, Stream, Use, sys};
use aclrt_emu::Emulator;

use crate::common::{Outcome, Rig, assert_refused, emulate};

/// A download through the C function, after which `then` runs in the same closure.
fn download(
    stream: &Stream,
    (from, to): (&DeviceBuffer<u8>, &PinnedBuffer<u8>),
    then: impl FnOnce(&aclrt::RawWork<'_>) -> Result<()>,
) -> Result<()> {
    let (copy, len) = (stream.device().library().api().aclrtMemcpyAsync.unwrap(), from.len());
    assert_eq!(len, to.len());
    // SAFETY: the copy stays within the two buffers, and runs on the stream.
    unsafe {
        stream.enqueue_raw([from.into(), Use::writing(to)], |work| {
            let (kind, on) = (sys::ACL_MEMCPY_DEVICE_TO_HOST, work.stream());
            let code = copy(to.as_raw().cast(), len, from.as_raw().cast(), len, kind, on);
            stream.device().check("aclrtMemcpyAsync", code).and_then(|()| then(work))
        })
    }
}

#[test]
fn it_keeps_its_buffers_and_guards_wait_for_it_however_the_closure_ends() {
    type End = fn(&aclrt::RawWork<'_>) -> Result<()>;
    let ends: [End; 3] =
        [|_| Ok(()), |_| Err(Error::NoDevice), |_| panic::resume_unwind(Box::new(()))];
    emulate(Emulator::builder(), |rig| {
        let (stream, far) = (rig.device.stream()?, rig.runtime.device(1)?);
        for (index, end) in ends.into_iter().enumerate() {
            let (x, host) = (rig.device.buffer_from(&[4])?, rig.device.pinned_zeroed(1)?);
            let pause = rig.emulator.pause(stream.as_raw());
            let queue =
                || panic::catch_unwind(AssertUnwindSafe(|| download(&stream, (&x, &host), end)));
            let outcome = far.with_context(queue)?;
            assert!(matches!(
                (index, outcome),
                (0, Ok(Ok(()))) | (1, Ok(Err(Error::NoDevice))) | (2, Err(_))
            ));
            drop(x);
            assert_eq!(rig.emulator.live().device_allocations, 1);
            drop(pause);
            assert_eq!(*host.read()?, [4]);
            assert_eq!(rig.emulator.live().device_allocations, 0);
        }
        Ok(())
    });
}

#[test]
fn it_is_refused_like_any_work() {
    emulate(Emulator::builder(), |rig| {
        let (stream, x, host) =
            (rig.device.stream()?, rig.device.zeroed(1)?, rig.device.pinned_zeroed(1)?);
        let guard = host.read()?;
        assert!(matches!(download(&stream, (&x, &host), |_| Ok(())), Err(Error::Borrowed)));
        drop(guard);
        let far = rig.runtime.device(1)?.zeroed(1)?;
        assert!(matches!(
            download(&stream, (&far, &host), |_| Ok(())),
            Err(Error::WrongDevice { .. })
        ));
        assert_eq!(rig.emulator.calls_to("aclrtMemcpyAsync"), 0);
        assert_refused(download(&stream, (&x, &host), |_| stream.fill(&x, 1)), "enqueue_raw");
        assert_refused(download(&stream, (&x, &host), |_| stream.synchronize()), "enqueue_raw");
        let in_group = |capture: &aclrt::Capture| {
            capture
                .task_group(capture.stream(), |stream| download(stream, (&x, &host), |_| Ok(())))
                .map(drop)
        };
        assert_refused(rig.device.capture(in_group), "pinned memory");
        Ok(())
    });
}

#[test]
fn abort_leaks_what_work_on_other_streams_may_still_use() -> Outcome {
    for spans in [false, true] {
        let rig = Rig::new();
        let (stream, x, host) =
            (rig.device.stream()?, rig.device.zeroed(1)?, rig.device.pinned_zeroed(1)?);
        let _pause = rig.emulator.pause(stream.as_raw());
        download(&stream, (&x, &host), |work| {
            spans.then(|| work.spans_other_streams());
            Ok(())
        })?;
        stream.abort()?;
        assert_eq!(matches!(host.read(), Err(Error::Poisoned { .. })), spans);
    }
    Ok(())
}
