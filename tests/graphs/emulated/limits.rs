//! Running out of streams and events, and what each product and release lacks.

use std::collections::HashSet;

use aclrt::{
    Device, Error, EventFlags, Exhausted, Feature, Graph, JsonDetail, RecordFlag, Result, WaitFlag,
};
use aclrt_emu::{Emulator, Product, Release};

use crate::assert_device_works;
use crate::common::{Rig, emulate};

fn forked(device: &Device) -> Result<Graph> {
    device.capture(|capture| capture.fork().map(drop))
}

/// Captures until `wanted` runs out, checks the aftermath, and gives the number of graphs made
/// and the call that failed.
fn exhaust(rig: &Rig, wanted: Exhausted) -> Result<(usize, &'static str)> {
    let (stream, mut graphs) = (rig.device.stream()?, Vec::new());
    let failure = loop {
        let before = rig.emulator.live();
        match forked(&rig.device) {
            Ok(graph) => graphs.push(graph),
            Err(Error::OutOfResources { resource, failure, .. }) => {
                assert_eq!((resource, rig.emulator.live()), (wanted, before));
                break failure;
            }
            Err(other) => panic!("{other}"),
        }
    };
    assert!(!failure.message.is_empty());
    graphs.iter().try_for_each(|graph| stream.replay(graph))?;
    stream.synchronize()?;
    let made = graphs.len();
    graphs.pop();
    assert_device_works(&rig.device)?;
    Ok((made, failure.function))
}

#[test]
fn running_out_of_events_is_recognised_and_a_dropped_graph_returns_them() {
    emulate(Emulator::builder().product(Product::AtlasInference).event_limit(101), |rig| {
        // One event for the fork and one for the join, and no other.
        assert_eq!(exhaust(rig, Exhausted::Events)?.0, 50);
        Ok(())
    });
}

#[test]
fn running_out_of_streams_is_recognised_wherever_it_happens() {
    let mut failed = HashSet::new();
    for limit in 12..16 {
        emulate(Emulator::builder().stream_limit(limit), |rig| {
            failed.insert(exhaust(rig, Exhausted::Streams)?.1);
            Ok(())
        });
    }
    assert!(failed.contains("aclrtStreamWaitEventWithTimeout"), "{failed:?}");

    // With room for the capture's own stream alone, it is the beginning that fails.
    emulate(Emulator::builder().stream_limit(8), |rig| {
        let mut streams: Vec<_> = std::iter::from_fn(|| rig.device.stream().ok()).collect();
        streams.pop();
        let outcome = forked(&rig.device);
        let Err(Error::OutOfResources { resource, failure, .. }) = outcome else {
            panic!("{outcome:?}")
        };
        assert_eq!((resource, failure.function), (Exhausted::Streams, "aclmdlRICaptureBegin"));
        streams.clear();
        Ok(assert_device_works(&rig.device)?)
    });
}

#[track_caller]
fn assert_available<T: std::fmt::Debug>(outcome: Result<T>, available: bool) {
    match outcome {
        Ok(_) if available => {}
        Err(Error::Unsupported { .. }) if !available => {}
        other => panic!("available: {available}, but got {other:?}"),
    }
}

fn check_features(rig: &Rig, product: Product, release: Release, older_driver: bool) -> Result<()> {
    let device = &rig.device;
    let captures = !matches!(product, Product::AtlasTraining | Product::Atlas200I500A2)
        && (product != Product::AtlasInference || release >= Release::V9_0);
    let recent = captures && product != Product::AtlasInference;
    assert_eq!(device.supports(Feature::Capture), captures);
    assert_available(forked(device), captures);
    if !captures {
        return Ok(());
    }
    let inspects = recent && !older_driver && release >= Release::V9_1;
    let crosses = recent && release >= Release::V9_2;
    let graph = device.capture(|capture| {
        let (stream, event) = (capture.stream(), || device.event(EventFlags::SYNC));
        assert_available(stream.wait_with(&event()?, WaitFlag::External), crosses);
        assert_available(stream.record_with(&event()?, RecordFlag::External), crosses);
        capture.task_group(stream, |_| Ok(())).map(drop)
    })?;
    assert_available(graph.tasks(), inspects);
    assert_available(graph.to_dot(), inspects);
    assert_available(graph.id(), release >= Release::V9_1);
    graph.set_name("any")?;
    graph.to_json(JsonDetail::Summary)?;
    device.stream()?.replay(&graph)?;
    assert_device_works(device)
}

#[test]
fn missing_features_are_unsupported_and_plain_capture_still_works() {
    for &product in Product::ALL {
        for &release in Release::ALL {
            for older in [false, true] {
                println!("{product:?}, {release:?}, older driver: {older}");
                let settings =
                    Emulator::builder().product(product).release(release).older_driver(older);
                emulate(settings, |rig| Ok(check_features(rig, product, release, older)?));
            }
        }
    }
}
