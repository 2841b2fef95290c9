//! 1,000 frames through CPU → DLA 0 → DLA 1 → CPU, ordered only by fences.
//!
//! Without arguments it runs on the emulator, whose network adds one to each byte. Given the path
//! of a TensorRT loadable that copies its one input to its one output, it runs on the DLAs.

use std::error::Error;
use std::time::Duration;
use std::{env, fs};

use nvmedia_dla::{Role, Runtime, SyncObjType};

const FRAMES: usize = 1000;
const TIMEOUT: Duration = Duration::from_secs(5);

fn main() -> Result<(), Box<dyn Error>> {
    let (target, runtime, loadable, increment) = match env::args_os().nth(1) {
        Some(path) => {
            let loadable =
                fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            ("the DLAs", Runtime::load()?, loadable, 0)
        }
        None => {
            let runtime = nvmedia_dla_emu::Emulator::new().runtime()?;
            ("the emulator", runtime, nvmedia_dla_emu::loadable(1, 1, 256), 1)
        }
    };
    run(&runtime, &loadable, increment, FRAMES)?;
    println!("{FRAMES} frames correct on {target} (version {})", runtime.version());
    Ok(())
}

/// Runs the pipeline with a loadable that adds `increment` to each byte.
pub fn run(
    runtime: &Runtime,
    loadable: &[u8],
    increment: u8,
    frames: usize,
) -> nvmedia_dla::Result<()> {
    let module = runtime.sync_module()?;
    let mut first = runtime.engine(0, loadable)?;
    let mut second = runtime.engine(1, loadable)?;

    let input = first.alloc_input(0)?;
    let middle = first.alloc_output(0)?;
    second.register_input(&middle)?;
    let output = second.alloc_output(0)?;

    // One object for each arrow, made to suit its signaler and its waiter.
    let link = |signaler, waiter| module.reconcile(&[&signaler, &waiter])?.alloc();
    let start = link(module.cpu_attrs(Role::Signaler)?, first.sync_attrs(&module, Role::Waiter)?)?;
    let handover = link(
        first.sync_attrs(&module, Role::Signaler)?,
        second.sync_attrs(&module, Role::Waiter)?,
    )?;
    let done = link(second.sync_attrs(&module, Role::Signaler)?, module.cpu_attrs(Role::Waiter)?)?;
    for (engine, before, after) in
        [(&mut first, &start, &handover), (&mut second, &handover, &done)]
    {
        engine.register(before, SyncObjType::Pre)?;
        engine.register(after, SyncObjType::Eof)?;
        engine.set_eof_object(after)?;
    }
    let mut signaler = start.cpu_signaler()?;

    for frame in 0..frames {
        // Bytes below 64 are finite numbers in every element type.
        let bytes: Vec<_> = (0..input.byte_len()).map(|at| ((frame + at) % 61) as u8).collect();
        input.write(&bytes, TIMEOUT)?;

        first.insert_pre_fence(&signaler.next_fence()?)?;
        first.submit(&[&input], &[&middle])?;
        second.insert_pre_fence(&first.eof_fence()?)?;
        second.submit(&[&middle], &[&output])?;
        signaler.signal()?;
        second.eof_fence()?.wait(TIMEOUT)?;

        // Zero timeouts: the fence has done all the waiting.
        middle.status(Duration::ZERO)?;
        let expected: Vec<_> = bytes.iter().map(|byte| byte + 2 * increment).collect();
        assert_eq!(output.read(Duration::ZERO)?, expected, "frame {frame}");
    }
    first.close()?;
    second.close()
}
