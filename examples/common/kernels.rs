//! The examples' kernels: Ascend C in `kernels.asc`, and stand-ins that let the emulator do without
//! a C++ compiler.

use std::env;

use aclrt::sys::LoadError;
use aclrt::{Binary, Device, DeviceBuffer, Error, Kernel, Result, Source, Stream};

const BLOCKS: u32 = 8;

/// Names an object file with `add` and `scale`, to load instead of compiling them.
const OBJECT_VARIABLE: &str = "ACLRT_EXAMPLE_KERNELS";

/// Element-wise arithmetic on `f32`, with the launches wrapped so that they are safe to call.
#[derive(Debug)]
pub struct Kernels {
    /// Takes `(x, y, z, len: u32)`.
    pub add: Kernel,
    /// Takes `(x, y, factor: f32, len: u32)`.
    pub scale: Kernel,
}

impl Kernels {
    /// `None`, with a note, where the kernels cannot be compiled.
    pub fn load(device: &Device) -> Result<Option<Self>> {
        register_stand_ins();
        let Some(binary) = binary(device)? else {
            return Ok(None);
        };
        Ok(Some(Self { add: binary.kernel("add")?, scale: binary.kernel("scale")? }))
    }

    /// Queues `z = x + y` over the length of the shortest.
    pub fn add(
        &self,
        stream: &Stream,
        x: &DeviceBuffer<f32>,
        y: &DeviceBuffer<f32>,
        z: &DeviceBuffer<f32>,
    ) -> Result<()> {
        let len = clamp(x.len().min(y.len()).min(z.len()));
        // SAFETY: `add` takes three `f32` buffers and a `u32` length, and stays within that length.
        unsafe { stream.launch(&self.add, BLOCKS, (x, y, z, len)) }
    }

    /// Queues `y = factor * x` over the length of the shorter.
    pub fn scale(
        &self,
        stream: &Stream,
        x: &DeviceBuffer<f32>,
        y: &DeviceBuffer<f32>,
        factor: f32,
    ) -> Result<()> {
        let len = clamp(x.len().min(y.len()));
        // SAFETY: `scale` takes two `f32` buffers, an `f32` and a `u32` length, and stays within it.
        unsafe { stream.launch(&self.scale, BLOCKS, (x, y, factor, len)) }
    }
}

/// The Ascend C source of both kernels.
pub fn source() -> Source {
    Source::new("kernels.asc", include_str!("kernels.asc")).option("-O2")
}

/// Both kernels, compiled now or ahead of time. `None`, with a note, if neither is possible.
pub fn binary(device: &Device) -> Result<Option<Binary>> {
    if let Some(path) = env::var_os(OBJECT_VARIABLE).filter(|path| !path.is_empty()) {
        return device.load_binary_file(path).map(Some);
    }
    match device.compile(&source()) {
        Err(reason @ (Error::Unsupported { .. } | Error::Load(LoadError::NotFound { .. }))) => {
            // Only the emulator comes from no file, and its image serves every product.
            if device.library().path().is_none() {
                register_stand_ins();
                return device.load_binary(&aclrt_emu::image()).map(Some);
            }
            println!("skipped: set {OBJECT_VARIABLE} to a compiled object, since {reason}");
            Ok(None)
        }
        compiled => compiled?.load(device).map(Some),
    }
}

fn clamp(len: usize) -> u32 {
    len.try_into().unwrap_or(u32::MAX)
}

/// Tells the emulator what each kernel does. On a device this has no effect.
pub fn register_stand_ins() {
    aclrt_emu::register_kernel("add", &[8, 8, 8, 4], |call| {
        let len = call.arg::<u32>(3)? as usize;
        let x = call.read::<f32>(call.address(0)?, len)?;
        let y = call.read::<f32>(call.address(1)?, len)?;
        let sums: Vec<f32> = x.iter().zip(y).map(|(x, y)| x + y).collect();
        call.write(call.address(2)?, &sums)
    });
    aclrt_emu::register_kernel("scale", &[8, 8, 4, 4], |call| {
        let (factor, len) = (call.arg::<f32>(2)?, call.arg::<u32>(3)? as usize);
        let x = call.read::<f32>(call.address(0)?, len)?;
        let products: Vec<f32> = x.iter().map(|x| factor * x).collect();
        call.write(call.address(1)?, &products)
    });
}
