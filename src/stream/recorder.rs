//! What a stream does with work that goes into a graph instead of running.

use std::any::Any;
use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Stream, Work};
use crate::call::Handle;
use crate::device::{Claims, Retained, Use};
use crate::error::{Error, Result};
use crate::ledger::{Holder, Mark};
use crate::lock::Lock;

/// Shared by the streams of one capture, or of one graph's updates.
pub(crate) struct Recorder {
    pub holder: Arc<Holder>,
    pub hook: OnceLock<Arc<dyn ReplayHook>>,
    pub locks: Mutex<Vec<Arc<dyn ReplayLock>>>,
    /// Why the capture cannot give a graph, even if the closure ignored that error.
    spoiled: OnceLock<&'static str>,
    state: Mutex<State>,
}

/// For captured work that must also be ordered with work outside its graph, as collectives are.
pub(crate) trait ReplayHook: Any + Send + Sync {
    /// Calls `replay`, which queues the graph on `stream`.
    fn around(&self, stream: &Stream, replay: &mut dyn FnMut() -> Result<Mark>) -> Result<Mark>;
}

/// For what the runtime reads or changes, with no lock of its own, while it queues a replay.
pub(crate) trait ReplayLock: Send + Sync {
    fn get(&self) -> &Lock<dyn Send>;
}

struct State {
    body: Body,
    group: Option<Group>,
    /// The largest workspace of each stream, by its handle.
    #[cfg(feature = "ops")]
    workspaces: std::collections::HashMap<Handle, Workspace>,
}

/// Memory that an operator uses only while it runs.
#[cfg(feature = "ops")]
#[derive(Clone)]
pub(crate) struct Workspace {
    pub resource: Arc<crate::device::Resource>,
    pub address: Handle,
    pub bytes: usize,
}

/// What the tasks outside groups use.
pub(crate) struct Body {
    pub retained: Retained,
    /// The share of each task that can be edited, in the order in which they were captured.
    pub captured: HashMap<Work, Vec<Claims>>,
}

impl Body {
    fn new(holder: &Arc<Holder>) -> Self {
        Self { retained: Retained::new(holder), captured: HashMap::new() }
    }
}

/// The task group that is being written.
pub(crate) struct Group {
    stream: Handle,
    pub retained: Retained,
    /// Something was refused or failed, so the group's tasks may not be the ones asked for.
    pub failed: bool,
}

impl Recorder {
    pub fn new(holder: &Arc<Holder>) -> Arc<Self> {
        let state = Mutex::new(State {
            body: Body::new(holder),
            group: None,
            #[cfg(feature = "ops")]
            workspaces: Default::default(),
        });
        Arc::new(Self {
            holder: holder.clone(),
            hook: OnceLock::new(),
            locks: Mutex::default(),
            spoiled: OnceLock::new(),
            state,
        })
    }

    /// Refuses all further work. The runtime may still have a task group open, in which a copy
    /// would crash it.
    pub fn spoil(&self, reason: &'static str) {
        _ = self.spoiled.set(reason);
    }

    pub fn require_unspoiled(&self) -> Result<()> {
        self.spoiled.get().map_or(Ok(()), |&reason| Err(Error::poisoned(reason)))
    }

    /// Hands the work's resources to the graph, and then lets `submit` call the runtime.
    pub(super) fn record<'a>(
        &self,
        stream: &Stream,
        work: Work,
        uses: impl IntoIterator<Item = Use<'a>>,
        submit: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut state = self.state.lock();
        self.require_unspoiled()?;
        let State { body, group, .. } = &mut *state;
        let run = |retained: &mut Retained| {
            let claims = retained.add(stream.device(), uses)?;
            submit().map(|()| claims)
        };
        match group {
            None => {
                let claims = run(&mut body.retained)?;
                if let Work::Kernel(_) | Work::Value(_) = work {
                    body.captured.entry(work).or_default().push(claims);
                }
                Ok(())
            }
            // Either of these would spoil the capture.
            Some(group) if group.stream != stream.queue.raw => Err(Error::invalid(
                "while a task group is open, the capture's other streams must stay silent",
            )),
            Some(_) if !matches!(work, Work::Kernel(_) | Work::Launch) => {
                Err(Error::invalid("a task group holds only kernel launches and operators"))
            }
            Some(group) => run(&mut group.retained).map(drop).inspect_err(|_| group.failed = true),
        }
    }

    /// A workspace of at least `bytes` for the next task on `stream`. A graph keeps all that it
    /// uses, so the tasks of one stream, which never overlap, share one. Those of a task group do
    /// not: updates bring the groups of all streams through a single one.
    #[cfg(feature = "ops")]
    pub fn workspace(
        &self,
        stream: &Stream,
        bytes: usize,
        allocate: impl FnOnce() -> Result<Workspace>,
    ) -> Result<Workspace> {
        let state = self.state.lock();
        let is_shared = state.group.is_none();
        let earlier = state.workspaces.get(&stream.queue.raw);
        if let Some(earlier) = earlier.filter(|earlier| is_shared && earlier.bytes >= bytes) {
            return Ok(earlier.clone());
        }
        drop(state);
        let workspace = allocate()?;
        if is_shared {
            let workspaces = &mut self.state.lock().workspaces;
            workspaces.insert(stream.queue.raw, workspace.clone());
        }
        Ok(workspace)
    }

    /// Sends the launches on `stream` to a group of their own, until [`end_group`](Self::end_group).
    /// `begin` tells the runtime, under the lock, so that no other thread's launch is in the group
    /// for one of the two and outside it for the other.
    pub fn begin_group<T>(&self, stream: &Stream, begin: impl FnOnce() -> T) -> Result<T> {
        let group = &mut self.state.lock().group;
        require_none(group)?;
        let retained = Retained::new(&self.holder);
        *group = Some(Group { stream: stream.queue.raw, retained, failed: false });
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

    /// The locks that each replay takes, in an order that all graphs share.
    pub fn take_locks(&self) -> Vec<Arc<dyn ReplayLock>> {
        let mut locks = mem::take(&mut *self.locks.lock());
        locks.sort_unstable_by_key(|lock| Arc::as_ptr(lock).addr());
        locks
    }

    /// The resources used outside task groups.
    pub fn take_body(&self) -> Body {
        mem::replace(&mut self.state.lock().body, Body::new(&self.holder))
    }
}

fn require_none(group: &Option<Group>) -> Result<()> {
    if group.is_some() { Err(Error::invalid("task groups cannot be nested")) } else { Ok(()) }
}
