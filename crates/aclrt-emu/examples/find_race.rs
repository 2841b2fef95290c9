//! A missing wait between two streams: the emulator reports it, and then accepts the fix.
//!
//! A device would give the right numbers nearly every time, so this always runs on the emulator.

use aclrt::{EventFlags, Result, Runtime};
use aclrt_emu::Emulator;

/// Uploads on one stream and copies on another.
pub fn upload_then_copy(runtime: &Runtime, with_wait: bool) -> Result<Vec<f32>> {
    let device = runtime.device(0)?;
    let (transfer, compute) = (device.stream()?, device.stream()?);
    let input = device.pinned_from(&[1.0f32; 256])?;
    let (x, y) = (device.zeroed::<f32>(256)?, device.zeroed::<f32>(256)?);

    let uploaded = device.event(EventFlags::SYNC)?;
    transfer.upload(&input, &x)?;
    transfer.record(&uploaded)?;
    if with_wait {
        compute.wait(&uploaded)?;
    }
    compute.copy(&x, &y)?;

    compute.synchronize()?;
    transfer.synchronize()?;
    y.to_vec()
}

fn main() -> Result<()> {
    let run = |with_wait| upload_then_copy(&Emulator::new().runtime()?, with_wait);
    let report = run(false).expect_err("the race is found whichever stream ran first");
    println!("Without the wait:\n  {report}");

    assert_eq!(run(true)?, [1.0; 256]);
    println!("With the wait: no finding, and the numbers are right.");
    Ok(())
}
