//! The steps of a random program that capture, replay and change graphs.

use std::sync::Arc;

use aclrt::{Capture, EventFlags, Graph, RecordFlag, Result, TaskGroup, Update};

use super::steps::Actor;
use super::world::LEN;

impl Actor {
    fn graph(&mut self) -> Result<Arc<(Graph, Vec<TaskGroup>)>> {
        let world = self.world.clone();
        let choice = self.rng.usize(..);
        world.graphs.pick(choice, || match self.rng.bool() {
            true => self.graph_pool()?.capture_with(|capture| self.fill(capture)),
            false => world.device.capture_with(|capture| self.fill(capture)),
        })
    }

    /// Captures a few tasks, and may carry on after one of them was refused.
    fn fill(&mut self, capture: &Capture) -> Result<Vec<TaskGroup>> {
        let (mut streams, mut groups) = (vec![capture.stream()], Vec::new());
        for _ in 0..self.rng.u8(1..6) {
            let stream = streams[self.rng.usize(..streams.len())];
            let outcome = match self.rng.u8(..9) {
                0 => capture.fork().map(|fork| streams.push(fork)),
                1 | 2 => capture
                    .task_group(stream, |stream| {
                        self.launch_on(stream)?;
                        self.stumble()
                    })
                    .map(|group| groups.push(group)),
                3 => {
                    let event = self.world.device.event(EventFlags::SYNC)?;
                    stream.record_with(&event, RecordFlag::External)
                }
                4 => {
                    let event = self.world.event(self.rng.usize(..))?;
                    stream.record(&*event).and_then(|()| streams[0].wait(&*event))
                }
                _ => self.work_on(stream),
            };
            if self.rng.bool() {
                outcome?;
            }
            self.stumble()?;
        }
        Ok(groups)
    }

    /// Gives some of `groups` buffers that only the graph keeps.
    fn rewrite(&mut self, update: &mut Update<'_>, groups: &[TaskGroup]) -> Result<()> {
        for &group in groups {
            if self.one_in(4) {
                continue;
            }
            update.group(group, |stream| {
                let buffer = self.world.device.zeroed(LEN)?;
                self.world.kernels.scale(stream, &buffer, &buffer, 2.0)?;
                self.stumble()
            })?;
        }
        self.stumble()
    }

    pub fn replay(&mut self) -> Result<()> {
        let (stream, shared) = (self.stream()?, self.graph()?);
        let (graph, groups) = &*shared;
        if self.rng.bool() {
            (0..self.rng.u8(1..3)).try_for_each(|_| stream.replay(graph))
        } else {
            stream.replay_with(graph, |update| self.rewrite(update, groups))
        }
    }

    pub fn update(&mut self) -> Result<()> {
        let (graph, groups) = &*self.graph()?;
        graph.update(|update| self.rewrite(update, groups))
    }

    /// Adds up a number per replay, each on any stream, and then drops the graph. The sum is right
    /// only if no two replays overlap and each gets its own update.
    pub fn accumulate(&mut self) -> Result<()> {
        let world = self.world.clone();
        let (device, kernels) = (&world.device, &world.kernels);
        let (ones, sum) = (device.buffer_from(&[1.0; LEN])?, device.zeroed(LEN)?);
        let output = device.pinned_zeroed(LEN)?;
        let (graph, (group, term)) = device.capture_with(|capture| {
            let (main, term) = (capture.stream(), capture.stream().scratch(LEN)?);
            let group = capture.task_group(main, |main| kernels.scale(main, &ones, &term, 0.0))?;
            let fork = capture.fork()?;
            kernels.add(fork, &sum, &term, &sum)?;
            fork.download(&sum, &output)?;
            Result::<_>::Ok((group, term))
        })?;
        let (mut factor, mut total) = (0.0, 0.0);
        for _ in 0..self.rng.u8(1..5) {
            let (stream, next) = (self.stream()?, f32::from(self.rng.u8(..)));
            let rewrite = |update: &mut Update<'_>| {
                factor = next;
                update.group(group, |stream| kernels.scale(stream, &ones, &term, next))
            };
            match self.rng.u8(..3) {
                0 => stream.replay(&graph)?,
                1 => stream.replay_with(&graph, rewrite)?,
                _ => graph.update(rewrite).and_then(|()| stream.replay(&graph))?,
            }
            total += factor;
        }
        self.promises.push((output, total));
        Ok(())
    }

    /// Points a task at other memory, which releases what an earlier replay may still be using.
    pub fn edit(&mut self) -> Result<()> {
        let (stream, device) = (self.stream()?, self.world.device.clone());
        let graph =
            device.capture(|capture| capture.stream().write_value(&device.zeroed(1)?, 1))?;
        stream.replay(&graph)?;
        let mut edit = graph.edit();
        edit.write_value(&graph.tasks()?[0], &device.zeroed(1)?, 2)?;
        self.stumble()?;
        self.resume();
        edit.apply()?;
        self.stream()?.replay(&graph)
    }
}
