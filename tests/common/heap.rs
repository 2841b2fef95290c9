//! A global allocator that counts what each thread allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

/// The most bytes that this thread held during `body`, beyond those that it held before.
#[allow(dead_code, reason = "each suite uses a part")]
pub fn peak_of(body: impl FnOnce()) -> isize {
    let before = bytes();
    PEAK.set(before);
    body();
    PEAK.get() - before
}

/// How many allocations this thread has made.
pub fn allocations() -> u64 {
    ALLOCATIONS.get()
}

/// The bytes that this thread has allocated, less those that it has freed.
pub fn bytes() -> isize {
    BYTES.get()
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

/// The crate that includes this file says whether to leave out what the emulator allocates.
fn count(allocations: u64, bytes: isize) {
    if !(super::IGNORE_EMULATOR && aclrt_emu::in_call()) {
        ALLOCATIONS.set(ALLOCATIONS.get() + allocations);
        BYTES.set(BYTES.get() + bytes);
        PEAK.set(PEAK.get().max(BYTES.get()));
    }
}

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1, layout.size() as isize);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        count(0, -(layout.size() as isize));
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(address, layout) }
    }
}
