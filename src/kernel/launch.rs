//! Launching, with an argument array or with packed arguments.

use std::ffi::c_void;
use std::ptr;

use smallvec::SmallVec;

use super::args::{Arguments, Value};
use super::{Kernel, KernelArgs, LaunchConfig};
use crate::call::{Handle, call};
use crate::device::Use;
use crate::error::Result;
use crate::stream::{Recorder, Stream, Work};
use crate::sys;

/// A kernel's arguments, laid out as the kernel reads them.
pub(crate) type Packed = SmallVec<[u8; 512]>;

impl Kernel {
    #[inline(always)]
    fn work(&self) -> Work {
        Work::Kernel(Handle::new(self.as_raw()))
    }

    /// Checks `args` if there is metadata, and lays them out by it. Otherwise the layout is the
    /// compiler's: each argument aligned to at least 4 bytes, and the whole to 8. Hidden arguments
    /// are included.
    pub(crate) fn pack<Kinds>(&self, args: &impl Arguments<Kinds>) -> Result<Packed> {
        if let Some(parameters) = self.visible_parameters() {
            self.check(parameters, args)?;
        }
        let mut packed = Packed::new();
        for (position, value) in self.hidden.around(args).enumerate() {
            let offset = match &self.parameters {
                Some(parameters) => parameters[position].offset,
                None => packed.len().next_multiple_of(value.align.max(4)),
            };
            let end = offset + value.bytes.len();
            packed.resize(packed.len().max(end), 0);
            packed[offset..end].copy_from_slice(value.bytes);
        }
        if self.parameters.is_none() {
            self.check_packed(args, packed.len().next_multiple_of(8))?;
        }
        // The runtime refuses a size of zero.
        packed.resize(packed.len().max(1).next_multiple_of(8), 0);
        Ok(packed)
    }
}

impl<'a> From<&'a Kernel> for Use<'a> {
    fn from(kernel: &'a Kernel) -> Self {
        kernel.used()
    }
}

impl Stream {
    /// Queues `kernel` on `config`'s number of blocks. `args` is a tuple of buffers and values, or
    /// an [`&ArgList`](super::ArgList); the buffers and the binary stay alive until it has run.
    ///
    /// A wrong count or size, or a value where a pointer belongs, is
    /// [`Error::KernelArguments`](crate::Error::KernelArguments), as far as the binary tells.
    ///
    /// ```
    /// # aclrt_emu::register_kernel("add", &[8, 8, 8, 4], |_| Ok(()));
    /// # let device = aclrt_emu::Emulator::new().runtime()?.device(0)?;
    /// # let add = device.load_binary(&aclrt_emu::image())?.kernel("add")?;
    /// let (stream, x) = (device.stream()?, device.zeroed::<f32>(1024)?);
    /// // SAFETY: `add` takes three `f32` buffers and a `u32` length, and stays within that length.
    /// unsafe { stream.launch(&add, 8, (&x, &x, &x, 1024u32))? };
    /// stream.synchronize()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Safety
    ///
    /// `args` must have the types of the kernel's parameters, and its hidden parameters must have
    /// been [declared](Kernel::with_hidden_args). With these, the kernel must touch no memory
    /// outside the buffers that are passed or kept alive. Inside a capture or an update, this must
    /// hold for every replay, whatever those buffers contain by then.
    #[doc(alias("aclrtLaunchKernelWithArgsArray", "aclrtLaunchKernelWithHostArgs"))]
    #[inline(always)]
    #[doc(alias("cuLaunchKernel", "cudaLaunchKernel", "launch_builder"))]
    pub unsafe fn launch<Kinds>(
        &self,
        kernel: &Kernel,
        config: impl Into<LaunchConfig>,
        args: impl KernelArgs<Kinds>,
    ) -> Result<()> {
        let config = config.into();
        config.with_raw(
            #[inline(always)]
            |blocks, config| {
                let (Some(parameters), true) = (&kernel.parameters, kernel.hidden.is_empty())
                else {
                    // SAFETY: the caller's promise is the same, and `config` is null or valid.
                    return unsafe { self.launch_rearranged(kernel, blocks, config, &args) };
                };
                kernel.check(parameters, &args)?;
                // SAFETY: as above, and the values were checked against all the parameters.
                unsafe {
                    self.launch_array(kernel, blocks, config, &args, args.pointers().as_mut())
                }
            },
        )?;
        match self.recorder() {
            // SAFETY: this is the launch that was just made, and the caller's promise is the same.
            Some(recorder) if recorder.is_update => unsafe {
                keep_repeatable(recorder, kernel, config, &args)
            },
            _ => Ok(()),
        }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and `config` must be null or valid. `pointers` must lead to
    /// a value of the right size for each parameter in the kernel's metadata.
    #[inline(always)]
    unsafe fn launch_array<Kinds>(
        &self,
        kernel: &Kernel,
        blocks: u32,
        config: *mut sys::aclrtLaunchKernelCfg,
        args: &impl Arguments<Kinds>,
        pointers: &mut [*mut c_void],
    ) -> Result<()> {
        let (function, pointers) = (kernel.as_raw(), pointers.as_mut_ptr());
        self.enqueue(
            kernel.work(),
            args.uses(kernel.used()),
            #[inline(always)]
            // SAFETY: the runtime copies the values during the call. The code and the buffers are
            // kept alive, and the caller vouches for the kernel.
            move |_| unsafe {
                let (device, stream) = (self.device(), self.as_raw());
                call!(
                    device,
                    aclrtLaunchKernelWithArgsArray(function, blocks, stream, config, pointers)
                )
            },
        )
    }

    /// Launches a kernel that has hidden parameters, or no metadata.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and `config` must be null or valid.
    #[inline(never)]
    unsafe fn launch_rearranged<Kinds>(
        &self,
        kernel: &Kernel,
        blocks: u32,
        config: *mut sys::aclrtLaunchKernelCfg,
        args: &impl Arguments<Kinds>,
    ) -> Result<()> {
        if let Some(parameters) = kernel.visible_parameters() {
            kernel.check(parameters, args)?;
            let values = kernel.hidden.around(args);
            let mut pointers: SmallVec<[_; 64]> = values.map(Value::pointer).collect();
            // SAFETY: the caller's promise. The visible values were checked just now, and the
            // hidden ones when they were declared.
            return unsafe { self.launch_array(kernel, blocks, config, args, &mut pointers) };
        }
        let mut packed = kernel.pack(args)?;
        // SAFETY: the code and the buffers are kept alive, and the caller vouches for the rest.
        self.enqueue(kernel.work(), args.uses(kernel.used()), |_| unsafe {
            self.submit_packed(kernel.as_raw(), blocks, config, &mut packed)
        })
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch), and `config` must be null or valid. The caller holds the
    /// stream's lock, and has seen to it that the code and the buffers are kept alive.
    unsafe fn submit_packed(
        &self,
        function: sys::aclrtFuncHandle,
        blocks: u32,
        config: *mut sys::aclrtLaunchKernelCfg,
        packed: &mut [u8],
    ) -> Result<()> {
        let (bytes, size, none) = (packed.as_mut_ptr().cast(), packed.len(), ptr::null_mut());
        // SAFETY: the runtime copies `size` bytes during the call. The caller vouches for the rest.
        unsafe {
            call!(
                self.device(),
                aclrtLaunchKernelWithHostArgs(
                    function,
                    blocks,
                    self.as_raw(),
                    config,
                    bytes,
                    size,
                    none,
                    0
                )
            )
        }
    }
}

/// Lets a graph make a rewrite again, should the runtime undo it.
///
/// # Safety
///
/// This launch must just have been made in the recorder's task group, by [`Stream::launch`].
#[cold]
unsafe fn keep_repeatable<Kinds>(
    recorder: &Recorder,
    kernel: &Kernel,
    config: LaunchConfig,
    args: &impl Arguments<Kinds>,
) -> Result<()> {
    let (function, mut packed) = (Handle::new(kernel.as_raw()), kernel.pack(args)?.into_vec());
    recorder.note_repeat(Box::new(move |stream| {
        // SAFETY: the task group keeps this only together with the code and the buffers, and the
        // launch's caller vouches for the kernel in every replay.
        config.with_raw(|blocks, config| unsafe {
            stream.submit_packed(function.get(), blocks, config, &mut packed)
        })
    }));
    Ok(())
}
