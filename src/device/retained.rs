//! The resources that a graph keeps alive.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::{Device, Resource, Use};
use crate::error::Result;
use crate::ledger::{Holder, Object};

/// The resources of some part of a graph. While they are here, each replay counts as a use of
/// them; once this is dropped, the replays queued until then still do.
pub(crate) struct Retained {
    holder: Arc<Holder>,
    /// By address, and by whether the graph writes to it as pinned memory.
    resources: HashMap<(usize, bool), Arc<Resource>>,
}

impl Retained {
    pub fn new(holder: &Arc<Holder>) -> Self {
        Self {
            holder: holder.clone(),
            resources: HashMap::new(),
        }
    }

    /// Keeps a resource for a graph of `device`.
    pub fn add(&mut self, device: &Device, used: Use<'_>) -> Result<()> {
        used.check(device)?;
        let write = used.writes_pinned();
        if let Entry::Vacant(entry) = self
            .resources
            .entry((Arc::as_ptr(used.resource).addr(), write))
        {
            used.resource.link(write, &self.holder)?;
            entry.insert(used.resource.clone());
        }
        Ok(())
    }

    /// Keeps the resources of `other`, a part of the same graph, as well.
    pub fn absorb(&mut self, mut other: Self) {
        for (key, resource) in other.resources.drain() {
            if let Some(twin) = self.resources.insert(key, resource) {
                twin.unlink(key.1, &self.holder);
            }
        }
    }

    /// The runtime objects, which must not be destroyed before the graph that points to them.
    pub fn objects(&self) -> impl Iterator<Item = Arc<Object>> {
        self.resources
            .values()
            .filter_map(|resource| resource.object().cloned())
    }
}

impl Drop for Retained {
    fn drop(&mut self) {
        for (&(_, write), resource) in &self.resources {
            resource.unlink(write, &self.holder);
        }
    }
}
