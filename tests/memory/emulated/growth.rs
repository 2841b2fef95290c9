//! What a growing buffer takes from the runtime, and when it gives it back.

use aclrt::Error;
use aclrt_emu::{Emulator, Fault, Product};

use super::{INTERNAL_ERROR, on_a2};
use crate::MIB;
use crate::common::{assert_refused, emulate};

#[test]
fn memory_follows_the_length_and_includes_the_padding() {
    on_a2(|rig| {
        let mut cache = rig.device.growable_buffer::<u8>(1 << 40)?;
        for (len, mebibytes) in
            [(0, 0), (1, 2), (2 * MIB - 32, 2), (2 * MIB - 31, 4), (9 * MIB, 10)]
        {
            cache.grow_to(len)?;
            assert_eq!(rig.emulator.live().device_bytes, mebibytes * MIB, "{len}");
        }
        assert_eq!(rig.emulator.live().mappings, 3);
        Ok(())
    });
}

#[test]
fn a_buffer_grows_under_queued_work_and_is_freed_after_it() {
    on_a2(|rig| {
        let ((stream, pause), output) = (rig.paused_stream()?, rig.device.buffer(4)?);
        let mut cache = rig.device.growable_buffer::<u8>(8 * MIB)?;
        cache.grow_to(MIB)?;
        stream.fill(cache.buffer(), 1)?;
        cache.grow_to(3 * MIB)?;
        stream.fill(&cache.buffer().slice(MIB..)?, 2)?;
        for (from, to) in [(MIB - 1, 0), (2 * MIB - 1, 2)] {
            stream.copy(&cache.buffer().slice(from..from + 2)?, &output.slice(to..to + 2)?)?;
        }
        drop(cache);
        assert_eq!(rig.emulator.live().mappings, 2);
        assert_eq!(rig.blocks_until(pause, || output.to_vec())?, [1, 2, 2, 2]);
        let live = rig.emulator.live();
        assert_eq!((live.mappings, live.physical_allocations, live.reservations), (0, 0, 0));
        Ok(())
    });
}

#[test]
fn a_failed_growth_changes_nothing_and_can_be_repeated() {
    for function in ["aclrtMallocPhysical", "aclrtMapMem"] {
        on_a2(|rig| {
            let mut cache = rig.device.growable_buffer::<u8>(4 * MIB)?;
            cache.grow_to(1)?;
            let before = rig.emulator.live();
            rig.emulator.inject(Fault::call(function, INTERNAL_ERROR));
            assert_refused(cache.grow_to(4 * MIB), function);
            assert_eq!((cache.buffer().len(), rig.emulator.live()), (1, before));
            cache.grow_to(4 * MIB)?;
            Ok(cache.buffer().fill(1)?)
        });
    }
}

#[test]
fn growing_empties_the_pool_before_it_fails() {
    emulate(Emulator::builder().device_memory(8 * MIB), |rig| {
        let mut cache = rig.device.growable_buffer::<u8>(64 * MIB)?;
        drop(rig.device.stream()?.scratch::<u8>(6 * MIB)?);
        cache.grow_to(5 * MIB)?;
        assert_refused(cache.grow_to(9 * MIB), "out of memory");
        assert_eq!(cache.buffer().len(), 5 * MIB);
        Ok(())
    });
}

#[test]
fn an_allocation_waits_for_a_dropped_growable_buffer() {
    emulate(Emulator::builder().device_memory(8 * MIB), |rig| {
        let (stream, pause) = rig.paused_stream()?;
        let mut cache = rig.device.growable_buffer::<u8>(5 * MIB)?;
        cache.grow_to(5 * MIB)?;
        stream.fill(&cache.buffer().slice(..1)?, 0)?;
        drop(cache);
        rig.blocks_until(pause, || rig.device.buffer::<u8>(5 * MIB))?;
        assert_eq!(rig.emulator.live().reservations, 0);
        Ok(())
    });
}

#[test]
fn a_board_without_virtual_memory_says_so() {
    emulate(Emulator::builder().product(Product::Atlas200I500A2), |rig| {
        let outcome = rig.device.growable_buffer::<u8>(1);
        assert!(matches!(outcome, Err(Error::Unsupported { .. })), "{outcome:?}");
        Ok(())
    });
}
