//! What a session collects.

use crate::sys;

bitflags::bitflags! {
    /// What a session records, beside ranges and marks.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Activities: u64 {
        /// The host's calls to ACL.
        const ACL_CALLS = sys::ACL_PROF_ACL_API as u64;
        /// When each task starts and ends on the device.
        const TASKS = sys::ACL_PROF_TASK_TIME as u64;
        /// The details of AI CPU tasks.
        const AI_CPU = sys::ACL_PROF_AICPU as u64;
        /// The use of the L2 cache.
        const L2_CACHE = sys::ACL_PROF_L2CACHE as u64;
        /// HCCL's transfers.
        const COLLECTIVES = sys::ACL_PROF_HCCL_TRACE as u64;
        /// The host's calls to the layer below ACL.
        const RUNTIME_CALLS = sys::ACL_PROF_RUNTIME_API as u64;
        /// The memory that operators take.
        const MEMORY = sys::ACL_PROF_TASK_MEMORY as u64;
    }
}

/// A set of the AI Cores' counters. A session can read one set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "aclprofAicoreMetrics")]
#[non_exhaustive]
#[repr(u32)]
pub enum Metrics {
    /// The share of each kind of arithmetic.
    Arithmetic = sys::ACL_AICORE_ARITHMETIC_UTILIZATION,
    /// How busy the compute and transfer units are.
    Pipes = sys::ACL_AICORE_PIPE_UTILIZATION,
    /// The bandwidth to device memory.
    Memory = sys::ACL_AICORE_MEMORY_BANDWIDTH,
    /// The bandwidth to the L0 buffers.
    L0 = sys::ACL_AICORE_L0B_AND_WIDTH,
    /// How often the units stall each other.
    Conflicts = sys::ACL_AICORE_RESOURCE_CONFLICT_RATIO,
    /// The bandwidth to the unified buffer.
    UnifiedBuffer = sys::ACL_AICORE_MEMORY_UB,
    /// Hits and misses in the L2 cache.
    L2Cache = sys::ACL_AICORE_L2_CACHE,
}

/// The settings of [`Profiler::start_with`](super::Profiler::start_with).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Options {
    activities: Activities,
    metrics: Option<Metrics>,
}

impl Default for Options {
    fn default() -> Self {
        Self { activities: Activities::ACL_CALLS | Activities::TASKS, metrics: None }
    }
}

impl Options {
    /// Calls to ACL and the times of tasks, with no counters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what is recorded.
    pub fn activities(self, activities: Activities) -> Self {
        Self { activities, ..self }
    }

    /// Reads these counters for each kernel.
    pub fn metrics(self, metrics: Metrics) -> Self {
        Self { metrics: Some(metrics), ..self }
    }

    /// The arguments of `aclprofCreateConfig`.
    pub(super) fn to_raw(self) -> (sys::aclprofAicoreMetrics, u64) {
        let bits = self.activities.bits() | u64::from(sys::ACL_PROF_MSPROFTX);
        match self.metrics {
            Some(metrics) => (metrics as u32, bits | u64::from(sys::ACL_PROF_AICORE_METRICS)),
            None => (sys::ACL_AICORE_NONE, bits),
        }
    }
}
