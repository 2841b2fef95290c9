//! What the pool lends, to whom, and when.

use aclrt::{DeviceBuffer, EventFlags, Result, Stream};
use aclrt_emu::{Emulator, Product, Release};

use super::on_a2;
use crate::common::emulate;

/// Takes a block, queues a fill of it, and gives it back. Returns its address.
fn use_block(stream: &Stream) -> Result<*mut u8> {
    let scratch = block(stream)?;
    stream.fill(&scratch, 1)?;
    Ok(scratch.as_raw())
}

fn block(stream: &Stream) -> Result<DeviceBuffer<u8>> {
    stream.scratch(1024)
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
        rig.blocks_until(pause, || reused.copy_from_slice(&[2; 1024]))?;
        assert_eq!(reused.to_vec()?, [2; 1024]);
        Ok(())
    });
}

#[test]
fn each_block_is_an_allocation_with_the_runtime_alignment_and_padding() {
    on_a2(|rig| {
        let stream = rig.device.stream()?;
        for len in [1, 513, 4096, 100_001] {
            let (free, live) = (rig.device.memory()?.free, rig.emulator.live());
            let scratch = stream.scratch::<u8>(len)?;
            assert_eq!((scratch.len(), scratch.as_raw().addr() % 64), (len, 0));
            assert_eq!(rig.emulator.live().device_allocations, live.device_allocations + 1);
            assert!(free - rig.device.memory()?.free >= len.next_multiple_of(32) + 32);
        }
        Ok(())
    });
}

#[test]
fn what_a_graph_holds_is_not_lent_until_its_last_replay_ends() {
    on_a2(|rig| {
        let ((replaying, pause), other) = (rig.paused_stream()?, rig.device.stream()?);
        let (graph, held) = rig.device.capture_with(|capture| use_block(capture.stream()))?;
        rig.device.pool().trim();
        assert_eq!(rig.device.pool().usage().in_use, 1024);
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
fn a_capture_gets_only_idle_blocks_and_each_once() {
    on_a2(|rig| {
        let (stream, _pause) = rig.paused_stream()?;
        let blocks = [block(&stream)?, block(&stream)?];
        stream.fill(&blocks[1], 1)?;
        let [idle, busy] = blocks.map(|block| block.as_raw());
        rig.device.capture(|capture| {
            assert_eq!(use_block(capture.stream())?, idle);
            assert!(![busy, idle].contains(&use_block(capture.stream())?));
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
        assert_eq!(usage(), (5120, 5120, 0));
        drop(large);
        assert_eq!(usage(), (512, 5120, 4608));
        assert_eq!(rig.runtime.device(1)?.pool().usage().peak, 0);
        pool.trim();
        drop(small);
        assert_eq!(usage(), (0, 5120, 512));
        Ok(())
    });
}

#[test]
fn trimming_frees_idle_blocks_at_once_and_busy_ones_after_their_work() {
    on_a2(|rig| {
        let (stream, pause) = rig.paused_stream()?;
        drop(stream.scratch::<u8>(4096)?);
        use_block(&stream)?;
        rig.device.pool().trim();
        assert_eq!(rig.device.pool().usage().cached, 0);
        assert_eq!(rig.emulator.live().device_bytes, 1024);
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
        assert_eq!(rig.emulator.calls_to("aclrtMalloc"), 1);
        Ok(())
    });
}
