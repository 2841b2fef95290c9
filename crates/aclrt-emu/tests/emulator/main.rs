//! The emulator's findings and controls, driven through its C functions.

mod acl;
mod controls;
mod findings;
mod jobs;
mod kernel_objects;
mod layers;
mod memory;
mod orderings;
mod random_programs;
mod settings;
mod stand_ins;
