//! One kernel, and what its metadata says about its parameters.

use std::fmt;
use std::sync::Arc;

use super::args::Arguments;
use crate::call::{Handle, call};
use crate::device::{Device, Resource, Use};
use crate::error::{ArgumentMismatch, Error, ErrorCode, Result};
use crate::product::Feature;
use crate::sys;

/// A function that [`Stream::launch`](crate::Stream::launch) can run. It keeps its binary loaded.
#[derive(Clone)]
pub struct Kernel {
    binary: Arc<Resource>,
    raw: Handle,
    name: Arc<str>,
    /// `None` if the release or the binary has no parameter metadata.
    pub(super) parameters: Option<Arc<[Parameter]>>,
}

/// Where a parameter lies in the packed arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Parameter {
    pub offset: usize,
    pub size: usize,
}

impl Kernel {
    pub(super) fn new(binary: Arc<Resource>, raw: Handle, name: Arc<str>) -> Result<Self> {
        let parameters = read_parameters(&binary.device, raw)?;
        Ok(Self {
            binary,
            raw,
            name,
            parameters,
        })
    }

    /// The kernel's symbol name.
    #[doc(alias = "aclrtGetFunctionName")]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The device that the kernel runs on.
    pub fn device(&self) -> &Device {
        &self.binary.device
    }

    /// The runtime's handle.
    #[inline]
    pub fn as_raw(&self) -> sys::aclrtFuncHandle {
        self.raw.get()
    }

    #[inline(always)]
    pub(crate) fn used(&self) -> Use<'_> {
        Use::new(&self.binary)
    }

    /// The runtime reads as many arguments, and bytes of each, as the metadata says.
    #[inline(always)]
    pub(super) fn check<M>(
        &self,
        parameters: &[Parameter],
        args: &impl Arguments<M>,
    ) -> Result<()> {
        let (expected, given) = (parameters.len(), args.values().len());
        if expected != given {
            return Err(self.refuse(ArgumentMismatch::Count { expected, given }));
        }
        for (position, (value, parameter)) in args.values().zip(parameters).enumerate() {
            let (expected, given) = (parameter.size, value.bytes.len());
            if expected != given {
                return Err(self.refuse(ArgumentMismatch::Size {
                    position,
                    expected,
                    given,
                }));
            }
        }
        Ok(())
    }

    #[cold]
    fn refuse(&self, mismatch: ArgumentMismatch) -> Error {
        Error::KernelArguments {
            kernel: self.name().into(),
            mismatch,
        }
    }
}

fn read_parameters(device: &Device, function: Handle) -> Result<Option<Arc<[Parameter]>>> {
    if !device.supports(Feature::CheckedLaunch) {
        return Ok(None);
    }
    let mut count = 0;
    // SAFETY: the function is live, and `count` outlives the call.
    match unsafe {
        call!(
            device,
            aclrtFunctionGetParamCount(function.get(), &mut count)
        )
    } {
        Err(Error::Unsupported { .. }) => return Ok(None),
        Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => return Ok(None),
        counted => counted?,
    }
    let parameter = |index| {
        let mut parameter = Parameter::default();
        let Parameter { offset, size } = &mut parameter;
        // SAFETY: the function is live, and both outputs outlive the call.
        unsafe {
            call!(
                device,
                aclrtFunctionGetParamInfo(function.get(), index, offset, size)
            )
        }?;
        Ok(parameter)
    };
    (0..count).map(parameter).collect::<Result<_>>().map(Some)
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device().index();
        f.debug_struct("Kernel")
            .field("name", &self.name)
            .field("device", &device)
            .finish()
    }
}
