//! Running users' code that was not passed to the current call: loggers, wakers, and the `Drop` of
//! stored closures.
//!
//! Such code may call back into the crate, block or panic. So it never runs while the thread holds
//! a lock of ours, nor inside a call that only allocates or queues. It is put off until a later
//! call that waits.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, mem};

use log::Level;
use parking_lot::Mutex;

use crate::fork;

thread_local! {
    /// The number of live [`Quiet`] guards.
    static QUIET: Cell<u32> = const { Cell::new(0) };
    static UNWRITTEN: Unwritten = const { Unwritten(RefCell::new(Vec::new())) };
}

/// While this lives, the current thread runs no users' code, and puts it off instead.
pub(crate) struct Quiet(PhantomData<*const ()>);

impl Quiet {
    #[inline(always)]
    pub fn new() -> Self {
        QUIET.set(QUIET.get() + 1);
        Self(PhantomData)
    }

    pub fn is_active() -> bool {
        QUIET.get() > 0
    }

    /// A number that no other live thread has.
    #[inline(always)]
    pub fn thread(&self) -> usize {
        QUIET.with(|count| count.as_ptr().addr())
    }
}

impl Drop for Quiet {
    #[inline(always)]
    fn drop(&mut self) {
        QUIET.set(QUIET.get() - 1);
    }
}

/// Logs at a level such as `Warn`: at once if the thread is not [`Quiet`], and otherwise later.
macro_rules! log {
    ($level:ident, $($message:tt)+) => {
        $crate::user_code::write_log(::log::Level::$level, module_path!(), format_args!($($message)+))
    };
}
pub(crate) use log;

/// The most messages that a thread keeps for later. One that never waits loses the rest.
const MOST_UNWRITTEN: usize = 1024;

/// Messages that were put off. The thread writes them before it ends, at the latest.
struct Unwritten(RefCell<Vec<(Level, &'static str, String)>>);

impl Unwritten {
    fn write(&self) {
        for (level, target, message) in self.0.take() {
            discard_panic(|| log::log!(target: target, level, "{message}"));
        }
    }
}

impl Drop for Unwritten {
    fn drop(&mut self) {
        if !fork::is_child() {
            self.write();
        }
    }
}

#[cold]
pub(crate) fn write_log(level: Level, target: &'static str, message: fmt::Arguments<'_>) {
    if level > log::max_level() || fork::is_child() {
        return;
    }
    if !Quiet::is_active() {
        _ = UNWRITTEN.try_with(Unwritten::write);
        return discard_panic(|| log::log!(target: target, level, "{message}"));
    }
    let entry = (level, target, message.to_string());
    _ = UNWRITTEN.try_with(|unwritten| {
        let mut unwritten = unwritten.0.borrow_mut();
        if unwritten.len() < MOST_UNWRITTEN {
            unwritten.push(entry);
        }
    });
}

/// Users' values that the crate is done with, and has yet to drop.
#[derive(Default)]
pub(crate) struct Leftovers(Mutex<Vec<Box<dyn Send>>>);

impl Leftovers {
    pub fn push(&self, value: impl Send + 'static) {
        self.0.lock().push(Box::new(value));
    }

    /// Drops them and writes the messages that were put off, unless the thread is [`Quiet`].
    pub fn clear(&self) {
        if Quiet::is_active() {
            return;
        }
        loop {
            let values = mem::take(&mut *self.0.lock());
            if values.is_empty() {
                break;
            }
            drop(values);
        }
        _ = UNWRITTEN.try_with(Unwritten::write);
    }
}

/// Unwinding into the crate would drop, and so free, what the ledger was about to park or leak.
/// The payload is forgotten, since its `Drop` could panic too.
pub(crate) fn discard_panic(body: impl FnOnce()) {
    mem::forget(catch_unwind(AssertUnwindSafe(body)));
}
