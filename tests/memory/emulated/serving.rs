//! When sleeping, registered and shared memory is given up.

use std::sync::Arc;

use aclrt::{Error, EventFlags, GrowableBuffer, Result};
use aclrt_emu::{Emulator, Fault, Product};
use memmap2::MmapMut;

use super::{INTERNAL_ERROR, on_a2};
use crate::MIB;
use crate::common::{Rig, assert_refused, emulate, needs};

fn sleeper(rig: &Rig, len: usize) -> Result<GrowableBuffer<f32>> {
    let mut buffer = rig.device.growable_buffer(len)?;
    buffer.grow_to(len)?;
    buffer.buffer().fill(0.0).map(|()| buffer)
}

#[test]
fn sleep_waits_for_queued_work_and_replays() {
    for is_replayed in [false, true] {
        on_a2(|rig| {
            let (mut cache, (stream, pause)) = (sleeper(rig, 4)?, rig.paused_stream()?);
            let graph = rig.device.capture(|capture| {
                capture.stream().fill(cache.buffer(), 0.0)?;
                assert_refused(cache.sleep(), "open capture");
                Ok(())
            })?;
            if is_replayed { stream.replay(&graph) } else { stream.fill(cache.buffer(), 0.0) }?;
            rig.blocks_until(pause, || cache.sleep())?;
            assert_eq!(rig.emulator.live().device_bytes, 0);
            // Dropped in its sleep.
            Ok(())
        });
    }
}

#[test]
fn a_task_group_holds_memory_that_sleeps() {
    on_a2(|rig| {
        let (kernels, stream) = (rig.kernels(), rig.device.stream()?);
        let (mut first, mut second) = (sleeper(rig, 4)?, sleeper(rig, 4)?);
        let (x, y) = (first.buffer().slice(..)?, second.buffer().slice(..)?);
        let (graph, group) = rig.device.capture_with(|capture| {
            capture.task_group(capture.stream(), |stream| kernels.scale(stream, &x, &x, 2.0))
        })?;
        let rewrite = || graph.update(|it| it.group(group, |on| kernels.scale(on, &y, &y, 2.0)));
        first.sleep()?;
        second.sleep()?;
        assert!(matches!(stream.replay(&graph), Err(Error::Asleep)));
        assert!(matches!(rewrite(), Err(Error::Asleep)));
        second.wake()?;
        y.fill(1.0)?;
        rewrite()?;
        stream.replay(&graph)?;
        assert_eq!(y.to_vec()?, [2.0; 4]);
        second.sleep()?;
        assert!(matches!(stream.replay(&graph), Err(Error::Asleep)));
        Ok(())
    });
}

#[test]
fn a_buffer_that_finds_no_room_sleeps_on() {
    emulate(Emulator::builder().device_memory(16 * MIB), |rig| {
        let mut cache = sleeper(rig, 3 * MIB)?;
        cache.sleep()?;
        let trainer = rig.device.stream()?.scratch::<u8>(12 * MIB)?;
        assert_refused(cache.wake(), "out of memory");
        assert!(cache.is_asleep());
        drop(trainer);
        cache.wake()?;
        Ok(cache.buffer().fill(0.0)?)
    });
}

/// Memory whose owner can be seen to be dropped.
struct Watched(MmapMut, #[expect(dead_code, reason = "is counted")] Arc<()>);

impl AsMut<[u8]> for Watched {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

#[test]
fn registered_memory_is_unregistered_and_dropped_after_its_work() {
    on_a2(|rig| {
        needs!(rig.device, HostRegistration);
        let ((stream, pause), token) = (rig.paused_stream()?, Arc::new(()));
        let host = rig.device.register(Watched(MmapMut::map_anon(4096)?, token.clone()))?;
        stream.upload(&host, &rig.device.buffer(4096)?)?;
        drop(host);
        rig.device.pool().trim();
        assert_eq!((rig.emulator.live().registrations, Arc::strong_count(&token)), (1, 2));
        drop(pause);
        stream.synchronize()?;
        assert_eq!((rig.emulator.live().registrations, Arc::strong_count(&token)), (0, 1));
        Ok(())
    });
}

#[test]
fn memory_that_cannot_be_unregistered_is_never_dropped() -> crate::common::Outcome {
    let (rig, token) = (Rig::new(), Arc::new(()));
    needs!(rig.device, HostRegistration);
    rig.emulator.inject(Fault::call("aclrtHostUnregister", INTERNAL_ERROR));
    drop(rig.device.register(Watched(MmapMut::map_anon(4096)?, token.clone()))?);
    rig.device.synchronize()?;
    assert_eq!(Arc::strong_count(&token), 2);
    Ok(())
}

#[test]
fn an_import_is_read_behind_an_event_and_closes_after_its_work() {
    on_a2(|rig| {
        let (device, (trainer, pause)) = (&rig.device, rig.paused_stream()?);
        let (weights, ready) = (device.buffer::<u8>(4096)?, device.event(EventFlags::IPC)?);
        let exported = weights.export_to(&[device.process_id()?])?;
        trainer.fill(&weights, 7)?;
        trainer.record(&ready)?;

        let (worker, copy) = (device.stream()?, device.buffer::<u8>(4096)?);
        worker.wait(&device.open_event(&ready.export()?)?)?;
        worker.copy(&device.open_buffer(&exported.handle())?, &copy)?;
        drop((exported, weights));
        assert_eq!(rig.emulator.live().shared_buffers, 2);
        drop(pause);
        assert_eq!(copy.to_vec()?, [7; 4096]);
        assert_eq!(rig.emulator.live().shared_buffers, 0);
        Ok(())
    });
}

#[test]
fn refused_exports_and_imports_leave_nothing_open() {
    on_a2(|rig| {
        let (device, buffer) = (&rig.device, rig.device.zeroed::<u8>(4098)?);
        assert_refused(device.buffer::<u8>(64)?.export(), "whole pages");
        let private = buffer.export_to(&[device.process_id()? + 1])?;
        assert_refused(device.open_buffer::<u8>(&private.handle()), "allow this process");
        assert_refused(buffer.export(), "exported already");
        assert_eq!(rig.emulator.calls_to("aclrtIpcMemGetExportKey"), 2);
        drop(private);
        let exported = buffer.export()?;
        assert_refused(device.open_buffer::<u32>(&exported.handle()), "cannot cast");
        assert_eq!(rig.emulator.live().shared_buffers, 1);
        let _opened = device.open_buffer::<u8>(&exported.handle())?;
        let elsewhere = rig.runtime.device(1)?.open_buffer::<u8>(&exported.handle());
        assert_refused(elsewhere, "only one device");
        Ok(())
    });
}

#[test]
fn products_without_them_refuse_registration_and_export() {
    emulate(Emulator::builder().product(Product::Atlas200I500A2), |Rig { device, .. }| {
        let refused = device.register(MmapMut::map_anon(4096)?).unwrap_err();
        assert!(matches!(refused.error, Error::Unsupported { .. }));
        assert!(matches!(device.buffer::<u8>(4096)?.export(), Err(Error::Unsupported { .. })));
        Ok(())
    });
}
