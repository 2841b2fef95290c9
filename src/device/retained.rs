//! The resources that a graph keeps alive.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Device, Resource, Use};
use crate::error::Result;
use crate::fork;
use crate::ledger::{Holder, Object};

/// One use of a resource in a [`Retained`]: its address, and whether it is written as pinned memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Claim {
    resource: usize,
    write: bool,
}

/// The uses of one task.
pub(crate) type Claims = SmallVec<[Claim; 4]>;

/// The resources of some part of a graph. While they are here, each replay counts as a use of
/// them; once they have left, the replays queued until then still do.
pub(crate) struct Retained {
    holder: Arc<Holder>,
    /// Each with the number of its claims.
    resources: HashMap<Claim, (Arc<Resource>, usize)>,
}

impl Retained {
    pub fn new(holder: &Arc<Holder>) -> Self {
        Self { holder: holder.clone(), resources: HashMap::new() }
    }

    /// Keeps a task's resources for a graph of `device`.
    pub fn add<'a>(
        &mut self,
        device: &Device,
        uses: impl IntoIterator<Item = Use<'a>>,
    ) -> Result<Claims> {
        let mut claims = Claims::new();
        for used in uses {
            match self.claim(device, used) {
                Ok(claim) => claims.push(claim),
                Err(error) => {
                    self.release(claims);
                    return Err(error);
                }
            }
        }
        Ok(claims)
    }

    fn claim(&mut self, device: &Device, used: Use<'_>) -> Result<Claim> {
        used.check(device)?;
        let claim =
            Claim { resource: Arc::as_ptr(used.resource).addr(), write: used.writes_pinned() };
        match self.resources.entry(claim) {
            Entry::Occupied(entry) => entry.into_mut().1 += 1,
            Entry::Vacant(entry) => {
                // Cloned first, so that the resource never has more links than graphs have handles.
                let resource = used.resource.clone();
                resource.link(claim.write, &self.holder)?;
                entry.insert((resource, 1));
            }
        }
        Ok(claim)
    }

    /// Keeps a resource that is not pinned memory, for a graph that will not be replayed again.
    pub fn keep(&mut self, resource: Arc<Resource>) {
        let claim = Claim { resource: Arc::as_ptr(&resource).addr(), write: false };
        self.resources.entry(claim).or_insert_with(|| {
            resource.link_finished(&self.holder);
            (resource, 1)
        });
    }

    /// Undoes one [`add`](Self::add), and lets go of what no other task uses.
    pub fn release(&mut self, claims: Claims) {
        for claim in claims {
            if let Entry::Occupied(mut entry) = self.resources.entry(claim) {
                entry.get_mut().1 -= 1;
                if entry.get().1 == 0 {
                    entry.remove().0.unlink(claim.write, &self.holder);
                }
            }
        }
    }

    /// Takes over the resources and the claims of `other`, a part of the same graph.
    pub fn absorb(&mut self, mut other: Self) {
        for (claim, (resource, count)) in other.resources.drain() {
            match self.resources.entry(claim) {
                Entry::Occupied(entry) => {
                    entry.into_mut().1 += count;
                    resource.unlink(claim.write, &self.holder);
                }
                Entry::Vacant(entry) => _ = entry.insert((resource, count)),
            }
        }
    }

    /// Takes the place of `self`, and gives the resources that only the old one had. Later replays
    /// do not count as uses of those.
    pub fn replace(&mut self, new: Self) -> Vec<Arc<Resource>> {
        let old = std::mem::replace(self, new);
        let gone = old.resources.iter().filter(|(claim, _)| !self.resources.contains_key(claim));
        gone.map(|(_, (resource, _))| resource.clone()).collect()
    }

    /// The runtime objects that must not be destroyed before the graph that points to them.
    pub fn objects(&self) -> impl Iterator<Item = Arc<Object>> {
        self.resources
            .values()
            .filter_map(|(resource, _)| resource.object())
            .filter(|object| object.outlives_graphs())
            .cloned()
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        for (claim, (resource, _)) in &self.resources {
            resource.unlink(claim.write, &self.holder);
        }
    }
}
