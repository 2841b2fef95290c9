//! Compiles a small Ascend C kernel, launches it, and reads its result.

use aclrt::{Feature, Result, Runtime, Source};

const SOURCE: &str = r#"
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __vector__ void squares(GM_ADDR address, uint32_t len)
{
    GlobalTensor<uint32_t> out;
    out.SetGlobalBuffer(reinterpret_cast<__gm__ uint32_t*>(address), len);
    for (uint32_t i = 0; i < len; i++) {
        out.SetValue(i, i * i);
    }
    // SetValue writes to the core's cache. This writes the cache to device memory.
    DataCacheCleanAndInvalid<uint32_t, CacheLine::ENTIRE_DATA_CACHE>(out);
}
"#;

fn main() -> Result<()> {
    // CANN if it is installed, and otherwise the emulator.
    let runtime = aclrt_emu::runtime()?;
    if aclrt_emu::host_compiler().is_err() {
        register_stand_in();
    }
    if runtime.device(0)?.supports(Feature::RuntimeCompilation) {
        let squares = run(&runtime)?;
        println!("{runtime} computed {squares:?}");
        assert_eq!(squares, [0, 1, 4, 9]);
    } else {
        println!("skipped: this product or installation has no run-time compiler");
    }
    runtime.shutdown()
}

/// Gives the first four squares.
pub fn run(runtime: &Runtime) -> Result<Vec<u32>> {
    let device = runtime.device(0)?;
    let compiled = device.compile(&Source::new("squares.asc", SOURCE))?;
    let kernel = compiled.load(&device)?.kernel("squares")?;

    let (stream, out) = (device.stream()?, device.buffer::<u32>(4)?);
    // SAFETY: `squares` takes a `u32` buffer and a `u32` length, and stays within that length.
    unsafe { stream.launch(&kernel, 1, (&out, 4u32)) }?;
    out.to_vec() // waits for the kernel
}

/// The kernel in Rust, for an emulator that has no C++ compiler to build the source with.
pub fn register_stand_in() {
    aclrt_emu::register_kernel("squares", &[8, 4], |call| {
        let squares: Vec<u32> = (0..call.arg::<u32>(1)?).map(|i| i * i).collect();
        call.write(call.address(0)?, &squares)
    });
}
