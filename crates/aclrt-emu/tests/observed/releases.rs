//! Where releases differ, and where the vendor's code is at fault.

use aclrt_emu::Product;

use crate::harness::*;

fn on(release: Release) -> Acl {
    println!("release: {}", release.name());
    Acl::with(Emulator::builder().release(release))
}

impl Acl {
    /// A graph with a value write, and then a group whose kernel writes `value` to a byte.
    pub fn writing_group(&self, byte: Handle, value: u8) -> (Handle, Handle) {
        let (word, mut group) = (self.buffer(8), NULL);
        let graph = self.capture(|stream| {
            ok!(self, aclrtValueWrite(word, 1, 0, stream));
            ok!(self, aclmdlRICaptureTaskGrpBegin(stream));
            self.launch(stream, "write", byte, 1, value);
            ok!(self, aclmdlRICaptureTaskGrpEnd(stream, &mut group));
        });
        (graph, group)
    }

    pub fn rewrite(&self, stream: Handle, group: Handle, byte: Handle, value: u8) {
        ok!(self, aclmdlRICaptureTaskUpdateBegin(stream, group));
        self.launch(stream, "write", byte, 1, value);
        ok!(self, aclmdlRICaptureTaskUpdateEnd(stream));
    }

    fn rewritten_result(&self, (graph, group): (Handle, Handle), byte: Handle, value: u8) -> u8 {
        let stream = self.stream();
        self.rewrite(stream, group, byte, value);
        ok!(self, aclrtSynchronizeStream(stream));
        self.run(graph);
        self.fetch(byte, 1)[0]
    }
}

#[test]
fn wait_timeout_of_zero_is_refused_before_9_1() {
    for &release in Release::ALL {
        let acl = on(release);
        let (stream, event) = (acl.stream(), acl.event());
        let for_zero = if release < Release::V9_1 { RT_PARAM_INVALID } else { OK };
        expect! { acl:
            aclrtStreamWaitEventWithTimeout(stream, event, 0) => for_zero;
            aclrtStreamWaitEventWithTimeout(stream, event, -1) => RT_PARAM_INVALID;
            aclrtStreamWaitEventWithTimeout(stream, event, i32::MAX) => OK;
        }
    }
}

#[test]
fn applying_an_edit_undoes_the_rewrites_since_the_first_replay() {
    for acl in current_drivers() {
        let byte = acl.buffer(1);
        let (graph, group) = acl.writing_group(byte, 1);
        assert_eq!(acl.rewritten_result((graph, group), byte, 2), 2);
        assert_eq!(acl.rewritten_result((graph, group), byte, 3), 3);
        let write = acl.tasks(graph)[0];
        expect! { acl:
            aclmdlRITaskDisable(write) => ACL_ERROR_RT_MODEL_UPDATE_FAILED;
            aclmdlRITaskDisable(write) => OK;
            aclmdlRIUpdate(graph) => OK;
        }
        acl.run(graph);
        assert_eq!(acl.fetch(byte, 1), [2]);
        assert_eq!(acl.rewritten_result((graph, group), byte, 4), 4);
    }
}

#[test]
fn rewrite_before_the_first_replay_is_lost_on_8_5() {
    for (release, first) in [(Release::V8_5, 1), (Release::V9_0, 2)] {
        let acl = on(release);
        let byte = acl.buffer(1);
        let captured = acl.writing_group(byte, 1);
        assert_eq!(acl.rewritten_result(captured, byte, 2), first);
        assert_eq!(acl.rewritten_result(captured, byte, 3), 3);
    }
}

#[test]
fn each_refused_edit_retires_the_replays_of_one_stream() {
    for acl in current_drivers() {
        let (graph, _) = acl.writing_group(acl.buffer(1), 1);
        (0..3).for_each(|_| acl.run(graph));
        let write = acl.tasks(graph)[0];
        expect! { acl:
            aclmdlRITaskDisable(write) => ACL_ERROR_RT_MODEL_UPDATE_FAILED;
            aclmdlRITaskDisable(write) => ACL_ERROR_RT_MODEL_UPDATE_FAILED;
            aclmdlRITaskDisable(write) => OK;
            aclmdlRIUpdate(graph) => OK;
        }
    }
}

#[test]
fn wait_for_an_external_record_passes_at_once_from_the_third() {
    for wait_is_captured in [false, true] {
        let acl = Acl::new();
        let (producer, consumer, event) = (acl.stream(), acl.stream(), acl.event());
        let graph = acl.capture(|stream| {
            let external = if wait_is_captured { Acl::wait_external } else { Acl::record_external };
            assert_eq!(external(&acl, event, stream), OK);
        });
        let waited = [(); 4].map(|()| {
            let hold = acl.emulator.pause(producer);
            if wait_is_captured {
                ok!(acl, aclrtRecordEvent(event, producer));
                ok!(acl, aclmdlRIExecuteAsync(graph, consumer));
            } else {
                ok!(acl, aclmdlRIExecuteAsync(graph, producer));
                ok!(acl, aclrtStreamWaitEvent(consumer, event));
            }
            let waited = acl.is_stuck(consumer);
            drop(hold);
            ok!(acl, aclrtSynchronizeDevice());
            waited
        });
        assert_eq!(waited, [true, true, false, false]);
    }
}

/// Whether device 1 waits for a record of device 0, on a stream with the same id or another.
fn waits_across_devices(acl: &Acl, kind: Kind, same_id: bool) -> bool {
    let ((producer, _hold), event) = (acl.held_stream(), acl.event_of(kind));
    ok!(acl, aclrtRecordEvent(event, producer));
    ok!(acl, aclrtSetDevice(1));
    let consumer = [acl.stream(), acl.stream()][usize::from(!same_id)];
    assert_eq!(acl.stream_id(consumer) == acl.stream_id(producer), same_id);
    ok!(acl, aclrtStreamWaitEvent(consumer, event));
    acl.is_stuck(consumer)
}

#[test]
fn wait_for_another_devices_event_is_dropped_if_the_stream_ids_are_equal() {
    assert!(!waits_across_devices(&Acl::new(), Ex(SYNC), true));
    assert!(waits_across_devices(&Acl::new(), Ex(SYNC), false));
    assert!(waits_across_devices(&Acl::new(), Classic(SYNC), true));
}

#[test]
fn record_made_during_another_devices_wait_is_not_waited_for_once_that_has_ended() {
    let acl = Acl::new();
    let ((first, hold), (second, _hold)) = (acl.held_stream(), acl.held_stream());
    let (neighbour, event) = (acl.stream(), acl.event_of(Ex(SYNC)));
    ok!(acl, aclrtRecordEvent(event, first));
    ok!(acl, aclrtSetDevice(1));
    let far = [acl.stream(), acl.stream()][1];
    ok!(acl, aclrtStreamWaitEvent(far, event));
    ok!(acl, aclrtSetDevice(0));
    ok!(acl, aclrtRecordEvent(event, second));
    drop(hold);
    assert!(!acl.is_stuck(first));
    ok!(acl, aclrtStreamWaitEvent(neighbour, event));
    assert!(!acl.is_stuck(neighbour));
}

#[test]
fn wait_for_another_devices_event_does_nothing_before_9_2_and_on_the_950() {
    for kind in [Ex(SYNC), Classic(SYNC)] {
        assert!(!waits_across_devices(&on(Release::V9_1), kind, false));
        let acl = Acl::with(Emulator::builder().product(Product::Atlas350));
        assert!(!waits_across_devices(&acl, kind, false));
    }
}

#[test]
fn copy_2d_within_a_device_is_refused_on_8_5() {
    for (release, answer) in [(Release::V8_5, INVALID_PARAM), (Release::V9_0, OK)] {
        let acl = on(release);
        let (to, from, kind) = (acl.zeros(), acl.zeros(), ACL_MEMCPY_DEVICE_TO_DEVICE);
        expect! { acl: aclrtMemcpy2dAsync(to, 2, from, 1, 1, 2, kind, NULL) => answer; }
    }
}

#[test]
fn json_has_no_arguments_before_9_1() {
    for &release in Release::ALL {
        let (acl, file) = (on(release), tempfile::NamedTempFile::new().unwrap());
        let graph = acl.capture(|stream| assert_eq!(acl.try_launch(stream), OK));
        let path = std::ffi::CString::new(file.path().to_str().unwrap()).unwrap();
        ok!(acl, aclmdlRIDebugJsonPrint(graph, path.as_ptr(), 1));
        let json = std::fs::read_to_string(file.path()).unwrap();
        assert_eq!(json.contains("Kernel Args"), release >= Release::V9_1);
    }
}

#[test]
fn binary_that_follows_an_unloaded_one_is_a_finding_on_9_0_and_9_2() {
    for &release in Release::ALL {
        let (mut acl, image) = (on(release), aclrt_emu::image());
        assert_eq!(acl.try_launch(NULL), OK);
        ok!(acl, aclrtSynchronizeStream(NULL));
        ok!(acl, aclrtBinaryUnLoad(acl.binary));
        let data = image.as_ptr().cast();
        acl.binary = read!(acl, aclrtBinaryLoadFromData(data, image.len(), null_mut())).unwrap();
        assert_eq!(acl.try_launch(NULL), OK);
        let affected = matches!(release, Release::V9_0 | Release::V9_2);
        assert_eq!(acl.found(), Vec::from_iter(affected.then_some(FindingKind::UseAfterFree)));
    }
}

#[test]
fn binary_loads_without_a_context() {
    let (acl, image) = (Acl::untouched(Emulator::builder()), aclrt_emu::image());
    let data = image.as_ptr().cast();
    assert!(read!(acl, aclrtBinaryLoadFromData(data, image.len(), null_mut())).is_ok());
}

#[test]
fn the_310p_captures_from_9_0() {
    for (release, answer) in [(Release::V8_5, UNSUPPORTED), (Release::V9_0, OK)] {
        let acl = Acl::with(Emulator::builder().product(Product::AtlasInference).release(release));
        expect! { acl: aclmdlRICaptureBegin(acl.stream(), RELAXED) => answer; }
    }
}

#[test]
fn queued_32_bit_fill_succeeds_and_does_nothing_where_it_is_unsupported() {
    let acl = Acl::with(Emulator::builder().product(Product::AtlasTraining));
    let buffer = acl.buffer(4);
    expect! { acl:
        aclrtMemsetD32Async(buffer, 4, 7, 1, NULL) => OK;
        aclrtSynchronizeStream(NULL) => OK;
    }
    assert_eq!(acl.fetch(buffer, 4), [0; 4]);
}

#[test]
fn address_range_is_known_from_9_0() {
    assert!(on(Release::V8_5).library.api().aclrtMemGetAddressRange.is_none());
    let acl = on(Release::V9_0);
    let (buffer, mut start) = (acl.buffer(LEN), NULL);
    let inside = buffer.wrapping_byte_add(5);
    assert_eq!(read!(acl, aclrtMemGetAddressRange(inside, &mut start)), Ok(LEN));
    assert_eq!(start, buffer);
    ok!(acl, aclrtFree(buffer));
    assert_eq!(read!(acl, aclrtMemGetAddressRange(inside, &mut start)), Err(RT_PARAM_INVALID));
}

#[test]
fn init_fails_without_a_usable_npu() {
    for (release, code) in
        [(Release::V8_2, 507008), (Release::V8_5, 500000), (Release::V9_2, 500000)]
    {
        let acl = Acl::untouched(Emulator::builder().release(release).unusable_driver(true));
        expect! { acl: aclInit(std::ptr::null()) => code; }
        assert!(code!(acl, aclrtGetSocName()).is_null());
        assert_eq!(acl.emulator.init_references(), 0);
    }
}

#[test]
fn older_releases_lack_functions_and_tell_their_version_by_package() {
    for &release in Release::OLDER {
        let acl = Acl::untouched(Emulator::builder().release(release));
        let api = acl.library.api();
        assert!(api.aclFinalizeReference.is_none() && api.aclsysGetVersionStr.is_none());
        assert!(api.aclrtLaunchHostFunc.is_none() && api.aclrtBinaryLoadFromData.is_none());
        assert_eq!(api.aclmdlRICaptureBegin.is_some(), release > Release::V8_0);
        expect! { acl:
            aclInit(std::ptr::null()) => OK;
            aclFinalize() => OK;
        }
    }
    let acl = Acl::untouched(Emulator::builder().release(Release::V8_2));
    let mut answer = aclCANNPackageVersion::default();
    ok!(acl, aclsysGetCANNVersion(ACL_PKG_NAME_CANN, &mut answer));
    assert_eq!(bytemuck::cast_slice::<_, u8>(&answer.version[..8]), b"8.2.RC1\0");
}

#[test]
fn event_wait_is_refused_once_a_graph_has_the_recording_streams_id() {
    for (release, answer) in [(Release::V9_0, OK), (Release::V9_1, RT_PARAM_INVALID)] {
        let acl = on(release);
        let (origin, recorder) = (acl.stream(), acl.stream());
        let event = acl.finished_event(Ex(SYNC), recorder);
        expect! { acl:
            aclrtDestroyStream(recorder) => OK;
            aclmdlRICaptureBegin(origin, RELAXED) => OK;
            aclrtSynchronizeEvent(event) => answer;
        }
        assert_eq!(acl.status(event), Ok(RECORDED));
    }
}

#[test]
fn host_wait_misses_a_pending_ipc_record_before_9_1() {
    for (release, answer) in [(Release::V9_0, 107019), (Release::V9_1, OK)] {
        let stall = std::time::Duration::from_millis(20);
        let acl = Acl::with(Emulator::builder().release(release).stall_timeout(stall));
        let ((stream, hold), event) = (acl.held_stream(), acl.event_of(Ex(ACL_EVENT_IPC)));
        ok!(acl, aclrtRecordEvent(event, stream));
        let emulator = acl.emulator.clone();
        let release = std::thread::spawn(move || {
            emulator.wait_until_blocked();
            drop(hold);
        });
        expect! { acl: aclrtSynchronizeEvent(event) => answer; }
        release.join().unwrap();
        assert_eq!(acl.status(event), Ok(RECORDED));
    }
}

#[test]
fn the_950_gets_ipc_events_and_the_compiler_with_9_1() {
    for (release, has_them) in [(Release::V9_0, false), (Release::V9_1, true)] {
        let acl = Acl::with(Emulator::builder().product(Product::Atlas350).release(release));
        assert_eq!(acl.try_event(Ex(ACL_EVENT_IPC)).is_ok(), has_them);
        let (text, mut options) = (c"kernel".as_ptr(), [c"--npu-arch=dav-3510".as_ptr()]);
        let program = make!(acl, aclrtcCreateProg(text, text, 0, null_mut(), null_mut()));
        assert_eq!(code!(acl, aclrtcCompileProg(program, 1, options.as_mut_ptr())) == OK, has_them);
    }
}

#[test]
fn profiling_attribute_is_refused_before_9_2() {
    for (release, answer) in [(Release::V9_1, RT_PARAM_INVALID), (Release::V9_2, OK)] {
        let acl = on(release);
        let id = ACL_RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING;
        let mut attribute = aclrtLaunchKernelAttr { id, ..Default::default() };
        let mut config = aclrtLaunchKernelCfg { attrs: &mut attribute, numAttrs: 1 };
        let (kernel, args) = (acl.kernel("read"), acl.zeros());
        expect! { acl: aclrtLaunchKernelV2(kernel, 1, args, 24, &mut config, NULL) => answer; }
    }
}

impl Acl {
    /// Plans an RmsNorm of null tensors, which is refused once the operator has been found.
    fn finds_rms_norm(&self) -> bool {
        let (none, mut size, mut executor) = (std::ptr::null(), 0, null_mut());
        let code = code!(
            self,
            aclnnRmsNormGetWorkspaceSize(none, none, 0.0, none, none, &mut size, &mut executor)
        );
        assert!(matches!(code, ACLNN_ERR_PARAM_NULLPTR | ACLNN_ERR_INNER_FIND_KERNEL_ERROR));
        code == ACLNN_ERR_PARAM_NULLPTR
    }
}

#[test]
fn generated_operator_needs_the_library_initialised_before_9_1() {
    for (release, initialised, is_misuse) in
        [(Release::V9_0, false, true), (Release::V9_0, true, false), (Release::V9_1, false, false)]
    {
        let acl = on(release);
        if initialised {
            ok!(acl, aclnnInit(std::ptr::null()));
        }
        assert!(acl.finds_rms_norm());
        assert_eq!(acl.found(), Vec::from_iter(is_misuse.then_some(FindingKind::Misuse)));
    }
}

#[test]
fn the_910_and_310b_have_no_rms_norm() {
    for &product in Product::ALL {
        let lacks = matches!(product, Product::AtlasTraining | Product::Atlas200I500A2);
        assert_eq!(Acl::with(Emulator::builder().product(product)).finds_rms_norm(), !lacks);
    }
}

#[test]
fn collectives_for_two_devices_on_one_thread_are_a_misuse() {
    let acl = Acl::new();
    for (mut device, found) in [(0, vec![]), (1, vec![FindingKind::Misuse])] {
        ok!(acl, aclrtSetDevice(device));
        let (buffer, stream, mut rank) = (acl.zeros(), acl.stream(), NULL);
        ok!(acl, HcclCommInitAll(1, &mut device, &mut rank));
        ok!(acl, HcclBroadcast(buffer, 1, HCCL_DATA_TYPE_INT8, 0, rank, stream));
        assert_eq!(acl.found(), found);
    }
}

#[test]
fn call_in_a_forked_child_is_refused() {
    // This instance has no thread, so none can hold its lock at the fork.
    let acl = Acl::untouched(Emulator::builder());
    assert_eq!(read!(acl, aclrtGetDeviceCount()), Ok(2));
    // SAFETY: the child makes one call, and exits without running any destructor.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let refused = read!(acl, aclrtGetDeviceCount()) == Err(INTERNAL);
        // SAFETY: this may always be called.
        unsafe { libc::_exit(refused.into()) };
    }
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(libc::WEXITSTATUS(status), 1);
    assert_eq!(read!(acl, aclrtGetDeviceCount()), Ok(2));
}

#[test]
fn missing_context_is_null_on_8_5_and_an_error_later() {
    for (release, answer) in [(Release::V8_5, Ok(NULL)), (Release::V9_0, Err(NO_CONTEXT))] {
        assert_eq!(Acl::untouched(Emulator::builder().release(release)).context(), answer);
    }
}
