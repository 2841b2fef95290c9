//! The vendor's libraries beside the runtime. Each keeps its own state, and knows no other.

pub(crate) mod aclnn;
mod hccl;
pub(crate) mod model;
mod profiler;
mod rtc;

use crate::api::entry::Entries;

/// The exported functions of each library.
pub(crate) const ALL: &[&[Entries]] =
    &[aclnn::ENTRIES, hccl::ENTRIES, model::ENTRIES, &[profiler::ENTRIES, rtc::ENTRIES]];
