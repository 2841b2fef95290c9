//! How a binary is loaded.

use std::ptr;

use crate::error::{Error, Result};
use crate::sys;

/// The settings of [`Device::load_binary_with`](crate::Device::load_binary_with) and
/// [`Device::load_binary_file_with`](crate::Device::load_binary_file_with).
///
/// ```
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// # let image = aclrt_emu::image();
/// use aclrt::{BinaryOptions, CoreType};
///
/// let options = BinaryOptions::new().lazy(true).core_type(CoreType::Vector);
/// let binary = device.load_binary_with(&image, options)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtBinaryLoadOptions")]
#[must_use]
pub struct BinaryOptions {
    pub(super) lazy: bool,
    pub(super) core_type: Option<CoreType>,
    pub(super) ai_cpu: Option<AiCpuMode>,
}

/// The cores that a binary's kernels are for, where the binary does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CoreType {
    /// AI Cores.
    #[doc(alias = "ACL_RT_BINARY_MAGIC_ELF_AICORE")]
    AiCore,
    /// Cube (matrix) cores.
    #[doc(alias = "ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE")]
    Cube,
    /// Vector cores.
    #[doc(alias = "ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE")]
    Vector,
}

/// Where the code of AI CPU kernels comes from. A JSON file describes the kernels either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AiCpuMode {
    /// CANN's own kernels, whose code is on the device already.
    BuiltIn,
    /// A shared library that lies beside the JSON file and has the same stem.
    Custom,
}

impl BinaryOptions {
    /// The runtime's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether copying the code to the device is put off until a kernel is looked up.
    #[doc(alias = "ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD")]
    pub fn lazy(mut self, lazy: bool) -> Self {
        self.lazy = lazy;
        self
    }

    /// The type of the kernels that have none in their metadata or their name. For bytes only: a
    /// file takes it from the JSON file beside it. Before CANN 9.1, bytes with no metadata need it.
    #[doc(alias = "ACL_RT_BINARY_LOAD_OPT_MAGIC")]
    pub fn core_type(mut self, core_type: CoreType) -> Self {
        self.core_type = Some(core_type);
        self
    }

    /// Loads AI CPU kernels. For files only.
    #[doc(alias = "ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE")]
    pub fn ai_cpu(mut self, mode: AiCpuMode) -> Self {
        self.ai_cpu = Some(mode);
        self
    }

    pub(super) fn require_fit_for_bytes(&self) -> Result<()> {
        if self.ai_cpu.is_none() {
            return Ok(());
        }
        Err(Error::invalid("`ai_cpu` needs the kernels' JSON file: use `load_binary_file_with`"))
    }

    pub(super) fn require_fit_for_file(&self) -> Result<()> {
        if self.core_type.is_none() {
            return Ok(());
        }
        Err(Error::invalid(
            "`core_type` does not apply to a file: read it, and use `load_binary_with`",
        ))
    }

    /// Calls `load` with the C options, which are null if none is set.
    pub(super) fn with_raw(
        &self,
        load: impl FnOnce(*mut sys::aclrtBinaryLoadOptions) -> Result<()>,
    ) -> Result<()> {
        let magic = self.core_type.map(|core_type| match core_type {
            CoreType::AiCore => sys::ACL_RT_BINARY_MAGIC_ELF_AICORE,
            CoreType::Cube => sys::ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE,
            CoreType::Vector => sys::ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE,
        });
        let cpu_mode = self.ai_cpu.map(|mode| match mode {
            AiCpuMode::BuiltIn => 0,
            AiCpuMode::Custom => 1,
        });
        let settings = [
            (sys::ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD, self.lazy.then_some(1)),
            (sys::ACL_RT_BINARY_LOAD_OPT_MAGIC, magic),
            (sys::ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, cpu_mode),
        ];
        // Every member of the union is one 32-bit word at its start.
        let encode = |(type_, word): (_, Option<u32>)| {
            let value = sys::aclrtBinaryLoadOptionValue { rsv: [word?, 0, 0, 0] };
            Some(sys::aclrtBinaryLoadOption { type_, value })
        };
        let mut list: Vec<_> = settings.into_iter().filter_map(encode).collect();
        if list.is_empty() {
            return load(ptr::null_mut());
        }
        load(&mut sys::aclrtBinaryLoadOptions { numOpt: list.len(), options: list.as_mut_ptr() })
    }
}
