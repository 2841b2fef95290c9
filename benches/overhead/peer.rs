//! Each operation through this crate, through cudarc, and as bare C calls.

use std::ffi::c_void;
use std::hint::black_box;
use std::ptr;
use std::sync::Arc;

use aclrt::{EventFlags, sys};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};

use crate::measure::{Cost, Subject, WINDOW, batched, interleave, subject};
use crate::null::NullLibrary;
use crate::{Bench, Outcome, verdict};

/// One cudarc context, with buffer tracking or without.
struct Cudarc<'a> {
    library: &'a NullLibrary,
    streams: [Arc<CudaStream>; 2],
    kernel: CudaFunction,
    inputs: [CudaSlice<f32>; 2],
}

impl<'a> Cudarc<'a> {
    fn new(library: &'a NullLibrary, tracked: bool) -> Result<Self, DriverError> {
        let context = CudaContext::new(0)?;
        if !tracked {
            // SAFETY: the driver runs nothing.
            unsafe { context.disable_event_tracking() };
        }
        let streams = [context.new_stream()?, context.new_stream()?];
        let kernel = context.load_module("".into())?.load_function("add")?;
        let inputs = [streams[0].alloc_zeros(8)?, streams[0].alloc_zeros(8)?];
        Ok(Self { library, streams, kernel, inputs })
    }

    #[inline(always)]
    fn launch(&self, output: &mut CudaSlice<f32>) -> Result<(), DriverError> {
        self.launch_on([&self.inputs[0], &self.inputs[1]], output)
    }

    #[inline(always)]
    fn launch_on(
        &self,
        [x, y]: [&CudaSlice<f32>; 2],
        output: &mut CudaSlice<f32>,
    ) -> Result<(), DriverError> {
        let mut launch = self.streams[0].launch_builder(&self.kernel);
        launch.arg(x).arg(y).arg(output).arg(&8u32);
        // SAFETY: the driver runs nothing.
        unsafe { launch.launch(LaunchConfig::for_num_elems(8)) }.map(drop)
    }

    /// As [`step`]. The copies use plain host memory, which spares cudarc the event of a pinned slice.
    fn step(&self) -> Result<Subject<'_>, DriverError> {
        let [stream, other] = &self.streams;
        let weights =
            (0..LAUNCHES).map(|_| stream.alloc_zeros(8)).collect::<Result<Vec<_>, _>>()?;
        let (mut x, mut y, mut host) = (stream.alloc_zeros(8)?, stream.alloc_zeros(8)?, [0f32; 8]);
        let (uploaded, done) =
            (stream.context().new_event(None)?, stream.context().new_event(None)?);
        Ok(batched(self.library, STEPS, move || {
            other.memcpy_htod(&host, &mut x)?;
            uploaded.record(other)?;
            stream.wait(&uploaded)?;
            for pair in weights.chunks_exact(2) {
                self.launch_on([&x, &pair[0]], &mut y)?;
                self.launch_on([&y, &pair[1]], &mut x)?;
            }
            stream.memcpy_dtoh(&x, &mut host)?;
            done.record(stream)?;
            other.wait(&done)
        }))
    }

    /// In the order of [`OPERATIONS`].
    fn subjects(&self) -> Result<[Subject<'_>; 6], DriverError> {
        let [stream, other] = &self.streams;
        let (mut sum, mut copy) = (stream.alloc_zeros(8)?, stream.alloc_zeros::<f32>(8)?);
        let event = stream.context().new_event(None)?;
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = stream.end_capture(flags)?.expect("the driver gives a graph");
        Ok([
            subject(self.library, move || self.launch(&mut sum)),
            subject(self.library, move || stream.memcpy_dtod(&self.inputs[0], &mut copy)),
            subject(self.library, move || event.record(stream).and_then(|()| other.wait(&event))),
            subject(self.library, move || graph.launch()),
            subject(self.library, move || {
                // SAFETY: nothing reads the memory.
                self.launch(&mut unsafe { stream.alloc(8) }?)
            }),
            self.step()?,
        ])
    }
}

/// The C calls that each operation cannot do without, with no context check.
fn bare(bench: &Bench) -> [Subject<'_>; 6] {
    let api = bench.runtime.library().api();
    let launch = api.aclrtLaunchKernelWithArgsArray.unwrap();
    let (copy, replay) = (api.aclrtMemcpyAsync.unwrap(), api.aclmdlRIExecuteAsync.unwrap());
    let (record, wait) = (api.aclrtRecordEvent.unwrap(), api.aclrtStreamWaitEvent.unwrap());
    let any: *mut c_void = ptr::dangling_mut();
    let check = |code| {
        if code == sys::ACL_SUCCESS { Ok(()) } else { Err(code) }
    };
    let kind = sys::ACL_MEMCPY_DEVICE_TO_DEVICE;
    // SAFETY: these functions of the library look at none of their arguments.
    unsafe {
        let launch = move || check(launch(any, 1, any, ptr::null_mut(), [any; 4].as_mut_ptr()));
        [
            subject(&bench.library, launch),
            subject(&bench.library, move || check(copy(any, 32, any, 32, kind, any))),
            subject(&bench.library, move || check(record(any, any) | wait(any, any))),
            subject(&bench.library, move || check(replay(any, any))),
            subject(&bench.library, launch),
            batched(&bench.library, STEPS, move || {
                let transfer =
                    || check(copy(any, 32, any, 32, kind, any) | record(any, any) | wait(any, any));
                transfer()?;
                (0..LAUNCHES).try_for_each(|_| launch())?;
                transfer()
            }),
        ]
    }
}

/// Each operation, and the most that it may cost against untracked cudarc.
const OPERATIONS: [(&str, f64); 6] = [
    ("launch", 0.5),
    ("queued copy", 1.0),
    ("record + wait", 3.0),
    ("graph replay", 3.0),
    ("allocate-launch-drop", 1.0),
    ("step: 366 launches, 2 copies, 2 events", 0.5),
];

const LAUNCHES: usize = 366;
/// How many steps make a batch.
const STEPS: u64 = 30;

/// One token of a small model. Each launch has weights of its own, and each event is recorded on one
/// stream and waited for on the other.
fn step(bench: &Bench) -> Outcome<Subject<'_>> {
    let device = &bench.device;
    let (stream, other, weights) = (device.stream()?, device.stream()?, bench.buffers(LAUNCHES)?);
    let (x, y, host) = (device.buffer(8)?, device.buffer(8)?, device.pinned_zeroed(8)?);
    let (uploaded, done) = (device.event(EventFlags::SYNC)?, device.event(EventFlags::SYNC)?);
    Ok(batched(&bench.library, STEPS, move || {
        other.upload(&host, &x)?;
        other.record(&uploaded)?;
        stream.wait(&uploaded)?;
        for pair in weights.chunks_exact(2) {
            bench.launch(&stream, [&x, &pair[0], &y])?;
            bench.launch(&stream, [&y, &pair[1], &x])?;
        }
        stream.download(&x, &host)?;
        stream.record(&done)?;
        other.wait(&done)
    }))
}

pub fn compare(bench: &Bench) -> Outcome {
    let cuda = NullLibrary::build("null_cuda.c", "libcuda.so")?;
    let (tracked, untracked) = (Cudarc::new(&cuda, true)?, Cudarc::new(&cuda, false)?);

    let Bench { library, device, .. } = bench;
    let (stream, other) = (&device.stream()?, &device.stream()?);
    let [x, y, z] = &bench.buffers(3)?[..] else { unreachable!() };
    let event = &device.event(EventFlags::SYNC)?;
    let graph = &device.capture(|capture| bench.launch(capture.stream(), [x, y, z]))?;
    // `black_box` keeps the checks on the arguments inside the loop.
    let ours = [
        subject(library, || bench.launch(stream, black_box([x, y, z]))),
        subject(library, || stream.copy(black_box(x), black_box(z))),
        subject(library, || stream.record(event).and_then(|()| other.wait(event))),
        subject(library, || stream.replay(graph)),
        subject(library, || bench.launch(stream, [x, y, &stream.scratch(black_box(8))?])),
        step(bench)?,
    ];

    println!(
        "| Operation | aclrt | cudarc, untracked | cudarc, tracked | Bare C | Against untracked |"
    );
    println!("|---|---|---|---|---|---|");
    let peers = untracked.subjects()?.into_iter().zip(tracked.subjects()?).zip(bare(bench));
    for (((name, most), ours), ((untracked, tracked), bare)) in
        OPERATIONS.into_iter().zip(ours).zip(peers)
    {
        let costs = interleave(WINDOW, [ours, untracked, tracked, bare]);
        let cell = |Cost { nanos, calls, allocations }| {
            format!("{nanos:.1} ns, {calls:.0}, {allocations:.0}")
        };
        let verdict = verdict(costs[0].nanos / costs[1].nanos, most);
        println!("| {name} | {} | {verdict} |", costs.map(cell).join(" | "));
    }
    println!("\nEach cell: time, runtime calls, heap allocations.\n");
    Ok(())
}
