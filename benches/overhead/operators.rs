//! A warm call of an operator, beside the C calls that it makes.

use std::convert::Infallible;
use std::hint::black_box;
use std::ptr::null_mut;

use aclrt::ops::{self, Tensor};
use aclrt::sys::{ACL_FLOAT, ACL_FORMAT_ND};

use crate::measure::{Cost, WINDOW, interleave, subject};
use crate::{Bench, Outcome};

pub fn report(bench: &Bench) -> Outcome {
    let (stream, buffers) = (bench.device.stream()?, bench.buffers(3)?);
    let tensor = |index: usize| Tensor::new(&buffers[index], &[2, 4]);
    let (a, b, out) = (tensor(0)?, tensor(1)?, tensor(2)?);

    let api = bench.runtime.library().api();
    let (Some(create), Some(plan), Some(launch), Some(destroy)) =
        (api.aclCreateTensor, api.aclnnMulGetWorkspaceSize, api.aclnnMul, api.aclDestroyTensor)
    else {
        return Err("the null library lacks `aclnnMul`".into());
    };
    let (addresses, raw) = ([0, 1, 2].map(|index| buffers[index].as_raw()), stream.as_raw());
    // SAFETY: the library follows no pointers but the two for the plan's results.
    let bare = || unsafe {
        let (shape, strides) = black_box(([2, 4], [4, 1]));
        let (shape, strides) = (shape.as_ptr(), strides.as_ptr());
        let [a, b, out] = addresses.map(|address| {
            create(shape, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, &8, 1, address.cast())
        });
        let (mut size, mut executor) = (0, null_mut());
        plan(a, b, out, &mut size, &mut executor);
        launch(null_mut(), size, executor, raw);
        black_box([destroy(a), destroy(b), destroy(out)]);
        Ok::<_, Infallible>(())
    };

    let ours = subject(&bench.library, || ops::mul(&stream, &a, &b, &out));
    let costs = interleave(WINDOW, [ours, subject(&bench.library, bare)]);
    let [ours, bare] = costs
        .map(|Cost { nanos, calls, allocations }| format!("{nanos:.1} ns, {calls}, {allocations}"));
    println!(
        "\n| Operator | aclrt | Bare C |\n|---|---|---|\n| `mul` of three tensors | {ours} | {bare} |"
    );
    Ok(())
}
