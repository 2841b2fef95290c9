//! Captures two copies as a graph, and replays the graph with new input each time.

use aclrt::{Feature, Result, Runtime};

fn main() -> Result<()> {
    // CANN if it is installed, and otherwise the emulator.
    let runtime = aclrt_emu::runtime()?;
    if runtime.device(0)?.supports(Feature::Capture) {
        let outputs = run(&runtime)?;
        println!("three replays on {runtime} gave {outputs:?}");
        assert_eq!(outputs, [10, 20, 30]);
    } else {
        println!("skipped: this product or CANN release has no graphs");
    }
    runtime.shutdown()
}

/// Gives the output of each replay.
pub fn run(runtime: &Runtime) -> Result<Vec<u32>> {
    let device = runtime.device(0)?;
    let (input, output) = (device.pinned_zeroed::<u32>(1)?, device.pinned_zeroed::<u32>(1)?);
    let x = device.buffer::<u32>(1)?;

    // Nothing runs during the capture.
    let graph = device.capture(|capture| {
        capture.stream().upload(&input, &x)?;
        capture.stream().download(&x, &output)
    })?;

    let (stream, mut outputs) = (device.stream()?, Vec::new());
    for value in [10, 20, 30] {
        input.write()?[0] = value;
        stream.replay(&graph)?;
        outputs.push(output.read()?[0]); // waits for the replay
    }
    Ok(outputs)
}
