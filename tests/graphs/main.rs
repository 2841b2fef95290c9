//! Capturing, replaying, updating, inspecting and editing graphs.

#[path = "../common/mod.rs"]
mod common;
mod emulated;
mod portable;

use std::panic::{self, AssertUnwindSafe};

use aclrt::{
    Device, DeviceBuffer, Error, Graph, Result, Stream, Task, TaskGroup, TaskParams, Update,
};
use common::Kernels;

/// A graph of two task groups, which compute `middle = a * one` and `out = b * middle`.
struct Chain {
    graph: Graph,
    groups: [TaskGroup; 2],
    kernels: Kernels,
    cells: DeviceBuffer<f32>,
}

impl Chain {
    /// Both factors start at 1.
    fn new(device: &Device, kernels: Kernels) -> Result<Self> {
        let cells = device.buffer_from(&[1.0, 0.0, 0.0])?;
        let (graph, groups) = device.capture_with(|capture| {
            let group = |index| {
                capture.task_group(capture.stream(), |stream| {
                    link(&kernels, stream, &cells, index, 1.0)
                })
            };
            Ok::<_, Error>([group(0)?, group(1)?])
        })?;
        Ok(Self { graph, groups, kernels, cells })
    }

    fn set(&self, update: &mut Update<'_>, index: usize, factor: f32) -> Result<()> {
        update.group(self.groups[index], |stream| {
            link(&self.kernels, stream, &self.cells, index, factor)
        })
    }

    fn set_both(&self, update: &mut Update<'_>, a: f32, b: f32) -> Result<()> {
        self.set(update, 0, a)?;
        self.set(update, 1, b)
    }

    fn out(&self) -> Result<f32> {
        Ok(self.cells.to_vec()?[2])
    }
}

fn link(
    kernels: &Kernels,
    stream: &Stream,
    cells: &DeviceBuffer<f32>,
    index: usize,
    factor: f32,
) -> Result<()> {
    kernels.scale(stream, &cells.slice(index..=index)?, &cells.slice(index + 1..)?, factor)
}

/// A graph that adds 1 to the buffer.
fn counter(device: &Device, kernels: &Kernels) -> Result<(Graph, DeviceBuffer<f32>)> {
    let (count, one) = (device.zeroed(1)?, device.buffer_from(&[1.0])?);
    let graph = device.capture(|capture| kernels.add(capture.stream(), &count, &one, &count))?;
    Ok((graph, count))
}

/// Asserts that a new graph with a fork can be captured and run.
fn assert_device_works(device: &Device) -> Result<()> {
    let x = device.zeroed::<u8>(2)?;
    let graph = device.capture(|capture| capture.fork()?.fill(&x, 9))?;
    let stream = device.stream()?;
    stream.replay(&graph)?;
    stream.synchronize()?;
    assert_eq!(x.to_vec()?, [9, 9]);
    Ok(())
}

#[track_caller]
fn assert_poisoned<T: std::fmt::Debug>(outcome: Result<T>) {
    assert!(matches!(outcome, Err(Error::Poisoned { .. })), "{outcome:?}");
}

fn params_of(graph: &Graph) -> Result<Vec<TaskParams>> {
    graph.tasks()?.iter().map(Task::params).collect()
}

/// One way in which a user's closure can end early.
#[derive(Clone, Copy, Debug)]
enum Mishap {
    Error,
    Panic,
}

impl Mishap {
    const ALL: [Self; 2] = [Self::Error, Self::Panic];

    fn strike(self) -> Result<()> {
        match self {
            Self::Error => Err(Error::InvalidUse("mishap".into())),
            Self::Panic => panic::resume_unwind(Box::new("mishap")),
        }
    }

    /// Asserts that this mishap, and nothing else, comes out of `body`.
    #[track_caller]
    fn assert_ends<T: std::fmt::Debug>(self, body: impl FnOnce() -> Result<T>) {
        match (self, panic::catch_unwind(AssertUnwindSafe(body))) {
            (Self::Error, Ok(outcome)) => common::assert_refused(outcome, "mishap"),
            (Self::Panic, Err(payload)) => assert_eq!(payload.downcast_ref(), Some(&"mishap")),
            (_, outcome) => panic!("expected {self:?}, got {outcome:?}"),
        }
    }
}
