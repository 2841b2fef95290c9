//! Operators in task groups, and beside edits.

use aclrt::ops::{self, Tensor};
use aclrt::{Device, Error, Graph, Stream, TaskGroup, TaskParams, sys};
use aclrt_emu::{Emulator, Fault};

use crate::common::{Rig, assert_refused, emulate};
use crate::{tensor, zeros};

/// Through a transposed view, which takes a workspace.
fn square(stream: &Stream, x: &Tensor, out: &Tensor) -> aclrt::Result<()> {
    let view = x.transpose(0, 1)?;
    ops::mul(stream, &view, &view, out)
}

fn filled(device: &Device, value: f32) -> aclrt::Result<Tensor> {
    tensor(device, &[value; 4], &[2, 2])
}

/// A graph whose one group squares 2 into `out`, and alone holds its input.
fn grouped(device: &Device, out: &Tensor) -> aclrt::Result<(Graph, TaskGroup)> {
    let x = filled(device, 2.0)?;
    device.capture_with(|capture| {
        capture.task_group(capture.stream(), |stream| square(stream, &x, out))
    })
}

#[test]
fn replaced_tensors_and_workspace_outlive_the_replays_that_use_them() {
    emulate(Emulator::builder(), |rig| {
        let (device, stream) = (&rig.device, rig.device.stream()?);
        let (first, second) = (zeros(device, &[2, 2])?, zeros(device, &[2, 2])?);
        let (graph, group) = grouped(device, &first)?;
        let x = filled(device, 3.0)?;
        let pause = rig.emulator.pause(stream.as_raw());
        stream.replay(&graph)?;
        stream.replay_with(&graph, |update| {
            update.group(group, |stream| square(stream, &x, &second))
        })?;
        drop((x, graph));
        device.pool().trim();
        // Two outputs and two inputs, and the pool's memory with the workspace.
        assert_eq!((rig.emulator.live().device_allocations, rig.emulator.live().mappings), (4, 1));
        drop(pause);
        assert_eq!(first.to_vec::<f32>()?, [4.0; 4]);
        assert_eq!(second.to_vec::<f32>()?, [9.0; 4]);
        Ok(stream.synchronize()?)
    });
}

#[test]
fn operator_whose_error_an_update_ignores_poisons_the_graph_and_frees_nothing_early() {
    let faults = [
        Fault::call("aclnnMulGetWorkspaceSize", sys::ACLNN_ERR_INNER),
        Fault::call("aclnnMul", sys::ACLNN_ERR_INNER),
        Fault::call("aclnnMul", sys::ACLNN_ERR_INNER).after_effect(),
    ];
    for fault in faults {
        emulate(Emulator::builder(), |rig| {
            let (device, stream) = (&rig.device, rig.device.stream()?);
            let out = zeros(device, &[2, 2])?;
            let (graph, group) = grouped(device, &out)?;
            let x = filled(device, 3.0)?;
            let pause = rig.emulator.pause(stream.as_raw());
            rig.emulator.inject(fault);
            let updated = stream.replay_with(&graph, |update| {
                update.group(group, |stream| {
                    assert_refused(square(stream, &x, &out), "aclnnMul");
                    Ok::<_, Error>(())
                })
            });
            assert!(updated.is_err());
            drop(x);
            device.pool().trim();
            drop(pause);
            stream.synchronize()?;
            assert_refused(stream.replay(&graph), "rewrite every group");

            let x = filled(device, 5.0)?;
            stream.replay_with(&graph, |update| {
                update.group(group, |stream| square(stream, &x, &out))
            })?;
            assert_eq!(out.to_vec::<f32>()?, [25.0; 4]);
            Ok(stream.synchronize()?)
        });
    }
}

#[test]
fn disabled_operator_leaves_the_shared_workspace_to_the_next() {
    emulate(Emulator::builder(), |Rig { device, .. }| {
        let (skipped, out) = (zeros(device, &[2, 2])?, zeros(device, &[2, 2])?);
        let graph = device.capture(|capture| {
            square(capture.stream(), &filled(device, 2.0)?, &skipped)?;
            square(capture.stream(), &filled(device, 3.0)?, &out)
        })?;
        let first = &graph.tasks()?[0];
        assert!(matches!(first.params()?, TaskParams::Kernel(_)));
        let mut edit = graph.edit();
        // SAFETY: the second operator does not depend on the first.
        unsafe { edit.disable_kernel(first) }?;
        edit.apply()?;
        device.pool().trim();

        let stream = device.stream()?;
        stream.replay(&graph)?;
        stream.synchronize()?;
        assert_eq!(skipped.to_vec::<f32>()?, [0.0; 4]);
        assert_eq!(out.to_vec::<f32>()?, [9.0; 4]);
        Ok(())
    });
}
