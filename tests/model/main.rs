//! Offline models.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/heap.rs"]
mod heap;

mod emulated {
    mod c_interface;
    mod files;
    mod order;
    mod shapes;
}
mod portable;

use aclrt::model::Model;
use aclrt::sys::{ACL_FLOAT, ACL_INT32};
use aclrt::{Device, DeviceBuffer, Result, Stream};
use aclrt_emu::ModelFile;

const IGNORE_EMULATOR: bool = true;

/// A model that adds 1 to each `f32` of its first input, whatever the shapes.
fn incrementing(dims: &[i64]) -> ModelFile {
    aclrt_emu::register_model("increment", |call| {
        let x = call.input::<f32>(0)?;
        let y = call.output_with_shape::<f32>(0, &call.input_shape(0)?)?;
        y.iter_mut().zip(x).for_each(|(y, x)| *y = x + 1.0);
        Ok(())
    });
    ModelFile::new("increment").input("x", ACL_FLOAT, dims).output("y", ACL_FLOAT, dims)
}

/// A static model with two inputs and two outputs, of different types.
fn picking() -> ModelFile {
    aclrt_emu::register_model("pick", |call| {
        let (table, at) = (call.input::<f32>(0)?, call.input::<i32>(1)?[0]);
        call.output(0)?.copy_from_slice(&table[at as usize * 3..][..3]);
        call.output(1)?[0] = at + 1;
        Ok(())
    });
    let inputs =
        ModelFile::new("pick").input("table", ACL_FLOAT, &[2, 3]).input("at", ACL_INT32, &[]);
    inputs.output("row", ACL_FLOAT, &[3]).output("next:1", ACL_INT32, &[1])
}

fn load(device: &Device, file: ModelFile) -> Result<Model> {
    Model::from_bytes(device, &file.to_bytes())
}

fn run(model: &Model, stream: &Stream, x: &DeviceBuffer<f32>, y: &DeviceBuffer<f32>) -> Result<()> {
    model.run(stream, &[x.into()], &[y.into()]).map(drop)
}
