//! A logger is user code, and can panic: one that prints does so once its pipe is closed.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use aclrt_emu::Fault;

use crate::common::{Outcome, Rig};

thread_local! {
    static BROKEN: Cell<bool> = const { Cell::new(false) };
    static MESSAGES: Cell<usize> = const { Cell::new(0) };
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, _: &log::Record<'_>) {
        MESSAGES.set(MESSAGES.get() + 1);
        if BROKEN.take() {
            panic::resume_unwind(Box::new("broken pipe"));
        }
    }

    fn flush(&self) {}
}

fn start_logging() {
    // Only the first call has an effect.
    _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Warn);
}

#[test]
fn message_from_an_allocation_is_written_by_the_next_wait() -> Outcome {
    start_logging();
    let rig = Rig::new();
    let stream = rig.device.stream()?;
    stream.fill(&rig.device.buffer::<u8>(1)?, 1)?;
    rig.emulator.wait_until_idle();
    rig.emulator.inject(Fault::call("aclrtFree", 507_000));
    let _x = rig.device.buffer::<u8>(1)?;
    assert_eq!((rig.emulator.faults_fired(), MESSAGES.get()), (1, 0));
    stream.synchronize()?;
    assert_eq!(MESSAGES.get(), 1);
    Ok(())
}

#[test]
fn logger_that_panics_frees_nothing_early() -> Outcome {
    start_logging();
    let rig = Rig::new();
    let (x, y) = (rig.device.zeroed::<u8>(1)?, rig.device.zeroed(1)?);
    let graph = rig.device.capture(|capture| capture.stream().copy(&x, &y))?;
    let stream = rig.device.stream()?;
    let _pause = rig.emulator.pause(stream.as_raw());
    stream.replay(&graph)?;
    drop((graph, x, y));

    // The abort leaks all three, and logs each.
    BROKEN.set(true);
    let aborted = panic::catch_unwind(AssertUnwindSafe(|| stream.abort()));
    assert!(!BROKEN.get());
    assert_eq!(rig.emulator.live().device_allocations, 2);
    assert!(matches!(aborted, Ok(Ok(()))));
    Ok(())
}
