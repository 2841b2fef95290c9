//! What needs stand-ins or the emulator's controls. Stand-ins are shared by the whole process, so
//! each test names its own.

mod arguments;
mod attributes;
mod compiling;
mod functions;
mod lifetimes;
mod names;
mod reloading;

use std::sync::mpsc;

use aclrt::{Device, Kernel};
use aclrt_emu::{KernelCall, KernelResult};

/// Loads the stand-in that is registered as `name`.
fn load(device: &Device, name: &str) -> aclrt::Result<Kernel> {
    device.load_binary(&aclrt_emu::image())?.kernel(name)
}

/// Registers `kernel` with a body that reports what `observe` sees in each run.
fn spy<T: Send + 'static>(
    kernel: aclrt_emu::Kernel,
    observe: impl Fn(&KernelCall) -> KernelResult<T> + Send + Sync + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    kernel.register(move |call| Ok(sender.send(observe(call)?).map_err(|_| "nobody listens")?));
    receiver
}

/// Like [`spy`], for the bytes of the first `count` arguments.
fn spy_on_arguments(kernel: aclrt_emu::Kernel, count: usize) -> mpsc::Receiver<Vec<Vec<u8>>> {
    spy(kernel, move |call| {
        let bytes = |index| Ok(call.arg_bytes(index)?.to_vec());
        (0..count).map(bytes).collect()
    })
}
