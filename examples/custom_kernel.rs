//! Takes a kernel from Ascend C source to a checked result, and shows a launch being refused.
//!
//! The source is `common/kernels.asc`. The emulator runs it too, if the host has a C++ compiler.

pub mod common;

use std::process::ExitCode;
use std::time::Duration;

use aclrt::{Error, Feature, LaunchConfig, LaunchPath, Runtime};
use common::{Outcome, kernels};

/// Not a multiple of a tile, nor of 32 bytes, so the kernel has a tail to handle.
const LEN: u32 = 10_003;
const ROUNDS: usize = 3;

fn main() -> ExitCode {
    common::main(|runtime| {
        // Only the emulator comes from no file.
        let is_emulator = runtime.library().path().is_none();
        if is_emulator && runtime.device(0)?.supports(Feature::RuntimeCompilation) {
            match aclrt_emu::host_compiler() {
                Ok(compiler) => println!("the emulator builds Ascend C with {compiler}"),
                Err(reason) => {
                    println!("running stand-ins, since {reason}");
                    kernels::register_stand_ins();
                }
            }
        }
        run(runtime, ROUNDS)
    })
}

/// Doubles a vector `rounds` times.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;

    let binary = match device.compile(&kernels::source()) {
        Ok(compiled) => {
            let (bytes, target) = (compiled.image().len(), device.architecture()?);
            println!("compiled kernels.asc to {bytes} bytes for {target}");
            compiled.load(&device)?
        }
        // Without a run-time compiler, fall back on an object that was compiled ahead of time.
        Err(Error::Unsupported { .. } | Error::Load(_)) => match kernels::binary(&device)? {
            Some(binary) => binary,
            None => return Ok(()),
        },
        Err(error) => return Err(error.into()),
    };
    let scale = binary.kernel("scale")?;
    let (kind, path) = (scale.kernel_type()?, scale.launch_path());
    println!("`{}` is a {kind:?} kernel, launched by {path:?}", scale.name());

    let stream = device.stream()?;
    let mut expected: Vec<f32> = (0..LEN).map(|index| index as f32).collect();
    let x = device.buffer_from(&expected)?;
    let config = LaunchConfig::new(8).timeout(Duration::from_secs(5));

    if path == LaunchPath::ArgsArray {
        // A bare `2.0` is an `f64`. In C, the kernel would read half of it as its `float`.
        // SAFETY: on this path the sizes are checked, so nothing is launched.
        match unsafe { stream.launch(&scale, config, (&x, &x, 2.0, LEN)) } {
            Err(refusal @ Error::KernelArguments { .. }) => println!("refused: {refusal}"),
            Err(error) => return Err(error.into()),
            Ok(()) => return Err("an `f64` passed for a `float`".into()),
        }
    } else {
        println!(
            "skipped the refused launch: without parameter metadata, no single size is checked"
        );
    }

    for _ in 0..rounds {
        // SAFETY: `scale` takes two `f32` buffers, an `f32` and a `u32` length, and stays within it.
        unsafe { stream.launch(&scale, config, (&x, &x, 2.0_f32, LEN)) }?;
        expected.iter_mut().for_each(|value| *value *= 2.0);
    }
    stream.synchronize()?;
    common::check("x", &x.to_vec()?, &expected)?;
    println!("doubled {LEN} values {rounds} times, and all match the host's");
    Ok(())
}
