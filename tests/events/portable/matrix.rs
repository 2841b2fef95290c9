//! Every kind of event with every operation. `docs/events.md` shows the same table.

use std::time::Duration;

use aclrt::{
    Device, Error, Event, EventFlags, Feature, Product, RecordFlag, ResettableEvent, Result,
    Stream, WaitFlag,
};

use crate::common::{self, Outcome};
use crate::support::{Gate, SYNC};

const PROGRESS: EventFlags = EventFlags::CAPTURE_STREAM_PROGRESS;
const TIME: EventFlags = EventFlags::TIME_LINE;
const LONG: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Family {
    Ex,
    Resettable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Record,
    Wait,
    WaitTimeout,
    Query,
    Synchronize,
    SynchronizeTimeout,
    Elapsed,
    Timestamp,
    Id,
    Reset,
    QueryWaits,
    Export,
    Await,
    Capture,
    ExternalRecord,
    ExternalWait,
}

use Operation::*;

#[rustfmt::skip]
const COLUMNS: [Operation; 16] = [
    Record, Wait, WaitTimeout, Query, Synchronize, SynchronizeTimeout, Elapsed, Timestamp, Id,
    Reset, QueryWaits, Export, Await, Capture, ExternalRecord, ExternalWait,
];

/// `y` works, `n` is refused with a reason, `-` is a method that the type lacks, and `?` is the
/// runtime's to decide.
#[rustfmt::skip]
fn rows() -> [(Family, EventFlags, &'static str); 17] {
    use Family::*;
    [
        //                                        R W T Q S T E T I R Q E A C X X
        (Ex, SYNC,                               "y y y y y y n n y - - n y y y y"),
        (Ex, SYNC | PROGRESS,                    "y y y y y y n n y - - n y y n n"),
        (Ex, SYNC | TIME,                        "y y y y y y y y y - - n y y n n"),
        (Ex, SYNC | PROGRESS | TIME,             "y y y y y y y y y - - n y y n n"),
        (Ex, PROGRESS,                           "y n n y y y n n ? - - n n n n n"),
        (Ex, TIME,                               "y n n y y y y y ? - - n n n n n"),
        (Ex, PROGRESS | TIME,                    "y n n y y y y y ? - - n n n n n"),
        (Ex, EventFlags::IPC,                    "y y n y y y n n n - - y y n n n"),
        (Resettable, SYNC,                       "y y y y y y n n y y y - - n - -"),
        (Resettable, SYNC | PROGRESS,            "y y y y y y n n y y y - - n - -"),
        (Resettable, SYNC | TIME,                "y y y y y y y y y y y - - n - -"),
        (Resettable, SYNC | PROGRESS | TIME,     "y y y y y y y y y y y - - n - -"),
        (Resettable, PROGRESS,                   "y n n y y y n n ? n n - - n - -"),
        (Resettable, TIME,                       "y n n y y y y y ? n n - - n - -"),
        (Resettable, PROGRESS | TIME,            "y n n y y y y y ? n n - - n - -"),
        (Resettable, EventFlags::EXTERNAL,       "y y y n n n n n y y n - - y - -"),
        (Resettable, EventFlags::DEVICE_USE_ONLY,"n n n n n n n n y n n - - n - -"),
    ]
}

/// The operations that both families have under the same names, each on a fresh event.
macro_rules! shared {
    ($operation:expr, $event:expr, $stream:expr) => {{
        let (event, stream) = ($event, $stream);
        // An event that refuses records must still answer the operation itself.
        let recorded = || match event.flags() {
            EventFlags::DEVICE_USE_ONLY => Ok(()),
            _ => stream.record(event),
        };
        match $operation {
            Record => Some(stream.record(event)),
            Wait => Some(recorded().and_then(|()| stream.device().stream()?.wait(event))),
            WaitTimeout => {
                Some(recorded().and_then(|()| stream.device().stream()?.wait_timeout(event, LONG)))
            }
            Query => Some(recorded().and_then(|()| event.query().map(drop))),
            Synchronize => Some(recorded().and_then(|()| event.synchronize())),
            SynchronizeTimeout => Some(recorded().and_then(|()| event.synchronize_timeout(LONG))),
            Elapsed => Some(recorded().and_then(|()| event.elapsed_since(event).map(drop))),
            Timestamp => Some(recorded().and_then(|()| event.timestamp().map(drop))),
            Id => Some(Gate::hold(stream).and_then(|_gate| {
                recorded()?;
                event.id().map(drop)
            })),
            Capture => Some(captured(stream, |inside| inside.record(event))),
            _ => None,
        }
    }};
}

/// Captures `work`, after a fill so that the graph is not empty.
fn captured(stream: &Stream, work: impl FnOnce(&Stream) -> Result<()>) -> Result<()> {
    let buffer = stream.device().buffer::<u8>(64)?;
    let graph = stream.device().capture(|capture| {
        capture.stream().fill(&buffer, 0)?;
        work(capture.stream())
    });
    graph.map(drop)
}

fn on_event(operation: Operation, event: &Event, stream: &Stream) -> Option<Result<()>> {
    Some(match operation {
        Export => event.export().map(drop),
        Await => stream.record(event).and_then(|()| pollster::block_on(event.completion())),
        ExternalRecord => captured(stream, |on| on.record_with(event, RecordFlag::External)),
        ExternalWait => captured(stream, |on| on.wait_with(event, WaitFlag::External)),
        _ => return shared!(operation, event, stream),
    })
}

fn on_latch(operation: Operation, event: &ResettableEvent, stream: &Stream) -> Option<Result<()>> {
    Some(match operation {
        Reset => stream.reset(event),
        QueryWaits => event.query_waits().map(drop),
        _ => return shared!(operation, event, stream),
    })
}

fn is_available(device: &Device, flags: EventFlags) -> bool {
    let old = [Product::AtlasTraining, Product::Atlas200I500A2].contains(&device.product());
    match flags {
        EventFlags::IPC => device.supports(Feature::IpcEvents),
        EventFlags::DEVICE_USE_ONLY => !old,
        _ => true,
    }
}

fn feature_of(operation: Operation) -> Option<Feature> {
    match operation {
        WaitTimeout => Some(Feature::WaitTimeout),
        Capture => Some(Feature::Capture),
        ExternalRecord | ExternalWait => Some(Feature::ExternalEvents),
        _ => None,
    }
}

#[test]
#[serial_test::serial]
fn every_kind_of_event_allows_exactly_its_operations() -> Outcome {
    let device = common::device();
    let stream = device.stream()?;
    for (family, flags, cells) in rows() {
        if !is_available(&device, flags) {
            continue;
        }
        assert_eq!(cells.split(' ').count(), COLUMNS.len());
        for (operation, cell) in COLUMNS.into_iter().zip(cells.split(' ')) {
            let outcome = match family {
                Family::Ex => on_event(operation, &device.event(flags)?, &stream),
                Family::Resettable => {
                    on_latch(operation, &device.resettable_event(flags)?, &stream)
                }
            };
            let lacking = feature_of(operation).is_some_and(|feature| !device.supports(feature));
            let as_stated = match (cell, &outcome) {
                ("-", None) => true,
                (_, Some(Err(Error::Unsupported { .. }))) => lacking,
                ("y" | "?", Some(Ok(()))) => !lacking,
                ("n", Some(Err(Error::InvalidUse(_)))) => true,
                ("?", Some(Err(Error::Runtime(_)))) => true,
                _ => false,
            };
            assert!(
                as_stated,
                "{operation:?} on {family:?} {flags:?} should be `{cell}`, got {outcome:?}"
            );
            stream.synchronize()?;
        }
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn only_the_listed_flag_combinations_can_be_created() {
    let device = common::device();
    for flags in (0..=0x80).map(EventFlags::from_bits_retain) {
        for (family, made) in [
            (Family::Ex, device.event(flags).map(|event| event.flags())),
            (Family::Resettable, device.resettable_event(flags).map(|event| event.flags())),
        ] {
            let listed = rows().iter().any(|row| (row.0, row.1) == (family, flags));
            let as_stated = match &made {
                Ok(kept) => listed && *kept == flags,
                Err(Error::Unsupported { .. }) => listed && !is_available(&device, flags),
                Err(Error::InvalidUse(rule)) => !listed && rule.contains("one or more of SYNC"),
                Err(_) => false,
            };
            assert!(as_stated, "{family:?} {flags:?}: {made:?}");
        }
    }
}
