//! Ranks that disagree, go missing or race, and a library that fails.

use std::time::Duration;

use aclrt::collective::{Communicator, Reduction, RootInfo};
use aclrt::{Error, Exhausted, Result, sys};
use aclrt_emu::{Builder, Emulator, Fault, FindingKind, Product};

use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::{Rank, each_outcome};

const STALL: Duration = Duration::from_millis(30);

fn impatient() -> Builder {
    Emulator::builder().stall_timeout(STALL)
}

/// A pause suspends the stall timeout, which a busy host could otherwise reach while linking.
fn patiently_linked(rig: &Rig) -> Result<[Rank; 2]> {
    let idle = rig.device.stream()?;
    let _hold = rig.emulator.pause(idle.as_raw());
    Rank::linked_pair(&rig.runtime)
}

fn found(rig: &Rig) -> Vec<FindingKind> {
    let findings = rig.emulator.findings();
    findings.iter().map(|finding| finding.kind).collect()
}

#[test]
fn ranks_that_disagree_both_fail_with_the_two_sides_named() -> Outcome {
    type Other = fn(&Rank) -> Result<()>;
    let others: [(Other, &str); 5] = [
        (|rank| rank.sum(&rank.buffer(&[1, 2, 3])?), "all-reduce (Sum) of 3 i32"),
        (
            |rank| {
                let floats = rank.buffer(&[1, 2])?.cast::<f32>()?;
                rank.stream.all_reduce(&rank.communicator, &floats, &floats, Reduction::Sum)
            },
            "of 2 f32",
        ),
        (
            |rank| {
                let buffer = rank.buffer(&[1, 2])?;
                rank.stream.all_reduce(&rank.communicator, &buffer, &buffer, Reduction::Max)
            },
            "(Max)",
        ),
        (
            |rank| rank.stream.broadcast(&rank.communicator, &rank.buffer(&[1, 2])?, 0),
            "a broadcast from rank 0",
        ),
        (
            |rank| {
                let sum = |capture: &aclrt::Capture| {
                    rank.sum_on(capture.stream(), &rank.buffer(&[1, 2])?)
                };
                rank.stream.replay(&rank.stream.device().capture(sum)?)
            },
            "captured operation 1",
        ),
    ];
    for (other, words) in others {
        let rig = Rig::new();
        let [first, second] = Rank::linked_pair(&rig.runtime)?;
        let hold = rig.emulator.pause_all();
        first.sum(&first.buffer(&[1, 2])?)?;
        other(&second)?;
        drop(hold);
        assert_refused(first.stream.synchronize(), "rank 0 runs an all-reduce (Sum) of 2 i32");
        assert_refused(second.stream.synchronize(), words);
        assert_eq!(found(&rig), [FindingKind::Misuse]);
    }
    Ok(())
}

#[test]
fn ranks_that_both_send_first_fail() -> Outcome {
    let rig = Rig::new();
    let outcomes = each_outcome(&Rank::group(&rig.runtime, 2)?, |rank| {
        let buffer = rank.buffer(&[1])?;
        rank.stream.send(&rank.communicator, &buffer, 1 - rank.number())?;
        rank.stream.synchronize()
    });
    for outcome in outcomes {
        assert_refused(outcome, "rank 1 runs a transfer from rank 1 to rank 0");
    }
    Ok(())
}

#[test]
fn rank_that_never_arrives_fails_the_operation_and_all_later_ones() -> Outcome {
    let rig = Rig::with(impatient());
    let [present, _absent] = patiently_linked(&rig)?;
    for _ in 0..2 {
        present.sum(&present.buffer(&[1])?)?;
        assert_refused(present.stream.synchronize(), "ranks [1] never arrived");
    }
    assert_eq!(found(&rig), [FindingKind::Stall]);
    Ok(())
}

#[test]
fn paused_rank_is_not_taken_for_a_missing_one() {
    emulate(impatient(), |rig| {
        let [waiting, paused] = patiently_linked(rig)?;
        let (hold, sum) = (rig.emulator.pause(paused.stream.as_raw()), waiting.buffer(&[1])?);
        waiting.sum(&sum)?;
        paused.sum(&paused.buffer(&[2])?)?;
        let waited = waiting.stream.synchronize_timeout(STALL * 4);
        assert!(matches!(waited, Err(Error::Timeout(_))), "{waited:?}");
        drop(hold);
        assert_eq!(sum.to_vec()?, [3]);
        Ok(())
    });
}

#[test]
fn rank_that_leaves_fails_the_others() {
    emulate(Emulator::builder(), |rig| {
        let [staying, leaving] = Rank::linked_pair(&rig.runtime)?;
        staying.sum(&staying.buffer(&[1])?)?;
        rig.emulator.wait_until_idle();
        staying.communicator.check_network()?;
        drop(leaving);
        assert_refused(staying.stream.synchronize(), "rank 1 has destroyed its communicator");
        assert_refused(staying.communicator.check_network(), "a remote rank failed");
        Ok(())
    });
}

#[test]
fn aborted_operation_poisons_its_communicator_which_is_never_destroyed() -> Outcome {
    let rig = Rig::new();
    let [stuck, _absent] = Rank::linked_pair(&rig.runtime)?;
    stuck.sum(&stuck.buffer(&[1])?)?;
    rig.emulator.wait_until_idle();
    stuck.stream.abort()?;
    let later = stuck.sum_on(&rig.device.stream()?, &stuck.buffer(&[1])?);
    assert!(matches!(later, Err(Error::Poisoned { .. })), "{later:?}");
    drop(stuck);
    assert_eq!(rig.emulator.calls_to("HcclCommDestroy"), 0);
    Ok(())
}

#[test]
fn one_thread_cannot_make_the_first_call_of_two_ranks() {
    emulate(impatient(), |rig| {
        for rank in &Rank::group(&rig.runtime, 2)? {
            assert_refused(rank.sum(&rank.buffer(&[1])?), "each needs a thread of its own");
        }
        Ok(())
    });
}

#[test]
fn joining_fails_if_a_rank_never_comes() {
    emulate(impatient(), |rig| {
        let root = RootInfo::new(&rig.device)?;
        let error = Communicator::new(&rig.device, &root, 0, 2).unwrap_err();
        assert_eq!(error.code().map(|code| code.get() as u32), Some(sys::HCCL_E_TIMEOUT));
        Ok(())
    });
}

#[test]
fn joining_fails_for_all_if_the_ranks_disagree() {
    for (second, words) in [((1, 1, 3), "ranks, and another expects"), ((1, 0, 2), "claim rank 0")]
    {
        emulate(Emulator::builder(), |rig| {
            let root = RootInfo::new(&rig.device)?;
            let outcomes = each_outcome(&[(0, 0, 2), second], |&(device, rank, ranks)| {
                Communicator::new(&rig.runtime.device(device)?, &root, rank, ranks)
            });
            outcomes.into_iter().for_each(|outcome| assert_refused(outcome, words));
            Ok(())
        });
    }
}

#[test]
fn root_info_serves_once_and_must_be_real() {
    emulate(Emulator::builder(), |rig| {
        let used = RootInfo::new(&rig.device)?;
        let _first = Communicator::new(&rig.device, &used, 0, 1)?;
        for root in [used, RootInfo::from_bytes(&[7; RootInfo::LEN])?] {
            assert_refused(Communicator::new(&rig.device, &root, 0, 1), "could not connect");
        }
        Ok(())
    });
}

#[test]
fn write_that_is_not_ordered_with_a_collective_is_a_race() -> Outcome {
    let rig = Rig::new();
    let [racing, other] = Rank::linked_pair(&rig.runtime)?;
    let (buffer, unordered) = (racing.buffer(&[1])?, rig.device.stream()?);
    let (source, hold) = (racing.buffer(&[5])?, rig.emulator.pause_all());
    unordered.copy(&source, &buffer)?;
    racing.sum(&buffer)?;
    other.sum(&other.buffer(&[2])?)?;
    drop(hold);
    rig.emulator.wait_until_idle();
    assert_refused(racing.stream.synchronize(), "HcclAllReduce on stream");
    assert!(found(&rig).iter().all(|&kind| kind == FindingKind::Race));
    Ok(())
}

#[test]
fn refused_call_carries_hccls_code_and_leaves_the_communicator_usable() {
    emulate(Emulator::builder(), |rig| {
        let [first, second] = Rank::linked_pair(&rig.runtime)?;
        let buffer = first.buffer(&[1])?;
        let fail = |result: u32| {
            rig.emulator.inject(Fault::call("HcclAllReduce", result as i32));
            first.sum(&buffer)
        };
        assert_refused(fail(sys::HCCL_E_PARA), "HcclAllReduce returned 1: bad parameter");
        let exhausted = fail(sys::HCCL_E_OOM);
        assert!(matches!(
            exhausted,
            Err(Error::OutOfResources { resource: Exhausted::Memory, .. })
        ));
        first.sum(&buffer)?;
        second.sum(&second.buffer(&[2])?)?;
        assert_eq!(buffer.to_vec()?, [3]);
        Ok(())
    });
}

#[test]
fn operation_that_hccl_may_have_started_is_never_taken_to_have_ended() -> Outcome {
    let rig = Rig::new();
    let [failing, _other] = Rank::linked_pair(&rig.runtime)?;
    let buffer = failing.buffer(&[1])?;
    let allocations = rig.emulator.live().device_allocations;
    let fault = Fault::call("HcclAllReduce", sys::HCCL_E_RUNTIME as i32);
    rig.emulator.inject(fault);
    assert_refused(failing.sum(&buffer), "HcclAllReduce returned 15");
    failing.stream.synchronize()?;
    assert_refused(buffer.to_vec(), "may still be running");
    drop((buffer, failing));
    assert_eq!(rig.emulator.live().device_allocations, allocations);
    assert_eq!(rig.emulator.calls_to("HcclCommDestroy"), 0);
    Ok(())
}

#[test]
fn missing_library_function_or_hardware_is_named() {
    let cases = [
        (Emulator::builder().without("HcclAllReduce"), "libhccl.so"),
        (Emulator::builder().without("HcclCommInitAll"), "HcclCommInitAll is not supported"),
        (Emulator::builder().product(Product::Atlas200I500A2), "no collectives"),
    ];
    for (settings, words) in cases {
        emulate(settings, |rig| {
            assert_refused(Communicator::all(std::slice::from_ref(&rig.device)), words);
            Ok(())
        });
    }
}
