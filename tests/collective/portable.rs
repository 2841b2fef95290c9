//! Tests that run on a device too. They take turns, since two groups that share devices could
//! otherwise wait for each other.

use aclrt::collective::{Communicator, Reduction::Sum, RootInfo};
use aclrt::{Error, Product, Result, Runtime};
use serial_test::serial;

use crate::common::{self, Outcome, assert_refused, needs};
use crate::{Rank, on_each};

fn has_ranks(runtime: &Runtime, count: usize) -> Result<bool> {
    let possible =
        runtime.device_count()? >= count && runtime.device(0)?.product() != Product::Atlas200I500A2;
    if !possible {
        println!("skipped: needs {count} devices with collectives");
    }
    Ok(possible)
}

fn with_pair(test: impl FnOnce(&[Rank]) -> Outcome) -> Outcome {
    let runtime = common::runtime();
    if has_ranks(&runtime, 2)? {
        test(&Rank::group(&runtime, 2)?)?;
    }
    Ok(())
}

#[test]
#[serial]
fn ranks_meet_through_root_info_sent_as_bytes() -> Outcome {
    let runtime = common::runtime();
    if !has_ranks(&runtime, 2)? {
        return Ok(());
    }
    let message = RootInfo::new(&runtime.device(1)?)?.as_bytes().to_vec();
    let gathered = on_each(&[(0, 1), (1, 0)], |&(number, index)| {
        let (device, root) = (runtime.device(index)?, RootInfo::from_bytes(&message)?);
        let rank = Rank::new(Communicator::new(&device, &root, number, 2)?)?;
        assert_eq!((rank.number(), rank.communicator.ranks()), (number, 2));
        let (own, all) = (rank.buffer(&[index as i32])?, rank.buffer(&[9, 9])?);
        rank.stream.all_gather(&rank.communicator, &own, &all)?;
        all.to_vec()
    })?;
    assert_eq!(gathered, [[1, 0], [1, 0]]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn root_info_of_another_length_is_refused() {
    for len in [0, RootInfo::LEN - 1, RootInfo::LEN + 1] {
        assert_refused(RootInfo::from_bytes(&vec![0; len]), "root info has 4108 bytes");
    }
}

#[test]
#[serial]
fn impossible_groups_are_refused() -> Outcome {
    let (device, root) = (common::device(), RootInfo::from_bytes(&[0; RootInfo::LEN])?);
    assert_refused(Communicator::new(&device, &root, 2, 2), "no rank 2: the group has 2");
    assert_refused(Communicator::new(&device, &root, 0, 0), "no rank 0");
    assert_refused(Communicator::new(&device, &root, 0, usize::MAX), "cannot have");
    assert_refused(Communicator::all(&[]), "at least one device");
    assert_refused(Communicator::all(&[device.clone(), device.clone()]), "listed twice");
    // Loading CANN again would give the same runtime.
    let stranger = aclrt_emu::Emulator::new().runtime()?.device(0)?;
    assert_refused(Communicator::all(&[device, stranger]), "another runtime");
    Ok(())
}

#[test]
#[serial]
fn lengths_are_checked_against_the_rank_count() -> Outcome {
    with_pair(|ranks| {
        let Rank { communicator, stream } = &ranks[0];
        let zeros = |len| stream.device().zeroed::<f32>(len);
        let (two, three, none) = (zeros(2)?, zeros(3)?, zeros(0)?);
        assert_refused(stream.all_reduce(communicator, &two, &three, Sum), "got 2 and 3 elements");
        assert_refused(
            stream.all_gather(communicator, &two, &three),
            "2 elements for each of 2 ranks, got 3",
        );
        assert_refused(stream.all_gather(communicator, &none, &three), "got 3");
        assert_refused(
            stream.reduce_scatter(communicator, &three, &two, Sum),
            "2 elements for each of 2 ranks, got 3",
        );
        assert_refused(stream.all_to_all(communicator, &two, &three), "got 2 and 3 elements");
        assert_refused(
            stream.all_to_all(communicator, &three, &zeros(3)?),
            "3 elements evenly among 2",
        );
        Ok(())
    })
}

#[test]
#[serial]
fn overlapping_buffers_are_refused() -> Outcome {
    with_pair(|ranks| {
        let Rank { communicator, stream } = &ranks[0];
        let whole = stream.device().zeroed::<f32>(4)?;
        let (front, middle) = (whole.slice(..2)?, whole.slice(1..3)?);
        assert_refused(stream.all_reduce(communicator, &front, &middle, Sum), "overlap");
        assert_refused(stream.all_gather(communicator, &front, &whole), "overlap");
        assert_refused(stream.reduce_scatter(communicator, &whole, &front, Sum), "overlap");
        assert_refused(stream.all_to_all(communicator, &whole, &whole), "overlap");
        Ok(())
    })
}

#[test]
#[serial]
fn peers_must_be_other_ranks_of_the_group() -> Outcome {
    with_pair(|ranks| {
        let (Rank { communicator, stream }, buffer) = (&ranks[0], ranks[0].buffer(&[1])?);
        assert_refused(stream.broadcast(communicator, &buffer, 2), "no rank 2");
        assert_refused(stream.send(communicator, &buffer, 2), "no rank 2");
        assert_refused(stream.send(communicator, &buffer, 0), "its own peer");
        assert_refused(stream.receive(communicator, &buffer, 0), "its own peer");
        Ok(())
    })
}

#[test]
#[serial]
fn streams_and_buffers_of_another_device_are_refused() -> Outcome {
    with_pair(|ranks| {
        let foreign = ranks[1].buffer(&[1])?;
        for outcome in [ranks[0].sum(&foreign), ranks[0].sum_on(&ranks[1].stream, &foreign)] {
            assert!(matches!(outcome, Err(Error::WrongDevice { .. })), "{outcome:?}");
        }
        Ok(())
    })
}

#[test]
#[serial]
fn empty_operation_needs_no_other_rank() -> Outcome {
    with_pair(|ranks| {
        ranks[0].sum(&ranks[0].buffer(&[])?)?;
        assert!(ranks[0].stream.query()?);
        Ok(())
    })
}

#[test]
#[serial]
fn type_that_cannot_be_reduced_is_unsupported() -> Outcome {
    with_pair(|ranks| {
        let Rank { communicator, stream } = &ranks[0];
        let bytes = stream.device().zeroed::<u8>(4)?;
        let outcome = stream.all_reduce(communicator, &bytes, &bytes, Sum);
        assert!(matches!(outcome, Err(Error::Unsupported { .. })), "{outcome:?}");
        Ok(())
    })
}

#[test]
#[serial]
fn graph_repeats_its_collective() -> Outcome {
    with_pair(|ranks| {
        needs!(ranks[0].stream.device(), Capture);
        let sums = on_each(ranks, |rank| {
            let buffer = rank.buffer(&[rank.number() as i32 + 1])?;
            let graph =
                rank.stream.device().capture(|capture| rank.sum_on(capture.stream(), &buffer))?;
            (0..3).try_for_each(|_| rank.stream.replay(&graph))?;
            buffer.to_vec()
        })?;
        assert_eq!(sums, [[12], [12]]);
        Ok(())
    })
}

#[test]
#[serial]
fn task_group_takes_no_collective() -> Outcome {
    with_pair(|ranks| {
        let (device, buffer) = (ranks[0].stream.device(), ranks[0].buffer(&[1])?);
        needs!(device, TaskGroups);
        let captured = device.capture(|capture| {
            let group =
                capture.task_group(capture.stream(), |stream| ranks[0].sum_on(stream, &buffer));
            group.map(drop)
        });
        assert_refused(captured, "a task group holds only");
        Ok(())
    })
}

#[test]
#[serial]
fn two_ranks_match_numpy() -> Outcome {
    let runtime = common::runtime();
    if has_ranks(&runtime, 2)? {
        crate::numpy::play_cases(&runtime, 2)?;
    }
    Ok(())
}
