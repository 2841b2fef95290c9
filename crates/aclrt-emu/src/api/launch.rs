//! Launching kernels.

use std::ffi::c_void;
use std::sync::Arc;

use aclrt::sys::*;

use crate::api::Call;
use crate::api::args::{Ptr, host_bytes};
use crate::api::entry::entry_points;
use crate::api::run::op::{Args, Launch, Op};
use crate::code::{self, Outcome, ensure, refuse};
use crate::{FindingKind, Release};

pub(super) type Config = Option<Ptr<aclrtLaunchKernelCfg>>;

/// Each attribute's id and value, with the bytes that its member of the union leaves out zeroed.
fn attributes(config: Config, release: Release) -> Outcome<Vec<(u32, [u8; 16])>> {
    let Some(config) = config.map(|config| config.get()) else {
        return Ok(Vec::new());
    };
    ensure!(!config.attrs.is_null(), code::PARAM_INVALID, "the configuration has a null array");
    let mut found = Vec::new();
    // SAFETY: the array has `numAttrs` entries.
    for attribute in unsafe { std::slice::from_raw_parts(config.attrs, config.numAttrs) } {
        let id = attribute.id;
        let (size, most) = match id {
            ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING if release < Release::V9_2 => {
                refuse!(code::PARAM_INVALID, "CANN {} has no launch attribute {id}", release.name())
            }
            ACL_RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE
            | ACL_RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH
            | ACL_RT_LAUNCH_KERNEL_ATTR_DATA_DUMP
            | ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING => (1, 1),
            ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT => (2, u128::MAX),
            ACL_RT_LAUNCH_KERNEL_ATTR_ENGINE_TYPE => (4, 1),
            ACL_RT_LAUNCH_KERNEL_ATTR_DYN_UBUF_SIZE | ACL_RT_LAUNCH_KERNEL_ATTR_BLOCKDIM_OFFSET => {
                (4, u128::MAX)
            }
            ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US => (8, u128::MAX),
            _ => refuse!(code::PARAM_INVALID, "there is no launch attribute {id}"),
        };
        let mut value = [0; 16];
        // SAFETY: the program set the member that belongs to this id, which has this size.
        value[..size].copy_from_slice(&unsafe {
            host_bytes((&raw const attribute.value).expose_provenance(), size)
        });
        ensure!(
            u128::from_le_bytes(value) <= most,
            code::PARAM_INVALID,
            "launch attribute {id} must be 0 or 1"
        );
        found.push((id, value));
    }
    let has = |wanted| found.iter().any(|&(id, _)| id == wanted);
    let both = has(ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT) && has(ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US);
    ensure!(!both, code::PARAM_INVALID, "a launch cannot have both timeouts");
    Ok(found)
}

/// The arguments of a launch, which lie at `address` on the host or on the device.
pub(super) fn packed_args(address: usize, len: usize, on_host: bool) -> Outcome<Args> {
    ensure!(address != 0, code::INVALID_PARAM, "the arguments are null");
    // The runtime cuts the size to 32 bits.
    let len = len as u32 as usize;
    ensure!(len > 0, code::PARAM_INVALID, "the arguments are empty");
    Ok(if on_host {
        // SAFETY: the program passed this many bytes there.
        Args::Copied(unsafe { host_bytes(address, len) })
    } else {
        Args::Device { address, len, _staged: None }
    })
}

impl Call<'_> {
    pub(super) fn launch_op(
        &self,
        function: usize,
        blocks: u32,
        config: Config,
        args: Args,
    ) -> Outcome<Op> {
        let found = self.functions.find(function, "function")?;
        found.stand_in.body()?;
        Ok(Op::job(Launch {
            stand_in: Arc::clone(&found.stand_in),
            function,
            binary: found.binary,
            // The runtime cuts the count to 16 bits, and says nothing.
            blocks: blocks as u16,
            args,
            attributes: attributes(config, self.settings.release)?,
        }))
    }

    pub(super) fn launch(
        &mut self,
        function: usize,
        blocks: u32,
        stream: usize,
        config: Config,
        args: Outcome<Args>,
    ) -> Outcome {
        let op = self.launch_op(function, blocks, config, args?)?;
        ensure!(blocks > 0, code::PARAM_INVALID, "the block count is 0");
        let stream = self.admit(stream)?;
        self.place_code(function)?;
        self.submit(stream, op)
    }

    /// Copies a function's binary to the current device, on its first launch there.
    fn place_code(&mut self, function: usize) -> Outcome {
        let device = self.device()?;
        let binary = self.functions.get(function).and_then(|function| function.binary);
        let is_new = binary.is_some_and(|binary| self.binaries[binary].devices.insert(device));
        let affected = matches!(self.settings.release, Release::V9_0 | Release::V9_2);
        if is_new && std::mem::take(&mut self.devices[device].has_stale_code) && affected {
            let message = format!(
                "kernel `{}` can get the address of a binary that was unloaded, and CANN {} can then run the old code",
                self.functions[function].name,
                self.settings.release.name()
            );
            self.report(FindingKind::UseAfterFree, message);
        }
        Ok(())
    }

    /// The arguments at a host address. If they have placeholders, they are staged on the device.
    pub(super) fn host_args(
        &mut self,
        (address, len): (usize, usize),
        placeholders: &[aclrtPlaceHolderInfo],
    ) -> Outcome<Args> {
        match packed_args(address, len, true)? {
            Args::Copied(bytes) if !placeholders.is_empty() => {
                let device = self.device()?;
                self.stage(&bytes, placeholders, device)
            }
            args => Ok(args),
        }
    }

    fn launch_host_args(
        &mut self,
        (function, blocks, stream, config): (usize, u32, usize, Config),
        bytes: (usize, usize),
        (placeholders, count): (Option<Ptr<aclrtPlaceHolderInfo>>, usize),
    ) -> Outcome {
        // SAFETY: the array has `count` entries.
        let placeholders =
            placeholders.as_ref().map_or(&[][..], |array| unsafe { array.slice(count) });
        ensure!(placeholders.len() == count, code::PARAM_INVALID, "the placeholders are null");
        let args = self.host_args(bytes, placeholders);
        self.launch(function, blocks, stream, config, args)
    }

    fn launch_array(
        &mut self,
        function: usize,
        blocks: u32,
        stream: usize,
        config: Config,
        args: Option<Ptr<*mut c_void>>,
    ) -> Outcome {
        ensure!(blocks > 0, code::INVALID_PARAM, "the block count is 0");
        let function = self.function_or_symbol(function)?;
        let parameters = self.functions[function].stand_in.metadata()?;
        // SAFETY: the array has an entry for each parameter.
        let values = args.as_ref().map_or(&[][..], |args| unsafe { args.slice(parameters.len()) });
        let complete =
            values.len() == parameters.len() && values.iter().all(|value| !value.is_null());
        ensure!(
            complete,
            code::PARAM_INVALID,
            "the array of arguments, or one of its entries, is null"
        );
        let mut packed = vec![0; parameters.last().map_or(0, |last| last.end.next_multiple_of(8))];
        for (bytes, value) in parameters.iter().zip(values) {
            // SAFETY: each entry points to a value of its parameter's size.
            unsafe { value.cast::<u8>().copy_to(packed[bytes.clone()].as_mut_ptr(), bytes.len()) };
        }
        self.launch(function, blocks, stream, config, Ok(Args::Copied(packed)))
    }
}

entry_points! {
    aclrtLaunchKernelWithArgsArray(
        function: *mut c_void, blocks: u32, stream: aclrtStream, config: *mut aclrtLaunchKernelCfg, args: *mut *mut c_void
    ) => launch_array(function, blocks, stream, config, args);
    aclrtLaunchKernelWithHostArgs(
        function: aclrtFuncHandle, blocks: u32, stream: aclrtStream, config: *mut aclrtLaunchKernelCfg,
        args: *mut c_void, len: usize, placeholders: *mut aclrtPlaceHolderInfo, count: usize
    ) => launch_host_args((function, blocks, stream, config), (args, len), (placeholders, count));
    aclrtLaunchKernel(function: aclrtFuncHandle, blocks: u32, args: *const c_void, len: usize, stream: aclrtStream)
        => launch(function, blocks, stream, None, packed_args(args, len, false));
    aclrtLaunchKernelV2(
        function: aclrtFuncHandle, blocks: u32, args: *const c_void, len: usize, config: *mut aclrtLaunchKernelCfg,
        stream: aclrtStream
    ) => launch(function, blocks, stream, config, packed_args(args, len, false));
}
