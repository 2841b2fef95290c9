//! What the examples have in common: choosing a runtime, checking results, and their kernels.

#![allow(dead_code, reason = "each example uses a part")]

pub mod kernels;

use std::error::Error;
use std::fmt;
use std::process::ExitCode;

use aclrt::{Device, Feature, Product, Runtime};

/// The result of an example, or of a step of one.
pub type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// Runs `example` on CANN if it is installed and otherwise on the emulator, and says which.
pub fn main(example: impl FnOnce(&Runtime) -> Outcome) -> ExitCode {
    let run = || -> Outcome {
        let runtime = aclrt_emu::runtime()?;
        println!("runtime: {runtime}");
        example(&runtime)?;
        Ok(runtime.shutdown()?)
    };
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Whether `device` has `feature`. If not, says that `step` is skipped.
pub fn supports(device: &Device, feature: Feature, step: &str) -> bool {
    let supported = device.supports(feature);
    if !supported {
        println!("skipped {step}: {} on this CANN release lacks {feature:?}", device.product());
    }
    supported
}

/// Whether `device` has the operators of the examples' model. If not, says that it is skipped.
pub fn runs_the_model(device: &Device) -> bool {
    let runs = !matches!(device.product(), Product::AtlasTraining | Product::Atlas200I500A2);
    if !runs {
        println!("skipped: {} products lack the operator RmsNorm", device.product());
    }
    runs
}

/// The device computed something else than the host.
#[derive(Debug)]
pub struct WrongResult(String);

impl fmt::Display for WrongResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wrong result: {}", self.0)
    }
}

impl Error for WrongResult {}

/// Compares the device's results with the host's.
pub fn check<T: PartialEq + fmt::Debug>(what: &str, got: &[T], expected: &[T]) -> Outcome {
    let differs = |&index: &usize| got.get(index) != expected.get(index);
    let Some(index) = (0..got.len().max(expected.len())).find(differs) else {
        return Ok(());
    };
    let (got, expected) = (got.get(index), expected.get(index));
    Err(WrongResult(format!("{what}[{index}] is {got:?}, not {expected:?}")).into())
}
