//! What holds for any static model. On a device, `ACLRT_TEST_MODEL` names one, which must take
//! inputs that are all zeros and give the same outputs each time.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::{env, fs, thread};

use aclrt::model::{Argument, DataType, HostInput, Model, Port};
use aclrt::{Device, DeviceBuffer, Error, Result, Stream};
use serial_test::serial;

use crate::common::{Outcome, assert_refused, device};

/// The model's file, or the end of the test on a device that was given none.
macro_rules! file_or_skip {
    ($device:expr) => {
        match env::var_os("ACLRT_TEST_MODEL").filter(|path| !path.is_empty()) {
            _ if $device.library().path().is_none() => crate::picking().to_bytes(),
            Some(path) => fs::read(path)?,
            None => {
                println!("skipped: needs ACLRT_TEST_MODEL to name a static `.om` file");
                return Ok(());
            }
        }
    };
}

fn type_of(port: &Port) -> DataType {
    port.data_type().unwrap_or(DataType::U8)
}

/// Zeroed inputs, and outputs that are filled with something else.
struct Buffers(Vec<(DeviceBuffer<u8>, DataType)>, usize);

impl Buffers {
    fn new(model: &Model) -> Result<Self> {
        let inputs = model.inputs().iter().map(|port| (port, 0));
        let all =
            inputs.chain(model.outputs().iter().map(|port| (port, 0xa5))).map(|(port, fill)| {
                Ok((model.device().buffer_from(&vec![fill; port.bytes().unwrap()])?, type_of(port)))
            });
        Ok(Self(all.collect::<Result<_>>()?, model.inputs().len()))
    }

    fn run(&self, model: &Model, stream: &Stream) -> Result<()> {
        let all =
            Vec::from_iter(self.0.iter().map(|(bytes, kind)| Argument::from_bytes(bytes, *kind)));
        model.run(stream, &all[..self.1], &all[self.1..]).map(drop)
    }

    fn outputs(&self) -> Result<Vec<Vec<u8>>> {
        self.0[self.1..].iter().map(|(bytes, _)| bytes.to_vec()).collect()
    }
}

fn infer(model: &Model) -> Result<Vec<Vec<u8>>> {
    let zeros = Vec::from_iter(model.inputs().iter().map(|port| vec![0; port.bytes().unwrap()]));
    let inputs = zeros.iter().zip(model.inputs());
    let inputs =
        Vec::from_iter(inputs.map(|(bytes, port)| HostInput::from_bytes(bytes, type_of(port))));
    let outputs = model.infer(&model.device().stream()?, &inputs)?;
    Ok(outputs.iter().map(|output| output.as_bytes().to_vec()).collect())
}

#[test]
#[serial]
fn a_file_and_its_bytes_give_the_same_model() -> Outcome {
    let device = device();
    let (file, folder) = (file_or_skip!(device), tempfile::TempDir::with_prefix("模型 a")?);
    let (path, link) = (folder.path().join("Net.OM"), folder.path().join("link"));
    fs::write(&path, &file)?;
    std::os::unix::fs::symlink(&path, &link)?;
    // One byte further on, the bytes are not aligned.
    let from_bytes = Model::from_bytes(&device, &[&[0], &file[..]].concat()[1..])?;
    for path in [path, link.join("")] {
        let model = Model::load(&device, path)?;
        assert_eq!((model.inputs(), model.outputs()), (from_bytes.inputs(), from_bytes.outputs()));
        assert_eq!(infer(&model)?, infer(&from_bytes)?);
    }
    for input in from_bytes.inputs() {
        assert_eq!(from_bytes.input(input.name())?, input);
    }
    assert_refused(from_bytes.output("absent"), from_bytes.outputs()[0].name());
    Ok(())
}

#[test]
#[serial]
fn runs_from_many_threads_and_streams_agree_and_outlive_the_model() -> Outcome {
    let device = device();
    let model = Model::from_bytes(&device, &file_or_skip!(device))?;
    let expected = infer(&model)?;
    let spawn = |model: Model| {
        thread::spawn(move || {
            let (stream, buffers) = (model.device().stream()?, Buffers::new(&model)?);
            (0..8).try_for_each(|_| buffers.run(&model, &stream))?;
            drop((model, stream));
            buffers.outputs()
        })
    };
    for thread in [model.clone(), model.clone(), model].map(spawn) {
        assert_eq!(thread.join().unwrap()?, expected);
    }
    Ok(())
}

#[test]
#[serial]
fn wrong_arguments_are_refused_by_name_before_anything_runs() -> Outcome {
    let device = device();
    let (model, stream) = (Model::from_bytes(&device, &file_or_skip!(device))?, device.stream()?);
    assert_refused(model.run(&stream, &[], &[]), model.inputs()[0].name());
    assert_refused(model.infer(&stream, &[]), "got 0");
    for (position, port) in model.inputs().iter().chain(model.outputs()).enumerate() {
        let (bytes, kind) = (port.bytes().unwrap(), type_of(port));
        let other = if kind == DataType::I16 { DataType::U16 } else { DataType::I16 };
        let large = device.zeroed::<u8>(bytes + 32)?;
        for (wrong, rule) in [
            ((large.slice(..bytes)?, other), "has elements of"),
            ((large.slice(..bytes - 1)?, kind), "takes"),
            ((large.slice(..)?, kind), "takes"),
            ((large.slice(32..)?, kind), "must be aligned to 64 bytes"),
        ] {
            let mut buffers = Buffers::new(&model)?;
            buffers.0[position] = wrong;
            let before = buffers.outputs()?;
            assert_refused(buffers.run(&model, &stream), &format!("(`{}`) {rule}", port.name()));
            assert_eq!(buffers.outputs()?, before);
        }
    }
    Ok(())
}

#[test]
#[serial]
fn a_capture_is_refused() -> Outcome {
    let device = device();
    let model = Model::from_bytes(&device, &file_or_skip!(device))?;
    let buffers = Buffers::new(&model)?;
    match device.capture(|capture| buffers.run(&model, capture.stream())) {
        Err(Error::Unsupported { .. }) => println!("this device has no captures"),
        outcome => assert_refused(outcome, "cannot run a model on a stream that is recording"),
    }
    buffers.run(&model, &device.stream()?)?;
    assert_eq!(buffers.outputs()?, infer(&model)?);
    Ok(())
}

#[track_caller]
fn assert_bad_file(device: &Device, file: PathBuf, kind: ErrorKind, words: &str) {
    let error = Model::load(device, &file).unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    let Error::ModelFile { path, cause, .. } = error else { panic!("{error}") };
    assert_eq!((path, cause.kind()), (Some(file), kind));
}

#[test]
#[serial]
fn what_is_no_whole_model_is_named_for_what_it_is() -> Outcome {
    use ErrorKind::*;
    let (device, folder, whole) = (device(), tempfile::tempdir()?, crate::picking().to_bytes());
    let mut bundle = whole.clone();
    bundle[82] = 5;
    for (contents, kind, words) in [
        (&[][..], UnexpectedEof, "empty"),
        (&whole[..100], UnexpectedEof, "cut short"),
        (&whole[..whole.len() - 1], UnexpectedEof, "cut short"),
        (&[&whole[..], b"\n"].concat(), InvalidData, "damaged"),
        (b"\x08\x07\x12\x07pytorch", InvalidData, "ONNX model: compile it first, with `atc"),
        (b"PK\x03\x04", InvalidData, "zip archive"),
        (b"version https://git-lfs.github.com/spec/v1", InvalidData, "git lfs pull"),
        (b"\x7fELF", InvalidData, "not an offline model"),
        (&bundle, Unsupported, "bundle"),
    ] {
        let path = folder.path().join("model.om");
        fs::write(&path, contents)?;
        assert_bad_file(&device, path, kind, words);
        assert_refused(Model::from_bytes(&device, contents), words);
    }
    assert_bad_file(&device, folder.path().join("absent.om"), NotFound, "absent.om");
    assert_bad_file(&device, folder.path().into(), InvalidInput, "a folder");
    assert_bad_file(&device, "/dev/zero".into(), InvalidInput, "not a regular file");
    Ok(())
}
