mod editing;
mod examples;
mod failures;
mod inspection;
mod lifetimes;
mod limits;
mod ordering;
#[cfg(feature = "ops")]
mod updates;

use aclrt_emu::Emulator;

use crate::common::{Outcome, Rig, emulate};

/// Runs `test` on the default emulator, and checks for findings and leaks.
#[track_caller]
fn on_a2(test: impl FnOnce(&Rig) -> Outcome) {
    emulate(Emulator::builder(), test);
}

/// The calls so far to the functions that have `word` in their names.
fn calls_with(emulator: &Emulator, word: &str) -> u64 {
    let counts = emulator.call_counts().into_iter();
    counts.filter(|(function, _)| function.contains(word)).map(|(_, count)| count).sum()
}

/// Calls a C function, as another library in the process would, and asserts that it succeeds.
macro_rules! foreign {
    ($rig:expr, $function:ident($($argument:expr),*)) => {
        assert_eq!($rig.emulator.library().api().$function.unwrap()($($argument),*), 0)
    };
}
use foreign;
