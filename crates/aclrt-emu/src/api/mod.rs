//! The runtime's functions, by area: their checks, their return codes and the tasks they queue.

mod allocation;
pub(crate) mod binary;
mod capture;
pub(crate) mod context;
mod copy;
mod device;
pub(crate) mod event;
mod event_order;
pub(crate) mod exception;
mod graph;
pub(crate) mod group;
mod kernel_object;
mod launch;
pub(crate) mod notify;
pub(crate) mod process;
pub(crate) mod rtc;
pub(crate) mod stream;
mod submit;
mod task;
mod virtual_memory;

/// Every exported function.
pub(crate) const ENTRIES: &[crate::abi::Entries] = &[
    allocation::ENTRIES,
    binary::ENTRIES,
    capture::ENTRIES,
    crate::collective::communicator::ENTRIES,
    crate::collective::operation::ENTRIES,
    context::ENTRIES,
    copy::ENTRIES,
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
    rtc::ENTRIES,
    stream::ENTRIES,
    task::ENTRIES,
    virtual_memory::ENTRIES,
    crate::ops::descriptor::ENTRIES,
    crate::ops::loading::ENTRIES,
    crate::ops::operator::ENTRIES,
];
