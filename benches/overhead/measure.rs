//! Timing several operations in turn, so that a busy machine slows all of them alike.

use std::time::{Duration, Instant};

use crate::heap;
use crate::null::NullLibrary;

/// How long a row takes. On a shared host, a core can be slow for a second or two at a time.
pub const WINDOW: Duration = Duration::from_secs(5);
pub const BATCH: u64 = 10_000;

/// The cost of one operation: the mean over a batch.
#[derive(Clone, Copy)]
pub struct Cost {
    pub nanos: f64,
    pub calls: f64,
    pub allocations: f64,
}

impl Cost {
    pub fn best(self, other: Self) -> Self {
        if other.nanos < self.nanos { other } else { self }
    }
}

/// Runs one batch.
pub type Subject<'a> = Box<dyn FnMut() -> Cost + 'a>;

/// Repeats `operation`, which calls into `library`.
pub fn subject<'a, E: std::fmt::Debug>(
    library: &'a NullLibrary,
    operation: impl FnMut() -> Result<(), E> + 'a,
) -> Subject<'a> {
    batched(library, BATCH, operation)
}

/// The same with `batch` operations in a batch.
pub fn batched<'a, E: std::fmt::Debug>(
    library: &'a NullLibrary,
    batch: u64,
    mut operation: impl FnMut() -> Result<(), E> + 'a,
) -> Subject<'a> {
    Box::new(move || {
        let (calls, allocations, start) = (library.calls(), heap::allocations(), Instant::now());
        for _ in 0..batch {
            operation().expect("the library never fails");
        }
        let (nanos, allocations) = (start.elapsed().as_nanos(), heap::allocations() - allocations);
        Cost {
            nanos: nanos as f64 / batch as f64,
            calls: (library.calls() - calls) as f64 / batch as f64,
            allocations: allocations as f64 / batch as f64,
        }
    })
}

/// The best batch of each subject, out of all that take turns within `window`.
pub fn interleave<const N: usize>(window: Duration, mut subjects: [Subject<'_>; N]) -> [Cost; N] {
    let (mut best, start) = (subjects.each_mut().map(|subject| subject()), Instant::now());
    while start.elapsed() < window {
        for (subject, best) in subjects.iter_mut().zip(&mut best) {
            *best = best.best(subject());
        }
    }
    best
}
