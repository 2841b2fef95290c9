//! Arguments, global memory, and blocks that work together.

use aclrt::{ArgList, DeviceBuffer, LaunchPath, Source, f16};
use aclrt_emu::Release;

use super::{case, from_source, has_compiler, kernel, settings, source};
use crate::common::emulate;

fn memory() -> Source {
    source("memory.asc", include_str!("memory.asc")).option("-DTILING_KEY_VAR=2")
}

#[test]
fn pointers_copies_and_blocks_write_what_they_should_and_no_more() {
    // `x` holds its indexes, and `y` starts as -1.
    let cases: &[(&str, u32, &[i32])] = &[
        ("fields", 1, &[3, 9, 99]),
        ("tiling macros", 1, &[9, 10]),
        ("memcpy", 1, &[5, 6, 0]),
        ("result of a call", 1, &[0; 10]),
        ("mixed with tensors", 1, &[6, 7, 8]),
        ("rounded down", 1, &[1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0]),
        ("rows", 1, &[0, 1, 2, 3, 4, 5, 6, 7, 24, 25, 26, 27, 28, 29, 30, 31]),
        ("padded", 1, &[77, 0, 1, 77, 77, 77, 77, 77, 77, 3, 4, 77, 77, 77, 77, 77]),
        ("not padded", 1, &[0, 1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0]),
        ("rows out", 1, &[0, 1, -1, 16, 17]),
        ("atomic", 3, &[-1, 2, 5, 8, 11, 14, 17, 20, 0, 1, 2, 3, 4, 5, 6, 7]),
        ("SyncAll", 4, &[30, 21, 12, 3]),
        ("polling", 4, &[8, 4, 2, 1]),
        ("events", 1, &[1, 0, 3]),
    ];
    from_source(|rig| {
        let (reach, stream) = (kernel(rig, &memory(), "reach")?, rig.device.stream()?);
        let x = rig.device.buffer_from(&(0..32).collect::<Vec<i32>>())?;
        for &(name, blocks, written) in cases {
            let y = rig.device.buffer_from(&[-1; 20])?;
            // SAFETY: `reach` takes a case and two buffers, and the emulator checks each access.
            unsafe { stream.launch(&reach, blocks, (case(name), &x, &y)) }?;
            assert_eq!(y.to_vec()?, [written, &[-1; 20][written.len()..]].concat(), "{name}");
        }
        Ok(())
    });
}

#[test]
fn tensors_are_reached_through_a_list_of_their_addresses() {
    from_source(|rig| {
        let (device, mut args) = (&rig.device, ArgList::new());
        let [a, b] = [device.buffer_from(&[1, 2, 3, 4])?, device.buffer_from(&[5, 6, 7])?];
        let [at_a, at_b] = [&a, &b].map(|tensor| tensor.as_raw() as u64);
        let list = device.buffer_from(&[56, 2, 2, 2, 1 << 32 | 2, 3, 1, at_a, at_b])?;
        let y = device.zeroed::<i32>(2)?;
        args.push(&list).push(&y).keep_alive(&a).keep_alive(&b);
        // SAFETY: the list describes both tensors, and `y` has an element for each.
        unsafe { device.stream()?.launch(&kernel(rig, &memory(), "last_of_each")?, 1, &args) }?;
        assert_eq!(y.to_vec()?, [4, 7]);
        Ok(())
    });
}

#[test]
fn parameters_follow_the_signature_on_both_launch_paths() {
    for (release, path) in
        [(Release::V9_0, LaunchPath::HostArgs), (Release::V9_1, LaunchPath::ArgsArray)]
    {
        if !has_compiler() {
            return;
        }
        emulate(settings().release(release), |rig| {
            let (mixed, y) = (kernel(rig, &memory(), "mixed")?, rig.device.zeroed::<f64>(6)?);
            assert_eq!(mixed.launch_path(), path);
            assert!(mixed.parameter_sizes().is_none_or(|sizes| sizes == [1, 2, 8, 8, 1, 8, 8]));
            let absent = None::<&DeviceBuffer<u8>>;
            let args = (1_u8, f16::from_f32(1.5), [6_u32, 7], &y, -3_i8, 0.1_f64, absent);
            // SAFETY: these are the parameters of `mixed`, which writes 6 values.
            unsafe { rig.device.stream()?.launch(&mixed, 1, args) }?;
            assert_eq!(y.to_vec()?, [1.0, 1.5, 7.0, -3.0, 0.1, 1.0]);
            Ok(())
        });
    }
}
