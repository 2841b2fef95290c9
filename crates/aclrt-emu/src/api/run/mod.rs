//! The device's side of the runtime: its tasks, and the threads that run them on the engine.

pub(crate) mod graph;
pub(crate) mod op;
pub(crate) mod step;
pub(crate) mod worker;
