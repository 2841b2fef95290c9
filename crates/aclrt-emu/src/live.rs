//! Counts of what a program holds.

use std::fmt;

/// What the program has made and not released.
///
/// Objects that a device reset destroyed still count, since the program never released them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Live {
    /// Contexts from `aclrtCreateContext`.
    pub contexts: usize,
    /// Streams, without default streams and the private streams of graphs.
    pub streams: usize,
    /// Events.
    pub events: usize,
    /// Notifies.
    pub notifies: usize,
    /// Graphs, including graphs that are still being captured.
    pub graphs: usize,
    /// Loaded binaries.
    pub binaries: usize,
    /// Programs of the run-time compiler.
    pub programs: usize,
    /// HCCL communicators.
    pub communicators: usize,
    /// Allocations of device memory.
    pub device_allocations: usize,
    /// The requested bytes of device allocations and of physical memory.
    pub device_bytes: usize,
    /// Allocations of pinned host memory.
    pub pinned_allocations: usize,
    /// The requested bytes of pinned host memory.
    pub pinned_bytes: usize,
    /// Reserved address ranges.
    pub reservations: usize,
    /// Handles of physical memory.
    pub physical_allocations: usize,
    /// Mappings of physical memory.
    pub mappings: usize,
    /// Ranges of host memory that the program has registered.
    pub registrations: usize,
    /// Exports and imports of device memory.
    pub shared_buffers: usize,
    /// The operators' tensors, scalars, arrays and lists.
    pub descriptors: usize,
    /// The operators' executors.
    pub executors: usize,
    /// Loaded offline models.
    pub models: usize,
    /// The descriptions and datasets of offline models.
    pub model_objects: usize,
    /// The profiler's settings and stamps.
    pub profiler_objects: usize,
}

impl Live {
    fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let all = [
            ("contexts", self.contexts),
            ("streams", self.streams),
            ("events", self.events),
            ("notifies", self.notifies),
            ("graphs", self.graphs),
            ("binaries", self.binaries),
            ("programs", self.programs),
            ("communicators", self.communicators),
            ("device allocations", self.device_allocations),
            ("pinned allocations", self.pinned_allocations),
            ("reservations", self.reservations),
            ("physical allocations", self.physical_allocations),
            ("mappings", self.mappings),
            ("registrations", self.registrations),
            ("shared buffers", self.shared_buffers),
            ("descriptors", self.descriptors),
            ("executors", self.executors),
            ("models", self.models),
            ("model objects", self.model_objects),
            ("profiler objects", self.profiler_objects),
        ];
        all.into_iter().filter(|&(_, count)| count > 0)
    }

    /// Whether everything has been released.
    pub fn is_empty(&self) -> bool {
        self.counts().next().is_none()
    }
}

impl fmt::Display for Live {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("nothing");
        }
        let counts: Vec<_> =
            self.counts().map(|(kind, count)| format!("{kind}: {count}")).collect();
        write!(
            f,
            "{} ({} device bytes, {} pinned)",
            counts.join(", "),
            self.device_bytes,
            self.pinned_bytes
        )
    }
}
