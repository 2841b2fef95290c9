//! One kernel, and what its metadata says about its parameters.

use std::ffi::{CStr, c_void};
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::args::Arguments;
use super::hidden::Hidden;
use super::image::Signature;
use crate::call::{Handle, call};
use crate::device::{Device, Resource, Use};
use crate::error::{ArgumentMismatch, Error, ErrorCode, Result};
use crate::ledger::Kind;
use crate::memory::zeroed_vec;
use crate::product::Feature;
use crate::sys;

/// A function that [`Stream::launch`](crate::Stream::launch) can run. It keeps its binary loaded.
/// See also the [guide](crate::guide::kernels).
///
/// ```
/// # aclrt_emu::register_kernel("add", &[8, 8, 8, 4], |_| Ok(()));
/// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
/// # let image = aclrt_emu::image();
/// use aclrt::{KernelType, LaunchPath};
///
/// let add = device.load_binary(&image)?.kernel("add")?;
/// assert_eq!(add.kernel_type()?, KernelType::Vector);
/// if add.launch_path() == LaunchPath::ArgsArray {
///     assert_eq!(add.parameter_sizes(), Some(vec![8, 8, 8, 4]));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias = "aclrtFuncHandle")]
#[doc(alias("CUfunction", "CudaFunction"))]
pub struct Kernel {
    binary: Arc<Resource>,
    raw: Handle,
    name: Arc<str>,
    /// `None` if the release or the binary has no parameter metadata. Hidden ones are included.
    pub(super) parameters: Option<Arc<[Parameter]>>,
    pub(super) hidden: Hidden,
    signature: Arc<Signature>,
}

/// The cores that a kernel runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "aclrtKernelType")]
#[non_exhaustive]
pub enum KernelType {
    /// AI Cores, with no distinction between cube and vector.
    AiCore,
    /// Cube (matrix) cores.
    Cube,
    /// Vector cores.
    Vector,
    /// Both cube and vector cores.
    Mix,
    /// AI CPUs.
    AiCpu,
    /// A type that this crate does not know.
    Unknown,
}

/// The C call that launches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LaunchPath {
    /// `aclrtLaunchKernelWithArgsArray`. The arguments' count and sizes are checked.
    ArgsArray,
    /// `aclrtLaunchKernelWithHostArgs`, for a release before 9.1 or a binary without parameter
    /// metadata. Their total size is checked, if the binary records it.
    HostArgs,
}

/// Where a parameter lies in the packed arguments.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Parameter {
    pub offset: usize,
    pub size: usize,
    pub is_pointer: bool,
}

impl Device {
    /// The kernel of a `__global__` function that `bisheng` compiled into this program, or into a
    /// library that it has loaded. Needs [`Feature::LinkedKernels`].
    ///
    /// # Safety
    ///
    /// The code that holds `function` must stay loaded while the kernel, a launch of it or a graph
    /// with such a launch exists.
    #[doc(alias = "aclrtGetFuncBySymbol")]
    pub unsafe fn linked_kernel(&self, function: *const c_void) -> Result<Kernel> {
        const UNKNOWN: ErrorCode = ErrorCode::new(sys::ACL_ERROR_RT_INVALID_DEVICE_FUNCTION);

        let mut raw = Handle::NULL;
        // SAFETY: the runtime only looks the address up, and `raw` outlives the call.
        match unsafe { call!(self, aclrtGetFuncBySymbol(function, raw.out())) } {
            Err(error) if matches!(error.code(), Some(UNKNOWN | ErrorCode::INVALID_PARAM)) => {
                return Err(Error::invalid(format!(
                    "{function:p} is not the address of a linked `__global__` function"
                )));
            }
            found => found?,
        }
        // SAFETY: the caller keeps the function loaded.
        let name = unsafe { function_name(self, raw) }?;
        load_code(self, raw)?;
        Kernel::new(Resource::new(self, None), raw, name.into(), Signature::default())
    }
}

/// The runtime cannot say how long a name is, and refuses a buffer that is too short. A template's
/// name can be very long, so the buffer grows until it is accepted.
///
/// # Safety
///
/// The function's binary must be loaded.
pub(crate) unsafe fn function_name(device: &Device, function: Handle) -> Result<String> {
    const MAX_ROOM: u32 = 1 << 28;
    let mut room = 1 << 12;
    loop {
        let mut bytes = zeroed_vec::<u8>(room as usize)?;
        let out = bytes.as_mut_ptr().cast();
        // SAFETY: the caller vouches for the function, and `out` has `room` bytes.
        match unsafe { call!(device, aclrtGetFunctionName(function.get(), room, out)) } {
            Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) && room < MAX_ROOM => {
                room *= 16;
            }
            Err(error) => return Err(error),
            Ok(()) => {
                let name = CStr::from_bytes_until_nul(&bytes).unwrap_or_default();
                return Ok(name.to_string_lossy().into_owned());
            }
        }
    }
}

/// Copies a lazy binary's code to the device. Left to the first launch, that could race another
/// thread's, to which the runtime would give half of the code's address.
pub(super) fn load_code(device: &Device, function: Handle) -> Result<()> {
    static LOADING: Mutex<()> = Mutex::new(());
    let (mut cube, mut vector) = (Handle::NULL, Handle::NULL);
    let _turn = LOADING.lock();
    // SAFETY: the function is live, and both outputs outlive the call.
    match unsafe { call!(device, aclrtGetFunctionAddr(function.get(), cube.out(), vector.out())) } {
        // An AI CPU kernel has no such code.
        Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => Ok(()),
        loaded => loaded,
    }
}

impl Kernel {
    pub(super) fn new(
        binary: Arc<Resource>,
        raw: Handle,
        name: Arc<str>,
        signature: Signature,
    ) -> Result<Self> {
        let parameters = read_parameters(&binary.device, raw, &signature)?;
        binary.device.ledger().names.name_object(Kind::Kernel, raw, name.clone(), binary.object());
        Ok(Self {
            binary,
            raw,
            name,
            parameters,
            hidden: Hidden::default(),
            signature: Arc::new(signature),
        })
    }

    /// The kernel's symbol name.
    #[doc(alias = "aclrtGetFunctionName")]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cores that the kernel runs on.
    #[doc(alias = "aclrtGetFunctionAttribute")]
    pub fn kernel_type(&self) -> Result<KernelType> {
        let (attribute, mut value) = (sys::ACL_FUNC_ATTR_KERNEL_TYPE, 0);
        // SAFETY: the function is live, and `value` outlives the call.
        unsafe {
            call!(self.device(), aclrtGetFunctionAttribute(self.as_raw(), attribute, &mut value))
        }?;
        Ok(match value.try_into() {
            Ok(sys::ACL_KERNEL_TYPE_AICORE) => KernelType::AiCore,
            Ok(sys::ACL_KERNEL_TYPE_CUBE) => KernelType::Cube,
            Ok(sys::ACL_KERNEL_TYPE_VECTOR) => KernelType::Vector,
            Ok(sys::ACL_KERNEL_TYPE_MIX) => KernelType::Mix,
            Ok(sys::ACL_KERNEL_TYPE_AICPU) => KernelType::AiCpu,
            _ => KernelType::Unknown,
        })
    }

    /// The size in bytes of each argument that a launch must pass; a buffer takes 8. `None` on
    /// [`LaunchPath::HostArgs`].
    #[doc(alias("aclrtFunctionGetParamCount", "aclrtFunctionGetParamInfo"))]
    pub fn parameter_sizes(&self) -> Option<Vec<usize>> {
        let parameters = self.visible_parameters()?;
        Some(parameters.iter().map(|parameter| parameter.size).collect())
    }

    /// How the kernel is launched, and so whether its arguments are checked.
    pub fn launch_path(&self) -> LaunchPath {
        match self.parameters {
            Some(_) => LaunchPath::ArgsArray,
            None => LaunchPath::HostArgs,
        }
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

    /// The parameters without the hidden ones, which were found to fit when they were declared.
    pub(super) fn visible_parameters(&self) -> Option<&[Parameter]> {
        self.hidden.visible(self.parameters.as_ref()?)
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
                return Err(self.refuse(ArgumentMismatch::Size { position, expected, given }));
            }
            if !value.is_address && parameter.is_pointer {
                return Err(self.refuse(ArgumentMismatch::Pointer { position }));
            }
        }
        Ok(())
    }

    /// Checks arguments that take `given` bytes, for a kernel whose parameters the runtime cannot
    /// list.
    pub(super) fn check_packed<M>(&self, args: &impl Arguments<M>, given: usize) -> Result<()> {
        let Signature { pointers, packed_size } = &*self.signature;
        if let Some(expected) = packed_size.filter(|&expected| expected != given) {
            return Err(self.refuse(ArgumentMismatch::PackedSize { expected, given }));
        }
        let mut values = args.values().zip(self.hidden.leading_count()..);
        match values.position(|(value, place)| !value.is_address && pointers.contains(&place)) {
            Some(position) => Err(self.refuse(ArgumentMismatch::Pointer { position })),
            None => Ok(()),
        }
    }

    #[cold]
    fn refuse(&self, mismatch: ArgumentMismatch) -> Error {
        Error::KernelArguments { kernel: self.name().into(), mismatch }
    }
}

fn read_parameters(
    device: &Device,
    function: Handle,
    signature: &Signature,
) -> Result<Option<Arc<[Parameter]>>> {
    if !device.supports(Feature::CheckedLaunch) {
        return Ok(None);
    }
    let mut count = 0;
    // SAFETY: the function is live, and `count` outlives the call.
    match unsafe { call!(device, aclrtFunctionGetParamCount(function.get(), &mut count)) } {
        Err(Error::Unsupported { .. }) => return Ok(None),
        Err(error) if error.code() == Some(ErrorCode::PARAM_INVALID) => return Ok(None),
        counted => counted?,
    }
    let parameter = |index| {
        let is_pointer = signature.pointers.contains(&index);
        let mut parameter = Parameter { is_pointer, ..Parameter::default() };
        let Parameter { offset, size, .. } = &mut parameter;
        // SAFETY: the function is live, and both outputs outlive the call.
        unsafe { call!(device, aclrtFunctionGetParamInfo(function.get(), index, offset, size)) }?;
        Ok(parameter)
    };
    (0..count).map(parameter).collect::<Result<_>>().map(Some)
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device().index();
        f.debug_struct("Kernel").field("name", &self.name).field("device", &device).finish()
    }
}
