//! Random, correctly ordered programs over the pool. A block lent too early shows as a wrong
//! value, or as a race or a use after free that the emulator finds.

use aclrt::{DeviceBuffer, Event, EventFlags, Graph, GraphPool, PinnedBuffer, Result, Stream};
use aclrt_emu::Emulator;
use fastrand::Rng;

use crate::common::{Outcome, Rig, emulate};

const STREAMS: usize = 3;
/// Large enough that blocks lie across the pool's pieces.
const LARGEST: usize = 1 << 20;
/// How many bytes at each end of a tensor are checked.
const ENDS: usize = 512;

/// A pooled buffer, every byte of which is `value` once the stream `owner` gets that far.
struct Tensor {
    buffer: DeviceBuffer<u8>,
    value: u8,
    owner: usize,
}

/// A graph that copies a tensor, through a block of its own, into `output`.
struct Captured {
    graph: Graph,
    output: Tensor,
}

struct Program<'a> {
    rig: &'a Rig,
    random: Rng,
    streams: Vec<Stream>,
    handover: Event,
    shared: GraphPool,
    tensors: Vec<Tensor>,
    graphs: Vec<Captured>,
    downloads: Vec<(PinnedBuffer<u8>, u8)>,
    /// The bytes of all the scratch buffers so far.
    taken: usize,
}

fn take_any<T>(random: &mut Rng, items: &mut Vec<T>) -> Option<T> {
    random.choice(0..items.len()).map(|index| items.swap_remove(index))
}

impl Program<'_> {
    fn new_tensor(&mut self) -> Result<Tensor> {
        let (owner, value) = (self.random.usize(..STREAMS), self.random.u8(..));
        let buffer = self.streams[owner].scratch(self.random.usize(1..LARGEST))?;
        self.streams[owner].fill(&buffer, value)?;
        self.taken += buffer.len();
        Ok(Tensor { buffer, value, owner })
    }

    /// Orders a random stream behind the tensor's, and makes it the owner.
    fn hand_over(&mut self, tensor: &mut Tensor) -> Result<()> {
        self.streams[tensor.owner].record(&self.handover)?;
        tensor.owner = self.random.usize(..STREAMS);
        self.streams[tensor.owner].wait(&self.handover)
    }

    fn download(&mut self, tensor: &Tensor) -> Result<()> {
        let (len, checked) = (tensor.buffer.len(), ENDS.min(tensor.buffer.len()));
        for start in [0, len - checked] {
            let host = self.rig.device.pinned_zeroed(checked)?;
            let end = tensor.buffer.slice(start..start + checked)?;
            self.streams[tensor.owner].download(&end, &host)?;
            self.downloads.push((host, tensor.value));
        }
        Ok(())
    }

    fn capture(&mut self, input: Tensor) -> Result<Captured> {
        let len = input.buffer.len();
        let buffer = self.streams[input.owner].scratch(len)?;
        let body = |capture: &aclrt::Capture| {
            let stream = capture.stream();
            stream.fill(&stream.scratch(len)?, !input.value)?;
            let between = stream.scratch(len)?;
            stream.copy(&input.buffer, &between)?;
            stream.copy(&between, &buffer)
        };
        let graph = match self.random.bool() {
            true => self.shared.capture(body)?,
            false => self.rig.device.capture(body)?,
        };
        self.taken += 3 * len;
        Ok(Captured { graph, output: Tensor { buffer, ..input } })
    }

    /// Takes one random step, which never blocks.
    fn step(&mut self) -> Result<()> {
        match self.random.u8(..20) {
            0..7 => {
                let tensor = self.new_tensor()?;
                self.tensors.push(tensor);
            }
            7..16 => self.step_tensor()?,
            16..19 => self.step_graph()?,
            _ if self.random.u8(..4) == 0 => self.rig.device.pool().trim(),
            _ => drop(take_any(&mut self.random, &mut self.graphs)),
        }
        Ok(())
    }

    fn step_tensor(&mut self) -> Result<()> {
        let Some(mut tensor) = take_any(&mut self.random, &mut self.tensors) else {
            return Ok(());
        };
        if self.random.bool() {
            self.hand_over(&mut tensor)?;
        }
        self.download(&tensor)?;
        match self.random.u8(..8) {
            0 => {
                let captured = self.capture(tensor)?;
                self.graphs.push(captured);
            }
            1 => self.tensors.push(tensor),
            _ => {}
        }
        Ok(())
    }

    fn step_graph(&mut self) -> Result<()> {
        let Some(mut captured) = take_any(&mut self.random, &mut self.graphs) else {
            return Ok(());
        };
        self.hand_over(&mut captured.output)?;
        self.streams[captured.output.owner].replay(&captured.graph)?;
        self.download(&captured.output)?;
        if self.random.bool() {
            self.graphs.push(captured);
        }
        Ok(())
    }

    fn run(mut self) -> Outcome {
        for _ in 0..8 {
            let pause = self.rig.emulator.pause_all();
            (0..40).try_for_each(|_| self.step())?;
            drop(pause);
            self.streams[self.random.usize(..STREAMS)].synchronize()?;
        }
        for (host, value) in &self.downloads {
            assert_eq!(*host.read()?, vec![*value; host.len()]);
        }
        assert!(self.rig.emulator.live().device_bytes < self.taken, "no block was reused");
        drop((self.tensors, self.graphs, self.shared));
        assert_eq!(self.rig.device.pool().usage().in_use, 0);
        Ok(())
    }
}

#[test]
fn reuse_across_streams_and_graphs_corrupts_nothing() {
    for seed in 0..16 {
        println!("seed {seed}");
        emulate(Emulator::builder().seed(seed), |rig| {
            let program = Program {
                rig,
                random: Rng::with_seed(seed),
                streams: (0..STREAMS).map(|_| rig.device.stream()).collect::<Result<_>>()?,
                handover: rig.device.event(EventFlags::SYNC)?,
                shared: rig.device.graph_pool()?,
                tensors: Vec::new(),
                graphs: Vec::new(),
                downloads: Vec::new(),
                taken: 0,
            };
            program.run()
        });
    }
}
