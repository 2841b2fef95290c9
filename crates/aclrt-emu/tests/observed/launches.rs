//! Binaries, kernels and launches.

use aclrt_emu::Kernel;

use crate::harness::*;

impl Acl {
    /// Registers a kernel that does nothing, and looks it up.
    fn idle_kernel(&self, name: &str, param_sizes: &[usize]) -> Handle {
        Kernel::new(name, param_sizes).register(|_| Ok(()));
        self.kernel(name)
    }

    /// Launches with an array of up to three arguments, all zero.
    fn launch_array(&self, kernel: Handle, blocks: u32, stream: Handle) -> i32 {
        let mut zero = 0u64;
        let mut args: [Handle; 3] = [(&raw mut zero).cast(); 3];
        code!(
            self,
            aclrtLaunchKernelWithArgsArray(kernel, blocks, stream, null_mut(), args.as_mut_ptr())
        )
    }
}

#[test]
fn function_must_be_live() {
    let mut zeroed = [0u64; 64];
    let zeroed = zeroed.as_mut_ptr().cast();
    for (acl, is_9_1) in setups().zip([false, true, false]) {
        let (stream, unloaded) = (acl.stream(), acl.kernel("read"));
        ok!(acl, aclrtBinaryUnLoad(acl.binary));
        assert_eq!(acl.launch_array(NULL, 1, stream), INVALID_PARAM);
        let answers = [zeroed, unloaded].map(|kernel| acl.launch_array(kernel, 1, stream));
        if is_9_1 {
            assert_eq!(answers[0], UNSUPPORTED);
            acl.assert_crash(answers[1]);
        } else {
            assert_eq!(answers, [BAD_HANDLE; 2]);
        }
    }
}

#[test]
fn argument_array_needs_an_entry_for_each_parameter() {
    for acl in setups() {
        let (pair, bare) = (acl.idle_kernel("pair", &[8, 4]), acl.idle_kernel("bare", &[]));
        let (stream, mut zero) = (acl.stream(), 0u64);
        let mut gappy = [(&raw mut zero).cast(), NULL];
        expect! { acl:
            aclrtLaunchKernelWithArgsArray(pair, 1, stream, null_mut(), null_mut()) => RT_PARAM_INVALID;
            aclrtLaunchKernelWithArgsArray(pair, 1, stream, null_mut(), gappy.as_mut_ptr()) => RT_PARAM_INVALID;
            aclrtLaunchKernelWithArgsArray(bare, 1, stream, null_mut(), null_mut()) => OK;
        }
        assert_eq!([stream, NULL].map(|stream| acl.launch_array(pair, 1, stream)), [OK; 2]);
    }
}

#[test]
fn metadata_gives_each_parameters_place() {
    for acl in setups() {
        let (pair, mut offset, mut size) = (acl.idle_kernel("pair", &[8, 4]), 0, 0);
        assert_eq!(read!(acl, aclrtFunctionGetParamCount(pair)), Ok(2));
        expect! { acl:
            aclrtFunctionGetParamInfo(pair, 1, &mut offset, &mut size) => OK;
            aclrtFunctionGetParamInfo(pair, 2, &mut 0, &mut 0) => RT_PARAM_INVALID;
        }
        assert_eq!((offset, size), (8, 4));
    }
}

#[test]
fn kernel_without_metadata_takes_only_packed_arguments() {
    Kernel::new("opaque", &[8]).without_metadata().register(|_| Ok(()));
    for acl in setups() {
        let (kernel, stream) = (acl.kernel("opaque"), acl.stream());
        assert_eq!(acl.launch_array(kernel, 1, stream), RT_PARAM_INVALID);
        assert_eq!(read!(acl, aclrtFunctionGetParamCount(kernel)), Err(RT_PARAM_INVALID));
        assert_eq!(read!(acl, aclrtFunctionGetParamInfo(kernel, 0, &mut 0)), Err(RT_PARAM_INVALID));
        assert_eq!(acl.launch_packed(kernel, 1, stream, 8), OK);
    }
}

#[test]
fn each_launch_refuses_zero_blocks_in_its_own_way() {
    for acl in setups() {
        let (kernel, stream) = (acl.kernel("read"), acl.stream());
        assert_eq!(acl.launch_array(kernel, 0, stream), INVALID_PARAM);
        assert_eq!(acl.launch_packed(kernel, 0, stream, 24), RT_PARAM_INVALID);
    }
}

#[test]
fn block_count_is_silently_cut_to_16_bits() {
    let (report, seen) = std::sync::mpsc::channel();
    Kernel::new("count_blocks", &[]).register(move |call| Ok(report.send(call.blocks())?));
    for acl in setups() {
        let (counter, stream) = (acl.kernel("count_blocks"), acl.stream());
        for (blocks, sent) in [(65_535, 65_535), (65_536, 0), (65_537, 1), (u32::MAX, 65_535)] {
            assert_eq!(acl.launch_packed(acl.kernel("read"), blocks, stream, 24), OK);
            assert_eq!(acl.launch_array(counter, blocks, stream), OK);
            acl.emulator.wait_until_idle();
            assert_eq!(seen.try_recv(), Ok(sent));
        }
    }
    for acl in current_drivers() {
        let graph = acl
            .capture(|stream| assert_eq!(acl.launch_array(acl.kernel("read"), 65_537, stream), OK));
        assert_eq!(acl.params(acl.tasks(graph)[0]).unwrap().kernel().numBlocks, 1);
    }
}

#[test]
fn packed_size_is_not_compared_with_the_metadata() {
    for acl in setups() {
        let (kernel, stream) = (acl.kernel("read"), acl.stream());
        assert_eq!(acl.launch_packed(kernel, 1, stream, 4), OK);
        assert_eq!(acl.launch_packed(kernel, 1, stream, 0), RT_PARAM_INVALID);
        expect! { acl:
            aclrtLaunchKernelWithHostArgs(kernel, 1, stream, null_mut(), NULL, 24, null_mut(), 0) => INVALID_PARAM;
        }
    }
}

#[test]
fn configuration_needs_an_array_of_known_attributes() {
    let value = aclrtLaunchKernelAttrValue { rsv: [0; 4] };
    let mut unknown = aclrtLaunchKernelAttr { id: 99, value };
    let unknown = &raw mut unknown;
    for acl in setups() {
        let bare = acl.idle_kernel("bare", &[]);
        for (attrs, count, answer) in
            [(null_mut(), 0, RT_PARAM_INVALID), (unknown, 0, OK), (unknown, 1, RT_PARAM_INVALID)]
        {
            let mut config = aclrtLaunchKernelCfg { attrs, numAttrs: count };
            expect! { acl: aclrtLaunchKernelWithArgsArray(bare, 1, NULL, &mut config, null_mut()) => answer; }
        }
    }
}

#[test]
fn bad_binaries_and_names_are_refused() {
    let (image, text) = (aclrt_emu::image(), [b'x'; 128]);
    for acl in setups() {
        let mut out = NULL;
        expect! { acl:
            aclrtBinaryGetFunction(acl.binary, c"unheard_of".as_ptr(), &mut out) => RT_PARAM_INVALID;
            aclrtBinaryLoadFromData(image.as_ptr().cast(), 0, null_mut(), &mut out) => RT_PARAM_INVALID;
            aclrtBinaryLoadFromData(text.as_ptr().cast(), text.len(), null_mut(), &mut out) => RT_PARAM_INVALID;
            aclrtBinaryLoadFromData(NULL, image.len(), null_mut(), &mut out) => INVALID_PARAM;
            aclrtBinaryLoadFromFile(c"/no/such/binary.o".as_ptr(), null_mut(), &mut out) => RT_PARAM_INVALID;
        }
    }
}

#[test]
fn unloading_a_binary_in_use_is_accepted_and_the_run_is_a_finding() {
    for in_graph in [false, true] {
        for acl in setups() {
            let (stream, hold) = acl.held_stream();
            let launch = |stream| assert_eq!(acl.try_launch(stream), OK);
            let graph = acl.capture(launch);
            if !in_graph {
                launch(stream);
            }
            ok!(acl, aclrtBinaryUnLoad(acl.binary));
            if in_graph {
                ok!(acl, aclmdlRIExecuteAsync(graph, stream));
            }
            drop(hold);
            assert_eq!(acl.found(), [FindingKind::UseAfterFree]);
        }
    }
}

#[test]
fn function_launches_in_any_context() {
    for acl in setups() {
        let kernel = acl.kernel("read");
        for device in [0, 1] {
            make!(acl, aclrtCreateContext(device));
            assert_eq!(acl.launch_array(kernel, 1, NULL), OK);
        }
    }
}
