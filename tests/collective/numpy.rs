//! Each collective against NumPy's results, which `fixtures/collectives.py` stored.

use aclrt::collective::{Element, Reduction};
use aclrt::{Error, Product, Result, Runtime};
use aclrt_emu::Emulator;
use serde_json::Value;

use crate::common::fixtures::{Stored, int, items, with_type};
use crate::common::{self, Outcome};
use crate::{Rank, on_each};

fn reduction(case: &Value) -> Reduction {
    let all = [Reduction::Sum, Reduction::Product, Reduction::Max, Reduction::Min];
    let named = |reduction: &Reduction| case["reduction"] == format!("{reduction:?}");
    all.into_iter().find(named).unwrap()
}

fn play<T: Stored + Element>(rank: &Rank, case: &Value) -> Result<()> {
    let Rank { communicator, stream } = rank;
    let (own, ranks) = (communicator.rank(), communicator.ranks());
    let values =
        |side: &str| -> Vec<T> { items(&case[side][own]["values"]).iter().map(T::parse).collect() };
    let (from, expected) = (stream.device().buffer_from(&values("inputs"))?, values("outputs"));
    let to = stream.device().buffer_from(&vec![T::parse(&99.into()); expected.len()])?;
    match case["operator"].as_str().unwrap() {
        "all_reduce" => stream.all_reduce(communicator, &from, &to, reduction(case))?,
        "reduce_scatter" => stream.reduce_scatter(communicator, &from, &to, reduction(case))?,
        "all_gather" => stream.all_gather(communicator, &from, &to)?,
        "all_to_all" => stream.all_to_all(communicator, &from, &to)?,
        "broadcast" => {
            stream.copy(&from, &to)?;
            stream.broadcast(communicator, &to, int(&case["root"]) as usize)?;
        }
        "ring" if own == 0 => {
            stream.send(communicator, &from, 1)?;
            stream.receive(communicator, &to, ranks - 1)?;
        }
        "ring" => {
            stream.receive(communicator, &to, own - 1)?;
            stream.send(communicator, &from, (own + 1) % ranks)?;
        }
        _ => panic!("malformed case {case}"),
    }
    stream.synchronize()?;
    assert_eq!(to.to_vec()?, expected, "rank {own} of {case}");
    assert_eq!(from.to_vec()?, values("inputs"), "rank {own} of {case}");
    Ok(())
}

pub fn play_cases(runtime: &Runtime, count: usize) -> Outcome {
    let ranks = Rank::group(runtime, count)?;
    let product = ranks[0].stream.device().product();
    let is_older = matches!(product, Product::AtlasInference | Product::AtlasTraining);
    let mut cases: Vec<Value> = serde_json::from_str(include_str!("fixtures/collectives.json"))?;
    cases.retain(|case| items(&case["inputs"]).len() == count);
    assert!(!cases.is_empty());
    for case in &cases {
        match on_each(&ranks, |rank| with_type!(case["inputs"][0], play(rank, case))) {
            Err(error @ Error::Unsupported { .. }) if is_older => println!("skipped: {error}"),
            played => drop(played.map_err(|error| format!("{error} for {case}"))?),
        }
    }
    Ok(())
}

#[test]
fn three_emulated_ranks_match_numpy() {
    common::emulate(Emulator::builder().devices(3), |rig| play_cases(&rig.runtime, 3));
}
