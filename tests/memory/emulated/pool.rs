//! What the pool lends, to whom, and when.

use aclrt::{DeviceBuffer, EventFlags, Result, Stream};
use aclrt_emu::{Emulator, Fault, FindingKind, Product, Release};

use super::{INTERNAL_ERROR, NOT_SUPPORTED, on_a2};
use crate::MIB;
use crate::common::{Rig, assert_refused, emulate};

/// So large that the pool has no room for a further one unless it grows.
const BLOCK: usize = 3 * MIB / 2;

/// Takes a block, queues a fill of it, and gives it back. Returns its address.
fn use_block(stream: &Stream) -> Result<*mut u8> {
    let scratch = block(stream)?;
    stream.fill(&scratch, 1)?;
    Ok(scratch.as_raw())
}

fn block(stream: &Stream) -> Result<DeviceBuffer<u8>> {
    stream.scratch(BLOCK)
}

#[test]
fn a_warm_pool_makes_no_call_on_any_product() {
    for &product in Product::ALL {
        emulate(Emulator::builder().product(product).release(Release::V8_5), |rig| {
            let (stream, _pause) = rig.paused_stream()?;
            let first = use_block(&stream)?;
            for _ in 0..100 {
                let before = rig.emulator.calls();
                assert_eq!(block(&stream)?.as_raw(), first);
                assert_eq!(rig.emulator.calls(), before);
                use_block(&stream)?;
            }
            Ok(())
        });
    }
}

#[test]
fn a_block_is_not_lent_while_a_slice_of_it_lives() {
    on_a2(|rig| {
        let stream = rig.device.stream()?;
        let slice = block(&stream)?.slice(..4)?.cast::<u32>()?;
        let address = slice.as_raw().cast();
        let other = block(&stream)?;
        assert_ne!(other.as_raw(), address);
        drop(slice);
        assert_eq!(block(&stream)?.as_raw(), address);
        Ok(())
    });
}

#[test]
fn another_stream_gets_a_block_only_once_its_work_has_ended() {
    on_a2(|rig| {
        let ((first, pause), second) = (rig.paused_stream()?, rig.device.stream()?);
        let busy = use_block(&first)?;
        let fresh = block(&second)?;
        assert_ne!(fresh.as_raw(), busy);
        drop(pause);
        // The host is told nothing: the pool has to find out.
        rig.emulator.wait_until_idle();
        assert_eq!(use_block(&second)?, busy);
        Ok(())
    });
}

#[test]
fn a_block_that_another_stream_still_uses_is_not_lent_to_its_own() {
    on_a2(|rig| {
        let (own, (other, _pause)) = (rig.device.stream()?, rig.paused_stream()?);
        let scratch = block(&own)?;
        other.fill(&scratch, 1)?;
        let address = scratch.as_raw();
        drop(scratch);
        let fresh = block(&own)?;
        assert_ne!(fresh.as_raw(), address);
        assert_eq!(use_block(&other)?, address);
        Ok(())
    });
}

#[test]
fn a_blocking_write_to_a_reused_block_waits_for_its_earlier_work() {
    on_a2(|rig| {
        let (stream, pause) = rig.paused_stream()?;
        let address = use_block(&stream)?;
        let reused = block(&stream)?;
        assert_eq!(reused.as_raw(), address);
        rig.blocks_until(pause, || reused.copy_from_slice(&vec![2; BLOCK]))?;
        assert_eq!(reused.to_vec()?, vec![2; BLOCK]);
        Ok(())
    });
}

#[test]
fn blocks_have_the_runtime_alignment_and_padding() {
    on_a2(|rig| {
        let stream = rig.device.stream()?;
        let lens = [1, 480, 481, 512, 4096, 100_001, 2 * MIB - 100_000, 1];
        let blocks = lens.map(|len| stream.scratch::<u8>(len).unwrap());
        for pair in blocks.windows(2) {
            let (start, next) = (pair[0].as_raw().addr(), pair[1].as_raw().addr());
            assert_eq!(start % 512, 0);
            assert!(next >= start + pair[0].len().next_multiple_of(32) + 32);
        }
        Ok(())
    });
}

#[test]
fn neighbours_merge_and_split_while_their_work_is_queued() {
    on_a2(|rig| {
        let ((stream, _pause), event) = (rig.paused_stream()?, rig.device.event(EventFlags::SYNC)?);
        let parts = [(); 3].map(|()| stream.scratch::<u8>(MIB / 2).unwrap());
        let start = parts[0].as_raw();
        for part in parts {
            stream.fill(&part, 1)?;
            // So that each waits for different work.
            stream.record(&event)?;
        }
        let before = rig.emulator.calls();
        assert_eq!(stream.scratch::<u8>(2 * MIB - 512)?.as_raw(), start);
        assert_eq!(block(&stream)?.as_raw(), start);
        assert_eq!(rig.emulator.calls(), before);
        Ok(())
    });
}

#[test]
fn with_caching_off_the_emulator_sees_an_overrun() {
    aclrt_emu::register_kernel("one_too_many", &[8], |call| {
        call.write(call.address(0)?, &[0u8; 101])
    });
    for is_caching in [true, false] {
        let rig = Rig::new();
        let kernel = rig.device.load_binary(&aclrt_emu::image()).unwrap().kernel("one_too_many");
        let stream = rig.device.stream().unwrap();
        rig.device.pool().set_caching(is_caching);
        // SAFETY: the byte too many lands in the padding.
        unsafe { stream.launch(&kernel.unwrap(), 1, (&stream.scratch::<u8>(100).unwrap(),)) }
            .unwrap();
        assert_eq!(stream.synchronize().is_ok(), is_caching);
        let found = rig.emulator.findings().iter().any(|it| it.kind == FindingKind::OutOfBounds);
        assert_eq!(found, !is_caching);
    }
}

#[test]
fn a_refused_request_leaves_the_pool_as_it_was() {
    emulate(Emulator::builder().device_memory(64 * MIB), |rig| {
        let (stream, pool) = (rig.device.stream()?, rig.device.pool());
        let _live = stream.scratch::<u8>(1)?;
        let before = (pool.usage(), rig.emulator.live());
        assert_refused(stream.scratch::<u64>(usize::MAX / 4), "overflow");
        assert_refused(stream.scratch::<u8>(isize::MAX as usize), "out of memory");
        let other = rig.device.buffer::<u8>(8 * MIB)?;
        assert_refused(stream.scratch::<u8>(60 * MIB), "out of memory");
        drop(other);
        rig.emulator.inject(Fault::call("aclrtMapMem", INTERNAL_ERROR).nth(3));
        assert!(stream.scratch::<u8>(60 * MIB).is_err());
        assert_eq!((pool.usage(), rig.emulator.live()), before);
        Ok(stream.fill(&stream.scratch::<u8>(60 * MIB)?, 0)?)
    });
}

#[test]
fn a_driver_without_virtual_memory_gets_allocations_instead() {
    on_a2(|rig| {
        rig.emulator.inject(Fault::call("aclrtReserveMemAddress", NOT_SUPPORTED).always());
        let stream = rig.device.stream()?;
        drop(stream.scratch::<u8>(64 * MIB)?);
        // A small buffer does not pin the large allocation.
        let _small = [stream.scratch::<u8>(1)?, stream.scratch(1)?];
        assert_eq!(rig.emulator.calls_to("aclrtMalloc"), 2);
        rig.device.pool().trim();
        assert!(rig.emulator.live().device_bytes <= 2 * MIB);
        assert_eq!(rig.emulator.calls_to("aclrtReserveMemAddress"), 1);
        Ok(())
    });
}

#[test]
fn what_a_graph_holds_is_not_lent_until_its_last_replay_ends() {
    on_a2(|rig| {
        let ((replaying, pause), other) = (rig.paused_stream()?, rig.device.stream()?);
        let (graph, held) = rig.device.capture_with(|capture| use_block(capture.stream()))?;
        rig.device.pool().trim();
        assert_eq!(rig.device.pool().usage().in_use, BLOCK + 512);
        let while_held = block(&replaying)?;
        replaying.replay(&graph)?;
        drop(graph);
        let while_running = block(&other)?;
        assert!(![while_held.as_raw(), while_running.as_raw()].contains(&held));
        drop(pause);
        replaying.synchronize()?;
        assert_eq!(use_block(&other)?, held);
        Ok(())
    });
}

#[test]
fn a_capture_gets_only_idle_blocks() {
    on_a2(|rig| {
        let (stream, _pause) = rig.paused_stream()?;
        let blocks = [block(&stream)?, block(&stream)?];
        stream.fill(&blocks[1], 1)?;
        let [idle, busy] = blocks.map(|block| block.as_raw());
        rig.device.capture(|capture| {
            let blocks = [block(capture.stream())?, block(capture.stream())?];
            assert_eq!(blocks[0].as_raw(), idle);
            assert_ne!(blocks[1].as_raw(), busy);
            Ok(())
        })?;
        Ok(())
    });
}

#[test]
fn usage_counts_rounded_sizes_for_each_device() {
    on_a2(|rig| {
        let (stream, pool) = (rig.device.stream()?, rig.device.pool());
        let usage = || (pool.usage().in_use, pool.usage().peak, pool.usage().cached);
        let (small, large) = (stream.scratch::<u8>(1)?, stream.scratch::<u32>(1025)?);
        let _outside = (rig.device.buffer::<u8>(99)?, stream.scratch::<u8>(0)?);
        assert_eq!(usage(), (5120, 5120, 2 * MIB - 5120));
        drop(large);
        assert_eq!(usage(), (512, 5120, 2 * MIB - 512));
        assert_eq!(rig.runtime.device(1)?.pool().usage().peak, 0);
        pool.trim();
        drop(small);
        assert_eq!(usage(), (0, 5120, 2 * MIB));
        Ok(())
    });
}

#[test]
fn trimming_frees_idle_blocks_at_once_and_busy_ones_after_their_work() {
    on_a2(|rig| {
        let (stream, pause) = rig.paused_stream()?;
        let (busy, idle) = (block(&stream)?, stream.scratch::<u8>(8 * MIB)?);
        stream.fill(&busy, 1)?;
        drop((busy, idle));
        rig.device.pool().trim();
        assert_eq!(rig.device.pool().usage().cached, 0);
        assert_eq!(rig.emulator.live().device_bytes, 2 * MIB);
        drop(pause);
        stream.synchronize()?;
        assert_eq!(rig.emulator.live().device_bytes, 0);
        Ok(())
    });
}

#[test]
fn blocks_handed_from_stream_to_stream_come_back_once_warm() {
    on_a2(|rig| {
        let (producer, consumer) = (rig.device.stream()?, rig.device.stream()?);
        let ready = rig.device.event(EventFlags::SYNC)?;
        for _ in 0..50 {
            let scratch = block(&producer)?;
            producer.fill(&scratch, 1)?;
            producer.record(&ready)?;
            consumer.wait(&ready)?;
            consumer.fill(&scratch, 2)?;
            rig.emulator.wait_until_idle();
        }
        assert_eq!(rig.emulator.calls_to("aclrtMallocPhysical"), 1);
        Ok(())
    });
}
