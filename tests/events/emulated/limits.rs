//! What each product has, and what happens when it runs out.

use std::thread;
use std::time::Duration;

use aclrt::{
    Comparison, Device, Error, ErrorCode, EventFlags, Exhausted, Feature, Graph, Result, Runtime,
};
use aclrt_emu::{Builder, Emulator, Product};

use crate::common::{Outcome, Rig, emulate};
use crate::support::{SYNC, assert_code};

const SLOTS: usize = 1023;

fn product(product: Product) -> Builder {
    Emulator::builder().product(product)
}

#[track_caller]
fn assert_out_of<T: std::fmt::Debug>(outcome: &Result<T>, wanted: Exhausted) {
    let matches =
        matches!(outcome, Err(Error::OutOfResources { resource, .. }) if *resource == wanted);
    assert!(matches, "{outcome:?}");
}

#[test]
fn each_product_has_its_documented_limits() {
    for (emulated, known, events) in [
        (Product::AtlasInference, aclrt::Product::AtlasInference, 1023),
        (Product::AtlasTraining, aclrt::Product::AtlasTraining, 65_535),
        (Product::Atlas200I500A2, aclrt::Product::Atlas200I500A2, 65_536),
        (Product::AtlasA2, aclrt::Product::AtlasA2, 65_536),
        (Product::AtlasA3, aclrt::Product::AtlasA3, 65_536),
        (Product::Atlas350, aclrt::Product::Atlas350, 65_536),
    ] {
        emulate(product(emulated), |Rig { device, .. }| {
            assert_eq!(device.product(), known);
            assert_eq!(known.max_events(), Some(events));
            assert_eq!(device.available_events()?, events);
            assert_eq!(known.max_streams(), Some(device.available_streams()?));
            Ok(())
        });
    }
}

fn try_feature(runtime: &Runtime, device: &Device, feature: Feature) -> Result<()> {
    let (stream, minute) = (device.stream()?, Duration::from_secs(60));
    match feature {
        Feature::IpcEvents => device.event(EventFlags::IPC).map(drop),
        Feature::CrossDeviceWait => stream.wait(&runtime.device(1)?.event(SYNC)?),
        Feature::WaitTimeout => {
            let notify = device.notify()?;
            stream.record_notify(&notify)?;
            stream.wait_notify_timeout(&notify, minute)?;
            stream.wait_timeout(&device.event(SYNC)?, minute)
        }
        Feature::DefaultWaitTimeout => runtime.set_wait_timeout(Some(minute)),
        Feature::ValueOperations => stream.wait_value(&device.zeroed(1)?, Comparison::Equal, 0),
        Feature::StreamAbort => stream.abort(),
        other => unreachable!("{other:?}"),
    }
}

#[test]
fn what_a_product_lacks_is_unsupported_and_never_ignored() {
    let recent = [Product::AtlasA2, Product::AtlasA3, Product::Atlas350];
    for &emulated in Product::ALL {
        emulate(product(emulated), |rig| {
            for (feature, on_edge) in [
                (Feature::IpcEvents, false),
                (Feature::CrossDeviceWait, false),
                (Feature::WaitTimeout, true),
                (Feature::DefaultWaitTimeout, true),
                (Feature::ValueOperations, false),
                (Feature::StreamAbort, false),
            ] {
                let has =
                    recent.contains(&emulated) || (on_edge && emulated == Product::Atlas200I500A2);
                let has =
                    has && (emulated, feature) != (Product::Atlas350, Feature::CrossDeviceWait);
                assert_eq!(rig.device.supports(feature), has);
                match try_feature(&rig.runtime, &rig.device, feature) {
                    Ok(()) if has => {}
                    Err(Error::Unsupported { .. }) if !has => {}
                    other => panic!("{feature:?} on {emulated:?}: {other:?}"),
                }
            }
            Ok(())
        });
    }
}

#[test]
fn hundred_thousand_events_share_1023_slots() {
    emulate(product(Product::AtlasInference), |Rig { device, .. }| {
        let events = (0..100_000).map(|_| device.event(SYNC));
        let events = events.collect::<Result<Vec<_>>>()?;
        assert_eq!(device.available_events()?, SLOTS);
        let (recorder, waiter) = (device.stream()?, device.stream()?);
        for event in &events {
            recorder.record(event)?;
            waiter.wait(event)?;
        }
        device.synchronize()?;
        assert_eq!(device.available_events()?, SLOTS);
        Ok(())
    });
}

#[test]
fn slot_is_held_until_the_record_and_its_waits_have_finished() {
    emulate(product(Product::AtlasInference), |rig| {
        let (recorder, waiter) = (rig.device.stream()?, rig.device.stream()?);
        let (event, timer) = (rig.device.event(SYNC)?, rig.device.event(EventFlags::TIME_LINE)?);
        let held_record = rig.emulator.pause(recorder.as_raw());
        let held_wait = rig.emulator.pause(waiter.as_raw());
        recorder.record(&timer)?;
        recorder.record(&event)?;
        waiter.wait(&event)?;
        assert_eq!(rig.device.available_events()?, SLOTS - 1);
        drop(held_record);
        recorder.synchronize()?;
        assert_eq!(rig.device.available_events()?, SLOTS - 1);
        drop(held_wait);
        waiter.synchronize()?;
        assert_eq!(rig.device.available_events()?, SLOTS);
        Ok(())
    });
}

#[test]
fn record_at_the_limit_waits_for_a_release() {
    emulate(product(Product::AtlasInference), |rig| {
        let (stream, event) = (rig.device.stream()?, rig.device.event(SYNC)?);
        let pause = rig.emulator.pause(stream.as_raw());
        (0..SLOTS).try_for_each(|_| stream.record(&event))?;
        thread::scope(|scope| {
            let one_more = scope.spawn(|| stream.record(&event));
            assert_eq!(rig.emulator.wait_until_blocked(), "aclrtRecordEvent");
            drop(pause);
            one_more.join().unwrap()
        })?;
        Ok(event.synchronize()?)
    });
}

#[test]
fn record_at_the_limit_fails_if_no_release_comes() {
    let impatient = product(Product::AtlasInference).stall_timeout(Duration::from_millis(300));
    emulate(impatient, |Rig { device, .. }| {
        let latches = (0..SLOTS).map(|_| device.resettable_event(SYNC));
        let mut latches = latches.collect::<Result<Vec<_>>>()?;
        assert_out_of(&device.resettable_event(SYNC), Exhausted::Events);
        let (stream, event) = (device.stream()?, device.event(SYNC)?);
        let recorded = stream.record(&event);
        assert_out_of(&recorded, Exhausted::Events);
        assert_code(recorded, ErrorCode::new(207_007));
        // The runtime would skip this wait.
        crate::common::assert_refused(stream.wait(&event), "record it again");

        latches.pop();
        stream.record(&event)?;
        Ok(event.synchronize()?)
    });
}

#[test]
fn running_out_of_streams_or_notifies_is_an_error_to_match_on() {
    emulate(product(Product::Atlas200I500A2), |Rig { device, .. }| {
        let streams: Vec<_> = (0..).map_while(|_| device.stream().ok()).collect();
        let notifies: Vec<_> = (0..).map_while(|_| device.notify().ok()).collect();
        assert_eq!(Some(streams.len()), device.product().max_streams());
        assert_eq!(Some(notifies.len()), device.product().max_notifies());
        assert_out_of(&device.stream(), Exhausted::Streams);
        assert_out_of(&device.notify(), Exhausted::Notifies);
        drop((streams, notifies));
        Ok(device.stream()?.record_notify(&device.notify()?)?)
    });
}

#[test]
fn graphs_use_up_the_slots_and_dropping_one_returns_its_share() {
    const LAYERS: usize = 50;
    emulate(product(Product::AtlasInference), |Rig { device, .. }| {
        let (stream, event) = (device.stream()?, device.event(SYNC)?);
        let output = device.zeroed::<u8>(64)?;
        let capture = || -> Result<Graph> {
            device.capture(|capture| {
                let (main, side) = (capture.stream(), capture.fork()?);
                for layer in 1..=LAYERS {
                    for (from, to) in [(main, side), (side, main)] {
                        from.fill(&output, layer as u8)?;
                        from.record(&event)?;
                        to.wait(&event)?;
                    }
                }
                Ok(())
            })
        };
        let mut graphs = vec![capture()?];
        let share = SLOTS - device.available_events()?;
        assert!(share <= 2 * LAYERS + 2, "one per record, fork and join, got {share}");
        graphs.extend((0..).map_while(|_| capture().ok()));
        assert_eq!(graphs.len(), SLOTS / share);
        assert_out_of(&capture(), Exhausted::Events);
        assert_eq!(device.available_events()?, SLOTS % share);

        stream.replay(&graphs[0])?;
        assert_eq!(output.to_vec()?, [LAYERS as u8; 64]);
        graphs.pop();
        Ok(stream.replay(&capture()?)?)
    });
}

#[test]
fn buffers_and_launches_spend_no_events() {
    fn launch_many(rig: &Rig) -> Outcome {
        let (kernels, stream) = (rig.kernels(), rig.device.stream()?);
        let buffers = (0..100).map(|_| rig.device.zeroed::<f32>(8));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let _pause = rig.emulator.pause(stream.as_raw());
        buffers.iter().try_for_each(|x| kernels.add(&stream, x, x, x))?;
        assert_eq!(rig.emulator.live().events, 0);
        assert_eq!(rig.device.available_events()?, SLOTS);
        Ok(())
    }
    emulate(Emulator::builder().event_limit(SLOTS), launch_many);
}
