//! Decoding with a cache of graphs, as ggml does: one stream, tensors that are views of one
//! allocation, and a graph for each shape, captured the first time that the shape is seen.

pub mod common;

use std::collections::VecDeque;
use std::process::ExitCode;

use aclrt::{DeviceBuffer, Feature, Graph, Runtime, Stream};
use common::Outcome;
use common::kernels::Kernels;

const TOKENS: usize = 60;
const CACHED_GRAPHS: usize = 12;
/// The context is padded to a multiple of this, so that a few tokens in a row have the same shape.
const PADDING: usize = 4;
/// A new sequence starts here. That makes more shapes than the cache has room for.
const MAX_CONTEXT: usize = 14 * PADDING;

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, TOKENS))
}

/// The tensors of one step, all views of the same arena.
struct Tensors {
    input: DeviceBuffer<f32>,
    state: DeviceBuffer<f32>,
    logits: DeviceBuffer<f32>,
}

/// All that a captured step depends on: each tensor's address and length.
type Key = [(usize, usize); 3];

impl Tensors {
    fn new(arena: &DeviceBuffer<f32>, len: usize) -> aclrt::Result<Self> {
        let view = |index| arena.slice(index * MAX_CONTEXT..index * MAX_CONTEXT + len);
        Ok(Self { input: view(0)?, state: view(1)?, logits: view(2)? })
    }

    fn key(&self) -> Key {
        [&self.input, &self.state, &self.logits].map(|view| (view.as_raw().addr(), view.len()))
    }

    /// The model: `state += input + rotary`, `logits = state / 2`. It is the same code on an eager
    /// stream and in a capture.
    fn forward(
        &self,
        kernels: &Kernels,
        stream: &Stream,
        rotary: &DeviceBuffer<f32>,
    ) -> aclrt::Result<()> {
        let rotated = stream.scratch(self.input.len())?;
        kernels.add(stream, &self.input, rotary, &rotated)?;
        kernels.add(stream, &self.state, &rotated, &self.state)?;
        kernels.scale(stream, &self.state, &self.logits, 0.5)
    }
}

/// Graphs by their keys, the most recently used last.
#[derive(Default)]
struct Cache {
    graphs: VecDeque<(Key, Graph)>,
    captures: usize,
}

impl Cache {
    fn get(
        &mut self,
        key: Key,
        capture: impl FnOnce() -> aclrt::Result<Graph>,
    ) -> aclrt::Result<&Graph> {
        let position = self.graphs.iter().position(|(known, _)| *known == key);
        let entry = match position.and_then(|position| self.graphs.remove(position)) {
            Some(hit) => hit,
            None => {
                if self.graphs.len() == CACHED_GRAPHS {
                    // This would be safe even while that graph runs.
                    self.graphs.pop_front();
                }
                self.captures += 1;
                (key, capture()?)
            }
        };
        self.graphs.push_back(entry);
        Ok(&self.graphs[self.graphs.len() - 1].1)
    }
}

fn rotary_table(len: usize) -> Vec<f32> {
    (0..len).map(|position| (position % 5) as f32).collect()
}

/// Decodes `rounds` tokens, with one wait on the host for each.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;
    if !common::supports(&device, Feature::Capture, "the example") {
        return Ok(());
    }
    let Some(kernels) = Kernels::load(&device)? else {
        return Ok(());
    };
    let stream = device.stream()?;
    let arena = device.zeroed::<f32>(3 * MAX_CONTEXT)?;
    let input = device.pinned_zeroed::<f32>(MAX_CONTEXT)?;
    let logits = device.pinned_zeroed::<f32>(MAX_CONTEXT)?;

    // Prefill runs eagerly, on the same memory as the graphs.
    let mut state = rotary_table(MAX_CONTEXT);
    Tensors::new(&arena, MAX_CONTEXT)?.forward(&kernels, &stream, &device.buffer_from(&state)?)?;

    let mut cache = Cache::default();
    for token in 0..rounds {
        let len = (token % MAX_CONTEXT + 1).next_multiple_of(PADDING);
        let (tensors, embedding) = (Tensors::new(&arena, len)?, (token % 7) as f32);
        input.write()?.fill(embedding);
        stream.upload(&input.slice(..len)?, &tensors.input)?;

        let graph = cache.get(tensors.key(), || {
            // The graph keeps this table, and its scratch memory, for as long as it lives.
            let rotary = device.buffer_from(&rotary_table(len))?;
            device.capture(|capture| tensors.forward(&kernels, capture.stream(), &rotary))
        })?;
        // Capturing runs nothing, so a miss is replayed too.
        stream.replay(graph)?;
        stream.download(&tensors.logits, &logits.slice(..len)?)?;
        stream.synchronize()?;

        for (sum, rotary) in state.iter_mut().zip(rotary_table(len)) {
            *sum += embedding + rotary;
        }
        let expected: Vec<_> = state[..len].iter().map(|sum| sum / 2.0).collect();
        common::check("logits", &logits.read()?[..len], &expected)?;
    }
    let (captured, cached) = (cache.captures, cache.graphs.len());
    println!("decoded {rounds} tokens: {captured} graphs captured, {cached} still cached");
    Ok(())
}
