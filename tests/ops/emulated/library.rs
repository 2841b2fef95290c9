//! The emulator's ownership rules and status codes, through its C functions.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use aclrt::sys::*;
use aclrt::{DeviceBuffer, Stream};
use aclrt_emu::FindingKind;

use crate::common::Rig;

/// Calls a function of the emulator.
macro_rules! c {
    ($bench:expr, $function:ident $arguments:tt) => {{
        let function = $bench.rig.runtime.library().api().$function.unwrap();
        // SAFETY: host pointers are null or valid, and the emulator checks all others.
        unsafe { function $arguments }
    }};
}

/// A device with one buffer, whose context is current.
struct Bench {
    stream: Stream,
    buffer: DeviceBuffer<f32>,
    rig: Rig,
}

impl Bench {
    fn new() -> Self {
        let rig = Rig::new();
        Self { stream: rig.device.stream().unwrap(), buffer: rig.device.zeroed(256).unwrap(), rig }
    }

    /// Four elements of a storage of eight, which starts at the buffer's element `start`.
    fn tensor(&self, start: usize, stride: i64) -> *mut aclTensor {
        let data = self.buffer.as_raw().wrapping_add(start).cast();
        c!(self, aclCreateTensor(&4, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &8, 1, data))
    }

    fn plan(&self, x: *mut aclTensor) -> Result<(u64, *mut aclOpExecutor), aclnnStatus> {
        let (mut size, mut executor) = (0, null_mut());
        match c!(self, aclnnSiluGetWorkspaceSize(x, x, &mut size, &mut executor)) {
            ACLNN_SUCCESS => Ok((size, executor)),
            status => Err(status),
        }
    }

    fn launch(
        &self,
        workspace: *mut c_void,
        size: u64,
        executor: *mut aclOpExecutor,
    ) -> aclnnStatus {
        c!(self, aclnnSilu(workspace, size, executor, self.stream.as_raw()))
    }

    fn executors(&self) -> usize {
        self.rig.emulator.live().executors
    }

    fn findings(&self) -> Vec<FindingKind> {
        self.rig.emulator.wait_until_idle();
        self.rig.emulator.findings().iter().map(|finding| finding.kind).collect()
    }
}

#[test]
fn second_phase_frees_an_ordinary_executor_even_on_failure() {
    let bench = Bench::new();
    let x = bench.tensor(0, 1);
    let (first, second) = (bench.plan(x).unwrap().1, bench.plan(x).unwrap().1);
    assert_eq!(bench.executors(), 2);
    assert_eq!(bench.launch(null_mut(), 0, first), ACLNN_SUCCESS);
    let no_stream = std::ptr::without_provenance_mut(16);
    assert_eq!(c!(bench, aclnnSilu(null_mut(), 0, second, no_stream)), ACLNN_ERR_RUNTIME_ERROR);
    assert_eq!((bench.executors(), bench.findings()), (0, vec![]));
    assert_eq!(c!(bench, aclDestroyAclOpExecutor(first)), ACLNN_ERR_INNER);
    assert_eq!(bench.findings(), [FindingKind::UseAfterFree]);
}

#[test]
fn repeatable_executor_survives_all_but_a_null_workspace() {
    let bench = Bench::new();
    let (_, executor) = bench.plan(bench.tensor(0, 1)).unwrap();
    assert_eq!(c!(bench, aclSetAclOpExecutorRepeatable(executor)), ACLNN_SUCCESS);
    for _ in 0..2 {
        assert_eq!(bench.launch(null_mut(), 0, executor), ACLNN_SUCCESS);
    }
    assert_eq!(bench.launch(null_mut(), 512, executor), ACLNN_ERR_PARAM_NULLPTR);
    assert_eq!((bench.executors(), bench.findings()), (0, vec![]));
}

#[test]
fn plan_with_copies_is_not_repeatable_and_uses_its_workspace() {
    let bench = Bench::new();
    let (size, executor) = bench.plan(bench.tensor(0, 2)).unwrap();
    assert_eq!(c!(bench, aclSetAclOpExecutorRepeatable(executor)), ACLNN_ERR_INNER);
    let too_small = bench.rig.device.buffer::<u8>(size as usize / 2).unwrap();
    assert_eq!(bench.launch(too_small.as_raw().cast(), size, executor), ACLNN_SUCCESS);
    assert_eq!(bench.findings(), [FindingKind::OutOfBounds]);
}

#[test]
fn executor_needs_its_descriptors_until_it_is_launched() {
    let bench = Bench::new();
    let x = bench.tensor(0, 1);
    let (_, executor) = bench.plan(x).unwrap();
    assert_eq!(c!(bench, aclDestroyTensor(x)), ACLNN_SUCCESS);
    assert_eq!(bench.launch(null_mut(), 0, executor), ACLNN_ERR_INNER);
    assert_eq!(bench.findings(), [FindingKind::UseAfterFree]);
}

#[test]
fn list_destroys_its_tensors() {
    let bench = Bench::new();
    let tensors = [bench.tensor(0, 1).cast_const(), null(), bench.tensor(8, 1)];
    let list = c!(bench, aclCreateTensorList(tensors.as_ptr(), 3));
    assert_eq!(bench.rig.emulator.live().descriptors, 3);
    assert_eq!(c!(bench, aclDestroyTensorList(list)), ACLNN_SUCCESS);
    assert_eq!(bench.rig.emulator.live().descriptors, 0);
    c!(bench, aclDestroyTensor(tensors[0]));
    assert_eq!(bench.findings(), [FindingKind::UseAfterFree]);
}

#[test]
fn first_phase_refuses_null_and_views_outside_their_storage() {
    let bench = Bench::new();
    assert_eq!(bench.plan(null_mut()), Err(ACLNN_ERR_PARAM_NULLPTR));
    for stride in [3, -1, i64::MAX] {
        assert_eq!(bench.plan(bench.tensor(0, stride)), Err(ACLNN_ERR_PARAM_INVALID));
    }
    assert_eq!(bench.executors(), 0);
}

#[test]
fn unaligned_or_unallocated_memory_is_a_finding() {
    for (start, kind) in [(1, FindingKind::Misuse), (256, FindingKind::OutOfBounds)] {
        let bench = Bench::new();
        let (_, executor) = bench.plan(bench.tensor(start, 1)).unwrap();
        assert_eq!(bench.launch(null_mut(), 0, executor), ACLNN_SUCCESS);
        assert_eq!(bench.findings()[0], kind);
    }
}
