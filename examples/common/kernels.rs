//! The examples' kernels: Ascend C in `kernels.asc` for a device, and stand-ins for the emulator.

use aclrt::{Device, DeviceBuffer, Kernel, Result, Stream};

const BLOCKS: u32 = 8;

/// Element-wise arithmetic on `f32`, with the launches wrapped so that they are safe to call.
pub struct Kernels {
    pub add: Kernel,
    pub scale: Kernel,
}

impl Kernels {
    /// `None`, with a note, where the kernels cannot be compiled.
    pub fn load(device: &Device) -> Result<Option<Self>> {
        register_stand_ins();
        let binary = device.load_binary(&aclrt_emu::image())?;
        Ok(Some(Self {
            add: binary.kernel("add")?,
            scale: binary.kernel("scale")?,
        }))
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
