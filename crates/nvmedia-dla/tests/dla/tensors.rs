//! Engines, tensors and tasks.

use std::thread;
use std::time::Duration;

use nvmedia_dla::{Error, MediaStatus, Result};
use nvmedia_dla_emu::{Emulator, Failure, loadable};

use crate::support::{LONG, NOW, Rig, assert_clean, assert_refused};

#[test]
fn task_takes_several_inputs_and_outputs() -> Result<()> {
    let mut engine = Emulator::new().runtime()?.engine(1, &loadable(2, 2, 3))?;
    let descriptor = &engine.outputs()[1];
    assert_eq!(descriptor.name(), "outputs[1]");
    assert_eq!((descriptor.shape(), descriptor.bits_per_element()), ([1, 1, 1, 3], 8));
    let input = engine.alloc_input(0)?;
    let outputs = [engine.alloc_output(0)?, engine.alloc_output(1)?];
    assert_eq!(input.read(NOW)?, [0; 3]);
    input.write(&[1, 2, 3], NOW)?;
    engine.submit(&[&input, &input], &outputs.each_ref())?;
    for output in outputs.iter().rev() {
        assert_eq!(output.read(LONG)?, [3, 5, 7]);
    }
    Ok(())
}

#[test]
fn host_access_waits_for_work_that_uses_the_tensor() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.input.write(&[1; 4], NOW)?;
    let mut signaler = rig.submit_gated()?;
    assert_eq!(rig.input.write(&[9; 4], NOW), Err(Error::Timeout(NOW)));
    assert_eq!(rig.output.read(NOW), Err(Error::Timeout(NOW)));
    assert_eq!(rig.output.status(NOW), Err(Error::Timeout(NOW)));
    signaler.signal()?;
    rig.input.write(&[9; 4], LONG)?;
    assert_eq!(rig.output.read(NOW)?, [2; 4]);
    Ok(())
}

#[test]
fn host_access_waits_for_a_reader_on_another_engine() -> Result<()> {
    let mut rig = Rig::new()?;
    let shared = rig.runtime.engine(1, &loadable(1, 1, 4))?.alloc_output(0)?;
    rig.engine.register_input(&shared)?;
    rig.input = shared;
    let signaler = rig.submit_gated()?;
    assert_eq!(rig.input.write(&[9; 4], NOW), Err(Error::Timeout(NOW)));
    drop(signaler);
    rig.input.write(&[9; 4], LONG)?;
    assert_eq!(rig.output.read(NOW)?, [1; 4]);
    Ok(())
}

#[test]
fn blocked_reader_lets_a_submit_through_and_waits_for_it_too() -> Result<()> {
    let mut rig = Rig::new()?;
    let mut signaler = rig.submit_gated()?;
    let output = rig.output.clone();
    let reader = thread::spawn(move || output.read(Duration::MAX));
    rig.emulator.wait_until_blocked(1);
    rig.engine.submit(&[&rig.output], &[&rig.output])?;
    signaler.signal()?;
    assert_eq!(reader.join().unwrap()?, [2; 4]);
    assert_eq!(rig.emulator.faults(), [""; 0]);
    Ok(())
}

#[test]
fn engines_that_no_fence_orders_give_stale_data() -> Result<()> {
    let mut rig = Rig::new()?;
    let mut second = rig.runtime.engine(1, &loadable(1, 1, 4))?;
    second.register_input(&rig.output)?;
    let result = second.alloc_output(0)?;
    rig.submit()?;
    second.submit(&[&rig.output], &[&result])?;
    assert_eq!(result.read(LONG)?, [1; 4], "in order, it would be 2");
    Ok(())
}

#[test]
fn failed_task_ends_its_fence_and_shows_in_its_output() -> Result<()> {
    let mut rig = Rig::new()?;
    assert_refused(rig.output.status(NOW), "submitted task");
    rig.set_eof()?;
    rig.emulator.fail_next_task();
    rig.submit()?;
    rig.engine.eof_fence()?.wait(LONG)?;
    let failure = Error::TaskFailed(MediaStatus::ERROR);
    assert_eq!(rig.output.status(NOW), Err(failure.clone()));
    assert_eq!(rig.output.read(NOW), Err(failure));
    rig.submit()?;
    assert_eq!(rig.output.read(LONG)?, [1; 4]);
    rig.engine.close()
}

#[test]
fn failed_submit_may_be_running_and_has_no_fence() -> Result<()> {
    let mut rig = Rig::new()?;
    rig.set_eof()?;
    rig.submit()?;
    rig.output.status(LONG)?;
    rig.emulator.set_paused(true);
    rig.emulator.fail_call(rig.emulator.calls().len(), Failure::AfterEffect);
    assert_refused(rig.submit(), "NvMediaDlaSubmit failed with NVMEDIA_STATUS_ERROR");
    assert_refused(rig.engine.eof_fence(), "has succeeded");
    assert_eq!(rig.input.write(&[0; 4], NOW), Err(Error::Timeout(NOW)));
    rig.emulator.set_paused(false);
    rig.engine.close()
}

#[test]
fn unsuitable_tensors_are_refused() -> Result<()> {
    let Rig { runtime, mut engine, input, output, .. } = Rig::new()?;
    let mut other = runtime.engine(1, &loadable(1, 1, 5))?;
    let foreign = other.alloc_output(0)?;
    assert_refused(engine.alloc_input(1), "no input 1");
    assert_refused(input.write(&[0; 5], NOW), "holds 4 bytes, got 5");
    assert_refused(engine.submit(&[], &[&output]), "takes 1 input(s), got 0");
    assert_refused(engine.submit(&[&foreign], &[&output]), "input 0 is not registered");
    engine.register_input(&foreign)?;
    assert_refused(engine.register_input(&foreign), "already registered");
    assert_refused(engine.submit(&[&input], &[&foreign]), "output 0 belongs to another engine");
    assert_refused(engine.submit(&[&foreign], &[&output]), "does not match");
    engine.submit(&[&input], &[&output])
}

#[test]
fn task_timeout_has_limits() -> Result<()> {
    let mut rig = Rig::new()?;
    for timeout in [NOW, Duration::from_millis(1_000_001), Duration::MAX] {
        assert_refused(rig.engine.set_task_timeout(timeout), "1 ms to 1,000 s");
    }
    rig.engine.set_task_timeout(Duration::from_secs(1000))?;
    rig.submit()
}

#[test]
fn engine_that_cannot_open_leaves_nothing_behind() -> Result<()> {
    let emulator = Emulator::new();
    let runtime = emulator.runtime()?;
    assert_refused(runtime.engine(2, &loadable(1, 1, 4)), "no DLA 2");
    assert_refused(runtime.engine(0, &[]), "empty");
    assert_refused(runtime.engine(0, b"text"), "NvMediaDlaAppendLoadable");
    assert_refused(runtime.engine(0, &loadable(1, 0, 4)), "no output");
    drop(runtime);
    assert_clean(&emulator);
    Ok(())
}
