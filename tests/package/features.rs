//! One small job with each feature. `.ci/package` builds this outside the checkout.

use aclrt::collective::{Communicator, Reduction};
use aclrt::model::Model;
use aclrt::ops::{self, Tensor};
use aclrt::profiler::Profiler;
use aclrt::sys::ACL_FLOAT;
use aclrt_emu::{Emulator, ModelFile};

fn main() -> aclrt::Result<()> {
    let runtime = Emulator::new().runtime()?;
    let device = runtime.device(0)?;
    let profiler = Profiler::new(&runtime)?;
    let session = profiler.start("profile", &[&device])?;
    assert!(profiler.is_running());

    let (stream, x) = (device.stream()?, device.buffer_from(&[2.0f32, 3.0])?);
    let tensor = Tensor::new(&x, &[2])?;
    ops::mul(&stream, &tensor, &tensor, &tensor)?;

    let sum = device.zeroed::<f32>(2)?;
    let ranks = Communicator::all(std::slice::from_ref(&device))?;
    stream.all_reduce(&ranks[0], &x, &sum, Reduction::Sum)?;

    aclrt_emu::register_model("negate", |call| {
        let x = call.input::<f32>(0)?;
        call.output::<f32>(0)?.iter_mut().zip(x).for_each(|(y, x)| *y = -x);
        Ok(())
    });
    let file = ModelFile::new("negate").input("x", ACL_FLOAT, &[2]).output("y", ACL_FLOAT, &[2]);
    let model = Model::from_bytes(&device, &file.to_bytes())?;
    model.run(&stream, &[(&sum).into()], &[(&x).into()])?;

    assert_eq!(x.to_vec()?, [-4.0, -9.0]);
    session.stop()
}
