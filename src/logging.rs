//! Calling user code that must not unwind into the crate.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Logs at a level such as `Warn`. A logger's panic is discarded: unwinding would drop, and so
/// free, what the ledger was about to park or leak.
macro_rules! log {
    ($level:ident, $($message:tt)+) => {
        $crate::logging::discard_panic(|| ::log::log!(::log::Level::$level, $($message)+))
    };
}
pub(crate) use log;

/// The payload is forgotten, since its `Drop` could panic too.
pub(crate) fn discard_panic(body: impl FnOnce()) {
    mem::forget(catch_unwind(AssertUnwindSafe(body)));
}
