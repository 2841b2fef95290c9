//! Orders two streams with events, times the work, and shows the other ways to order streams.

pub mod common;

use std::process::ExitCode;

use aclrt::{Comparison, Device, EventFlags, Feature, Runtime, Stream};
use common::Outcome;

const ROUNDS: usize = 100;
const LEN: usize = 4096;

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, ROUNDS))
}

/// Runs the example for this many rounds.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;
    let (product, free) = (device.product(), device.available_events()?);
    println!("{product}: {free} event slots free");
    let (producer, consumer) = (device.stream()?, device.stream()?);
    hand_over_with_events(&device, &producer, &consumer, rounds)?;

    let notify = device.notify()?;
    hand_over("a notify", &producer, &consumer, || {
        producer.record_notify(&notify)?;
        consumer.wait_notify(&notify)
    })?;

    if common::supports(&device, Feature::ValueOperations, "the value wait") {
        let word = device.zeroed::<u64>(1)?;
        hand_over("a word of memory", &producer, &consumer, || {
            producer.write_value(&word, 1)?;
            consumer.wait_value(&word, Comparison::AtLeast, 1)
        })?;
    }
    Ok(())
}

/// The producer fills one buffer again and again, and the consumer keeps a copy of each filling.
fn hand_over_with_events(
    device: &Device,
    producer: &Stream,
    consumer: &Stream,
    rounds: usize,
) -> Outcome {
    let (shared, copies) = (device.buffer::<u8>(LEN)?, device.buffer(rounds * LEN)?);
    let filled = device.event(EventFlags::SYNC)?;
    let copied = device.event(EventFlags::SYNC)?;
    let start = device.event(EventFlags::TIME_LINE)?;
    let end = device.event(EventFlags::TIME_LINE)?;

    consumer.record(&start)?;
    for round in 0..rounds {
        // In the first round `copied` has no record, so this waits for nothing.
        producer.wait(&copied)?;
        producer.fill(&shared, round as u8)?;
        producer.record(&filled)?;

        consumer.wait(&filled)?;
        consumer.copy(&shared, &copies.slice(round * LEN..(round + 1) * LEN)?)?;
        consumer.record(&copied)?;
    }
    consumer.record(&end)?;
    let elapsed = end.elapsed_since(&start)?;
    // An event says that work has ended. Only its stream says that it succeeded.
    producer.synchronize()?;
    consumer.synchronize()?;

    let expected: Vec<_> = (0..rounds).flat_map(|round| [round as u8; LEN]).collect();
    common::check("copies", &copies.to_vec()?, &expected)?;
    println!("handed over {rounds} buffers with two events in {elapsed:?}");
    Ok(())
}

/// Hands over one buffer, with `order` between the producer's work and the consumer's.
fn hand_over(
    means: &str,
    producer: &Stream,
    consumer: &Stream,
    order: impl FnOnce() -> aclrt::Result<()>,
) -> Outcome {
    let device = producer.device();
    let (shared, copy) = (device.buffer::<u8>(LEN)?, device.buffer(LEN)?);
    producer.fill(&shared, 7)?;
    order()?;
    consumer.copy(&shared, &copy)?;
    producer.synchronize()?;
    common::check(means, &copy.to_vec()?, &[7; LEN])?;
    println!("handed over a buffer with {means}");
    Ok(())
}
