//! What an edit keeps, releases and ruins.

use std::thread;

use aclrt::{DeviceBuffer, Error, Graph, Result, sys};
use aclrt_emu::Fault;

use super::{foreign, on_a2};
use crate::common::{Kernels, Rig, assert_refused};
use crate::{assert_device_works, assert_poisoned, counter};

/// Makes task `index` add `value` to `sum`, from a buffer and a binary that only the graph holds.
fn make_it_add(
    rig: &Rig,
    graph: &Graph,
    index: usize,
    value: f32,
    sum: &DeviceBuffer<f32>,
) -> Result<()> {
    let (Kernels { add, .. }, mut edit) = (rig.kernels(), graph.edit());
    let value = rig.device.buffer_from(&[value])?;
    // SAFETY: `add` takes three `f32` buffers and a length, and stays within it.
    unsafe { edit.launch(&graph.tasks()?[index], &add, 1, (&value, sum, sum, 1u32)) }?;
    drop((add, value));
    edit.apply()
}

#[test]
fn many_edits_hold_only_the_latest_resources() {
    on_a2(|rig| {
        let ((graph, sum), stream) = (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
        // An edit's binary is loaded while the graph holds another, and both stay loaded.
        drop(rig.kernels());
        let before = rig.emulator.live();
        for value in 1..=200 {
            make_it_add(rig, &graph, 0, value as f32, &sum)?;
            assert_eq!(rig.emulator.live(), before);
            stream.replay(&graph)?;
        }
        assert_eq!(sum.to_vec()?, [20_100.0]);
        Ok(())
    });
}

#[test]
fn edit_releases_a_buffer_only_with_its_last_task() {
    on_a2(|rig| {
        let (kernels, sum, stream) = (rig.kernels(), rig.device.zeroed(1)?, rig.device.stream()?);
        let graph = rig.device.capture(|capture| {
            let (shared, own) =
                (rig.device.buffer_from(&[1.0])?, rig.device.buffer_from(&[10.0; 100])?);
            [&shared, &own, &shared]
                .into_iter()
                .try_for_each(|x| kernels.add(capture.stream(), x, &sum, &sum))
        })?;
        let bytes = rig.emulator.live().device_bytes;
        // Disabling the first task each time: the freed bytes so far, and the running sum.
        for (freed, total) in [(0, 11.0), (400, 12.0), (404, 12.0)] {
            let mut edit = graph.edit();
            // SAFETY: each launch is safe without the others.
            unsafe { edit.disable_kernel(&graph.tasks()?[0]) }?;
            edit.apply()?;
            assert_eq!(bytes - rig.emulator.live().device_bytes, freed);
            stream.replay(&graph)?;
            assert_eq!(sum.to_vec()?, [total]);
        }
        Ok(())
    });
}

#[test]
fn edit_blocks_until_a_pending_replay_has_ended() {
    on_a2(|rig| {
        let ((graph, sum), stream) = (counter(&rig.device, &rig.kernels())?, rig.device.stream()?);
        let pause = rig.emulator.pause(stream.as_raw());
        stream.replay(&graph)?;
        thread::scope(|scope| {
            let editor = scope.spawn(|| make_it_add(rig, &graph, 0, 5.0, &sum));
            assert_eq!(rig.emulator.wait_until_blocked(), "aclrtSynchronizeStream");
            drop(pause);
            editor.join().unwrap()
        })?;
        stream.replay(&graph)?;
        assert_eq!(sum.to_vec()?, [6.0]);
        Ok(())
    });
}

#[test]
fn edit_that_the_runtime_fails_poisons_the_graph() {
    for function in ["aclmdlRITaskSetParams", "aclmdlRIUpdate"] {
        on_a2(|rig| {
            let (graph, sum) = counter(&rig.device, &rig.kernels())?;
            rig.emulator
                .inject(Fault::call(function, sys::ACL_ERROR_RT_INTERNAL_ERROR).after_effect());
            assert!(matches!(make_it_add(rig, &graph, 0, 5.0, &sum), Err(Error::Runtime(_))));
            assert_eq!(rig.emulator.live().binaries, 2);
            assert_poisoned(rig.device.stream()?.replay(&graph));
            assert_poisoned(make_it_add(rig, &graph, 0, 5.0, &sum));
            Ok(assert_device_works(&rig.device)?)
        });
    }
}

#[test]
fn edit_that_is_dropped_or_refused_keeps_nothing() {
    on_a2(|rig| {
        let word = rig.device.zeroed(1)?;
        let graph = rig.device.capture(|capture| capture.stream().write_value(&word, 1))?;
        let (task, mut edit) = (&graph.tasks()?[0], graph.edit());
        let elsewhere = edit.write_value(task, &rig.runtime.device(1)?.zeroed(1)?, 2);
        assert!(matches!(elsewhere, Err(Error::WrongDevice { .. })));
        for _ in 0..3 {
            edit.write_value(task, &rig.device.zeroed(1)?, 2)?;
            assert_eq!(rig.emulator.live().device_allocations, 2);
        }
        drop(edit);
        assert_eq!(rig.emulator.live().device_allocations, 1);
        rig.device.stream()?.replay(&graph)?;
        assert_eq!(word.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn value_task_of_other_code_cannot_be_edited() {
    on_a2(|rig| {
        let word = rig.device.zeroed::<u64>(1)?;
        let graph = rig.device.capture(|capture| {
            let (address, stream) = (word.as_raw().cast(), capture.stream().as_raw());
            // SAFETY: the word outlives the graph, which never runs.
            unsafe { foreign!(rig, aclrtValueWrite(address, 1, 0, stream)) };
            Ok(())
        })?;
        let mut edit = graph.edit();
        edit.disable_value_write(&graph.tasks()?[0])?;
        assert_refused(edit.apply(), "other code");
        Ok(())
    });
}
