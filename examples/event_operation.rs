//! Runs two lists of steps on two streams and joins them with ATB's `EventOperation`.

pub mod common;

use std::process::ExitCode;
use std::time::Duration;

use aclrt::{
    DeviceBuffer, EventFlags, EventOperation, EventOperationKind, Feature, Runtime, Stream,
};
use common::Outcome;

const ROUNDS: usize = 100;
const LEN: usize = 1024;

/// One node of an engine's operation graph.
enum Step<'a> {
    Event(&'a EventOperation),
    Fill(&'a DeviceBuffer<u8>, u8),
    Copy(&'a DeviceBuffer<u8>, &'a DeviceBuffer<u8>),
}

fn execute(steps: &[Step<'_>], stream: &Stream) -> aclrt::Result<()> {
    steps.iter().try_for_each(|step| match *step {
        Step::Event(operation) => operation.execute(stream),
        Step::Fill(buffer, value) => stream.fill(buffer, value),
        Step::Copy(from, to) => stream.copy(from, to),
    })
}

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, ROUNDS))
}

/// Runs the example for this many rounds.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;
    if common::supports(&device, Feature::DefaultWaitTimeout, "the wait timeout") {
        // A wait that nobody records then ends in an error.
        runtime.set_wait_timeout(Some(Duration::from_secs(60)))?;
    }
    let (compute, communicate) = (device.stream()?, device.stream()?);
    let (activations, sent) = (device.buffer::<u8>(LEN)?, device.buffer(rounds * LEN)?);
    let computed = device.resettable_event(EventFlags::SYNC)?;
    let consumed = device.resettable_event(EventFlags::SYNC)?;

    let record_computed = EventOperation::record(&computed);
    let wait_computed = EventOperation::wait(&computed);
    let record_consumed = EventOperation::record(&consumed);
    // The first round has no earlier one to wait for.
    let mut wait_consumed = EventOperation::default();

    for round in 0..rounds {
        let layer = [
            Step::Event(&wait_consumed),
            Step::Fill(&activations, round as u8),
            Step::Event(&record_computed),
        ];
        let slot = sent.slice(round * LEN..(round + 1) * LEN)?;
        let send = [
            Step::Event(&wait_computed),
            Step::Copy(&activations, &slot),
            Step::Event(&record_consumed),
        ];
        // The other order works too. In this one, an error leaves no wait without its record.
        execute(&layer, &compute)?;
        execute(&send, &communicate)?;

        wait_consumed.set_event(Some(&consumed));
        wait_consumed.set_kind(EventOperationKind::Wait);
    }
    compute.synchronize()?;
    communicate.synchronize()?;

    let expected: Vec<_> = (0..rounds).flat_map(|round| [round as u8; LEN]).collect();
    common::check("sent", &sent.to_vec()?, &expected)?;
    println!("two events served {rounds} rounds");
    Ok(())
}
