//! The emulator reports the breaches of HCCL's rules that the crate prevents.

use std::thread;

use aclrt::collective::{Communicator, RootInfo};
use aclrt::sys::{self, HcclComm, HcclResult};
use aclrt::{DeviceBuffer, Stream};
use aclrt_emu::FindingKind;

use crate::Rank;
use crate::common::{Outcome, Rig};

/// Calls a C function with device 0 current.
macro_rules! raw {
    ($rig:expr, $function:ident($($argument:expr),*)) => {{
        let api = $rig.runtime.library().api();
        // SAFETY: host pointers are live, and the emulator checks handles and device addresses.
        unsafe {
            assert_eq!(api.aclrtSetCurrentContext.unwrap()($rig.device.as_raw()), 0);
            api.$function.unwrap()($($argument),*)
        }
    }};
}

fn sum(
    rig: &Rig,
    communicator: HcclComm,
    buffer: &DeviceBuffer<i32>,
    count: u64,
    stream: &Stream,
) -> HcclResult {
    let (address, kind) = (buffer.as_raw().cast(), sys::HCCL_DATA_TYPE_INT32);
    raw!(
        rig,
        HcclAllReduce(
            address,
            address,
            count,
            kind,
            sys::HCCL_REDUCE_SUM,
            communicator,
            stream.as_raw()
        )
    )
}

/// A group of one that the crate knows nothing of.
fn lone_communicator(rig: &Rig) -> HcclComm {
    let mut communicator = std::ptr::null_mut();
    assert_eq!(raw!(rig, HcclCommInitAll(1, &mut 0, &mut communicator)), sys::HCCL_SUCCESS);
    communicator
}

#[track_caller]
fn assert_found(rig: &Rig, kind: FindingKind, words: &str) {
    rig.emulator.wait_until_idle();
    let findings = rig.emulator.findings();
    let matches =
        |finding: &aclrt_emu::Finding| finding.kind == kind && finding.message.contains(words);
    assert!(matches!(&findings[..], [only] if matches(only)), "{findings:#?}");
}

#[test]
fn communicator_knows_its_rank_and_size() -> Outcome {
    let rig = Rig::new();
    let (ranks, mut rank, mut size) = (Rank::group(&rig.runtime, 2)?, 0, 0);
    let second = ranks[1].communicator.as_raw();
    assert_eq!(raw!(rig, HcclGetRankId(second, &mut rank)), sys::HCCL_SUCCESS);
    assert_eq!(raw!(rig, HcclGetRankSize(second, &mut size)), sys::HCCL_SUCCESS);
    assert_eq!((rank, size), (1, 2));
    assert_eq!(raw!(rig, HcclGetRankId(std::ptr::null_mut(), &mut rank)), sys::HCCL_E_PTR);
    Ok(())
}

#[test]
fn unordered_operations_of_one_communicator_are_a_race() -> Outcome {
    let rig = Rig::new();
    let (communicator, buffer) = (lone_communicator(&rig), rig.device.zeroed(2)?);
    let streams = [rig.device.stream()?, rig.device.stream()?];
    for (index, stream) in streams.iter().enumerate() {
        assert_eq!(sum(&rig, communicator, &buffer.slice(index..)?, 1, stream), sys::HCCL_SUCCESS);
    }
    assert_found(&rig, FindingKind::Race, "both use the communicator of rank 0");
    Ok(())
}

#[test]
fn count_past_the_buffer_is_out_of_bounds() -> Outcome {
    let rig = Rig::new();
    let (buffer, stream) = (rig.device.zeroed(2)?, rig.device.stream()?);
    assert_eq!(sum(&rig, lone_communicator(&rig), &buffer, 3, &stream), sys::HCCL_SUCCESS);
    assert_found(&rig, FindingKind::OutOfBounds, "HcclAllReduce");
    Ok(())
}

#[test]
fn destroying_without_a_wait_is_a_use_after_free() -> Outcome {
    for (has_run, words) in
        [(true, "with no wait for"), (false, "after its communicator was destroyed")]
    {
        let rig = Rig::new();
        let (communicator, buffer, stream) =
            (lone_communicator(&rig), rig.device.zeroed(1)?, rig.device.stream()?);
        let hold = (!has_run).then(|| rig.emulator.pause_all());
        assert_eq!(sum(&rig, communicator, &buffer, 1, &stream), sys::HCCL_SUCCESS);
        rig.emulator.wait_until_idle();
        assert_eq!(raw!(rig, HcclCommDestroy(communicator)), sys::HCCL_SUCCESS);
        drop(hold);
        assert_found(&rig, FindingKind::UseAfterFree, words);
    }
    Ok(())
}

#[test]
fn busy_communicator_cannot_be_destroyed() -> Outcome {
    let rig = Rig::new();
    let [busy, _absent] = Rank::linked_pair(&rig.runtime)?;
    busy.sum(&busy.buffer(&[1])?)?;
    rig.emulator.wait_until_idle();
    assert_eq!(raw!(rig, HcclCommDestroy(busy.communicator.as_raw())), sys::HCCL_E_AGAIN);
    Ok(busy.stream.abort()?)
}

#[test]
fn two_calls_at_once_on_a_device_are_a_misuse() -> Outcome {
    let rig = Rig::new();
    let root = RootInfo::new(&rig.device)?;
    thread::scope(|scope| {
        let joining = scope.spawn(|| Communicator::new(&rig.device, &root, 0, 2));
        rig.emulator.wait_until_blocked();
        lone_communicator(&rig);
        let _second = Communicator::new(&rig.runtime.device(1)?, &root, 1, 2)?;
        joining.join().unwrap()
    })?;
    assert_found(&rig, FindingKind::Misuse, "another thread is in an HCCL call on device 0");
    Ok(())
}
