//! Events that other code sees too. A second runtime on one emulator plays the other process.

use aclrt::{Error, EventFlags, IpcEventHandle};
use pollster::block_on;

use super::on_a2;
use crate::support::{SYNC, is_pending};

#[test]
fn opened_event_follows_the_exporters_record() {
    on_a2(|rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(EventFlags::IPC)?);
        let bytes = event.export()?.as_bytes().to_vec();

        let peer = rig.emulator.runtime()?;
        // SAFETY: the bytes came from `as_bytes`.
        let [handle, short] =
            [&bytes[..], &bytes[1..]].map(|sent| unsafe { IpcEventHandle::from_bytes(sent) });
        crate::common::assert_refused(short, "64 bytes, got 63");
        let handle = handle?;
        let opened = peer.device(1)?.open_event(&handle)?;
        let waiter = opened.device().stream()?;
        assert_eq!(opened.flags(), EventFlags::IPC);
        assert!(matches!(waiter.wait(&event), Err(Error::WrongDevice { .. })));

        let pause = rig.emulator.pause(stream.as_raw());
        stream.record(&event)?;
        waiter.wait(&opened)?;
        let mut future = opened.completion();
        rig.emulator.wait_until_idle();
        assert!(!opened.query()? && !waiter.query()? && is_pending(&mut future));
        drop(pause);
        block_on(future)?;
        waiter.synchronize()?;
        drop((opened, waiter));
        Ok(peer.shutdown()?)
    });
}

#[test]
fn handle_of_a_dropped_event_cannot_be_opened() {
    on_a2(|rig| {
        let handle = rig.device.event(EventFlags::IPC)?.export()?;
        assert!(matches!(rig.device.open_event(&handle), Err(Error::Runtime(_))));
        Ok(())
    });
}

#[test]
fn adopted_events_work_and_are_not_destroyed() {
    on_a2(|rig| {
        let (device, stream) = (&rig.device, rig.device.stream()?);
        let (event, latch) = (device.event(SYNC)?, device.resettable_event(SYNC)?);
        let pause = rig.emulator.pause(stream.as_raw());
        stream.record(&event)?;
        stream.record(&latch)?;
        // SAFETY: both owners outlive the adopted handles, which record nothing.
        let adopted = unsafe {
            (
                device.adopt_event(event.as_raw(), SYNC)?,
                device.adopt_resettable_event(latch.as_raw(), SYNC)?,
            )
        };
        assert!(!adopted.0.query()? && !adopted.1.query()?);
        drop(pause);
        adopted.0.synchronize()?;
        adopted.1.synchronize()?;
        drop(adopted);
        assert_eq!(rig.emulator.live().events, 2);
        Ok(())
    });
}
