//! Lifetimes, order, failures and cost.

use std::time::Duration;

use aclrt::model::{HostInput, Model};
use aclrt::{Error, ErrorCode};
use aclrt_emu::{Emulator, Fault};

use crate::common::{Outcome, Rig, assert_refused, emulate};
use crate::{heap, incrementing, load, run};

#[test]
fn a_dropped_model_and_its_buffers_outlive_the_run() {
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, incrementing(&[2]))?, rig.device.stream()?);
        let (x, y) = (rig.device.buffer_from(&[1.0, 2.0])?, rig.device.buffer(2)?);
        let pause = rig.emulator.pause(stream.as_raw());
        run(&model, &stream, &x, &y)?;
        assert_refused(stream.synchronize_timeout(Duration::ZERO), "last queued there: a model");
        drop((model, x));
        let live = rig.emulator.live();
        assert_eq!((live.models, live.device_allocations), (1, 2));
        drop(pause);
        stream.synchronize()?;
        assert_eq!((y.to_vec()?, rig.emulator.live().models), (vec![2.0, 3.0], 0));
        Ok(())
    });
}

#[test]
fn a_timeout_names_the_models_file() {
    emulate(Emulator::builder(), |rig| {
        let file = tempfile::NamedTempFile::with_suffix("net.om")?;
        std::fs::write(&file, incrementing(&[2]).to_bytes())?;
        let (model, stream) = (Model::load(&rig.device, &file)?, rig.device.stream()?);
        let _pause = rig.emulator.pause(stream.as_raw());
        run(&model, &stream, &rig.device.zeroed(2)?, &rig.device.buffer(2)?)?;
        let words = format!("last queued there: model `{}`", file.path().display());
        assert_refused(stream.synchronize_timeout(Duration::ZERO), &words);
        Ok(())
    });
}

#[test]
fn a_run_waits_for_the_models_last_run_on_another_stream() {
    emulate(Emulator::builder(), |rig| {
        let [model, other] = [(); 2].map(|()| load(&rig.device, incrementing(&[1])).unwrap());
        let [first, second, third] = [(); 3].map(|()| rig.device.stream().unwrap());
        let [x, a, b, c] = [(); 4].map(|()| rig.device.zeroed(1).unwrap());
        let pause = rig.emulator.pause(first.as_raw());
        run(&model, &first, &x, &a)?;
        drop(first);
        run(&model, &second, &x, &b)?;
        run(&other, &third, &x, &c)?;
        rig.emulator.wait_until_idle();
        assert_eq!((second.query()?, third.query()?), (false, true));
        drop(pause);
        assert_eq!(b.to_vec()?, [1.0]);
        Ok(())
    });
}

#[test]
fn a_call_that_fails_after_queueing_still_orders_and_keeps() {
    emulate(Emulator::builder(), |rig| {
        let model = load(&rig.device, incrementing(&[1]))?;
        let (first, second) = (rig.device.stream()?, rig.device.stream()?);
        let (x, y) = (rig.device.zeroed(1)?, rig.device.zeroed(1)?);
        let pause = rig.emulator.pause(first.as_raw());
        rig.emulator.inject(Fault::call("aclmdlExecuteAsync", 545_000).after_effect());
        assert_refused(run(&model, &first, &x, &y), "545000");
        run(&model, &second, &y, &x)?;
        drop((model, y, pause));
        assert_eq!(x.to_vec()?, [2.0]);
        Ok(())
    });
}

#[test]
fn a_failed_run_gives_no_data_and_the_model_runs_again() {
    emulate(Emulator::builder(), |rig| {
        for dims in [[1], [-1]] {
            let (model, stream) = (load(&rig.device, incrementing(&dims))?, rig.device.stream()?);
            let x = [HostInput::from(&[1.0f32]).with_shape(&[1])];
            rig.emulator.fail_next_task(stream.as_raw(), ErrorCode::MODEL_EXECUTE.get());
            assert_refused(model.infer(&stream, &x), "507011");
            assert_eq!(model.infer(&stream, &x)?[0].to_vec::<f32>()?, [2.0]);
        }
        let (model, stream) = (load(&rig.device, incrementing(&[1]))?, rig.device.stream()?);
        let (x, y) = (rig.device.zeroed(1)?, rig.device.zeroed(1)?);
        rig.emulator.fail_next_task(stream.as_raw(), ErrorCode::MODEL_EXECUTE.get());
        run(&model, &stream, &x, &y)?;
        assert_refused(y.to_vec(), "507011");
        assert_refused(stream.synchronize(), "507011");
        Ok(())
    });
}

#[test]
fn a_dynamic_run_does_not_swallow_an_earlier_failure() {
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, incrementing(&[-1]))?, rig.device.stream()?);
        let [spoiled, x, y] = [(); 3].map(|()| rig.device.zeroed::<f32>(1).unwrap());
        rig.emulator.fail_next_task_without_callback(stream.as_raw(), 507_015);
        stream.copy(&x, &spoiled)?;
        let x = aclrt::model::Argument::from(&x).with_shape(&[1]);
        assert_refused(model.run(&stream, &[x], &[(&y).into()]), "507015");
        assert_refused(spoiled.to_vec(), "507015");
        Ok(())
    });
}

#[test]
fn a_refused_inference_still_reports_an_earlier_failure() {
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, incrementing(&[1]))?, rig.device.stream()?);
        let (x, y) = (rig.device.zeroed(1)?, rig.device.zeroed(1)?);
        rig.emulator.fail_next_task(stream.as_raw(), ErrorCode::MODEL_EXECUTE.get());
        run(&model, &stream, &x, &y)?;
        rig.emulator.inject(Fault::call("aclmdlExecuteAsync", 545_000));
        assert_refused(model.infer(&stream, &[(&[1.0f32]).into()]), "507011");
        Ok(())
    });
}

#[test]
fn an_abort_during_a_run_frees_nothing() -> Outcome {
    let rig = Rig::new();
    let (model, stream) = (load(&rig.device, incrementing(&[1]))?, rig.device.stream()?);
    let x = rig.device.zeroed(1)?;
    let _pause = rig.emulator.pause(stream.as_raw());
    run(&model, &stream, &x, &x)?;
    _ = stream.abort();
    let next = run(&model, &rig.device.stream()?, &x, &x);
    assert!(matches!(next, Err(Error::Poisoned { .. })), "{next:?}");
    drop((model, stream, x));
    let live = rig.emulator.live();
    assert_eq!((live.models, live.device_allocations), (1, 1));
    Ok(())
}

#[test]
fn another_devices_stream_or_buffer_is_refused() {
    emulate(Emulator::builder(), |rig| {
        let (model, other) = (load(&rig.device, incrementing(&[1]))?, rig.runtime.device(1)?);
        let (near, far) = (rig.device.zeroed(1)?, other.zeroed(1)?);
        for (device, x, y) in [(&other, &far, &far), (&rig.device, &near, &far)] {
            let outcome = run(&model, &device.stream()?, x, y);
            assert!(matches!(outcome, Err(Error::WrongDevice { .. })), "{outcome:?}");
        }
        // The thread's context is now that of the other device.
        Ok(run(&model, &rig.device.stream()?, &near, &near)?)
    });
}

#[test]
fn a_warm_run_allocates_nothing() {
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, incrementing(&[1]))?, rig.device.stream()?);
        let (x, y) = (rig.device.zeroed(1)?, rig.device.zeroed(1)?);
        let infer = || model.infer(&stream, &[(&[1.0f32]).into()]);
        infer()?;
        run(&model, &stream, &x, &y)?;
        let (calls, allocations) = (rig.emulator.calls(), heap::allocations());
        run(&model, &stream, &y, &x)?;
        // The context check and the run. The emulator does not count the updates of data buffers.
        assert_eq!((rig.emulator.calls() - calls, heap::allocations() - allocations), (2, 0));
        let before = rig.emulator.calls_to("aclrtMalloc");
        (0..5).try_for_each(|_| infer().map(drop))?;
        assert_eq!(rig.emulator.calls_to("aclrtMalloc"), before);
        Ok(())
    });
}

#[test]
fn a_load_that_runs_out_of_memory_empties_the_pool_and_tries_again() {
    emulate(Emulator::builder(), |rig| {
        drop(rig.device.stream()?.scratch::<u8>(4096)?);
        rig.emulator.inject(Fault::call("aclmdlLoadFromMem", 245_000));
        load(&rig.device, incrementing(&[1]))?;
        assert_eq!(rig.device.pool().usage().cached, 0);
        Ok(())
    });
}
