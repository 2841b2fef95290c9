//! Greedy decoding on two devices, each with half of every MLP. An all-reduce sums the halves.
//!
//! Each rank has a thread and runs the same code, eagerly and then as a replayed graph. Both must
//! give the tokens of the whole model on the host.

pub mod common;
mod model;

use std::process::ExitCode;
use std::thread;

use aclrt::collective::{Communicator, Reduction};
use aclrt::{Feature, Runtime, Stream};
use common::Outcome;
use model::{Decoder, Shard, Weights};

const RANKS: usize = 2;
const SEED: u64 = 1;
const PROMPT: &[i32] = &[3, 14];
const TOKENS: usize = 16;

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, TOKENS))
}

/// Generates `rounds` tokens on each rank, and compares them with the host's.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    if runtime.device_count()? < RANKS {
        println!("skipped: needs {RANKS} devices");
        return Ok(());
    }
    // The products that pass this have collectives too.
    if !common::runs_the_model(&runtime.device(0)?) {
        return Ok(());
    }
    let weights = &Weights::seeded(SEED);
    let expected = &model::host::generate(weights, PROMPT, rounds)?;
    println!("host:          {expected:?}");

    // Before any memory is allocated, which some products require.
    let devices = (0..RANKS).map(|index| runtime.device(index));
    let communicators = Communicator::all(&devices.collect::<Result<Vec<_>, _>>()?)?;
    thread::scope(|scope| {
        let start = |communicator| scope.spawn(move || run_rank(communicator, weights, expected));
        let ranks: Vec<_> = communicators.into_iter().map(start).collect();
        ranks.into_iter().try_for_each(|rank| rank.join().map_err(|_| "a rank panicked")?)
    })
}

fn run_rank(communicator: Communicator, weights: &Weights, expected: &[i32]) -> Outcome {
    let stream = communicator.device().stream()?;
    let outcome = decode(&communicator, &stream, weights, expected);
    // After a failure too: only an idle communicator closes, which tells the other rank to stop.
    let drained = stream.synchronize();
    let outcome = outcome.and(drained.map_err(Into::into));
    outcome.inspect_err(|error| eprintln!("rank {}: {error}", communicator.rank()))
}

fn decode(
    communicator: &Communicator,
    stream: &Stream,
    weights: &Weights,
    expected: &[i32],
) -> Outcome {
    let (device, rank, ranks) = (communicator.device(), communicator.rank(), communicator.ranks());
    let decoder = Decoder::new(device, weights, Shard { rank, ranks })?;
    let step = |stream: &Stream| {
        decoder.step(stream, |part| stream.all_reduce(communicator, part, part, Reduction::Sum))
    };

    let tokens = decoder.generate(stream, PROMPT, expected.len(), || step(stream))?;
    println!("rank {rank}, eager: {tokens:?}");
    common::check("eager tokens", &tokens, expected)?;

    if common::supports(device, Feature::Capture, "the graph") {
        let graph = device.capture(|capture| step(capture.stream()))?;
        let tokens = decoder.generate(stream, PROMPT, expected.len(), || stream.replay(&graph))?;
        println!("rank {rank}, graph: {tokens:?}");
        common::check("replayed tokens", &tokens, expected)?;
    }
    Ok(())
}
