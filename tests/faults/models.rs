//! Models with presets and with dynamic shapes, whose calls the example does not make.

use aclrt::Runtime;
use aclrt::model::{HostInput, Model};
use aclrt::sys::ACL_FLOAT;
use aclrt_emu::ModelFile;

use crate::common::Outcome;
use crate::examples::check;

fn run_both(runtime: &Runtime) -> Outcome {
    aclrt_emu::register_model("echo", |call| {
        let x = call.input::<f32>(0)?;
        call.output_with_shape(0, &[x.len()])?.copy_from_slice(x);
        Ok(())
    });
    let file = ModelFile::new("echo").input("x", ACL_FLOAT, &[-1]).output("y", ACL_FLOAT, &[-1]);
    let (device, x) = (runtime.device(0)?, [1.0f32, 2.0]);
    let presets = Model::from_bytes(&device, &file.clone().dims_presets(&[&[2], &[3]]).to_bytes())?;
    let dynamic = Model::from_bytes(&device, &file.to_bytes())?.with_output_room(64);
    for model in [presets.with_preset(&presets.presets()[0])?, dynamic] {
        let y = model.infer(&device.stream()?, &[HostInput::from(&x).with_shape(&[2])])?;
        check("y", y[0].as_slice()?, &x)?;
    }
    Ok(())
}

#[test]
fn presets_and_dynamic_shapes_survive_each_failing_call() {
    let problems = crate::sweep::sweep(run_both);
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
