//! Running short of memory, and not piling it up.

use aclrt::{AllocationPolicy, DeviceBuffer, ErrorCode, EventFlags, Result, Stream, sys};
use aclrt_emu::{Emulator, Fault};

use super::{INTERNAL_ERROR, on_a2};
use crate::MIB;
use crate::common::{Outcome, Rig, assert_refused, emulate};

type Allocate = fn(&Stream, usize) -> Result<DeviceBuffer<u8>>;

/// From the runtime, and from the pool.
const ALLOCATORS: [Allocate; 2] = [|stream, len| stream.device().buffer(len), Stream::scratch];

fn on_four_mebibytes(test: impl FnOnce(&Rig) -> Outcome) {
    emulate(Emulator::builder().device_memory(4 * MIB), test);
}

/// Drops most of the device's memory with work queued on it.
fn park(stream: &Stream, allocate: Allocate) -> Result<()> {
    stream.fill(&allocate(stream, 3 * MIB)?.slice(..1)?, 0)
}

#[test]
fn the_pool_is_emptied_before_an_allocation_fails() {
    for allocate in ALLOCATORS {
        on_four_mebibytes(|rig| {
            let stream = rig.device.stream()?;
            drop(stream.scratch::<u8>(3 * MIB)?);
            let _buffer = allocate(&stream, 2 * MIB)?;
            assert!(rig.emulator.live().device_bytes >= 2 * MIB);
            Ok(())
        });
    }
}

#[test]
fn the_pool_is_emptied_before_any_call_fails_for_lack_of_memory() {
    type Call = fn(&Stream) -> Result<()>;
    let calls: [(&str, Call); 4] = [
        ("aclrtBinaryLoadFromData", |it| it.device().load_binary(&aclrt_emu::image()).map(drop)),
        ("aclrtCreateStreamWithConfig", |it| it.device().stream().map(drop)),
        ("aclmdlRICaptureBegin", |it| it.device().capture(|_| Ok(())).map(drop)),
        ("aclrtMemsetAsync", |it| it.fill(&it.device().buffer::<u8>(1)?, 0)),
    ];
    for (function, call) in calls {
        on_a2(|rig| {
            let stream = rig.device.stream()?;
            drop(stream.scratch::<u8>(64 * MIB)?);
            rig.emulator
                .inject(Fault::call(function, sys::ACL_ERROR_RT_MEMORY_ALLOCATION).always());
            assert_refused(call(&stream), "out of memory");
            assert_eq!(rig.emulator.live().mappings, 0, "{function}");
            Ok(())
        });
    }
}

#[test]
fn a_small_buffer_pins_little_of_a_large_pool() {
    on_a2(|rig| {
        let stream = rig.device.stream()?;
        drop(stream.scratch::<u8>(1024 * MIB)?);
        let _small = stream.scratch::<u8>(1)?;
        rig.device.pool().trim();
        assert!(rig.emulator.live().device_bytes <= 20 * MIB);
        Ok(())
    });
}

#[test]
fn an_allocation_waits_for_dropped_memory_that_is_still_in_use() {
    for (first, second) in
        ALLOCATORS.into_iter().flat_map(|first| ALLOCATORS.map(|second| (first, second)))
    {
        on_four_mebibytes(|rig| {
            let ((busy, pause), other) = (rig.paused_stream()?, rig.device.stream()?);
            park(&busy, first)?;
            let _buffer = rig.blocks_until(pause, || second(&other, 3 * MIB))?;
            assert!(rig.emulator.live().device_bytes >= 3 * MIB);
            Ok(())
        });
    }
}

#[test]
fn an_allocation_waits_for_the_memory_of_a_dropped_graph() {
    for allocate in ALLOCATORS {
        on_four_mebibytes(|rig| {
            let (stream, pause) = rig.paused_stream()?;
            stream.replay(&rig.device.capture(|capture| park(capture.stream(), allocate))?)?;
            let _buffer = rig.blocks_until(pause, || rig.device.buffer::<u8>(2 * MIB))?;
            assert_eq!(rig.emulator.live().device_bytes, 2 * MIB);
            Ok(())
        });
    }
}

#[test]
fn a_pinned_allocation_waits_for_dropped_pinned_memory() {
    on_a2(|rig| {
        let ((stream, pause), buffer) = (rig.paused_stream()?, rig.device.buffer(1)?);
        stream.upload(&rig.device.pinned_from(&[1u8])?, &buffer)?;
        for _ in 0..2 {
            rig.emulator
                .inject(Fault::call("aclrtMallocHost", sys::ACL_ERROR_RT_MEMORY_ALLOCATION));
        }
        let _host = rig.blocks_until(pause, || rig.device.pinned_zeroed::<u8>(8))?;
        assert_eq!(rig.emulator.live().pinned_bytes, 8);
        Ok(())
    });
}

#[test]
fn an_allocation_fails_without_waiting_for_memory_that_is_still_owned() {
    for allocate in ALLOCATORS {
        on_four_mebibytes(|rig| {
            let (stream, _pause) = rig.paused_stream()?;
            let owned = allocate(&stream, 3 * MIB)?;
            stream.fill(&owned.slice(..1)?, 0)?;
            assert_refused(allocate(&stream, 2 * MIB), "out of memory");
            assert_eq!(allocate(&stream, 512)?.len(), 512);
            Ok(())
        });
    }
}

#[test]
fn a_failure_that_an_allocation_waits_into_reaches_the_caller() {
    on_four_mebibytes(|rig| {
        let (stream, pause) = rig.paused_stream()?;
        rig.emulator.fail_next_task(stream.as_raw(), INTERNAL_ERROR);
        park(&stream, ALLOCATORS[0])?;
        let outcome = rig.blocks_until(pause, || rig.device.buffer::<u8>(3 * MIB));
        assert_eq!(outcome.unwrap_err().code(), Some(ErrorCode::INTERNAL_ERROR));
        assert_eq!(rig.device.buffer::<u8>(3 * MIB)?.len(), 3 * MIB);
        Ok(())
    });
}

#[test]
fn every_policy_allocates() {
    use AllocationPolicy::*;
    on_a2(|rig| {
        let local = [HugeFirst, HugeOnly, NormalOnly, Huge1GOnly];
        let peer = [HugeFirstPeer, HugeOnlyPeer, NormalOnlyPeer, Huge1GOnlyPeer];
        for policy in local.into_iter().chain(peer) {
            let _buffer = rig.device.buffer_with::<u16>(5, policy)?;
            assert_eq!(rig.emulator.live().device_bytes, 10);
        }
        Ok(())
    });
}

/// Allocates on one stream and drops with work queued on another, which is never idle and never
/// waited for: it is always held at the newest of a series of gates.
#[test]
fn dropped_memory_stays_bounded_on_a_stream_that_is_never_idle() {
    for allocate in ALLOCATORS {
        on_a2(|rig| {
            let (busy, source) = (rig.device.stream()?, rig.device.stream()?);
            let keepers = [rig.device.stream()?, rig.device.stream()?];
            let gate = rig.device.event(EventFlags::SYNC)?;
            let (mut closed, mut most) = (None, 0);
            for keeper in keepers.iter().cycle().take(100) {
                let pause = rig.emulator.pause(keeper.as_raw());
                keeper.record(&gate)?;
                busy.wait(&gate)?;
                drop(closed.replace(pause));
                rig.emulator.wait_until_idle();
                for _ in 0..10 {
                    busy.fill(&allocate(&source, MIB)?, 0)?;
                }
                most = most.max(rig.emulator.live().device_bytes / MIB);
            }
            assert!(most < 100, "{most} of 1,000 allocations were held at once");
            assert_eq!(rig.emulator.calls_to("aclrtSynchronizeStream"), 0);
            Ok(())
        });
    }
}

#[test]
fn read_that_the_host_cannot_hold_is_an_error() {
    on_a2(|rig| {
        let start = rig.device.buffer::<u32>(1)?;
        // SAFETY: no host has room for these elements, so none of them is ever read.
        let huge = unsafe { rig.device.adopt_buffer(start.as_raw(), 1 << 58) }?;
        let error = huge.to_vec().unwrap_err();
        assert!(matches!(error, aclrt::Error::OutOfHostMemory { bytes, .. } if bytes == 1 << 60));
        Ok(())
    });
}
