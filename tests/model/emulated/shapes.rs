//! Static, preset and dynamic shapes.

use aclrt::model::{Argument, Format, HostInput, Port, Preset};
use aclrt::sys::{ACL_BOOL, ACL_FLOAT, ACL_FORMAT_NHWC, ACL_UINT8};
use aclrt_emu::{Emulator, ModelFile};

use crate::common::{assert_refused, emulate};
use crate::{incrementing, load, picking, run};

fn lines(ports: &[Port]) -> Vec<String> {
    ports.iter().map(Port::to_string).collect()
}

#[test]
fn a_static_model_is_described_and_run_with_either_header() {
    emulate(Emulator::builder(), |rig| {
        for file in [picking(), picking().old_header()] {
            let (model, stream) = (load(&rig.device, file)?, rig.device.stream()?);
            let inputs = ["table: f32 [2, 3], ND, 24 bytes", "at: i32 [], ND, 4 bytes"];
            let outputs = ["row:0: f32 [3], ND, 12 bytes", "next:1: i32 [1], ND, 4 bytes"];
            assert_eq!(lines(model.inputs()), inputs);
            assert_eq!(lines(model.outputs()), outputs);
            assert_eq!(
                (model.input("at")?.index(), model.output("row:0")?.elements()),
                (1, Some(3))
            );

            let table = (&[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0]).into();
            let outputs = model.infer(&stream, &[table, (&[1]).into()])?;
            assert_eq!(outputs[0].to_vec::<f32>()?, [3.0, 4.0, 5.0]);
            assert_eq!((outputs[1].shape(), outputs[1].as_slice::<i32>()?), (&[1][..], &[2][..]));
            assert_refused(
                outputs[1].to_vec::<f32>(),
                "(`next:1`) has elements of `i32`, not of `f32`",
            );
            assert_refused(
                model.infer(&stream, &[table, (&[1, 1]).into()]),
                "takes 1 elements, got 2",
            );
            let turned = [table.with_shape(&[3, 2]), (&[1]).into()];
            assert_refused(model.infer(&stream, &turned), "has the shape [2, 3], got [3, 2]");
        }
        Ok(())
    });
}

#[test]
fn each_kind_of_preset_gives_its_own_shapes() {
    let batches = incrementing(&[-1, 2]).batches(&[1, 3]);
    let sizes = incrementing(&[1, -1, -1]).image_sizes(&[[2, 1], [2, 3]]);
    let dims = incrementing(&[-1, 1, -1]).dims_presets(&[&[1, 2], &[3, 2]]);
    let size = |height, width| Preset::ImageSize { height, width };
    let joined = |extents: &[usize]| Preset::Extents(extents.into());
    emulate(Emulator::builder(), |rig| {
        for (file, presets, shapes) in [
            (batches, [Preset::Batch(1), Preset::Batch(3)], [&[1, 2][..], &[3, 2]]),
            (sizes, [size(2, 1), size(2, 3)], [&[1, 2, 1], &[1, 2, 3]]),
            (dims, [joined(&[1, 1, 2]), joined(&[3, 1, 2])], [&[1, 1, 2], &[3, 1, 2]]),
        ] {
            let (model, stream) = (load(&rig.device, file)?, rig.device.stream()?);
            assert_eq!((model.presets(), model.inputs().len()), (&presets[..], 1));
            assert_refused(model.infer(&stream, &[(&[0.0f32; 6]).into()]), "with_preset");
            assert_refused(model.with_preset(&Preset::Batch(2)), "not compiled for Batch(2)");
            for (preset, shape) in presets.iter().zip(shapes) {
                let (model, len) = (model.with_preset(preset)?, shape.iter().product());
                assert_eq!(model.inputs()[0].fixed_shape().unwrap(), shape);
                let y = &model.infer(&stream, &[(&vec![4.0f32; len]).into()])?[0];
                assert_eq!((y.shape(), y.to_vec::<f32>()?), (shape, vec![5.0; len]));
                assert_refused(model.infer(&stream, &[(&[4.0f32; 5]).into()]), "(`x`) takes");
                let small = rig.device.zeroed::<f32>(2)?;
                assert_refused(run(&model, &stream, &small, &small), "room of the largest preset");
            }
        }
        Ok(())
    });
}

#[test]
fn joined_extents_are_given_to_an_input_only_where_that_is_certain() {
    let file =
        incrementing(&[-1]).input("mask", ACL_FLOAT, &[7, -1]).input("z", ACL_FLOAT, &[7, -1]);
    emulate(Emulator::builder(), |rig| {
        let model = load(&rig.device, file.dims_presets(&[&[2, 2, 2], &[3, 9, 10]]))?;
        let [same, different] = [0, 1].map(|number| model.with_preset(&model.presets()[number]));
        assert_eq!(same?.inputs()[2].fixed_shape(), Some(vec![7, 2]));
        assert_eq!(different?.inputs()[2].fixed_shape(), None);
        Ok(())
    });
}

#[test]
fn choosing_another_preset_leaves_queued_runs_alone() {
    emulate(Emulator::builder(), |rig| {
        let model = load(&rig.device, incrementing(&[-1]).batches(&[1, 2, 4]))?;
        let x = rig.device.zeroed::<f32>(model.inputs()[0].elements().unwrap())?;
        let outputs = [(); 3].map(|()| rig.device.zeroed::<f32>(4).unwrap());
        let stream = rig.device.stream()?;
        let pause = rig.emulator.pause(stream.as_raw());
        for (preset, y) in model.presets().iter().zip(&outputs) {
            run(&model.with_preset(preset)?, &stream, &x, y)?;
        }
        drop((model, pause));
        let sums = outputs.map(|y| y.to_vec().unwrap().iter().sum::<f32>());
        assert_eq!(sums, [1.0, 2.0, 4.0]);
        Ok(())
    });
}

#[test]
fn a_dynamic_model_takes_any_shape_in_its_range() {
    let file = incrementing(&[-1, 2]).input("limit", ACL_FLOAT, &[-1]).ranges(&[[2, 4]]);
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, file)?, rig.device.stream()?);
        let inputs = ["x: f32 [?, 2], ND", "limit: f32 [2..=4], ND, up to 16 bytes"];
        assert_eq!(lines(model.inputs()), inputs);
        let (x, y) = (rig.device.buffer_from(&[1.0f32; 6])?, rig.device.zeroed::<f32>(8)?);
        let limit = x.slice(..2)?;
        let run = |x: Argument, shape: &[usize]| {
            model.run(&stream, &[x, Argument::from(&limit).with_shape(shape)], &[(&y).into()])
        };
        let (x, two) = (Argument::from(&x), &[2]);
        assert_eq!(*run(x.with_shape(&[3, 2]), two)?, [[3, 2]]);
        assert_eq!(y.to_vec()?, [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 0.0, 0.0]);
        assert_eq!(*run(Argument::from(&limit).with_shape(&[1, 2]), two)?, [[1, 2]]);
        assert_refused(run(x, two), "(`x`) has a shape that can change");
        assert_refused(run(x.with_shape(&[6]), two), "has the shape [?, 2], got [6]");
        assert_refused(run(x.with_shape(&[4, 2]), two), "takes 8 elements, got 6");
        assert_refused(run(x.with_shape(&[1 << 62, 2]), two), "no size");
        assert_refused(run(x.with_shape(&[3, 2]), &[5]), "(`limit`) has the shape [2..=4]");
        Ok(())
    });
}

#[test]
fn an_output_has_the_shape_that_the_data_gives_it() {
    aclrt_emu::register_model("positive", |call| {
        let kept = Vec::from_iter(call.input::<f32>(0)?.iter().copied().filter(|&x| x > 0.0));
        call.output_with_shape(0, &[kept.len()])?.copy_from_slice(&kept);
        Ok(())
    });
    let file =
        ModelFile::new("positive").input("x", ACL_FLOAT, &[-2]).output("y", ACL_FLOAT, &[-1]);
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, file)?, rig.device.stream()?);
        let x = HostInput::from(&[1.0f32, -2.0, 3.0, 4.0]);
        assert_refused(model.infer(&stream, &[x.with_shape(&[1; 9])]), "at most 8 axes");
        let x = [x.with_shape(&[2, 2])];
        assert_refused(model.with_output_room(8).infer(&stream, &x), "use `with_output_room`");
        let y = &model.infer(&stream, &x)?[0];
        assert_eq!((y.shape(), y.as_slice::<f32>()?), (&[3][..], &[1.0, 3.0, 4.0][..]));
        let none = &model.infer(&stream, &[HostInput::from(&[0.0f32; 0]).with_shape(&[0])])?[0];
        assert_eq!((none.shape(), none.as_bytes()), (&[0][..], &[][..]));
        Ok(())
    });
}

#[test]
fn an_open_output_that_a_run_leaves_without_a_shape_is_an_error() {
    emulate(Emulator::builder(), |rig| {
        let model =
            load(&rig.device, incrementing(&[2]).output("z", ACL_FLOAT, &[-1]).old_header())?;
        let outcome = model.infer(&rig.device.stream()?, &[(&[1.0f32; 2]).into()]);
        // The stand-in leaves its second output alone.
        assert_refused(outcome, "the run gave no shape for output 1 (`z:0`)");
        Ok(())
    });
}

#[test]
fn static_preprocessing_takes_the_raw_image_and_dynamic_is_refused() {
    aclrt_emu::register_model("bright", |call| {
        let image = call.input::<u8>(0)?;
        let is_bright = image.chunks(24).map(|image| u8::from(image[23] > 99));
        call.output(0)?.copy_from_slice(&is_bright.collect::<Vec<_>>());
        Ok(())
    });
    let file = |batch| {
        let file = ModelFile::new("bright").input("image", ACL_UINT8, &[batch, 4, 4, 3]);
        file.format(ACL_FORMAT_NHWC).raw_image(&[batch, 6, 4, 1]).output("is", ACL_BOOL, &[batch])
    };
    emulate(Emulator::builder(), |rig| {
        let (model, stream) = (load(&rig.device, file(1))?, rig.device.stream()?);
        assert_eq!(lines(model.inputs()), ["image: u8 [1, 6, 4, 1], NHWC, 24 bytes"]);
        assert_eq!(model.inputs()[0].format(), Format::NHWC);
        assert_eq!(model.infer(&stream, &[(&[200u8; 24]).into()])?[0].as_slice::<u8>()?, [1]);
        let two = load(&rig.device, file(-1).batches(&[2, 4]))?.with_preset(&Preset::Batch(2))?;
        assert_eq!(two.infer(&stream, &[(&[200u8; 48]).into()])?[0].as_bytes(), [1, 1]);
        let dynamic = file(1).input("ascend_dynamic_aipp_data", ACL_UINT8, &[160]);
        assert_refused(load(&rig.device, dynamic), "dynamic image preprocessing");
        Ok(())
    });
}
