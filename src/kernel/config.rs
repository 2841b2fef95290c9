//! How a kernel is launched.

use std::ptr;

use crate::error::{Error, Result};
use crate::sys;

/// The block count and attributes of a launch. A plain `u32` converts to one with no attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclrtLaunchKernelCfg")]
#[must_use]
pub struct LaunchConfig {
    blocks: u32,
}

impl LaunchConfig {
    /// The runtime cuts a larger block count to 16 bits.
    const MAX_BLOCKS: u32 = u16::MAX as u32;

    /// A launch of `blocks` blocks, from 1 to 65,535.
    #[inline]
    pub fn new(blocks: u32) -> Self {
        Self { blocks }
    }

    /// Checks the settings, and calls `launch` with the block count and the C configuration.
    #[inline(always)]
    pub(crate) fn with_raw(
        &self,
        launch: impl FnOnce(u32, *mut sys::aclrtLaunchKernelCfg) -> Result<()>,
    ) -> Result<()> {
        let blocks @ 1..=Self::MAX_BLOCKS = self.blocks else {
            return Err(bad_blocks(self.blocks));
        };
        launch(blocks, ptr::null_mut())
    }
}

#[cold]
fn bad_blocks(blocks: u32) -> Error {
    Error::invalid(format!(
        "a launch takes 1 to {} blocks, got {blocks}",
        LaunchConfig::MAX_BLOCKS
    ))
}

impl From<u32> for LaunchConfig {
    #[inline]
    fn from(blocks: u32) -> Self {
        Self::new(blocks)
    }
}
