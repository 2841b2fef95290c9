use std::thread;

use aclrt::{Error, Result, Stream};

use crate::common::{Outcome, assert_refused, device, kernels_or_skip, needs};
use crate::{Chain, assert_device_works, assert_poisoned};

/// A [`Chain`] and a stream, or the end of the test.
macro_rules! chain_or_skip {
    () => {{
        let device = device();
        needs!(device, TaskGroups);
        (Chain::new(&device, kernels_or_skip!(device))?, device.stream()?)
    }};
}

#[test]
#[serial_test::serial]
fn each_step_sees_its_own_update() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    let outs = stream.device().zeroed::<f32>(20)?;
    for step in 0..20 {
        stream.replay_with(&chain.graph, |update| chain.set_both(update, step as f32, 2.0))?;
        stream.copy(&chain.cells.slice(2..)?, &outs.slice(step..=step)?)?;
    }
    let expected: Vec<_> = (0..20).map(|step| 2.0 * step as f32).collect();
    assert_eq!(outs.to_vec()?, expected);
    Ok(())
}

#[test]
#[serial_test::serial]
fn groups_that_are_not_rewritten_keep_their_launches() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    stream.replay(&chain.graph)?;
    assert_eq!(chain.out()?, 1.0);
    stream.replay_with(&chain.graph, |update| chain.set(update, 1, 3.0))?;
    assert_eq!(chain.out()?, 3.0);
    chain.graph.update(|update| chain.set(update, 0, 5.0))?;
    assert_eq!(chain.out()?, 3.0);
    stream.replay(&chain.graph)?;
    assert_eq!(chain.out()?, 15.0);
    Ok(())
}

#[test]
#[serial_test::serial]
fn two_threads_step_one_graph() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    let steps = |stream: &Stream| {
        (0..20).try_for_each(|_| {
            stream.replay_with(&chain.graph, |update| chain.set_both(update, 2.0, 3.0))
        })?;
        stream.synchronize()
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| steps(&stream.device().stream()?));
        steps(&stream).and(other.join().unwrap())
    })?;
    assert_eq!(chain.out()?, 6.0);
    Ok(())
}

#[test]
#[serial_test::serial]
fn needing_the_gated_replay_inside_its_update_is_an_error() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    stream.replay_with(&chain.graph, |update| {
        assert_refused(stream.synchronize(), "wait after it");
        assert_refused(chain.cells.to_vec(), "wait after it");
        assert_refused(stream.replay(&chain.graph), "its own update");
        assert_refused(chain.graph.name(), "its own update");
        chain.set_both(update, 2.0, 2.0)
    })?;
    assert_eq!(chain.out()?, 4.0);
    Ok(())
}

#[test]
#[serial_test::serial]
fn wrong_number_of_launches_poisons_until_every_group_is_rewritten() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    let x = stream.device().zeroed(1)?;
    for launches in [0, 2] {
        let outcome = stream.replay_with(&chain.graph, |update| {
            update.group(chain.groups[0], |stream| {
                (0..launches).try_for_each(|_| chain.kernels.scale(stream, &x, &x, 1.0))
            })
        });
        // The runtime itself refuses a launch too many.
        assert_refused(
            outcome,
            if launches == 0 { "as many launches" } else { "aclrtLaunchKernel" },
        );
        stream.synchronize()?;
        assert_poisoned(stream.replay(&chain.graph));
        assert_poisoned(stream.replay_with(&chain.graph, |update| chain.set(update, 0, 2.0)));
        stream.replay_with(&chain.graph, |update| chain.set_both(update, 2.0, 7.0))?;
        assert_eq!(chain.out()?, 14.0);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn ignored_failure_of_a_group_still_fails_the_update() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    assert_poisoned(stream.replay_with(&chain.graph, |update| -> Result<()> {
        assert!(update.group(chain.groups[0], |_| Err(Error::Borrowed)).is_err());
        chain.set(update, 1, 2.0)
    }));
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn misuse_of_an_update_is_refused_and_spoils_nothing() -> Outcome {
    let (chain, stream) = chain_or_skip!();
    let other = Chain::new(stream.device(), kernels_or_skip!(stream.device()))?;
    stream.replay_with(&chain.graph, |update| {
        assert_refused(other.set(update, 0, 9.0), "another graph");
        update.group(chain.groups[0], |stream| {
            assert_refused(stream.fill(&chain.cells, 0.0), "only kernel launches");
            crate::link(&chain.kernels, stream, &chain.cells, 0, 4.0)
        })?;
        assert_refused(chain.set(update, 0, 9.0), "only once");
        Ok::<_, Error>(())
    })?;
    assert_eq!(chain.out()?, 4.0);
    Ok(())
}

#[test]
#[serial_test::serial]
fn misuse_of_a_group_in_a_capture_is_refused_and_spoils_nothing() -> Outcome {
    let device = device();
    needs!(device, TaskGroups);
    let (kernels, eager) = (kernels_or_skip!(device), device.stream()?);
    let x = device.buffer_from(&[1.0])?;
    let double = |stream: &Stream| kernels.scale(stream, &x, &x, 2.0);
    let graph = device.capture(|capture| {
        let (origin, fork) = (capture.stream(), capture.fork()?);
        assert_refused(capture.task_group(&eager, double), "its own capture");
        capture.task_group(fork, |stream| {
            assert_refused(stream.fill(&x, 0.0), "only kernel launches");
            assert_refused(double(origin), "stay silent");
            assert_refused(capture.task_group(stream, double), "nested");
            double(stream)
        })?;
        Ok(())
    })?;
    eager.replay(&graph)?;
    assert_eq!(x.to_vec()?, [2.0]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn ignored_failure_of_a_group_still_fails_the_capture() -> Outcome {
    let device = device();
    needs!(device, TaskGroups);
    assert_poisoned(device.capture(|capture| {
        assert!(capture.task_group(capture.stream(), |_| Err(Error::Borrowed)).is_err());
        Ok(())
    }));
    Ok(assert_device_works(&device)?)
}
