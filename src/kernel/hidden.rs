//! The parameters that the compiler adds to some kernels.

use super::Kernel;
use super::args::{Arguments, Value};
use super::function::Parameter;
use crate::call::{Handle, call};
use crate::error::{Error, Result};

bitflags::bitflags! {
    /// Parameters that a compiled kernel has and its source does not show, for
    /// [`Kernel::with_hidden_args`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct HiddenArgs: u32 {
        /// A first parameter: the address through which cores synchronise (FFTS). On Atlas A2 and
        /// A3, some compilers add it to mixed kernels and to those that synchronise across cores.
        #[doc(alias = "aclrtGetHardwareSyncAddr")]
        const SYNC_ADDRESS = 1;
        /// A last parameter: the address at which the kernel reports floating-point overflow.
        #[doc(alias = "aclrtCtxGetFloatOverflowAddr")]
        const OVERFLOW_ADDRESS = 2;
    }
}

/// The values of a kernel's hidden parameters. Both addresses last as long as the device's context.
#[derive(Clone, Copy, Default)]
pub(super) struct Hidden {
    leading: Option<Handle>,
    trailing: Option<Handle>,
}

impl Hidden {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.leading.is_none() && self.trailing.is_none()
    }

    pub fn leading_count(&self) -> usize {
        self.leading.iter().len()
    }

    /// `args`, between the hidden values.
    pub fn around<'a, Kinds>(
        &'a self,
        args: &'a impl Arguments<Kinds>,
    ) -> impl Iterator<Item = Value<'a>> {
        let [leading, trailing] =
            [&self.leading, &self.trailing].map(|address| address.iter().map(Value::address));
        leading.chain(args.values()).chain(trailing)
    }

    /// The parameters that are left to the caller. `None` if the hidden ones are not among them.
    pub fn visible<'a>(&self, mut parameters: &'a [Parameter]) -> Option<&'a [Parameter]> {
        let is_address = |parameter: &&Parameter| parameter.size == size_of::<Handle>();
        if self.leading.is_some() {
            parameters.split_off_first().filter(is_address)?;
        }
        if self.trailing.is_some() {
            parameters.split_off_last().filter(is_address)?;
        }
        Some(parameters)
    }
}

impl Kernel {
    /// Declares the kernel's hidden parameters, which each launch then supplies by itself. They no
    /// longer count in [`parameter_sizes`](Self::parameter_sizes) or in errors.
    ///
    /// The launch calls add no hidden arguments, and the runtime does not say which a kernel has,
    /// so the caller must know. Look for an 8-byte parameter that the source lacks.
    ///
    /// ```
    /// # aclrt_emu::Kernel::new("matmul", &[8, 4]).hidden_sync_address().register(|_| Ok(()));
    /// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
    /// # let binary = device.load_binary(&aclrt_emu::image())?;
    /// let kernel = binary.kernel("matmul")?; // declared with a buffer and a `uint32_t`
    /// assert_eq!(kernel.parameter_sizes(), Some(vec![8, 8, 4]));
    /// let kernel = kernel.with_hidden_args(aclrt::HiddenArgs::SYNC_ADDRESS)?;
    /// assert_eq!(kernel.parameter_sizes(), Some(vec![8, 4]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("aclrtGetHardwareSyncAddr", "aclrtCtxGetFloatOverflowAddr"))]
    pub fn with_hidden_args(mut self, args: HiddenArgs) -> Result<Self> {
        let mut hidden = Hidden::default();
        if args.contains(HiddenArgs::SYNC_ADDRESS) {
            let address = hidden.leading.insert(Handle::NULL);
            // SAFETY: `address` outlives the call.
            unsafe { call!(self.device(), aclrtGetHardwareSyncAddr(address.out())) }?;
        }
        if args.contains(HiddenArgs::OVERFLOW_ADDRESS) {
            let address = hidden.trailing.insert(Handle::NULL);
            // SAFETY: `address` outlives the call.
            unsafe { call!(self.device(), aclrtCtxGetFloatOverflowAddr(address.out())) }?;
        }
        if let Some(parameters) = &self.parameters
            && hidden.visible(parameters).is_none()
        {
            return Err(Error::invalid(format!(
                "kernel `{}` cannot have {args:?}: its metadata has no 8-byte parameter there",
                self.name()
            )));
        }
        self.hidden = hidden;
        Ok(self)
    }
}
