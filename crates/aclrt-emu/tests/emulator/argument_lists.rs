//! Argument handles and placeholders, and the arguments that an exception shows.

use std::ptr::null_mut;
use std::sync::{Mutex, OnceLock};

use aclrt::sys::*;
use aclrt_emu::{Kernel, register_kernel};

use crate::acl::{Acl, Handle, code, ok};
use crate::kernel_objects::{Symbol, object};

impl Acl {
    /// A kernel of (out, byte, data), which writes the byte and the data's first two bytes.
    fn gather(&self) -> Handle {
        register_kernel("gather", &[8, 1, 8], |call| {
            let data = call.slice::<u8>(call.address(2)?, 2)?;
            call.write(call.address(0)?, &[call.arg(1)?, data[0], data[1]])
        });
        self.kernel("gather")
    }

    fn list(&self, kernel: Handle) -> Handle {
        let mut list = null_mut();
        ok!(self, aclrtKernelArgsInit(kernel, &mut list));
        list
    }

    fn append<T>(&self, list: Handle, mut value: T) -> Result<Handle, i32> {
        let (value, mut param) = ((&raw mut value).cast(), null_mut());
        match code!(self, aclrtKernelArgsAppend(list, value, size_of::<T>(), &mut param)) {
            0 => Ok(param),
            code => Err(code),
        }
    }

    /// Gives `gather` its arguments, and returns the byte's parameter and the placeholder's buffer.
    fn fill_list(&self, list: Handle, out: Handle) -> (Handle, *mut [u8; 2]) {
        self.append(list, out).unwrap();
        let (byte, mut placeholder, mut data) = (self.append(list, 1_u8), null_mut(), null_mut());
        ok!(self, aclrtKernelArgsAppendPlaceHolder(list, &mut placeholder));
        ok!(self, aclrtKernelArgsGetPlaceHolderBuffer(list, placeholder, 2, &mut data));
        // SAFETY: the buffer has two bytes.
        unsafe { data.cast::<[u8; 2]>().write([2, 3]) };
        (byte.unwrap(), data.cast())
    }

    fn launch_list(&self, kernel: Handle, stream: Handle, list: Handle) -> i32 {
        code!(self, aclrtLaunchKernelWithConfig(kernel, 1, stream, null_mut(), list, null_mut()))
    }
}

#[test]
fn launch_and_capture_take_a_copy_of_the_list_and_its_data() {
    let acl = Acl::new();
    let (kernel, out, stream) = (acl.gather(), acl.buffer(3), acl.stream());
    let list = acl.list(kernel);
    let (byte, data) = acl.fill_list(list, out);
    ok!(acl, aclrtKernelArgsFinalize(list));
    let graph = acl.capture(|stream| assert_eq!(acl.launch_list(kernel, stream, list), 0));

    ok!(acl, aclrtKernelArgsParaUpdate(list, byte, [7_u8].as_mut_ptr().cast(), 1));
    assert_eq!(acl.launch_list(kernel, stream, list), ACL_ERROR_RT_PARAM_INVALID);
    ok!(acl, aclrtKernelArgsFinalize(list));
    for round in 0..3 {
        let held = acl.emulator.pause(stream);
        // SAFETY: the buffer has two bytes.
        unsafe { data.write([8, round]) };
        assert_eq!(acl.launch_list(kernel, stream, list), 0);
        // SAFETY: as above.
        unsafe { data.write([0, 0]) };
        drop(held);
        ok!(acl, aclrtSynchronizeStream(stream));
        assert_eq!(acl.fetch(out, 3), [7, 8, round]);
    }
    ok!(acl, aclmdlRIExecuteAsync(graph, stream));
    ok!(acl, aclrtSynchronizeStream(stream));
    assert_eq!(acl.fetch(out, 3), [1, 2, 3]);
}

#[test]
fn list_can_live_in_the_programs_memory() {
    let acl = Acl::new();
    let (kernel, out, mut sizes) = (acl.gather(), acl.buffer(3), [0; 2]);
    ok!(acl, aclrtKernelArgsGetHandleMemSize(kernel, &mut sizes[0]));
    ok!(acl, aclrtKernelArgsGetMemSize(kernel, 19, &mut sizes[1]));
    let [mut handle, mut buffer] = sizes.map(|size| vec![0_u8; size]);
    let (list, bytes) = (handle.as_mut_ptr().cast(), buffer.as_mut_ptr().cast());
    ok!(acl, aclrtKernelArgsInitByUserMem(kernel, list, bytes, 8));
    assert_eq!(acl.append(list, [0_u8; 9]), Err(ACL_ERROR_RT_PARAM_INVALID));

    ok!(acl, aclrtKernelArgsInitByUserMem(kernel, list, bytes, sizes[1]));
    acl.fill_list(list, out);
    ok!(acl, aclrtKernelArgsFinalize(list));
    assert_eq!(acl.launch_list(kernel, null_mut(), list), 0);
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!((acl.fetch(out, 3), buffer[8]), (vec![1, 2, 3], 1));
}

#[test]
fn list_refuses_steps_out_of_order() {
    let acl = Acl::new();
    let kernel = acl.gather();
    let list = acl.list(kernel);
    let (byte, _) = acl.fill_list(list, null_mut());
    assert_eq!(acl.append(list, 0), Err(ACL_ERROR_RT_FEATURE_NOT_SUPPORT));
    let codes = [
        acl.launch_list(kernel, null_mut(), list),
        code!(acl, aclrtKernelArgsGetPlaceHolderBuffer(list, byte, 1, &mut null_mut())),
        code!(acl, aclrtKernelArgsParaUpdate(list, byte, [0_u8; 2].as_mut_ptr().cast(), 2)),
    ];
    assert_eq!(codes, [ACL_ERROR_RT_PARAM_INVALID; 3]);

    assert_eq!(acl.list(kernel), list, "a thread has one list");
    assert!((0..128).all(|_| acl.append(list, 0).is_ok()));
    assert_eq!(acl.append(list, 0), Err(ACL_ERROR_RT_PARAM_INVALID));
    assert_eq!(acl.append(kernel, 0), Err(ACL_ERROR_RT_INVALID_HANDLE));
}

#[test]
fn list_adds_the_hidden_addresses_and_pads_each_parameter_to_8_bytes() {
    let mut acl = Acl::new();
    let (mut overflow, out) = (null_mut(), acl.buffer(8));
    ok!(acl, aclrtCtxGetFloatOverflowAddr(&mut overflow));
    let overflow = overflow.addr() as u64;
    Kernel::new("hidden", &[8; 4]).hidden_sync_address().register(move |call| {
        assert_eq!(call.address(3)?, overflow);
        call.write(call.address(0)?, &[call.arg_bytes(1)?[0], call.arg_bytes(2)?[0]])
    });
    for image in [aclrt_emu::image(), object(&[Symbol::new("hidden").record(2, &[1])])] {
        acl.load(&image).unwrap();
        acl.fill(null_mut(), out, 2, 0);
        let kernel = acl.kernel("hidden");
        let list = acl.list(kernel);
        acl.append(list, out).and(acl.append(list, 4_u32)).and(acl.append(list, 5_u32)).unwrap();
        ok!(acl, aclrtKernelArgsFinalize(list));
        assert_eq!(acl.launch_list(kernel, null_mut(), list), 0);
        ok!(acl, aclrtSynchronizeDevice());
        assert_eq!(acl.fetch(out, 2), [4, 5]);
    }
}

#[test]
fn host_arguments_can_have_placeholders_inside_them() {
    let acl = Acl::new();
    let (kernel, out) = (acl.gather(), acl.buffer(3));
    let mut args = [out.addr(), 4, 0, 0x0605];
    let mut launch = |pointer, data| {
        let mut place = aclrtPlaceHolderInfo { addrOffset: pointer, dataOffset: data };
        let (args, none) = (args.as_mut_ptr().cast(), null_mut());
        code!(
            acl,
            aclrtLaunchKernelWithHostArgs(kernel, 1, null_mut(), none, args, 32, &mut place, 1)
        )
    };
    let refusal = ACL_ERROR_RT_PARAM_INVALID;
    assert_eq!([launch(28, 24), launch(16, 32), launch(16, 24)], [refusal, refusal, 0]);
    ok!(acl, aclrtSynchronizeDevice());
    assert_eq!(acl.fetch(out, 3), [4, 5, 6]);
}

#[test]
fn exception_names_its_task_and_for_a_kernel_its_function_and_arguments() {
    /// The task's id, the function or a code, and the arguments' size or a code.
    type Seen = (u32, Result<usize, i32>, Result<u32, i32>);
    static ACL: OnceLock<Library> = OnceLock::new();
    static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());
    /// # Safety
    /// `info` is what the runtime passes to an exception callback.
    unsafe extern "C" fn note(info: *mut aclrtExceptionInfo) {
        struct Runtime {
            library: &'static Library,
        }
        let acl = Runtime { library: ACL.get().unwrap() };
        let (mut function, mut len) = (null_mut(), 0);
        let result = |code| if code == 0 { Ok(()) } else { Err(code) };
        SEEN.lock().unwrap().push((
            code!(acl, aclrtGetTaskIdFromExceptionInfo(info)),
            result(code!(acl, aclrtGetFuncHandleFromExceptionInfo(info, &mut function)))
                .map(|()| function.addr()),
            result(code!(acl, aclrtGetArgsFromExceptionInfo(info, &mut null_mut(), &mut len)))
                .map(|()| len),
        ));
    }

    let acl = Acl::new();
    ACL.get_or_init(|| acl.emulator.library());
    ok!(acl, aclrtSetExceptionInfoCallback(Some(note)));
    let (stream, buffer, mut tasks) = (acl.stream(), acl.buffer(8), [0; 2]);
    acl.fill(stream, buffer, 8, 0);
    acl.launch(stream, "read", buffer, 9, 0);
    ok!(acl, aclrtGetThreadLastTaskId(&mut tasks[0]));
    acl.fill(stream, buffer, 9, 0);
    ok!(acl, aclrtGetThreadLastTaskId(&mut tasks[1]));
    assert_ne!(code!(acl, aclrtSynchronizeStream(stream)), 0);
    let kernel = (tasks[0], Ok(acl.kernel("read").addr()), Ok(24));
    let fill = (tasks[1], Err(ACL_ERROR_RT_PARAM_INVALID), Err(-1));
    assert_eq!(*SEEN.lock().unwrap(), [kernel, fill]);
}
