//! Runs a workload again and again, with another of its runtime calls failing each time.

use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use aclrt::{Runtime, sys};
use aclrt_emu::{Emulator, Fault, Finding, FindingKind};

use crate::common::Outcome;
use crate::trial::Trial;

pub type Workload = fn(&Runtime) -> Outcome;

/// How many cases of each workload a default run tries.
const SAMPLE: usize = 120;

/// How many calls of each function also fail with the codes that start a retry or a fallback.
const OTHER_CODES: u64 = 32;

/// At about how many points of a workload the device is lost.
const LOSSES: usize = 100;
const RANK_TIMEOUT: Duration = Duration::from_secs(3);

/// A hang takes long to show, so the sweep stops early.
const PROBLEMS_SHOWN: usize = 5;

/// The calls whose failure may pass without a word: they give optional text, or are made again.
const DISPENSABLE: &[&str] = &[
    "aclGetRecentErrMsg",
    "aclrtGetCurrentContext",
    "aclrtGetSocName",
    "aclrtcGetCompileLog",
    "aclrtcGetCompileLogSize",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Manner {
    Before,
    After,
    /// With the code that makes the crate free what it can and try again.
    OutOfMemory,
    /// With the code that makes the crate, or the example, take another path.
    Unsupported,
    /// Every call fails from this one on, whatever its function.
    DeviceLost,
}

/// The `nth` call of `function` fails.
#[derive(Clone, Copy, Debug)]
struct Case {
    function: Option<&'static str>,
    nth: u64,
    manner: Manner,
}

impl Case {
    fn code(self) -> i32 {
        match self.manner {
            Manner::Before | Manner::After => sys::ACL_ERROR_RT_DRV_INTERNAL_ERROR,
            Manner::OutOfMemory => sys::ACL_ERROR_RT_MEMORY_ALLOCATION,
            Manner::Unsupported => sys::ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            Manner::DeviceLost => sys::ACL_ERROR_RT_LOST_HEARTBEAT,
        }
    }

    fn fault(self) -> Fault {
        let fault = match self.function {
            Some(function) => Fault::call(function, self.code()),
            None => Fault::any_call(self.code()),
        };
        match self.manner {
            Manner::After => fault.nth(self.nth).after_effect(),
            Manner::DeviceLost => fault.nth(self.nth).always(),
            _ => fault.nth(self.nth),
        }
    }

    /// Whether a rank is left unable to close its communicator: it has lost its device, or its
    /// collective may be running.
    fn silences_a_rank(self) -> bool {
        self.manner == Manner::DeviceLost || self.function == Some("HcclAllReduce")
    }

    /// Whether the call was one of `functions`, and did its work before it failed.
    fn took_effect_in(self, functions: &[&str]) -> bool {
        self.manner == Manner::After && self.function.is_some_and(|name| functions.contains(&name))
    }
}

/// The errors of starting the runtime, running `workload` and shutting down.
fn attempt(workload: Workload, case: Option<Case>) -> Result<Trial<Vec<String>>, String> {
    let emulator = if case.is_some_and(Case::silences_a_rank) {
        Emulator::builder().stall_timeout(RANK_TIMEOUT).build()
    } else {
        Emulator::new()
    };
    case.into_iter().for_each(|case| emulator.inject(case.fault()));
    Trial::run(emulator, move |emulator| match emulator.runtime() {
        Ok(runtime) => {
            let ran = workload(&runtime).err().map(|error| error.to_string());
            // A shutdown cannot wait for a lost device's callbacks, which may own handles.
            if case.is_some_and(|case| case.manner == Manner::DeviceLost) {
                emulator.wait_until_idle();
            }
            let shut = runtime.shutdown().err().map(|error| error.to_string());
            // If it failed, callbacks that own handles may still be queued.
            emulator.wait_until_idle();
            ran.into_iter().chain(shut).collect()
        }
        Err(error) => vec![error.to_string()],
    })
}

/// Says what is wrong with the way in which a run ended.
fn judge(trial: &Trial<Vec<String>>, case: Option<Case>) -> Result<(), String> {
    let (errors, log) = (&trial.outcome, &trial.log);
    let fail = |what: String| Err(format!("{what}\n  errors: {errors:?}\n  log: {log:?}"));
    if errors.iter().any(|error| error.contains("wrong result")) {
        return fail("a wrong result".into());
    }
    if errors.iter().any(|error| error.contains("still in use")) {
        return fail("a handle outlived the workload".into());
    }
    if trial.emulator.faults_fired() == 0 && !(errors.is_empty() && log.is_empty()) {
        return fail("trouble without a fault".into());
    }
    // Clean-up and polling have nobody to return an error to, and log it instead.
    if let Some(Case { function: Some(function), manner: Manner::Before | Manner::After, .. }) =
        case
        && trial.emulator.faults_fired() > 0
        && errors.is_empty()
        && !DISPENSABLE.contains(&function)
        && !log.iter().any(|line| line.contains(function))
    {
        return fail("the failure was swallowed".into());
    }
    let took_effect_in = |functions| case.is_some_and(|case| case.took_effect_in(functions));
    let lost = case.is_some_and(|case| case.manner == Manner::DeviceLost) && !errors.is_empty();
    let silenced = case.is_some_and(Case::silences_a_rank) && !errors.is_empty();
    let excused = |finding: &Finding| match finding.kind {
        // Compared with the log below.
        FindingKind::Leak => true,
        // A task group's gate is recorded again, since left shut it would hang. The graph is
        // poisoned, so no later replay meets the spare record.
        FindingKind::MergedRecords => took_effect_in(&["aclrtRecordEvent"]) && !errors.is_empty(),
        // A silenced rank cannot tell the others, whose collective then times out.
        FindingKind::Stall => silenced && finding.message.contains("never arrived"),
        _ => false,
    };
    let findings = trial.emulator.findings();
    if let Some(finding) = findings.iter().find(|finding| !excused(finding)) {
        return fail(finding.to_string());
    }
    let has_code = |line: &str| case.is_some_and(|case| line.contains(&case.code().to_string()));
    let injected = |line: &str| line.contains("injected") || has_code(line);
    if let Some(line) = trial.failed_releases().find(|line| !injected(line)) {
        return fail(format!("a release was refused: {line}"));
    }

    // A call that makes an object and then fails leaves one that nobody can release or even know
    // of: the outputs of a failed call mean nothing, and freeing them could be a double free. So
    // that one object may stay, and nothing that the crate was really given.
    let mut leaks = trial.unlogged_leaks();
    let made = 1 + usize::from(took_effect_in(&["HcclCommInitAll"])); // a rank for each device
    leaks.retain(|(kind, count)| !took_effect_in(kind.makers) || *count > made);
    if !leaks.is_empty() {
        return fail(format!("leaked without a word in the log: {leaks:?}"));
    }

    let told = |function| errors.iter().chain(log).any(|line| line.contains(function));
    let devices = trial.emulator.device_references(0) + trial.emulator.device_references(1);
    if devices > 0 && !(lost || took_effect_in(&["aclrtSetDevice"]) || told("aclrtResetDevice")) {
        return fail("kept a reference on a device".into());
    }
    let inits = trial.emulator.init_references();
    if inits > 0 && !(lost || took_effect_in(&["aclInit"]) || told("aclFinalizeReference")) {
        return fail("kept a reference on the runtime".into());
    }
    Ok(())
}

fn cases(counts: &BTreeMap<&'static str, u64>) -> Vec<Case> {
    use Manner::{After, Before, DeviceLost, OutOfMemory, Unsupported};
    let mut cases = Vec::new();
    let mut add = |function, count: u64, step, manner| {
        cases.extend((1..=count).step_by(step).map(|nth| Case { function, nth, manner }));
    };
    for (&function, &count) in counts {
        add(Some(function), count, 1, Before);
        add(Some(function), count, 1, After);
        add(Some(function), count.min(OTHER_CODES), 1, OutOfMemory);
        add(Some(function), count.min(OTHER_CODES), 1, Unsupported);
    }
    let all: u64 = counts.values().sum();
    add(None, all, (all as usize).div_ceil(LOSSES), DeviceLost);
    cases
}

/// A seeded choice that has each function failing both before and after its effect.
fn sample(mut cases: Vec<Case>) -> Vec<Case> {
    fastrand::Rng::with_seed(1).shuffle(&mut cases);
    let mut seen = Vec::new();
    let (mut chosen, rest): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| {
        let key = (case.function, case.manner);
        let first = matches!(case.manner, Manner::Before | Manner::After) && !seen.contains(&key);
        seen.extend(first.then_some(key));
        first
    });
    chosen.extend(rest.into_iter().take(SAMPLE.saturating_sub(chosen.len())));
    chosen
}

/// Fails the calls of `workload` in turn, and describes each run that ended badly.
pub fn sweep(workload: Workload) -> Vec<String> {
    let run = |case| attempt(workload, case).and_then(|trial| judge(&trial, case).map(|()| trial));
    let mut cases = match run(None) {
        Ok(clean) => cases(&clean.emulator.call_counts()),
        Err(problem) => return vec![problem],
    };
    if env::var_os("ACLRT_TEST_SWEEP").is_none_or(|sweep| sweep != "full") {
        cases = sample(cases);
    }
    let (mut fired, mut problems) = (0, Vec::new());
    for &case in &cases {
        match run(Some(case)) {
            Ok(trial) => fired += usize::from(trial.emulator.faults_fired() > 0),
            Err(problem) => problems.push(format!("{case:?}: {problem}")),
        }
        if problems.len() == PROBLEMS_SHOWN {
            break;
        }
    }
    // How often the crate polls depends on timing, so a few of the calls may not come again.
    println!("{fired} of {} faults fired and were survived", cases.len());
    if problems.is_empty() && fired * 4 < cases.len() * 3 {
        problems.push("too few of the faults fired".into());
    }
    problems
}

#[track_caller]
fn assert_caught(workload: Workload, words: &str) {
    let problems = sweep(workload);
    let caught = problems.iter().any(|problem| problem.contains(words));
    assert!(caught, "expected {words:?} in {problems:#?}");
}

#[test]
fn sweep_catches_an_ignored_error() {
    let workload: Workload = |runtime| {
        let buffer = runtime.device(0)?.buffer_from(&[1u8])?;
        _ = buffer.fill(2);
        crate::examples::check("buffer", &buffer.to_vec()?, &[2])
    };
    assert_caught(workload, "a wrong result");
}

#[test]
fn sweep_catches_an_ignored_error_that_changes_no_number() {
    let workload: Workload = |runtime| {
        _ = runtime.device(0)?.memory();
        Ok(())
    };
    assert_caught(workload, "swallowed");
}

#[test]
fn sweep_catches_a_silent_leak() {
    let workload: Workload = |runtime| {
        let device = runtime.device(0)?;
        let (api, mut memory) = (device.library().api(), std::ptr::null_mut());
        // SAFETY: `memory` outlives the call.
        if unsafe { api.aclrtMallocHost.unwrap()(&mut memory, 64) } == 0 {
            device.memory()?;
            // SAFETY: the memory is ours, and nothing uses it.
            unsafe { api.aclrtFreeHost.unwrap()(memory) };
        }
        Ok(())
    };
    assert_caught(workload, "(pinned memory, 1)");
}

#[test]
fn sweep_catches_a_panic() {
    let workload: Workload = |runtime| {
        runtime.device_count().unwrap();
        Ok(())
    };
    assert_caught(workload, "panicked");
}
