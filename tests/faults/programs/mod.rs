//! Random safe programs. A seed fixes each thread's choices, but not how the threads interleave.

mod graphs;
mod jitter;
mod memory;
mod steps;
mod world;

use std::ops::Range;
use std::sync::Arc;
use std::{env, thread};

use aclrt::{Error, Runtime};
use aclrt_emu::{Emulator, Finding, FindingKind};
use fastrand::Rng;

use self::steps::Actor;
use self::world::{Plan, World};
use crate::trial::{self, Trial};

const DEFAULT_SEEDS: Range<u64> = 0..200;
const STEPS_PER_THREAD: usize = 60;

/// The emulator keeps no more than this, so that a fault could hide behind the races.
const FINDINGS_KEPT: usize = 256;

fn seeds() -> Range<u64> {
    let Some(text) = env::var("ACLRT_TEST_SEEDS").ok().filter(|text| !text.is_empty()) else {
        return DEFAULT_SEEDS;
    };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    let range = text.split_once("..").and_then(parse);
    range.expect("ACLRT_TEST_SEEDS must be a range such as 0..1000")
}

/// Runs the program, drops everything and shuts down. Gives what the program saw go wrong.
fn execute(
    runtime: Runtime,
    emulator: Option<&Emulator>,
    plan: Plan,
    mut rng: Rng,
) -> aclrt::Result<Vec<String>> {
    let world = Arc::new(World::new(emulator, runtime.device(0)?, plan)?);
    thread::scope(|scope| {
        for _ in 0..plan.threads {
            let actor = Actor::new(&world, rng.fork());
            scope.spawn(|| actor.run(STEPS_PER_THREAD));
        }
    });
    world.clear_faults();
    world.drop_shared();
    if world.has_forgotten() {
        let refused = runtime.shutdown();
        world.require(refused.is_err(), "a shutdown under forgotten handles");
    }
    let complaints = world.complaints.clone();
    // Forgotten handles would keep the emulator for ever, so they are only kept until here.
    world.drop_forgotten();
    let device = world.device.clone();
    drop(world);

    // A callback that is still queued may own the very stream that it is queued on.
    match emulator {
        Some(emulator) => emulator.wait_until_idle(),
        // The wait may report a callback's panic, or an abort.
        None => _ = device.synchronize(),
    }
    drop(device);
    // Other errors are those of races and of callbacks, and stop nothing.
    if let Err(error @ Error::HandlesLeft { .. }) = runtime.shutdown() {
        return Err(error);
    }
    Ok(std::mem::take(&mut complaints.lock().unwrap()))
}

/// Whether the program asked for `finding`, by leaving its own accesses unordered.
fn is_programs_own(finding: &Finding, plan: Plan) -> bool {
    let says = |words| finding.message.contains(words);
    match finding.kind {
        // Guards order the host with everything. Blocking copies wait only for what came before.
        FindingKind::Race if says("on the host") => {
            (says("device allocation") || says("mapping")) && plan.threads > 1
        }
        FindingKind::Race => says(" bytes "),
        // An abort can discard the work that fills a buffer, and not the work that reads it.
        // Memory that has slept is empty until its thread fills it, if that works.
        FindingKind::Uninitialized => {
            plan.aborts || (says("mapping") && (plan.threads > 1 || plan.faults))
        }
        // A gate whose record failed is recorded again, so as not to hang, and its graph poisoned.
        FindingKind::MergedRecords => plan.faults,
        // Compared with the log instead.
        FindingKind::Leak => true,
        _ => false,
    }
}

fn try_program(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let plan = Plan::random(&mut rng);
    let emulator = Emulator::builder().seed(seed).build();
    let program = move |emulator: &Emulator| {
        execute(jitter::runtime(emulator, rng.fork())?, Some(emulator), plan, rng)
    };
    let trial = Trial::run(emulator, program).map_err(|problem| format!("{plan:?}: {problem}"))?;

    let mut problems = match &trial.outcome {
        Ok(complaints) => complaints.clone(),
        Err(error) => vec![error.to_string()],
    };
    let findings = trial.emulator.findings();
    if findings.len() >= FINDINGS_KEPT {
        problems.push("too many findings to keep".into());
    }
    let faults = findings.iter().filter(|one| !is_programs_own(one, plan));
    problems.extend(faults.map(Finding::to_string));
    let refused = trial.failed_releases().filter(|line| !line.contains("injected"));
    problems.extend(refused.cloned());
    let leaks = trial.unlogged_leaks();
    problems.extend(leaks.iter().map(|leak| format!("leaked in silence: {leak:?}")));
    let live = trial.emulator.live();
    if !(plan.aborts || plan.faults || live.is_empty()) {
        problems.push(format!("leaked {live} though nothing failed"));
    }
    if problems.is_empty() {
        return Ok(());
    }
    Err(format!("{plan:?}: {problems:#?}\n  log: {:?}", trial.log))
}

/// With no emulator to watch, a fault shows only as a wrong value, an error, a crash or a hang.
fn try_program_on_installed_runtime(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let plan = Plan { faults: false, ..Plan::random(&mut rng) };
    let (outcome, log) = trial::watch(move || execute(Runtime::load()?, None, plan, rng))
        .map_err(|problem| format!("{plan:?}: {problem}"))?;
    let mut problems = outcome.unwrap_or_else(|error| vec![error.to_string()]);
    problems.extend(log.iter().filter(|line| trial::is_failed_release(line)).cloned());
    if problems.is_empty() {
        return Ok(());
    }
    Err(format!("{plan:?}: {problems:#?}\n  log: {log:?}"))
}

#[test]
fn random_safe_programs_meet_no_lifetime_fault() {
    try_each_seed(try_program);
}

#[test]
#[ignore = "needs CANN"]
fn random_safe_programs_work_on_the_installed_runtime() {
    try_each_seed(try_program_on_installed_runtime);
}

fn try_each_seed(try_program: fn(u64) -> Result<(), String>) {
    let failed = |&seed: &u64| {
        let problem = try_program(seed).err();
        problem.inspect(|problem| println!("seed {seed}, {problem}")).is_some()
    };
    let failures: Vec<_> = seeds().filter(failed).take(5).collect();
    assert!(failures.is_empty(), "these seeds failed: {failures:?}");
}
