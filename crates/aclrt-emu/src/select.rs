//! Choosing between an installed CANN and the emulator.

use aclrt::sys::LoadError;
use aclrt::{Error, Runtime};

use crate::settings::choice;
use crate::{Builder, Emulator, SettingError};

/// CANN where it is installed, and otherwise a fresh emulator with the settings of the
/// [environment](crate#settings). `ACLRT_RUNTIME` forces the choice.
///
/// # Errors
/// If CANN is installed but broken, if `ACLRT_RUNTIME` asks for CANN and it is absent, or if a
/// setting is not valid.
///
/// ```
/// let runtime = aclrt_emu::runtime()?;
/// println!("{runtime} has {} devices", runtime.device_count()?);
/// # Ok::<(), aclrt::Error>(())
/// ```
pub fn runtime() -> aclrt::Result<Runtime> {
    select().map(|(runtime, _)| runtime)
}

/// Like [`runtime`], and also gives the emulator's controls, or `None` if CANN was chosen.
pub fn select() -> aclrt::Result<(Runtime, Option<Emulator>)> {
    let name = |cann| if cann { "cann" } else { "emulator" };
    let forces_cann = choice("ACLRT_RUNTIME", &[true, false], name)?;
    if forces_cann != Some(false) {
        match Runtime::load() {
            Err(Error::Load(LoadError::NotFound { .. })) if forces_cann.is_none() => {}
            loaded => return Ok((loaded?, None)),
        }
    }
    let emulator = Builder::from_env()?.build();
    Ok((emulator.runtime()?, Some(emulator)))
}

impl Emulator {
    /// Initialises a new [`Runtime`] on this instance.
    pub fn runtime(&self) -> aclrt::Result<Runtime> {
        Runtime::new(self.library())
    }
}

impl From<SettingError> for Error {
    fn from(error: SettingError) -> Self {
        Self::InvalidUse(error.to_string())
    }
}
