//! The scratch memory of graphs whose replays never overlap: one graph, or those of a `GraphPool`.
//!
//! Memory that a capture has let go of stays with its [`Arena`], since each replay uses it again. It
//! serves the work of that capture that is ordered behind its uses, and all the work of later captures.

use std::mem;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::cache::{Block, Request, Taker};
use super::order::{Clock, Order};
use super::ranges::{Shelf, Users};
use crate::call::Handle;
use crate::device::{Device, Resource};
use crate::error::{Error, Result};
use crate::fork;
use crate::ledger::{Holder, Marks, Pending};

pub(crate) struct Arena {
    device: Device,
    /// What earlier captures have let go of.
    common: Shelf,
    /// The work on the buffers that are gone, replays included.
    uses: Arc<Marks>,
    /// Blocks for `common` that work outside the graphs may still use.
    waiting: Mutex<Vec<(Block, Pending)>>,
    /// For the task groups of each branch.
    #[cfg(feature = "ops")]
    workspaces: Mutex<std::collections::BTreeMap<usize, crate::DeviceBuffer<u8>>>,
}

impl Arena {
    pub fn new(device: &Device) -> Arc<Self> {
        Arc::new(Self {
            device: device.clone(),
            common: device.cache().open_shelf(),
            uses: Arc::default(),
            waiting: Mutex::default(),
            #[cfg(feature = "ops")]
            workspaces: Mutex::default(),
        })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A workspace of at least `bytes` that all the task groups of `branch` share.
    #[cfg(feature = "ops")]
    pub fn workspace(&self, branch: usize, bytes: usize) -> Result<crate::DeviceBuffer<u8>> {
        let known = self.workspaces.lock().get(&branch).map(|it| it.slice(..)).transpose()?;
        let old = match known {
            Some(known) if known.len() >= bytes => return Ok(known),
            known => known.map_or(0, |known| known.len()),
        };
        // Queued replays hold the old one, so a need that rises on each step must not mean a new one
        // on each step.
        let roomy = bytes.max(old + old / 2);
        let workspace = match self.device.pooled(roomy, Taker::Other) {
            Err(error) if roomy > bytes && error.is_out_of(crate::Exhausted::Memory) => {
                self.device.pooled(bytes, Taker::Other)?
            }
            workspace => workspace?,
        };
        let _replaced = self.workspaces.lock().insert(branch, workspace.slice(..)?);
        Ok(workspace)
    }

    fn stop_waiting(&self) {
        let (cache, ledger) = (self.device.cache(), self.device.ledger());
        let is_idle = |(_, marks): &mut (_, Pending)| marks.iter().all(|&it| ledger.passed(it));
        let mut waiting = self.waiting.lock();
        waiting.extract_if(.., is_idle).for_each(|(block, _)| cache.keep(block, self.common));
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        let (cache, ledger) = (self.device.cache(), self.device.ledger());
        self.waiting.get_mut().drain(..).for_each(|(block, _)| cache.keep(block, self.common));
        let users = Users::new(self.uses.pending(ledger));
        cache.close_shelf(self.common, users.shelf(), &users);
    }
}

/// One capture's part of an arena.
pub(crate) struct Branches {
    arena: Arc<Arena>,
    graph: u64,
    /// `None` once the capture has ended.
    open: Mutex<Option<Order>>,
}

impl Branches {
    pub fn new(arena: &Arc<Arena>, graph: &Holder) -> Arc<Self> {
        arena.stop_waiting();
        let open = Mutex::new(Some(Order::default()));
        Arc::new(Self { arena: arena.clone(), graph: graph.id(), open })
    }

    /// A number for `stream` that no other stream of the capture has.
    pub fn branch(&self, stream: Handle) -> usize {
        self.with_order(|order| order.branch(stream))
    }

    /// Notes that the capture has a record of `event` on `stream`.
    pub fn note_record(&self, stream: Handle, event: Handle) {
        self.with_order(|order| order.note_record(stream, event));
    }

    pub fn note_wait(&self, stream: Handle, event: Handle) {
        self.with_order(|order| order.note_wait(stream, event));
    }

    fn with_order<T>(&self, body: impl FnOnce(&mut Order) -> T) -> T {
        body(self.open.lock().as_mut().expect("a capture outlives its streams"))
    }

    /// Takes `bytes` for the later work of `stream`.
    pub(super) fn tenancy(
        self: &Arc<Self>,
        stream: Handle,
        bytes: usize,
    ) -> Result<(Arc<Resource>, Handle)> {
        let (arena, cache) = (&self.arena, self.arena.device.cache());
        let branch = self.branch(stream);
        let (stocks, used_by) = self.with_order(|order| order.lend(branch, cache));
        let [own, other] =
            stocks.each_ref().map(|it| it.as_ref().map_or(arena.common, |it| it.shelf));
        let taken =
            arena.device.take(Request::new(bytes, Taker::Capture([own, other, arena.common])));
        self.with_order(|order| order.restore(branch, stocks));
        let taken = taken?;
        let tenancy = Tenancy {
            branches: Arc::downgrade(self),
            arena: Arc::downgrade(arena),
            uses: arena.uses.clone(),
            graph: self.graph,
            branch,
            used_by: Mutex::new(used_by),
            is_recycled: taken.is_recycled,
            bytes: taken.block.counted,
            is_used_outside: AtomicBool::new(false),
            held: Mutex::new(Held::Block(taken.block)),
        };
        Ok((Resource::tenant(&arena.device, tenancy), taken.address))
    }

    /// Leaves what the capture has let go of to later captures.
    pub fn close(&self) {
        if let Some(order) = self.open.lock().take() {
            order.close(self.arena.common, self.arena.device.cache());
        }
    }
}

/// The memory of a scratch buffer that was taken in a capture.
pub(crate) struct Tenancy {
    branches: Weak<Branches>,
    /// Weak, so that an output that outlives its graph does not keep all the graph's memory.
    arena: Weak<Arena>,
    uses: Arc<Marks>,
    graph: u64,
    /// The one that took it.
    branch: usize,
    /// The captured work that has used the memory, for this buffer or an earlier one.
    used_by: Mutex<Clock>,
    /// Other captured work uses the same memory.
    is_recycled: bool,
    pub bytes: usize,
    /// By the host or another graph. Its values may then be meant to last from replay to replay.
    is_used_outside: AtomicBool,
    held: Mutex<Held>,
}

enum Held {
    Block(Block),
    /// The arena has the memory, and must last for as long as a graph uses this buffer.
    Returned(#[expect(dead_code, reason = "is only kept")] Arc<Arena>),
    Nothing,
}

impl Tenancy {
    pub fn note_stream(&self, stream: Handle) {
        if let Some(branches) = self.branches.upgrade()
            && let Some(order) = &mut *branches.open.lock()
        {
            order.note_use(stream, &mut self.used_by.lock());
        }
    }

    pub fn note_graph(&self, graph: &Holder) {
        if graph.id() != self.graph {
            self.is_used_outside.store(true, Release);
        }
    }

    #[cold]
    pub fn note_outside_write(&self) -> Result<()> {
        if self.is_recycled {
            return Err(Error::invalid(
                "this scratch buffer shares its memory with other captured work, so a replay would \
                 overwrite these values: give a graph its inputs in a `Device::buffer`",
            ));
        }
        self.is_used_outside.store(true, Release);
        Ok(())
    }

    /// Lets the rest of the capture reuse the memory, since no more work can be given the buffer.
    pub fn give_back(&self) {
        let Some(branches) =
            self.branches.upgrade().filter(|_| !self.is_used_outside.load(Acquire))
        else {
            return;
        };
        let mut open = branches.open.lock();
        let Some(order) = open.as_mut() else { return };
        let returned = Held::Returned(branches.arena.clone());
        if let Held::Block(block) = mem::replace(&mut *self.held.lock(), returned) {
            order.keep(block, self.branch, &self.used_by.lock(), branches.arena.device.cache());
        }
    }

    /// Ends the tenancy of a buffer that only the work with `marks` may still use.
    pub fn end(&mut self, device: &Device, marks: &Marks) {
        let (cache, ledger) = (device.cache(), device.ledger());
        match mem::replace(self.held.get_mut(), Held::Nothing) {
            Held::Block(block) if !self.is_recycled => cache.put(block, marks, ledger),
            // An arena in `held` lives until these marks are among its uses.
            held => {
                marks.pending(ledger).for_each(|mark| self.uses.merge(mark, ledger));
                let Held::Block(block) = held else { return };
                match self.arena.upgrade() {
                    Some(arena) => {
                        arena.waiting.lock().push((block, marks.pending(ledger).collect()))
                    }
                    None => cache.put(block, &self.uses, ledger),
                }
            }
        }
    }
}
