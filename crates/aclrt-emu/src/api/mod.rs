//! The runtime's functions, by area: their checks, their return codes and the tasks they queue.
//!
//! A call takes the instance's lock, checks its arguments as the vendor's host code does, and queues
//! tasks on the engine's lanes. A device thread runs those tasks.

mod allocation;
mod allocator;
pub(crate) mod args;
mod argument_list;
pub(crate) mod binary;
pub(crate) mod call;
mod callback;
mod capability;
mod capture;
pub(crate) mod context;
mod copy;
mod core_limit;
pub(crate) mod data;
mod device;
pub(crate) mod entry;
pub(crate) mod event;
mod event_order;
pub(crate) mod exception;
mod fork;
mod graph;
pub(crate) mod group;
mod kernel_object;
mod launch;
pub(crate) mod library;
pub(crate) mod notify;
pub(crate) mod process;
pub(crate) mod reduce;
mod registration;
pub(crate) mod run;
mod sharing;
mod staging;
pub(crate) mod stand_in;
mod state;
pub(crate) mod stream;
mod submit;
mod task;
mod virtual_memory;

pub(crate) use call::{Call, Limit};
pub(crate) use state::{Shared, State};

/// The runtime's exported functions.
pub(crate) const ENTRIES: &[entry::Entries] = &[
    allocation::ENTRIES,
    allocator::ENTRIES,
    argument_list::ENTRIES,
    binary::ENTRIES,
    callback::ENTRIES,
    capability::ENTRIES,
    capture::ENTRIES,
    context::ENTRIES,
    copy::ENTRIES,
    core_limit::ENTRIES,
    data::ENTRIES,
    device::ENTRIES,
    event::ENTRIES,
    event_order::ENTRIES,
    exception::ENTRIES,
    exception::GETTERS,
    graph::ENTRIES,
    group::ENTRIES,
    launch::ENTRIES,
    notify::ENTRIES,
    process::ENTRIES,
    reduce::ENTRIES,
    registration::ENTRIES,
    sharing::ENTRIES,
    stream::ENTRIES,
    task::ENTRIES,
    virtual_memory::ENTRIES,
];
