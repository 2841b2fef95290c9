//! What guards wait for.

use std::{mem, thread};

use aclrt::{Error, ErrorCode, EventFlags};
use aclrt_emu::Fault;

use super::{INTERNAL_ERROR, on_a2};
use crate::common::assert_refused;
use crate::{counting, staged};

#[test]
fn a_write_waits_for_the_upload_and_the_buffer_is_reusable() {
    on_a2(|rig| {
        let (stream, pause) = rig.paused_stream()?;
        let host = rig.device.pinned_from(&[1.0f32; 10_000])?;
        let buffer = rig.device.buffer(10_000)?;
        stream.upload(&host, &buffer)?;
        rig.blocks_until(pause, || host.write().map(|mut guard| guard[9999] = 2.0))?;
        assert_eq!(buffer.to_vec()?, [1.0; 10_000]);
        stream.upload(&host, &buffer)?;
        assert_eq!(buffer.to_vec()?[9999], 2.0);
        Ok(())
    });
}

#[test]
fn a_read_waits_for_the_download_though_its_handles_are_gone() {
    on_a2(|rig| {
        let ((stream, pause), host) = (rig.paused_stream()?, rig.device.pinned_zeroed(4)?);
        stream.download(&rig.device.buffer_from(&counting(2))?, &host.slice(2..)?)?;
        drop(stream);
        let seen = rig.blocks_until(pause, || host.read().map(|guard| guard.to_vec()))?;
        assert_eq!(seen, [0, 0, 1, 2]);
        Ok(())
    });
}

#[test]
fn a_read_does_not_wait_for_an_upload() {
    on_a2(|rig| {
        let ((stream, _pause), (host, buffer)) = (rig.paused_stream()?, staged(&rig.device, 4)?);
        stream.upload(&host, &buffer)?;
        assert_eq!(*host.read()?, counting(4));
        Ok(())
    });
}

#[test]
fn after_an_event_a_guard_makes_no_call() {
    on_a2(|rig| {
        let (stream, (host, buffer)) = (rig.device.stream()?, staged(&rig.device, 4)?);
        let done = rig.device.event(EventFlags::SYNC)?;
        stream.download(&buffer, &host)?;
        stream.record(&done)?;
        done.synchronize()?;
        let _pause = rig.emulator.pause(stream.as_raw());
        stream.fill(&buffer, 0)?;
        let before = rig.emulator.calls();
        assert_eq!(*host.write()?, [0; 4]);
        assert_eq!(rig.emulator.calls(), before);
        Ok(())
    });
}

#[test]
fn a_write_waits_for_every_stream_that_uploads() {
    on_a2(|rig| {
        let (host, _) = staged(&rig.device, 4)?;
        let (slow, pause) = rig.paused_stream()?;
        slow.upload(&host, &rig.device.buffer(4)?)?;
        for _ in 0..8 {
            rig.device.stream()?.upload(&host, &rig.device.buffer(4)?)?;
        }
        Ok(rig.blocks_until(pause, || host.write().map(|mut guard| guard.fill(0)))?)
    });
}

#[test]
fn no_download_slips_in_while_a_guard_is_waiting() {
    on_a2(|rig| {
        let ((stream, pause), (host, buffer)) = (rig.paused_stream()?, staged(&rig.device, 4)?);
        let other = rig.device.stream()?;
        stream.download(&buffer, &host)?;
        let (late, seen) = thread::scope(|scope| {
            let reader = scope.spawn(|| host.read().map(|guard| guard.to_vec()));
            rig.emulator.wait_until_blocked();
            let late = other.download(&buffer, &host);
            drop(pause);
            (late, reader.join().unwrap())
        });
        assert!(matches!(late, Err(Error::Borrowed)));
        assert_eq!(seen?, [0; 4]);
        Ok(())
    });
}

#[test]
fn a_leaked_guard_lets_no_write_in_and_leaks_no_memory() {
    on_a2(|rig| {
        let ((stream, pause), (host, buffer)) = (rig.paused_stream()?, staged(&rig.device, 4)?);
        mem::forget(host.read()?);
        stream.upload(&host, &buffer)?;
        assert!(matches!(host.write(), Err(Error::Borrowed)));
        drop(host);
        assert_eq!(rig.emulator.live().pinned_allocations, 1);
        drop(pause);
        assert_eq!(buffer.to_vec()?, counting(4));
        Ok(())
    });
}

#[test]
fn a_failed_wait_gives_no_data_and_the_next_guard_waits_again() {
    on_a2(|rig| {
        let ((stream, pause), (host, buffer)) = (rig.paused_stream()?, staged(&rig.device, 4)?);
        stream.download(&buffer, &host)?;
        for outcome in
            [&|| host.read().map(drop), &|| buffer.to_vec().map(drop)] as [&dyn Fn() -> _; 2]
        {
            rig.emulator.inject(Fault::call("aclrtSynchronizeStream", INTERNAL_ERROR));
            assert_refused(outcome(), "aclrtSynchronizeStream");
        }
        let seen = rig.blocks_until(pause, || host.write().map(|guard| guard.to_vec()))?;
        assert_eq!(seen, [0; 4]);
        Ok(())
    });
}

#[test]
fn a_guard_reports_the_failure_of_the_download() {
    on_a2(|rig| {
        let (stream, (host, buffer)) = (rig.device.stream()?, staged(&rig.device, 4)?);
        rig.emulator.fail_next_task(stream.as_raw(), INTERNAL_ERROR);
        stream.download(&buffer, &host)?;
        assert_eq!(host.read().unwrap_err().code(), Some(ErrorCode::INTERNAL_ERROR));
        Ok(())
    });
}

#[test]
fn a_read_waits_for_the_replay_of_a_dropped_graph() {
    on_a2(|rig| {
        let ((stream, pause), (host, buffer)) = (rig.paused_stream()?, staged(&rig.device, 4)?);
        let graph = rig.device.capture(|capture| {
            capture.stream().download(&buffer, &host)?;
            assert_refused(host.read(), "open capture");
            assert_refused(buffer.to_vec(), "open capture");
            Ok(())
        })?;
        stream.replay(&graph)?;
        drop(graph);
        let seen = rig.blocks_until(pause, || host.read().map(|guard| guard.to_vec()))?;
        assert_eq!(seen, [0; 4]);
        Ok(())
    });
}
