//! What a graph keeps, and refuses, when an update or a replay goes wrong on the device.

use aclrt::ops::{self, Tensor};
use aclrt::{Error, ErrorCode, EventFlags, RecordFlag, Stream};
use aclrt_emu::{Emulator, Product, Release};

use super::on_a2;
use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::{Chain, assert_poisoned};

const FAULT: ErrorCode = ErrorCode::new(507_001);

#[test]
fn update_that_fails_on_the_device_poisons_the_graph_and_frees_nothing() {
    for with_replay in [false, true] {
        on_a2(|rig| {
            let (device, kernels, stream) = (&rig.device, rig.kernels(), rig.device.stream()?);
            let (one, old, new) =
                (device.buffer_from(&[1.0])?, stream.scratch(1)?, device.zeroed(1)?);
            let (graph, group) = device.capture_with(|capture| {
                capture
                    .task_group(capture.stream(), |stream| kernels.scale(stream, &one, &old, 1.0))
            })?;
            drop(old);
            stream.replay(&graph)?;
            stream.synchronize()?;
            let pause = rig.emulator.pause_all();
            let rewrite = |update: &mut aclrt::Update<'_>| {
                update.group(group, |stream| {
                    rig.emulator.fail_next_task(stream.as_raw(), FAULT.get());
                    kernels.scale(stream, &one, &new, 2.0)
                })
            };
            match with_replay {
                true => stream.replay_with(&graph, rewrite)?,
                false => graph.update(rewrite).and_then(|()| stream.replay(&graph))?,
            }
            let bystander = device.stream()?.scratch::<f32>(1)?;
            bystander.fill(7.0)?;
            drop(pause);
            assert!(stream.synchronize().is_err());
            assert_poisoned(stream.replay(&graph));
            assert_eq!(bystander.to_vec()?, [7.0]);
            _ = device.synchronize();
            assert_eq!(
                device.pool().usage().in_use,
                2 * 512,
                "the old buffer went back to the pool"
            );
            Ok(())
        });
    }
}

#[test]
fn old_resources_go_once_the_update_is_known_to_have_worked() {
    on_a2(|rig| {
        let (device, kernels, stream) = (&rig.device, rig.kernels(), rig.device.stream()?);
        let work =
            |stream: &Stream| device.zeroed(1).and_then(|x| kernels.scale(stream, &x, &x, 1.0));
        let (graph, group) =
            device.capture_with(|capture| capture.task_group(capture.stream(), work))?;
        let pause = rig.emulator.pause_all();
        graph.update(|update| update.group(group, work))?;
        assert_eq!(rig.emulator.live().device_allocations, 2);
        drop(pause);
        device.synchronize()?;
        assert_eq!(rig.emulator.live().device_allocations, 1);

        // A failure after that is none of the graph's business.
        rig.emulator.fail_next_task(stream.as_raw(), FAULT.get());
        work(&stream)?;
        assert!(stream.synchronize().is_err());
        stream.replay_with(&graph, |update| update.group(group, work))?;
        stream.synchronize()?;
        assert_eq!(rig.emulator.live().device_allocations, 1);
        Ok(())
    });
}

#[test]
fn failed_replay_poisons_its_graph_whichever_call_meets_the_failure() {
    on_a2(|rig| {
        let (stream, x) = (rig.device.stream()?, rig.device.zeroed::<u8>(1)?);
        let graph = rig.device.capture(|capture| capture.stream().fill(&x, 1))?;
        rig.emulator.fail_any_task(FAULT.get());
        stream.replay(&graph)?;
        rig.emulator.wait_until_idle();
        assert!(stream.query().is_err());
        assert_poisoned(stream.replay(&graph));
        assert_eq!(stream.synchronize().unwrap_err().code(), Some(ErrorCode::MODEL_EXECUTE));
        assert_poisoned(stream.replay(&graph));
        Ok(())
    });
}

#[test]
fn graph_that_fails_before_its_external_record_holds_up_nobody() {
    on_a2(|rig| {
        let (device, x) = (&rig.device, rig.device.zeroed::<u8>(1)?);
        let (producer, consumer, done) =
            (device.stream()?, device.stream()?, device.event(EventFlags::SYNC)?);
        let graph = device.capture(|capture| {
            capture.stream().fill(&x, 1)?;
            capture.stream().record_with(&done, RecordFlag::External)
        })?;
        let pause = rig.emulator.pause(producer.as_raw());
        producer.replay(&graph)?;
        consumer.wait(&done)?;
        rig.emulator.fail_any_task(FAULT.get());
        drop(pause);
        assert!(consumer.synchronize().is_err() && producer.synchronize().is_err());
        Ok(())
    });
}

#[test]
fn leaked_graph_keeps_its_code() -> Outcome {
    let rig = Rig::new();
    let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
    let done = rig.device.event(EventFlags::SYNC)?;
    stream.replay(&chain.graph)?;
    stream.record(&done)?;
    stream.wait_notify(&rig.device.notify()?)?;
    chain.graph.update(|update| chain.set_both(update, 2.0, 2.0))?;
    done.synchronize()?;
    stream.abort()?;
    assert_poisoned(stream.replay(&chain.graph));
    let Rig { emulator, runtime, device } = rig;
    drop((chain, stream, done, device));
    _ = runtime.shutdown();
    assert_eq!(
        (emulator.calls_to("aclmdlRIDestroy"), emulator.calls_to("aclrtBinaryUnLoad")),
        (0, 0)
    );
    Ok(())
}

#[test]
fn edit_that_undoes_an_operators_rewrite_asks_for_it_again() {
    on_a2(|rig| {
        let (device, stream, word) = (&rig.device, rig.device.stream()?, rig.device.zeroed(1)?);
        let tensor = |value: f32| Tensor::new(&device.buffer_from(&[value])?, &[1]);
        let (x, out) = (tensor(100.0)?, device.zeroed::<f32>(1)?);
        let (graph, group) = device.capture_with(|capture| {
            capture.stream().write_value(&word, 1)?;
            capture.task_group(capture.stream(), |stream| ops::silu(stream, &x, &tensor(0.0)?))
        })?;
        let rewrite = |update: &mut aclrt::Update<'_>| {
            update.group(group, |stream| ops::silu(stream, &x, &Tensor::new(&out, &[1])?))
        };
        stream.replay_with(&graph, rewrite)?;
        let mut edit = graph.edit();
        edit.disable_value_write(&graph.tasks()?[0])?;
        edit.apply()?;
        assert_refused(stream.replay(&graph), "rewrite these groups again");
        out.fill(0.0)?;
        stream.replay_with(&graph, rewrite)?;
        assert_eq!(out.to_vec()?, [100.0]);
        Ok(stream.replay(&graph)?)
    });
}

#[test]
fn cann_8_5_holds_a_limited_number_of_rewrites_before_the_first_replay() {
    emulate(Emulator::builder().release(Release::V8_5), |rig| {
        let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
        let rewrite = |update: &mut aclrt::Update<'_>| chain.set_both(update, 2.0, 3.0);
        (0..128).try_for_each(|_| chain.graph.update(rewrite))?;
        assert!(matches!(chain.graph.update(rewrite), Err(Error::Unsupported { .. })));
        stream.replay_with(&chain.graph, rewrite)?;
        assert_eq!(chain.out()?, 6.0);
        Ok(())
    });
}

#[test]
fn device_that_runs_past_a_failed_update_keeps_the_old_resources() {
    emulate(Emulator::builder().product(Product::AtlasInference), |rig| {
        let (device, stream) = (&rig.device, rig.device.stream()?);
        let x = Tensor::new(&device.buffer_from(&[1f32])?, &[1])?;
        let work =
            |stream: &Stream| ops::silu(stream, &x, &Tensor::new(&device.zeroed::<f32>(1)?, &[1])?);
        let (graph, group) =
            device.capture_with(|capture| capture.task_group(capture.stream(), work))?;
        let step = |fails: bool| {
            stream.replay_with(&graph, |update| {
                update.group(group, |stream| {
                    fails.then(|| rig.emulator.fail_next_task(stream.as_raw(), FAULT.get()));
                    work(stream)
                })
            })?;
            stream.synchronize()
        };
        (0..3).try_for_each(|_| step(false))?;
        let before = rig.emulator.live().device_allocations;
        _ = step(true);
        assert_eq!(rig.emulator.live().device_allocations, before);
        assert!(stream.replay(&graph).is_err());
        assert_poisoned(stream.replay(&graph));
        assert_eq!(rig.emulator.live().device_allocations, before);
        _ = device.synchronize();
        Ok(())
    });
}

#[test]
fn graph_with_held_rewrites_can_be_dropped_in_a_callback() {
    emulate(Emulator::builder().release(Release::V8_5), |rig| {
        let (chain, stream) = (Chain::new(&rig.device, rig.kernels())?, rig.device.stream()?);
        chain.graph.update(|update| chain.set_both(update, 2.0, 3.0))?;
        let mut graph = Some(chain.graph);
        stream.callback(move || drop(graph.take()))?;
        rig.emulator.wait_until_idle();
        rig.device.synchronize()?;
        assert_eq!(rig.emulator.live().graphs, 0);
        Ok(())
    });
}
