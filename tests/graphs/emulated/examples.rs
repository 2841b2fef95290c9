//! The graph examples: their numbers, their host waits and their memory.

#![allow(dead_code, clippy::duplicate_mod, reason = "each example brings its `main` and `common`")]

#[path = "../../../examples/graph_cache.rs"]
mod graph_cache;
#[path = "../../../examples/graph_inspect.rs"]
mod graph_inspect;
#[path = "../../../examples/graph_update.rs"]
mod graph_update;

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use aclrt_emu::{Emulator, Product, Release};

use super::{calls_with, on_a2};
use crate::common::{Outcome, emulate};

#[test]
fn graph_cache_waits_once_per_token_and_uses_no_event() {
    on_a2(|rig| {
        graph_cache::run(&rig.runtime, 120)?;
        let calls = |word| calls_with(&rig.emulator, word);
        assert_eq!((calls("Synchronize"), calls("Event")), (120, 0));
        // There are 14 shapes, so a cache of 12 misses on each change of shape.
        assert_eq!((calls("CaptureBegin"), calls("ExecuteAsync")), (30, 120));
        Ok(())
    });
}

#[test]
fn graph_inspect_writes_its_drawing() {
    on_a2(|rig| {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("my graph.dot");
        graph_inspect::inspect(&rig.runtime, 1, Some(&path))?;
        assert_eq!(fs::read_to_string(path)?.matches("subgraph").count(), 2);
        Ok(())
    });
}

#[test]
fn examples_run_or_skip_on_each_product_and_release() {
    let products = Product::ALL.iter().map(|&product| Emulator::builder().product(product));
    let releases = Release::ALL.iter().map(|&release| Emulator::builder().release(release));
    for settings in products.chain(releases).chain([Emulator::builder().older_driver(true)]) {
        emulate(settings, |rig| {
            graph_cache::run(&rig.runtime, 6)?;
            graph_update::run(&rig.runtime, 6)?;
            graph_inspect::run(&rig.runtime, 1)
        });
    }
}

/// Counts the bytes that the process has allocated and not freed.
struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

// SAFETY: each call is passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn graph_update_runs_ahead_for_ten_thousand_steps_in_flat_memory() -> Outcome {
    // Other tests would disturb the count, so this one runs again in a process of its own.
    const ALONE: &str = "ACLRT_TEST_ALONE";
    const NAME: &str = "graph_update_runs_ahead_for_ten_thousand_steps_in_flat_memory";
    if env::var_os(ALONE).is_none() {
        let output = Command::new(env::current_exe()?).arg(NAME).env(ALONE, "1").output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("1 passed"), "{report}");
        return Ok(());
    }
    on_a2(|rig| {
        let mut decoder = graph_update::Decoder::new(&rig.device)?.ok_or("no kernels")?;
        let mut samples = Vec::with_capacity(100);
        for _ in 0..100 {
            let pause = rig.emulator.pause(decoder.stream.as_raw());
            (0..100).try_for_each(|_| decoder.step())?;
            drop(pause);
            // The crate learns nothing from this wait, so it frees nothing because of it.
            rig.emulator.wait_until_idle();
            samples.push((HEAP.0.load(Relaxed), rig.emulator.live()));
        }
        let ((early_heap, early), (late_heap, late)) = (&samples[9], &samples[99]);
        assert_eq!(early, late);
        // That is less than a byte for each step between the two.
        assert!(*late_heap < early_heap + 8192, "{early_heap} grew to {late_heap}");

        assert_eq!(calls_with(&rig.emulator, "Synchronize"), 0);
        // Each step has a gate for each of two layers, and each but the first one ordering record.
        assert_eq!(rig.emulator.calls_to("aclrtRecordEvent"), 10_000 * 3 - 1);
        decoder.check()?;
        assert_eq!(calls_with(&rig.emulator, "Synchronize"), 1);
        Ok(())
    });
    Ok(())
}
