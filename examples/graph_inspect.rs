//! Lists the tasks of a graph with two streams, and draws it.
//!
//! `cargo run --example graph_inspect -- graph.dot` writes the drawing to that file, for
//! `dot -Tsvg graph.dot`. Without an argument, it is printed.

pub mod common;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use aclrt::{Error, EventFlags, Feature, RecordFlag, Runtime, TaskParams};
use common::Outcome;
use common::kernels::Kernels;

const REPLAYS: usize = 1;

fn main() -> ExitCode {
    common::main(|runtime| match env::args_os().nth(1) {
        Some(path) => inspect(runtime, REPLAYS, Some(path.as_ref())),
        None => run(runtime, REPLAYS),
    })
}

/// Prints the tasks and the drawing, and checks `rounds` replays.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    inspect(runtime, rounds, None)
}

pub(crate) fn inspect(runtime: &Runtime, replays: usize, drawing: Option<&Path>) -> Outcome {
    let device = runtime.device(0)?;
    if !common::supports(&device, Feature::TaskInspection, "the example") {
        return Ok(());
    }
    let Some(kernels) = Kernels::load(&device)? else {
        return Ok(());
    };
    let x = device.buffer_from(&[1.0; 64])?;
    let (left, right) = (device.zeroed(64)?, device.zeroed(64)?);
    let (joined, done) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    let external = common::supports(&device, Feature::ExternalEvents, "the external record");

    let captured = device.capture(|capture| {
        let (main, side) = (capture.stream(), capture.fork()?);
        kernels.scale(main, &x, &left, 2.0)?;
        kernels.scale(side, &x, &right, 3.0)?;
        side.record(&joined)?;
        main.wait(&joined)?;
        kernels.add(main, &left, &right, &left)?;
        if external {
            main.record_with(&done, RecordFlag::External)?;
        }
        Ok(())
    });
    let (graph, streams) =
        match captured.and_then(|graph| graph.streams().map(|streams| (graph, streams))) {
            // An old driver can refuse what the product and the release have.
            Err(error @ Error::Unsupported { .. }) => {
                println!("skipped the example: {error}");
                return Ok(());
            }
            listed => listed?,
        };
    graph.set_name("2x + 3x")?;

    println!("graph {} ({})", graph.id()?, graph.name()?);
    for (index, tasks) in streams.iter().enumerate() {
        println!("stream {index}");
        for task in tasks {
            println!("  {:2}: {}", task.sequence(), describe(task.params()?));
        }
    }
    let dot = graph.to_dot()?;
    match drawing {
        Some(path) => {
            fs::write(path, dot)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            println!("wrote {}", path.display());
        }
        None => print!("{dot}"),
    }

    let stream = device.stream()?;
    for _ in 0..replays {
        stream.replay(&graph)?;
        stream.synchronize()?;
        common::check("2x + 3x", &left.to_vec()?, &[5.0; 64])?;
    }
    Ok(())
}

fn describe(params: TaskParams) -> String {
    match params {
        TaskParams::Kernel(kernel) => format!("launch {} on {} blocks", kernel.name, kernel.blocks),
        TaskParams::EventRecord(record) => {
            let (flags, flag) = (record.event_flags, record.record_flag);
            format!("record {:x?} with {flags:?} and RecordFlag::{flag:?}", record.event)
        }
        TaskParams::EventWait(wait) => format!("wait for {:x?}", wait.event),
        TaskParams::EventReset(reset) => format!("reset {:x?}", reset.event),
        other => format!("{other:?}"),
    }
}
