//! What a stream does with work that goes into a graph instead of running.

use std::any::Any;
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Stream, Work};
use crate::call::Handle;
use crate::device::{Claims, Retained, Use};
use crate::error::{Error, Result};
use crate::ledger::{Epoch, Holder, Mark};
use crate::memory::{Arena, Branches};
use crate::user_code::Quiet;

/// Shared by the streams of one capture, or of one graph's updates.
pub(crate) struct Recorder {
    pub holder: Arc<Holder>,
    /// It serves a graph's updates.
    pub is_update: bool,
    pub arena: Arc<Arena>,
    /// Set for a capture.
    pub branches: Option<Arc<Branches>>,
    hooks: Mutex<Vec<Arc<dyn ReplayHook>>>,
    state: Mutex<State>,
}

/// For captured work that must also be ordered with work outside its graph.
pub(crate) trait ReplayHook: Any + Send + Sync {
    /// Calls `replay`, which queues the graph on `stream` and gives its mark.
    fn around(&self, stream: &Stream, replay: &mut dyn FnMut() -> Result<Mark>) -> Result<Mark>;
}

/// Makes one launch, any number of times, on a stream whose lock is held.
pub(crate) type Repeat = Box<dyn FnMut(&Stream) -> Result<()> + Send + Sync>;

struct State {
    body: Body,
    group: Option<Group>,
}

/// What the tasks outside groups use.
pub(crate) struct Body {
    pub retained: Retained,
    /// The share of each task that can be edited, in the order in which they were captured.
    pub captured: HashMap<Work, Vec<Claims>>,
    /// For each [`Work::Latch`], in the same order, whether it stands in for an event.
    pub latches: Vec<bool>,
}

impl Body {
    fn new(holder: &Arc<Holder>) -> Self {
        Self { retained: Retained::new(holder), captured: HashMap::new(), latches: Vec::new() }
    }
}

/// The task group that is being written.
pub(crate) struct Group {
    stream: Handle,
    /// The groups of one branch never overlap, so they share a workspace.
    pub branch: usize,
    pub retained: Retained,
    /// Something was refused or failed, so the group's tasks may not be the ones asked for.
    pub failed: bool,
    /// How many calls have queued work.
    pub calls: usize,
    /// Those of the calls that can be made again.
    pub repeats: Vec<Repeat>,
}

impl Recorder {
    pub fn new(holder: &Arc<Holder>, arena: Arc<Arena>, is_update: bool) -> Arc<Self> {
        let state = Mutex::new(State { body: Body::new(holder), group: None });
        let (branches, hooks) =
            ((!is_update).then(|| Branches::new(&arena, holder)), Mutex::default());
        Arc::new(Self { holder: holder.clone(), is_update, arena, branches, hooks, state })
    }

    /// Hooks run in the order in which they were added, each around the next.
    pub fn add_hook(&self, hook: Arc<dyn ReplayHook>) {
        self.hooks.lock().push(hook);
    }

    /// The capture's hook of type `H`, which `create` makes at the first call.
    pub fn hook<H: ReplayHook>(&self, create: impl FnOnce() -> H) -> Arc<H> {
        let mut hooks = self.hooks.lock();
        let known = hooks
            .iter()
            .find_map(|hook| (hook.clone() as Arc<dyn Any + Send + Sync>).downcast().ok());
        known.unwrap_or_else(|| {
            let hook = Arc::new(create());
            hooks.push(hook.clone());
            hook
        })
    }

    pub fn take_hooks(&self) -> Vec<Arc<dyn ReplayHook>> {
        mem::take(&mut *self.hooks.lock())
    }

    /// Hands the work's resources to the graph, and then lets `submit` call the runtime.
    pub(super) fn record<'a>(
        &self,
        stream: &Stream,
        work: Work,
        uses: impl IntoIterator<Item = Use<'a>>,
        submit: impl FnOnce(&Epoch<'_>) -> Result<()>,
    ) -> Result<()> {
        let _quiet = Quiet::new();
        let mut state = self.state.lock();
        // The runtime may still have a task group open, in which a copy would crash it.
        self.holder.require_unpoisoned()?;
        let (State { body, group, .. }, device) = (&mut *state, stream.device());
        let uses = uses.into_iter().inspect(|used| used.note_captured_on(stream.raw.handle));
        let Some(group) = group else {
            let claims = body.retained.add(device, uses)?;
            submit(&stream.raw.state.lock())?;
            match work {
                Work::Kernel(_) | Work::Value(_) => {
                    body.captured.entry(work).or_default().push(claims)
                }
                Work::Latch { stands_in } => body.latches.push(stands_in),
                Work::Record(event) => {
                    self.branches.iter().for_each(|it| it.note_record(stream.raw.handle, event))
                }
                Work::Wait(event) => {
                    self.branches.iter().for_each(|it| it.note_wait(stream.raw.handle, event))
                }
                Work::Launch | Work::Other => {}
            }
            return Ok(());
        };
        // The first two would spoil the capture. Guards do not see what an update adds.
        let uses: SmallVec<[_; 16]> = uses.collect();
        if group.stream != stream.raw.handle {
            return Err(Error::invalid(
                "while a task group is open, the capture's other streams must stay silent",
            ));
        } else if !matches!(work, Work::Kernel(_) | Work::Launch) {
            return Err(Error::invalid("a task group holds only kernel launches and operators"));
        } else if uses.iter().any(|used| used.is_pinned()) {
            return Err(Error::invalid("a task group cannot use pinned memory"));
        }
        // Stays set after an error or a panic.
        let failed = mem::replace(&mut group.failed, true);
        group.retained.add(device, uses)?;
        submit(&stream.raw.state.lock())?;
        (group.failed, group.calls) = (failed, group.calls + 1);
        Ok(())
    }

    /// Keeps the way to repeat one of the open group's calls.
    pub fn note_repeat(&self, repeat: Repeat) {
        if let Some(group) = &mut self.state.lock().group {
            group.repeats.push(repeat);
        }
    }

    #[cfg(feature = "ops")]
    pub fn branch_of_group(&self, stream: &Stream) -> Option<usize> {
        let state = self.state.lock();
        state.group.as_ref().filter(|group| group.stream == stream.raw.handle).map(|it| it.branch)
    }

    /// Sends the launches on `stream` to a group of their own, until [`end_group`](Self::end_group).
    /// `begin` tells the runtime, under the lock, so that no other thread's launch is in the group
    /// for one of the two and outside it for the other.
    pub fn begin_group<T>(
        &self,
        stream: &Stream,
        branch: usize,
        begin: impl FnOnce() -> T,
    ) -> Result<T> {
        let _quiet = Quiet::new();
        let group = &mut self.state.lock().group;
        require_none(group)?;
        let retained = Retained::new(&self.holder);
        *group = Some(Group {
            stream: stream.raw.handle,
            branch,
            retained,
            failed: false,
            calls: 0,
            repeats: Vec::new(),
        });
        Ok(begin())
    }

    pub fn require_no_group(&self) -> Result<()> {
        require_none(&self.state.lock().group)
    }

    /// `end` tells the runtime, likewise under the lock.
    pub fn end_group<T>(&self, end: impl FnOnce() -> T) -> (T, Group) {
        let mut state = self.state.lock();
        (end(), state.group.take().expect("a group was begun"))
    }

    /// The resources used outside task groups.
    pub fn take_body(&self) -> Body {
        mem::replace(&mut self.state.lock().body, Body::new(&self.holder))
    }
}

fn require_none(group: &Option<Group>) -> Result<()> {
    if group.is_some() { Err(Error::invalid("task groups cannot be nested")) } else { Ok(()) }
}
