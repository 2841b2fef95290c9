//! The emulator's findings and controls, driven through its C functions.

mod acl;
mod allocators;
mod argument_lists;
mod controls;
mod findings;
mod jobs;
mod kernel_objects;
mod layers;
mod memory;
mod orderings;
mod queries;
mod random_programs;
mod reductions;
mod registrations;
mod settings;
mod signatures;
mod stand_ins;
mod subscriptions;
