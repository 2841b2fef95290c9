//! Decoding with one graph whose attention changes on every step, as vLLM does. The sequence length
//! is a kernel argument, which a capture freezes, so each layer's attention is a task group that
//! is rewritten while the replay runs. The host never waits between steps.

pub mod common;

use std::process::ExitCode;

use aclrt::{Device, DeviceBuffer, Feature, Graph, PinnedBuffer, Runtime, Stream, TaskGroup};
use common::Outcome;
use common::kernels::Kernels;

const STEPS: usize = 10_000;
const LAYERS: usize = 2;
const WIDTH: usize = 16;
const VOCABULARY: usize = 5;

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, STEPS))
}

fn embedding(step: usize) -> f32 {
    (step % VOCABULARY) as f32
}

fn sequence_len(step: usize) -> usize {
    step % WIDTH + 1
}

/// Each layer adds one to the hidden state, and its attention triples the first `len` elements.
struct Model {
    kernels: Kernels,
    hidden: DeviceBuffer<f32>,
    workspace: DeviceBuffer<f32>,
}

impl Model {
    fn attention(&self, stream: &Stream, len: usize) -> aclrt::Result<()> {
        let context = self.hidden.slice(..len)?;
        self.kernels.scale(stream, &context, &self.workspace, 2.0)?;
        self.kernels.add(stream, &context, &self.workspace, &context)
    }
}

/// The captured model, and the stream that replays it.
pub(crate) struct Decoder {
    pub stream: Stream,
    model: Model,
    graph: Graph,
    attention: Vec<TaskGroup>,
    /// One row for each token. They never change, so the host need not wait for an upload.
    embeddings: PinnedBuffer<f32>,
    /// The sum of every step's output.
    total: DeviceBuffer<f32>,
    steps: usize,
}

impl Decoder {
    pub fn new(device: &Device) -> Outcome<Option<Self>> {
        let Some(kernels) = Kernels::load(device)? else {
            return Ok(None);
        };
        let model = Model { kernels, hidden: device.zeroed(WIDTH)?, workspace: device.buffer(1)? };
        let (bias, total) = (device.buffer_from(&[1.0; WIDTH])?, device.zeroed(WIDTH)?);
        let (graph, attention) = device.capture_with(|capture| {
            let (stream, mut groups) = (capture.stream(), Vec::new());
            for _ in 0..LAYERS {
                model.kernels.add(stream, &model.hidden, &bias, &model.hidden)?;
                groups.push(capture.task_group(stream, |stream| model.attention(stream, 1))?);
            }
            model.kernels.add(stream, &total, &model.hidden, &total)?;
            aclrt::Result::<_>::Ok(groups)
        })?;
        let rows: Vec<_> = (0..VOCABULARY).flat_map(|token| [embedding(token); WIDTH]).collect();
        Ok(Some(Self {
            stream: device.stream()?,
            model,
            graph,
            attention,
            embeddings: device.pinned_from(&rows)?,
            total,
            steps: 0,
        }))
    }

    /// Queues one step, and does not wait for it or for any before it.
    pub fn step(&mut self) -> aclrt::Result<()> {
        let (row, len) = (self.steps % VOCABULARY * WIDTH, sequence_len(self.steps));
        self.steps += 1;
        self.stream.upload(&self.embeddings.slice(row..row + WIDTH)?, &self.model.hidden)?;
        if self.model.workspace.len() < len {
            // The old workspace is freed once the replays that use it have ended.
            self.model.workspace = self.stream.device().buffer(len.next_power_of_two())?;
        }
        self.stream.replay_with(&self.graph, |update| {
            // The first layer starts to run while the second is still being rewritten.
            self.attention.iter().try_for_each(|&group| {
                update.group(group, |stream| self.model.attention(stream, len))
            })
        })
    }

    /// Waits for the steps, and repeats them on the host.
    pub fn check(&self) -> Outcome {
        self.stream.synchronize()?;
        let output = |step, position| {
            let factor = if position < sequence_len(step) { 3.0 } else { 1.0 };
            (0..LAYERS).fold(embedding(step), |hidden, _| (hidden + 1.0) * factor)
        };
        let total = |position| (0..self.steps).map(|step| output(step, position)).sum();
        let expected: Vec<f32> = (0..WIDTH).map(total).collect();
        common::check("total", &self.total.to_vec()?, &expected)
    }
}

/// Decodes `rounds` steps.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;
    if !common::supports(&device, Feature::TaskGroups, "the example") {
        return Ok(());
    }
    let Some(mut decoder) = Decoder::new(&device)? else {
        return Ok(());
    };
    for _ in 0..rounds {
        decoder.step()?;
    }
    decoder.check()?;
    println!("decoded {rounds} steps of {LAYERS} layers, with one wait on the host at the end");
    Ok(())
}
