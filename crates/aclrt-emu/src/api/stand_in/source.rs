//! Kernels that run from their Ascend C source. Each is a stand-in whose body starts the program
//! that was built from the source, and makes its accesses to global memory for it.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::writers::{Writer, Writers};
use super::{Kernel, KernelCall, KernelResult, LOWERED_PREFIX, StandIn};
use crate::api::State;
use crate::ascend_c::process::{self, Launch, Message, Process, Request};
use crate::ascend_c::{Program, Recipe};
use crate::engine::access::Checked;
use crate::engine::shadow::Mode;
use crate::{Finding, FindingKind};

type Kernels = BTreeMap<String, Arc<StandIn>>;

/// The source in an image from the run-time compiler.
pub(crate) struct Source {
    recipe: Recipe,
    program: Option<Program>,
    kernels: OnceLock<Result<Kernels, String>>,
}

impl Source {
    pub fn new((recipe, program): (Recipe, Option<Program>)) -> Self {
        Self { recipe, program, kernels: OnceLock::new() }
    }

    /// The first call may have to compile, so it must not be made under the instance's lock.
    pub fn kernel(&self, name: &str) -> Result<Arc<StandIn>, String> {
        let kernels = self.kernels.get_or_init(|| self.build()).as_ref();
        let file = &self.recipe.name;
        let kernels = kernels.map_err(|log| format!("{file} cannot be run: {log}"))?;
        kernels.get(name).cloned().ok_or_else(|| {
            let some: Vec<_> = kernels.keys().take(20).collect();
            format!(
                "{file} has {some:?}; a kernel that is not `extern \"C\"` needs a name expression"
            )
        })
    }

    fn build(&self) -> Result<Kernels, String> {
        let is_there = |program: &Program| program.path().is_ok_and(|path| path.exists());
        let kept = self.program.clone().filter(is_there);
        let program = kept.map_or_else(|| Program::build(&self.recipe), Ok)?;
        let path = program.path()?;
        let lowered = self.recipe.expressions.iter().map(|text| format!("{LOWERED_PREFIX}{text}"));
        let entries = lowered.chain(program.symbols).zip(process::describe(&path)?).enumerate();
        let kernels = entries.map(|(entry, (name, parameters))| {
            let path = path.clone();
            let kernel = Kernel::with_layouts(&name, &parameters);
            (name, Arc::new(kernel.with_body(move |call| run(call, &path, entry))))
        });
        Ok(kernels.collect())
    }
}

fn run(call: &KernelCall, program: &Path, entry: usize) -> KernelResult {
    let (chip, time) = {
        let settings = &call.state()?.settings;
        (settings.product.chip(), settings.stall_timeout)
    };
    let launch = Launch {
        entry,
        blocks: call.blocks(),
        cores: chip.vector_cores,
        local_bytes: chip.local_buffer_kib << 10,
        time,
        arguments: call.args,
    };
    let mut process = Process::start(program, &launch)
        .map_err(|error| format!("cannot run {program:?}: {error}"))?;
    let mut run = Run { call, program, writers: Writers::default(), reported: Vec::new() };
    loop {
        let received = process.receive(|| call.state().is_ok());
        let mut message = received.or_else(|error| -> KernelResult<_> {
            let text = format!("{} crashes: {error}", call.by.access);
            call.state()?.report(FindingKind::Misuse, text.clone());
            Err(text.into())
        })?;
        match message.request {
            Request::Read | Request::Claim => {
                run.access(&mut message)?;
                process.send(&message.bytes)?;
            }
            Request::Write | Request::AtomicWrite => run.access(&mut message)?,
            Request::Barrier => run.writers = Writers::default(),
            Request::Done => return Ok(()),
            Request::OutOfBounds => return run.fail(FindingKind::OutOfBounds, &message),
            Request::Misuse => return run.fail(FindingKind::Misuse, &message),
            Request::Stall => return run.fail(FindingKind::Stall, &message),
        }
    }
}

/// One launch of a program.
struct Run<'a> {
    call: &'a KernelCall<'a>,
    program: &'a Path,
    writers: Writers,
    /// Finding a source line is slow, so a launch that goes on reports each kind only once.
    reported: Vec<FindingKind>,
}

impl Run<'_> {
    /// Reports a finding with the place that `message` came from, and gives its text.
    fn report(&mut self, finding: &Finding, message: &Message) -> KernelResult<String> {
        let text = format!("{} ({})", finding.message, message.place(self.program));
        self.reported.push(finding.kind);
        self.call.state()?.report(finding.kind, text.clone());
        Ok(text)
    }

    fn fail(&mut self, kind: FindingKind, message: &Message) -> KernelResult {
        let text = format!("{}: {}", self.call.by.access, String::from_utf8_lossy(&message.bytes));
        Err(self.report(&Finding::new(kind, text), message)?.into())
    }

    fn access(&mut self, message: &mut Message) -> KernelResult {
        let (outcome, mut found) = {
            let mut state = self.call.state()?;
            // The engine's findings are held back until they have been given their place.
            let earlier = mem::take(&mut state.findings);
            let outcome = self.move_bytes(&mut state, message);
            (outcome, mem::replace(&mut state.findings, earlier).kept().to_vec())
        };
        if let Err(finding) = outcome {
            return Err(self.report(&finding, message)?.into());
        }
        found.extend(self.conflict(message));
        for finding in found {
            if !self.reported.contains(&finding.kind) {
                self.report(&finding, message)?;
            }
        }
        Ok(())
    }

    fn move_bytes(&self, state: &mut State, message: &mut Message) -> Checked {
        let (by, address, bytes) = (self.call.by, message.address, &mut message.bytes);
        match message.request {
            Request::Read => state.read(by, address, bytes),
            Request::Claim => {
                state.probe(by, address, bytes.len(), Mode::Write)?;
                state.memory.load(address, bytes);
                state.write(by, address, bytes)
            }
            _ => state.write(by, address, bytes),
        }
    }

    fn conflict(&mut self, message: &Message) -> Option<Finding> {
        let &Message { request, block, address, .. } = message;
        if request == Request::Read {
            return None;
        }
        let writer = Writer { block, is_atomic: request == Request::AtomicWrite };
        let (other, bytes) = self.writers.note(address..address + message.bytes.len(), writer)?;
        let text = format!(
            "blocks {other} and {block} of {} both write {} bytes at {:#x}, with no SyncAll between the two",
            self.call.by.access,
            bytes.len(),
            bytes.start
        );
        Some(Finding::new(FindingKind::Race, text))
    }
}
