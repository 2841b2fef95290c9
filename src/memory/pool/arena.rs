//! The scratch memory of graphs whose replays never overlap: one graph, or those of a `GraphPool`.
//!
//! Memory that a capture has let go of stays with its [`Arena`], since each replay uses it again. It
//! serves the later work of the same capturing stream, and all the work of later captures.

use std::mem;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::cache::{Block, Request, Taker};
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
    open: Mutex<Option<Open>>,
}

#[derive(Default)]
struct Open {
    /// For each capturing stream, what only its own earlier work has used.
    branches: Vec<(Handle, Shelf)>,
    /// What several of them have used. Their order is not known, so this waits for the next capture.
    spread: Vec<Block>,
}

impl Branches {
    pub fn new(arena: &Arc<Arena>, graph: &Holder) -> Arc<Self> {
        arena.stop_waiting();
        let open = Mutex::new(Some(Open::default()));
        Arc::new(Self { arena: arena.clone(), graph: graph.id(), open })
    }

    /// A number for `stream` that no other stream of the capture has.
    pub fn branch(&self, stream: Handle) -> usize {
        self.find(stream).0
    }

    fn find(&self, stream: Handle) -> (usize, Shelf) {
        let mut open = self.open.lock();
        let branches = &mut open.as_mut().expect("a capture outlives its streams").branches;
        let branch = branches.iter().position(|&(known, _)| known == stream).unwrap_or_else(|| {
            branches.push((stream, self.arena.device.cache().open_shelf()));
            branches.len() - 1
        });
        (branch, branches[branch].1)
    }

    /// Takes `bytes` for the later work of `stream`.
    pub(super) fn tenancy(
        self: &Arc<Self>,
        stream: Handle,
        bytes: usize,
    ) -> Result<(Arc<Resource>, Handle)> {
        let (arena, shelf) = (&self.arena, self.find(stream).1);
        let taker = Taker::Capture([shelf, arena.common]);
        let taken = arena.device.take(Request::new(bytes, taker))?;
        let tenancy = Tenancy {
            branches: Arc::downgrade(self),
            arena: Arc::downgrade(arena),
            uses: arena.uses.clone(),
            graph: self.graph,
            stream,
            shelf,
            is_recycled: taken.is_recycled,
            bytes: taken.block.counted,
            reach: AtomicU8::new(OWN_STREAM),
            held: Mutex::new(Held::Block(taken.block)),
        };
        Ok((Resource::tenant(&arena.device, tenancy), taken.address))
    }

    /// Leaves what the capture has let go of to later captures.
    pub fn close(&self) {
        let (Some(open), cache) = (self.open.lock().take(), self.arena.device.cache()) else {
            return;
        };
        let common = self.arena.common;
        open.spread.into_iter().for_each(|block| cache.keep(block, common));
        open.branches.into_iter().for_each(|(_, it)| cache.close_shelf(it, common, &Users::None));
    }
}

/// Where a tenancy's buffer was used, in rising order.
const OWN_STREAM: u8 = 0;
const OWN_GRAPH: u8 = 1;
/// By the host or another graph. Its values may then be meant to last from replay to replay.
const OUTSIDE: u8 = 2;

/// The memory of a scratch buffer that was taken in a capture.
pub(crate) struct Tenancy {
    branches: Weak<Branches>,
    /// Weak, so that an output that outlives its graph does not keep all the graph's memory.
    arena: Weak<Arena>,
    uses: Arc<Marks>,
    graph: u64,
    stream: Handle,
    shelf: Shelf,
    /// Other captured work uses the same memory.
    is_recycled: bool,
    pub bytes: usize,
    reach: AtomicU8,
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
        if stream != self.stream {
            self.reach.fetch_max(OWN_GRAPH, AcqRel);
        }
    }

    pub fn note_graph(&self, graph: &Holder) {
        if graph.id() != self.graph {
            self.reach.fetch_max(OUTSIDE, AcqRel);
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
        self.reach.fetch_max(OUTSIDE, AcqRel);
        Ok(())
    }

    /// Lets the rest of the capture reuse the memory, since no more work can be given the buffer.
    pub fn give_back(&self) {
        let (Some(branches), reach @ ..OUTSIDE) =
            (self.branches.upgrade(), self.reach.load(Acquire))
        else {
            return;
        };
        let mut open = branches.open.lock();
        let Some(open) = open.as_mut() else { return };
        let returned = Held::Returned(branches.arena.clone());
        match mem::replace(&mut *self.held.lock(), returned) {
            Held::Block(block) if reach == OWN_GRAPH => open.spread.push(block),
            Held::Block(block) => branches.arena.device.cache().keep(block, self.shelf),
            Held::Returned(_) | Held::Nothing => {}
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
