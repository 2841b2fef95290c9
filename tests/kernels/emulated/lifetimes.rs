//! What a launch keeps alive. The emulator reports a use after free at the end of each test.

use aclrt::ArgList;
use aclrt_emu::{Emulator, Kernel as StandIn, Release};

use super::{load, spy};
use crate::common::emulate;

#[test]
fn dropped_binary_and_buffers_outlive_a_queued_launch() {
    for release in [Release::V8_5, Release::V9_2] {
        emulate(Emulator::builder().release(release), |rig| {
            let (kernels, stream) = (rig.kernels(), rig.device.stream()?);
            let (x, y) = (rig.device.buffer_from(&[3.0; 8])?, rig.device.zeroed(8)?);
            let pause = rig.emulator.pause(stream.as_raw());
            kernels.scale(&stream, &x, &y, 2.0)?;
            drop((kernels, x));
            // Making an object is when idle ones are freed.
            drop(rig.device.stream()?);
            assert_eq!(rig.emulator.live().binaries, 1);
            drop(pause);
            assert_eq!(y.to_vec()?, [6.0; 8]);
            Ok(())
        });
    }
}

#[test]
fn buffers_behind_a_table_of_addresses_are_kept_alive() {
    let seen = spy(StandIn::new("gather", &[8]), |call| {
        let rows = call.read::<u64>(call.address(0)?, 2)?;
        Ok([call.read::<u32>(rows[0], 1)?, call.read(rows[1], 1)?].concat())
    });
    for in_graph in [false, true] {
        emulate(Emulator::builder(), |rig| {
            let (device, mut args) = (&rig.device, ArgList::new());
            let (gather, stream) = (load(device, "gather")?, device.stream()?);
            let rows = [device.buffer_from(&[4_u32])?, device.buffer_from(&[5])?];
            let table = device.buffer_from(&rows.each_ref().map(|row| row.as_raw() as u64))?;
            args.push(&table).keep_alive(&rows[0]).keep_alive(&rows[1]);
            // SAFETY: the stand-in reads the table, and the two rows that the list keeps alive.
            let launch = |stream: &aclrt::Stream| unsafe { stream.launch(&gather, 1, &args) };

            let pause = rig.emulator.pause(stream.as_raw());
            if in_graph {
                stream.replay(&device.capture(|capture| launch(capture.stream()))?)?;
            } else {
                launch(&stream)?;
            }
            drop((rows, table, args));
            drop(device.stream()?);
            assert_eq!(rig.emulator.live().device_allocations, 3);
            drop(pause);
            stream.synchronize()?;
            assert_eq!(seen.try_recv()?, [4, 5]);
            Ok(())
        });
    }
}
