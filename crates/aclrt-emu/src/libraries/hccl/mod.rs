//! HCCL, for ranks that are threads of one process.
//!
//! Where the vendor's library waits for minutes on a rank that disagrees or never comes, this
//! gives up after the stall timeout, or at once if it can tell. The group is then broken, and its
//! later operations fail without waiting.

mod communicator;
mod element;
mod exchange;
mod operation;

use std::collections::{BTreeMap, BTreeSet};

use aclrt::sys::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::args::Answer;
use crate::api::entry::Entries;
use crate::api::library::{Libraries, Library};
use crate::engine::Table;
use crate::engine::clock::LaneId;
use crate::engine::shadow::History;
use crate::{Live, code};

pub(super) const ENTRIES: &[Entries] = &[communicator::ENTRIES, operation::ENTRIES];

/// An instance's communicators.
#[derive(Default)]
struct Collectives {
    communicators: Table<Communicator>,
    groups: Table<Group>,
    /// The devices on which a call is waiting for other ranks.
    connecting: FxHashSet<usize>,
    /// The first device that each thread has served, which the vendor's library remembers.
    served: FxHashMap<u64, usize>,
    /// The operations that have started and are waiting for other ranks, oldest first.
    arrivals: Vec<exchange::Arrival>,
    /// The lanes whose operation is over, and which have yet to take notice.
    released: FxHashSet<LaneId>,
}

impl Library for Collectives {
    fn count(&self, live: &mut Live) {
        live.communicators += self.communicators.len();
    }
}

impl Libraries {
    fn hccl(&mut self) -> &mut Collectives {
        self.get()
    }
}

/// The ranks that share one root info.
#[derive(Default)]
struct Group {
    /// Zero until the first rank joins.
    size: u32,
    /// The device of each rank that has joined.
    devices: BTreeMap<u32, usize>,
    departed: BTreeSet<u32>,
    /// The ranks that have made a call on each channel.
    callers: FxHashMap<Channel, BTreeSet<u32>>,
    /// Why no operation can succeed any more.
    broken: Option<String>,
}

/// Who takes part in an operation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Channel {
    Everyone,
    /// The lower rank comes first.
    Pair(u32, u32),
}

impl Group {
    fn ranks(&self, channel: Channel) -> Vec<u32> {
        match channel {
            Channel::Everyone => (0..self.size).collect(),
            Channel::Pair(low, high) => vec![low, high],
        }
    }

    /// Why an operation on `channel` cannot take place.
    fn obstacle(&self, channel: Channel) -> Option<String> {
        self.broken.clone().or_else(|| {
            let mut ranks = self.ranks(channel).into_iter();
            let gone = ranks.find(|rank| self.departed.contains(rank))?;
            Some(format!("rank {gone} has destroyed its communicator"))
        })
    }
}

/// One rank of a group.
struct Communicator {
    group: usize,
    rank: u32,
    device: usize,
    /// The context of its first operation, which the others must share.
    context: Option<usize>,
    /// How many of its operations have been captured into graphs.
    captured: FxHashMap<Channel, u64>,
    history: History,
}

/// Gives a failure one of HCCL's own codes.
impl Answer<HcclResult> for () {
    const IS_CODE: bool = true;

    fn success(self) -> HcclResult {
        HCCL_SUCCESS
    }

    fn failure(code: i32) -> HcclResult {
        match (code, code.unsigned_abs()) {
            (_, own @ HCCL_E_PARA..=HCCL_E_OOM) => own,
            (code::INVALID_PARAM, _) => HCCL_E_PTR,
            (code::INVALID_HANDLE, _) => HCCL_E_PARA,
            (code::NOT_SUPPORTED, _) => HCCL_E_NOT_SUPPORT,
            _ => HCCL_E_RUNTIME,
        }
    }
}

const PARAMETER: i32 = HCCL_E_PARA as i32;
const UNSUPPORTED: i32 = HCCL_E_NOT_SUPPORT as i32;
const TIMEOUT: i32 = HCCL_E_TIMEOUT as i32;
const CONNECT: i32 = HCCL_E_TCP_CONNECT as i32;
const AGAIN: i32 = HCCL_E_AGAIN as i32;
