//! Timing several operations in turn, so that a busy machine slows all of them alike.

use std::time::Instant;

use crate::heap;
use crate::null::NullLibrary;

const ROUNDS: usize = 200;
const BATCH: u64 = 10_000;

/// The cost of one operation: the mean over a batch.
#[derive(Clone, Copy)]
pub struct Cost {
    pub nanos: f64,
    pub calls: f64,
    pub allocations: f64,
}

/// Runs one batch.
pub type Subject<'a> = Box<dyn FnMut() -> Cost + 'a>;

/// Repeats `operation`, which calls into `library`.
pub fn subject<'a, E: std::fmt::Debug>(
    library: &'a NullLibrary,
    mut operation: impl FnMut() -> Result<(), E> + 'a,
) -> Subject<'a> {
    Box::new(move || {
        let (calls, allocations, start) = (library.calls(), heap::allocations(), Instant::now());
        for _ in 0..BATCH {
            operation().expect("the library never fails");
        }
        let (nanos, allocations) = (start.elapsed().as_nanos(), heap::allocations() - allocations);
        Cost {
            nanos: nanos as f64 / BATCH as f64,
            calls: (library.calls() - calls) as f64 / BATCH as f64,
            allocations: allocations as f64 / BATCH as f64,
        }
    })
}

/// The best batch of each subject, out of many that take turns.
pub fn interleave<const N: usize>(mut subjects: [Subject<'_>; N]) -> [Cost; N] {
    let mut best = subjects.each_mut().map(|subject| subject());
    for _ in 0..ROUNDS {
        for (subject, best) in subjects.iter_mut().zip(&mut best) {
            let cost = subject();
            if cost.nanos < best.nanos {
                *best = cost;
            }
        }
    }
    best
}
