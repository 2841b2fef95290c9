mod callbacks;
mod failures;
mod limits;
mod sharing;

use crate::common::{Outcome, Rig, emulate};

/// [`emulate`] with the default settings.
#[track_caller]
fn on_a2(test: impl FnOnce(&Rig) -> Outcome) {
    emulate(aclrt_emu::Emulator::builder(), test);
}
