//! No code is unloaded before the shutdown, and loading it again takes no more memory.

use std::fs;

use aclrt::{AiCpuMode, BinaryOptions, CoreType};
use aclrt_emu::{Emulator, Release};

use crate::common::emulate;

/// An image that differs from the others in its last byte.
fn image(version: u8) -> Vec<u8> {
    [aclrt_emu::image(), vec![version]].concat()
}

#[test]
fn no_binary_is_unloaded_before_the_shutdown() {
    aclrt_emu::register_kernel("versioned", &[], |_| Ok(()));
    for &release in Release::ALL {
        emulate(Emulator::builder().release(release), |rig| {
            let stream = rig.device.stream()?;
            for round in 0..60 {
                let kernel = rig.device.load_binary(&image(round % 3))?.kernel("versioned")?;
                // SAFETY: the stand-in takes no arguments, and touches no memory.
                unsafe { stream.launch(&kernel, 1, ()) }?;
                drop(kernel);
                stream.synchronize()?;
            }
            assert_eq!(rig.emulator.calls_to("aclrtBinaryUnLoad"), 0);
            assert_eq!(rig.emulator.live().binaries, 3);
            Ok(())
        });
    }
}

#[test]
fn binary_is_taken_over_only_when_nothing_uses_it() {
    aclrt_emu::register_kernel("taken_over", &[], |_| Ok(()));
    emulate(Emulator::builder(), |rig| {
        let (load, stream) = (|| rig.device.load_binary(&image(0)), rig.device.stream()?);
        let first = load()?;
        let (raw, kernel) = (first.as_raw(), first.kernel("taken_over")?);
        drop(first);
        assert_ne!(load()?.as_raw(), raw);

        let pause = rig.emulator.pause(stream.as_raw());
        // SAFETY: the stand-in takes no arguments, and touches no memory.
        unsafe { stream.launch(&kernel, 1, ()) }?;
        drop(kernel);
        assert_ne!(load()?.as_raw(), raw);
        drop(pause);
        stream.synchronize()?;
        assert_eq!(load()?.as_raw(), raw);
        assert_eq!(rig.emulator.live().binaries, 2);
        Ok(())
    });
}

#[test]
fn other_options_and_other_devices_get_a_binary_of_their_own() {
    emulate(Emulator::builder(), |rig| {
        rig.device.load_binary(&image(0))?;
        rig.device.load_binary_with(&image(0), BinaryOptions::new().core_type(CoreType::Cube))?;
        rig.runtime.device(1)?.load_binary(&image(0))?;
        assert_eq!(rig.emulator.live().binaries, 3);
        Ok(())
    });
}

#[test]
fn file_is_loaded_again_only_when_it_or_its_json_has_changed() {
    emulate(Emulator::builder(), |rig| {
        let folder = tempfile::tempdir()?;
        let path = |name| folder.path().join(name);
        let loads_after = |name| -> aclrt::Result<u64> {
            rig.device.load_binary_file(path(name))?;
            Ok(rig.emulator.calls_to("aclrtBinaryLoadFromFile"))
        };
        fs::write(path("a.o"), image(0))?;
        fs::write(path("b.o"), image(0))?;
        std::os::unix::fs::symlink(path("a.o"), path("link.o"))?;
        assert_eq!([loads_after("a.o")?, loads_after("a.o")?, loads_after("b.o")?], [1; 3]);
        fs::write(path("a.o"), image(1))?;
        assert_eq!(loads_after("a.o")?, 2);
        fs::write(path("a.json"), "{}")?;
        assert_eq!([loads_after("link.o")?, loads_after("a.o")?, loads_after("b.o")?], [3; 3]);
        Ok(())
    });
}

#[test]
fn ai_cpu_kernels_are_unloaded_when_dropped() {
    emulate(Emulator::builder(), |rig| {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, image(0))?;
        rig.device.load_binary_file_with(&file, BinaryOptions::new().ai_cpu(AiCpuMode::Custom))?;
        assert_eq!(rig.emulator.live().binaries, 0);
        Ok(())
    });
}
