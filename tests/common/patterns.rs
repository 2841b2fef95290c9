//! Ways of using scratch memory, for the tests of what the pool holds and for the benchmark.

use fastrand::Rng;

/// What a pattern does to numbered slots, each of which is empty or holds a buffer.
#[derive(Clone, Copy)]
pub enum Step {
    /// Takes a buffer on a stream and uses it there. Then drops what the slot held.
    Take {
        slot: usize,
        stream: usize,
        bytes: usize,
    },
    Drop {
        slot: usize,
    },
    Synchronize {
        stream: usize,
    },
}

pub const SLOTS: usize = 64;

pub struct Pattern {
    pub name: &'static str,
    pub streams: usize,
    pub steps: Vec<Step>,
}

/// From 1 KiB to 32 MiB, with each power of two as likely as any other.
fn any_size(random: &mut Rng) -> usize {
    (1024.0 * (15.0 * random.f64()).exp2()) as usize
}

/// The temporaries of a 7B model, for prompts of 1 to 4,096 tokens.
fn prefill(random: &mut Rng) -> Vec<Step> {
    let mut steps = Vec::new();
    for _ in 0..300 {
        let tokens = random.usize(1..=4096);
        let take = |slot, width: usize| Step::Take { slot, stream: 0, bytes: 2 * tokens * width };
        steps.push(take(0, 4096));
        for widths in [&[3 * 4096, 32 * tokens, 4096][..], &[11008, 11008], &[32000]] {
            steps.extend(widths.iter().zip(1..).map(|(&width, slot)| take(slot, width)));
            steps.extend((1..=widths.len()).map(|slot| Step::Drop { slot }));
        }
        steps.push(Step::Drop { slot: 0 });
    }
    steps
}

/// Four caches, each copied into a slightly larger one on every step.
fn growing() -> Vec<Step> {
    let step = |step: usize| {
        let takes = (0..4).map(move |slot| Step::Take { slot, stream: 0, bytes: step << 17 });
        takes.chain([Step::Synchronize { stream: 0 }])
    };
    (1..=400).flat_map(step).collect()
}

/// Buffers of any size and lifetime, on streams that are synchronized now and then.
fn scattered(random: &mut Rng, streams: usize) -> Vec<Step> {
    let step = |_| match (random.usize(..SLOTS), random.usize(..streams), random.u8(..10)) {
        (_, stream, 0) => Step::Synchronize { stream },
        (slot, _, 1..3) => Step::Drop { slot },
        (slot, stream, _) => Step::Take { slot, stream, bytes: any_size(random) },
    };
    (0..3000).map(step).collect()
}

/// Each ends with its slots empty and its streams synchronized.
pub fn all(seed: u64) -> [Pattern; 4] {
    let random = &mut Rng::with_seed(seed);
    let all = [
        ("prefill", 1, prefill(random)),
        ("growing", 1, growing()),
        ("random", 1, scattered(random, 1)),
        ("random on 16 streams", 16, scattered(random, 16)),
    ];
    all.map(|(name, streams, mut steps)| {
        steps.extend((0..SLOTS).map(|slot| Step::Drop { slot }));
        steps.extend((0..streams).map(|stream| Step::Synchronize { stream }));
        Pattern { name, streams, steps }
    })
}

impl Pattern {
    /// The most bytes that are in buffers, or were dropped since their stream's last synchronize.
    /// Dropped bytes that the same stream takes again count once.
    pub fn peak(&self) -> usize {
        let (mut slots, mut dropped) = ([(0, 0); SLOTS], vec![0usize; self.streams]);
        let mut peak = 0;
        for &step in &self.steps {
            let (slot, new) = match step {
                Step::Take { slot, stream, bytes } => (slot, (stream, bytes)),
                Step::Drop { slot } => (slot, (0, 0)),
                Step::Synchronize { stream } => {
                    dropped[stream] = 0;
                    continue;
                }
            };
            dropped[new.0] = dropped[new.0].saturating_sub(new.1);
            let live: usize = slots.iter().map(|&(_, bytes)| bytes).sum();
            peak = peak.max(live + new.1 + dropped.iter().sum::<usize>());
            let (stream, bytes) = std::mem::replace(&mut slots[slot], new);
            dropped[stream] += bytes;
        }
        peak
    }
}
