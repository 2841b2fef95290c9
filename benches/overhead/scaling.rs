//! What must not get dearer as a program grows.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use aclrt::{DeviceBuffer, Stream};

use crate::measure::{BATCH, Cost, Subject, WINDOW, interleave, subject};
use crate::{Bench, Outcome, heap, verdict};

/// The most that the large case may cost against the small one.
const FLAT: f64 = 1.5;

fn row(what: &str, [small, large]: [Cost; 2]) {
    let verdict = verdict(large.nanos / small.nanos, FLAT);
    println!("| {what} | {:.1} ns | {:.1} ns | {verdict} |", small.nanos, large.nanos);
}

pub fn report(bench: &Bench) -> Outcome {
    println!("| Case | Small | Large | Ratio |");
    println!("|---|---|---|---|");
    replay(bench)?;
    if thread::available_parallelism()?.get() > 1 {
        threads(bench)?;
    }
    grow(bench, "1,000 or 100,000 live buffers", [(1000, 2), (100_000, 2)])?;
    grow(bench, "2 or 500 streams", [(1000, 2), (1000, 500)])?;
    rotate(bench)?;
    println!();
    churn(bench, "from the pool", |stream| stream.scratch(8))?;
    churn(bench, "from the runtime", |stream| stream.device().buffer(8))
}

fn replay(bench: &Bench) -> Outcome {
    let stream = &bench.device.stream()?;
    let holding = |count| -> Outcome<Subject<'_>> {
        let buffers = bench.buffers(count)?;
        let graph = bench.device.capture(|capture| {
            buffers.iter().try_for_each(|buffer| bench.launch(capture.stream(), [buffer; 3]))
        })?;
        Ok(subject(&bench.library, move || stream.replay(&graph)))
    };
    row(
        "replay, 10 or 10,000 retained buffers",
        interleave(WINDOW, [holding(10)?, holding(10_000)?]),
    );
    Ok(())
}

fn threads(bench: &Bench) -> Outcome {
    const STEP: u64 = 500;
    let (streams, buffers) = (bench.streams(2)?, bench.buffers(4)?);
    let launch = |thread: usize| {
        bench.launch(&streams[thread], [&buffers[2], &buffers[3], &buffers[thread]])
    };
    let (busy, done) = (AtomicBool::new(false), AtomicBool::new(false));
    let launched = AtomicU64::new(0);
    let costs = thread::scope(|scope| {
        let neighbour = scope.spawn(|| {
            while !done.load(Relaxed) {
                while busy.load(Relaxed) {
                    (0..STEP).for_each(|_| launch(1).expect("the library never fails"));
                    launched.fetch_add(STEP, Relaxed);
                }
                thread::park();
            }
        });
        let mut batch = subject(&bench.library, || launch(0));
        // A batch counts only if the other thread really launched beside it, at half its rate or more.
        let together = || {
            busy.store(true, Relaxed);
            neighbour.thread().unpark();
            loop {
                let (before, cost) = (launched.load(Relaxed), batch());
                if launched.load(Relaxed) - before >= BATCH / 2 {
                    busy.store(false, Relaxed);
                    return cost;
                }
            }
        };
        let costs = interleave(WINDOW, [subject(&bench.library, || launch(0)), Box::new(together)]);
        done.store(true, Relaxed);
        neighbour.thread().unpark();
        costs
    });
    row("launch, 1 or 2 threads sharing weights", costs);
    Ok(())
}

/// Times a launch, a drop and a synchronize among so many buffers and streams, all of which have
/// work pending.
fn grow(bench: &Bench, what: &str, sizes: [(usize, usize); 2]) -> Outcome {
    // The two sizes cannot exist at once, so they take turns as wholes.
    const PASSES: u32 = 10;
    let measure = |(buffers, streams): (usize, usize)| -> Outcome<[Cost; 3]> {
        let streams = bench.streams(streams)?;
        let buffers = bench.buffers(buffers)?;
        for (buffer, stream) in buffers.iter().zip(streams.iter().cycle()) {
            bench.launch(stream, [buffer; 3])?;
        }
        let (stream, [x, y, z, ..]) = (&streams[0], &buffers[..]) else { unreachable!() };
        let costs = interleave(
            WINDOW / PASSES,
            [
                subject(&bench.library, || bench.launch(stream, [x, y, z])),
                subject(&bench.library, || bench.launch(stream, [x, y, &bench.device.buffer(8)?])),
                subject(&bench.library, || {
                    bench.launch(stream, [x, y, z]).and(stream.synchronize())
                }),
            ],
        );
        drop((streams, buffers));
        bench.device.synchronize()?;
        Ok(costs)
    };
    let (mut small, mut large) = (measure(sizes[0])?, measure(sizes[1])?);
    for _ in 1..PASSES {
        for (size, best) in sizes.into_iter().zip([&mut small, &mut large]) {
            best.iter_mut().zip(measure(size)?).for_each(|(best, cost)| *best = best.best(cost));
        }
    }
    for (index, name) in
        ["launch", "unpooled allocate-launch-drop", "launch + synchronize"].iter().enumerate()
    {
        row(&format!("{name}, {what}"), [small[index], large[index]]);
    }
    Ok(())
}

/// Launches on each of the streams in turn, with weights that all of them share.
fn rotate(bench: &Bench) -> Outcome {
    let rotating = |count| -> Outcome<Subject<'_>> {
        let (streams, buffers) = (bench.streams(count)?, bench.buffers(2 + count)?);
        let mut turns = (0..count).cycle();
        Ok(subject(&bench.library, move || {
            let turn = turns.next().unwrap_or(0);
            bench.launch(&streams[turn], [&buffers[0], &buffers[1], &buffers[2 + turn]])
        }))
    };
    let costs = interleave(WINDOW, [rotating(2)?, rotating(500)?]);
    row("launch on each of 2 or 500 streams in turn, sharing weights", costs);
    Ok(())
}

/// Allocates, launches and drops a million times on a stream that never reports idle.
fn churn(
    bench: &Bench,
    source: &str,
    allocate: impl Fn(&Stream) -> aclrt::Result<DeviceBuffer<f32>>,
) -> Outcome {
    bench.device.pool().trim();
    bench.device.synchronize()?;
    let stream = bench.device.stream()?;
    let (host, device) = (heap::bytes(), bench.library.allocations());
    let mut peak = (0, 0);
    print!("A million rounds of allocate-launch-drop {source}, never synchronized: the peak is");
    for round in 1..=1_000_000 {
        bench.launch(&stream, [&allocate(&stream)?; 3])?;
        let live = bench.library.allocations().saturating_sub(device);
        peak = (peak.0.max(heap::bytes() - host), peak.1.max(live));
        match round {
            1000 => print!(" {} host bytes and {} device blocks after 1,000,", peak.0, peak.1),
            1_000_000 => println!(" and {} and {} at the end.", peak.0, peak.1),
            _ => {}
        }
    }
    Ok(())
}
