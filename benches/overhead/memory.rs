//! What the pool holds and costs, and what graphs that share a buffer cost.

use std::time::Instant;

use aclrt::{DeviceBuffer, Graph, PinnedBuffer, Result, Stream, TaskGroup};

use self::patterns::{Pattern, SLOTS, Step};
use crate::measure::{Cost, WINDOW, batched, interleave};
use crate::{Bench, Outcome, verdict};

#[path = "../../tests/common/patterns.rs"]
mod patterns;

pub fn report(bench: &Bench) -> Outcome {
    println!(
        "| Pattern | Held, against the peak need | Time for a step | Runtime calls for a step |"
    );
    println!("|---|---|---|---|");
    for pattern in patterns::all(1) {
        bench.device.synchronize()?;
        bench.device.pool().trim();
        let (streams, mut held) = (bench.streams(pattern.streams)?, 0);
        play(bench, &pattern, &streams, || held = held.max(bench.library.mapped()))?;
        let pass = batched(&bench.library, 1, || play(bench, &pattern, &streams, || ()));
        let ([cost], steps) = (interleave(WINDOW / 2, [pass]), pattern.steps.len() as f64);
        let most = if pattern.name == "prefill" { 1.25 } else { 1.5 };
        let ratio = verdict(held as f64 / pattern.peak() as f64, most);
        let (nanos, calls) = (cost.nanos / steps, cost.calls / steps);
        println!("| {} | {ratio} | {nanos:.0} ns | {calls:.2} |", pattern.name);
    }
    println!();
    sharing(bench)
}

#[inline(always)]
fn play(
    bench: &Bench,
    pattern: &Pattern,
    streams: &[Stream],
    mut look: impl FnMut(),
) -> Result<()> {
    let mut slots = [const { None }; SLOTS];
    for &step in &pattern.steps {
        match step {
            Step::Take { slot, stream, bytes } => {
                let buffer = streams[stream].scratch(bytes.div_ceil(4))?;
                bench.launch(&streams[stream], [&buffer; 3])?;
                slots[slot] = Some(buffer);
                look();
            }
            Step::Drop { slot } => slots[slot] = None,
            Step::Synchronize { stream } => streams[stream].synchronize()?,
        }
    }
    Ok(())
}

/// Graphs that all upload one input, and use one cache in each of 30 task groups.
struct Engine {
    input: PinnedBuffer<f32>,
    cache: DeviceBuffer<f32>,
    stream: Stream,
    graphs: Vec<(Graph, Vec<TaskGroup>)>,
}

impl Engine {
    fn new(bench: &Bench, graphs: usize) -> Result<Self> {
        let device = &bench.device;
        let (input, cache) = (device.pinned_zeroed(8)?, device.buffer(8)?);
        let mut engine = Self { input, cache, stream: device.stream()?, graphs: Vec::new() };
        engine.graphs = (0..graphs).map(|_| engine.capture(bench)).collect::<Result<_>>()?;
        engine.graphs.iter().try_for_each(|(graph, _)| engine.stream.replay(graph))?;
        Ok(engine)
    }

    fn capture(&self, bench: &Bench) -> Result<(Graph, Vec<TaskGroup>)> {
        bench.device.capture_with(|capture| {
            capture.stream().upload(&self.input, &self.cache)?;
            let launch = |stream: &Stream| bench.launch(stream, [&self.cache; 3]);
            (0..30).map(|_| capture.task_group(capture.stream(), launch)).collect()
        })
    }

    fn step(&self, bench: &Bench) -> Result<()> {
        let (graph, groups) = &self.graphs[self.graphs.len() / 2];
        self.stream.replay_with(graph, |update| {
            let launch = |stream: &Stream| bench.launch(stream, [&self.cache; 3]);
            groups.iter().try_for_each(|&group| update.group(group, launch))
        })?;
        self.stream.synchronize()
    }

    /// Times the drop of one further graph.
    fn drop_one(&self, bench: &Bench) -> Result<Cost> {
        let (graph, _) = self.capture(bench)?;
        let start = Instant::now();
        drop(graph);
        let nanos = start.elapsed().as_nanos() as f64;
        bench.device.synchronize().map(|()| Cost { nanos, calls: 0.0, allocations: 0.0 })
    }
}

fn sharing(bench: &Bench) -> Outcome {
    let engines = [Engine::new(bench, 5)?, Engine::new(bench, 500)?];
    let (each, library) = (engines.each_ref(), &bench.library);
    let rows = [
        ("step", each.map(|it| batched(library, 100, move || it.step(bench)))),
        ("write guard", each.map(|it| batched(library, 100, move || it.input.write().map(drop)))),
        (
            "drop of a graph",
            each.map(|it| Box::new(move || it.drop_one(bench).expect("never fails")) as _),
        ),
    ];
    println!("| Case | 5 graphs | 500 graphs | Ratio |");
    println!("|---|---|---|---|");
    for (name, subjects) in rows {
        let [few, many] = interleave(WINDOW / 2, subjects).map(|cost| cost.nanos);
        println!("| {name} | {few:.0} ns | {many:.0} ns | {} |", verdict(many / few, 1.5));
    }
    println!();
    drop(engines);
    Ok(bench.device.synchronize()?)
}
