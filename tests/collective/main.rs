//! Collectives.

#[path = "../common/mod.rs"]
mod common;

mod emulated {
    mod c_interface;
    mod failures;
    mod fused;
    mod graphs;
    mod order;
    mod tensor_parallel;
}
mod numpy;
mod portable;

use std::thread;

use aclrt::collective::{Communicator, Reduction};
use aclrt::{DeviceBuffer, Result, Runtime, Stream};

/// One rank, with a stream of its device.
struct Rank {
    communicator: Communicator,
    stream: Stream,
}

impl Rank {
    /// A group of the first `count` devices.
    fn group(runtime: &Runtime, count: usize) -> Result<Vec<Self>> {
        let devices = (0..count).map(|index| runtime.device(index));
        let communicators = Communicator::all(&devices.collect::<Result<Vec<_>>>()?)?;
        communicators.into_iter().map(Self::new).collect()
    }

    fn new(communicator: Communicator) -> Result<Self> {
        let stream = communicator.device().stream()?;
        Ok(Self { communicator, stream })
    }

    /// Two ranks that have made their links, after which the emulator lets one thread drive both.
    fn linked_pair(runtime: &Runtime) -> Result<[Self; 2]> {
        let ranks = Self::group(runtime, 2)?;
        on_each(&ranks, |rank| {
            rank.sum(&rank.buffer(&[0])?)?;
            rank.stream.synchronize()
        })?;
        Ok(ranks.try_into().unwrap_or_else(|_| unreachable!()))
    }

    fn number(&self) -> usize {
        self.communicator.rank()
    }

    fn buffer(&self, values: &[i32]) -> Result<DeviceBuffer<i32>> {
        self.stream.device().buffer_from(values)
    }

    fn sum(&self, buffer: &DeviceBuffer<i32>) -> Result<()> {
        self.sum_on(&self.stream, buffer)
    }

    fn sum_on(&self, stream: &Stream, buffer: &DeviceBuffer<i32>) -> Result<()> {
        stream.all_reduce(&self.communicator, buffer, buffer, Reduction::Sum)
    }
}

/// Runs `body` for each item on a thread of its own, and gives the outcomes in order.
fn each_outcome<I: Sync, T: Send>(items: &[I], body: impl Fn(&I) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| body(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn on_each<I: Sync, T: Send>(items: &[I], body: impl Fn(&I) -> Result<T> + Sync) -> Result<Vec<T>> {
    each_outcome(items, body).into_iter().collect()
}
