//! How much the pool holds, against what a program needs.

use aclrt::{Result, Stream};
use aclrt_emu::Emulator;

use self::shapes::{Pattern, SLOTS, Step};
use crate::MIB;
use crate::common::{Rig, emulate};

#[path = "../../common/patterns.rs"]
mod shapes;

/// Gives the most that was held. Work runs only when its stream is synchronized.
fn play(rig: &Rig, pattern: &Pattern, streams: &[Stream]) -> Result<usize> {
    let pause = |stream: &Stream| Some(rig.emulator.pause(stream.as_raw()));
    let mut pauses: Vec<_> = streams.iter().map(pause).collect();
    let (mut slots, mut most) = ([const { None }; SLOTS], 0);
    for (index, &step) in pattern.steps.iter().enumerate() {
        match step {
            Step::Take { slot, stream, bytes } => {
                let buffer = streams[stream].scratch::<u8>(bytes)?;
                // A queue holds only so many tasks.
                if index < 1000 || pattern.name != "prefill" {
                    streams[stream].fill(&buffer.slice(bytes - 1..)?, 0)?;
                }
                slots[slot] = Some(buffer);
                most = most.max(rig.device.memory().map(|it| it.total - it.free)?);
            }
            Step::Drop { slot } => slots[slot] = None,
            Step::Synchronize { stream } => {
                pauses[stream] = None;
                streams[stream].synchronize()?;
                pauses[stream] = pause(&streams[stream]);
            }
        }
    }
    Ok(most)
}

#[test]
fn the_pool_holds_little_more_than_is_needed_and_then_stops_growing() {
    for pattern in shapes::all(1) {
        emulate(Emulator::builder(), |rig| {
            let streams = (0..pattern.streams).map(|_| rig.device.stream());
            let streams = streams.collect::<Result<Vec<_>>>()?;
            let (held, peak) = (play(rig, &pattern, &streams)?, pattern.peak());
            let limit = match pattern.name {
                "prefill" => peak + peak / 4,
                _ => peak + peak / 2 + pattern.streams * 2 * MIB,
            };
            assert!(held <= limit, "{}: {held} bytes for a peak of {peak}", pattern.name);
            if pattern.name == "prefill" {
                let mapped = rig.emulator.calls_to("aclrtMapMem");
                play(rig, &pattern, &streams)?;
                assert_eq!(rig.emulator.calls_to("aclrtMapMem"), mapped);
            }
            Ok(())
        });
    }
}

#[test]
fn holes_that_nothing_fits_are_given_back() {
    emulate(Emulator::builder(), |rig| {
        let (stream, mut pins) = (rig.device.stream()?, Vec::new());
        for step in 1..=16 {
            let _large = stream.scratch::<u8>(step * 64 * MIB)?;
            // Only the end of the pool has room for it.
            pins.push(stream.scratch::<u8>(2 * MIB + step * 512)?);
            let (held, peak) = (rig.emulator.live().device_bytes, rig.device.pool().usage().peak);
            assert!(held <= peak + peak / 2 + 2 * MIB, "{held} bytes for a peak of {peak}");
        }
        Ok(())
    });
}
