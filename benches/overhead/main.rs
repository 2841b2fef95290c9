//! The host's cost per call, beside cudarc's and the bare C calls', over libraries that do nothing.
//!
//! `docs/performance.md` has the method and the figures.

#[path = "../../tests/common/heap.rs"]
mod heap;
mod measure;
mod memory;
mod models;
mod null;
mod operators;
mod peer;
mod scaling;

use aclrt::{Device, DeviceBuffer, Kernel, Runtime, Stream};

use self::null::NullLibrary;

const IGNORE_EMULATOR: bool = false;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A device of the runtime that does nothing.
struct Bench {
    library: NullLibrary,
    runtime: Runtime,
    device: Device,
    kernel: Kernel,
}

impl Bench {
    fn buffers(&self, count: usize) -> aclrt::Result<Vec<DeviceBuffer<f32>>> {
        (0..count).map(|_| self.device.buffer(8)).collect()
    }

    fn streams(&self, count: usize) -> aclrt::Result<Vec<Stream>> {
        (0..count).map(|_| self.device.stream()).collect()
    }

    #[inline(always)]
    fn launch(&self, stream: &Stream, [x, y, z]: [&DeviceBuffer<f32>; 3]) -> aclrt::Result<()> {
        // SAFETY: the runtime runs nothing.
        unsafe { stream.launch(&self.kernel, 1, (x, y, z, 8u32)) }
    }
}

/// Prints how a ratio stands against the most that it may be.
fn verdict(ratio: f64, most: f64) -> String {
    format!("{ratio:.2} ({} {most})", if ratio <= most { "within" } else { "OVER" })
}

fn main() -> Outcome {
    let library = NullLibrary::build("null_acl.c", "libnull_acl.so")?;
    let runtime = Runtime::load_from(&library.path)?;
    let device = runtime.device(0)?;
    // Any ELF file will do.
    let kernel = device.load_binary(&std::fs::read(&library.path)?)?.kernel("add")?;
    let bench = Bench { library, runtime, device, kernel };
    peer::compare(&bench)?;
    operators::report(&bench)?;
    memory::report(&bench)?;
    models::report(&bench)?;
    scaling::report(&bench)
}
