use aclrt::{Device, DeviceBuffer, Error, Kernel, Result, Runtime, Source, Stream};

const TILE: usize = 256;

const SOURCE: &str = r#"
#include "kernel_operator.h"
using namespace AscendC;

extern "C" __global__ __vector__ void scale(GM_ADDR address, float factor)
{
    GlobalTensor<float> x;
    x.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(address) + GetBlockIdx() * TILE, TILE);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 1, TILE * sizeof(float));
    pipe.InitBuffer(outputs, 1, TILE * sizeof(float));

    LocalTensor<float> input = inputs.AllocTensor<float>();
    DataCopy(input, x, TILE);
    inputs.EnQue(input);

    input = inputs.DeQue<float>();
    LocalTensor<float> output = outputs.AllocTensor<float>();
    Muls(output, input, factor, TILE);
    outputs.EnQue(output);
    inputs.FreeTensor(input);

    output = outputs.DeQue<float>();
    DataCopy(x, output, TILE);
    outputs.FreeTensor(output);
}
"#;

pub struct Scale(Kernel);

impl Scale {
    pub fn new(device: &Device) -> Result<Self> {
        let source = Source::new("scale.asc", SOURCE).option(format!("-DTILE={TILE}"));
        Ok(Self(device.compile(&source)?.load(device)?.kernel("scale")?))
    }

    pub fn run(&self, stream: &Stream, x: &DeviceBuffer<f32>, factor: f32) -> Result<()> {
        let (blocks @ 1..=65_535, 0) = (x.len() / TILE, x.len() % TILE) else {
            return Err(Error::InvalidUse(format!("`x` must be 1 to 65,535 tiles of {TILE}")));
        };
        // SAFETY: `scale` takes an `f32` buffer and an `f32`. Each block touches one tile of `x`.
        unsafe { stream.launch(&self.0, blocks as u32, (x, factor)) }
    }
}

pub fn runtime() -> Result<Runtime> {
    if aclrt_emu::host_compiler().is_err() {
        aclrt_emu::register_kernel("scale", &[8, 4], |call| {
            let (factor, len) = (call.arg::<f32>(1)?, call.blocks() as usize * TILE);
            call.slice_mut::<f32>(call.address(0)?, len)?.iter_mut().for_each(|x| *x *= factor);
            Ok(())
        });
    }
    aclrt_emu::Emulator::new().runtime()
}

#[test]
fn scales_every_tile() -> Result<()> {
    let device = runtime()?.device(0)?;
    let (stream, scale) = (device.stream()?, Scale::new(&device)?);
    let values: Vec<f32> = (0..3 * TILE).map(|index| index as f32).collect();
    let x = device.buffer_from(&values)?;

    scale.run(&stream, &x, 0.5)?;
    stream.synchronize()?;
    assert_eq!(x.to_vec()?, values.iter().map(|x| x * 0.5).collect::<Vec<_>>());
    assert!(scale.run(&stream, &x.slice(..100)?, 0.5).is_err());
    Ok(())
}
