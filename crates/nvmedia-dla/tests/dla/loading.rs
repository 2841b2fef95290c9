//! Finding the libraries, with the emulator's shared library in their place.
#![cfg(target_os = "linux")]

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use nvmedia_dla::{Runtime, Version};
use nvmedia_dla_emu::{Emulator, loadable};

use crate::pipeline;
use crate::support::assert_refused;

const DRIVE_OS_6: [&str; 4] =
    ["libnvmedia_dla.so", "libnvmedia_tensor.so", "libnvscisync.so.1", "libnvscibuf.so.1"];

fn install(directory: &Path, names: &[&str]) -> io::Result<()> {
    let emulator = env::current_exe()?.with_file_name("libnvmedia_dla_emu.so");
    fs::create_dir_all(directory)?;
    names.iter().try_for_each(|name| symlink(&emulator, directory.join(name)))
}

#[test]
fn pipeline_runs_on_libraries_loaded_from_a_directory() -> Result<(), Box<dyn Error>> {
    let root = tempfile::tempdir()?;
    for (name, libraries) in [("drive os 6/", &DRIVE_OS_6[..]), ("drive os 5", &["libnvmedia.so"])]
    {
        let directory = root.path().join(name);
        install(&directory, libraries)?;
        let runtime = Runtime::load_from(directory)?;
        assert_eq!(runtime.version(), Version::new(1, 6));
        pipeline::run(&runtime, &loadable(1, 1, 8), 1, 20)?;
    }
    Ok(())
}

#[test]
fn load_follows_the_dynamic_linkers_path() -> Result<(), Box<dyn Error>> {
    const CHILD: &str = "NVMEDIA_DLA_TEST_CHILD";
    if env::var_os(CHILD).is_some() {
        return Ok(pipeline::run(&Runtime::load()?, &loadable(1, 1, 8), 1, 1)?);
    }
    let directory = tempfile::tempdir()?;
    install(directory.path(), &DRIVE_OS_6)?;
    let child = Command::new(env::current_exe()?)
        .arg("load_follows_the_dynamic_linkers_path")
        .env(CHILD, "1")
        .env("LD_LIBRARY_PATH", directory.path())
        .output()?;
    assert!(String::from_utf8(child.stdout.clone())?.contains("ok. 1 passed"), "{child:?}");
    Ok(())
}

#[test]
fn unfit_file_on_the_dynamic_linkers_path_is_named() -> Result<(), Box<dyn Error>> {
    const CHILD: &str = "NVMEDIA_DLA_TEST_CHILD";
    const ELF_MACHINE_OFFSET: usize = 18;
    const EM_S390: u8 = 22;
    if env::var_os(CHILD).is_some() {
        // A board has the real libraries to go on to.
        eprint!("{}", Runtime::load().map_or_else(|error| error.to_string(), |_| "loaded".into()));
        return Ok(());
    }
    let directory = tempfile::tempdir()?;
    let [cut, foreign, fifo, _] = DRIVE_OS_6.map(|name| directory.path().join(name));
    let mut bytes = fs::read(env::current_exe()?.with_file_name("libnvmedia_dla_emu.so"))?;
    fs::write(&cut, &bytes[..8192])?;
    bytes[ELF_MACHINE_OFFSET] = EM_S390;
    fs::write(&foreign, bytes)?;
    assert!(Command::new("mkfifo").arg(&fifo).status()?.success());
    let child = Command::new(env::current_exe()?)
        .args(["unfit_file_on_the_dynamic_linkers_path_is_named", "--nocapture"])
        .env(CHILD, "1")
        .env("LD_LIBRARY_PATH", directory.path())
        .output()?;
    assert!(child.status.success(), "{child:?}");
    let message = String::from_utf8(child.stderr)?;
    for (file, reason) in [
        (cut, "the file is cut short"),
        (foreign, "it is built for another processor"),
        (fifo, "it is not a regular file"),
    ] {
        let expected = format!("{}: {reason}", file.display());
        assert!(message == "loaded" || message.contains(&expected), "{message}");
        assert_refused(Runtime::load_from(directory.path()), &expected);
    }
    Ok(())
}

#[test]
fn failure_to_load_names_what_was_tried() -> Result<(), Box<dyn Error>> {
    let directory = tempfile::tempdir()?;
    let library = directory.path().join("libnvmedia_dla.so");
    assert_refused(Runtime::load_from(directory.path()), library.to_str().unwrap());
    assert_refused(Runtime::load_from(""), "cannot load from \"\"");
    Ok(())
}

#[test]
fn missing_function_is_refused_by_name() {
    let emulator = Emulator::new();
    let mut functions = emulator.functions();
    functions.NvMediaDlaGetEOFNvSciSyncFence = None;
    // SAFETY: the functions are the emulator's, which is passed along.
    let runtime = unsafe { Runtime::from_functions(functions, emulator) };
    assert_refused(runtime, "NvMediaDlaGetEOFNvSciSyncFence is not supported");
}

#[test]
fn incompatible_version_is_refused_at_load() {
    assert_eq!(Version::HEADER, Version::new(1, 1));
    for version in [Version::new(2, 1), Version::new(0, 9), Version::new(1, 0)] {
        let error = Emulator::with_version(version).runtime().unwrap_err();
        assert_eq!(error, nvmedia_dla::Error::IncompatibleVersion(version));
    }
}
