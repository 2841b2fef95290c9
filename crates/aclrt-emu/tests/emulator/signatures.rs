//! What `aclrt` checks from a compiled object's own records, before the runtime sees anything.

use aclrt::{ArgList, ArgumentMismatch, Device, DeviceAddress, Error, HiddenArgs};
use aclrt_emu::{Emulator, Kernel, Release, register_kernel};

use crate::kernel_objects::{Symbol, object};

/// A vector kernel that takes a pointer and a 64-bit number.
fn with_metadata(name: &str) -> Symbol {
    register_kernel(name, &[8, 8], |_| Ok(()));
    let symbol = Symbol::new(&format!("{name}_mix_aiv")).record(1, &[7]).record(16, &[2, 16, 0]);
    let pointer = symbol.record(17, &[0, 0, 0, 8, 8 | 2 << 16, 0, 0, 0, 0]);
    pointer.record(17, &[0, 1, 8, 8, 8 | 1 << 16, 0, 0, 0, 0]).packed_size(16)
}

fn device_on(release: Release) -> aclrt::Result<Device> {
    Emulator::builder().release(release).build().runtime()?.device(0)
}

#[test]
fn value_for_a_pointer_is_refused_on_both_paths_and_from_a_file()
-> Result<(), Box<dyn std::error::Error>> {
    let (image, file) = (object(&[with_metadata("pointed")]), tempfile::NamedTempFile::new()?);
    std::fs::write(&file, &image)?;
    for release in [Release::V9_0, Release::V9_1] {
        let device = device_on(release)?;
        let (stream, x) = (device.stream()?, device.zeroed::<u8>(8)?);
        for binary in [device.load_binary(&image)?, device.load_binary_file(&file)?] {
            let (kernel, address) = (binary.kernel("pointed")?, x.as_raw() as u64);
            // SAFETY: the stand-in does nothing.
            let [buffer, named, listed, bare, bare_in_list] = unsafe {
                [
                    stream.launch(&kernel, 1, (&x, 1_u64)),
                    stream.launch(&kernel, 1, (DeviceAddress(address), 1_u64)),
                    stream.launch(&kernel, 1, &*ArgList::new().push(&x).push(1_u64)),
                    stream.launch(&kernel, 1, (address, 1_u64)),
                    stream.launch(&kernel, 1, &*ArgList::new().push(1_u64).push(&x)),
                ]
            };
            buffer.and(named).and(listed)?;
            for refusal in [bare, bare_in_list] {
                let message = refusal.unwrap_err().to_string();
                assert!(message.contains("`pointed` takes a pointer as argument 0"), "{message}");
            }
        }
        stream.synchronize()?;
    }
    Ok(())
}

#[test]
fn packed_size_is_checked_without_metadata_and_counts_hidden_parameters() -> aclrt::Result<()> {
    Kernel::new("sized_3", &[8, 4]).hidden_overflow_address().register(|_| Ok(()));
    register_kernel("empty_4", &[], |_| Ok(()));
    let image =
        object(&[Symbol::new("sized_3").packed_size(24), Symbol::new("empty_4").packed_size(0)]);
    let device = device_on(Release::V9_1)?;
    let (binary, stream, x) =
        (device.load_binary(&image)?, device.stream()?, device.zeroed::<u8>(8)?);
    let plain = binary.kernel("sized_3")?;
    let declared = plain.clone().with_hidden_args(HiddenArgs::OVERFLOW_ADDRESS)?;
    let sizes = |outcome| match outcome {
        Err(Error::KernelArguments {
            mismatch: ArgumentMismatch::PackedSize { expected, given, .. },
            ..
        }) => (expected, given),
        other => panic!("{other:?}"),
    };
    // SAFETY: the stand-ins do nothing.
    unsafe {
        assert_eq!(sizes(stream.launch(&plain, 1, (&x, 1_u32))), (24, 16));
        assert_eq!(sizes(stream.launch(&declared, 1, (&x, 1_u32, 1_u64))), (24, 32));
        stream.launch(&declared, 1, (&x, 1_u32))?;
        stream.launch(&binary.kernel("empty_4")?, 1, ())?;
    }
    stream.synchronize()
}

#[test]
fn image_that_is_cut_short_never_reaches_the_runtime_and_damage_never_panics()
-> Result<(), Box<dyn std::error::Error>> {
    let (emulator, image) = (Emulator::new(), object(&[with_metadata("cut")]));
    let (device, file) = (emulator.runtime()?.device(0)?, tempfile::NamedTempFile::new()?);
    for len in 4..image.len() {
        std::fs::write(&file, &image[..len])?;
        for outcome in [device.load_binary(&image[..len]), device.load_binary_file(&file)] {
            let message = outcome.unwrap_err().to_string();
            assert!(message.contains(&format!("its {len} bytes are cut short")), "{message}");
        }
    }
    assert_eq!(
        emulator.calls_to("aclrtBinaryLoadFromData") + emulator.calls_to("aclrtBinaryLoadFromFile"),
        0
    );

    let (mut random, mut loaded) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2000 {
        let mut damaged = image.clone();
        damaged[random.usize(4..image.len())] = random.u8(..);
        loaded += usize::from(device.load_binary(&damaged).is_ok());
    }
    assert!((1..2000).contains(&loaded), "{loaded}");
    Ok(())
}

#[test]
#[ignore = "needs the wheel that .ci/kernel-objects downloads"]
fn pto_kernels_tell_their_pointers_and_packed_sizes() -> aclrt::Result<()> {
    let library = std::fs::read(std::env::var_os("ACLRT_PTO_KERNELS").unwrap()).unwrap();
    let is_image = |bytes: &[u8]| bytes.starts_with(b"\x7fELF") && bytes[18..20] == [0x29, 0x10];
    let (old, new, mut seen) = (device_on(Release::V9_0)?, device_on(Release::V9_1)?, 0);
    for start in (0..library.len()).filter(|&start| is_image(&library[start..])) {
        let header =
            |at: usize| bytemuck::pod_read_unaligned::<u64>(&library[start + at..][..8]) as usize;
        let image = &library[start..][..header(40) + (header(56) >> 32 & 0xffff) * 64];
        assert!(new.load_binary(&image[..image.len() - 1]).is_err());
        for device in [&old, &new] {
            let Ok(kernel) = device.load_binary(image)?.kernel("vabs_fp16") else { continue };
            // SAFETY: the emulator runs no compiled code.
            let [bare, short] = unsafe {
                let stream = device.stream()?;
                [
                    stream.launch(&kernel, 1, (DeviceAddress(0), 0_u64, 0_u32)),
                    stream.launch(&kernel, 1, ()),
                ]
            };
            assert!(bare.unwrap_err().to_string().contains("takes a pointer as argument 1"));
            let words =
                if device == &old { "takes 24 bytes of packed" } else { "takes 3 arguments" };
            assert!(short.unwrap_err().to_string().contains(words));
            seen += 1;
        }
    }
    assert_eq!(seen, 4);
    Ok(())
}
