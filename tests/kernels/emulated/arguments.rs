//! What a kernel receives.

use std::alloc::Layout;

use aclrt::bytemuck::{self, Zeroable};
use aclrt::{ArgList, DeviceBuffer, HiddenArgs, LaunchPath, bf16, f16};
use aclrt_emu::{Emulator, Kernel as StandIn, Product, Release};
use bytemuck::Pod;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{load, spy, spy_on_arguments};
use crate::common::{Outcome, Rig, assert_refused, emulate};

/// The ways to reach each path: the release, whether the binary has metadata, and the result.
const ROUTES: [(Release, bool, LaunchPath); 3] = [
    (Release::V9_2, true, LaunchPath::ArgsArray),
    (Release::V9_2, false, LaunchPath::HostArgs),
    (Release::V8_5, true, LaunchPath::HostArgs),
];

fn with_metadata(stand_in: StandIn, metadata: bool) -> StandIn {
    if metadata { stand_in } else { stand_in.without_metadata() }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Tiling {
    rows: u32,
    columns: u32,
    scale: f32,
}

// SAFETY: three 4-byte numbers with no padding, for which every bit pattern is valid.
unsafe impl Zeroable for Tiling {}
// SAFETY: as above.
unsafe impl Pod for Tiling {}

/// A list of arguments, with the signature that fits it and the bytes that the kernel should see.
#[derive(Default)]
struct Signature {
    args: ArgList,
    layouts: Vec<Layout>,
    bytes: Vec<Vec<u8>>,
}

type Noise = [u8; 200];
type Push = fn(&mut Signature, &Noise, &DeviceBuffer<u8>);

const KINDS: &[Push] = &[
    Signature::value::<u8>,
    Signature::value::<i16>,
    Signature::value::<f16>,
    Signature::value::<bf16>,
    Signature::value::<f32>,
    Signature::value::<u64>,
    Signature::value::<f64>,
    Signature::value::<u128>,
    Signature::value::<[u8; 3]>,
    Signature::value::<[u32; 2]>,
    Signature::value::<[u64; 25]>,
    Signature::value::<Tiling>,
    Signature::slice,
    Signature::absent,
];

impl Signature {
    fn expect<T: Pod>(&mut self, value: T) {
        self.layouts.push(Layout::new::<T>());
        self.bytes.push(bytemuck::bytes_of(&value).to_vec());
    }

    fn value<T: Pod>(&mut self, noise: &Noise, _: &DeviceBuffer<u8>) {
        let value: T = bytemuck::pod_read_unaligned(&noise[..size_of::<T>()]);
        self.args.push(value);
        self.expect(value);
    }

    fn slice(&mut self, noise: &Noise, buffer: &DeviceBuffer<u8>) {
        let start = usize::from(noise[0]);
        self.args.push(&buffer.slice(start..).unwrap());
        self.expect(buffer.as_raw().addr() + start);
    }

    fn absent(&mut self, _: &Noise, _: &DeviceBuffer<u8>) {
        self.args.push(None::<&DeviceBuffer<u8>>);
        self.expect(0_u64);
    }
}

/// Launches `signature` eagerly and in a graph, and asserts that the kernel saw it both times.
fn launch_twice(
    rig: &Rig,
    signature: &Signature,
    hidden: HiddenArgs,
    (metadata, path): (bool, LaunchPath),
) -> Outcome {
    let mut stand_in = StandIn::with_layouts("random", &signature.layouts);
    if hidden.contains(HiddenArgs::SYNC_ADDRESS) {
        stand_in = stand_in.hidden_sync_address();
    }
    if hidden.contains(HiddenArgs::OVERFLOW_ADDRESS) {
        stand_in = stand_in.hidden_overflow_address();
    }
    let seen = spy_on_arguments(with_metadata(stand_in, metadata), signature.args.len());
    let kernel = load(&rig.device, "random")?.with_hidden_args(hidden)?;
    assert_eq!(kernel.launch_path(), path);

    // SAFETY: the stand-in has this signature, and touches no memory.
    let launch = |stream: &aclrt::Stream| unsafe { stream.launch(&kernel, 1, &signature.args) };
    let stream = rig.device.stream()?;
    launch(&stream)?;
    stream.replay(&rig.device.capture(|capture| launch(capture.stream()))?)?;
    stream.synchronize()?;

    let runs: Vec<_> = seen.try_iter().collect();
    assert_eq!(runs, [&signature.bytes[..]; 2]);
    let function = format!("aclrtLaunchKernelWith{path:?}");
    assert_eq!(rig.emulator.calls_to(&function), 2);
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn kernel_sees_the_same_values_on_both_paths_eagerly_and_in_graphs(
        arguments in prop::collection::vec((0..KINDS.len(), any::<Noise>()), 0..80),
        hidden in (0..4_u32).prop_map(HiddenArgs::from_bits_truncate),
    ) {
        for (release, metadata, path) in ROUTES {
            emulate(Emulator::builder().release(release), |rig| {
                let (buffer, mut signature) = (rig.device.buffer(512)?, Signature::default());
                for (kind, noise) in &arguments {
                    KINDS[*kind](&mut signature, noise, &buffer);
                }
                launch_twice(rig, &signature, hidden, (metadata, path))
            });
        }
    }
}

#[test]
fn tuples_of_every_kind_and_length_arrive_on_both_paths() {
    for (release, metadata, _) in ROUTES {
        emulate(Emulator::builder().release(release), |rig| {
            let stand_in = |name, sizes| with_metadata(StandIn::new(name, sizes), metadata);
            let none = spy_on_arguments(stand_in("no_arguments", &[]), 0);
            let mixed = spy_on_arguments(stand_in("mixed", &[2, 8, 2, 12, 8]), 5);
            let long = spy_on_arguments(stand_in("long", &[4; 32]), 32);
            let (stream, x) = (rig.device.stream()?, rig.device.zeroed::<f32>(1)?);
            let tiling: Tiling = bytemuck::cast([1_u32, 2, 3]);
            let absent = None::<&DeviceBuffer<f32>>;
            #[rustfmt::skip]
            let counting = (
                0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
            );
            // SAFETY: the stand-ins have these signatures, and touch no memory.
            unsafe {
                stream.launch(&load(&rig.device, "no_arguments")?, 1, ())?;
                let args = (f16::ONE, &x, bf16::ONE, tiling, absent);
                stream.launch(&load(&rig.device, "mixed")?, 1, args)?;
                stream.launch(&load(&rig.device, "long")?, 1, counting)?;
            }
            stream.synchronize()?;

            assert_eq!(none.try_iter().count(), 1);
            let address = x.as_raw().addr().to_le_bytes();
            let tiling = bytemuck::bytes_of(&tiling);
            let expected: [&[u8]; 5] = [&[0, 0x3c], &address, &[0x80, 0x3f], tiling, &[0; 8]];
            assert_eq!(mixed.try_recv()?, expected);
            let numbers: Vec<_> = (0..32).map(i32::to_le_bytes).collect();
            assert_eq!(long.try_recv()?, numbers);
            Ok(())
        });
    }
}

#[test]
fn declared_hidden_parameters_are_supplied_and_left_out_of_checks() {
    let stand_in = StandIn::new("hidden", &[4]).hidden_sync_address();
    let seen = spy(stand_in.hidden_overflow_address(), |call| {
        // The overflow address is memory that the kernel can write.
        call.write(call.address(1)?, &[0_u64])?;
        call.arg::<u32>(0)
    });
    emulate(Emulator::builder(), |rig| {
        let (bare, stream) = (load(&rig.device, "hidden")?, rig.device.stream()?);
        let kernel = bare.clone().with_hidden_args(HiddenArgs::all())?;
        assert_eq!(bare.parameter_sizes(), Some(vec![8, 4, 8]));
        assert_eq!(kernel.parameter_sizes(), Some(vec![4]));
        // SAFETY: the first two are refused, and the last has the kernel's one `u32`.
        unsafe {
            assert_refused(stream.launch(&bare, 1, (7_u32,)), "3 arguments, got 1");
            assert_refused(stream.launch(&kernel, 1, (7_u64,)), "4 bytes as argument 0");
            stream.launch(&kernel, 1, (7_u32,))?;
        }
        stream.synchronize()?;
        assert_eq!(seen.try_iter().collect::<Vec<_>>(), [7]);
        Ok(())
    });
}

#[test]
fn hidden_parameters_that_cannot_exist_are_refused() {
    aclrt_emu::register_kernel("one_word", &[4], |_| Ok(()));
    aclrt_emu::register_kernel("one_address", &[8], |_| Ok(()));
    let declare = |rig: &Rig, name, hidden| load(&rig.device, name)?.with_hidden_args(hidden);
    emulate(Emulator::builder(), |rig| {
        for (name, hidden) in [
            ("one_word", HiddenArgs::SYNC_ADDRESS),
            ("one_word", HiddenArgs::OVERFLOW_ADDRESS),
            ("one_address", HiddenArgs::all()),
        ] {
            assert_refused(declare(rig, name, hidden), "no 8-byte parameter");
        }
        Ok(())
    });
    emulate(Emulator::builder().product(Product::Atlas350), |rig| {
        let declared = declare(rig, "one_address", HiddenArgs::SYNC_ADDRESS);
        assert_refused(declared, "aclrtGetHardwareSyncAddr is not supported");
        Ok(())
    });
}
