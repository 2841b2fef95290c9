//! The steps of a random program that share memory, or put it to sleep.

use std::sync::{Arc, Mutex};

use aclrt::{GraphPool, GrowableBuffer, Result};

use super::steps::Actor;
use super::world::LEN;

impl Actor {
    pub fn graph_pool(&mut self) -> Result<Arc<GraphPool>> {
        self.world.graph_pools.pick(self.rng.usize(..), || self.world.device.graph_pool())
    }

    pub fn sleeper(&mut self) -> Result<Arc<Mutex<GrowableBuffer<f32>>>> {
        // Its lock can be held during a wait.
        self.resume();
        self.world.sleepers.pick(self.rng.usize(..), || {
            let mut buffer = self.world.device.growable_buffer(LEN)?;
            buffer.grow_to(LEN)?;
            buffer.buffer().fill(1.0).map(|()| Mutex::new(buffer))
        })
    }

    /// Takes the memory from under a buffer that other threads and graphs use.
    pub fn nap(&mut self) -> Result<()> {
        let sleeper = self.sleeper()?;
        let mut sleeper = sleeper.lock().unwrap();
        sleeper.sleep()?;
        std::thread::yield_now();
        sleeper.wake()?;
        sleeper.buffer().fill(1.0)
    }

    /// Sends two numbers through the same scratch memory, which other threads' graphs use too.
    pub fn take_turns(&mut self) -> Result<()> {
        let (pool, world) = (self.graph_pool()?, self.world.clone());
        for _ in 0..2 {
            let value = f32::from(self.rng.u16(..));
            let (input, output) =
                (world.device.buffer_from(&[value; LEN])?, world.device.pinned_zeroed(LEN)?);
            let graph = pool.capture(|capture| {
                let (stream, between) = (capture.stream(), capture.stream().scratch(LEN)?);
                stream.copy(&input, &between)?;
                stream.download(&between, &output)
            })?;
            self.stream()?.replay(&graph)?;
            self.promises.push((output, value));
        }
        Ok(())
    }

    /// Reads a number through an import, with it and its export dropped while that is pending.
    pub fn share(&mut self) -> Result<()> {
        let (stream, value) = (self.stream()?, f32::from(self.rng.u16(..)));
        let device = &self.world.device;
        let exported = device.buffer_from(&[value; 1024])?.slice(..LEN)?.export()?;
        let output = device.pinned_zeroed(LEN)?;
        stream.download(&device.open_buffer(&exported.handle())?, &output)?;
        self.promises.push((output, value));
        Ok(())
    }
}
