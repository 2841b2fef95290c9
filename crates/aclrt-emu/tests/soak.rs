//! A long run on a fixed set of buffers costs the same at its end as near its start.
//!
//! The test counts the heap, so it has a process to itself. `SOAK_OPERATIONS=1000000` runs longer,
//! and `--nocapture` shows each fifth's time.

#[allow(dead_code, unused_imports)]
#[path = "emulator/acl.rs"]
mod acl;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use acl::{Acl, ok};

struct Counting;

static HELD: AtomicUsize = AtomicUsize::new(0);
static REQUESTED: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(layout.size(), Relaxed);
        REQUESTED.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn memory_and_work_stay_flat_without_any_host_wait() {
    const PER_ROUND: usize = 5;
    let operations =
        std::env::var("SOAK_OPERATIONS").map_or(100_000, |count| count.parse().unwrap());
    let acl = Acl::new();
    let (streams, event) = ([(); 4].map(|()| acl.stream()), acl.event());
    let (shared, weights) = (acl.buffer(256), acl.buffer(256));
    let graph = acl.capture(|stream| acl.launch(stream, "read", weights, 256, 0));
    let mut random = fastrand::Rng::with_seed(1);

    let fifths = [(); 5].map(|()| {
        let (began, requested) = (Instant::now(), REQUESTED.load(Relaxed));
        for round in 0..operations / 5 / PER_ROUND {
            let (stream, start) = (streams[round % 4], random.usize(..256));
            ok!(acl, aclrtStreamWaitEvent(stream, event));
            acl.fill(stream, shared.wrapping_byte_add(start), random.usize(1..=256 - start), 1);
            acl.copy(stream, shared, weights.wrapping_byte_add(start), 256 - start);
            ok!(acl, aclmdlRIExecuteAsync(graph, stream));
            ok!(acl, aclrtRecordEvent(event, stream));
            // This bounds the queues, and unlike a synchronize it tells the detector nothing.
            (round % 64 == 0).then(|| acl.emulator.wait_until_idle());
        }
        assert_eq!(acl.found(), []);
        let (held, requested) = (HELD.load(Relaxed), REQUESTED.load(Relaxed) - requested);
        println!("{:?}, {held} bytes held, {requested} requested", began.elapsed());
        (held, requested)
    });

    // Queues keep the capacity that they grew to.
    const SLACK: usize = 128 << 10;
    let ((early_held, early_requested), (late_held, late_requested)) = (fifths[0], fifths[4]);
    assert!(late_held < early_held + SLACK, "{fifths:?}");
    assert!(late_requested < early_requested * 3 / 2, "{fifths:?}");
}
