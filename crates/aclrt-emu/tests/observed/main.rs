//! What the vendor's runtime answers at the C level, and so what the emulator must answer.
//!
//! The expected values were taken from the vendor's host code for an Atlas A2, run without a
//! device: the newest release, 9.1.0, and a driver without dynamic queue binding. Where that code
//! crashes, the emulator must report a finding. Where timing decides, either answer passes.

#[allow(dead_code, reason = "this suite uses a part")]
#[path = "../emulator/acl.rs"]
mod acl;
#[macro_use]
mod harness;

mod capture;
mod capture_events;
mod capture_modes;
mod contexts;
mod events;
mod external_events;
mod failures;
mod graphs;
mod launches;
mod memory;
mod process;
mod releases;
mod streams;
mod task_groups;
mod tasks;
mod timing;
