//! What the warm paths cost in runtime calls and heap allocations.

use aclrt::{EventFlags, Result};
use aclrt_emu::{Emulator, Release};

use crate::common::{Rig, emulate};
use crate::{heap, pipeline};

const ROUNDS: u64 = 100;

/// The runtime calls and the heap allocations of a warm `operation`.
fn cost(emulator: &Emulator, mut operation: impl FnMut() -> Result<()>) -> (u64, u64) {
    operation().unwrap();
    let (calls, allocations) = (emulator.calls(), heap::allocations());
    (0..ROUNDS).for_each(|_| operation().unwrap());
    let allocations = heap::allocations() - allocations;
    ((emulator.calls() - calls).div_ceil(ROUNDS), allocations.div_ceil(ROUNDS))
}

#[test]
fn warm_launch_makes_two_calls_and_no_allocation_on_every_release() {
    for &release in Release::ALL.iter() {
        emulate(Emulator::builder().release(release), |rig| {
            let (kernels, stream, _idle) =
                (rig.kernels(), rig.device.stream()?, rig.device.stream()?);
            let [x, y, z] = [(); 3].map(|()| rig.device.zeroed::<f32>(8).unwrap());
            assert_eq!(cost(&rig.emulator, || kernels.add(&stream, &x, &y, &z)), (2, 0));
            Ok(())
        });
    }
}

#[test]
fn other_warm_paths_add_only_the_context_check() {
    emulate(Emulator::builder(), |rig @ Rig { emulator, device, .. }| {
        let (kernels, stream, other) = (rig.kernels(), device.stream()?, device.stream()?);
        let (x, y, host) =
            (device.zeroed::<f32>(8)?, device.zeroed::<f32>(8)?, device.pinned_zeroed(8)?);
        let event = device.event(EventFlags::SYNC)?;
        let graph = device.capture(|capture| kernels.add(capture.stream(), &x, &x, &y))?;

        assert_eq!(cost(emulator, || stream.copy(&x, &y)), (2, 0));
        assert_eq!(cost(emulator, || stream.upload(&host, &x)), (2, 0));
        assert_eq!(
            cost(emulator, || stream.record(&event).and_then(|()| other.wait(&event))),
            (4, 0)
        );
        assert_eq!(cost(emulator, || stream.replay(&graph)), (2, 0));
        assert_eq!(
            cost(emulator, || stream.replay(&graph).and_then(|()| stream.synchronize())),
            (4, 0)
        );
        assert_eq!(cost(emulator, || kernels.add(&stream, &x, &y, &stream.scratch(8)?)), (2, 1));
        Ok(())
    });
}

#[test]
fn loop_that_never_synchronizes_stays_in_flat_memory() {
    emulate(Emulator::builder(), |Rig { emulator, device, .. }| {
        let stream = device.stream()?;
        let peak_over = |rounds| -> Result<(usize, isize)> {
            let mut peak = (0, 0);
            for _ in 0..rounds {
                stream.fill(&device.buffer::<u8>(8)?, 0)?;
                peak = (peak.0.max(emulator.live().device_allocations), peak.1.max(heap::bytes()));
            }
            Ok(peak)
        };
        let start = heap::bytes();
        let (blocks, bytes) = peak_over(20_000)?;
        // What is in the queue, and what waits for the next progress event.
        assert!(blocks < 5000 && bytes - start < 4 << 20, "{blocks} blocks, {bytes} bytes");
        assert_eq!(emulator.calls_to("aclrtSynchronizeStream"), 0);
        Ok(())
    });
}

#[test]
fn pipeline_gets_no_waits_or_events_beyond_its_own() {
    let counts = |chunks| {
        let Rig { emulator, device, .. } = Rig::new();
        let kernels = pipeline::common::kernels::Kernels::load(&device).unwrap().unwrap();
        pipeline::stream_chunks(&device, &kernels, chunks).unwrap();
        emulator.call_counts()
    };
    let (short, long) = (counts(4), counts(5));
    let per_chunk = long.iter().map(|(&function, count)| (function, count - short[function]));
    let per_chunk: Vec<_> = per_chunk.filter(|&(_, count)| count > 0).collect();
    let expected = [
        ("aclrtGetCurrentContext", 14),
        ("aclrtLaunchKernelWithArgsArray", 1),
        ("aclrtMemcpyAsync", 2),
        // One after each wait, which alone could miss a failure.
        ("aclrtQueryEventStatus", 2),
        ("aclrtRecordEvent", 3),
        ("aclrtStreamWaitEvent", 4),
        ("aclrtSynchronizeEvent", 2),
    ];
    assert_eq!(per_chunk, expected);
}
