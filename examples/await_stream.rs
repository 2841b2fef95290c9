//! Awaits device work from async code, and hands results to a host callback.
//!
//! `pollster` is the executor here. Any other works the same.

pub mod common;

use std::process::ExitCode;
use std::sync::mpsc;

use aclrt::{Device, EventFlags, Runtime};
use common::Outcome;

const ROUNDS: usize = 20;
const LEN: usize = 1024;

fn main() -> ExitCode {
    common::main(|runtime| run(runtime, ROUNDS))
}

/// Runs the example for this many rounds.
pub fn run(runtime: &Runtime, rounds: usize) -> Outcome {
    let device = runtime.device(0)?;
    pollster::block_on(serve(&device, rounds))?;
    pollster::block_on(stream_tokens(&device, rounds))
}

/// Echoes each request through the device.
async fn serve(device: &Device, requests: usize) -> Outcome {
    let (stream, uploaded) = (device.stream()?, device.event(EventFlags::SYNC)?);
    let (input, output) = (device.pinned_zeroed(LEN)?, device.pinned_zeroed(LEN)?);
    let staged = device.buffer::<usize>(LEN)?;
    for request in 0..requests {
        stream.upload(&input, &staged)?;
        stream.record(&uploaded)?;
        stream.download(&staged, &output)?;

        // The input is free again once it is uploaded, whatever is queued behind that.
        uploaded.completion().await?;
        input.write()?.fill(request + 1);

        // Nothing is queued behind this future, so it also reports a failed task.
        stream.completion().await?;
        common::check("echo", &output.read()?, &[request; LEN])?;
    }
    println!("awaited {requests} requests");
    Ok(())
}

/// Lets the stream itself deliver each token as soon as it is on the host.
async fn stream_tokens(device: &Device, count: usize) -> Outcome {
    let stream = device.stream()?;
    let tokens: Vec<_> = (100..100 + count).collect();
    let generated = device.buffer_from(&tokens)?;
    let (sender, receiver) = mpsc::channel();
    for step in 0..count {
        // A buffer of its own, since a callback cannot borrow what later work will overwrite.
        let (token, sender) = (device.pinned_zeroed(1)?, sender.clone());
        stream.download(&generated.slice(step..=step)?, &token)?;
        stream.callback(move || _ = sender.send(token.read().map(|token| token[0])))?;
    }
    stream.completion().await?;
    let delivered = receiver.try_iter().collect::<Result<Vec<_>, _>>()?;
    common::check("tokens", &delivered, &tokens)?;
    println!("callbacks delivered {count} tokens");
    Ok(())
}
