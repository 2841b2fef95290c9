//! A warm run of a static model, beside the C calls that it makes.

use std::convert::Infallible;
use std::hint::black_box;
use std::ptr::null_mut;

use aclrt::model::Model;

use crate::measure::{Cost, WINDOW, interleave, subject};
use crate::{Bench, Outcome};

pub fn report(bench: &Bench) -> Outcome {
    // Only the header is read: the library has one model of its own.
    let model = Model::from_bytes(&bench.device, &aclrt_emu::ModelFile::new("any").to_bytes())?;
    let (stream, buffers) = (bench.device.stream()?, bench.buffers(2)?);
    let (x, y) = (&buffers[0], &buffers[1]);

    let api = bench.runtime.library().api();
    let (Some(update), Some(execute)) = (api.aclUpdateDataBuffer, api.aclmdlExecuteAsync) else {
        return Err("the null library lacks `aclmdlExecuteAsync`".into());
    };
    let (addresses, raw) = ([x.as_raw(), y.as_raw()], stream.as_raw());
    // SAFETY: the library follows no pointers.
    let bare = || unsafe {
        black_box(addresses.map(|address| update(null_mut(), address.cast(), 32)));
        black_box(execute(0, null_mut(), null_mut(), raw));
        Ok::<_, Infallible>(())
    };

    let ours = subject(&bench.library, || model.run(&stream, &[x.into()], &[y.into()]).map(drop));
    let costs = interleave(WINDOW, [ours, subject(&bench.library, bare)]);
    let [ours, bare] = costs
        .map(|Cost { nanos, calls, allocations }| format!("{nanos:.1} ns, {calls}, {allocations}"));
    println!("\n| Model | aclrt | Bare C |\n|---|---|---|");
    println!("| run of a static model, one input and one output | {ours} | {bare} |");
    Ok(())
}
