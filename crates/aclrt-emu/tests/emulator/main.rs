//! The emulator's findings and controls, driven through its C functions.

mod acl;
mod controls;
mod findings;
mod jobs;
mod orderings;
mod random_programs;
mod settings;
mod stand_ins;
