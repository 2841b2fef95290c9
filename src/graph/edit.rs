//! Changing single tasks of an idle graph.
//!
//! A change that the runtime refuses ruins the graph, so all are checked before it sees the first.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::group::Groups;
use super::task::in_capture_order;
use super::{Graph, State, Task, TaskParams};
use crate::call::{Handle, call};
use crate::device::{Claims, Device, Retained, Uses};
use crate::error::{Error, ErrorCode, Result};
use crate::event::Comparison;
use crate::kernel::{Kernel, KernelArgs, LaunchConfig};
use crate::memory::DeviceBuffer;
use crate::stream::Work;
use crate::sys;

/// Changes to a graph's tasks, from [`Graph::edit`]. Each is checked as it is added, and the graph
/// stays as it is until [`apply`](Self::apply). A second change to a task replaces the first.
///
/// ```
/// # let device = aclrt_emu::runtime()?.device(0)?;
/// # if !device.supports(aclrt::Feature::TaskInspection) { return Ok(()) }
/// let (old, new) = (device.zeroed::<u64>(1)?, device.zeroed::<u64>(1)?);
/// let graph = device.capture(|capture| capture.stream().write_value(&old, 1))?;
///
/// let mut edit = graph.edit();
/// edit.write_value(&graph.tasks()?[0], &new, 2)?;
/// edit.apply()?;
///
/// device.stream()?.replay(&graph)?;
/// assert_eq!((old.to_vec()?, new.to_vec()?), (vec![0], vec![2]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the graph does not change until `apply` is called"]
pub struct Edit<'a> {
    graph: &'a Graph,
    /// By the task's sequence number.
    changes: BTreeMap<u32, Change>,
    retained: Retained,
}

struct Change {
    task: Task,
    action: Action,
    claims: Claims,
}

enum Action {
    Launch { function: Handle, config: LaunchConfig, args: Vec<u8> },
    Write { word: Handle, value: u64 },
    Wait { word: Handle, comparison: Comparison, value: u64 },
    Disable,
}

/// What a graph remembers of its edits.
#[derive(Default)]
pub(super) struct Edits {
    /// How many have been applied. A snapshot from an earlier revision is stale.
    pub revision: u64,
    /// Each task's share of the graph's resources, where it is known, by sequence number. Made by
    /// the first edit.
    shares: Option<HashMap<u32, Claims>>,
}

impl Graph {
    /// Starts a set of changes to the [`tasks`](Self::tasks). Applying them waits for the graph's
    /// replays, so changes on every step belong in a [task group](super::Capture::task_group).
    #[doc(alias = "cudaGraphExecKernelNodeSetParams")]
    pub fn edit(&self) -> Edit<'_> {
        Edit { graph: self, changes: BTreeMap::new(), retained: Retained::new(&self.holder) }
    }

    /// Waits for the replays and the updates of task groups: the runtime edits only an idle graph.
    fn wait_until_idle(&self, state: &State) -> Result<()> {
        let ledger = self.device().ledger();
        ledger.wait_for(&self.holder.replays.pending(ledger).collect::<Vec<_>>())?;
        self.holder.replays.all().try_for_each(|mark| ledger.explain(mark))?;
        state.groups.iter().try_for_each(Groups::wait_for_updates)
    }

    /// Matches the tasks with the work that was captured: the nth launch of a function is the nth
    /// task of that function. Where the numbers differ, other code has added tasks, and their
    /// resources stay with the graph.
    fn find_shares(&self, state: &mut State) -> Result<HashMap<u32, Claims>> {
        let mut listed = HashMap::<Work, Vec<u32>>::new();
        for task in in_capture_order(self.read_streams(state)?) {
            let work = task.params.as_ref().ok().and_then(TaskParams::work);
            if let (Some(work), None) = (work, task.group()) {
                listed.entry(work).or_default().push(task.sequence());
            }
        }
        let matched = state.body.captured.drain().filter_map(|(work, shares)| {
            let tasks = listed.remove(&work)?;
            (tasks.len() == shares.len()).then(|| tasks.into_iter().zip(shares))
        });
        Ok(matched.flatten().collect())
    }
}

impl Edit<'_> {
    /// Makes a kernel task launch this instead. The kernel need not be the same.
    ///
    /// # Safety
    ///
    /// As for [`Stream::launch`](crate::Stream::launch) inside a capture. The graph's other kernels
    /// must stay as safe as before, without what the old launch computed or kept alive.
    pub unsafe fn launch<Kinds>(
        &mut self,
        task: &Task,
        kernel: &Kernel,
        config: impl Into<LaunchConfig>,
        args: impl KernelArgs<Kinds>,
    ) -> Result<()> {
        self.check(task, "a kernel", |params| matches!(params, TaskParams::Kernel(_)))?;
        let config = config.into();
        config.with_raw(|_, _| Ok(()))?;
        let action = Action::Launch {
            function: Handle::new(kernel.as_raw()),
            config,
            args: kernel.pack(&args)?.into_vec(),
        };
        self.add(task, action, args.uses(kernel.used()))
    }

    /// Gives a value write another word and value, as in
    /// [`Stream::write_value`](crate::Stream::write_value).
    pub fn write_value(&mut self, task: &Task, word: &DeviceBuffer<u64>, value: u64) -> Result<()> {
        self.check(task, "a value write", |params| matches!(params, TaskParams::ValueWrite(_)))?;
        let action = Action::Write { word: Handle::new(word.word_address()?), value };
        self.add(task, action, [word.used()])
    }

    /// Gives a value wait another word and condition, as in
    /// [`Stream::wait_value`](crate::Stream::wait_value).
    pub fn wait_value(
        &mut self,
        task: &Task,
        word: &DeviceBuffer<u64>,
        comparison: Comparison,
        value: u64,
    ) -> Result<()> {
        self.check(task, "a value wait", |params| matches!(params, TaskParams::ValueWait(_)))?;
        comparison.require_satisfiable(value)?;
        let action = Action::Wait { word: Handle::new(word.word_address()?), comparison, value };
        self.add(task, action, [word.used()])
    }

    /// Removes a kernel task for good.
    ///
    /// # Safety
    ///
    /// The graph's other kernels must stay as safe as before, without what this one computed or
    /// kept alive.
    #[doc(alias = "aclmdlRITaskDisable")]
    pub unsafe fn disable_kernel(&mut self, task: &Task) -> Result<()> {
        self.check(task, "a kernel", |params| matches!(params, TaskParams::Kernel(_)))?;
        self.add(task, Action::Disable, [])
    }

    /// Removes a value write for good. Records and waits cannot be removed, since a replay could
    /// then end before its work.
    #[doc(alias = "aclmdlRITaskDisable")]
    pub fn disable_value_write(&mut self, task: &Task) -> Result<()> {
        self.check(task, "a value write", |params| matches!(params, TaskParams::ValueWrite(_)))?;
        self.add(task, Action::Disable, [])
    }

    fn check(&self, task: &Task, kind: &str, is_kind: fn(&TaskParams) -> bool) -> Result<()> {
        if task.graph != self.graph.holder.id() {
            return Err(Error::invalid("the task belongs to another graph"));
        }
        let (sequence, params) = (task.sequence(), task.params()?);
        if !is_kind(&params) {
            return Err(Error::invalid(format!("task {sequence} is not {kind}, but {params:?}")));
        }
        if task.group().is_some() {
            return Err(Error::invalid(format!(
                "task {sequence} is in a task group: rewrite it with `Graph::update`"
            )));
        }
        Ok(())
    }

    fn add<'u>(&mut self, task: &Task, action: Action, uses: impl Uses<'u>) -> Result<()> {
        let change = Change {
            task: task.clone(),
            action,
            claims: self.retained.add(self.graph.device(), uses.into_uses())?,
        };
        if let Some(earlier) = self.changes.insert(task.sequence(), change) {
            self.retained.release(earlier.claims);
        }
        Ok(())
    }

    /// Waits for the graph's replays, and then makes the changes. The graph keeps what the new
    /// tasks use, and lets go of what only the old ones used, except for an operator's resources.
    ///
    /// Earlier snapshots are stale from then on, and an edit that names one is refused whole. If
    /// the runtime fails a change, the graph is [poisoned](Error::Poisoned).
    ///
    /// CANN undoes the rewrites of task groups here. The crate repeats a rewrite that has only
    /// kernels. You must repeat a rewrite that has operators or raw work, before the next replay.
    ///
    /// The device's other streams take no new work while the changes are made. If a call on one of
    /// them stays blocked for 5 seconds, as on a full queue, the edit is refused.
    #[doc(alias("aclmdlRITaskSetParams", "aclmdlRIUpdate"))]
    pub fn apply(self) -> Result<()> {
        let ledger = self.graph.device().ledger();
        ledger.waiting(|| self.apply_locked())
    }

    fn apply_locked(self) -> Result<()> {
        let Self { graph, mut changes, retained } = self;
        let state = &mut *graph.lock()?;
        graph.require_sound(state)?;
        if changes.is_empty() {
            return Ok(());
        }
        if state.edits.shares.is_none() {
            state.edits.shares = Some(graph.find_shares(state)?);
        }
        changes.values().try_for_each(|change| state.edits.admit(&change.task))?;
        graph.wait_until_idle(state)?;
        graph.require_sound(state)?;

        let (device, revision) = (graph.device(), state.edits.revision);
        let applied = device.exclusively(|| {
            // After a failure, the tasks may point to the old resources or the new.
            state.body.retained.absorb(retained);
            state.edits.revision += 1;
            // The runtime takes the graph for running until it has looked at each stream that has
            // replayed it, and looks at one in each call.
            let mut retries = device.ledger().streams().count();
            for change in changes.values_mut() {
                // SAFETY: the task is a current one of the graph, which is locked and idle, and which
                // now holds what the change uses.
                while let Err(error) = unsafe { change.submit(device) } {
                    if error.code() != Some(ErrorCode::MODEL_UPDATE_FAILED) || retries == 0 {
                        return Err(error);
                    }
                    retries -= 1;
                }
            }
            // SAFETY: the graph is live, locked and idle, and no other call is freeing its queues.
            unsafe { call!(device, aclmdlRIUpdate(graph.as_raw())) }
        });
        let applied = applied.and_then(|()| state.groups.iter_mut().try_for_each(Groups::redo));
        if applied.is_err() && state.edits.revision != revision {
            graph.holder.poison("an edit failed and may have ruined the graph: capture it again");
        }
        applied?;

        let shares = state.edits.shares.get_or_insert_default();
        for (sequence, change) in changes {
            let replaced = shares.insert(sequence, change.claims);
            state.body.retained.release(replaced.unwrap_or_default());
        }
        Ok(())
    }
}

impl Edits {
    fn admit(&self, task: &Task) -> Result<()> {
        let sequence = task.sequence();
        if task.revision != self.revision {
            return Err(Error::invalid(format!(
                "the snapshot of task {sequence} is stale, since the graph has been edited: call \
                 `Graph::tasks` again"
            )));
        }
        // A library's value task may be all that orders its work, and changing one is safe code.
        let is_ours = self.shares.as_ref().is_some_and(|shares| shares.contains_key(&sequence));
        if !is_ours && !matches!(task.params, Ok(TaskParams::Kernel(_))) {
            return Err(Error::invalid(format!(
                "task {sequence} is on a word that other code's tasks use, so it cannot be edited"
            )));
        }
        Ok(())
    }
}

impl Change {
    /// # Safety
    ///
    /// The task must be a current one of a graph that is locked and idle, and that keeps the
    /// change's resources alive.
    unsafe fn submit(&mut self, device: &Device) -> Result<()> {
        let task = self.task.as_raw();
        let set = |type_, fill: &dyn Fn(&mut sys::aclmdlRITaskParams)| {
            let mut raw = sys::aclmdlRITaskParams { type_, ..Default::default() };
            fill(&mut raw);
            // SAFETY: the caller vouches for the task. The parameters are of its type, and the
            // runtime copies them, with a kernel's arguments and attributes, during the call.
            unsafe { call!(device, aclmdlRITaskSetParams(task, &mut raw)) }
        };
        match self.action {
            Action::Launch { function, config, ref mut args } => {
                let (bytes, size) = (args.as_mut_ptr(), args.len());
                config.with_raw(|blocks, config| {
                    set(sys::ACL_MODEL_RI_TASK_KERNEL, &|raw| {
                        let union = &mut raw.__bindgen_anon_1;
                        union.kernelTaskParams.funcHandle = function.get();
                        union.kernelTaskParams.cfg = config;
                        union.kernelTaskParams.args = bytes.cast();
                        union.kernelTaskParams.isHostArgs = 1;
                        union.kernelTaskParams.argsSize = size;
                        union.kernelTaskParams.numBlocks = blocks;
                    })
                })
            }
            Action::Write { word, value } => set(sys::ACL_MODEL_RI_TASK_VALUE_WRITE, &|raw| {
                let union = &mut raw.__bindgen_anon_1;
                union.valueWriteTaskParams.devAddr = word.get();
                union.valueWriteTaskParams.value = value;
            }),
            Action::Wait { word, comparison, value } => {
                set(sys::ACL_MODEL_RI_TASK_VALUE_WAIT, &|raw| {
                    let union = &mut raw.__bindgen_anon_1;
                    union.valueWaitTaskParams.devAddr = word.get();
                    union.valueWaitTaskParams.value = value;
                    union.valueWaitTaskParams.flag = comparison.to_raw();
                })
            }
            // SAFETY: the caller vouches for the task, which is of a type that can be disabled.
            Action::Disable => unsafe { call!(device, aclmdlRITaskDisable(task)) },
        }
    }
}

impl fmt::Debug for Edit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edit")
            .field("graph", self.graph)
            .field("tasks", &self.changes.keys())
            .finish()
    }
}
