//! How a kernel is launched.

use std::ptr;
use std::time::Duration;

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::{sys, timeout};

/// The block count and attributes of a launch. A plain `u32` converts to one with no attributes.
///
/// An attribute that is not set keeps the default of the kernel or the runtime.
///
/// ```
/// use aclrt::LaunchConfig;
/// use std::time::Duration;
///
/// let config = LaunchConfig::new(8).start_together(true).timeout(Duration::from_millis(500));
/// assert_eq!(config.blocks(), 8);
/// assert_eq!(LaunchConfig::from(8), LaunchConfig::new(8));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "aclrtLaunchKernelCfg")]
#[must_use]
pub struct LaunchConfig {
    blocks: u32,
    /// `None` until one is set, so that a plain launch tests a single flag.
    attributes: Option<Attributes>,
}

/// The kind of core that runs one part of a mixed (cube and vector) kernel on Ascend 310P.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtEngineType")]
#[non_exhaustive]
pub enum EngineType {
    /// The AI Cores.
    AiCore,
    /// The vector cores.
    Vector,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Attributes {
    start_together: Option<bool>,
    dynamic_local_memory: Option<u32>,
    engine: Option<EngineType>,
    block_offset: Option<u32>,
    prevent_prefetch: Option<bool>,
    dump: Option<bool>,
    timeout: Option<Timeout>,
    profiling: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Timeout {
    Never,
    After(Duration),
}

impl LaunchConfig {
    /// The runtime cuts a larger block count to 16 bits.
    const MAX_BLOCKS: u32 = u16::MAX as u32;

    /// A launch of `blocks` blocks. A count outside 1 to 65,535 is refused at the launch.
    #[inline]
    pub fn new(blocks: u32) -> Self {
        Self { blocks, attributes: None }
    }

    /// The block count.
    pub fn blocks(&self) -> u32 {
        self.blocks
    }

    /// Whether the kernel waits until all the cores that it needs are free, instead of starting on
    /// the first. Blocks that synchronise with each other need this. CANN 8.5 ignores a kernel's own
    /// request for it, so set it at the launch.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE")]
    pub fn start_together(self, together: bool) -> Self {
        self.set(|attributes| attributes.start_together = Some(together))
    }

    /// The bytes of local buffer (UB) that a SIMT kernel allocates at run time. Ascend 950 only.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_DYN_UBUF_SIZE")]
    pub fn dynamic_local_memory(self, bytes: u32) -> Self {
        self.set(|attributes| attributes.dynamic_local_memory = Some(bytes))
    }

    /// The cores that run this part of a mixed kernel. Ascend 310P only, where such a
    /// kernel needs both this and [`block_offset`](Self::block_offset).
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE")]
    pub fn engine(self, engine: EngineType) -> Self {
        self.set(|attributes| attributes.engine = Some(engine))
    }

    /// The index of the first block of this part of a mixed kernel. Ascend 310P only.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_BLOCKDIM_OFFSET")]
    pub fn block_offset(self, offset: u32) -> Self {
        self.set(|attributes| attributes.block_offset = Some(offset))
    }

    /// Whether the hardware is kept from reading this task ahead of its turn.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH")]
    pub fn prevent_prefetch(self, prevent: bool) -> Self {
        self.set(|attributes| attributes.prevent_prefetch = Some(prevent))
    }

    /// Whether CANN's data dump includes this launch.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP")]
    pub fn dump(self, dump: bool) -> Self {
        self.set(|attributes| attributes.dump = Some(dump))
    }

    /// How long the kernel may run before the device fails it, rounded up to microseconds.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT")]
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US")]
    pub fn timeout(self, timeout: Duration) -> Self {
        self.set(|attributes| attributes.timeout = Some(Timeout::After(timeout)))
    }

    /// Lets the kernel run for any length of time, in place of a [`timeout`](Self::timeout) or the
    /// device's default one.
    pub fn no_timeout(self) -> Self {
        self.set(|attributes| attributes.timeout = Some(Timeout::Never))
    }

    /// Whether the profiler records this launch. CANN 9.2.0-beta.1 and earlier refuse the attribute.
    #[doc(alias = "ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING")]
    pub fn profiling(self, profile: bool) -> Self {
        self.set(|attributes| attributes.profiling = Some(profile))
    }

    fn set(mut self, change: impl FnOnce(&mut Attributes)) -> Self {
        change(self.attributes.get_or_insert_default());
        self
    }

    /// Checks the settings, and calls `launch` with the block count and the C configuration, which
    /// is null without attributes: the runtime refuses an empty one.
    #[inline(always)]
    pub(crate) fn with_raw(
        &self,
        launch: impl FnOnce(u32, *mut sys::aclrtLaunchKernelCfg) -> Result<()>,
    ) -> Result<()> {
        let blocks @ 1..=Self::MAX_BLOCKS = self.blocks else {
            return Err(bad_blocks(self.blocks));
        };
        let (mut list, mut raw);
        let config = match &self.attributes {
            None => ptr::null_mut(),
            Some(attributes) => {
                list = attributes.encode()?;
                raw = sys::aclrtLaunchKernelCfg { numAttrs: list.len(), attrs: list.as_mut_ptr() };
                &raw mut raw
            }
        };
        launch(blocks, config)
    }
}

/// One C attribute. The bytes of the union that its member leaves out must be zero.
macro_rules! attribute {
    ($id:ident, $member:ident = $value:expr) => {{
        let mut value = sys::aclrtLaunchKernelAttrValue { rsv: [0; 4] };
        value.$member = $value;
        sys::aclrtLaunchKernelAttr { id: sys::$id, value }
    }};
}

impl Attributes {
    #[rustfmt::skip]
    fn encode(&self) -> Result<SmallVec<[sys::aclrtLaunchKernelAttr; 8]>> {
        let engine = self.engine.map(|engine| match engine {
            EngineType::AiCore => sys::ACL_RT_ENGINE_TYPE_AIC,
            EngineType::Vector => sys::ACL_RT_ENGINE_TYPE_AIV,
        });
        let all = [
            self.start_together.map(|on| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE, schemMode = on.into())),
            self.dynamic_local_memory.map(|bytes| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_DYN_UBUF_SIZE, dynUBufSize = bytes)),
            engine.map(|engine| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE, engineType = engine)),
            self.block_offset.map(|offset| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_BLOCKDIM_OFFSET, blockDimOffset = offset)),
            self.prevent_prefetch.map(|on| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH, isBlockTaskPrefetch = on.into())),
            self.dump.map(|on| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP, isDataDump = on.into())),
            self.timeout.map(Timeout::encode).transpose()?,
            self.profiling.map(|on| attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING, enableProfiling = on.into())),
        ];
        Ok(all.into_iter().flatten().collect())
    }
}

impl Timeout {
    /// A launch may have only one of the two timeout attributes. To both, zero means "never".
    fn encode(self) -> Result<sys::aclrtLaunchKernelAttr> {
        const MICROS_PER_SECOND: u64 = 1_000_000;
        let micros = match self {
            Self::Never => 0,
            Self::After(time) => timeout::in_units(time, Duration::from_micros(1), u64::MAX)?,
        };
        if micros % MICROS_PER_SECOND == 0
            && let Ok(seconds) = u16::try_from(micros / MICROS_PER_SECOND)
        {
            return Ok(attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, timeout = seconds));
        }
        let halves =
            sys::aclrtTimeoutUs { timeoutLow: micros as u32, timeoutHigh: (micros >> 32) as u32 };
        Ok(attribute!(ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US, timeoutUs = halves))
    }
}

#[cold]
fn bad_blocks(blocks: u32) -> Error {
    Error::invalid(format!("a launch takes 1 to {} blocks, got {blocks}", LaunchConfig::MAX_BLOCKS))
}

impl From<u32> for LaunchConfig {
    #[inline]
    fn from(blocks: u32) -> Self {
        Self::new(blocks)
    }
}
