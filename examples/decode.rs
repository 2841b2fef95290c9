//! Greedy decoding with CANN's operators: eagerly, as a replayed graph, and on the host.
//!
//! The model is in `model/`. The same function queues a step and, inside a capture, records it.

pub mod common;
mod model;

use std::process::ExitCode;

use aclrt::{Feature, Runtime, Stream};
use common::Outcome;
use model::{Decoder, Shard, Weights};

const SEED: u64 = 1;
const PROMPT: &[i32] = &[3, 14];
const TOKENS: usize = 16;

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, TOKENS))
}

/// Generates `rounds` tokens in each way, and compares them.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let weights = Weights::seeded(SEED);
    let expected = model::host::generate(&weights, PROMPT, rounds)?;
    println!("host:  {expected:?}");

    let device = runtime.device(0)?;
    if !common::runs_the_model(&device) {
        return Ok(());
    }
    let stream = device.stream()?;
    let decoder = Decoder::new(&device, &weights, Shard::WHOLE)?;
    // This device has the whole MLP, so there is nothing to sum.
    let step = |stream: &Stream| decoder.step(stream, |_| Ok(()));

    let tokens = decoder.generate(&stream, PROMPT, rounds, || step(&stream))?;
    println!("eager: {tokens:?}");
    common::check("eager tokens", &tokens, &expected)?;

    if common::supports(&device, Feature::Capture, "the graph") {
        let graph = device.capture(|capture| step(capture.stream()))?;
        let tokens = decoder.generate(&stream, PROMPT, rounds, || stream.replay(&graph))?;
        println!("graph: {tokens:?}");
        common::check("replayed tokens", &tokens, &expected)?;
    }
    Ok(())
}
