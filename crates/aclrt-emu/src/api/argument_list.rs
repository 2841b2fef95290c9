//! Argument handles, with which a program builds a launch's arguments one by one.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;

use aclrt::sys::*;

use super::Call;
use super::args::{HandleOut, Ptr, host_bytes};
use super::entry::entry_points;
use super::launch::Config;
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::new_handle;
use crate::{KernelType, Product};

const MAX_PARAMS: usize = 128;
const MAX_BYTES: usize = 64 << 10;
const MAX_HIDDEN_PARAMS: usize = 8;

struct Param {
    handle: usize,
    bytes: Range<usize>,
    /// For a placeholder, where its data starts.
    data: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Appending,
    /// The last parameter is in place, and placeholders' data follows it.
    Closed,
    Finalized,
    /// Changed after it was finalised.
    Updated,
}

pub(crate) struct ArgumentList {
    /// The address of the bytes, which are the thread's or the program's.
    buffer: usize,
    capacity: usize,
    len: usize,
    params: Vec<Param>,
    stage: Stage,
    /// The arguments of an AI CPU kernel have no padding and no hidden parameters.
    on_cpu: bool,
    takes_sync_address: bool,
}

/// The one list that a thread gets from `aclrtKernelArgsInit`, anew at each call.
pub(crate) struct ThreadList {
    handle: usize,
    buffer: Vec<u64>,
}

impl ArgumentList {
    /// Takes the next `size` bytes. Each parameter of an AI Core kernel starts at a multiple of 8.
    fn take(&mut self, size: usize) -> Outcome<Range<usize>> {
        let (start, capacity) =
            (self.len.next_multiple_of(if self.on_cpu { 1 } else { 8 }), self.capacity);
        let Some(end) = start.checked_add(size).filter(|&end| end <= capacity) else {
            refuse!(code::PARAM_INVALID, "{size} more bytes do not fit the buffer of {capacity}")
        };
        self.len = end;
        Ok(start..end)
    }

    fn add(&mut self, size: usize, data: Option<usize>) -> Outcome<&Param> {
        ensure!(
            self.stage == Stage::Appending,
            code::NOT_SUPPORTED,
            "no parameter can follow a placeholder's buffer, or aclrtKernelArgsFinalize"
        );
        let count = self.params.len();
        ensure!(count < MAX_PARAMS, code::PARAM_INVALID, "there are {count} parameters already");
        let bytes = self.take(size)?;
        self.params.push(Param { handle: new_handle(), bytes, data });
        Ok(&self.params[count])
    }

    fn param(&mut self, handle: usize) -> Outcome<&mut Param> {
        ensure!(handle != 0, code::INVALID_PARAM, "the parameter is null");
        match self.params.iter_mut().find(|param| param.handle == handle) {
            Some(param) => Ok(param),
            None => refuse!(code::INVALID_HANDLE, "{handle:#x} is not a parameter of this list"),
        }
    }

    fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.capacity);
        let target = ptr::with_exposed_provenance_mut::<u8>(self.buffer + offset);
        // SAFETY: the buffer is the thread's, which lasts as long as the instance, or the program
        // keeps it while it uses the handle.
        unsafe { target.copy_from(bytes.as_ptr(), bytes.len()) };
    }
}

/// The program's value for a parameter.
///
/// # Safety
/// `value` is null, or has `size` bytes.
unsafe fn value_bytes(value: usize, size: usize) -> Outcome<Vec<u8>> {
    ensure!(value != 0 && size > 0, code::INVALID_PARAM, "the value is null or empty");
    ensure!(size <= u32::MAX as usize, code::PARAM_INVALID, "the value has {size} bytes");
    // SAFETY: as the caller promises.
    Ok(unsafe { host_bytes(value, size) })
}

impl Call<'_> {
    fn list(&mut self, handle: usize) -> Outcome<&mut ArgumentList> {
        self.argument_lists.find_mut(handle, "argument handle")
    }

    fn begin_list(&mut self, function: usize, handle: usize, buffer: (usize, usize)) -> Outcome {
        let (stand_in, (buffer, capacity)) =
            (&self.functions.find(function, "function")?.stand_in, buffer);
        ensure!(
            handle != 0 && buffer != 0 && capacity > 0,
            code::INVALID_PARAM,
            "the handle or its buffer is null or empty"
        );
        let on_cpu = stand_in.kind == KernelType::AiCpu;
        let takes_sync_address = stand_in.wants_sync_address
            && matches!(self.settings.product, Product::AtlasA2 | Product::AtlasA3);
        let (params, stage) = (Vec::new(), Stage::Appending);
        let mut list =
            ArgumentList { buffer, capacity, len: 0, params, stage, on_cpu, takes_sync_address };
        if takes_sync_address {
            list.take(8)?;
        }
        self.argument_lists.insert(handle, list);
        Ok(())
    }

    fn begin_thread_list(&mut self, function: usize, out: HandleOut) -> Outcome {
        let new = || ThreadList { handle: new_handle(), buffer: vec![0; MAX_BYTES / 8] };
        let ThreadList { handle, buffer } = self.thread().argument_list.get_or_insert_with(new);
        let (handle, buffer) = (*handle, buffer.as_mut_ptr().expose_provenance());
        self.begin_list(function, handle, (buffer, MAX_BYTES))?;
        out.set_handle(handle)
    }

    /// The emulator keeps the list itself, and uses the program's memory only for its address.
    fn handle_size(&mut self, function: usize, out: Ptr<usize>) -> Outcome {
        self.functions.find(function, "function")?;
        out.set(size_of::<ArgumentList>())
    }

    fn buffer_size(&mut self, function: usize, size: usize, out: Ptr<usize>) -> Outcome {
        let on_cpu = self.functions.find(function, "function")?.stand_in.kind == KernelType::AiCpu;
        out.set(if on_cpu { size } else { size.wrapping_add(8 * (MAX_HIDDEN_PARAMS + MAX_PARAMS)) })
    }

    fn append(&mut self, handle: usize, value: usize, size: usize, out: HandleOut) -> Outcome {
        // SAFETY: the program passed this many bytes there.
        let (value, list) = (unsafe { value_bytes(value, size) }?, self.list(handle)?);
        let Param { handle, bytes, .. } = list.add(size, None)?;
        let (handle, offset) = (*handle, bytes.start);
        list.write(offset, &value);
        out.set_handle(handle)
    }

    fn append_placeholder(&mut self, handle: usize, out: HandleOut) -> Outcome {
        out.set_handle(self.list(handle)?.add(8, Some(0))?.handle)
    }

    /// Ends the parameters, with the overflow address that every AI Core kernel is given.
    fn close_list(&mut self, handle: usize) -> Outcome<&mut ArgumentList> {
        let list = self.list(handle)?;
        if list.stage == Stage::Appending && !list.on_cpu {
            let address = self.overflow_address()?;
            let list = self.list(handle)?;
            let offset = list.take(8)?.start;
            list.write(offset, &address.to_le_bytes());
        }
        let list = self.list(handle)?;
        list.stage = Stage::Closed;
        Ok(list)
    }

    fn placeholder_buffer(
        &mut self,
        (handle, param): (usize, usize),
        size: usize,
        out: HandleOut,
    ) -> Outcome {
        ensure!(size > 0, code::INVALID_PARAM, "the size is 0");
        let list = self.list(handle)?;
        let is_placeholder = list.param(param)?.data.is_some();
        ensure!(is_placeholder, code::PARAM_INVALID, "the parameter is not a placeholder");
        let is_open = matches!(list.stage, Stage::Appending | Stage::Closed);
        ensure!(is_open, code::NOT_SUPPORTED, "the arguments have been finalised");
        let list = self.close_list(handle)?;
        let offset = list.take(size)?.start;
        list.param(param)?.data = Some(offset);
        out.set_handle(list.buffer + offset)
    }

    fn update_param(&mut self, handle: usize, param: usize, value: usize, size: usize) -> Outcome {
        // SAFETY: the program passed this many bytes there.
        let (value, list) = (unsafe { value_bytes(value, size) }?, self.list(handle)?);
        let Param { bytes, data, .. } = list.param(param)?;
        ensure!(data.is_none(), code::PARAM_INVALID, "a placeholder cannot be updated");
        let (offset, len) = (bytes.start, bytes.len());
        ensure!(size == len, code::PARAM_INVALID, "the parameter has {len} bytes, not {size}");
        list.write(offset, &value);
        if list.stage == Stage::Finalized {
            list.stage = Stage::Updated;
        }
        Ok(())
    }

    fn finalize_list(&mut self, handle: usize) -> Outcome {
        let takes_sync_address = self.list(handle)?.takes_sync_address;
        self.context()?;
        let sync_address = takes_sync_address.then(|| self.sync_address()).transpose()?;
        let list = self.close_list(handle)?;
        sync_address.inspect(|address| list.write(0, &address.to_le_bytes()));
        list.stage = Stage::Finalized;
        Ok(())
    }

    fn launch_list(
        &mut self,
        (function, blocks, stream, config): (usize, u32, usize, Config),
        handle: usize,
        reserved: usize,
    ) -> Outcome {
        ensure!(blocks > 0, code::INVALID_PARAM, "the block count is 0");
        ensure!(
            reserved == 0,
            code::INVALID_PARAM,
            "the last argument is reserved and must be null"
        );
        let list = self.list(handle)?;
        ensure!(
            list.stage == Stage::Finalized,
            code::PARAM_INVALID,
            "call aclrtKernelArgsFinalize after the last change to the arguments"
        );
        let placeholders = list.params.iter().filter_map(|param| {
            let (pointer, data) = (param.bytes.start as u32, param.data? as u32);
            Some(aclrtPlaceHolderInfo { addrOffset: pointer, dataOffset: data })
        });
        let (placeholders, bytes): (Vec<_>, _) = (placeholders.collect(), (list.buffer, list.len));
        let args = self.host_args(bytes, &placeholders);
        self.launch(function, blocks, stream, config, args)
    }
}

entry_points! {
    aclrtKernelArgsInit(function: aclrtFuncHandle, out: *mut aclrtArgsHandle) => begin_thread_list(function, out);
    aclrtKernelArgsInitByUserMem(function: aclrtFuncHandle, list: aclrtArgsHandle, buffer: *mut c_void, size: usize)
        => begin_list(function, list, (buffer, size));
    aclrtKernelArgsGetHandleMemSize(function: aclrtFuncHandle, out: *mut usize) => handle_size(function, out);
    aclrtKernelArgsGetMemSize(function: aclrtFuncHandle, size: usize, out: *mut usize) => buffer_size(function, size, out);
    aclrtKernelArgsAppend(list: aclrtArgsHandle, value: *mut c_void, size: usize, out: *mut aclrtParamHandle)
        => append(list, value, size, out);
    aclrtKernelArgsAppendPlaceHolder(list: aclrtArgsHandle, out: *mut aclrtParamHandle) => append_placeholder(list, out);
    aclrtKernelArgsGetPlaceHolderBuffer(list: aclrtArgsHandle, param: aclrtParamHandle, size: usize, out: *mut *mut c_void)
        => placeholder_buffer((list, param), size, out);
    aclrtKernelArgsParaUpdate(list: aclrtArgsHandle, param: aclrtParamHandle, value: *mut c_void, size: usize)
        => update_param(list, param, value, size);
    aclrtKernelArgsFinalize(list: aclrtArgsHandle) => finalize_list(list);
    aclrtLaunchKernelWithConfig(
        function: aclrtFuncHandle, blocks: u32, stream: aclrtStream, config: *mut aclrtLaunchKernelCfg,
        list: aclrtArgsHandle, reserved: *mut c_void
    ) => launch_list((function, blocks, stream, config), list, reserved);
}
