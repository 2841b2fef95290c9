//! What large work costs in RAM. The counts are the whole process's, so the cases take turns.

#[allow(dead_code)]
#[path = "emulator/acl.rs"]
mod acl;

use std::alloc::{GlobalAlloc, Layout, System};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use acl::{Acl, make, ok};
use aclrt::sys::*;
use aclrt_emu::register_kernel;

const MIB: usize = 1 << 20;

struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static ALLOCATED_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: it passes each call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        ALLOCATED_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn resident_bytes() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() << 10
}

/// Runs `work`, which may add this much RAM, with few and small allocations on the heap.
fn takes_at_most(ram: usize, work: impl FnOnce(&Acl)) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let acl = Acl::new();
    let counts = || [resident_bytes(), ALLOCATIONS.load(Relaxed), ALLOCATED_BYTES.load(Relaxed)];
    let before = counts();
    work(&acl);
    ok!(acl, aclrtSynchronizeDevice());
    let after = counts();
    let used = [0, 1, 2].map(|index| after[index].saturating_sub(before[index]));
    // The margin is for huge pages and a sanitizer's own memory.
    assert!(used[0] <= ram + 32 * MIB && used[1] < 5000 && used[2] < 16 * MIB, "{used:?}");
}

#[test]
fn untouched_and_zeroed_memory_takes_no_ram_even_after_a_copy() {
    const LEN: usize = 1 << 30;
    takes_at_most(0, |acl| {
        let [source, target] = [(); 2].map(|()| make!(acl, aclrtMalloc(LEN, 0)));
        acl.fill(null_mut(), source, LEN / 2 + 5, 0);
        acl.copy(null_mut(), target.wrapping_byte_add(3), source, LEN - 3);
        ok!(acl, aclrtSynchronizeDevice());
        assert_eq!(acl.fetch(target.wrapping_byte_add(LEN / 2 + 6), 4), [0, 0, 0xcd, 0xcd]);
    });
}

#[test]
fn zeros_take_no_ram_when_uploaded_or_written_over_data() {
    const LEN: usize = 128 * MIB;
    takes_at_most(0, |acl| {
        let (buffer, zeros) = (make!(acl, aclrtMalloc(LEN, 0)), make!(acl, aclrtMallocHost(LEN)));
        register_kernel("ones", &[8, 8, 8], |call| {
            call.output::<u8>(call.address(0)?, LEN).map(|bytes| bytes.fill(1))
        });
        acl.launch(null_mut(), "ones", buffer, 0, 0);
        acl.fill(null_mut(), buffer, LEN / 2, 0);
        acl.copy(null_mut(), buffer.wrapping_byte_add(LEN / 2 - 7), zeros, LEN / 2);
    });
}

#[test]
fn slice_is_no_copy() {
    const LEN: usize = 1 << 30;
    takes_at_most(0, |acl| {
        register_kernel("increment_last", &[8, 8, 8], |call| {
            call.slice_mut::<u8>(call.address(0)?, LEN).map(|bytes| bytes[LEN - 1] += 1)
        });
        let buffer = acl.buffer(LEN);
        acl.launch(null_mut(), "increment_last", buffer, 0, 0);
        ok!(acl, aclrtSynchronizeDevice());
        assert_eq!(acl.fetch(buffer.wrapping_byte_add(LEN - 2), 2), [0, 1]);
    });
}

#[test]
fn copy_of_a_million_rows_takes_only_the_room_of_its_bytes() {
    const ROWS: usize = 1_000_000;
    takes_at_most(9 * MIB, |acl| {
        let (target, column) = (make!(acl, aclrtMalloc(8 * ROWS, 0)), vec![7_u8; ROWS]);
        let (from, kind) = (column.as_ptr().cast(), ACL_MEMCPY_HOST_TO_DEVICE);
        ok!(acl, aclrtMemcpy2d(target, 8, from, 1, 1, ROWS, kind));
        assert_eq!(acl.fetch(target.wrapping_byte_add(8 * ROWS - 9), 3), [0xcd, 7, 0xcd]);
    });
}

#[test]
fn strided_view_is_checked_as_a_whole() {
    takes_at_most(0, |acl| {
        register_kernel("every_other", &[8, 8, 8], |call| {
            let (x, shape, strides) = (call.address(0)?, [300, 300], [2000, 2]);
            call.write_strided(
                x + 4,
                &shape,
                &strides,
                &call.read_strided::<u32>(x, &shape, &strides)?,
            )
        });
        acl.launch(null_mut(), "every_other", acl.buffer(4 * 600_000), 0, 0);
    });
}

#[test]
fn host_cannot_dereference_a_device_address() {
    const NAME: &str = "host_cannot_dereference_a_device_address";
    takes_at_most(0, |acl| {
        if env::var_os(NAME).is_some() {
            let buffer = acl.buffer(8);
            // SAFETY: this child process exists to crash here, with no core file.
            unsafe {
                libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                libc::signal(libc::SIGSEGV, libc::SIG_DFL);
                buffer.cast::<u8>().read_volatile();
            }
            return;
        }
        let child = Command::new(env::current_exe().unwrap()).arg(NAME).env(NAME, "1").output();
        assert_eq!(child.unwrap().status.signal(), Some(libc::SIGSEGV));
    });
}
