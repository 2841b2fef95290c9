//! Says where CANN was found or looked for, which devices it sees, and what works on them.
//!
//! It goes on past a failure where it can, and then exits with an error.

pub mod common;

use std::process::ExitCode;
use std::{env, fs, slice};

use aclrt::collective::{Communicator, Reduction};
use aclrt::ops::{self, Tensor};
use aclrt::sys::{Library, LoadError};
use aclrt::{Device, Error, EventFlags, Feature, Runtime};
use common::{Outcome, check, kernels};

const ROUNDS: usize = 3;

const DRIVER_VERSION: &str = "/usr/local/Ascend/driver/version.info";
const DRIVER_NODE: &str = "/dev/davinci_manager";

const VARIABLES: [&str; 8] = [
    "ACLRT_RUNTIME",
    "ACLRT_LIBRARY",
    "ASCEND_HOME_PATH",
    "ASCEND_TOOLKIT_HOME",
    "ASCEND_AICPU_PATH",
    "ASCEND_OPP_PATH",
    "ASCEND_RT_VISIBLE_DEVICES",
    "LD_LIBRARY_PATH",
];

type Trial = fn(&Device) -> Outcome;

/// What depends on the driver or on another of CANN's packages, and so has to be tried.
const TRIALS: [(&str, Trial); 5] = [
    ("kernels", launch),
    ("graphs", replay),
    ("graph tasks", list_tasks),
    ("operators", multiply),
    ("collectives", reduce),
];

fn main() -> ExitCode {
    describe_host();
    common::main(|runtime| {
        if runtime.library().path().is_none() {
            match Library::find() {
                Ok(library) => println!("CANN is at {library}, but is not in use"),
                Err(error) => println!("CANN is not in use: {error}"),
            }
            println!("What follows describes the emulator, not this host.");
        }
        run(runtime, ROUNDS)
    })
}

/// Prints what can be known without CANN.
fn describe_host() {
    let version = env!("CARGO_PKG_VERSION");
    println!("aclrt {version} on {} {}", env::consts::ARCH, env::consts::OS);
    match fs::read_to_string(DRIVER_VERSION) {
        Ok(text) => println!("driver: {}", text.lines().next().unwrap_or_default()),
        Err(error) => println!("driver: {DRIVER_VERSION}: {error}"),
    }
    match fs::metadata(DRIVER_NODE) {
        Ok(_) => println!("device node: {DRIVER_NODE}"),
        Err(error) => println!("device node: {DRIVER_NODE}: {error}"),
    }
    for name in VARIABLES {
        if let Some(value) = env::var_os(name) {
            println!("{name}={value:?}");
        }
    }
}

/// Examines every device, with this many copies to and from each.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let mut outcome = report("version", runtime.version().map_err(Into::into));
    if is_older_than_tested(runtime) {
        println!(
            "This CANN release is older than those tested (8.5 to 9.2). What it has should work, \
             and the rest is reported as unavailable."
        );
    }
    let mut working = None;
    // With no device, opening the first says what to check.
    for index in 0..runtime.device_count()?.max(1) {
        let device = match runtime.device(index) {
            Ok(device) => device,
            Err(error) => {
                outcome = outcome.and(report(&format!("device {index}"), Err(error.into())));
                continue;
            }
        };
        let examined =
            examine(&device, rounds).inspect(|_| _ = working.get_or_insert(device.clone()));
        outcome = outcome.and(report(&format!("device {index}"), examined));
        // Also if the copies failed, since this may say why.
        outcome = outcome.and(identify(&device));
    }
    // A host's devices are all one product, so one speaks for the rest.
    let Some(device) = working else {
        return outcome;
    };
    let (has, lacks): (Vec<Feature>, Vec<Feature>) =
        Feature::ALL.iter().partition(|&&feature| device.supports(feature));
    println!("product and release have: {has:?}");
    println!("product or release lacks: {lacks:?}");
    for (name, trial) in TRIALS {
        outcome = outcome.and(report(name, trial(&device).map(|()| "work".into())));
    }
    // Only `atc` can make a model that a device runs, so none is tried.
    let library = aclrt::model::library(&device).map(|library| format!("load through {library}"));
    outcome.and(report("offline models", library.map_err(Into::into)))
}

/// Whether the runtime lacks a function that came with CANN 8.5. Its version may not be known.
pub fn is_older_than_tested(runtime: &Runtime) -> bool {
    runtime.library().api().aclsysGetVersionStr.is_none()
}

/// Prints a finding. What this host merely lacks is no failure.
fn report(subject: &str, finding: Outcome<String>) -> Outcome {
    match finding {
        Ok(text) => println!("{subject}: {text}"),
        Err(error) => match error.downcast_ref() {
            Some(Error::Unsupported { .. } | Error::Load(LoadError::NotFound { .. })) => {
                println!("{subject}: unavailable: {error}");
            }
            _ => {
                println!("{subject}: FAILED: {error}");
                return Err(error);
            }
        },
    }
    Ok(())
}

/// Prints which card the device is, and how it is doing.
fn identify(device: &Device) -> Outcome {
    let percent = |rate: Option<u32>| rate.map_or("unknown".into(), |rate| format!("{rate}%"));
    let load = device.utilization().map(|rates| {
        let [cube, vector, ai_cpu] = [rates.cube, rates.vector, rates.ai_cpu].map(percent);
        format!("cube {cube}, vector {vector}, AI CPU {ai_cpu}")
    });
    let health = |is_healthy| if is_healthy { "normal" } else { "ABNORMAL" }.to_owned();
    let findings = [
        ("  physical id", device.physical_id().map(|id| id.to_string())),
        ("  UUID", device.uuid().map(|uuid| uuid.to_string())),
        ("  health", device.is_healthy().map(health)),
        ("  utilisation", load),
    ];
    let reports = findings.map(|(subject, finding)| report(subject, finding.map_err(Into::into)));
    reports.into_iter().collect()
}

fn examine(device: &Device, rounds: usize) -> Outcome<String> {
    let memory = device.memory()?;
    let (upload, download) = (device.stream()?, device.stream()?);
    let (buffer, uploaded) = (device.buffer(1)?, device.event(EventFlags::SYNC)?);
    let output = device.pinned_zeroed(1)?;
    for round in 1..=rounds {
        upload.upload(&device.pinned_from(&[round])?, &buffer)?;
        upload.record(&uploaded)?;
        download.wait(&uploaded)?;
        download.download(&buffer, &output)?;
        check("copy", &output.read()?, &[round])?;
    }
    let description = format!(
        "{} ({}), {} of {} MiB free; copies and events work",
        device.name(),
        device.product(),
        memory.free >> 20,
        memory.total >> 20
    );
    Ok(description)
}

fn launch(device: &Device) -> Outcome {
    let Some(kernels) = kernels::Kernels::load(device)? else {
        // The compiler's own error has the reason.
        return Ok(device.compile(&kernels::source()).map(drop)?);
    };
    let x = device.buffer_from(&[1.0; 64])?;
    kernels.add(&device.stream()?, &x, &x, &x)?;
    check("sum", &x.to_vec()?, &[2.0; 64])
}

fn replay(device: &Device) -> Outcome {
    let x = device.zeroed::<u8>(1)?;
    let graph = device.capture(|capture| capture.stream().fill(&x, 7))?;
    device.stream()?.replay(&graph)?;
    check("replay", &x.to_vec()?, &[7])
}

fn list_tasks(device: &Device) -> Outcome {
    let graph = device.capture(|capture| capture.fork().map(drop))?;
    Ok(graph.tasks().map(drop)?)
}

fn multiply(device: &Device) -> Outcome {
    let x = Tensor::new(&device.buffer_from(&[3.0f32])?, &[1])?;
    ops::mul(&device.stream()?, &x, &x, &x)?;
    check("product", &x.to_vec::<f32>()?, &[9.0])
}

/// A group of one rank, which needs no network.
fn reduce(device: &Device) -> Outcome {
    let (x, sum) = (device.buffer_from(&[5.0f32])?, device.zeroed(1)?);
    for rank in Communicator::all(slice::from_ref(device))? {
        device.stream()?.all_reduce(&rank, &x, &sum, Reduction::Sum)?;
    }
    check("sum", &sum.to_vec()?, &[5.0])
}
