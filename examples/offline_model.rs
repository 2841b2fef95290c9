//! Runs a compiled model in a loop, in which uploads, runs and downloads overlap.
//!
//! ```text
//! offline_model                  a model that it makes, which only the emulator can run
//! offline_model FILE             an `.om` file, with zeros as its inputs
//! offline_model --describe FILE  prints the file's inputs and outputs
//! ```

pub mod common;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use aclrt::model::{Argument, DataType, Extent, Model, Port};
use aclrt::sys::ACL_FLOAT;
use aclrt::{DeviceBuffer, Event, EventFlags, PinnedBuffer, Runtime, bytemuck};
use common::{Outcome, check};

const FRAMES: usize = 32;
/// How many frames are under way at once: one on each stream.
const DEPTH: usize = 3;
/// For an output whose size the model does not limit.
const OUTPUT_ROOM: usize = 16 << 20;
const WIDTH: usize = 64;

const USAGE: &str = "usage: offline_model [[--describe] FILE.om]";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    match &arguments[..] {
        [] => common::main(|runtime| run(runtime, FRAMES)),
        [flag, file] | [file, flag] if flag == "--describe" => common::main(|runtime| {
            describe(&Model::load(&runtime.device(0)?, file)?);
            Ok(())
        }),
        [flag] if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            ExitCode::SUCCESS
        }
        [file] if !file.as_encoded_bytes().starts_with(b"--") => {
            common::main(|runtime| run_file(runtime, file.as_ref(), FRAMES))
        }
        _ => {
            eprintln!("{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn describe(model: &Model) {
    for (side, ports) in [("input", model.inputs()), ("output", model.outputs())] {
        ports.iter().for_each(|port| println!("{side} {port}"));
    }
    model.presets().iter().for_each(|preset| println!("preset {preset:?}"));
}

fn is_emulated(runtime: &Runtime) -> bool {
    runtime.library().path().is_none()
}

/// Makes a model that gives `2x + 1`, and checks each of its results.
pub fn run(runtime: &Runtime, frames: usize) -> Outcome {
    if !is_emulated(runtime) {
        println!("skipped: a device runs only what `atc` has compiled, so name an `.om` file");
        return Ok(());
    }
    let shape = [1, WIDTH as i64];
    let file = aclrt_emu::ModelFile::new("affine").input("x", ACL_FLOAT, &shape);
    let file = file.output("y", ACL_FLOAT, &shape).to_bytes();
    aclrt_emu::register_model("affine", |call| {
        let x = call.input::<f32>(0)?;
        call.output::<f32>(0)?.iter_mut().zip(x).for_each(|(y, x)| *y = 2.0 * x + 1.0);
        Ok(())
    });
    let model = Model::from_bytes(&runtime.device(0)?, &file)?;
    let fill = |frame, x: &mut [u8]| bytemuck::cast_slice_mut(x).fill(frame as f32);
    pipeline(&model, frames, fill, |frame, y| {
        check("y", bytemuck::cast_slice(y), &[2.0 * frame as f32 + 1.0; WIDTH])
    })
}

/// Runs any model, with its first preset or its smallest shapes.
pub fn run_file(runtime: &Runtime, path: &Path, frames: usize) -> Outcome {
    let mut model = Model::load(&runtime.device(0)?, path)?;
    if let Some(preset) = model.presets().first() {
        model = model.with_preset(preset)?;
    }
    if is_emulated(runtime) {
        println!("The emulator cannot run the model's kernels, so a stand-in gives zeros.");
        let shapes: Vec<_> = model.outputs().iter().map(small_shape).collect();
        aclrt_emu::register_model(&aclrt_emu::model_name(&fs::read(path)?)?, move |call| {
            for (index, shape) in shapes.iter().enumerate() {
                call.output_with_shape::<u8>(index, shape)?.fill(0);
            }
            Ok(())
        });
    }
    pipeline(&model, frames, |_, input| input.fill(0), |_, _| Ok(()))
}

fn small_shape(port: &Port) -> Vec<usize> {
    let small = |axis: &Extent| match *axis {
        Extent::Open { min, .. } => min.max(1),
        other => other.fixed().unwrap_or(1),
    };
    port.shape().map_or(vec![1], |axes| axes.iter().map(small).collect())
}

/// One input or output of one frame.
struct Tensor {
    data_type: DataType,
    shape: Vec<usize>,
    host: PinnedBuffer<u8>,
    device: DeviceBuffer<u8>,
}

impl Tensor {
    fn new(model: &Model, port: &Port, is_input: bool) -> Outcome<Self> {
        let (data_type, shape) = (port.data_type().unwrap_or(DataType::U8), small_shape(port));
        let bytes = match is_input && port.fixed_shape().is_none() && model.presets().is_empty() {
            true => (shape.iter().product::<usize>() * data_type.bits()).div_ceil(8),
            false => port.bytes().unwrap_or(OUTPUT_ROOM),
        };
        let (host, device) = (model.device().pinned_zeroed(bytes)?, model.device().zeroed(bytes)?);
        Ok(Self { data_type, shape, host, device })
    }

    fn argument(&self) -> Argument<'_> {
        Argument::from_bytes(&self.device, self.data_type).with_shape(&self.shape)
    }
}

/// What one frame needs while it is under way.
struct Slot {
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    uploaded: Event,
    computed: Event,
}

/// Lets `fill` write each input of each frame, and shows each output to `consume`.
fn pipeline(
    model: &Model,
    frames: usize,
    fill: impl Fn(usize, &mut [u8]),
    consume: impl Fn(usize, &[u8]) -> Outcome,
) -> Outcome {
    describe(model);
    let device = model.device();
    let (upload, compute, download) = (device.stream()?, device.stream()?, device.stream()?);
    let tensors = |ports: &[Port], is_input| {
        ports.iter().map(|port| Tensor::new(model, port, is_input)).collect::<Outcome<_>>()
    };
    let slot = |_| {
        let (inputs, outputs) = (tensors(model.inputs(), true)?, tensors(model.outputs(), false)?);
        let (uploaded, computed) =
            (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
        Ok(Slot { inputs, outputs, uploaded, computed })
    };
    let slots = (0..DEPTH.min(frames)).map(slot).collect::<Outcome<Vec<_>>>()?;

    let start = Instant::now();
    for frame in 0..frames + slots.len() {
        let Slot { inputs, outputs, uploaded, computed } = &slots[frame % slots.len()];
        // Reading waits for the slot's last frame, so its buffers are free afterwards.
        if let Some(earlier) = frame.checked_sub(slots.len()) {
            outputs.iter().try_for_each(|output| consume(earlier, &output.host.read()?))?;
        }
        if frame >= frames {
            continue;
        }
        for input in inputs {
            fill(frame, &mut input.host.write()?);
            upload.upload(&input.host, &input.device)?;
        }
        upload.record(uploaded)?;
        compute.wait(uploaded)?;
        let [from, to] =
            [inputs, outputs].map(|side| Vec::from_iter(side.iter().map(Tensor::argument)));
        model.run(&compute, &from, &to)?;
        compute.record(computed)?;
        download.wait(computed)?;
        outputs.iter().try_for_each(|output| download.download(&output.device, &output.host))?;
    }
    compute.synchronize()?;
    println!("ran {frames} frames in {:.1?}", start.elapsed());
    Ok(())
}
