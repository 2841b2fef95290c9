//! Loads CANN, copies three numbers to a device, and reads them back.

use aclrt::sys::LoadError;
use aclrt::{Error, Result, Runtime};

fn main() -> Result<()> {
    let runtime = match Runtime::load() {
        // Without CANN, go on with the emulator.
        Err(Error::Load(LoadError::NotFound { .. })) => aclrt_emu::runtime()?,
        loaded => loaded?,
    };
    let values = run(&runtime)?;
    println!("{runtime} gave back {values:?}");
    assert_eq!(values, [1.0, 2.0, 3.0]);
    runtime.shutdown()
}

/// Gives the numbers after their trip through two device buffers.
pub fn run(runtime: &Runtime) -> Result<Vec<f32>> {
    let device = runtime.device(0)?;
    let stream = device.stream()?;
    let x = device.buffer_from(&[1.0f32, 2.0, 3.0])?;
    let y = device.buffer::<f32>(3)?;

    stream.copy(&x, &y)?; // only queues the copy
    drop(x); // its memory is freed after the copy has run
    y.to_vec() // waits for the copy
}
