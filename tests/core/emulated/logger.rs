//! A logger is user code, and can panic: one that prints does so once its pipe is closed.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::common::{Outcome, Rig};

thread_local! {
    static BROKEN: Cell<bool> = const { Cell::new(false) };
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, _: &log::Record<'_>) {
        if BROKEN.take() {
            panic::resume_unwind(Box::new("broken pipe"));
        }
    }

    fn flush(&self) {}
}

#[test]
fn logger_that_panics_frees_nothing_early() -> Outcome {
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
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
