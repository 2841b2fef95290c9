//! What a device does too.

use std::time::Duration;

use aclrt::{
    ArgList, BinaryOptions, Compiled, CoreType, Device, Error, Feature, KernelType, LaunchConfig,
    LaunchPath, Source,
};

use crate::common::{self, Outcome, assert_refused, kernels, kernels_or_skip, needs};

/// `None`, with a note, where there is no run-time compiler.
fn compile(device: &Device, source: &Source) -> Option<aclrt::Result<Compiled>> {
    kernels::register_stand_ins();
    match device.compile(source) {
        Err(reason @ (Error::Unsupported { .. } | Error::Load(_))) => {
            println!("skipped: {reason}");
            None
        }
        compiled => Some(compiled),
    }
}

#[test]
#[serial_test::serial]
fn example_kernels_compute_every_element_and_no_other() -> Outcome {
    let device = common::device();
    let (kernels, stream) = (kernels_or_skip!(device), device.stream()?);
    for len in [1, 7, 8, 9, 2048, 20_001] {
        let values: Vec<f32> = (0..len).map(|index| index as f32).collect();
        let x = device.buffer_from(&values)?;
        let whole = device.buffer_from(&vec![-1.0_f32; len + 8])?;
        let y = whole.slice(..len)?;
        kernels.scale(&stream, &x, &y, 2.0)?;
        kernels.add(&stream, &x, &y, &y)?;
        let tripled = values.iter().map(|value| value * 3.0);
        let expected: Vec<_> = tripled.chain([-1.0; 8]).collect();
        assert_eq!(whole.to_vec()?, expected, "length {len}");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn slice_passes_its_own_address() -> Outcome {
    let device = common::device();
    let (kernels, stream) = (kernels_or_skip!(device), device.stream()?);
    let whole = device.buffer_from(&[1.0_f32; 24])?;
    let middle = whole.slice(8..16)?;
    kernels.scale(&stream, &middle, &middle, 5.0)?;
    assert_eq!(whole.to_vec()?, [[1.0; 8], [5.0; 8], [1.0; 8]].concat());
    Ok(())
}

#[test]
#[serial_test::serial]
fn list_is_reusable_and_owns_its_buffers() -> Outcome {
    let device = common::device();
    let (kernels, stream) = (kernels_or_skip!(device), device.stream()?);
    let (sum, mut args) = (device.zeroed::<f32>(8)?, ArgList::new());
    args.push(1_u8).clear();
    assert!(args.is_empty());
    args.push(&device.buffer_from(&[2.0_f32; 8])?);
    args.push(&sum).push(Some(&sum)).push(8_u32);
    for _ in 0..3 {
        // SAFETY: the list has three buffers of 8 `f32`, and that length.
        unsafe { stream.launch(&kernels.add, 1, &args) }?;
    }
    assert_eq!(sum.to_vec()?, [6.0; 8]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn wrong_count_or_size_is_named_and_nothing_runs() -> Outcome {
    let device = common::device();
    let (add, stream) = (kernels_or_skip!(device).add, device.stream()?);
    if add.launch_path() != LaunchPath::ArgsArray {
        println!("skipped: needs parameter metadata");
        return Ok(());
    }
    let x = device.buffer_from(&[1.0_f32; 8])?;
    // SAFETY: this path checks counts and sizes, and each of these has a wrong one.
    let refusals = unsafe {
        [
            stream.launch(&add, 1, ()),
            stream.launch(&add, 1, (&x, &x, &x, 8_u32, 0_u32)),
            stream.launch(&add, 1, (&x, &x, &x, 8_u64)),
            stream.launch(&add, 1, &*ArgList::new().push(&x).push(8_u32).push(&x).push(&x)),
        ]
    };
    assert_eq!(
        refusals.map(|refusal| refusal.unwrap_err().to_string()),
        [
            "kernel `add` takes 4 arguments, got 0",
            "kernel `add` takes 4 arguments, got 5",
            "kernel `add` takes 4 bytes as argument 3 (counting from 0), got 8",
            "kernel `add` takes 8 bytes as argument 1 (counting from 0), got 4",
        ]
    );
    assert_eq!(x.to_vec()?, [1.0; 8]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn block_count_must_fit_sixteen_bits() -> Outcome {
    let device = common::device();
    let (scale, stream) = (kernels_or_skip!(device).scale, device.stream()?);
    let x = device.buffer_from(&[1.0_f32; 8])?;
    // SAFETY: `scale` takes two `f32` buffers, an `f32` and their length.
    let launch = |blocks: u32| unsafe { stream.launch(&scale, blocks, (&x, &x, 2.0_f32, 8_u32)) };
    for blocks in [0, 65_536, 65_537, u32::MAX] {
        assert_refused(launch(blocks), &format!("1 to 65535 blocks, got {blocks}"));
    }
    launch(1)?;
    launch(65_535)?;
    assert_eq!(x.to_vec()?, [4.0; 8]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn launch_with_attributes_replays_after_its_handles_are_dropped() -> Outcome {
    let device = common::device();
    needs!(device, Capture);
    let (kernels, stream) = (kernels_or_skip!(device), device.stream()?);
    let (x, sum) = (device.buffer_from(&[1.0_f32; 8])?, device.zeroed(8)?);
    let config = LaunchConfig::new(1).timeout(Duration::from_secs(10));
    // SAFETY: `add` takes three `f32` buffers and their length.
    let graph = device.capture(|capture| unsafe {
        (capture.stream()).launch(&kernels.add, config, (&x, &sum, &sum, 8_u32))
    })?;
    drop((kernels, x));
    stream.replay(&graph)?;
    stream.replay(&graph)?;
    let sums: Vec<f32> = sum.to_vec()?;
    assert_eq!(sums, [2.0; 8]);
    Ok(())
}

#[test]
#[serial_test::serial]
fn kernel_describes_itself() -> Outcome {
    let device = common::device();
    let Some(compiled) = compile(&device, &kernels::source()) else {
        return Ok(());
    };
    let scale = compiled?.load(&device)?.kernel("scale")?;
    assert_eq!((scale.name(), scale.device()), ("scale", &device));
    assert_eq!(scale.kernel_type()?, KernelType::Vector);
    let checked = scale.launch_path() == LaunchPath::ArgsArray;
    assert_eq!(scale.parameter_sizes(), checked.then(|| vec![8, 8, 4, 4]));
    Ok(())
}

#[test]
#[serial_test::serial]
fn compiled_image_loads_from_bytes_and_from_any_spelling_of_a_path() -> Outcome {
    let device = common::device();
    let Some(compiled) = compile(&device, &kernels::source()).transpose()? else {
        return Ok(());
    };
    let folder = tempfile::tempdir()?;
    let (file, link) = (folder.path().join("核 1.o"), folder.path().join("link.o"));
    std::fs::write(&file, compiled.image())?;
    std::os::unix::fs::symlink(&file, &link)?;
    let to_root = "../".repeat(std::env::current_dir()?.components().count());
    let relative = std::path::Path::new(&to_root).join(file.strip_prefix("/")?);
    let lazy = BinaryOptions::new().lazy(true);
    for binary in [
        device.load_binary(compiled.image())?,
        device.load_binary_with(compiled.image(), lazy.core_type(CoreType::Vector))?,
        device.load_binary_file(&file)?,
        device.load_binary_file(relative)?,
        device.load_binary_file_with(link, lazy)?,
    ] {
        assert_eq!(binary.kernel("add")?.name(), "add");
        assert_refused(binary.kernel("sub"), "no kernel named \"sub\"");
        assert_refused(binary.kernel("add\0"), "no kernel named");
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn unusable_file_is_named_with_the_reason() -> Outcome {
    let (device, folder) = (common::device(), tempfile::tempdir()?);
    std::fs::write(folder.path().join("empty.o"), "")?;
    for (name, reason) in [
        ("missing.o", "missing.o\": No such file"),
        ("empty.o", "empty.o\": the file is empty"),
        ("", "not a regular file"),
        ("a\0b", "NUL"),
    ] {
        assert_refused(device.load_binary_file(folder.path().join(name)), reason);
    }
    Ok(())
}

#[test]
#[serial_test::serial]
fn bytes_that_are_no_object_are_refused() {
    let device = common::device();
    assert_refused(device.load_binary(&[]), "empty");
    assert_refused(device.load_binary(b"#include <x>"), "not an ELF file");
}

#[test]
#[serial_test::serial]
fn compile_error_has_the_log() {
    let source = Source::new("broken.asc", "\n#error tile is too large\n");
    let Some(outcome) = compile(&common::device(), &source) else {
        return;
    };
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains("tile is too large"), "{error}");
    assert!(matches!(error, Error::Compile { name, log, .. }
        if &*name == "broken.asc" && log.contains("tile is too large")));
}

#[test]
#[serial_test::serial]
fn template_is_found_by_its_lowered_name() -> Outcome {
    aclrt_emu::register_kernel("ns::idle<float>", &[4], |_| Ok(()));
    let text = "namespace ns { template <typename T> __global__ __vector__ void idle(T) {} }";
    let source = Source::new("idle.asc", text).instantiate("ns::idle<float>");
    let device = common::device();
    let compiled = match compile(&device, &source.instantiate("ns::idle<float>")) {
        Some(compiled) => compiled?,
        None => return Ok(()),
    };
    let symbol = compiled.lowered_name("ns::idle<float>")?;
    assert!(symbol.starts_with("_Z"), "{symbol}");
    let (idle, stream) = (compiled.load(&device)?.kernel(symbol)?, device.stream()?);
    // SAFETY: `idle<float>` takes an `f32`, and does nothing.
    unsafe { stream.launch(&idle, 1, (1.0_f32,)) }?;
    assert_refused(compiled.lowered_name("idle<half>"), "ns::idle<float>");
    Ok(stream.synchronize()?)
}

#[test]
#[serial_test::serial]
fn text_that_c_cannot_take_is_refused() {
    let (device, good) = (common::device(), kernels::source);
    for (source, reason) in [
        (Source::new("a.asc", ""), "text is empty"),
        (Source::new("a.asc", "int\0"), "text has a NUL at byte 3"),
        (Source::new("", "int x;"), "name is empty"),
        (good().option(""), "option is empty"),
        (good().instantiate("a\0"), "expression has a NUL"),
    ] {
        if let Some(outcome) = compile(&device, &source) {
            assert_refused(outcome, reason);
        }
    }
}

#[test]
#[serial_test::serial]
fn supports_says_whether_compiling_works() {
    let device = common::device();
    let compiles = device.compile(&kernels::source()).is_ok();
    assert_eq!(device.supports(Feature::RuntimeCompilation), compiles);
}

#[test]
#[serial_test::serial]
fn kernels_that_are_dropped_and_loaded_again_compute_the_same() -> Outcome {
    let device = common::device();
    let (x, stream) = (device.buffer_from(&[1.0; 8])?, device.stream()?);
    for expected in [2.0, 4.0, 8.0] {
        kernels_or_skip!(device).scale(&stream, &x, &x, 2.0)?;
        assert_eq!(x.to_vec()?, [expected; 8]);
    }
    Ok(())
}
